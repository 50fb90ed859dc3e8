"""Read a pack from a path or an HTTPS URL, write one, and keep the last one for the next build."""

import contextlib
import os
import re
from typing import IO

from gitmem.errors import GitmemError
from gitmem.log import tolerate
from gitmem.packs.container import MAX_BYTES, Pack, Refused, check_size
from gitmem.progress import Progress
from gitmem.store.cache import Cache
from gitmem.store.files import remove_drafts, write_durably

_CHUNK_BYTES = 1 << 20


def open_pack(source: str, progress: Progress) -> Pack:
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source):
        from gitmem.packs.download import download

        data, name = download(source, progress)
        return Pack(data, name)
    try:
        with open(source, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(size, source)
            if size and file.seekable():
                return Pack(file.read(), source)
            return Pack(_read_pipe(file), source)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise GitmemError(f"cannot read {source}: {cause}; name a pack's file or URL") from error


def _read_pipe(file: IO[bytes]) -> bytes:
    """Read until the end, or until just past the largest pack, since a pipe has no size."""
    chunks = []
    size = 0
    while size <= MAX_BYTES and (chunk := file.read(_CHUNK_BYTES)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def check_destination(path: str) -> None:
    """Raise if a pack cannot be written there. This comes before the work, which may take long."""
    if not path or os.path.isdir(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise GitmemError(f"cannot write a pack to {path!r}; name a file")
    folder = os.path.dirname(os.path.abspath(path))
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise GitmemError(f"cannot write {path}: {folder} is not a writable folder")


def write_pack(pack: Pack, path: str) -> None:
    write_durably(os.path.abspath(path), pack.data, private=False)


def _last_pack_path(cache: Cache) -> str:
    return os.path.join(cache.current, "packs", "last")


def save_last_pack(pack: Pack, cache: Cache) -> None:
    """Keep a pack as the base of the next build. The caller holds the index lock."""
    remove_drafts(os.path.dirname(_last_pack_path(cache)))
    write_durably(_last_pack_path(cache), pack.data, private=False)


def discard_last_pack_with(part: str, cache: Cache) -> None:
    """Delete the last pack if it has this part. The caller holds the index lock."""
    pack = last_pack(cache)
    if pack and part in pack.versions:
        cache.discard(_last_pack_path(cache))


def last_pack(cache: Cache) -> Pack | None:
    """Return the pack that was last loaded or pushed here."""
    with (
        tolerate("reading the pack that was last loaded", OSError, Refused),
        contextlib.suppress(FileNotFoundError),
        open(_last_pack_path(cache), "rb") as file,
    ):
        return Pack(file.read(), "the pack that was last loaded")
    return None
