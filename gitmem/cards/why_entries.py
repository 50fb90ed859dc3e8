"""What the `why` screens share: each change and each memory is described once."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.cards.card import Row, Section, Span, counted, short_id, tag
from gitmem.cards.gaps import gap_rows
from gitmem.cards.why_change import WHOLE, Entry, Limits, describe, headline, remark_spans
from gitmem.history.report import ChangeReport, TouchReport, WhyReport
from gitmem.text import clip

_MAX_PRODUCERS = 3
_MAX_MEMORIES = 6
_TESTS_A_CHANGE = 2
_DOC_DETAILS = re.compile(
    r"^[ \t]*+(?:@\w|:(?:param|returns?|raises?)\b|```|>>> |<pre>|\S.*+\n\s*+[=-]{4,}+$|<param"
    r"|(?:# )?(?:Args|Parameters|Examples?):?$)",
    re.MULTILINE,
)


def doc_summary(doc: str) -> str:
    """Cut a doc comment before its list of parameters or its first example."""
    summary = _DOC_DETAILS.split(doc, maxsplit=1)[0].strip()
    return re.sub(r"</?(?:p|summary|remarks)>", "", summary)


class Entries:
    """Makes the rows for a report's changes and memories, with texts of the given lengths."""

    def __init__(self, report: WhyReport, limits: Limits) -> None:
        self.report = report
        self.symbol = report["symbol"]
        self.limits = limits
        self.everything = limits == WHOLE
        self.is_file = self.symbol["kind"] == "file"
        self.changes = {
            change["commit"]: change for change in report["inherited"] + report["history"]
        }
        if report["deleted"] and (removal := report["deleted"]["change"]):
            self.changes[removal["commit"]] = removal
        # The first row of each change and each memory that a section has taken.
        self.heads: dict[str, Row] = {}
        self.memory_heads: dict[str, Row] = {}
        self._quoted: set[str] = set()

    def limit(self, count: int) -> int | None:
        """Return a limit of items or characters, or None if everything is shown."""
        return None if self.everything else count

    def change_rows(
        self,
        change: ChangeReport,
        priority: float,
        *,
        effect: str | None = None,
        lead: str = "",
        with_diff: bool = False,
        with_reasons: bool = True,
    ) -> list[Row]:
        """Describe a change, with the memories that produced it. A second time, only name it."""
        oid = change["commit"]
        head = headline(change, self.limits, priority, lead)
        if oid in self.heads:
            return [head]
        self.heads[oid] = head
        if effect is None:
            effect = describe(change, self.limits, is_file=self.is_file)
        if not (with_reasons or self.everything):
            return [head, Row(Span(effect, "path"), indent=4, priority=priority, parent=head)]
        memories = [memory for memory in self.report["memories"] if memory["produced"] == oid]
        rows = Entry(change, head, self.limits, self._quoted).rows(
            effect,
            priority=priority + 0.4,
            with_diff=with_diff,
            is_explained=bool(memories),
        )
        for number, memory in enumerate(memories[: self.limit(_MAX_PRODUCERS)]):
            rows += self._memory_rows(memory, priority + 0.1 + 2 * number, under=head)
        return rows

    def other_remarks(self, touches: Sequence[TouchReport]) -> Iterator[Row]:
        """Quote what was said of a line itself, at a change that has no entry of its own."""
        found = [
            (touch["commit"], remark)
            for touch in touches
            for remark in self.changes[touch["commit"]]["discussions"]
            if touch["commit"] not in self.heads and remark["text"] not in self._quoted
            if remark["line"] or touch["kind"] == "renamed"
        ]
        if found:
            oid, remark = min(found, key=lambda each: each[1]["line"] is None)
            lead = Span(f"at {short_id(oid)}: ", "dim")
            yield Row(lead, *remark_spans(remark), indent=2, priority=0.9)

    def _memory_rows(self, memory: Any, priority: float, under: Row | None = None) -> list[Row]:
        from gitmem.cards.why_memories import memory_rows

        target = self.symbol["path"]
        if not self.is_file:
            target += f":{self.symbol['name']}"
        rows = memory_rows(memory, target, priority, self.limits.quote, under)
        self.memory_heads[memory["id"]] = rows[0]
        return rows

    def other_memories(self) -> Section:
        """List the memories that do not stand under the commit that they produced."""
        memories = self.report["memories"]
        others = [memory for memory in memories if memory["id"] not in self.memory_heads]
        rows = []
        for number, memory in enumerate(others[: self.limit(_MAX_MEMORIES)]):
            rows += self._memory_rows(memory, 0.6 + number)
        return Section("REMEMBERED", rows)

    def tests(self) -> Section:
        """List the tests that came with the changes on the screen, each once."""
        rows = []
        listed = set()
        for oid, head in self.heads.items():
            tests = self.changes[oid]["tests"]
            tests = [test for test in tests if (test["path"], test["line"]) not in listed]
            for number, test in enumerate(tests[: self.limit(_TESTS_A_CHANGE)]):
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

    def folded_memories(self, kept: set[Row]) -> Iterator[str]:
        """Count the memories that a screen leaves out, if it leaves out any."""
        total = len(self.report["memories"]) + self.report["more_memories"]
        if left_out := total - len(kept.intersection(self.memory_heads.values())):
            yield counted(left_out, "memory", "memories")

    def gap_rows(self) -> Iterator[Row]:
        return gap_rows(self.report["gaps"])
