"""Run one command: call the API, then print its answer as JSON or as a card."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gitmem.api import Gitmem, GitmemError, TargetError
from gitmem.cards import upkeep
from gitmem.cards.card import Row
from gitmem.cli.arguments import build_parser, parse
from gitmem.cli.output import TerminalProgress, print_json, print_rows

Report = TypeVar("Report")


def run(arguments: Sequence[str]) -> int:
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(build_parser())
    # Nothing here makes cycles worth collecting, and the collector slows big tables by a third.
    gc.set_threshold(200_000, 50, 50)
    # The main thread trades many short messages; it must not queue for long behind another.
    sys.setswitchinterval(0.0002)
    options = parse(list(arguments))
    if options.command == "completion":
        from argcomplete.shell_integration import shellcode

        print(shellcode(["gitmem"], shell=options.shell))
        return 0
    directories = [*options.outer_directories, *options.directories]
    try:
        directory = os.path.join(*directories) if directories else None
        return _dispatch(Gitmem(directory, progress=TerminalProgress()), options)
    except GitmemError as error:
        _report_failure(error, options.json)
        return 1


def _dispatch(gitmem: Gitmem, options: argparse.Namespace) -> int:
    def emit(report: Report, card: Callable[[Report], Iterable[Row]]) -> Report:
        if options.json:
            print_json(report)
        else:
            print_rows(card(report))
        return report

    match options.command:
        case "why":
            from gitmem.cards.why import why_card

            answer = gitmem.why(options.target, at=options.at, everything=options.all)
            emit(answer, lambda report: why_card(report, everything=options.all))
        case "search":
            from gitmem.cards.records import search_card

            filters = {"kinds": options.kind, "paths": options.path, "exclude": options.exclude}
            emit(
                gitmem.search(" ".join(options.query), limit=options.limit, **filters), search_card
            )
        case "show":
            from gitmem.cards.records import show_card

            emit(gitmem.show(*options.ids), show_card)
        case "init":
            emit(gitmem.init(dry_run=options.dry_run), upkeep.setup_card)
        case "uninstall":
            emit(gitmem.uninstall(dry_run=options.dry_run), upkeep.setup_card)
        case "index":
            emit(gitmem.index(full=options.full), upkeep.index_card)
        case "status":
            emit(gitmem.status(), lambda report: upkeep.status_card(report, everything=options.all))
        case "doctor":
            return 0 if emit(gitmem.doctor(), upkeep.doctor_card)["ok"] else 1
    return 0


def _report_failure(error: GitmemError, as_json: bool) -> None:
    rows = [Row(f"gitmem: {error}", wraps=False)]
    if isinstance(error, TargetError):
        from gitmem.cards.records import candidates_card

        rows += candidates_card(error.candidates)
        if as_json:
            print_json({"error": str(error), "candidates": error.candidates})
    print_rows(rows, sys.stderr)
