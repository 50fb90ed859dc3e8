"""Embed what a worktree lacks, most urgent first."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from gitmem.progress import Progress
from gitmem.vectors.choice import Choice
from gitmem.vectors.database import VectorsDamaged
from gitmem.vectors.embedders import Embedder
from gitmem.vectors.services import estimate, refusal
from gitmem.workspace import Workspace

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")
# The ledgers and stores of code and of memories can each be damaged.
_MAX_CURES = 4


def in_batches(
    items: Sequence[_Item], embedder: Embedder, progress: Progress
) -> Iterator[list[_Item]]:
    batch = []
    for done, item in enumerate(progress.track("vectors", items, len(items)), 1):
        batch.append(item)
        if len(batch) >= embedder.batch_size or done == len(items):
            yield batch
            batch = []


def agree_on_cost(
    workspace: Workspace, choice: Choice, texts: int, size: int, progress: Progress, *, agreed: bool
) -> None:
    if cost := estimate(choice, workspace.settings, texts, size):
        if not agreed:
            raise refusal(cost)
        progress.say(cost)


def despite_damage(action: Callable[[], _Answer]) -> _Answer:
    """Delete just the part that is damaged, and try again."""
    for _ in range(_MAX_CURES):
        try:
            return action()
        except VectorsDamaged as damage:
            damage.cure()
    return action()
