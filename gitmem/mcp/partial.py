"""The reply that a tool gives while its whole answer is still being worked out."""

from collections.abc import Iterator
from typing import NamedTuple

from gitmem.api.partial import Coverage, NotYet, PartialAnswers, PartialCallers, Subject
from gitmem.cards.card import Row, counted
from gitmem.errors import GitmemError
from gitmem.mcp import quoting
from gitmem.mcp.answers import DEFAULT_RESULTS, heading_rows, ids_in, search_answer, show_answer
from gitmem.mcp.messages import Arguments, Call, Reply
from gitmem.mcp.quoting import Answer
from gitmem.mcp.tools import targets_in
from gitmem.progress import Progress
from gitmem.text import clip

_MAX_CODE = 90
_MAX_COMMIT_LINE = 180
_CALLERS_BUDGET = 3_000
_SEARCH_COVERAGE = {
    Coverage.EVERYTHING: "",
    Coverage.NO_CALLERS: "This lacks the callers.",
    Coverage.OLDER_INDEX: "This is from the last index, which lacks the latest changes.",
    Coverage.SAMPLE: (
        "This covers the memories, and the {files} and {commits} that looked likeliest."
    ),
}


class _Partial(NamedTuple):
    answer: Answer
    # What it rests on. Empty if nothing is missing.
    covered: str


class _Notes(Progress):
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def say(self, message: str) -> None:
        self.rows.append(Row(f"note: {message}"))


def partial_answer(folder: str | None, call: Call) -> Reply | None:
    """Answer a call without the index. Returns None if only the whole answer can tell."""
    tools = {"why": _why, "search": _search, "show": _show, "callers": _callers}
    try:
        partial = tools[call.tool](PartialAnswers(folder), call.arguments)
    except NotYet:
        return None
    return Reply(quoting.reply(partial.answer).text, covered=partial.covered)


def _heading(subject: Subject) -> Row:
    if subject.name:
        return Row(f"{subject.name}  {subject.path}:{subject.line}")
    return Row(subject.path)


def _why(answers: PartialAnswers, arguments: Arguments) -> _Partial:
    if "diff" in arguments:
        raise NotYet
    targets = targets_in(arguments)
    parts = []
    for target in targets:
        try:
            report = answers.why(target, arguments.get("at"))
        except GitmemError as error:
            if len(targets) == 1:
                raise
            raise NotYet from error  # the whole answer has room for the others too
        rows = [*heading_rows(target, targets), _heading(report.subject)]
        for commit in report.commits:
            line = f"{commit.oid[:8]} {commit.date[:10]} {commit.subject}"
            rows.append(Row(clip(line, _MAX_COMMIT_LINE), indent=2))
        parts.append(rows)
    return _Partial(Answer(parts), "These are only the latest commits to its file.")


def _search(answers: PartialAnswers, arguments: Arguments) -> _Partial:
    notes = _Notes()
    search = answers.search(
        arguments["query"],
        kinds=arguments.get("kinds", ()),
        paths=arguments.get("paths", ()),
        limit=arguments.get("limit", DEFAULT_RESULTS),
        progress=notes,
    )
    covered = _SEARCH_COVERAGE[search.coverage].format(
        files=counted(search.sampled_files, "file"),
        commits=counted(search.sampled_commits, "commit"),
    )
    answer = search_answer(search.report)
    return _Partial(answer._replace(parts=[*answer.parts, notes.rows]), covered)


def _show(answers: PartialAnswers, arguments: Arguments) -> _Partial:
    records = answers.show(
        ids_in(arguments),
        neighbours=arguments.get("neighbours", False),
        have=arguments.get("have", ()),
    )
    return _Partial(show_answer(records, arguments), covered="")


def _callers(answers: PartialAnswers, arguments: Arguments) -> _Partial:
    from gitmem.cards.callers import called_by_section

    if arguments["mode"] not in ("callers", "impact") or "target" not in arguments:
        raise NotYet
    report = answers.callers(arguments["target"])
    heading = _heading(report.subject)
    if report.uses is None:
        covered = "These lines look like calls by their name alone, and some may be of a namesake."
        return _Partial(Answer([[heading, *_possible_call_rows(report)]]), covered)
    section = called_by_section(report.uses, report.subject.name, everything=True)
    rows = [heading, Row(section.title), *section.rows]
    answer = Answer([rows], budget=_CALLERS_BUDGET, remedy="the whole answer ranks them")
    return _Partial(answer, "These are its direct callers, in the files that name it.")


def _possible_call_rows(report: PartialCallers) -> Iterator[Row]:
    lines = counted(report.possible_lines, "line")
    files = counted(report.possible_files, "file")
    yield Row(f"POSSIBLY CALLED AT ({lines} in {files})")
    for calls in report.possible:
        text = f"{calls.path}:{calls.line}  {clip(calls.text, _MAX_CODE)}"
        if calls.total > 1:
            text += f"  (+{calls.total - 1:,})"
        yield Row(text, indent=2)
    if left_out := report.possible_files - len(report.possible):
        yield Row(counted(left_out, "more file"), indent=2)
