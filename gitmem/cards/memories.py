"""The rows that show a memory, for every command that lists one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.cards.card import Row, Span, counted, short_id
from gitmem.text import clip

if TYPE_CHECKING:
    from gitmem.memory import reports

_MAX_TITLE = 100
_MAX_AUTHOR = 40


def count_memories(number: int) -> str:
    return counted(number, "memory", "memories")


def day_of(memory: reports.Named) -> str:
    return (memory["created"] or "undated")[:10]


def status_spans(memory: reports.Named, state: str = "current") -> list[Span]:
    """Name its author, and all that sets a memory apart from a live, shared and current one."""
    spans = []
    if author := memory["author"]:
        spans += [Span("  "), Span(f"by {clip(author, _MAX_AUTHOR)}", "dim")]
    if memory["scope"] != "shared":
        spans += [Span("  "), Span(memory["scope"], "dim")]
    if memory["status"] not in ("live", "retraction"):
        spans += [Span("  "), Span(memory["status"], "warning")]
    if state != "current":
        spans += [Span("  "), Span(state, "warning")]
    return spans


def memory_row(
    memory: reports.Named, *after: Span | str, indent: int = 0, state: str = "current"
) -> Row:
    """Show a memory in one line: its id, day, kind, title and status."""
    return Row(
        Span(memory["id"], "commit"),
        f" {day_of(memory):<10} ",
        Span(f"{memory['kind']:<10} ", "dim"),
        clip(memory["title"], _MAX_TITLE),
        *status_spans(memory, state),
        *after,
        indent=indent,
    )


def text_rows(text: str) -> Iterator[Row]:
    """Show a memory's text, indented, with its own line ends."""
    for line in text.split("\n"):
        yield Row(line.expandtabs(4), indent=4)


def describe_lines(numbers: list[int]) -> str:
    """Word the lines that an anchor is about, as "line 7" or "3 lines in 7-40"."""
    first, last = numbers[0], numbers[-1]
    if first == last:
        return f"line {first}"
    if len(numbers) > last - first:
        return f"lines {first}-{last}"
    return f"{len(numbers)} lines in {first}-{last}"


def about_rows(targets: list[str]) -> Iterator[Row]:
    if targets:
        yield Row(Span("about ", "dim"), Span(", ".join(targets), "path"), indent=2)


def source_rows(sources: list[reports.Source], lead: str = "") -> Iterator[Row]:
    """List the memories that another was made from, each after the word `lead`."""
    for source in sources:
        if source["title"]:
            title = Span(f" {clip(source['title'], 80)}")
        else:
            title = Span(", which is not here", "dim")
        yield Row(Span(lead, "dim"), Span(source["id"], "commit"), title, indent=2)


def stale_anchor_spans(anchor: reports.AnchorReport) -> list[Span]:
    """Name the code that a stale memory is about, and say what became of it."""
    name = Span(f"{anchor['now'] or anchor['target']} ", "path")
    return [name, *anchor_change_spans(anchor)]


def anchor_change_spans(anchor: reports.AnchorReport) -> list[Span]:
    """Say what became of the code that a stale memory is about."""
    if anchor.get("unverified"):
        return [Span("may have changed: how it stood then is not known", "warning")]
    is_changed = anchor["state"] == "changed"
    verb = "changed" if is_changed else "removed"
    if commit := anchor["commit"]:
        subject = Span(f" {clip(anchor['subject'] or '', 70)}", "dim")
        return [Span(f"{verb} in ", "warning"), Span(short_id(commit), "commit"), subject]
    if anchor["uncommitted"]:
        return [Span(f"{verb} by an uncommitted edit", "warning")]
    if is_changed:
        return [Span("has changed since", "warning")]
    return [Span("is gone", "warning")]
