"""The `why` screen. A row's priority says how soon it is kept when not all fit: 0 is always."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from gitmem.cards import why_reverts
from gitmem.cards.budget import fit
from gitmem.cards.callers import called_by_section, describe_namesakes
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
from gitmem.cards.why_change import BRIEF, ROOMY, WHOLE, Limits, describe
from gitmem.cards.why_entries import Entries, doc_summary
from gitmem.cards.why_lines import asked_section, lines_screen
from gitmem.graph.report import Uses
from gitmem.history.changes import relocates
from gitmem.history.model_summary import has_reason, own_memories
from gitmem.history.report import Author, ChangeReport, RevertReport, WhyReport
from gitmem.text import clip

BUDGET = 2500
_FOOTER_RESERVE = 190
# The history is shown before the callers are known, so it leaves them this much.
_CALLERS_RESERVE = 260
_MAX_CHANGES = 8
_MAX_REMOVALS = 2
_MAX_REVERTS = 2
_MAX_LISTED = 3
# A first commit with more files than this brought in code that was written before.
_IMPORT_FILES = 20
_MENTION_PRIORITIES = {"decision": 2.0, "changelog": 5.5}


def why_card(report: WhyReport, *, everything: bool = False) -> list[Row]:
    return framed(report, _fit_screen(report, everything))


def framed(report: WhyReport, screen: Iterator[Row]) -> list[Row]:
    """Put a model's explanation above a screen, and what was saved below it."""
    rows = []
    if explanation := report.get("explanation"):
        from gitmem.cards.why_explain import explanation_rows

        rows += [*explanation_rows(explanation), Row()]
    rows += screen
    if report["saved"]:
        from gitmem.cards.remember import saved_card

        rows += [Row(), *saved_card(report["saved"])]
    return rows


def shows_callers(report: WhyReport, *, everything: bool) -> bool:
    return everything or not report["line"]


def history_rows(report: WhyReport, *, everything: bool) -> list[Row]:
    """Return the start of a screen that shows callers: all the rows that do not depend on them."""
    screen = _choose_screen(report, everything)
    return list(lay_out(screen.sections, screen.kept))


def _fit_screen(report: WhyReport, everything: bool) -> Iterator[Row]:
    if shows_callers(report, everything=everything):
        return _choose_screen(report, everything).lay_out()
    return lines_screen(report)


def _choose_screen(report: WhyReport, everything: bool) -> "_Screen":
    if everything:
        return _Screen(report, WHOLE)
    # Quotes run long for as long as nothing has to give way to them.
    screen = _Screen(report, ROOMY)
    if screen.shows_every_row:
        return screen
    return _Screen(report, BRIEF)


class _Screen(Entries):
    """The sections of one report, with texts of the given lengths, and the rows that fit."""

    def __init__(self, report: WhyReport, limits: Limits) -> None:
        super().__init__(report, limits)
        self.history = report["history"]
        self.is_symbol = self.symbol["kind"] not in ("file", "lines")
        self.sections = self._build_sections()
        self._coverage = Section("", list(self._coverage_rows()))
        reserve = _FOOTER_RESERVE
        if self.is_symbol:
            reserve += _CALLERS_RESERVE
        self.kept = fit([*self.sections, self._coverage], self.limit(BUDGET - reserve))

    @property
    def shows_every_row(self) -> bool:
        return all(self.kept.issuperset(section.rows) for section in self.sections)

    def lay_out(self) -> Iterator[Row]:
        folded = self._folded_rows()
        footer = Section("", folded + self._coverage.rows)
        kept = self.kept.union(folded)
        spent = sum(len(row.text) + 1 for row in lay_out([*self.sections, footer], kept))
        uses = self._uses()
        kept |= fit([uses], self.limit(BUDGET - spent))
        return lay_out([*self.sections, uses, footer], kept)

    def _build_sections(self) -> list[Section]:
        # A change is described once, by the first section to be built that wants it. That is not
        # always the first on the screen.
        opening = [self._heading(), self._deletion(), asked_section(self)]
        reverts = self._reverts()
        origin = self._origin()
        changes = self._every_change() if self.everything else self._leading_changes()
        return [
            *opening,
            self.other_memories(),
            reverts,
            changes,
            origin,
            self._people(),
            self._comments(),
            self.tests(),
            self._mentions(),
        ]

    def _uses(self) -> Section:
        report = self.report
        uses = Uses(report["called_by"], report["references"], report["named_in"])
        section = called_by_section(uses, self.symbol["name"], everything=self.everything)
        if report["deleted"] and section.title:
            return Section("THE NAME IS STILL THERE, PERHAPS FOR SOMETHING ELSE", section.rows)
        return section

    def _heading(self) -> Section:
        symbol = self.symbol
        spans = [Span(clip(symbol["name"], 200), "bold")]
        if self.is_symbol:
            place = located(symbol["path"], symbol["start_line"], symbol["end_line"])
            spans.append(tag(place, "path"))
        when = f"at {short_id(self.report['at'])}"
        if self.report["deleted"]:
            when = "as it last stood"
        elif self.report["uncommitted"]:
            when += " with uncommitted edits"
        rows = [Row(*spans, tag(when))]
        doc = symbol["doc"] if self.everything else doc_summary(symbol["doc"])
        if doc:
            rows.append(Row(f'"{clip(doc, self.limits.doc)}"', indent=2, priority=2))
        return Section("", rows)

    def _deletion(self) -> Section:
        deleted = self.report["deleted"]
        if deleted is None:
            return Section("", [])
        title, effect = "DELETED", ""
        if deleted["successor"]:
            title, effect = "RENAMED OR MOVED", f"now {deleted['successor']}"
        if deleted["change"] is None:
            rows = [Row(_join("; ", "in an uncommitted edit", effect), indent=2)]
            before = "HEAD"
        else:
            rows = self.change_rows(deleted["change"], ALWAYS, effect=effect)
            before = f"{short_id(deleted['change']['commit'])}~"
        if deleted["lines_asked"]:
            advice = f"This is the whole file's story. For its lines, add --at {before}"
            rows.append(Row(Span(advice, "warning"), indent=2))
        return Section(title, rows)

    def _reverts(self) -> Section:
        revert_of = {pair["attempt"]: pair["revert"] for pair in self.report["reverts"]}
        if self.everything:
            pairs = why_reverts.first_reverts(self.report["reverts"])
        else:
            pairs = why_reverts.lessons_in(self.report)
        rows = []
        for number, pair in enumerate(pairs[: self.limit(_MAX_REVERTS)]):
            priority = 1 + 4 * number
            if not pair["declared"]:
                priority += 3
            rows += self._revert_rows(pair, priority)
            if comeback := self.changes.get(revert_of.get(pair["revert"], "")):
                rows += self.change_rows(comeback, priority, effect="", lead="brought back: ")
            elif pair["is_back"]:
                note = Span("those lines are in the code again today", "warning")
                head = self.heads[pair["attempt"]]
                rows.append(Row(note, indent=4, priority=priority, parent=head))
                head.companions = [*head.companions, rows[-1]]
        return Section("TRIED AND REVERTED", rows)

    def _revert_rows(self, pair: RevertReport, priority: float) -> list[Row]:
        attempt = self.changes[pair["attempt"]]
        revert = self.changes[pair["revert"]]
        lead = why_reverts.describe_undoing(pair, attempt, revert)
        # The revert says why, so it gets the first claim on a quote that cites both.
        revert_rows = self.change_rows(revert, priority, effect="", lead=lead)
        effect = "" if attempt["excerpt"] or self.is_file else describe(attempt, self.limits)
        attempt_rows = self.change_rows(attempt, priority, effect=effect, with_diff=True)
        revert_rows[0].parent = attempt_rows[0]
        return attempt_rows + revert_rows

    def _leading_changes(self) -> Section:
        changes = self._choose_leading_changes()
        rows = []
        for number, change in enumerate(changes):
            rows += self.change_rows(change, 1.5 + number)
        title = "WHAT SHAPED IT" if self.is_file else "WHY IT IS THIS WAY"
        if len(changes) > 1:
            title += ", MOST TELLING FIRST"
        return Section(title, rows)

    def _choose_leading_changes(self) -> list[ChangeReport]:
        """Pick the best-ranked changes that no section has yet, and few that only removed code."""
        ranked = [
            change
            for oid, change in self.changes.items()
            if change["rank"] and oid not in self.heads
        ]
        ranked.sort(key=lambda change: change["rank"] or 0)
        # The conversation behind a change says more than its message can.
        produced = {memory["produced"] for memory in self.report["memories"]}
        discussed = [change for change in ranked if change["commit"] in produced][:_MAX_LISTED]
        ranked.sort(key=lambda change: change not in discussed)

        chosen = []
        removals = 0
        for change in filter(_may_be_a_reason, ranked):
            if change in discussed or self._still_shows(change):
                chosen.append(change)
            elif (
                change["removed"]
                and (change["reason"] or change["citations"] or change["discussions"])
                and removals < _MAX_REMOVALS
            ):
                chosen.append(change)
                removals += 1
        return chosen[:_MAX_CHANGES]

    def _still_shows(self, change: ChangeReport) -> bool:
        """Tell whether a change explains any of the code as it stands."""
        if self.report["deleted"] or not self.is_symbol:
            return True
        return change["sample"] is not None or _relocates(change)

    def _every_change(self) -> Section:
        changes = self.history + self.report["inherited"]
        others = [change for change in changes if change["commit"] not in self.heads]
        rows = []
        for change in others:
            rows += self.change_rows(change, ALWAYS, with_diff=not change["cosmetic"])
        return Section("CHANGES, NEWEST FIRST", rows)

    def _origin(self) -> Section:
        rows = []
        if origins := [change for change in self.history if "introduced" in change["changes"]]:
            origin = origins[-1]
            effect = self._describe_creation(origin)
            # One that only gave older code a name or a place has its reasons for that alone.
            has_reasons = not (origin["only_moved"] or origin["replaced_by"])
            head, *details = self.change_rows(
                origin, ALWAYS, effect=effect, with_reasons=has_reasons
            )
            for row in details:
                row.priority += 1.2
            rows += [head, *details]
        if trail := self._trail():
            rows.append(Row(Span(f"moved: {trail}", "dim"), indent=2, priority=5))
        return Section("ORIGIN", rows)

    def _trail(self) -> str:
        """List the files that the target has lived in, oldest first."""
        moves = [
            change
            for change in reversed(self.history)
            if change["old_path"] and "moved" in change["changes"]
        ]
        if not moves:
            return ""
        hops = [hop for hop, _ in groupby(f"{move['path']} ({move['date'][:4]})" for move in moves)]
        if not self.everything and len(hops) > _MAX_LISTED:
            hops = ["…", *hops[-2:]]
        return " > ".join([moves[0]["old_path"] or "", *hops])

    def _describe_creation(self, origin: ChangeReport) -> str:
        text = "created"
        if origin["only_moved"] or origin["detail"] or self._has_older_lines():
            text = "made from older code"
        elif origin["is_root"] and origin["files_changed"] > _IMPORT_FILES:
            text = "imported"
        if self.is_symbol and origin["name"] != self.symbol["name"]:
            text += f" as {origin['name']}"
        if origin["path"] != self.symbol["path"]:
            text += f" in {origin['path']}"
        is_header = origin["sample_line"] == self.symbol["start_line"]
        if not self.everything and (is_header or not origin["wrote_sample"]):
            origin = {**origin, "sample": None}
        return _join("; ", text, describe(origin, self.limits, is_file=self.is_file))

    def _has_older_lines(self) -> bool:
        return any(change["sample"] for change in self.report["inherited"])

    def _people(self) -> Section:
        rows = []
        if authors := self.report["authors"][: self.limit(_MAX_LISTED)]:
            names = ", ".join(map(_describe_author, authors))
            rows.append(Row(Span("MAIN AUTHORS  ", "bold"), names, priority=1))
        if files := self.report["changed_with"]:
            paths = ", ".join(f"{file['path']} ({file['commits']})" for file in files)
            rows.append(Row(Span("CHANGES WITH  ", "bold"), paths, priority=1))
        return Section("", rows)

    def _comments(self) -> Section:
        first_priority = 7 if self.is_file else 3
        rows = []
        for number, comment in enumerate(self.report["comments"][: self.limit(_MAX_LISTED)]):
            line = Span(f"line {comment['line']}  ", "path")
            text = clip(comment["text"], self.limit(200))
            rows.append(Row(line, text, indent=2, priority=first_priority + 2 * number))
        return Section("IN THE CODE", rows)

    def _mentions(self) -> Section:
        rows = []
        for number, quote in enumerate(self.report["mentions"][: self.limit(_MAX_LISTED)]):
            length = 90 if quote["kind"] == "doc" else 200
            text = clip(quote["text"], self.limit(length))
            priority = _MENTION_PRIORITIES.get(quote["kind"], 7.0) + 2 * number
            place = Span(f"{quote['path']}:{quote['line']}", "path")
            rows.append(Row(place, f'  "{text}"', indent=2, priority=priority))
        return Section("NAMED IN", rows)

    def _folded_rows(self) -> list[Row]:
        """Count the memories and changes that the screen leaves out."""
        parts = list(self.folded_memories(self.kept))
        shown = {oid for oid, head in self.heads.items() if head in self.kept}
        nouns = Counter(
            _noun_for(change) for change in self.history if change["commit"] not in shown
        )
        parts += [counted(count, noun) for noun, count in nouns.most_common()]
        if not parts:
            return []
        return [HintRow(f"Folded: {', '.join(parts)}", ending=".")]

    def _coverage_rows(self) -> Iterator[Row]:
        """Say how far the answer can be trusted."""
        report = self.report
        is_discussed = any(change["discussions"] for change in self.changes.values())
        is_explained = (
            report["comments"] or report["mentions"] or own_memories(report) or is_discussed
        )
        if self.history and not is_explained and not any(map(has_reason, self.changes.values())):
            yield Row(Span("No reason was found in its commits or in a changelog.", "warning"))
        if report["gaps"]:
            yield from self.gap_rows()
        elif self._has_older_lines():
            yield Row(Span("History is complete, and some of its lines are older than it.", "dim"))
        elif self.history:
            yield Row(Span("History is complete: no older version was found.", "dim"))
        else:
            yield Row(Span("It is new: no commit holds it yet.", "dim"))
        if report["see_also"]:
            namesakes = describe_namesakes(report["see_also"], everything=self.everything)
            yield Row(Span(namesakes, "dim"), priority=4)


def _join(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)


def _describe_author(author: Author) -> str:
    work = counted(author["commits"], "commit")
    if author["lines"]:
        work = f"{counted(author['lines'], 'line')}, {work}"
    return f"{author['name']} ({work})"


def _relocates(change: ChangeReport) -> bool:
    return relocates(change["changes"], change["detail"])


def _may_be_a_reason(change: ChangeReport) -> bool:
    """A mere move is no reason, unless it was made for this very symbol's sake."""
    if not ({"moved", "renamed"}.issuperset(change["changes"]) or change["only_moved"]):
        return True
    if change["changes"] == ["renamed"]:
        return True  # a new name alone is given for this symbol's sake
    name = re.escape(change["name"].rpartition(".")[2])
    is_named = re.search(rf"\b{name}\b", f"{change['subject']} {change['reason']}")
    return _relocates(change) and is_named is not None


def _noun_for(change: ChangeReport) -> str:
    if change["detail"] == "annotations":
        return "annotation-only edit"
    if change["cosmetic"] and "docs" in change["changes"]:
        return "doc edit"
    if change["cosmetic"]:
        return "reformat"
    if change["changes"] == ["moved"]:
        return "move"
    if change["replaced_by"]:
        return "replaced change"
    return "other change"
