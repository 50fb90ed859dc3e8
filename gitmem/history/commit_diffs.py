"""What a commit did to each file. Both sides are redacted whole, and only then compared."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callgraph.languages import language_of
from callgraph.text import split_lines
from gitmem.git.commits import Commit, FileChange, changed_files
from gitmem.git.line_diff import DiffLine, diff_lines
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.index.past_files import read_version, withheld_paths
from gitmem.index.roles import is_secondary
from gitmem.index.skips import Skipped
from gitmem.privacy.source import redact_source

_CONTEXT_LINES = 3


class FileDiff(NamedTuple):
    change: FileChange
    old: Sequence[str] = ()
    new: Sequence[str] = ()
    hunks: Sequence[Sequence[DiffLine]] = ()
    # Why the file is not read, if it is not.
    skipped: str = ""

    @property
    def added(self) -> list[str]:
        return [self._text(line) for hunk in self.hunks for line in hunk if line.kind == "added"]

    @property
    def removed(self) -> list[str]:
        return [self._text(line) for hunk in self.hunks for line in hunk if line.kind == "removed"]

    def unified(self) -> Iterator[str]:
        """Yield the lines of its hunks, as `git show` prints them."""
        signs = {"same": " ", "added": "+", "removed": "-"}
        for hunk in self.hunks:
            old = _span([line.old for line in hunk if line.old is not None])
            new = _span([line.new for line in hunk if line.new is not None])
            yield f"@@ -{old} +{new} @@"
            for line in hunk:
                yield signs[line.kind] + self._text(line)

    def _text(self, line: DiffLine) -> str:
        if line.new is not None:
            return self.new[line.new]
        return self.old[line.old or 0]


def _span(indexes: list[int]) -> str:
    if not indexes:
        return "0,0"
    return f"{indexes[0] + 1},{len(indexes)}"


def changes_of(repository: Repository, commit: Commit) -> list[FileChange]:
    """List what a commit changed; a merge, from its first parent.

    The product's code comes first, then its tests and examples, then docs and all else.
    """
    changes = commit.files
    if len(commit.parents) > 1:
        changes = changed_files(repository, commit.parents[0], commit.oid, renames=True) or []
    return sorted(changes, key=lambda file: (not language_of(file.path), is_secondary(file.path)))


def read_diffs(
    snapshot: Snapshot, changes: Sequence[FileChange], patterns: Sequence[str]
) -> Iterator[FileDiff]:
    """Compare each change's sides, as it is asked for. The snapshot says what may be read."""
    paths = {path for change in changes for path in (change.path, change.old_path)}
    withheld = withheld_paths(snapshot, paths)

    def lines_of(blob: str, path: str) -> list[str]:
        if path in withheld:
            raise Skipped(withheld[path])
        if not blob:
            return []
        return split_lines(redact_source(read_version(snapshot, blob, path), patterns))

    for change in changes:
        try:
            old = lines_of(change.old_blob, change.old_path)
            new = lines_of(change.new_blob, change.path)
        except Skipped as reason:
            yield FileDiff(change, skipped=str(reason))
        else:
            yield FileDiff(change, old, new, diff_lines(old, new, _CONTEXT_LINES))
