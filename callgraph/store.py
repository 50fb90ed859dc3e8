"""A call graph at rest, in SQLite. Every row belongs to one file, and is replaced with it."""

import contextlib
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from callgraph.edges import RESOLVED, Membership, Outcome, Resolution, unit_id
from callgraph.languages import family_of
from callgraph.program import Program

# A row of `calls` holds all that one unit makes with one outcome: at `line`, and on `later` lines.
_TABLES = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, version TEXT NOT NULL, language TEXT);
CREATE TABLE IF NOT EXISTS needs (file INTEGER PRIMARY KEY, codes BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS provides (
    name TEXT, file INTEGER, PRIMARY KEY (name, file)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS units (
    id INTEGER PRIMARY KEY, file INTEGER, family TEXT, qualified TEXT, name TEXT, kind TEXT,
    first_line INTEGER, start_line INTEGER, end_line INTEGER, flags INTEGER,
    least INTEGER, most INTEGER, owner INTEGER);
CREATE TABLE IF NOT EXISTS calls (
    file INTEGER, number INTEGER, caller INTEGER, line INTEGER, name TEXT, target INTEGER,
    certainty TEXT, via TEXT, receiver INTEGER, dispatches INTEGER, arguments INTEGER, later BLOB,
    PRIMARY KEY (file, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS relations (
    file INTEGER, unit INTEGER, kind TEXT, other INTEGER, outside TEXT);
CREATE TABLE IF NOT EXISTS note (value TEXT NOT NULL);
"""
# Made after the first filling, which is quicker than keeping them up as it goes.
_INDEXES = (
    *("provides (file)", "units (file)", "units (name)"),
    *("calls (target) WHERE target != 0", "calls (name) WHERE name IS NOT NULL"),
    *("relations (file)", "relations (unit)", "relations (other)"),
)
_RESOLVED = ("needs", "units", "calls", "relations")
_BUSY_SECONDS = 30
_FEW_CODES = 8
_NO_MEMBERSHIP = Membership(0)


class StoredFile(NamedTuple):
    id: int
    # Changes whenever the file's content does.
    version: str
    language: str | None


class Store:
    def __init__(self, path: str = ":memory:") -> None:
        self._db = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._db.execute("PRAGMA synchronous = NORMAL")
            if not self.rows("SELECT 1 FROM sqlite_master WHERE name = 'note'"):
                with contextlib.suppress(sqlite3.OperationalError):  # another process is at it
                    self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(f"BEGIN IMMEDIATE; {_TABLES} COMMIT;")
        except sqlite3.Error:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self._db.execute(query, parameters).fetchall()

    @contextlib.contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[None]:
        """Inside it, a reader sees one state throughout, and a writer's changes are all or none."""
        self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        try:
            yield
        except BaseException:
            self._db.rollback()
            raise
        self._db.commit()

    def verify(self) -> None:
        ((verdict,),) = self.rows("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))

    def count_resolved(self) -> int:
        query = "SELECT count(*) + total(length(later)) / 4 FROM calls WHERE certainty = ?"
        return int(self.rows(query, RESOLVED)[0][0])

    def note(self) -> str:
        """What the last update was told to remember."""
        return "".join(value for (value,) in self.rows("SELECT value FROM note"))

    def finish(self, note: str) -> None:
        for number, index in enumerate(_INDEXES):
            self._db.execute(f"CREATE INDEX IF NOT EXISTS index_{number} ON {index}")
        self._db.execute("DELETE FROM note")
        self._db.execute("INSERT INTO note VALUES (?)", (note,))

    def clear(self) -> None:
        for table in ("files", "provides", *_RESOLVED):
            self._db.execute(f"DELETE FROM {table}")

    def files(self, among: Collection[str] | None = None) -> dict[str, StoredFile]:
        query = "SELECT path, id, version, language FROM files"
        if among is None:
            rows = self.rows(query)
        else:
            rows = [row for p in among for row in self.rows(f"{query} WHERE path = ?", encoded(p))]
        return {decoded(path): StoredFile(*rest) for path, *rest in rows}

    def versions(self) -> dict[str, str]:
        """Of all files. As one row, they are decoded in one go."""
        joined = "group_concat(path || x'00' || version, x'00')"
        ((text,),) = self.rows(f"SELECT CAST({joined} AS BLOB) FROM files")
        fields = decoded(text).split("\0") if text else []
        return dict(zip(fields[::2], fields[1::2], strict=True))

    def providers(self, name: str) -> list[str]:
        query = "SELECT path FROM provides JOIN files ON id = file WHERE name = ? ORDER BY path"
        return [decoded(path) for (path,) in self.rows(query, name)]

    def provided(self, file: int) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM provides WHERE file = ?", file)]

    def needing(self, codes: Collection[int]) -> dict[str, int]:
        """The files whose resolution rests on any of these, with their ids."""
        rows: Iterable[Any] = self._db.execute(
            "SELECT path, id, codes FROM needs CROSS JOIN files ON id = file"
        )
        if len(codes) <= _FEW_CODES:
            # Bytes are searched far sooner than numbers are made, though a hit may straddle two.
            sought = [_packed([code]) for code in codes]
            rows = [row for row in rows if any(map(row[2].__contains__, sought))]
        is_apart = frozenset(codes).isdisjoint
        return {decoded(p): file for p, file, needs in rows if not is_apart(array("I", needs))}

    def add_file(self, path: str, version: str, language: str, provides: Iterable[str]) -> int:
        row = encoded(path), version, language or None
        file = self._db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
        self._db.executemany("INSERT INTO provides VALUES (?, ?)", [(n, file) for n in provides])
        return file

    def remove_file(self, file: int) -> None:
        self.remove_resolution(file)
        self._db.execute("DELETE FROM provides WHERE file = ?", (file,))
        self._db.execute("DELETE FROM files WHERE id = ?", (file,))

    def remove_resolution(self, file: int) -> None:
        for table in _RESOLVED:
            self._db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))

    def add_resolution(self, file: int, program: Program, resolution: Resolution) -> None:
        family, units = family_of(program.language), []
        for unit in program.units:
            owner, flags = resolution.memberships.get(unit.key, _NO_MEMBERSHIP)
            head = unit_id(program.path, unit.key), file, family
            units.append((*head, *unit[1:7], unit.flags | flags, unit.least, unit.most, owner))
        alike: defaultdict[tuple[int, Outcome], list[int]] = defaultdict(list)
        for caller, line, outcome in resolution.calls:
            alike[caller, outcome].append(line)
        calls = [
            (file, number, caller, at[0], *outcome, _packed(at[1:]) if len(at) > 1 else None)
            for number, ((caller, outcome), at) in enumerate(alike.items())
        ]
        write = self._db.executemany
        write("INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", units)
        write("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", calls)
        write(
            "INSERT INTO relations VALUES (?, ?, ?, ?, ?)",
            [(file, *r) for r in resolution.relations],
        )
        write("INSERT INTO needs VALUES (?, ?)", [(file, _packed(resolution.needs))])


def _packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def encoded(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def decoded(path: bytes) -> str:
    return path.decode(errors="surrogateescape")
