"""Add the trails of its lines to a story, and read them: who chose each line, and who which."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from callgraph.classify import ChangeKind
from gitmem.git.commits import newest_first
from gitmem.git.repository import Repository
from gitmem.history.alignment import has_tokens, is_prose
from gitmem.history.changes import UNCOMMITTED, Change, Credits, Lineage
from gitmem.history.line_ranges import LineRange
from gitmem.history.lines.trail import DECIDING, Touch, TouchKind, Trail
from gitmem.history.story import Story

_COMMENT_WEIGHT = 0.3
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


def asked_lines(story: Story) -> list[Line]:
    """Return the lines that the question named, if it named any."""
    if story.asked is None:
        return []
    known = {line.number: line for line in lines_of(story)}
    # One that is not known is a blank line beside the symbol.
    lines = [known.get(number, Line(number, "", [], Trail([]))) for number in story.asked.numbers()]
    if any(has_tokens(line.text) for line in lines):
        return lines
    above = known.get(code_at_or_above(story.lines, lines[0].number, story.first_line))
    credits = [(commit, 1.0) for commit in above.commits[:1]] if above else []
    return [line._replace(credits=credits) for line in lines]


def code_at_or_above(texts: Sequence[str], number: int, first_line: int = 1) -> int:
    """Find the line whose credit this one shares: blank lines and brackets go with the code above.

    `texts` are the lines from `first_line` on.
    """
    number = min(number, first_line + len(texts) - 1)
    while number > first_line and not has_tokens(texts[number - first_line]):
        number -= 1
    return number
