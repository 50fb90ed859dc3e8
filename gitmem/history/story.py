"""What is known of a target before any reason is looked up."""

from collections.abc import Sequence
from typing import NamedTuple

from callgraph.symbols import Symbol
from gitmem.history.answer import Identity, Subject, TracedTarget
from gitmem.history.changes import Change, Credits, Lineage
from gitmem.history.line_ranges import LineRange
from gitmem.history.lines.trail import Trail


class Story(NamedTuple):
    """A subject with its text and its lineage."""

    subject: Subject
    # Its text, and where that starts in the file.
    lines: list[str]
    first_line: int
    lineage: Lineage
    # One of each for every line. A line without words has an empty one.
    trails: Sequence[Trail] = ()
    credits: Sequence[Credits] = ()
    # Only the lines around those that were asked for have trails.
    is_partly_followed: bool = False
    symbol: Symbol | None = None
    # The lines that the question named, if any.
    asked: LineRange | None = None
    uncommitted: bool = False
    # The change that removed it, and the target that took its place, if any.
    deletion: Change | None = None
    successor: str | None = None
    # The doc comments within its text.
    docs: str = ""
    # Other symbols with this name, in tests or vendored code.
    see_also: Sequence[str] = ()

    @classmethod
    def of_changes(cls, changes: Sequence[Change]) -> "Story":
        """Make a story with no text, so that unrelated changes' reasons are looked up together."""
        path = changes[0].path if changes else ""
        return cls(Subject("", path, 1, 1, "lines"), [], 1, Lineage(list(changes), []))

    @property
    def numbers(self) -> range:
        """The numbers of its lines."""
        return range(self.first_line, self.first_line + len(self.lines))

    @property
    def own_changes(self) -> list[Change]:
        """The changes, without those that were made to its lines while they stood elsewhere."""
        return [change for change in self.lineage.changes if not change.inherited]

    def traced_target(self) -> TracedTarget:
        identities = {Identity(self.subject.path, self.subject.name)}
        for change in self.own_changes:
            identities.add(Identity(change.path, change.name))
            # The old name of an origin is that of the symbol that it was split or copied from.
            if not change.is_origin:
                old_path = change.old_path or change.path
                identities.add(Identity(old_path, change.old_name or change.name))
        if not self.subject.is_symbol:
            identities = {Identity(identity.path, "") for identity in identities}
        return TracedTarget(
            self.subject,
            sorted(identities),
            is_deleted=self.deletion is not None,
            has_gaps=bool(self.lineage.gaps) or not self.own_changes,
        )
