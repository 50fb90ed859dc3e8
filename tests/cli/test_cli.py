import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem
from tests.support import function, processes_in, wait_until

SCRIPTS = Path(sys.executable).parent
QUERIES = [
    ("why", "alpha"),
    ("search", "alpha"),
    ("show", "abcd"),
    ("index",),
    ("status",),
    ("init",),
]


@pytest.fixture
def project(repo):
    repo.commit("Add alpha, to weigh --no-verify items", {"src/a.py": function("alpha")})
    return repo


def assert_one_line(result, cause, code=1):
    assert (result.returncode, result.stdout) == (code, "")
    assert result.stderr.count("\n") == 1 and cause in result.stderr


@pytest.mark.parametrize("command", [*QUERIES, ("doctor",), ("uninstall",)])
def test_outside_a_repository(tmp_path, cli, command):
    assert_one_line(cli(tmp_path, *command), "not a git repository")


def test_why_before_the_first_commit(repo, cli):
    assert_one_line(cli(repo, "why", "x"), "no commits yet")


def test_init_before_the_first_commit_has_that_commit_indexed(repo, cli):
    assert cli(repo, "init").returncode == 0
    assert cli(repo, "doctor").returncode == 0
    repo.write({"pay.py": "def charge(amount):\n    return amount\n"})
    assert "pay.py" in cli(repo, "search", "charge").stdout
    status = json.loads(cli(repo, "status", "--json").stdout)
    assert (status["head"], status["indexed_head"], status["state"]) == (None, None, "current")

    repo.git("add", ".")
    repo.git("commit", "-m", "Take payments")
    wait_until(lambda: Gitmem(repo.path).status()["indexed_head"] == repo.head())
    assert Gitmem(repo.path).status()["records"]["commit"] == 1
    wait_until(lambda: not processes_in(repo.path))


@pytest.mark.parametrize(
    ("arguments", "cause", "code"),
    [
        (("why", "alpha", "--at", "nope"), "unknown revision 'nope'", 1),
        (("why", "alpha", "--at=--all"), "unknown revision '--all'", 1),
        (("why", "src/a.py:99"), "src/a.py has no line 99; it has 6 lines", 1),
        (("why", "src/none/zzz.py"), "no file src/none/zzz.py", 1),
        (("why", "unheard_of"), "no symbol unheard_of", 1),
        (("why", ""), "name a symbol", 1),
        (("-C", "missing", "status"), "cannot change to missing", 1),
        (("search", "x", "--limit", "0"), "not a whole number above 0", 2),
        (("search", "x", "--kind", "poem"), "invalid choice: 'poem'", 2),
        (("search", "x", "--limt", "3"), "unrecognized arguments: --limt", 2),
        (("search",), "needs a query", 2),
        (("frobnicate",), "invalid choice", 2),
    ],
)
def test_bad_input_gets_one_line_with_the_cause(project, cli, arguments, cause, code):
    assert_one_line(cli(project, *arguments), cause, code)


def test_without_git(project, cli):
    assert_one_line(cli(project, "status", env={"PATH": ""}), "git is not on PATH")


def test_an_unknown_symbol_gets_suggestions(project, cli):
    result = cli(project, "why", "alpah", "--json")
    assert result.returncode == 1
    assert "did you mean" in result.stderr and "src/a.py:alpha" in result.stderr
    assert json.loads(result.stdout)["candidates"][0]["target"] == "src/a.py:alpha"


@pytest.mark.parametrize(
    "command",
    [
        ("why", "alpha"),
        ("search", "alpha"),
        ("show", "HEAD"),
        ("index",),
        ("status",),
        ("doctor",),
        ("init", "--dry-run"),
        ("uninstall",),
    ],
)
def test_each_command_prints_json_and_plain_text(project, cli, command):
    as_json, as_text = cli(project, *command, "--json"), cli(project, *command)
    assert (as_json.returncode, as_json.stderr, as_text.returncode, as_text.stderr) == (
        0,
        "",
        0,
        "",
    )
    assert json.loads(as_json.stdout)
    assert as_text.stdout and "\x1b" not in as_text.stdout


def test_dash_c_works_before_and_after_the_command_and_beats_the_environment(
    project, cli, tmp_path
):
    other = GitRepo(tmp_path / "other")
    other.commit("Unrelated")
    elsewhere = {"GIT_DIR": str(other.path / ".git"), "GIT_INDEX_FILE": "nowhere"}
    for arguments in (("-C", "repo", "-C", "src", "why", "a.py:2"), ("why", "-C", "repo", "alpha")):
        assert "Add alpha" in cli(tmp_path, *arguments, env=elsewhere).stdout


def test_git_mem_works_from_a_subfolder(project):
    path = {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    assert "Add alpha" in project.git("-C", "src", "mem", "why", "a.py:alpha", env=path)


def test_help_is_a_command_too(project, cli):
    assert "--at REV" in cli(project, "help", "why").stdout


def test_a_query_that_catches_up_without_hooks_warns_once(project, cli):
    assert cli(project, "search", "alpha").stderr == ""
    for number, warnings in enumerate((1, 0)):
        project.commit(f"Later {number}")
        result = cli(project, "search", "later")
        assert f"Later {number}" in result.stdout
        assert result.stderr.count("gitmem init") == warnings


def test_a_query_may_look_like_an_option(project, cli):
    assert "Add alpha" in cli(project, "search", "--no-verify").stdout
    assert "Add alpha" in cli(project, "search", "--", "--limit", "weigh").stdout


def drain(terminal):
    """All that was written to a terminal whose other end is closed. One read may get only part."""
    chunks = []
    # Linux signals the end with an error.
    with open(terminal, "rb", buffering=0) as reader, contextlib.suppress(OSError):
        while chunk := reader.read(4096):
            chunks.append(chunk)
    return b"".join(chunks).decode()


def on_a_terminal(project, *arguments, **variables):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "gitmem", *arguments]
    environment = {**os.environ, "TERM": "xterm", **variables}
    subprocess.run(command, cwd=project.path, env=environment, stdout=theirs, check=True)
    os.close(theirs)
    return drain(ours)


def test_a_terminal_gets_colour_unless_no_color_is_set(project):
    assert "\x1b[33m" in on_a_terminal(project, "why", "alpha")
    plain = on_a_terminal(project, "why", "alpha", NO_COLOR="1")
    assert "Add alpha" in plain and "\x1b" not in plain


def test_repository_text_cannot_steer_the_terminal(project, cli):
    project.commit(
        "Evil \x1b[2J\x1b]0;title\x07 \u202e change", {"src/a.py": function("alpha", "return 1")}
    )
    for command in (("why", "alpha"), ("search", "evil"), ("show", "HEAD")):
        printed = cli(project, *command).stdout
        assert "Evil" in printed and not set(printed) & set("\x1b\x07\u202e")


def test_a_closed_pipe_and_an_ascii_locale_are_no_error(project, cli):
    project.commit("Naïve → change", {"src/a.py": function("alpha", "return 1")})
    command = f"'{sys.executable}' -m gitmem why alpha | true"
    assert subprocess.run(command, shell=True, cwd=project.path, capture_output=True).stderr == b""
    assert (
        "Na?ve ? change" in cli(project, "why", "alpha", env={"PYTHONIOENCODING": "ascii"}).stdout
    )


def test_status_and_doctor_tell_of_a_memory_that_git_clean_took(repo, cli):
    repo.commit("Begin", {"a.py": "x = 1\n"})
    note = Gitmem(repo.path).remember("Never retry a charge.")["id"]
    repo.git("clean", "-fdq")
    assert f"{note} Never retry a charge." in cli(repo, "status").stdout
    doctor = cli(repo, "doctor")
    assert doctor.returncode == 1 and "1 vanished" in doctor.stdout
    assert cli(repo, "memory", "restore", note).returncode == 0
    assert Gitmem(repo.path).status()["vanished"] == []


def test_status_tells_of_an_agents_hooks_that_were_removed(repo, cli):
    repo.commit("Begin", {"a.py": "x = 1\n"})
    cli(repo, "init", "--agent", "claude")
    assert "claude hooks: active" in cli(repo, "status").stdout
    (repo.path / ".claude/settings.local.json").write_text("{}")
    assert "claude hooks: dead; the hooks were removed" in cli(repo, "status").stdout
