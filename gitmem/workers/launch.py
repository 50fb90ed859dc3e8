"""Start and end workers. A call and each message in answer to it are a line of JSON."""

import asyncio
import contextlib
import json
import os
import signal
import sys
from asyncio.subprocess import Process
from typing import Any

# An idle worker keeps its modules loaded for so long.
IDLE_SECONDS = 300
_LOW_PRIORITY = 10
_MAX_LINE_BYTES = 2**26


async def start_worker(module: str) -> Process:
    """Run a module that calls `serving.take_calls`."""
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-m",
        module,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
        limit=_MAX_LINE_BYTES,
    )


def send_call(worker: Process, call: object) -> None:
    assert worker.stdin
    # The pipe stays open: the worker ends when it closes, even if this process is killed.
    worker.stdin.write(json.dumps(call).encode() + b"\n")


async def next_message(worker: Process) -> Any:
    """Wait for a worker's next message. Returns None once it has ended."""
    assert worker.stdout
    line = await worker.stdout.readline()
    if not line.endswith(b"\n"):
        return None
    return json.loads(line)


def lower_priority(worker: Process) -> None:
    """Let a worker and its children give way to others. This cannot be undone."""
    with contextlib.suppress(OSError, AttributeError):  # Windows has no such call
        os.setpriority(os.PRIO_PGRP, worker.pid, _LOW_PRIORITY)


def kill_worker(worker: Process) -> None:
    """End a worker with its children. Every write is whole or absent, so any moment will do."""
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(worker.pid, signal.SIGKILL)
        else:
            worker.kill()
