"""`lsp`."""

from typing import Annotated

from typer import Option

from gitmem.cli.command import ProtocolCommand, new_app

app = new_app()


@app.command(cls=ProtocolCommand)
def lsp(
    # Many clients add this to every server's command.
    stdio: Annotated[bool, Option("--stdio", hidden=True)] = False,
) -> None:
    """Show reasons and warnings in an editor, as a language server on stdin and stdout.

    Examples:
        gitmem lsp
    """
    from gitmem.lsp.start import serve

    serve()
