"""Parse a file cheaply by leaving out the symbols that a known version already describes.

Only the inside of an unchanged run of neighbours is left out. The symbols at both ends are
parsed, and must come out where they were expected. That proves that the bytes between them are
still code, in the same scope, and that no neighbour has grown into them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from callgraph.symbols import NO_PARENT, Symbol, descendants, members_by_parent

_MIN_SAVING = 2000


class _Cut(NamedTuple):
    # Indexes in the known version: the symbols that stay on each side.
    before: int
    after: int
    # Add this to an offset in the known version to get the offset in the new one.
    shift: int


class Elision:
    def __init__(self, source: bytes, known_source: bytes, known: list[Symbol]) -> None:
        self._source = source
        self._known_source = known_source
        self._known = known
        self._members = members_by_parent(known)
        self._cursor = 0
        self._cuts = list(self._find_cuts(NO_PARENT))
        pieces, position = [], 0
        for cut in self._cuts:
            start, end = self._span(cut)
            pieces.append(source[position:start])
            position = end
        self.remainder = b"".join([*pieces, source[position:]])

    @property
    def worthwhile(self) -> bool:
        return len(self._source) - len(self.remainder) >= _MIN_SAVING

    def _span(self, cut: _Cut) -> tuple[int, int]:
        """From the first symbol that is left out to the one that stays after them."""
        first = self._first_inside(cut)
        return self._known[first].start + cut.shift, self._known[cut.after].start + cut.shift

    def _first_inside(self, cut: _Cut) -> int:
        return max(descendants(self._known, cut.before), default=cut.before) + 1

    def _find_cuts(self, parent: int) -> Iterator[_Cut]:
        siblings = self._members.get(parent, [])
        position = 0
        while position < len(siblings):
            first = self._known[siblings[position]]
            at = self._source.find(self._known_source[first.start : first.end], self._cursor)
            last = position
            while at >= 0 and self._continues(siblings, last, at - first.start):
                last += 1
            yield from self._find_cuts(siblings[position])
            if last - position >= 2 and self._cursor <= at + first.end - first.start:
                yield _Cut(siblings[position], siblings[last], at - first.start)
                self._cursor = self._known[siblings[last]].start + at - first.start
                yield from self._find_cuts(siblings[last])
                position = last
            position += 1

    def _continues(self, siblings: list[int], position: int, shift: int) -> bool:
        """Whether the next sibling follows this one, with only blank lines between, in both."""
        if position + 1 == len(siblings):
            return False
        this, following = self._known[siblings[position]], self._known[siblings[position + 1]]
        known = self._known_source
        gap = known[this.end : following.start]
        indentation = known[known.rfind(b"\n", 0, this.start) + 1 : this.start]
        return (
            gap.isspace()
            and gap.endswith(b"\n" + indentation)
            and self._source.startswith(known[this.end : following.end], this.end + shift)
        )

    def restore(self, parsed: list[Symbol]) -> tuple[list[Symbol], dict[int, int]] | None:
        """The whole file's symbols, and where each stands in `parsed`; None if a check fails."""
        spans = [self._span(cut) for cut in self._cuts]
        sizes = [(end - start, self._source.count(b"\n", start, end)) for start, end in spans]
        starts, removed = [], 0
        for (start, _), (size, _) in zip(spans, sizes, strict=True):
            starts.append(start - removed)
            removed += size

        def grown(offset: int) -> tuple[int, int]:
            passed = [size for start, size in zip(starts, sizes, strict=True) if start <= offset]
            return sum(size for size, _ in passed), sum(lines for _, lines in passed)

        symbols: list[Symbol] = []
        new_index = {NO_PARENT: NO_PARENT}
        last_member: dict[int, Symbol] = {}
        waiting = dict(zip(starts, self._cuts, strict=True))
        for index, symbol in enumerate(parsed):
            (head, head_lines), (tail, tail_lines) = grown(symbol.start), grown(symbol.end)
            placed = symbol._replace(
                parent=new_index[symbol.parent],
                start=symbol.start + head,
                end=symbol.end + tail,
                first_line=symbol.first_line + head_lines,
                start_line=symbol.start_line + head_lines,
                end_line=symbol.end_line + tail_lines,
            )
            if cut := waiting.pop(symbol.start, None):
                if not self._confirmed(cut, last_member.get(placed.parent), placed):
                    return None
                self._put_back(cut, placed, symbols)
            new_index[index] = len(symbols)
            last_member[placed.parent] = placed
            symbols.append(placed)
        del new_index[NO_PARENT]
        return None if waiting else (symbols, {new: old for old, new in new_index.items()})

    def _confirmed(self, cut: _Cut, before: Symbol | None, after: Symbol) -> bool:
        known_before, known_after = self._known[cut.before], self._known[cut.after]
        return (
            before is not None
            and before.end == known_before.end + cut.shift
            and (before.qualified, before.kind, before.overload)
            == (known_before.qualified, known_before.kind, known_before.overload)
            and after.qualified == known_after.qualified
        )

    def _put_back(self, cut: _Cut, after: Symbol, symbols: list[Symbol]) -> None:
        first = self._first_inside(cut)
        moved, lines = len(symbols) - first, after.first_line - self._known[cut.after].first_line
        for each in self._known[first : cut.after]:
            symbols.append(
                Symbol(
                    each.name,
                    each.qualified,
                    each.kind,
                    each.parent + moved if each.parent >= first else after.parent,
                    each.start + cut.shift,
                    each.end + cut.shift,
                    each.first_line + lines,
                    each.start_line + lines,
                    each.end_line + lines,
                    each.signature,
                    each.doc,
                    each.overload,
                )
            )
