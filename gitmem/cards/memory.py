"""What the `memory` commands print that list, check, change, export and import memories."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.cards.card import Row, Span, Style, home_relative, tag
from gitmem.cards.memories import count_memories, memory_row, stale_anchor_spans
from gitmem.text import clip

if TYPE_CHECKING:
    from gitmem.memory import reports

_MAX_ROWS = 40
_MAX_OUTDATED = 5
_MAX_TAGS = 3
_MAX_SKIPPED = 3
_DONE = {
    "confirm": "confirmed",
    "pin": "pinned",
    "unpin": "unpinned",
    "restore": "restored",
    "forget": "archived",
    "prune": "archived",
    "purge": "erased",
}
# Only these actions have a dry run.
_WOULD_DO = {"forget": "would archive", "prune": "would archive", "purge": "would erase"}


def list_card(report: reports.ListReport, offset: int) -> Iterator[Row]:
    if not report["memories"]:
        yield Row("No memory matches.")
        return
    for memory in report["memories"]:
        pinned = tag("pinned" if memory["pinned"] else "")
        tags = tag("  ".join(f"#{name}" for name in memory["tags"][:_MAX_TAGS]))
        yield memory_row(memory, pinned, tags, state=memory["state"])
    shown = offset + len(report["memories"])
    if shown < report["total"]:
        more = report["total"] - shown
        yield Row(Span(f"and {more:,} more (--offset {shown}, --limit N)", "dim"))


def grep_card(report: reports.GrepReport) -> Iterator[Row]:
    for match in report["matches"]:
        yield memory_row(match)
        for line in match["lines"]:
            if line != match["title"]:
                yield Row(line, indent=4)
    if not report["matches"]:
        yield Row("Nothing matches.")


def _action_row(verb: str, memory: reports.Named, remark: str | None = None) -> Row:
    spans = [Span(memory["id"], "commit"), Span(f" {clip(memory['title'], 70)}")]
    if memory["scope"] != "shared":
        spans.append(tag(memory["scope"]))
    return Row(f"{verb} ", *spans, tag(remark))


def _left_out_rows(total: int) -> Iterator[Row]:
    if total > _MAX_ROWS:
        yield Row(Span(f"and {total - _MAX_ROWS:,} more (--json lists all)", "dim"))


def change_card(report: reports.ChangeReport) -> Iterator[Row]:
    action = report["action"]
    verb = _WOULD_DO[action] if report["dry_run"] else _DONE[action]
    for memory in report["memories"][:_MAX_ROWS]:
        yield _action_row(verb, memory, memory["reason"])
    yield from _left_out_rows(len(report["memories"]))
    if not report["memories"]:
        yield Row("Nothing needs pruning." if action == "prune" else "Nothing vanished.")
    style: Style = "warning" if action == "purge" else "dim"
    for note in report["notes"]:
        yield Row(Span(note, style))


def check_card(report: reports.CheckReport) -> Iterator[Row]:
    stale, outdated, malformed = report["stale"], report["outdated"], report["malformed"]
    if stale:
        yield Row(Span("STALE", "bold"))
    for memory in stale:
        yield memory_row(memory, indent=2, state=memory["state"])
        for anchor in memory["anchors"]:
            if anchor["state"] != "current":
                yield Row(*stale_anchor_spans(anchor), indent=4)
    if outdated:
        yield Row(
            Span("OUTDATED", "bold"), tag("records of what was said then, which fail no check")
        )
    for memory in outdated[-_MAX_OUTDATED:]:
        yield memory_row(memory, indent=2, state=memory["state"])
    if len(outdated) > _MAX_OUTDATED:
        yield Row(Span(f"and {len(outdated) - _MAX_OUTDATED:,} more (--all)", "dim"), indent=2)
    for title, findings in (("MALFORMED", malformed), ("NOTICES", report["notices"])):
        if findings:
            yield Row(Span(title, "bold"))
        for finding in findings:
            yield Row(Span(home_relative(finding["path"]), "path"), indent=2, wraps=False)
            yield Row(finding["detail"], indent=4)

    checked = f"Checked {count_memories(report['checked'])}"
    if outdated:
        counts = f"{len(stale)} stale, {len(outdated):,} outdated, {len(malformed)} malformed"
        yield Row(f"{checked}: {counts}.")
    elif stale or malformed:
        yield Row(f"{checked}: {len(stale)} stale, {len(malformed)} malformed.")
    else:
        yield Row(f"{checked}: none is stale or malformed.")
    if stale:
        advice = (
            "`gitmem memory confirm ID` if it still holds; "
            "else `gitmem remember --supersedes ID` or `gitmem memory retract ID`."
        )
        yield Row(Span(advice, "dim"))


def export_card(report: reports.ExportReport) -> Iterator[Row]:
    verb = "Would export" if report["dry_run"] else "Exported"
    others = f"{report['updated']:,} updated, {report['unchanged']:,} there already"
    count = count_memories(report["added"] + report["updated"])
    yield Row(f"{verb} {count}: {report['added']:,} new, {others}.")


def import_card(report: reports.ImportReport) -> Iterator[Row]:
    verb = "would import" if report["dry_run"] else "imported"
    for memory in report["imported"][:_MAX_ROWS]:
        yield _action_row(verb, memory)
    yield from _left_out_rows(len(report["imported"]))
    yield from _skipped_rows(report.get("skipped", []))
    summary = f"{verb.capitalize()} {count_memories(len(report['imported']))}"
    if updated := report.get("updated"):
        summary += f", {updated:,} of them in place of an earlier import"
    summary += f"; {report['existing']:,} here already"
    if report["forgotten"]:
        summary += f", {report['forgotten']:,} left forgotten"
    yield Row(f"{summary}.")


def _skipped_rows(skipped: list[reports.Skipped]) -> Iterator[Row]:
    sources_by_reason: dict[str, list[str]] = {}
    for item in skipped:
        sources_by_reason.setdefault(item["reason"], []).append(item["source"])
    for reason, sources in sources_by_reason.items():
        examples = ", ".join(sources[:_MAX_SKIPPED])
        if len(sources) > _MAX_SKIPPED:
            examples += ", …"
        yield Row(f"skipped {len(sources):,}: {reason}", tag(examples))
