"""A line on stderr that shows a command at work, once it has been silent for a moment.

A thread draws it, so it also moves during a step that counts nothing, or waits for git.
"""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.live import Live

Item = TypeVar("Item")

_QUIET_SECONDS = 0.7
_FRAME_SECONDS = 0.2
_BAR_WIDTH = 30


class _Step:
    def __init__(self, label: str, total: int | None) -> None:
        self.label = label
        self.total = total
        self.done = 0

    def describe_count(self) -> str:
        if self.total is not None:
            return f"{self.done}/{self.total}"
        return str(self.done or "")


class StatusLine:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # The innermost is shown. There is none between requests.
        self._steps: list[_Step] = []
        self._started = 0.0
        self._hiders = 0
        self._live: Live | None = None

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        """Keep the line up to date during a block, and erase it afterwards. Blocks may nest."""
        if self._steps:
            yield
            return
        self._steps = [_Step("working", None)]
        self._started = time.monotonic()
        finished = threading.Event()
        threading.Thread(target=self._draw_until, args=[finished], daemon=True).start()
        try:
            yield
        finally:
            finished.set()
            with self.hidden():
                self._steps = []

    def track(self, label: str, items: Iterable[Item], total: int | None) -> Iterator[Item]:
        with self.showing():
            step = _Step(label, total)
            steps = self._steps  # after a failure, this generator may outlive its request
            steps.append(step)
            try:
                for item in items:
                    yield item
                    step.done += 1
            finally:
                steps.remove(step)

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Erase the line, and leave the terminal to others during a block."""
        with self._lock:
            self._hiders += 1
            if self._live:
                self._live.stop()
                self._live = None
        try:
            yield
        finally:
            with self._lock:
                self._hiders -= 1

    def hide_for_good(self) -> None:
        self._hiders += 1

    def _draw_until(self, finished: threading.Event) -> None:
        pause = _QUIET_SECONDS
        while not finished.wait(pause):
            pause = _FRAME_SECONDS
            with self._lock:
                if self._steps and not self._hiders:
                    self._draw(self._steps[-1])

    def _draw(self, step: _Step) -> None:
        """Quick work never gets here, and so does not pay for importing rich."""
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        if self._live is None:
            self._live = Live(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        bar = ProgressBar(step.total, step.done, width=_BAR_WIDTH)
        seconds = f"{time.monotonic() - self._started:.0f} s"
        row = Table.grid(padding=(0, 1))
        row.add_row(step.label, bar, step.describe_count(), seconds)
        self._live.update(row, refresh=True)
