"""Find code that stands inside other syntax: a macro's block, a component, a notebook.

The code is never cut out. Its grammar is shown a text of the same length as the file, so every
offset, and with it every line number, is the file's own.
"""

import importlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

from callgraph.languages import Language

Span = tuple[int, int]

# A table for `bytes.translate` that keeps only line breaks.
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


class Use(NamedTuple):
    """A place where the syntax around the code calls it, or binds a name."""

    kind: Literal["macro"]
    start: int
    text: bytes


class Code(NamedTuple):
    """What a grammar is to read of a file."""

    # The language whose grammar and queries read it.
    language: str
    # The file, with spaces for what is not code.
    text: bytes
    uses: Sequence[Use] = ()


def find_code(language: Language, source: bytes) -> Code:
    """Run the `find_code` of the language's `embedding` module. Without one, all is code."""
    if not language.embedding:
        return Code(language.name, source)
    module = importlib.import_module(f"callgraph.languages.{language.embedding}")
    code: Code = module.find_code(language.name, source)
    return code


def blank(text: bytearray, start: int, end: int) -> None:
    """Overwrite a span with spaces, but for its line breaks."""
    text[start:end] = text[start:end].translate(_BLANKS)
