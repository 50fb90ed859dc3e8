"""Read what each commit did to one file."""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple, cast

from gitmem.git.process import GitFailed, literal, stop
from gitmem.git.repository import Repository
from gitmem.git.watchdog import reply_deadline

# No line of a patch starts with a null character, and no message holds one.
_MARK = b"\0"
_OPTIONS = (
    "--format=%x00%H %ct%n%B%n%x00",
    "--no-merges",
    "--patch",
    "--unified=1",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-notes",
)


class FilePatch(NamedTuple):
    commit: str
    time: int
    message: str
    # The commit added the file.
    is_new: bool
    # The changed lines on each side, with one line around each hunk. Empty if there are too many.
    old_text: str
    new_text: str


class PatchLog:
    """Reads the newest patches to a path. It stops at `until`, by the monotonic clock."""

    def __init__(self, repository: Repository, max_lines: int, until: float | None) -> None:
        self._repository = repository
        self._max_lines = max_lines
        self._until = until
        self.is_cut_short = False

    def read(self, revisions: Sequence[str], path: str, limit: int) -> Iterator[FilePatch]:
        """Yield patches, the newest first. They end at the first that a partial clone lacks."""
        arguments = ["log", *_OPTIONS, f"--max-count={limit}", *revisions, "--", literal(path)]
        process = self._repository.git.start(*arguments)

        def cut_short() -> None:
            self.is_cut_short = True
            process.kill()

        with contextlib.ExitStack() as stack:
            stack.callback(stop, process)
            if self._until is not None:
                timer = threading.Timer(self._until - time.monotonic(), cut_short)
                stack.callback(timer.cancel)
                timer.start()
            with reply_deadline(process, "log"):
                for patch in _parse(cast(IO[bytes], process.stdout), self._max_lines):
                    if self.is_cut_short:  # this one may be half written
                        return
                    yield patch
            if process.wait() and not (self.is_cut_short or self._repository.partial_packs()):
                raise GitFailed(arguments, b"")


def _parse(output: Iterable[bytes], max_lines: int) -> Iterator[FilePatch]:
    header = b""
    message: list[bytes] = []
    patch: list[bytes] = []
    in_message = False
    for line in output:
        if in_message:
            in_message = not line.startswith(_MARK)
            if in_message:
                message.append(line)
        elif line.startswith(_MARK):
            if header:
                yield _patch_of(header, message, patch, max_lines)
            header, message, patch, in_message = line[1:], [], [], True
        elif len(patch) <= max_lines:
            patch.append(line)
    if header:
        yield _patch_of(header, message, patch, max_lines)


def _patch_of(header: bytes, message: list[bytes], patch: list[bytes], max_lines: int) -> FilePatch:
    commit, _, seconds = header.decode().partition(" ")
    first_hunk = next((at for at, line in enumerate(patch) if line.startswith(b"@@")), len(patch))
    is_new = any(line.startswith(b"new file mode") for line in patch[:first_hunk])
    lines = patch[first_hunk:] if len(patch) <= max_lines else []

    def side(sign: bytes) -> str:
        own = [line[1:] for line in lines if line.startswith((b" ", sign))]
        return b"".join(own).decode(errors="replace")

    text = b"".join(message).decode(errors="replace")
    return FilePatch(commit, int(seconds.strip() or 0), text, is_new, side(b"-"), side(b"+"))
