"""All that one search looks through: the worktree's records, and those of its memories.

Memories have an index of their own, so that writing one never waits for the code to be indexed
and erasing one never costs the code's index.
"""

from collections.abc import Sequence
from functools import cached_property

from gitmem.memory.model import QA
from gitmem.search.evidence import ECHO_LABELS
from gitmem.store.keywords import Keywords, Scope
from gitmem.store.records import KINDS, MEMORY_KINDS, Record

_FIELD_WEIGHTS = {"text": 1.0, "name": 0.7, "path": 0.6}


class Corpus:
    def __init__(self, code: Keywords | None, memories: Keywords | None = None) -> None:
        self._code = code
        self._memories = memories
        self._indexes = [index for index in (code, memories) if index]

    def _index_of(self, kind: str) -> Keywords | None:
        return self._memories if kind in MEMORY_KINDS else self._code

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many records there are of each kind."""
        indexes = {kind: self._index_of(kind) for kind in (*KINDS, *MEMORY_KINDS)}
        return {kind: index.count(kind) if index else 0 for kind, index in indexes.items()}

    @cached_property
    def _echoes(self) -> dict[str, int]:
        """Saved answers repeat their queries, so they tell nothing of how rare a word is."""
        counts = (
            {it: self._memories.count(QA, [it]) for it in ECHO_LABELS} if self._memories else {}
        )
        return {label: count for label, count in counts.items() if count}

    @cached_property
    def size(self) -> int:
        return sum(self.sizes.values()) - sum(self._echoes.values())

    def frequency(self, stem: str) -> int:
        echoed = sum(self.count_matches([stem], Scope(QA, None, [it])) for it in self._echoes)
        return sum(index.frequency(stem) for index in self._indexes) - echoed

    def count_by_file(self, kind: str, stem: str | None = None) -> dict[str, int]:
        return self._code.count_by_file(kind, stem) if self._code else {}

    def anchors(self) -> list[str]:
        return [path for index in self._indexes for path in index.anchors()]

    def has_commit(self, oid: str) -> bool:
        return self._code is not None and self._code.has_commit(oid)

    def with_id(self, record_id: str) -> Record | None:
        return next(filter(None, (index.with_id(record_id) for index in self._indexes)), None)

    def with_ids(self, ids: Sequence[str], scope: Scope) -> list[Record]:
        index = self._index_of(scope.kind)
        return index.with_ids(ids, scope) if index and ids else []

    def in_file(self, path: str) -> list[Record]:
        return self._code.in_file(path) if self._code else []

    def search(
        self, weights: dict[str, float], scope: Scope, limit: int, defining: Sequence[str] = ()
    ) -> list[Record]:
        if (index := self._index_of(scope.kind)) is None or not weights:
            return []
        terms = [
            (field, stem, weight * share)
            for stem, weight in weights.items()
            for field, share in _FIELD_WEIGHTS.items()
        ]
        return [hit.record for hit in index.search(terms, scope, limit, defining)]

    def newest(self, scope: Scope, limit: int) -> list[Record]:
        index = self._index_of(scope.kind)
        return index.newest(scope, limit) if index else []

    def count_matches(self, stems: Sequence[str], scope: Scope) -> int:
        index = self._index_of(scope.kind)
        return index.count_matches(stems, scope) if index and stems else 0
