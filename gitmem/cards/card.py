"""A card is sections of rows, and a row is spans of styled text. `budget` picks what fits."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from gitmem.text import for_terminal

Style = Literal["", "bold", "dim", "commit", "path", "added", "removed", "good", "warning", "bad"]
# How to see what a row says was left out. Each surface has its own words for it.
Hint = Literal["show all", "list candidates"]

# The priority of a row that is kept whatever the budget.
ALWAYS = 0.0
LABEL_WIDTH = 9

_COMMAND_LINE_HINTS: Mapping[Hint, str] = {
    "show all": " (--all)",
    "list candidates": " (--json lists all)",
}


class Span(NamedTuple):
    text: str
    style: Style = ""
    url: str | None = None


class Row:
    """One line, made safe for a terminal. Empty spans are dropped.

    A row with a lower priority is kept sooner, and no row is kept without its parent.
    """

    def __init__(
        self,
        *spans: Span | str,
        indent: int = 0,
        priority: float = ALWAYS,
        parent: "Row | None" = None,
        wraps: bool = True,
    ) -> None:
        self.spans = [_made_safe(span) for span in map(as_span, spans) if span.text]
        self.indent = indent
        self.priority: float = max(priority, parent.priority) if parent else priority
        self.parent = parent
        self.wraps = wraps
        # Rows without which this one is not worth its place.
        self.companions: list[Row] = []

    @property
    def text(self) -> str:
        """The line as plain text, with its indent."""
        return " " * self.indent + "".join(span.text for span in self.spans)

    def with_hints(self, wording: Mapping[Hint, str]) -> "Row":
        """Return the row with its hint, if it has one, in another surface's words."""
        return self


class HintRow(Row):
    """A remark on what was left out, followed by a hint of how to see it."""

    def __init__(
        self,
        remark: str,
        hint: Hint = "show all",
        *,
        ending: str = "",
        style: Style = "dim",
        indent: int = 0,
    ) -> None:
        self.remark = remark
        self.hint: Hint = hint
        self.ending = ending
        self.style: Style = style
        super().__init__(self._span(_COMMAND_LINE_HINTS), indent=indent)

    def with_hints(self, wording: Mapping[Hint, str]) -> Row:
        return Row(self._span(wording), indent=self.indent)

    def _span(self, wording: Mapping[Hint, str]) -> Span:
        return Span(self.remark + wording[self.hint] + self.ending, self.style)


class Section(NamedTuple):
    title: str
    rows: list[Row]


def as_span(span: Span | str) -> Span:
    if isinstance(span, str):
        return Span(span)
    return span


def _made_safe(span: Span) -> Span:
    text = for_terminal(span.text)
    if text == span.text:
        return span
    return span._replace(text=text)


def tag(text: str | None, style: Style = "dim") -> Span:
    """Make a span that follows another after two spaces. With no text it is empty."""
    if not text:
        return Span("")
    return Span(f"  {text}", style)


def lay_out(sections: Iterable[Section], kept: set[Row]) -> Iterator[Row]:
    """Yield the kept rows under their titles, with a blank row between sections."""
    is_first = True
    for title, rows in sections:
        shown = [row for row in rows if row in kept]
        if not shown:
            continue
        if not is_first:
            yield Row()
        if title:
            yield Row(Span(title, "bold"))
        yield from shown
        is_first = False


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, as in "1 file" or "1,200 files"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def located(path: str | None, first: int | None, last: int | None) -> str:
    """Write a place as `path:line` or `path:first-last`."""
    if first == last:
        return f"{path}:{first}"
    return f"{path}:{first}-{last}"


def short_id(commit: str) -> str:
    return commit[:8]


def and_more(count: int) -> str:
    """Write " and 3 more", to follow the start of a list. With none left out it is empty."""
    if count <= 0:
        return ""
    return f" and {count:,} more"


def home_relative(path: str) -> str:
    """Write a path in the user's home folder with `~`."""
    home = os.path.expanduser("~").rstrip("/") + "/"
    if home != "/" and path.startswith(home):
        return f"~/{path.removeprefix(home)}"
    return path


def labelled_row(label: str, *spans: Span | str) -> Row:
    """Make a row of a table with two columns. Further rows take an indent of `LABEL_WIDTH`."""
    return Row(Span(f"{label:<{LABEL_WIDTH}}", "bold"), *spans)
