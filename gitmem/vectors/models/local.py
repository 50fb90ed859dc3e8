"""Run an ONNX model on this machine.

A model loads from a copy of its graph that is made once. The copy is already optimised, and its
weights are mapped, not read. It gives the very numbers that the original does, and where it is
lacking or unreadable the original serves.
"""

import math
import os
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer, Truncation

from gitmem.log import log_failure, tolerate
from gitmem.store.digest import digest
from gitmem.vectors.models.choice import ModelError
from gitmem.vectors.models.prepared import LocalModel, Pooling, models_folder
from gitmem.vectors.models.quantize import Floats

# More than the model can read anyway. Tokenising a pasted log in full would only cost time.
_MAX_CHARACTERS = 8000
_TEXTS_A_THREAD = 64
# Raise this when the copy of a graph changes its form.
_COPY_VERSION = 1
_COPY_NAME = "model.onnx"
_LOG_FATAL_ONLY = 4
# A text to embed, or a query and a text for a cross-encoder.
_Input = str | tuple[str, str]


class LocalEmbedder:
    """Embeds texts with a local model, on so many threads."""

    def __init__(self, model: LocalModel, threads: int) -> None:
        self._model = model
        self._network = load_network(model)
        self._threads = threads
        self.batch_size = _TEXTS_A_THREAD * threads

    def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> Floats:
        prefix = self._model.query_prefix if as_queries else self._model.passage_prefix
        inputs = [prefix + text for text in texts]
        if self._threads == 1 or len(texts) == 1:
            return self._embed_share(inputs)
        # One share for each thread: handing over a short text costs a good part of embedding it.
        size = math.ceil(len(inputs) / self._threads)
        shares = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        with ThreadPoolExecutor(self._threads) as pool:
            return np.concatenate(list(pool.map(self._embed_share, shares)))

    def _embed_share(self, inputs: Sequence[str]) -> Floats:
        return np.stack(self._network.run_each(inputs))[:, : self._model.dimensions]


def cross_encode(model: LocalModel, query: str, texts: Sequence[str]) -> list[float]:
    """Score each text against the query, from 0 to 1."""
    margins = []
    for logits in load_network(model).run_each([(query, text) for text in texts]):
        if len(logits) == 1:
            margins.append(logits[0])
        else:
            margins.append(logits[-1] - logits[0])
    sigmoid = 0.5 + np.tanh(np.array(margins) / 2) / 2
    return [float(score) for score in sigmoid]


class Network:
    """A loaded tokenizer and graph.

    Each text runs alone: in an int8 model, a text's numbers depend on the rest of its batch.
    """

    def __init__(self, model: LocalModel) -> None:
        self._model = model
        try:
            self._tokenizer = load_tokenizer(model.tokenizer, model.max_tokens)
            self._session = _load_session(model)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise self._failure("loaded", error) from error
        self._input_names = [value.name for value in self._session.get_inputs()]
        output_names = [value.name for value in self._session.get_outputs()]
        self._output_name = output_names[0]
        if "sentence_embedding" in output_names:
            self._output_name = "sentence_embedding"

    def run_each(self, texts: Sequence[_Input]) -> list[Floats]:
        """Return the vector of each text, or a cross-encoder's logits for each pair of texts.

        Each step is done for all texts before the next, since a run empties the processor's caches.
        """
        try:
            inputs = [self._inputs_for(text) for text in texts]
            # The runtime is a little quicker on the length that it has just had.
            by_length = sorted(range(len(texts)), key=lambda at: inputs[at]["input_ids"].size)
            outputs = {at: self._session.run([self._output_name], inputs[at]) for at in by_length}
            # The one output, for a batch of one.
            rows = [np.asarray(outputs[at][0][0], np.float32) for at in range(len(texts))]
        except Exception as error:
            raise self._failure("run", error) from error
        return [_pool(row, self._model.pooling) for row in rows]

    def _inputs_for(self, text: _Input) -> dict[str, Any]:
        if isinstance(text, str):
            encoding = self._tokenizer.encode(_clean(text))
        else:
            encoding = self._tokenizer.encode(tuple(map(_clean, text)))
        ids = encoding.ids
        values = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": encoding.type_ids,
            "position_ids": range(len(ids)),
        }
        return {name: np.array([values[name]], np.int64) for name in self._input_names}

    def _failure(self, verb: str, error: Exception) -> ModelError:
        cause = " ".join(str(error).split())[:200]
        folder = os.path.dirname(self._model.tokenizer)
        return ModelError(f"the model in {folder} cannot be {verb} ({cause}); replace its files")


_cached_network = lru_cache(maxsize=3)(Network)


def load_network(model: LocalModel) -> Network:
    """Load a model once in a process, whatever prefixes and dimensions it is used with."""
    return _cached_network(model._replace(dimensions=0, query_prefix="", passage_prefix=""))


def load_tokenizer(path: str, max_tokens: int) -> Any:
    """Load a tokenizer.json, without the padding and the limit that its last user left in it."""
    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    return tokenizer.compile()


def _clean(text: str) -> str:
    """Cut a text and replace its surrogates, which the tokenizer rejects.

    They come from a path or an argument that is not UTF-8.
    """
    return text[:_MAX_CHARACTERS].encode(errors="replace").decode()


def _pool(tokens: Floats, pooling: Pooling) -> Floats:
    """Make one vector of the vectors of a text's tokens, unless the model has done so."""
    if tokens.ndim == 1:
        return tokens
    if pooling == "cls":
        return np.asarray(tokens[0])
    if pooling == "last":
        return np.asarray(tokens[-1])
    if pooling == "max":
        return np.asarray(tokens.max(axis=0))
    return np.asarray(tokens.mean(axis=0))


def _import_runtime() -> Any:
    # Its builds report to their maker unless this is set before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _load_session(model: LocalModel) -> Any:
    """Load the graph's optimised copy, which is made first if need be, or else the original."""
    if os.path.exists(f"{model.graph}_data"):  # its weights are mapped already
        return _open_session(model.graph)
    name = digest(_COPY_VERSION, model.checksums, os.path.basename(model.graph))
    folder = os.path.join(models_folder(), "quick", name, _import_runtime().__version__)
    if not os.path.isdir(folder):
        # What is wrong with the model itself shows when the original is loaded.
        with tolerate("copying a model for quick loading", Exception):
            _write_optimised_copy(model.graph, folder)
    copy = os.path.join(folder, _COPY_NAME)
    if os.path.exists(copy):
        try:
            return _open_session(copy, is_optimised=True)
        except Exception as error:  # onnxruntime's errors share no narrower base
            log_failure("loading a model's copy; the original is used", error)
            shutil.rmtree(folder, ignore_errors=True)
    return _open_session(model.graph)


def _write_optimised_copy(graph: str, folder: str) -> None:
    """Make `folder`, whole or not at all, and delete its siblings.

    Those are the copies for other releases of the runtime, and the drafts of killed processes.
    """
    parent, own_name = os.path.split(folder)
    os.makedirs(parent, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as draft:
        _open_session(graph, save_in=draft)
        for name in os.listdir(draft):
            with open(os.path.join(draft, name), "r+b") as file:
                os.fsync(file.fileno())
        os.rename(draft, folder)
    for name in os.listdir(parent):
        if name != own_name:
            shutil.rmtree(os.path.join(parent, name), ignore_errors=True)


def _open_session(graph: str, *, is_optimised: bool = False, save_in: str = "") -> Any:
    """Open a graph for one thread. With `save_in`, also write its optimised form to that folder."""
    runtime = _import_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = _LOG_FATAL_ONLY
    if is_optimised:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    else:
        # The one level above this is for convolutions, and ties a graph to one processor.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    if save_in:
        options.optimized_model_filepath = os.path.join(save_in, _COPY_NAME)
        entry = "session.optimized_model_external_initializers_file_name"
        options.add_session_config_entry(entry, f"{_COPY_NAME}_data")
    return runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
