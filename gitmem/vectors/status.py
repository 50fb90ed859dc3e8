"""Report the state of the vectors, for `status` and `doctor`. Nothing here downloads or embeds."""

import time
from collections.abc import Iterator
from typing import Literal, TypedDict

from gitmem.errors import GitmemError
from gitmem.log import log_failure
from gitmem.vectors.database import VectorsDamaged
from gitmem.vectors.models.choice import (
    Choice,
    chosen_embedder,
    chosen_reranker,
    require_readable_settings,
)
from gitmem.vectors.models.embedders import is_ready
from gitmem.vectors.models.requirements import (
    NO_RUNTIME,
    check_usable,
    import_packages,
    lacks_runtime_by_design,
)
from gitmem.vectors.models.services import tokens_used
from gitmem.vectors.notices import Notices
from gitmem.vectors.storage.exclusions import Exclusions
from gitmem.vectors.storage.opening import existing_collections
from gitmem.workspace import Workspace

State = Literal["off", "waiting", "failed", "complete", "filling", "behind"]


class Coverage(TypedDict):
    # Records that have a vector, of those that should.
    embedded: int
    total: int


class VectorStatus(TypedDict):
    state: State
    provider: str | None
    model: str | None
    coverage: dict[str, Coverage]
    problem: str | None
    reranker: str | None
    # By hosted model.
    tokens: dict[str, int]


def vector_status(workspace: Workspace) -> VectorStatus:
    choice = chosen_embedder(workspace.settings)
    reranker = chosen_reranker(workspace.settings)
    coverage: dict[str, Coverage] = {}
    tokens: dict[str, int] = {}
    is_complete = False
    problem = None
    try:
        if choice:
            coverage, is_complete = _coverage(workspace, choice)
        tokens = tokens_used(workspace.cache)
    except (VectorsDamaged, OSError) as error:
        log_failure("reading the state of the vectors", error)
        problem = f"their state cannot be read ({error}); run `gitmem index --embed`"
    if choice:
        # Loading the runtime is slow, so it is tried only where it may be why there are no vectors.
        is_empty = not any(counts["embedded"] for counts in coverage.values())
        problem = _problem(workspace, choice, loads=choice.is_local and is_empty) or problem
    return VectorStatus(
        state=_state(workspace, choice, is_complete, problem),
        provider=choice.provider if choice else None,
        model=choice.model if choice else None,
        coverage=coverage,
        problem=problem,
        reranker=reranker.model if reranker else None,
        tokens=tokens,
    )


def _coverage(workspace: Workspace, choice: Choice) -> tuple[dict[str, Coverage], bool]:
    """Count the vectors of each kind, and say whether all are there."""
    with existing_collections(workspace, choice, can_write=False) as collections:
        if not collections:
            return {}, False
        coverage: dict[str, Coverage] = {}
        for collection in collections:
            for kind in collection.kinds:
                counts = collection.counts(kind)
                if counts.total:
                    coverage[kind] = Coverage(embedded=counts.embedded, total=counts.total)
        return coverage, all(collection.is_complete for collection in collections)


def _state(
    workspace: Workspace, choice: Choice | None, is_complete: bool, problem: str | None
) -> State:
    if choice is None or lacks_runtime_by_design(choice):
        return "off"
    if problem and Notices(workspace, choice).state.needs_agreement:
        return "waiting"
    if problem:
        return "failed"
    if is_complete and is_ready(choice):
        return "complete"
    if workspace.cache.is_locked("vectors"):
        return "filling"
    return "behind"


def _problem(workspace: Workspace, choice: Choice, *, loads: bool) -> str | None:
    """Say why a model cannot be used, if so. With `loads`, its packages are imported too."""
    try:
        require_readable_settings(workspace.settings)
        Exclusions(workspace)
        check_usable(choice)
        if loads:
            import_packages(choice)
    except GitmemError as error:
        return workspace.redacted(str(error))
    return Notices(workspace, choice).state.cause or None


def check_vectors(workspace: Workspace) -> Iterator[tuple[str, bool, str]]:
    """Yield each check's name, whether it passed, and why."""
    if choice := chosen_embedder(workspace.settings):
        yield "vectors", *_examine(workspace, choice)
    else:
        yield "vectors", True, "off, so search goes by keywords"
    if choice := chosen_reranker(workspace.settings):
        yield "reranker", *_examine(workspace, choice)


def _examine(workspace: Workspace, choice: Choice) -> tuple[bool, str]:
    """Return whether a model and its vectors are sound, and a line that says why."""
    if lacks_runtime_by_design(choice):
        return True, f"off, so search goes by keywords: {NO_RUNTIME}"
    if problem := _problem(workspace, choice, loads=True):
        state = Notices(workspace, choice).state
        if state.failed_recently and not state.needs_agreement:
            when = time.strftime("%H:%M", time.localtime(state.retry_at))
            problem += f". It is tried again after {when}, or at once by `gitmem index --embed`"
        return False, problem
    if not is_ready(choice):
        return True, f"{choice.model} is not ready yet; the next search or index sees to it"
    if not choice.is_reranker:
        try:
            with existing_collections(workspace, choice, can_write=False) as collections:
                for collection in collections:
                    collection.verify()
        except VectorsDamaged as damage:
            return False, f"damaged ({damage}); `gitmem index --embed` rebuilds it"
        except OSError as error:
            return False, str(error)
    return True, f"{choice.model} is ready"
