"""All that was found out for one query, as plain data. Ranking is a pure function of it."""

import math
from typing import Final, NamedTuple

from gitmem.index.roles import is_secondary
from gitmem.memory.model import CURRENT, SAVED_SOURCES, CodeState
from gitmem.search.pasted import Citation
from gitmem.search.query import Query
from gitmem.store.keywords import Scope
from gitmem.store.records import DISCUSSION, MEMORY_KINDS, Record, RecordKind, label

# Records are first ranked within their lane, since the lanes' scores have no common scale.
CODE: Final = "code"
DOC: Final = "doc"
COMMIT: Final = "commit"
MEMORY: Final = "memory"
LANES = (CODE, DOC, COMMIT, MEMORY, DISCUSSION)

# A record's id and path.
Key = tuple[str, str | None]
SAVED_ANSWER_LABELS = frozenset(label("source", source) for source in SAVED_SOURCES)


def lane_of(record_or_scope: Record | Scope) -> str:
    if record_or_scope.kind in MEMORY_KINDS:
        return MEMORY
    return record_or_scope.kind


def key_of(record: Record) -> Key:
    """Return what tells a record from all others. An id does not: copies of a memory share one."""
    return record.id, record.path


def is_saved_answer(record: Record) -> bool:
    """Whether `--save` wrote it. It then holds its very query, and only quotes other records."""
    return not SAVED_ANSWER_LABELS.isdisjoint(record.labels)


def is_inline_test(record: Record) -> bool:
    """Whether it is a test inside the file that it tests, as in Rust."""
    return record.kind == CODE and (
        record.symbol_kind == "test" or (record.symbol or "").startswith(("tests.", "test."))
    )


def is_side_code(record: Record) -> bool:
    """Whether it is a test, an example or the like, and not the product itself."""
    is_in_a_file = record.kind in (CODE, DOC)
    return is_in_a_file and (is_secondary(record.path or "") or is_inline_test(record))


class Candidate(NamedTuple):
    """A record that may answer the query, with the measures of how well it does."""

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
    state: CodeState = CURRENT


class FileChange(NamedTuple):
    """A commit that matches the query and changed a file."""

    commit: str
    # How many files of code it changed in all.
    file_count: int


class FileEvidence(NamedTuple):
    """What is known of whole files, by path."""

    # BM25 over the whole file.
    words: dict[str, float]
    cited: dict[str, Citation]
    changed_by: dict[str, list[FileChange]]


class MemorySimilarity(NamedTuple):
    """How alike two memories are."""

    # The summed rarity of the words that they share beyond the query's, as a share of the shorter.
    words: float
    meaning: float | None


class Evidence(NamedTuple):
    """All that ranking knows."""

    query: Query
    # Those that were asked for. Commits are gathered anyway, as evidence for code.
    kinds: list[RecordKind]
    # Of each stem that was searched for.
    rarity: dict[str, float]
    # Those that no record holds.
    absent: frozenset[str]
    candidates: list[Candidate]
    files: FileEvidence
    # The memories said just before and after each, by their distance from it.
    beside: dict[Key, dict[int, Key]]
    likeness: dict[frozenset[Key], MemorySimilarity]
    has_meaning: bool
    now: float


class Ranked(NamedTuple):
    """A candidate with its score: the sum of its points, times its factors."""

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
        """Return this with its score multiplied, under the name of the rule that asks for it."""
        if factor == 1:
            return self
        factors = {**self.factors, rule: self.factors.get(rule, 1.0) * factor}
        return Ranked(self.candidate, self.points, factors, self.score * factor)


def best_first(ranked: list[Ranked]) -> list[Ranked]:
    """Sort by score. Among equals the newer comes first, and then the id decides."""
    return sorted(ranked, key=lambda hit: (-round(hit.score, 6), -hit.record.time, hit.record.id))
