"""Bring a worktree's stored call graph from the snapshot that it holds to the present one.

It has a note and a lock of its own, so a question about calls need not wait for commits to be
indexed, nor a search for calls to be resolved. An update first parses and lists the changed files,
and then resolves a batch at a time. Each step is kept, so the next update goes on after a kill.
Until the last one the graph is not *whole*, and nothing reads it.
"""

import contextlib
import json
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from callgraph.store import Store
from gitmem.errors import GitmemError
from gitmem.git.snapshot import Snapshot
from gitmem.index import state
from gitmem.index.differences import Difference, difference, recent_snapshot, unsettled_in
from gitmem.index.programs import UNREAD, SnapshotFiles
from gitmem.progress import Progress
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.index.resolver import Resolutions

_AWAITED_LIMIT = 50
_BATCH_FILES = 50
_WAITING = "waiting for another process to build the call graph"


class _Note(NamedTuple):
    """What the stored graph was built from."""

    fingerprint: str = ""
    patterns: str = ""
    # Blobs that the clone lacked: a fetch brings them without changing the snapshot.
    awaited: Sequence[str] = ()
    head: str = ""
    # The paths that may differ from `head` as it is committed. None if any may.
    unsettled: Sequence[str] | None = None
    unread: Sequence[str] = ()
    # Those of them that an exception cost. Each sync tries them again. A grammar that crashes
    # would do so again, and may take a minute over it.
    failed: Sequence[str] = ()


def _read_note(store: Store) -> _Note:
    return _Note(*json.loads(store.note() or "[]"))


def unread_files(store: Store) -> list[str]:
    """List the files whose calls are missing from the graph because reading them failed."""
    return list(_read_note(store).unread)


def failed_files(store: Store) -> list[str]:
    """List the unread files whose cause is an exception, which the log has."""
    return list(_read_note(store).failed)


def holds(store: Store, snapshot: Snapshot) -> bool:
    """Tell whether the graph is whole, and was last brought to this snapshot.

    That is so even if a file changed while it was read, which leaves no fingerprint.
    """
    note = _read_note(store)
    is_same = note.head == snapshot.commit and note.fingerprint in ("", state.fingerprint(snapshot))
    return store.is_whole() and is_same


def can_be_packed(store: Store, commit: str) -> bool:
    """Tell whether the graph is whole, of this commit, and made with no patterns of the user's."""
    note = _read_note(store)
    return store.is_whole() and note.head == commit and not note.patterns


def is_current(workspace: Workspace, store: Store, snapshot: Snapshot) -> bool:
    note = _read_note(store)
    return (
        store.is_whole()
        and note.head == snapshot.commit  # known without the cost of looking at the work tree
        and note.fingerprint == state.fingerprint(snapshot)
        and note.patterns == state.patterns_digest(workspace.settings.redact_patterns)
        and not state.has_any_object(snapshot, note.awaited)
    )


def _is_done(workspace: Workspace, store: Store, snapshot: Snapshot) -> bool:
    """Tell whether the graph is current, with no failed file to try again."""
    return is_current(workspace, store, snapshot) and not failed_files(store)


def note_of_loaded(workspace: Workspace) -> str:
    """Make the note for a graph from a pack: of no snapshot here, but one to update from."""
    return json.dumps(_Note(patterns=state.patterns_digest(workspace.settings.redact_patterns)))


def sync_graph(
    workspace: Workspace, store: Store, progress: Progress, *, full: bool = False
) -> Snapshot:
    """Update the call graph on all cores, and return the snapshot that it now holds.

    With nothing to do it takes no lock and writes nothing.
    """
    snapshot = workspace.last_seen()
    if not full and _is_done(workspace, store, snapshot):
        return snapshot
    with workspace.cache.taking_over("graph", on_wait=lambda: progress.say(_WAITING)):
        snapshot = recent_snapshot(workspace)  # it may have moved on while we waited
        update_graph(workspace, store, snapshot, progress, full=full, on_all_cores=True)
    return snapshot


def catch_up(
    workspace: Workspace, store: Store, snapshot: Snapshot, progress: Progress, most_files: int
) -> bool:
    """Update the graph if that takes few files, and nobody else is at it.

    Returns True if it is current now.
    """
    if _is_done(workspace, store, snapshot):
        return True
    if workspace.settings.lost_patterns_in:
        return is_current(workspace, store, snapshot)
    with workspace.cache.try_lock("graph") as is_free:
        if not is_free:
            return is_current(workspace, store, snapshot)
        update = _Update(workspace, store, snapshot, progress, full=False)
        if sum(map(update.files.may_have_calls, update.changed)) > most_files:
            return False
        update.list_files()
        if len(update.unresolved) > most_files:
            return False
        update.resolve(on_all_cores=False)
        return True


def update_graph(
    workspace: Workspace,
    store: Store,
    snapshot: Snapshot,
    progress: Progress,
    *,
    full: bool = False,
    on_all_cores: bool = False,
) -> None:
    """Update the graph. Hold its lock."""
    if not full and _is_done(workspace, store, snapshot):
        return
    if broken := workspace.settings.lost_patterns_in:
        raise GitmemError(f"nothing is indexed until the redaction patterns in {broken} are mended")
    update = _Update(workspace, store, snapshot, progress, full=full)
    update.list_files()
    update.resolve(on_all_cores=on_all_cores)


class _Update:
    """One update of a stored graph. Making it only finds the files that have changed."""

    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        snapshot: Snapshot,
        progress: Progress,
        *,
        full: bool,
    ) -> None:
        self._workspace = workspace
        self._store = store
        self._snapshot = snapshot
        self._progress = progress
        self._patterns = state.patterns_digest(workspace.settings.redact_patterns)
        before = _read_note(store)
        self._stored: dict[str, str] = {}
        self._since = Difference(snapshot, None)
        if not full and before.patterns == self._patterns:
            self._stored = store.versions()
            self._since = difference(snapshot, before.head, before.unsettled)
        self.files = SnapshotFiles(workspace, snapshot, self._stored, self._since)
        versions = self.files.versions
        self.changed = [
            path
            for path in self._since.present(versions)
            if self._stored.get(path) != versions[path]
        ]
        # The ids, by path, of the files to resolve. An interrupted update may have left some.
        self.unresolved: dict[str, int] = {}
        self._note = before

    def list_files(self) -> None:
        """Parse the changed files, and drop what they make wrong."""
        from callgraph.update import invalidate

        store = self._store
        self.files.parse(self.changed, self._progress)
        self._note = _note_after_parsing(self._snapshot, self.files, self._patterns)
        with store.transaction(writes=True):
            if self._stored:
                store.make_indexes()  # a first filling that was interrupted has none
            else:
                store.clear()
            invalidate(store, self.files, self._since.paths)
            store.set_note(json.dumps(self._note), is_whole=False)
        self.unresolved = store.unresolved()

    def resolve(self, *, on_all_cores: bool) -> None:
        from callgraph.update import Resolver
        from gitmem.index.resolver import resolve_on_all_cores

        store = self._store
        resolver = Resolver(store, self.files)
        paths = list(self.unresolved)
        resolutions: Resolutions = ((path, resolver.resolve(path)) for path in paths)
        if on_all_cores:
            resolutions = resolve_on_all_cores(
                self._workspace, self._note.fingerprint, paths, resolver
            )
        with contextlib.closing(resolutions):
            tracked = iter(self._progress.track("calls", resolutions, len(paths)))
            for _ in range(0, len(paths), _BATCH_FILES):
                with store.transaction(writes=True):
                    for path, resolution in islice(tracked, _BATCH_FILES):
                        resolver.add(path, self.unresolved[path], resolution)
            next(tracked, None)  # which ends its bar
        with store.transaction(writes=True):
            store.finish(json.dumps(self._note))


def _note_after_parsing(snapshot: Snapshot, files: SnapshotFiles, patterns: str) -> _Note:
    fingerprint = ""
    if files.is_exact:
        fingerprint = state.fingerprint(snapshot)
    pending = [*files.awaited, *files.failed]
    return _Note(
        fingerprint=fingerprint,
        patterns=patterns,
        awaited=list(files.awaited.values())[:_AWAITED_LIMIT],
        head=snapshot.commit,
        unsettled=unsettled_in(snapshot, pending, is_exact=files.is_exact),
        unread=sorted(path for path, version in files.versions.items() if version == UNREAD),
        failed=sorted(files.failed),
    )
