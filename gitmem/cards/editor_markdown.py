"""Turn a card into markdown for an editor's hover: it has links, and no text acts as markup."""

import re
from collections.abc import Callable, Iterable
from urllib.parse import quote

from gitmem.cards.card import Row, Span
from gitmem.text import markdown_code, markdown_text

_CODE_STYLES = ("added", "removed")
# A span in one of these styles may name something that has an address.
_NAMING_STYLES = ("commit", "path")
# A row that is indented this far belongs to the one above it.
_DETAIL_INDENT = 4
# An editor would run a `command:` link.
_SAFE_SCHEMES = r"https?://|file://"


def render(rows: Iterable[Row], address_of: Callable[[str], str | None]) -> str:
    """`address_of` finds the address of a commit, a memory or a place by its name."""
    paragraphs: list[str] = []
    for row in rows:
        text = " ".join("".join(_render_span(span, address_of) for span in row.spans).split())
        if not text:
            continue
        if row.indent >= _DETAIL_INDENT and paragraphs:
            paragraphs[-1] += f"  \n{text}"  # a line break, in markdown
        else:
            paragraphs.append(text)
    return "\n\n".join(paragraphs)


def _render_span(span: Span, address_of: Callable[[str], str | None]) -> str:
    name = span.text.strip()
    if not name:
        return " "
    url = span.url
    if span.style in _NAMING_STYLES and not url:
        url = address_of(name)
    text = markdown_code(name) if span.style in _CODE_STYLES else markdown_text(name)
    if url and re.match(_SAFE_SCHEMES, url):
        target = quote(url, safe="/:#?&=%@+,;~", errors="replace")
        text = f"<{target}>" if name == url else f"[{text}]({target})"
    elif span.style == "bold" and text:
        text = f"**{text}**"
    elif text.endswith("!"):  # it would make an image of a link that follows
        text = f"{text[:-1]}\\!"
    before = " " if span.text[0].isspace() else ""
    after = " " if span.text[-1].isspace() else ""
    return f"{before}{text}{after}"
