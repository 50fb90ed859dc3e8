"""The hooks and the background sync, end to end. No test here runs a query that could catch up."""

import contextlib
import os
import re
import sys
from pathlib import Path

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from gitmem.git.repository import Repository
from gitmem.index import background
from gitmem.store.facts import Facts
from tests.support import cache_of, function, index_contents, processes_in, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(autouse=True)
def nothing_outlives_a_test(tmp_path):
    yield
    wait_until(lambda: not processes_in(tmp_path))


@pytest.fixture
def hooked(repo):
    repo.commit("Start", {"a.py": function("alpha")})
    Gitmem(repo.path).init()
    return repo


def settle(repo):
    wait_until(lambda: not processes_in(repo.path))
    assert Gitmem(repo.path).status()["state"] == "current"
    return {record.symbol or record.title for record in index_contents(repo)[0]}


def peak_megabytes(repo):
    """The most that any process in it has held, watched until the last one ends."""
    peaks = [0]

    def has_ended():
        for pid in (working := processes_in(repo.path)):
            with contextlib.suppress(OSError):
                status = Path(f"/proc/{pid}/status").read_text()
                peaks.extend(map(int, re.findall(r"VmHWM:\s*(\d+)", status)))
        return not working

    wait_until(has_ended)
    return max(peaks) / 1024


def test_each_git_event_refreshes_the_index(hooked):
    hooked.git("switch", "-c", "side")
    hooked.commit("Commit", {"b.py": function("beta")})
    assert {"beta", "Commit"} <= settle(hooked)
    hooked.git("commit", "--amend", "-m", "Amended")
    assert {"Amended", "Commit"} & settle(hooked) == {"Amended"}
    patch = hooked.git("format-patch", "-1", "--stdout") + "\n"
    hooked.git("switch", "main")
    assert "beta" not in settle(hooked)
    hooked.git("merge", "side")
    assert "beta" in settle(hooked)
    hooked.git("switch", "--detach", "HEAD^")
    assert "beta" not in settle(hooked)
    hooked.git("am", stdin=patch)
    assert "beta" in settle(hooked)
    assert hooked.git("status", "--porcelain") == ""


@pytest.mark.parametrize("operation", ["rebase", "cherry-pick"])
def test_the_index_is_right_after_a_resolved_conflict(hooked, operation):
    hooked.git("switch", "-c", "side")
    hooked.commit("Theirs", {"a.py": function("theirs")})
    hooked.git("switch", "main")
    hooked.commit("Ours", {"a.py": function("ours")})
    assert hooked.run(operation, "side").returncode == 1
    hooked.write({"a.py": function("resolved")})
    hooked.git("add", "a.py")
    hooked.git(operation, "--continue")
    assert {"resolved", "ours", "theirs"} & settle(hooked) == {"resolved"}
    assert hooked.git("status", "--porcelain") == ""


def test_the_index_follows_a_bisect(hooked):
    for number in range(4):
        hooked.commit(f"Step {number}", {"a.py": function(f"step{number}")})
    hooked.git("bisect", "start", "HEAD", "HEAD~4")
    assert "step1" in settle(hooked)
    hooked.git("bisect", "reset")
    assert "step3" in settle(hooked)
    assert hooked.git("status", "--porcelain") == ""


def test_bursts_in_three_repositories_end_with_each_last_commit_indexed(tmp_path):
    repos = [GitRepo(tmp_path / name) for name in ("one", "two", "three")]
    for repo in repos:
        repo.commit("Start")
        Gitmem(repo.path).init()
    for number in range(30):
        repos[number % 3].commit(f"Burst {number}", {"a.py": function(f"burst{number}")})
    for offset, repo in enumerate(repos):
        assert {f"Burst {27 + offset}", f"burst{27 + offset}"} <= settle(repo)


def test_requests_collapse_onto_one_indexer_and_none_is_dropped(repo, cli, monkeypatch):
    repo.commit("Start")
    passes, priorities = [], []
    monkeypatch.setattr(os, "nice", priorities.append)

    def index(root):
        passes.append(root)
        if len(passes) == 1:  # five more hooks fire while this pass is under way
            assert [cli(repo, "hook", "git", "post-commit").returncode for _ in range(5)] == [0] * 5

    background.request_and_serve(Repository(str(repo.path)), index)
    assert passes == [str(repo.path)] * 2
    assert priorities == [19]
    assert Gitmem(repo.path).status()["state"] == "absent"  # none of the five indexed


def test_a_long_rebase_is_indexed_at_its_end(hooked):
    hooked.git("config", "core.hooksPath", "/dev/null")
    hooked.git("switch", "-c", "side")
    for number in range(100):
        hooked.commit(f"Side {number}", {"side.py": function(f"side{number}")})
    hooked.git("switch", "main")
    hooked.commit("Upstream", {f"up{n}.py": function(f"up{n}") for n in range(50)})
    hooked.git("switch", "side")
    hooked.git("config", "--unset", "core.hooksPath")
    hooked.git("rebase", "main")
    assert 10 < peak_megabytes(hooked) < 200
    assert {"side99", "up49", "Side 0"} <= settle(hooked)

    facts = Facts(cache_of(hooked).facts)
    stored = facts.counts()["blobs"]
    facts.close()
    assert stored <= 55  # 52 files, and at most a few versions from along the way


def test_a_linked_worktree_is_indexed_by_the_shared_hooks(hooked, tmp_path):
    hooked.git("worktree", "add", "-b", "other", tmp_path / "other")
    other = GitRepo(tmp_path / "other", create=False)
    other.commit("There", {"b.py": function("there")})
    assert "there" in settle(other)
    assert "there" not in settle(hooked)


def test_a_hook_imports_nothing_from_the_users_folder(hooked):
    trap = "open('imported', 'w')\n"
    hooked.commit(
        "Look-alikes", {"gitmem.py": trap, "callgraph/__init__.py": trap, "json.py": trap}
    )
    assert "Look-alikes" in settle(hooked)
    assert not (hooked.path / "imported").exists()


def test_a_background_failure_is_kept_for_doctor_until_a_sync_succeeds(hooked, cli):
    hooked.commit("Break it", {".gitmemignore": "!\n"})
    wait_until(lambda: not processes_in(hooked.path))
    result = cli(hooked, "doctor")
    assert result.returncode == 1
    assert "the last sync failed" in result.stdout and ".gitmemignore" in result.stdout
    hooked.commit("Mend it", {".gitmemignore": None})
    settle(hooked)
    assert cli(hooked, "doctor").returncode == 0


def test_doctor_reports_a_hook_that_was_overwritten(hooked, cli):
    (hooked.path / ".git/hooks/post-commit").write_text("#!/bin/sh\n")
    result = cli(hooked, "doctor")
    assert result.returncode == 1
    assert "post-commit: dead" in result.stdout


def test_dry_run_changes_nothing_and_uninstall_undoes_init(repo, cli):
    repo.commit("Start", {"a.py": function("alpha")})
    hook = repo.path / ".git/hooks/post-commit"
    hook.write_text("#!/bin/sh\necho mine\n")
    hook.chmod(0o750)

    def contents():
        paths = Path(repo.path).rglob("*")
        return {p: (p.read_bytes(), p.stat().st_mode) if p.is_file() else None for p in paths}

    before = contents()
    assert "would update" in cli(repo, "init", "--dry-run").stdout
    assert contents() == before
    assert cli(repo, "init").returncode == 0
    installed = contents()
    assert installed != before
    assert "would remove" in cli(repo, "uninstall", "--dry-run").stdout
    assert contents() == installed
    assert cli(repo, "uninstall").returncode == 0
    assert contents() == before


@pytest.mark.parametrize(
    "arguments", [(), ("git",), ("git", "post-commit", "--what"), ("nonsense",)]
)
def test_a_hook_command_always_succeeds_quietly(tmp_path, cli, arguments):
    result = cli(tmp_path, "hook", *arguments)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
