"""Fingerprint the lines within a symbol or a file that a memory is about, and find them again.

An anchor's `lines` holds a `COUNT:DIGITS` for each run of lines: how many tokens it has, and their
hash. Layout, comments, quotes, commas and brackets are no tokens, so a run is found after it is
moved or rewrapped. These are committed, so the rules here may never change. It needs no parser.
"""

import hashlib
import re
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator

# In code of up to this many lines, any edit may bear on a memory.
MAX_SMALL = 40
MAX_RUNS = 12
_DIGITS = 8
_MAX_CONTEXT = 5
_TOKEN = re.compile(r"""\w+|[^\w\s(){}\[\],;:'"`\\]""")
# A docstring or a block comment starts its line. Any other long string is matched to pass it over.
_LONG_STRING = r'""".*?(?:"""|\Z)'
_BLOCKS = re.compile(rf"(?ms)^[ \t]*+(?:{_LONG_STRING}|/\*.*?(?:\*/|\Z))|(?P<code>{_LONG_STRING})")
_LINE_COMMENT = re.compile(r"(?:^|\s)(?://|#(?:\s|$))")


def code_lines(text: str) -> list[str]:
    """Split a text into lines, of which those of docstrings and block comments are empty."""
    return _BLOCKS.sub(lambda block: block["code"] or "\n" * block[0].count("\n"), text).split("\n")


class Lines:
    """The lines of some code. They count from `first`, so that they can be those of its file."""

    def __init__(self, code: bytes, first: int = 1) -> None:
        # The tokens of each line that has any.
        self.tokens: dict[int, list[str]] = {}
        for number, line in enumerate(code_lines(code.decode(errors="replace")), first):
            if tokens := _TOKEN.findall(_LINE_COMMENT.split(line, maxsplit=1)[0]):
                self.tokens[number] = tokens
        self._numbers = list(self.tokens)
        self._stream: list[str] = []
        # Where each of those lines starts in the stream, and last where the stream ends.
        self._starts = [0]
        for tokens in self.tokens.values():
            self._stream += tokens
            self._starts.append(len(self._stream))
        self._line_at = {start: line for line, start in enumerate(self._starts)}

    def fingerprint(self, numbers: Collection[int]) -> str:
        """Fingerprint these lines. Returns "" if they hold no code, or lie in too many runs."""
        runs = list(_runs(at for at, number in enumerate(self._numbers) if number in numbers))
        if len(runs) > MAX_RUNS:
            return ""
        return " ".join(dict.fromkeys(map(self._unique_print, runs)))

    def find(self, prints: str, near: Collection[int] | None = None) -> list[int]:
        """List the numbers of the lines that still have one of these fingerprints.

        With `near`, runs that are far from those lines may be left out, which saves time.
        """
        firsts = None
        if near is not None:
            ends = {bisect(self._numbers, number) for number in near}
            reach = MAX_SMALL + 2 * _MAX_CONTEXT
            firsts = {first for end in ends for first in range(max(end - reach, 0), end)}
        runs = [run for one in prints.split() for run in self._matches(one, firsts)]
        return sorted({self._numbers[at] for run in runs for at in run})

    def holds(self, prints: str) -> bool:
        """Tell whether every run is still there."""
        return all(any(self._matches(one)) for one in prints.split())

    def _unique_print(self, run: range) -> str:
        """Fingerprint a run, with as many lines around it as tell it from its twins."""
        for _ in range(_MAX_CONTEXT):
            if len(list(self._matches(self._print(run)))) == 1:
                break
            run = range(max(run.start - 1, 0), min(run.stop + 1, len(self._numbers)))
        return self._print(run)

    def _print(self, run: range) -> str:
        tokens = self._stream[self._starts[run.start] : self._starts[run.stop]]
        return f"{len(tokens)}:{hashlib.sha256(' '.join(tokens).encode()).hexdigest()[:_DIGITS]}"

    def _matches(self, wanted: str, firsts: Iterable[int] | None = None) -> Iterator[range]:
        count = int(wanted.partition(":")[0])
        for first in range(len(self._starts)) if firsts is None else firsts:
            stop = self._line_at.get(self._starts[first] + count)
            if stop is not None and self._print(range(first, stop)) == wanted:
                yield range(first, stop)


def _runs(positions: Iterable[int]) -> Iterator[range]:
    """Join rising positions into runs. A long one is split, as finding it costs its length."""
    run = range(0)
    for position in positions:
        if run and position == run.stop and len(run) < MAX_SMALL:
            run = range(run.start, position + 1)
            continue
        if run:
            yield run
        run = range(position, position + 1)
    if run:
        yield run
