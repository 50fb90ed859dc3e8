"""What a folder holds, and the commit that last changed each entry."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.api.browse.project import Reader
from gitmem.git.commits import Commit, list_commits, read_commits

# What has not changed in so many of the folder's commits is listed without its last change.
_RECENT_COMMITS = 3000
_AT_ONCE = 300


class Entry(NamedTuple):
    name: str
    # How many files a subfolder holds. None for a file.
    file_count: int | None
    last_commit: Commit | None
    is_committed: bool


class Folder(NamedTuple):
    path: str
    # The path with a slash after it. Both are empty for the root.
    prefix: str
    # Subfolders come first.
    entries: list[Entry]
    total_files: int
    # Its own files that the index leaves out.
    left_out: int


def list_folder(reader: Reader, folder: str) -> Folder | None:
    """List a folder, or the root for "". Returns None if there is no such folder."""
    source = reader.source
    prefix = f"{folder}/" if folder else ""
    subfolders: Counter[str] = Counter()
    files = []
    left_out = 0
    for path in sorted(source.snapshot.files, key=str.lower):
        name = _entry_name(prefix, path)
        if not name:
            continue
        if path != prefix + name:
            if path not in source.skipped:
                subfolders[name] += 1
        elif source.is_shown(path):
            files.append(name)
        else:
            left_out += 1
    if folder and not (subfolders or files or left_out):
        return None

    names = [*subfolders, *files]
    committed = {_entry_name(prefix, path) for path in source.snapshot.committed} & set(names)
    last_commits = _last_commits(reader, prefix, committed)
    entries = [
        Entry(name, subfolders.get(name), last_commits.get(name), name in committed)
        for name in names
    ]
    total_files = subfolders.total() + len(files)
    return reader._workspace.redacted(Folder(folder, prefix, entries, total_files, left_out))


def _entry_name(prefix: str, path: str) -> str:
    """Return the folder's entry that is or holds `path`, or "" if the path is elsewhere."""
    if not path.startswith(prefix):
        return ""
    return path[len(prefix) :].partition("/")[0]


def _last_commits(reader: Reader, prefix: str, names: set[str]) -> dict[str, Commit]:
    """Find the latest commit to each entry, reading no more commits than that takes."""
    if reader.edition.is_static:
        # It lists every folder, and one pass over all commits costs less than one for each.
        latest = reader._latest_by_path
        if not latest:
            for commit in _commits(reader, [], limit=None):
                _note_paths(commit, latest)
    else:
        latest = {}
        paths = [prefix.rstrip("/")] if prefix else []
        waiting = {prefix + name for name in names}
        for commit in _commits(reader, paths, _RECENT_COMMITS):
            waiting.difference_update(_note_paths(commit, latest))
            if not waiting:
                break
    return {name: latest[prefix + name] for name in names if prefix + name in latest}


def _commits(reader: Reader, paths: list[str], limit: int | None) -> Iterator[Commit]:
    """Yield the commits to some paths but for merges, newest first, from the index if it can."""
    workspace = reader._workspace
    options = ["--no-merges", f"--max-count={limit or -1}", reader.source.head]
    oids = list_commits(workspace.repository, *options, paths=paths)
    for start in range(0, len(oids), _AT_ONCE):
        batch = oids[start : start + _AT_ONCE]
        commits = workspace.facts.commits(batch)
        unknown = [oid for oid in batch if oid not in commits]
        for commit in read_commits(workspace.repository, unknown, renames=False, blobs=False):
            commits[commit.oid] = commit
        yield from (commits[oid] for oid in batch if oid in commits)


def _note_paths(commit: Commit, latest: dict[str, Commit]) -> list[str]:
    """Enter a commit for each of its files and their folders that has none. Returns those."""
    entered = []
    without_files = commit._replace(files=[])
    for change in commit.files:
        path = change.path
        while path and path not in latest:
            latest[path] = without_files
            entered.append(path)
            path = path.rpartition("/")[0]
    return entered
