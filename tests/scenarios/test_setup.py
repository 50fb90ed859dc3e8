"""gitmem as a whole, installed among other people's hooks, files and folders."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from agent_hooks.settings import HOSTS
from agent_hooks.settings.program import PORTABLE
from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from tests.agents.support import payloads
from tests.githooks.test_managers import husky_install
from tests.setup.support import init, load, tree
from tests.support import found, function, processes_in, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def hook_checks(repo):
    return [each for each in Gitmem(repo.path).doctor()["checks"] if each["name"] == "hooks"]


def test_a_query_catches_up_when_a_manager_has_killed_the_hooks(project):
    init(project)
    Gitmem(project.path).index()
    project.root = project.path
    husky_install(project)
    project.commit("Tare the pan", {"pan.py": function("tare_pan")})
    assert not processes_in(project.path)
    assert [
        check for check in hook_checks(project) if not check["ok"] and "dead" in check["detail"]
    ]
    assert found(project, "tare_pan", kinds=["code"]) == ["pan.py"]


@pytest.mark.parametrize("folder", ["hooks", os.devnull])
def test_a_global_hooks_path_is_left_alone_and_costs_no_answer(project, folder):
    home = Path.home()
    (home / "hooks").mkdir()
    project.git("config", "--global", "core.hooksPath", home / folder)

    def settings():
        return project.git("config", "--list", "--show-origin"), tree(home / "hooks")

    before = settings()
    assert "Queries catch up without hooks" in "".join(init(project)["notes"])
    project.commit("Tare the pan", {"pan.txt": "tare\n"})
    assert found(project, "tare", kinds=["code", "doc"]) == ["pan.txt"]
    assert settings() == before
    Gitmem(project.path).uninstall()
    assert settings() == before


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_every_installed_hook_has_the_hosts_own_form_and_event(repo, host):
    sent = {payload["hook_event_name"] for payload in payloads(f"{host}-hooks", repo)}
    sent |= {"PostToolUseFailure"} if host == "claude" else set()  # no recorded tool failed
    hooks = json.loads(HOSTS[host].hooks.add("", PORTABLE))["hooks"]
    assert {"SessionStart", "UserPromptSubmit", "Stop"} <= hooks.keys() <= sent
    for (group,) in hooks.values():
        (handler,) = group["hooks"]
        assert group.keys() <= {"matcher", "hooks"}
        assert handler["type"] == "command" and 1 <= handler["timeout"] <= 60


def test_committing_a_memory_leaves_a_clean_status_and_pushes_nothing(project, tmp_path):
    remote = GitRepo(tmp_path / "remote", "--bare")
    project.git("remote", "add", "origin", remote.path)
    project.git("push", "--quiet", "--set-upstream", "origin", "main")
    pushed = remote.git("for-each-ref")
    Gitmem(project.path).init(share=True)
    Gitmem(project.path).add_qa("Why two decimals?", "Invoices are in cents.", captured=True)
    project.commit("Keep the conversation")
    assert project.git("show", "--name-only", "--format=").startswith(
        ".gitmem/README.md\n.gitmem/qa/"
    )
    wait_until(lambda: not processes_in(project.path))
    assert Gitmem(project.path).status()["state"] == "current"
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert remote.git("for-each-ref") == pushed


def test_an_instruction_file_is_edited_only_when_asked_and_only_once(project):
    project.commit("Add rules", {"CLAUDE.md": "# Rules\n"})
    rules = project.path / "CLAUDE.md"
    init(project, "claude")
    assert rules.read_text() == "# Rules\n"
    init(project, "claude", note=True)
    noted = rules.read_text()
    assert "gitmem" in noted and not any(map(str.isdigit, noted))
    project.write({"pan.txt": "tare\n"})
    Gitmem(project.path).remember("Pans are tared.")
    assert "pan.txt" in found(project, "tare")
    assert init(project, "claude", note=True)["steps"] == []
    assert rules.read_text() == noted


def test_both_kinds_of_hook_run_from_an_awkward_folder(tmp_path):
    folder = tmp_path / "My Files (x86)" / "é"
    repo = GitRepo(folder / "repo")
    repo.commit("Start")
    (folder / "venv").symlink_to(sys.prefix)
    python = folder / "venv" / Path(sys.executable).relative_to(sys.prefix)
    command = [python, "-m", "gitmem", "init", "--agent", "claude"]
    subprocess.run(command, cwd=repo.path, check=True, capture_output=True)
    repo.commit("Go on")
    wait_until(lambda: not processes_in(folder))
    assert Gitmem(repo.path).status()["indexed_head"] == repo.head()
    line = load(repo.path / ".claude/settings.local.json")["hooks"]["Stop"][0]["hooks"][0][
        "command"
    ]
    probe = json.dumps({"hook_event_name": "GitmemProbe"})
    ran = subprocess.run(line, shell=True, input=probe, capture_output=True, text=True)
    assert (str(folder) in line, ran.stdout) == (True, "ok\n")
