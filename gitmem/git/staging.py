"""Ask what is staged, what git has ever held, and what it ignores."""

import os

from gitmem.git.commits import FileChange, raw_diff
from gitmem.git.process import literal
from gitmem.git.repository import Repository


def staged_changes(repository: Repository) -> list[FileChange]:
    """List what the next commit would change, without the paths that are in conflict."""
    changes = []
    for row in raw_diff(repository.git, "diff-index", "--cached", "--diff-filter=u", "HEAD", "--"):
        old_blob = _without_null_id(row.old_blob)
        new_blob = _without_null_id(row.new_blob)
        changes.append(FileChange(row.status, row.path, row.path, old_blob, new_blob))
    return changes


def _without_null_id(oid: str) -> str:
    if oid.strip("0"):
        return oid
    return ""


def git_holds(repository: Repository, path: str) -> bool:
    """Tell whether the file is staged, or any commit on any ref has had it."""
    arguments = ["rev-list", "-1", "--all", "--reflog", "--full-history", "--", literal(path)]
    if repository.git.run(*arguments, accept=(0, 128)):
        return True
    return bool(repository.git.run("ls-files", "--", literal(path), accept=(0, 128)))


def is_ignored(repository: Repository, path: str, *, unless_tracked: bool = False) -> bool:
    options = [] if unless_tracked else ["--no-index"]
    # It refuses `:(literal)`, yet reads a leading colon as magic.
    arguments = ["check-ignore", *options, "--", os.path.join(".", path)]
    return bool(repository.git.run(*arguments, accept=(0, 1, 128)))
