"""Work in the background of which only the latest is wanted."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable

from gitmem.log import log_failure


class LatestTasks:
    """Runs at most one task under each name."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, tuple[asyncio.Task[None], object]] = {}

    def start(
        self, name: Hashable, work: Callable[[], Coroutine[None, None, None]], goal: object = None
    ) -> None:
        """Start a task in place of the one of that name, unless that has the same `goal`."""
        if goal is not None and name in self._tasks and self._tasks[name][1] == goal:
            return
        self.cancel(name)
        task = asyncio.create_task(work())
        self._tasks[name] = task, goal
        task.add_done_callback(lambda _: self._drop(name, task))

    def cancel(self, name: Hashable) -> None:
        if name in self._tasks:
            task, _ = self._tasks.pop(name)
            task.cancel()

    def cancel_all(self) -> None:
        for name in list(self._tasks):
            self.cancel(name)

    def _drop(self, name: Hashable, task: asyncio.Task[None]) -> None:
        if name in self._tasks and self._tasks[name][0] is task:
            del self._tasks[name]
        if not task.cancelled() and (error := task.exception()):
            log_failure("the language server's background work failed", error)
