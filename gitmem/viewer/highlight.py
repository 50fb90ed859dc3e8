"""Source as lines of coloured HTML."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup, escape
from pygments import lexers  # type: ignore[import-untyped]


class Piece(NamedTuple):
    css_class: str
    text: str


Line = list[Piece]

# Beyond these a lexer takes seconds, and the text is shown plain.
_MAX_CHARACTERS = 250_000
_MAX_LINE = 2_000
# The CSS class for each of Pygments' kinds of token. The first that fits counts.
_CLASSES = {
    "Comment.Preproc": "k",
    "Comment": "c",
    "Generic.Heading": "f",
    "Generic.Subheading": "f",
    "Keyword.Constant": "n",
    "Keyword.Type": "t",
    "Keyword": "k",
    "Literal.Number": "n",
    "Literal.String.Doc": "c",
    "Literal.String": "s",
    "Name.Attribute": "t",
    "Name.Builtin": "t",
    "Name.Class": "f",
    "Name.Decorator": "n",
    "Name.Exception": "t",
    "Name.Function": "f",
    "Name.Tag": "k",
    "Operator.Word": "k",
}
# Comments and strings, in which a name is no link.
_PROSE_CLASSES = ("c", "s")
# Extensions that Pygments should read as another.
_LOOK_ALIKES = {"mts": "ts", "cts": "ts", "cjs": "js", "mdx": "md", "h": "cpp", "jsonc": "json"}
_LOOK_ALIKES |= {"ipynb": "py", "svelte": "html", "astro": "html"}


def colour_lines(lines: Sequence[str], path: str = "", *, language: str = "") -> list[Line]:
    """Split lines into coloured pieces, by the lexer for `language` or else for `path`."""
    lexer = _lexer(path.rpartition("/")[2], language)
    source = "".join(f"{line}\n" for line in lines)
    is_too_long = len(source) > _MAX_CHARACTERS or any(len(line) > _MAX_LINE for line in lines)
    if lexer is None or is_too_long:
        return plain_lines(lines)
    coloured: list[Line] = []
    current: Line = []
    for _, token, value in lexer.get_tokens_unprocessed(source):
        css_class = _class_of(token)
        first, *rest = value.split("\n")
        current.append(Piece(css_class, first))
        for text in rest:
            coloured.append(current)
            current = [Piece(css_class, text)]
    # A few lexers drop or repeat text, and the text matters more than its colour.
    if ["".join(piece.text for piece in line) for line in coloured] != list(lines):
        return plain_lines(lines)
    return coloured


def plain_lines(lines: Sequence[str]) -> list[Line]:
    return [[Piece("", line)] for line in lines]


def as_html(
    line: Line, *, links: Mapping[str, str] | None = None, marked: range = range(0)
) -> Markup:
    """Write a line as HTML, with the names in `links` as links and the `marked` columns marked."""
    parts = []
    column = 0
    for css_class, text in line:
        html = _escape_and_mark(text, column, marked)
        column += len(text)
        if links and text in links and css_class not in _PROSE_CLASSES:
            html = f'<a class="{css_class}" href="{escape(links[text])}">{html}</a>'
        elif css_class and text.strip():
            html = f'<span class="{css_class}">{html}</span>'
        parts.append(html)
    return Markup("".join(parts))


def _escape_and_mark(text: str, column: int, marked: range) -> str:
    """Escape a piece that starts at `column`, and mark its part of the `marked` columns."""
    start = max(marked.start - column, 0)
    end = max(marked.stop - column, 0)
    if not text[start:end]:
        return escape(text)
    return f"{escape(text[:start])}<mark>{escape(text[start:end])}</mark>{escape(text[end:])}"


@cache
def _class_of(token: Any) -> str:
    name = ".".join(token)
    for prefix, css_class in _CLASSES.items():
        if name.startswith(prefix):
            return css_class
    return ""


def _lexer(file_name: str, language: str) -> Any:
    stem, _, extension = file_name.rpartition(".")
    if stem:  # one name for each extension, so that the lookup is cached
        file_name = f"x.{_LOOK_ALIKES.get(extension, extension)}"
    return _find_lexer(file_name, language)


@lru_cache(maxsize=256)
def _find_lexer(file_name: str, language: str) -> Any:
    try:
        if language:
            return lexers.get_lexer_by_name(language)
        return lexers.get_lexer_for_filename(file_name, handlecodeblocks=False)
    except ValueError:
        return None
