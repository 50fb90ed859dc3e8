"""Data goes to stdout; progress and warnings go to stderr."""

import io
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TextIO, TypeVar

from gitmem.api import Progress
from gitmem.cards.card import Row
from gitmem.cards.terminal import render

Item = TypeVar("Item")

_MAX_WIDTH = 120
_QUIET_SECONDS = 0.7


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def print_rows(rows: Iterable[Row], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    wanted = _is_terminal(stream) or bool(os.environ.get("FORCE_COLOR"))
    columns = os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0
    width = min(columns, _MAX_WIDTH) or None
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # a legacy code page lacks most characters
    stream.write(render(rows, colour=wanted and not os.environ.get("NO_COLOR"), width=width))
    stream.flush()


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None), flush=True)


class TerminalProgress(Progress):
    def say(self, message: str) -> None:
        print_rows([Row(f"gitmem: {message}", wraps=False)], sys.stderr)

    def track(self, label: str, items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        return self._with_bar(label, iter(items), total) if _is_terminal(sys.stderr) else items

    def _with_bar(self, label: str, items: Iterator[Item], total: int | None) -> Iterator[Item]:
        """Quick work gets no bar, and does not pay for importing one."""
        started, done = time.monotonic(), 0
        for item in items:
            yield item
            done += 1
            if time.monotonic() - started > _QUIET_SECONDS:
                break
        else:
            return
        from rich import progress
        from rich.console import Console

        columns = [progress.TextColumn(label), progress.BarColumn(), progress.MofNCompleteColumn()]
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total, completed=done)
            for item in items:
                yield item
                bar.advance(task)
