"""Run `search.recall` on the stores as they stand. A hook builds nothing, and waits for nothing."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem.agents.context import HookContext
from gitmem.agents.journal import COMPACTED
from gitmem.agents.states import States
from gitmem.errors import CacheDamaged
from gitmem.log import tolerate
from gitmem.memory.keyword_index import record_of
from gitmem.memory.model import CAPTURE, CURRENT, NOTE_KINDS, Anchor, StoredMemory
from gitmem.memory.query import Query as MemoryQuery
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import SAVED_ANSWER_LABELS
from gitmem.search.gathering import Aids
from gitmem.search.query import Query
from gitmem.search.recall import Recall
from gitmem.store.keywords import Keywords, Scope
from gitmem.store.records import Record, RecordKind, label

if TYPE_CHECKING:
    from gitmem.vectors.similarity import Meaning

# As if so many records on other matters stood beside the real ones. Without them, every word of a
# first memory would be as common as can be.
_PADDING = 50
_MAX_NAMED = 20


class Recaller:
    """The keyword indexes and the memories' vectors, for one prompt."""

    def __init__(self, hook: HookContext) -> None:
        self._hook = hook
        self._index: Keywords | None = None
        unindexed: list[StoredMemory] = []
        if hook.settings.index_memories:
            self._index, unindexed = hook.memories.index
        self.unindexed = [record_of(stored, stored.name) for stored in unindexed]
        self._states = States(hook.repository.root, hook.journal)
        self.code = _code_index(hook)
        self.corpus = Corpus(self.code, self._index, padding=_PADDING)

    def memories_for(
        self, prompt: str, query: Query, kinds: Sequence[RecordKind]
    ) -> list[StoredMemory]:
        """Find the live memories of these kinds that bear on a prompt, best first."""
        # A saved answer of `why` or `search` only quotes the repository.
        without = list(SAVED_ANSWER_LABELS)
        if not self._compacted_at:
            without.append(self._own_conversation)
        scopes = [Scope(kind, without=without) for kind in kinds]
        recall = Recall(self.corpus, scopes, self.unindexed, self._is_out_of_context)
        with contextlib.closing(_LocalModel(self._hook, self._index)) as model:
            ids = [record.id for record in recall.for_prompt(prompt, query, model)]
        live = {stored.memory.id: stored for stored in self._hook.memories.with_ids(ids)}
        return [live[memory_id] for memory_id in ids if memory_id in live]

    def notes_on(self, names: Sequence[str]) -> list[StoredMemory]:
        """Find the notes on the symbols that a prompt names. Their words need not match it."""
        if not names or not self._hook.settings.index_memories:
            return []
        endings = [name.rpartition(".")[2] for name in names[:_MAX_NAMED]]
        query = MemoryQuery(kinds=NOTE_KINDS, anchor_symbol_endings=endings)
        return [
            stored
            for stored in self._hook.memories.select(query, limit=_MAX_NAMED)
            if stored.memory.source != CAPTURE
            and any(_is_among(anchor.symbol, names) for anchor in stored.memory.anchors)
            and self._is_out_of_context(self.record_of(stored))
        ]

    def lost_edits(self, stored: StoredMemory) -> list[Anchor]:
        """List what a turn changed, unless its code is known to stand as it left it."""
        edits = [anchor for anchor in stored.memory.anchors if anchor.edited]
        if not edits or self._states.of(stored)[0] == CURRENT:
            return []
        return edits

    def record_of(self, stored: StoredMemory) -> Record:
        """Return a memory's record. The index's saves working out its labels again."""
        records = (record for record in self.unindexed if record.id == stored.memory.id)
        record = next(records, None) or self.corpus.with_id(stored.memory.id)
        return record or record_of(stored, stored.name)

    @cached_property
    def _own_conversation(self) -> str:
        return label("conversation", self._hook.conversation)

    @cached_property
    def _compacted_at(self) -> str:
        return COMPACTED.get(self._hook.journal, self._hook.conversation) or ""

    def _is_out_of_context(self, record: Record) -> bool:
        """Tell whether another conversation said it, or this one did before a compaction."""
        is_own = self._own_conversation in record.labels
        return not is_own or (record.date or "") < self._compacted_at


class _LocalModel(Aids):
    """Compares by meaning, if a model on this machine is ready. It is loaded on first use."""

    def __init__(self, hook: HookContext, memories: Keywords | None) -> None:
        self._hook = hook
        self._memories = memories
        self._stack = contextlib.ExitStack()

    def close(self) -> None:
        self._stack.close()

    def meaning(self, gist: str) -> Meaning | None:
        from gitmem.vectors.models.prepared import ready_local_embedder

        if self._memories is None or not ready_local_embedder(self._hook.settings):
            return None
        from gitmem.vectors.similarity import stored_meaning
        from gitmem.workspace import Workspace

        # Starting numpy's threads costs more than one short text could gain from them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        workspace = self._stack.enter_context(Workspace(self._hook.repository))
        return self._stack.enter_context(stored_meaning(workspace, self._memories, gist))


def _code_index(hook: HookContext) -> Keywords | None:
    """Open the index of code, if there is one."""
    if os.path.exists(os.path.join(hook.cache.keywords, "meta.json")):
        with tolerate("opening the index of code", CacheDamaged, OSError):
            return Keywords(hook.cache.keywords)
    return None


def _is_among(symbol: str, names: Sequence[str]) -> bool:
    """Tell whether one of the names is this symbol. Either may lack a scope."""
    dotted_symbol = f".{symbol.lower()}"
    dotted_names = [f".{name.lower()}" for name in names]
    return any(
        dotted_symbol.endswith(name) or name.endswith(dotted_symbol) for name in dotted_names
    )
