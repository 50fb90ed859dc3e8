"""Measure how much of a question one line of code answers to, with what stands around it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gitmem.asking.quantities import Quantity, numbers_in
from gitmem.history.alignment import has_tokens, is_comment
from gitmem.search.evidence import Evidence
from gitmem.store.records import Record
from gitmem.store.terms import stems

# What a word of the question counts for, by where it is found. On the line itself it counts 1.
_IN_ITS_COMMENT = 0.85
_IN_ITS_COMMIT = 0.7
_IN_ITS_SYMBOL_NAME = 0.7
_IN_ITS_PATH = 0.55
_NEXT_LINE = 0.65
_FADING = 0.85
_NEARBY_LINES = 6
_ELSEWHERE_IN_RECORD = 0.25
# What it counts for if only its start is there, as in `buf` and `Mult`, or only its parts.
_ABBREVIATED = 0.7
_MIN_ABBREVIATION = 3
_MAX_LINE = 400
_DOCSTRING = re.compile(r"\"\"\"|'''")

# How fully some text holds each of the question's terms, from 0 to 1.
Shares = Sequence[float]


class LineMatch(NamedTuple):
    line: int
    text: str
    # The share of the question, by rarity, that it and its surroundings hold.
    coverage: float
    # The share that the line holds alone.
    own: float


class Terms:
    """The words and the numbers of a question, each weighed by its rarity."""

    def __init__(self, evidence: Evidence, quantities: Sequence[Quantity]) -> None:
        digits = {stem for quantity in quantities for stem in stems(quantity.digits)}
        concepts = {
            concept.stem: concept
            for concept in evidence.query.concepts
            if concept.stem in evidence.rarity and concept.stem not in digits
        }
        self._concepts = list(concepts.values())
        self._quantities = quantities
        self._pairs = evidence.query.pairs
        self._weights = [evidence.rarity[stem] for stem in concepts]
        # Even a common number tells which of several lines is meant.
        usual = sum(self._weights) / (len(self._weights) or 1)
        for quantity in quantities:
            rarities = [evidence.rarity.get(stem, 0.0) for stem in stems(quantity.digits)]
            self._weights.append(max(usual, *rarities, 0.0))
        self._likeness: dict[str, Shares] = {}

    def shares_in(self, text: str) -> Shares:
        present = set(stems(text))
        shares = [0.0] * len(self._concepts)
        for stem in present:
            shares = list(map(max, shares, self._likeness_of(stem)))
        for index, concept in enumerate(self._concepts):
            if concept.parts and present.issuperset(concept.parts):
                shares[index] = max(shares[index], _ABBREVIATED)
        numbers = numbers_in(text) if self._quantities else set()
        return shares + [float(bool(numbers & asked.values)) for asked in self._quantities]

    def _likeness_of(self, stem: str) -> Shares:
        if stem not in self._likeness:
            self._likeness[stem] = [_likeness(stem, concept.stem) for concept in self._concepts]
        return self._likeness[stem]

    def coverage(self, shares: Shares) -> float:
        covered = sum(weight * share for weight, share in zip(self._weights, shares, strict=True))
        return covered / (sum(self._weights) or 1)


def _likeness(found: str, asked: str) -> float:
    if found == asked:
        return 1.0
    if len(found) >= _MIN_ABBREVIATION and asked.startswith(found):
        return _ABBREVIATED
    if len(asked) > _MIN_ABBREVIATION and found.startswith(asked):
        return _ABBREVIATED
    return 0.0


class _Statement(NamedTuple):
    """A line of code, with the comment above it."""

    line: int
    text: str
    comment: str


def match_lines(
    terms: Terms, record: Record, messages: Mapping[str, Shares]
) -> Iterator[LineMatch]:
    """Measure each line of a record's code.

    `messages` has, by a line's text, the shares of the matching commit that wrote it.
    """
    statements = list(_statements(record))
    own = [terms.shares_in(statement.text) for statement in statements]
    comments = [terms.shares_in(statement.comment) for statement in statements]
    said = [_best((1.0, code), (1.0, comment)) for code, comment in zip(own, comments, strict=True)]
    background = _best(
        (_IN_ITS_SYMBOL_NAME, terms.shares_in(record.symbol or "")),
        (_IN_ITS_PATH, terms.shares_in(record.path or "")),
        *((_ELSEWHERE_IN_RECORD, shares) for shares in said),
    )
    for index, statement in enumerate(statements):
        if not any(said[index]) and statement.text not in messages:
            continue
        sources = [(1.0, own[index]), (_IN_ITS_COMMENT, comments[index]), (1.0, background)]
        if statement.text in messages:
            sources.append((_IN_ITS_COMMIT, messages[statement.text]))
        for other in range(max(index - _NEARBY_LINES, 0), index + _NEARBY_LINES + 1):
            if other != index and other < len(statements):
                sources.append((_NEXT_LINE * _FADING ** (abs(other - index) - 1), said[other]))
        coverage = terms.coverage(_best(*sources))
        yield LineMatch(statement.line, statement.text, coverage, terms.coverage(own[index]))


def _best(*sources: tuple[float, Shares]) -> Shares:
    """Take each term from the source where it counts for most."""
    weighted = [[weight * share for share in shares] for weight, shares in sources]
    return [max(column) for column in zip(*weighted, strict=True)]


def _statements(record: Record) -> Iterator[_Statement]:
    comment: list[str] = []
    in_docstring = False
    for index, raw in enumerate(record.text.split("\n")):
        text = raw.strip()[:_MAX_LINE]
        is_prose = in_docstring or is_comment(text)
        if len(_DOCSTRING.findall(text)) == 1:
            in_docstring = not in_docstring and is_prose
        if is_prose:
            comment.append(text)
        elif has_tokens(text):
            yield _Statement(record.line_at(index), text, " ".join(comment))
            comment = []
