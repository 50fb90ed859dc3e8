"""Read a transcript a line at a time: it may be huge, and its last line may be half written."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from agent_hooks.events import Turn

MAX_LINE_BYTES = 64_000_000
_SNIFFED_LINES = 1000
_SNIFFED_ENTRIES = 20


def entries(
    path: str, *, holding: tuple[bytes, ...], tail: int = 0, head: int | None = None
) -> Iterator[dict[str, Any]]:
    """Yield the JSON object on each line that holds one of these strings.

    `head` limits it to so many first lines, and `tail` to so many last bytes.
    """
    if not os.path.isfile(path):  # opening a pipe would wait
        return
    with open(path, "rb") as file:
        if tail:
            file.seek(max(os.path.getsize(path) - tail, 0))
        lines = iter(lambda: file.readline(MAX_LINE_BYTES), b"")
        for line in islice(lines, head):
            if not any(word in line for word in holding):
                continue
            try:
                entry = json.loads(line.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                continue
            if isinstance(entry, dict):
                yield entry


def answer_to(question: str, answer: str) -> str:
    """Word what the user answered to a question of the agent's."""
    return f"“{' '.join(question.split())}”: {answer}"


def carrying_over(turns: Iterable[Turn]) -> Iterator[Turn]:
    """Hand the asides and the plan of an interrupted turn on to the next, which finishes it."""
    unfinished = None
    for turn in turns:
        if turn.is_summary or turn.is_rewound:
            yield turn
            continue
        if unfinished:
            asides = (*unfinished.asides, *turn.asides)
            turn = turn._replace(asides=asides, plan=turn.plan or unfinished.plan)
        unfinished = None if turn.answer else turn
        yield turn


def count_long_lines(path: str) -> int:
    """Count the lines that are too long for `entries`."""
    if os.path.getsize(path) <= MAX_LINE_BYTES:
        return 0
    count = 0
    is_mid_line = False
    with open(path, "rb") as file:
        while piece := file.readline(MAX_LINE_BYTES + 1):
            if len(piece) > MAX_LINE_BYTES and not is_mid_line:
                count += 1
            is_mid_line = not piece.endswith(b"\n")
    return count


def host_of(path: str) -> str:
    """Tell whose transcript a file is, by its first lines. Empty if it is nobody's."""
    for entry in islice(entries(path, holding=(b"",), head=_SNIFFED_LINES), _SNIFFED_ENTRIES):
        if entry.get("type") == "session_meta" and "payload" in entry:
            return "codex"
        # A resumed conversation may open with any number of summaries, which have a leaf.
        if "type" in entry and ("sessionId" in entry or "leafUuid" in entry):
            return "claude"
    return ""


def home_of(variable: str, default: str) -> str:
    """Return a host's folder: the variable's value, or `default` in the user's home."""
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default)
