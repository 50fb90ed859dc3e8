"""Read a Jupyter notebook as a script: its cells, without their outputs.

Each line of a cell stays on its line of the file, as git counts them, and all other lines are
empty. So whatever reads source code can read a notebook, and none of it ever sees an output.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

# Stands for a line break where the file has several lines of a cell on one of its own.
FOLDED_BREAK = "\v"
# The line after a cell that a magic such as `%%bash` gives to another language.
END_OF_MAGIC = "%%"
CELL_MAGIC = r"%%(?!(?:time|timeit|capture|prun|debug)\b)\w"

_OPENING = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:'
)
_OWN_KEY = re.compile(rb'"(?:nbformat|execution_count)"\s*:')
_SEPARATORS = re.compile(r"[\s,:]*")
_INLINE_IMAGE = re.compile(r"(?<=;base64,)[\w+/=]+")
_decode_at = json.JSONDecoder(strict=False).raw_decode


class _Piece(NamedTuple):
    """Text, and the offset in the file of what it was made from."""

    offset: int
    text: str


def has_notebook_name(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_notebook(data: bytes) -> bool:
    """Tell a notebook by its content: history is read by blob, and a blob has no name."""
    return bool(_OPENING.match(data)) and bool(_OWN_KEY.search(data))


def escaped_spellings(word: str) -> set[str]:
    """List the other whole words that JSON can make of one, as `tword` after a tab's `\\t`."""
    escaped = json.dumps(word)[1:-1]
    return {f"t{word}", f"n{word}", escaped, f"t{escaped}", f"n{escaped}"} - {word}


def as_script(data: bytes) -> bytes | None:
    """Return a notebook's cells as a script. Returns None if it is not valid JSON."""
    document = data.decode()
    try:
        pieces = list(_Reader(document).notebook())
    except (ValueError, IndexError, RecursionError):
        return None
    script: list[str] = []
    position = 0
    for offset, text in sorted(pieces, key=lambda piece: piece.offset):
        breaks = "\n" * document.count("\n", position, offset)
        if script and not breaks:
            breaks = FOLDED_BREAK
        script += [breaks, text]
        position = offset
    script.append("\n" * document.count("\n", position))
    return "".join(script).encode(errors="replace")


class _Reader:
    """Walks JSON as far as the cells' sources, since `json` alone does not tell where they are."""

    def __init__(self, document: str) -> None:
        self._document = document
        self._position = 0

    def notebook(self) -> Iterator[_Piece]:
        for key in self._keys():
            if key == "cells":
                for _ in self._items():
                    yield from self._cell()
            elif key == "worksheets":  # the format before 2015
                for _ in self._items():
                    yield from self.notebook()
            elif key == "metadata":
                language = _kernel_language(self._value())
                if not language.startswith("python"):
                    yield _Piece(0, f"%%{language}")  # as if all cells were one, with that magic
            else:
                self._value()

    def _cell(self) -> Iterator[_Piece]:
        cell_type: object = "code"
        pieces: list[_Piece] = []
        end = 0
        for key in self._keys():
            if key in ("source", "input"):
                pieces = self._source()
                end = self._position
            elif key == "cell_type":
                cell_type = self._value()
            else:
                self._value()
        lines = list(_whole_lines(pieces))
        if cell_type != "code":
            for offset, text in lines:
                yield _Piece(offset, f"# {_INLINE_IMAGE.sub('', text)}".rstrip())
            return
        yield from lines
        if lines and re.match(CELL_MAGIC, lines[0].text):
            yield _Piece(end, END_OF_MAGIC)

    def _source(self) -> list[_Piece]:
        """Read a source, which is one string or a list of them."""
        if self._peek() == "[":
            return [self._string() for _ in self._items()]
        return [self._string()]

    def _string(self) -> _Piece:
        offset = self._position
        value = self._value()
        return _Piece(offset, value if isinstance(value, str) else "")

    def _keys(self) -> Iterator[object]:
        """Enter an object and yield each key. The caller must read each value."""
        for _ in self._items("{", "}"):
            yield self._value()

    def _items(self, opening: str = "[", closing: str = "]") -> Iterator[None]:
        """Enter a list and stop at each item. The caller must read it."""
        if self._peek() != opening:
            raise ValueError(f"expected {opening}")
        self._position += 1
        while self._peek() != closing:
            yield
        self._position += 1

    def _value(self) -> object:
        self._peek()
        value, self._position = _decode_at(self._document, self._position)
        return value

    def _peek(self) -> str:
        """Move to the next value or closing bracket, and return its first character."""
        separators = _SEPARATORS.match(self._document, self._position)
        assert separators  # the pattern matches anywhere
        self._position = separators.end()
        return self._document[self._position]


def _whole_lines(pieces: list[_Piece]) -> Iterator[_Piece]:
    """Make a piece of each line. A string may hold several lines, or only part of one."""
    start = 0
    parts: list[str] = []
    for offset, text in pieces:
        for part in re.findall(r"[^\n]*\n|[^\n]+", text):
            if not parts:
                start = offset
            parts.append(part)
            if part.endswith("\n"):
                yield _Piece(start, "".join(parts).rstrip("\r\n"))
                parts = []
    if parts:
        yield _Piece(start, "".join(parts))


def _kernel_language(metadata: object) -> str:
    match metadata:
        case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}}:
            return re.sub(r"\W", "", name).lower() or "python"
    return "python"
