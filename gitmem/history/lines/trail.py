"""A line's trail through history, and the credit that is read from it.

A trail holds places and no text, so it can be cached and shared even if an old line held a secret.
"""

from collections import defaultdict
from typing import Any, Final, Literal, NamedTuple

from gitmem.history.changes import Credits, Gap
from gitmem.history.lines.tokens import Token, tokens_of

TouchKind = Literal[
    "created",
    "changed",
    "removed",  # and the touch after it restored it
    "restored",
    # These leave what the line says as it was.
    "renamed",
    "hoisted",  # a value got a name, and a line of its own
    "inlined",
    "reformatted",
    "moved",
    "merged",
]
DECIDING: Final = ("created", "changed", "removed", "restored")

# In place of a token's index in the old line: the touch wrote it, or it was on a line nearby.
WRITTEN = -1
FROM_NEIGHBOUR = -2

# Beside the heaviest token that a commit wrote, each other one adds this share of its weight.
_REST = 0.25
_MAX_REST = 2.5
# Whoever edits a line means those very tokens, while whoever creates one must write all of it.
_EDIT = 1.4
_DROPPED = 0.5
_REARRANGED = 0.3
# What putting a line back is worth, against having written it.
_RESTORED = 0.6


class Touch(NamedTuple):
    """What one commit did to a line. Lines count from 1."""

    commit: str
    kind: TouchKind
    # Where the commit left the line.
    path: str
    line: int
    # Where it found it. If it created the line: the file in which other code stood in its place,
    # if any did, and the line, if it was just one.
    old_commit: str = ""
    old_path: str = ""
    old_line: int = 0
    # It took the line to another place, whatever else it did. If it created the line, it made it
    # of words that it took from other lines.
    is_moved: bool = False
    # For each token of the line: its index in the old line, `WRITTEN` or `FROM_NEIGHBOUR`.
    origins: tuple[int, ...] = ()
    # The indexes of the old tokens that went, and the weight of the heaviest that nothing replaced.
    gone: tuple[int, ...] = ()
    dropped: float = 0.0
    # Above 1 if the commit was aimed at these lines, and below if it changed them in passing.
    focus: float = 1.0


class Trail(NamedTuple):
    # Newest first. The last one created the line, unless there is a gap.
    touches: list[Touch]
    gap: Gap | None = None

    @classmethod
    def from_json(cls, value: Any) -> "Trail":
        rows, gap = value
        touches = []
        for touch in map(Touch._make, rows):
            touches.append(touch._replace(origins=tuple(touch.origins), gone=tuple(touch.gone)))
        return cls(touches, gap)

    def trimmed(self, line: str) -> "Trail":
        """End the trail where all that is left of the line was written into some other line.

        That line's past says nothing about this one, unless a value took the place of a value.
        """
        written = self._tokens_by_touch(line)
        telling = [number for number, tokens in written.items() if any(map(_is_telling, tokens))]
        if not telling or None in telling:
            return self
        oldest = max(number for number in telling if number is not None)
        touch = self.touches[oldest]
        is_swap = len(touch.gone) == len(written[oldest]) == 1
        is_new_value = touch.gone and any(token.is_literal for token in written[oldest])
        is_regrouped = set(touch.origins) == {WRITTEN}
        if touch.kind != "changed" or is_swap or is_new_value or is_regrouped:
            return self
        created = Touch(
            touch.commit, "created", touch.path, touch.line, touch.old_commit, touch.old_path
        )
        return Trail([*self.touches[:oldest], created])

    def credits(self, line: str) -> Credits:
        """Share a line out among the commits that chose its tokens. The one that leads is first."""
        written = self._tokens_by_touch(line)
        worth: dict[str, float] = defaultdict(float)
        for number, touch in enumerate(self.touches):
            if value := _worth(touch, written[number]):
                worth[touch.commit] += value
        # What is older than a gap has its share too, or the next edit would get all the credit.
        total = sum(worth.values()) + _combine([token.weight for token in written[None]])
        for touch in self.touches:
            if touch.kind == "restored" and total:
                worth[touch.commit] += _RESTORED * max(worth.values(), default=total)
                total += worth[touch.commit]
        credits = [(commit, round(value / total, 3)) for commit, value in worth.items()]
        return sorted(credits, key=lambda credit: -credit[1])

    def _tokens_by_touch(self, line: str) -> dict[int | None, list[Token]]:
        """Map each touch's position to those of today's tokens that it wrote; None to the rest."""
        written: dict[int | None, list[Token]] = defaultdict(list)
        followed = list(enumerate(tokens_of(line.strip())))
        for number, touch in enumerate(self.touches):
            if touch.kind == "created":
                written[number] = [token for _, token in followed]
                return written
            if touch.origins:
                # A pack may claim anything, so an index can be out of range.
                origins = dict(enumerate(touch.origins))
                followed = [(origins.get(index, WRITTEN), token) for index, token in followed]
                written[number] = [token for index, token in followed if index == WRITTEN]
                followed = [(index, token) for index, token in followed if index >= 0]
        written[None] = [token for _, token in followed]
        return written


def _is_telling(token: Token) -> bool:
    return token.weight >= 1 and token.kind != "operator"


def _worth(touch: Touch, written: list[Token]) -> float:
    if touch.kind == "created":
        # Even with every token replaced, it is why there is a line.
        return _combine([token.weight for token in written]) or 0.1
    if touch.kind != "changed":
        return 0.0
    # The `&&` that is left of a condition that was added and has gone again is no decision.
    is_leftover = touch.origins.count(WRITTEN) > len(written) and not any(map(_is_telling, written))
    if is_leftover and not touch.gone:
        return 0.0
    # A new value is a choice, whatever else its commit was about.
    weights = [token.weight for token in written if token.is_odd_number]
    weights += [_focused(token, touch.focus) for token in written if not token.is_odd_number]
    weights.append(_DROPPED * touch.dropped * touch.focus)
    if WRITTEN not in touch.origins:
        weights.append(_REARRANGED * touch.focus)
    return _EDIT * _combine(weights)


def _focused(token: Token, focus: float) -> float:
    if token.is_literal:
        return token.weight * min(focus, 1.0)
    return token.weight * focus


def _combine(weights: list[float]) -> float:
    heaviest = max(weights, default=0.0)
    return heaviest + min(_REST * (sum(weights) - heaviest), _MAX_REST)
