"""The history of a piece of code, as plain data that can be cached."""

from collections.abc import Collection
from typing import Any, Final, Literal, NamedTuple

from callgraph.classify import COSMETIC, ChangeKind

# Raise this when the same history would yield another lineage, or another trail.
LINEAGE_VERSION = 4

# It stands in for a commit's id where a change is not committed yet.
UNCOMMITTED = ""

# Why a history may not be whole.
Gap = Literal["shallow", "grafted", "missing-objects", "oversized", "unparsed"]
SHALLOW_GAP: Final = "shallow"
GRAFT_GAP: Final = "grafted"
MISSING_GAP: Final = "missing-objects"
OVERSIZED_GAP: Final = "oversized"
UNPARSED_GAP: Final = "unparsed"

Detail = Literal[
    "",
    "annotations",  # only type annotations changed
    "ignored",  # .git-blame-ignore-revs lists the commit
    "file",  # it moved with its whole file
    "scope",  # it moved with the class around it
    "extracted",  # it was split off another symbol
    "copied",
    "removed",  # and a later commit restored it
    "restored",
    "deleted",
]

# For one of today's lines: the commits that chose what it says, with their shares, largest first.
Credits = list[tuple[str, float]]


class Change(NamedTuple):
    """One commit's effect on one symbol, file or range of lines."""

    commit: str
    path: str
    name: str
    changes: list[ChangeKind]
    old_path: str = ""
    old_name: str = ""
    detail: Detail = ""
    # Digests of the code on each side, for noticing a change that undoes another.
    before: str = ""
    after: str = ""
    # The lines that tell most, each with its + or -.
    excerpt: tuple[str, ...] = ()
    # It changed some of the symbol's lines while they stood elsewhere.
    inherited: bool = False

    @property
    def cosmetic(self) -> bool:
        return COSMETIC.issuperset(self.changes)

    @property
    def is_origin(self) -> bool:
        return "introduced" in self.changes


class Lineage(NamedTuple):
    """The commits that changed some code."""

    # Newest first.
    changes: list[Change]
    gaps: list[Gap]

    @classmethod
    def from_json(cls, value: Any) -> "Lineage":
        rows, gaps = value
        changes = []
        for change in map(Change._make, rows):
            changes.append(change._replace(excerpt=tuple(change.excerpt)))
        return cls(changes, gaps)


def relocates(kinds: Collection[str], detail: str | None) -> bool:
    """Tell whether a change renamed or moved this very symbol, not a file or class around it."""
    if "renamed" in kinds:
        return True
    return "moved" in kinds and detail not in ("file", "scope")
