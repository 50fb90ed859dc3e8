"""The forms that a command line may take, its help, and what it costs to start."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import typer

from gitmem.cli import main
from gitmem.cli.app import JOBS, Root
from gitmem.cli.command import Group
from tests.promises.surface import all_commands
from tests.support import function


def parse(line):
    """The context of the command that the line would run."""
    context = Root().make_context("gitmem", shlex.split(line))
    while isinstance(context.command, Group):
        words = [*context._protected_args, *context.args]
        name, command, rest = context.command.resolve_command(context, words)
        context = command.make_context(name, rest, parent=context)
    return context


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("why", {"diff": None}),
        ("why --diff", {"diff": ""}),
        ("why --diff --staged", {"diff": "", "staged": True}),
        ("why --diff a..b", {"diff": "a..b", "target": ()}),
        ("why --diff=a..b", {"diff": "a..b"}),
        ("why --save total", {"save": True, "target": ("total",)}),
        ("why -- --odd.py", {"target": ("--odd.py",)}),
        ("remember '- one item' -5 -", {"words": ("- one item", "-5", "-")}),
        ("remember '--force is banned'", {"words": ("--force is banned",)}),
        ("remember x --kind Lesson --tag a --tag=--b", {"kind": "lesson", "tags": ("a", "--b")}),
        ("search --no-verify -Werror --json", {"query": ("--no-verify", "-Werror")}),
        ("search a --limit 3 b", {"query": ("a", "b"), "limit": 3}),
        ("search -- --limit a", {"query": ("--limit", "a"), "limit": 10}),
        ("memory grep -iF x", {"ignore_case": True, "fixed": True, "pattern": "x"}),
        ("memory prune --older-than 30d", {"older_than": 30}),
        ("pack build -oa.pack --shard 2/4", {"output": "a.pack", "shard": (2, 4)}),
        ("init", {"pack": None}),
        ("init --no-pack", {"pack": False}),
    ],
)
def test_forms(line, expected):
    values = parse(line).params
    assert {name: values[name] for name in expected} == expected


def test_each_dash_c_starts_from_the_one_before():
    assert parse("-C a -Cb memory -C=c list -C d").directory == os.path.join(*"abcd")
    assert parse("memory list").directory is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("remember x --tag --private", "argument --tag: expected one argument"),
        ("remember x --private --user", "argument --user: not allowed with argument --private"),
        ("share --staged --all", "argument --all: not allowed with argument --staged"),
        ("graph impact x --diff", "argument --diff: not allowed with argument TARGET"),
        ("callers", "the following arguments are required: TARGET"),
        ("pack build", "the following arguments are required: --output FILE"),
        ("status --al extra", "unrecognized arguments: --al extra"),
        ("status --json=1", "Option '--json' does not take a value"),
        ("completion csh", "argument SHELL: invalid choice: 'csh'"),
        ("memory lst", "argument COMMAND: invalid choice: 'lst'"),
    ],
)
def test_wrong_usage_gets_one_line_that_points_to_the_help(line, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    (printed,) = capsys.readouterr().err.splitlines()
    assert printed.startswith(f"gitmem: {message}")
    assert f"; see `gitmem {line.split()[0]}" in printed


def test_help_groups_the_commands_by_job(capsys):
    assert main(["--help"]) == 0
    printed = capsys.readouterr().out
    assert all(f"\n{job}:\n" in printed for job in JOBS)
    assert (main([]), capsys.readouterr().out) == (2, printed)
    assert (main(["memory"]), "forget" in capsys.readouterr().out) == (2, True)


def test_every_command_has_examples_that_parse(capsys):
    for name, command in all_commands():
        if isinstance(command, Group):
            continue
        assert main(["help", *name.split()]) == 0
        printed = capsys.readouterr().out
        assert 1 <= len(command.examples) <= 2, name
        for example in command.examples:
            assert example in printed
            line = re.sub(r'eval "\$\((.*)\)"| \| source', r"\1", example).removeprefix("gitmem ")
            assert parse(line).command.summary == command.summary


def test_no_command_is_left_off_the_list():
    root = Root()
    context = typer.Context(root)
    listed = root.list_commands(context)
    for name in listed:
        root.get_command(context, name)
    assert sorted(root.commands) == sorted(listed)


def modules_loaded(repo, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "gitmem", *arguments]
    result = subprocess.run(command, cwd=repo.path, input="", capture_output=True, text=True)
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("line", ["hook git post-commit", "-C . hook claude", "mcp"])
def test_hooks_and_the_server_do_not_import_typer(repo, line):
    repo.commit("Add alpha", {"a.py": function("alpha")})
    loaded = modules_loaded(repo, *line.split())
    assert "gitmem.cli" in loaded and "typer" not in loaded


@pytest.mark.parametrize("line", ["why alpha", "memory list --kind qa --limit 3", "--help"])
def test_a_command_loads_neither_pydantic_nor_rich(repo, line):
    repo.commit("Add alpha", {"a.py": function("alpha")})
    loaded = modules_loaded(repo, *line.split())
    assert "typer" in loaded and not loaded & {"pydantic", "rich"}
