"""Be a worker: take the server's calls one at a time, and end when the server does."""

import gc
import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from typing import IO, Any

from callgraph.pipes import detached_input

Send = Callable[[object], None]


def take_calls(answer: Callable[[Any, Send], bool]) -> None:
    """Hand each call to `answer`, which sends its messages and returns True to take another."""
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[detached_input(), calls], daemon=True).start()
    # As on the command line: the collector and slow thread switches cost a third of an index.
    gc.set_threshold(200_000, 50, 50)
    sys.setswitchinterval(0.0002)
    pipe = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a stray print must not reach the server

    def send(message: object) -> None:
        print(json.dumps(message), file=pipe, flush=True)

    while answer(calls.get(), send):
        gc.collect(0)  # or a cycle could keep an index's files open while it waits


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Any]) -> None:
    """Queue the server's calls until it is gone, and then end this process at once."""
    for line in requests:
        if line.endswith(b"\n"):  # the server may have died in the middle of one
            calls.put(json.loads(line))
    if hasattr(os, "killpg"):
        os.killpg(os.getpid(), signal.SIGKILL)  # git and the parsers are in this group
    os._exit(1)
