"""Measure how much two lines, or the lines around them, have in common."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from gitmem.history.lines.tokens import Token, parts_of, tokens_of

# The words of some text, each with how much sharing it tells.
Words = dict[str, float]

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
            words[number_word(token)] = 2.0
        elif token.kind in ("number", "constant"):
            words[token.text] = 0.5
        else:
            for part in parts_of(token.text) or [token.text]:
                words[part] = 1.0 if len(part) > 2 else 0.5
    return words


def number_word(token: Token) -> str:
    """Spell a number so that it does not match the digits of a name, as in `sha256`."""
    return f"={token.text}"


@lru_cache(maxsize=50_000)
def words_of(line: str) -> Words:
    return words_in(tokens_of(line))


def shared(first: Words, second: Words) -> Words:
    return {word: weight for word, weight in first.items() if word in second}


def weight_of(words: Words) -> float:
    return sum(words.values())


def overlap(first: Words, second: Words) -> float:
    """Return Dice's coefficient: 1 if the words are the same, and 0 if none is."""
    total = weight_of(first) + weight_of(second)
    if not total:
        return 0.0
    return 2 * weight_of(shared(first, second)) / total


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
    words: Words = {}
    lines = [own for own in map(words_of, nearest_first) if own]
    for own in lines[:_CONTEXT_LINES]:
        words.update(own)
    return words


def context_overlap(first: tuple[Words, Words], second: tuple[Words, Words]) -> float:
    """Compare two lines' neighbours. A block's first or last line keeps them on one side only."""
    above, below = map(overlap, first, second)
    return 0.7 * max(above, below) + 0.3 * min(above, below)
