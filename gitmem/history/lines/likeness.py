"""Measure how much two lines, or the lines around them, have in common."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from gitmem.history.lines.tokens import Token, parts_of, tokens_of


class Words:
    """The words of some text, each with how much sharing it tells."""

    __slots__ = ("all", "total", "weights")

    def __init__(self, weights: dict[str, float]) -> None:
        self.weights = weights
        self.all = frozenset(weights)
        self.total = sum(weights.values())

    def weigh(self, words: Iterable[str]) -> float:
        return sum(map(self.weights.__getitem__, words))


# It keeps a number apart from the digits of a name, as in `sha256`.
_NUMBER_MARK = " "
_CONTEXT_LINES = 3
# Blank lines and brackets are passed over, but not endlessly.
_CONTEXT_REACH = 8


def words_in(tokens: Iterable[Token]) -> Words:
    """Names are taken apart, so that a line is still known after a change of naming style."""
    words = {}
    for token in tokens:
        if token.kind in ("keyword", "operator"):
            words[token.text] = 0.25
        elif token.is_odd_number:
            words[_NUMBER_MARK + token.text] = 2.0
        elif token.kind in ("number", "constant"):
            words[token.text] = 0.5
        else:
            for part in parts_of(token.text) or [token.text]:
                words[part] = 1.0 if len(part) > 2 else 0.5
    return Words(words)


def is_number_word(word: str) -> bool:
    return word.startswith(_NUMBER_MARK)


@lru_cache(maxsize=50_000)
def words_of(line: str) -> Words:
    return words_in(tokens_of(line))


def overlap(first: Words, second: Words) -> float:
    """Return Dice's coefficient: 1 if the words are the same, and 0 if none is."""
    total = first.total + second.total
    if not total:
        return 0.0
    return 2 * first.weigh(first.all & second.all) / total


class Neighbours:
    """The words above and below each line of one text."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._known: dict[int, tuple[Words, Words]] = {}

    def of(self, line: int) -> tuple[Words, Words]:
        if line not in self._known:
            above = self._lines[max(line - _CONTEXT_REACH, 0) : line]
            below = self._lines[line + 1 : line + 1 + _CONTEXT_REACH]
            self._known[line] = _nearest_words(reversed(above)), _nearest_words(below)
        return self._known[line]


def _nearest_words(nearest_first: Iterable[str]) -> Words:
    telling = (words for words in map(words_of, nearest_first) if words.all)
    weights: dict[str, float] = {}
    for words in islice(telling, _CONTEXT_LINES):
        weights.update(words.weights)
    return Words(weights)


def context_overlap(first: tuple[Words, Words], second: tuple[Words, Words]) -> float:
    """Compare two lines' neighbours. A block's first or last line keeps them on one side only."""
    above, below = map(overlap, first, second)
    return 0.7 * max(above, below) + 0.3 * min(above, below)
