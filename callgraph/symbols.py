"""What parsing a file yields."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Raise this when the same bytes would yield other symbols, shapes or programs: facts are cached.
PARSER_VERSION = 4

NO_PARENT = -1
# Joins the tokens in a shape's code.
SEPARATOR = "\1"
# Starts a token that only stands for nesting.
STRUCTURE = "\0"
CALLABLE_KINDS = frozenset({"function", "method", "test"})
VALUE_KINDS = frozenset({"constant", "variable"})


class Symbol(NamedTuple):
    """One definition. A file's symbols are listed in source order, each parent first."""

    name: str
    qualified: str
    kind: str
    parent: int
    # Byte offsets of its whole text, doc comment and decorators included.
    start: int
    end: int
    # Lines count from 1: where that text starts, where the code starts, where both end.
    first_line: int
    start_line: int
    end_line: int
    signature: str
    doc: str
    # Tells apart symbols of one qualified name: the parameters, and the implemented trait.
    overload: str

    @property
    def scope(self) -> str:
        """The qualified name of what holds it; empty at the top level."""
        return self.qualified.removesuffix(self.name).removesuffix(".")


class KnownSymbols(NamedTuple):
    """What an earlier parse of the same text found, and extracting its program needs."""

    symbols: list[Symbol]
    # The offset of each one's name.
    name_starts: Sequence[int]


class Shape(NamedTuple):
    """A symbol's own syntax, without its name, its layout or the symbols inside it."""

    # Digests, equal exactly when that part says the same.
    header: bytes
    body: bytes
    docs: bytes
    annotations: bytes
    # The tokens behind the first two, joined: they are seldom needed.
    header_code: str
    body_code: str
    # The annotations that libraries read as the code runs. `header` covers them too.
    runtime_types: str


def tokens(code: str) -> list[str]:
    """Split a shape's code into its plain tokens, for measuring likeness."""
    return [token for token in code.split(SEPARATOR) if token and token[0] != STRUCTURE]


def members_by_parent(symbols: Sequence[Symbol]) -> dict[int, list[int]]:
    """Map the index of each parent, and `NO_PARENT`, to the indexes of its direct members."""
    members: dict[int, list[int]] = {}
    for index, symbol in enumerate(symbols):
        members.setdefault(symbol.parent, []).append(index)
    return members


def descendants(symbols: Sequence[Symbol], index: int) -> Iterator[int]:
    """Yield the indexes of all symbols inside this one."""
    for later in range(index + 1, len(symbols)):
        if symbols[later].parent < index:
            return
        yield later


def index_after(symbols: Sequence[Symbol], index: int) -> int:
    """Return the first index past a symbol and all that is inside it."""
    return max(descendants(symbols, index), default=index) + 1


def enclosing(symbols: Sequence[Symbol], line: int) -> int | None:
    """Find the innermost symbol that holds a line; of several that start together, the first."""
    innermost = None
    for index, symbol in enumerate(symbols):
        if not symbol.first_line <= line <= symbol.end_line:
            continue
        if innermost is None or symbols[innermost].start_line != symbol.start_line:
            innermost = index
    return innermost
