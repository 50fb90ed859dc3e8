"""Captured turns, grouped into conversations, and what can be found in one."""

from typing import NamedTuple

from gitmem.memory.decisions import DECISION, LESSON
from gitmem.memory.files.dates import seconds
from gitmem.memory.model import CAPTURE, LIVE, PRIVATE, QA, Memory, StoredMemory
from gitmem.memory.query import Order, Query
from gitmem.memory.store import MemoryStore
from gitmem.store.digest import digest

KINDS = (DECISION, LESSON)


class Finding(NamedTuple):
    """A decision or a lesson that a conversation holds."""

    kind: str
    text: str
    # The ids of the turns that say it. The first says the most.
    sources: tuple[str, ...]
    # Targets among the sources' anchors. If there are none, the text and the turns decide.
    about: tuple[str, ...] = ()


class Conversation(NamedTuple):
    label: str
    # Oldest first.
    turns: list[StoredMemory]

    @property
    def key(self) -> str:
        return digest(self.label)

    @property
    def ended(self) -> float:
        return seconds(self.turns[-1].memory.created)


def version_mark(memory: Memory) -> str:
    """Hash a memory's id and length. A second answer changes the mark, and new anchors do not."""
    return digest(memory.id, len(memory.text))[:10]


def conversation_of(turn: Memory) -> str:
    """Return the label of a turn's conversation. A turn that names none is one by itself."""
    return turn.conversation or turn.id


def load_conversations(store: MemoryStore, only: str | None = None) -> list[Conversation]:
    """Return the captured conversations, the last to end first.

    Shared turns may be a stranger's, so they count only if `only` names them.
    """
    query = Query(status=LIVE, kinds=[QA], sources=[CAPTURE], has_problems=False)
    if only:
        query = query._replace(any_of=[Query(conversation=only), Query(ids=[only])])
    else:
        query = query._replace(scopes=[PRIVATE])
    turns_by_label: dict[str, list[StoredMemory]] = {}
    for stored in store.select(query, Order.OLDEST_FIRST):
        turns_by_label.setdefault(conversation_of(stored.memory), []).append(stored)
    conversations = [Conversation(label, turns) for label, turns in turns_by_label.items()]
    return sorted(conversations, key=lambda conversation: conversation.ended, reverse=True)
