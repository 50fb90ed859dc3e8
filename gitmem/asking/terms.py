"""Weigh the words and numbers of a question, and tell how many of them a text holds."""

import re
from collections.abc import Sequence

from gitmem.asking.quantities import Quantity, numbers_in
from gitmem.asking.vocabulary import FILLER, SYNONYMS
from gitmem.search.evidence import Evidence
from gitmem.search.query import Concept
from gitmem.store.terms import stems, words

# A word weighs its rarity, times one of these.
_FILLER = 0.2
_HAS_SYNONYMS = 0.6
_TYPED_AS_CODE = 1.4
# What it counts for if only its start is there, as in `buf`, or only its parts, or a synonym.
_ALIKE = 0.7
_MIN_ABBREVIATION = 3
# A word that counts for less is too far away to be about the same thing.
_PRESENT = 0.4
_CODE_WORD = re.compile(r"[A-Za-z\d][A-Z]|_")
_CODE_PIECE = re.compile(r"\w(?:\.|::|->|_)\w|[a-z][A-Z]|[^\w\s]{2}")

# How fully some text holds each of the question's terms, from 0 to 1.
Shares = Sequence[float]


class Terms:
    """The words of a question, and then its numbers."""

    def __init__(self, question: str, evidence: Evidence, quantities: Sequence[Quantity]) -> None:
        digits = {stem for quantity in quantities for stem in stems(quantity.digits)}
        concepts = {
            concept.stem: concept
            for concept in evidence.query.concepts
            if concept.stem in evidence.rarity and concept.stem not in digits
        }
        self.stems = list(concepts)
        self._concepts = list(concepts.values())
        self._quantities = quantities
        self._likeness: dict[str, Shares] = {}

        pieces = [piece.strip('`"').rstrip("?,.") for piece in question.split()]
        self._pieces = [piece for piece in pieces if _CODE_PIECE.search(piece)]
        self._typed = {stem: word for word in words(question) for stem in stems(word)[:1]}
        as_code = {stem for stem, word in self._typed.items() if _CODE_WORD.search(word)}
        self._identifiers = [index for index, stem in enumerate(concepts) if stem in as_code]
        self._weights = [evidence.rarity[stem] * _emphasis(stem, as_code) for stem in concepts]
        # Even a common number tells which of several lines is meant.
        heaviest = max(self._weights, default=0.0)
        for quantity in quantities:
            rarities = [evidence.rarity.get(stem, 0.0) for stem in stems(quantity.digits)]
            self._weights.append(max(heaviest, *rarities, 0.0))

    @property
    def have_subject(self) -> bool:
        """Whether the question names anything. "Why do we need this?" does not."""
        return bool(self._quantities) or not FILLER.issuperset(self.stems)

    def heaviest_stems(self, count: int) -> list[str]:
        """Return the stems that say most about the subject: its numbers, then its words."""
        by_weight = sorted(zip(self._weights, self.stems, strict=False), reverse=True)
        numbers = [stem for quantity in self._quantities for stem in stems(quantity.digits)[-1:]]
        return [*numbers, *(stem for _, stem in by_weight)][:count]

    def shares_in(self, text: str) -> Shares:
        numbers = numbers_in(text) if self._quantities else set()
        of_numbers = [float(bool(numbers & asked.values)) for asked in self._quantities]
        return self._of_words(set(stems(text))) + of_numbers

    def shares_of_stems(self, present: set[str]) -> Shares:
        return self._of_words(present) + [0.0] * len(self._quantities)

    def _of_words(self, present: set[str]) -> list[float]:
        shares = [0.0] * len(self._concepts)
        for stem in present:
            shares = list(map(max, shares, self._likeness_of(stem)))
        for index, concept in enumerate(self._concepts):
            if concept.parts and present.issuperset(concept.parts):
                shares[index] = max(shares[index], _ALIKE)
        return shares

    def _likeness_of(self, stem: str) -> Shares:
        if stem not in self._likeness:
            self._likeness[stem] = [_likeness(stem, concept) for concept in self._concepts]
        return self._likeness[stem]

    def names(self, symbol: str) -> bool:
        """Tell whether the question has a symbol's own name, typed as code."""
        own_name = stems(symbol.rpartition(".")[2])[:1]
        return any([self.stems[index]] == own_name for index in self._identifiers)

    def is_quoted(self, line: str) -> bool:
        """Tell whether the question has a piece of the line, such as `cleanPath` or `//`."""
        return any(piece in line for piece in self._pieces)

    def holds_number(self, shares: Shares) -> bool:
        return any(shares[len(self._concepts) :])

    def presence(self, shares: Shares) -> float:
        """Return the share of the question that is there at all, however it is spelled.

        It is 0 if that lacks all of the question's numbers, or all of its identifiers.
        """
        present = [float(share >= _PRESENT) for share in shares]
        if self._quantities and not self.holds_number(present):
            return 0.0
        if self._identifiers and not any(present[index] for index in self._identifiers):
            return 0.0
        return self.coverage(present)

    def count_present(self, shares: Shares) -> int:
        """Count the numbers and words that are there, but for filler."""
        is_filler = [stem in FILLER for stem in self.stems] + [False] * len(self._quantities)
        return sum(
            share >= _PRESENT and not filler
            for share, filler in zip(shares, is_filler, strict=True)
        )

    def missing(self, shares: Shares) -> list[str]:
        """List the words that are not there, as they were typed, but for the asker's own."""
        return [
            self._typed.get(stem, stem)
            for stem, share in zip(self.stems, shares, strict=False)
            if share < _PRESENT and stem not in FILLER and stem not in SYNONYMS
        ]

    def coverage(self, shares: Shares) -> float:
        covered = sum(weight * share for weight, share in zip(self._weights, shares, strict=True))
        return covered / (sum(self._weights) or 1)


def _emphasis(stem: str, typed_as_code: set[str]) -> float:
    if stem in typed_as_code:
        return _TYPED_AS_CODE
    if stem in FILLER:
        return _FILLER
    if stem in SYNONYMS:
        return _HAS_SYNONYMS
    return 1.0


def _likeness(found: str, concept: Concept) -> float:
    asked = concept.stem
    if found == asked:
        return 1.0
    if concept.parts:  # an identifier was copied, so no other spelling is meant
        return 0.0
    if found in SYNONYMS.get(asked, ()):
        return _ALIKE
    # "for" is no short form of "force".
    if found in FILLER or asked in FILLER:
        return 0.0
    if len(found) >= max(_MIN_ABBREVIATION, len(asked) / 2) and asked.startswith(found):
        return _ALIKE
    # Names are often run together, as in `SOCKEINTR` and `getuser`.
    if len(asked) > _MIN_ABBREVIATION and (found.startswith(asked) or found.endswith(asked)):
        return _ALIKE
    return 0.0


def best_of(*sources: tuple[float, Shares]) -> Shares:
    """Take each term from the source where it counts for most."""
    weighted = [[weight * share for share in shares] for weight, shares in sources]
    return [max(column) for column in zip(*weighted, strict=True)]
