"""Tell which discussions an answer of `why` leads to, and has no text of."""

from datetime import datetime

from gitmem.forge.store import LAST_SYNC, Discussions
from gitmem.history.best_reasons import reasons_of
from gitmem.history.report import ChangeReport, HistoryReport
from gitmem.workspace import Workspace

_LEADING = 3
_FEW_REFERENCES = 3


def leading_changes(report: HistoryReport) -> list[ChangeReport]:
    """List the changes that an answer's screen starts with."""
    changes = report["history"] + report["inherited"]
    if line := report["line"]:
        by_commit = {change["commit"]: change for change in changes}
        return [by_commit[oid] for oid in line["commits"][:_LEADING] if oid in by_commit]
    ranked = [change for change in changes if change["rank"]]
    return sorted(ranked, key=lambda change: change["rank"] or 0)[:_LEADING]


def linked_labels(change: ChangeReport) -> list[str]:
    """List a change's pull request and the issues that it cites, if they have an address."""
    # Of many references, as in a squash, most belong to its other steps.
    references = change["references"] if len(change["references"]) <= _FEW_REFERENCES else []
    links = [change["merge"], *references]
    return [link["label"] for link in links if link and link["label"] and link["url"]]


def leads_of(report: HistoryReport) -> list[str]:
    """List what to ask the forge about. A commit stands for its unnamed pull request."""
    leads = []
    for change in leading_changes(report):
        if not (change["merge"] and change["merge"]["label"]):
            leads.append(change["commit"])
        leads += linked_labels(change)
    return leads


def only_linked(workspace: Workspace, report: HistoryReport) -> list[str]:
    """List the labels that `forge sync` could bring, if the leading change has no other reason."""
    leading = leading_changes(report)
    if not leading or not linked_labels(leading[0]) or any(reasons_of(leading[0])):
        return []
    from gitmem.forge.access import has_api
    from gitmem.forge.finding import find_forge

    stored = Discussions(workspace.facts)
    last_sync = LAST_SYNC.get(stored)
    lacking = [label for label in linked_labels(leading[0]) if stored.get(label) is None]
    # If a sync since the commit did not bring it, another will not.
    committed = datetime.fromisoformat(leading[0]["date"]).timestamp()
    if last_sync and last_sync.is_complete and last_sync.time > committed:
        return []
    if not has_api(find_forge(workspace.repository)):
        return []
    return lacking
