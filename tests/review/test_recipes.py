"""The action, the example workflows and the pre-commit hooks, in fresh clones of a bare remote."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from gitmem.api import Gitmem
from tests.review.changes import REWRITTEN, with_a_fix
from tests.review.gitlab import deciding_pipeline, pipelines_of_a_push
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


def test_each_warning_is_put_on_its_line_in_the_pull_requests_own_commit(repo, remote, tmp_path):
    def warnings(name, **context):
        checkout = {"uses": "actions/checkout@v5", "with": {"fetch-depth": 0}}
        job = GitHubJob(remote, tmp_path / name, PULL_REQUEST, context, base="main")
        job.run([checkout, {"uses": ACTION}])
        return re.findall(r"(?m)^::\w+ file=net.py,line=(\d+),.*Fix leaking cookies", job.log)

    (line,) = warnings("before")
    assert REWRITTEN.splitlines()[int(line) - 1] not in repo.git("show", "main:net.py")
    repo.git("switch", "--quiet", "main")
    repo.commit("Add a header", {"net.py": "# One\n# Two\n" + (repo.path / "net.py").read_text()})
    repo.git("switch", "--quiet", "--detach")
    repo.merge("topic", "Merge topic into main")
    repo.git("push", "--quiet", "--force", remote, "main", f"HEAD:{PULL_REQUEST}")
    tip = {"github.event.pull_request.head.sha": repo.git("rev-parse", "topic")}
    assert warnings("after", **tip) == [line]


def test_the_action_fetches_discussions_for_the_team(remote, tmp_path, github):
    def push(name):
        job = GitHubJob(remote, tmp_path / name)
        job.run([{"uses": "actions/checkout@v5", "with": {"fetch-depth": 0}}])
        bash(f"git remote add upstream https://github.com/{github.project}", job.checkout, {})
        inputs = {"mode": "push", "discussions": True, "token": github.token}
        assert job.run([{"uses": ACTION, "with": inputs}]).ok, job.log

    github.token = "the-jobs-own-token"
    github.add_comment(github.add_issue("Cookies leak"), "To mirrors.")
    push("first")
    github.allowance = 0  # the last pack's are kept
    push("second")
    fresh_clone(remote, tmp_path / "teammate", "main", 0)
    assert Gitmem(tmp_path / "teammate").pack.pull()["pack"]["loaded"]["discussions"] == 1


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

    shutil.rmtree(tmp_path / "gitmem-review")
    assert run("gitmem-review", "topic", {"CI_DEFAULT_BRANCH": "main"}).returncode == 1
    report = (tmp_path / "gitmem-review" / artifact).read_text("utf-8")
    assert "Fix leaking cookies" in report and "README" not in report


FOR_MERGE_REQUESTS = {"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}
FOR_BRANCHES = {"if": "$CI_COMMIT_BRANCH"}
NOT_WITH_A_MERGE_REQUEST = {"if": "$CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS", "when": "never"}
GITLAB_PROJECTS = {
    "no rules": {"tests": {}},
    "jobs for branches": {"tests": {"rules": [FOR_BRANCHES]}},
    "jobs for merge requests": {"tests": {"rules": [FOR_MERGE_REQUESTS]}},
    "a workflow for branches": {"tests": {}, "workflow": {"rules": [FOR_BRANCHES]}},
    "a workflow for merge requests": {"tests": {}, "workflow": {"rules": [FOR_MERGE_REQUESTS]}},
    "a workflow that switches": {
        "tests": {},
        "workflow": {"rules": [FOR_MERGE_REQUESTS, NOT_WITH_A_MERGE_REQUEST, FOR_BRANCHES]},
    },
}


@pytest.mark.parametrize("project", GITLAB_PROJECTS.values(), ids=GITLAB_PROJECTS)
def test_on_gitlab_the_review_joins_the_tests_and_makes_no_pipeline(project):
    with_gitmem = project | load("examples/gitlab-ci.yml")
    assert deciding_pipeline(with_gitmem) == {"tests", "gitmem-review"}
    assert pipelines_of_a_push(with_gitmem).keys() == pipelines_of_a_push(project).keys()


def test_on_gitlab_a_review_in_an_ordinary_stage_would_let_failing_code_merge():
    example = load("examples/gitlab-ci.yml")
    del example["gitmem-review"]["stage"]
    assert deciding_pipeline({"tests": {}} | example) == {"gitmem-review"}


def comment_step():
    page = (ROOT / "docs" / "guide" / "ci.md").read_text("utf-8")
    (step,) = yaml.safe_load(re.search(r"```yaml\n(- if:.*?)```", page, re.S)[1])
    return step


@pytest.mark.skipif(os.name == "nt" or not shutil.which("jq"), reason="the stand-in needs jq")
def test_the_comment_step_touches_only_its_own_comment(tmp_path):
    step, stored = comment_step(), tmp_path / "comments.json"
    marker = step["env"]["MARKER"]

    def comment(number, kind, body):
        return {"id": number, "user": {"type": kind}, "body": body}

    def post(report, **variables):
        (tmp_path / "report.md").write_text(report)
        variables |= {"GITHUB_REPOSITORY": "o/r", "NUMBER": "7", "REPORT": "report.md"}
        gh = f'gh() {{ "{sys.executable}" -I "{ROOT}/tests/review/gh.py" "$@"; }}\n'
        result = bash(gh + step["run"], tmp_path, {"MARKER": marker, **variables})
        return result.returncode, json.loads(stored.read_text())

    # Two fill a page, so ours is never on the first.
    earlier = [comment(1, "User", f"{marker}\nA copy"), comment(2, "Bot", f"Quoting {marker}")]
    stored.write_text(json.dumps(earlier))
    assert post("") == (0, earlier)
    status, comments = post("First")
    assert (status, comments) == (0, [*earlier, comment(3, "Bot", f"{marker}\nFirst")])

    later = comment(4, "Bot", "Coverage: 91%")
    stored.write_text(json.dumps([*comments, later]))
    edited = [*earlier, comment(3, "Bot", f'{marker}\n"$(second)"'), later]
    assert post('"$(second)"') == (0, edited)
    assert post("Third", LISTING_FAILS="1") == (1, edited)
    assert post("") == (0, [*earlier, later])


def test_a_review_that_failed_gives_no_report(remote, tmp_path):
    checkout = {"uses": "actions/checkout@v5", "with": {"fetch-depth": 0}}
    job = GitHubJob(remote, tmp_path / "job")
    job.run([checkout, {"uses": ACTION, "with": {"range": "nowhere...HEAD"}}])
    assert not job.ok and "nowhere" in job.log
    assert "path=" not in (tmp_path / "job" / "temp" / "outputs").read_text()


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
    review = load("examples/github.yml")["jobs"]["review"]
    review["steps"][-1] = {"uses": "./", "id": "gitmem"}
    review["steps"].append(comment_step())
    commenting = {"on": "pull_request", "jobs": {"review": review}}
    texts = [(ROOT / name).read_text("utf-8").replace(ACTION, "./") for name in WORKFLOWS]
    for number, text in enumerate([*texts, yaml.safe_dump(steps), yaml.safe_dump(commenting)]):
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
