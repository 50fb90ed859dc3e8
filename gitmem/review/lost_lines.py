"""Find the lines of code that a change really removes or alters, unlike those it only moves."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from callgraph.document import Version
from callgraph.symbols import NO_PARENT, descendants, tokens
from gitmem.history.alignment import Alignment, is_comment, is_prose
from gitmem.history.overlap import Phrase, is_import, words_of
from gitmem.index.outlines import Outlined
from gitmem.index.roles import is_secondary
from gitmem.review.diff import ChangedFile, Diff, Edit, FileSymbol

_CONDITION = re.compile(r"\s*(?:\}? ?else if|if|elif|while|unless|except|and|or|&&|\|\|)\W")
# Every release overwrites the version, and a bare keyword has no reason of its own.
_SAYS_NOTHING = re.compile(
    r"""["'_]*version["'_]*\s*[:=]\s*["']v?\d+\.\d+.*|\W*(?:else|try|finally|end)\W*""", re.I
)
# A condition that only gains a clause still says what it said, for fewer or more cases.
_NARROWED = 0.4
# A shorter line may turn up elsewhere by chance.
_MIN_MOVED_LENGTH = 15
# A line has been extracted if new functions hold this share of its phrases.
_MIN_EXTRACTED_SHARE = 0.8
_MIN_LOST_SHARE = 0.01


class Loss(NamedTuple):
    """The lines that a change takes from one symbol, or from a file's top level."""

    file: ChangedFile
    # None for the lines outside any symbol.
    edit: Edit | None
    # By line number in the old file: how much of it goes, from 0 to 1.
    lines: dict[int, float]

    @property
    def only_removes(self) -> bool:
        """True if the symbol stays, and nothing takes the place of what it loses."""
        if not (self.edit and self.edit.old and self.edit.new):
            return False
        old_words = Counter(words_of(self.edit.old.version.text.decode()))
        new_words = Counter(words_of(self.edit.new.version.text.decode()))
        return not new_words - old_words


def find_losses(diff: Diff) -> list[Loss]:
    """List a loss for each symbol whose code changes, even if it only gains lines.

    Then come the files that lose lines outside their symbols.
    """
    finder = _LostLineFinder(diff)
    losses = []
    for edit in diff.edits:
        if edit.old and edit.alters_code:
            with edit.old.file.parsing():
                if edit.new:
                    lines = finder.in_changed_symbol(edit.old, edit.new)
                else:
                    lines = finder.in_removed_symbol(edit.old)
                losses.append(Loss(edit.old.file, edit, lines))
    for file in diff.files:
        if file.new.path and not file.is_half_written and (lines := finder.at_top_level(file)):
            losses.append(Loss(file, None, lines))
    return losses


class _LostLineFinder:
    """Compares old lines with new ones, knowing what the whole diff renames and moves."""

    def __init__(self, diff: Diff) -> None:
        self._renames: dict[str, str] = {}
        # What goes to a new function or to another file has only moved.
        self._phrases_in_new_symbols: set[Phrase] = set()
        self._added_lines: set[str] = set()
        for old, new, changes in diff.edits:
            if old and new and "renamed" in changes:
                self._renames[old.version.symbol.name] = new.version.symbol.name
            if new and not old and not is_secondary(new.file.path):
                self._phrases_in_new_symbols.update(pairwise(words_of(new.version.text.decode())))
        for file in diff.files:
            if not is_secondary(file.path):
                self._added_lines.update(_count(file.new_lines) - _count(file.old_lines))

    def in_removed_symbol(self, old: FileSymbol) -> dict[int, float]:
        lines = old.file.old_lines
        numbered = {number: lines[number - 1] for number in _line_numbers(lines, old.version)}
        return self._compare(_without_prose(numbered, old.version), [], None, {})

    def in_changed_symbol(self, old: FileSymbol, new: FileSymbol) -> dict[int, float]:
        old_lines = _without_prose(_own_lines(old.file.old_lines, old.version), old.version)
        new_lines = _without_prose(_own_lines(new.file.new_lines, new.version), new.version)
        old_words = _code_words(old.version)
        new_words = _code_words(new.version)
        renames = self._renames | _local_renames(old_words, new_words)
        deleted = _deleted_words([renames.get(word, word) for word in old_words], new_words)
        return self._compare(old_lines, list(new_lines.values()), deleted, renames)

    def at_top_level(self, file: ChangedFile) -> dict[int, float]:
        old_lines = _top_level_lines(file.old_lines, file.old)
        new_lines = _top_level_lines(file.new_lines, file.new)
        old_words = words_of("\n".join(map(_without_comment, old_lines.values())))
        new_words = words_of("\n".join(map(_without_comment, new_lines.values())))
        deleted = _deleted_words(old_words, new_words)
        if not deleted:
            return {}
        return self._compare(old_lines, list(new_lines.values()), deleted, self._renames)

    def _compare(
        self,
        old_lines: dict[int, str],
        new_lines: list[str],
        deleted: set[str] | None,
        renames: dict[str, str],
    ) -> dict[int, float]:
        """Work out how much of each old line is lost.

        A line counts only if it holds one of the `deleted` words. None means that all go.
        """
        # Following a rename overwrites nothing, so the old lines get the new names first.
        texts = [_rename(text, renames) for text in old_lines.values()]
        # Run backwards, an alignment tells where each old line went.
        alignment = Alignment("\n".join(texts).encode(), "\n".join(new_lines).encode())
        disappearing = _count(texts) - _count(new_lines)
        lost = {}
        for index, (number, text) in enumerate(zip(old_lines, texts, strict=True)):
            destinations = alignment.sources(index)
            share = 1 - sum(part for _, part in destinations)
            if share < _MIN_LOST_SHARE or _normalize(text) not in disappearing:
                continue
            if self._has_moved(text) or _SAYS_NOTHING.fullmatch(text.strip()):
                continue
            words = set(words_of(_without_comment(text)))
            if words and (deleted is None or words & deleted):
                lost[number] = share
            elif _CONDITION.match(text):
                successor = "\n".join(new_lines[line] for line, _ in destinations)
                if words.issubset(words_of(successor)):
                    lost[number] = _NARROWED
        return lost

    def _has_moved(self, line: str) -> bool:
        normalized = _normalize(line)
        if len(normalized) <= _MIN_MOVED_LENGTH:
            return False
        if normalized in self._added_lines:
            return True
        phrases = set(pairwise(words_of(line)))
        extracted = phrases & self._phrases_in_new_symbols
        return len(phrases) > 1 and len(extracted) >= _MIN_EXTRACTED_SHARE * len(phrases)


def _normalize(line: str) -> str:
    return " ".join(words_of(line))


def _count(lines: list[str]) -> Counter[str]:
    """Count lines, whatever their layout."""
    return Counter(map(_normalize, lines))


def _rename(line: str, renames: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), line)


def _without_comment(line: str) -> str:
    return re.split(r"\s(?:#|//)\s", line, maxsplit=1)[0]


def _without_prose(lines: dict[int, str], version: Version) -> dict[int, str]:
    docs = version.docs
    return {number: text for number, text in lines.items() if not is_prose(text, docs)}


def _code_words(version: Version) -> list[str]:
    """List a symbol's words. The parser knows which are code, and not comments or annotations."""
    (shape,) = version.document.shapes([version.index])
    return words_of(" ".join([*tokens(shape.header_code), *tokens(shape.body_code)]))


def _deleted_words(old: list[str], new: list[str]) -> set[str]:
    """Return the words that become fewer or, if a change only reorders words, those it moves."""
    from rapidfuzz.distance import Indel

    old_counts = Counter(old)
    new_counts = Counter(new)
    if old_counts != new_counts:
        return set(old_counts - new_counts)
    return {old[edit.src_pos] for edit in Indel.editops(old, new) if edit.tag == "delete"}


def _local_renames(old: list[str], new: list[str]) -> dict[str, str]:
    """Find the variables that are replaced everywhere by one new word.

    A word that is used only once does not count, since that may be a real change.
    """
    from rapidfuzz.distance import Levenshtein

    old_counts = Counter(old)
    new_counts = Counter(new)
    replacements: Counter[tuple[str, str]] = Counter()
    for edit in Levenshtein.editops(old, new):
        if edit.tag == "replace":
            replacements[old[edit.src_pos], new[edit.dest_pos]] += 1
    # A variable is assigned to; a function that is swapped for another is not.
    assigned = {word for word, following in pairwise(old) if following in ("=", "in")}
    renames = {}
    for (old_name, new_name), count in replacements.items():
        is_everywhere = count == old_counts[old_name] and old_name not in new_counts
        if old_name in assigned and count > 1 and is_everywhere and new_name not in old_counts:
            renames[old_name] = new_name
    return renames


def _line_numbers(lines: list[str], version: Version) -> range:
    return range(version.symbol.first_line, min(version.symbol.end_line, len(lines)) + 1)


def _own_lines(lines: list[str], version: Version) -> dict[int, str]:
    """Return a symbol's lines by number, without those of the symbols inside it."""
    symbols = version.document.symbols
    numbers = set(_line_numbers(lines, version))
    for index in descendants(symbols, version.index):
        numbers.difference_update(range(symbols[index].first_line, symbols[index].end_line + 1))
    numbers.add(version.symbol.start_line)
    return {number: lines[number - 1] for number in sorted(numbers)}


def _top_level_lines(lines: list[str], file: Outlined) -> dict[int, str]:
    """Return the lines outside any symbol by number, without imports, comments and docstrings."""
    numbered = dict(enumerate(lines, 1))
    for symbol in file.facts.symbols:
        if symbol.parent == NO_PARENT:
            for number in range(symbol.first_line, symbol.end_line + 1):
                numbered.pop(number, None)
    code = {}
    in_docstring = False
    for number, text in numbered.items():
        if not (in_docstring or is_comment(text) or (file.language and is_import(text))):
            code[number] = text
        if text.count('"""') % 2 == 1:
            in_docstring = not in_docstring
    return code
