"""The command that writes and checks the wiki."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.api import Gitmem
from gitmem.cli.options import Options, command, emit, flag

if TYPE_CHECKING:
    from gitmem.cli.options import Commands


def add_commands(commands: Commands) -> None:
    wiki = command(commands, "wiki", "write a markdown page for each module of the code", _wiki)
    wiki.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        help="its folder (default: where it is committed, or else docs/wiki)",
    )
    flag(wiki, "--check", "change nothing, and fail on stale pages and broken links")
    flag(wiki, "--force", "also replace pages that were edited by hand, keeping a copy of each")
    flag(wiki, "--prose", "have your language model write an overview of each page")


def _wiki(gitmem: Gitmem, options: Options) -> int:
    from gitmem.cards.wiki import wiki_card

    if options.check and (options.force or options.prose):
        options.parser.error("--check changes nothing; leave out --prose and --force")
    report = gitmem.wiki(
        output=options.output, check=options.check, force=options.force, prose=options.prose
    )
    return 0 if emit(options, report, wiki_card)["ok"] else 1
