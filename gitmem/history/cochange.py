"""Tell which files change together, or soon after one another."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from gitmem.git.commits import Commit, list_commits, read_commits
from gitmem.git.repository import Repository
from gitmem.git.snapshot import MEMORY_PATHS
from gitmem.history.renames import RenameMap, current_path_by_name, index_by_name
from gitmem.store.digest import digest
from gitmem.store.facts import Rename
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_WINDOW = 1500
# Habits change, so a file is judged by its latest commits.
_LATEST = 20
# A commit to more files than this says nothing about which belong together.
MAX_FILES = 20
# The same for commits that were read without rename detection, where a rename is two files.
_MAX_FILES_WITHOUT_RENAMES = 25
# "Soon" is the same author's next few commits, within a day.
_SOON_COMMITS = 3
SOON_SECONDS = 86_400


class ChangeSet(NamedTuple):
    """The files of one commit, by today's names."""

    commit: str
    together: frozenset[str]
    # Those, and what changed soon after.
    followers: frozenset[str]


class _RecentCommit(NamedTuple):
    # A digest, so that the cache holds no names.
    author: str
    time: int
    # Each path, with its old path if it was renamed and otherwise "".
    files: list[tuple[str, str]]


def _commits_from_json(stored: dict[str, Any]) -> dict[str, _RecentCommit]:
    return {oid: _RecentCommit._make(row) for oid, row in stored.items()}


_RECENT_COMMITS = Memo("recent commits", _commits_from_json)


class CoChanges:
    """The change sets of a repository's recent commits."""

    def __init__(
        self,
        workspace: Workspace,
        head: str,
        starts_work: Callable[[str], bool] = lambda _: False,
        without: Collection[str] = (),
    ) -> None:
        """A commit to a file that `starts_work` is new work, and so follows up no other.

        `without` are the commits whose follow-up is still to come.
        """
        recent = _read_recent_commits(workspace, head)
        self._change_sets = list(_recent_change_sets(recent, starts_work, without))

    def latest(self, concerns: Callable[[str], bool]) -> list[ChangeSet]:
        """Return the latest change sets that hold a file of concern, newest first."""
        latest = []
        for change_set in self._change_sets:
            if any(map(concerns, change_set.together)):
                latest.append(change_set)
                if len(latest) == _LATEST:
                    break
        return latest


def change_sets_of(
    commits: Iterable[Commit], present: Iterable[str], without: Collection[str]
) -> Iterator[ChangeSet]:
    """Yield the change sets of scattered commits, such as all those of one file.

    The renames between them are not known, so files are recognised by their names. Those that
    are not `present`, or that have a path in `without`, are left out.
    """
    by_name = index_by_name(present)
    for commit in commits:
        if len(commit.files) > _MAX_FILES_WITHOUT_RENAMES:
            continue
        paths = set()
        for change in commit.files:
            path = current_path_by_name(change.path, by_name)
            if path and path not in without and change.path not in without:
                paths.add(path)
        together = frozenset(paths)
        yield ChangeSet(commit.oid, together, together)


def count_companions(change_sets: Iterable[ChangeSet]) -> Counter[str]:
    """Count, for each file, the commits among these that changed it."""
    counts: Counter[str] = Counter()
    for change_set in change_sets:
        counts.update(change_set.together)
    return counts


def confidence_bound(support: int, trials: int) -> float:
    """Return Wilson's lower bound, at one standard error: 3 of 4 is weaker than 15 of 20."""
    spread = math.sqrt(support * (trials - support) / trials + 0.25)
    return (support + 0.5 - spread) / (trials + 1)


def _recent_change_sets(
    newest_first: dict[str, _RecentCommit],
    starts_work: Callable[[str], bool],
    without: Collection[str],
) -> Iterator[ChangeSet]:
    renames = RenameMap()
    # By author: the time and the files of each later commit that may be a follow-up.
    later_commits: dict[str, list[tuple[int, frozenset[str]]]] = {}
    for age, (oid, commit) in enumerate(newest_first.items()):
        edited = []
        for path, old_path in commit.files:
            if old_path:
                renames.add_older(Rename(path, oid, old_path, -age))
            else:
                edited.append(renames.current_path(path, -age))
        if len(commit.files) > MAX_FILES or oid in without:
            continue

        together = followers = frozenset(edited)
        later = later_commits.setdefault(commit.author, [])
        for time, paths in later[-_SOON_COMMITS:]:
            if time - commit.time <= SOON_SECONDS:
                followers |= paths
        yield ChangeSet(oid, together, followers)

        if any(map(starts_work, together)):
            later.clear()
        else:
            later.append((commit.time, together))


def _read_recent_commits(workspace: Workspace, head: str) -> dict[str, _RecentCommit]:
    """Return them newest first. They are cached, so that later only new commits are read."""
    repository = workspace.repository
    oids = _list_window(repository, head)
    key = digest(sorted(repository.shallow_commits()))
    known = _RECENT_COMMITS.get(workspace.facts, key) or {}
    unread = [oid for oid in oids if oid not in known]
    for commit in read_commits(repository, unread, blobs=False):
        if not commit.lacks:
            known[commit.oid] = _summarise(commit)
    recent = {oid: known[oid] for oid in oids if oid in known}
    if unread:
        _RECENT_COMMITS.put(workspace.facts, key, value=recent)
    return recent


def _list_window(repository: Repository, head: str) -> list[str]:
    """List the latest commits, each before its parents.

    For that order git reads the whole history, unless it is given a date to stop at.
    """
    options = ["--no-merges", head]
    in_order = [f"-{_WINDOW}", "--date-order", *options]
    well_beyond = list_commits(repository, "-1", f"--skip={2 * _WINDOW}", "--timestamp", *options)
    if well_beyond:
        seconds, _ = well_beyond
        oids = list_commits(repository, f"--max-age={seconds}", *in_order)
        if len(oids) == _WINDOW:  # a commit with a wrong date may have ended it early
            return oids
    return list_commits(repository, *in_order)


def _summarise(commit: Commit) -> _RecentCommit:
    files = []
    for change in commit.files:
        if change.path.startswith(MEMORY_PATHS):
            continue
        if change.status == "R":
            files.append((change.path, change.old_path))
        else:
            files.append((change.path, ""))
    return _RecentCommit(digest(commit.author)[:8], commit.time, files)
