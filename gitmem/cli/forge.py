"""`gitmem forge …`."""

from typing import Annotated

from typer import Option

from gitmem.cards import forge as cards
from gitmem.cli.command import Command, add_group, new_app
from gitmem.cli.invocation import Invocation

app = new_app()
group = add_group(app, "forge", "Fetch pull requests and issues from GitHub or GitLab.")


@group.command(cls=Command)
def sync(
    call: Invocation,
    full: Annotated[bool, Option("--full", help="also read again what seems unchanged")] = False,
    wait: Annotated[bool, Option("--wait", help="wait out a rate limit, however long")] = False,
) -> None:
    """Fetch pull requests, issues and their comments, or what has changed.

    Examples:
        gitmem forge sync
        gitmem forge sync --wait
    """
    call.emit(call.open().forge.sync(full=full, wait=wait), cards.sync_card)


@group.command(cls=Command)
def clear(call: Invocation) -> None:
    """Erase all that was fetched.

    Examples:
        gitmem forge clear
    """
    call.emit(call.open().forge.clear(), cards.clear_card)
