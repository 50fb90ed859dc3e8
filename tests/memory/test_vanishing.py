"""Whatever git does to a shared memory that no commit holds, it can be brought back."""

import os
import shutil
import stat

import pytest

from gitmem.api import GitmemError, Progress
from gitmem.git.repository import Repository
from gitmem.memory.lifecycle.spares import Spares
from gitmem.memory.lifecycle.vanishing import find_vanished, vanished_memories
from gitmem.memory.store import MemoryStore
from gitmem.workspace import Workspace
from tests.index.test_damage import without_write_access
from tests.memory.support import (
    SCALE,
    Heard,
    file_of,
    files_holding,
    gitmem,
    listed,
    recalled,
    remember,
    shown,
)
from tests.support import cache_of

TEXT = "Never retry in zanzibar."
BY_HAND = ".gitmem/notes/by hand.md"


def vanished(repo):
    with Workspace(Repository(str(repo.path))) as workspace:
        return [memory["id"] for memory in vanished_memories(workspace)]


def git(repo, *commands):
    for command in commands:
        repo.git(*command.split())


def spare_folder(repo):
    return repo.path / ".git/gitmem/spares"


def add_worktree(repo, path):
    repo.git("worktree", "add", "--quiet", "-b", "side", path)
    return type(repo)(path, create=False)


@pytest.mark.parametrize(
    "commands",
    [
        ["clean -fdx"],
        ["stash -u", "stash drop"],
        ["add .", "reset --hard"],
        ["add .", "commit -m Note", "reset --hard HEAD~"],
        ["add .", "commit -m Note", "look", "reset --hard HEAD~"],
        ["add .", "commit -m Note", "look", "commit --amend -m Better", "reset --hard HEAD~"],
        ["add .", "commit -m Note", "look", "reset HEAD~", "clean -fd"],
        ["switch -c try", "add .", "commit -m Note", "switch main", "look", "branch -D try"],
    ],
    ids=" ; ".join,
)
def test_a_memory_that_git_destroys_is_told_of_and_restored(project, commands):
    note = remember(project, TEXT)
    data = (path := file_of(project, note)).read_bytes()
    for command in commands:
        if command == "look":
            assert vanished(project) == []
        else:
            git(project, command)
    assert vanished(project) == listed(project, archived=True) == [note]
    gitmem(project).memory.restore(note[:5])
    assert (path.read_bytes(), vanished(project)) == (data, [])
    git(project, "clean -fd")
    assert vanished(project) == [note]


@pytest.mark.parametrize(
    "commands",
    [
        ["add .", "commit -m Note"],
        ["add .", "commit -m Note", "look", "commit --amend -m Better"],
        ["add .", "commit -m Note", "rm -r .gitmem"],
        ["add .", "commit -m Note", "rm -r .gitmem", "commit -m Drop"],
        ["add .", "commit -m Note", "look", "rm -r .gitmem", "commit --amend --allow-empty -m No"],
        ["switch -c work", "add .", "commit -m Note", "switch main"],
        ["switch --detach", "add .", "commit -m Note"],
        [
            *("switch -c work", "add .", "commit -m Note", "look", "switch main"),
            *("merge --squash work", "commit -m Squash", "branch -D work"),
        ],
    ],
    ids=" ; ".join,
)
def test_a_commit_ends_the_copy_and_nothing_has_vanished(project, commands):
    remember(project, "Never retry.\n\nNot in zanzibar.")
    for command in commands:
        if command == "look":
            assert vanished(project) == []
        else:
            git(project, command)
    assert vanished(project) == files_holding("zanzibar", spare_folder(project)) == []


@pytest.mark.parametrize("commands", [["stash -u"], ["add .", "stash"]])
def test_a_stash_holds_it_until_it_is_dropped(project, commands):
    note = remember(project)
    git(project, *commands)
    project.write({"README.md": "Later\n"})
    git(project, "stash")
    assert vanished(project) == []
    git(project, "stash clear")
    assert vanished(project) == [note]


def test_a_removed_worktrees_memories_come_back_in_another(project, tmp_path):
    side = add_worktree(project, tmp_path / "side")
    committed = remember(side, "Committed there.")
    side.commit("Note")
    shared = remember(side, "Private at first.", scope="private")
    gitmem(side).share(shared)
    edited = file_of(side, shared)
    edited.write_text(edited.read_text() + "And edited.\n")
    assert vanished(project) == vanished(side) == []
    project.git("worktree", "remove", "--force", side.path)
    assert vanished(project) == [shared]
    git(project, "branch -D side")
    gitmem(project).memory.restore(vanished=True)
    assert set(listed(project)) == {committed, shared}
    assert "And edited." in file_of(project, shared).read_text()


def test_an_edit_that_was_checked_out_over_is_restored_or_dismissed(project):
    note, memory = remember(project), gitmem(project).memory
    project.commit("Note")
    memory.pin(note)
    git(project, "checkout .")
    assert vanished(project) == [note]
    memory.restore(note)
    assert shown(project, note)["pinned"]
    git(project, "checkout .", "commit --amend -m Reworded")
    assert vanished(project) == [note]
    path = project.path / shown(project, note)["path"]
    path.write_text(path.read_text() + "And again.\n")
    with pytest.raises(GitmemError, match="exists and differs"):
        memory.restore(note)
    memory.forget(note, vanished=True)
    assert (vanished(project), listed(project)) == ([], [note])


def test_a_note_by_hand_is_copied_once_a_query_has_seen_it(project):
    project.write({BY_HAND: b"Round in zanzibar.\r\n", ".git/info/exclude": ".gitmem\n"})
    (note,) = recalled(project, "zanzibar")
    git(project, "clean -fdx")
    assert vanished(project) == [note]
    project.write({BY_HAND: "Another note of the same name.\n"})
    assert vanished(project) == [note]
    gitmem(project).memory.forget(note)
    gitmem(project).memory.restore(BY_HAND)
    assert (project.path / BY_HAND).read_bytes() == b"Round in zanzibar.\r\n"


def test_a_secret_written_by_hand_is_not_copied(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.write({BY_HAND: f"The token is {token} for now.\n"})
    (note,) = listed(project)
    git(project, "clean -fd")
    assert files_holding(token, project.path) == []
    assert "without its secrets" in gitmem(project).memory.restore(note)["notes"][0]


def test_ordinary_work_on_memory_files_raises_no_alarm(project):
    first, second = remember(project, "One."), remember(project, "Two.")
    paths = [file_of(project, note) for note in (first, second)]
    paths[0].rename(paths[0].with_name("renamed.md"))
    paths[1].write_text(paths[1].read_text().replace("Two.", "Two, edited unseen."))
    project.commit("Notes")
    assert vanished(project) == []
    project.commit("Drop", {".gitmem/notes/renamed.md": None})
    project.commit("Later", {"scale.py": SCALE + "\n"})
    git(project, "checkout HEAD~2 -- .gitmem")
    assert len(listed(project)) == 2
    git(project, "reset --hard")
    assert vanished(project) == []


def test_forget_ends_the_notice_and_purge_erases_every_copy(project, cli):
    deleted, purged, stashed, live = (remember(project, f"{TEXT} {n}") for n in range(4))
    project.git("stash", "push", "-u", "--", file_of(project, stashed))
    for note in (deleted, purged):
        file_of(project, note).unlink()
    assert cli(project, "memory", "forget").returncode == 2
    assert deleted in cli(project, "memory", "forget", deleted).stdout
    assert vanished(project) == [purged]
    gitmem(project).memory.forget(deleted, purged, stashed, live, purge=True)
    assert vanished(project) == files_holding("zanzibar", project.path / ".git/gitmem") == []


def test_what_was_forgotten_or_pruned_has_not_vanished(project):
    forgotten = remember(project)
    remember(project, "Over.", expires="2020-01-01")
    gitmem(project).memory.forget(forgotten)
    gitmem(project).memory.prune()
    assert vanished(project) == [] and not spare_folder(project).exists()


def test_copies_are_their_owners_and_outlast_the_cache_and_an_uninstall(repo):
    note = remember(repo)  # before the first commit
    for path in (spare_folder(repo), *spare_folder(repo).iterdir()):
        assert os.name == "nt" or not stat.S_IMODE(path.stat().st_mode) & 0o077
    git(repo, "clean -fd")
    shutil.rmtree(cache_of(repo).root)
    gitmem(repo).uninstall()
    assert vanished(repo) == [note]


def test_with_a_read_only_git_folder_the_copy_is_made_later(project):
    result = without_write_access(project, "remember", TEXT)
    assert "no spare copy yet" in result.stderr
    (note,) = listed(project)
    git(project, "clean -fd")
    assert note in without_write_access(project, "memory", "list", "--archived").stdout


def test_line_endings_that_git_changes_raise_no_alarm(project):
    git(project, "config core.autocrlf true")
    project.write({BY_HAND: b"Round once.\r\n"})
    assert len(listed(project)) == 1
    git(project, "stash -u")
    assert vanished(project) == []
    git(project, "stash pop", "switch -c work", "add .", "commit -m Note", "switch main")
    assert vanished(project) == []


def test_a_clone_without_old_trees_can_tell_what_vanished(project, tmp_path):
    for number in range(2):
        project.commit("Later", {"README.md": f"{number}\n"})
    git(project, "config uploadpack.allowFilter true")
    project.git("clone", "--quiet", "--filter=tree:0", project.path.as_uri(), tmp_path / "thin")
    thin = type(project)(tmp_path / "thin", create=False)
    note = remember(thin)
    git(thin, "add .", "reset --hard")
    assert vanished(thin) == [note]


def test_a_damaged_copy_is_named_and_stops_no_write(project):
    note, heard = remember(project), Heard()
    (spare,) = spare_folder(project).iterdir()
    spare.write_text("junk")
    gitmem(project, heard).memory.pin(note)
    assert spare.name in heard.messages[0] and shown(project, note)["pinned"]
    with pytest.raises(GitmemError, match="spare copy of a memory is damaged"):
        vanished(project)


@pytest.mark.parametrize("renamed", [False, True])
def test_a_clean_just_after_the_files_were_listed_loses_nothing(project, renamed):
    note = remember(project, TEXT)
    path = file_of(project, note)
    data = path.read_bytes()
    if renamed:  # two files of one id must not vouch for each other
        path.with_name("twin.md").write_bytes(data + b"And more.\n")
    with (
        Workspace(Repository(str(project.path))) as workspace,
        MemoryStore(workspace, Progress()) as store,
    ):
        git(project, "clean -fd")
        assert len(find_vanished(store)) == 1 + renamed
    gitmem(project).memory.restore(vanished=True)
    assert path.read_bytes() == data


def test_a_file_that_is_back_but_has_no_new_spare_keeps_the_old_one(project, monkeypatch):
    note = remember(project, TEXT)
    git(project, "clean -fd")
    assert vanished(project) == [note]
    with monkeypatch.context() as patch:
        patch.setattr(Spares, "keep", lambda *_: None)
        gitmem(project).memory.restore(note)
        assert vanished(project) == []
    git(project, "clean -fd")
    assert vanished(project) == [note]


def test_a_receipt_holds_no_words_and_still_brings_back_its_file(project):
    project.write({".gitmem/notes/zanzibar/zanzibar.md": f"{TEXT}\n"})
    (note,) = listed(project)
    project.commit("Note")
    assert vanished(project) == files_holding("zanzibar", spare_folder(project)) == []
    git(project, "reset --hard HEAD~")
    assert vanished(project) == [note]
    assert files_holding("zanzibar", spare_folder(project)) == []
    gitmem(project).memory.restore(note)
    assert (project.path / ".gitmem/notes/zanzibar/zanzibar.md").exists()


def test_a_receipt_goes_when_its_commit_is_scrubbed(project):
    remember(project, TEXT)
    project.commit("Note")
    assert listed(project, archived=True) == []  # gitmem has now read the commit
    git(project, "reset --hard HEAD~", "reflog expire --expire=now --all", "gc --quiet --prune=now")
    assert files_holding("zanzibar", spare_folder(project)) == []
    gitmem(project).index()
    assert not spare_folder(project).exists()


def test_a_receipt_that_was_stored_with_its_name_loses_it(project):
    name = file_of(project, note := remember(project, TEXT)).name
    project.commit("Note")
    assert vanished(project) == []
    (receipt,) = spare_folder(project).iterdir()
    receipt.write_text(receipt.read_text().replace('"name":""', f'"name":"notes/{name}"'))
    assert files_holding("zanzibar", spare_folder(project)) == [receipt]
    assert vanished(project) == files_holding("zanzibar", spare_folder(project)) == []
    git(project, "reset --hard HEAD~")
    assert vanished(project) == [note]
