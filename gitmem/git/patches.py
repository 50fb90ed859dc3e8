"""Read what each commit did to one file."""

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


def file_patches(
    repository: Repository, revisions: Sequence[str], path: str, limit: int, max_lines: int
) -> Iterator[FilePatch]:
    """Yield the newest patches to a path. They end at the first that a partial clone lacks."""
    arguments = ["log", *_OPTIONS, f"--max-count={limit}", *revisions, "--", literal(path)]
    process = repository.git.start(*arguments, streaming=False)
    try:
        with reply_deadline(process, "log"):
            yield from _parse(cast(IO[bytes], process.stdout), max_lines)
        if process.wait() and not repository.partial_packs():
            raise GitFailed(arguments, b"")
    finally:
        stop(process)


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
    commit, _, time = header.decode().partition(" ")
    first_hunk = next((at for at, line in enumerate(patch) if line.startswith(b"@@")), len(patch))
    is_new = any(line.startswith(b"new file mode") for line in patch[:first_hunk])
    lines = patch[first_hunk:] if len(patch) <= max_lines else []

    def side(sign: bytes) -> str:
        own = [line[1:] for line in lines if line.startswith((b" ", sign))]
        return b"".join(own).decode(errors="replace")

    text = b"".join(message).decode(errors="replace")
    return FilePatch(commit, int(time.strip() or 0), text, is_new, side(b"-"), side(b"+"))
