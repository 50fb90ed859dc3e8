"""Keep track of which text each of a worktree's records has, and how far its vector has come."""

import os
import time
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from gitmem.index.chunks import ID_LENGTH
from gitmem.index.sections import is_doc
from gitmem.store.records import Record, RecordKind
from gitmem.vectors.database import VectorDatabase
from gitmem.vectors.storage.exclusions import Exclusions
from gitmem.vectors.storage.sources import Changes, owner_of
from gitmem.vectors.storage.store import KEY_BYTES, VectorStore, text_key
from gitmem.vectors.texts import sentences_of, text_of, urgency


class Stage(IntEnum):
    """How far a record's vector has come."""

    UNWANTED = 0  # it gets none
    MISSING = 1
    STORED = 2  # it is in the store, but in no index file yet
    IN_TAIL = 3
    IN_BASE = 4


# The urgency of what was just edited or committed, which is what the user will ask about.
FRESH = -1
_MAX_FRESH = 100
# The kind of a row for one sentence of a memory. Its id is the memory's, a line break and a number.
_SENTENCE = "sentence"
_AFTER_WHOLE_MEMORIES = 1
_TABLE = """
CREATE TABLE IF NOT EXISTS records (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, key BLOB, size INTEGER NOT NULL,
    urgency INTEGER NOT NULL, time INTEGER NOT NULL, stage INTEGER NOT NULL) WITHOUT ROWID;
"""
_INDEXES = {
    "by_owner": "(owner)",
    "by_key": "(key)",
    "by_stage": "(kind, stage)",
    "queue": f"(urgency, time DESC) WHERE stage = {Stage.MISSING}",
}
_CREATE_INDEXES = [
    f"CREATE INDEX IF NOT EXISTS {name} ON records {columns};" for name, columns in _INDEXES.items()
]
_SCHEMA = _TABLE + "".join(_CREATE_INDEXES)
_INSERT = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)"


class RecordKey(NamedTuple):
    """A record's id, and the key of its text."""

    id: str
    key: bytes

    @property
    def record_id(self) -> str:
        """The id of the record that has the text, which may be only a sentence of it."""
        return self.id.partition("\n")[0]


class ListedFile(NamedTuple):
    blob: str
    # Each record's id, with the key of its text if it has a vector.
    records: list[tuple[str, bytes | None]]


class Listing(NamedTuple):
    """Every record of one commit, as a pack lists them."""

    files: Mapping[str, ListedFile]
    # By commit id, the key of its text if it has a vector.
    commits: Mapping[str, bytes | None]


class IndexFile(NamedTuple):
    name: str
    vectors: int
    crc: int


class Backlog(NamedTuple):
    """The distinct texts that lack a vector."""

    texts: int
    # In bytes.
    size: int


class _Standing(NamedTuple):
    """A record's place in the queue, and its stage: the last columns of its row."""

    urgency: int
    time: int
    stage: int


def usable_text(record: Record) -> str | None:
    """Return the text to embed for a record, unless there is none or it is blank."""
    text = text_of(record)
    if not text or text.isspace():
        return None
    return text


class RecordMap:
    """A row for each record, which also serves as the queue of texts to embed."""

    def __init__(self, folder: str, *, can_write: bool) -> None:
        path = os.path.join(folder, "ledger.sqlite")
        self.db = VectorDatabase(path, _SCHEMA, can_write=can_write, has_write_stamp=True)
        # The texts that `apply` found no vector for, by key, so that they are worked out only once.
        self.new_texts: dict[bytes, str] = {}

    def apply(
        self, changes: Changes, exclusions: Exclusions, store: VectorStore, *, by_sentence: bool
    ) -> None:
        """Take in changed records. Call it in a transaction.

        A record whose text is the same as a deleted one's takes over its standing.
        """
        deleted = self._delete(changes)
        texts = {}
        allowed = exclusions.allowed(changes.records)
        for record in allowed:
            if text := usable_text(record):
                texts[record.id] = text
        keys = {record_id: text_key(text) for record_id, text in texts.items()}
        stored = store.stored_among(list(keys.values()))
        new_keys = set(keys.values()) - stored - {key for _, key in deleted}
        is_small_edit = changes.gone is not None and len(new_keys) <= _MAX_FRESH

        now = int(time.time())
        rows = []
        for record in changes.records:
            key = keys.get(record.id)
            if key is None:
                stage = Stage.UNWANTED
            elif key in stored:
                stage = Stage.STORED
            else:
                stage = Stage.MISSING
                self.new_texts[key] = texts[record.id]
            if (record.kind, key) in deleted:
                standing = deleted[record.kind, key]
            elif is_small_edit:
                standing = _Standing(FRESH, now, stage)
            else:
                standing = _Standing(urgency(record), record.time, stage)
            size = len(texts.get(record.id, "").encode(errors="replace"))
            rows.append((record.id, record.kind, owner_of(record), key, size, *standing))
        self.db.write(_INSERT, rows)
        if by_sentence:
            for record in {record.id: record for record in allowed}.values():
                self._add_sentences(record, store)

    def _add_sentences(self, memory: Record, store: VectorStore) -> None:
        texts = {text_key(text): text for text in sentences_of(memory)}
        stored = store.stored_among(list(texts))
        rows = []
        for number, (key, text) in enumerate(texts.items()):
            stage = Stage.STORED if key in stored else Stage.MISSING
            standing = _Standing(_AFTER_WHOLE_MEMORIES, memory.time, stage)
            size = len(text.encode(errors="replace"))
            rows.append((f"{memory.id}\n{number}", _SENTENCE, memory.id, key, size, *standing))
        self.db.write(_INSERT, rows)

    def _delete(self, changes: Changes) -> dict[tuple[str, bytes | None], _Standing]:
        """Delete the rows that go. Returns their standings by kind and key, unless all go."""
        if changes.gone is None:
            self.db.rows("DELETE FROM records")
            return {}
        gone = list(changes.gone)
        if changes.kept is not None:
            gone += set(self.db.column("SELECT owner FROM records")) - changes.kept
        query = "SELECT kind, key, urgency, time, stage FROM records WHERE owner IN"
        deleted = {}
        for kind, key, *standing in self.db.among(query, gone):
            deleted[kind, key] = _Standing(*standing)
        self.db.write("DELETE FROM records WHERE owner = ?", ((owner,) for owner in gone))
        return deleted

    def seed(self, listing: Listing) -> dict[RecordKind, set[bytes]]:
        """Fill an empty map with a pack's records. Call it in a transaction.

        Returns the keys of each kind, for which the caller must write a base file.
        """
        rows = {}
        keys: dict[RecordKind, set[bytes]] = {}

        def add(record_id: str, kind: RecordKind, owner: str, key: bytes | None) -> None:
            stage = Stage.UNWANTED
            if key:
                stage = Stage.IN_BASE
                keys.setdefault(kind, set()).add(key)
            # A text's size, urgency and time only matter while it waits to be embedded.
            rows[record_id] = (record_id, kind, owner, key, 0, 0, 0, stage)

        for path, file in listing.files.items():
            kind: RecordKind = "doc" if is_doc(path) else "code"
            owner = owner_of(Record("", kind, "", "", path))
            for record_id, key in file.records:
                add(record_id, kind, owner, key)
        for oid, key in listing.commits.items():
            record_id = oid[:ID_LENGTH]
            add(record_id, "commit", record_id, key)
        # SQLite is fastest with rows in the order of the primary key, and the indexes made last.
        for name in _INDEXES:
            self.db.rows(f"DROP INDEX {name}")
        self.db.write(_INSERT, [rows[record_id] for record_id in sorted(rows)])
        for statement in _CREATE_INDEXES:
            self.db.rows(statement)
        return keys

    def mark_stored(self, keys: Sequence[bytes]) -> None:
        statement = (
            f"UPDATE records SET stage = {Stage.STORED} WHERE key = ? AND stage = {Stage.MISSING}"
        )
        self.db.write(statement, ((key,) for key in sorted(keys)))

    def advance_to(self, kind: RecordKind, stage: Stage) -> None:
        """Move the records from STORED up to `stage` to that stage."""
        statement = "UPDATE records SET stage = ? WHERE kind = ? AND stage BETWEEN ? AND ?"
        self.db.rows(statement, stage, kind, Stage.STORED, stage)

    def keys_up_to(self, kind: RecordKind, stage: Stage) -> list[bytes]:
        """Return the distinct keys of the records from STORED up to `stage`."""
        query = "SELECT DISTINCT key FROM records WHERE kind = ? AND stage BETWEEN ? AND ?"
        return self.db.column(query, kind, Stage.STORED, stage)

    def count_by_stage(self, kind: RecordKind) -> list[int]:
        """Count the records at each stage, in a list that a `Stage` indexes."""
        query = "SELECT stage, count(*) FROM records WHERE kind = ? GROUP BY stage"
        counts = dict(self.db.rows(query, kind))
        return [counts.get(stage, 0) for stage in Stage]

    def all_keys(self) -> list[bytes]:
        return self.db.column("SELECT key FROM records WHERE key NOT NULL")

    def keys_of(self, ids: Sequence[str]) -> dict[str, bytes]:
        return dict(self.db.among("SELECT id, key FROM records WHERE key NOT NULL AND id IN", ids))

    def sentence_keys_of(self, ids: Sequence[str]) -> list[RecordKey]:
        """Pair these memories' ids with the key of each of their sentences."""
        query = (
            "SELECT owner, key FROM records INDEXED BY by_owner "
            f"WHERE kind = '{_SENTENCE}' AND owner IN"
        )
        return [RecordKey(*row) for row in self.db.among(query, ids)]

    def with_key_prefix(self, kind: RecordKind, prefix: bytes) -> list[RecordKey]:
        query = (
            "SELECT id, key FROM records INDEXED BY by_key WHERE key BETWEEN ? AND ? AND kind = ?"
        )
        rows = self.db.rows(query, prefix, prefix + b"\xff" * KEY_BYTES, kind)
        return [RecordKey(*row) for row in rows]

    def missing(self, limit: int, *, only_fresh: bool = False) -> list[RecordKey]:
        """Return the records that lack a vector, the most urgent first. -1 is no limit."""
        query = f"SELECT id, key FROM records INDEXED BY queue WHERE stage = {Stage.MISSING}"
        if only_fresh:
            query += f" AND urgency = {FRESH}"
        rows = self.db.rows(f"{query} ORDER BY urgency, time DESC LIMIT ?", limit)
        return [RecordKey(*row) for row in rows]

    def backlog(self) -> Backlog:
        distinct = f"SELECT size FROM records WHERE stage = {Stage.MISSING} GROUP BY key"
        count, size = self.db.rows(f"SELECT count(*), total(size) FROM ({distinct})")[0]
        return Backlog(count, int(size))
