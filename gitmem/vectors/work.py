"""Embed the records that one worktree lacks vectors for, most urgent first."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from gitmem.errors import CacheDamaged
from gitmem.log import tolerate
from gitmem.progress import Progress
from gitmem.store.cache import Cache
from gitmem.store.database import Busy
from gitmem.vectors.calibration import measure_scale
from gitmem.vectors.database import VectorsDamaged
from gitmem.vectors.embedding import agree_on_cost, in_batches, retry_after_damage
from gitmem.vectors.filler_control import start_filler
from gitmem.vectors.models.choice import Choice, ModelError, require_readable_settings
from gitmem.vectors.models.embedders import Embedder, identity_of, is_ready, load_embedder
from gitmem.vectors.models.requirements import (
    check_usable,
    describe_import_failure,
    import_packages,
)
from gitmem.vectors.models.services import NeedsAgreement
from gitmem.vectors.notices import Notices, announce
from gitmem.vectors.storage.collection import Collection, has_vectors
from gitmem.vectors.storage.garbage import collect_if_due
from gitmem.vectors.storage.opening import existing_collections
from gitmem.vectors.storage.record_map import RecordKey
from gitmem.workspace import Workspace

_ALL = -1
# More than the filler gets through in one round.
_ROUND_TEXTS = 4000


class EmbeddingWork:
    """Embeds with one model: all at once, a round at a time, or by asking the filler."""

    def __init__(self, workspace: Workspace, choice: Choice, progress: Progress) -> None:
        self._workspace = workspace
        self._choice = choice
        self._progress = progress
        self._embedded = 0
        self._has_reported_unread = False
        self.notices = Notices(workspace, choice)

    def hand_over(self) -> None:
        """Take up the vectors that are stored already, and leave the rest to the filler."""

        def catch_up_and_ask() -> None:
            with existing_collections(self._workspace, self._choice) as collections:
                self.catch_up_quickly(collections)
                self.ask_filler(collections)

        with self.noting_failure():
            require_readable_settings(self._workspace.settings)
            check_usable(self._choice)
            retry_after_damage(catch_up_and_ask)
            collect_if_due(self._workspace.cache, identity_of(self._choice))

    def catch_up_quickly(self, collections: Sequence[Collection]) -> None:
        """Take up stored vectors for someone who is waiting.

        It waits for no other writer, and leaves to a running filler what that is about to do.
        """
        for collection in collections:
            if collection.is_caught_up or not (collection.store.newest or collection.is_private):
                continue
            if not (collection.matches_records and self._workspace.cache.is_locked("vectors")):
                with tolerate("taking up new vectors", OSError), contextlib.suppress(Busy):
                    collection.catch_up(wait=False)

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """End the block on a failure, and report it or one that the filler has stored."""
        try:
            yield
        except (ModelError, NeedsAgreement) as error:
            self.notices.report(error, self._progress)
        except ImportError as error:  # stored vectors need numpy before any model is loaded
            self.notices.report(
                describe_import_failure(error.name or "a package", error), self._progress
            )
        except (OSError, CacheDamaged) as error:
            self.note_unread(error)
        else:
            self.notices.report_stored_failure(self._progress)

    def note_unread(self, error: OSError | CacheDamaged) -> None:
        """Report the first stored vectors that fail, and delete any that are damaged."""
        if not self._has_reported_unread:
            self._has_reported_unread = True
            self.notices.report_unread(error, self._progress)
        if isinstance(error, VectorsDamaged):
            error.discard()

    def ask_filler(self, collections: Sequence[Collection]) -> None:
        """Start the filler if anything is lacking, unless the model has just failed."""
        state = self.notices.state
        if is_ready(self._choice) and all(collection.is_complete for collection in collections):
            if state.needs_agreement:
                self.notices.clear_failure()
            return
        own_cache = Cache(self._workspace.repository)
        if state.failed_recently or not own_cache.is_writable():
            return
        # The filler checks the cost and the packages again. Here the user hears of them at once.
        if not self._choice.is_local:
            try:
                for collection in collections:
                    collection.catch_up(wait=False)
            except Busy:  # another process is at this very work
                return
            self._agree_on_cost(collections, agreed=False)
        if not self.notices.may_prepare(self._progress):
            return
        if self._choice.is_local and not has_vectors(collections):
            import_packages(self._choice)
        start_filler(own_cache, self._workspace.repository.root)

    def _agree_on_cost(self, collections: Sequence[Collection], *, agreed: bool) -> None:
        if not self._choice.is_local:
            backlogs = [collection.record_map.backlog() for collection in collections]
            texts = sum(backlog.texts for backlog in backlogs)
            size = sum(backlog.size for backlog in backlogs)
            agree_on_cost(self._workspace, self._choice, texts, size, self._progress, agreed=agreed)

    def finish(self, *, agreed: bool) -> int:
        """Embed all that is lacking, in this process. Returns how many texts that was."""
        with self._workspace.cache.taking_over("vectors"):
            try:
                announce(self._choice, self._progress)
                retry_after_damage(self._verify)
                is_done = False
                while not is_done:
                    is_done = retry_after_damage(lambda: self._do_round(_ALL, agreed=agreed))
            except (ModelError, NeedsAgreement) as error:
                self.notices.record_failure(error, is_reported=True)
                raise
        self.notices.clear_failure()
        collect_if_due(self._workspace.cache, identity_of(self._choice))
        return self._embedded

    def _verify(self) -> None:
        with existing_collections(self._workspace, self._choice) as collections:
            for collection in collections:
                collection.verify()

    def advance(self, seconds: float, must_stop: Callable[[], bool]) -> bool:
        """Do one round of the filler. Returns True if all is done."""
        deadline = 0.0

        def is_over() -> bool:
            nonlocal deadline
            if not deadline:  # the time counts from the first batch, when the model has loaded
                deadline = time.monotonic() + seconds
            return must_stop() or time.monotonic() > deadline

        is_done = retry_after_damage(lambda: self._do_round(_ROUND_TEXTS, is_over))
        self.notices.clear_failure()
        return is_done

    def _do_round(
        self, limit: int, is_over: Callable[[], bool] = lambda: False, *, agreed: bool = False
    ) -> bool:
        """Embed up to `limit` texts of each collection. Returns True if none is lacking then."""
        require_readable_settings(self._workspace.settings)

        @cache
        def load() -> Embedder:
            return load_embedder(
                self._workspace, self._choice, self._progress, on_all_cores=limit == _ALL
            )

        if not is_ready(self._choice):
            load()  # which downloads it; only then do its vectors have a name
        with existing_collections(self._workspace, self._choice) as collections:
            for collection in collections:
                if not collection.can_write:
                    raise PermissionError(None, "it is read-only", self._workspace.cache.root)
                collection.catch_up()
            self._agree_on_cost(collections, agreed=agreed)
            for collection in collections:
                if wanted := collection.record_map.missing(limit):
                    measure_scale([each.store for each in collections], load())
                    if not self._fill(collection, wanted, load(), is_over):
                        return False
            return all(collection.is_complete for collection in collections)

    def _fill(
        self,
        collection: Collection,
        wanted: list[RecordKey],
        embedder: Embedder,
        is_over: Callable[[], bool],
    ) -> bool:
        """Embed these records' texts. Returns False if the time ran out first."""
        distinct = list({record.key: record for record in wanted}.values())
        try:
            for batch in in_batches(distinct, embedder, self._progress):
                if is_over():
                    return False
                if texts := collection.texts_to_embed(batch):
                    collection.store.embed(embedder, texts)
                    self._embedded += len(texts)
        finally:
            # Unless another process has moved on to newer records, which this would undo.
            if collection.matches_records:
                collection.catch_up()
        if collection.matches_records and wanted[0] in collection.record_map.missing(1):
            # Otherwise every round would try the same text.
            raise VectorsDamaged(collection.record_map.db.folder, "it does not match the store")
        return True
