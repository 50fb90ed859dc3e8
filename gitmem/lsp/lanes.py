"""Run calls in worker processes, so that the server is always free to take the next message."""

import asyncio
from asyncio.subprocess import Process

from gitmem.lsp.messages import Call, Reply
from gitmem.workers.launch import (
    IDLE_SECONDS,
    kill_worker,
    lower_priority,
    next_message,
    send_call,
    start_worker,
)


class Lane:
    """One worker, which takes its calls in turn. It starts with the first, and ends when idle.

    A call that is cancelled in the queue is dropped. One that has begun goes on, since it fills
    the cache for the next, but keeps that one waiting for at most `patience` seconds. With None,
    the worker is never ended before the server.
    """

    def __init__(self, patience: float | None, *, gives_way: bool = False) -> None:
        self._patience = patience
        self._gives_way = gives_way
        self._turn = asyncio.Lock()
        self._worker: Process | None = None
        self._running: asyncio.Task[Reply] | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    async def ask(self, call: Call) -> Reply:
        async with self._turn:
            if self._running:
                await asyncio.wait([self._running], timeout=self._patience)
                if not self._running.done():
                    self.end_worker()
                    await asyncio.wait([self._running])
            self._running = asyncio.create_task(self._run(call))
            return await asyncio.shield(self._running)

    async def _run(self, call: Call) -> Reply:
        if self._idle_timer:
            self._idle_timer.cancel()
        worker = await self._live_worker()
        send_call(worker, call)
        message = await next_message(worker)
        if message is None:
            self.end_worker()  # it may have left children
            code = await worker.wait()
            return Reply(None, f"a worker ended with code {code}; `gitmem doctor` may say why", [])
        if self._patience is not None:
            self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.end_worker)
        return Reply(*message)

    async def _live_worker(self) -> Process:
        if self._worker is None or self._worker.returncode is not None:
            self._worker = await start_worker("gitmem.lsp.worker")
            if self._gives_way:
                lower_priority(self._worker)
        return self._worker

    async def finish(self) -> None:
        """Wait for the call that is running."""
        if self._running:
            await asyncio.wait([self._running])

    def end_worker(self) -> None:
        if self._worker:
            kill_worker(self._worker)
            self._worker = None
