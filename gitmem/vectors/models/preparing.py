"""Make a local model ready: download it, read how it is meant to be used, and try it."""

import hashlib
import os
from typing import Any

from gitmem.store.locks import file_lock
from gitmem.store.users.identity import acting_for
from gitmem.vectors.models.choice import DEFAULT_MODEL, Choice, ModelError, Prefixes, usual_prefixes
from gitmem.vectors.models.downloading import (
    CHECKPOINT,
    CONFIG,
    SETTINGS_FILES,
    TOKENIZER,
    download,
    find_weights,
)
from gitmem.vectors.models.local import load_network
from gitmem.vectors.models.prepared import (
    DEFAULT,
    MAX_TOKENS,
    LocalModel,
    Pooling,
    find_model,
    hub_folder,
    models_folder,
    prepared_folder,
    read_json,
    save_model,
)
from gitmem.vectors.models.requirements import describe_import_failure

# With the name that sentence-transformers has for each.
_POOLINGS: dict[Pooling, str] = {
    "cls": "cls_token",
    "mean": "mean_tokens",
    "max": "max_tokens",
    "last": "lasttoken",
}
_CLS_FAMILIES = ("bge-", "arctic-embed", "mxbai-embed")
_KNOWN_STEPS = ("Transformer", "Pooling", "Normalize")
# A cross-encoder gives one or two logits, and an embedding model hundreds of numbers.
_MAX_LOGITS = 2


def prepare(choice: Choice) -> LocalModel:
    """Return the chosen model, after whatever download and conversion it needs."""
    if model := find_model(choice):
        return model
    with acting_for(models_folder()):  # root's downloads are not the clone's owner's
        return _download_and_prepare(choice)


def _download_and_prepare(choice: Choice) -> LocalModel:
    folder = choice.model
    if not os.path.isabs(folder):
        folder = download(choice)
    if not os.path.isdir(folder):
        raise ModelError(f"the model's folder {folder} does not exist; correct its path")
    try:
        os.makedirs(prepared_folder(choice), exist_ok=True)
        with file_lock(os.path.join(prepared_folder(choice), "lock")):
            # Another process may have done it while this one waited.
            return find_model(choice) or _prepare_folder(choice, folder).with_settings(choice)
    except KeyError as error:
        raise ModelError(f"cannot use the model in {folder}: it lacks {error}") from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(f"cannot use the model in {folder}: {error}") from error


def _prepare_folder(choice: Choice, folder: str) -> LocalModel:
    weights_name = find_weights(folder)
    tokenizer = os.path.join(folder, TOKENIZER)
    if not weights_name or not os.path.isfile(tokenizer):
        raise ModelError(
            f"{choice.model} lacks a tokenizer.json, or weights as ONNX or as a BERT or RoBERTa "
            "checkpoint in safetensors; choose an ONNX export of it"
        )
    weights = os.path.join(folder, weights_name)
    weight_files = [path for path in (weights, f"{weights}_data") if os.path.exists(path)]
    checksums = f"{_checksum(weight_files)[:16]}.{_checksum([tokenizer])[:8]}"
    if choice.model == DEFAULT_MODEL and checksums != DEFAULT.checksums:
        raise ModelError(
            f"the download of {choice.model} is damaged; delete {hub_folder(DEFAULT_MODEL)}"
        )
    config = read_json(folder, CONFIG)
    graph = weights
    if weights_name == CHECKPOINT:
        graph = os.path.join(prepared_folder(choice), "model.onnx")
        weight_files += _convert(choice, weights, config, graph)
    names = _names_of(folder, config)
    prefixes = _read_prefixes(folder, names)
    model = LocalModel(
        checksums=checksums,
        dimensions=0,
        pooling=_read_pooling(folder, names),
        max_tokens=_read_max_tokens(folder, config),
        query_prefix=prefixes.query,
        passage_prefix=prefixes.passage,
        graph=graph,
        tokenizer=tokenizer,
    )
    model = model._replace(dimensions=_measure_width(choice, model))
    settings_files = [os.path.join(folder, name) for name in SETTINGS_FILES]
    save_model(choice, model, weight_files + settings_files)
    return model


def _convert(choice: Choice, checkpoint: str, config: Any, graph: str) -> list[str]:
    try:
        from gitmem.vectors.models.conversion import convert
    except (ImportError, OSError) as error:
        # A plain ModelError is stored, so it reaches the user even from the background.
        raise ModelError(str(describe_import_failure("onnx or safetensors", error))) from error
    return convert(checkpoint, config, graph, classifies=choice.is_reranker)


def _checksum(paths: list[str]) -> str:
    checksum = hashlib.sha256()
    for path in paths:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                checksum.update(block)
    return checksum.hexdigest()


def _names_of(folder: str, config: Any) -> str:
    """Join the names that may tell a model's family.

    A folder can be called anything, so the model's own record of its name counts too.
    """
    folder_name = os.path.basename(folder)
    if "models--" in folder:  # it is in the hub's cache
        folder_name = folder.replace("--", "/")
    return f"{folder_name}/{config.get('_name_or_path', '')}"


def _read_pooling(folder: str, names: str) -> Pooling:
    for step in read_json(folder, "modules.json"):
        kind = step["type"].rpartition(".")[2]
        if kind not in _KNOWN_STEPS:
            raise ValueError(f"its {kind} step is not supported; choose another model")
    config = read_json(folder, "1_Pooling/config.json")
    for pooling, key in _POOLINGS.items():
        if config.get(f"pooling_mode_{key}") or config.get("pooling_mode") in (pooling, key):
            return pooling
    # ONNX exports often leave that file out.
    if any(family in names.lower() for family in _CLS_FAMILIES):
        return "cls"
    return "mean"


def _read_max_tokens(folder: str, config: Any) -> int:
    """Read how many tokens the model takes.

    The tokenizer's own limit is not asked: it is whatever its last user left in the file.
    """
    stated = read_json(folder, "sentence_bert_config.json").get("max_seq_length") or MAX_TOKENS
    positions = config.get("max_position_embeddings", MAX_TOKENS + 2) - 2
    return int(min(MAX_TOKENS, stated, positions))


def _read_prefixes(folder: str, names: str) -> Prefixes:
    prompts = read_json(folder, "config_sentence_transformers.json").get("prompts") or {}
    query = prompts.get("query") or ""
    passage = prompts.get("passage") or prompts.get("document") or ""
    if query or passage:
        return Prefixes(query, passage)
    return usual_prefixes(names)


def _measure_width(choice: Choice, model: LocalModel) -> int:
    """Run the model once, and return how many numbers it gives for a text."""
    (vector,) = load_network(model).run_each(["a first try"])
    width = len(vector)
    remedy = f"choose another as {choice.table}.model"
    if choice.is_reranker and width > _MAX_LOGITS:
        raise ModelError(f"{choice.model} is not a cross-encoder; {remedy}")
    if not choice.is_reranker and width <= _MAX_LOGITS:
        raise ModelError(f"{choice.model} is not an embedding model; {remedy}")
    return width
