"""Find where the lines that some commits wrote stand today."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from callgraph.symbols import enclosing
from callgraph.text import split_lines
from gitmem.asking.report import Surviving
from gitmem.git.commits import Commit
from gitmem.git.log import blame
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import has_tokens
from gitmem.history.commit_diffs import FileDiff
from gitmem.history.finder import Finder
from gitmem.history.renames import renames_between
from gitmem.index.outlines import Outlined

# Code that moved to another file is found by a few of its longest lines.
_TELLING_LINES = 4
_TELLING_LENGTH = range(25, 200)
_MAX_OTHER_FILES = 5


def surviving_lines(
    snapshot: Snapshot,
    finder: Finder,
    commit: Commit,
    patches: Sequence[FileDiff],
    ignored: Collection[str],
) -> list[Surviving] | None:
    """List the lines that git still credits to a commit. Returns None if it cannot tell.

    The snapshot must be one without uncommitted edits.
    """
    written = [patch for patch in patches if patch.added]
    own_paths = _paths_today(snapshot, commit, [patch.change.path for patch in written])
    other_paths = _holders_of_lines(snapshot, written, own_paths)
    # Older history cannot hold this commit's lines, so git need not read it.
    since = f"{commit.parents[0]}.." if commit.parents else ""
    by_path: dict[str, list[int]] = defaultdict(list)
    for path in own_paths + other_paths:
        owners = blame(
            snapshot.repository,
            since + snapshot.commit,
            path,
            set(ignored) - {commit.oid},
            across_files=path in other_paths,
        )
        if owners is None:
            return None
        for line in sorted(owners):
            if owners[line] == commit.oid:
                by_path[path].append(line)
    files: Mapping[str, Outlined] = {file.path: file for file in finder.outlines(list(by_path))}
    return [run for path in by_path if path in files for run in _runs(files[path], by_path[path])]


def _paths_today(snapshot: Snapshot, commit: Commit, paths: list[str]) -> list[str]:
    renamed = {}
    if any(path not in snapshot.files for path in paths):
        changes = renames_between(snapshot.repository, commit.oid, snapshot.commit)
        renamed = {change.old_path: change.path for change in changes}
    today = [renamed.get(path, path) for path in paths]
    return [path for path in today if path in snapshot.files]


def _holders_of_lines(
    snapshot: Snapshot, patches: list[FileDiff], own_paths: list[str]
) -> list[str]:
    """Find the other files that hold lines which have left the commit's own."""
    still_there = {line.strip() for path in own_paths for line in snapshot.text(path).split("\n")}
    wanted: set[str] = set()
    for patch in patches:
        gone = {line.strip() for line in patch.added} - still_there
        telling = sorted(line for line in gone if len(line) in _TELLING_LENGTH)
        wanted.update(sorted(telling, key=len, reverse=True)[:_TELLING_LINES])
    if not wanted:
        return []
    hits = snapshot.grep(wanted)
    others = [path for path in hits if path in snapshot.files and path not in own_paths]
    return sorted(others, key=lambda path: -len(hits[path]))[:_MAX_OTHER_FILES]


def _runs(file: Outlined, numbers: list[int]) -> list[Surviving]:
    """Join neighbouring lines of one symbol. A run of blank lines and brackets is not code."""
    texts = split_lines(file.source.decode())
    symbols = file.facts.symbols
    holders = [enclosing(symbols, line) for line in numbers]
    runs = []
    for (_, holder), group in groupby(
        enumerate(numbers), key=lambda item: (item[1] - item[0], holders[item[0]])
    ):
        lines = [line for _, line in group if line <= len(texts) and has_tokens(texts[line - 1])]
        if lines:
            name = None if holder is None else symbols[holder].qualified
            runs.append(
                Surviving(path=file.path, start_line=lines[0], end_line=lines[-1], symbol=name)
            )
    return runs
