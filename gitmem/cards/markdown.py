"""Turn a card into markdown for a pull request, where no text may act as markup.

Backslashes would not do: a forge looks for mentions, numbers and addresses in the rendered text,
and spares only code. So every word that is not plainly a word is set as code.
"""

import re
from collections.abc import Iterable

from gitmem.cards.card import Row, Section, Span

_PLAIN = re.compile(
    r"""["'(]*(?:[^\W_]+(?:['\u2019/-][^\W\d_]+)*|\d+(?:[-.,]\d+)+%?|\d+%|[-→←…])"""
    r"""["')]*+[.,;:?!…]*+["')]*+"""
)
_PIECE = re.compile(r"(?<!\S)([(\"']?)`([^`]+)`([\"').,;:?]*)(?!\S)|\S+")
_WRAPPED = re.compile(r"""(["(]*)(.+?\(.*\)|.+?)([".,;:?…)]*)""")
_CODE_STYLES = ("path", "added", "removed")


def render(sections: Iterable[Section], kept: set[Row]) -> str:
    """A section is a list, and an indented row a further line of the item above it."""
    blocks = []
    for title, rows in sections:
        lines: list[str] = []
        for row in (each for each in rows if each in kept):
            text = " ".join(filter(None, map(_span, row.spans)))
            if row.parent is None:
                lines.append(f"- {text}")
            else:
                lines[-1] += "  "
                lines.append(f"  {text}")
        if lines:
            heading = f"**{title.capitalize()}**" if title else "---"
            blocks += [heading, "\n".join(lines)]
    return "\n\n".join(blocks) + "\n" * bool(blocks)


def _span(span: Span) -> str:
    text = " ".join(span.text.split())
    if text and span.style in _CODE_STYLES:
        return _code(text)
    return _prose(text)


def _prose(text: str) -> str:
    parts = []
    for piece in _PIECE.finditer(text):
        if _PLAIN.fullmatch(piece[0]):
            parts.append(piece[0])
        elif wrapped := (piece if piece[2] else _WRAPPED.fullmatch(piece[0])):
            parts.append(f"{wrapped[1]}{_code(wrapped[2])}{wrapped[3]}")
    return " ".join(parts)


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
