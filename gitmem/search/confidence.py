"""How far to trust an answer. It rests on term coverage, since BM25 has no absolute scale."""

import math
from collections.abc import Callable, Sequence

from gitmem.search.query import Query
from gitmem.search.ranking import stems_in
from gitmem.store.records import Record

_STRONG = 0.85
_MIXED = 0.5
_LEADING = 3
# The parts of a name are weaker evidence than the name.
_PARTS_ONLY = 0.7


def confidence(
    query: Query, records: Sequence[Record], frequency: Callable[[str], int], total: int
) -> str:
    if not (records and query.concepts):
        return "weak"
    # A rare word weighs more, and a word that the repository lacks weighs most.
    weights = [math.log(1 + total / (1 + frequency(concept[0]))) for concept in query.concepts]

    def coverage(record: Record) -> float:
        present = stems_in(record)
        covered = (
            1.0 if first in present else _PARTS_ONLY * (bool(parts) and present.issuperset(parts))
            for first, *parts in query.concepts
        )
        return sum(share * weight for share, weight in zip(covered, weights, strict=True))

    best = max(map(coverage, records[:_LEADING])) / sum(weights)
    return "strong" if best >= _STRONG else "mixed" if best >= _MIXED else "weak"
