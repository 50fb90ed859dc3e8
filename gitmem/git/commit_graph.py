"""Read from the commit graph which merge carried each commit, and which tags come next after it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

# A history with fewer commits than this was only a start, into which the project was merged.
_ESTABLISHED = 10

# Each commit stands before its parents.
Parents = dict[str, list[str]]


class MergedBranch(NamedTuple):
    merge: str
    # The number of commits on the branch.
    size: int


def next_tagged(parents: Parents, tagged: Collection[str]) -> dict[str, frozenset[str]]:
    """Map each commit to the tagged commits that lead to it with no other one in between."""
    nearest: dict[str, frozenset[str]] = {}
    nothing: frozenset[str] = frozenset()
    for commit, own_parents in parents.items():
        passed_on = nearest.setdefault(commit, nothing)
        if commit in tagged:
            passed_on = frozenset([commit])
        for parent in own_parents:
            known = nearest.setdefault(parent, passed_on)
            if known is not passed_on and not passed_on <= known:
                nearest[parent] = known | passed_on
    return nearest


def first_holders(parents: Parents, tips: Iterable[str]) -> dict[str, int]:
    """Map each commit to the position of the first of the tips that holds it."""
    first: dict[str, int] = {}
    for position, tip in enumerate(tips):
        pending = [tip]
        while pending:
            commit = pending.pop()
            if commit not in first and commit in parents:
                first[commit] = position
                pending += parents[commit]
    return first


def imported_commits(parents: Parents, branch_of: dict[str, MergedBranch | None]) -> set[str]:
    """Find the commits of other repositories, whose histories were merged into this one."""
    sides = []
    for commit, branch in branch_of.items():
        if branch and not parents[commit]:
            own, *others = parents[branch.merge]
            if _has_ancestors(parents, own, _ESTABLISHED):
                sides += others
    imported: set[str] = set()
    while sides:
        commit = sides.pop()
        if branch_of.get(commit) and commit not in imported:
            imported.add(commit)
            sides += parents[commit]
    return imported


def _has_ancestors(parents: Parents, commit: str, count: int) -> bool:
    for _ in range(count):
        if not parents.get(commit):
            return False
        commit = parents[commit][0]
    return True


def merged_branches(parents: Parents, tip: str) -> dict[str, MergedBranch | None]:
    """Map each commit to the merge whose own branch holds it, or to None on the main line.

    The first merge that contains a commit is often only a branch catching up with another.
    Claiming each line of first parents before its side branches, oldest first, avoids those.
    """
    branch_of: dict[str, MergedBranch | None] = {}
    pending = [(tip, "")]
    while pending:
        commit, merge = pending.pop()
        first_parents = []
        while commit in parents and commit not in branch_of:
            first_parents.append(commit)
            own_parents = parents[commit]
            if not own_parents:
                break
            for side in own_parents[1:]:
                pending.append((side, commit))
            commit = own_parents[0]
        branch = None
        if merge:
            branch = MergedBranch(merge, len(first_parents))
        branch_of.update(dict.fromkeys(first_parents, branch))
    return branch_of
