"""The answer to `why --diff`, as JSON has it. docs/reference/review.md describes each field."""

from typing import Literal, TypedDict

from callgraph.resolution import Certainty
from gitmem.graph.report import Caller, NamedIn, Place
from gitmem.history.report import ChangeReport
from gitmem.memory.reports import MemoryReport
from gitmem.review.warnings.model import Tie


class Touched(Place):
    # Some of: added, removed, renamed, moved, signature, body.
    changes: list[str]
    old_symbol: str | None
    old_path: str | None


class Reversal(TypedDict):
    # The change brings back what a revert had removed, or takes back a fix.
    kind: Literal["reapplies", "undoes"]
    path: str
    # How much of what `change` did to that file is taken back, from 0 to 1.
    share: float
    # The revert or fix that is undone, and the attempt that the revert had removed.
    change: ChangeReport
    attempt: ChangeReport | None
    # As in `Overwritten`.
    new_lines: list[list[int]]
    pressing: bool


class Overwritten(TypedDict):
    # Names and line numbers are those from before the change.
    symbol: str | None
    path: str
    lines: list[list[int]]
    code: str
    # The commit did not write the lines, but moved or repeated them.
    placed: bool
    change: ChangeReport
    # Where the edit shows after the change: on the lines in their place, or on one beside it.
    new_path: str
    new_lines: list[list[int]]
    # The commit says what went wrong without these lines, and not only what they were for.
    pressing: bool


class Decided(TypedDict):
    """A note or a turn on lines that the change alters."""

    # As it stood before the change.
    memory: MemoryReport
    # It is about the lines, wrote them, or removed what the change puts back.
    tie: Tie
    # It is a rule, a decision or a lesson, which the change may break but does not outdate.
    binding: bool
    quote: str
    # Its own id, or that of an earlier turn if this one only said "yes, do it".
    quoted_from: str
    # As in `Overwritten`. For added lines, `lines` has the one above and `code` is empty.
    symbol: str | None
    path: str
    lines: list[list[int]]
    code: str
    new_path: str
    new_lines: list[list[int]]


class Use(Place):
    text: str


class Breakage(TypedDict):
    symbol: str
    path: str
    problem: str
    uses: list[Use]


class Reach(TypedDict):
    symbol: str
    path: str
    callers: list[Caller]


class AffectedTest(Place):
    reaches: str
    distance: int
    # "possible" if any call on the way is.
    certainty: Certainty


class Missing(TypedDict):
    path: str
    # It changed in `support` of the last `commits` that changed this file of the diff.
    changes_with: str
    support: int
    commits: int
    confidence: float


class LeftOut(TypedDict):
    """How many were not looked at, for the sake of time."""

    files: int
    histories: int
    callers: int


class FileWarnings(TypedDict):
    """The parts of a `DiffReport` that an editor shows in one file."""

    reversals: list[Reversal]
    overwritten: list[Overwritten]
    decisions: list[Decided]


class DiffReport(TypedDict):
    # Null before the first commit, and for what is not committed.
    base: str | None
    head: str | None
    staged: bool
    files: int
    symbols: list[Touched]
    reversals: list[Reversal]
    overwritten: list[Overwritten]
    decisions: list[Decided]
    memories: list[MemoryReport]
    broken: list[Breakage]
    still_named_in: list[NamedIn]
    callers: list[Reach]
    named_in: list[NamedIn]
    tests: list[AffectedTest]
    missing: list[Missing]
    left_out: LeftOut
    warnings: list[str]
