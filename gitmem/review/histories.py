"""Trace the histories of what a change touches, from its base, which leaves out its own commits."""

import contextlib
import time
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.history.answer import Subject
from gitmem.history.changes import MISSING_GAP, Change, Credits, Lineage
from gitmem.history.line_credit import with_trails
from gitmem.history.lineage import Tracer, ignored_commits
from gitmem.history.reasons import Reasons
from gitmem.history.releases import Releases
from gitmem.history.report import ChangeReport
from gitmem.history.reporting import change_report
from gitmem.history.story import Story
from gitmem.history.symbol_story import story_of_version
from gitmem.index.roles import is_secondary
from gitmem.progress import Progress
from gitmem.review.diff import Diff
from gitmem.review.effort import Effort
from gitmem.review.lost_lines import Loss, find_losses
from gitmem.workspace import Workspace

# Of the lines that a file loses outside its symbols.
_MAX_LINES = 40


class Traced(NamedTuple):
    """The history of the code that one loss is in."""

    loss: Loss
    # Newest first. Outside a symbol, only those that wrote the lost lines.
    changes: list[Change]
    # For each lost line, by its number in the old file.
    credits: dict[int, Credits]
    # How many lines the code has.
    size: int


class Histories:
    """Traces as many of a diff's losses as the effort allows, the likeliest to matter first."""

    def __init__(
        self,
        workspace: Workspace,
        diff: Diff,
        releases: Releases,
        effort: Effort,
        progress: Progress,
    ) -> None:
        self.repository = workspace.repository
        self.releases = releases
        self.ignored = ignored_commits(diff.before)
        self._patterns = workspace.settings.redact_patterns
        self._before = diff.before
        self._tracer = Tracer(workspace, self.ignored, Progress())
        self._messages: dict[str, Commit] = {}
        self.lacks_objects = False
        self.traced: list[Traced] = []
        losses = sorted(filter(_is_worth_tracing, find_losses(diff)), key=_order)
        wanted = losses[: effort.histories]
        deadline = time.monotonic() + effort.seconds
        for loss in progress.track("histories", wanted, len(wanted)):
            if time.monotonic() < deadline:
                with loss.file.parsing():
                    self.traced.append(self._trace(loss))
        self.left_out = len(losses) - len(self.traced)

    def _trace(self, loss: Loss) -> Traced:
        commit = self._before.commit
        path = loss.file.old.path
        with contextlib.closing(self._tracer) as tracer:
            if loss.edit and loss.edit.old:
                version = loss.edit.old.version
                story = story_of_version(path, version, tracer.trace(commit, path, version))
                numbers = sorted(loss.lines)
            else:
                subject = Subject(path, path, 1, 1, "lines")
                story = Story(subject, loss.file.old_lines, 1, Lineage([], []))
                numbers = sorted(loss.lines)[:_MAX_LINES]
            story = with_trails(self.repository, story, tracer.trails(commit, path, numbers))
        if MISSING_GAP in story.lineage.gaps:
            self.lacks_objects = True
        credits = {number: story.credits[number - story.first_line] for number in numbers}
        size = len(story.lines) if story.symbol else len(numbers)
        return Traced(loss, story.lineage.changes, credits, size)

    def message(self, oid: str) -> Commit:
        """Return a commit with only its parents and its message, which is not yet redacted."""
        if oid not in self._messages:
            parents, message = self.repository.objects.commit(oid)
            self._messages[oid] = Commit(oid, parents, "", "", "", 0, message, [])
        return self._messages[oid]

    def texts(self, oid: str, path: str, old_path: str = "") -> tuple[str, str]:
        """Return a file's text before a commit and after it."""
        old = self.repository.objects.text(f"{oid}^:{old_path or path}") or b""
        new = self.repository.objects.text(f"{oid}:{path}") or b""
        return old.decode(), new.decode()

    def describe(self, changes: Iterable[Change]) -> dict[str, ChangeReport]:
        """Look up what was recorded about each change, all together. The keys are the commits."""
        first_of_commit = {change.commit: change for change in reversed(list(changes))}
        distinct = list(first_of_commit.values())
        if not distinct:
            return {}
        reasons = Reasons(self._before, Story.of_changes(distinct), self.releases, self._patterns)
        reasons.look_further(change.commit for change in distinct if not change.cosmetic)
        return {oid: change_report(evidence) for oid, evidence in reasons.evidence.items()}


def _is_worth_tracing(loss: Loss) -> bool:
    """Tests and examples are edited along with the code. Only dropping a test loses something."""
    if not is_secondary(loss.file.path):
        return True
    return bool(loss.edit and loss.lines and "removed" in loss.edit.changes)


def _order(loss: Loss) -> tuple[bool, bool, bool, float]:
    is_settings = not loss.file.old.language
    return not loss.lines, is_secondary(loss.file.path), is_settings, -sum(loss.lines.values())
