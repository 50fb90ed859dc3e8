"""`gitmem hook HOST`: read one event, and print context or nothing."""

import contextlib
import errno
import importlib
import os
import sys
from collections.abc import Sequence

from agent_hooks import events, protocol
from agent_hooks.events import Event
from gitmem.agents.deadline import Overdue, deadline
from gitmem.clone_log import log_to
from gitmem.errors import GitmemError
from gitmem.git.repository import Repository
from gitmem.jobs import AGENTS, clear_failure, note_failure
from gitmem.log import log_debug

# A module and its function. Only the one in use is loaded.
_HANDLERS = {
    events.START: ("briefing", "on_start"),
    events.PROMPT: ("prompts", "on_prompt"),
    events.BEFORE_TOOL: ("tools", "before_tool"),
    events.AFTER_TOOL: ("tools", "after_tool"),
    events.STOP: ("capture", "on_stop"),
    events.BEFORE_COMPACTION: ("briefing", "before_compaction"),
    events.AFTER_COMPACTION: ("capture", "after_compaction"),
}
_OFF = ("off", "0", "false", "no")
# A second short of the hosts' timeouts, which they would report to the user.
TOOL_SECONDS = 4
_OTHER_SECONDS = 9
_DISK_FULL = "gitmem: the disk is full, so this turn may not be remembered"


def run(arguments: Sequence[str], folder: str) -> None:
    if sys.stdin.isatty():
        print("gitmem hook is for git and agents to run; see `gitmem init`", file=sys.stderr)
        return
    host = arguments[0] if arguments else ""
    data = protocol.receive(sys.stdin.buffer)
    if output := respond(host, data, folder):
        sys.stdout.buffer.write(f"{output}\n".encode())
        sys.stdout.buffer.flush()


def respond(host: str, data: bytes, folder: str = ".") -> str:
    """Return what to print. It never fails. `folder` is for a payload that names none."""
    command = f"gitmem hook {host}"
    activity = command
    event = None
    try:
        is_off = os.environ.get("GITMEM_HOOKS", "").strip().lower() in _OFF
        if is_off and protocol.PROBE.encode() not in data:
            return ""
        payload = protocol.read_payload(data)
        event = protocol.read_event(host, payload)
        if payload["hook_event_name"] == protocol.PROBE:
            if payload.get("briefing"):
                return f"ok\n{_trial_briefing(host, folder)}"
            return "ok"
        if is_off or event is None:
            return ""
        is_tool = event.kind in (events.BEFORE_TOOL, events.AFTER_TOOL)
        # Cursor gets what was recalled for a prompt with the next tool, whichever that is.
        if is_tool and not event.touches and event.host != "cursor":
            return ""
        activity = f"{command} on {event.name}"
        folder = event.folder or folder
        with deadline(TOOL_SECONDS if is_tool else _OTHER_SECONDS):
            repository = _open_worktree(folder)
            if not repository:
                return ""
            log_to(repository)
            output = _handle(event._replace(folder=folder), repository)
        clear_failure(repository, AGENTS, activity, command)
        return output
    except (Exception, Overdue) as error:
        if repository := _open_worktree(folder):
            log_to(repository)
            note_failure(repository, AGENTS, activity, error)
        # A full disk has no room for that note either, and every turn would be lost unseen.
        if event and _is_disk_full(error) and protocol.shows_messages(event):
            return protocol.reply(event, "", _DISK_FULL)
        return ""


def _is_disk_full(error: BaseException) -> bool:
    """SQLite gives no number, and a request passes the cause on in its own words."""
    cause = error.__cause__ if isinstance(error, GitmemError) else error
    if not isinstance(cause, OSError):
        return False
    return cause.errno in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in str(cause)


def _open_worktree(folder: str) -> Repository | None:
    try:
        repository = Repository(folder)
    except (GitmemError, ValueError) as error:  # agents also work outside any repository
        log_debug(f"the hook does nothing here: {error}")
        return None
    if not repository.has_worktree:
        return None
    return repository


def _handle(event: Event, repository: Repository) -> str:
    from gitmem.agents.context import HookContext

    with contextlib.closing(HookContext(event, repository)) as hook:
        if not hook.is_enabled():
            return ""
        module, function = _HANDLERS[event.kind]
        handler = getattr(importlib.import_module(f"gitmem.agents.{module}"), function)
        try:
            context: str = handler(hook) or ""
            hook.record_stats(context)
            return protocol.reply(event, context, hook.take_reminder())
        finally:
            hook.start_worker_if_needed()


def _trial_briefing(host: str, folder: str) -> str:
    """Write the briefing for `doctor --context` to measure, and keep no record of it."""
    from gitmem.agents.briefing import on_start
    from gitmem.agents.context import HookContext
    from gitmem.agents.journal import Journal

    if not (repository := _open_worktree(folder)):
        return ""
    event = Event(events.START, host, protocol.PROBE, folder, protocol.PROBE)
    with contextlib.closing(HookContext(event, repository)) as hook:
        hook.journal = Journal(None, 0)
        if not hook.is_enabled():
            return ""
        return on_start(hook)
