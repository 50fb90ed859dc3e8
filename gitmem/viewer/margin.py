"""Source in runs of lines, each beside the change that explains it."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from gitmem.history.alignment import has_tokens
from gitmem.history.messages import repeats
from gitmem.history.ranking import is_chore
from gitmem.history.report import ChangeReport, Quote, WhyReport

_UNCOMMITTED = "uncommitted"
_SHADES = 5
# The leading changes get room for their reason even beside a single line.
_LEADING = 4
_ROOM_FOR_A_REASON = 4
_MAX_ROOM = 9


class Reason(NamedTuple):
    text: str
    citation: Quote | None = None
    label: str = ""


class Run(NamedTuple):
    lines: list[tuple[int, Markup]]
    change: ChangeReport | None
    is_uncommitted: bool
    # Its reason is told beside only one of a change's runs.
    reason: Reason | None
    # How many lines its note may take, and how new it is, from 1 to 5.
    room: int
    shade: int


def reasons_of(change: ChangeReport) -> Iterator[Reason]:
    """What was said of a change beyond its subject, the most telling first."""
    found = [Reason(quote["text"], quote) for quote in change["citations"]]
    found.insert(change["body"].startswith("* "), Reason(change["reason"]))
    if change["merge"]:
        found.append(Reason(change["merge"]["title"], label="merge message"))
    said = change["subject"]
    for reason in found:
        if reason.text and not repeats(reason.text, said):
            said += f" {reason.text}"
            yield reason


def edited_lines(lines: Sequence[str], committed: Sequence[str]) -> set[int]:
    blocks = SequenceMatcher(None, committed, lines).get_matching_blocks()
    kept = {line for _, start, size in blocks for line in range(start + 1, start + size + 1)}
    return set(range(1, len(lines) + 1)) - kept


def runs_of(
    report: WhyReport, text: Sequence[str], html: Mapping[int, Markup], edited: set[int]
) -> list[Run]:
    """`html` has the lines to show, by their numbers in the file's `text`."""
    changes = {each["commit"]: each for each in [*report["history"], *report["inherited"]]}
    owners = _owners(list(changes.values())) | dict.fromkeys(edited, _UNCOMMITTED)
    above = ""
    for number in html:  # a blank line or a lone bracket goes with the code above it
        above = owners[number] = owners.get(number, "") if has_tokens(text[number - 1]) else above
    groups = [(oid, list(numbers)) for oid, numbers in groupby(html, owners.__getitem__)]
    longest = {oid: numbers for oid, numbers in sorted(groups[::-1], key=lambda g: len(g[1]))}
    by_age = sorted(longest.keys() & changes.keys(), key=lambda oid: changes[oid]["date"])
    shades = {oid: -(-place * _SHADES // len(by_age)) for place, oid in enumerate(by_age, 1)}
    runs = []
    for oid, numbers in groups:
        change, room = changes.get(oid), min(len(numbers), _MAX_ROOM)
        reason = next(reasons_of(change), None) if change and longest[oid] is numbers else None
        if change and reason and (change["rank"] or _LEADING + 1) <= _LEADING:
            room = max(room, _ROOM_FOR_A_REASON)
        lines = [(number, html[number]) for number in numbers]
        runs.append(Run(lines, change, oid == _UNCOMMITTED, reason, room, shades.get(oid, 0)))
    return runs


def _owners(newest_first: list[ChangeReport]) -> dict[int, str]:
    """Each line goes to the last change that meant something by it."""
    owners: dict[int, str] = {}
    for change in sorted(newest_first, key=lambda c: (c["changes"] == ["format"], is_chore(c))):
        for first, last in change["lines"]:
            for line in range(first, last + 1):
                owners.setdefault(line, change["commit"])
    return owners
