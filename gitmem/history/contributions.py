"""Tell what is left of each commit's work on a symbol: its own lines, a move, or nothing."""

from collections import defaultdict
from typing import NamedTuple

from callgraph.match import family
from gitmem.history.alignment import is_prose
from gitmem.history.line_credit import Line, lines_of
from gitmem.history.lines.likeness import words_of
from gitmem.history.lines.tokens import tokens_of
from gitmem.history.lines.trail import DECIDING
from gitmem.history.story import Story

# A commit's part in a line counts from this share.
_MIN_SHARE = 0.3
_MIN_INHERITED_SHARE = 0.7
# What the words that a commit wrote must weigh together: as much as `if not host: return False`.
_MIN_WORDS = 2.2
# Beyond this weight of words, a line is no better a sample than another.
_AMPLE_WORDS = 5.0
_PLAIN_TOKENS = ("keyword", "operator", "constant")


def mere_movers(story: Story) -> set[str]:
    """Return the commits that only moved, renamed or rewrapped the lines of code they touched.

    The one that created a symbol is among them if most of what it put there was older.
    """
    if story.is_partly_followed:
        return set()
    code = [line for line in lines_of(story) if not is_prose(line.text, story.docs)]
    moved: dict[str, float] = defaultdict(float)
    decided: dict[str, float] = defaultdict(float)
    for line in code:
        # The line that names a symbol is new even where all that it holds is older.
        is_header = len(code) > 1 and _is_header(story, line)
        for touch in line.touches:
            if touch.kind not in DECIDING:
                moved[touch.commit] += words_of(line.text.strip()).total
            elif not (is_header and touch.kind == "created"):
                decided[touch.commit] += words_of(line.text.strip()).total
    origins = {change.commit for change in story.own_changes if change.is_origin}
    return {
        commit
        for commit in moved
        if commit not in decided or (commit in origins and moved[commit] > decided[commit])
    }


def _is_function(story: Story) -> bool:
    """Tell whether the story is that of a function whose body has lines of its own."""
    symbol = story.symbol
    return (
        symbol is not None and family(symbol) == "callable" and symbol.end_line > symbol.start_line
    )


def _is_header(story: Story, line: Line) -> bool:
    """Tell whether a line is a part of a function's signature, or the first of another symbol."""
    symbol = story.symbol
    if symbol is None or line.number < symbol.start_line:
        return False
    if line.number == symbol.start_line:
        return True
    return _is_function(story) and line.text.strip(" \t,") in symbol.signature


class Sample(NamedTuple):
    """One of today's lines, which shows a commit's work."""

    number: int
    text: str
    # Whether the commit wrote all of it, as it stands.
    is_whole: bool


class _Part(NamedTuple):
    """A commit's share in one line."""

    line: Line
    share: float

    @property
    def words(self) -> float:
        return self.share * words_of(self.line.text.strip()).total

    @property
    def is_plain(self) -> bool:
        """A line such as `return true` may come from anywhere."""
        return all(token.kind in _PLAIN_TOKENS for token in tokens_of(self.line.text.strip()))


def sample_lines(story: Story) -> dict[str, Sample]:
    """Choose a line of code for each commit that has more than a slight part in the story's."""
    parts: dict[str, list[_Part]] = defaultdict(list)
    for line in lines_of(story):
        for commit, share in line.credits:
            first = line.trail.touches[-1]
            if (first.commit, first.kind, first.is_moved) == (commit, "created", True):
                share /= 2  # much of what it wrote there was older
            if share >= _MIN_SHARE and not is_prose(line.text, story.docs):
                parts[commit].append(_Part(line, share))
    own = {change.commit: change for change in story.own_changes}
    size = len({part.line.number for its_parts in parts.values() for part in its_parts})
    samples = {}
    for commit, its_parts in parts.items():
        if commit in own and own[commit].changes == ["body"] and _is_function(story):
            # The parser knows better whether it did more to a signature than wrap it.
            its_parts = [part for part in its_parts if not _is_header(story, part.line)]
        if commit in own and 3 * sum(part.share for part in its_parts) > size:
            samples[commit] = _best_sample(story, commit, its_parts)  # much of a short symbol
            continue
        telling = [part for part in its_parts if not part.is_plain]
        if not telling:
            continue
        is_enough = sum(part.words for part in its_parts) >= _MIN_WORDS
        # Lines that came from elsewhere are traced less surely, so a part of one is too little.
        is_sure = commit in own or len(telling) > 1 or telling[0].share >= _MIN_INHERITED_SHARE
        if (is_enough and is_sure) or any(_is_aimed_at(commit, part.line) for part in telling):
            samples[commit] = _best_sample(story, commit, telling)
    return samples


def _is_aimed_at(commit: str, line: Line) -> bool:
    """Tell whether a small commit, or a fix, edited this line where it stood."""
    return any(
        touch.commit == commit
        and touch.kind == "changed"
        and touch.focus > 1
        and not touch.is_moved
        for touch in line.touches
    )


def _best_sample(story: Story, commit: str, parts: list[_Part]) -> Sample:
    def worth(part: _Part) -> tuple[bool, bool, bool, float]:
        is_whole = _is_sole_author(commit, part.line)
        is_body = not _is_header(story, part.line)
        return not part.is_plain, is_body, is_whole, min(part.words, _AMPLE_WORDS)

    line = max(parts, key=worth).line
    return Sample(line.number, line.text.strip(), _is_sole_author(commit, line))


def _is_sole_author(commit: str, line: Line) -> bool:
    """Tell whether a commit created a line, and nobody has changed a word of it since."""
    *later, first = line.trail.touches
    is_untouched = all(touch.kind in ("moved", "reformatted", "merged") for touch in later)
    return is_untouched and (first.commit, first.kind, first.is_moved) == (commit, "created", False)


def removed_for_good(story: Story) -> dict[str, str]:
    """Map each commit that only took code out to a line of it that has not come back."""
    today = frozenset().union(*(words_of(line.strip()).all for line in story.lines))
    removed = {}
    for change in story.own_changes:
        if {line[0] for line in change.excerpt} == {"-"}:
            text = change.excerpt[0].removeprefix("- ")
            words = words_of(text)
            if words.weigh(words.all - today) > words.total / 2:
                removed[change.commit] = text
    return removed


def replaced_changes(story: Story) -> dict[str, str]:
    """Map each commit whose work on a line is gone to the later one that chose what it says today.

    One that still has a real part in any line is not replaced.
    """
    if story.is_partly_followed:
        return {}
    standing = set(sample_lines(story))
    replaced: dict[str, str] = {}
    for line in lines_of(story):
        if line.leader is None or is_prose(line.text, story.docs):
            continue
        standing.add(line.leader)
        deciding = [touch for touch in line.touches if touch.kind in ("created", "changed")]
        for position, touch in enumerate(deciding):
            if touch.commit == line.leader and touch.gone:
                replaced |= {older.commit: line.leader for older in deciding[position + 1 :]}
    return {oid: later for oid, later in replaced.items() if oid not in standing}
