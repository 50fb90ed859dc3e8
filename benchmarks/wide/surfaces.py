"""The ways to ask gitmem. Each is a context manager that gives a function from request to reply."""

import contextlib
import itertools
import os
import pty
import subprocess
import tempfile
import time
from typing import NamedTuple

from benchmarks import lsp_speed, mcp_speed
from benchmarks.harness import GITMEM
from benchmarks.recall.agent import NO_MODEL, Agent, new_turn
from benchmarks.viewer import serving


class Reply(NamedTuple):
    text: str
    # The longest time in which a terminal showed nothing new. Other surfaces have none.
    silence: float | None = None


@contextlib.contextmanager
def terminal(scratch, subject):
    """Runs commands with stderr on a terminal. A request that starts with `!` has to fail."""

    def ask(*words):
        must_fail = words[0] == "!"
        command = [*GITMEM, *(words[1:] if must_fail else words)]
        ours, theirs = pty.openpty()
        options = {"cwd": scratch.path, "env": scratch.environment | {"TERM": "xterm"}}
        moments, shown = [time.perf_counter()], b""
        with tempfile.TemporaryFile() as out, open(ours, "rb", buffering=0) as screen:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": theirs}
            with subprocess.Popen(command, **options, **streams) as process:
                os.close(theirs)
                with contextlib.suppress(OSError):  # Linux signals the end with an error
                    while chunk := screen.read(65536):
                        moments.append(time.perf_counter())
                        shown += chunk
            moments.append(time.perf_counter())
            out.seek(0)
            text = out.read().decode()
        if bool(process.returncode) != must_fail:
            raise RuntimeError(f"{words} gave {process.returncode}: {text} {shown[-500:]}")
        if must_fail:
            text += shown[shown.rindex(b"gitmem: ") :].decode()
        return Reply(text, max(b - a for a, b in itertools.pairwise(moments)))

    yield ask


@contextlib.contextmanager
def mcp(scratch, subject):
    """Calls a tool until its answer is whole."""

    def ask(tool, given):
        while not mcp_speed.is_whole(text := client.call(tool, **given)[1]):
            time.sleep(0.2)
        return Reply(text)

    with mcp_speed.connected(scratch) as client:
        yield ask


@contextlib.contextmanager
def hook(scratch, subject):
    """Sends some events, each a name and its fields, as one turn of a new conversation."""
    agent = Agent(scratch, NO_MODEL)

    def ask(*events):
        turn = new_turn()
        return Reply("".join(agent.send(turn, name, **fields).text for name, fields in events))

    yield ask


@contextlib.contextmanager
def editor(scratch, subject):
    """Calls a method of the language server's client, which has the subject's file open."""

    def ask(method, *given):
        return Reply(str(getattr(client, method)(*given)))

    with lsp_speed.connected(scratch, subject.path) as client:
        yield ask


@contextlib.contextmanager
def viewer(scratch, subject):
    with serving(scratch) as server:
        yield lambda address: Reply(server.visit(address).output)
