"""Answer `callers` and `callees`: each call site, with the text of its line."""

from collections.abc import Sequence
from functools import cache

from callgraph.languages import LANGUAGES
from callgraph.links import Link, Links, Node
from callgraph.resolution import IMPLEMENTS, INHERITS, OVERRIDES, REFERENCE, RESOLVED
from callgraph.text import split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.graph.mentions import find_mentions
from gitmem.graph.report import Callee, CalleesReport, CallersReport, CallSite, Mention, Relative
from gitmem.graph.sites import caller_of, rank_links
from gitmem.graph.targets import Target, called_as, in_tests, name_of, place_of, subject_of
from gitmem.graph.unread import unread_lines
from gitmem.privacy.source import redact_source

_REVERSED = {OVERRIDES: "overridden by", IMPLEMENTS: "implemented by", INHERITS: "inherited by"}
_MAX_TEXT = 160


class Calls:
    """Lists the calls to and from a node. `patterns` are the redaction patterns."""

    def __init__(self, snapshot: Snapshot, links: Links, patterns: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._links = links
        self._patterns = patterns
        self._lines = cache(self._read_lines)

    def callers(self, target: Target, unread_files: Sequence[str]) -> CallersReport:
        node = target.node
        sites = [self._site(link) for link in rank_links(self._links, self._links_to(node))]
        call_lines = {(site["path"], site["line"]) for site in sites}
        naming_lines = find_mentions(self._snapshot, self._links, [node])[node]
        other_lines = [place for place in naming_lines if place not in call_lines]
        return CallersReport(
            symbol=subject_of(node),
            callers=[site for site in sites if site["certainty"] != REFERENCE],
            references=[site for site in sites if site["certainty"] == REFERENCE],
            related=self._relatives(node),
            library_bases=self._links.library_bases(node),
            mentions=self._mentions(node, other_lines),
            unread=self._mentions(node, self._unread_lines(node, unread_files)),
            by_name_alone=LANGUAGES[node.family].is_light,
            see_also=target.see_also,
        )

    def callees(self, target: Target) -> CalleesReport:
        node = target.node
        outgoing = self._links.callees(node, with_inner=True)
        if node.kind == "file":
            outgoing = [link for link in outgoing if link.callee.path != node.path]
        sites = [self._callee(link) for link in rank_links(self._links, outgoing, by_callee=True)]
        return CalleesReport(
            symbol=subject_of(node),
            callees=[site for site in sites if site["certainty"] != REFERENCE],
            references=[site for site in sites if site["certainty"] == REFERENCE],
            see_also=target.see_also,
        )

    def _relatives(self, node: Node) -> list[Relative]:
        """List what a node inherits from or overrides, and then what does so to it."""
        relatives = []
        for kind, base in self._links.bases(node):
            relatives.append(Relative(**place_of(base), relation=kind))
        for kind, replacement in self._links.replacements(node):
            relatives.append(Relative(**place_of(replacement), relation=_REVERSED[kind]))
        return relatives

    def _mentions(self, node: Node, places: list[tuple[str, int]]) -> list[Mention]:
        return [
            Mention(path=path, line=line, text=self._quote(path, line, node.name))
            for path, line in places
        ]

    def _unread_lines(self, node: Node, unread_files: Sequence[str]) -> list[tuple[str, int]]:
        if not unread_files:
            return []
        callees = [node]
        if node.kind == "file":
            callees = self._links.in_file(node.path)
        names = {called_as(callee.qualified) for callee in callees if callee.qualified}
        return unread_lines(self._snapshot, unread_files, names)

    def _links_to(self, node: Node) -> list[Link]:
        """List the calls of a node. For a file, list each line elsewhere that calls into it."""
        if node.kind != "file":
            return self._links.callers(node)
        inward: list[Link] = []
        for member in self._links.in_file(node.path):
            inward += self._links.callers(member)
        by_site: dict[tuple[int, int], Link] = {}
        for link in sorted(inward, key=lambda link: link.certainty != RESOLVED):
            if link.caller.path != node.path:
                by_site.setdefault((link.caller.id, link.line), link)
        return list(by_site.values())

    def _site(self, link: Link) -> CallSite:
        text = self._quote(link.caller.path, link.line, link.callee.name)
        return CallSite(**caller_of(link), text=text)

    def _callee(self, link: Link) -> Callee:
        site = self._site(link)
        site["symbol"] = name_of(link.callee)
        site["test"] = in_tests(link.callee)
        return Callee(**site, definition=place_of(link.callee))

    def _read_lines(self, path: str) -> list[str]:
        # The file is redacted whole, since one line may not show what makes it a secret.
        source = self._snapshot.text(path).encode()
        return split_lines(redact_source(source, self._patterns))

    def _quote(self, path: str, line: int, name: str) -> str:
        """Return a line's text. A long one is cut down to the part around the name."""
        text = "".join(self._lines(path)[line - 1 : line])  # empty if the file has shrunk since
        text = " ".join(text.split())
        if len(text) <= _MAX_TEXT:
            return text
        start = text.find(name) - _MAX_TEXT // 4
        start = max(0, min(start, len(text) - _MAX_TEXT))
        end = start + _MAX_TEXT
        excerpt = text[start:end]
        if start > 0:
            excerpt = f"…{excerpt}"
        if end < len(text):
            excerpt = f"{excerpt}…"
        return excerpt
