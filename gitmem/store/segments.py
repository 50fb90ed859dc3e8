"""Check tantivy's segment files against the checksums in their footers. Tantivy itself does not."""

import contextlib
import hashlib
import json
import os
import zlib

_FOOTER_MAGIC = (1337).to_bytes(4, "little")
_ID_LENGTH = 32
_PARTS = ("fast", "fieldnorm", "idx", "pos", "store", "term")


def verify(folder: str, *, everything: bool) -> None:
    """Raise ValueError, as tantivy does, if a segment fails its checksum.

    A segment never changes once it is listed. So unless `everything` is asked for, only a file
    that is newer than the list is read, and as a rule that is none.
    """
    listing = os.path.join(folder, "meta.json")
    with contextlib.suppress(FileNotFoundError):  # merged away or rebuilt meanwhile
        listed_at = os.stat(listing).st_mtime_ns
        suspects = set()
        for name in os.listdir(folder):
            if name.find(".") != _ID_LENGTH:
                continue
            if everything or os.stat(os.path.join(folder, name)).st_mtime_ns > listed_at:
                suspects.add(name)
        if not suspects:
            return
        for name in suspects & _live_files(listing):
            _verify_file(os.path.join(folder, name))


def identity(folder: str) -> bytes | None:
    """Name what an index holds, by its list of segments. Their ids are random, and never reused."""
    try:
        return hashlib.sha256(_read(os.path.join(folder, "meta.json"))).digest()
    except FileNotFoundError:  # it is being rebuilt
        return None


def _read(path: str) -> bytes:
    if os.path.isdir(path):
        raise ValueError(f"{os.path.basename(path)} is a folder")
    with open(path, "rb") as file:
        return file.read()


def _live_files(listing: str) -> set[str]:
    """Name the files of the listed segments. A writer may be halfway through any other."""
    listed = json.loads(_read(listing))
    files = []
    try:
        for segment in listed["segments"]:
            name = segment["segment_id"].replace("-", "")
            files += [f"{name}.{part}" for part in _PARTS]
            if deletes := segment["deletes"]:
                files.append(f"{name}.{deletes['opstamp']}.del")
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("meta.json is garbled") from error
    return set(files)


def _verify_file(path: str) -> None:
    """Check a file, which ends in a JSON footer, the footer's length and a magic number."""
    data = memoryview(_read(path))
    footer_end = len(data) - 8
    length, magic = data[-8:-4], data[-4:]
    footer_start = footer_end - int.from_bytes(length, "little")
    if magic == _FOOTER_MAGIC:
        footer = json.loads(bytes(data[footer_start:footer_end]))
        if isinstance(footer, dict) and footer.get("crc") == zlib.crc32(data[:footer_start]):
            return
    raise ValueError(f"{os.path.basename(path)} fails its checksum")
