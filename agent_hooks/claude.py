"""Read Claude Code's hook payloads and transcripts."""

import os
import re
from collections.abc import Iterator, Sequence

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
from agent_hooks.wrappers import split_plan

_KINDS: dict[str, events.EventKind] = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE_TOOL,
    "PostToolUse": events.AFTER_TOOL,
    "PostToolUseFailure": events.AFTER_TOOL,
    "Stop": events.STOP,
    "PreCompact": events.BEFORE_COMPACTION,
    "PostCompact": events.AFTER_COMPACTION,
}
# The events whose reply reaches the model.
_LISTENING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact")
_TOOLS: dict[str, events.ToolKind] = {
    "Read": events.READ,
    "Grep": events.SEARCH,
    "Bash": events.SHELL,
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), events.CHANGE),
}
# A longer name is cut to this, and a hash is added.
_MAX_FOLDER_NAME = 200
_TURN_LINES = (b'"user"', b'"assistant"', b'"parentUuid"', b'"queue-operation"')
# The result of a tool that the user refused, with what they said if that was in their own words.
_REFUSAL = (
    r"(?s)The user doesn't want to (?:proceed|take this action)"
    r"(?:.{0,400}?the user said:\s*+(?!The user wants to clarify)"
    r"(?P<said>.*?)(?:\n\nNote: The user's next message.*)?\Z)?"
)
_QUOTED_ANSWER = r'"([^"]+)"="([^"]*)"'
_SUMMARY_OPENING = r"(?s)\AThis session is being continued.*?\n\s*(?:Summary:\s*)?"
_SUMMARY_CLOSING = (
    r"\n+(?:If you need specific details|(?:Please c|C)ontinue the conversation from)"
)


def read_event(payload: Payload) -> Event | None:
    event = common_event("claude", payload, _KINDS, _LISTENING)
    if event is None:
        return None
    if event.kind == events.AFTER_COMPACTION:
        return event._replace(text=_bare_summary(event.text))
    failed = event.name == "PostToolUseFailure" and not payload.get("is_interrupt")
    touches = _touches(text_at(payload, "tool_name"), object_at(payload, "tool_input"), failed)
    return event._replace(touches=touches)


def reply(event: Event, context: str) -> str:
    if event.kind == events.BEFORE_COMPACTION:  # only plain text joins the compaction prompt
        return context
    return additional_context(event, context)


def _touches(tool: str, arguments: Payload, failed: bool) -> tuple[Touch, ...]:
    if tool not in _TOOLS:
        return ()
    return tuple(touches_of(_TOOLS[tool], arguments, failed=failed))


def _bare_summary(written: str) -> str:
    """Take the model's working notes, and the host's words around them, out of a summary."""
    if "<summary>" in written:
        _, _, rest = written.partition("<summary>")
        summary, _, _ = rest.rpartition("</summary>")
        return summary.strip() or written
    written = re.sub(_SUMMARY_OPENING, "", written)
    return re.split(_SUMMARY_CLOSING, written)[0].strip()


def project_folders(roots: Sequence[str], *, inside: bool = True) -> list[str]:
    """List Claude Code's folders for these roots, and with `inside` for the folders in them.

    Some may be another project's, since `a/b` and `a-b` share a name.
    """
    projects = os.path.join(home_of("CLAUDE_CONFIG_DIR", ".claude"), "projects")
    wanted = tuple(_folder_name(root) for root in roots)
    folders = []
    for name in _names_in(projects):
        if name[:_MAX_FOLDER_NAME] in wanted or (inside and name.startswith(wanted)):
            folders.append(os.path.join(projects, name))
    return folders


def _folder_name(root: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", root)[:_MAX_FOLDER_NAME]


def transcripts(roots: Sequence[str]) -> list[str]:
    paths = []
    for folder in project_folders(roots):
        paths += _files_in(folder, ".jsonl")
    return paths


def memory_files(roots: Sequence[str]) -> list[str]:
    paths = []
    for folder in project_folders(roots, inside=False):
        paths += _files_in(os.path.join(folder, "memory"), ".md")
    return paths


def launch_folders(project: str) -> set[str]:
    """Find where the conversations in a project's folder began."""
    folders = set()
    for path in _files_in(project, ".jsonl"):
        if not os.access(path, os.R_OK):
            continue
        first_entry = next(entries(path, holding=(b'"cwd"',)), None)
        if folder := text_at(first_entry, "cwd"):
            folders.add(folder)
    return folders


def _names_in(folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    return sorted(os.listdir(folder))


def _files_in(folder: str, suffix: str) -> list[str]:
    return [os.path.join(folder, name) for name in _names_in(folder) if name.endswith(suffix)]


def turns(path: str, *, tail: int = 0) -> Iterator[Turn]:
    """Yield a transcript's turns in order. One that was interrupted has no answer."""
    transcript = _Transcript()
    for entry in entries(path, holding=_TURN_LINES, tail=tail):
        if not entry.get("isSidechain"):
            transcript.add(entry)
    return carrying_over(transcript.turns())


class _Transcript:
    """Gathers entries into turns. Each names its parent, so after a rewind they form a tree."""

    def __init__(self) -> None:
        self._turns: list[Turn] = []
        # The number of the turn that is being read.
        self._running: int | None = None
        # The calls of tools that wait for their results, by id.
        self._calls: dict[str, Payload] = {}
        # What the user has typed ahead, and the agent has yet to see.
        self._queue: list[str] = []
        # By each entry's id: its turn's number, or for one above all turns, the id it hangs from.
        self._owners: dict[str, int | str] = {}
        # By each turn's number: the same for its prompt's parent.
        self._parents: dict[int, int | str] = {}
        self._is_chained = False

    def add(self, entry: Payload) -> None:
        parent_id = text_at(entry, "parentUuid", "logicalParentUuid")
        self._is_chained |= parent_id in self._owners
        owner = self._owners.get(parent_id, parent_id)
        started = self._read(entry)
        if not parent_id and not (started and _may_replace_first(started)):
            owner = text_at(entry, "uuid")  # the context was cleared, which takes nothing back
        if started:
            self._turns.append(started)
            if not started.is_summary:
                self._running = len(self._turns) - 1
                self._parents[self._running] = owner
                self._calls = {}
                owner = self._running
        if entry_id := text_at(entry, "uuid"):
            self._owners[entry_id] = owner

    def turns(self) -> Iterator[Turn]:
        rewound = self._rewound() if self._is_chained else set()
        for number, turn in enumerate(self._turns):
            yield turn._replace(is_rewound=number in rewound)

    def _rewound(self) -> set[int]:
        """Find the turns that a later one took the place of, and all that followed from them."""
        standing = set()
        ancestor: int | str | None = self._running
        while isinstance(ancestor, int):
            standing.add(ancestor)
            ancestor = self._parents[ancestor]
        forks = {self._parents[number] for number in standing}
        rewound: set[int] = set()
        for number, parent in self._parents.items():
            if number not in standing and (parent in forks or parent in rewound):
                rewound.add(number)
        return rewound

    def _read(self, entry: Payload) -> Turn | None:
        """Add an entry to the running turn, or return the turn that it starts."""
        if entry.get("isMeta") or entry.get("isApiErrorMessage"):
            return None
        message = object_at(entry, "message")
        words = _words_of(message)
        if entry.get("type") == "user" and not _blocks_of(message, "tool_result"):
            if entry.get("isCompactSummary"):
                return _new_turn(entry, "")._replace(answer=_bare_summary(words), is_summary=True)
            return _new_turn(entry, words)
        typed = self._typed_ahead(entry)
        if self._running is None:
            return None
        turn = self._turns[self._running]
        if entry.get("type") == "user":
            turn = self._with_results(turn, entry)
            typed = words  # a remark that came with the permission for the tool
        elif entry.get("type") == "assistant":
            for call in _blocks_of(message, "tool_use"):
                self._calls[text_at(call, "id")] = call
            if words and message.get("stop_reason") != "tool_use":
                turn = turn._replace(answer=f"{turn.answer}\n\n{words}".strip())
        if typed:
            turn = turn._replace(asides=(*turn.asides, typed))
        self._turns[self._running] = turn
        return None

    def _typed_ahead(self, entry: Payload) -> str:
        """Return the words that an entry hands to the agent in mid-turn, if it does."""
        attachment = object_at(entry, "attachment")
        if attachment.get("type") == "queued_command":
            is_typed = text_at(attachment, "commandMode") in ("", "prompt")
            if is_typed and not attachment.get("isMeta"):
                return _words_of({"content": attachment.get("prompt")})
        # Older versions record only the queue. What is dequeued becomes a prompt of its own.
        operation = text_at(entry, "operation")
        if operation == "enqueue":
            self._queue.append(_words_of(entry))
        elif operation == "popAll":
            self._queue.clear()
        elif operation in ("dequeue", "remove") and self._queue:
            words = self._queue.pop(0)
            # Newer versions say why, and a message that the user took back was never heard.
            if operation == "remove" and text_at(entry, "reason") in ("", "absorbed_mid_turn"):
                return _words_of(entry) or words
        return ""

    def _with_results(self, turn: Turn, entry: Payload) -> Turn:
        """Add what tools did, and what the user said through them."""
        details = object_at(entry, "toolUseResult")
        for result in _blocks_of(object_at(entry, "message"), "tool_result"):
            call = self._calls.pop(text_at(result, "tool_use_id"), {})
            tool, arguments = text_at(call, "name"), object_at(call, "input")
            failed = bool(result.get("is_error"))
            if failed and (refusal := re.match(_REFUSAL, _words_of(result))):
                turn = turn._replace(asides=(*turn.asides, refusal["said"] or ""))
                continue
            if tool == "AskUserQuestion" and not failed:
                turn = turn._replace(asides=(*turn.asides, *_answers(details, _words_of(result))))
            elif tool == "ExitPlanMode" and not failed:
                turn = turn._replace(plan=text_at(details, "plan") or text_at(arguments, "plan"))
            turn = turn._replace(touches=turn.touches + _touches(tool, arguments, failed))
        # What the model said before it used a tool was not its answer yet.
        return turn._replace(answer="")


def _may_replace_first(turn: Turn) -> bool:
    """Tell whether a turn with no parent may come of a rewind to the start of the conversation."""
    _, plan = split_plan(turn.question)
    return not (plan or turn.is_summary)


def _answers(details: Payload, output: str) -> list[str]:
    """List the user's answers to the agent's questions. Without details, the output has them."""
    pairs = object_at(details, "answers").items() or re.findall(_QUOTED_ANSWER, output[:10_000])
    return [answer_to(question, answer) for question, answer in pairs if isinstance(answer, str)]


def _words_of(message: Payload) -> str:
    """Return a message's text. Its content is a string, or a list of blocks."""
    texts = [text_at(block, "text") for block in objects_at(message, "content")]
    return text_at(message, "content") or "\n".join(filter(None, texts))


def _blocks_of(message: Payload, kind: str) -> list[Payload]:
    return [block for block in objects_at(message, "content") if block.get("type") == kind]


def _new_turn(entry: Payload, question: str) -> Turn:
    return Turn(
        host="claude",
        conversation=text_at(entry, "sessionId"),
        key=text_at(entry, "promptId", "uuid"),
        folder=text_at(entry, "cwd"),
        time=text_at(entry, "timestamp"),
        question=question,
    )
