"""The `why` screen. A row's priority says how soon it is kept when not all fit: 0 is always."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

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
from gitmem.cards.why_change import BRIEF, ROOMY, WHOLE, Entry, Limits, describe, headline
from gitmem.cards.why_lines import narrow_to_range, uncommitted_lines, uncredited_lines
from gitmem.history.changes import relocates
from gitmem.history.model_summary import has_reason, own_memories
from gitmem.history.report import Author, ChangeReport, LineReport, RevertReport, WhyReport
from gitmem.text import clip

BUDGET = 2500
_FOOTER_RESERVE = 190
_MAX_CHANGES = 8
_MAX_BESIDE_LINE = 3
_MAX_SUPERSEDED = 2
_MAX_REVERTS = 2
_MAX_LINE_CHANGES = 3
_MAX_LISTED = 3
_MAX_MEMORIES = 6
_TESTS_A_CHANGE = 2
_MENTION_PRIORITIES = {"decision": 2.0, "changelog": 5.5}
_GAPS = {
    "shallow": "this clone is shallow; `git fetch --unshallow` brings the rest",
    "grafted": "a graft hides the older commits; see `git replace --list` and .git/info/grafts",
    "missing-objects": "this clone lacks older versions of the file",
    "oversized": "an older version of the file is too large to read",
    "unparsed": "a file that it may have come from could not be parsed",
}
_OLDER = "older than the history that this clone shows"
_DOC_DETAILS = re.compile(
    r"^[ \t]*+(?:@\w|:(?:param|returns?|raises?)\b|```|>>> |<pre>|\S.*+\n\s*+[=-]{4,}+$|<param"
    r"|(?:# )?(?:Args|Parameters|Examples?):?$)",
    re.MULTILINE,
)


def why_card(report: WhyReport, *, everything: bool = False) -> list[Row]:
    rows = []
    if explanation := report.get("explanation"):
        from gitmem.cards.why_explain import explanation_rows

        rows += [*explanation_rows(explanation), Row()]
    rows += _fit_screen(report, everything)
    if report["saved"]:
        from gitmem.cards.remember import saved_card

        rows += [Row(), *saved_card(report["saved"])]
    return rows


def _fit_screen(report: WhyReport, everything: bool) -> Iterator[Row]:
    if everything:
        return _Screen(report, WHOLE).lay_out()
    # Quotes run long for as long as nothing has to give way to them.
    screen = _Screen(report, ROOMY)
    if not screen.shows_every_row:
        screen = _Screen(report, BRIEF)
    return screen.lay_out()


class _Screen:
    """The sections of one report, with texts of the given lengths, and the rows that fit."""

    def __init__(self, report: WhyReport, limits: Limits) -> None:
        self.report = report
        self.symbol = report["symbol"]
        self.history = report["history"]
        self.limits = limits
        self.everything = limits == WHOLE
        self.is_file = self.symbol["kind"] == "file"
        self.is_symbol = self.symbol["kind"] not in ("file", "lines")
        self.changes = {change["commit"]: change for change in report["inherited"] + self.history}
        if report["deleted"] and (removal := report["deleted"]["change"]):
            self.changes[removal["commit"]] = removal
        self.inherited = {change["commit"] for change in report["inherited"]}
        # The first row of each change and each memory that a section has taken.
        self.heads: dict[str, Row] = {}
        self.memory_heads: dict[str, Row] = {}
        self.quoted: set[str] = set()
        self.sections = self._build_sections()
        self.kept = fit(self.sections, None if self.everything else BUDGET - _FOOTER_RESERVE)

    @property
    def shows_every_row(self) -> bool:
        return all(self.kept.issuperset(section.rows) for section in self.sections)

    def lay_out(self) -> Iterator[Row]:
        *body, footer = self.sections
        folded = self._folded_rows()
        return lay_out([*body, Section("", folded + footer.rows)], self.kept.union(folded))

    def _build_sections(self) -> list[Section]:
        # A change is described once, by the first section to be built that wants it. That is not
        # always the first on the screen.
        opening = [self._heading(), self._deletion(), self._asked_lines()]
        reverts = self._reverts()
        origin = self._origin()
        changes = self._every_change() if self.everything else self._leading_changes()
        return [
            *opening,
            self._other_memories(),
            reverts,
            changes,
            origin,
            self._people(),
            self._comments(),
            self._tests(),
            self._mentions(),
            called_by_section(
                self.report["called_by"], self.symbol["name"], everything=self.everything
            ),
            Section("", list(self._coverage_rows())),
        ]

    def _limit(self, count: int) -> int | None:
        """Return a limit of items or characters, or None if everything is shown."""
        return None if self.everything else count

    def _change_rows(
        self,
        change: ChangeReport,
        priority: float,
        *,
        effect: str | None = None,
        lead: str = "",
        with_diff: bool = False,
        with_sample: bool = True,
    ) -> list[Row]:
        """Describe a change, with the memories that produced it. A second time, only name it."""
        oid = change["commit"]
        head = headline(change, self.limits, priority, lead)
        if oid in self.heads:
            return [head]
        self.heads[oid] = head
        if effect is None:
            effect = describe(change, is_file=self.is_file)
        if oid in self.inherited:
            effect = f"written in {change['name']}; {effect}"
        memories = [memory for memory in self.report["memories"] if memory["produced"] == oid]
        rows = Entry(change, head, self.limits, self.quoted).rows(
            effect,
            priority=priority + 0.4,
            with_diff=with_diff,
            with_sample=with_sample,
            is_explained=bool(memories),
        )
        for number, memory in enumerate(memories[: self._limit(_MAX_LISTED)]):
            rows += self._memory_rows(memory, priority + 0.1 + 2 * number, under=head)
        return rows

    def _memory_rows(self, memory: Any, priority: float, under: Row | None = None) -> list[Row]:
        from gitmem.cards.why_memories import memory_rows

        target = self.symbol["path"]
        if not self.is_file:
            target += f":{self.symbol['name']}"
        rows = memory_rows(memory, target, priority, self.limits.quote, under)
        self.memory_heads[memory["id"]] = rows[0]
        return rows

    def _other_memories(self) -> Section:
        """List the memories that do not stand under the commit that they produced."""
        memories = self.report["memories"]
        others = [memory for memory in memories if memory["id"] not in self.memory_heads]
        rows = []
        for number, memory in enumerate(others[: self._limit(_MAX_MEMORIES)]):
            rows += self._memory_rows(memory, 0.6 + number)
        return Section("REMEMBERED", rows)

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
        if doc := symbol["doc"]:
            if not self.everything:
                doc = _doc_summary(doc)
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
            rows = self._change_rows(deleted["change"], ALWAYS, effect=effect)
            before = f"{short_id(deleted['change']['commit'])}~"
        if deleted["lines_asked"]:
            advice = f"This is the whole file's story. For its lines, add --at {before}"
            rows.append(Row(Span(advice, "warning"), indent=2))
        return Section(title, rows)

    def _asked_lines(self) -> Section:
        asked = self.report["line"]
        if asked is None:
            return Section("", [])
        if "end_line" in asked:
            return self._asked_range(asked)
        return self._asked_line(asked)

    def _asked_line(self, line: LineReport) -> Section:
        rows = [Row(Span(clip(line["text"], 120) or "(blank)", "dim"), indent=2)]
        if line["uncommitted"]:
            rows.append(Row("edited, and not yet committed", indent=2))
        changes = [self.changes[oid] for oid in line["commits"] if oid in self.changes]
        # Whoever only touched up a line comes after whoever gave it its meaning.
        changes.sort(key=lambda change: change["cosmetic"])
        for number, change in enumerate(changes[: self._limit(_MAX_LINE_CHANGES)]):
            if "introduced" in change["changes"]:
                effect = self._describe_creation(change)
            else:
                effect = describe(change)
            rows += self._change_rows(change, 0.5 * number, effect=effect, with_sample=False)
        if not (changes or line["uncommitted"]):
            rows.append(Row(_OLDER if self.report["gaps"] else "no change of its own", indent=2))
        return Section(f"LINE {line['line']}", rows)

    def _asked_range(self, asked: LineReport) -> Section:
        rows = []
        if edited := uncommitted_lines(asked):
            rows.append(Row(f"{edited}: edited, and not yet committed", indent=2))
        if self.report["gaps"] and (older := uncredited_lines(asked)):
            rows.append(Row(f"{older}: {_OLDER}", indent=2))
        for number, oid in enumerate(asked["commits"][: self._limit(_MAX_CHANGES)]):
            change = narrow_to_range(self.changes[oid], asked)
            rows += self._change_rows(change, 0.3 * number, effect=describe(change))
        if not rows:
            rows.append(Row("no change of their own", indent=2))
        return Section(f"LINES {asked['line']}-{asked['end_line']}", rows)

    def _reverts(self) -> Section:
        pairs = self.report["reverts"]
        revert_of = {pair["attempt"]: pair["revert"] for pair in pairs}
        # The revert of a revert stands with the first pair, as the change coming back.
        pairs = [pair for pair in pairs if pair["attempt"] not in revert_of.values()]
        if not self.everything:
            pairs = [pair for pair in pairs if why_reverts.is_lesson(pair, self.changes)]
        pairs.sort(key=lambda pair: not pair["declared"])
        rows = []
        for number, pair in enumerate(pairs[: self._limit(_MAX_REVERTS)]):
            priority = 1 + 4 * number
            if not pair["declared"]:
                priority += 3
            rows += self._revert_rows(pair, priority)
            if comeback := self.changes.get(revert_of.get(pair["revert"], "")):
                rows += self._change_rows(comeback, priority, lead="brought back: ")
        return Section("TRIED AND REVERTED", rows)

    def _revert_rows(self, pair: RevertReport, priority: float) -> list[Row]:
        attempt = self.changes[pair["attempt"]]
        revert = self.changes[pair["revert"]]
        verb = "reverted" if pair["declared"] else "undone"
        lead = f"{verb} {why_reverts.describe_delay(attempt, revert)}: "
        # The revert says why, so it gets the first claim on a quote that cites both.
        revert_rows = self._change_rows(revert, priority, effect="", lead=lead)
        effect = "" if attempt["excerpt"] or self.is_file else describe(attempt)
        attempt_rows = self._change_rows(attempt, priority, effect=effect, with_diff=True)
        revert_rows[0].parent = attempt_rows[0]
        return attempt_rows + revert_rows

    def _leading_changes(self) -> Section:
        changes = self._choose_leading_changes()
        rows = []
        for number, change in enumerate(changes):
            rows += self._change_rows(change, 1.5 + number)
        title = self._leading_title()
        if len(changes) > 1:
            title += ", MOST TELLING FIRST"
        return Section(title, rows)

    def _choose_leading_changes(self) -> list[ChangeReport]:
        """Pick the best-ranked changes that no section has yet, and few whose lines are gone."""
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
        superseded = 0
        for change in filter(_says_more_than_the_trail, ranked):
            if not (change["lines"] or _relocates(change) or self.is_file or change in discussed):
                superseded += 1
                if superseded > _MAX_SUPERSEDED:
                    continue
            chosen.append(change)
        return chosen[: _MAX_BESIDE_LINE if self.report["line"] else _MAX_CHANGES]

    def _leading_title(self) -> str:
        asked = self.report["line"]
        if asked and "end_line" in asked and self.symbol["kind"] == "lines":
            return "OTHER CHANGES TO THEM"
        if asked:
            return "THE REST OF IT"
        if self.is_file:
            return "WHAT SHAPED IT"
        return "WHY IT IS THIS WAY"

    def _every_change(self) -> Section:
        changes = self.history + self.report["inherited"]
        others = [change for change in changes if change["commit"] not in self.heads]
        rows = []
        for change in others:
            rows += self._change_rows(change, ALWAYS, with_diff=not change["cosmetic"])
        return Section("CHANGES, NEWEST FIRST", rows)

    def _origin(self) -> Section:
        rows = []
        if origins := [change for change in self.history if "introduced" in change["changes"]]:
            origin = origins[-1]
            head, *details = self._change_rows(
                origin, ALWAYS, effect=self._describe_creation(origin)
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
        hops = list(dict.fromkeys(f"{move['path']} ({move['date'][:4]})" for move in moves))
        if not self.everything and len(hops) > _MAX_LISTED:
            hops = ["…", *hops[-2:]]
        return " > ".join([moves[0]["old_path"] or "", *hops])

    def _describe_creation(self, origin: ChangeReport) -> str:
        text = "created"
        if self.is_symbol and origin["name"] != self.symbol["name"]:
            text += f" as {origin['name']}"
        if origin["path"] != self.symbol["path"]:
            text += f" in {origin['path']}"
        return _join("; ", text, describe(origin, is_file=self.is_file))

    def _people(self) -> Section:
        rows = []
        if authors := self.report["authors"][: self._limit(_MAX_LISTED)]:
            names = ", ".join(map(_describe_author, authors))
            rows.append(Row(Span("MAIN AUTHORS  ", "bold"), names, priority=1))
        if files := self.report["changed_with"]:
            paths = ", ".join(f"{file['path']} ({file['commits']})" for file in files)
            rows.append(Row(Span("CHANGES WITH  ", "bold"), paths, priority=1))
        return Section("", rows)

    def _comments(self) -> Section:
        first_priority = 7 if self.is_file else 3
        rows = []
        for number, comment in enumerate(self.report["comments"][: self._limit(_MAX_LISTED)]):
            line = Span(f"line {comment['line']}  ", "path")
            text = clip(comment["text"], self._limit(200))
            rows.append(Row(line, text, indent=2, priority=first_priority + 2 * number))
        return Section("IN THE CODE", rows)

    def _tests(self) -> Section:
        """List the tests that came with the changes on the screen, each once."""
        rows = []
        listed = set()
        for oid, head in self.heads.items():
            tests = self.changes[oid]["tests"]
            tests = [test for test in tests if (test["path"], test["line"]) not in listed]
            for number, test in enumerate(tests[: self._limit(_TESTS_A_CHANGE)]):
                listed.add((test["path"], test["line"]))
                row = Row(
                    Span(f"{test['path']}:{test['line']}", "path"),
                    f"  {clip(test['name'], 70)}",
                    tag(short_id(test["commit"])),
                    indent=2,
                    priority=max(head.priority, 1.5) + 2 + 3 * number,
                    parent=head,
                )
                rows.append(row)
        return Section("TESTS ADDED WITH THEM", rows)

    def _mentions(self) -> Section:
        rows = []
        for number, quote in enumerate(self.report["mentions"][: self._limit(_MAX_LISTED)]):
            length = 90 if quote["kind"] == "doc" else 200
            text = clip(quote["text"], self._limit(length))
            priority = _MENTION_PRIORITIES.get(quote["kind"], 7.0) + 2 * number
            place = Span(f"{quote['path']}:{quote['line']}", "path")
            rows.append(Row(place, f'  "{text}"', indent=2, priority=priority))
        return Section("NAMED IN", rows)

    def _folded_rows(self) -> list[Row]:
        """Count the memories and changes that the screen leaves out."""
        parts = []
        all_memories = len(self.report["memories"]) + self.report["more_memories"]
        if memories := all_memories - len(self.kept.intersection(self.memory_heads.values())):
            parts.append(counted(memories, "memory", "memories"))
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
        is_explained = report["comments"] or report["mentions"] or own_memories(report)
        if self.history and not is_explained and not any(map(has_reason, self.changes.values())):
            yield Row(Span("No reason was found in its commits or in a changelog.", "warning"))
        if report["gaps"]:
            causes = "; ".join(_GAPS[gap] for gap in report["gaps"])
            yield Row(Span(f"History is incomplete: {causes}.", "warning"))
        elif self.history:
            yield Row(Span("History is complete, back to its creation.", "dim"))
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


def _doc_summary(doc: str) -> str:
    """Cut a doc comment before its list of parameters or its first example."""
    summary = _DOC_DETAILS.split(doc, maxsplit=1)[0].strip() or doc
    return re.sub(r"</?(?:p|summary|remarks)>", "", summary)


def _relocates(change: ChangeReport) -> bool:
    return relocates(change["changes"], change["detail"])


def _says_more_than_the_trail(change: ChangeReport) -> bool:
    """Moves are in the trail under ORIGIN. Only one made for this symbol's sake says more."""
    return change["changes"] != ["moved"] or (_relocates(change) and has_reason(change))


def _noun_for(change: ChangeReport) -> str:
    if change["detail"] == "annotations":
        return "annotation-only edit"
    if change["cosmetic"] and "docs" in change["changes"]:
        return "doc edit"
    if change["cosmetic"]:
        return "reformat"
    if change["changes"] == ["moved"]:
        return "move"
    return "other change"
