"""One commit in full: its diffs, what it cites, and how it reached the branch."""

import contextlib
from typing import NamedTuple

from gitmem.api.browse.diffs import Comparison, compare_files, not_shown
from gitmem.api.browse.project import NotFound, Reader
from gitmem.git.commits import Commit, FileChange, list_commits, read_commits
from gitmem.git.snapshot import MEMORY_PATHS
from gitmem.history.commit_diffs import changes_of
from gitmem.history.pull_requests import PullRequests
from gitmem.history.releases import Releases
from gitmem.history.shipping import Shipping


class ChangedFile(NamedTuple):
    status: str
    path: str
    old_path: str
    comparison: Comparison
    # Whether it has a page. A file that has moved since is found by its old address.
    is_here: bool


class Reference(NamedTuple):
    label: str
    url: str | None


class CommitDetails(NamedTuple):
    commit: Commit
    release: str | None
    # The merge that brought it in, if one did.
    merges: list[Commit]
    references: list[Reference]
    # Only those that were asked for. `total_files` counts all.
    files: list[ChangedFile]
    total_files: int


def _read_commit(reader: Reader, oid: str) -> tuple[Commit, list[FileChange]]:
    """Read a commit of this branch, redacted, and its changes. Raises `NotFound` for any other."""
    repository = reader._workspace.repository
    snapshot = reader.source.snapshot
    not_in_branch = [f"^{tip}" for tip in (snapshot.commit, snapshot.incoming) if tip]
    # A stash, for one, can hold ignored files.
    if list_commits(repository, "-1", oid, *not_in_branch):
        raise NotFound(f"the commit {oid[:12]} is not in this branch's history")

    (commit,) = read_commits(repository, [oid], mailmap=True)
    changes = changes_of(repository, commit)
    changes = [change for change in changes if not change.path.startswith(MEMORY_PATHS)]
    return reader._workspace.redacted(commit._replace(files=[])), changes


def changed_file(reader: Reader, oid: str, number: int) -> tuple[Commit, ChangedFile]:
    """Compare one of a commit's files, counting from 1."""
    commit, changes = _read_commit(reader, oid)
    if not 1 <= number <= len(changes):
        raise NotFound(f"the commit {oid[:12]} has no file number {number}")
    return commit, _compare_all(reader, [changes[number - 1]])[0]


def commit_details(reader: Reader, oid: str, wanted_files: slice) -> CommitDetails:
    workspace = reader._workspace
    repository = workspace.repository
    commit, changes = _read_commit(reader, oid)
    with contextlib.closing(Releases(workspace.facts, repository, reader.source.head)) as releases:
        landing = releases.of([oid])[oid]
        release = Shipping(repository, releases).release_of(commit._replace(files=changes))
        issues = PullRequests(repository, releases, {}).issues_cited(commit, None)
    innermost = [merge for merge, _ in landing.merges[:1]]
    return CommitDetails(
        commit=commit,
        release=workspace.redacted(release),
        merges=workspace.redacted(list(read_commits(repository, innermost, blobs=False))),
        references=workspace.redacted([Reference(issue.label, issue.url) for issue in issues]),
        files=_compare_all(reader, changes[wanted_files]),
        total_files=len(changes),
    )


def _compare_all(reader: Reader, changes: list[FileChange]) -> list[ChangedFile]:
    source = reader.source
    withheld = source.withheld(
        path for change in changes for path in (change.path, change.old_path)
    )
    files = []
    for change in changes:
        reason = withheld.get(change.path) or withheld.get(change.old_path)
        if reason:
            comparison = not_shown(reason)
        else:
            comparison = compare_files(
                source, change.old_blob, change.old_path, change.new_blob, change.path
            )
        path, old_path = reader._workspace.redacted([change.path, change.old_path])
        is_here = not reason and change.status != "D"
        files.append(ChangedFile(change.status, path, old_path, comparison, is_here))
    return files
