"""Tell a search how near in meaning each record is to its query."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from gitmem.errors import CacheDamaged
from gitmem.log import log_failure, tolerate
from gitmem.progress import Progress
from gitmem.store.keywords import Keywords
from gitmem.store.records import Record, RecordKind
from gitmem.vectors.models.choice import (
    Choice,
    ModelError,
    chosen_embedder,
    require_readable_settings,
)
from gitmem.vectors.models.embedders import identity_of, is_ready, load_embedder
from gitmem.vectors.models.prepared import ready_local_embedder
from gitmem.vectors.models.requirements import check_usable
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.vectors.calibration import Scale
    from gitmem.vectors.models.embedders import Embedder
    from gitmem.vectors.models.quantize import Floats
    from gitmem.vectors.storage.collection import Collection
    from gitmem.vectors.work import EmbeddingWork

_TOP_UP_SECONDS = 0.2
_MAX_TOP_UP = 64


class Meaning:
    """Compares records with one embedded query.

    No method fails: it tells `on_unread` of vectors that it cannot read, and does without them.
    """

    def __init__(
        self,
        collections: Sequence[Collection],
        query: Floats,
        scale: Scale,
        on_unread: Callable[[OSError | CacheDamaged], None],
    ) -> None:
        self._on_unread = on_unread
        self._by_kind = {
            kind: collection for collection in collections for kind in collection.kinds
        }
        self._collections = collections
        self._query = query
        self._vectors: dict[str, Floats | None] = {}
        self.scale = scale

    def nearest(self, kind: RecordKind, limit: int) -> list[tuple[str, float]]:
        """Return the ids of the nearest records with their cosines, best first."""
        with self._reporting_unread():
            if kind in self._by_kind and limit > 0:
                return self._by_kind[kind].nearest(kind, self._query, limit)
        return []

    def similarities(self, records: Sequence[Record]) -> list[float | None]:
        """Return each record's cosine with the query, or None if it has no vector.

        If a sentence of a memory is nearer than its whole text, it is the mean of the two. The best
        sentence alone may be an aside, such as "The tests pass".
        """
        best_sentences = self._best_sentences(records)
        cosines = []
        for record, vector in zip(records, self._vectors_of(records), strict=True):
            cosine = _cosine(vector, self._query)
            if cosine is not None:
                cosine = max(cosine, (cosine + best_sentences.get(record.id, cosine)) / 2)
            cosines.append(cosine)
        return cosines

    def _best_sentences(self, records: Sequence[Record]) -> dict[str, float]:
        """Map the id of each record whose sentences have vectors to their highest cosine."""
        from gitmem.vectors.models.quantize import unpack_vectors

        best: dict[str, float] = {}
        for collection in self._collections:
            own = [record for record in records if record.kind in collection.kinds]
            with self._reporting_unread():
                if pairs := collection.sentence_vectors_of(own):
                    ids, vectors = zip(*pairs, strict=True)
                    cosines = (unpack_vectors(vectors) @ self._query).tolist()
                    for record_id, cosine in zip(ids, cosines, strict=True):
                        best[record_id] = max(best.get(record_id, cosine), cosine)
        return best

    def between(self, first: Record, second: Record) -> float | None:
        """Return the cosine of two records, or None if either has no vector."""
        return _cosine(*self._vectors_of([first, second]))

    def coverage(self, kind: RecordKind) -> float:
        """Return the share of the records that have their vector. 0 if none should have one."""
        with self._reporting_unread():
            if kind in self._by_kind:
                counts = self._by_kind[kind].counts(kind)
                return counts.embedded / (counts.total or 1)
        return 0.0

    def _vectors_of(self, records: Sequence[Record]) -> list[Floats | None]:
        unread = [record for record in records if record.id not in self._vectors]
        for record in unread:
            self._vectors[record.id] = None
        for collection in self._collections:
            if own := [record for record in unread if record.kind in collection.kinds]:
                self._read_vectors(collection, own)
        return [self._vectors[record.id] for record in records]

    def _read_vectors(self, collection: Collection, records: list[Record]) -> None:
        from gitmem.vectors.models.quantize import unpack_vectors

        with self._reporting_unread():
            if by_id := collection.vectors_of(records):
                rows = unpack_vectors(list(by_id.values()))
                self._vectors.update(zip(by_id, rows, strict=True))

    @contextlib.contextmanager
    def _reporting_unread(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CacheDamaged) as error:
            self._on_unread(error)


def _cosine(first: Floats | None, second: Floats | None) -> float | None:
    if first is None or second is None:
        return None
    return float(first @ second)


def open_meaning(
    workspace: Workspace,
    code: Keywords | None,
    memories: Keywords | None,
    query: str,
    progress: Progress,
) -> Meaning | None:
    """Embed a query. Returns None with embeddings off, no model, no vectors yet, or a failure.

    It never downloads, and waits for no other process. If vectors lag, it starts the filler.
    """
    choice = chosen_embedder(workspace.settings)
    if choice is None or not query.strip() or not (code or memories):
        return None
    from gitmem.vectors.embedding import retry_after_damage
    from gitmem.vectors.storage.opening import open_collections
    from gitmem.vectors.work import EmbeddingWork

    work = EmbeddingWork(workspace, choice, progress)

    def attempt() -> Meaning | None:
        collections = []
        if identity := identity_of(choice):
            collections = open_collections(workspace, identity, code, memories)
        meaning = _embed_query(workspace, choice, work, collections, query)
        # What fails here costs later searches their vectors, but this one keeps its own.
        with work.noting_failure():
            work.ask_filler(collections)
        return meaning

    with work.noting_failure():
        require_readable_settings(workspace.settings)
        check_usable(choice)
        return retry_after_damage(attempt)
    return None


@contextlib.contextmanager
def stored_meaning(
    workspace: Workspace, memories: Keywords, query: str
) -> Iterator[Meaning | None]:
    """Compare a query with the memories' vectors as they stand, for a hook.

    Gives None unless a local model is ready and has vectors. It embeds no memory, downloads
    nothing, and sends nothing anywhere.
    """
    choice = ready_local_embedder(workspace.settings)
    if choice is None:
        yield None
        return
    from gitmem.vectors.storage.collection import has_vectors
    from gitmem.vectors.storage.opening import open_collections

    with contextlib.ExitStack() as stack:
        meaning = None
        # The next search or `doctor` meets the same fault, and has someone to tell.
        with tolerate("comparing a prompt by meaning", ModelError, OSError, CacheDamaged):
            identity = identity_of(choice) or ""
            collections = open_collections(workspace, identity, None, memories, can_write=False)
            for collection in collections:
                stack.callback(collection.close)
            if has_vectors(collections):
                embedder = load_embedder(workspace, choice)
                meaning = _meaning_of(query, choice, embedder, collections, _log_unread)
        yield meaning


def _log_unread(error: OSError | CacheDamaged) -> None:
    log_failure("using the stored vectors", error)


def _embed_query(
    workspace: Workspace,
    choice: Choice,
    work: EmbeddingWork,
    collections: list[Collection],
    query: str,
) -> Meaning | None:
    from gitmem.store.database import Busy
    from gitmem.vectors.storage.collection import has_vectors

    work.catch_up_quickly(collections)
    state = work.notices.state
    is_down = state.failed_recently and not state.needs_agreement and not choice.is_local
    can_top_up = choice.is_local and any(
        collection.is_private and collection.record_map.missing(1) for collection in collections
    )
    if is_down or not is_ready(choice) or not (can_top_up or has_vectors(collections)):
        return None
    embedder = load_embedder(workspace, choice, is_patient=False)
    if choice.is_local:
        with tolerate("embedding the newest records", OSError), contextlib.suppress(Busy):
            _top_up(collections, embedder)
    if not has_vectors(collections):
        return None
    meaning = _meaning_of(query, choice, embedder, collections, work.note_unread)
    had_failed = state.cause and not state.needs_agreement
    if had_failed and all(collection.is_complete for collection in collections):
        work.notices.clear_failure()
    return meaning


def _meaning_of(
    query: str,
    choice: Choice,
    embedder: Embedder,
    collections: Sequence[Collection],
    on_unread: Callable[[OSError | CacheDamaged], None],
) -> Meaning:
    from gitmem.vectors.calibration import measure_scale
    from gitmem.vectors.models.quantize import unit

    vector = unit(embedder.embed([query], as_queries=True))[0]
    for collection in collections:
        store = collection.store
        if store.width not in (0, len(vector)):
            raise ModelError(
                f"{choice.model} gave {len(vector)} dimensions where its stored vectors have "
                f"{store.width}; if the model has changed, delete {store.db.folder}"
            )
    scale = measure_scale([collection.store for collection in collections], embedder)
    return Meaning(collections, vector, scale, on_unread)


def _top_up(collections: Sequence[Collection], embedder: Embedder) -> None:
    """Briefly embed new memories, and then what was just edited. A backlog is the filler's."""
    spent = 0.0
    for collection in collections:
        if not (collection.can_write and collection.matches_records):
            continue
        wanted = collection.record_map.missing(_MAX_TOP_UP, only_fresh=not collection.is_private)
        if not wanted or spent > _TOP_UP_SECONDS:
            continue
        for text in collection.texts_to_embed(wanted):
            started = time.monotonic()
            collection.store.embed(embedder, [text], wait=False)
            spent += time.monotonic() - started
            if spent > _TOP_UP_SECONDS:
                break
        collection.catch_up(wait=False)
