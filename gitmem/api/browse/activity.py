"""Where and when the repository changes, for the overview and the order of a static copy."""

import contextlib
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from callgraph.languages import language_of
from gitmem.api.browse.project import Reader
from gitmem.git.commits import Commit
from gitmem.history.renames import through_renames
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.store.records import Record

_RECENT_COMMITS = 1000
# A commit to more files than this is a sweep, and says nothing of any one.
_SWEEPING_FILES = 30
_MAX_PERIODS = 72
_MIN_ACTIVE_MONTHS = 3


class Period(NamedTuple):
    # Its first month, as YYYY-MM.
    label: str
    commits: int


class ChangedPath(NamedTuple):
    path: str
    commits: int


class Activity:
    """The history of the branch. Making one brings the index up to date."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._workspace = reader._workspace
        self._keywords = reader._keywords
        head = reader.source.snapshot.commit
        words = self._workspace.repository.git.run("rev-list", "--timestamp", head, "--").split()
        self._times = [int(word) for word in words[::2]]
        # Newest first.
        self.commit_ids = [word.decode() for word in words[1::2]]
        recent_ids = self.commit_ids[:_RECENT_COMMITS]
        stored = self._workspace.facts.commits(recent_ids)
        self._recent = [stored[oid] for oid in recent_ids if oid in stored]

    @property
    def recent_count(self) -> int:
        """How many commits `most_changed` looks at."""
        return len(self._recent)

    def latest_commits(self, limit: int) -> list[Commit]:
        """Return the newest commits that are no merges, without their files."""
        commits = [commit for commit in self._recent if len(commit.parents) < 2]
        return self._workspace.redacted([commit._replace(files=[]) for commit in commits[:limit]])

    def most_changed(self, limit: int) -> list[ChangedPath]:
        changed = [ChangedPath(*pair) for pair in self._commits_by_path().most_common(limit)]
        return self._workspace.redacted(changed)

    def records_by_use(self) -> list[Record]:
        """Return the index's records, in the order in which a newcomer would want them.

        The README leads, then the product's most changed files, the docs, the tests, the commits.
        """
        commits_by_path = self._commits_by_path()

        def order(record: Record) -> tuple[int, int, str, int]:
            path = record.path or ""
            return _tier(path), -commits_by_path[path], path, record.start_line or -record.time

        skipped = self._reader.source.skipped
        records = [record for record in self._keywords.records() if record.path not in skipped]
        return sorted(records, key=order)

    def periods(self) -> list[Period]:
        """Count the commits of each month, or of each quarter or year of a long history."""
        by_month: Counter[int] = Counter()
        for time in self._times:
            with contextlib.suppress(ValueError, OverflowError, OSError):  # git accepts any date
                day = datetime.fromtimestamp(time, UTC)
                by_month[day.year * 12 + day.month - 1] += 1
        if len(by_month) < _MIN_ACTIVE_MONTHS:
            return []
        first, last = min(by_month), max(by_month)
        length = _months_in_a_period(last - first)
        periods = []
        for start in range(first - first % length, last + 1, length)[-_MAX_PERIODS:]:
            year, month = divmod(start, 12)
            commits = sum(by_month[start + offset] for offset in range(length))
            periods.append(Period(f"{year}-{month + 1:02}", commits))
        return periods

    def _commits_by_path(self) -> Counter[str]:
        """Count recent commits to each of the product's source files, by its present path."""
        source = self._reader.source
        paths = [
            path
            for path in source.snapshot.files
            if path not in source.skipped and language_of(path) and not is_secondary(path)
        ]
        counts: Counter[str] = Counter()
        for commit, changes in through_renames(self._recent, paths):
            if len(commit.files) <= _SWEEPING_FILES:
                counts.update(dict.fromkeys((path for path, _ in changes), 1))
        return counts


def _months_in_a_period(months: int) -> int:
    for length in (1, 3):
        if months // length < _MAX_PERIODS:
            return length
    return 12


def _tier(path: str) -> int:
    if not path:
        return 5
    if is_secondary(path):
        return 4
    if path.lower().partition(".")[0] == "readme":
        return 0
    if path.startswith("."):  # the settings of tools
        return 3
    return 2 if is_doc(path) else 1
