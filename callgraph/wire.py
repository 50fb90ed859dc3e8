"""Length-prefixed messages between a parser and its worker."""

import contextlib
import os
import sys
from typing import IO

_PIPE_BYTES = 1 << 20


def widen(pipe: IO[bytes] | None) -> None:
    """Let a whole source file pass in one go, where the system allows."""
    if sys.platform == "linux" and pipe:
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def detached_input() -> IO[bytes]:
    """Standard input, for a thread to wait on. On Windows, that could else hang an import."""
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return os.fdopen(pipe, "rb", closefd=False)


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(4) + message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or None once the other side is gone."""
    prefix = stream.read(4)
    size = int.from_bytes(prefix)
    message = stream.read(size)
    return message if len(prefix) == 4 and len(message) == size else None
