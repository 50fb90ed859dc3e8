"""What one run of a hook has at hand."""

import os
import time
from functools import cached_property
from typing import TYPE_CHECKING, Final, NamedTuple

from agent_hooks import events, protocol
from agent_hooks.events import Event
from gitmem import jobs
from gitmem.agents.journal import Journal
from gitmem.errors import GitmemError
from gitmem.git.repository import Repository
from gitmem.memory.capture import conversation_label
from gitmem.memory.files.cleaning import Cleaning
from gitmem.settings import load_settings
from gitmem.store.cache import Cache
from gitmem.store.folders import SHARED_FOLDER
from gitmem.store.memo import Memo

if TYPE_CHECKING:
    from gitmem.memory.reader import MemoryReader

# The jobs that a hook can leave for the worker.
ANCHOR: Final = "anchor"  # tie a saved turn to its code
DROP: Final = "drop"  # archive a turn that the user rewound
JUDGE: Final = "judge"  # find out whether a memory's code has changed
CATCH_UP: Final = "catch up"  # index the memories
TIDY: Final = "tidy"  # note the reverts in the history
TRACE: Final = "trace"  # read the history of an edited file
NEXT: Final = "suggest"  # prepare `gitmem next`
# A mark on a conversation whose first prompt is to bring the suggestions.
AWAITS_NEXT = Memo[bool]("awaits next")
# How long to wait for the journal, which others hold for milliseconds. A turn is worth more.
_BUSY_SECONDS = 1
_SAVING_SECONDS = 5


class Recall(NamedTuple):
    """A prompt that memories were recalled for, and what came of it."""

    prompt: str
    outcome: str


class HookContext:
    """The event, the repository and its stores. The journal and the memories open on first use."""

    def __init__(self, event: Event, repository: Repository) -> None:
        self.event = event
        self.repository = repository
        self.cache = Cache(repository)
        self.queue = jobs.Queue(self.cache, jobs.AGENTS)
        self.settings = load_settings(repository)
        self.cleaning = Cleaning(repository.root, self.settings.redact_patterns)
        self.conversation = conversation_label(event.conversation)
        # Whose context it is: a subagent has its own.
        self.listener = f"{self.conversation} {conversation_label(event.subagent)}".strip()
        self.recalled: Recall | None = None
        self._has_queued = False

    def close(self) -> None:
        for name in ("journal", "memories"):
            if name in vars(self):
                getattr(self, name).close()

    def is_enabled(self) -> bool:
        """Return whether hooks work here. It raises an error if a redaction pattern is broken."""
        if not self._wants_hooks():
            return False
        if broken := self.settings.lost_patterns_in:
            raise GitmemError(
                f"hooks do nothing until the redaction patterns in {broken} are mended"
            )
        return True

    def _wants_hooks(self) -> bool:
        root = self.repository.root
        # A repository of dotfiles holds every folder in the home, so it must ask for hooks.
        is_home = os.path.realpath(os.path.expanduser("~")) == os.path.realpath(root)
        if self.settings.hooks_everywhere and not is_home:
            return True
        signs_of_use = (
            os.path.join(root, SHARED_FOLDER),
            os.path.join(self.cache.home, "hooks"),
            os.path.join(self.cache.keywords, "meta.json"),
        )
        return any(os.path.exists(path) for path in signs_of_use)

    @cached_property
    def journal(self) -> Journal:
        if self.event.kind in (events.STOP, events.AFTER_COMPACTION):
            return Journal(self.cache, _SAVING_SECONDS)
        return Journal(self.cache, _BUSY_SECONDS)

    @cached_property
    def memories(self) -> "MemoryReader":
        from gitmem.memory.reader import MemoryReader

        return MemoryReader(self.repository, self.cleaning)

    def learn_secrets(self, *texts: str, prompt: str = "") -> Cleaning:
        """Take note of the secrets in these texts, and of the private words in a prompt.

        Returns what cleans them, also of the secrets from earlier in the conversation. Call it
        inside a transaction of the journal.
        """
        confided = self.journal.confided(self.conversation)
        cleaning = self.cleaning.for_memory(prompt, *texts, recognise=confided.secrets_in)
        self.journal.confide(self.conversation, prompt, cleaning.secrets)
        return cleaning

    def queue_job(self, job: jobs.AgentJobKind, key: str = "", details: object = None) -> None:
        """Leave a job for the worker, unless this hook keeps nothing."""
        if self.journal.path:
            self._has_queued |= self.queue.add(job, self.repository.root, key, details)

    def take_reminder(self) -> str:
        """Return, only once, that a commit's reason is still private.

        It is for the user alone: an agent that read it might share a conversation unasked.
        """
        if not (protocol.reaches_user(self.event) and os.access(self.cache.reminders, os.W_OK)):
            return ""
        from gitmem.memory import reminders
        from gitmem.text import for_terminal

        lines = reminders.take(self.cache, self.memories).splitlines()
        return "\n".join(f"gitmem: {for_terminal(line)}" for line in lines)

    def record_stats(self, context: str) -> None:
        """Count what this hook is about to inject."""
        event = self.event
        if not event.listens or not (context or self.recalled):
            return
        from gitmem.memory.recall_stats import NO_PROMPT, Entry, estimated_tokens, record

        prompt, outcome = self.recalled or Recall("", NO_PROMPT)
        if not self.settings.capture:
            prompt = ""
        entry = Entry(
            time=int(time.time()),
            agent=event.host,
            event=events.AFTER_COMPACTION if event.compacted else event.kind,
            conversation=self.conversation,
            turn=event.turn,
            prompt=" ".join(prompt.lower().split()),
            outcome=outcome,
            tokens=estimated_tokens(context),
        )
        record(self.cache, entry)

    def start_worker_if_needed(self) -> None:
        """Start the worker for what this hook left, or what a killed worker did."""
        if "memories" in vars(self) and self.memories.is_behind and self.settings.index_memories:
            self.queue_job(CATCH_UP)
        is_frequent = self.event.kind in (events.BEFORE_TOOL, events.AFTER_TOOL)
        has_overdue = not is_frequent and self.journal.path and self.queue.has_overdue_jobs()
        if self._has_queued or has_overdue:
            start_worker(self.repository)


def start_worker(repository: Repository) -> None:
    jobs.start_server(jobs.AGENTS, "gitmem.agents.worker", repository.root)
