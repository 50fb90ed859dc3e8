"""Find the line that a new one was made from, among those that its commit removed.

Only a removed line can be a source, and it is the source of its best match alone. So a copy has
none, and belongs to the commit that made it.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from gitmem.history.alignment import is_comment
from gitmem.history.lines.likeness import Words, context_overlap, is_number_word, overlap, words_of
from gitmem.history.lines.patches import FilePatch, Patch
from gitmem.history.lines.tokens import Token, defined_name, tokens_of

# In a long hunk, so many lines on each side of a line's own position are compared with it.
_NEARBY = 4
# With a match this good in the file itself, no other file is read.
_GOOD_ENOUGH = 1.0
# So many tokens of a neighbour show that two lines were one.
_JOINT = 2
_MAX_OTHER_FILES = 12
_MAX_TRIED = 4
# A rival takes a source away if it holds this much of what the line shares with it.
_RIVAL_SHARE = 0.75
_TYPE_AND_UNIT = 2
# What it adds to a score that both lines are in one hunk, and that they set the same thing.
_IN_PLACE = 0.2
_SAME_SUBJECT = 0.3
# A line that only passed on its value still beats most that merely look alike.
_VALUE_SCORES = {"hoisted": 0.9, "inlined": 1.4}
_MIN_MOVED_LIKENESS = 0.6
# A value that leaves one line and turns up so few lines away has moved, even if much else changed.
_VALUE_REACH = 60
_MIN_NEARBY_LIKENESS = 0.35


class Source(NamedTuple):
    """The removed line that an added one was made from."""

    file: FilePatch
    line: int
    score: float
    # How alike the neighbours of the two lines are, from 0 to 1.
    context: float
    # It stood in another hunk or file.
    is_moved: bool
    # Only a value came from it: one that now has a name, or one that had.
    as_value: Literal["hoisted", "inlined"] | None = None


def find_source(own: FilePatch, line: int, patches: Iterable[Patch]) -> Source | None:
    """Find the source of a line that `own` added. `patches` are read only if `own` lacks one."""
    best = _best_unclaimed(own, line, _sources_in(own, own, line))
    if best and best.score >= _GOOD_ENOUGH:
        return best
    if best is None and (whole := _wrapped_from(own, line)):
        return whole
    clues = clues_to(own.diff.new_lines[line])
    for patch in patches:
        sources: list[Source] = []
        for count, file in enumerate(patch.losing(clues)):
            if count == _MAX_OTHER_FILES:
                break
            sources += _sources_in(file, own, line)
        other = _best_unclaimed(own, line, sources)
        if other and (best is None or other.score > best.score):
            return other
    return best


def _wrapped_from(own: FilePatch, line: int) -> Source | None:
    """Find the old line that this one is a piece of, however little it says, as `if (` does.

    There its tokens stood together with the nearest of the line before it, or of the next.
    """
    hunk = own.diff.hunk_of_new(line)
    lines = own.diff.new_lines
    tokens = _token_texts(lines[line])
    stretches = []
    if line + 1 in hunk.new and (after := _token_texts(lines[line + 1])[:_JOINT]):
        stretches.append(tokens + after)
    if line - 1 in hunk.new and (before := _token_texts(lines[line - 1])[-_JOINT:]):
        stretches.append(before + tokens)
    for old in _nearby(line, hunk.new, hunk.old):
        whole = _token_texts(own.diff.old_lines[old])
        for stretch in stretches:
            if any(whole[at : at + len(stretch)] == stretch for at in range(len(whole))):
                return Source(own, old, _GOOD_ENOUGH, 1.0, is_moved=False)
    return None


def _token_texts(line: str) -> list[str]:
    return [token.text for token in tokens_of(line)]


def clues_to(line: str) -> list[str]:
    """Return texts of which a line's source in another file must hold at least one."""
    tokens = tokens_of(line)
    spelled = sorted((line[token.start : token.end] for token in tokens), key=len, reverse=True)
    numbers = [line[token.start : token.end] for token in tokens if token.kind == "number"]
    return spelled[:3] + numbers[:3]


def _sources_in(file: FilePatch, own: FilePatch, line: int) -> Iterator[Source]:
    """Yield the lines that `file` lost and that are enough like this one."""
    candidates = file.removed.like(own.diff.new_lines[line])
    if file is own:
        hunk = own.diff.hunk_of_new(line)
        candidates.update(_nearby(line, hunk.new, hunk.old))
    for candidate in sorted(candidates):
        if source := _compare(own, line, file, candidate):
            yield source


def _nearby(line: int, own_side: range, other_side: range) -> Sequence[int]:
    """Return the lines that stand about as far into the other side of a hunk."""
    position = (line - own_side.start) * len(other_side) // len(own_side)
    return other_side[max(position - _NEARBY, 0) : position + _NEARBY + 1]


def _best_unclaimed(own: FilePatch, line: int, sources: Iterable[Source]) -> Source | None:
    best_first = sorted(sources, key=lambda source: -source.score)
    for source in best_first[:_MAX_TRIED]:
        if not _has_better_claimant(own, line, source):
            return source
    return None


def _has_better_claimant(own: FilePatch, line: int, source: Source) -> bool:
    """Tell whether the source became another line. One that was split has several heirs."""
    old_text = source.file.diff.old_lines[source.line]
    words = words_of(own.diff.new_lines[line])
    taken = words.all & words_of(old_text).all
    for file in dict.fromkeys([own, source.file]):
        for rival in file.added.like(old_text):
            if file is own and rival == line:
                continue
            also_taken = taken & words_of(file.diff.new_lines[rival]).all
            if words.weigh(also_taken) < _RIVAL_SHARE * words.weigh(taken):
                continue
            claim = _compare(file, rival, source.file, source.line)
            # Of two equal claims, the first in the file wins.
            if claim and (claim.score, -rival) > (source.score, -line):
                return True
    return False


def _compare(new_file: FilePatch, new: int, old_file: FilePatch, old: int) -> Source | None:
    """Score a removed line as the source of an added one. Returns None if it is too unlike.

    The further a line went, the more it takes: a line that is edited in place may keep only half
    of its words, while a common line in another file must also bring its neighbours.
    """
    new_text = new_file.diff.new_lines[new]
    old_text = old_file.diff.old_lines[old]
    new_words = words_of(new_text)
    old_words = words_of(old_text)
    common = new_words.all & old_words.all
    if not common:
        return None
    likeness = _likeness(new_words, old_words)
    is_same_file = new_file is old_file
    is_in_place = is_same_file and old in new_file.diff.hunk_of_new(new).old
    keeps_number = any(map(is_number_word, common))
    keeps_value_nearby = (
        is_same_file
        and likeness >= _MIN_NEARBY_LIKENESS
        and not _values_of(new_text).isdisjoint(_values_of(old_text))
        and abs(new_file.diff.hunk_of_new(new).old.start - old) <= _VALUE_REACH
    )
    as_value: Literal["hoisted", "inlined"] | None = None
    if _names_value_of(new_text, old_text, _successors(old_file, old)):
        as_value = "hoisted"
    elif keeps_number and _names_value_of(old_text, new_text, _predecessors(new_file, new)):
        as_value = "inlined"
    # Most lines end here, before their neighbours are read.
    may_match = as_value or is_in_place or keeps_number or keeps_value_nearby
    if not may_match and likeness < _MIN_MOVED_LIKENESS:
        return None
    if is_comment(new_text) != is_comment(old_text):
        return None

    context = context_overlap(new_file.new_neighbours.of(new), old_file.old_neighbours.of(old))
    score = likeness + context / 2
    if is_in_place:
        score += _IN_PLACE
    if as_value:
        score = _VALUE_SCORES[as_value] + score / 2
        return Source(old_file, old, score, context, not is_in_place, as_value)
    if is_in_place:
        bonus = _SAME_SUBJECT if _have_same_subject(new_text, old_text) else 0.0
        hunk = new_file.diff.hunk_of_new(new)
        needed = 0.5 if len(hunk.old) == len(hunk.new) == 1 else 0.6
        if likeness + bonus + context / 5 >= needed:
            return Source(old_file, old, score + bonus, context, is_moved=False)

    telling = new_words.weigh(common)
    is_distinctive = likeness >= 0.8 and telling >= (2.5 if is_same_file else 4)
    is_in_moved_block = (
        likeness >= _MIN_MOVED_LIKENESS and likeness + context >= 1.25 and context >= 0.3
    )
    alike_enough = 0.7 if is_same_file else 0.9
    has_same_value = keeps_number and telling >= 3 and likeness + context >= alike_enough
    if is_distinctive or is_in_moved_block or has_same_value or keeps_value_nearby:
        return Source(old_file, old, score, context, is_moved=not is_in_place)
    return None


def _likeness(new: Words, old: Words) -> float:
    """Compare two lines. One may be a part of the other, if lines were wrapped or joined."""
    telling = new.weigh(new.all & old.all)
    part = telling / min(new.total, old.total)
    # A short line is taken for a part of another only if nearly all of it is there.
    if telling < 1 or (telling < 2 and part < 0.8):
        return overlap(new, old)
    return max(overlap(new, old), 0.8 * part)


def _have_same_subject(new_text: str, old_text: str) -> bool:
    """Tell whether both lines set the same thing, like two versions of one dependency."""
    new_name = defined_name(new_text) or tokens_of(new_text)[0]
    old_name = defined_name(old_text) or tokens_of(old_text)[0]
    if new_name.text != old_name.text or new_name.kind not in ("name", "text"):
        return False
    return new_text[: new_name.end] == old_text[: old_name.end]


def _names_value_of(definition: str, use: str, other_uses: Iterable[str]) -> bool:
    """Tell whether `definition` names a value that `use` spells out and `other_uses` do not."""
    name = defined_name(definition)
    if name is None:
        return False
    value = _value_of(definition, name)
    if not value or not value <= _texts_of(use) or name.text in _texts_of(use):
        return False
    words = words_of(use).all
    return any(
        line != definition and name.text in _texts_of(line) and words & words_of(line).all
        for line in other_uses
    )


@lru_cache(maxsize=10_000)
def _value_of(definition: str, name: Token) -> frozenset[str]:
    """Return the tokens by which a defined value can be known, or none if it is too plain."""
    value = [token for token in tokens_of(definition) if token.start >= name.end]
    literals = [token for token in value if token.is_literal]
    # Beside a literal there may be a type or a unit, which the other line did not need.
    needed = literals
    if len(value) - len(literals) > _TYPE_AND_UNIT or not literals:
        needed = [token for token in value if token.kind != "keyword"]
    if not literals and len(needed) < 2:
        return frozenset()
    return frozenset(token.text for token in needed)


@lru_cache(maxsize=10_000)
def _values_of(line: str) -> frozenset[str]:
    """Return the numbers and the strings of one word, but for 0 and 1."""
    tokens = [token for token in tokens_of(line) if token.kind in ("number", "text")]
    return frozenset(token.text for token in tokens if token.weight >= 3) - {"0", "1"}


@lru_cache(maxsize=10_000)
def _texts_of(line: str) -> frozenset[str]:
    return frozenset(token.text for token in tokens_of(line))


def _successors(file: FilePatch, old: int) -> Iterator[str]:
    hunk = file.diff.hunk_of_old(old)
    return (file.diff.new_lines[line] for line in _nearby(old, hunk.old, hunk.new))


def _predecessors(file: FilePatch, new: int) -> Iterator[str]:
    hunk = file.diff.hunk_of_new(new)
    return (file.diff.old_lines[line] for line in _nearby(new, hunk.new, hunk.old))
