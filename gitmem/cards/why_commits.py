"""The `why` screen for a commit, a pull request or an issue."""

from collections.abc import Iterator

from gitmem.asking.report import AskedReport, CommitFate, FileCount, Surviving
from gitmem.cards import why_reverts
from gitmem.cards.budget import fit
from gitmem.cards.card import (
    HintRow,
    Row,
    Section,
    Span,
    and_more,
    counted,
    lay_out,
    located,
    short_id,
    tag,
)
from gitmem.cards.why import BUDGET, framed
from gitmem.cards.why_change import BRIEF, ROOMY, WHOLE, Entry, headline
from gitmem.history.report import ChangeReport

_MAX_FILES = 4
_MAX_PLACES = 6
_MAX_TESTS = 2
_TITLES = {
    "named": "",
    "merged": "MERGED AS {name}",
    "cites": "LINKED TO {name}",
}


def commits_card(report: AskedReport, *, everything: bool) -> list[Row]:
    return framed(report, _Screen(report, everything).lay_out())


class _Screen:
    def __init__(self, report: AskedReport, everything: bool) -> None:
        self._report = report
        self._everything = everything
        self._changes = {change["commit"]: change for change in report["history"]}
        self._revert_of = {pair["attempt"]: pair["revert"] for pair in report["reverts"]}
        self._quoted: set[str] = set()
        self._limits = ROOMY if len(report["commits"]) == 1 else BRIEF
        if everything:
            self._limits = WHOLE

    def lay_out(self) -> Iterator[Row]:
        sections: dict[str, Section] = {}
        heads = []
        # A revert that also cites the number stands under the commit that it undid.
        reverts = set(self._revert_of.values())
        fates = [fate for fate in self._report["commits"] if fate["commit"] not in reverts]
        for number, fate in enumerate(fates):
            title = _TITLES[fate["tie"]].format(name=self._report["symbol"]["name"])
            rows = self._commit_rows(fate, priority=number)
            sections.setdefault(title, Section(title, [])).rows.extend(rows)
            heads.append(rows[0])
        kept = fit(list(sections.values()), None if self._everything else BUDGET)
        yield from lay_out(sections.values(), kept)
        if left_out := self._report["more_commits"] + len(set(heads) - kept):
            yield HintRow(counted(left_out, "more commit"))
        if self._report["gaps"]:
            yield Row(Span("This clone is shallow; `git fetch --unshallow` tells more.", "warning"))

    def _limit(self, count: int) -> int | None:
        return None if self._everything else count

    def _entry(self, change: ChangeReport, priority: float, lead: str = "") -> list[Row]:
        head = headline(change, self._limits, priority, lead)
        # All that is said of a commit is about the commit, however many files it changed.
        whole: ChangeReport = {**change, "files_changed": 1}
        return Entry(whole, head, self._limits, self._quoted).rows("", priority=priority + 0.1)

    def _commit_rows(self, fate: CommitFate, priority: float) -> list[Row]:
        change = self._changes[fate["commit"]]
        # A revert says why, so it gets the first claim on a quote that cites both.
        revert_rows = list(self._revert_rows(change, priority))
        head, *rows = self._entry(change, priority)
        for row in revert_rows:
            row.parent = row.parent or head

        def add(*spans: Span | str, after: float, indent: int = 4) -> None:
            rows.append(Row(*spans, indent=indent, priority=priority + after, parent=head))

        if fate["files"]:
            add(Span("changed ", "dim"), self._describe_files(fate["files"]), after=0.5)
        for test in change["tests"][: self._limit(_MAX_TESTS)]:
            add(
                Span("test ", "dim"),
                Span(f"{test['path']}:{test['line']}", "path"),
                tag(test["name"]),
                after=6,
            )
        if remark := self._remark_on_lines(fate):
            add(Span(remark, "dim"), after=0.6)
        places = _by_symbol(fate["today"] or [])
        shown = places[: self._limit(_MAX_PLACES)]
        for number, place in enumerate(shown):
            where = located(place["path"], place["start_line"], place["end_line"])
            more = and_more(len(places) - len(shown)) if place is shown[-1] else ""
            spans = Span(where, "path"), tag(place["symbol"]), Span(more, "dim")
            add(*spans, after=0.6 + 1.5 * number, indent=6)
        return [head, *rows, *revert_rows]

    def _revert_rows(self, change: ChangeReport, priority: float) -> Iterator[Row]:
        is_undone = False
        while revert := self._changes.get(self._revert_of.get(change["commit"], "")):
            is_undone = not is_undone
            lead = "brought back: "
            if is_undone:
                lead = f"reverted {why_reverts.describe_delay(change, revert)}: "
            yield from self._entry(revert, priority, lead)
            change = revert

    def _describe_files(self, files: list[FileCount]) -> str:
        shown = files[: self._limit(_MAX_FILES)]
        return ", ".join(map(_describe_file, shown)) + and_more(len(files) - len(shown))

    def _remark_on_lines(self, fate: CommitFate) -> str:
        at = short_id(self._report["at"])
        if not fate["in_history"]:
            return f"it is not in the history of {at}"
        if fate["today"] is None or not any(file["added"] for file in fate["files"]):
            return ""
        among = ""
        read = [file for file in fate["files"] if file["added"] is not None]
        if len(read) < len(fate["files"]):
            among = f" (in {len(read)} of its {len(fate['files'])} files)"
        if fate["today"]:
            return f"its lines{among} at {at}:"
        return f"git blame credits it with no line there{among} at {at}"


def _describe_file(file: FileCount) -> str:
    if file["added"] is None:
        return file["path"]
    return f"{file['path']} (+{file['added']} -{file['removed']})"


def _by_symbol(runs: list[Surviving]) -> list[Surviving]:
    """Keep the longest run of each symbol, and of each file's lines outside any."""
    longest: dict[tuple[str, str | None], Surviving] = {}
    for run in runs:
        best = longest.setdefault((run["path"], run["symbol"]), run)
        if run["end_line"] - run["start_line"] > best["end_line"] - best["start_line"]:
            longest[run["path"], run["symbol"]] = run
    return list(longest.values())
