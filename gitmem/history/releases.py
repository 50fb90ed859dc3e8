"""Tell how each commit landed: the merges that carried it in, and the releases that hold it.

Finding out takes a survey of the whole history. Its result is cached, and afterwards only the
commits made since are surveyed.
"""

import threading
from collections.abc import Collection
from typing import NamedTuple

from gitmem.git import commit_graph
from gitmem.git.commit_graph import MergedBranch, Parents
from gitmem.git.commits import list_commits
from gitmem.git.log import CommitGraph
from gitmem.git.process import GitFailed
from gitmem.git.repository import Repository
from gitmem.history.versions import Version, versions_in_order
from gitmem.log import log_failure
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_MAX_NESTING = 4
_MAX_COMMITS_SINCE = 2000
_MAX_TAGS_SINCE = 200
# A survey knows a commit by so many digits of its id.
_KEY_DIGITS = 14
_SAMPLE_SIZE = 2500


class Landing(NamedTuple):
    # Innermost first.
    merges: list[MergedBranch]
    # It was made in another repository, whose history was merged into this one.
    is_imported: bool


class _Outcome(NamedTuple):
    """What a survey knows of one commit. The fields are empty where there is no such thing."""

    merge: str = ""
    branch_size: int = 0
    # The nearest tagged commits that hold it, by the start of their ids, with spaces between.
    tagged: str = ""
    is_imported: bool = False


class _Survey(NamedTuple):
    """Every commit's outcome, in a form that loads in milliseconds however long the history is."""

    tip: str
    # The fields of each distinct `_Outcome`, with an index into `tagged` for that field.
    outcomes: list[tuple[str, int, int, bool]]
    tagged: list[str]
    # By a commit's first two digits: " <its next digits><index of its outcome>" for each.
    shards: dict[str, str]
    # The history of the tagged commits alone. It tells which releases of any series hold a commit.
    tag_parents: Parents
    # Commits of the project's own, evenly spread over its history.
    sample: list[str]

    @classmethod
    def of(cls, parents: Parents, tip: str, tagged: set[str], *, is_whole: bool) -> "_Survey":
        """Unless the history `is_whole`, a commit without parents is not a start of one."""
        nearest = commit_graph.next_tagged(parents, tagged)
        tag_parents: Parents = {commit[:_KEY_DIGITS]: [] for commit in tagged}
        for commit in tagged:
            for later in nearest.get(commit, ()):
                tag_parents[later[:_KEY_DIGITS]].append(commit[:_KEY_DIGITS])
            nearest[commit] = frozenset([commit])

        branch_of = commit_graph.merged_branches(parents, tip)
        imported = set()
        if is_whole:
            imported = commit_graph.imported_commits(parents, branch_of)
        groups: dict[frozenset[str], int] = {}
        outcomes: dict[tuple[str, int, int, bool], int] = {}
        shards: dict[str, list[str]] = {}
        for commit, branch in branch_of.items():
            merge, size = branch or ("", 0)
            group = groups.setdefault(nearest[commit], len(groups))
            index = outcomes.setdefault((merge, size, group, commit in imported), len(outcomes))
            shards.setdefault(commit[:2], [""]).append(f"{commit[2:_KEY_DIGITS]}{index}")

        spread = list(parents)[:: len(parents) // _SAMPLE_SIZE + 1]
        return cls(
            tip,
            list(outcomes),
            [" ".join(commit[:_KEY_DIGITS] for commit in group) for group in groups],
            {key: " ".join(rows) for key, rows in shards.items()},
            tag_parents,
            [commit for commit in spread if commit in branch_of and commit not in imported],
        )

    def outcome(self, commit: str) -> _Outcome | None:
        shard = self.shards.get(commit[:2], "")
        _, key, rest = shard.partition(f" {commit[2:_KEY_DIGITS]}")
        if not key:
            return None
        index = int(rest.partition(" ")[0])
        merge, size, group, is_imported = self.outcomes[index]
        return _Outcome(merge, size, self.tagged[group], is_imported)

    def has_on_main_line(self, commit: str) -> bool:
        outcome = self.outcome(commit)
        return outcome is not None and not outcome.merge

    def holds_for(self, tip: str, new_commits: Parents) -> bool:
        """Tell whether this survey is still true of the history that leads to another tip.

        It is if that history leaves this one's main line, unless it has also merged the rest of
        that line back in: then the line was a branch.
        """
        fork = tip
        while new_commits.get(fork):
            fork = new_commits[fork][0]
        if not self.has_on_main_line(fork):
            return False
        if fork == self.tip:
            return True
        for parents in new_commits.values():
            for parent in parents:
                if parent != fork and parent not in new_commits and self.has_on_main_line(parent):
                    return False
        return True


_SURVEY = Memo("releases", _Survey._make, version=2)


class _RunningSurvey(NamedTuple):
    graph: CommitGraph
    thread: threading.Thread


class Releases:
    """Tells how commits landed. Close it after use.

    A whole survey starts at once, in a thread, beside the lineage walk, which mostly waits.
    """

    def __init__(self, workspace: Workspace, tip: str) -> None:
        repository = workspace.repository
        self.facts = workspace.facts
        self.versions = versions_in_order(repository.tags())
        self._tagged = {version.tag.commit for version in self.versions}
        self._all_series = frozenset(version.series for version in self.versions)
        # For some series: their versions, and the position of the first that holds a tagged commit.
        self._firsts: dict[frozenset[str], tuple[list[Version], dict[str, int]]] = {}
        shallow = sorted(repository.shallow_commits())
        self._is_whole = not shallow
        self._key = digest(sorted(self._tagged), shallow)
        # The newest first.
        self._surveys = self._extend_cached(repository, tip)
        self._running: _RunningSurvey | None = None
        self._has_waited = False
        if not self._surveys:
            graph = CommitGraph(repository, tip, "--tags")
            thread = threading.Thread(target=self._survey_all, args=(graph, tip), daemon=True)
            self._running = _RunningSurvey(graph, thread)
            thread.start()

    @property
    def is_cold(self) -> bool:
        """Whether the cache had no survey that would do."""
        return self._running is not None

    @property
    def has_failed(self) -> bool:
        """Whether `of` had to answer without a survey, as if nothing was merged or released."""
        return not self._surveys

    def _extend_cached(self, repository: Repository, tip: str) -> list[_Survey]:
        """Return the cached survey and one of the commits since, or none if that will not do."""
        cached = _SURVEY.get(self.facts, self._key)
        if cached is None:
            return []
        if cached.tip == tip:
            return [cached]
        new_commits = self._read_commits_since(repository, cached.tip, tip)
        if new_commits is None or not cached.holds_for(tip, new_commits):
            return []
        return [_Survey.of(new_commits, tip, self._tagged, is_whole=self._is_whole), cached]

    def _read_commits_since(self, repository: Repository, old_tip: str, tip: str) -> Parents | None:
        """Returns None if they are too many, or git cannot list them."""
        revisions = [tip, f"^{old_tip}"]
        try:
            listing = list_commits(repository, "--timestamp", *revisions)
        except GitFailed:  # the old tip was rewritten and collected
            return None
        times = [int(time) for time in listing[::2]]
        if len(times) > _MAX_COMMITS_SINCE:
            return None
        tags = set()
        if times:
            # Older tags cannot hold these commits, and would make git walk all the way back.
            oldest = min(times)
            tags = {each.tag.commit for each in self.versions if each.tag.time >= oldest}
        if len(tags) > _MAX_TAGS_SINCE:
            return None
        graph = CommitGraph(repository, *revisions, *tags)
        parents = graph.parents()
        graph.close()
        return parents

    def _survey_all(self, graph: CommitGraph, tip: str) -> None:
        if parents := graph.parents():
            self._surveys = [_Survey.of(parents, tip, self._tagged, is_whole=self._is_whole)]

    def close(self) -> None:
        """Stop the survey. One that is done is kept even if unused, as after a mistyped name."""
        if self._running:
            self._running.graph.interrupt()
            self._running.thread.join()
            self._running.graph.close()
            if self._surveys:
                self._wait()

    def of(self, commits: Collection[str]) -> dict[str, Landing]:
        """Tell how each commit landed."""
        self._wait()
        return {commit: self._landing(commit) for commit in commits}

    def first_holding(self, commit: str, series: Collection[str]) -> Version | None:
        """Find the first release of some series that holds a commit."""
        self._wait()
        if self.has_failed:
            return None
        key = frozenset(series)
        if key not in self._firsts:
            own = [version for version in self.versions if version.series in key]
            tips = [version.tag.commit[:_KEY_DIGITS] for version in own]
            self._firsts[key] = own, commit_graph.first_holders(self._surveys[-1].tag_parents, tips)
        versions, first = self._firsts[key]
        nearest = self._outcome(commit).tagged.split()
        positions = [first[tagged] for tagged in nearest if tagged in first]
        if not positions:
            return None
        return versions[min(positions)]

    def related_versions(self) -> list[Version]:
        """List the versions, without those whose history is apart from this one.

        A conversion from another system often leaves its old tags so.
        """
        self._wait()
        nearest = {
            tagged for each in self._surveys for group in each.tagged for tagged in group.split()
        }
        return [each for each in self.versions if each.tag.commit[:_KEY_DIGITS] in nearest]

    def sample(self) -> list[str]:
        """List commits that are spread over the history, as it was when it was surveyed whole."""
        self._wait()
        if self.has_failed:
            return []
        return self._surveys[-1].sample

    def _wait(self) -> None:
        """Wait for a running survey, and cache it."""
        if self._running and not self._has_waited:
            self._running.thread.join()
            self._has_waited = True
            if self.has_failed:
                log_failure("surveying merges and releases", "git rev-list --tags failed")
            for survey in self._surveys:
                _SURVEY.put(self.facts, self._key, value=survey)

    def _outcome(self, commit: str) -> _Outcome:
        for survey in self._surveys:
            if outcome := survey.outcome(commit):
                return outcome
        return _Outcome()

    def _landing(self, commit: str) -> Landing:
        own = outcome = self._outcome(commit)
        release = self.first_holding(commit, self._all_series)
        merges: list[MergedBranch] = []
        while outcome.merge and len(merges) < _MAX_NESTING:
            if self.first_holding(outcome.merge, self._all_series) != release:
                break  # it shipped later, so it only carried the commit on to another branch
            outer = self._outcome(outcome.merge)
            if outer.is_imported != own.is_imported:
                break  # it took in a whole repository
            merges.append(MergedBranch(outcome.merge, outcome.branch_size))
            outcome = outer
        return Landing(merges, own.is_imported)
