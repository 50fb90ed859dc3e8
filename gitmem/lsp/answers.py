"""In a worker: ask the API about an open file, and lay the answer out for an editor."""

from collections import defaultdict

from gitmem.api.editor.addresses import Addresses
from gitmem.api.editor.open_file import OpenFile
from gitmem.cards import editor, editor_markdown
from gitmem.cards.card import Row, short_id
from gitmem.lsp.messages import Finding, Gist


def hover(file: OpenFile, line: int, as_markdown: bool) -> str:
    """Tell a line's whole story. It is empty if there is none."""
    report = file.why(line)
    if report is None:
        return ""
    commits = [change["commit"] for change in report["history"] + report["inherited"]]
    addresses = file.addresses(commits, report["memories"])
    return _render(editor.hover_card(report), addresses, as_markdown)


def gists(file: OpenFile, as_markdown: bool) -> list[Gist]:
    """Make the short hover of every line that has one."""
    overview = file.overview()
    if overview is None:
        return []
    runs = overview.blame["runs"]
    commits = {run["commit"] for run in runs if run["commit"]}
    addresses = file.addresses(commits, [note["memory"] for note in overview.notes])
    notes_on: dict[int, tuple[int, ...]] = defaultdict(tuple)
    for index, note in enumerate(overview.notes):
        for line in note["own_lines"]:
            notes_on[line] += (index,)
    made = []
    for run in runs:
        # A run may reach into a symbol that has other notes.
        by_notes: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for line in range(run["start_line"], run["end_line"] + 1):
            by_notes[notes_on[line]].append(line)
        for indexes, lines in by_notes.items():
            rows = editor.gist_card(run, [overview.notes[index] for index in indexes])
            made.append(Gist(lines, _render(rows, addresses, as_markdown)))
    return made


def findings(file: OpenFile) -> list[Finding]:
    found = file.problems()
    problems = list(editor.problems(found.warnings, found.notes)) if found else []
    if not problems:
        return []
    commits = [problem.commit for problem in problems if problem.commit]
    addresses = file.addresses(commits, [problem.memory for problem in problems if problem.memory])
    listed = []
    for problem in problems:
        cited = problem.memory["id"] if problem.memory else short_id(problem.commit or "")
        finding = Finding(
            lines=problem.lines,
            urgency=problem.urgency,
            message=problem.message,
            id=cited,
            address=addresses.of(cited),
            is_stale=problem.is_stale,
        )
        listed.append(finding)
    return listed


def lenses(file: OpenFile) -> list[editor.Lens]:
    marks = file.marks()
    if marks is None:
        return []
    return editor.lenses(marks.notes, marks.reverted)


def _render(rows: list[Row], addresses: Addresses, as_markdown: bool) -> str:
    if as_markdown:
        return editor_markdown.render(rows, addresses.of)
    return "\n".join(row.text for row in rows)
