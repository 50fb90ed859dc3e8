"""Embed given texts into the shared store, as a pack does, with the steps that `work` shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from gitmem.errors import GitmemError
from gitmem.progress import Progress
from gitmem.vectors.database import VectorsDamaged
from gitmem.vectors.models.choice import Choice, chosen_embedder
from gitmem.vectors.models.embedders import Embedder, identity_of, is_ready, load_embedder
from gitmem.vectors.models.requirements import NO_RUNTIME, lacks_runtime_by_design
from gitmem.vectors.models.services import NeedsAgreement, describe_cost
from gitmem.vectors.notices import announce
from gitmem.vectors.storage.store import shared_store, text_key
from gitmem.workspace import Workspace

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")
# The record maps and stores of code and of memories can each be damaged.
_MAX_RETRIES = 4


def in_batches(
    items: Sequence[_Item], embedder: Embedder, progress: Progress
) -> Iterator[list[_Item]]:
    """Split items into batches of the embedder's size, and show the progress through them."""
    batch = []
    for done, item in enumerate(progress.track("vectors", items, len(items)), 1):
        batch.append(item)
        if len(batch) >= embedder.batch_size or done == len(items):
            yield batch
            batch = []


def agree_on_cost(
    workspace: Workspace, choice: Choice, texts: int, size: int, progress: Progress, *, agreed: bool
) -> None:
    """State the cost of a large paid run, or raise NeedsAgreement unless the user has `agreed`."""
    cost = describe_cost(choice, workspace.settings, texts, size)
    if cost is None:
        return
    if not agreed:
        raise NeedsAgreement(f"{cost}; `gitmem index --embed --yes` agrees to it")
    progress.say(cost)


def retry_after_damage(action: Callable[[], _Answer]) -> _Answer:
    """Run an action. If it meets damage, delete just that part and try again."""
    for _ in range(_MAX_RETRIES):
        try:
            return action()
        except VectorsDamaged as damage:
            damage.discard()
    return action()


def model_identity(workspace: Workspace, progress: Progress | None = None) -> str | None:
    """Name the chosen model and all else that its vectors depend on. None with embeddings off.

    A local model other than the default is named by its files' checksums, so it is None too until
    they are here. With `progress`, they are downloaded for that.
    """
    choice = chosen_embedder(workspace.settings)
    if choice is None:
        return None
    if progress and not identity_of(choice):
        _announce_and_load(workspace, choice, progress)
    return identity_of(choice)


def identity_to_embed_with(workspace: Workspace, progress: Progress) -> str | None:
    """Return `model_identity`, but say so and return None in an install that has no runtime."""
    choice = chosen_embedder(workspace.settings)
    if choice and lacks_runtime_by_design(choice):
        progress.say(f"vectors are left out: {NO_RUNTIME}")
        return None
    return model_identity(workspace, progress)


def embed_texts(
    workspace: Workspace, texts: Iterable[str], progress: Progress, *, agreed: bool = False
) -> int:
    """Embed the texts that the shared store lacks, on all cores. Returns how many that was."""
    choice = chosen_embedder(workspace.settings)
    identity = model_identity(workspace, progress)
    if not (choice and identity):
        raise GitmemError(
            'embeddings are off; unset GITMEM_EMBEDDER, or set embeddings.provider to "local"'
        )
    by_key = {text_key(text): text for text in texts if text.strip()}
    with workspace.cache.taking_over("vectors"), shared_store(workspace.cache, identity) as store:
        stored = store.stored_among(list(by_key))
        missing = [text for key, text in by_key.items() if key not in stored]
        if missing:
            size = sum(len(text.encode(errors="replace")) for text in missing)
            agree_on_cost(workspace, choice, len(missing), size, progress, agreed=agreed)
            embedder = _announce_and_load(workspace, choice, progress)
            for batch in in_batches(missing, embedder, progress):
                store.embed(embedder, batch)
        return len(missing)


def _announce_and_load(workspace: Workspace, choice: Choice, progress: Progress) -> Embedder:
    if not is_ready(choice):
        announce(choice, progress)
    return load_embedder(workspace, choice, progress, on_all_cores=True)
