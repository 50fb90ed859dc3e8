"""Turn the answer of `why --save` into a log that reads well on its own."""

from gitmem.history.report import ChangeReport, HistoryReport
from gitmem.memory.model import QA
from gitmem.memory.writing import Draft

_MAX_CHANGES = 5


def draft_of_why(report: HistoryReport, root: str, scope: str, *, is_present: bool) -> Draft:
    """Draft a log of the leading changes. It is anchored only if the code `is_present`."""
    lines = [_describe_change(change) for change in _leading_changes(report)]
    lines += [f"- A comment says: {comment['text']}" for comment in report["comments"][:3]]
    symbol = report["symbol"]
    name = f"`{symbol['name']}`"
    target = f"{root}/{symbol['path']}"
    if symbol["kind"] not in ("file", "lines", "commits"):
        name += f" in {symbol['path']}"
        target += f":{symbol['start_line']}"
    return Draft(
        kind=QA,
        text="\n".join(lines) or "No commit holds it yet.",
        question=f"Why is {name} the way it is?",
        scope=scope,
        about=[target] if is_present and not report["deleted"] else [],
        source="why",
    )


def _leading_changes(report: HistoryReport) -> list[ChangeReport]:
    """Pick the best ranked changes, the oldest one, and the reverts with what they undid."""
    history = report["history"]
    ranked = [change for change in history if change["rank"]]
    ranked.sort(key=lambda change: change["rank"] or 0)
    commits = {change["commit"] for change in ranked[:_MAX_CHANGES] + history[-1:]}
    for pair in report["reverts"]:
        commits.update((pair["attempt"], pair["revert"]))
    return [change for change in history if change["commit"] in commits]


def _describe_change(change: ChangeReport) -> str:
    line = f"- {change['commit'][:12]} ({change['date'][:10]}) {change['subject']}"
    quotes = [change["reason"]] + [citation["text"] for citation in change["citations"]]
    for quote in quotes:
        if quote and quote.strip():
            reason = " ".join(quote.split())[:500]
            return f"{line}\n  > {reason}"
    return line
