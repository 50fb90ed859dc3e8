"""Tell which tags name a release, and sort them into series: the project's, and each package's."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from gitmem.git.repository import Tag

_VERSION = re.compile(r"(.*?)(\d+(?:[._]\d+)+|(?<=^v)\d+)(.*)")
_PRERELEASE = re.compile(
    r"(?i)alpha|beta|rc|pre|dev|next|canary|snapshot|nightly|^[-._]?(?:[abm]|cr)\d"
)
# What may follow a final release's number. `1.2.x` and `1.2-branchpoint` mark something else.
_FINAL = re.compile(r"(?i)|[a-w]|[-._]?(?:final|release|ga|stable|lts|(?:post|p|sp)?\d+)|\+.*")
# Before the number, these words name no package.
_PLAIN_NAMES = frozenset({"", "r", "rel", "release", "releases", "ver", "version"})
# A series with so many times the tags of each one beside it is the project's own.
_DOMINANCE = 4


class Version(NamedTuple):
    """A tag that names a release."""

    tag: Tag
    # What stands before the number, as `series_name` spells it: "tokio-util", "@acme/ui" or "".
    series: str
    numbers: tuple[int, ...]
    is_prerelease: bool

    @property
    def order(self) -> tuple[bool, int, tuple[float, ...]]:
        """Final releases come first, by date. A moving `v1` follows the `v1.4.0` that it is at."""
        return self.is_prerelease, self.tag.time, (*self.numbers, math.inf)


def series_name(name: str) -> str:
    """Spell a tag's prefix or a package's name so that the two can be compared."""
    return name.lower().replace("_", "-")


def version_numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,18}", text))


def versions_in_order(tags: Sequence[Tag]) -> list[Version]:
    """List the tags that name a release of the project or of one of its packages."""
    candidates = []
    for tag in tags:
        if match := _VERSION.fullmatch(tag.name):
            prefix, number, suffix = match.groups()
            series = re.sub(r"(?:^|[-/@=.]+)(?:v[-.]?)?$", "", series_name(prefix))
            is_prerelease = bool(_PRERELEASE.search(suffix))
            candidates.append(
                (Version(tag, series, version_numbers(number), is_prerelease), suffix)
            )

    sizes = Counter(version.series for version, _ in candidates)
    suffixes = Counter((version.series, suffix) for version, suffix in candidates)
    versions = []
    for version, suffix in candidates:
        # A project may end all its releases alike, as in `v17.3.0-ce`.
        is_customary = 2 * suffixes[version.series, suffix] > sizes[version.series] > 2
        is_release = version.is_prerelease or _FINAL.fullmatch(suffix) or is_customary
        if is_release and any(version.numbers):
            versions.append(version)
    return sorted(_without_strays(versions), key=lambda version: version.order)


def _without_strays(versions: Sequence[Version]) -> list[Version]:
    """Of two tags for one release, such as `2.1.0` and `v2.1.0`, keep the usual spelling."""

    def prefix(version: Version) -> str:
        return re.split(r"\d", version.tag.name, maxsplit=1)[0]

    uses = Counter(map(prefix, versions))
    by_release = {}
    for version in sorted(versions, key=lambda version: uses[prefix(version)]):
        by_release[version.series, version.tag.name.removeprefix(prefix(version))] = version
    return list(by_release.values())


def is_named_for_project(series: str, project_names: Collection[str]) -> bool:
    return series in _PLAIN_NAMES or series in project_names


def project_series(versions: Sequence[Version], project_names: Collection[str]) -> set[str]:
    """Find the series that are releases of the whole project, which may have changed its spelling.

    They have no name, or the project's, or are all but alone in their time, or carry on its
    numbers for a while.
    """
    times: dict[str, list[int]] = {}
    for version in versions:
        times.setdefault(version.series, []).append(version.tag.time)
    spans = {series: (min(own), max(own)) for series, own in times.items()}

    def has_rival(series: str) -> bool:
        first, last = spans[series]
        for other, (other_first, other_last) in spans.items():
            is_beside = other != series and other_first <= last and first <= other_last
            if is_beside and _DOMINANCE * len(times[other]) > len(times[series]):
                return True
        return False

    named = {series for series in times if is_named_for_project(series, project_names)}
    own = set(named)
    for series in times:
        is_stray = bool(named) and len(times[series]) < _DOMINANCE
        if is_stray or "/" in series:
            continue
        if not has_rival(series) or _fills_gap(series, named, versions):
            own.add(series)
    return own


def _fills_gap(series: str, named: Collection[str], versions: Sequence[Version]) -> bool:
    """Tell whether a series counts on while the named ones pause, as `parent-1.0` after `0.5`."""
    finals = [version for version in versions if not version.is_prerelease]
    merged = [version for version in finals if version.series in (series, *named)]
    switches = [
        (earlier, later)
        for earlier, later in pairwise(merged)
        if (earlier.series == series) != (later.series == series)
    ]
    if len(switches) != 2:
        return False
    return all(earlier.numbers < later.numbers for earlier, later in switches)
