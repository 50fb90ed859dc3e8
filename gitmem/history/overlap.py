"""Measure how far one change to a file takes back another, whatever the layout and the place.

A phrase is a pair of neighbouring words of code.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from gitmem.history.alignment import is_comment

_WORD = re.compile(r"""\d+(?:\.\d+)+|\w+|[^\w\s(){}\[\],;:'"`\\]""")
# An import, or one line of a list of imported names.
_IMPORT = re.compile(
    r"""\s*(?:import|from|export\s+(?:type\s+)?\{|(?:pub(?:\(\w+\))? )?use|using|#\s*include)\b"""
    r"""|\s*["']?\w+["']?(?: as \w+)?,\s*$"""
)
_DOCSTRING = re.compile(r'^[ \t]*+r?"""(?s:(?:(?!""").)*+)"""[ \t\r]*+$', re.MULTILINE)

Phrase = tuple[str, str]


def words_of(text: str) -> list[str]:
    """Split code into words and operators. Brackets, commas and quotes vary with the layout."""
    return _WORD.findall(text)


def is_import(line: str) -> bool:
    return _IMPORT.match(line) is not None


class Effect(NamedTuple):
    """The phrases that a change makes more frequent, and those that it makes less so."""

    gained: set[Phrase]
    lost: set[Phrase]

    @classmethod
    def of(cls, old: str, new: str, *, is_code: bool) -> "Effect":
        old_lines, new_lines = _differing_lines(_code_lines(old), _code_lines(new), is_code)
        before = Counter(pairwise(_code_words(old_lines, is_code)))
        after = Counter(pairwise(_code_words(new_lines, is_code)))
        return cls(set(after - before), set(before - after))

    @property
    def size(self) -> int:
        return len(self.gained) + len(self.lost)

    def taken_back_by(self, other: "Effect") -> "Effect":
        """Return the part of this effect that another one reverses."""
        return Effect(self.gained & other.lost, self.lost & other.gained)


def _code_lines(text: str) -> list[str]:
    if '"""' in text:
        text = _DOCSTRING.sub("", text)
    return text.split("\n")


def _differing_lines(old: list[str], new: list[str], is_code: bool) -> tuple[list[str], list[str]]:
    """Cut off the start and the end that two texts share, but for the nearest line with words."""

    def spare(old_lines: Iterable[str], new_lines: Iterable[str]) -> int:
        pairs = zip(old_lines, new_lines, strict=False)
        same = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
        while same and not _words_in_line(same.pop()[0], is_code):
            pass
        return len(same)

    start = spare(old, new)
    # The line that is kept above must not be cut off as part of the end.
    end = spare(reversed(old[start + 1 :]), reversed(new[start + 1 :]))
    return old[start : len(old) - end], new[start : len(new) - end]


def _code_words(lines: list[str], is_code: bool) -> Iterator[str]:
    """Yield the words of some lines, without those of comments and imports."""
    for line in lines:
        yield from _words_in_line(line, is_code)


@lru_cache(maxsize=20_000)  # the versions of a file share most of their lines
def _words_in_line(line: str, is_code: bool) -> Sequence[str]:
    if is_comment(line) or (is_code and is_import(line)):
        return ()
    return words_of(line)
