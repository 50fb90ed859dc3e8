"""All that was recorded about one change."""

from dataclasses import dataclass, field

from gitmem.git.commits import Commit
from gitmem.history.added_tests import AddedTest
from gitmem.history.changes import Change
from gitmem.history.citations import Citation
from gitmem.history.pull_requests import IssueReference, MergedBy
from gitmem.history.topic import Topic


@dataclass
class Evidence:
    """`Reasons` fills in the first fields at once, and the last three as it looks further."""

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
    citations: list[Citation] = field(default_factory=list)
    tests: list[AddedTest] = field(default_factory=list)
    # 1 for the change that explains the code best. A cosmetic change has none.
    rank: int | None = None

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
