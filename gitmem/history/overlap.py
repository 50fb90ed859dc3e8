"""Measure how far one change to a file takes back another, whatever the layout and the place.

A phrase is a pair of neighbouring words of code.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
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
        before = Counter(pairwise(_code_words(old, is_code)))
        after = Counter(pairwise(_code_words(new, is_code)))
        return cls(set(after - before), set(before - after))

    @property
    def size(self) -> int:
        return len(self.gained) + len(self.lost)

    def taken_back_by(self, other: "Effect") -> "Effect":
        """Return the part of this effect that another one reverses."""
        return Effect(self.gained & other.lost, self.lost & other.gained)


def _code_words(text: str, is_code: bool) -> Iterator[str]:
    """Yield a file's words, without those of docstrings, comments and imports."""
    if '"""' in text:
        text = _DOCSTRING.sub("", text)
    for line in text.split("\n"):
        yield from _words_in_line(line, is_code)


@lru_cache(maxsize=20_000)  # the versions of a file share most of their lines
def _words_in_line(line: str, is_code: bool) -> Sequence[str]:
    if is_comment(line) or (is_code and is_import(line)):
        return ()
    return words_of(line)
