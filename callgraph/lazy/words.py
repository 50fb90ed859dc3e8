"""Find the files that hold a word, without parsing any."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from callgraph.languages import LANGUAGES

_WORD = re.compile(r"[^\W\d]\w*")
# It turns each byte that is no part of an ASCII word into a space.
_GAPS = bytes(code if re.match(rb"\w", bytes([code])) else 32 for code in range(256))
# Splitting all texts into words costs about as much as this many searches through them.
_SEARCHES_BEFORE_SPLITTING = 25


class Text(NamedTuple):
    language: str
    source: bytes


@lru_cache(maxsize=1 << 14)
def word_of(name: str) -> str:
    """Return the word that the source must hold to spell a name, or "" for an operator.

    It is the last one, so that `*charge`, `Shop::charge` and `charge(to:)` are all `charge`.
    """
    words = _WORD.findall(name.partition("(")[0])
    return words[-1] if words else ""


def is_caseless(language: str) -> bool:
    return LANGUAGES[language].caseless_names or LANGUAGES[language].has_routines


class Words:
    """Searches some texts, by path."""

    def __init__(self, texts: Mapping[str, Text]) -> None:
        self.texts = texts
        self.languages = {text.language for text in texts.values()}
        self._caseless = {path for path, text in texts.items() if is_caseless(text.language)}
        self._holders: dict[str, set[str]] = {}
        self._provisions: dict[tuple[str, str, str], float] = {}

    def holding(self, word: str) -> set[str]:
        """Find the files that hold a whole word. All hold the empty one."""
        if word not in self._holders:
            paths = [*self._search(word), *self._search_caseless(word)] if word else self.texts
            self._holders[word] = set(paths)
        return self._holders[word]

    def defining(self, word: str) -> set[str]:
        """Find the files with a line that may define a word."""
        paths = set()
        for path in self.holding(word):
            language, source = self.texts[path]
            pattern = self._pattern(path, LANGUAGES[language].definition_line, word)
            lines = (source[start:end] for start, end in _lines_holding(source, word))
            if pattern is None or any(map(pattern.search, lines)):
                paths.add(path)
        return paths

    def deriving(self, word: str) -> set[str]:
        """Find the files that may derive a type from this one, or give it another name."""
        paths = set()
        for path in self.holding(word):
            language, source = self.texts[path]
            pattern = self._pattern(path, LANGUAGES[language].derivation, word)
            if pattern is None or pattern.search(source):
                paths.add(path)
        return paths

    def count_provisions(self, path: str, word: str, kind: str) -> float:
        """Count how often, at most, a file that holds a word has it in a name that it provides."""
        key = (path, word, kind)
        if key not in self._provisions:
            self._provisions[key] = self._count_provisions(path, word, kind)
        return self._provisions[key]

    def _count_provisions(self, path: str, word: str, kind: str) -> float:
        name, source = self.texts[path]
        language = LANGUAGES[name]
        template = language.provision_by_kind.get(kind, language.provision)
        pattern = self._pattern(path, template, word)
        if pattern is None or path in self._providing_freely:
            return math.inf
        count = 0
        for start, end in _lines_holding(source, word):
            line = source[start:end]
            is_wrapped = line.lstrip().startswith(word.encode())  # perhaps after its keyword
            if pattern.search(line) or (is_wrapped and pattern.search(_joined(source, start, end))):
                count += line.count(word.encode())
        return count

    def searching(self, pattern: str, languages: Collection[str]) -> list[str]:
        """List the files of these languages that match a pattern."""
        search = re.compile(pattern.encode()).search
        return [
            path
            for path, (language, source) in self.texts.items()
            if language in languages and search(source)
        ]

    def _pattern(self, path: str, template: str, word: str) -> re.Pattern[bytes] | None:
        """Fill a word into a pattern of `Language`. Returns None if that would rule nothing out."""
        if template == "NAME" or not word or path in self._caseless:
            return None
        return _compile(template, word)

    def _search(self, word: str) -> list[str]:
        encoded = word.encode()
        if len(self._holders) > _SEARCHES_BEFORE_SPLITTING and word.isascii():
            return list(self._paths_by_word.get(encoded, ()))
        # With the word first, the search skips ahead to it.
        pattern = re.compile(rb"%b(?<!\w%b)(?!\w)" % (encoded, encoded))
        return [
            path
            for path, (_, source) in self.texts.items()
            if encoded in source and path not in self._caseless and pattern.search(source)
        ]

    def _search_caseless(self, word: str) -> list[str]:
        lowered = word.lower().encode()
        return [path for path, source in self._lowered.items() if lowered in source]

    @cached_property
    def _providing_freely(self) -> set[str]:
        paths = set()
        for language in self.languages:
            if pattern := LANGUAGES[language].free_provision:
                paths.update(self.searching(pattern, [language]))
        return paths

    @cached_property
    def _lowered(self) -> dict[str, bytes]:
        return {
            path: self.texts[path].source.decode(errors="replace").lower().encode()
            for path in sorted(self._caseless)
        }

    @cached_property
    def _paths_by_word(self) -> dict[bytes, list[str]]:
        paths: dict[bytes, list[str]] = {}
        for path, (_, source) in self.texts.items():
            if path not in self._caseless:
                for word in set(source.translate(_GAPS).split()):
                    paths.setdefault(word, []).append(path)
        return paths


@lru_cache(maxsize=1 << 10)
def _compile(template: str, word: str) -> re.Pattern[bytes]:
    return re.compile(template.replace("NAME", rf"{word}(?!\w)").encode())


def _lines_holding(source: bytes, word: str) -> Iterable[tuple[int, int]]:
    """Yield where each line that holds a word starts and ends."""
    encoded = word.encode()
    position = source.find(encoded)
    while position >= 0:
        start = source.rfind(b"\n", 0, position) + 1
        end = source.find(b"\n", position)
        if end < 0:
            end = len(source)
        yield start, end
        position = source.find(encoded, end)


def _joined(source: bytes, start: int, end: int) -> bytes:
    """Join a line to the last one above it that is not blank."""
    above_end = start
    while source[above_end - 1 : above_end].isspace():
        above_end -= 1
    above = source[source.rfind(b"\n", 0, above_end) + 1 : above_end]
    return above + b" " + source[start:end].lstrip()
