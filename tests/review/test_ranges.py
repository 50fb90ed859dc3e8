"""Which two sides are compared, and the command line."""

import json
import shlex
import sys

import pytest

from gitmem.api import Gitmem, GitmemError
from gitmem.cli import main
from tests.review.changes import FIRST, FIXED, REWRITTEN, reasons, reviewed, with_a_fix
from tests.support import clone


def test_staged_is_the_index_and_not_the_work_tree(repo):
    fix = with_a_fix(repo)
    repo.write({"net.py": REWRITTEN})
    assert reviewed(repo, staged=True)["files"] == 0
    repo.git("add", "net.py")
    repo.write({"net.py": FIXED})
    assert reasons(reviewed(repo, staged=True)) == [fix]
    assert reviewed(repo)["files"] == 0


def test_a_hook_sees_what_commit_all_is_about_to_commit(repo):
    with_a_fix(repo)
    command = f"{shlex.quote(sys.executable)} -P -m gitmem why --diff --staged"
    repo.write({"net.py": REWRITTEN, ".git/hooks/pre-commit": f"#!/bin/sh\n{command}\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    result = repo.run("commit", "--all", "-m", "Use the jar")
    assert result.returncode == 0 and "Fix leaking cookies" in result.stderr


def test_ranges_mean_what_they_do_to_git_diff(repo, tmp_path):
    fix = with_a_fix(repo)
    repo.git("switch", "--quiet", "-c", "topic")
    topic = repo.commit("Use the jar", {"net.py": REWRITTEN})
    repo.git("switch", "--quiet", "main")
    repo.commit("Add docs", {"README.md": "Hello"})

    branch = reviewed(repo, revisions="main...topic")
    assert (branch["base"], branch["head"], branch["files"]) == (fix, topic, 1)
    assert reasons(branch) == [fix] and branch["warnings"] == []
    assert reviewed(repo, revisions="topic^!") == branch
    assert reviewed(clone(repo, tmp_path / "bare", "--bare"), revisions="main...topic") == branch
    both = reviewed(repo, revisions="main..topic")
    assert both["files"] == 2 and "use A...B" in both["warnings"][0]
    since = reviewed(repo, {"new.py": "A = 1\n"}, revisions=fix)
    assert (since["head"], since["files"]) == (None, 2)
    assert reviewed(repo, revisions=f"{fix}~^!")["base"] is None
    for wrong in ("nowhere", "--output=x", "main..nowhere", "a b^!"):
        with pytest.raises(GitmemError, match="unknown revision"):
            reviewed(repo, revisions=wrong)


def test_before_the_first_commit_all_is_new(repo):
    report = reviewed(repo, {"net.py": FIRST})
    assert (report["base"], report["symbols"][0]["changes"]) == (None, ["added"])
    repo.git("add", ".")
    assert reviewed(repo, staged=True)["symbols"] == report["symbols"]


def test_what_a_merge_brings_in_is_not_the_change_of_whoever_merges(repo):
    with_a_fix(repo)
    repo.git("switch", "--quiet", "-c", "topic")
    repo.commit("Use the jar", {"net.py": REWRITTEN})
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    assert reviewed(repo)["files"] == reviewed(repo, staged=True)["files"] == 0


def test_a_shallow_clone_is_warned_of_and_blames_nobody_for_what_it_lacks(repo, tmp_path, capsys):
    with_a_fix(repo)
    repo.commit("Fix the crash in the docs build", {"README.md": "Hello"})
    shallow = clone(repo, tmp_path / "shallow", "--depth=1")
    shallow.write({"net.py": REWRITTEN})
    assert main(["-C", str(shallow.path), "why", "--diff", "--markdown"]) == 0
    out, err = capsys.readouterr()
    assert "shallow" in out and "git fetch --unshallow" in err and "crash" not in out
    for revisions in ("HEAD^!", "HEAD~1..HEAD"):
        with pytest.raises(GitmemError, match=r"shallow and lacks .* fetch depth of 0"):
            Gitmem(shallow.path).why_diff(revisions)


def test_the_command_prints_json_and_is_otherwise_silent_with_nothing_to_say(repo, capsys):
    with_a_fix(repo)
    command = ["-C", str(repo.path), "why", "--diff"]
    assert main(command) == main([*command, "--markdown"]) == 0
    assert capsys.readouterr() == ("", "")
    report = reviewed(repo, {"net.py": REWRITTEN})
    main([*command, "--json"])
    assert json.loads(capsys.readouterr().out) == report


@pytest.mark.parametrize(
    "arguments",
    [
        "--staged",
        "fetch --markdown",
        "fetch --diff",
        "--diff HEAD --staged",
        "--diff --markdown --json",
        "--diff --at HEAD",
        "--diff --save",
        "--diff --explain",
    ],
)
def test_wrong_combinations_are_usage_errors(repo, arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["-C", str(repo.path), "why", *arguments.split()])
    assert stop.value.code == 2 and "--" in capsys.readouterr().err.splitlines()[-1]
