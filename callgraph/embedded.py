"""Find code that stands inside other syntax: a macro's block, a component, a notebook.

The code is never cut out. Its grammar is shown a text of the same length as the file, so every
offset, and with it every line number, is the file's own.
"""

import importlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tree_sitter import Parser, Range, Tree

from callgraph.languages import Language

Span = tuple[int, int]

# A table for `bytes.translate` that keeps only line breaks.
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


class Use(NamedTuple):
    """A place where the syntax around the code calls something, or binds names.

    A `handler` is code, or the name of a function to call. The `names` that are bound, written as
    parameters are, last from the `open` before them to its `close`.
    """

    kind: Literal["macro", "tag", "expression", "handler", "names", "open", "close"]
    start: int
    text: bytes = b""


class Code(NamedTuple):
    """What a grammar is to read of a file."""

    # The language whose grammar and queries read it.
    language: str
    # The file, with spaces for what is not code.
    text: bytes
    uses: Sequence[Use] = ()
    # The only parts of the text to read, if the rest is in another language.
    parts: Sequence[Span] | None = None


def find_code(language: Language, source: bytes) -> Code:
    """Run the `find_code` of the language's `embedding` module. Without one, all is code."""
    if not language.embedding:
        return Code(language.name, source)
    module = importlib.import_module(f"callgraph.languages.{language.embedding}")
    code: Code = module.find_code(language.name, source)
    return code


def parse_parts(parser: Parser, text: bytes, parts: Sequence[Span]) -> Tree:
    """Parse some parts of a text as one program."""
    ranges = []
    row = 0
    position = 0
    for part in parts or [(0, 0)]:  # no range at all would mean the whole text
        points = []
        for offset in part:
            row += text.count(b"\n", position, offset)
            position = offset
            points.append((row, offset - text.rfind(b"\n", 0, offset) - 1))
        ranges.append(Range(points[0], points[1], *part))
    return Parser(parser.language, included_ranges=ranges).parse(text)


def blank(text: bytearray, start: int, end: int) -> None:
    """Overwrite a span with spaces, but for its line breaks."""
    text[start:end] = text[start:end].translate(_BLANKS)
