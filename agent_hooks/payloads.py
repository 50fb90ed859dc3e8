"""The parts of a payload and of a reply that most hosts spell alike."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from agent_hooks.events import (
    CHANGE,
    FAILURE,
    READ,
    SEARCH,
    SHELL,
    Event,
    EventKind,
    ToolKind,
    Touch,
)

Payload = Mapping[str, Any]

_TO_THE_END = 10**9


def text_at(payload: object, *keys: str) -> str:
    """Return the text at the first of these keys that has any. Hosts send null for none."""
    if isinstance(payload, dict):
        for key in keys:
            value = payload.get(key)
            if value and isinstance(value, str):
                return value
    return ""


def object_at(payload: object, key: str) -> dict[str, Any]:
    """Return the JSON object at a key, or an empty one."""
    if isinstance(payload, dict) and isinstance(value := payload.get(key), dict):
        return value
    return {}


def objects_at(payload: object, key: str) -> list[dict[str, Any]]:
    """Return the JSON objects in the list at a key."""
    if isinstance(payload, dict) and isinstance(items := payload.get(key), list):
        return [item for item in items if isinstance(item, dict)]
    return []


def common_event(
    host: str, payload: Payload, kinds: Mapping[str, EventKind], listening: Collection[str]
) -> Event | None:
    """Read the fields that hosts share. Returns None for an event that is of no interest."""
    name = text_at(payload, "hook_event_name")
    if name not in kinds:
        return None
    return Event(
        kind=kinds[name],
        host=host,
        name=name,
        folder=text_at(payload, "cwd"),
        conversation=text_at(payload, "conversation_id", "session_id"),
        turn=text_at(payload, "prompt_id", "turn_id", "generation_id"),
        text=text_at(payload, "last_assistant_message", "compact_summary", "prompt"),
        subagent=text_at(payload, "agent_id"),
        transcript=text_at(payload, "transcript_path"),
        compacted=text_at(payload, "source") == "compact",
        listens=name in listening,
    )


def touches_of(tool: ToolKind, arguments: Payload, *, failed: bool = False) -> Iterator[Touch]:
    """Yield what one call of a tool does. Only a shell command does anything if it fails."""
    path = text_at(arguments, "file_path", "notebook_path", "absolute_path", "path", "dir_path")
    if tool == SHELL:
        from agent_hooks.shell import touches_of_command

        command = text_at(arguments, "command")
        yield from touches_of_command(command, path)
        if failed and command:
            yield Touch(FAILURE, path, text=command)
    elif failed:
        return
    elif tool == SEARCH:
        yield Touch(SEARCH, path, text=text_at(arguments, "pattern", "query"))
    elif tool == READ and path:
        yield Touch(READ, path, _lines_read(arguments))
    elif path and isinstance(arguments.get("content"), str):
        yield Touch(CHANGE, path, new_text=arguments["content"], replaces="file")
    elif path:
        for edit in objects_at(arguments, "edits") or [dict(arguments)]:
            old_text = text_at(edit, "old_string")
            new_text = text_at(edit, "new_string")
            touch = Touch(CHANGE, path, text=old_text, new_text=new_text)
            if edit.get("replace_all") or edit.get("allow_multiple"):
                touch = touch._replace(replaces="all")
            yield touch


def _lines_read(arguments: Payload) -> tuple[int, int] | None:
    """Return the first and last line that a tool reads, or None for the whole file."""
    numbers = {key: value for key, value in arguments.items() if isinstance(value, int)}
    first = max(numbers.get("offset", numbers.get("start_line", 1)), 1)
    last = numbers.get("end_line")
    if "limit" in numbers:
        last = first + numbers["limit"] - 1
    if first == 1 and last is None:
        return None
    return first, last or _TO_THE_END


def additional_context(event: Event, context: str) -> str:
    """Wrap context as most hosts take it. Codex drops a reply that has any other key."""
    output = {"hookEventName": event.name, "additionalContext": context}
    return json.dumps({"hookSpecificOutput": output})
