"""Read Codex's hook payloads, and its transcripts, which it calls rollouts."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from agent_hooks import events
from agent_hooks.events import Event, Touch, Turn
from agent_hooks.payloads import (
    Payload,
    additional_context,
    common_event,
    object_at,
    objects_at,
    text_at,
    touches_of,
)
from agent_hooks.transcripts import answer_to, carrying_over, entries, home_of

_KINDS: dict[str, events.EventKind] = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE_TOOL,
    "PostToolUse": events.AFTER_TOOL,
    "Stop": events.STOP,
}
# The events whose reply reaches the model.
_LISTENING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")
_TAIL_BYTES = 4_000_000
# Only lines that hold one of these say anything about a turn.
_TURN_LINES = (b'"event_msg"', b'"compacted"', b"request_user_input", b'answers\\"')
# What Codex sends in the user's name when they approve a plan.
_APPROVAL = r"(?i)(?:go ahead and )?implement the plan\b"
_USER_MESSAGES = ("UserMessage", "user_message")
_AGENT_MESSAGES = ("AgentMessage", "agent_message")
_SUMMARY_OPENING = r"\AAnother language model started[^\n]*\n"
# After one of these, a shell's last argument is the command itself.
_SCRIPT_OPTIONS = ("-lc", "-c", "-Command")

reply = additional_context


def read_event(payload: Payload) -> Event | None:
    event = common_event("codex", payload, _KINDS, _LISTENING)
    if event is None:
        return None
    if text_at(payload, "tool_name") in ("Bash", "apply_patch"):
        touches = touches_of(events.SHELL, object_at(payload, "tool_input"))
        return event._replace(touches=tuple(touches))
    if event.kind == events.STOP and event.turn:
        return _with_failed_commands(event)
    return event


def _with_failed_commands(event: Event) -> Event:
    """Add the turn's failed commands. No payload tells a command's status, but the rollout does."""
    if not event.transcript:  # this conversation keeps no rollout
        return event
    failures: list[Touch] = []
    try:
        os.stat(event.transcript)  # `entries` takes a missing file for an empty one
        for entry in entries(event.transcript, holding=(b'"exit_code"',), tail=_TAIL_BYTES):
            payload = object_at(entry, "payload")
            if text_at(payload, "turn_id") == event.turn:
                touches = _touches(object_at(payload, "item"))
                failures += [touch for touch in touches if touch.action == events.FAILURE]
    except OSError as error:
        event = event._replace(transcript_error=error)
    except ValueError:  # a path with a null character names no file
        pass
    return event._replace(touches=tuple(failures))


def _touches(item: Payload) -> Iterator[Touch]:
    """Yield what an item of a rollout did."""
    if item.get("type") == "FileChange" and item.get("status") == "completed":
        for path, change in object_at(item, "changes").items():
            yield Touch(events.CHANGE, text_at(change, "move_path") or path)
    elif item.get("type") == "CommandExecution" and isinstance(item.get("command"), list):
        from urllib.parse import unquote

        folder = unquote(text_at(item, "cwd").removeprefix("file://"))
        arguments = {"command": _command_line(item["command"]), "path": folder}
        yield from touches_of(events.SHELL, arguments, failed=bool(item.get("exit_code")))


def _command_line(words: list[object]) -> str:
    if len(words) >= 2 and words[-2] in _SCRIPT_OPTIONS:
        return str(words[-1])
    return " ".join(map(str, words))


def transcripts(roots: Sequence[str]) -> list[str]:
    """List the rollouts that began in these folders, or inside them.

    They are filed by date, so only each one's first line says whose it is.
    """
    prefixes = tuple(os.path.join(root, "") for root in roots)
    paths = []
    for path in _all_rollouts():
        folder = text_at(session(path), "cwd")
        if os.path.join(folder, "").startswith(prefixes):
            paths.append(path)
    return sorted(paths)


def _all_rollouts() -> Iterator[str]:
    home = home_of("CODEX_HOME", ".codex")
    for section in ("sessions", "archived_sessions"):
        for folder, _, names in os.walk(os.path.join(home, section)):
            for name in names:
                path = os.path.join(folder, name)
                if name.endswith(".jsonl") and os.access(path, os.R_OK):
                    yield path


def session(path: str) -> Payload:
    """Read what a rollout's first line says of it. It is empty for any other file."""
    first_entry = next(entries(path, holding=(b"{",)), {})
    if first_entry.get("type") != "session_meta":
        return {}
    return object_at(first_entry, "payload")


def turns(path: str, *, tail: int = 0) -> Iterator[Turn]:
    """Yield a rollout's turns in order. One that was interrupted has no answer."""
    about = session(path)
    rollout = _Rollout(about)
    if not (about.get("parent_thread_id") or "subagent" in object_at(about, "source")):
        for entry in entries(path, holding=_TURN_LINES, tail=tail):
            rollout.add(entry)
    return carrying_over(rollout.turns())


class _Rollout:
    """Gathers a rollout's entries into turns."""

    def __init__(self, about: Payload) -> None:
        self._about = about
        self._turns: list[Turn] = []
        # The numbers of the turns that the user began and has not rewound.
        self._standing: list[int] = []
        self._is_running = False
        self._proposed_plan = ""
        # By the id of each call that asks the user something: its questions, by their ids.
        self._questions: dict[str, dict[str, str]] = {}

    def turns(self) -> list[Turn]:
        if self._is_running and self._standing:
            self._update(answer="")
        return self._turns

    def add(self, entry: Payload) -> None:
        payload = object_at(entry, "payload")
        item = object_at(payload, "item") or payload
        kind, words = item.get("type"), _words_of(item)
        if entry.get("type") == "compacted" and words:
            summary = _new_turn(self._about, entry, "")._replace(is_summary=True)
            self._turns.append(summary._replace(answer=re.sub(_SUMMARY_OPENING, "", words)))
        elif entry.get("type") == "response_item":
            self._add_asides(*self._answers(item))
        elif entry.get("type") != "event_msg":
            return
        elif kind in ("task_started", "task_complete"):
            self._is_running = kind == "task_started"
        elif kind in _USER_MESSAGES:
            self._add_prompt(_new_turn(self._about, entry, words.strip()))
        elif kind == "Plan":
            self._proposed_plan = text_at(item, "text")
        elif kind == "thread_rolled_back" and isinstance(count := item.get("num_turns"), int):
            for _ in range(min(count, len(self._standing))):
                self._update(is_rewound=True)
                self._standing.pop()
        elif self._standing:
            self._turns[self._standing[-1]] = _with_item(self._current, item, words)

    @property
    def _current(self) -> Turn:
        return self._turns[self._standing[-1]]

    def _update(self, **fields: Any) -> None:
        self._turns[self._standing[-1]] = self._current._replace(**fields)

    def _add_asides(self, *asides: str) -> None:
        if self._standing:
            self._update(asides=(*self._current.asides, *asides))

    def _add_prompt(self, turn: Turn) -> None:
        if self._standing and self._current.key == turn.key:  # the user steers the running turn
            self._add_asides(turn.question)
            return
        if re.match(_APPROVAL, turn.question):
            turn = turn._replace(plan=self._proposed_plan)
        self._proposed_plan = ""
        self._standing.append(len(self._turns))
        self._turns.append(turn)

    def _answers(self, item: Payload) -> Iterator[str]:
        """Note the questions of a call that asks the user, or yield the answers in its output."""
        call = text_at(item, "call_id")
        if text_at(item, "name") == "request_user_input":
            asked = objects_at(_json_at(item, "arguments"), "questions")
            self._questions[call] = {
                text_at(each, "id"): text_at(each, "question") for each in asked
            }
            return
        replies = object_at(_json_at(item, "output"), "answers")
        for key, question in self._questions.pop(call, {}).items():
            answers = object_at(replies, key).get("answers")
            if answers and isinstance(answers, list):
                said = (str(answer).removeprefix("user_note: ") for answer in answers)
                yield answer_to(question, "; ".join(said))


def _json_at(item: Payload, key: str) -> object:
    """Parse the JSON in a text. A tool's output may be any text, which gives None."""
    try:
        return json.loads(text_at(item, key))
    except (ValueError, RecursionError):
        return None


def _words_of(item: Payload) -> str:
    texts = [text_at(block, "text") for block in objects_at(item, "content")]
    return text_at(item, "message") or "\n".join(texts)


def _new_turn(about: Payload, entry: Payload, question: str) -> Turn:
    timestamp = text_at(entry, "timestamp")
    return Turn(
        host="codex",
        conversation=text_at(about, "id"),
        key=text_at(object_at(entry, "payload"), "turn_id") or timestamp,
        folder=text_at(about, "cwd"),
        time=timestamp,
        question=question,
    )


def _with_item(turn: Turn, item: Payload, words: str) -> Turn:
    """Add to a turn something that the agent said or did."""
    kind = item.get("type")
    if kind in _AGENT_MESSAGES and item.get("phase") != "commentary":
        return turn._replace(answer=words)
    if kind in _AGENT_MESSAGES or kind == "turn_aborted":
        return turn._replace(answer="")
    return turn._replace(touches=turn.touches + tuple(_touches(item)))
