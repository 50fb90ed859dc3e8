"""Find who uses a symbol, for an answer that is mainly about something else and must not wait."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from callgraph.languages import LANGUAGES, family_of, language_of
from callgraph.links import Links, TooWide
from callgraph.resolution import REFERENCE
from gitmem.graph.limits import Limits
from gitmem.graph.mentions import Mentions, Sought, describe_by_file
from gitmem.graph.opening import OpenGraph
from gitmem.graph.report import Caller, NamedIn, Subject, Uses
from gitmem.graph.sites import caller_of, rank_links
from gitmem.graph.targets import called_as, node_at
from gitmem.graph.unread import unread_lines

# About a second's work.
BRIEF = Limits(
    changed_files=30,
    searched_bytes=100e6,
    parsed_bytes=1.2e6,
    parsed_files_at_once=60,
    files=600,
    names=100,
)

_SHARE_FOR_LESSER_SYMBOLS = 0.2


class Wanted(NamedTuple):
    """A symbol whose callers are wanted."""

    path: str
    symbol: str
    language: str

    @property
    def called_as(self) -> str:
        """A word that each of its calls holds. In a light language `init` is no constructor."""
        if LANGUAGES[self.language].is_light:
            return self.symbol.rpartition(".")[2]
        return called_as(self.symbol)


class UseFinder:
    """Asks a graph about symbols, and leaves out those that its limits do not allow."""

    def __init__(self, graph: OpenGraph) -> None:
        self._graph = graph
        self._snapshot = graph.snapshot
        # The files that name a wanted symbol, and whose calls could not be read.
        self.unread: set[str] = set()

    def uses(self, subject: Subject) -> Uses:
        """List one symbol's callers, and the other lines that name it."""
        language = language_of(subject["path"], self._snapshot.read(subject["path"]) or b"")
        if not (language and LANGUAGES[language].calls):
            return Uses([])
        try:
            uses = self._uses(subject)
        except TooWide:
            return Uses(None, [], self._named_in(Sought.of_subject(subject), None, []))
        self._note_unread([Wanted(subject["path"], subject["name"], language)])
        return Uses(None) if self.unread else uses

    def _uses(self, subject: Subject) -> Uses:
        links = self._graph.links
        node = node_at(links, subject["path"], subject["name"], subject["start_line"])
        if node is None:
            return Uses([], [], self._named_in(Sought.of_subject(subject), links, []))
        sites = [caller_of(link) for link in rank_links(links.callers(node))]
        return Uses(
            callers=[site for site in sites if site["certainty"] != REFERENCE],
            references=[site for site in sites if site["certainty"] == REFERENCE],
            named_in=self._named_in(Sought.of_node(node), links, sites),
        )

    def uses_of_removed(self, subject: Subject) -> Uses:
        """List the lines that still hold the name of a symbol that is gone."""
        sought = Sought.of_subject(subject)._replace(lines=range(0))
        try:
            return Uses([], [], self._named_in(sought, self._graph.links, []))
        except TooWide:
            return Uses([], [], self._named_in(sought, None, []))

    def _named_in(self, sought: Sought, links: Links | None, sites: list[Caller]) -> list[NamedIn]:
        shown = {(site["path"], site["line"]) for site in sites}
        mentions = Mentions(self._snapshot, [sought]).of(sought, links, shown)
        return describe_by_file(sought, mentions, has_callers=bool(sites))

    def links_for(self, symbols: Sequence[Wanted]) -> dict[Wanted, Links]:
        """Give each symbol the graph, if its callers are within the limits. The first go first.

        What is then asked about those symbols has no limit, since little is left to read.
        """
        files = self._graph.lazy_files
        served = list(symbols)
        if files:
            files.is_limited = True
            served = list(filter(self._is_within_limits, symbols))
            files.is_limited = False
        self._note_unread(served)
        return dict.fromkeys(served, self._graph.links)

    def spare_effort(self) -> None:
        """Allow less work from now on, for symbols that matter less than those asked about."""
        if self._graph.lazy_files:
            self._graph.lazy_files.parse_at_most(_SHARE_FOR_LESSER_SYMBOLS)

    def _is_within_limits(self, wanted: Wanted) -> bool:
        links = self._graph.links
        with contextlib.suppress(TooWide):
            namesakes = links.named(wanted.called_as)
            own = [node for node in links.in_file(wanted.path) if node.qualified == wanted.symbol]
            links.callers_by_name(wanted.called_as, family_of(wanted.language))
            for node in own:
                links.callers(node, by_name=False)
            for node in namesakes:
                links.direct_callers(node)
            return True
        return False

    def _note_unread(self, symbols: Sequence[Wanted]) -> None:
        names = {wanted.called_as for wanted in symbols}
        lines = unread_lines(self._snapshot, self._graph.unread, names)
        self.unread.update(path for path, _ in lines)
