"""What the commit graph says of every commit: its merge, and the tags that come next after it."""

from bisect import bisect_right
from itertools import accumulate, chain, count, groupby
from typing import NamedTuple

from gitmem.git import commit_graph
from gitmem.git.commit_graph import Parents

# A survey knows a commit by so many digits of its id.
KEY_DIGITS = 14
_SAMPLE_SIZE = 2500


class Outcome(NamedTuple):
    """What a survey knows of one commit. The fields are empty where there is no such thing."""

    merge: str = ""
    branch_size: int = 0
    # The keys of the nearest tagged commits that hold it, with spaces between.
    tagged: str = ""
    is_imported: bool = False


class Tables(NamedTuple):
    """A survey as it is stored.

    Commits are listed branch by branch, where neighbours mostly fare alike. So all else is kept
    for runs of them, which is far quicker to make and to load than a row for each commit.
    """

    tip: str
    # The commits' keys, with spaces between.
    commits: str
    # For each branch: the position at which its commits end, and its merge.
    branch_ends: list[int]
    merges: list[str]
    # For each run of commits that have the same nearest tags: its end, and an index into `tagged`.
    run_ends: list[int]
    run_tags: list[int]
    # Each distinct `Outcome.tagged`.
    tagged: list[str]
    # The branches' commits that were made in another repository, by key.
    imported: list[str]
    # The history of the tagged commits alone. It tells which releases of any series hold a commit.
    tag_parents: Parents
    # Commits of the project's own, evenly spread over its history.
    sample: list[str]


def survey_history(parents: Parents, tip: str, tagged: set[str], *, is_whole: bool) -> Tables:
    """Unless the history `is_whole`, a commit without parents is not a start of one."""
    nearest = commit_graph.next_tagged(parents, tagged)
    tag_parents: Parents = {commit[:KEY_DIGITS]: [] for commit in tagged}
    for commit in tagged:
        for later in nearest.get(commit, ()):
            tag_parents[later[:KEY_DIGITS]].append(commit[:KEY_DIGITS])
        nearest[commit] = frozenset([commit])

    branches = commit_graph.branches_of(parents, tip)
    commits = list(chain.from_iterable(branch.commits for branch in branches))
    imported = set()
    if is_whole:
        imported = commit_graph.imported_commits(parents, branches)

    groups: dict[frozenset[str], int] = {}
    run_sizes = []
    run_tags = []
    for group, run in groupby(map(nearest.__getitem__, commits)):
        run_sizes.append(len(list(run)))
        run_tags.append(groups.setdefault(group, len(groups)))

    own = set(commits) - imported
    spread = list(parents)[:: len(parents) // _SAMPLE_SIZE + 1]
    return Tables(
        tip=tip,
        commits=" ".join([commit[:KEY_DIGITS] for commit in commits]),
        branch_ends=list(accumulate(len(branch.commits) for branch in branches)),
        merges=[branch.merge for branch in branches],
        run_ends=list(accumulate(run_sizes)),
        run_tags=run_tags,
        tagged=[" ".join(commit[:KEY_DIGITS] for commit in group) for group in groups],
        imported=[commit[:KEY_DIGITS] for commit in imported],
        tag_parents=tag_parents,
        sample=[commit for commit in spread if commit in own],
    )


class Survey:
    """Looks commits up in a survey's tables."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._imported = frozenset(tables.imported)
        self._positions = dict(zip(tables.commits.split(), count()))

    def outcome(self, commit: str) -> Outcome | None:
        """Returns None for a commit that is not in the tip's history."""
        key = commit[:KEY_DIGITS]
        position = self._positions.get(key)
        if position is None:
            return None
        tables = self.tables
        tagged = tables.tagged[tables.run_tags[bisect_right(tables.run_ends, position)]]
        branch = bisect_right(tables.branch_ends, position)
        if branch == 0:  # the main line
            return Outcome(tagged=tagged)
        size = tables.branch_ends[branch] - tables.branch_ends[branch - 1]
        return Outcome(tables.merges[branch], size, tagged, key in self._imported)

    def holds_for(self, tip: str, new_commits: Parents) -> bool:
        """Tell whether this survey is still true of the history that leads to another tip.

        It is if that history leaves this one's main line, unless it has also merged the rest of
        that line back in: then the line was a branch.
        """
        fork = tip
        while new_commits.get(fork):
            fork = new_commits[fork][0]
        if not self._has_on_main_line(fork):
            return False
        if fork == self.tables.tip:
            return True
        for parents in new_commits.values():
            for parent in parents:
                if parent != fork and parent not in new_commits and self._has_on_main_line(parent):
                    return False
        return True

    def _has_on_main_line(self, commit: str) -> bool:
        outcome = self.outcome(commit)
        return outcome is not None and not outcome.merge
