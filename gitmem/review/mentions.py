"""Find the lines that name what a change touches, and that the review shows no call on."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from callgraph.languages import LANGUAGES
from callgraph.links import Links
from gitmem.graph.mentions import DISTINCTIVE_NAME, Mentions, Position, Sought, describe_by_file
from gitmem.graph.report import NamedIn
from gitmem.graph.targets import called_as, node_at
from gitmem.index.roles import is_secondary
from gitmem.review.diff import Diff, FileSymbol


class Named(NamedTuple):
    # Of what is removed or renamed.
    lost: list[NamedIn]
    changed: list[NamedIn]


class TouchedNames:
    """One search for some symbols, each with a graph of its callers, and for other lost names."""

    def __init__(self, diff: Diff, symbols: Sequence[tuple[FileSymbol, Links | None]]) -> None:
        self._lost: dict[Sought, Links | None] = dict.fromkeys(_lost_without_calls(diff))
        self._changed: dict[Sought, Links | None] = {}
        successors = {edit.old: edit.new for edit in diff.edits if edit.old}
        for side, links in symbols:
            present = successors.get(side, side)
            if present and present.version.symbol.name == side.version.symbol.name:
                self._changed[_sought(present, links)] = links
                continue
            itself, *members = Sought.of_removed(side.file.path, side.version)
            self._lost[itself] = links
            if present is None:
                self._lost.update(dict.fromkeys(members, links))
        self.search = Mentions(diff.after, [*self._lost, *self._changed])

    def mentions(self, shown: Collection[Position]) -> Named:
        """List the lines that were found, but for those that the review has `shown` already."""

        def describe(links_by_sought: dict[Sought, Links | None]) -> list[NamedIn]:
            named_in = []
            for sought, links in links_by_sought.items():
                mentions = self.search.of(sought, links, shown)
                named_in += describe_by_file(sought, mentions, has_callers=True)
            return named_in

        return Named(describe(self._lost), describe(self._changed))


def _lost_without_calls(diff: Diff) -> Iterator[Sought]:
    """Yield the removed files, CSS rules and the like, whose names are unlike a common word."""
    for file in diff.files:
        if file.old.path and not is_secondary(file.old.path):
            yield from Sought.of_removed_file(file.old.path, diff.after)
    for old, _, changes in diff.edits:
        is_lost = "removed" in changes or "renamed" in changes
        if old and is_lost and not LANGUAGES[old.version.document.language].calls:
            sought, *_ = Sought.of_removed(old.file.path, old.version)
            sought = sought._replace(word=sought.word.lstrip(".#"))
            if DISTINCTIVE_NAME.search(sought.word) and not is_secondary(sought.path):
                yield sought


def _sought(side: FileSymbol, links: Links | None) -> Sought:
    symbol = side.version.symbol
    path = side.file.path
    if links and (node := node_at(links, path, symbol.qualified, symbol.start_line)):
        return Sought.of_node(node)
    lines = range(symbol.start_line, symbol.end_line + 1)
    return Sought(symbol.qualified, called_as(symbol.qualified), path, symbol.kind, lines)
