"""Measure how much a commit wrote besides some code, and so how much of the talk is about that.

A discussion is far longer than a message, and some sentence of it shares words with any line. So
this counts lines where `Breadth.of` counts files, and it knows which words the other lines have.
"""

from collections import Counter
from collections.abc import Iterable

from callgraph.text import split_lines
from gitmem.git.commits import Commit
from gitmem.git.objects import Objects
from gitmem.history.alignment import has_tokens, is_comment
from gitmem.history.citations import kind_of
from gitmem.history.discussions.hunks import squeezed
from gitmem.history.topic import Breadth, terms_of

# These count distinct lines, so that one edit in many places is a small change.
_TINY_LINES = 4
_FOCUSED_LINES = 20
_BROAD_LINES = 100
# Code that is this share of a commit is what the commit is about.
_MAIN_SHARE = 1 / 3
# Of a commit with more files, only the code's own is read.
_MAX_FILES = 20
# After so many lines no further file is read, and of one file no more than the second number.
_MANY_LINES = 300
_MAX_LINES = 1500
# A word on more lines than this does not single one out.
_RARE = 2


class Extent:
    """The lines of code that a commit added."""

    def __init__(self, objects: Objects, commit: Commit, path: str) -> None:
        files = [file for file in commit.files if file.new_blob and kind_of(file.path) is None]
        self._is_vast = len(files) > _MAX_FILES or bool(commit.lacks)
        self._added: dict[str, None] = {}
        for file in sorted(files, key=lambda file: file.path != path):
            if file.path != path and (self._is_vast or len(self._added) > _MANY_LINES):
                break
            old = set(_lines(objects, file.old_blob))
            new = [line for line in _lines(objects, file.new_blob) if line not in old]
            self._added.update(dict.fromkeys(map(squeezed, filter(_is_code, new[:_MAX_LINES]))))

    @property
    def added(self) -> list[str]:
        return list(self._added)

    @property
    def is_small(self) -> bool:
        return not self._is_vast and len(self._added) <= _FOCUSED_LINES

    @property
    def is_large(self) -> bool:
        return self._is_vast or len(self._added) > _MANY_LINES

    def is_all_about(self, code: Iterable[str]) -> bool:
        """Tell whether the commit wrote next to nothing else."""
        return not self._is_vast and len(self._others(code)) <= _TINY_LINES

    def breadth(self, code: Iterable[str]) -> Breadth:
        others = len(self._others(code))
        if self._is_vast:
            return Breadth.SWEEPING
        if others <= _FOCUSED_LINES or others <= (1 - _MAIN_SHARE) * len(self._added):
            return Breadth.FOCUSED
        if others <= _BROAD_LINES:
            return Breadth.BROAD
        return Breadth.SWEEPING

    def common_terms(self, code: Iterable[str]) -> set[str]:
        """Return the terms that the commit's other lines have too."""
        counts = Counter(term for line in self._others(code) for term in terms_of(line))
        return {term for term, count in counts.items() if count > _RARE}

    def _others(self, code: Iterable[str]) -> set[str]:
        return self._added.keys() - set(map(squeezed, code))


def _lines(objects: Objects, blob: str) -> list[str]:
    if not blob:
        return []
    return split_lines((objects.text(blob) or b"").decode())


def _is_code(line: str) -> bool:
    return has_tokens(line) and not is_comment(line)
