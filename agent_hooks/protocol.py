"""From a hook's standard input to an event, and from context to its standard output."""

import importlib
import json
import os
from typing import IO, Any

from agent_hooks.events import PROMPT, START, STOP, Event, PayloadError, Turn
from agent_hooks.hosts import SUBSCRIPTIONS

# Claude Code takes 10,000 characters, and Codex 10,000 bytes.
MAX_CONTEXT_BYTES = 10_000
MAX_PAYLOAD_BYTES = 100_000_000
_SHOWING_MESSAGES = ("claude", "codex", "gemini")
PROBE = "GitmemProbe"
# The second is for a turn so long that the first holds no prompt.
_TAIL_BYTES = (4_000_000, 40_000_000)


def _host_module(host: str) -> Any:
    if host not in SUBSCRIPTIONS:
        raise PayloadError(f"unknown host {host!r}; choose from {', '.join(SUBSCRIPTIONS)}")
    return importlib.import_module(f"agent_hooks.{host}")


def receive(stream: IO[bytes]) -> bytes:
    """Read a hook's input, and keep at most a byte more than a payload may have.

    The rest is read too, because the host is still writing it.
    """
    data = stream.read(MAX_PAYLOAD_BYTES + 1)
    while len(data) > MAX_PAYLOAD_BYTES and stream.read(1 << 20):
        pass
    return data


def read_payload(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise PayloadError(f"its input is over {MAX_PAYLOAD_BYTES // 10**6} MB, and was skipped")
    try:
        # PowerShell, through which Cursor pipes it, may add more than one byte order mark.
        payload = json.loads(data.decode("utf-8", "replace").lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict) or "hook_event_name" not in payload:
        raise PayloadError("its input is not a JSON object with a hook_event_name")
    return payload


def read_event(host: str, payload: dict[str, Any]) -> Event | None:
    """Turn a payload into an event. Returns None for one that is of no interest."""
    module = _host_module(host)
    if "cursor_version" in payload:  # Cursor also runs the hooks that are set for Claude Code
        module = _host_module("cursor")
    event: Event | None = module.read_event(payload)
    return event


def shows_messages(event: Event) -> bool:
    """Tell whether the host shows the person a message in the reply to this event."""
    is_of_turn = event.kind in (START, PROMPT, STOP) and not event.subagent
    return is_of_turn and event.host in _SHOWING_MESSAGES


def reaches_user(event: Event) -> bool:
    """Tell whether this event opens a turn, and its reply can carry a message to the person."""
    return event.kind != STOP and shows_messages(event)


def reply(event: Event, context: str, message: str = "") -> str:
    """Return what to print so that the model reads `context`, and only the user `message`."""
    if len(context.encode()) > MAX_CONTEXT_BYTES:
        raise ValueError("the host would cut this context short")
    output = ""
    if context and event.listens:
        output = _host_module(event.host).reply(event, context)
    if message:
        return json.dumps(json.loads(output or "{}") | {"systemMessage": message})
    return output


def latest_turns(event: Event) -> list[Turn]:
    """Read the last turns of an event's transcript, far enough back to take in its own."""
    module = _host_module(event.host)
    if not (event.turn and hasattr(module, "turns") and os.path.isfile(event.transcript)):
        return []
    for tail in _TAIL_BYTES:
        turns = [turn for turn in module.turns(event.transcript, tail=tail) if not turn.is_summary]
        if turns or os.path.getsize(event.transcript) <= tail:
            break
    return turns
