"""The catalog: what the memory files say, in SQLite, so that a query need not read them all.

It is a cache. `refresh` keeps it up to date, and `query` builds the conditions that it is asked.
"""

import contextlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, cast

from gitmem.errors import CacheDamaged
from gitmem.git.process import decode, encode
from gitmem.log import tolerate
from gitmem.memory.files.confirmations import confirmed_id
from gitmem.memory.files.dates import seconds
from gitmem.memory.links import Links
from gitmem.memory.model import (
    COPY,
    FORMAT,
    LIVE,
    Anchor,
    Memory,
    MemoryScope,
    Status,
    StoredMemory,
)
from gitmem.memory.query import Condition, Order, Position, Query, one_of, to_sql
from gitmem.store import write_stamps
from gitmem.store.database import Database
from gitmem.store.digest import digest, to_json
from gitmem.store.memo import Key, Memo, flat_key

# Raise this when the same file would yield another row.
CATALOG_VERSION = 5
_SCHEMA = """
CREATE TABLE files (
    number INTEGER PRIMARY KEY AUTOINCREMENT, folder BLOB NOT NULL, base BLOB NOT NULL,
    stamp INTEGER, content TEXT, scope TEXT, id TEXT, kind TEXT, time REAL, expires REAL,
    agent TEXT, conversation TEXT, source TEXT, pinned INTEGER, wording TEXT, troubled INTEGER,
    status TEXT, changed INTEGER, confirms TEXT, is_chore INTEGER);
CREATE TABLE texts (number INTEGER PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE anchors (number INTEGER NOT NULL, path BLOB, symbol BLOB, hash TEXT);
CREATE TABLE tags (number INTEGER NOT NULL, tag TEXT, PRIMARY KEY (number, tag)) WITHOUT ROWID;
CREATE TABLE links (number INTEGER NOT NULL, successor TEXT, predecessor TEXT);
CREATE TABLE removed (number INTEGER PRIMARY KEY, changed INTEGER);
CREATE TABLE memos (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE INDEX files_by_name ON files (folder, base, stamp);
CREATE INDEX files_by_id ON files (id);
CREATE INDEX files_by_time ON files (time);
CREATE INDEX files_by_wording ON files (wording);
CREATE INDEX files_by_change ON files (changed);
CREATE INDEX files_by_conversation ON files (conversation, time);
CREATE INDEX files_that_expire ON files (expires) WHERE expires > 0;
CREATE INDEX files_with_trouble ON files (troubled) WHERE troubled;
CREATE INDEX files_that_confirm ON files (confirms) WHERE confirms IS NOT NULL;
CREATE INDEX anchors_by_file ON anchors (number);
CREATE INDEX anchors_by_path ON anchors (path, symbol, hash, number);
CREATE INDEX anchors_by_symbol ON anchors (symbol);
CREATE INDEX links_by_file ON links (number);
CREATE INDEX links_by_successor ON links (successor);
CREATE INDEX links_by_predecessor ON links (predecessor)
"""
# A condition on `files`, given the time. It also finds what a wrong clock made expire too soon.
_EXPIRING = "expires > 0 AND status = CASE WHEN expires <= ? THEN 'live' ELSE 'expired' END"
_BUSY_SECONDS = 60

_Value = TypeVar("_Value")
CountedField = Literal["kind", "tag", "agent", "scope", "status", "conversation"]


class State(NamedTuple):
    """Which catalog this is, and how far it has been updated."""

    # Tells this catalog from any other that stood in its place.
    epoch: str
    # Counts the updates.
    generation: int
    # A digest of all else that the rows depend on.
    rules: str
    # Of each folder, as it was last listed.
    signatures: dict[str, int]


class FileVersion(NamedTuple):
    """Where a memory file is, and which version of it was read."""

    # As `shared/notes`.
    folder: bytes
    base: bytes
    stamp: int
    # A hash of its bytes.
    content: str
    scope: MemoryScope


class CatalogEntry(NamedTuple):
    """The facts about a memory file that are at hand without loading its text."""

    number: int
    id: str
    kind: str
    scope: MemoryScope
    status: Status
    time: float
    expires: float
    conversation: str
    source: str
    # The digest of `Memory.wording`.
    wording: str
    is_chore: bool

    @property
    def position(self) -> Position:
        return Position(self.time, self.number)


class AnchorUse(NamedTuple):
    """An anchor's path, symbol and hash, and the numbers of the files that have it."""

    anchor: Anchor
    numbers: list[int]


class IndexedState(NamedTuple):
    """The state of the catalog that the memories' keyword index was built from."""

    epoch: str = ""
    generation: int = 0


STATE = Memo("state", State._make)
# When the folders of memories were last listed.
LISTED_AT = Memo[float]("listed")
# This one is kept in the keyword index.
INDEXED_STATE = Memo("catalog", IndexedState._make)


def rules_digest(patterns: Sequence[str]) -> str:
    return digest(CATALOG_VERSION, patterns)


class Catalog(Database):
    """The catalog's tables, in a file or, with no path, in memory.

    It keeps no write-ahead log, so it opens where `.git` is read-only, and is one file.
    """

    def __init__(self, path: str | None, patience: float = _BUSY_SECONDS) -> None:
        super().__init__(path, busy_seconds=patience, has_write_stamp=True)

    def copy_in_memory(self) -> "Catalog":
        copy = Catalog(None)
        with tolerate("copying the catalog", CacheDamaged, OSError):  # an empty one is only slower
            self.copy_to(copy)
        return copy

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.rows("PRAGMA synchronous = OFF")
        self.rows("PRAGMA cache_size = -200000")  # a spill to disk would lock readers out
        with super().transaction():
            self._remove_stamp()
            if self._is_empty():
                for statement in _SCHEMA.split(";"):
                    self.rows(statement)
            yield
            self._remove_stamp()  # a reader may have stamped it again before our first change

    def _remove_stamp(self) -> None:
        if self.path:
            write_stamps.remove_stamp(self.path)

    def _is_empty(self) -> bool:
        return not self.tables()

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self.write(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)

    def links(self) -> Links:
        return Links(self.rows("SELECT successor, predecessor FROM links ORDER BY number"))

    def read_memo(self, name: str, key: Key) -> Any:
        if self._is_empty():
            return None
        return self.json_value("SELECT value FROM memos WHERE key = ?", flat_key(name, key))

    def state(self) -> State:
        return STATE.get(self) or State("", 0, "", {})

    def write_memo(self, name: str, key: Key, value: object) -> None:
        self.insert("memos", [(flat_key(name, key), to_json(value))])

    def keep_answer(self, memo: Memo[_Value], key: str, value: _Value) -> None:
        """Cache an answer until the next update. It is skipped if the catalog is busy."""
        with contextlib.suppress(OSError):  # it is busy or read-only, as it may well be
            self.set_busy_seconds(0)
            with self.transaction():
                oldest = "SELECT max(rowid) FROM memos"
                answers = "key NOT IN ('state', 'listed')"
                self.rows(f"DELETE FROM memos WHERE {answers} AND rowid < ({oldest}) - 500")
                memo.put(self, key, value=value)
        self.set_busy_seconds(self.busy_seconds)

    def _find(
        self,
        selection: str,
        query: Query,
        order: Order | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Any]:
        where = to_sql(query)
        sql = f"{selection} WHERE {where.sql}"
        if order is not None:
            sql += f" ORDER BY {order.value}"
        if limit is None:
            limit = -1
        return self.rows(f"{sql} LIMIT ? OFFSET ?", *where.values, limit, offset)

    def select_by_number(
        self, query: Query, order: Order | None = None, limit: int | None = None, offset: int = 0
    ) -> dict[int, StoredMemory]:
        """Load the memories that match, each under the number of its file."""
        selection = (
            "SELECT number, folder, base, status, value FROM files JOIN texts USING (number)"
        )
        rows = self._find(selection, query, order, limit, offset)
        memories = {}
        with self.guarded():
            for number, folder, base, status, value in rows:
                fields, problems = json.loads(value)
                scope, _, name = os.fsdecode(folder + b"/" + base).partition("/")
                memory = Memory.from_json(fields)
                memories[number] = StoredMemory(
                    memory, cast(MemoryScope, scope), name, status, tuple(problems)
                )
        return memories

    def select(
        self, query: Query, order: Order | None = None, limit: int | None = None, offset: int = 0
    ) -> list[StoredMemory]:
        """Load the memories that match."""
        return list(self.select_by_number(query, order, limit, offset).values())

    def entries(
        self, query: Query, order: Order | None = None, limit: int | None = None
    ) -> list[CatalogEntry]:
        """List the files that match, without loading their texts."""
        selection = f"SELECT {', '.join(CatalogEntry._fields)} FROM files"
        return list(map(CatalogEntry._make, self._find(selection, query, order, limit)))

    def ids(self, query: Query) -> set[str]:
        return {memory_id for (memory_id,) in self._find("SELECT id FROM files", query)}

    def stamps(self, query: Query) -> dict[int, int]:
        """Map the number of each file that matches to its stamp when it was read."""
        return dict(self._find("SELECT number, stamp FROM files", query))

    def has_any(self, query: Query) -> bool:
        return bool(self._find("SELECT 1 FROM files", query, limit=1))

    def count(self, query: Query) -> int:
        ((count,),) = self._find("SELECT count(*) FROM files", query)
        return int(count)

    def count_by(self, field: CountedField, query: Query) -> dict[str, int]:
        """Count the files that match for each value of a field, in the order of those values."""
        where = to_sql(query)
        table = f"(SELECT * FROM files WHERE {where.sql})"
        if field == "tag":
            table += " JOIN tags USING (number)"
        sql = f"SELECT {field}, count(*) FROM {table} WHERE {field} != '' GROUP BY 1 ORDER BY 1"
        return dict(self.rows(sql, *where.values))

    def duplicate_ids(self) -> list[str]:
        """List the ids that several files bear with different words."""
        sql = "SELECT id FROM files WHERE status != ? GROUP BY id HAVING count(*) > 1"
        return self.column(sql, COPY)

    def anchors(self) -> list[AnchorUse]:
        return self._anchors(Condition("1"))

    def anchors_with_path(self, path: str) -> list[AnchorUse]:
        return self._anchors(Condition("path = ?", [encode(path)]))

    def anchors_with_symbol(self, symbol: str) -> list[AnchorUse]:
        return self._anchors(Condition("symbol = ?", [encode(symbol)]))

    def anchors_with_fingerprint(self, fingerprint: str) -> list[AnchorUse]:
        return self._anchors(Condition("instr(hash, ?)", [fingerprint]))

    def _anchors(self, where: Condition) -> list[AnchorUse]:
        sql = (
            "SELECT path, symbol, hash, group_concat(number) FROM anchors"
            f" WHERE {where.sql} GROUP BY path, symbol, hash"
        )
        uses = []
        for path, symbol, fingerprints, numbers in self.rows(sql, *where.values):
            anchor = Anchor(decode(path), decode(symbol), fingerprints)
            uses.append(AnchorUse(anchor, list(map(int, numbers.split(",")))))
        return uses

    def has_links(self, ids: Collection[str]) -> bool:
        """Return whether any of these memories supersedes another, or is superseded."""
        for column in ("successor", "predecessor"):
            where = one_of(column, ids)
            if self.rows(f"SELECT 1 FROM links WHERE {where.sql} LIMIT 1", *where.values):
                return True
        return False

    def ids_with_outdated_expiry(self, now: float) -> list[str]:
        """List the memories that are live though expired, or marked expired too soon."""
        return self.column(f"SELECT id FROM files WHERE {_EXPIRING}", now)

    def stamps_in(self, folder: str) -> dict[bytes, int]:
        """Map the name of each file in a folder to its stamp when it was read."""
        return dict(
            self.rows("SELECT base, stamp FROM files WHERE folder = ?", os.fsencode(folder))
        )

    def ids_confirmed_by(self, folder: str, base: bytes) -> list[str]:
        sql = "SELECT confirms FROM files WHERE folder = ? AND base = ? AND confirms IS NOT NULL"
        return self.column(sql, os.fsencode(folder), base)

    def versions(self, query: Query) -> list[FileVersion]:
        selection = f"SELECT {', '.join(FileVersion._fields)} FROM files"
        return list(map(FileVersion._make, self._find(selection, query)))

    def removed_after(self, generation: int) -> list[int]:
        """List the numbers of the files that were removed after this generation."""
        return self.column("SELECT number FROM removed WHERE changed > ?", generation)

    def clear_removed(self) -> None:
        """Drop the list of removed files, once the keyword index has removed them too."""
        with self.transaction():
            self.rows("DELETE FROM removed")

    # The methods below change the catalog. Call them inside a transaction.

    def restamp(self, version: FileVersion) -> bool:
        """Note a file's new stamp if its bytes are as before. Returns True if they are."""
        sql = "SELECT number FROM files WHERE folder = ? AND base = ? AND content = ?"
        numbers = self.column(sql, version.folder, version.base, version.content)
        for number in numbers:
            self.rows("UPDATE files SET stamp = ? WHERE number = ?", version.stamp, number)
        return bool(numbers)

    def add_file(
        self, version: FileVersion, memory: Memory, problems: list[str], generation: int
    ) -> None:
        """Add a file as a live memory."""
        row = (
            None,
            *version,
            memory.id,
            memory.kind,
            seconds(memory.created),
            seconds(memory.expires),
            memory.agent.lower(),
            memory.conversation,
            memory.source,
            memory.pinned,
            digest(memory.wording),
            bool(problems) or memory.format > FORMAT,
            LIVE,
            generation,
            confirmed_id(memory) or None,
            memory.is_chore,
        )
        self.insert("files", [row])
        (number,) = self.column("SELECT last_insert_rowid()")
        self.insert("texts", [(number, to_json([memory, problems]))])
        anchors = [
            (number, encode(anchor.path), encode(anchor.symbol), anchor.hash)
            for anchor in memory.anchors
        ]
        self.insert("anchors", anchors)
        self.insert("tags", [(number, tag) for tag in memory.tags])
        self.insert("links", [(number, memory.id, older) for older in memory.supersedes])

    def remove_file(self, folder: str, base: bytes, generation: int) -> list[str]:
        """Remove a file if it is there. Returns its memory's id, and the ids that it superseded."""
        ids = []
        sql = "SELECT number, id FROM files WHERE folder = ? AND base = ?"
        for number, memory_id in self.rows(sql, os.fsencode(folder), base):
            ids.append(memory_id)
            ids += self.column("SELECT predecessor FROM links WHERE number = ?", number)
            for table in ("files", "texts", "anchors", "tags", "links"):
                self.rows(f"DELETE FROM {table} WHERE number = ?", number)
            self.insert("removed", [(number, generation)])
        return ids

    def set_status(self, number: int, status: Status, generation: int) -> None:
        sql = "UPDATE files SET status = ?, changed = ? WHERE number = ?"
        self.rows(sql, status, generation, number)

    def save_state(self, state: State, listed_at: float) -> None:
        """Record the state after an update, and drop the cached answers, which it outdates."""
        self.rows("DELETE FROM memos")
        STATE.put(self, value=state)
        LISTED_AT.put(self, value=listed_at)
