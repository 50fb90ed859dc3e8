"""Confirmations: the small files that say a shared memory still holds for the code of some day.

Each is a new file, so two branches that confirm one memory merge with no conflict. The catalog
applies them to that memory, and nothing else reads them.
"""

import re
from collections.abc import Sequence

from gitmem.memory.files import dates
from gitmem.memory.model import CONFIRMATION, Anchor, Memory

FOLDER = "notes/confirmed"
_MAX_STANDING = 50


def confirmation_of(
    memory: Memory, anchors: tuple[Anchor, ...], earlier: Sequence[Memory], own_id: str
) -> Memory:
    """Make a confirmation. It repeats none of the memory's words, which a purge must erase."""
    return Memory(
        id=own_id,
        kind=CONFIRMATION,
        text=f"Memory {memory.id} still holds.",
        created=dates.now(),
        anchors=anchors,
        supersedes=tuple(other.id for other in _standing(earlier)),
        extra=f"confirms: {memory.id}\n",
    )


def confirmed_id(memory: Memory) -> str:
    """Return the id of the memory that this one confirms, or "" if it is no confirmation."""
    named = re.search(r"""(?mi)^confirms: *["']?([\w.-]+)""", memory.extra)
    if memory.kind == CONFIRMATION and named:
        return named[1].lower()
    return ""


def confirmed(memory: Memory, confirmations: Sequence[Memory]) -> Memory:
    """Give a memory the anchors of its last confirmation. They are listed oldest first."""
    standing = _standing(confirmations)
    if not standing:
        return memory
    *others, last = standing
    rivals = tuple(anchor for other in others for anchor in other.anchors)
    return memory._replace(anchors=last.anchors, rival_anchors=rivals, confirmed=last.created[:10])


def _standing(confirmations: Sequence[Memory]) -> list[Memory]:
    """Keep those that no other supersedes. A merge leaves one from each branch."""
    superseded = {older for each in confirmations for older in each.supersedes}
    return [each for each in confirmations if each.id not in superseded][-_MAX_STANDING:]
