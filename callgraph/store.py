"""Keep a call graph in SQLite. Every row belongs to one file, and is replaced with it."""

import contextlib
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from callgraph.languages import family_of
from callgraph.program import Program
from callgraph.resolution import (
    NO_UNIT,
    RESOLVED,
    Call,
    Membership,
    Outcome,
    Relation,
    Resolution,
    unit_id,
)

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
    "provides (file)",
    "units (file, qualified)",
    "units (name)",
    "calls (target) WHERE target != 0",
    "calls (name) WHERE name IS NOT NULL",
    "relations (file)",
    "relations (unit)",
    "relations (other)",
)
# The tables that resolving a file fills.
_RESOLUTION_TABLES = ("needs", "units", "calls", "relations")
_BUSY_SECONDS = 30
_FEW_CODES = 8
_NO_MEMBERSHIP = Membership(NO_UNIT)


class StoredFile(NamedTuple):
    id: int
    # Changes whenever the file's content does.
    version: str
    language: str | None


class Store:
    """The tables of one call graph. `update` fills them, and `Links` answers from them."""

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
        """Show a reader one state throughout, and make a writer's changes all or none."""
        self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        try:
            yield
        except BaseException:
            self._db.rollback()
            raise
        self._db.commit()

    def copy_in_memory(self) -> "Store":
        copy = Store()
        self._db.backup(copy._db)
        return copy

    def verify(self) -> None:
        """Raise `sqlite3.DatabaseError` if the file is damaged."""
        ((verdict,),) = self.rows("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))

    def count_resolved(self) -> int:
        """Count the sites of resolved calls. Each later line takes four bytes."""
        query = "SELECT count(*) + total(length(later)) / 4 FROM calls WHERE certainty = ?"
        return int(self.rows(query, RESOLVED)[0][0])

    def note(self) -> str:
        """Return what the last update was told to remember."""
        return "".join(value for (value,) in self.rows("SELECT value FROM note"))

    def is_whole(self) -> bool:
        """Tell whether the last update has ended, so that every file is resolved."""
        return bool(self.rows("PRAGMA user_version")[0][0])

    def set_note(self, note: str, *, is_whole: bool) -> None:
        self._db.execute("DELETE FROM note")
        self._db.execute("INSERT INTO note VALUES (?)", (note,))
        self._db.execute(f"PRAGMA user_version = {is_whole:d}")

    def make_indexes(self) -> None:
        for number, index in enumerate(_INDEXES):
            self._db.execute(f"CREATE INDEX IF NOT EXISTS index_{number} ON {index}")

    def finish(self, note: str) -> None:
        """End an update: make the indexes if they are missing, and keep its note."""
        self.make_indexes()
        self.set_note(note, is_whole=True)

    def clear(self) -> None:
        for table in ("files", "provides", *_RESOLUTION_TABLES):
            self._db.execute(f"DELETE FROM {table}")

    def files(self, among: Collection[str] | None = None) -> dict[str, StoredFile]:
        """Return the stored files by path: all of them, or just those `among` some paths."""
        query = "SELECT path, id, version, language FROM files"
        if among is None:
            rows = self.rows(query)
        else:
            rows = []
            for path in among:
                rows += self.rows(f"{query} WHERE path = ?", encode_path(path))
        return {
            decode_path(path): StoredFile(file, version, language)
            for path, file, version, language in rows
        }

    def versions(self) -> dict[str, str]:
        """Return the version of every file. They are fetched as one row, to decode them at once."""
        joined = "group_concat(path || x'00' || version, x'00')"
        ((text,),) = self.rows(f"SELECT CAST({joined} AS BLOB) FROM files")
        if not text:
            return {}
        fields = decode_path(text).split("\0")
        return dict(zip(fields[::2], fields[1::2], strict=True))

    def unresolved(self) -> dict[str, int]:
        """Return the ids, by path, of the files that have a program and no resolution."""
        query = (
            "SELECT path, id FROM files WHERE language IS NOT NULL"
            " AND id NOT IN (SELECT file FROM needs) ORDER BY path"
        )
        return {decode_path(path): file for path, file in self.rows(query)}

    def providers(self, name: str) -> list[str]:
        """List the paths of the files that provide a name, in order."""
        query = "SELECT path FROM provides JOIN files ON id = file WHERE name = ? ORDER BY path"
        return [decode_path(path) for (path,) in self.rows(query, name)]

    def provided(self, file: int) -> list[str]:
        """List the names that a file provides."""
        return [name for (name,) in self.rows("SELECT name FROM provides WHERE file = ?", file)]

    def needing(self, codes: Collection[int]) -> dict[str, int]:
        """Find the files whose resolution rests on any of these codes. Returns ids by path."""
        wanted = frozenset(codes)
        # Bytes are searched far sooner than numbers are made, though a hit may straddle two.
        patterns = []
        if len(codes) <= _FEW_CODES:
            patterns = [_pack([code]) for code in codes]
        files = {}
        query = "SELECT path, id, codes FROM needs CROSS JOIN files ON id = file"
        for path, file, needs in self._db.execute(query):
            if patterns and not any(map(needs.__contains__, patterns)):
                continue
            if not wanted.isdisjoint(array("I", needs)):
                files[decode_path(path)] = file
        return files

    def add_file(self, path: str, version: str, language: str, provides: Iterable[str]) -> int:
        """Add a file that is not yet resolved. Returns its id."""
        row = (encode_path(path), version, language or None)
        cursor = self._db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?)", row)
        file = cursor.lastrowid or 0
        rows = [(name, file) for name in provides]
        self._db.executemany("INSERT INTO provides VALUES (?, ?)", rows)
        return file

    def remove_file(self, file: int) -> None:
        self.remove_resolution(file)
        self._db.execute("DELETE FROM provides WHERE file = ?", (file,))
        self._db.execute("DELETE FROM files WHERE id = ?", (file,))

    def remove_resolution(self, file: int) -> None:
        for table in _RESOLUTION_TABLES:
            self._db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))

    def add_resolution(self, file: int, program: Program, resolution: Resolution) -> None:
        units = _unit_rows(file, program, resolution)
        insert = self._db.executemany
        insert("INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", units)
        insert("INSERT INTO needs VALUES (?, ?)", [(file, _pack(resolution.needs))])
        self.add_relations(file, resolution.relations)
        self.add_calls(file, resolution.calls)

    def add_relations(self, file: int, relations: Iterable[Relation]) -> None:
        rows = [(file, *relation) for relation in relations]
        self._db.executemany("INSERT INTO relations VALUES (?, ?, ?, ?, ?)", rows)

    def add_calls(self, file: int, calls: Iterable[Call]) -> None:
        """Add calls to those that a file has."""
        ((count,),) = self.rows("SELECT count(*) FROM calls WHERE file = ?", file)
        insert = "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.executemany(insert, _call_rows(file, calls, first_number=count))

    def resolution(self, file: int, program: Program) -> Resolution:
        """Read back what `add_resolution` was given, with its calls in the order of their rows."""
        calls: list[Call] = []
        query = "SELECT * FROM calls WHERE file = ? ORDER BY number"
        for _, _, caller, line, *fields, later in self.rows(query, file):
            outcome = Outcome._make(fields)
            calls += [(caller, each, outcome) for each in [line, *array("I", later or b"")]]
        query = "SELECT unit, kind, other, outside FROM relations WHERE file = ? ORDER BY rowid"
        relations = list(map(Relation._make, self.rows(query, file)))
        query = "SELECT id, owner, flags FROM units WHERE file = ?"
        by_id = {unit: Membership(owner, flags) for unit, owner, flags in self.rows(query, file)}
        memberships = {unit.key: by_id[unit_id(program.path, unit.key)] for unit in program.units}
        ((needs,),) = self.rows("SELECT codes FROM needs WHERE file = ?", file)
        return Resolution(calls, relations, memberships, array("I", needs))


def _unit_rows(file: int, program: Program, resolution: Resolution) -> list[tuple[object, ...]]:
    family = family_of(program.language)
    rows: list[tuple[object, ...]] = []
    for unit in program.units:
        membership = resolution.memberships.get(unit.key, _NO_MEMBERSHIP)
        row = (
            unit_id(program.path, unit.key),
            file,
            family,
            unit.qualified,
            unit.name,
            unit.kind,
            unit.first_line,
            unit.start_line,
            unit.end_line,
            unit.flags | membership.flags,
            unit.least,
            unit.most,
            membership.owner,
        )
        rows.append(row)
    return rows


def lines_by_call(calls: Iterable[Call]) -> dict[tuple[int, Outcome], list[int]]:
    """Group calls as they are stored: by their caller and their outcome."""
    lines: defaultdict[tuple[int, Outcome], list[int]] = defaultdict(list)
    for caller, line, outcome in calls:
        lines[caller, outcome].append(line)
    return lines


def _call_rows(file: int, calls: Iterable[Call], first_number: int) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for (caller, outcome), lines in lines_by_call(calls).items():
        later = None
        if len(lines) > 1:
            later = _pack(lines[1:])
        rows.append((file, first_number + len(rows), caller, lines[0], *outcome, later))
    return rows


def _pack(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


def encode_path(path: str) -> bytes:
    """Encode a path for storing. A file's name need not be valid UTF-8, as SQLite's text must."""
    return path.encode(errors="surrogateescape")


def decode_path(path: bytes) -> str:
    return path.decode(errors="surrogateescape")
