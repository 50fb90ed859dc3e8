"""What this package adds to the JSON of `why`. docs/reference/api.md describes each field."""

from typing import Final, Literal, NotRequired, TypedDict

from gitmem.history.report import WhyReport

# The `kind` of the `symbol` in an answer that is about commits, and not about code.
COMMITS: Final = "commits"

# What ties a commit to the target.
Tie = Literal["named", "merged", "cites"]


class Alternative(TypedDict):
    target: str
    # A line of code, or a commit's subject.
    text: str


class Chosen(TypedDict):
    """What a question, a link or a stack frame was taken to mean."""

    form: Literal["question", "link", "frame"]
    target: str
    # Why it may not be quite what was meant.
    note: str | None
    alternatives: list[Alternative]


class FileCount(TypedDict):
    path: str
    # None for a file that gitmem does not read, and past the first files of a wide commit.
    added: int | None
    removed: int | None


class Surviving(TypedDict):
    """Lines that a commit wrote, and that nobody has edited since."""

    path: str
    start_line: int
    end_line: int
    symbol: str | None


class CommitFate(TypedDict):
    commit: str
    tie: Tie
    in_history: bool
    files: list[FileCount]
    # None if they were not looked for, or the clone lacks what it takes.
    today: list[Surviving] | None


class AskedReport(WhyReport):
    """The whole answer of `why`."""

    # The labels of the discussions that could explain its leading change, and are not fetched.
    unfetched: list[str]
    chosen: NotRequired[Chosen]
    commits: NotRequired[list[CommitFate]]
    more_commits: NotRequired[int]
