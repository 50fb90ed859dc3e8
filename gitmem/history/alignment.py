"""Follow lines from one version of a text to the one before, through rewrapping and edits."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

# Brackets, commas and quotes come and go with the layout.
_TOKEN = re.compile(r"""\w+|[^\w\s(){}\[\],;:'"`\\]+""")
_COMMENT = re.compile(
    r"#(?!\[|define|if|(?:else|elif|endif|include|undef|pragma)\b|\w+(?:[(<]| =))"
    r"""|//|/\*|\*(?:\s|/|$)|--\s|<!--|r?\"\"\"|'''"""
)
_MAX_COMPARISONS = 250_000
# A line that kept less than this is a new line that happens to share some words.
_MIN_KEPT = 0.5
# A shorter line may turn up twice by chance, so it is not taken to have moved.
_MIN_MOVED = 15
_EXCERPT_LINES = 2
_EXCERPT_WIDTH = 160

# Where a line came from: (line in the older text, share of this line).
Sources = list[tuple[int, float]]


class Run(NamedTuple):
    """Lines, or tokens, that are equal in both texts."""

    new_start: int
    old_start: int
    size: int


def has_tokens(line: str) -> bool:
    """Tell whether a line holds more than spaces, brackets and punctuation."""
    return _TOKEN.search(line) is not None


def indentation(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def is_comment(line: str) -> bool:
    return _COMMENT.match(line.lstrip()) is not None


def is_prose(line: str, docs: str) -> bool:
    """Tell whether a line is a comment, or one of the lines of `docs`."""
    text = line.strip()
    if is_comment(text):
        return True
    return len(text) > 3 and (f"{text}\n" in docs or docs.endswith(text))


class Alignment:
    """Tells which lines of an older text each line of a newer one comes from. Lines count from 0.

    Equal lines are matched first, and the lines between them token by token.
    """

    def __init__(self, new_text: bytes, old_text: bytes) -> None:
        from rapidfuzz.distance import Indel

        self._same: list[Run] = []
        self._edited: dict[int, Sources] = {}
        # The lines that gained a token, and those that lost one.
        self._added: dict[int, str] = {}
        self._removed: dict[int, str] = {}

        new = list(map(bytes.strip, new_text.split(b"\n")))
        old = list(map(bytes.strip, old_text.split(b"\n")))
        new_at = old_at = 0
        # The last block is an empty one at the end of both texts.
        for block in Indel.opcodes(old, new).as_matching_blocks():
            run = Run(block.b, block.a, block.size)
            lines = range(run.new_start, run.new_start + run.size)
            if lines and not any(has_tokens(new[line].decode()) for line in lines):
                continue  # a lone bracket or blank line does not separate two edits
            self._align_hunk(
                {line: new[line].decode() for line in range(new_at, run.new_start)},
                {line: old[line].decode() for line in range(old_at, run.old_start)},
            )
            self._same.append(run)
            new_at = run.new_start + run.size
            old_at = run.old_start + run.size
        self._find_moved_lines()

    def sources(self, line: int) -> Sources:
        """Return where a line of the newer text came from. It is empty for a new line."""
        runs_before = bisect(self._same, (line + 1,))
        new_start, old_start, size = self._same[max(runs_before - 1, 0)]
        if new_start <= line < new_start + size:
            return [(old_start + line - new_start, 1.0)]
        return self._edited.get(line, [])

    def _align_hunk(self, new_lines: dict[int, str], old_lines: dict[int, str]) -> None:
        new_tokens, line_of_new = _tokenise(new_lines)
        old_tokens, line_of_old = _tokenise(old_lines)
        # For each new line: how many tokens it took from each old one.
        kept: dict[int, Counter[int]] = {}
        # For each old line: how many of its tokens went nowhere.
        lost = Counter(line_of_old)
        for new_at, old_at in _match_tokens(new_tokens, old_tokens):
            old_line = line_of_old[old_at]
            kept.setdefault(line_of_new[new_at], Counter())[old_line] += 1
            lost[old_line] -= 1
        for line, count in lost.items():
            if count:
                self._removed[line] = old_lines[line]

        for line, size in Counter(line_of_new).items():
            origins = kept.get(line, Counter())
            gained = size - origins.total()
            if gained:
                self._added[line] = new_lines[line]
            if origins.total() < size * _MIN_KEPT:
                continue
            # Cutting words out of a line is an edit of it too.
            cut = sum(lost[origin] for origin in origins) - gained
            size += min(size - 1, max(0, cut))
            self._edited[line] = [(origin, count / size) for origin, count in origins.items()]

    def _find_moved_lines(self) -> None:
        removed = {text: line for line, text in self._removed.items() if len(text) > _MIN_MOVED}
        for line, text in list(self._added.items()):
            if text in removed:
                self._edited[line] = [(removed[text], 1.0)]
                del self._added[line]
                self._removed.pop(removed[text], None)

    def excerpt(self, docs: str) -> tuple[str, ...]:
        """Return a few of the lines of code that went and came. Lines of `docs` are not code."""
        excerpt = []
        for sign, lines in (("-", self._removed), ("+", self._added)):
            code = (line for line in lines.values() if not is_prose(line, docs))
            for line in islice(code, _EXCERPT_LINES):
                excerpt.append(f"{sign} {line[:_EXCERPT_WIDTH]}")
        return tuple(excerpt)


def _tokenise(lines: dict[int, str]) -> tuple[list[str], list[int]]:
    """Return the tokens, and the line of each."""
    tokens = []
    numbers = []
    for number, text in lines.items():
        own = _TOKEN.findall(text)
        tokens += own
        numbers += [number] * len(own)
    return tokens, numbers


def _match_tokens(new: list[str], old: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the new and the old position of each token that both lists share."""
    if not (new and old):
        return
    blocks: Sequence[Any]
    if len(new) * len(old) <= _MAX_COMPARISONS:
        # It prefers long runs, as a reader does, but takes quadratic time.
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, new, old, autojunk=False).get_matching_blocks()
    else:
        from rapidfuzz.distance import Indel

        blocks = Indel.opcodes(new, old).as_matching_blocks()
    for block in blocks:
        new_positions = range(block.a, block.a + block.size)
        old_positions = range(block.b, block.b + block.size)
        yield from zip(new_positions, old_positions, strict=True)
