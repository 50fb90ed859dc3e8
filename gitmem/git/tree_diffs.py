"""Compare commits through one long-lived `git diff-tree`."""

import contextlib
import subprocess
from typing import IO, cast

from gitmem.git.process import Git, stop
from gitmem.git.watchdog import reply_deadline

_OPTIONS = ("-r", "-z", "--root", "--no-abbrev", "--no-renames", "--stdin", "--no-commit-id")
# Git echoes a line that names no commit. No row of a diff ends like this.
_END = b"end\n"


class TreeDiffs:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None

    def between(self, parent: str, commit: str) -> bytes | None:
        """Return the raw diff of two commits' ids, or None if the clone lacks their trees."""
        if self._process is None:
            self._process = self._git.start("diff-tree", *_OPTIONS, stdin=subprocess.PIPE)
        requests = cast(IO[bytes], self._process.stdin)
        with contextlib.suppress(OSError):  # if git has died, the read below tells
            requests.write(f"{commit} {parent}\n".encode() + _END)
            requests.flush()
        output = b""
        with reply_deadline(self._process, "diff-tree"):
            for line in cast(IO[bytes], self._process.stdout):
                output += line
                if output == _END or output.endswith(b"\0" + _END):
                    return output
        self.close()  # git dies on a tree that the clone lacks
        return None

    def close(self) -> None:
        if self._process:
            stop(self._process)
            self._process = None
