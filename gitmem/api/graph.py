"""`Gitmem.graph`. Each method returns what its `gitmem graph` command prints with `--json`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from gitmem.errors import GitmemError
from gitmem.runner import Runner
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.graph.questions import Questions
    from gitmem.graph.report import GraphReport, HubsReport, ImpactReport, PathReport

_Answer = TypeVar("_Answer")


def ask(
    runner: Runner, question: Callable[[Questions], _Answer], *, is_about_whole: bool = False
) -> _Answer:
    """Put a question to the call graph. One that `is_about_whole` of it waits for it."""
    from gitmem.graph.questions import answer

    def run(workspace: Workspace) -> _Answer:
        return answer(workspace, question, runner.progress, is_about_whole=is_about_whole)

    return runner.run(run, reads_edits=True)


def _require_positive(name: str, number: int | None) -> None:
    if number is not None and number < 1:
        raise GitmemError(f"the {name} must be at least 1")


class Graph:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def path(self, start: str, goal: str) -> PathReport:
        """Find the surest chain of calls from one target to another, and of those the shortest."""
        return ask(self._runner, lambda graph: graph.path(start, goal), is_about_whole=True)

    def around(self, target: str, *, depth: int = 1) -> GraphReport:
        """List a target's callers and callees, and theirs, up to `depth` calls away."""
        _require_positive("depth", depth)
        return ask(self._runner, lambda graph: graph.around(target, depth))

    def hubs(self, *, limit: int = 20) -> HubsReport:
        """List the functions that the most others call, tests aside."""
        _require_positive("limit", limit)
        return ask(self._runner, lambda graph: graph.hubs(limit), is_about_whole=True)

    def impact(
        self, target: str | None = None, *, diff: str | None = None, depth: int | None = None
    ) -> ImpactReport:
        """List the code and tests that reach a target or, without one, what changed.

        `diff` names revisions as `git diff` does. By default it is the uncommitted changes.
        """
        _require_positive("depth", depth)
        if target is not None and diff is not None:
            raise GitmemError("give a target or a diff, not both")
        return ask(
            self._runner,
            lambda graph: graph.impact(target, diff or "HEAD", depth),
            is_about_whole=depth is None,
        )
