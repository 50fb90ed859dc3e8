"""Name the release that first shipped a change. In a monorepo it is one of the code's own package.

Where no tag is surely that release, none is named.
"""

import os
import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.git.remotes import in_order_of_authority, parse_remote
from gitmem.git.repository import Repository
from gitmem.history.changes import Change
from gitmem.history.packages import Package, Packages, folders_above
from gitmem.history.releases import Releases
from gitmem.history.versions import Version, is_named_for_project, project_series, series_name

_DAY = 86_400
# Tagging may have begun late. So the first tag stands only for the commits of so long before it:
# longer if its number is one that projects start with.
_FIRST_TAG_REACH = 14 * _DAY
_FIRST_VERSION_REACH = 730 * _DAY
_FIRST_VERSIONS = ((0, 0, 1), (0, 1), (0, 1, 0), (1, 0), (1, 0, 0))
# Of a commit as a whole, so many files are looked at.
_MAX_FILES = 20


class Home(NamedTuple):
    """The file that held some code at one commit."""

    commit: str
    path: str


def homes_by_commit(changes: Sequence[Change]) -> dict[str, list[Home]]:
    """List where each change's code stood, and where it moved next. `changes` are newest first."""
    homes = {}
    # By the path that the code left.
    later: dict[str, list[Home]] = {}
    for change in changes:
        if change.commit and change.path:
            own = [Home(change.commit, change.path), *later.get(change.path, ())]
            homes[change.commit] = own
            if change.old_path not in ("", change.path):
                later[change.old_path] = own
    return homes


class Shipping:
    """Chooses among the releases that hold a commit."""

    def __init__(self, repository: Repository, releases: Releases) -> None:
        self._objects = repository.objects
        self._releases = releases
        self._packages = Packages(repository.objects)
        self._series = {version.series for version in releases.versions}
        # When each series began in this history.
        self._starts: dict[str, int] = {}
        for version in sorted(releases.related_versions(), key=lambda version: version.tag.time):
            self._starts.setdefault(version.series, version.tag.time)
        names = _project_names(repository)
        self._project = project_series(releases.versions, names)
        self._has_one_product = all(is_named_for_project(name, names) for name in self._series)

    def release_of(self, commit: Commit, homes: Sequence[Home] | None = None) -> str | None:
        """`homes` are where the code stood at this commit and after each later move.

        Without them the answer is for the whole commit, if its files agree on one.
        """
        if self._has_one_product:
            versions = {self._first(commit, self._project)}
        elif homes:
            versions = {self._follow(commit, homes)}
        else:
            paths = [file.path for file in commit.files[:_MAX_FILES]]
            versions = {self._follow(commit, [Home(commit.oid, path)]) for path in paths}
        names = [version.tag.name for version in versions if version]
        if len(names) == 1:
            return names[0]
        return None

    def is_other_release(self, release: str | None, numbers: tuple[int, ...]) -> bool:
        """Tell whether these numbers are those of another release in the same series."""
        versions = self._releases.versions
        own = next((version for version in versions if version.tag.name == release), None)
        if own is None or own.numbers[: len(numbers)] == numbers:
            return False
        siblings = [version.numbers for version in versions if version.series == own.series]
        return any(sibling[: len(numbers)] == numbers for sibling in siblings)

    def _follow(self, commit: Commit, homes: Sequence[Home]) -> Version | None:
        """Code that left a package before its next release was shipped by the one it went to."""
        for home in homes:
            version = self._first_for(commit, home)
            if version is None:
                continue
            if self._exists(version.tag.commit, home.path):
                return version
            if not self._exists(home.commit, home.path):  # this commit deleted it
                return version
        return None

    def _first_for(self, commit: Commit, home: Home) -> Version | None:
        package = self._packages.around(*home)
        series = self._own_series(home, package)
        if series is None and not (package and package.folder):
            return self._first(commit, self._project)
        if package and not package.folder and series in self._project:
            return self._first(commit, self._project)

        candidates = []
        if series is not None:
            candidates.append(self._first(commit, {series}))
        # The project's tags may have served the package, or have done so until it got its own.
        shared = self._first(commit, self._project)
        is_apart = series is not None and series not in self._project
        if shared and package and self._is_released_by(shared, package, is_apart=is_apart):
            candidates.append(shared)
        elif shared and is_apart and shared.tag.time < self._starts.get(series or "", 0):
            return None  # it may have gone out before the package had tags of its own
        return min(filter(None, candidates), key=lambda version: version.order, default=None)

    def _own_series(self, home: Home, package: Package | None) -> str | None:
        """Find the series that is named after a file's package, or else after its folder."""
        names = []
        if package:
            names = self._packages.series_names(home.commit, package)
        else:
            for folder in folders_above(home.path)[:-1]:
                names += [series_name(folder), series_name(posixpath.basename(folder))]
        for name in names:
            if name in self._series:
                return name
        if package and package.folder:
            return None
        # With no manifest to give the scope, `@acme/ui` is still the series of `packages/ui`.
        for series in sorted(self._series):
            if series.startswith("@") and posixpath.basename(series) in names:
                return series
        return None

    def _is_released_by(self, version: Version, package: Package, *, is_apart: bool) -> bool:
        """Tell whether a release of the project is one of a package inside it.

        A package `is_apart` if it has, or will have, a series of its own.
        """
        if stated := self._packages.version(version.tag.commit, package):
            return stated[:3] == version.numbers[:3]
        # It takes its version from the project, which a Go module cannot.
        return not (is_apart or package.is_go_module)

    def _first(self, commit: Commit, series: Collection[str]) -> Version | None:
        version = self._releases.first_holding(commit.oid, series)
        if version is None:
            return None
        reach = _FIRST_TAG_REACH
        if version.numbers in _FIRST_VERSIONS:
            reach = _FIRST_VERSION_REACH
        start = min(self._starts.get(name, version.tag.time) for name in series)
        if commit.time < start - reach:
            return None
        return version

    def _exists(self, commit: str, path: str) -> bool:
        return self._objects.describe(f"{commit}:{path}") is not None


def _project_names(repository: Repository) -> set[str]:
    for url in in_order_of_authority(repository.remote_urls()):
        if remote := parse_remote(url):
            return {series_name(posixpath.basename(remote.path))}
    return {series_name(os.path.basename(repository.root))}
