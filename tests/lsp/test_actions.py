import urllib.request
from pathlib import Path

import pytest
from lsprotocol.types import CodeActionTriggerKind
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from gitmem.api import Gitmem
from tests.lsp.support import SETTLED, editing
from tests.support import processes_in, wait_until


def notes(project):
    memories = Gitmem(project.path).memory.list()["memories"]
    return [(each["title"], [anchor["target"] for anchor in each["anchors"]]) for each in memories]


def start_draft(editor, buffer, start, end):
    editor.run(buffer.actions(start, end)["gitmem.remember"])
    return Path(to_fs_path(editor.opened[-1].uri))


def write_into(draft, text):
    draft.write_text(text + draft.read_text())


def test_a_note_is_anchored_to_the_selection_in_the_unsaved_text(project, editor, buffer):
    buffer.type("\n" * 8 + SETTLED)
    command = buffer.actions((12, 0), (18, 0))["gitmem.remember"]
    command.arguments = [*command.arguments, "The session is shared between threads."]
    editor.run(command)
    assert notes(project) == [("The session is shared between threads.", ["net.py:fetch"])]
    assert editor.messages[-1].startswith("gitmem: remembered in .gitmem/notes/")

    command.arguments[-1] = " "
    editor.run(command)
    assert editor.messages[-1] == "gitmem: the text is empty, so there is nothing to remember"
    command.arguments[0] = "file:///nowhere.py"
    with pytest.raises(JsonRpcInvalidParams, match="no open file"):
        editor.run(command)


def test_a_draft_is_remembered_when_it_is_saved_even_as_the_editor_quits(project):
    with editing(project) as editor:
        buffer = editor.open(project.path / "net.py")
        unused = start_draft(editor, buffer, (5, 0), (5, 0))
        draft = start_draft(editor, buffer, (13, 2), (14, 5))
        buffer.type("\n" * 8 + SETTLED)  # the note stays with the code that was selected
        write_into(draft, "Headers may be empty.")
        wait_until(lambda: editor.messages)
        assert notes(project) == [("Headers may be empty.", ["net.py:parse"])]
        draft.write_text("Headers are never empty.")
    assert notes(project) == [("Headers are never empty.", ["net.py:parse"])]
    assert not draft.parent.exists()
    assert not unused.parent.exists()


def test_a_draft_that_cannot_be_remembered_is_kept(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (project.path / ".gitmem").write_text("in the way")
    with editing(project) as editor:
        draft = start_draft(editor, editor.open(project.path / "net.py"), (5, 0), (5, 0))
        write_into(draft, "Hard-won words.")
        wait_until(lambda: len(editor.messages) > 1)
        assert editor.messages[-1] == f"gitmem: the note's text stays in {draft}"
    assert draft.read_text().startswith("Hard-won words.")


def test_a_resting_cursor_is_offered_nothing(buffer):
    automatic = CodeActionTriggerKind.Automatic
    assert buffer.actions((5, 4), (5, 4), trigger=automatic) == {}
    assert set(buffer.actions((5, 4), (5, 9), trigger=automatic)) == {
        "gitmem.remember",
        "gitmem.view",
    }


@pytest.mark.parametrize("opens_documents", [True, False])
def test_a_lens_opens_the_viewer_which_ends_with_the_server(project, opens_documents):
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with editing(project, opens_documents=opens_documents) as editor:
        editor.run(editor.open(project.path / "net.py").lenses()[0].command)
        if opens_documents:
            (opened,) = editor.opened
            assert opened.external
            url = opened.uri
        else:
            url = editor.messages[-1].removeprefix("gitmem: the viewer is at ")
        # A browser's command line, which others can read, gets no lasting token.
        assert ("?ticket=" if opens_documents else "?token=") in url
        assert url.startswith("http://127.0.0.1:")
        with browser.open(url) as page:
            assert "fetch" in page.read().decode()
    wait_until(lambda: not processes_in(project.path))
