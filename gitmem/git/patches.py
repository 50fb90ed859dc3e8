"""Read what each commit did to one file."""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple, cast

from callgraph.notebook import has_notebook_name
from callgraph.text import split_lines
from gitmem.git.line_diff import diff_lines
from gitmem.git.process import GitFailed, literal, stop
from gitmem.git.repository import Repository
from gitmem.git.watchdog import reply_deadline

# No line of a patch starts with a null character, and no message holds one.
_MARK = b"\0"
_OPTIONS = (
    "--format=%x00%H %ct%n%B%n%x00",
    "--no-merges",
    # It stops where the file was added, which spares git the whole history before that.
    "--remove-empty",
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
                    yield self._of_cells(patch, path) if has_notebook_name(path) else patch
            if process.wait() and not (self.is_cut_short or self._repository.partial_packs()):
                raise GitFailed(arguments, b"")

    def _of_cells(self, patch: FilePatch, path: str) -> FilePatch:
        """Make a notebook's patch again from its cells. Git's is of its JSON and its outputs."""

        def lines_at(commit: str) -> list[str]:
            cells = self._repository.objects.text(f"{commit}:{path}") or b""
            return [line for line in split_lines(cells.decode()) if line]

        old = lines_at(f"{patch.commit}^")
        new = lines_at(patch.commit)
        lines = [line for hunk in diff_lines(old, new, context=1) for line in hunk]
        if len(lines) > self._max_lines:
            lines = []
        return patch._replace(
            old_text="".join(f"{old[line.old]}\n" for line in lines if line.old is not None),
            new_text="".join(f"{new[line.new]}\n" for line in lines if line.new is not None),
        )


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
