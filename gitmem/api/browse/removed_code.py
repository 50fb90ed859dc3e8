"""Take the code that is gone out of a `why` report. It may be gone because it held a secret."""

from gitmem.api.browse.source import Source
from gitmem.history.report import ChangeReport, WhyReport

_IN_PLACE_OF_A_NAME = "an earlier symbol"


def without_removed_code(report: WhyReport, source: Source) -> WhyReport:
    """Drop the excerpts of diffs, and the names of symbols that are gone.

    The report's other quotes are from commit messages, or from the files as they stand.
    """
    symbol = report["symbol"]

    def name_if_here(name: str, path: str) -> str:
        if symbol["kind"] in ("file", "lines") or name == symbol["name"]:
            return name
        if any(present.qualified == name for present in source.file(path).symbols):
            return name
        return _IN_PLACE_OF_A_NAME

    def clean(change: ChangeReport) -> ChangeReport:
        change = change.copy()
        # The signs tell whether it added or removed lines.
        change["excerpt"] = [line[:1] for line in change["excerpt"]]
        change["name"] = name_if_here(change["name"], change["path"])
        if old_name := change["old_name"]:
            change["old_name"] = name_if_here(old_name, change["old_path"] or change["path"])
        return change

    return {
        **report,
        "history": [clean(change) for change in report["history"]],
        "inherited": [clean(change) for change in report["inherited"]],
        "line": None,
    }
