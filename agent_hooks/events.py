"""What happens in a conversation, whichever host it happens in."""

from typing import Final, Literal, NamedTuple

EventKind = Literal[
    "start", "prompt", "stop", "before tool", "after tool", "before compaction", "after compaction"
]
START: Final = "start"
PROMPT: Final = "prompt"
STOP: Final = "stop"
BEFORE_TOOL: Final = "before tool"
AFTER_TOOL: Final = "after tool"
BEFORE_COMPACTION: Final = "before compaction"
AFTER_COMPACTION: Final = "after compaction"

Action = Literal["read", "change", "search", "failure"]
READ: Final = "read"
CHANGE: Final = "change"
SEARCH: Final = "search"
FAILURE: Final = "failure"

# What a host's tool is for. A shell command may do any of the others.
ToolKind = Literal["read", "change", "search", "shell"]
SHELL: Final = "shell"


class Touch(NamedTuple):
    """One thing that a tool does. It never holds the tool's output."""

    action: Action
    # Absolute, or from the event's folder.
    path: str = ""
    # The first and last line, where only those are read.
    lines: tuple[int, int] | None = None
    # The text that an edit replaces, the pattern of a search, or the command that failed.
    text: str = ""
    new_text: str = ""
    # What an edit's `new_text` replaces: `text` once, `text` everywhere, or the whole file.
    replaces: Literal["once", "all", "file"] = "once"
    # Some text above the edit, which tells it from a place that looks the same.
    after: str = ""

    @property
    def is_spelled_out(self) -> bool:
        """Whether it says what the file will hold, as a shell command does not."""
        return bool(self.text or self.new_text) or self.replaces == "file"


class Event(NamedTuple):
    """One firing of a hook."""

    kind: EventKind
    host: str
    # The host's own name for it.
    name: str
    folder: str
    conversation: str
    # Equal on a prompt and on its answer. Empty where the host has no such key.
    turn: str = ""
    # The prompt, the answer or the summary.
    text: str = ""
    # The prompt, where the host repeats it beside the answer.
    question: str = ""
    touches: tuple[Touch, ...] = ()
    # A subagent has a context of its own, and its prompts are not the user's.
    subagent: str = ""
    transcript: str = ""
    # For a start: the context has just been replaced by a summary.
    compacted: bool = False
    # Whether the host hands what the hook prints to the model.
    listens: bool = False
    # Why the transcript could not be read, where `touches` had to come from it.
    transcript_error: OSError | None = None


class Turn(NamedTuple):
    """A prompt and its answer, or with no question a summary, as a transcript has them."""

    host: str
    conversation: str
    key: str
    folder: str
    time: str
    question: str
    answer: str = ""
    touches: tuple[Touch, ...] = ()
    is_summary: bool = False
    # What the user said while it ran: typed ahead, on refusing a tool, or to the agent's question.
    asides: tuple[str, ...] = ()
    # A plan that the user approved.
    plan: str = ""
    # The user went back to before it, and carried on from there.
    is_rewound: bool = False


class PayloadError(ValueError):
    """What a hook was given is not an event."""
