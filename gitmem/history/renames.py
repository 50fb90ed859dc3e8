"""Follow whole files through their renames, forwards and backwards.

`RenameMap` answers for a stretch of history. The functions below it answer for one commit, and
for the uncommitted changes.
"""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from gitmem.git.commits import Commit, FileChange, changed_files
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.store.facts import Facts, Rename

# An added file that shares this much with a deleted one is that file, renamed.
_MIN_LIKENESS = 0.5
# The same within a commit, where it is mostly told by the rest of the commit.
_MIN_SHARED_LINES = 0.4
_MAX_COMPARED = 200


class RenameMap:
    """The renames in some history.

    A path can belong to several files in turn, so each question says when the path was seen.
    Any number that grows from older to newer commits will do as a time.
    """

    def __init__(self) -> None:
        self._by_old_path: dict[str, list[Rename]] = {}

    def add_older(self, rename: Rename) -> None:
        """Add a rename that came before all the others, as met on a walk back through history."""
        self._by_old_path.setdefault(rename.old_path, []).insert(0, rename)

    def current_path(self, path: str, since: int, present: Collection[str] = ()) -> str:
        """Return the latest name of the file that was at `path` at the time `since`.

        It stops at any of the `present` paths, in case a rename was made on another branch.
        """
        followed = set()
        while path not in present:
            later = self._renames_since(path, since)
            if not later or later[0] in followed:
                break
            rename = later[0]
            followed.add(rename)
            path = rename.path
            since = rename.time
        return path

    def descendants(self, path: str, since: int) -> list[str]:
        """Return `path`, and every name that a file went on to from there after the time `since`.

        A path that was renamed and then used again is the past of both files, as after a split.
        """
        paths = [path]
        if not self._renames_of(path):
            return paths
        followed = set()
        pending = self._renames_since(path, since)
        while pending:
            rename = pending.pop()
            if rename not in followed:
                followed.add(rename)
                paths.append(rename.path)
                pending += self._renames_since(rename.path, rename.time)
        return list(dict.fromkeys(paths))

    def former_paths(
        self, paths: Collection[str], should_follow: Callable[[Rename], bool]
    ) -> dict[str, int]:
        """Map each earlier name of these files to the time when it was given up."""
        by_new_path: dict[str, list[Rename]] = {}
        for rename in self._all_renames():
            by_new_path.setdefault(rename.path, []).append(rename)
        former: dict[str, int] = {}
        pending = list(paths)
        while pending:
            path = pending.pop()
            for rename in by_new_path.get(path, ()):
                if path in former and rename.time > former[path]:
                    continue  # another file took the name later
                is_new = rename.old_path not in paths and rename.old_path not in former
                if is_new and should_follow(rename):
                    former[rename.old_path] = rename.time
                    pending.append(rename.old_path)
        return former

    def _renames_since(self, old_path: str, since: int) -> list[Rename]:
        return [rename for rename in self._renames_of(old_path) if rename.time >= since]

    def _renames_of(self, old_path: str) -> Sequence[Rename]:
        """Return the renames away from a path, oldest first."""
        return self._by_old_path.get(old_path, ())

    def _all_renames(self) -> Iterable[Rename]:
        for renames in self._by_old_path.values():
            yield from renames


class IndexedRenames(RenameMap):
    """The renames in the indexed commits of all branches, read as needed. Times are in seconds."""

    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self._facts = facts

    def _renames_of(self, old_path: str) -> Sequence[Rename]:
        if old_path not in self._by_old_path:
            self._by_old_path[old_path] = self._facts.renames(old_path)
        return self._by_old_path[old_path]

    def _all_renames(self) -> Iterable[Rename]:
        return self._facts.renames()


def through_renames(
    newest_first: Iterable[Commit], paths: Iterable[str]
) -> Iterator[tuple[Commit, list[tuple[str, FileChange]]]]:
    """Yield the commits that changed the files now at `paths`, each change with its path now."""
    wanted = set(paths)
    renames = RenameMap()
    for age, commit in enumerate(newest_first):
        time = -age  # clocks can be wrong, but the order is not
        changes = []
        for change in commit.files:
            for path in renames.descendants(change.path, time):
                if path in wanted:
                    changes.append((path, change))
            if change.status == "R":
                renames.add_older(Rename(change.path, commit.oid, change.old_path, time))
        if changes:
            yield commit, changes


def index_by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    """Group paths by their last part."""
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    return by_name


def current_path_by_name(path: str, by_name: Mapping[str, list[str]]) -> str | None:
    """Guess where a file is now, without reading history: it is the only one of its name."""
    namesakes = by_name.get(path.rpartition("/")[2], [])
    if path in namesakes:
        return path
    if len(namesakes) == 1:
        return namesakes[0]
    return None


def renames_between(repository: Repository, old: str, new: str) -> list[FileChange]:
    """List the files that git takes to be renamed between two commits."""
    changes = changed_files(repository, old, new, renames=True) or []
    return [change for change in changes if change.status == "R"]


def former_file(
    changes: Sequence[FileChange], path: str, source: bytes, read: Callable[[str], bytes | None]
) -> FileChange | None:
    """Find the deletion of the file that these changes renamed to `path`, which holds `source`.

    Unlike git, it takes a hint from the name, and compares no other pair of files.
    """
    added = {change.path: change.new_blob for change in changes if not change.old_blob}
    if path not in added:
        return None
    deleted = [change for change in changes if change.old_blob and not change.new_blob]
    deleted.sort(key=lambda change: -nearness(change.path, path))
    same_name = [change for change in deleted if file_stem(change.path) == file_stem(path)]
    for change in same_name + deleted:
        if change.old_blob == added[path]:
            return change
    if len(same_name) == 1:
        return same_name[0]

    claimed = {file_stem(other) for other in added if other != path}
    unclaimed = [change for change in deleted if file_stem(change.path) not in claimed]
    for candidates in (same_name, unclaimed):
        likeness = {
            change: shared_lines(source, read(change.old_blob) or b"")
            for change in candidates[:_MAX_COMPARED]
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best and likeness[best] >= _MIN_SHARED_LINES:
            return best
    return None


def file_stem(path: str) -> str:
    """Return a file's name without its extension, which a port to another language changes."""
    return posixpath.splitext(posixpath.basename(path))[0]


def nearness(first: str, second: str) -> float:
    """Tell how much of their paths two files share, from 0 to 1."""
    ours = set(first.split("/"))
    theirs = set(second.split("/"))
    return len(ours & theirs) / len(ours | theirs)


def last_moves_from(
    snapshot: Snapshot, folder: str, last_change: Callable[[str], str]
) -> dict[str, str]:
    """Map the last files of a folder that is gone to where they went, or to "" if deleted.

    `last_change` finds the newest commit to a folder. It is not called if uncommitted changes
    emptied this one.
    """
    committed = [path for path in snapshot.committed if path.startswith(folder)]
    if committed:
        by_blob = {entry.blob: path for path, entry in snapshot.edits.items() if entry}
        return {path: by_blob.get(snapshot.committed[path].blob, "") for path in committed}
    commit = last_change(folder)
    if not commit:
        return {}
    moves = {}
    for change in changed_files(snapshot.repository, f"{commit}^", commit, renames=True) or ():
        if change.old_path.startswith(folder):
            moves[change.old_path] = change.path if change.status == "R" else ""
    return moves


def committed_path(snapshot: Snapshot, path: str, source: bytes) -> str:
    """Return a file's path before any uncommitted `git mv`, or "" for a new file."""
    if path in snapshot.committed:
        return path
    candidates = []
    for change in snapshot.uncommitted_changes():
        if change.status != "D":
            continue
        if change.old_blob == snapshot.files[path].blob:
            candidates.append((1.0, change.path))
            continue
        old_source = snapshot.repository.objects.text(change.old_blob)
        if source and old_source:
            candidates.append((shared_lines(source, old_source), change.path))
    likeness, old_path = max(candidates, default=(0.0, ""))
    if likeness < _MIN_LIKENESS:
        return ""
    return old_path


def uncommitted_path(snapshot: Snapshot, old_path: str) -> str | None:
    """Return where an uncommitted `git mv` has put a file, or None if it was just deleted."""
    for change in snapshot.uncommitted_changes():
        if change.status == "A":
            source = snapshot.text(change.path).encode()
            if committed_path(snapshot, change.path, source) == old_path:
                return change.path
    return None


def shared_lines(first: bytes, second: bytes) -> float:
    """Tell how alike two files are, from 0 to 1."""
    ours = distinct_lines(first)
    theirs = distinct_lines(second)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


@lru_cache(maxsize=4)
def distinct_lines(source: bytes) -> frozenset[bytes]:
    return frozenset(map(bytes.strip, source.split(b"\n")))
