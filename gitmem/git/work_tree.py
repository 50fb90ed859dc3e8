"""Look at the work tree: which paths git takes for edited, and what is on disk at a path."""

import contextlib
import os
import stat
import threading
from collections.abc import Sequence

from gitmem.errors import GitmemError
from gitmem.git.filters import find_only_touched
from gitmem.git.objects import size_limit
from gitmem.git.process import encode
from gitmem.git.repository import Repository

_STATUS = (
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=all",
    "--no-renames",
    "--ignore-submodules=all",
)
# The states in which `git status` lists a file that is not on disk.
_DELETED_STATES = ("D ", " D", "AD", "MD", "TD", "DD")


class Status:
    """One run of `git status`, which can be started before its result is needed."""

    def __init__(self, repository: Repository, pathspecs: Sequence[str]) -> None:
        self._repository = repository
        self._arguments = [*_STATUS, "--", *pathspecs]
        self._thread: threading.Thread | None = None
        self._rows: list[str] | None = None

    def start(self) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._run_early)
            self._thread.start()

    def _run_early(self) -> None:
        # It is then run again by whoever needs it, and fails where that can be reported.
        with contextlib.suppress(GitmemError):
            self._rows = self._repository.git.fields(*self._arguments)

    def edited_paths(self) -> dict[str, bool]:
        """Map each path that differs from HEAD to whether git has found it on disk."""
        if self._thread:
            self._thread.join()
        if self._rows is None:
            self._rows = self._repository.git.fields(*self._arguments)
        # A row is two letters of state, a space and the path.
        rows = [(row[:2], row[3:]) for row in self._rows]
        modified = [path for state, path in rows if state == " M"]
        touched = find_only_touched(self._repository, modified)
        # A path that is deleted and untracked at once is listed twice, untracked last.
        return {path: state not in _DELETED_STATES for state, path in rows if path not in touched}


def on_disk(repository: Repository, path: str) -> str:
    return os.path.join(repository.root, os.fsdecode(encode(path)))


def why_unreadable(repository: Repository, path: str) -> str | None:
    """Say why a path has no content to read: "" if it has, and None if no file is there."""
    location = on_disk(repository, path)
    folder = os.path.normpath(os.path.dirname(location))
    try:
        status = os.lstat(location)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return "unreadable"
    if stat.S_ISLNK(status.st_mode) or os.path.realpath(folder) != folder:
        return "symlink"
    if stat.S_ISDIR(status.st_mode):
        if path.endswith("/"):
            return "nested repository"
        return None  # a folder has taken the file's place
    if status.st_size > size_limit(path):
        return "oversized"
    if not stat.S_ISREG(status.st_mode):
        return "unreadable"
    return ""


def read_file(repository: Repository, path: str) -> bytes | None:
    """Return a file's bytes up to the limit on its size, or None if it cannot be read."""
    try:
        with open(on_disk(repository, path), "rb", opener=_open_unless_symlink) as file:
            # Python sets aside as many bytes as it is asked for, so ask for no more than there are.
            return file.read(min(os.fstat(file.fileno()).st_size, size_limit(path)))
    except OSError:
        return None


def _open_unless_symlink(name: str, flags: int) -> int:
    """Open a file. A named pipe in its place must not make this wait."""
    return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))
