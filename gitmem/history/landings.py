"""How each commit landed: the merges that carried it in, and the first release that held it."""

import re
import threading
from collections.abc import Collection
from typing import NamedTuple

from gitmem.git.log import CommitGraph
from gitmem.git.repository import Repository
from gitmem.store.digest import digest
from gitmem.workspace import Workspace

_VERSION = re.compile(r"(.*?)(\d+(?:[._]\d+)+|(?<=^v)\d+)(.*)")
_PRERELEASE = re.compile(
    r"(?i)alpha|beta|rc|pre|dev|next|canary|snapshot|nightly|^[-._]?(?:[abm]|cr)\d"
)
_PLAIN_PREFIXES = ("", "v")
_MAX_NESTING = 4

# A commit's time, its id, then its parents.
_Rows = dict[str, list[str]]


class Landing(NamedTuple):
    # Innermost first, each with the number of commits on the branch that it merged.
    merges: list[tuple[str, int]]
    release: str | None


class Landings:
    def __init__(self, workspace: Workspace, tip: str) -> None:
        self._workspace = workspace
        self._tip = tip
        self._tags = workspace.repository.tags()
        shallow = sorted(workspace.repository.shallow_commits())
        self._key = "landings", tip, digest(self._tags, shallow)
        self._known = workspace.facts.memo(*self._key) or {}
        self._survey: _Survey | None = None

    @property
    def is_cold(self) -> bool:
        return not self._known

    def prefetch(self) -> "_Survey":
        if self._survey is None:
            self._survey = _Survey(self._workspace.repository, self._tip, self._tags)
            self._survey.start()
        return self._survey

    def close(self) -> None:
        if self._survey:
            self._survey.close()

    def of(self, commits: Collection[str]) -> dict[str, Landing]:
        if missing := [commit for commit in commits if commit not in self._known]:
            survey = self.prefetch()
            survey.join()
            self._known.update({commit: survey.landing(commit) for commit in missing})
            self._workspace.facts.keep_memo(*self._key, value=self._known)
        return {commit: Landing(*self._known[commit]) for commit in commits}


class _Survey(threading.Thread):
    """A pass over the whole history. It runs beside the lineage walk, which mostly waits."""

    def __init__(self, repository: Repository, tip: str, tags: list[tuple[str, str, int]]) -> None:
        super().__init__(daemon=True)
        self._graph = CommitGraph(repository, tip)
        self._tip = tip
        self._tags = tags
        self._releases: dict[str, str] = {}
        self._carriers: dict[str, tuple[str, int] | None] = {}

    def run(self) -> None:
        rows = self._graph.rows()
        self._releases = _first_releases(rows, _releases_in_order(rows, self._tags))
        self._carriers = _carriers(rows, self._tip)

    def close(self) -> None:
        self._graph.interrupt()
        self.join()
        self._graph.close()

    def landing(self, commit: str) -> Landing:
        release, carrier = self._releases.get(commit), self._carriers.get(commit)
        merges: list[tuple[str, int]] = []
        # A merge that shipped later than the commit only carried it on to another branch.
        while carrier and len(merges) < _MAX_NESTING and self._releases.get(carrier[0]) == release:
            merges.append(carrier)
            carrier = self._carriers.get(carrier[0])
        return Landing(merges, release)


def _releases_in_order(rows: _Rows, tags: list[tuple[str, str, int]]) -> list[tuple[str, str]]:
    """Tags that name a version: final releases by date, then pre-releases."""
    versions = [
        (bool(_PRERELEASE.search(parts[3])), int(rows[commit][0]), parts[1], name, commit)
        for name, commit, _ in tags
        if commit in rows and (parts := _VERSION.fullmatch(name))
    ]
    plain = [time for _, time, prefix, _, _ in versions if prefix in _PLAIN_PREFIXES]
    first, last = min(plain, default=0), max(plain, default=0)
    # Beside plain versions, `globset-0.4.1` is a part's release and not the project's.
    of_parts = {prefix for _, time, prefix, _, _ in versions if first < time <= last}
    return [
        (name, commit)
        for _, _, prefix, name, commit in sorted(versions)
        if prefix in _PLAIN_PREFIXES or prefix not in of_parts
    ]


def _first_releases(rows: _Rows, releases: list[tuple[str, str]]) -> dict[str, str]:
    first: dict[str, str] = {}
    for name, tagged in releases:
        unseen = [tagged]
        while unseen:
            commit = unseen.pop()
            if commit not in first and commit in rows:
                first[commit] = name
                unseen += rows[commit][2:]
    return first


def _carriers(rows: _Rows, tip: str) -> dict[str, tuple[str, int] | None]:
    """For each commit, the merge whose own branch holds it; None on the main line.

    The first merge that contains a commit is often only a branch catching up with another.
    Claiming each line of first parents before its side branches, oldest first, avoids those.
    """
    carriers: dict[str, tuple[str, int] | None] = {}
    branches = [(tip, "")]
    while branches:
        commit, merge = branches.pop()
        line = []
        while commit not in carriers and (row := rows.get(commit)):
            line.append(commit)
            if len(row) == 2:
                break
            commit = row[2]
            for side in row[3:]:
                branches.append((side, row[1]))
        carriers.update(dict.fromkeys(line, (merge, len(line)) if merge else None))
    return carriers
