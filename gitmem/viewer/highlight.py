"""Source as lines of coloured HTML."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from markupsafe import Markup, escape
from pygments import lexers  # type: ignore[import-untyped]

# A line is its pieces of text, each with its CSS class.
Line = list[tuple[str, str]]

# Beyond these a lexer takes seconds, and the text is shown plain.
_MAX_CHARACTERS = 250_000
_MAX_LINE = 2_000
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
_LOOK_ALIKES = {"mts": "ts", "cts": "ts", "cjs": "js", "mdx": "md", "h": "cpp", "jsonc": "json"}


def coloured(lines: Sequence[str], path: str = "", *, language: str = "") -> list[Line]:
    lexer = _lexer(path.rpartition("/")[2], language)
    text = "".join(f"{line}\n" for line in lines)
    if lexer is None or len(text) > _MAX_CHARACTERS or any(len(x) > _MAX_LINE for x in lines):
        return plain(lines)
    found: list[Line] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed(text):
        first, *rest = value.split("\n")
        found[-1].append((_class_of(token), first))
        found += [[(_class_of(token), piece)] for piece in rest]
    # A few lexers drop or repeat text, and the text matters more than its colour.
    is_faithful = ["".join(text for _, text in line) for line in found[:-1]] == list(lines)
    return found[:-1] if is_faithful else plain(lines)


def plain(lines: Sequence[str]) -> list[Line]:
    return [[("", line)] for line in lines]


def as_html(
    line: Line, *, links: Mapping[str, str] | None = None, marked: range = range(0)
) -> Markup:
    """A name in `links` leads to its address. The columns in `marked` stand out."""
    parts, column = [], 0
    for style, text in line:
        html = "".join(_marked(text, column, marked))
        column += len(text)
        if links and text in links and style not in ("c", "s"):
            parts.append(f'<a class="{style}" href="{escape(links[text])}">{html}</a>')
        else:
            parts.append(f'<span class="{style}">{html}</span>' if style and text.strip() else html)
    return Markup("".join(parts))


def _marked(text: str, column: int, marked: range) -> Iterator[str]:
    start, end = max(marked.start - column, 0), max(marked.stop - column, 0)
    if text[start:end]:
        yield f"{escape(text[:start])}<mark>{escape(text[start:end])}</mark>{escape(text[end:])}"
    else:
        yield escape(text)


@cache
def _class_of(token: Any) -> str:
    name = ".".join(token)
    return next((style for start, style in _CLASSES.items() if name.startswith(start)), "")


def _lexer(file_name: str, language: str) -> Any:
    stem, _, extension = file_name.rpartition(".")
    return _find(f"x.{_LOOK_ALIKES.get(extension, extension)}" if stem else file_name, language)


@lru_cache(maxsize=256)
def _find(file_name: str, language: str) -> Any:
    try:
        if language:
            return lexers.get_lexer_by_name(language)
        return lexers.get_lexer_for_filename(file_name, handlecodeblocks=False)
    except ValueError:
        return None
