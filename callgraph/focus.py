"""Find one symbol in other versions of its file, parsing little or nothing.

Most commits to a file leave a given symbol alone, and finding its bytes proves that. When they
differ, only a window between two of its neighbours is parsed. Either test may fail to tell, and
then the whole file must be read.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from callgraph.document import Document, Version
from callgraph.languages import LANGUAGES
from callgraph.symbols import NO_PARENT, Symbol, descendants

_CONTEXT_LINES = 3
_NEIGHBOURS_TRIED = 12
_MIN_HEAD = 24
_MIN_SAVING = 2000
_SPACE = b" \t\r\n"


class Focus:
    """A symbol's `version` as it stands in `source`.

    The version's own document may be only a window, or a later version of the file with the same
    text for it. `landmarks` is the last version that was found by reading a whole file.
    """

    def __init__(
        self, version: Version, source: bytes, landmarks: "_Landmarks | None" = None
    ) -> None:
        self.version = version
        self.source = source
        self._landmarks = landmarks or _Landmarks(version)
        self._inherited_surroundings: bytes | None = None

    def read(self, source: bytes) -> Document:
        """The whole of another version of the file."""
        return self._landmarks.version.document.reread(source)

    def assumed_in(self, source: bytes) -> "Focus":
        """The same version, taken to stand in another version of the file."""
        moved = Focus(self.version, source, self._landmarks)
        moved._inherited_surroundings = self._surroundings
        return moved

    def find_in(self, source: bytes) -> "Focus | None":
        """The symbol, under its present name, in another version. None means "cannot tell"."""
        if source == self.source or self.stands_unchanged_in(source):
            return self.assumed_in(source)
        window = None if self._landmarks.has_double else self._landmarks.window(source)
        if window is None:
            return None
        document, symbol = self.version.document.reread(window), self.version.symbol
        namesakes = [
            each for each in document.versions() if each.symbol.qualified == symbol.qualified
        ]
        if LANGUAGES[document.language].overloads or not self._landmarks.is_only_namesake:
            namesakes = [each for each in namesakes if each.symbol.overload == symbol.overload]
        if document.has_errors or len(namesakes) != 1 or namesakes[0].symbol.kind != symbol.kind:
            return None
        # Text that runs into the made-up ends of the window is not in the file.
        return Focus(namesakes[0], source, self._landmarks) if namesakes[0].text in source else None

    def stands_unchanged_in(self, source: bytes) -> bool:
        surroundings = self._surroundings
        at = source.find(surroundings) if surroundings else -1
        return (
            at >= 0
            and (at == 0 or not self.source.startswith(surroundings))
            and (source.endswith(surroundings) or not self.source.endswith(surroundings))
            and self._landmarks.scopes_open_in(source, at + len(surroundings))
            and source.find(surroundings, at + 1) < 0
        )

    @cached_property
    def _surroundings(self) -> bytes:
        """Its text with the lines around it; nothing if that does not single it out."""
        if self._inherited_surroundings is not None:
            return self._inherited_surroundings
        source, text = self.source, self.version.text
        is_whole = self.version.document.source is source
        if not is_whole and source.count(text) != 1:
            return b""
        start = self.version.symbol.start if is_whole else source.find(text)
        end = start + len(text)
        for _ in range(_CONTEXT_LINES + 1):
            while start and source[start - 1] in _SPACE:
                start -= 1
            start = _line_start(source, start)
            while end < len(source) and source[end] in _SPACE:
                end += 1
            end = source.find(b"\n", end) + 1 or len(source)
        return source[start:end] if source.count(source[start:end]) == 1 else b""


class _Landmarks:
    """What stands around a symbol in a whole file."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self._source = version.document.source
        self._symbols = version.document.symbols

    @cached_property
    def is_only_namesake(self) -> bool:
        return sum(each.qualified == self.version.symbol.qualified for each in self._symbols) == 1

    @cached_property
    def has_double(self) -> bool:
        """Whether only its place tells it from another, which a window could hold instead."""
        own = self.version.symbol
        return (
            sum((s.qualified, s.overload) == (own.qualified, own.overload) for s in self._symbols)
            > 1
        )

    def scopes_open_in(self, source: bytes, end: int) -> bool:
        """False once an enclosing class has another name."""
        return all(source.find(opening, 0, end) >= 0 for opening in self._scope_openings)

    @cached_property
    def _scope_openings(self) -> list[bytes]:
        openings = []
        for index in self._ancestors(self.version.index):
            scope = self._symbols[index]
            before, name, _ = scope.signature.partition(scope.name)
            spelled = f"{before}{name}".encode()
            spelled = spelled if spelled in self._source[scope.start : scope.end] else name.encode()
            at = self._source.find(spelled, scope.start)
            # With the byte after it, `class Item` is not found in `class Items`.
            openings.append(self._source[at : at + len(spelled) + 1] if at >= 0 else spelled)
        return openings

    def window(self, source: bytes) -> bytes | None:
        """The part of `source` between two neighbours, wrapped in the scopes around them."""
        index = self.version.index
        after = max(descendants(self._symbols, index), default=index) + 1
        first, start = self._find(range(index - 1, -1, -1), source) or (None, 0)
        last, end = self._find(range(after, len(self._symbols)), source) or (None, len(source))
        if not 0 < end - start < len(source) - _MIN_SAVING or not self.scopes_open_in(source, end):
            return None
        members = self.version.document.members
        pieces = [b"<?php\n"] if first is not None and source.startswith(b"<?php") else []
        for scope in reversed([] if first is None else list(self._ancestors(first))):
            pieces.append(self._lines(self._symbols[scope], self._symbols[members[scope][0]]))
        pieces.append(source[start:end])
        for scope in [] if last is None else self._ancestors(last):
            closing = self._source[self._symbols[members[scope][-1]].end : self._symbols[scope].end]
            pieces.append(closing + b"\n")
        return b"".join(pieces)

    def _find(self, neighbours: Iterable[int], source: bytes) -> tuple[int, int] | None:
        """The nearest neighbour whose first lines stand once in both versions, and where."""
        own_scopes = {NO_PARENT, *self._ancestors(self.version.index)}
        outer = (index for index in neighbours if self._symbols[index].parent in own_scopes)
        for index in islice(outer, _NEIGHBOURS_TRIED):
            head = self._head(self._symbols[index])
            at = source.find(head) if len(head) >= _MIN_HEAD else -1
            if at >= 0 and source.find(head, at + 1) < 0 and self._source.count(head) == 1:
                return index, at + 1
        return None

    def _head(self, symbol: Symbol) -> bytes:
        """From the line break before a symbol to the one after its name."""
        start = _line_start(self._source, symbol.start) - 1
        if start < 0 or self._source[start : symbol.start].strip():
            return b""
        end = start
        for _ in range(symbol.start_line - symbol.first_line):
            end = self._source.find(b"\n", end + 1)
        name = self._source.find(symbol.name.encode(), end, symbol.end)
        return self._source[start : self._source.find(b"\n", max(name, start + _MIN_HEAD)) + 1]

    def _lines(self, first: Symbol, until: Symbol) -> bytes:
        return self._source[
            _line_start(self._source, first.start) : _line_start(self._source, until.start)
        ]

    def _ancestors(self, index: int) -> Iterator[int]:
        while (index := self._symbols[index].parent) != NO_PARENT:
            yield index


def _line_start(source: bytes, offset: int) -> int:
    return source.rfind(b"\n", 0, offset) + 1
