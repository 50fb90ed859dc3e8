"""Facts keyed by content, shared by every branch and worktree."""

import contextlib
import json
import os
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from callgraph.symbols import Symbol
from gitmem.errors import GitmemError
from gitmem.git.commits import Commit, FileChange
from gitmem.git.process import decode, encode
from gitmem.log import tolerate
from gitmem.store.database import Database
from gitmem.store.digest import to_json
from gitmem.store.files import make_cache_folder
from gitmem.store.memo import Key, Memo

_SCHEMA = """
CREATE TABLE IF NOT EXISTS blobs (
    oid BLOB NOT NULL, language TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (oid, language));
CREATE TABLE IF NOT EXISTS programs (
    oid BLOB NOT NULL, language TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (oid, language));
CREATE TABLE IF NOT EXISTS commits (oid BLOB PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS renames (
    path BLOB NOT NULL, oid BLOB NOT NULL, old_path BLOB NOT NULL, time INTEGER NOT NULL,
    PRIMARY KEY (path, oid)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS memos (key BLOB PRIMARY KEY, made REAL NOT NULL, value BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_old_path ON renames (old_path);
"""
_BUSY_SECONDS = 30
_MIN_COMPRESSED = 2000
_MEMO_BYTES = 32_000_000
# When a memo was made that came in a pack. Such memos are outside the budget.
_DELIVERED = 0
# A statement, and the rows to run it for.
_Batch = tuple[str, Sequence[Sequence[object]]]


class BlobFacts(NamedTuple):
    symbols: list[Symbol]
    has_errors: bool = False
    # Its grammar crashed, so it is read as plain text.
    crashed: bool = False
    # The offset of each symbol's name, but only if this clone has parsed the blob and found no
    # secret in it. Its program can then be made without doing either again.
    name_starts: Sequence[int] = ()


class Rename(NamedTuple):
    path: str
    commit: str
    old_path: str
    time: int


class Delivery:
    """Facts that were made elsewhere, each given as the JSON that stands for it here."""

    def __init__(self) -> None:
        self.blobs: list[tuple[bytes, str, bytes]] = []
        self.programs: list[tuple[bytes, str, bytes]] = []
        self.commits: list[tuple[bytes, bytes]] = []
        self.renames: list[tuple[bytes, bytes, bytes, int]] = []
        self.memos: list[tuple[bytes, float, bytes]] = []

    def add_blob(self, oid: str, language: str, value: bytes, program: bytes | None) -> None:
        self.blobs.append((bytes.fromhex(oid), language, _with_checksum(value)))
        if program is not None:
            self.programs.append((bytes.fromhex(oid), language, program))

    def add_commit(self, oid: bytes, value: bytes, when: int, files: list[list[str]]) -> None:
        self.commits.append((oid, _with_checksum(value)))
        for _, path, old_path in files:
            if old_path:
                self.renames.append((encode(path), oid, encode(old_path), when))

    def add_memo(self, memo: Memo[Any], *key: object, value: bytes) -> None:
        """Add a memo. It stays until replaced, so its key should not change with every commit."""
        self.memos.append((_memo_key(memo.name, key), _DELIVERED, _with_checksum(value)))


def commit_value(commit: Commit) -> list[Any]:
    """Return what is stored of a commit. Last come the paths that it changed, without blobs."""
    files = []
    for file in commit.files:
        if file.old_path == file.path:
            files.append((file.status, file.path, ""))
        else:
            files.append((file.status, file.path, file.old_path))
    _oid, *fields, _files, _lacks = commit
    return [*fields, files]


def commit_from(oid: str, value: list[Any]) -> Commit:
    """Rebuild a commit from what `commit_value` returned."""
    *fields, files = value
    changes = [FileChange(status, path, old or path, "", "") for status, path, old in files]
    return Commit._make([oid, *fields, changes, ""])


def blob_facts_from(value: list[Any]) -> BlobFacts:
    symbols, *flags = value
    return BlobFacts([Symbol._make(row) for row in symbols], *flags)


def _memo_key(name: str, key: Key) -> bytes:
    return json.dumps((name, *key)).encode()


def _pack(value: object) -> bytes:
    return _with_checksum(to_json(value).encode())


def _with_checksum(data: bytes) -> bytes:
    """Add a checksum, so that a garbled row is noticed. Zlib has its own, but is slow to start."""
    if len(data) < _MIN_COMPRESSED:
        return b"=" + zlib.crc32(data).to_bytes(4) + data
    return zlib.compress(data, 1)


def _unpack(packed: bytes) -> Any:
    if packed[:1] == b"=":
        checksum, data = packed[1:5], packed[5:]
        if checksum == zlib.crc32(data).to_bytes(4):
            return json.loads(data)
    return json.loads(zlib.decompress(packed))


@lru_cache(maxsize=32)  # a server's questions lead to the same few files
def _unpack_blob(packed: bytes) -> BlobFacts:
    return blob_facts_from(_unpack(packed))


class Facts(Database):
    """What parsing a blob or reading a commit yields, and memos of work that was done on those."""

    def __init__(self, path: str | None) -> None:
        """With no path the facts last only as long as this object."""
        if path:
            make_cache_folder(os.path.dirname(path))
        super().__init__(path, busy_seconds=_BUSY_SECONDS)
        # Threads share the connection, which can be in only one transaction.
        self._write_lock = threading.Lock()
        try:
            self.rows("PRAGMA synchronous = NORMAL")
            if "memos" not in self.tables():
                self.create_with_log(_SCHEMA)
        except GitmemError:
            self.close()  # Windows cannot delete an open file
            raise

    def _decode(self, packed: bytes, unpack: Callable[[bytes], Any] = _unpack) -> Any:
        try:
            return unpack(packed)
        except (zlib.error, ValueError, TypeError) as error:
            raise self.on_damage(error) from error

    def _value(self, query: str, *parameters: object) -> Any:
        values = self.column(query, *parameters)
        if not values:
            return None
        return self._decode(values[0])

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Open a transaction, once no other thread has one."""
        with self._write_lock, self.transaction():
            yield

    def _write_all(self, *batches: _Batch) -> None:
        """Run these in one transaction. With no rows to write, it waits for no other writer."""
        if not any(rows for _, rows in batches):
            return
        with self.writing():
            for statement, rows in batches:
                self.write(statement, rows)

    def blob(self, oid: str, language: str) -> BlobFacts | None:
        query = "SELECT value FROM blobs WHERE oid = ? AND language = ?"
        for packed in self.column(query, bytes.fromhex(oid), language):
            facts: BlobFacts = self._decode(packed, _unpack_blob)
            return facts
        return None

    def add_blobs(self, blobs: Iterable[tuple[str, str, BlobFacts]]) -> None:
        rows = [(bytes.fromhex(oid), language, _pack(facts)) for oid, language, facts in blobs]
        self._write_all(("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", rows))

    def program(self, oid: str, language: str) -> bytes | None:
        query = "SELECT value FROM programs WHERE oid = ? AND language = ?"
        programs: list[bytes] = self.column(query, bytes.fromhex(oid), language)
        if not programs:
            return None
        return programs[0]

    def has_program(self, oid: str, language: str) -> bool:
        query = "SELECT 1 FROM programs WHERE oid = ? AND language = ? AND length(value) > 0"
        return bool(self.rows(query, bytes.fromhex(oid), language))

    def add_programs(self, programs: Iterable[tuple[str, str, bytes]]) -> None:
        rows = [(bytes.fromhex(oid), language, packed) for oid, language, packed in programs]
        self._write_all(("INSERT OR REPLACE INTO programs VALUES (?, ?, ?)", rows))

    def commits(self, oids: Sequence[str]) -> dict[str, Commit]:
        """Return those of these commits that are stored."""
        wanted = [bytes.fromhex(oid) for oid in oids]
        commits = {}
        for raw_oid, packed in self.among("SELECT oid, value FROM commits WHERE oid IN", wanted):
            oid = raw_oid.hex()
            commits[oid] = commit_from(oid, self._decode(packed))
        return commits

    def add_commits(self, commits: Sequence[Commit]) -> None:
        delivery = Delivery()
        for commit in commits:
            value = commit_value(commit)
            files = value[-1]
            oid = bytes.fromhex(commit.oid)
            delivery.add_commit(oid, to_json(value).encode(), commit.time, files)
        self.take(delivery, replace=True)

    def take(self, delivery: Delivery, *, replace: bool) -> None:
        """Store all of a delivery or none of it. Memos are always replaced."""
        insert = "INSERT OR REPLACE INTO" if replace else "INSERT OR IGNORE INTO"
        self._write_all(
            (f"{insert} blobs VALUES (?, ?, ?)", delivery.blobs),
            (f"{insert} programs VALUES (?, ?, ?)", delivery.programs),
            (f"{insert} commits VALUES (?, ?)", delivery.commits),
            (f"{insert} renames VALUES (?, ?, ?, ?)", delivery.renames),
            ("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", delivery.memos),
        )

    def renames(self, old_path: str | None = None) -> list[Rename]:
        """Return all renames, or those of a file that had this name, the oldest first."""
        query = "SELECT path, oid, old_path, time FROM renames"
        if old_path is None:
            rows = self.rows(query)
        else:
            rows = self.rows(f"{query} WHERE old_path = ? ORDER BY time, path", encode(old_path))
        return [Rename(decode(path), oid.hex(), decode(old), when) for path, oid, old, when in rows]

    def read_memo(self, name: str, key: Key) -> Any:
        return self._value("SELECT value FROM memos WHERE key = ?", _memo_key(name, key))

    def write_memo(self, name: str, key: Key, value: object) -> None:
        row = (_memo_key(name, key), time.time(), _pack(value))
        with tolerate("keeping a result for later", OSError):
            self._write_all(("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", [row]))

    def forget_memos(self, key_part: str) -> None:
        """Delete the memos that have this part in their keys. Call it inside a transaction."""
        self.rows("DELETE FROM memos WHERE instr(key, ?)", json.dumps(key_part).encode())

    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for table in ("blobs", "commits", "memos"):
            (counts[table],) = self.column(f"SELECT count(*) FROM {table}")
        return counts

    def keep_only(self, oids: Collection[str]) -> None:
        """Forget every other blob and commit, and the oldest memos beyond their budget."""
        for table in ("blobs", "programs", "commits", "renames"):
            stored = self.column(f"SELECT DISTINCT oid FROM {table}")
            gone = [(oid,) for oid in stored if oid.hex() not in oids]
            self._write_all((f"DELETE FROM {table} WHERE oid = ?", gone))
        oldest = self.rows(
            "SELECT key FROM (SELECT key, sum(length(value)) OVER (ORDER BY made DESC) AS total "
            "FROM memos WHERE made != ?) WHERE total > ?",
            _DELIVERED,
            _MEMO_BYTES,
        )
        self._write_all(("DELETE FROM memos WHERE key = ?", oldest))
        self.rows("PRAGMA incremental_vacuum")

    def erase_all_but(self, oids: Collection[str]) -> bool:
        """Forget every memo and every other object, and leave no trace of them in the files.

        Returns False if a reader has kept the old pages on the disk.
        """
        self.rows("DELETE FROM memos")
        self.keep_only(oids)
        self.rows("VACUUM")
        ((is_busy, _, _),) = self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_busy
