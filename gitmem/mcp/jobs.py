"""Answer each call in time, however long its work takes.

A call gets a worker process. If that is slow, a second worker gives a partial answer and the first
goes on, so that a later call finds the work done. One that was quick stays a while for the next.
"""

import asyncio
from asyncio.subprocess import Process

from gitmem.mcp.messages import Call, Message, Reply
from gitmem.mcp.tools import TOOLS
from gitmem.progress import WAITING
from gitmem.workers.launch import (
    IDLE_SECONDS,
    kill_worker,
    lower_priority,
    next_message,
    send_call,
    start_worker,
)

# How long a whole answer has before a partial one is begun. `why` needs no index, and seldom that
# long; and an index that we are building already will not be ready in a moment.
_PATIENCE_SECONDS = 2.0
_PATIENCE_FOR_WHY = 5.0
_PATIENCE_WHILE_INDEXING = 0.6
# How much longer either may take then, or the whole one alone if there is no partial one to give.
_GRACE_SECONDS = 10.0
_LAST_CHANCE_SECONDS = 3.0
_MAX_LEFT_RUNNING = 3


class _Spare:
    """Holds at most one idle worker, with its modules and its model loaded, for a while."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._timer: asyncio.TimerHandle | None = None

    def keep(self, process: Process) -> None:
        self.end()
        self._process = process
        self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.end)

    def take(self) -> Process | None:
        """Hand over the idle worker, if there is one and it is still alive."""
        process = self._process
        self._process = None
        if self._timer:
            self._timer.cancel()
        if process and process.returncode is None:
            return process
        return None

    def end(self) -> None:
        if process := self.take():
            kill_worker(process)


class _Job:
    """One call, and the worker that is answering it."""

    def __init__(self, call: Call, process: Process, spare: _Spare) -> None:
        self.call = call
        self.tool = TOOLS[call.tool]
        self.activity = ""
        self._process = process
        self._spare = spare
        self._may_stay = True
        self.reply: asyncio.Future[Reply | None] = asyncio.Future()
        self.ended = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        """Send the call, and read the worker's messages until it is free or has ended."""
        send_call(self._process, self.call)
        while message := await next_message(self._process):
            kind, value = message
            if kind == Message.ACTIVITY:
                self.activity = value
                continue
            self.reply.set_result(Reply(*value) if value else None)
            if kind == Message.REPLY:
                if self._may_stay:
                    self._spare.keep(self._process)
                    return
                kill_worker(self._process)
        if self.reply.done():
            await self._process.wait()
        else:
            await self._report_death()

    async def _report_death(self) -> None:
        kill_worker(self._process)  # it may have left children
        code = await self._process.wait()
        if self.call.partial:
            self.reply.set_result(None)
        else:
            cause = f"gitmem's worker ended with code {code}; the server's stderr may say why"
            self.reply.set_result(Reply(cause, is_error=True))

    @property
    def is_indexing(self) -> bool:
        return self.tool.uses_index and self.activity not in ("", WAITING)

    def lower_priority(self) -> None:
        self._may_stay = False  # its priority cannot be raised again
        lower_priority(self._process)

    def end(self) -> None:
        if self._process.returncode is None and not self.ended.done():
            self._may_stay = False  # a reply on its way must not make it the spare
            kill_worker(self._process)


class Jobs:
    """All the workers of one server."""

    def __init__(self, directory: str | None) -> None:
        self._directory = directory
        self._running: set[_Job] = set()
        self._spare = _Spare()
        # Those whose call was answered without them, oldest first.
        self._left_running: list[_Job] = []

    async def answer(self, call: Call) -> Reply:
        """Return the whole answer if it comes in time, else a partial one, else "not ready"."""
        call = call._replace(directory=self._directory)
        job = self._take_over(call) or await self._start(call)
        try:
            partial = await self._wait_for(job)
        finally:  # a cancelled call's work is of use too
            if not job.reply.done():
                self._leave_running(job)
        if job.reply.done() and (whole := job.reply.result()):
            return whole
        if partial and not partial.covered:
            return partial
        delay = self._describe_delay(job)
        if partial:
            heading = f"PARTIAL: {delay}. {partial.covered} Ask again shortly for the whole answer."
            return Reply(f"{heading}\n{partial.text}")
        text = f"NOT READY: {delay}. Repeat this call shortly."
        return Reply(text, is_error=not job.tool.is_read_only)

    async def _wait_for(self, job: _Job) -> Reply | None:
        """Wait for a job, and if it is slow, get a partial answer. Returns that answer."""
        await asyncio.wait([job.reply], timeout=self._patience(job))
        if job.reply.done() or not job.tool.is_read_only:
            return None
        if job.is_indexing:
            job.lower_priority()
        partial_job = await self._start(job.call._replace(partial=True))
        try:
            both = [job.reply, partial_job.reply]
            await asyncio.wait(both, timeout=_GRACE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            partial_job.end()
        if not partial_job.reply.done():
            return None
        if partial_job.reply.result() is None:
            await asyncio.wait([job.reply], timeout=_LAST_CHANCE_SECONDS)
        return partial_job.reply.result()

    def _patience(self, job: _Job) -> float:
        """Return how many seconds the whole answer has to itself."""
        if not job.tool.is_read_only:
            return _GRACE_SECONDS
        if not job.tool.uses_index:
            return _PATIENCE_FOR_WHY
        if self._indexer_for(job):
            return _PATIENCE_WHILE_INDEXING
        return _PATIENCE_SECONDS

    def _indexer_for(self, job: _Job) -> _Job | None:
        """Find the worker of ours that is building the index which this job needs."""
        worktree = job.call.arguments.get("worktree")
        for other in self._running:
            if other.is_indexing and other.call.arguments.get("worktree") == worktree:
                return other
        return None

    def _describe_delay(self, job: _Job) -> str:
        if job.tool.uses_index:
            if indexer := self._indexer_for(job):
                return f"the index is still being built ({indexer.activity})"
            if job.activity == WAITING:
                return "another process is indexing"
        elif job.tool.is_read_only:
            return "the history is still being traced"
        return "still at work"

    async def _start(self, call: Call) -> _Job:
        process = self._spare.take() or await start_worker("gitmem.mcp.worker")
        job = _Job(call, process, self._spare)
        self._running.add(job)
        job.ended.add_done_callback(lambda _: self._running.discard(job))
        return job

    def _take_over(self, call: Call) -> _Job | None:
        """Find the job that an earlier, equal call began, unless the index keeps its work."""
        for job in self._left_running:
            if job.call == call and not (job.reply.done() or job.tool.uses_index):
                self._left_running.remove(job)
                return job
        return None

    def _leave_running(self, job: _Job) -> None:
        """Let a job go on after its call was answered, if a later call can use its work."""
        if job.is_indexing:
            job.lower_priority()
            return
        if job.tool.uses_index and (job.activity == WAITING or self._indexer_for(job)):
            job.end()
            return
        self._left_running = [other for other in self._left_running if other in self._running]
        self._left_running.append(job)
        expendable = [
            other
            for other in self._left_running
            if other.tool.is_read_only and not other.is_indexing
        ]
        for oldest in expendable[:-_MAX_LEFT_RUNNING]:
            self._left_running.remove(oldest)
            oldest.end()

    async def end_all(self) -> None:
        """End every worker, after a short wait for those that are writing."""
        jobs = list(self._running)
        if writes := [job.reply for job in jobs if not job.tool.is_read_only]:
            await asyncio.wait(writes, timeout=_LAST_CHANCE_SECONDS)
        for job in jobs:
            job.end()
        await asyncio.gather(*(job.ended for job in jobs))
        self._spare.end()
