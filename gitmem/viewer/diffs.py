"""Turn a comparison into the rows of a coloured table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup
from rapidfuzz.distance import Postfix, Prefix

from gitmem.api.browse.diffs import Comparison, DiffLine
from gitmem.cards.card import counted
from gitmem.viewer.highlight import Line, as_html, colour_lines, plain_lines

# A page may hold many diffs, so each starts short. Whoever reads on gets more at a time.
_FIRST_ROWS = 400
_LATER_ROWS = 2_000


class Row(NamedTuple):
    kind: Literal["same", "added", "removed", "gap"]
    # The line's number in each version.
    old: int | None = None
    new: int | None = None
    html: Markup = Markup()


class Diff(NamedTuple):
    """One part of a diff. `added` and `removed` count the lines of the whole."""

    rows: Sequence[Row] = ()
    added: int = 0
    removed: int = 0
    # How many rows come before and after these, and the addresses of the first and the next part.
    before: int = 0
    after: int = 0
    start_url: str = ""
    next_url: str = ""
    # Why there are no rows.
    problem: str = ""


class _MarkedLine(NamedTuple):
    line: DiffLine
    # The line of the other version that it replaces, or that replaces it, if they pair up.
    counterpart: str | None = None


def render_diff(comparison: Comparison, address: Callable[..., str], skipped: int = 0) -> Diff:
    """Render the part that follows `skipped` rows. `address(row=N)` leads to the one after N."""
    if comparison.problem:
        return Diff(problem=comparison.problem)
    entries = list(_entries(comparison))
    if skipped >= len(entries):
        return Diff(problem=f"This diff has only {counted(len(entries), 'row')}.")
    part = entries[skipped:][: _LATER_ROWS if skipped else _FIRST_ROWS]
    end = skipped + len(part)
    kinds = Counter(line.kind for hunk in comparison.hunks for line in hunk)
    return Diff(
        list(_colour_rows(comparison, part)),
        added=kinds["added"],
        removed=kinds["removed"],
        before=skipped,
        after=len(entries) - end,
        start_url=address(row=0),
        next_url=address(row=end),
    )


def _entries(comparison: Comparison) -> Iterator[_MarkedLine | None]:
    """Yield each line of the diff, and None between two hunks."""
    for number, hunk in enumerate(comparison.hunks):
        if number:
            yield None
        for _, group in groupby(hunk, key=lambda line: line.kind == "same"):
            lines = list(group)
            olds, news = _old_indexes(lines), _new_indexes(lines)
            if lines[0].kind == "same" or len(olds) != len(news):
                yield from map(_MarkedLine, lines)
                continue
            for old, new in zip(olds, news, strict=True):
                yield _MarkedLine(DiffLine("removed", old, None), comparison.new.lines[new])
            for old, new in zip(olds, news, strict=True):
                yield _MarkedLine(DiffLine("added", None, new), comparison.old.lines[old])


def _colour_rows(comparison: Comparison, entries: list[_MarkedLine | None]) -> Iterator[Row]:
    old, new = comparison.old, comparison.new
    lines = [entry.line for entry in entries if entry]
    old_coloured = _colour_part(old.lines, _old_indexes(lines), comparison.path)
    new_coloured = _colour_part(new.lines, _new_indexes(lines), comparison.path)
    for entry in entries:
        if entry is None:
            yield Row("gap")
            continue
        line, counterpart = entry
        row = Row(line.kind)
        if line.old is not None:
            row = row._replace(old=old.first_line + line.old)
            text, coloured = old.lines[line.old], old_coloured[line.old]
        if line.new is not None:
            row = row._replace(new=new.first_line + line.new)
            text, coloured = new.lines[line.new], new_coloured[line.new]
        marked = range(0) if counterpart is None else _edited_columns(text, counterpart)
        yield row._replace(html=as_html(coloured, marked=marked))


def _old_indexes(lines: list[DiffLine]) -> list[int]:
    return [line.old for line in lines if line.old is not None]


def _new_indexes(lines: list[DiffLine]) -> list[int]:
    return [line.new for line in lines if line.new is not None]


def _colour_part(lines: Sequence[str], shown: list[int], path: str) -> list[Line]:
    """Colour the lines up to the last that is shown.

    The lexer starts at the last top-level line before the first, which is seldom inside a string.
    """
    if not shown:
        return []
    start = shown[0]
    while start > 0 and not _opens_top_level_block(lines[start], lines[start - 1]):
        start -= 1
    return plain_lines(lines[:start]) + colour_lines(lines[start : shown[-1] + 1], path)


def _opens_top_level_block(line: str, line_above: str) -> bool:
    return not line_above and line[:1].isalpha() and line.endswith((":", "{", "("))


def _edited_columns(line: str, other: str) -> range:
    """Return the columns that differ, if the two lines are mostly alike."""
    same_start = Prefix.similarity(line, other)
    same_end = Postfix.similarity(line[same_start:], other[same_start:])
    same = len(line[:same_start].strip()) + same_end
    if same * 3 < len(line.strip()):
        return range(0)
    return range(same_start, len(line) - same_end)
