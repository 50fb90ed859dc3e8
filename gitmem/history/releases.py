"""Tell how each commit landed: the merges that carried it in, and the releases that hold it.

Finding out takes a survey of the whole history. Its result is cached, and afterwards only the
commits made since are surveyed.
"""

import contextlib
import threading
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.forge.finding import find_forge
from gitmem.git import commit_graph
from gitmem.git.commit_graph import Parents
from gitmem.git.commits import list_commits, read_messages
from gitmem.git.log import CommitGraph
from gitmem.git.process import GitFailed
from gitmem.git.repository import Repository
from gitmem.history.numbering import Numbering
from gitmem.history.survey import KEY_DIGITS, Outcome, Survey, Tables, survey_history
from gitmem.history.versions import Version, versions_in_order
from gitmem.log import log_failure
from gitmem.store.digest import digest
from gitmem.store.facts import Facts
from gitmem.store.memo import Memo

_MAX_NESTING = 4
_MAX_COMMITS_SINCE = 2000
_MAX_TAGS_SINCE = 200


class MergedBranch(NamedTuple):
    merge: str
    # The number of commits on the branch.
    size: int


class Landing(NamedTuple):
    # Innermost first.
    merges: list[MergedBranch]
    # It was made in another repository, whose history was merged into this one.
    is_imported: bool


_SURVEY = Memo("releases", Tables._make, version=3)
_NUMBERING = Memo("numbering", Numbering._make, version=2)


class _RunningSurvey(NamedTuple):
    graph: CommitGraph
    thread: threading.Thread


class Releases:
    """Tells how commits landed. Close it after use.

    A whole survey starts at once, in a thread, beside the lineage walk, which mostly waits.
    """

    def __init__(self, facts: Facts, repository: Repository, tip: str) -> None:
        self._facts = facts
        self._repository = repository
        self.forge = find_forge(repository)
        self.versions = versions_in_order(repository.tags())
        self._tagged = {version.tag.commit for version in self.versions}
        self._all_series = frozenset(version.series for version in self.versions)
        # For some series: their versions, and the position of the first that holds a tagged commit.
        self._firsts: dict[frozenset[str], tuple[list[Version], dict[str, int]]] = {}
        shallow = sorted(repository.shallow_commits())
        self._is_whole = not shallow
        self._key = digest(sorted(self._tagged), shallow)
        # The newest first.
        self._surveys = self._extend_cached(tip)
        self._running: _RunningSurvey | None = None
        self._survey_ended = threading.Event()
        self._has_waited = False
        self._new_numbering: Numbering | None = None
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

    def _extend_cached(self, tip: str) -> list[Survey]:
        """Return the cached survey and one of the commits since, or none if that will not do."""
        tables = _SURVEY.get(self._facts, self._key)
        if tables is None:
            return []
        cached = Survey(tables)
        if tables.tip == tip:
            return [cached]
        new_commits = self._read_commits_since(tables.tip, tip)
        if new_commits is None or not cached.holds_for(tip, new_commits):
            return []
        return [self._survey(new_commits, tip), cached]

    def _read_commits_since(self, old_tip: str, tip: str) -> Parents | None:
        """Returns None if they are too many, or git cannot list them."""
        revisions = [tip, f"^{old_tip}"]
        try:
            listing = list_commits(self._repository, "--timestamp", *revisions)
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
        graph = CommitGraph(self._repository, *revisions, *tags)
        parents = graph.parents()
        graph.close()
        return parents

    def _survey_all(self, graph: CommitGraph, tip: str) -> None:
        try:
            if parents := graph.parents():
                self._surveys = [self._survey(parents, tip)]
        finally:
            self._survey_ended.set()
        # Nearly every answer needs this next. If it fails, `numbering` tries again and can say so.
        with contextlib.suppress(GitmemError):
            self._new_numbering = self._read_numbering()

    def _survey(self, parents: Parents, tip: str) -> Survey:
        return Survey(survey_history(parents, tip, self._tagged, is_whole=self._is_whole))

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
            tips = [version.tag.commit[:KEY_DIGITS] for version in own]
            tag_parents = self._surveys[-1].tables.tag_parents
            self._firsts[key] = own, commit_graph.first_holders(tag_parents, tips)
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
        groups = [group for survey in self._surveys for group in survey.tables.tagged]
        nearest = {tagged for group in groups for tagged in group.split()}
        return [each for each in self.versions if each.tag.commit[:KEY_DIGITS] in nearest]

    @cached_property
    def numbering(self) -> Numbering:
        """What the survey's sample of messages shows of the forge's numbers."""
        self._wait()
        key = digest(self._sample(), self.forge)
        numbering = _NUMBERING.get(self._facts, key)
        if numbering is None:
            if self._running:
                self._running.thread.join()
            numbering = self._new_numbering or self._read_numbering()
            _NUMBERING.put(self._facts, key, value=numbering)
        return numbering

    def _read_numbering(self) -> Numbering:
        return Numbering.of(read_messages(self._repository, self._sample()), self.forge)

    def _sample(self) -> list[str]:
        """List commits that are spread over the history, as it was when it was surveyed whole."""
        if self.has_failed:
            return []
        return self._surveys[-1].tables.sample

    def _wait(self) -> None:
        """Wait for a running survey, and cache it."""
        if self._running and not self._has_waited:
            self._survey_ended.wait()
            self._has_waited = True
            if self.has_failed:
                log_failure("surveying merges and releases", "git rev-list --tags failed")
            for survey in self._surveys:
                _SURVEY.put(self._facts, self._key, value=survey.tables)

    def _outcome(self, commit: str) -> Outcome:
        for survey in self._surveys:
            if outcome := survey.outcome(commit):
                return outcome
        return Outcome()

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
