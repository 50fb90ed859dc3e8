"""Say why a history is incomplete."""

from collections.abc import Iterator, Sequence

from gitmem.cards.card import Row, Span

OLDER = "older than the history that this clone shows"
_CAUSES = {
    "shallow": "this clone is shallow; `git fetch --unshallow` brings the rest",
    "grafted": "a graft hides the older commits; see `git replace --list` and .git/info/grafts",
    "missing-objects": "this clone lacks older versions of the file",
    "oversized": "an older version of the file is too large to read",
    "unparsed": "a file that it may have come from could not be parsed",
}


def gap_rows(gaps: Sequence[str]) -> Iterator[Row]:
    if gaps:
        causes = "; ".join(_CAUSES[gap] for gap in gaps)
        yield Row(Span(f"History is incomplete: {causes}.", "warning"))
