"""For the `why` screen: which reverts are worth showing, and how long each took."""

from collections.abc import Mapping, Sequence
from datetime import date

from gitmem.cards.card import counted
from gitmem.history.messages import classify
from gitmem.history.report import ChangeReport, HistoryReport, RevertReport

_SHIPPED_AND_UNDONE_DAYS = 180
_UNDONE_DAYS = 30
_FOCUSED_FILES = 5


def lessons_in(report: HistoryReport) -> list[RevertReport]:
    """List what was tried in a target and given up, with the declared reverts first."""
    changes = {change["commit"]: change for change in report["inherited"] + report["history"]}
    return [pair for pair in first_reverts(report["reverts"]) if is_lesson(pair, changes)]


def first_reverts(pairs: Sequence[RevertReport]) -> list[RevertReport]:
    """Drop each revert of a revert, which is only the change coming back. Declared ones lead."""
    reverts = {pair["revert"] for pair in pairs}
    first = [pair for pair in pairs if pair["attempt"] not in reverts]
    return sorted(first, key=lambda pair: not pair["declared"])


def is_lesson(pair: RevertReport, changes: Mapping[str, ChangeReport]) -> bool:
    """Tell whether something was tried and given up.

    Code may also return to an earlier state in passing.
    """
    attempt = changes[pair["attempt"]]
    if attempt["changes"] == ["moved"] and attempt["detail"] == "file":
        return False  # what was tried was a folder's name, not this code
    if pair["declared"]:
        return True
    revert = changes[pair["revert"]]
    for change in (attempt, revert):
        if change["files_changed"] > _FOCUSED_FILES or classify(change["subject"]).is_chore:
            return False
    if attempt["release"] != revert["release"]:
        return _days(attempt, revert) < _SHIPPED_AND_UNDONE_DAYS
    return _days(attempt, revert) < _UNDONE_DAYS


def _days(earlier: ChangeReport, later: ChangeReport) -> int:
    try:
        first = date.fromisoformat(earlier["date"][:10])
        second = date.fromisoformat(later["date"][:10])
    except ValueError:  # git accepts dates that no calendar has
        return 0
    return (second - first).days


def describe_undoing(pair: RevertReport, attempt: ChangeReport, revert: ChangeReport) -> str:
    """Write what precedes a revert's subject, as in "reverted 3 days later: "."""
    verb = "reverted" if pair["declared"] else "undone"
    return f"{verb} {describe_delay(attempt, revert)}: "


def describe_delay(earlier: ChangeReport, later: ChangeReport) -> str:
    days = _days(earlier, later)
    if days >= 730:
        return f"{days // 365} years later"
    if days > 0:
        return f"{counted(days, 'day')} later"
    return "the same day"
