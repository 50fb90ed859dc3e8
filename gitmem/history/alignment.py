"""Follow lines from one version of a text to the one before, through rewrapping and edits."""

import re
from collections import Counter
from collections.abc import Iterator

from callgraph.text import split_lines

# Brackets, commas and quotes come and go with the layout.
_TOKEN = re.compile(r"""\w+|[^\w\s(){}\[\],;:'"`\\]+""")
_COMMENT = re.compile(
    r"""#(?!\[|define|if|\w+(?:[(<]| =))|//|/\*|\*(?:\s|/|$)|--\s|<!--|r?\"\"\"|'''"""
)
_MAX_COMPARISONS = 250_000
# A line that kept less than this is a new line that happens to share some words.
_MIN_KEPT = 0.5
_EXCERPT_LINES = 2

# Where a line came from: (line in the older text, share of this line).
Sources = list[tuple[int, float]]


def has_tokens(line: str) -> bool:
    return _TOKEN.search(line) is not None


def is_comment(line: str) -> bool:
    return _COMMENT.match(line.lstrip()) is not None


class Alignment:
    """With `reformatted`, every line is taken to descend from an older one."""

    def __init__(self, new_text: bytes, old_text: bytes, *, reformatted: bool = False) -> None:
        from rapidfuzz.distance import Indel

        self._new = [line.strip() for line in split_lines(new_text.decode())]
        self._old = [line.strip() for line in split_lines(old_text.decode())]
        self._reformatted = reformatted
        self._same: dict[int, int] = {}
        self._edited: dict[int, Sources] = {}
        self._added: list[int] = []
        self._removed: list[int] = []
        old_at = new_at = 0
        hunks = []
        for block in Indel.opcodes(self._old, self._new).as_matching_blocks():
            new_lines = range(block.b, block.b + block.size)
            # A lone bracket or blank line does not separate two edits.
            if block.size and not any(has_tokens(self._new[line]) for line in new_lines):
                continue
            if block.a > old_at or block.b > new_at:
                hunks.append((range(new_at, block.b), range(old_at, block.a)))
            self._same.update(zip(new_lines, range(block.a, block.a + block.size), strict=True))
            old_at, new_at = block.a + block.size, block.b + block.size
        for new_lines, old_lines in hunks:
            self._align_hunk(new_lines, old_lines)
        self._find_moved_lines()

    def sources(self, line: int) -> Sources:
        if line in self._same:
            return [(self._same[line], 1.0)]
        return self._edited.get(line, [])

    def _align_hunk(self, new_lines: range, old_lines: range) -> None:
        new = [(line, token) for line in new_lines for token in _TOKEN.findall(self._new[line])]
        old = [(line, token) for line in old_lines for token in _TOKEN.findall(self._old[line])]
        kept: dict[int, Counter[int]] = {}
        survived: Counter[int] = Counter()
        for new_at, old_at in _matching([token for _, token in new], [token for _, token in old]):
            kept.setdefault(new[new_at][0], Counter())[old[old_at][0]] += 1
            survived[old[old_at][0]] += 1
        lost = Counter(line for line, _ in old) - survived
        self._removed += lost
        for line, size in Counter(line for line, _ in new).items():
            origins = kept.get(line, Counter())
            if origins.total() < size:
                self._added.append(line)
            if self._reformatted and old:
                nearest = old[(line - new_lines.start) * len(old) // len(new_lines)][0]
                origins = origins or Counter([nearest])
                size = origins.total()
            elif origins.total() < size * _MIN_KEPT:
                continue
            else:  # cutting words out of a line is an edit of it too
                size += min(
                    size - 1, max(0, sum(lost[o] for o in origins) - size + origins.total())
                )
            self._edited[line] = [(origin, count / size) for origin, count in origins.items()]

    def _find_moved_lines(self) -> None:
        removed = {self._old[line]: line for line in self._removed if len(self._old[line]) > 15}
        for line in [line for line in self._added if self._new[line] in removed]:
            origin = removed[self._new[line]]
            self._same[line] = origin
            self._added.remove(line)
            self._removed = [other for other in self._removed if other != origin]

    def excerpt(self, skip: frozenset[str] = frozenset()) -> tuple[str, ...]:
        """A few of the lines that went and came. Comments and the lines in `skip` go last."""

        def telling(sign: str, lines: list[str]) -> list[str]:
            code = [line for line in lines if not is_comment(line) and line not in skip]
            return [f"{sign} {line[:160]}" for line in code[:_EXCERPT_LINES]]

        return (
            *telling("-", [self._old[line] for line in self._removed]),
            *telling("+", [self._new[line] for line in self._added]),
        )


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
