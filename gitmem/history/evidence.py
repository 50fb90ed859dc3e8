"""All that was recorded about one change."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.history.added_tests import AddedTest
from gitmem.history.changes import Change
from gitmem.history.citations import Citation
from gitmem.history.discussions.remarks import Remark
from gitmem.history.messages import mentions_fix
from gitmem.history.notes.reading import Note
from gitmem.history.pull_requests import IssueReference, MergedBy
from gitmem.history.quotes import gives_reason, reason_in
from gitmem.history.topic import Breadth, Topic


class RelatedQuote(NamedTuple):
    """What another commit of the same pull request says about the code."""

    commit: str
    text: str


@dataclass
class Evidence:
    """`Reasons` fills in the first fields at once, and the others as it looks further."""

    change: Change
    commit: Commit
    subject: str
    # The code that it is shown for, and the sentences of its message's body about that code.
    topic: Topic
    reason: str
    files_changed: int
    merge: MergedBy | None
    references: list[IssueReference]
    # The first release that held it.
    release: str | None
    # How many commits its merge brought in. 0 if it has none.
    pull_size: int = 0
    citations: list[Citation] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    tests: list[AddedTest] = field(default_factory=list)
    related: RelatedQuote | None = None
    # What was said of this code on the forge, the best first.
    remarks: list[Remark] = field(default_factory=list)
    # 1 for the change that explains the code best. A cosmetic change has none.
    rank: int | None = None
    # The later commit that rewrote what this one wrote, so that its reason may no longer hold.
    replaced_by: str | None = None

    @property
    def merge_commit(self) -> str | None:
        if self.merge is None:
            return None
        return self.merge.commit

    @property
    def pull_label(self) -> str | None:
        if self.merge is None:
            return None
        return self.merge.label


def related_quote(evidence: Evidence, siblings: Sequence[Commit]) -> RelatedQuote | None:
    """Where a commit gives no reason, look for one in the other commits of its pull request."""
    if evidence.reason or not evidence.topic.is_known:
        return None
    for sibling in siblings:
        # It is about another step, unless it all but names this code.
        text = reason_in(sibling.body, sibling.subject, evidence.topic, Breadth.SWEEPING)
        if gives_reason(text) or mentions_fix(text):
            return RelatedQuote(sibling.oid, text)
    return None
