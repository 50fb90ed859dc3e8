"""All that one search looks through: the worktree's records, its memories and its discussions.

Memories have an index of their own, so that writing one never waits for the code to be indexed
and erasing one never costs the code's index.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from gitmem.memory.model import QA
from gitmem.recent import Recent
from gitmem.search.evidence import SAVED_ANSWER_LABELS
from gitmem.store.keywords import Keywords, Scope
from gitmem.store.records import DISCUSSION, KINDS, MEMORY_KINDS, Record, RecordKind

_FIELD_WEIGHTS = {"text": 1.0, "name": 0.7, "path": 0.6}

_Count = TypeVar("_Count")
# A server counts the same kinds and the same common words for one query after another.
_counts: Recent[Hashable, Any] = Recent()
# What a path and its count take in memory.
_FILE_BYTES = 150


def _count_once(index: Keywords, count: Callable[..., _Count], *arguments: Hashable) -> _Count:
    """Call a counting method of `Keywords`. Its result is shared, and must not be changed."""
    if index.identity is None:
        return count(index, *arguments)
    key = index.identity, count, arguments
    known: _Count | None = _counts.get(key)
    if known is None:
        known = count(index, *arguments)
        file_count = len(known) if isinstance(known, dict) else 0
        _counts.put(key, known, size=file_count * _FILE_BYTES)
    return known


class Corpus:
    """Sends each question to the keyword index that holds that kind of record."""

    def __init__(
        self,
        code: Keywords | None,
        memories: Keywords | None = None,
        *,
        discussions: Keywords | None = None,
        padding: int = 0,
    ) -> None:
        """`padding` is added to the size, as records that hold no word."""
        self._padding = padding
        self._frequencies: dict[str, int] = {}
        self._code = code
        self._memories = memories
        self._discussions = discussions
        self._indexes = [index for index in (code, memories) if index]

    def _index_of(self, kind: RecordKind) -> Keywords | None:
        if kind in MEMORY_KINDS:
            return self._memories
        if kind == DISCUSSION:
            return self._discussions
        return self._code

    @cached_property
    def sizes(self) -> dict[RecordKind, int]:
        """How many records there are of each kind."""
        sizes = dict.fromkeys((*KINDS, *MEMORY_KINDS, DISCUSSION), 0)
        for kind in sizes:
            if index := self._index_of(kind):
                sizes[kind] = _count_once(index, Keywords.count, kind)
        return sizes

    @cached_property
    def _saved_answers(self) -> dict[str, int]:
        """How many saved answers there are, by label.

        They repeat their queries, so they tell nothing of how rare a word is.
        """
        if not self._memories:
            return {}
        counts = {}
        for label in SAVED_ANSWER_LABELS:
            if count := self._memories.count(QA, [label]):
                counts[label] = count
        return counts

    @cached_property
    def size(self) -> int:
        """How many records there are, without saved answers and discussions."""
        others = sum(self._saved_answers.values()) + self.sizes[DISCUSSION]
        return sum(self.sizes.values()) - others + self._padding

    def frequency(self, stem: str) -> int:
        """Count the records that hold a stem, without saved answers.

        Discussions only show that a stem exists, so that fetching them reorders nothing else.
        """
        if stem not in self._frequencies:
            count = sum(_count_once(index, Keywords.frequency, stem) for index in self._indexes)
            for label in self._saved_answers:
                count -= self.count_matches([stem], Scope(QA, None, [label]))
            if not count and self._discussions:
                count = min(self._discussions.frequency(stem), 1)
            self._frequencies[stem] = count
        return self._frequencies[stem]

    def memories_hold(self, stem: str) -> bool:
        return self._memories is not None and self._memories.holders("text", stem) > 0

    def count_by_file(self, kind: RecordKind, stem: str | None = None) -> dict[str, int]:
        """Count each file's records of this kind, or only those that hold `stem`."""
        if not self._code:
            return {}
        return _count_once(self._code, Keywords.count_by_file, kind, stem)

    def anchors(self) -> list[str]:
        """List the paths that records stand at or are about."""
        return [path for index in self._indexes for path in index.anchors()]

    def has_commit(self, oid: str) -> bool:
        return self._code is not None and self._code.has_commit(oid)

    def with_id(self, record_id: str) -> Record | None:
        for index in self._indexes:
            if record := index.with_id(record_id):
                return record
        return None

    def with_ids(self, ids: Sequence[str], scope: Scope) -> list[Record]:
        index = self._index_of(scope.kind)
        if not index or not ids:
            return []
        return index.with_ids(ids, scope)

    def in_file(self, path: str) -> list[Record]:
        if not self._code:
            return []
        return self._code.in_file(path)

    def search(
        self, weights: dict[str, float], scope: Scope, limit: int, defining: Sequence[str] = ()
    ) -> list[Record]:
        """Return the records that best match these weighted stems, by the index's own score."""
        index = self._index_of(scope.kind)
        if index is None or not weights:
            return []
        terms = []
        for stem, weight in weights.items():
            for field, share in _FIELD_WEIGHTS.items():
                terms.append((field, stem, weight * share))
        return [hit.record for hit in index.search(terms, scope, limit, defining)]

    def newest(self, scope: Scope, limit: int) -> list[Record]:
        index = self._index_of(scope.kind)
        if not index:
            return []
        return index.newest(scope, limit)

    def count_matches(self, stems: Sequence[str], scope: Scope) -> int:
        """Count the records that hold any of these stems."""
        index = self._index_of(scope.kind)
        if not index or not stems:
            return 0
        return index.count_matches(stems, scope)
