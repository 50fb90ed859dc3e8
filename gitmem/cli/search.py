"""`search` and `show`."""

from typing import Annotated

from typer import Argument, Option
from typer._click import Context

from gitmem.api import SEARCH_KINDS, Gitmem
from gitmem.cli.command import Command, new_app
from gitmem.cli.invocation import Invocation
from gitmem.cli.options import Save, SavePrivately, scope_to_save_in
from gitmem.cli.output import TerminalProgress
from gitmem.cli.values import OneOf, at_least_one
from gitmem.cli.words import SortedWords
from gitmem.errors import GitmemError

app = new_app()


class _SearchCommand(Command):
    def sort_words(self, ctx: Context, args: list[str]) -> SortedWords:
        """Take any text as the query, even `--no-verify`. Beside other words it is a mistake."""
        words = super().sort_words(ctx, args)
        if not words.positional:
            words.positional = words.unknown
            words.unknown = []
        return words


@app.command(cls=_SearchCommand)
def search(
    call: Invocation,
    query: Annotated[
        tuple[str, ...], Argument(metavar="QUERY", help='any text; "in quotes" it is a phrase')
    ] = (),
    kinds: Annotated[
        tuple[str, ...],
        Option("--kind", metavar="KIND", parser=OneOf(SEARCH_KINDS), help="only this kind"),
    ] = (),
    paths: Annotated[
        tuple[str, ...],
        Option("--path", metavar="GLOB", help="only these paths, written as in .gitignore"),
    ] = (),
    exclude: Annotated[
        tuple[str, ...], Option(metavar="GLOB", help="not these paths, written as in .gitignore")
    ] = (),
    limit: Annotated[
        int, Option(metavar="N", parser=at_least_one, help="results to show (default 10)")
    ] = 10,
    tags: Annotated[
        tuple[str, ...], Option("--tag", metavar="TAG", help="only memories with this tag")
    ] = (),
    agent: Annotated[str | None, Option(metavar="NAME", help="only this agent's memories")] = None,
    conversation: Annotated[
        str | None, Option(metavar="ID", help="only this conversation's memories")
    ] = None,
    all_repos: Annotated[
        bool, Option("--all-repos", help="search every repository in which you have used gitmem")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="show why each result ranks where it does")
    ] = False,
    save: Save = False,
    private: SavePrivately = False,
) -> None:
    """Search code, docs, commits, discussions and memories.

    Examples:
        gitmem search how are payments retried
        gitmem search timeout --kind commit --limit 5
    """
    from gitmem.cards.search import search_card

    if not query:
        call.fail("search needs a query")
    scope = scope_to_save_in(call, save, private)
    report = _open_for_search(call, all_repos).search(
        _join_words(query),
        kinds=kinds,
        paths=paths,
        exclude=exclude,
        limit=limit,
        tags=tags,
        agent=agent,
        conversation=conversation,
        all_repos=all_repos,
        save=scope,
        explain=explain,
    )
    call.emit(report, search_card)


def _join_words(words: tuple[str, ...]) -> str:
    """Put back the quotes that the shell took from a phrase among other words."""
    if len(words) == 1:
        return words[0]
    return " ".join(f'"{word}"' if " " in word and '"' not in word else word for word in words)


def _open_for_search(call: Invocation, all_repos: bool) -> Gitmem:
    """Open the repository. A search of all repositories can start from any of them."""
    try:
        return call.open()
    except GitmemError:
        if not all_repos or call.directory is not None:
            raise
        from gitmem.api.command_line import any_known_repository

        root = any_known_repository()
        if root is None:
            raise
        return Gitmem(root, progress=TerminalProgress())


@app.command(cls=Command)
def show(
    call: Invocation,
    ids: Annotated[
        tuple[str, ...],
        Argument(metavar="ID", help="a result's or memory's id, a commit, or '#12'"),
    ],
    neighbours: Annotated[
        bool,
        Option("--neighbours", help="list what comes before and after it, in place of its text"),
    ] = False,
    have: Annotated[
        tuple[str, ...],
        Option(metavar="HASH", help='print only "unchanged" for the record with this hash'),
    ] = (),
) -> None:
    """Print search results, memories, commits or discussions in full.

    Examples:
        gitmem show HEAD~2
        gitmem memory show 3f9a1c2b --neighbours
    """
    from gitmem.cards.show import show_card

    call.emit(call.open().show(*ids, neighbours=neighbours, have=have), show_card)
