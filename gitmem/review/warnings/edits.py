"""Tell which lines an edit really changes, unlike those that it only moves, rewraps or comments.

It compares words, and needs no parser. Lines count from 1, in the old text unless said otherwise.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Levenshtein, MatchingBlock

from callgraph.languages import deep_language_of
from callgraph.text import split_lines
from gitmem.history.overlap import Effect, Phrase, words_of
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.memory.anchors.lines import Lines, code_lines

# A shorter line may turn up elsewhere by chance.
_MIN_MOVED_WORDS = 4
_MOSTLY = 0.5
_NEARBY_LINES = 12
_FEW_LINES = 6
_OPENING_WORDS = 5
# A changed line is looked for among so many new ones on each side of where it would stand.
_HEIR_REACH = 20
# A longer line is data, and a longer hunk a rewrite. Each of their lines counts as one word.
_MAX_LINE = 2000
_MAX_HUNK_LINES = 4000
# Comparing words takes the product of the two sides. A larger hunk is a rewrite anyway.
_MAX_WORD_PAIRS = 200_000_000
# What starts a comment where it is not `//`. The empty name is for files in no known language.
_COMMENTS = {
    "": r"#|//|<!--",
    "bash": "#",
    "notebook": "#",
    "php": r"#(?!\[)|//",
    "python": "#",
    "ruby": r"#(?!\{)",
    "sql": "--",
}
_STRING = r"""(?P<quote>["'])(?:\\.|(?!(?P=quote)).){0,500}+(?P=quote)"""
_DEFINING = frozenset({"class", "def", "fn", "for", "func", "function", "let", "var"})
# A string of several plain words, such as an error's message.
_SENTENCE = re.compile(r"""(["'])(?=(?:[^"'\s]*+\s){2})[^"']*+\1""")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]+|[-.!?]")


class Word(NamedTuple):
    text: str
    line: int


class Hunk(NamedTuple):
    """A stretch of the old text, and what stands in its place in the new."""

    # The line above it, which is 0 at the top.
    above: int
    old: list[Word]
    new: list[Word]


class LineChange(NamedTuple):
    """What an edit does to one line."""

    # The share of its words that go, from 0 to 1. It is 0 for a line that only gains some.
    lost: float
    lost_words: list[str]
    # Nothing takes the place of what goes.
    is_dropped: bool
    # Only the wording of a message in it changes.
    is_reworded: bool


class FileEdit:
    """One file's text before an edit and after it. A side that has no file has an empty path."""

    def __init__(self, old_path: str, old_text: str, new_path: str, new_text: str) -> None:
        self.old_path = old_path
        self.old_text = old_text
        self.new_path = new_path
        self.new_text = new_text
        self.path = new_path or old_path
        self.language = deep_language_of(self.path, (old_text or new_text).encode(errors="replace"))
        self.old_lines = split_lines(old_text)
        self.new_lines = split_lines(new_text)
        # `compare_edits` fills these in, since code may move from one file to another.
        self.changed: dict[int, LineChange] = {}
        # The words of the new lines that follow each of these lines.
        self.inserted: dict[int, list[Word]] = {}

    @cached_property
    def old_code(self) -> Lines:
        return Lines(self.old_text.encode(errors="replace"))

    @cached_property
    def effect(self) -> Effect:
        return Effect.of(self.old_text, self.new_text, is_code=bool(self.language))

    @property
    def is_harmless(self) -> bool:
        return not (self.changed or self.inserted)

    @cached_property
    def hunks(self) -> list[Hunk]:
        """The stretches whose words differ."""
        old = self._code_of(self.old_text)
        new = self._code_of(self.new_text)
        hunks = []
        old_at = new_at = 0
        # The last block is an empty one at the end of both texts.
        for block in Indel.opcodes(old, new).as_matching_blocks():
            same = old[block.a : block.a + block.size]
            if same and not any(re.search(r"\w", line) for line in same):
                continue  # a bracket or a blank line does not part two hunks
            if block.a > old_at or block.b > new_at:
                old_words = self._words(old, range(old_at, block.a))
                new_words = self._words(new, range(new_at, block.b))
                if _texts(old_words) != _texts(new_words):
                    hunks.append(Hunk(old_at, old_words, new_words))
            old_at = block.a + block.size
            new_at = block.b + block.size
        return hunks

    def _code_of(self, text: str) -> list[str]:
        lines = text.split("\n")
        if self.language and self.language != "bash":  # there `/*` is a pattern
            lines = code_lines(text)
        return [line.strip() for line in lines]

    def _words(self, lines: list[str], indexes: range) -> list[Word]:
        comment = _COMMENTS.get(self.language or "", "//")
        is_prose = is_doc(self.path)
        words = []
        for index in indexes:
            line = lines[index]
            if len(line) > _MAX_LINE or len(indexes) > _MAX_HUNK_LINES:
                texts = [line] if line else []
            elif is_prose:
                texts = line.split()
            else:
                texts = _words_of_code(line, comment)
            words += [Word(text, index + 1) for text in texts]
        return words

    def is_cut_out(self, number: int) -> bool:
        """Tell whether a line is one of a few that go, from code that otherwise stays as it is."""
        nearby = range(number - _NEARBY_LINES, number + _NEARBY_LINES + 1)
        changes = [self.changed[line] for line in nearby if line in self.changed]
        if len(changes) > _FEW_LINES or any(line in self.inserted for line in nearby):
            return False
        return all(change.is_dropped for change in changes)

    def text_near(self, numbers: Sequence[int]) -> str:
        """Return some lines with all that the edit writes in their place, or just after them."""
        wanted = set(numbers)
        new_numbers: set[int] = set()
        for hunk in self.hunks:
            if hunk.above in wanted or any(word.line in wanted for word in hunk.old):
                new_numbers.update(word.line for word in hunk.new)
        lines = [self.old_lines[number - 1] for number in numbers if number in self.changed]
        lines += [self.new_lines[number - 1] for number in sorted(new_numbers)]
        return "\n".join(lines)

    def in_new_text(self, numbers: Iterable[int]) -> list[int]:
        """Find where the edit of some old lines shows in the new text. An empty one has no line."""
        found: set[int] = set()
        for number in numbers:
            if number in self.inserted and number not in self.changed:
                found.update(word.line for word in self.inserted[number])
            elif number and self.new_lines:
                found.add(self._heir_of(number - 1) + 1)
        return sorted(found)

    @cached_property
    def _equal_blocks(self) -> list[MatchingBlock]:
        old = [line.strip() for line in self.old_lines]
        new = [line.strip() for line in self.new_lines]
        return Indel.opcodes(old, new).as_matching_blocks()

    def _heir_of(self, index: int) -> int:
        """Return the index of the new line that is most like an old one, or else is beside it."""
        old_at = new_at = 0
        for block in self._equal_blocks:
            if index < block.a:
                break
            if index < block.a + block.size:
                return block.b + index - block.a
            old_at, new_at = block.a + block.size, block.b + block.size
        expected = min(new_at + index - old_at, block.b)
        near = range(max(new_at, expected - _HEIR_REACH), min(block.b, expected + _HEIR_REACH))
        written = [at for at in near if self.new_lines[at].strip()]
        if written:
            return max(
                written, key=lambda at: fuzz.ratio(self.old_lines[index], self.new_lines[at])
            )
        # It is gone. A blank line cannot show that, so the code below or above stands for it.
        at = min(block.b, len(self.new_lines) - 1)
        while at and not self.new_lines[at].strip():
            at -= 1
        return at


def _words_of_code(line: str, comment: str) -> list[str]:
    """Split a line into words, as far as a match of `comment` that is outside any string."""
    signs = []
    for piece in re.finditer(rf"(?P<comment>(?<!\S)(?:{comment}))|{_STRING}", line):
        if piece["comment"]:
            line = line[: piece.start()]
            break
        # A string of mere signs, such as a separator, has no words but is a value.
        if not words_of(piece[0]):
            signs.append(f"'{piece[0][1:-1]}'")
    return words_of(line) + signs


def compare_edits(edits: Sequence[FileEdit]) -> None:
    """Fill in the lines that each edit changes. The edits are those of one change."""
    renames = _renamed_definitions(edits) | _renamed_throughout(edits)
    written: set[Phrase] = set()
    for edit in edits:
        # A test or a doc that repeats a line does not keep it in the product.
        if not (is_secondary(edit.path) or is_doc(edit.path)):
            written.update(_phrases_written(edit))
    for edit in edits:
        arrived = written.union(_phrases_written(edit))
        for hunk in edit.hunks:
            old = [Word(renames.get(text, text), line) for text, line in hunk.old]
            _compare_hunk(edit, hunk._replace(old=old), arrived)


def _compare_hunk(edit: FileEdit, hunk: Hunk, arrived: set[Phrase]) -> None:
    kept = _align(hunk)
    old_by_line = _by_line(hunk.old)
    gone: dict[int, list[str]] = {}
    for at, word in enumerate(hunk.old):
        if at not in kept:
            gone.setdefault(word.line, []).append(word.text)

    # A new word belongs to the old line of a kept word on its own line, or else to a new line.
    old_line_of = {hunk.new[new_at].line: hunk.old[at].line for at, new_at in kept.items()}
    old_at_of = {new_at: at for at, new_at in kept.items()}
    gained: dict[int, list[str]] = {}
    last_line = hunk.above
    for new_at, word in enumerate(hunk.new):
        if new_at in old_at_of:
            last_line = hunk.old[old_at_of[new_at]].line
        elif word.line in old_line_of:
            gained.setdefault(old_line_of[word.line], []).append(word.text)
        else:
            edit.inserted.setdefault(last_line, []).append(word)

    old_texts = _texts(hunk.old)
    # What is left behind of code that mostly moves, such as its old name, is not dropped.
    is_moving = bool(old_texts) and _share_moved(old_texts, 0, len(old_texts), arrived) >= _MOSTLY
    only_removes = len(kept) == len(hunk.new) and not is_moving
    stop = 0
    for number, words in old_by_line.items():
        start, stop = stop, stop + len(words)
        lost = gone.get(number, [])
        if not (lost or number in gained):
            continue
        is_reworded = _only_rewords(edit.old_lines[number - 1], lost, gained.get(number, []))
        change = LineChange(len(lost) / len(words), lost, only_removes, is_reworded)
        moved = _share_moved(old_texts, start, stop, arrived) if lost else 0
        if moved >= _MOSTLY:
            change = change._replace(lost=min(change.lost, 1 - moved), is_dropped=False)
        if moved < 1:
            edit.changed[number] = change


def _align(hunk: Hunk) -> dict[int, int]:
    """Map the position of each old word that stays to its new one."""
    if len(hunk.old) * len(hunk.new) > _MAX_WORD_PAIRS:
        return {}
    kept = {}
    for block in Indel.opcodes(_texts(hunk.old), _texts(hunk.new)).as_matching_blocks():
        for offset in range(block.size):
            kept[block.a + offset] = block.b + offset
    return kept


def _share_moved(words: list[str], start: int, stop: int, arrived: set[Phrase]) -> float:
    """Measure how much of a line turns up among what the change writes, here or elsewhere.

    The line is a slice of a hunk's words. A short one must bring a neighbour's words with it.
    """
    # An expression that is extracted loses its `return`.
    if words[start] == "return" and stop - start > _MIN_MOVED_WORDS:
        start += 1
    missing = max(_MIN_MOVED_WORDS - (stop - start), 0)
    shares = [0.0]
    for window in (words[max(start - missing, 0) : stop], words[start : stop + missing]):
        if len(window) >= _MIN_MOVED_WORDS:
            shares.append(sum(phrase in arrived for phrase in pairwise(window)) / (len(window) - 1))
    if missing and max(shares) < 1:
        return 0
    return max(shares)


def _only_rewords(line: str, lost: list[str], gained: list[str]) -> bool:
    if len(line) > _MAX_LINE:
        return False
    sentences = " ".join(match[0] for match in _SENTENCE.finditer(line))
    if not (sentences and lost) or not all(map(_PLAIN_WORD.fullmatch, lost + gained)):
        return False
    return set(lost).issubset(re.findall(r"\w+|\W", sentences))


def _phrases_written(edit: FileEdit) -> Iterator[Phrase]:
    for hunk in edit.hunks:
        yield from pairwise(_texts(hunk.new))


def _renamed_definitions(edits: Sequence[FileEdit]) -> dict[str, str]:
    """Find the definitions that go, and turn up anywhere with another name and the same opening."""

    def by_opening(words: list[str]) -> Iterator[tuple[tuple[str, ...], str]]:
        for at, word in enumerate(words):
            opening = words[at + 2 : at + 2 + _OPENING_WORDS]
            if word in _DEFINING and len(opening) == _OPENING_WORDS:
                yield tuple(opening), words[at + 1]

    hunks = [hunk for edit in edits for hunk in edit.hunks]
    old = dict(pair for hunk in hunks for pair in by_opening(_texts(hunk.old)))
    new = dict(pair for hunk in hunks for pair in by_opening(_texts(hunk.new)))
    kept = set(new.values())
    return {
        name: new[opening] for opening, name in old.items() if opening in new and name not in kept
    }


def _renamed_throughout(edits: Sequence[FileEdit]) -> dict[str, str]:
    """Find the names that are defined in the changed lines, and replaced throughout by a new one.

    A name that is replaced only once does not count, since that may be a real change.
    """
    replacements: Counter[tuple[str, str]] = Counter()
    old_counts: Counter[str] = Counter()
    defined = set()
    for hunk in (hunk for edit in edits for hunk in edit.hunks):
        old, new = _texts(hunk.old), _texts(hunk.new)
        old_counts.update(old)
        for word, following in pairwise(old):
            if word in _DEFINING:
                defined.add(following)
            elif following in ("=", "in"):
                defined.add(word)
        if len(old) * len(new) <= _MAX_WORD_PAIRS:
            for step in Levenshtein.editops(old, new):
                if step.tag == "replace":
                    replacements[old[step.src_pos], new[step.dest_pos]] += 1
    renames = {}
    for (old_name, new_name), count in replacements.items():
        is_everywhere = count == old_counts[old_name] > 1 and new_name not in old_counts
        if is_everywhere and old_name in defined and new_name.isidentifier():
            renames[old_name] = new_name
    return renames


def _texts(words: Sequence[Word]) -> list[str]:
    return [word.text for word in words]


def _by_line(words: Sequence[Word]) -> Mapping[int, list[str]]:
    lines: dict[int, list[str]] = {}
    for text, number in words:
        lines.setdefault(number, []).append(text)
    return lines
