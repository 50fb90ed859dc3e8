"""Lay out the runs of `blame` beside the source: how much room each note gets."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gitmem.api.reports import BlameRun

_SHADES = 5
# So many of the best-ranked changes stand out.
_LEADING = 8
# So many get room for a reason even beside a single line.
_GIVEN_ROOM = 3
_ROOM_FOR_A_REASON = 4
_MAX_ROOM = 9
# Reasons that start with the same so many characters look alike in the margin.
_GIST_LENGTH = 80


class Run(NamedTuple):
    """Consecutive lines of source, each with its number, and the note beside them."""

    lines: list[tuple[int, Markup]]
    blame: BlameRun | None = None
    # A reason is spelled out beside one of its runs. Beside the others it opens on demand.
    is_described: bool = False
    is_leading: bool = False
    # How many lines its note may take.
    room: int = 1
    # How new its commit is, from 1 to 5.
    shade: int = 0
    # What is the same for every commit need not be said beside each.
    is_of_one_author: bool = False
    is_of_one_year: bool = False


def annotate(
    blamed: Sequence[BlameRun], html: Mapping[int, Markup], ranked: Sequence[str]
) -> list[Run]:
    """Give each run its note.

    `html` has the lines by their numbers. `ranked` are commits in the order that `why` tells them.
    """
    committed = [run for run in blamed if run["commit"]]
    dates = {run["commit"]: run["date"] for run in committed}
    oldest_first = sorted(dates, key=dates.__getitem__)
    shades = {
        oid: math.ceil(place * _SHADES / len(oldest_first))
        for place, oid in enumerate(oldest_first, 1)
    }
    best_first = [oid for oid in ranked if oid in dates]
    longest_runs: dict[tuple[str | None, str], BlameRun] = {}
    for blame in sorted(committed, key=lambda run: run["start_line"] - run["end_line"]):
        longest_runs.setdefault(_gist(blame), blame)
    is_of_one_author = len({run["author"] for run in committed}) == 1
    is_of_one_year = len({date[:4] for date in dates.values()}) == 1

    runs = []
    for blame in blamed:
        numbers = range(blame["start_line"], blame["end_line"] + 1)
        run = Run(
            [(number, html[number]) for number in numbers if number in html],
            blame,
            shade=shades.get(blame["commit"], 0),
            is_of_one_author=is_of_one_author,
            is_of_one_year=is_of_one_year,
        )
        if longest_runs.get(_gist(blame)) is blame:
            room = len(numbers)
            if blame["reason"] and blame["commit"] in best_first[:_GIVEN_ROOM]:
                room = max(room, _ROOM_FOR_A_REASON)
            run = run._replace(
                is_described=True,
                is_leading=blame["commit"] in best_first[:_LEADING],
                room=min(room, _MAX_ROOM),
            )
        runs.append(run)
    return runs


def _gist(blame: BlameRun) -> tuple[str | None, str]:
    return blame["commit"], blame["reason"][:_GIST_LENGTH]
