"""Hide from Python's grammar what only IPython understands in a notebook's cells."""

import re

from callgraph.embedded import Code, blank
from callgraph.notebook import CELL_MAGIC, END_OF_MAGIC, FOLDED_BREAK

_OTHER_LANGUAGE = re.compile(rf"(?ms)^{CELL_MAGIC}.*?(?:^{END_OF_MAGIC}$|\Z)".encode())
# `%time f()` runs Python. `%cd x`, `!ls`, `files = !ls` and `f?` do not.
_MAGIC = re.compile(
    rb"(?m)^[ \t]*(?:(?P<timer>%(?:time|timeit|prun)(?: +-\w+(?: +\d+)?)* +)(?=\S)"
    rb"|(?:[\w, ]+= *)?(?P<command>(?:%%?[A-Za-z]|!(?!=))(?:.*\\\n)*.*)"
    rb"|(?P<help>\?+[\w.]+|[\w.]+\?+) *$)"
)


def find_code(language: str, source: bytes) -> Code:
    text = bytearray(source.replace(FOLDED_BREAK.encode(), b"\n"))
    for cell in _OTHER_LANGUAGE.finditer(bytes(text)):
        blank(text, *cell.span())
    for magic in _MAGIC.finditer(bytes(text)):
        start, end = magic.span(magic.lastindex or 0)
        blank(text, start, end)
        # A statement takes its place, since a block may hold nothing else.
        stand_in = b"0;" if magic["timer"] else b"0"
        text[start : start + len(stand_in)] = stand_in
    return Code("python", bytes(text))
