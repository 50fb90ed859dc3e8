"""What a commit did to a file or to one symbol. Both sides are redacted whole, then compared."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.api.browse.source import Source
from gitmem.git.line_diff import DiffLine, diff_lines
from gitmem.history.report import ChangeReport
from gitmem.index.skips import Skipped

__all__ = ["Comparison", "DiffLine"]

_CONTEXT_LINES = 3


class Side(NamedTuple):
    """One version of a file or a symbol."""

    lines: Sequence[str] = ()
    first_line: int = 1


class Comparison(NamedTuple):
    path: str = ""
    old: Side = Side()
    new: Side = Side()
    hunks: Sequence[Sequence[DiffLine]] = ()
    # Why there are no hunks.
    problem: str = ""


def not_shown(reason: object) -> Comparison:
    return Comparison(problem=f"Not shown: {reason}.")


def compare_files(
    source: Source, old_blob: str, old_path: str, new_blob: str, path: str
) -> Comparison:
    """Compare two versions of a file. An empty blob name stands for no file."""
    try:
        old = source.lines_of(old_blob, old_path)
        new = source.lines_of(new_blob, path)
    except Skipped as reason:
        return not_shown(reason)
    return _compare(Side(old), Side(new), path)


def compare_change(source: Source, change: ChangeReport, *, is_symbol: bool) -> Comparison:
    """Compare a file or a symbol before and after one change of its history."""
    path = change["path"]
    old_path = change["old_path"] or path
    blob = f"{change['commit']}:{path}"
    old_blob = ""
    is_new = "introduced" in change["changes"] and not change["detail"]
    if not is_new:
        parents = source.snapshot.repository.objects.commit(change["commit"]).parents
        if parents:
            old_blob = f"{parents[0]}:{old_path}"
    if not is_symbol:
        return compare_files(source, old_blob, old_path, blob, path)

    try:
        olds = _definitions(source, old_blob, old_path, change["old_name"] or change["name"])
        news = _definitions(source, blob, path, change["name"])
    except Skipped as reason:
        return not_shown(reason)
    if not (olds or news):
        return not_shown("it cannot be found in that version of the file")
    old = _changed_overload(olds, news, change["excerpt"])
    new = _changed_overload(news, olds, change["excerpt"])
    return _compare(old, new, path)


def _definitions(source: Source, blob: str, path: str, name: str) -> list[Side]:
    """Return each definition of a name in one version of a file."""
    if not blob:
        return []
    lines = source.lines_of(blob, path)
    return [
        Side(dedent_lines(lines[symbol.first_line - 1 : symbol.end_line]), symbol.first_line)
        for symbol in source.symbols_of(blob, path)
        if symbol.qualified == name
    ]


def _changed_overload(sides: list[Side], others: list[Side], excerpt: Sequence[str]) -> Side:
    """Pick the overload that changed: one that the other version lacks, and the excerpt quotes."""

    def likelihood(side: Side) -> tuple[bool, int, int]:
        has_changed = all(side.lines != other.lines for other in others)
        text = "\n".join(side.lines)
        quoted_lines = sum(line[2:] in text for line in excerpt)
        return has_changed, quoted_lines, len(side.lines)

    return max(sides, key=likelihood, default=Side())


def dedent_lines(lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    return textwrap.dedent("\n".join(lines)).split("\n")


def _compare(old: Side, new: Side, path: str) -> Comparison:
    hunks = diff_lines(old.lines, new.lines, _CONTEXT_LINES)
    if not hunks:
        return Comparison(problem="The text is the same.")
    return Comparison(path, old, new, hunks)
