"""What a commit removed and added, file by file, read only as far as a search needs."""

import posixpath
from collections.abc import Callable, Collection, Iterator, KeysView
from functools import cached_property
from typing import NamedTuple

from gitmem.git.commits import FileChange
from gitmem.history.lines.diff import LineDiff
from gitmem.history.lines.likeness import Neighbours, words_of
from gitmem.history.renames import file_stem, former_file, nearness
from gitmem.index.roles import is_test
from gitmem.index.sections import is_doc

# Of a sweeping commit, only the files nearest to the line's own are read.
_MAX_FILES = 150
# A line is looked up by its rarest words, and each finds no more than this many lines.
_LOOKUP_WORDS = 4
_MAX_FOUND = 12

ReadBlob = Callable[[str], bytes | None]


class _Index:
    """Finds some of a text's lines by their words."""

    def __init__(self, lines: list[str], numbers: list[int]) -> None:
        self._by_text: dict[str, list[int]] = {}
        self._by_word: dict[str, list[int]] = {}
        for number in numbers:
            self._by_text.setdefault(lines[number], []).append(number)
            for word in words_of(lines[number]).weights:
                self._by_word.setdefault(word, []).append(number)

    @property
    def words(self) -> KeysView[str]:
        return self._by_word.keys()

    def like(self, line: str) -> set[int]:
        words = words_of(line).weights
        lists = [self._by_word[word] for word in words if word in self._by_word]
        lists.sort(key=len)
        found = set(self._by_text.get(line, [])[: 4 * _MAX_FOUND])
        for numbers in lists[:_LOOKUP_WORDS]:
            if len(numbers) <= _MAX_FOUND:
                found.update(numbers)
        return found


class FilePatch:
    """The change to one file. `parent` is the commit that holds the old text, at `old_path`."""

    def __init__(self, parent: str, old_path: str, diff: LineDiff) -> None:
        self.parent = parent
        self.old_path = old_path
        self.diff = diff
        self.old_neighbours = Neighbours(diff.old_lines)
        self.new_neighbours = Neighbours(diff.new_lines)

    @cached_property
    def removed(self) -> _Index:
        return _Index(self.diff.old_lines, [line for hunk in self.diff.hunks for line in hunk.old])

    @cached_property
    def added(self) -> _Index:
        return _Index(self.diff.new_lines, [line for hunk in self.diff.hunks for line in hunk.new])

    @cached_property
    def size(self) -> int:
        """The number of lines that were written or removed."""
        return sum(max(len(hunk.old), len(hunk.new)) for hunk in self.diff.hunks)


class _Loss(NamedTuple):
    """A file that lost lines."""

    path: str
    diff: LineDiff
    text: bytes


class Patch:
    """The changes from one parent, seen from the file at `path`, whose lines are being followed."""

    def __init__(self, parent: str, changes: list[FileChange], path: str, read: ReadBlob) -> None:
        self._parent = parent
        self.changes = changes
        self._path = path
        self._read = read
        self._former: FileChange | None = None
        self._files: dict[str, FilePatch] = {}

    def from_former_file(self, text: bytes) -> FilePatch | None:
        """Compare a new file with the one that it was renamed from, if it was."""
        self._former = former_file(self.changes, self._path, text, self._read)
        if self._former is None:
            return None
        old_text = self._read(self._former.old_blob) or b""
        return FilePatch(self._parent, self._former.path, LineDiff(text, old_text))

    def losing(self, clues: Collection[str]) -> Iterator[FilePatch]:
        """Yield the other files that lost some of these texts, by how many and then by nearness."""
        wanted = [clue.encode() for clue in clues]
        found = [(sum(clue in loss.text for clue in wanted), loss) for loss in self._losses]
        for count, (path, diff, _) in sorted(found, key=lambda each: -each[0]):
            if not count:
                break
            if path not in self._files:
                self._files[path] = FilePatch(self._parent, path, diff)
            yield self._files[path]

    @cached_property
    def _losses(self) -> list[_Loss]:
        losses = []
        for change in self._other_files():
            diff = LineDiff(self._read(change.new_blob) or b"", self._read(change.old_blob) or b"")
            if lost := diff.lost_text():
                losses.append(_Loss(change.path, diff, lost))
        return losses

    def _other_files(self) -> list[FileChange]:
        # A deleted file whose name was added elsewhere has lost only what its successor lacks.
        successors = {
            posixpath.basename(change.path): change.new_blob
            for change in self.changes
            if not change.old_blob and change.path != self._path
        }
        others = []
        for change in self.changes:
            if not change.old_blob or change.path == self._path or change == self._former:
                continue
            # Code is shown in docs, and taken from them, without having moved.
            if _is_markup(change.path) != _is_markup(self._path):
                continue
            # A test's copy of a value is not where the program got it.
            if is_test(change.path) and not is_test(self._path):
                continue
            new_blob = change.new_blob or successors.get(posixpath.basename(change.path), "")
            if new_blob != change.old_blob:
                others.append(change._replace(new_blob=new_blob))

        def order(change: FileChange) -> tuple[bool, bool, float]:
            return (
                file_stem(change.path) != file_stem(self._path),
                posixpath.splitext(change.path)[1] != posixpath.splitext(self._path)[1],
                -nearness(change.path, self._path),
            )

        return sorted(others, key=order)[:_MAX_FILES]


def _is_markup(path: str) -> bool:
    return is_doc(path) and not path.endswith(".txt")  # which may be a list of requirements
