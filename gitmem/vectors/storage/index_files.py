"""Write, check and search the index files. A vector's id there is the start of its text's key."""

from __future__ import annotations

import io
import mmap
import os
import zlib
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from gitmem.log import tolerate
from gitmem.store.files import write_atomically
from gitmem.vectors.database import VectorsDamaged
from gitmem.vectors.models.quantize import Floats, Ids
from gitmem.vectors.storage.record_map import IndexFile

if TYPE_CHECKING:
    from gitmem.vectors.storage.faiss_index import FaissIndex

Index: TypeAlias = "FaissIndex | NumpyIndex"
_ID_BYTES = 7


class NumpyIndex:
    """Finds the nearest vectors with numpy alone, where faiss cannot be had."""

    suffix = ".npy"

    def __init__(self, path: str) -> None:
        # Windows could not delete a file that is mapped.
        self._rows = np.load(path, mmap_mode=None if os.name == "nt" else "r")
        self.size = len(self._rows)

    @staticmethod
    def serialise(ids: Ids, vectors: Sequence[bytes]) -> bytes:
        codes = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
        fields = [("id", np.int64), ("length", np.float32), ("codes", np.int8, codes.shape[1:])]
        rows = np.empty(len(ids), np.dtype(fields))
        rows["id"] = ids
        rows["codes"] = codes
        rows["length"] = np.sqrt(np.einsum("ij,ij->i", codes, codes, dtype=np.float32))
        file = io.BytesIO()
        np.save(file, rows)
        return file.getvalue()

    def search(self, query: Floats, limit: int) -> tuple[Floats, Ids]:
        # Unlike `@`, einsum makes no copy of all the codes as floats.
        scores = np.einsum("ij,j->i", self._rows["codes"], query) / self._rows["length"]
        best = np.argsort(-scores)[:limit]
        return scores[best], self._rows["id"][best]


@cache
def _best_format() -> type[Index]:
    """Choose faiss, which is faster, wherever it is installed and loads."""
    if find_spec("faiss"):
        with tolerate("importing faiss", Exception):
            from gitmem.vectors.storage.faiss_index import FaissIndex

            return FaissIndex
    return NumpyIndex


def write_file(
    folder: str, kind: str, keys: Sequence[bytes], vectors: Sequence[bytes], *, by_numpy: bool
) -> IndexFile:
    """Write an index file, under a new name each time: a reader may have the old one mapped."""
    ids = np.array([int.from_bytes(key[:_ID_BYTES]) for key in keys], np.int64)
    writer = NumpyIndex if by_numpy else _best_format()
    data = writer.serialise(ids, vectors)
    name = f"{kind}-{os.urandom(6).hex()}{writer.suffix}"
    write_atomically(os.path.join(folder, name), data)
    return IndexFile(name, len(keys), zlib.crc32(data))


def open_file(folder: str, file: IndexFile) -> Index:
    """Check a file and open it. faiss trusts what it maps: a short one would kill the process."""
    path = os.path.join(folder, file.name)
    # Every install reads numpy's files, so two that share a clone do not rewrite each other's.
    reader = NumpyIndex if path.endswith(NumpyIndex.suffix) else _best_format()
    try:
        if not path.endswith(reader.suffix):
            raise ValueError("only faiss reads it, which this install lacks")
        with open(path, "rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if zlib.crc32(data) != file.crc:
                raise ValueError("it fails its checksum")
        return reader(path)
    except (FileNotFoundError, ValueError, RuntimeError) as error:
        raise VectorsDamaged(folder, f"{file.name}: {error}") from error


def search(index: Index, query: Floats, limit: int) -> list[tuple[float, bytes]]:
    """Return rough cosines, each with the start of a key."""
    scores, ids = index.search(query, limit)
    pairs = zip(scores.tolist(), ids.tolist(), strict=True)
    return [(score, number.to_bytes(_ID_BYTES)) for score, number in pairs if number >= 0]
