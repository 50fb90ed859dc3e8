"""Open the work tree's call graph, and answer each kind of question about it."""

import contextlib
from collections.abc import Iterator
from typing import TypeVar

from callgraph.links import Links
from callgraph.store import Store
from gitmem.git.snapshot import Snapshot
from gitmem.graph import report
from gitmem.graph.calls import Calls
from gitmem.graph.targets import NotInGraph, Target, find_target
from gitmem.index.graph import sync_graph, unread_files
from gitmem.index.narrowing import narrow_searches
from gitmem.progress import Progress
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace

_Walk = TypeVar("_Walk", bound=report.GraphReport)


class Questions:
    """Has a method for each command that reads the call graph.

    `traversal` is imported only where needed, since importing networkx takes longer than
    answering `callers` does.
    """

    def __init__(self, workspace: Workspace, snapshot: Snapshot, store: Store) -> None:
        links = Links(store)
        self._unread = unread_files(store)
        self._workspace = workspace
        self._snapshot = snapshot
        self._links = links
        self._calls = Calls(snapshot, links, workspace.settings.redact_patterns)

    def _find(self, target: str) -> Target:
        return find_target(self._workspace, self._snapshot, self._links, target, self._unread)

    def _with_unread(self, walk: _Walk) -> _Walk:
        walk["unread_files"] = self._unread
        return walk

    def callers(self, target: str) -> report.CallersReport:
        try:
            found = self._find(target)
        except NotInGraph as missing:
            if missing.subject["kind"] == "file":
                raise
            return self._calls.mentions_only(missing.subject, missing.cause)
        return self._calls.callers(found, self._unread)

    def callees(self, target: str) -> report.CalleesReport:
        return self._calls.callees(self._find(target))

    def path(self, start: str, goal: str) -> report.PathReport:
        from gitmem.graph.traversal import path

        start_node = self._find(start).node
        goal_node = self._find(goal).node
        return self._with_unread(path(self._links, start_node, goal_node))

    def around(self, target: str, depth: int) -> report.GraphReport:
        from gitmem.graph.traversal import around

        return self._with_unread(around(self._links, self._find(target).node, depth))

    def hubs(self, limit: int) -> report.HubsReport:
        from gitmem.graph.traversal import hubs

        return self._with_unread(hubs(self._links, limit))

    def impact(self, target: str | None, diff: str, depth: int | None) -> report.ImpactReport:
        """Find what reaches a target or, with no target, the changes in the range `diff`."""
        from gitmem.graph.impact import Touched, touched_by
        from gitmem.graph.traversal import impact

        if target is None:
            touched = touched_by(self._workspace, self._snapshot, self._links, diff)
        else:
            touched = Touched(self._links.inside(self._find(target).node), [], [], [])
        return self._with_unread(impact(self._snapshot, self._links, touched, depth))


@contextlib.contextmanager
def questions(workspace: Workspace, progress: Progress) -> Iterator[Questions]:
    """Bring the graph up to date, and hold it still while questions are asked."""
    with open_graph(workspace.cache) as store:
        snapshot = sync_graph(workspace, store, progress)
        narrow_searches(workspace, snapshot)
        with store.transaction():
            yield Questions(workspace, snapshot, store)
