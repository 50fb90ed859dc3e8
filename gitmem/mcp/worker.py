"""The process that answers the server's calls, one at a time."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from gitmem.api import Gitmem, GitmemError
from gitmem.api.worktrees import folder_for, has_commits, open_worktree
from gitmem.log import log_failure, tolerate
from gitmem.mcp import answers, quoting
from gitmem.mcp.messages import Call, Message, Reply
from gitmem.mcp.tools import TOOLS
from gitmem.progress import WAITING, Item, Progress
from gitmem.workers.serving import Send, take_calls

_REPORT_SECONDS = 0.25
# Indexing that took this long is worth completing, for the tools that need its other parts.
_LONG_SECONDS = 2
# The others refuse a branch with no commits, and say so themselves.
_TOOLS_THAT_NEED_NO_COMMIT = ("show", "remember", "forget")


class _Channel(Progress):
    """Send progress to the server at once, and keep notes for the reply."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self.notes: list[str] = []
        self.has_worked = False

    def send(self, kind: Message, value: object) -> None:
        self._send([kind, value])

    def say(self, message: str) -> None:
        if message == WAITING:
            self.send(Message.ACTIVITY, WAITING)
        elif message not in self.notes:
            self.notes.append(message)

    def track(self, label: str, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        self.has_worked = True
        of_total = f" of {total:,}" if total else ""
        next_report = 0.0
        for done, item in enumerate(items):
            if time.monotonic() > next_report:
                next_report = time.monotonic() + _REPORT_SECONDS
                self.send(Message.ACTIVITY, f"{label}: {done:,}{of_total}")
            yield item


def _serve(fields: list[Any], send: Send) -> bool:
    """Answer a call. Returns True if the worker can stay for another.

    After long work it holds too much memory for that.
    """
    call = Call(*fields)
    channel = _Channel(send)
    started = time.monotonic()
    gitmem = None
    reply: Reply | None
    try:
        worktree = call.arguments.pop("worktree", None)
        if call.partial:
            from gitmem.mcp.partial import partial_answer

            reply = partial_answer(folder_for(call.directory, worktree), call)
        else:
            gitmem = open_worktree(call.directory, worktree, channel)
            reply = _whole_answer(gitmem, call, channel)
    except GitmemError as error:
        reply = quoting.failure(error, channel.notes)
    except Exception as error:  # the server tells the client that this worker has ended
        log_failure(f"answering the MCP tool {call.tool}", error)
        raise

    if not call.partial and time.monotonic() - started <= _LONG_SECONDS:
        channel.send(Message.REPLY, reply)
        return True
    channel.send(Message.LAST_REPLY, reply)
    if gitmem and channel.has_worked and TOOLS[call.tool].uses_index:
        with tolerate("completing the index", GitmemError):  # the next call meets it, and can tell
            gitmem.index()
    return False


def _whole_answer(gitmem: Gitmem, call: Call, channel: _Channel) -> Reply:
    if call.tool in _TOOLS_THAT_NEED_NO_COMMIT and not has_commits(gitmem):
        channel.say("this branch has no commits yet")
    return quoting.reply(answers.answer(gitmem, call), channel.notes)


if __name__ == "__main__":
    take_calls(_serve)
