"""How each commit landed: the merges that carried it in, and the first release that held it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gitmem.git.log import CommitGraph
from gitmem.index.state import digest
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
        self._graph: CommitGraph | None = None

    def prefetch(self) -> CommitGraph:
        if self._graph is None:
            self._graph = CommitGraph(self._workspace.repository, self._tip)
        return self._graph

    def close(self) -> None:
        if self._graph:
            self._graph.close()

    def of(self, commits: Collection[str]) -> dict[str, Landing]:
        facts = self._workspace.facts
        known = facts.memo(*self._key) or {}
        if missing := [commit for commit in commits if commit not in known]:
            known.update(_find(self.prefetch().rows(), self._tip, self._tags, missing))
            facts.keep_memo(*self._key, value=known)
        return {commit: Landing(*known[commit]) for commit in commits}


def _find(
    rows: _Rows, tip: str, tags: list[tuple[str, str, int]], commits: list[str]
) -> dict[str, Landing]:
    releases = _first_releases(rows, _releases_in_order(rows, tags))
    carriers = _carriers(rows, tip)
    found = {}
    for commit in commits:
        merges: list[tuple[str, int]] = []
        carrier = carriers.get(commit)
        # A merge that shipped later than the commit only carried it on to another branch.
        while (
            carrier
            and len(merges) < _MAX_NESTING
            and releases.get(carrier[0]) == releases.get(commit)
        ):
            merges.append(carrier)
            carrier = carriers.get(carrier[0])
        found[commit] = Landing(merges, releases.get(commit))
    return found


def _releases_in_order(rows: _Rows, tags: list[tuple[str, str, int]]) -> list[tuple[str, str]]:
    """Tags that name a version: final releases by date, then pre-releases."""
    versions = [
        (bool(_PRERELEASE.search(parts[3])), int(rows[commit][0]), parts[1], name, commit)
        for name, commit, _ in tags
        if commit in rows and (parts := _VERSION.fullmatch(name))
    ]
    plain = [time for _, time, prefix, _, _ in versions if prefix in _PLAIN_PREFIXES]
    first, last = min(plain, default=0), max(plain, default=0)
    return [
        (name, commit)
        for _, time, prefix, name, commit in sorted(versions)
        # Beside plain versions, `globset-0.4.1` is a part's release and not the project's.
        if prefix in _PLAIN_PREFIXES or not first <= time <= last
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
