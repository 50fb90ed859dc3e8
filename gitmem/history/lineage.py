"""Trace a symbol to the commits that changed it, and lines to their trails. Both are cached."""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Any

from callgraph.document import Version
from gitmem.git.log import differs_in
from gitmem.git.snapshot import Snapshot
from gitmem.history.changes import LINEAGE_VERSION, MISSING_GAP, Change, Gap, Lineage
from gitmem.history.lines.trail import Trail
from gitmem.history.lines.walk import LineWalk
from gitmem.history.packed import FileLineages, decode_excerpts
from gitmem.history.reader import HistoryReader
from gitmem.history.steps import Occurrence, Step, identity
from gitmem.history.walk import Walk
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace


def _trails_from_json(value: Any) -> dict[int, Trail]:
    return {int(line): Trail.from_json(trail) for line, trail in value.items()}


_LINEAGE = Memo("lineage", Lineage.from_json, version=LINEAGE_VERSION)
# By the line's index, for those lines of one version of a file that were ever asked for.
_TRAILS = Memo("trails", _trails_from_json, version=LINEAGE_VERSION)
# The commit at which a file was last traced, and the last change to the file as of that commit.
_LAST_TRACED = Memo[list[str]]("last traced", version=2)
# What a pack brought, by path.
PACKED_LINEAGES = Memo("packed lineages", FileLineages._make, version=LINEAGE_VERSION)


def ignored_commits(snapshot: Snapshot) -> frozenset[str]:
    """Return the commits that .git-blame-ignore-revs lists."""
    listing = snapshot.text(".git-blame-ignore-revs").lower()
    return frozenset(re.findall(r"^\s*([0-9a-f]{40,64})\b", listing, re.MULTILINE))


class Tracer:
    """Computes lineages and trails on demand. Each is cached, and later walks stop at it.

    Close it when a file is done, to stop git from reading on. It can be used again after that.
    """

    def __init__(self, workspace: Workspace, ignored: frozenset[str], progress: Progress) -> None:
        self._workspace = workspace
        self._facts = workspace.facts
        self.history = HistoryReader(workspace.repository)
        self.ignored = ignored
        self._progress = progress
        shallow = workspace.repository.shallow_commits()
        patterns = workspace.settings.redact_patterns
        self._rules = digest(LINEAGE_VERSION, sorted(ignored), sorted(shallow), patterns)
        # A pack's lineages lead to commits that a shallow clone lacks.
        self._trusts_packs = not shallow
        self._packed: dict[str, FileLineages | None] = {}

    def close(self) -> None:
        self.history.close()

    def read_ahead(self, commit: str, path: str) -> None:
        """Have git start on the commits of a file that is soon to be traced for the first time."""
        if not _LAST_TRACED.get(self._facts, self._rules, path):
            self.history.log(commit, path)

    def trace(self, commit: str, path: str, version: Version) -> Lineage:
        """Return the lineage of a symbol, which stands as `version` at this commit and path."""
        newest = self._last_change(commit, path)
        if cached := self._recall(newest, path, version):
            return cached
        version.document.reader.parser.start()
        walk = Walk(self.history, self.ignored, self._recall)
        first = walk.start(commit, Occurrence.of(path, version))
        for _ in self._progress.track("versions", iter(walk.advance, False)):
            pass
        lineage = self._redact(build_lineage(first, walk.gaps))
        # A fetch can bring what is missing without changing any key.
        if first and MISSING_GAP not in lineage.gaps:
            _LINEAGE.put(self._facts, newest, self._rules, path, identity(version), value=lineage)
        return lineage

    def trails(
        self, commit: str, path: str, numbers: Collection[int], since: int = 0
    ) -> dict[int, Trail]:
        """Return the trails of some lines of a file at a commit, by their numbers.

        With `since`, a time in seconds, a trail may lack the touches that are older.
        """
        newest = self._last_change(commit, path)
        trails = self._recall_trails(newest, path)
        if unknown := [number - 1 for number in numbers if number - 1 not in trails]:
            walk = LineWalk(self.history, commit, self.ignored, self._recall_trails)
            walk.start(commit, path, unknown)
            for _ in self._progress.track("versions", iter(walk.advance, False)):
                if since and walk.stop_before(since):
                    break
            trails |= walk.trails
            lacks_objects = any(trail.gap == MISSING_GAP for trail in walk.trails.values())
            if not (lacks_objects or walk.is_provisional):
                _TRAILS.put(self._facts, newest, self._rules, path, value=trails)
        return {number: trails[number - 1] for number in numbers}

    def _last_change(self, commit: str, path: str) -> str:
        """Return the last commit to change a file, at or before this one.

        Most new commits leave the file alone, and git sees that quickly between two near tips.
        """
        if last := _LAST_TRACED.get(self._facts, self._rules, path):
            tip, newest = last
            if tip == commit or not differs_in(self._workspace.repository, tip, commit, path):
                return newest
        found = self.history.log(commit, path).newest()
        if found:
            _LAST_TRACED.put(self._facts, self._rules, path, value=[commit, found])
        return found or commit

    def _recall(self, commit: str, path: str, version: Version) -> Lineage | None:
        """Return the lineage that an earlier walk, or a pack, left for this very version."""
        if cached := _LINEAGE.get(self._facts, commit, self._rules, path, identity(version)):
            return cached
        packed = self._from_pack(commit, path)
        if packed and (lineage := packed.of(identity(version))):
            return self._redact(decode_excerpts(lineage, self._workspace.repository.objects))
        return None

    def _recall_trails(self, commit: str, path: str) -> dict[int, Trail]:
        if cached := _TRAILS.get(self._facts, commit, self._rules, path):
            return cached
        packed = self._from_pack(commit, path)
        return packed.line_trails() if packed else {}

    def _from_pack(self, commit: str, path: str) -> FileLineages | None:
        if path not in self._packed:
            self._packed[path] = self._load_packed(path)
        packed = self._packed[path]
        if packed is None or packed.commit != commit:
            return None
        return packed

    def _load_packed(self, path: str) -> FileLineages | None:
        if not self._trusts_packs:
            return None
        packed = PACKED_LINEAGES.get(self._facts, path)
        if packed is None or packed.ignored != digest(sorted(self.ignored)):
            return None
        return packed

    def _redact(self, lineage: Lineage) -> Lineage:
        excerpts = self._workspace.redacted([change.excerpt for change in lineage.changes])
        changes = [
            change._replace(excerpt=excerpt)
            for change, excerpt in zip(lineage.changes, excerpts, strict=True)
        ]
        return lineage._replace(changes=changes)


def build_lineage(first: Step | None, gaps: set[Gap]) -> Lineage:
    """Read a lineage off a finished walk, which began at the step `first`."""
    changes: dict[str, Change] = {}
    for step in _newest_first(first) if first else ():
        if step.known:
            gaps.update(step.known.gaps)
        for change in step.changes:
            changes.pop(change.commit, None)  # reached twice, it takes its later place
            changes[change.commit] = change
    return Lineage(list(changes.values()), sorted(gaps))


def join_sides(lineages: Sequence[Lineage]) -> Lineage:
    """Make one lineage of ours, which comes first, and of the incoming side's during a merge.

    The incoming changes count as the newer. One that both sides hold takes its place in ours.
    """
    oldest_first: dict[str, Change] = {}
    for lineage in lineages:
        for change in reversed(lineage.changes):
            oldest_first.setdefault(change.commit, change)
    gaps = {gap for lineage in lineages for gap in lineage.gaps}
    return Lineage(list(reversed(oldest_first.values())), sorted(gaps))


def _newest_first(first: Step) -> Iterator[Step]:
    """Yield the steps by time, except that none comes before one that descends from it."""
    later_steps: Counter[Step] = Counter()
    pending = [first]
    while pending:
        for earlier in pending.pop().earlier:
            later_steps[earlier] += 1
            if later_steps[earlier] == 1:
                pending.append(earlier)
    tie_breaker = count()  # steps cannot be compared
    ready = [(0, "", next(tie_breaker), first)]
    while ready:
        _, _, _, step = heapq.heappop(ready)
        yield step
        for earlier in step.earlier:
            later_steps[earlier] -= 1
            if not later_steps[earlier]:
                heapq.heappush(ready, (-earlier.time, earlier.commit, next(tie_breaker), earlier))
