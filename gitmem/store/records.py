"""The one searchable form of code, docs, commits, discussions and memories."""

from bisect import bisect_right
from typing import Final, Literal, NamedTuple

RecordKind = Literal["code", "doc", "commit", "qa", "note", "discussion"]
KINDS: tuple[RecordKind, ...] = ("code", "doc", "commit")
MEMORY_KINDS: tuple[RecordKind, ...] = ("qa", "note")
DISCUSSION: Final = "discussion"


class Record(NamedTuple):
    id: str
    kind: RecordKind
    title: str
    # What is searched. For a symbol, the lines that none of its members has a record for.
    text: str
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    # The file's line number for each run of lines in `text`: (line in text, line in file).
    runs: tuple[tuple[int, int], ...] = ()
    symbol: str | None = None
    symbol_kind: str | None = None
    # The names that it defines: its own, and those of the fields that it holds.
    defines: tuple[str, ...] = ()
    commit: str | None = None
    author: str | None = None
    date: str | None = None
    time: int = 0
    # The paths that a commit changed, or that a memory is about.
    anchors: tuple[str, ...] = ()
    # What a memory can be filtered by, each as `field:value`.
    labels: tuple[str, ...] = ()
    # A discussion's address on the forge. No index stores it.
    url: str | None = None

    def index_of(self, line: int) -> int | None:
        """Find a line of the file among the lines of `text`. Returns None if it is not there."""
        ends = [start for start, _ in self.runs[1:]]
        ends.append(self.text.count("\n") + 1)
        for (start, first_line), end in zip(self.runs, ends, strict=False):
            index = start + line - first_line
            if start <= index < end:
                return index
        return None

    def line_at(self, index: int) -> int:
        """Turn the index of a line of `text` into its number in the file."""
        run_starts = [start for start, _ in self.runs]
        run_start, first_line = self.runs[bisect_right(run_starts, index) - 1]
        return first_line + index - run_start


def label(field: str, value: str) -> str:
    """Spell a label as it is stored and searched for."""
    return f"{field}:{value.strip().lower()}"
