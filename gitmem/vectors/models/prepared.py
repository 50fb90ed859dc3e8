"""Keep track of the local models that are ready on this machine. Finding one reads one file."""

import json
import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from gitmem.settings import Settings
from gitmem.store.digest import digest, to_json
from gitmem.store.files import write_durably
from gitmem.store.folders import _user_folder
from gitmem.vectors.models.choice import DEFAULT_MODEL, Choice, Prefixes, chosen_embedder

# Raise this when the same files would be described or converted otherwise.
_VERSION = 1
MAX_TOKENS = 256
# The default is pinned, so its vectors have a name before it is downloaded.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_MEGABYTES = {
    DEFAULT_MODEL: 24,
    "cross-encoder/ms-marco-MiniLM-L6-v2": 92,
    "intfloat/e5-small-v2": 134,
    "sentence-transformers/all-MiniLM-L6-v2": 91,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": 480,
}


Pooling = Literal["mean", "cls", "max", "last"]


class LocalModel(NamedTuple):
    """A local model's files, and how it is meant to be used."""

    # The starts of the SHA-256 of the weights as published, and of the tokenizer.
    checksums: str
    dimensions: int
    pooling: Pooling = "mean"
    max_tokens: int = MAX_TOKENS
    query_prefix: str = ""
    passage_prefix: str = ""
    # The paths of the ONNX file and of tokenizer.json.
    graph: str = ""
    tokenizer: str = ""

    def with_settings(self, choice: Choice) -> "LocalModel":
        """Return this model with the user's own prefixes and number of dimensions."""
        prefixes = Prefixes(self.query_prefix, self.passage_prefix).with_settings(choice)
        return self._replace(
            dimensions=min(choice.dimensions or self.dimensions, self.dimensions),
            query_prefix=prefixes.query,
            passage_prefix=prefixes.passage,
        )


DEFAULT = LocalModel("afdb6f1a0e45b715.da0e7993", 384)


def models_folder() -> str:
    return os.path.join(_user_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache"), "models")


def prepared_folder(choice: Choice) -> str:
    """Return the folder for a model's description, and for its weights if they were converted."""
    return os.path.join(models_folder(), digest(_VERSION, choice.model, choice.is_reranker))


def find_model(choice: Choice) -> LocalModel | None:
    """Return the prepared model. None if there is none, or if one of its files has changed."""
    try:
        with open(os.path.join(prepared_folder(choice), "model.json"), "rb") as file:
            fields, stamps = json.load(file)
        if _stamps(stamps) != stamps:
            return None
        return LocalModel(*fields).with_settings(choice)
    except (OSError, ValueError, TypeError):
        return None


def ready_local_embedder(settings: Settings) -> Choice | None:
    """Return the chosen embedder if it can run with no network, as an agent's hook needs."""
    choice = chosen_embedder(settings)
    if choice and choice.is_local and find_model(choice):
        return choice
    return None


def save_model(choice: Choice, model: LocalModel, files: Iterable[str]) -> None:
    """Record a model as prepared, for as long as these files stay as they are."""
    data = to_json([model, _stamps(files)]).encode()
    write_durably(os.path.join(prepared_folder(choice), "model.json"), data, private=False)


def _stamps(paths: Iterable[str]) -> dict[str, list[int] | None]:
    """Map each path to its size and time of change, or to None if there is no such file."""
    stamps: dict[str, list[int] | None] = {}
    for path in paths:
        stamps[path] = None
        if os.path.exists(path):
            status = os.stat(path)
            stamps[path] = [status.st_size, status.st_mtime_ns]
    return stamps


def read_json(folder: str, name: str) -> Any:
    """Read one of a model's JSON files. Returns {} if the model has no such file."""
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return json.load(file)
    except FileNotFoundError:
        return {}


def hub_folder(name: str) -> str:
    """Return where huggingface_hub keeps a model. Importing it to ask would slow a search."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.join("~", ".cache")
    home = os.environ.get("HF_HOME") or os.path.join(cache, "huggingface")
    hub = os.path.expanduser(os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub"))
    return os.path.join(hub, "--".join(["models", *name.split("/")]))


def announcement(choice: Choice) -> str | None:
    """Return what to tell the user first, if this model will have to be downloaded."""
    import glob

    if not choice.is_local or os.path.isabs(choice.model) or find_model(choice):
        return None
    folder = hub_folder(choice.model)
    weights = ("onnx/model*.onnx", "model.onnx", "model.safetensors")
    if any(glob.glob(f"snapshots/*/{name}", root_dir=folder) for name in weights):
        return None
    size = "size not known yet"
    if choice.model in _MEGABYTES:
        size = f"{_MEGABYTES[choice.model]} MB"
    purpose = "rerank results" if choice.is_reranker else "search by meaning"
    return (
        f"downloading {choice.model} ({size}) from Hugging Face to {os.path.dirname(folder)}, to "
        f'{purpose}; {choice.table}.provider = "none" in your settings turns this off'
    )
