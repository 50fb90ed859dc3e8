"""Run the server on stdin and stdout, and end it with its client."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from lsprotocol import types
from pygls.io_ import StdinAsyncReader, StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

from gitmem import __version__
from gitmem.lsp.commands import Commands
from gitmem.lsp.editor import Editor
from gitmem.lsp.server import answer_requests, follow_documents, run_commands
from gitmem.lsp.session import Session
from gitmem.workers.client import after_process_ends

# How often to look for commits and memories from outside, and for a saved draft.
_LOOK_SECONDS = 1
# How long a note that is being saved may keep the server from ending.
_LAST_WRITE_SECONDS = 20


def serve() -> NoReturn:
    # pygls warns of harmless things, such as a request that is cancelled just after its answer.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    asyncio.run(_serve())
    raise AssertionError("the server ends its own process")


async def _serve() -> None:
    # pygls misplaces a partial change in a text with a form feed, so whole texts are sent.
    server = LanguageServer("gitmem", __version__, types.TextDocumentSyncKind.Full)
    editor = Editor(server)
    session = Session(editor)
    commands = Commands(editor, session)
    follow_documents(server, session)
    answer_requests(server, editor, session)
    run_commands(server, commands)

    loop = asyncio.get_running_loop()
    exit_code: asyncio.Future[int] = loop.create_future()

    def end(code: int = 0) -> None:
        editor.is_connected = False
        if not exit_code.done():
            exit_code.set_result(code)

    def end_with(pid: int) -> None:
        after_process_ends(pid, lambda: loop.call_soon_threadsafe(end))

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        if params.client_info:
            editor.name = params.client_info.name
        if params.process_id:  # it is not the parent if a script has started the server
            end_with(params.process_id)

    @server.feature(types.SHUTDOWN)
    async def shutdown(_: None) -> None:
        session.end()
        await commands.end()  # an editor may kill the server as soon as it has its answer

    async def look_around() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await commands.save_drafts()
            await session.look_for_changes()

    end_with(os.getppid())
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):  # Windows has no SIGHUP
            signal.signal(getattr(signal, name), lambda *_: loop.call_soon_threadsafe(end))
    speaking = asyncio.create_task(_speak(server, end))
    looking = asyncio.create_task(look_around())

    code = await exit_code
    speaking.cancel()
    session.end()
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(commands.end(), _LAST_WRITE_SECONDS)
    looking.cancel()
    os._exit(code)  # a thread may still be waiting to read


async def _speak(server: LanguageServer, end: Callable[[int], None]) -> None:
    """Handle messages until the client has no more, and then call `end` with the exit code."""
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    code = 0
    try:
        await run_async(threading.Event(), StdinAsyncReader(sys.stdin.buffer), server.protocol)
    except SystemExit as exit:  # that is how pygls heeds the message `exit`
        code = 1 if exit.code else 0
    finally:
        end(code)
