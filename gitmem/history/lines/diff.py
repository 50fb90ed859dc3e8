"""Tell which lines of a file a commit left as they were. Lines count from 0."""

from bisect import bisect, bisect_left
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel, Postfix, Prefix

from gitmem.history.alignment import Run, has_tokens

T = TypeVar("T")


class Hunk(NamedTuple):
    """Lines of the old text, and those that stand in their place in the new."""

    old: range
    new: range


class LineDiff:
    """Two versions of a file, compared without regard to indentation or line ends.

    Most commits change another part of the file than the one that is asked about. So only the
    lines between the first difference and the last are compared, and only when one is needed.
    """

    def __init__(self, new_text: bytes, old_text: bytes) -> None:
        self.new_text = new_text
        self.old_text = old_text
        prefix = new_text.rfind(b"\n", 0, Prefix.similarity(new_text, old_text)) + 1
        suffix = Postfix.similarity(new_text[prefix:], old_text[prefix:])
        # The line in which the common end starts is not the same in both.
        end = new_text.find(b"\n", len(new_text) - suffix)
        common_end = len(new_text) - end if end >= 0 else 0
        # All that differs lies in these lines.
        self.new_middle = new_text[prefix : len(new_text) - common_end]
        self.old_middle = old_text[prefix : len(old_text) - common_end]
        self._start = new_text.count(b"\n", 0, prefix)
        self._new_end = self._start + self.new_middle.count(b"\n") + 1
        self._old_end = self._start + self.old_middle.count(b"\n") + 1

    @cached_property
    def new_lines(self) -> list[str]:
        return stripped_lines(self.new_text)

    @cached_property
    def old_lines(self) -> list[str]:
        new = self.new_lines
        return new[: self._start] + self._old_middle_lines + new[self._new_end :]

    @cached_property
    def _old_middle_lines(self) -> list[str]:
        return stripped_lines(self.old_middle)

    def lost_text(self) -> bytes:
        """Return the lines that were removed, and not added back, without comparing the texts."""
        old = set(self.old_middle.split(b"\n"))
        new = set(self.new_middle.split(b"\n"))
        return b"\n".join(set(map(bytes.strip, old - new)) - set(map(bytes.strip, new - old)))

    def unchanged(self, line: int) -> int | None:
        """Return where a line of the new text stood in the old, or None if it is in a hunk."""
        if line < self._start:
            return line
        if line >= self._new_end:
            return line - self._new_end + self._old_end
        new_start, old_start, size = self._runs[max(bisect(self._runs, (line + 1,)) - 1, 0)]
        if new_start <= line < new_start + size:
            return line - new_start + old_start
        return None

    def only_twin(self, line: int) -> int | None:
        """Return where the old text has this very line, if each text has it just once."""
        text = self.new_lines[line]
        if self.new_lines.count(text) == self.old_lines.count(text) == 1:
            return self.old_lines.index(text)
        return None

    def carry_back(self, by_line: dict[int, T]) -> tuple[dict[int, T], dict[int, T]]:
        """Return the items of unchanged lines by their old positions, and the others by their new.

        This is `unchanged` for many lines at once, most of which are before or after all changes.
        """
        start = self._start
        end = self._new_end
        shift = self._old_end - end
        kept = {line: item for line, item in by_line.items() if line < start}
        kept |= {line + shift: item for line, item in by_line.items() if line >= end}
        changed = {line: item for line, item in by_line.items() if start <= line < end}
        lines = sorted(changed)
        for new_start, old_start, size in self._runs if lines else ():
            first = bisect_left(lines, new_start)
            for line in lines[first : bisect_left(lines, new_start + size)]:
                kept[line - new_start + old_start] = changed.pop(line)
        return kept, changed

    @cached_property
    def hunks(self) -> list[Hunk]:
        hunks = []
        new_at = old_at = self._start
        for run in self._runs:
            hunk = Hunk(range(old_at, run.old_start), range(new_at, run.new_start))
            if hunk.old or hunk.new:
                hunks.append(hunk)
            new_at = run.new_start + run.size
            old_at = run.old_start + run.size
        return hunks

    def hunk_of_new(self, line: int) -> Hunk:
        return self.hunks[bisect(self.hunks, line, key=lambda hunk: hunk.new.stop)]

    def hunk_of_old(self, line: int) -> Hunk:
        return self.hunks[bisect(self.hunks, line, key=lambda hunk: hunk.old.stop)]

    @cached_property
    def _runs(self) -> list[Run]:
        """The runs of equal lines between the first difference and the last, and an empty one."""
        new = stripped_lines(self.new_middle)
        old = self._old_middle_lines
        runs = []
        for block in Indel.opcodes(old, new).as_matching_blocks():
            run = Run(self._start + block.b, self._start + block.a, block.size)
            lines = map(new.__getitem__, range(block.b, block.b + block.size))
            telling = list(islice(filter(has_tokens, lines), 2))
            # A bracket, or one common line amid changes, may be equal by chance.
            is_unique = len(telling) == 1 and new.count(telling[0]) == old.count(telling[0]) == 1
            if run.size == 0 or len(telling) > 1 or is_unique:
                runs.append(run)
        return runs


# One version is compared several times running.
@lru_cache(maxsize=8)
def stripped_lines(text: bytes) -> list[str]:
    return list(map(str.strip, text.decode().split("\n")))
