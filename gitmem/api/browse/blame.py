"""Split a symbol's or a file's lines into runs, each with the change that explains it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from gitmem.api.browse.source import File, Source
from gitmem.git.line_diff import diff_lines
from gitmem.history.alignment import has_tokens, is_prose
from gitmem.history.report import ChangeReport, WhyReport
from gitmem.index.skips import Skipped

_UNCOMMITTED = "uncommitted"


class LineRun(NamedTuple):
    """Consecutive lines that one change wrote."""

    lines: list[int]
    change: ChangeReport | None
    is_uncommitted: bool
    # Of all its change's runs, this one holds the most code.
    is_main: bool


def changes_by_commit(report: WhyReport) -> dict[str, ChangeReport]:
    """Return the target's own changes, newest first, and then those that it inherited."""
    return {change["commit"]: change for change in [*report["history"], *report["inherited"]]}


def line_runs(source: Source, file: File, report: WhyReport, lines: Sequence[int]) -> list[LineRun]:
    """Group the `lines` of a file by the change that explains each."""
    changes = changes_by_commit(report)
    owners = _owners(changes.values())
    owners |= dict.fromkeys(_uncommitted_lines(source, file, report, lines), _UNCOMMITTED)
    owner = ""
    for line in lines:
        # A blank line or a lone bracket goes with the code above it.
        if has_tokens(file.lines[line - 1]):
            owner = owners.get(line, "")
        owners[line] = owner

    def weight(run: list[int]) -> tuple[int, int, int]:
        texts = [file.lines[line - 1] for line in run]
        docs = report["symbol"]["doc"]
        code_lines = sum(has_tokens(text) and not is_prose(text, docs) for text in texts)
        return code_lines, len(run), -run[0]

    runs = [list(run) for _, run in groupby(lines, owners.__getitem__)]
    main_runs = {owners[run[0]]: run for run in sorted(runs, key=weight)}
    result = []
    for run in runs:
        owner = owners[run[0]]
        is_main = main_runs[owner] is run
        result.append(LineRun(run, changes.get(owner), owner == _UNCOMMITTED, is_main))
    return result


def _owners(changes: Iterable[ChangeReport]) -> dict[int, str]:
    """Map each line to the commit that `why` leads with for it."""
    owners = {}
    for change in changes:
        for first, last in change["explains"]:
            owners.update(dict.fromkeys(range(first, last + 1), change["commit"]))
    return owners


def _uncommitted_lines(
    source: Source, file: File, report: WhyReport, lines: Sequence[int]
) -> set[int]:
    if not report["uncommitted"]:
        return set()
    entry = source.snapshot.committed.get(file.path)
    if entry is None:
        return set() if report["history"] else set(lines)
    try:
        committed = source.lines_of(entry.blob, file.path)
    except Skipped:  # the heading still says that it was edited
        return set()
    hunks = diff_lines(committed, file.lines, context=0)
    return {line.new + 1 for hunk in hunks for line in hunk if line.new is not None}
