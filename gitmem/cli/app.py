"""The top of the typer app: which commands there are, by job, and the module that holds each."""

import importlib
import os
import sys

import typer
from typer._click import Command as AnyCommand
from typer._click import Context, HelpFormatter
from typer._click.exceptions import UsageError

from gitmem.cli.command import Group

# Each job's commands, in the order of `--help`, with their module in this package.
JOBS = {
    "Ask about the code": {"why": "why", "blame": "blame", "search": "search", "show": "search"},
    "Follow calls": {"callers": "graph", "callees": "graph", "graph": "graph"},
    "Keep memories": {
        "remember": "remember",
        "qa": "remember",
        "share": "remember",
        "memory": "memory",
    },
    "Get an overview": {"next": "next_steps", "view": "view", "wiki": "wiki"},
    "Set up": {
        "init": "setup",
        "uninstall": "setup",
        "mcp": "mcp",
        "lsp": "lsp",
        "completion": "completion",
    },
    "Look after the index": {
        "index": "setup",
        "status": "setup",
        "doctor": "setup",
        "forge": "forge",
        "pack": "packs",
        "repos": "repos",
    },
}
# A completion script sets this to the name of its shell.
SHELL_VARIABLE = "_GITMEM_COMPLETE"

_HELP = """Why is this code the way it is? Answers from its history, docs and code.

Examples:
    gitmem why src/cart.py:42
    gitmem help search
"""


class Root(Group):
    """`gitmem` itself. It loads only the module of the command that is run."""

    shared_options = ("-C", "--debug", "--version")

    def __init__(self) -> None:
        super().__init__(
            name="gitmem",
            help=_HELP,
            rich_markup_mode=None,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def list_commands(self, ctx: Context) -> list[str]:
        return [name for modules in JOBS.values() for name in modules]

    def get_command(self, ctx: Context, cmd_name: str) -> AnyCommand | None:
        for modules in JOBS.values():
            if cmd_name in modules and cmd_name not in self.commands:
                module = importlib.import_module(f"gitmem.cli.{modules[cmd_name]}")
                self.commands.update(typer.main.get_group(module.app).commands)
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: Context, formatter: HelpFormatter) -> None:
        for job, modules in JOBS.items():
            self.write_commands(ctx, formatter, job, list(modules))


def run(arguments: list[str]) -> int:
    """Run a command and return its exit code.

    This stands in for typer's own `main`, which would expand wildcards on Windows, print several
    lines for wrong usage and count a closed pipe as a failure.
    """
    root = Root()
    if shell := os.environ.get(SHELL_VARIABLE):
        from gitmem.cli.suggestions import print_suggestions

        print_suggestions(root, shell)
        return 0
    if arguments[:1] == ["help"]:  # git keeps `git mem --help` for its own manual pages
        arguments = [*arguments[1:3], "--help"]
    try:
        with root.make_context("gitmem", arguments) as context:
            return root.invoke(context) or 0
    except typer.Exit as stop:
        return stop.exit_code
    except UsageError as error:
        _report_wrong_usage(error)
        raise SystemExit(2) from None


def _report_wrong_usage(error: UsageError) -> None:
    from gitmem.text import for_terminal

    command = "gitmem"
    if error.ctx:
        command = error.ctx.command_path
    # The shell may have put the repository's file names among the arguments.
    message = for_terminal(error.format_message()).removesuffix(".")
    print(f"gitmem: {message}; see `{command} --help`", file=sys.stderr)
