"""Check tantivy's segment files against the checksums in their footers. Tantivy itself does not."""

import contextlib
import json
import os
import zlib

_FOOTER_MAGIC = (1337).to_bytes(4, "little")
_ID_LENGTH = 32
_PARTS = ("fast", "fieldnorm", "idx", "pos", "store", "term")


def verify(folder: str, *, everything: bool) -> None:
    """Raises ValueError, as tantivy does.

    A segment never changes once it is listed. So unless `everything` is asked for, only a file
    that is newer than the list is read, and as a rule that is none.
    """
    listing = os.path.join(folder, "meta.json")
    with contextlib.suppress(FileNotFoundError):  # merged away or rebuilt meanwhile
        listed_at = -1 if everything else os.stat(listing).st_mtime_ns
        names = [name for name in os.listdir(folder) if name.find(".") == _ID_LENGTH]
        newer = [n for n in names if os.stat(os.path.join(folder, n)).st_mtime_ns > listed_at]
        for name in _live_files(listing).intersection(newer) if newer else ():
            _verify_file(os.path.join(folder, name))


def _read(path: str) -> bytes:
    if os.path.isdir(path):
        raise ValueError(f"{os.path.basename(path)} is a folder")
    with open(path, "rb") as file:
        return file.read()


def _live_files(listing: str) -> set[str]:
    """A writer may be halfway through any other."""
    listed, files = json.loads(_read(listing)), []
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
    data = memoryview(_read(path))
    footer_start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = json.loads(bytes(data[footer_start:-8])) if data[-4:] == _FOOTER_MAGIC else None
    if not isinstance(footer, dict) or footer.get("crc") != zlib.crc32(data[:footer_start]):
        raise ValueError(f"{os.path.basename(path)} fails its checksum")
