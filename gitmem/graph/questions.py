"""Open the work tree's call graph, and answer each kind of question about it."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

from callgraph.links import TooWide
from gitmem.graph import report
from gitmem.graph.calls import Calls
from gitmem.graph.limits import Limits
from gitmem.graph.opening import OpenGraph, graph_at_hand, is_nearly_whole, whole_graph
from gitmem.graph.targets import NotInGraph, Target, find_target
from gitmem.index.narrowing import narrow_searches
from gitmem.index.programs import FEW_FILES
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_Walk = TypeVar("_Walk", bound=report.GraphReport)
_Answer = TypeVar("_Answer")
# Past so many names, a question is quicker put to the whole graph.
_LIMITS = Limits(changed_files=FEW_FILES, may_create=True, searched_bytes=500e6, names=200)


class Questions:
    """Has a method for each command that reads the call graph.

    `traversal` is imported only where needed, since importing networkx takes longer than
    answering `callers` does.
    """

    def __init__(self, workspace: Workspace, graph: OpenGraph) -> None:
        narrow_searches(workspace, graph.snapshot)
        self._unread = graph.unread
        self._workspace = workspace
        self._snapshot = graph.snapshot
        self._links = graph.links
        self._calls = Calls(graph.snapshot, graph.links, workspace.settings.redact_patterns)

    def _find(self, target: str) -> Target:
        return find_target(self._workspace, self._snapshot, self._links, target, self._unread)

    def _with_unread(self, walk: _Walk) -> _Walk:
        walk["unread_files"] = list(self._unread)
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


def is_left_to_filler(workspace: Workspace, progress: Progress) -> bool:
    """Have the graph built in the background if that takes long. Returns True if so."""
    from gitmem.index.graph_filler import start_filler

    return not is_nearly_whole(workspace, _LIMITS, progress) and start_filler(workspace)


def answer(
    workspace: Workspace,
    question: Callable[[Questions], _Answer],
    progress: Progress,
    *,
    is_about_whole: bool,
) -> _Answer:
    """Answer from the graph at hand, or wait for the whole one if the question needs it."""
    # With its patterns lost nothing may be parsed and kept, which `whole_graph` says if it must.
    if not (is_about_whole or workspace.settings.lost_patterns_in):
        with (
            contextlib.suppress(TooWide),
            graph_at_hand(workspace, workspace.last_seen(), _LIMITS, progress) as graph,
        ):
            found = question(Questions(workspace, graph))
            if graph.lazy_files:
                from gitmem.index.graph_filler import start_filler

                start_filler(workspace)
            return found
    with whole_graph(workspace, progress) as graph:
        return question(Questions(workspace, graph))
