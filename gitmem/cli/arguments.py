"""The commands and their options."""

import argparse
from typing import NoReturn

from gitmem import __version__
from gitmem.api import SEARCH_KINDS

SHELLS = ("bash", "zsh", "fish", "powershell")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gitmem: {message}; see `{self.prog} --help`\n")


def _at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gitmem",
        description="Why is this code the way it is? Answers from its history, docs and code.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gitmem {__version__}")
    _add_directory(parser, "outer_directories")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _add_directory(sub, "directories")
        if name != "completion":
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    why = command("why", "tell why a symbol, line or file is the way it is")
    target = why.add_argument(
        "target", metavar="TARGET", help="name, Class.method, path:name, path:line or path"
    )
    target.completer = _complete_target  # type: ignore[attr-defined]
    why.add_argument("--at", metavar="REV", help="answer as of this revision")
    why.add_argument("--all", action="store_true", help="show every change, uncut")

    search = command("search", "search code, docs and commit messages")
    search.add_argument("query", metavar="QUERY", nargs="*", help="any text")
    search.add_argument(
        "--kind",
        choices=SEARCH_KINDS,
        action="append",
        default=[],
        help="only this kind; repeatable",
    )
    for flag, verb in (("--path", "only"), ("--exclude", "not")):
        hint = f"{verb} these paths, written as in .gitignore; repeatable"
        search.add_argument(flag, metavar="GLOB", action="append", default=[], help=hint)
    search.add_argument(
        "--limit", metavar="N", type=_at_least_one, default=10, help="results to show (default 10)"
    )

    show = command("show", "print search results or commits in full")
    show.add_argument("ids", metavar="ID", nargs="+", help="a result's id, or a commit")

    for name, summary in (
        ("init", "install the git hooks and build the index"),
        ("uninstall", "restore the git hooks and delete the cache"),
    ):
        command(name, summary).add_argument(
            "--dry-run", action="store_true", help="only show the plan"
        )
    index = command("index", "bring the index up to date")
    index.add_argument("--full", action="store_true", help="parse and read everything again")
    status = command("status", "show what is indexed, and what was skipped and why")
    status.add_argument("--all", action="store_true", help="list every skipped file")
    command("doctor", "check the hooks, the cache and the last background sync")
    completion = command("completion", "print the script that sets up shell completion")
    completion.add_argument("shell", choices=SHELLS)
    return parser


def _add_directory(parser: argparse.ArgumentParser, destination: str) -> None:
    parser.add_argument(
        "-C", dest=destination, metavar="DIR", action="append", default=[], help="run as if in DIR"
    )


def _complete_target(prefix: str, **_: object) -> list[str]:
    from argcomplete.completers import FilesCompleter

    from gitmem.api import Gitmem, GitmemError

    paths = FilesCompleter()(prefix)
    try:
        return [*Gitmem()._symbol_names(prefix), *paths]
    except GitmemError:
        return list(paths)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = build_parser()
    if arguments[:1] == ["help"]:  # git keeps `git mem --help` for its own manual pages
        arguments = [*arguments[1:2], "--help"]
    options, unknown = parser.parse_known_args(arguments)
    if options.command == "search":
        # Any text is a query, even `--no-verify`. Beside other words it is likelier a mistake.
        if not options.query or not any(word.startswith("-") for word in unknown):
            options.query, unknown = options.query + unknown, []
        if not options.query:
            parser.error("search needs a query")
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if options.command is None:
        parser.print_help()
        parser.exit(2)
    return options
