"""Load the chosen embedder, and name the vectors that it makes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from gitmem.progress import Progress
from gitmem.store.digest import to_json
from gitmem.vectors.models.choice import DEFAULT_MODEL, Choice, require_readable_settings
from gitmem.vectors.models.prepared import DEFAULT, LocalModel, find_model
from gitmem.vectors.models.requirements import import_packages
from gitmem.vectors.models.services import prefixes_of, public_address
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.vectors.models.quantize import Floats


class Embedder(Protocol):
    # How many texts are worth handing over at once.
    batch_size: int

    def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> Floats:
        """Return a row for each text, or raise ModelError."""


def identity_of(choice: Choice) -> str | None:
    """Name all that a vector depends on besides its text. None until a model's files are known.

    Stores and packs are keyed by this string, so its form must not change.
    """
    if not choice.is_local:
        size = choice.dimensions or "full"
        prefixes = to_json(prefixes_of(choice))
        return f"{choice.provider} {public_address(choice)} {choice.model} {size} {prefixes}"
    if choice.model == DEFAULT_MODEL:
        return _local_identity(DEFAULT.with_settings(choice))
    if model := find_model(choice):
        return _local_identity(model)
    return None


def _local_identity(model: LocalModel) -> str:
    prefixes = to_json([model.query_prefix, model.passage_prefix])
    shape = f"{model.dimensions} {model.pooling} {model.max_tokens}"
    return f"local {model.checksums} {shape} {prefixes}"


def is_local_identity(identity: str) -> bool:
    return identity.startswith("local ")


def is_ready(choice: Choice) -> bool:
    """Whether it can be used with no download or conversion."""
    return not choice.is_local or find_model(choice) is not None


def load_embedder(
    workspace: Workspace,
    choice: Choice,
    progress: Progress | None = None,
    *,
    is_patient: bool = True,
    on_all_cores: bool = False,
) -> Embedder:
    """Load a model, after downloading it if need be.

    Unless `is_patient`, a hosted one gets a single, short try at each request.
    """
    require_readable_settings(workspace.settings)
    import_packages(choice)
    if not choice.is_local:
        from gitmem.vectors.models.hosted import HostedModel

        return HostedModel(workspace, choice, progress or Progress(), is_patient=is_patient)
    from gitmem.vectors.models.local import LocalEmbedder

    model = find_model(choice)
    if model is None:
        from gitmem.vectors.models.preparing import prepare

        model = prepare(choice)
    threads = _count_cores() if on_all_cores else 1
    return LocalEmbedder(model, threads)


def _count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
