"""Put the answer to `why` together: what is meant, its history, then memories and callers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from gitmem.asking.reading import Code, Commit, Number, Words, read_target
from gitmem.asking.report import AskedReport
from gitmem.errors import GitmemError
from gitmem.git.repository import NO_COMMITS
from gitmem.graph.called_by import find_uses
from gitmem.history.answer_cache import cached_answer
from gitmem.history.fetching.unread import leads_of, only_linked
from gitmem.history.report import why_report
from gitmem.index.narrowing import narrow_searches
from gitmem.memory.files.scopes import are_recalled

if TYPE_CHECKING:
    from gitmem.git.snapshot import Snapshot
    from gitmem.history.answer import Answer
    from gitmem.progress import Progress
    from gitmem.store.keywords import Keywords
    from gitmem.workspace import Workspace


class WhyParts(NamedTuple):
    """Each part is redacted before it is cached, so a cached one costs no second look."""

    report: AskedReport
    # Whether it is about code as that stands now, which a saved answer can be anchored to.
    is_present: bool


def gather_why(
    workspace: Workspace,
    text: str,
    at: str | None,
    everything: bool,
    progress: Progress,
    keywords: Callable[[], Keywords],
    before_callers: Callable[[AskedReport], bool] | None = None,
) -> WhyParts:
    """`keywords` brings the index up to date. Only a question in words needs it."""
    snapshot = _snapshot_at(workspace, at)
    reading = read_target(workspace, snapshot, text, at)
    if isinstance(reading, Words):
        from gitmem.asking.questions import choose

        if at is not None:
            raise GitmemError("a question is asked of today's code; name a target, or drop --at")
        reading = choose(workspace, snapshot, keywords(), reading.question, progress)

    if isinstance(reading, Code) and reading.at != at:
        snapshot = _snapshot_at(workspace, reading.at)
    if isinstance(reading, Number):
        _fetch(workspace, [reading.label], progress)
    report, answer = _history_of(workspace, snapshot, reading, everything, progress)
    if _fetch(workspace, leads_of(report), progress):
        report, answer = _history_of(workspace, snapshot, reading, everything, progress)
    report["unfetched"] = only_linked(workspace, report)
    if not isinstance(reading, Number) and reading.chosen:
        report["chosen"] = workspace.redacted(reading.chosen)
    if answer and (before_callers is None or before_callers(report)):
        uses = find_uses(workspace, snapshot, answer, progress)
        report["called_by"] = uses.callers
        report["references"] = list(uses.references)
        report["named_in"] = list(uses.named_in)
    return WhyParts(report, is_present=isinstance(reading, Code) and reading.at is None)


def _history_of(
    workspace: Workspace,
    snapshot: Snapshot,
    reading: Code | Commit | Number,
    everything: bool,
    progress: Progress,
) -> tuple[AskedReport, Answer | None]:
    """Return the report without callers and, if it is about code, the answer behind it."""
    if not isinstance(reading, Code):
        return _why_commits(workspace, snapshot, reading, everything), None
    answer, memories, left_out = history_and_memories(
        workspace, snapshot, reading.target, everything, progress
    )
    common = why_report(answer.report, called_by=None, memories=memories, more_memories=left_out)
    return cast(AskedReport, common), answer


def _fetch(workspace: Workspace, leads: list[str], progress: Progress) -> bool:
    """Fetch these discussions, if the user's settings allow it. Returns True if any came."""
    if not workspace.settings.fetch_for_why or workspace.repository.is_published:
        return False
    from gitmem.history.fetching.for_screen import fetch_for_screen

    return fetch_for_screen(workspace, leads, progress)


def _snapshot_at(workspace: Workspace, at: str | None) -> Snapshot:
    snapshot = workspace.at(at)
    if snapshot.is_unborn:
        raise GitmemError(NO_COMMITS)
    narrow_searches(workspace, snapshot)
    return snapshot


def history_and_memories(
    workspace: Workspace, snapshot: Snapshot, target: str, everything: bool, progress: Progress
) -> tuple[Answer, list[Any], int]:
    """Return a target's history, the memories on it, and how many more of those there are."""

    def history() -> Answer:
        return cached_answer(workspace, snapshot, target, progress, everything)

    if not are_recalled(workspace):
        return history(), [], 0
    from gitmem.memory.anchors.for_target import with_memories

    answer, memories = with_memories(workspace, snapshot, history, progress, everything)
    return answer, memories.listed, memories.left_out


def _why_commits(
    workspace: Workspace, snapshot: Snapshot, reading: Commit | Number, everything: bool
) -> AskedReport:
    from gitmem.asking.commit_story import answer_for_commits

    answer = answer_for_commits(workspace, snapshot, reading, everything)
    common = why_report(answer.history, called_by=[], memories=[], more_memories=0)
    report = cast(AskedReport, common)
    report["commits"] = answer.fates
    report["more_commits"] = answer.left_out
    return workspace.redacted(report)
