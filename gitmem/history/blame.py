"""Answer `blame`: each run of a file's lines, with the commit that explains it and its reason.

The lines are credited as `why` credits them, and the reasons are chosen as `why` chooses them.
"""

import contextlib
from collections.abc import Sequence
from itertools import groupby

from callgraph.symbols import enclosing
from callgraph.text import split_lines
from gitmem.errors import GitmemError, TargetError
from gitmem.forge.store import readable_discussions
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import Subject
from gitmem.history.best_reasons import reasons_of
from gitmem.history.changes import Lineage
from gitmem.history.finder import Finder, refuse_other_repositories
from gitmem.history.line_credit import Line, code_at_or_above, lines_of, with_trails
from gitmem.history.line_ranges import LineRange, parse_lines
from gitmem.history.lineage import Tracer, ignored_commits
from gitmem.history.reasons import Reasons
from gitmem.history.releases import Releases
from gitmem.history.report import BlameReport, BlameRun
from gitmem.history.reporting import change_report
from gitmem.history.story import Story
from gitmem.history.target import Question, parse_path, refuse_folder
from gitmem.history.topic import MAX_COMMENT_LINES, Topics
from gitmem.history.uncommitted import trails_today
from gitmem.index.outlines import Outlined
from gitmem.privacy.source import redact_source
from gitmem.progress import Progress
from gitmem.workspace import Workspace


def blame(
    workspace: Workspace,
    snapshot: Snapshot,
    releases: Releases,
    typed_path: str,
    typed_ranges: Sequence[str],
    progress: Progress,
) -> BlameReport:
    """Explain a file's lines, or only those in some ranges, as `git blame -L` takes them."""
    finder = Finder(snapshot, workspace.facts, workspace.parsers)
    file = _find_file(snapshot, finder, typed_path)
    texts = split_lines(file.source.decode())
    numbers = _numbers_in(finder, file, typed_ranges) or range(1, len(texts) + 1)
    # The line whose credit each one takes.
    credited = {number: code_at_or_above(texts, number) for number in numbers}

    with contextlib.closing(Tracer(workspace, ignored_commits(snapshot), progress)) as tracer:
        trails = trails_today(snapshot, tracer, file.path, file.source, set(credited.values()))
    subject = Subject(file.path, file.path, 1, len(texts), "lines")
    story = with_trails(snapshot.repository, Story(subject, texts, 1, Lineage([], [])), trails)
    patterns = workspace.settings.redact_patterns
    story = story._replace(lines=split_lines(redact_source(file.source, patterns)))
    lines = list(lines_of(story))

    def credit(number: int) -> tuple[list[str], bool]:
        line = lines[credited[number] - 1]
        return line.commits[:1], line.is_uncommitted

    runs = []
    for span in _spans(numbers):
        for (commits, is_uncommitted), members in groupby(span, credit):
            own = list(members)
            runs.append(_bare_run(story, own[0], own[-1], commits, is_uncommitted))

    leaders = {run["commit"] for run in runs}
    changes = [change for change in story.lineage.changes if change.commit in leaders]
    story = story._replace(lineage=story.lineage._replace(changes=changes))
    reasons = Reasons(snapshot, story, releases, patterns, readable_discussions(workspace))
    for run in progress.track("reasons", runs, len(runs)):
        if run["commit"] in reasons.evidence:
            _add_reason(run, reasons, file, lines)
    report = BlameReport(path=file.path, at=snapshot.commit, runs=runs, gaps=[*story.lineage.gaps])
    return workspace.redacted(report)


def _find_file(snapshot: Snapshot, finder: Finder, typed: str) -> Outlined:
    path = parse_path(snapshot, typed)
    if path not in snapshot.files:
        refuse_other_repositories(snapshot, path)
        refuse_folder(snapshot, path)
        raise TargetError(f"no file {path}", finder.suggestions(Question(path)))
    file = finder.file(path)
    if file.skipped:
        raise GitmemError(f"gitmem does not read {path}: {file.skipped}")
    return file


def _numbers_in(finder: Finder, file: Outlined, typed_ranges: Sequence[str]) -> list[int]:
    """List the lines that some ranges hold. `:name` is the range of a symbol."""
    numbers: set[int] = set()
    for typed in typed_ranges:
        if lines := parse_lines(typed):
            question = Question(file.path, lines=lines)
        elif typed.startswith(":") and typed != ":":
            question = Question(file.path, name=typed[1:])
        else:
            raise GitmemError(f"{typed!r} is not a range; write it as 60, 60,70 or :name")
        place = finder.locate(question)
        if place is None:
            message = f"{file.path} has no symbol {question.name}"
            raise TargetError(message, finder.suggestions(question))
        lines = place.lines or LineRange(place.symbol.first_line, place.symbol.end_line)
        numbers.update(lines.numbers())
    return sorted(numbers)


def _spans(numbers: Sequence[int]) -> list[list[int]]:
    """Split sorted numbers where one is left out."""
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][-1] == number - 1:
            spans[-1].append(number)
        else:
            spans.append([number])
    return spans


def _bare_run(
    story: Story, first: int, last: int, commits: list[str], is_uncommitted: bool
) -> BlameRun:
    return BlameRun(
        start_line=first,
        end_line=last,
        commit=next(iter(commits), None),
        subject="",
        reason="",
        reason_from=None,
        reason_url=None,
        author="",
        date="",
        release=None,
        merge=None,
        uncommitted=is_uncommitted,
        lines=story.lines[first - 1 : last],
    )


def _add_reason(run: BlameRun, reasons: Reasons, file: Outlined, lines: Sequence[Line]) -> None:
    """Quote what a run's commit says about these very lines. It may have written others too."""
    assert run["commit"] is not None
    own = lines[run["start_line"] - 1 : run["end_line"]]
    above = lines[max(run["start_line"] - 1 - MAX_COMMENT_LINES, 0) : run["start_line"] - 1]
    change = reasons.evidence[run["commit"]].change
    symbols = file.facts.symbols
    if (holder := enclosing(symbols, run["start_line"])) is not None:
        change = change._replace(name=symbols[holder].qualified)
    topic = Topics(change.name, above, own).of(change)

    report = change_report(reasons.about(run["commit"], topic, own))
    run["subject"] = report["subject"]
    run["author"] = report["author"]
    run["date"] = report["date"]
    run["release"] = report["release"]
    run["merge"] = report["merge"]
    if best := next(reasons_of(report), None):
        run["reason"] = best.text
        run["reason_from"] = best.source or None
        run["reason_url"] = best.discussion["url"] if best.discussion else None
