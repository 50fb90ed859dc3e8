"""What an editor shows: a line's hover, the text of a diagnostic, and the title of a code lens."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from gitmem.cards import why_reverts
from gitmem.cards.blame import reason_row, run_heading
from gitmem.cards.budget import fit
from gitmem.cards.card import ALWAYS, Row, Section, Span, counted, lay_out, short_id
from gitmem.cards.memories import anchor_change_spans, count_memories
from gitmem.cards.why_change import BRIEF
from gitmem.cards.why_diff import best_reason, warned_and_stale
from gitmem.cards.why_entries import Entries
from gitmem.cards.why_lines import LINE_BUDGET, line_story, room_for_discussions
from gitmem.cards.why_memories import memory_rows
from gitmem.history.report import BlameRun, ChangeReport, HistoryReport, WhyReport
from gitmem.memory.reports import MemoryReport, PlacedMemory
from gitmem.review.report import Decided, FileWarnings
from gitmem.text import clip

# A warning is worth stopping for, a notice worth knowing, and a hint only helps a reviewer.
Urgency = Literal["warning", "notice", "hint"]

_MAX_NOTES = 3
_MAX_REVERTS = 2
_MAX_LENS_TEXT = 70
_VERBS = {"about": "Changes the code of", "wrote": "Overwrites", "removed": "Goes against"}


class Problem(NamedTuple):
    # Runs of lines, each as its first and last.
    lines: list[list[int]]
    urgency: Urgency
    # Its first line may be all that is shown.
    message: str
    # What it cites: one of these two.
    commit: str | None = None
    memory: MemoryReport | None = None
    # The memory is stale, so its reader may want to confirm it.
    is_stale: bool = False


class Lens(NamedTuple):
    line: int
    title: str
    # Empty for the whole file.
    symbol: str


def hover_card(report: WhyReport) -> list[Row]:
    """Tell a line's story as `why` does. A line that was just typed may have none."""
    asked = report["line"]
    assert asked is not None
    if not (asked["commits"] or report["memories"] or report["gaps"]):
        return []
    entries = Entries(report, BRIEF)
    sections = line_story(entries)
    if asked["line"] == report["symbol"]["start_line"]:
        sections.append(_reverts_section(entries))
    kept = fit(sections, LINE_BUDGET + room_for_discussions(entries))
    footer = list(entries.gap_rows())
    footer += [Row(Span(f"Not shown: {more}.", "dim")) for more in entries.folded_memories(kept)]
    return list(lay_out([*sections, Section("", footer)], kept.union(footer)))


def _reverts_section(entries: Entries) -> Section:
    """Say what a code lens on the symbol stands for."""
    rows = []
    for pair in why_reverts.lessons_in(entries.report)[:_MAX_REVERTS]:
        attempt, revert = entries.changes[pair["attempt"]], entries.changes[pair["revert"]]
        rows += entries.change_rows(attempt, ALWAYS, effect="", with_reasons=False)[:1]
        lead = why_reverts.describe_undoing(pair, attempt, revert)
        rows += entries.change_rows(revert, ALWAYS, effect="", lead=lead)
    return Section("TRIED AND REVERTED", rows)


def gist_card(run: BlameRun, notes: Sequence[PlacedMemory]) -> list[Row]:
    """Tell what `blame` knows of a line, and the notes on it, while its story is looked up."""
    if run["commit"] is None:
        return []
    story = [run_heading(run, has_gaps=False)]
    if run["reason"]:
        story.append(reason_row(run, indent=4))
    merge = run["merge"]
    if merge and merge["url"] and (merge["label"] or "") in run["subject"]:
        story.append(Row(Span("PR ", "dim"), Span(merge["url"], "dim", merge["url"]), indent=4))
    remembered = []
    for note in notes[:_MAX_NOTES]:
        stale = note["memory"]["stale"]
        target = (stale["now"] or "") if stale and note["has_changed"] else ""
        remembered += memory_rows(note["memory"], target, ALWAYS, BRIEF.quote, None)
    footer = Row(Span("Hover again for the line's whole story.", "dim"))
    sections = [Section("", story), Section("REMEMBERED", remembered), Section("", [footer])]
    return list(lay_out(sections, fit(sections, None)))


def problems(warnings: FileWarnings, notes: Sequence[PlacedMemory]) -> Iterator[Problem]:
    """Word what `why --diff` and `memory check` would say of one file."""
    changed = [note for note in notes if note["has_changed"]]
    decisions, stale = warned_and_stale(warnings["decisions"], [note["memory"] for note in changed])
    for decided in decisions:
        yield _decision_problem(decided)
    for reversal in warnings["reversals"]:
        lead = "Brings back what was reverted in" if reversal["kind"] == "reapplies" else "Undoes"
        yield _commit_problem(lead, reversal["change"], reversal["new_lines"], reversal["pressing"])
    for lost in warnings["overwritten"]:
        yield _commit_problem("Overwrites", lost["change"], lost["new_lines"], lost["pressing"])
    for note in changed:
        if note["memory"] in stale:
            yield _stale_problem(note)


def _message(*rows: Row) -> str:
    return "\n".join(row.text for row in rows if row.spans)


def _quote_row(text: str) -> Row:
    return Row(f'"{clip(text, BRIEF.quote)}"' if text else "")


def _commit_problem(
    lead: str, change: ChangeReport, lines: list[list[int]], is_pressing: bool
) -> Problem:
    subject = clip(change["subject"], BRIEF.subject)
    head = Row(f"{lead} {short_id(change['commit'])} ({change['date'][:10]}): {subject}")
    reason = best_reason(change)
    rows = [head, _quote_row(reason.text if reason else "")]
    if reason and reason.label:
        rows.append(Row(reason.source))
    if reason and reason.discussion:
        rows.append(Row(f"{reason.source}, {reason.discussion['url']}"))
    message = _message(*rows)
    return Problem(lines, "warning" if is_pressing else "hint", message, commit=change["commit"])


def _decision_problem(decided: Decided) -> Problem:
    memory = decided["memory"]
    kind, title = memory["kind"], memory["title"]
    if kind == "qa":  # its title is part of the quote, and its question is not
        kind, title = "conversation", memory["topic"]
    head = Row(f"{_VERBS[decided['tie']]} a recorded {_noun(kind)}: {clip(title, BRIEF.subject)}")
    # A note's title is its own opening.
    message = _message(head, _quote_row(decided["quote"].removeprefix(title).strip()))
    urgency: Urgency = "warning" if decided["binding"] else "notice"
    return Problem(decided["new_lines"], urgency, message, memory=memory)


def _stale_problem(note: PlacedMemory) -> Problem:
    memory = note["memory"]
    assert memory["stale"] is not None
    head = Row(f"A {_noun(memory['kind'])} may be stale: {clip(memory['title'], BRIEF.subject)}")
    message = _message(head, Row("This code: ", *anchor_change_spans(memory["stale"])))
    return Problem([[note["line"], note["line"]]], "notice", message, memory=memory, is_stale=True)


def _noun(kind: str) -> str:
    if kind in ("decision", "lesson", "preference", "goal", "conversation"):
        return kind
    return "note"


def lenses(
    notes: Sequence[PlacedMemory], reverted: Sequence[tuple[int, HistoryReport]]
) -> list[Lens]:
    """Give each place that has notes or reverts one lens."""
    symbols = {note["line"]: note["symbol"] for note in notes}
    parts = {line: [_describe_notes(notes, line)] for line in symbols}
    for line, report in reverted:
        if text := _describe_reverts(report):
            symbols[line] = report["symbol"]["name"]
            parts.setdefault(line, []).append(text)
    return [Lens(line, Row(" · ".join(parts[line])).text, symbols[line]) for line in sorted(parts)]


def _describe_notes(notes: Sequence[PlacedMemory], line: int) -> str:
    here = [note for note in notes if note["line"] == line]
    stale = sum(note["has_changed"] for note in here)
    if len(here) > 1:
        return count_memories(len(here)) + (f", {stale} stale" if stale else "")
    memory = here[0]["memory"]
    text = f"{_noun(memory['kind'])}: {clip(memory['title'], _MAX_LENS_TEXT)}"
    return f"stale {text}" if stale else text


def _describe_reverts(report: HistoryReport) -> str:
    pairs = why_reverts.lessons_in(report)
    if not pairs:
        return ""
    if len(pairs) > 1:
        return f"{counted(len(pairs), 'change')} tried and reverted"
    attempt = next(each for each in report["history"] if each["commit"] == pairs[0]["attempt"])
    return f"tried and reverted: {clip(attempt['subject'], _MAX_LENS_TEXT)}"
