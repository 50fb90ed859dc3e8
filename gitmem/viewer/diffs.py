"""What a commit did to a file or to one symbol. Both sides are redacted whole, then compared."""

import textwrap
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from markupsafe import Markup
from rapidfuzz.distance import Postfix, Prefix

from gitmem.history.report import ChangeReport
from gitmem.index.skips import Skipped
from gitmem.viewer.highlight import Line, as_html, coloured, plain
from gitmem.viewer.source import Source

_CONTEXT = 3
_MAX_ROWS = 400
_MAX_LINES = 8_000


class Row(NamedTuple):
    kind: str  # same, added, removed, or gap
    old: int | None = None
    new: int | None = None
    html: Markup = Markup()


class Diff(NamedTuple):
    rows: Sequence[Row] = ()
    added: int = 0
    removed: int = 0
    left_out: int = 0
    # Why there are no rows.
    problem: str = ""


class Side(NamedTuple):
    lines: Sequence[str] = ()
    first_line: int = 1


def file_diff(source: Source, old_blob: str, old_path: str, new_blob: str, path: str) -> Diff:
    try:
        old, new = source.lines_of(old_blob, old_path), source.lines_of(new_blob, path)
    except Skipped as reason:
        return Diff(problem=f"Not shown: {reason}.")
    return compare(Side(old), Side(new), path)


def change_diff(source: Source, change: ChangeReport, *, is_symbol: bool) -> Diff:
    commit, path = change["commit"], change["path"]
    old_path, old_name = change["old_path"] or path, change["old_name"] or change["name"]
    objects = source.snapshot.repository.objects
    is_new = "introduced" in change["changes"] and not change["detail"]
    parents = [] if is_new else objects.commit(commit).parents
    before, after = f"{parents[0]}:{old_path}" if parents else "", f"{commit}:{path}"
    if not is_symbol:
        return file_diff(source, before, old_path, after, path)
    try:
        olds = _versions(source, before, old_path, old_name) if before else []
        news = _versions(source, after, path, change["name"])
    except Skipped as reason:
        return Diff(problem=f"Not shown: {reason}.")
    if not (olds or news):
        return Diff(problem="Not shown: it cannot be found in that version of the file.")
    # Of overloads, those that stayed the same are not the one that changed.
    old, new = _unlike(olds, news, change["excerpt"]), _unlike(news, olds, change["excerpt"])
    return compare(old, new, path)


def _versions(source: Source, blob: str, path: str, name: str) -> list[Side]:
    lines = source.lines_of(blob, path)
    symbols = (each for each in source.symbols_of(blob, path) if each.qualified == name)
    return [Side(dedented(lines[s.first_line - 1 : s.end_line]), s.first_line) for s in symbols]


def _unlike(sides: list[Side], others: list[Side], excerpt: Sequence[str]) -> Side:
    def likelihood(side: Side) -> tuple[bool, int, int]:
        quoted = sum(line[2:] in "\n".join(side.lines) for line in excerpt)
        return all(side.lines != other.lines for other in others), quoted, len(side.lines)

    return max(sides, key=likelihood, default=Side())


def dedented(lines: Sequence[str]) -> list[str]:
    return textwrap.dedent("\n".join(lines)).split("\n") if lines else []


def compare(old: Side, new: Side, path: str) -> Diff:
    if max(len(old.lines), len(new.lines)) > _MAX_LINES:
        return Diff(problem="Not shown: too long to compare here.")
    groups = list(SequenceMatcher(None, old.lines, new.lines).get_grouped_opcodes(_CONTEXT))
    if not groups:
        return Diff(problem="The text is the same.")
    before = _coloured(old.lines, groups[0][0][1], groups[-1][-1][2], path)
    after = _coloured(new.lines, groups[0][0][3], groups[-1][-1][4], path)
    rows: list[Row] = []
    for group in groups:
        rows += [Row("gap")] * bool(rows)
        for tag, old_start, old_end, new_start, new_end in group:
            olds, news = range(old_start, old_end), range(new_start, new_end)
            if tag == "equal":
                rows += [
                    Row("same", old.first_line + i, new.first_line + j, as_html(after[j]))
                    for i, j in zip(olds, news, strict=True)
                ]
                continue
            pairs = dict(zip(olds, news, strict=True)) if len(olds) == len(news) else {}
            partners = {j: i for i, j in pairs.items()}
            for i in olds:
                marked = _edit(old.lines[i], new.lines[pairs[i]]) if pairs else range(0)
                html = as_html(before[i], marked=marked)
                rows.append(Row("removed", old.first_line + i, None, html))
            for j in news:
                marked = _edit(new.lines[j], old.lines[partners[j]]) if pairs else range(0)
                rows.append(
                    Row("added", None, new.first_line + j, as_html(after[j], marked=marked))
                )
    added, removed = (sum(row.kind == kind for row in rows) for kind in ("added", "removed"))
    return Diff(rows[:_MAX_ROWS], added, removed, max(len(rows) - _MAX_ROWS, 0))


def _coloured(lines: Sequence[str], start: int, end: int, path: str) -> list[Line]:
    """From the last top-level line before the first change, which is seldom inside a string."""
    tops = (n for n in range(min(start, len(lines) - 1), 0, -1) if _is_top(lines[n - 1 : n + 1]))
    top = next(tops, 0)
    return [*plain(lines[:top]), *coloured(lines[top:end], path)]


def _is_top(pair: Sequence[str]) -> bool:
    return not pair[0] and pair[1][:1].isalpha() and pair[1].endswith((":", "{", "("))


def _edit(line: str, other: str) -> range:
    """The columns that differ, if the two lines are mostly alike."""
    head = Prefix.similarity(line, other)
    tail = Postfix.similarity(line[head:], other[head:])
    kept = len(line[:head].strip()) + tail
    return range(head, len(line) - tail) if kept * 3 >= len(line.strip()) else range(0)
