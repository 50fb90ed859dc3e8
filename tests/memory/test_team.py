"""Memories between branches and between people."""

import pytest

from tests.memory.support import (
    REWEIGHED,
    SCALE,
    file_of,
    gitmem,
    listed,
    recalled,
    remember,
    shown,
    verdict,
)
from tests.support import clone

DUSTLESS = SCALE.replace("> 0", "> 1")


def confirm_on(repo, branch, note, source):
    repo.git("checkout", "--quiet", "-b", branch, "main")
    repo.write({"scale.py": source})
    gitmem(repo).memory.confirm(note)
    repo.commit(f"Confirm on {branch}")


@pytest.mark.parametrize(
    ("first", "second", "state"),
    [
        (REWEIGHED, REWEIGHED, "current"),
        (REWEIGHED, SCALE, "current"),
        (SCALE, REWEIGHED, "current"),
        # Nobody has seen both edits together.
        (REWEIGHED, DUSTLESS, "changed"),
    ],
    ids=["same", "first", "second", "both"],
)
def test_two_branches_that_confirm_a_note_merge(project, tmp_path, first, second, state):
    note = remember(project, about="weigh_items")
    project.commit("Note")
    confirm_on(project, "one", note, first)
    confirm_on(project, "two", note, second)
    project.git("merge", "--quiet", "--no-edit", "one")
    fresh = clone(project, tmp_path / "fresh")
    assert verdict(fresh, note)[0] == state
    assert listed(fresh, everything=True) == recalled(fresh, "round still holds") == [note]
    gitmem(fresh).memory.confirm(note)
    report = gitmem(fresh).memory.check()
    assert (report["ok"], report["checked"], report["notices"]) == (True, 1, [])


def test_a_confirmation_counts_only_where_its_file_is(project):
    note = remember(project, about="weigh_items")
    change = project.commit("Three digits", {"scale.py": REWEIGHED})
    confirm_on(project, "one", note, REWEIGHED)
    assert shown(project, note)["confirmed"] and verdict(project, note) == ("current", None)
    (line,) = gitmem(project).memory.export()["memories"]
    assert line["confirmed"]
    project.git("checkout", "--quiet", "main")
    assert verdict(project, note) == ("changed", change)


def test_confirmations_are_forgotten_restored_and_purged_with_their_memory(project):
    note, memory = remember(project, about="weigh_items"), gitmem(project).memory
    project.write({"scale.py": REWEIGHED})
    memory.confirm(note)
    memory.confirm(note)
    assert len(list(project.path.glob(".gitmem/notes/**/*.md"))) == 2
    memory.forget(note)
    assert not list(project.path.glob(".gitmem/notes/**/*.md"))
    assert listed(project, archived=True) == [note]
    assert [each["id"] for each in memory.restore(note)["memories"]] == [note]
    assert verdict(project, note) == ("current", None)
    memory.forget(note, purge=True)
    assert not list(project.path.glob(".gitmem/notes/**/*.md"))


def test_a_shared_memory_names_who_shared_it(project, cli, monkeypatch):
    monkeypatch.delenv("GIT_AUTHOR_NAME", raising=False)
    project.git("config", "user.name", "Zoë O'Neil: QA")
    shared, private = remember(project, "One."), remember(project, "Two.", scope="private")
    assert shown(project, private)["author"] is None
    gitmem(project).share(private)
    assert shown(project, shared)["author"] == shown(project, private)["author"] == "Zoë O'Neil: QA"
    assert cli(project, "memory", "list").stdout.count("by Zoë O'Neil: QA") == 2


def test_an_author_that_was_written_by_hand_is_kept(project):
    note = remember(project, scope="private")
    path = file_of(project, note)
    path.write_text(path.read_text().replace("---\n\n", "author: [Ann, Bo]\n---\n\n"))
    gitmem(project).share(note)
    assert "author: [Ann, Bo]\n" in file_of(project, note).read_text()
    assert gitmem(project).memory.check()["ok"]


def test_check_accounts_for_all_that_list_shows_as_changed(project, cli):
    turn = gitmem(project).add_qa("What of weigh_items?", "It rounds.", captured=True)["id"]
    project.commit("Three digits", {"scale.py": REWEIGHED})
    assert listed(project, state="stale") == [turn]
    result = cli(project, "memory", "check")
    assert result.returncode == 0 and turn in result.stdout
    assert "Checked 1 memory: 0 stale, 1 outdated, 0 malformed." in result.stdout
