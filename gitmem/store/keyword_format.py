"""What the keyword index's reader and writer share: its fields, its stored bytes and its errors."""

import contextlib
import marshal
import os
from collections.abc import Iterator
from functools import cache, lru_cache

import tantivy

from gitmem.errors import CacheDamaged
from gitmem.store.digest import to_json
from gitmem.store.memo import Key, flat_key
from gitmem.store.records import Record

# So much of a hash names a commit. Whole hashes are the slowest terms for tantivy to write.
OWNER_HASH = 16
_ANCHORS = Record._fields.index("anchors")
_MARSHAL_VERSION = 2  # every Python reads it, and it is the quickest to write
TEXT_FIELDS = ("text", "name", "path")
_NOT_DAMAGE = (
    "PermissionDenied",
    "ReadOnlyFilesystem",
    "StorageFull",
    "No space left",
    "FileTooLarge",
    "File too large",
    "QuotaExceeded",
    "quota exceeded",
)
# No damage either: the writer's thread only makes new files, and keeps the cause to itself.
_WRITER_KILLED = "An index writer was killed"


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    # `owner` is the file or commit that a record comes and goes with.
    for name in ("id", "owner", "kind", "anchor", "defines", "label"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    # A file's path again, as a column to count its records by.
    builder.add_text_field("file", fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("time", fast=True)
    builder.add_bytes_field("data", stored=True)
    return builder.build()


@lru_cache(maxsize=4096)
def path_key(path: str) -> str:
    """Spell a path so that tantivy can hold it: it rejects those that are not UTF-8."""
    return to_json(path)


def memo_owner(name: str, key: Key) -> str:
    return f"note {flat_key(name, key)}"


def pack_record(record: Record) -> bytes:
    """Pack a record without its anchors, which are only searched. JSON is four times slower."""
    return marshal.dumps((*record[:_ANCHORS], (), tuple(record.labels)), _MARSHAL_VERSION)


def unpack_record(packed: bytes) -> Record:
    try:
        return Record(*marshal.loads(packed))
    except (EOFError, TypeError, MemoryError) as error:
        raise ValueError("a record is garbled") from error


def open_index(folder: str | None) -> tantivy.Index:
    try:
        index = tantivy.Index(schema(), folder)
    except UnicodeEncodeError:  # it takes only Unicode, but follows a link to any path
        descriptor = os.open(folder or "", os.O_RDONLY)
        try:
            index = tantivy.Index(schema(), f"/proc/self/fd/{descriptor}")
        finally:
            os.close(descriptor)
    index.config_reader("manual")
    return index


@contextlib.contextmanager
def translating_errors(folder: str) -> Iterator[None]:
    """Raise `OSError` for a passing failure of tantivy's, and `CacheDamaged` for any other."""
    try:
        yield
    except BaseException as error:
        # Tantivy raises ValueError for most faults, and lets a Rust panic through for the rest.
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).partition("\n")[0]
        if _WRITER_KILLED in cause:
            raise OSError(None, "a write failed", folder) from error
        if any(sign in cause for sign in _NOT_DAMAGE):
            raise OSError(None, cause, folder) from error
        raise CacheDamaged(f"{folder}: {cause}") from error
