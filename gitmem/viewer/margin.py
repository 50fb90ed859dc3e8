"""Lay out the notes beside the source: which change each names, and how much it says."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gitmem.api.browse.blame import LineRun, changes_by_commit
from gitmem.api.reports import ChangeReport, Reason, WhyReport, reasons_of

_SHADES = 5
# So many of the best-ranked changes stand out.
_LEADING = 8
# So many get room for a reason even beside a single line.
_GIVEN_ROOM = 3
_ROOM_FOR_A_REASON = 4
_MAX_ROOM = 9


class Run(NamedTuple):
    """Consecutive lines of source, each with its number, and the note beside them."""

    lines: list[tuple[int, Markup]]
    change: ChangeReport | None = None
    is_uncommitted: bool = False
    # A change is described in full beside one of its runs, and only named beside the others.
    is_described: bool = False
    is_leading: bool = False
    reason: Reason | None = None
    # How many lines its note may take.
    room: int = 1
    # How new its change is, from 1 to 5.
    shade: int = 0
    # What is the same for every change need not be said beside each.
    is_of_one_author: bool = False
    is_of_one_year: bool = False


def annotate(
    report: WhyReport, line_runs: Sequence[LineRun], html: Mapping[int, Markup]
) -> list[Run]:
    """Give each run its note. `html` has the lines to show, by their numbers."""
    changes = changes_by_commit(report)
    shown = dict.fromkeys(run.change["commit"] for run in line_runs if run.change)
    oldest_first = sorted(shown, key=lambda oid: changes[oid]["date"])
    shades = {
        oid: math.ceil(place * _SHADES / len(oldest_first))
        for place, oid in enumerate(oldest_first, 1)
    }
    ranks = {oid: rank for oid in oldest_first if (rank := changes[oid]["rank"])}
    best_first = sorted(ranks, key=ranks.__getitem__)
    reasons = _choose_reasons([changes[oid] for oid in dict.fromkeys(best_first + oldest_first)])
    is_of_one_author = len({change["author"] for change in changes.values()}) == 1
    is_of_one_year = len({change["date"][:4] for change in changes.values()}) == 1

    runs = []
    for line_run in line_runs:
        oid = line_run.change["commit"] if line_run.change else ""
        run = Run(
            [(number, html[number]) for number in line_run.lines],
            line_run.change,
            line_run.is_uncommitted,
            shade=shades.get(oid, 0),
            is_of_one_author=is_of_one_author,
            is_of_one_year=is_of_one_year,
        )
        if line_run.change and line_run.is_main:
            room = len(line_run.lines)
            if oid in reasons and oid in best_first[:_GIVEN_ROOM]:
                room = max(room, _ROOM_FOR_A_REASON)
            run = run._replace(
                is_described=True,
                is_leading=oid in best_first[:_LEADING],
                reason=reasons.get(oid),
                room=min(room, _MAX_ROOM),
            )
        runs.append(run)
    return runs


def _choose_reasons(changes: list[ChangeReport]) -> dict[str, Reason]:
    """Give each change, in order, its best reason that no earlier change has taken.

    One changelog entry may cite several commits, and should be quoted only once.
    """
    reasons = {}
    quoted = set()
    for change in changes:
        for reason in reasons_of(change):
            if reason.text not in quoted:
                quoted.add(reason.text)
                reasons[change["commit"]] = reason
                break
    return reasons
