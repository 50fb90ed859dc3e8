"""Print data on stdout, and progress and warnings on stderr."""

import io
import json
import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TextIO, TypeVar

from gitmem.cards.card import Row
from gitmem.cards.terminal import render
from gitmem.cli.status_line import StatusLine
from gitmem.log import is_debugging
from gitmem.progress import Progress

Item = TypeVar("Item")

_MAX_WIDTH = 120
# The process has one terminal.
_status_line = StatusLine()


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return _is_terminal(stream) or bool(os.environ.get("FORCE_COLOR"))


def _width_of(stream: TextIO) -> int | None:
    """Return the width to wrap at, or None if the stream has none."""
    if not stream.isatty():
        return None
    columns = os.get_terminal_size(stream.fileno()).columns
    return min(columns, _MAX_WIDTH) or None


def print_rows(rows: Iterable[Row], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # a legacy code page lacks most characters
    text = render(rows, colour=_wants_colour(stream), width=_width_of(stream))
    with _status_line.hidden():
        stream.write(text)
        stream.flush()
        if stream is sys.stdout and not stream.isatty():  # a pager may have the screen now
            _status_line.hide_for_good()


def print_json(value: object) -> None:
    indent = 2 if sys.stdout.isatty() else None
    print(json.dumps(value, indent=indent), flush=True)


def print_notice(message: str) -> None:
    print_rows([Row(f"gitmem: {message}", wraps=False)], sys.stderr)


class TerminalProgress(Progress):
    """Shows notices on stderr, and a status line during long work if that is a terminal."""

    def say(self, message: str) -> None:
        print_notice(message)

    def track(self, label: str, items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        if not _wants_status_line():
            return items
        return _status_line.track(label, items, total)

    def working(self) -> AbstractContextManager[None]:
        if not _wants_status_line():
            return nullcontext()
        return _status_line.showing()

    def paused(self) -> AbstractContextManager[None]:
        return _status_line.hidden()


def _wants_status_line() -> bool:
    """With --debug, stderr is the log's."""
    return _is_terminal(sys.stderr) and not is_debugging()
