"""Markdown links, lists, tables and sections. `gitmem.text` makes the text in them safe."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from gitmem.text import clip_sentences, markdown_text


def link(label: str, target: str | None) -> str:
    """Link a label, which is markdown already, to a relative path or an address on the forge."""
    if not target:
        return label
    safe = "/:" if target.startswith("https://") else "/"
    return f"[{label}]({quote(target, safe, errors='surrogateescape')})"


def listing(items: Sequence[str], limit: int | None = None) -> str:
    """Join items as in "a, b and 3 more"."""
    if limit is not None and len(items) > limit + 1:
        items = [*items[:limit], f"{len(items) - limit} more"]
    all_but_last = ", ".join(items[:-1])
    return join_present(" and ", [all_but_last, *items[-1:]])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write a table without its empty columns. With no rows it is an empty string."""
    columns = []
    for title, *cells in zip(header, *rows, strict=True):
        if any(cells):
            # A bar would end its cell even between backticks.
            columns.append([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in (title, *cells)])
    if not columns:
        return ""
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    lines.insert(1, "|---" * len(columns) + "|")
    return "\n".join(lines)


def section(title: str, *blocks: str) -> str:
    """Put blocks under a heading. If all are empty, so is the section."""
    if not any(blocks):
        return ""
    return paragraphs(f"## {title}", *blocks)


def paragraphs(*blocks: str) -> str:
    return join_present("\n\n", blocks)


def join_present(separator: str, parts: Iterable[str]) -> str:
    return separator.join(part for part in parts if part)


def excerpt(text: str, limit: int) -> str:
    """Write the first sentences of a text as safe markdown."""
    return markdown_text(clip_sentences(text, limit))
