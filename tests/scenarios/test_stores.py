"""Whose index and whose memories answer, as HEAD, the model, git and the network change."""

import json
import shutil
import subprocess
import sys

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, GitmemError
from gitmem.git import process
from tests.support import clone, found, function
from tests.vectors.conftest import service, started  # noqa: F401
from tests.vectors.support import Listener


def test_worktrees_share_private_memories_and_namesakes_share_none(tmp_path):
    first, second = (GitRepo(tmp_path / parent / "app") for parent in ("one", "two"))
    for repo in (first, second):
        repo.commit("Start")  # the very same commit
    first.git("worktree", "add", "--quiet", tmp_path / "linked" / "app")
    linked = GitRepo(tmp_path / "linked" / "app", create=False)
    note = Gitmem(first.path).remember("Pans are tared.", scope="private")["id"]
    for repo, expected in ((linked, [note]), (second, [])):
        assert [each["id"] for each in Gitmem(repo.path).search("tared")["results"]] == expected


def test_a_query_follows_a_hard_reset_of_head(project):
    project.commit("Tare the pan", {"pan.txt": "tare\n"})
    assert sorted(found(project, "tare")) == ["Tare the pan", "pan.txt"]
    project.git("reset", "--hard", "HEAD^")
    assert found(project, "tare") == []


@pytest.mark.parametrize("command", [" status ", " cat-file --batch", " --timestamp --parents"])
def test_a_git_that_hangs_is_ended(project, stub_git, monkeypatch, command):
    stub_git(f'case "$*" in *"{command}"*) exec sleep 60;; esac')
    monkeypatch.setattr(process, "TIMEOUT_SECONDS", 1)
    with pytest.raises(GitmemError, match="did not finish in time"):
        Gitmem(project.path).why("weigh_items")


def test_another_model_of_the_same_size_uses_no_vector_of_the_first(
    project,
    tmp_path,
    service,  # noqa: F811
    started,  # noqa: F811
):
    other, pack, listener = clone(project, tmp_path / "other"), tmp_path / "a.pack", Listener()
    gitmem = Gitmem(project.path)
    service.choose(project, model="a")
    texts = gitmem.index(embed=True)["embedded"]
    gitmem.pack.build(pack)
    question = "how heavy are the items"
    assert gitmem.search(question)["mode"] == "hybrid"

    service.choose(project, model="b")
    report = gitmem.search(question)
    assert (report["mode"], report["results"][0]["symbol"]) == ("keywords", "weigh_items")
    assert started == [str(project.path)]
    assert gitmem.index(embed=True)["embedded"] == texts

    service.choose(other, model="b")
    assert Gitmem(other.path, progress=listener).pack.load(pack)["loaded"]["vectors"] == 0
    assert "skipped the pack's vectors" in listener.heard[0]
    assert Gitmem(other.path).index(embed=True)["embedded"] == texts


def test_parsing_and_search_need_no_network(repo):
    offline = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    repo.commit("Start", {"a.py": function("greet"), "b.go": "package b\n\nfunc greet() {}\n"})
    command = [*offline, sys.executable, "-m", "gitmem", "search", "greet", "--json"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    results = json.loads(done.stdout)["results"]
    assert {(each["path"], each["symbol"]) for each in results} == {
        ("a.py", "greet"),
        ("b.go", "greet"),
    }
