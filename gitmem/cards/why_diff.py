"""The card of `why --diff`, for a terminal and for a pull request."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gitmem.cards import markdown, mentions
from gitmem.cards.budget import byte_length, fit
from gitmem.cards.card import (
    HintRow,
    Row,
    Section,
    Span,
    and_more,
    as_span,
    counted,
    lay_out,
    short_id,
    tag,
)
from gitmem.cards.why_change import BRIEF, ROOMY, line_ranges
from gitmem.graph.targets import TOP_LEVEL
from gitmem.history.best_reasons import Reason, lists_steps, noted_reasons, with_discussions
from gitmem.history.messages import explains, repeats
from gitmem.text import clip

if TYPE_CHECKING:
    from gitmem.graph.report import NamedIn
    from gitmem.history.report import ChangeReport
    from gitmem.memory.reports import MemoryReport
    from gitmem.review.report import (
        AffectedTest,
        Breakage,
        Decided,
        DiffReport,
        Missing,
        Overwritten,
        Reach,
        Reversal,
    )

_Finding = TypeVar("_Finding")

_BUDGET = 2500
_MARKDOWN_BUDGET = 4000
# GitHub takes 65,536 characters in a comment.
_MAX_MARKDOWN = 60_000
_MAX_NAME = 70
_MAX_PATH = 200
_MAX_DECISION = 450
_TIES = {
    "about": "is about ",
    "wrote": "wrote ",
    "removed": "removed what this puts back after ",
}
# How many names or places one finding lists.
_FEW = 3
_MANY = 20
# A share of a change from which it counts as all of it.
_NEARLY_ALL = 0.95
# The start of a conventional commit's subject, as a squash lists them.
_STEP = re.compile(r"\w+(?:\(.*?\))?!?:")


class _Findings(NamedTuple):
    """One section, before it is fitted."""

    section: Section
    # The first row of each finding that got rows. `total` counts the others too.
    heads: list[Row]
    total: int


def review_card(report: DiffReport, *, everything: bool = False) -> list[Row]:
    sections, kept = _Card(report, everything).fit(None if everything else _BUDGET, warnings=[])
    return list(lay_out(sections, kept))


def review_markdown(report: DiffReport, *, everything: bool = False) -> str:
    """Write a comment for a pull request, or "" if there is nothing to say.

    Others will read it, so only shared memories are in it, and no notes or prompts.
    """
    shared = [memory for memory in report["memories"] if memory["scope"] == "shared"]
    decisions = [each for each in report["decisions"] if each["memory"]["scope"] == "shared"]
    public: DiffReport = {**copy.deepcopy(report), "memories": shared, "decisions": decisions}
    changes = [each["change"] for each in public["overwritten"]]
    for reversal in public["reversals"]:
        changes += filter(None, [reversal["change"], reversal["attempt"]])
    for change in changes:
        change["notes"] = []
    # A count of imports and comments is not worth a comment on every pull request.
    public["named_in"] = mentions.may_use(report["named_in"])
    public["still_named_in"] = mentions.may_use(report["still_named_in"])
    card = _Card(public, everything)
    warnings = [f"Warning: {warning}." for warning in report["warnings"]]
    budget = _MAX_MARKDOWN if everything else _MARKDOWN_BUDGET
    text = markdown.render(*card.fit(budget, warnings))
    while byte_length(text) > _MAX_MARKDOWN:
        budget = budget * 2 // 3
        text = markdown.render(*card.fit(budget, warnings))
    if not text:
        return ""
    return f"### What gitmem knows about this change\n\n{text}"


def _row(*spans: Span | str, priority: float = 0, under: Row | None = None) -> Row:
    """Make a row that is no command to a CI runner or a forge.

    A runner obeys `##[` anywhere in a line of its log, and `::` at the start. A forge obeys a
    slash at the start.
    """
    safe = [span._replace(text=span.text.replace("##[", "## [")) for span in map(as_span, spans)]
    text = "".join(span.text for span in safe)
    if text.lstrip().startswith(("::", "/")):
        safe.insert(0, Span("→ "))
    return Row(*safe, indent=4 if under else 2, priority=priority, parent=under)


def _detail(head: Row, *spans: Span | str) -> Row:
    """Make a row that is kept together with its finding's first."""
    return _row(*spans, priority=head.priority, under=head)


def _clip_name(name: str) -> str:
    """Shorten a name. A qualified one says most at its end."""
    if " " in name or len(name) <= _MAX_NAME:
        return clip(name, _MAX_NAME)
    return "…" + name[-_MAX_NAME:].split(".", 1)[-1]


def _name(name: str) -> Span:
    return Span(_clip_name(name), "path")


def _path(path: str, line: int | None = None) -> Span:
    text = path[-_MAX_PATH:]
    if line:
        text += f":{line}"
    return Span(text, "path")


def _dim(text: str) -> Span:
    return Span(text, "dim")


def best_reason(change: ChangeReport) -> Reason | None:
    reasons = [
        Reason(quote["text"], quote) for quote in change["citations"] if quote["kind"] != "doc"
    ]
    own = change["reason"]
    # Prose written for the commit says more than a changelog line; a list of steps says less.
    if not lists_steps(change):
        reasons.insert(0, Reason(own))
    elif explains(own) or not _STEP.match(own):
        reasons.append(Reason(own))
    reasons += noted_reasons(change)
    for reason in with_discussions(reasons, change):
        if reason.text and not repeats(reason.text, change["subject"]):
            return reason
    return None


def _tests_by_file(tests: Sequence[AffectedTest]) -> list[list[AffectedTest]]:
    """Group tests by file, with the nearest and then the fullest file first."""
    by_file: dict[str, list[AffectedTest]] = {}
    for test in tests:
        by_file.setdefault(test["path"], []).append(test)
    return sorted(by_file.values(), key=lambda group: (group[0]["distance"], -len(group)))


def warned_and_stale(
    decisions: Sequence[Decided], stale: Sequence[MemoryReport]
) -> tuple[list[Decided], list[MemoryReport]]:
    """Give each memory one section. A change may outdate a description, but it breaks a rule."""
    stale_ids = {memory["id"] for memory in stale}
    warned = [
        decided
        for decided in decisions
        if decided["binding"] or decided["memory"]["id"] not in stale_ids
    ]
    warned_ids = {decided["memory"]["id"] for decided in warned}
    return warned, [memory for memory in stale if memory["id"] not in warned_ids]


def _uses_by_symbol(named_in: Sequence[NamedIn]) -> list[list[NamedIn]]:
    by_symbol: dict[str, list[NamedIn]] = {}
    for file in mentions.may_use(named_in):
        by_symbol.setdefault(file["symbol"], []).append(file)
    return list(by_symbol.values())


class _Card:
    def __init__(self, report: DiffReport, everything: bool) -> None:
        self._report = report
        self._everything = everything
        self._limits = ROOMY if everything else BRIEF
        self._most_listed = _MANY if everything else _FEW
        self._findings: list[_Findings] = []

        reversals = report["reversals"]
        reapplied = [reversal for reversal in reversals if reversal["kind"] == "reapplies"]
        undone = [reversal for reversal in reversals if reversal["kind"] != "reapplies"]
        tests = _tests_by_file(report["tests"])
        decisions, stale = warned_and_stale(report["decisions"], report["memories"])
        lost = _uses_by_symbol(report["still_named_in"])
        changed = _uses_by_symbol(report["named_in"])
        add = self._add_section
        add("LEFT BEHIND", report["broken"], self._broken_rows, priority=1, most=5)
        add("GONE, BUT STILL NAMED", lost, self._named_rows, priority=1.5, most=5)
        add("DECIDED ON THESE LINES", decisions, self._decision_rows, priority=1, most=4)
        add("TRIED AND REVERTED BEFORE", reapplied, self._reapplied_rows, priority=1, most=3)
        add("UNDOES AN EARLIER CHANGE", undone, self._undone_rows, priority=2, most=3)
        add("MEMORIES MADE STALE", stale, self._memory_rows, priority=2, most=6)
        add(
            "REASONS OVERWRITTEN", report["overwritten"], self._overwritten_rows, priority=3, most=4
        )
        add(
            "USUALLY CHANGED TOO, BUT NOT HERE",
            report["missing"],
            self._missing_rows,
            priority=3,
            most=3,
        )
        add("CALLERS NOT IN THE DIFF", report["callers"], self._caller_rows, priority=5, most=3)
        add("ALSO NAMED IN", changed, self._named_rows, priority=5.5, most=3)
        add("TESTS THAT REACH IT", tests, self._test_rows, priority=5, most=3)

    def _add_section(
        self,
        title: str,
        findings: Sequence[_Finding],
        rows_of: Callable[[_Finding, float], Iterator[Row]],
        *,
        priority: float,
        most: int,
    ) -> None:
        """Add a section of the `most` first findings. `priority` is that of the first."""
        rows = []
        heads = []
        for number, finding in enumerate(findings if self._everything else findings[:most]):
            head, *details = rows_of(finding, priority + 1.5 * number)
            head.companions = [row for row in details if row.priority == head.priority]
            heads.append(head)
            rows += [head, *details]
        self._findings.append(_Findings(Section(title, rows), heads, len(findings)))

    def fit(self, budget: int | None, warnings: list[str]) -> tuple[list[Section], set[Row]]:
        """Return the sections, with a count of what each leaves out, and the rows to show."""
        kept = fit([findings.section for findings in self._findings], budget)
        sections = []
        for section, heads, total in self._findings:
            shown = len(kept.intersection(heads))
            if shown < total:
                row = self._left_out_row(total - shown, is_after_some=shown > 0)
                kept.add(row)
                sections.append(Section(section.title, [*section.rows, row]))
            else:
                sections.append(section)
        footer = [Row(_dim(warning)) for warning in warnings]
        footer += self._not_looked_at_rows()
        footer += self._other_line_rows()
        return [*sections, Section("", footer)], kept.union(footer)

    def _left_out_row(self, count: int, *, is_after_some: bool) -> Row:
        remark = f"{count:,} more"
        if is_after_some:
            remark = f"and {remark}"
        if self._everything:
            return _row(_dim(f"{remark} (--json)"))
        return HintRow(remark, indent=2)

    def _other_line_rows(self) -> list[Row]:
        named_in = self._report["still_named_in"] + self._report["named_in"]
        if not mentions.others(named_in):
            return []
        remark = mentions.describe_others(named_in)
        if not self._everything:
            return [HintRow(remark, ending=".")]
        files = mentions.others(named_in)
        rows = [_row(*mentions.file_spans(file, everything=True)) for file in files[:_MANY]]
        if len(files) > _MANY:
            rows.append(self._left_out_row(len(files) - _MANY, is_after_some=True))
        return [Row(_dim(f"{remark}:")), *rows]

    def _not_looked_at_rows(self) -> list[Row]:
        left_out = self._report["left_out"]
        parts = []
        if left_out["files"]:
            parts.append(counted(left_out["files"], "changed file"))
        if left_out["histories"]:
            parts.append(f"the history of {counted(left_out['histories'], 'file')}")
        if left_out["callers"]:
            parts.append(f"the callers of {counted(left_out['callers'], 'symbol')}")
        if not parts:
            return []
        remark = f"Not looked at, to save time: {', '.join(parts)}"
        if self._everything:
            return [Row(_dim(f"{remark}."))]
        return [HintRow(remark, ending=".")]

    def _commit_spans(self, change: ChangeReport) -> list[Span]:
        spans = [
            Span(short_id(change["commit"]), "commit"),
            Span(f" {change['date'][:10]}  "),
            Span(clip(change["subject"], self._limits.subject), "bold"),
        ]
        merge = change["merge"]
        if merge and merge["label"] and merge["label"] not in change["subject"]:
            spans.append(_dim(f" ({merge['label']})"))
        return spans

    def _quote_rows(self, change: ChangeReport, head: Row) -> Iterator[Row]:
        reason = best_reason(change)
        if reason is None:
            return
        spans = [Span(f'"{clip(reason.text, self._limits.quote)}"')]
        if citation := reason.citation:
            spans += [Span("  "), _path(citation["path"], citation["line"])]
        elif reason.label:
            spans.append(_dim(f"  {reason.label}"))
        if remark := reason.discussion:
            spans += [_dim(f"  {reason.source}, "), Span(remark["url"], "path")]
        yield _detail(head, *spans)

    def _name_list(self, names: list[str]) -> list[Span]:
        shown = ", ".join(map(_clip_name, names[: self._most_listed]))
        return [Span(shown, "path"), _dim(and_more(len(names) - self._most_listed))]

    def _broken_rows(self, breakage: Breakage, priority: float) -> Iterator[Row]:
        head = _row(
            _name(breakage["symbol"]),
            _dim(" in "),
            _path(breakage["path"]),
            Span(f" {clip(breakage['problem'], 160)}", "warning"),
            priority=priority,
        )
        yield head
        uses = breakage["uses"]
        for use in uses[: self._most_listed]:
            code = Span(clip(use["text"], self._limits.code), "removed")
            yield _detail(head, "still used at ", _path(use["path"], use["line"]), "  ", code)
        if len(uses) > self._most_listed:
            others = counted(len(uses) - self._most_listed, "more place")
            yield _detail(head, _dim(f"and at {others}"))

    def _reapplied_rows(self, reversal: Reversal, priority: float) -> Iterator[Row]:
        what = "what was reverted"
        if reversal["share"] < _NEARLY_ALL:
            what = f"{reversal['share']:.0%} of {what}"
        head = _row(_path(reversal["path"]), f" gets back {what}", priority=priority)
        yield head
        if reversal["attempt"]:
            yield _detail(head, "tried in ", *self._commit_spans(reversal["attempt"]))
        yield _detail(head, "reverted in ", *self._commit_spans(reversal["change"]))
        yield from self._quote_rows(reversal["change"], head)

    def _undone_rows(self, reversal: Reversal, priority: float) -> Iterator[Row]:
        head = _row(*self._commit_spans(reversal["change"]), priority=priority)
        yield head
        yield from self._quote_rows(reversal["change"], head)
        amount = "all" if reversal["share"] >= _NEARLY_ALL else f"{reversal['share']:.0%}"
        yield _detail(head, f"this takes back {amount} of what it did to ", _path(reversal["path"]))

    def _overwritten_rows(self, finding: Overwritten, priority: float) -> Iterator[Row]:
        head = _row(*self._commit_spans(finding["change"]), priority=priority)
        yield head
        yield from self._quote_rows(finding["change"], head)
        verb = "placed" if finding["placed"] else "wrote"
        spans = [Span(f"{verb} {line_ranges(finding['lines'])} of "), _path(finding["path"])]
        if finding["symbol"]:
            spans += [Span(" in "), _name(finding["symbol"])]
        yield _detail(head, *spans)
        code = Span(f"- {clip(finding['code'], self._limits.code)}", "removed")
        yield _row(code, priority=priority + 0.5, under=head)

    def _decision_rows(self, decided: Decided, priority: float) -> Iterator[Row]:
        memory = decided["memory"]
        label = clip(memory["kind"], 20)
        if memory["kind"] == "qa":  # its title is part of the quote, and its question is not
            label = "turn"
            memory = {**memory, "title": memory["topic"]}
        head = self._memory_head(memory, label, priority)
        yield head
        # A note's title is its own opening.
        if quote := decided["quote"].removeprefix(memory["title"]).strip():
            yield _detail(head, f'"{clip(quote, _MAX_DECISION)}"')
        spans = [Span(_TIES[decided["tie"]])]
        if decided["lines"]:
            spans.append(Span(f"{line_ranges(decided['lines'])} of "))
        spans.append(_path(decided["path"]))
        if decided["symbol"]:
            spans += [Span(" in "), _name(decided["symbol"])]
        yield _detail(head, *spans)
        if decided["code"]:
            code = Span(f"- {clip(decided['code'], self._limits.code)}", "removed")
            yield _row(code, priority=priority + 0.5, under=head)

    def _memory_head(self, memory: MemoryReport, label: str, priority: float) -> Row:
        spans = [
            _dim(f"{label} "),
            Span(memory["id"], "commit"),
            Span("  "),
            Span(clip(memory["title"], self._limits.subject), "bold"),
        ]
        if memory["scope"] != "shared":
            spans.append(tag(memory["scope"]))
        return _row(*spans, priority=priority)

    def _memory_rows(self, memory: MemoryReport, priority: float) -> Iterator[Row]:
        head = self._memory_head(memory, "memory", priority)
        yield head
        if anchor := memory["stale"]:
            yield _detail(
                head,
                "this changes " if anchor["state"] == "changed" else "this removes ",
                _path(anchor["now"] or anchor["target"]),
                _dim(" → if it still holds, run "),
                Span(f"gitmem memory confirm {memory['id']}", "path"),
            )

    def _missing_rows(self, missing: Missing, priority: float) -> Iterator[Row]:
        yield _row(
            _path(missing["path"]),
            _dim(f"  was in {missing['support']} of the last {missing['commits']} commits to "),
            _path(missing["changes_with"]),
            priority=priority,
        )

    def _caller_rows(self, reach: Reach, priority: float) -> Iterator[Row]:
        sure, unsure = [], []
        for caller in reach["callers"]:
            name = caller["path"] if caller["symbol"] == TOP_LEVEL else caller["symbol"]
            if caller["certainty"] == "resolved":
                sure.append(name)
            else:
                unsure.append(name)
        callers = _sure_then_possible(sure, unsure, self._name_list)
        yield _row(_name(reach["symbol"]), "  ← ", *callers, priority=priority)

    def _named_rows(self, files: list[NamedIn], priority: float) -> Iterator[Row]:
        spans = [_name(files[0]["symbol"]), Span("  ← ")]
        for number, file in enumerate(files[: self._most_listed]):
            if number:
                spans.append(Span(", "))
            spans += mentions.file_spans(file, everything=self._everything)
        if len(files) > self._most_listed:
            spans.append(_dim(f", and {counted(len(files) - self._most_listed, 'more file')}"))
        yield _row(*spans, priority=priority)

    def _test_rows(self, tests: list[AffectedTest], priority: float) -> Iterator[Row]:
        named = [test for test in tests if test["symbol"] != TOP_LEVEL]
        sure = [test["symbol"] for test in named if test["certainty"] == "resolved"]
        unsure = [test["symbol"] for test in named if test["certainty"] != "resolved"]
        spans = [_path(tests[0]["path"])]
        if len(named) > 1 and not self._everything:
            spans += [Span("  "), *_sure_then_possible(sure, unsure, _count_tests)]
        elif named:
            spans += [Span("  "), *_sure_then_possible(sure, unsure, self._name_list)]
        elif tests[0]["certainty"] != "resolved":
            spans.append(tag("possibly"))
        yield _row(*spans, priority=priority)


def _count_tests(names: list[str]) -> list[Span]:
    return [_dim(counted(len(names), "test"))]


def _sure_then_possible(
    sure: list[str], unsure: list[str], describe: Callable[[list[str]], list[Span]]
) -> list[Span]:
    spans = []
    if sure:
        spans += describe(sure)
    if sure and unsure:
        spans.append(_dim(" and "))
    if unsure:
        spans += [_dim("possibly "), *describe(unsure)]
    return spans
