"""Read from the commit graph which merge carried each commit, and which tags come next after it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

# A history with fewer commits than this was only a start, into which the project was merged.
_ESTABLISHED = 10

# The newest commit comes first.
Parents = dict[str, list[str]]


class Branch(NamedTuple):
    """A line of first parents."""

    # The merge that took it in, or "" for the main line.
    merge: str
    # The newest first.
    commits: list[str]


def next_tagged(parents: Parents, tagged: Collection[str]) -> dict[str, frozenset[str]]:
    """Map each commit to the tagged commits that lead to it with no other one in between."""
    nearest: dict[str, frozenset[str]] = {}
    nothing: frozenset[str] = frozenset()
    # Wrong clocks can put a parent before its child, so one whose tags grow is visited again.
    visits = list(parents)
    for commit in visits:
        passed_on = nearest.setdefault(commit, nothing)
        if commit in tagged:
            passed_on = frozenset([commit])
        for parent in parents.get(commit, ()):
            known = nearest.setdefault(parent, passed_on)
            if known is not passed_on and not passed_on <= known:
                nearest[parent] = known | passed_on
                visits.append(parent)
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


def imported_commits(parents: Parents, branches: Sequence[Branch]) -> set[str]:
    """Find the commits of other repositories, whose histories were merged into this one."""
    sides = []
    for branch in branches:
        if branch.merge and not parents[branch.commits[-1]]:
            own, *others = parents[branch.merge]
            if _has_ancestors(parents, own, _ESTABLISHED):
                sides += others
    if not sides:
        return set()
    main_line = set(branches[0].commits)
    imported: set[str] = set()
    while sides:
        commit = sides.pop()
        if commit in parents and commit not in main_line and commit not in imported:
            imported.add(commit)
            sides += parents[commit]
    return imported


def _has_ancestors(parents: Parents, commit: str, count: int) -> bool:
    for _ in range(count):
        if not parents.get(commit):
            return False
        commit = parents[commit][0]
    return True


def branches_of(parents: Parents, tip: str) -> list[Branch]:
    """Share out the tip's history among the main line, which comes first, and merged branches.

    The first merge that contains a commit is often only a branch catching up with another.
    Claiming each line of first parents before its side branches, oldest first, avoids those.
    """
    branches = []
    unclaimed = dict(parents)
    pending = [("", tip)]
    while pending:
        merge, commit = pending.pop()
        commits = []
        while (own_parents := unclaimed.pop(commit, None)) is not None:
            commits.append(commit)
            if len(own_parents) > 1:
                for side in own_parents[1:]:
                    pending.append((commit, side))
            elif not own_parents:
                break
            commit = own_parents[0]
        if commits or not merge:
            branches.append(Branch(merge, commits))
    return branches
