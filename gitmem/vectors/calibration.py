"""Measure what a model's cosines mean: some spread over 0 to 0.6, others over 0.7 to 0.9."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.log import tolerate
from gitmem.store.database import Busy
from gitmem.store.memo import Memo
from gitmem.vectors.models.embedders import Embedder
from gitmem.vectors.storage.store import VectorStore

_MIN_SPREAD = 0.02
# Each answers its own question and none of the others.
_PROBES = (
    (
        "how do we retry a failed upload",
        "send_with_backoff def send_with_backoff(file, attempts=3): Try the transfer again after "
        "an error, waiting longer each time.",
    ),
    (
        "where are passwords checked",
        "verify_login def verify_login(user, secret): Compare the hash of the password with the "
        "stored one.",
    ),
    (
        "why did we choose Postgres",
        "We moved the orders to PostgreSQL because MySQL locked the table during migrations.",
    ),
    (
        "parse command line options",
        "func readFlags(args []string) (Config, error) { // readFlags turns the program's "
        "arguments into a Config",
    ),
    ("dates shown in the wrong time zone", "Convert timestamps to local time before display"),
    (
        "remove old entries from the cache",
        "LruMap.evict evict() { while (this.size > this.limit) this.delete(this.oldest()) }",
    ),
    (
        "make a picture smaller",
        "Thumbnails The resize step scales each image down to fit 200 pixels, keeping its shape.",
    ),
    (
        "how is sales tax calculated",
        "Invoice.total def total(self): return self.net + round(self.net * self.vat_rate, 2)",
    ),
)


class Scale(NamedTuple):
    """The typical cosine of unrelated texts, and of a question and its answer."""

    unrelated: float
    related: float


_SCALE = Memo("scale", Scale._make)


def measure_scale(stores: Sequence[VectorStore], embedder: Embedder) -> Scale:
    """Return a model's scale. It is measured once, and kept in each store: a hook opens one."""
    known = [_SCALE.get(store.db) for store in stores]
    scale = next(filter(None, known), None) or _measure(embedder)
    for store, own in zip(stores, known, strict=True):
        if not own:
            with (
                tolerate("keeping a model's scale", OSError),
                contextlib.suppress(Busy),
                store.db.transaction(wait=False),
            ):
                _SCALE.put(store.db, value=scale)
    return scale


def _measure(embedder: Embedder) -> Scale:
    import numpy as np

    from gitmem.vectors.models.quantize import unit

    questions, answers = zip(*_PROBES, strict=True)
    question_vectors = unit(embedder.embed(questions, as_queries=True))
    answer_vectors = unit(embedder.embed(answers))
    cosines = question_vectors @ answer_vectors.T
    is_own_answer = np.eye(len(_PROBES), dtype=bool)
    unrelated = float(cosines[~is_own_answer].mean())
    related = max(float(cosines.diagonal().mean()), unrelated + _MIN_SPREAD)
    return Scale(round(unrelated, 4), round(related, 4))
