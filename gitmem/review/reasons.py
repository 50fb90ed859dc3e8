"""Report the warnings on a diff, each commit with all that `why` knows of it."""

import contextlib
from collections.abc import Iterable, Sequence

from gitmem.forge.store import readable_discussions
from gitmem.history.changes import Change
from gitmem.history.reasons import Reasons
from gitmem.history.report import ChangeReport
from gitmem.history.reporting import change_report
from gitmem.history.story import Story
from gitmem.memory.files.scopes import are_recalled
from gitmem.progress import Progress
from gitmem.review.diff import Diff
from gitmem.review.report import FileWarnings, Overwritten, Reversal
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.finder import Limits, WarningFinder
from gitmem.review.warnings.model import OVERWRITES, CommitWarning, runs_of
from gitmem.workspace import Workspace

_MAX_REVERSALS = 5
_MAX_OVERWRITTEN = 12
_MAX_UNREAD = 50
_MAX_EXCERPT = 6
# A line no longer than this, such as `return None`, makes a poor quotation.
_SHORT_LINE = 12


def open_finder(
    workspace: Workspace, diff: Diff, only: str | None = None
) -> "contextlib.closing[WarningFinder]":
    edits = [
        FileEdit(file.old.path, file.old.source.decode(), file.new.path, file.new.source.decode())
        for file in diff.files
    ]
    # A doc or a generated file has no history worth reading, but a note may be on it.
    unread = []
    if are_recalled(workspace):
        others = diff.paths.difference(file.path for file in diff.files)
        unread = [
            path
            for path in sorted(others)
            if path in diff.before.files and path in diff.after.files and only in (None, path)
        ]
    for path in unread[:_MAX_UNREAD]:
        edits.append(FileEdit(path, diff.before.text(path), path, diff.after.text(path)))
    return contextlib.closing(WarningFinder(workspace, diff.before, edits, unread, only=only))


def add_commits(
    report: FileWarnings, diff: Diff, finder: WarningFinder, limits: Limits, progress: Progress
) -> None:
    """Fill in a report's `reversals` and `overwritten`."""
    warnings = finder.commits(limits, progress)
    reversals = [each for each in warnings if each.kind != OVERWRITES][:_MAX_REVERSALS]
    overwritten = [each for each in warnings if each.kind == OVERWRITES][:_MAX_OVERWRITTEN]
    changes = _describe(diff, finder, reversals + overwritten)
    for warning in reversals:
        assert warning.kind != OVERWRITES
        reversal = Reversal(
            kind=warning.kind,
            path=warning.edit.path,
            share=warning.share,
            change=changes[warning.commit.oid],
            attempt=changes.get(warning.attempt.oid) if warning.attempt else None,
            new_lines=_new_lines(warning),
            pressing=warning.is_pressing,
        )
        report["reversals"].append(reversal)

    by_pull_request: dict[str, Overwritten] = {}
    for warning in overwritten:
        change = changes[warning.commit.oid]
        finding = Overwritten(
            symbol=finder.syntax(warning.edit).name_at(warning.lines[0]),
            path=warning.edit.old_path,
            lines=runs_of(warning.lines),
            placed=warning.placed,
            code=quote_line(diff, warning.edit, warning.lines),
            change=change,
            new_path=warning.edit.path,
            new_lines=_new_lines(warning),
            pressing=warning.is_pressing,
        )
        label = change["merge"]["label"] if change["merge"] else None
        by_pull_request.setdefault(label or change["commit"], finding)
    report["overwritten"] = list(by_pull_request.values())


def _new_lines(warning: CommitWarning) -> list[list[int]]:
    edit = warning.edit
    lines = {*edit.in_new_text(warning.lines), *warning.returning}
    # No line may be a reversal's very own, as when it only changes their order.
    return runs_of(list(lines) or edit.in_new_text([*edit.changed, *edit.inserted]))


def quote_line(diff: Diff, edit: FileEdit, lines: Iterable[int]) -> str:
    """Quote the most telling of those lines that the edit changes, or nothing if it only adds."""

    def quotability(line: int) -> tuple[bool, float]:
        return len(edit.old_lines[line - 1].strip()) > _SHORT_LINE, edit.changed[line].lost

    changed = [line for line in lines if line in edit.changed]
    if not changed:
        return ""
    return diff.quote(diff.before, edit.old_path, max(changed, key=quotability))


def _describe(
    diff: Diff, finder: WarningFinder, warnings: Sequence[CommitWarning]
) -> dict[str, ChangeReport]:
    """Look up what was recorded about each commit, all together."""
    changes: dict[str, Change] = {}
    for warning in warnings:
        edit = warning.edit
        name = ""
        if warning.lines:
            name = finder.syntax(edit).name_at(warning.lines[0]) or ""
        lines = warning.lines[:_MAX_EXCERPT] if warning.kind == OVERWRITES else []
        excerpt = tuple(f"+ {diff.quote(diff.before, edit.old_path, line)}" for line in lines)
        change = Change(warning.commit.oid, warning.path, name, ["body"], excerpt=excerpt)
        changes.setdefault(change.commit, change)
        if warning.attempt and warning.kind != OVERWRITES:
            attempt = Change(warning.attempt.oid, warning.path, name, ["body"])
            changes.setdefault(attempt.commit, attempt)
    if not changes:
        return {}
    history = finder.history
    patterns = history.workspace.settings.redact_patterns
    story = Story.of_changes(list(changes.values()))
    reasons = Reasons(
        diff.before, story, history.releases, patterns, readable_discussions(history.workspace)
    )
    reasons.look_further(changes)
    return {oid: change_report(evidence) for oid, evidence in reasons.evidence.items()}
