"""Follow lines from one version of a text to the one before, through rewrapping and edits."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import islice

# Brackets, commas and quotes come and go with the layout.
_TOKEN = re.compile(r"""\w+|[^\w\s(){}\[\],;:'"`\\]+""")
_COMMENT = re.compile(
    r"""#(?!\[|define|if|\w+(?:[(<]| =))|//|/\*|\*(?:\s|/|$)|--\s|<!--|r?\"\"\"|'''"""
)
_MAX_COMPARISONS = 250_000
# A line that kept less than this is a new line that happens to share some words.
_MIN_KEPT = 0.5
_MIN_MOVED = 15
_EXCERPT_LINES = 2

# Where a line came from: (line in the older text, share of this line).
Sources = list[tuple[int, float]]


def has_tokens(line: str) -> bool:
    return _TOKEN.search(line) is not None


def is_comment(line: str) -> bool:
    return _COMMENT.match(line.lstrip()) is not None


def is_prose(line: str, docs: str) -> bool:
    """Whether a line is a comment, or one of the lines of `docs`."""
    text = line.strip()
    return is_comment(text) or (len(text) > 3 and (f"{text}\n" in docs or docs.endswith(text)))


class Alignment:
    """With `reformatted`, every line is taken to descend from an older one.

    A walk holds one of these for each version, so it keeps only what differs.
    """

    def __init__(self, new_text: bytes, old_text: bytes, *, reformatted: bool = False) -> None:
        from rapidfuzz.distance import Indel

        new, old = (list(map(bytes.strip, text.split(b"\n"))) for text in (new_text, old_text))
        self._reformatted = reformatted
        # Runs of equal lines: (first new line, first old line, length).
        self.same: list[tuple[int, int, int]] = []
        self._edited: dict[int, Sources] = {}
        self._added: dict[int, str] = {}
        self._removed: dict[int, str] = {}
        old_at = new_at = 0
        for block in Indel.opcodes(old, new).as_matching_blocks():
            # A lone bracket or blank line does not separate two edits.
            lines = range(block.b, block.b + block.size)
            if lines and not any(has_tokens(new[line].decode()) for line in lines):
                continue
            self._align_hunk(
                {line: new[line].decode() for line in range(new_at, block.b)},
                {line: old[line].decode() for line in range(old_at, block.a)},
            )
            self.same.append((block.b, block.a, block.size))
            old_at, new_at = block.a + block.size, block.b + block.size
        self._find_moved_lines()

    def sources(self, line: int) -> Sources:
        new_at, old_at, size = self.same[max(bisect(self.same, (line + 1,)) - 1, 0)]
        if new_at <= line < new_at + size:
            return [(old_at + line - new_at, 1.0)]
        return self._edited.get(line, [])

    def _align_hunk(self, new_lines: dict[int, str], old_lines: dict[int, str]) -> None:
        new, old = (
            [(line, token) for line, text in lines.items() for token in _TOKEN.findall(text)]
            for lines in (new_lines, old_lines)
        )
        kept: dict[int, Counter[int]] = {}
        lost = Counter(line for line, _ in old)
        for new_at, old_at in _matching([token for _, token in new], [token for _, token in old]):
            kept.setdefault(new[new_at][0], Counter())[old[old_at][0]] += 1
            lost[old[old_at][0]] -= 1
        self._removed.update({line: old_lines[line] for line in +lost})
        for line, size in Counter(line for line, _ in new).items():
            origins = kept.get(line, Counter())
            if origins.total() < size:
                self._added[line] = new_lines[line]
            if self._reformatted and old:
                nearest = old[(line - new[0][0]) * len(old) // len(new_lines)][0]
                origins = origins or Counter([nearest])
                size = origins.total()
            elif origins.total() < size * _MIN_KEPT:
                continue
            else:  # cutting words out of a line is an edit of it too
                cut = sum(lost[origin] for origin in origins) - (size - origins.total())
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
        """A few of the lines of code that went and came. Lines of `docs` are not code."""

        def telling(sign: str, lines: dict[int, str]) -> list[str]:
            code = (line for line in lines.values() if not is_prose(line, docs))
            return [f"{sign} {line[:160]}" for line in islice(code, _EXCERPT_LINES)]

        return (*telling("-", self._removed), *telling("+", self._added))


def _matching(new: list[str], old: list[str]) -> Iterator[tuple[int, int]]:
    blocks: list[tuple[int, int, int]]
    if not (new and old):
        return
    if len(new) * len(old) <= _MAX_COMPARISONS:
        # It prefers long runs, as a reader does, but takes quadratic time.
        from difflib import SequenceMatcher

        blocks = list(SequenceMatcher(None, new, old, autojunk=False).get_matching_blocks())
    else:
        from rapidfuzz.distance import Indel

        blocks = [(b.a, b.b, b.size) for b in Indel.opcodes(new, old).as_matching_blocks()]
    for new_at, old_at, size in blocks:
        yield from zip(range(new_at, new_at + size), range(old_at, old_at + size), strict=True)
