"""Write and search the faiss files. A vector's id there is the start of its text's key."""

import mmap
import os
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import faiss
import numpy as np

from gitmem.vectors.database import VectorsDamaged
from gitmem.vectors.numbers import Floats, unpacked

_ID_BYTES = 7
_CHUNK = 8192
# The range of a dimension must not be empty, even in a file of one vector.
_MARGIN = 1e-4


class FaissFile(NamedTuple):
    name: str
    vectors: int
    crc: int


def write_file(
    folder: str, kind: str, keys: Sequence[bytes], vectors: Sequence[bytes]
) -> FaissFile:
    """Under a new name each time: a reader may have the old file mapped."""
    faiss.omp_set_num_threads(1)
    starts = range(0, len(keys), _CHUNK)
    bounds = []
    for start in starts:
        chunk = unpacked(vectors[start : start + _CHUNK])
        bounds += [chunk.min(axis=0) - _MARGIN, chunk.max(axis=0) + _MARGIN]
    codes = faiss.IndexScalarQuantizer(
        len(vectors[0]), faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
    )
    index = faiss.IndexIDMap(codes)
    index.train(np.stack(bounds))
    ids = np.array([int.from_bytes(key[:_ID_BYTES]) for key in keys], np.int64)
    for start in starts:
        index.add_with_ids(unpacked(vectors[start : start + _CHUNK]), ids[start : start + _CHUNK])
    data, name = faiss.serialize_index(index).tobytes(), f"{kind}-{os.urandom(6).hex()}.faiss"
    draft = os.path.join(folder, f"{name}.draft")
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, os.path.join(folder, name))
    return FaissFile(name, len(keys), zlib.crc32(data))


def open_file(folder: str, file: FaissFile) -> Any:
    """It is checked first: faiss trusts what it maps, and a short file would kill the process."""
    path = os.path.join(folder, file.name)
    try:
        with open(path, "rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if zlib.crc32(data) != file.crc:
                raise ValueError("it fails its checksum")
            if os.name == "nt" or not path.isascii():  # it could not be deleted, or not opened
                return faiss.deserialize_index(np.frombuffer(data[:], np.uint8))
        return faiss.read_index(path, faiss.IO_FLAG_MMAP_IFC | faiss.IO_FLAG_READ_ONLY)
    except (FileNotFoundError, ValueError, RuntimeError) as error:
        raise VectorsDamaged(folder, f"{file.name}: {error}") from error


def search(index: Any, query: Floats, limit: int) -> list[tuple[float, bytes]]:
    """Rough cosines, each with the start of a key."""
    faiss.omp_set_num_threads(1)
    scores, ids = index.search(query[None], min(limit, index.ntotal))
    pairs = zip(scores[0].tolist(), ids[0].tolist(), strict=True)
    return [(score, number.to_bytes(_ID_BYTES)) for score, number in pairs if number >= 0]
