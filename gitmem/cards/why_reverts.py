"""For the `why` screen: which reverts are worth showing, and how long each took."""

from collections.abc import Mapping
from datetime import date

from gitmem.cards.card import counted
from gitmem.history.messages import classify
from gitmem.history.report import ChangeReport, RevertReport

_SHIPPED_AND_UNDONE_DAYS = 180
_UNDONE_DAYS = 30
_FOCUSED_FILES = 5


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


def describe_delay(earlier: ChangeReport, later: ChangeReport) -> str:
    days = _days(earlier, later)
    if days >= 730:
        return f"{days // 365} years later"
    if days > 0:
        return f"{counted(days, 'day')} later"
    return "the same day"
