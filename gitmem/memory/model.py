"""A memory, its anchors and its states. docs/reference/memory-format.md describes each field."""

import re
import unicodedata
from typing import Any, Final, Literal, NamedTuple

from gitmem.errors import GitmemError
from gitmem.memory import decisions

FORMAT = 1
NOTE_KINDS = ("decision", "lesson", "preference", "goal", "reference", "context", "summary")
DEFAULT_KIND = "context"
QA: Final = "qa"
RETRACTION: Final = "retraction"
CONFIRMATION: Final = "confirmation"

MemoryScope = Literal["shared", "private", "user"]
SHARED: Final = "shared"
PRIVATE: Final = "private"
USER: Final = "user"
SCOPES: tuple[MemoryScope, ...] = (SHARED, PRIVATE, USER)

# How the anchored code stands, compared with when the memory was written.
CodeState = Literal["current", "changed", "gone"]
CURRENT: Final = "current"
CHANGED: Final = "changed"
GONE: Final = "gone"
STATES = (CURRENT, CHANGED, GONE)

# Only a live memory is recalled.
LIVE: Final = "live"
SUPERSEDED: Final = "superseded"
RETRACTED: Final = "retracted"
EXPIRED: Final = "expired"
# A second file with the same id and words.
COPY: Final = "copy"
# A captured turn of routine work. Hooks save none, but one may be old, or imported.
CHORE: Final = "chore"
ARCHIVED: Final = "archived"
# Its file is gone and no commit holds it, but gitmem can bring it back.
VANISHED: Final = "vanished"
Status = Literal[
    "live",
    "superseded",
    "retracted",
    "expired",
    "copy",
    "chore",
    "archived",
    "vanished",
    # These two are never recalled themselves.
    "retraction",
    "confirmation",
    # Those of a proposal.
    "proposed",
    "rejected",
]

# Where a log came from, if nobody wrote it.
CAPTURE = "capture"
# An agent's own memory file, a note from elsewhere, or another tool's record.
IMPORT = "import"
CURATE = "curate"
# The tags of what those tools recorded unasked.
CLAUDE_MEM, MEMORY_LAYER = RECORDERS = ("claude-mem", "memory-layer")
SAVED_SOURCES = ("why", "search")
# What `memory check` can fail on.
FAILURES = ("any", "stale", "malformed", "never")

# In a captured turn: what stands before a "yes" that is saved under the last question, and
# before each part that may follow its answer.
FOLLOW_UP = "\n\nThen: "
APPROVED_PLAN = "\n\nThe plan that was approved:\n\n"
FAILED_COMMANDS = "\n\nCommands that failed on the way:\n"

_TITLE_LENGTH = 100
# A blank line, or the start of a list, a heading, a quotation or code.
_END_OF_PARAGRAPH = r"\n\s*(?:\n|[-*+#>`]|\d+\. )"
_QUESTION = r"(?is)\A\s*(?:#+\s*(?:question|q)\b:?|\**(?:question|q)(?::\**|\*+:))(.*?)"
_ANSWER = r"(?:\n(?:#+[ \t]*(?:answer|a):?[ \t]*$|\**(?:answer|a)(?::\**|\*+:))\s*(.*))\Z"
# In a question, lines that would pass for the start of its answer.
_LIKE_ANSWER = r"(?im)^(\\*)(?=#+[ \t]*(?:answer|a):?[ \t]*$|\**(?:answer|a)(?::|\*+:))"


class Anchor(NamedTuple):
    """A tie between a memory and a file, a folder or a symbol."""

    # Empty where a person named only a symbol. A folder's ends with a slash.
    path: str = ""
    symbol: str = ""
    # Fingerprints of the code as it then stood, each `scheme:digits`, with spaces between.
    hash: str = ""
    commit: str = ""
    # The text names it, and nobody said that the memory is about it.
    mentioned: bool = False
    # The memory was written while this code was being changed, starting from `commit`.
    edited: bool = False
    # Fingerprints of the lines within it that the memory is about. `anchors.lines` reads them.
    lines: str = ""

    @property
    def target(self) -> str:
        """What it points at, as a user would type it: `path`, `symbol` or `path:symbol`."""
        return ":".join(filter(None, (self.path, self.symbol)))


class Exchange(NamedTuple):
    question: str
    answer: str


class Memory(NamedTuple):
    """What one memory file says."""

    id: str
    kind: str
    text: str
    # Dates are ISO 8601 in UTC, or empty where unknown.
    created: str = ""
    anchors: tuple[Anchor, ...] = ()
    supersedes: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    agent: str = ""
    conversation: str = ""
    source: str = ""
    expires: str = ""
    pinned: bool = False
    confirmed: str = ""
    given_title: str = ""
    # The front matter that this version has no use for, as it was written.
    extra: str = ""
    format: int = FORMAT
    # Those that it was confirmed with on other branches, since merged. The catalog adds them.
    rival_anchors: tuple[Anchor, ...] = ()

    @classmethod
    def from_json(cls, row: list[Any]) -> "Memory":
        """Rebuild a memory from the list that JSON makes of it."""
        memory = cls._make(row)
        return memory._replace(
            anchors=tuple(map(Anchor._make, memory.anchors)),
            rival_anchors=tuple(map(Anchor._make, memory.rival_anchors)),
            supersedes=tuple(memory.supersedes),
            tags=tuple(memory.tags),
        )

    @property
    def record_kind(self) -> Literal["qa", "note"]:
        """Its kind in search results, which know only logs and notes."""
        if self.kind == QA:
            return QA
        return "note"

    @property
    def exchange(self) -> Exchange | None:
        """A log's question and answer. None for a note, or for a log that lacks the headings."""
        if self.kind != QA:
            return None
        match = re.match(f"(?m){_QUESTION}{_ANSWER}", self.text)
        if match is None:
            return None
        # This undoes the escaping of `log_text`.
        question = re.sub(_LIKE_ANSWER, lambda escaped: escaped[1][1:], match[1].lstrip())
        return Exchange(question.strip(), match[2].strip())

    @property
    def spoken(self) -> Exchange:
        """What was said in this very turn, without an earlier prompt or the failed commands."""
        question, answer = self.exchange or ("", self.text)
        return Exchange(question.rpartition(FOLLOW_UP)[2], answer.partition(FAILED_COMMANDS)[0])

    @property
    def has_edits(self) -> bool:
        """Whether a captured turn changed a file."""
        return any(not anchor.mentioned for anchor in self.anchors)

    @property
    def decision(self) -> decisions.Decision | None:
        """What it decided and why. None if it only explains or reports."""
        if self.kind != QA:
            return decisions.decision_in_note(self.text)
        return decisions.decision_in(*self.spoken, has_edits=self.has_edits)

    @property
    def is_chore(self) -> bool:
        """Whether it is a captured turn of routine work, such as "run the tests"."""
        if self.kind != QA or self.source != CAPTURE or self.pinned or APPROVED_PLAN in self.text:
            return False
        return decisions.is_chore(*self.spoken, has_edits=self.has_edits)

    @property
    def is_rule(self) -> bool:
        """Whether it says what to do from now on. An edit may break a rule, but not outdate it."""
        if self.kind == QA:  # a turn that changed code also describes that code
            decision = None if self.has_edits else self.decision
            return bool(decision and decision.is_users_rule)
        if self.kind in ("goal", "summary"):
            return False
        return self.kind == "preference" or decisions.is_rule(self.text)

    @property
    def undoes(self) -> bool:
        """Whether it says that it gives up, or takes back, something earlier."""
        return decisions.undoes(*self.spoken)

    @property
    def prose(self) -> str:
        """Its text without the headings that every log has."""
        if exchange := self.exchange:
            return f"{exchange.question}\n\n{exchange.answer}"
        return self.text

    @property
    def title(self) -> str:
        """One line. For a captured turn it says what was decided, if anything was."""
        is_turn = self.kind == QA and self.source == CAPTURE and not self.given_title
        decision = self.decision if is_turn else None
        if decision and decision.is_main_point:
            return _title_from(decision.statement)
        return self.topic

    @property
    def topic(self) -> str:
        """One line: the title that it was given, or else the opening of its question or text."""
        if self.given_title:
            return _title_from(self.given_title)
        if exchange := self.exchange:
            return _title_from(exchange.question)
        return _title_from(self.text)

    @property
    def wording(self) -> str:
        """Its kind and words. Two memories that differ only in spacing have the same."""
        return " ".join([self.kind, *unicodedata.normalize("NFC", self.prose).split()])


def _title_from(text: str) -> str:
    """Take a text's heading or first paragraph, and cut it at the end of a sentence or a word."""
    opening = re.split(_END_OF_PARAGRAPH, text.strip()[:1000], maxsplit=1)[0]
    if heading := re.match(r"#+\s+(.+)", opening):
        opening = heading[1]
    title = " ".join(opening.split()) or "(empty)"
    if len(title) <= _TITLE_LENGTH:
        return title
    if sentence := re.match(rf".{{20,{_TITLE_LENGTH}}}[.?!](?= )", title):
        return sentence[0]
    last_space = title.rfind(" ", 0, _TITLE_LENGTH)
    return title[: max(last_space, _TITLE_LENGTH // 2)] + "…"


def require_scope(scope: str) -> MemoryScope:
    """Return the scope that a caller named. Raises if there is none of that name."""
    if scope not in SCOPES:
        raise GitmemError(f"unknown scope {scope!r}; choose from {', '.join(SCOPES)}")
    return scope


def has_living_origin(memory: Memory) -> bool:
    """Return whether it was imported from something that its writer may go on editing."""
    return memory.source == IMPORT and not is_recorded_elsewhere(memory)


def is_recorded_elsewhere(memory: Memory) -> bool:
    """Return whether it was imported from a tool that records sessions unasked."""
    return memory.source == IMPORT and any(tag in RECORDERS for tag in memory.tags)


def log_text(question: str, answer: str) -> str:
    """Write the text of a log. Lines of the question that look like an answer are escaped."""
    escaped = re.sub(_LIKE_ANSWER, r"\\\1", question)
    return f"## Question\n\n{escaped}\n\n## Answer\n\n{answer}"


class StoredMemory(NamedTuple):
    """A memory, and the file that it was read from."""

    memory: Memory
    scope: MemoryScope
    # From the top of its scope's folder, as `notes/x.md`.
    name: str
    status: Status = LIVE
    # What was wrong with the file.
    problems: tuple[str, ...] = ()
