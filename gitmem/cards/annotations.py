"""The warnings of `why --diff` as GitHub's workflow commands, which put each on its line."""

from collections.abc import Iterator
from typing import NamedTuple

from gitmem.cards.card import Row
from gitmem.cards.editor import problems
from gitmem.review.report import DiffReport, FileWarnings


class _Annotation(NamedTuple):
    is_pressing: bool
    path: str
    # The first and last line. It is empty for the file as a whole.
    lines: list[int]
    message: str


def review_annotations(report: DiffReport) -> str:
    """Write one line for each warning. Others will read them, so private memories stay out."""
    annotations = [*_broken_uses(report), *_warnings(report)]
    # GitHub shows only the first ten of each level.
    annotations.sort(key=lambda each: not each.is_pressing)
    return "".join(map(_command, annotations))


def _broken_uses(report: DiffReport) -> Iterator[_Annotation]:
    for breakage in report["broken"]:
        message = Row(f"Still uses {breakage['symbol']}, which {breakage['problem']}").text
        for use in breakage["uses"]:
            yield _Annotation(True, use["path"], [use["line"], use["line"]], message)


def _warnings(report: DiffReport) -> Iterator[_Annotation]:
    files: dict[str, FileWarnings] = {}

    def of_file(path: str) -> FileWarnings:
        return files.setdefault(path, FileWarnings(reversals=[], overwritten=[], decisions=[]))

    for decided in report["decisions"]:
        if decided["memory"]["scope"] == "shared":
            of_file(decided["new_path"])["decisions"].append(decided)
    for reversal in report["reversals"]:
        of_file(reversal["path"])["reversals"].append(reversal)
    for lost in report["overwritten"]:
        of_file(lost["new_path"])["overwritten"].append(lost)
    for path, warnings in files.items():
        for problem in problems(warnings, notes=[]):
            first_run = problem.lines[0] if problem.lines else []
            yield _Annotation(problem.urgency == "warning", path, first_run, problem.message)


def _command(annotation: _Annotation) -> str:
    level = "warning" if annotation.is_pressing else "notice"
    path = _escape(annotation.path).replace(":", "%3A").replace(",", "%2C")
    place = f"file={path}"
    if annotation.lines:
        first, last = annotation.lines
        place += f",line={first},endLine={last}"
    return f"::{level} {place},title=gitmem::{_escape(annotation.message)}\n"


def _escape(text: str) -> str:
    """Keep a text on its line, and make it no command of the runner's older kind."""
    escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return escaped.replace("##[", "## [")
