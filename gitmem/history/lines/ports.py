"""Find the other half of a port, a split or a move that took more than one commit.

A new file is often written beside the one that it replaces, which is deleted a little later.
"""

import posixpath
from collections import Counter
from typing import NamedTuple

from gitmem.git.commits import FileChange, changed_files, list_commits, read_commits
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_comment
from gitmem.history.lines.diff import stripped_lines
from gitmem.history.lines.likeness import words_of
from gitmem.history.renames import file_stem

# An original that outlives its copy by longer than this was copied, not replaced.
_PORT_SECONDS = 90 * 86_400
_MAX_ORIGINALS = 4
# The lines to search for: how many, and how telling and how long each may be.
_MAX_CLUES = 16
_MIN_CLUE_WORDS = 3
_MAX_CLUE_LENGTH = 120


class Removals(NamedTuple):
    """What became of the files that a new one may have been made from."""

    changes: list[FileChange]
    # The time for deleting them is not over yet.
    is_provisional: bool = False


def later_removals(
    repository: Repository, commit: str, parent: str, path: str, text: bytes, tip: str
) -> Removals:
    """`commit` added the file at `path`. `tip` is the commit that the question is about."""
    originals = _originals(Snapshot(repository, parent), path, text)
    if not originals:
        return Removals([])
    [added] = read_commits(repository, [commit], renames=False)
    deadline = f"--min-age={added.time + _PORT_SECONDS}"
    later = list_commits(repository, "-1", "--first-parent", deadline, tip)
    if not later:
        return Removals([])
    changes = changed_files(repository, parent, later[0], paths=originals)
    return Removals(changes or [], is_provisional=changes is None or later == [tip])


def _originals(before: Snapshot, path: str, text: bytes) -> list[str]:
    """List the files that hold several of its lines, or have its name in another language."""
    extension = posixpath.splitext(path)[1]
    stem = file_stem(path)
    hits: Counter[str] = Counter()
    if extension and (clues := _clues(text)):
        for other, lines in before.grep(clues, [f":(glob)**/*{extension}"]).items():
            if (count := len({line.strip() for _, line in lines})) > 1:
                hits[other] = count
    translated = [
        other
        for other in before.committed
        if stem in other and file_stem(other) == stem and not other.endswith(extension)
    ]
    return [other for other, _ in hits.most_common(_MAX_ORIGINALS)] + translated[:_MAX_ORIGINALS]


def _clues(text: bytes) -> list[str]:
    """Pick telling lines of code from all over a text."""
    lines = [line for line in stripped_lines(text) if 20 < len(line) <= _MAX_CLUE_LENGTH]
    # Reading the words of every line would be slow in a long file.
    lines = lines[:: len(lines) // (8 * _MAX_CLUES) + 1]
    telling = [
        line for line in lines if not is_comment(line) and words_of(line).total >= _MIN_CLUE_WORDS
    ]
    return telling[:: len(telling) // _MAX_CLUES + 1]
