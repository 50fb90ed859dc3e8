"""Read a transcript a line at a time: it may be huge, and its last line may be half written."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

MAX_LINE_BYTES = 64_000_000
_SNIFFED_LINES, _SNIFFED_ENTRIES = 1000, 20


def entries(
    path: str, *, holding: tuple[bytes, ...], tail: int = 0, head: int | None = None
) -> Iterator[dict[str, Any]]:
    """Only lines that hold one of these are parsed: the `head` first, or in `tail` last bytes."""
    if not os.path.isfile(path):  # opening a pipe would wait
        return
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - tail, 0) if tail else 0)
        for line in islice(iter(lambda: file.readline(MAX_LINE_BYTES), b""), head):
            if any(word in line for word in holding):
                try:
                    entry = json.loads(line.decode("utf-8-sig", "replace"))
                except (ValueError, RecursionError):
                    continue
                if isinstance(entry, dict):
                    yield entry


def long_lines(path: str) -> int:
    """How many lines are too long for `entries`."""
    if os.path.getsize(path) <= MAX_LINE_BYTES:
        return 0
    count, is_inside = 0, False
    with open(path, "rb") as file:
        while piece := file.readline(MAX_LINE_BYTES + 1):
            count += len(piece) > MAX_LINE_BYTES and not is_inside
            is_inside = not piece.endswith(b"\n")
    return count


def host_of(path: str) -> str:
    """Whose transcript a file is, by its first lines. Empty if it is nobody's."""
    for entry in islice(entries(path, holding=(b"",), head=_SNIFFED_LINES), _SNIFFED_ENTRIES):
        if entry.get("type") == "session_meta" and "payload" in entry:
            return "codex"
        if {"type", "sessionId"} <= entry.keys():
            return "claude"
    return ""


def home_of(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default)
