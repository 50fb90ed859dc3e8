"""Find the line that a review comment is on, by the text of its hunk.

The commit that was reviewed was mostly rebased away, so its line numbers are of no use.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from gitmem.history.alignment import has_tokens
from gitmem.history.lines.tokens import tokens_of

# So many lines above the comment tell apart the places that have the same line.
_CONTEXT = 8
# A shorter line, such as `return 0;`, is found only together with the lines above it.
MIN_DISTINCT = 20
# How alike a draft and what became of it are: below the same lines, and anywhere.
_SIMILAR_IN_PLACE = 0.6
_SIMILAR = 0.85
# Lines may have been put in between a draft's line and those above it.
_SLACK = 4


class Place(NamedTuple):
    """Where a comment stands in a file. Lines count from 1."""

    line: int
    # The change that was reviewed is there as it was. Otherwise the review saw a draft.
    is_as_reviewed: bool
    # How many of the lines above it are there too.
    context: int


def squeezed(line: str) -> str:
    return " ".join(line.split())


def is_like(line: str, other: str) -> bool:
    return Indel.normalized_similarity(squeezed(line), squeezed(other)) >= _SIMILAR


def says_the_same(line: str, other: str) -> bool:
    """Tell whether two lines differ only in layout and in comments."""
    texts = [token.text for token in tokens_of(line.strip())]
    return bool(texts) and texts == [token.text for token in tokens_of(other.strip())]


def loses_value(old: str, new: str) -> bool:
    """Tell whether a number, a string or a constant of a line is gone from its later form."""
    kept = {token.text for token in tokens_of(new.strip())}
    return any(token.is_literal and token.text not in kept for token in tokens_of(old.strip()))


def shown_lines(hunk: str) -> list[str]:
    """Return a hunk's lines as the reviewer saw the file: without those that were removed."""
    return [squeezed(line[1:]) for line in hunk.split("\n") if not line.startswith(("-", "\\"))]


def commented_line(hunk: str) -> str:
    return squeezed(hunk.rpartition("\n")[2][1:])


class FileVersion:
    """One version of a file, in which hunks are looked for."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [squeezed(line) for line in lines]
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(self._lines, 1):
            self._numbers[line].append(number)
        self.find = cache(self._find)

    def text(self, number: int) -> str:
        if 0 < number <= len(self._lines):
            return self._lines[number - 1]
        return ""

    def numbers_of(self, line: str) -> list[int]:
        return self._numbers.get(squeezed(line), [])

    def count_lines_with(self, piece: str) -> int:
        return sum(piece in line for line in self._numbers)

    def around(self, numbers: Iterable[int], reach: int) -> set[str]:
        """Return the lines of which a hunk has some, if it is near these."""
        near = {
            at for number in numbers for at in range(number - reach - _SLACK, number + reach + 1)
        }
        return set(filter(has_tokens, map(self.text, near)))

    def _find(self, hunk: str) -> Place | None:
        """Find a hunk's last line, or what became of it. None unless one place fits best."""
        earlier, _, last = hunk.rpartition("\n")
        is_removal = last.startswith("-")
        line = commented_line(hunk)
        above = list(filter(has_tokens, shown_lines(earlier)))[-_CONTEXT:]
        if place := self._best(self._numbers.get(line, []), above):
            is_distinct = len(line) >= MIN_DISTINCT and len(self._numbers[line]) == 1
            if is_distinct or place.context >= min(2, max(len(above), 1)):
                return place._replace(is_as_reviewed=not is_removal)
        if has_tokens(line) and (place := self._best(self._successors(line, above), above)):
            return place._replace(is_as_reviewed=is_removal)
        return None

    def _best(self, numbers: Sequence[int], above: Sequence[str]) -> Place | None:
        ranked = sorted(
            ((self._context(number, above), number) for number in numbers), reverse=True
        )
        if not ranked or (len(ranked) > 1 and ranked[0][0] == ranked[1][0]):
            return None
        (context, _), number = ranked[0]
        return Place(number, True, context)

    def _context(self, number: int, above: Sequence[str]) -> tuple[int, int]:
        """Count the lines of a hunk that stand above a line: near it, and then in their order."""
        before = self._lines[max(number - 1 - 2 * _CONTEXT, 0) : number - 1]
        own = list(filter(has_tokens, before))[-len(above) - 1 :]
        in_order = sum(a == b for a, b in zip(reversed(above), reversed(own), strict=False))
        return len(set(above).intersection(own)), in_order

    def _successors(self, line: str, above: Sequence[str]) -> list[int]:
        """List the lines that are most like a line that is gone, below the lines that it had."""
        likeness = {}
        for neighbour in above[-2:]:
            for start in self._numbers.get(neighbour, []):
                for number in range(start + 1, start + _SLACK + 2):
                    alike = Indel.normalized_similarity(line, self.text(number))
                    is_in_place = self._context(number, above)[0] >= min(len(above), 2)
                    if (
                        is_in_place
                        and alike >= _SIMILAR_IN_PLACE
                        and self.text(number) not in above
                    ):
                        likeness[number] = alike
        best = max(likeness.values(), default=0)
        return [number for number, alike in likeness.items() if alike == best]
