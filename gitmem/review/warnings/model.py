"""The two kinds of warning. Their text is not yet redacted."""

from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

from gitmem.git.commits import Commit
from gitmem.memory.model import StoredMemory
from gitmem.review.warnings.edits import FileEdit

# An edit brings back what a commit undid, takes a commit back, or changes lines that it wrote.
CommitKind = Literal["reapplies", "undoes", "overwrites"]
REAPPLIES: Final = "reapplies"
UNDOES: Final = "undoes"
OVERWRITES: Final = "overwrites"

# A memory is about the lines, wrote them, or took out what the edit puts back.
Tie = Literal["about", "wrote", "removed"]
ABOUT: Final = "about"
WROTE: Final = "wrote"
REMOVED: Final = "removed"


class MemoryWarning(NamedTuple):
    """A note or a turn that bears on the lines of an edit."""

    stored: StoredMemory
    tie: Tie
    edit: FileEdit
    # In the old text. For new lines, the line above them.
    lines: list[int]
    # What it decided, and why.
    quote: str
    # Where that was said: here, or in an earlier turn if this one only said "yes, do it".
    quoted: StoredMemory


class CommitWarning(NamedTuple):
    """A commit whose work an edit would lose."""

    kind: CommitKind
    commit: Commit
    # The file's path in that commit.
    path: str
    edit: FileEdit
    # In the old text. It may be empty where the edit only adds lines.
    lines: list[int]
    # How much of what the commit did to the file goes, from 0 to 1.
    share: float
    # What its message says about these lines, beyond its subject.
    quote: str = ""
    # The commit that it undid, if it did.
    attempt: Commit | None = None
    # It only moved or repeated the lines.
    placed: bool = False
    # It says what went wrong without these lines. If not, it only tells what they were for, which
    # helps a reviewer but is not worth interrupting anyone for.
    is_pressing: bool = True
    # In the new text, the added lines that bring back what the commit took out.
    returning: Sequence[int] = ()


def runs_of(lines: list[int]) -> list[list[int]]:
    """Turn line numbers into the first and last of each run."""
    runs: list[list[int]] = []
    for line in sorted(lines):
        if runs and runs[-1][1] == line - 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return runs
