"""All that was found out for one query, as plain data. Ranking is a pure function of it."""

import math
from typing import NamedTuple

from gitmem.index.roles import is_secondary
from gitmem.memory.model import CURRENT, SAVED_SOURCES
from gitmem.search.pasted import Citation
from gitmem.search.query import Query
from gitmem.store.keywords import Scope
from gitmem.store.records import MEMORY_KINDS, Record, label

# Records are first ranked among their like, since their scores have no common scale.
CODE, DOC, COMMIT, MEMORY = LANES = ("code", "doc", "commit", "memory")

Key = tuple[str, str | None]
ECHO_LABELS = frozenset(label("source", source) for source in SAVED_SOURCES)


def lane_of(of: Record | Scope) -> str:
    return MEMORY if of.kind in MEMORY_KINDS else of.kind


def key_of(record: Record) -> Key:
    """Two copies of a memory share an id."""
    return record.id, record.path


def is_echo(record: Record) -> bool:
    """A saved answer: it holds the very query that made it, and only quotes other records."""
    return not ECHO_LABELS.isdisjoint(record.labels)


def is_inline_test(record: Record) -> bool:
    """Rust, among others, keeps tests in the file that they test."""
    return record.kind == CODE and (
        record.symbol_kind == "test" or (record.symbol or "").startswith(("tests.", "test."))
    )


def is_side_code(record: Record) -> bool:
    is_in_a_file = record.kind in (CODE, DOC)
    return is_in_a_file and (is_secondary(record.path or "") or is_inline_test(record))


class Candidate(NamedTuple):
    record: Record
    # BM25F, over its text, name and path.
    words: float
    # Shares of the query, by rarity: its pairs of words that stand side by side here too, and
    # its words that stand together in one passage.
    phrases: float
    coverage: float
    # The share of its own name, or title, that the query holds.
    named: float
    # The query's stems that it holds.
    held: frozenset[str]
    # 0 for unrelated texts, 1 for a typical question and its answer. None without a vector.
    similarity: float | None = None
    reranked: float | None = None
    callers: int = 0
    state: str = CURRENT


class Files(NamedTuple):
    """What is known of whole files, by path."""

    words: dict[str, float]
    cited: dict[str, Citation]
    # The matching commits that changed each: their ids, and how many files each one changed.
    changed_by: dict[str, list[tuple[str, int]]]


class Likeness(NamedTuple):
    """How alike two memories are."""

    # The summed rarity of the words that they share beyond the query's, as a share of the shorter.
    words: float
    meaning: float | None


class Evidence(NamedTuple):
    query: Query
    # Those that were asked for. Commits are gathered anyway, as evidence for code.
    kinds: list[str]
    # Of each stem that was searched for.
    rarity: dict[str, float]
    # Those that no record holds.
    absent: frozenset[str]
    candidates: list[Candidate]
    files: Files
    # The memories said just before and after each, by their distance from it.
    beside: dict[Key, dict[int, Key]]
    likeness: dict[frozenset[Key], Likeness]
    has_meaning: bool
    now: float


class Ranked(NamedTuple):
    """Its score is the sum of its points, times its factors."""

    candidate: Candidate
    points: dict[str, float]
    factors: dict[str, float]
    score: float

    @classmethod
    def of(cls, candidate: Candidate, points: dict[str, float]) -> "Ranked":
        return cls(candidate, points, {}, math.fsum(points.values()))

    @property
    def record(self) -> Record:
        return self.candidate.record

    def times(self, rule: str, factor: float) -> "Ranked":
        if factor == 1:
            return self
        factors = {**self.factors, rule: self.factors.get(rule, 1.0) * factor}
        return Ranked(self.candidate, self.points, factors, self.score * factor)


def best_first(ranked: list[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda it: (-round(it.score, 6), -it.record.time, it.record.id))
