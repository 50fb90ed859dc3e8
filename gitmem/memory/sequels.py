"""Go back from "yes, do it" to the turn that it answers, which has the reason."""

from typing import Protocol

from gitmem.memory.files import dates
from gitmem.memory.model import FOLLOW_UP, QA, StoredMemory
from gitmem.memory.query import Query

_NEIGHBOURS = 8


class Select(Protocol):
    def __call__(self, query: Query, *, limit: int) -> list[StoredMemory]:
        """Load the newest live memories that match a query."""


def question_of(stored: StoredMemory) -> str:
    question, _ = stored.memory.exchange or ("", "")
    return question


def opening_turn(select: Select, stored: StoredMemory) -> StoredMemory:
    """Return the turn that one replies to, or else that one itself."""
    memory = stored.memory
    subject, is_reply, _ = question_of(stored).partition(FOLLOW_UP)
    if is_reply:
        until = dates.seconds(memory.created)
        before = Query(kinds=[QA], conversation=memory.conversation, until=until)
        for turn in select(before, limit=_NEIGHBOURS):
            if question_of(turn) == subject:
                return turn
    return stored
