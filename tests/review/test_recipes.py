"""The action, the example workflows and the pre-commit hooks, in fresh clones of a bare remote."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from gitmem.api import Gitmem
from tests.review.changes import REWRITTEN, with_a_fix
from tests.review.runners import ACTION, ROOT, GitHubJob, bash, fresh_clone, load
from tests.support import clone

WORKFLOWS = ["examples/github.yml", "examples/github-sharded.yml", ".github/workflows/tests.yml"]
PULL_REQUEST = "refs/pull/1/merge"


@pytest.fixture
def remote(repo, tmp_path):
    """With a pull request that overwrites a fix and makes a memory stale."""
    with_a_fix(repo)
    Gitmem(repo.path).remember("Mirrors get no cookies ##[error]", about=["fetch"])
    repo.commit("Note the rule")
    repo.git("switch", "--quiet", "-c", "topic")
    repo.commit("Use the jar", {"net.py": REWRITTEN})
    repo.git("switch", "--quiet", "main")
    repo.commit("Add docs", {"README.md": "Hello"})
    bare = clone(repo, tmp_path / "remote.git", "--bare").path
    repo.git("switch", "--quiet", "--detach")
    repo.merge("topic", "Merge topic into main")
    repo.git("push", "--quiet", bare, f"HEAD:{PULL_REQUEST}")
    return bare


def parsed_by_a_new_teammate(remote, folder):
    fresh_clone(remote, folder, "main", 0)
    gitmem = Gitmem(folder)
    gitmem.pack.pull()
    return gitmem.index()["parsed"]


def test_the_example_workflow_pushes_a_pack_and_reviews_a_pull_request(remote, tmp_path):
    jobs = load("examples/github.yml")["jobs"]
    pack = GitHubJob(remote, tmp_path / "pack").run(jobs["pack"]["steps"])
    assert pack.ok, pack.log
    assert parsed_by_a_new_teammate(remote, tmp_path / "teammate") == 0

    review = GitHubJob(remote, tmp_path / "review", PULL_REQUEST, base="main")
    review.run(jobs["review"]["steps"])
    assert "Fix leaking cookies to mirrors" in review.summary
    assert "Memories made stale" in review.summary
    assert not review.ok and "gitmem: " not in review.log
    assert re.search(r"::stop-commands::(\w{32})\n.*##\[error\].*\n::\1::\n$", review.log, re.S)


def test_a_shallow_checkout_gets_a_warning_and_a_wrong_mode_an_error(remote, tmp_path):
    steps = [{"uses": "actions/checkout@v5"}, {"uses": ACTION, "with": {"fail-on": "never"}}]
    job = GitHubJob(remote, tmp_path / "job", PULL_REQUEST, base="main").run(steps)
    assert job.ok and re.search("::warning.*shallow.*fetch-depth: 0", job.log)
    job.run([{"uses": ACTION, "with": {"mode": "reveiw"}}])
    assert not job.ok and "must be review, push or install" in job.log


def test_the_sharded_workflow_pushes_one_whole_pack(remote, tmp_path):
    jobs = load("examples/github-sharded.yml")["jobs"]
    for part in jobs["shard"]["strategy"]["matrix"]["part"][:2]:
        context = {"matrix.part": str(part), "strategy.job-total": "2"}
        shard = GitHubJob(remote, tmp_path / f"shard{part}", context=context)
        assert shard.run(jobs["shard"]["steps"]).ok, shard.log
    push = GitHubJob(remote, tmp_path / "push").run(jobs["push"]["steps"])
    assert push.ok, push.log
    assert parsed_by_a_new_teammate(remote, tmp_path / "teammate") == 0


def test_the_gitlab_jobs_do_the_same(repo, remote, tmp_path):
    def run(name, ref, variables):
        fresh_clone(remote, tmp_path / name, ref, int(jobs[".gitmem"]["variables"]["GIT_DEPTH"]))
        return bash("\n".join(jobs[name]["script"]), tmp_path / name, variables)

    jobs = load("examples/gitlab-ci.yml")
    assert run("gitmem-pack", "main", {}).returncode == 0
    assert parsed_by_a_new_teammate(remote, tmp_path / "teammate") == 0
    base = repo.git("merge-base", "main", "topic")
    assert run("gitmem-review", "topic", {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base}).returncode == 1
    (artifact,) = jobs["gitmem-review"]["artifacts"]["paths"]
    assert "Fix leaking cookies" in (tmp_path / "gitmem-review" / artifact).read_text("utf-8")


def test_the_pre_commit_hooks_tell_and_refuse(repo, remote):
    repo.git("switch", "--quiet", "main")
    repo.write({"net.py": REWRITTEN})
    repo.git("add", ".")
    review, check = (bash(hook["entry"], repo.path, {}) for hook in load(".pre-commit-hooks.yaml"))
    assert review.returncode == 0 and "Fix leaking cookies" in review.stdout
    assert check.returncode == 1 and "Mirrors get no cookies" in check.stdout


def test_no_script_has_an_expression_pasted_into_it():
    jobs = [job for name in WORKFLOWS for job in load(name)["jobs"].values()]
    steps = [step for job in [load("action.yml")["runs"], *jobs] for step in job["steps"]]
    assert [step["run"] for step in steps if "${{" in step.get("run", "")] == []


def test_actionlint_accepts_the_workflows_and_the_steps_of_the_action(repo):
    path = os.pathsep.join([os.environ["PATH"], str(ROOT / ".venv" / "tools" / "bin")])
    if not (actionlint := shutil.which("actionlint", path=path)):
        pytest.skip("actionlint is not installed")
    action = load("action.yml")
    # It reads only workflows, so the action's steps are given to it as one that can be called.
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    texts = [(ROOT / name).read_text("utf-8").replace(ACTION, "./") for name in WORKFLOWS]
    for number, text in enumerate([*texts, yaml.safe_dump(steps)]):
        repo.write({f".github/workflows/{number}.yml": text})
    shutil.copy(ROOT / "action.yml", repo.path)
    result = subprocess.run(
        [actionlint],
        cwd=repo.path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout) == (0, "")
