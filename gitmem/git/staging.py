"""What the next commit would hold, and what earlier ones did."""

import os

from gitmem.git.commits import FileChange
from gitmem.git.process import literal
from gitmem.git.repository import Repository


def staged_changes(repository: Repository) -> list[FileChange]:
    options = ["--cached", "-z", "--no-renames", "--no-abbrev", "--diff-filter=u"]
    fields = repository.git.fields("diff-index", *options, "HEAD", "--")
    changes = []
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        *_, old, new, status = description.split()
        blobs = (blob if blob.strip("0") else "" for blob in (old, new))
        changes.append(FileChange(status, path, path, *blobs))
    return changes


def git_holds(repository: Repository, path: str) -> bool:
    """Whether the file is staged, or any commit on any ref has had it."""
    arguments = ["rev-list", "-1", "--all", "--reflog", "--full-history", "--", literal(path)]
    if repository.git.run(*arguments, accept=(0, 128)):
        return True
    return bool(repository.git.run("ls-files", "--", literal(path), accept=(0, 128)))


def is_ignored(repository: Repository, path: str) -> bool:
    # It refuses `:(literal)`, yet reads a leading colon as magic.
    arguments = ["check-ignore", "--no-index", "--", os.path.join(".", path)]
    return bool(repository.git.run(*arguments, accept=(0, 1, 128)))
