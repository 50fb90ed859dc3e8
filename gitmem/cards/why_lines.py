"""The `why` screen for a line or a range: their own story, and little else."""

from collections.abc import Callable, Iterator

from gitmem.cards import why_reverts
from gitmem.cards.budget import fit
from gitmem.cards.card import (
    ALWAYS,
    HintRow,
    Row,
    Section,
    Span,
    counted,
    lay_out,
    located,
    short_id,
    tag,
)
from gitmem.cards.gaps import OLDER
from gitmem.cards.why_change import BRIEF, describe, line_ranges
from gitmem.cards.why_entries import Entries, doc_summary
from gitmem.cards.why_touches import describe_touch, touch_list_row
from gitmem.history.alignment import has_tokens, is_comment
from gitmem.history.report import ChangeReport, CreditedLine, LineReport, TouchReport, WhyReport
from gitmem.history.topic import terms_of
from gitmem.text import clip

LINE_BUDGET = 1100
RANGE_BUDGET = 2300
# With its author and its address, a quote from a discussion takes about so much.
_DISCUSSION_ROOM = 500
_ROOMS = 2
_MAX_CODE = 200
_MAX_COMMENT = 420
# Later changes get a row each up to this number, and the others share one.
_MAX_LATER = 3
_MAX_EARLIER = 3
_MIN_SHARE = 0.2
_MAX_RANGE_CHANGES = 8
_MAX_NEARBY = 3
# The doc comment of a symbol this short may be about one of its lines.
_SHORT_SYMBOL = 15


def lines_screen(report: WhyReport) -> Iterator[Row]:
    asked = report["line"]
    assert asked is not None
    entries = Entries(report, BRIEF)
    is_range = "end_line" in asked
    sections = [
        Section("", [_heading(report, asked), *_code_rows(entries, asked)]),
        *line_story(entries),
    ]
    budget = RANGE_BUDGET if is_range else LINE_BUDGET
    kept = fit(sections, budget + room_for_discussions(entries))
    footer = list(entries.gap_rows())
    more = list(entries.folded_memories(kept))
    if _is_in_symbol(report):
        more.append(f"the rest of {clip(report['symbol']['name'], 80)}")
    if more:
        footer.append(HintRow(f"Not shown: {', '.join(more)}", ending="."))
    return lay_out([*sections, Section("", footer)], kept.union(footer))


def room_for_discussions(entries: Entries) -> int:
    """Return what a line's budget grows by, so that discussions crowd out no other reason."""
    asked = entries.report["line"]
    assert asked is not None
    oids = {*asked["commits"], *(touch["commit"] for touch in asked["touches"])}
    remarks = sum(len(entries.changes[oid]["discussions"]) for oid in oids & entries.changes.keys())
    return _DISCUSSION_ROOM * min(remarks, _ROOMS)


def line_story(entries: Entries) -> list[Section]:
    """Tell the story of the lines that were asked for, without the code itself."""
    asked = entries.report["line"]
    assert asked is not None
    return [Section("", _story_rows(entries, asked)), entries.other_memories(), entries.tests()]


def asked_section(entries: Entries) -> Section:
    """Tell the story of the lines that were asked for, as a part of their symbol's screen."""
    asked = entries.report["line"]
    if asked is None:
        return Section("", [])
    rows = [*_code_rows(entries, asked), *_story_rows(entries, asked)]
    if "end_line" in asked:
        return Section(f"LINES {asked['line']}-{asked['end_line']}", rows)
    return Section(f"LINE {asked['line']}", rows)


def _is_in_symbol(report: WhyReport) -> bool:
    symbol = report["symbol"]
    return symbol["kind"] != "lines" and symbol["start_line"] < symbol["end_line"]


def _heading(report: WhyReport, asked: LineReport) -> Row:
    symbol = report["symbol"]
    place = located(symbol["path"], asked["line"], asked.get("end_line", asked["line"]))
    spans = [Span(place, "path")]
    if _is_in_symbol(report):
        spans += [tag("in "), Span(clip(symbol["name"], 200), "bold")]
    return Row(*spans, tag(f"at {short_id(report['at'])}"))


def _code_rows(entries: Entries, asked: LineReport) -> Iterator[Row]:
    """Show the line, and what its author wrote about it."""
    if "end_line" not in asked:
        yield Row(Span(clip(asked["text"], _MAX_CODE) or "(blank)", "bold"), indent=2)
    symbol = entries.symbol
    if comment := asked["comment"]:
        text = clip(comment["text"], entries.limit(_MAX_COMMENT))
        yield Row(f'"{text}"', tag(f"comment, line {comment['line']}"), indent=2)
    elif doc_summary(symbol["doc"]) and not entries.everything:
        is_first_line = asked["line"] == symbol["start_line"]
        is_short = symbol["end_line"] - symbol["start_line"] < _SHORT_SYMBOL
        text = clip(doc_summary(symbol["doc"]), _MAX_COMMENT)
        shares_word = bool(terms_of(text) & terms_of(asked["text"]))
        if is_first_line or (is_short and shares_word):
            yield Row(f'"{text}"', tag("doc comment"), indent=2, priority=1)


def _story_rows(entries: Entries, asked: LineReport) -> list[Row]:
    if "end_line" in asked:
        return _range_rows(entries, asked)
    rows = []
    if asked["uncommitted"]:
        rows.append(Row("edited, and not yet committed", indent=2))
    if asked["commits"]:
        rows += _line_rows(entries, asked)
    if entries.report["gaps"] and not _has_origin(asked) and not asked["uncommitted"]:
        rows.append(Row(f"the line is {OLDER}", indent=2))
    return rows or [Row("no change of its own", indent=2)]


def _has_origin(line: CreditedLine) -> bool:
    return not has_tokens(line["text"]) or any(t["kind"] == "created" for t in line["touches"])


def _line_rows(entries: Entries, asked: LineReport) -> Iterator[Row]:
    """Lead with the commit that chose the line. Then come its later changes, and the earlier."""
    touches = [touch for touch in asked["touches"] if touch["commit"] in entries.changes]
    leader = entries.changes[asked["commits"][0]]
    if not touches:
        yield from entries.change_rows(leader, ALWAYS, effect="wrote the code above it")
        return
    position = [touch["commit"] for touch in touches].index(leader["commit"])
    later = touches[:position][::-1]
    earlier = touches[position + 1 :]
    yield from _touch_rows(entries, asked, touches[position], ALWAYS)

    changes = [touch for touch in later if not touch["minor"]][-_MAX_LATER:]
    for number, touch in enumerate(reversed(changes)):
        head, *details = _touch_rows(entries, asked, touch, 1.0 + number, lead="later: ")
        # A later change of behaviour is never hidden, though its reason may be.
        head.companions = []
        for row in (head, *details[:1]):
            row.priority = ALWAYS
        yield from (head, *details)
    # What was tried beside the line and reverted has left no mark.
    undone = {
        oid for pair in entries.report["reverts"] for oid in (pair["attempt"], pair["revert"])
    }
    nearby = [oid for oid in asked["nearby"] if oid not in undone][:_MAX_NEARBY]
    if others := [touch for touch in later if touch not in changes]:
        yield touch_list_row("since", others, entries)
    if not entries.everything:
        earlier = _sure_past(touches[position], earlier)
    if earlier:
        yield touch_list_row("before", earlier, entries)
    yield from entries.other_remarks(touches)
    if nearby:
        yield _nearby_row([entries.changes[oid] for oid in nearby])


def _sure_past(leader: TouchReport, earlier: list[TouchReport]) -> list[TouchReport]:
    """Keep the touches that wrote a part of today's line, and the values that it had before.

    The rest were made to text that is gone, and was perhaps only much like this line.
    """
    kept = []
    is_same_line = bool(leader["before"] and leader["after"])
    for touch in earlier:
        if touch["minor"]:
            continue
        is_replacement = bool(touch["before"] and touch["after"])
        is_same_line = is_same_line and (is_replacement or touch["kind"] == "created")
        only_dropped = touch["kind"] == "changed" and touch["before"] and not touch["after"]
        if is_same_line or (touch["share"] >= _MIN_SHARE and not only_dropped):
            kept.append(touch)
    return kept[:_MAX_EARLIER]


def _touch_rows(
    entries: Entries, asked: LineReport, touch: TouchReport, priority: float, lead: str = ""
) -> list[Row]:
    change = entries.changes[touch["commit"]]
    effect = describe_touch(touch, entries.symbol["path"], asked["text"])
    for pair in entries.report["reverts"]:
        is_of_this_line = pair["attempt"] in asked["commits"]
        if pair["revert"] == touch["commit"] and pair["declared"] and is_of_this_line:
            delay = why_reverts.describe_delay(entries.changes[pair["attempt"]], change)
            effect = f"reverted a change {delay}; {effect}"
    rows = entries.change_rows(change, priority, effect=effect, lead=lead)
    if priority == ALWAYS:
        # Its first quote is the answer, so no budget cuts that.
        for row in rows:
            if row.priority < 1:
                row.priority = ALWAYS
    return rows


def _nearby_row(changes: list[ChangeReport]) -> Row:
    spans = [Span("lines beside it, since:", "dim")]
    for change in changes:
        spans += [Span(f" {short_id(change['commit'])}", "commit")]
        spans += [Span(f" {clip(change['subject'], 50)};", "dim")]
    spans[-1] = Span(spans[-1].text.removesuffix(";"), "dim")
    return Row(*spans, indent=2, priority=1.5)


def _range_rows(entries: Entries, asked: LineReport) -> list[Row]:
    """Describe the commit that leads for each line, and name those that changed a line later."""
    rows = []
    if edited := _runs(asked, lambda line: line["uncommitted"]):
        rows.append(Row(f"{line_ranges(edited)}: edited, and not yet committed", indent=2))
    if entries.report["gaps"] and (older := _runs(asked, _is_uncredited)):
        rows.append(Row(f"{line_ranges(older)}: {OLDER}", indent=2))
    changes = [_narrow_to_range(entries.changes[oid], asked) for oid in asked["commits"]]
    telling = [change for change in changes if change["lines"]]
    shown = telling[: entries.limit(_MAX_RANGE_CHANGES)]
    for number, change in enumerate(shown):
        head, *details = entries.change_rows(
            change, 0.3 * number, effect=describe(change, entries.limits)
        )
        head.priority = ALWAYS
        rows += [head, *details]
    if len(telling) > len(shown):
        rows.append(HintRow(counted(len(telling) - len(shown), "more change"), indent=2))
    return rows or [Row("no change of their own", indent=2)]


def _narrow_to_range(change: ChangeReport, asked: LineReport) -> ChangeReport:
    """Return the change with those of the asked lines that it leads for, or changed after that."""
    oid = change["commit"]

    def is_changed(line: CreditedLine) -> bool:
        for touch in line["touches"]:
            if touch["commit"] == oid and not touch["minor"]:
                return True
            if touch["commit"] == line["commits"][0]:
                break
        return line["commits"][:1] == [oid]

    own = [line for line in asked["lines"] if _is_code(line) and is_changed(line)]
    own.sort(key=lambda line: (is_comment(line["text"]), line["commits"] != [oid]))
    return {
        **change,
        "lines": _runs(asked, is_changed),
        "explains": _runs(asked, lambda line: line["commits"][:1] == [oid]),
        "sample": own[0]["text"].strip() if own else None,
        "sample_line": own[0]["line"] if own else None,
        "wrote_sample": bool(own) and _is_as_written(own[0], oid),
        "replaced_by": None,
        # These tell of the whole symbol.
        "changes": ["body"],
        "detail": None,
    }


def _is_as_written(line: CreditedLine, oid: str) -> bool:
    edits = [touch for touch in line["touches"] if touch["kind"] not in ("moved", "reformatted")]
    return [touch["commit"] for touch in edits] == [oid]


def _is_uncredited(line: CreditedLine) -> bool:
    return _is_code(line) and not line["commits"] and not line["uncommitted"]


def _is_code(line: CreditedLine) -> bool:
    return has_tokens(line["text"])


def _runs(asked: LineReport, is_wanted: Callable[[CreditedLine], bool]) -> list[list[int]]:
    """Join the wanted lines into runs. A blank line or a lone bracket breaks none."""
    runs: list[list[int]] = []
    is_open = False
    for line in asked["lines"]:
        if is_wanted(line):
            if is_open:
                runs[-1][1] = line["line"]
            else:
                runs.append([line["line"], line["line"]])
            is_open = True
        elif _is_code(line):
            is_open = False
    return runs
