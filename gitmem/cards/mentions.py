"""The lines that name a symbol and are no known call, as several screens show them."""

from collections.abc import Iterable, Sequence

from gitmem.cards.card import HintRow, Row, Span, and_more, counted
from gitmem.graph.report import NamedIn

_LINES_A_FILE = 3


def may_use(named_in: Sequence[NamedIn]) -> list[NamedIn]:
    return [file for file in named_in if file["may_use"]]


def others(named_in: Sequence[NamedIn]) -> list[NamedIn]:
    return [file for file in named_in if not file["may_use"]]


def count_lines(named_in: Iterable[NamedIn]) -> int:
    return len({(file["path"], line) for file in named_in for line in file["lines"]})


def file_spans(file: NamedIn, *, everything: bool) -> list[Span]:
    """Write, for instance, "cart.html:3,8,9 and 2 more"."""
    lines = file["lines"] if everything else file["lines"][:_LINES_A_FILE]
    place = f"{file['path']}:{','.join(map(str, lines))}"
    return [Span(place, "path"), Span(and_more(len(file["lines"]) - len(lines)), "dim")]


def describe_others(named_in: Sequence[NamedIn]) -> str:
    lines = counted(count_lines(others(named_in)), "other line")
    return f"Named on {lines}, such as imports, comments and namesakes"


def other_line_rows(named_in: Sequence[NamedIn], *, everything: bool) -> list[Row]:
    """Count the lines that are unlikely to use the symbol, or with `everything` list them."""
    files = others(named_in)
    if not files:
        return []
    if not everything:
        return [HintRow(describe_others(named_in), ending=".")]
    rows = [Row(*file_spans(file, everything=True), indent=2) for file in files]
    return [Row(Span(f"{describe_others(named_in)}:", "dim")), *rows]
