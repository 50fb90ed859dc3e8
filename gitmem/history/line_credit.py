"""Add the trails of its lines to a story, and read them: who chose each line, and who which."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from callgraph.classify import ChangeKind
from callgraph.match import family
from gitmem.git.commits import newest_first
from gitmem.git.repository import Repository
from gitmem.history.alignment import has_tokens, is_prose
from gitmem.history.changes import UNCOMMITTED, Change, Credits, Lineage
from gitmem.history.line_ranges import LineRange
from gitmem.history.lines.likeness import words_of
from gitmem.history.lines.tokens import tokens_of
from gitmem.history.lines.trail import DECIDING, Touch, TouchKind, Trail
from gitmem.history.story import Story

_COMMENT_WEIGHT = 0.3
# A commit's part in a line counts from this share.
_MIN_SHARE = 0.3
_MIN_INHERITED_SHARE = 0.7
# What the words that a commit wrote must weigh together: as much as `if not host: return False`.
_MIN_WORDS = 2.2
# Beyond this weight of words, a line is no better a sample than another.
_AMPLE_WORDS = 5.0
_PLAIN_TOKENS = ("keyword", "operator", "constant")
# The kind of change that each kind of touch is. A commit's first in this order stands for it.
_CHANGE_KINDS: dict[TouchKind, ChangeKind] = {
    "changed": "body",
    "created": "body",
    "restored": "body",
    "removed": "body",
    "renamed": "body",
    "hoisted": "moved",
    "inlined": "moved",
    "moved": "moved",
    "reformatted": "format",
}


class Line(NamedTuple):
    number: int
    text: str
    credits: Credits
    trail: Trail

    @property
    def leader(self) -> str | None:
        """The commit that explains it best."""
        for commit, _ in self.credits:
            if commit != UNCOMMITTED:
                return commit
        return None

    @property
    def touches(self) -> list[Touch]:
        """What was done to it in commits, newest first."""
        return [touch for touch in self.trail.touches if _is_committed_work(touch)]

    @property
    def commits(self) -> list[str]:
        """Those who wrote it: the leader, and then the others, newest first."""
        deciding = [touch.commit for touch in self.touches if touch.kind in DECIDING]
        if self.leader:
            deciding.insert(0, self.leader)
        return list(dict.fromkeys(deciding))

    @property
    def is_uncommitted(self) -> bool:
        return any(touch.commit == UNCOMMITTED for touch in self.trail.touches)


def _is_committed_work(touch: Touch) -> bool:
    return touch.commit != UNCOMMITTED and touch.kind != "merged"


def with_trails(repository: Repository, story: Story, by_number: Mapping[int, Trail]) -> Story:
    """Credit a story's lines, and add to its changes the commits that only their trails know."""
    trails = [
        by_number.get(number, Trail([])).trimmed(line)
        for number, line in zip(story.numbers, story.lines, strict=True)
    ]
    credits = [trail.credits(line) for trail, line in zip(trails, story.lines, strict=True)]
    story = story._replace(trails=trails, credits=credits)

    known = {change.commit for change in story.lineage.changes}
    touches: dict[str, list[Touch]] = {}
    for line in lines_of(story):
        # Mere touches are told of only for the lines that were asked about.
        is_asked = story.asked is not None and line.number in story.asked.numbers()
        credited = dict(line.credits)
        for touch in line.touches:
            if (is_asked or touch.commit in credited) and touch.commit not in known:
                touches.setdefault(touch.commit, []).append(touch)
    oids = newest_first(repository, touches) if len(touches) > 1 else list(touches)
    added = [_as_change(story, touches[oid]) for oid in oids]

    gaps = sorted({*story.lineage.gaps, *(trail.gap for trail in trails if trail.gap)})
    if story.subject.kind == "lines" and added and not gaps:
        creators = [oid for oid in oids if any(touch.kind == "created" for touch in touches[oid])]
        if creators:
            oldest = oids.index(creators[-1])
            added[oldest] = added[oldest]._replace(changes=["introduced"])
    return story._replace(lineage=Lineage(story.lineage.changes + added, gaps))


def _as_change(story: Story, touches: list[Touch]) -> Change:
    """Sum up what one commit did to a story's lines."""
    order = list(_CHANGE_KINDS)
    touch = min(touches, key=lambda touch: order.index(touch.kind))
    change = Change(touch.commit, touch.path, touch.path, [_CHANGE_KINDS[touch.kind]])
    if touch.kind == "removed":
        change = change._replace(detail="removed")
    elif touch.kind == "restored":
        change = change._replace(detail="restored")
    return change._replace(old_path=touch.old_path, inherited=story.subject.kind != "lines")


def lines_of(story: Story) -> Iterator[Line]:
    return map(Line, story.numbers, story.lines, story.credits, story.trails)


def line_shares(story: Story) -> dict[str, float]:
    """Count the lines that each commit explains. It gets a part of those that another leads."""
    shares: dict[str, float] = defaultdict(float)
    for line in lines_of(story):
        weight = 1.0
        if is_prose(line.text, story.docs):
            weight = _COMMENT_WEIGHT
        for commit, share in line.credits:
            shares[commit] += weight if commit == line.leader else weight * share
    return shares


def owned_ranges(story: Story) -> dict[str, list[LineRange]]:
    """Map each commit to the ranges of today's lines that it has some credit for."""
    return _ranges(story, lambda line: dict(line.credits))


def explained_ranges(story: Story) -> dict[str, list[LineRange]]:
    """Map each commit to the ranges of today's lines that it leads for."""
    return _ranges(story, lambda line: [line.leader] if line.leader else [])


def _ranges(story: Story, owners_of: Callable[[Line], Iterable[str]]) -> dict[str, list[LineRange]]:
    ranges: dict[str, list[LineRange]] = {}
    # Those who own the last line of code, and so have a range that is still open.
    previous: set[str] = set()
    for line in lines_of(story):
        if has_tokens(line.text):
            owners = set(owners_of(line))
        elif line.text.strip():
            owners = previous  # a closing bracket goes with the code above it
        else:
            continue  # a blank line breaks no range
        for commit in owners:
            own = ranges.setdefault(commit, [])
            if commit in previous:
                own[-1] = LineRange(own[-1].first, line.number)
            else:
                own.append(LineRange(line.number, line.number))
        previous = owners
    return ranges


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
    def worth(part: _Part) -> tuple[bool, bool, float]:
        is_whole = _is_sole_author(commit, part.line)
        return not _is_header(story, part.line), is_whole, min(part.words, _AMPLE_WORDS)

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


def asked_lines(story: Story) -> list[Line]:
    """Return the lines that the question named, if it named any."""
    if story.asked is None:
        return []
    known = {line.number: line for line in lines_of(story)}
    # One that is not known is a blank line beside the symbol.
    lines = [known.get(number, Line(number, "", [], Trail([]))) for number in story.asked.numbers()]
    if any(has_tokens(line.text) for line in lines):
        return lines
    # Blank lines and lone brackets go with the code above them.
    above = [line for line in known.values() if line.number < lines[0].number and line.leader]
    if not above:
        return lines
    return [line._replace(credits=above[-1].credits[:1]) for line in lines]
