"""Answer for commits: what each changed and why, and what has become of it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.asking import reading
from gitmem.asking.numbers import commits_of_number, commits_of_revision
from gitmem.asking.report import COMMITS, CommitFate, FileCount, Tie
from gitmem.asking.surviving_lines import surviving_lines
from gitmem.forge.store import readable_discussions
from gitmem.git.commits import Commit, list_commits, newest_first, read_commits
from gitmem.git.snapshot import MEMORY_PATHS, Snapshot
from gitmem.history.answer import Subject
from gitmem.history.changes import SHALLOW_GAP, Change, Gap
from gitmem.history.commit_diffs import FileDiff, changes_of, read_diffs
from gitmem.history.finder import Finder
from gitmem.history.lineage import ignored_commits
from gitmem.history.messages import MAYBE_REVERTS
from gitmem.history.reasons import Reasons
from gitmem.history.releases import Releases
from gitmem.history.report import HistoryReport
from gitmem.history.reporting import history_report
from gitmem.history.story import Story
from gitmem.workspace import Workspace

_MAX_REVERTS_READ = 200
_MAX_PATHS = 100


class _Limits(NamedTuple):
    commits: int
    # For all the commits together. Each takes a run of `git blame`.
    files: int


_BRIEF = _Limits(commits=6, files=24)
_WHOLE = _Limits(commits=100, files=400)


class CommitsAnswer(NamedTuple):
    history: HistoryReport
    fates: list[CommitFate]
    left_out: int


def answer_for_commits(
    workspace: Workspace,
    snapshot: Snapshot,
    asked: reading.Commit | reading.Number,
    everything: bool,
) -> CommitsAnswer:
    """Explain a commit, or the leading ones of a merge or a number."""
    repository = workspace.repository
    discussions = readable_discussions(workspace)
    limits = _WHOLE if everything else _BRIEF
    releases = Releases(workspace.facts, snapshot.repository, snapshot.commit)
    with contextlib.closing(releases):
        if isinstance(asked, reading.Number):
            name, ties = (
                asked.label,
                commits_of_number(snapshot, releases, asked.label, discussions),
            )
        else:
            name, ties = asked.oid[:8], commits_of_revision(repository, asked.oid)
        commits = list(read_commits(repository, list(ties)[: limits.commits]))
        files_each = limits.files // len(commits)
        fates = [
            _fate(workspace, snapshot, commit, ties[commit.oid], files_each) for commit in commits
        ]
        wanted = [commit.oid for commit in commits]
        story = _story(snapshot, name, [*wanted, *_maybe_reverts(snapshot, fates)])
        patterns = workspace.settings.redact_patterns
        reasons = Reasons(snapshot, story, releases, patterns, discussions)

        # Keep the reverts of these commits, and the reverts of those, which brought them back.
        for pair in reversed(reasons.reverts):
            if pair.attempt in wanted:
                wanted.append(pair.revert)
        reasons.reverts = [pair for pair in reasons.reverts if pair.attempt in wanted]
        reasons.look_further(wanted)
    for rank, commit in enumerate(commits, 1):
        reasons.evidence[commit.oid].rank = rank
    story = _story(snapshot, name, wanted)
    history = history_report(snapshot, story, reasons, None, lines_asked=False)
    return CommitsAnswer(history, fates, len(ties) - len(commits))


def _story(snapshot: Snapshot, name: str, oids: list[str]) -> Story:
    """A change with no path and no name is the whole commit. `oids` has reverts last."""
    ordered = newest_first(snapshot.repository, reversed(dict.fromkeys(oids)))
    story = Story.of_changes([Change(oid, "", "", ["body"]) for oid in ordered])
    gaps: list[Gap] = [SHALLOW_GAP] if snapshot.repository.shallow_commits() & set(oids) else []
    return story._replace(
        subject=Subject(name, "", 1, 1, COMMITS), lineage=story.lineage._replace(gaps=gaps)
    )


def _fate(
    workspace: Workspace, present: Snapshot, commit: Commit, tie: Tie, max_files: int
) -> CommitFate:
    repository = workspace.repository
    changes = changes_of(repository, commit)
    changes = [change for change in changes if not change.path.startswith(MEMORY_PATHS)]
    patches = list(read_diffs(present, changes[:max_files], workspace.settings.redact_patterns))
    files = [_count_lines(patch) for patch in patches]
    files += [FileCount(path=rest.path, added=None, removed=None) for rest in changes[max_files:]]

    in_history = not list_commits(repository, "-1", commit.oid, f"^{present.commit}")
    today = None
    if in_history and changes and len(commit.parents) < 2:
        committed = Snapshot(repository, present.commit)
        finder = Finder(committed, workspace.facts, workspace.parsers)
        today = surviving_lines(committed, finder, commit, patches, ignored_commits(present))
    return CommitFate(
        commit=commit.oid,
        tie=tie,
        in_history=in_history,
        files=files,
        today=today,
    )


def _count_lines(patch: FileDiff) -> FileCount:
    if patch.skipped:
        return FileCount(path=patch.change.path, added=None, removed=None)
    return FileCount(path=patch.change.path, added=len(patch.added), removed=len(patch.removed))


def _maybe_reverts(snapshot: Snapshot, fates: Sequence[CommitFate]) -> Iterator[str]:
    """Yield the later commits to the same files whose messages speak of undoing."""
    for fate in fates:
        paths = {place["path"] for place in [*fate["files"], *(fate["today"] or ())]}
        if fate["in_history"] and paths:
            since = f"{fate['commit']}..{snapshot.commit}"
            options = [*MAYBE_REVERTS, "--full-history", "--reverse", since]
            oids = list_commits(snapshot.repository, *options, paths=sorted(paths)[:_MAX_PATHS])
            yield from oids[:_MAX_REVERTS_READ]
