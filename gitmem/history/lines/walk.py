"""Walk back through a file's commits with some of its lines, and into the files they came from."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice

from gitmem.git.log import FileLog
from gitmem.history.changes import GRAFT_GAP, MISSING_GAP, SHALLOW_GAP, Gap
from gitmem.history.lines.diff import LineDiff, stripped_lines
from gitmem.history.lines.likeness import words_of
from gitmem.history.lines.touches import Comparison, Earlier, FileVersion
from gitmem.history.lines.trail import Touch, Trail
from gitmem.history.messages import classify
from gitmem.history.reader import HistoryReader, gap_if_unread

# How many versions back a line that was removed and put back is looked for: usually, and if the
# message speaks of undoing.
_RESTORE_REACH = 1
_REVERT_REACH = 60
# A line that tells less may come and go by chance.
_MIN_RESTORED = 2.5

# The lines of one version that are being followed, each with the lines of today that it became.
_Followed = dict[int, list[int]]


class LineWalk:
    """Call `start`, then `advance` until it returns False, and read `trails`. Lines count from 0.

    `recall` gives the trails that are known already at a commit and path; a line stops there.
    `tip` is the commit that the question is about.
    """

    def __init__(
        self,
        history: HistoryReader,
        tip: str,
        ignored: Collection[str],
        recall: Callable[[str, str], Mapping[int, Trail]],
    ) -> None:
        self._history = history
        self._objects = history.objects
        self._tip = tip
        self._ignored = ignored
        self._recall = recall
        self._shallow = history.repository.shallow_commits()
        # The newest version comes first, so that lines which parted at a merge meet again.
        self._queue: list[tuple[int, str, str]] = []
        self._waiting: dict[tuple[str, str], tuple[FileLog, _Followed]] = {}
        self._last_read: tuple[str, bytes | None] = "", None
        self.trails: dict[int, Trail] = {}
        # Whether commits that are yet to come could change a trail.
        self.is_provisional = False

    def start(self, commit: str, path: str, lines: Iterable[int]) -> None:
        followed = {line: [line] for line in lines}
        self.trails = {line: Trail([]) for line in followed}
        self._enter(commit, path, followed)

    def advance(self) -> bool:
        """Visit one more version of a file. Returns False when none is left."""
        if not self._queue:
            return False
        _, commit, path = heapq.heappop(self._queue)
        log, followed = self._waiting.pop((commit, path))
        known = self._recall(commit, path)
        for line in followed.keys() & known.keys():
            self._finish(followed.pop(line), *known[line])
        if not followed:
            return True
        text = self._read(commit, path)
        if text is None:
            self._stop(followed, MISSING_GAP)
            return True
        version = FileVersion(commit, path, text)
        if changed := self._pass_on_unchanged(version, log, followed):
            self._follow_changed(version, log, changed)
        return True

    def stop_before(self, time: int) -> bool:
        """Tell whether the versions that are left are all older than this. If so, give them up."""
        if self._queue and -self._queue[0][0] < time:
            self._queue.clear()
            self.is_provisional = True
        return not self._queue

    def _read(self, commit: str, path: str) -> bytes | None:
        """Read a version. It is mostly the one that was last read, as the older of two."""
        name = f"{commit}:{path}"
        if self._last_read[0] != name:
            self._last_read = name, self._objects.text(name)
        return self._last_read[1]

    def _enter(self, commit: str, path: str, followed: _Followed) -> None:
        """Queue lines at the last change to their file, at or before a commit."""
        log = self._history.log(commit, path)
        if newest := log.newest():
            self._enqueue(newest, path, log, followed)
        else:
            self._stop(followed, MISSING_GAP)

    def _enqueue(self, commit: str, path: str, log: FileLog, followed: _Followed) -> None:
        if (commit, path) not in self._waiting:
            self._waiting[commit, path] = log, followed
            heapq.heappush(self._queue, (-log.time(commit), commit, path))
            return
        _, waiting = self._waiting[commit, path]
        for line, heirs in followed.items():
            waiting[line] = waiting.get(line, []) + heirs

    def _pass_on_unchanged(
        self, version: FileVersion, log: FileLog, followed: _Followed
    ) -> _Followed:
        """Hand each line to the first earlier version that has it as it is. Returns the others."""
        for earlier in log.earlier(version.commit) or []:
            old_text = self._read(earlier, version.path)
            if old_text is None or not followed:
                continue
            passed, changed = self._history.diff(version.text, old_text).carry_back(followed)
            if passed:
                self._enqueue(earlier, version.path, log, passed)
            followed = changed
        return followed

    def _follow_changed(self, version: FileVersion, log: FileLog, changed: _Followed) -> None:
        parents = self._objects.commit(version.commit).parents
        comparisons = []
        gap = self._gap_at(version, parents)
        for parent in parents if gap is None else []:
            changes = self._history.changes(parent, version.commit)
            if changes is None:
                gap = MISSING_GAP
                break
            read = self._objects.text
            comparisons.append(Comparison(self._history, version, parent, changes, read, self._tip))
        if gap == GRAFT_GAP:
            changed = self._create_at_graft(version, changed)
        if gap:
            self._stop(changed, gap)
            return

        by_version: dict[tuple[str, str], _Followed] = {}
        new = {}
        is_ignored = version.commit in self._ignored
        for line, heirs in changed.items():
            earlier = earlier_place(comparisons, line, is_ignored=is_ignored)
            if earlier is None:
                new[line] = heirs
                continue
            place, touch = earlier
            # Where a merge only joins what its sides did, it is no part of the line's story.
            if touch and (len(parents) == 1 or touch.kind == "changed"):
                self._note(heirs, touch)
            elif touch:
                self._note(heirs, touch._replace(kind="merged"))
            waiting = by_version.setdefault((place.commit, place.path), {})
            waiting[place.line] = waiting.get(place.line, []) + heirs
        self.is_provisional |= any(comparison.is_provisional for comparison in comparisons)

        for (commit, path), followed in by_version.items():
            # A log that lists this commit also knows what came before, which saves starting git.
            known = self._history.log_with(version.commit, path) if [commit] == parents else None
            if known and (before := known.earlier(version.commit)):
                self._enqueue(before[0], path, known, followed)
            else:
                self._enter(commit, path, followed)
        if new:
            self._create_or_restore(version, log, new, comparisons)

    def _gap_at(self, version: FileVersion, parents: list[str]) -> Gap | None:
        """Tell why the version before this one cannot be read, if it cannot."""
        if version.commit in self._shallow and parents:
            return SHALLOW_GAP
        for parent in self._objects.hidden_parents(version.commit):
            if not self._objects.describe(parent) or self._objects.describe(
                f"{parent}:{version.path}"
            ):
                return GRAFT_GAP
        for parent in parents:
            for change in self._history.changes(parent, version.commit) or []:
                is_own = change.path == version.path and change.old_blob
                if not is_own and not (change.old_blob and not change.new_blob):
                    continue
                blob = self._objects.describe(change.old_blob)
                if blob is None:
                    return MISSING_GAP
                if is_own and (gap := gap_if_unread(self._objects, blob, version.path)):
                    return gap
        return None

    def _create_at_graft(self, version: FileVersion, changed: _Followed) -> _Followed:
        """Credit a grafted commit with the lines that its hidden parents lack. Returns the rest."""
        hidden = self._objects.hidden_parents(version.commit)
        texts = [self._objects.text(f"{parent}:{version.path}") for parent in hidden]
        if None in texts:
            return changed
        older = {line for text in texts for line in stripped_lines(text or b"")}
        lines = stripped_lines(version.text)
        for line, heirs in changed.items():
            if lines[line] not in older:
                self._note(heirs, Touch(version.commit, "created", version.path, line + 1))
        return {line: heirs for line, heirs in changed.items() if lines[line] in older}

    def _create_or_restore(
        self, version: FileVersion, log: FileLog, new: _Followed, comparisons: list[Comparison]
    ) -> None:
        lines = stripped_lines(version.text)
        wanted = {line for line in new if words_of(lines[line]).total >= _MIN_RESTORED}
        if not wanted:
            steps: Iterator[tuple[str, str]] = iter(())
        elif classify(self._objects.commit(version.commit).message).mentions_undoing:
            steps = islice(log.steps_back(version.commit, however_old=True), 1, _REVERT_REACH + 1)
        else:
            steps = islice(log.steps_back(version.commit), 1, _RESTORE_REACH + 1)
        for remover, commit in steps:
            if not wanted:
                break
            old_text = self._objects.text(f"{commit}:{version.path}") or b""
            diff = LineDiff(version.text, old_text)
            for line in sorted(line for line in wanted if lines[line].encode() in old_text):
                old_line = diff.unchanged(line)
                if old_line is None:
                    old_line = diff.only_twin(line)
                if old_line is None:
                    continue
                wanted.remove(line)
                heirs = new.pop(line)
                self._note(heirs, Touch(version.commit, "restored", version.path, line + 1))
                self._note(heirs, Touch(remover, "removed", version.path, old_line + 1))
                self._enqueue(commit, version.path, log, {old_line: heirs})
        for line, heirs in new.items():
            touch = Touch(version.commit, "created", version.path, line + 1)
            self._note(heirs, comparisons[0].creation(line) if comparisons else touch)

    def _note(self, heirs: list[int], touch: Touch) -> None:
        for heir in heirs:
            self.trails[heir].touches.append(touch)

    def _finish(self, heirs: list[int], touches: list[Touch], gap: Gap | None) -> None:
        for heir in heirs:
            self.trails[heir] = Trail(self.trails[heir].touches + touches, gap)

    def _stop(self, followed: _Followed, gap: Gap) -> None:
        for heirs in followed.values():
            self._finish(heirs, [], gap)


def earlier_place(comparisons: list[Comparison], line: int, *, is_ignored: bool) -> Earlier | None:
    """Find a line in the first parent that has it as it is, or else in the one with most of it."""
    for comparison in comparisons:
        if earlier := comparison.unchanged(line):
            return earlier
    found = [comparison.earlier(line, is_ignored=is_ignored) for comparison in comparisons]
    return min(filter(None, found), key=_tokens_written, default=None)


def _tokens_written(earlier: Earlier) -> int:
    if earlier.touch is None:
        return -1
    return sum(origin < 0 for origin in earlier.touch.origins)
