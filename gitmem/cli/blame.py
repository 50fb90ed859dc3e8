"""`blame`."""

from typing import Annotated

from typer import Argument, Option

from gitmem.cli.command import Command, new_app
from gitmem.cli.invocation import Invocation

app = new_app()


@app.command(cls=Command)
def blame(
    call: Invocation,
    path: Annotated[str, Argument(metavar="PATH")],
    lines: Annotated[
        tuple[str, ...],
        Option("-L", metavar="RANGE", help="only these lines: 60, 60,70, 60,+11 or :name"),
    ] = (),
    at: Annotated[str | None, Option(metavar="REV", help="answer as of this revision")] = None,
) -> None:
    """Show a file, each run of lines under the commit that explains it and its reason.

    Examples:
        gitmem blame src/cart.py
        gitmem blame -L 40,60 src/cart.py
    """
    from gitmem.cards.blame import blame_card

    call.emit(call.open().blame(path, lines=lines, at=at), blame_card)
