"""What a teammate finds after a clone, with gitmem or without."""

import os
import subprocess
import sys

import pytest

from gitmem.api import Gitmem
from tests.setup.support import init, problems, tree, uninstall
from tests.support import clone, processes_in, wait_until

pytestmark = pytest.mark.usefixtures("without_servers")
README = ".gitmem/README.md"


@pytest.fixture
def fresh(project, tmp_path):
    """A clone of a repository that is set up for Claude Code and Codex."""
    init(project, "claude", "codex")
    project.commit("Set up gitmem")
    wait_until(lambda: not processes_in(project.path))
    return clone(project, tmp_path / "fresh")


def test_plain_init_names_the_agents_and_connects_none(fresh):
    claude, codex = init(fresh)["notes"]
    assert "set up for Claude Code" in claude and "`gitmem init --agent claude`" in claude
    assert "set up for Codex, whose hooks" in codex and "record your conversations" in codex
    assert not (fresh.path / ".claude/settings.local.json").exists()
    init(fresh, "claude")
    assert init(fresh)["notes"] == [codex]
    assert fresh.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("answer", "connects"), [(b"y\n", True), (b"\n", False)])
def test_on_a_terminal_it_asks(fresh, monkeypatch, answer, connects):
    monkeypatch.delenv("CI", raising=False)
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = [sys.executable, "-P", "-m", "gitmem", "init"]
    subprocess.run(command, cwd=fresh.path, check=True, timeout=120, **streams)
    assert b"set up for Claude Code. Connect it" in os.read(keyboard, 65536)
    os.close(keyboard), os.close(terminal)
    assert (fresh.path / ".claude/settings.local.json").exists() == connects


def test_doctor_does_not_call_missing_hooks_ok(fresh, cli):
    def git_hooks_are_ok():
        return Gitmem(fresh.path).doctor()["checks"][0]["ok"]

    assert not git_hooks_are_ok()
    assert cli(fresh, "doctor").stdout.startswith("missing hooks")
    init(fresh)
    assert git_hooks_are_ok()
    assert "so nothing is recalled or recorded; run `gitmem init --agent claude`" in problems(fresh)
    init(fresh, "claude")
    assert "claude" not in problems(fresh)


def test_hooks_in_the_users_own_settings_are_not_missing(fresh):
    Gitmem(fresh.path).init(agents=["claude"], user=True)
    assert "claude" not in problems(fresh)
    assert not any("Claude Code" in note for note in init(fresh)["notes"])


def test_nor_are_those_of_an_agent_that_the_user_does_without(fresh, home):
    (home / ".codex").mkdir()
    assert "claude" not in problems(fresh)


def test_the_first_shared_memory_brings_a_readme_that_is_not_searched(project):
    gitmem = Gitmem(project.path)
    gitmem.remember("Keep notes short.", scope="private")
    assert not (project.path / ".gitmem").exists()
    gitmem.share(everything=True)
    text = (project.path / README).read_text()
    assert (
        "pipx install PATH/TO/gitmem " in text
        and "`gitmem` on PyPI is a\ndifferent project" in text
    )
    assert gitmem.search("pipx install")["results"] == []
    project.commit("Share")
    assert gitmem.search("pipx install")["results"] == []
    assert gitmem.memory.check()["checked"] == 1


def test_uninstall_removes_it_and_leaves_the_memories(project):
    path = Gitmem(project.path).remember("Keep notes short.")["path"]
    uninstall(project)
    assert project.git("status", "--porcelain", "--untracked-files=all") == f"?? {path}"


def test_it_never_stands_in_the_way_of_a_merge(project, tmp_path):
    other = clone(project, tmp_path / "other")
    project.git("branch", "older")
    for repo, text in ((project, "Keep notes short."), (other, "Use tabs.")):
        Gitmem(repo.path).remember(text)
        repo.commit("Share")
    project.git("pull", "--quiet", "--no-rebase", "--no-edit", other.path)
    project.git("switch", "--quiet", "older")
    Gitmem(project.path).remember("Name tests in full.")
    project.git("switch", "--quiet", "main")
    assert Gitmem(project.path).memory.check()["checked"] == 3


@pytest.mark.parametrize("purge", [False, True])
def test_it_goes_with_the_last_memory(project, purge):
    gitmem = Gitmem(project.path)
    first, second = (gitmem.remember(text)["id"] for text in ("Keep notes short.", "Use tabs."))
    gitmem.memory.forget(first, purge=purge)
    assert (project.path / README).exists()
    gitmem.memory.forget(second, purge=purge)
    assert not (project.path / ".gitmem").exists()


@pytest.mark.parametrize("text", ["Our own words.\n", "", None], ids=["own", "empty", "committed"])
def test_it_stays_as_it_is_once_it_is_the_teams(project, text):
    gitmem = Gitmem(project.path)
    gitmem.remember("Keep notes short.")
    if text is None:
        project.commit("Share")
    else:
        project.write({README: text})
    before = tree(project.path / ".gitmem")["README.md"]
    gitmem.remember("Use tabs.")
    uninstall(project)
    assert tree(project.path / ".gitmem")["README.md"] == before
