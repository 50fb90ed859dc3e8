import pytest
from lsprotocol.types import DiagnosticSeverity

from gitmem.api import Gitmem
from tests.lsp.support import NET, SETTLED, TRIED, WHY_37, WHY_NO_RETRY, editing
from tests.support import wait_until

PARSE = SETTLED[SETTLED.index("def parse") :]
FETCH = SETTLED.removesuffix(PARSE)


def lines_of(marked):
    return marked.range.start.line + 1, marked.range.end.line + 1


def cited_by_why_diff(project):
    report = Gitmem(project.path).why_diff()
    commits = [each["change"]["commit"][:8] for each in report["reversals"] + report["overwritten"]]
    memories = [each["memory"] for each in report["decisions"]] + report["memories"]
    return {*commits, *(memory["id"] for memory in memories)}


def test_an_unsaved_edit_gets_the_warnings_of_why_diff_on_its_own_lines(project, buffer):
    note = Gitmem(project.path).remember(
        "Fields are stripped, since the export pads them.", kind="decision", about=["net.py:parse"]
    )
    assert buffer.diagnostics() == []
    edited = "# One.\n# Two.\n" + TRIED.replace("= 37", "= 10").replace("field.strip()", "field")
    buffer.type(edited)
    by_code = {diagnostic.code: diagnostic for diagnostic in buffer.diagnostics()}

    overwritten, reapplied = by_code[project.fix[:8]], by_code[project.revert[:8]]
    assert lines_of(overwritten) == (7, 7)
    assert overwritten.message == (
        f'Overwrites {project.fix[:8]} (2020-01-02): Fix timeouts on slow reports (#12)\n"{WHY_37}"'
    )
    assert overwritten.code_description.href.endswith(f"/acme/reports/commit/{project.fix}")
    assert lines_of(reapplied) == (10, 11)
    assert reapplied.message.startswith("Brings back what was reverted in")
    assert WHY_NO_RETRY in reapplied.message
    assert lines_of(by_code[note["id"]]) == (17, 17)
    assert "recorded decision: Fields are stripped" in by_code[note["id"]].message
    assert {each.severity for each in by_code.values()} == {DiagnosticSeverity.Warning}

    project.write({"net.py": edited})
    assert set(by_code) == cited_by_why_diff(project)
    # The buffer counts, and not what is on the disk.
    buffer.type(SETTLED)
    assert buffer.diagnostics() == []


def test_a_deleted_line_is_marked_where_it_stood_and_harmless_edits_are_not(project, buffer):
    buffer.type(SETTLED.replace("    timeout = 37\n", ""))
    assert [lines_of(each) for each in buffer.diagnostics()] == [(5, 5)]
    buffer.type(SETTLED.replace("timeout = 37", "timeout=37  # seconds").replace("\n", "\r\n"))
    assert buffer.diagnostics() == []
    buffer.type("")
    assert {lines_of(each) for each in buffer.diagnostics()} == {(1, 1)}
    buffer.close()
    wait_until(lambda: not buffer.diagnostics())


def test_code_that_is_pasted_into_another_buffer_is_not_lost(project, editor):
    project.commit("Make room", {"web.py": "import time\n"})
    source, target = editor.open(project.path / "net.py"), editor.open(project.path / "web.py")
    source.type(PARSE)
    assert project.fix[:8] in [diagnostic.code for diagnostic in source.diagnostics()]
    target.type(FETCH)
    wait_until(lambda: not source.diagnostics())


def test_a_commit_from_outside_ends_the_warning_and_makes_a_note_stale(project, editor, buffer):
    gitmem = Gitmem(project.path)
    note = gitmem.remember("The wait is 37 seconds.", about=["net.py:fetch"])
    buffer.type(NET)
    assert {each.code for each in buffer.diagnostics()} == {project.fix[:8], note["id"]}
    refreshes = editor.lens_refreshes
    shortened = project.commit("Wait less", {"net.py": NET})
    wait_until(lambda: len(buffer.diagnostics()) == 1)
    (stale,) = buffer.diagnostics()
    assert (lines_of(stale), stale.severity) == ((4, 4), DiagnosticSeverity.Information)
    assert stale.message == (
        "A note may be stale: The wait is 37 seconds.\n"
        f"This code: changed in {shortened[:8]} Wait less"
    )
    assert editor.lens_refreshes > refreshes
    assert [memory["id"] for memory in gitmem.memory.check()["stale"]] == [note["id"]]

    editor.run(buffer.actions((4, 0), (4, 0), [stale])["gitmem.confirm"])
    assert gitmem.memory.check()["ok"]
    wait_until(lambda: not buffer.diagnostics())


@pytest.mark.parametrize(("encodings", "end"), [(None, 26), (["utf-8"], 29)])
def test_columns_are_in_the_clients_units(project, encodings, end):
    with editing(project, encodings=encodings) as editor:
        buffer = editor.open(project.path / "net.py")
        text = SETTLED.replace("= 37", "= len('\U0001f600\u00e9')  ").replace("  \n", " #\n")
        buffer.type(text.replace("\n", "\r\n"))
        (diagnostic,) = buffer.diagnostics()
    assert (diagnostic.range.start.character, diagnostic.range.end.character) == (4, end)


def test_lenses_mark_notes_and_reverts_through_a_rename_and_unsaved_lines(project, editor):
    gitmem = Gitmem(project.path)
    gitmem.remember("Never quote the fields.", kind="decision", about=["net.py:parse"])
    gitmem.add_qa("What does `parse` in net.py do?", "It splits a body.", captured=True)
    project.commit("Rename the module", {"net.py": None, "web.py": SETTLED})
    buffer = editor.open(project.path / "web.py")
    buffer.type("\n" + SETTLED)
    assert [(lines_of(lens)[0], lens.command.title) for lens in buffer.lenses()] == [
        (5, "tried and reverted: Retry when rate limited"),
        (13, "decision: Never quote the fields."),
    ]
    gitmem.remember("It takes a header first.", about=["web.py:parse"])
    buffer.type(SETTLED.replace('"|"', '";"'))
    assert buffer.lenses()[1].command.title == "2 memories, 1 stale"


def test_a_note_on_lines_outside_any_symbol_has_its_lens_there(project, editor):
    settings = "".join(f"option_{number} = {number}\n" for number in range(100))
    project.commit("Add settings", {"app.conf": settings, "huge.log": "word\n" * 500_000})
    Gitmem(project.path).remember("The vendor asks for it.", about=["app.conf:70"])
    assert editor.open(project.path / "huge.log").hover(1) == ""
    (lens,) = editor.open(project.path / "app.conf", "# Unsaved.\n" + settings).lenses()
    assert (lines_of(lens), lens.command.title) == ((71, 71), "note: The vendor asks for it.")
