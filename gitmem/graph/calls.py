"""Answer `callers` and `callees`: each call site, with the text of its line."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property

from callgraph import program as op
from callgraph.languages import LANGUAGES
from callgraph.languages.component import component_name
from callgraph.links import Link, Links, Node
from callgraph.resolution import IMPLEMENTS, INHERITS, OVERRIDES, REFERENCE, RESOLVED
from callgraph.text import split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.graph.decorators import find_decorators
from gitmem.graph.mentions import (
    MentionLine,
    Mentions,
    Position,
    Sought,
    describe_by_file,
    worth_listing,
)
from gitmem.graph.report import (
    Callee,
    CalleesReport,
    CallersReport,
    CallSite,
    Mention,
    Relative,
    Subject,
)
from gitmem.graph.sites import caller_of, rank_links
from gitmem.graph.targets import Target, in_tests, name_of, place_of, subject_of
from gitmem.index.narrowing import REDACTED
from gitmem.index.skips import withheld_by_path
from gitmem.privacy.redact import redact
from gitmem.privacy.source import redact_source
from gitmem.recent import Recent

_REVERSED = {OVERRIDES: "overridden by", IMPLEMENTS: "implemented by", INHERITS: "inherited by"}
_MAX_TEXT = 160
# A longer line is minified, and redacting its file takes longer than the quote is worth.
_MAX_QUOTED_LINE = 20_000
# Redacted lines, by blob, number and patterns. They spare a server reading their files again.
_quoted: Recent[tuple[str, int, tuple[str, ...]], str] = Recent()


class Calls:
    """Lists the calls to and from a node. `patterns` are the redaction patterns."""

    def __init__(self, snapshot: Snapshot, links: Links, patterns: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._links = links
        self._patterns = tuple(patterns)
        self._lines = cache(self._read_lines)

    def callers(self, target: Target, unread_files: Sequence[str]) -> CallersReport:
        node = target.node
        sites = [self._site(link) for link in rank_links(self._links_to(node))]
        shown = {(site["path"], site["line"]) for site in sites}
        symbols = self._sought_for(node)
        search = Mentions(self._snapshot, symbols)
        mentions: dict[Position, Mention] = {}
        named_in = []
        for sought in symbols:
            lines = search.of(sought, self._links, shown)
            if node.kind == "file":
                lines = [line for line in lines if line.path != node.path]
            named_in += describe_by_file(sought, lines, has_callers=bool(sites))
            for mention in self._quote_all(sought, worth_listing(lines, has_callers=bool(sites))):
                mentions.setdefault((mention["path"], mention["line"]), mention)
        unread = set(unread_files)
        return CallersReport(
            symbol=subject_of(node),
            callers=[site for site in sites if site["certainty"] != REFERENCE],
            references=[site for site in sites if site["certainty"] == REFERENCE],
            related=self._relatives(node),
            library_bases=self._links.library_bases(node),
            unknown_base=self._links.has_unknown_base(node),
            decorators=self._decorators(node),
            mentions=[mention for mention in mentions.values() if mention["path"] not in unread],
            unread=[mention for mention in mentions.values() if mention["path"] in unread],
            named_in=named_in,
            not_followed=None,
            by_name_alone=LANGUAGES[node.family].is_light,
            see_also=target.see_also,
        )

    def mentions_only(self, subject: Subject, cause: str) -> CallersReport:
        """List the lines that name a symbol which, for this cause, the graph lacks."""
        sought = Sought.of_subject(subject)
        lines = Mentions(self._snapshot, [sought]).of(sought, self._links)
        return CallersReport(
            symbol=subject,
            callers=[],
            references=[],
            related=[],
            library_bases=[],
            unknown_base=False,
            decorators=[],
            mentions=self._quote_all(sought, worth_listing(lines, has_callers=False)),
            unread=[],
            named_in=describe_by_file(sought, lines, has_callers=False),
            not_followed=cause,
            by_name_alone=False,
            see_also=[],
        )

    def callees(self, target: Target) -> CalleesReport:
        node = target.node
        outgoing = self._links.callees(node, with_inner=True)
        if node.kind == "file":
            outgoing = [link for link in outgoing if link.callee.path != node.path]
        sites = [self._callee(link) for link in rank_links(outgoing, by_callee=True)]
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

    def _decorators(self, node: Node) -> list[str]:
        """List a node's decorators. What is not private has those of its class too."""
        if node.kind == "file":
            return []
        lines = self._lines(node.path)[node.first_line - 1 : node.end_line]
        decorators = find_decorators(lines, node.name)
        owner = self._links.node(node.owner)
        if owner and owner != node and not node.flags & op.FILE_PRIVATE:
            decorators += self._decorators(owner)
        return decorators

    def _sought_for(self, node: Node) -> list[Sought]:
        """List whose names to look for: for a file, its own and those that it offers."""
        if node.kind != "file" or component_name(node.path):  # a component offers only itself
            return [Sought.of_node(node)]
        members = self._links.in_file(node.path)
        return [
            Sought.of_node(member)
            for member in members
            if "." not in member.qualified and not member.flags & (op.FILE_PRIVATE | op.LOCAL)
        ]

    def _quote_all(self, sought: Sought, mentions: Sequence[MentionLine]) -> list[Mention]:
        """Quote mentions, but not from files that are kept from gitmem or may hold credentials."""
        withheld = withheld_by_path(self._snapshot, {mention.path for mention in mentions})
        quoted = []
        for path, line, text, _ in mentions:
            if path in withheld or len(text) > _MAX_QUOTED_LINE:
                text = ""
            elif (clean := self._line(path, line)) is not None:
                text = _excerpt(clean, sought.word)
            else:  # it is oversized, and only git has read it
                text = _excerpt(redact(text, self._patterns), sought.word)
            quoted.append(Mention(path=path, line=line, text=text))
        return quoted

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
        text = self._snapshot.text(path)
        if self._may_hold_secrets is None or path in self._may_hold_secrets:
            # The file is redacted whole, since one line may not show what makes it a secret.
            text = redact_source(text.encode(), self._patterns)
        return split_lines(text)

    @cached_property
    def _may_hold_secrets(self) -> Collection[str] | None:
        """All files but those in which indexing has found none. None if any file may."""
        return self._snapshot.may_hold([REDACTED])

    def _quote(self, path: str, line: int, name: str) -> str:
        return _excerpt(self._line(path, line) or "", name)

    def _line(self, path: str, number: int) -> str | None:
        """Return a redacted line, or None if its file has no text to read."""
        entry = self._snapshot.files.get(path)
        if entry is None:
            return None
        key = entry.blob, number, self._patterns
        text = _quoted.get(key)
        if text is None:
            lines = self._lines(path)
            if not lines:
                return None
            text = "".join(lines[number - 1 : number])  # empty if the file has shrunk since
            if path not in self._snapshot.edits:  # or it may have changed since it got its id
                _quoted.put(key, text, size=len(text))
        return text


def _excerpt(line: str, name: str) -> str:
    """Cut a long line down to the part around the name."""
    text = " ".join(line.split())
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
