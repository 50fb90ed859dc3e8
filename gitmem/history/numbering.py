"""Tell whether a "#12" was a number of the forge or of another tracker, from when it was written.

Merged pull requests show how far the forge had counted at each time. While commits cite numbers
that it had not reached, the project used another tracker, for its small numbers too.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from gitmem.forge.home import Forge
from gitmem.forge.marks import pull_in
from gitmem.git.commits import Message
from gitmem.history import references

# GitHub has had issues since April 2009, and has squashed pull requests since April 2016.
_FIRST_ISSUES = 1_238_544_000
FIRST_SQUASHES = 1_459_468_800
# So many of the forge's numbers on each side of a commit show how far it had counted. One alone
# may be an old pull request, or a slip.
_WITNESSES = 4
_YEAR = 365 * 86_400
# A project may have been on the forge so long before anything shows it.
_BEFORE_FIRST_SIGN = 2 * _YEAR
# A longer history that shows none of them is only mirrored on the forge.
_LONG_HISTORY = 1000
# So many citations on each side of a commit show which tracker was in use.
_NEIGHBOURS = 8
_FOREIGN_SHARE = 0.3
# So many low numbers in a row show that the project moved to a new repository.
_RESTART_RUN = 10
_DIGIT = re.compile(r"\d")


class Numbering(NamedTuple):
    """What a sample of a history shows of its numbers. Each list is oldest first."""

    # When the present repository took over from another one, or 0.
    start: int
    # The times at which the forge's numbers were seen, and those numbers.
    times: list[int]
    numbers: list[int]
    # The times at which plain numbers were cited, and whether the forge had yet to reach each.
    cited: list[int]
    too_high: list[bool]
    # Whether GitHub has squashed pull requests here.
    has_squashes: bool
    is_long: bool

    @classmethod
    def of(cls, sample: Sequence[Message], forge: Forge) -> "Numbering":
        pulls = []
        mentions = []
        plain = []
        has_squashes = False
        # Most messages hold no number at all, and are spared the many patterns below.
        numbered = [message for message in sample if _DIGIT.search(message.text)]
        for message in sorted(numbered, key=lambda message: message.time):
            pull = pull_in(message.text, forge)
            if pull and pull.is_squash and forge.commits_as(message.committer):
                has_squashes = True
            if pull and pull.is_ours and (not pull.is_squash or _was_squashed(message)):
                pulls.append((message.time, int(pull.number)))
                continue
            for citation in references.cited_in(message.text, forge):
                if citation.tracker == "forge" and citation.label.startswith("#"):
                    mentions.append((message.time, int(citation.label[1:])))
                elif citation.tracker == "unsaid":
                    plain.append((message.time, int(citation.label[1:])))

        start = _last_restart(pulls)
        if not forge.shapes.shares_numbers:
            pulls = []
        seen = sorted(row for row in pulls + mentions if row[0] >= start)
        times = [time for time, _ in seen]
        numbers = [number for _, number in seen]
        numbering = cls(start, times, numbers, [], [], has_squashes, len(sample) > _LONG_HISTORY)
        for time, number in plain:
            if times and start <= time <= times[-1]:
                numbering.cited.append(time)
                numbering.too_high.append(number > numbering._ceiling(time))
        return numbering

    def is_forges(self, number: int, time: int) -> bool:
        """Tell whether a number that was cited at this time, with no more said, is the forge's."""
        if time < max(self.start, _FIRST_ISSUES):
            return False
        if not self.times:
            return not self.is_long
        if time < self.times[0] - _BEFORE_FIRST_SIGN:
            return False
        if time <= self.times[-1] and number > self._ceiling(time):
            return False
        # Before the forge shows at all, its first numbers are the only measure of that whole time.
        first = bisect_left(self.cited, self.times[0])
        position = bisect_left(self.cited, time)
        if time < self.times[0]:
            others = self.too_high[:first]
        else:
            others = self.too_high[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS]
        return sum(others) <= _FOREIGN_SHARE * len(others)

    def has_reached(self, number: int) -> bool:
        """Tell whether the forge may by now have an issue or a pull request of this number."""
        if not self.times:
            return not self.is_long
        return number <= self._ceiling(self.times[-1])

    def _ceiling(self, time: int) -> float:
        """Estimate generously how far the forge had counted."""
        position = bisect_right(self.times, time)
        end = position + _WITNESSES
        if position:  # what it had reached years later says nothing
            end = min(end, bisect_right(self.times, time + _YEAR))
        near = sorted(self.numbers[max(0, position - _WITNESSES) : end])
        return 1.25 * near[len(near) * 2 // 3] + 30


def _was_squashed(message: Message) -> bool:
    return message.time >= FIRST_SQUASHES and message.committer != message.author


def _last_restart(pulls: Sequence[tuple[int, int]]) -> int:
    """Find when pull requests last began to be counted anew. `pulls` are times and numbers."""
    numbers = [number for _, number in pulls]
    for index in range(len(pulls) - _RESTART_RUN, _RESTART_RUN - 1, -1):
        before = numbers[index - _RESTART_RUN : index]
        highest_after = max(numbers[index : index + _RESTART_RUN])
        if 2 * highest_after < min(median(before), before[-1]):
            return pulls[index][0]
    return 0
