"""Work that git shows to be unfinished: a stopped operation, edits, and TODOs left in code."""

import os
import re
from collections.abc import Iterator, Sequence

from callgraph.text import source_text, split_lines, without_comment_marks
from gitmem.git.commits import Commit, FileChange, list_commits
from gitmem.git.objects import MAX_FILE_BYTES
from gitmem.history.cochange import MAX_FILES
from gitmem.index.roles import is_secondary, is_test
from gitmem.index.sections import is_doc
from gitmem.index.skips import skipped_by_path
from gitmem.views.next.candidates import (
    Candidate,
    commit_evidence,
    describe_age,
    describe_paths,
    freshness,
    make_candidate,
)
from gitmem.views.next.report import COMMIT, RESUME, TODO, Evidence
from gitmem.views.next.work import Work

# What git leaves in its folder while each is stopped. A rebase may be in the middle of a merge.
OPERATIONS = {
    "rebase-merge": "rebase",
    os.path.join("rebase-apply", "applying"): "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_PROVISIONAL = re.compile(r"(?i)\W*(?:wip\b|(?:fixup|squash|amend)! )|.*[\[(]wip[\])]")
_TODO_COMMENT = re.compile(r"(?:(?:^|\s)(?:#|//|/\*|--|<!--)|^\s*\*)[\s/*!]*((?:TODO|FIXME)\b.*)")
_TODO_WORTH = {"TODO": 0.5, "FIXME": 0.6}
# Edits that have lain this long were left, and are not just being made.
_LEFT_SECONDS = 4 * 3600
_MAX_LISTED = 10
_MAX_SEARCHED = 50
_MAX_LINE_LENGTH = 2000


def unfinished(work: Work) -> Iterator[Candidate]:
    # While git is stopped, the edits belong to that operation.
    if candidate := _stopped_operation(work) or _uncommitted_edits(work):
        yield candidate
    if candidate := _provisional_commits(work):
        yield candidate
    yield from _new_todos(work, work.edits, commit=None)
    for commit in work.own:
        if len(commit.files) <= MAX_FILES:
            yield from _new_todos(work, commit.files, commit)


def _stopped_operation(work: Work) -> Candidate | None:
    repository = work.repository
    stopped = [name for marker, name in OPERATIONS.items() if repository.has_marker(marker)]
    if not stopped or not repository.has_worktree:
        return None
    operation = stopped[0]
    rows = repository.git.fields("ls-files", "-z", "--unmerged")
    unmerged = sorted({row.partition("\t")[2] for row in rows})
    conflicts = work.visible(unmerged)
    if conflicts:
        reason = f"There are conflicts in {describe_paths(conflicts)}."
    elif unmerged:
        reason = "There are conflicts."
    else:
        reason = "No conflict is left."
    incoming = work.snapshot.incoming
    return make_candidate(
        RESUME,
        [operation, incoming or work.snapshot.commit],
        1.0,
        title=f"Finish the {operation} that git has stopped",
        reason=reason,
        evidence=[commit_evidence(repository, incoming)] if incoming else [],
        paths=conflicts[:_MAX_LISTED],
        closing=f"`git {operation} --continue`, or `--abort`",
    )


def _uncommitted_edits(work: Work) -> Candidate | None:
    edited_at = {change.path: work.edited_at(change.path) for change in work.edits}
    edits = sorted(work.edits, key=lambda change: -edited_at[change.path])
    tracked = [change.path for change in edits if change.status != "A"]
    new = [change.path for change in edits if change.status == "A"]
    if not tracked:  # new files alone are as likely to be scratch, or an agent's settings
        return None

    worth = 0.3
    reason = "The deletion is not committed."
    if last_edit := max(edited_at.values()):
        age = work.now - last_edit
        reason = f"Your last edit was {describe_age(age)}."
        if age > _LEFT_SECONDS:
            worth = 0.6
    if len(new) == 1:
        reason += " There is also 1 new file."
    elif new:
        reason += f" There are also {len(new):,} new files."
    return make_candidate(
        COMMIT,
        work.snapshot.commit,
        worth,
        title=f"Finish and commit your changes to {describe_paths(tracked)}",
        reason=reason,
        paths=(tracked + new)[:_MAX_LISTED],
    )


def _provisional_commits(work: Work) -> Candidate | None:
    """Find a last commit that is marked "wip", or else fixups that can still be squashed.

    A "wip" that later commits went on from is finished.
    """
    commits = [
        commit
        for commit in work.own
        if commit.oid in work.unlanded and _PROVISIONAL.match(commit.subject)
    ]
    if not commits:
        return None
    if commits[0] is work.own[0] and not _is_fixup(commits[0]):
        worth = 0.75
        title = "Finish the work in your last commit"
        age = describe_age(work.now - commits[0].time)
        reason = f"It is marked as work in progress, and was made {age}."
    else:
        options = [f"--max-age={work.since:.0f}", work.snapshot.commit, "--not", "--remotes"]
        unpushed = list_commits(work.repository, *options)
        commits = [commit for commit in commits if commit.oid in unpushed and _is_fixup(commit)]
        if not commits:
            return None
        worth = 0.45
        title = "Squash your fixup commits"
        reason = "They are marked to be folded into earlier commits, and are not pushed."
    newest = commits[0]
    return make_candidate(
        RESUME,
        newest.oid,
        worth * freshness(work.now - newest.time),
        title=title,
        reason=reason,
        evidence=[commit_evidence(work.repository, commit.oid) for commit in commits[:3]],
        paths=work.visible([change.path for change in newest.files])[:_MAX_LISTED],
    )


def _is_fixup(provisional: Commit) -> bool:
    return "! " in provisional.subject


def _new_todos(
    work: Work, changes: Sequence[FileChange], commit: Commit | None
) -> Iterator[Candidate]:
    """Yield the TODO and FIXME comments that these changes added, and that still stand."""
    code_changes = [change for change in changes if change.new_blob and not is_doc(change.path)]
    standing = {}
    for change in code_changes[:_MAX_SEARCHED]:
        is_relevant = is_test(change.path) or not is_secondary(change.path)
        if is_relevant and (todos := _todos_in(work.snapshot.read(change.path))):
            standing[change] = todos
    if not standing:
        return
    # One that came along from another file is not new.
    before: set[str] = set()
    for change in changes[:_MAX_SEARCHED]:
        before.update(_todos_in(_read_blob(work, change.old_blob)))
    skipped = skipped_by_path(work.snapshot, [change.path for change in standing])

    for change, todos in standing.items():
        if change.path in skipped:
            continue
        after = _todos_in(_read_blob(work, change.new_blob)) if commit else todos
        for text, line in todos.items():
            if text in after and text not in before:
                yield _todo_candidate(work, change.path, line, text, commit)


def _todo_candidate(
    work: Work, path: str, line: int, text: str, commit: Commit | None
) -> Candidate:
    evidence = [Evidence(source="file", id=f"{path}:{line}", text=text)]
    if commit:
        age = work.now - commit.time
        reason = f"You added it {describe_age(age)}."
        evidence.append(commit_evidence(work.repository, commit.oid))
    else:
        age = work.now - work.edited_at(path)
        reason = "It is in your uncommitted changes."
    mark = "TODO" if text.startswith("TODO") else "FIXME"
    return make_candidate(
        TODO,
        [path, work.workspace.redacted(text)],
        _TODO_WORTH[mark] * freshness(age),
        title=f"Settle the {mark} at {path}:{line}",
        reason=reason,
        evidence=evidence,
        paths=[path],
    )


def _read_blob(work: Work, oid: str) -> bytes | None:
    """Return a blob's bytes, or None if it is missing or too large."""
    if not oid:
        return None
    objects = work.repository.objects
    header = objects.describe(oid)
    if not header or header.size > MAX_FILE_BYTES:
        return None
    blob = objects.read(oid)
    return blob.data if blob else None


def _todos_in(data: bytes | None) -> dict[str, int]:
    """Map the text of each TODO or FIXME comment to its line number."""
    if not data or not (b"TODO" in data or b"FIXME" in data):
        return {}
    text = (source_text(data) or b"").decode()
    todos = {}
    for number, line in enumerate(split_lines(text), 1):
        if len(line) < _MAX_LINE_LENGTH and (comment := _TODO_COMMENT.search(line)):
            todos[without_comment_marks(comment[1])] = number
    return todos
