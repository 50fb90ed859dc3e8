"""Length-prefixed messages between a parser and its worker."""

from typing import IO


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(4) + message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or None once the other side is gone."""
    prefix = stream.read(4)
    size = int.from_bytes(prefix)
    message = stream.read(size)
    return message if len(prefix) == 4 and len(message) == size else None
