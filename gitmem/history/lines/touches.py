"""Tell what one commit did to the lines of one file, as compared with one of its parents."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gitmem.git.commits import FileChange
from gitmem.history.alignment import has_tokens, is_comment
from gitmem.history.changes import UNCOMMITTED
from gitmem.history.lines.diff import Hunk
from gitmem.history.lines.edits import compare_tokens
from gitmem.history.lines.likeness import words_of
from gitmem.history.lines.patches import FilePatch, Patch, ReadBlob
from gitmem.history.lines.ports import later_removals
from gitmem.history.lines.sources import Source, clues_to, find_source
from gitmem.history.lines.trail import FROM_NEIGHBOUR, WRITTEN, Touch
from gitmem.history.messages import classify
from gitmem.history.reader import HistoryReader

# Where a line trades places with up to so many, either side may be the one that moved.
_SWAP_REACH = 4
# A new line is made of older code if its lost words weigh this much, and are this share of it.
_MIN_OLD_WORDS = 1.5
_OLD_SHARE = 0.7
# Beside its own file, so many others are searched for those words.
_MAX_DONORS = 3
# A commit is aimed at a file's lines if it changes this few of them, and not this many files.
_SMALL_PATCH = 12
_SWEEPING_FILES = 20


class Place(NamedTuple):
    """A line, counted from 0, in one version of a file."""

    commit: str
    path: str
    line: int


class Earlier(NamedTuple):
    """Where a line was before a commit."""

    place: Place
    # None if the commit left the line as it was.
    touch: Touch | None


class FileVersion(NamedTuple):
    commit: str
    path: str
    text: bytes


class Comparison:
    """One version of a file against one parent. `changes` are those of the whole commit."""

    def __init__(
        self,
        history: HistoryReader,
        version: FileVersion,
        parent: str,
        changes: list[FileChange],
        read: ReadBlob,
        tip: str,
    ) -> None:
        self._history = history
        self._version = version
        self._parent = parent
        self._tip = tip
        self._replaced: dict[Hunk, list[int]] = {}
        self._patch = Patch(parent, changes, version.path, read)
        # Whether commits that are yet to come could change the answer.
        self.is_provisional = False

        old_text = history.objects.text(f"{parent}:{version.path}")
        own = None
        if old_text is None:
            own = self._patch.from_former_file(version.text)
        self._is_new_file = old_text is None and own is None
        if own is None:
            own = FilePatch(parent, version.path, history.diff(version.text, old_text or b""))
        self._own = own

    def unchanged(self, line: int) -> Earlier | None:
        old_line = self._own.diff.unchanged(line)
        if old_line is None:
            return None
        return Earlier(Place(self._parent, self._own.old_path, old_line), None)

    def earlier(self, line: int, *, is_ignored: bool) -> Earlier | None:
        """Find where a changed line came from. `is_ignored` marks a commit for blame to ignore."""
        source = find_source(self._own, line, self._patches())
        if source is None and is_ignored:
            source = self._line_in_its_place(line)
        if source is None:
            return None
        place = Place(source.file.parent, source.file.old_path, source.line)
        old_text = source.file.diff.old_lines[source.line]
        is_same = self._own.diff.new_lines[line].split() == old_text.split()
        if is_same and self._is_near(line, source):
            return Earlier(place, None)

        kind, origins, gone, dropped = compare_tokens(self._own, line, source)
        if is_ignored and kind == "changed":
            kind = "reformatted"
            origins = [FROM_NEIGHBOUR if origin == WRITTEN else origin for origin in origins]
        if kind == "reformatted" and source.is_moved:
            kind = "moved"
        touch = Touch(
            commit=self._version.commit,
            kind=kind,
            path=self._version.path,
            line=line + 1,
            old_commit=place.commit,
            old_path=place.path,
            old_line=place.line + 1,
            is_moved=source.is_moved,
            origins=tuple(origins),
            gone=tuple(gone),
            dropped=dropped,
            focus=self._focus,
        )
        return Earlier(place, touch)

    def creation(self, line: int) -> Touch:
        """Describe the writing of a line that has no source, and what stood in its place."""
        commit, path, _ = self._version
        touch = Touch(commit, "created", path, line + 1, is_moved=self._has_old_words(line))
        hunk = self._own.diff.hunk_of_new(line)
        replaced = self._replaced_in(hunk)
        if replaced:
            touch = touch._replace(old_commit=self._parent, old_path=self._own.old_path)
        if len(replaced) == len(hunk.new) == 1:
            touch = touch._replace(old_line=replaced[0] + 1)
        return touch

    def _replaced_in(self, hunk: Hunk) -> list[int]:
        """List the lines of code that a hunk lost. One that only gained a comma is not lost."""
        if hunk not in self._replaced:
            diff = self._own.diff
            kept = {diff.new_lines[line].rstrip(",") for line in hunk.new}
            self._replaced[hunk] = [
                line
                for line in hunk.old
                if has_tokens(text := diff.old_lines[line].rstrip(","))
                and not (is_comment(text) or text in kept)
            ]
        return self._replaced[hunk]

    def _has_old_words(self, line: int) -> bool:
        """Tell whether a line is mostly made of words that one file lost."""
        text = self._own.diff.new_lines[line]
        words = words_of(text)
        files = [self._own, *islice(self._patch.losing(clues_to(text)), _MAX_DONORS)]
        lost = max(words.weigh(file.removed.words & words.all) for file in files)
        return lost >= _MIN_OLD_WORDS and lost >= _OLD_SHARE * words.total

    def _is_near(self, line: int, source: Source) -> bool:
        """Tell whether a line stayed, or traded places with so few that either may have moved."""
        if source.file is not self._own:
            return False
        old = self._own.diff.hunk_of_new(line).old
        return old.start - _SWAP_REACH <= source.line < old.stop + _SWAP_REACH

    def _line_in_its_place(self, line: int) -> Source | None:
        """Take the old line that stands as far into the hunk, as `git blame --ignore-rev` does."""
        old, new = self._own.diff.hunk_of_new(line)
        candidates = [number for number in old if self._own.diff.old_lines[number]]
        if not candidates:
            return None
        position = (line - new.start) * len(candidates) // len(new)
        return Source(self._own, candidates[position], 0.0, 0.0, is_moved=False)

    @cached_property
    def _message(self) -> str:
        if self._version.commit == UNCOMMITTED:
            return ""
        return self._history.objects.commit(self._version.commit).message

    @cached_property
    def _focus(self) -> float:
        kind = classify(self._message)
        focus = 1.0
        if kind.is_chore:
            focus = 0.4
        elif kind.is_fix or kind.is_revert:
            focus = 1.5
        if len(self._patch.changes) > _SWEEPING_FILES:
            focus *= 0.5
        elif self._own.size <= _SMALL_PATCH:
            focus *= 1.3
        return round(focus, 2)

    def _patches(self) -> Iterator[Patch]:
        yield self._patch
        if self._is_new_file and self._version.commit != UNCOMMITTED:
            yield from self._patch_before
            yield self._patch_after

    @cached_property
    def _patch_before(self) -> list[Patch]:
        """The commit just before, which may have deleted the file that this one replaces."""
        parents = self._history.objects.commit(self._parent).parents
        if len(parents) != 1:
            return []
        changes = self._history.changes(parents[0], self._parent) or []
        return [Patch(parents[0], changes, self._version.path, self._history.objects.text)]

    @cached_property
    def _patch_after(self) -> Patch:
        commit, path, text = self._version
        repository = self._history.repository
        removals = later_removals(repository, commit, self._parent, path, text, self._tip)
        self.is_provisional = removals.is_provisional
        return Patch(self._parent, removals.changes, path, repository.objects.text)
