"""Open a snapshot's call graph: the stored one if it is nearly current, or else a lazy one.

Both give the same answers. Only `whole_graph` ever waits, be it for work or for another process.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from callgraph.languages import language_of
from callgraph.links import Links
from callgraph.store import Store
from gitmem.git.snapshot import Snapshot
from gitmem.graph.limits import Limits
from gitmem.index.graph import catch_up, holds, sync_graph, unread_files
from gitmem.log import tolerate
from gitmem.progress import Progress
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.graph.lazy_files import LazyFiles


class OpenGraph(NamedTuple):
    snapshot: Snapshot
    links: Links
    # The files whose calls could not be read. A lazy graph adds those that it comes upon.
    unread: Sequence[str]
    # None if it is the stored graph.
    lazy_files: "LazyFiles | None" = None


@contextlib.contextmanager
def graph_at_hand(
    workspace: Workspace, snapshot: Snapshot, limits: Limits, progress: Progress
) -> Iterator[OpenGraph]:
    """Open a graph without waiting. Its links raise `TooWide` at what the limits do not allow."""
    with contextlib.ExitStack() as stack:
        if store := _open_if_nearly_current(workspace, snapshot, limits, progress, stack):
            yield OpenGraph(snapshot, Links(store), unread_files(store))
            return
        from callgraph.lazy.links import LazyLinks
        from gitmem.graph.lazy_files import LazyFiles

        files = LazyFiles(workspace, snapshot, limits, progress)
        links = stack.enter_context(contextlib.closing(LazyLinks(files)))
        yield OpenGraph(snapshot, links, files.unread, files)


def is_nearly_whole(workspace: Workspace, limits: Limits, progress: Progress) -> bool:
    """Bring the stored graph up to date if the limits allow, and tell whether it now is."""
    with contextlib.ExitStack() as stack:
        store = _open_if_nearly_current(workspace, workspace.last_seen(), limits, progress, stack)
        return store is not None


@contextlib.contextmanager
def whole_graph(workspace: Workspace, progress: Progress) -> Iterator[OpenGraph]:
    """Wait for the work tree's graph, and hold it still."""
    with whole_store(workspace, progress) as (store, snapshot):
        yield OpenGraph(snapshot, Links(store), unread_files(store))


@contextlib.contextmanager
def whole_store(workspace: Workspace, progress: Progress) -> Iterator[tuple[Store, Snapshot]]:
    """Do as `whole_graph` does, for a reader of the tables themselves."""
    with open_graph(workspace.cache) as store:
        while True:
            snapshot = sync_graph(workspace, store, progress)
            with store.transaction():
                if holds(store, snapshot):  # or else another update has come between
                    yield store, snapshot
                    return
            workspace.present()


def _open_if_nearly_current(
    workspace: Workspace,
    snapshot: Snapshot,
    limits: Limits,
    progress: Progress,
    stack: contextlib.ExitStack,
) -> Store | None:
    """Open the stored graph and hold it still, if it is of this very code or soon brought to it."""
    if not (limits.may_create or os.path.exists(workspace.cache.graph)):
        return None
    with tolerate("using the stored call graph", OSError), contextlib.ExitStack() as opened:
        present = _work_tree_with_same_code(workspace, snapshot)
        if present is None:
            return None
        store = opened.enter_context(open_graph(workspace.cache))
        if catch_up(workspace, store, present, progress, limits.changed_files):
            opened.enter_context(store.transaction())
            if holds(store, present):
                stack.enter_context(opened.pop_all())
                return store
    return None


def _work_tree_with_same_code(workspace: Workspace, snapshot: Snapshot) -> Snapshot | None:
    """Return the work tree's snapshot, unless its code differs from that of this one."""
    if snapshot.live or snapshot is workspace.last_seen():
        return snapshot
    present = workspace.last_seen()
    if snapshot.commit != present.commit:
        return None
    for path in {*present.edits, *snapshot.edits}:
        if language_of(path) and present.files.get(path) != snapshot.files.get(path):
            return None
    return present
