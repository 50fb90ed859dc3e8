"""Compare two texts line by line, as git does, in this process."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class DiffLine(NamedTuple):
    kind: Literal["same", "added", "removed"]
    # Indexes into each side's lines. On the side that lacks the line, it is None.
    old: int | None
    new: int | None


def diff_lines(old: Sequence[str], new: Sequence[str], context: int) -> list[list[DiffLine]]:
    """Return git's hunks between two texts, with `context` unchanged lines around each change."""
    import pygit2
    from pygit2.enums import DiffOption

    # The patch points into these two buffers, so they must outlive it.
    old_bytes = _join_lines(old)
    new_bytes = _join_lines(new)
    patch = pygit2.Patch.create_from(
        old_bytes,
        new_bytes,
        flag=DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC,
        context_lines=context,
    )
    hunks = []
    for hunk in patch.hunks:
        lines = []
        for line in hunk.lines:
            if line.origin == "+":
                lines.append(DiffLine("added", None, line.new_lineno - 1))
            elif line.origin == "-":
                lines.append(DiffLine("removed", line.old_lineno - 1, None))
            else:
                lines.append(DiffLine("same", line.old_lineno - 1, line.new_lineno - 1))
        hunks.append(lines)
    return hunks


def _join_lines(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogatepass")
