"""What hooks hand on to one another, and to the worker. Losing it loses no saved turn."""

import contextlib
import os
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.log import tolerate
from gitmem.memory.capture import Work
from gitmem.memory.confidential import CONFIDED, JOURNAL_NAME, Confided
from gitmem.store.cache import Cache
from gitmem.store.database import Database
from gitmem.store.digest import to_json
from gitmem.store.memo import Key, Memo, flat_key

# Every table's first column is the time of the row.
_TABLES = {
    "prompts": "conversation, turn, text, UNIQUE (conversation, turn, text)",
    "steps": "conversation, action, subject, name, lines, "
    "UNIQUE (conversation, action, subject, name, lines)",
    "told": "listener, key, UNIQUE (listener, key)",
    "marks": "owner, name, value, UNIQUE (owner, name)",
}
_DAY_SECONDS = 86_400
_KEPT_DAYS = {"prompts": 2, "steps": 2, "told": 30, "marks": 30}
# Two hooks for one event start together, so a repeat after this long is a new event.
_SAME_EVENT_SECONDS = 10
# These are kept by conversation. When its first prompt came:
BEGAN = Memo[float]("began")
# When its latest compaction happened, as a date:
COMPACTED = Memo[str]("compacted")
# The turn whose prompt had no words of the user's, if that is the running one:
WRAPPER_TURN = Memo[str | None]("wrapper")
_CHANGES = Memo[list[str]]("changes")
_EVENT_TIME = Memo[float]("event")


class Prompt(NamedTuple):
    time: float
    turn: str
    text: str


class LateEdit(NamedTuple):
    """An edit whose history the hook had no time for."""

    path: str
    # HEAD at the time.
    base: str
    # The worker has been asked to read it since it was made.
    is_queued: bool = False


# These are kept by listener.
LATE_EDITS = Memo("late edits", lambda rows: list(map(LateEdit._make, rows)))


class JournalDamaged(GitmemError):
    """The journal could not be read, and is deleted. The cache is not to blame."""


class Journal(Database):
    """The hooks' database. All text in it is redacted, and a deleted row is overwritten.

    Its `transaction` also keeps two hooks, or a hook and the worker, from writing one turn at once.
    """

    def __init__(self, cache: Cache | None, busy_seconds: float) -> None:
        """With no cache, nothing is kept."""
        try:
            self._open(_create_file(cache), busy_seconds)
        except JournalDamaged:
            self._open(_create_file(cache), busy_seconds)

    def _open(self, path: str | None, busy_seconds: float) -> None:
        self._is_deleted = False
        super().__init__(path, busy_seconds=busy_seconds)
        self.rows("PRAGMA synchronous = OFF")
        self.rows("PRAGMA secure_delete = ON")
        if self.tables() != set(_TABLES):
            with self.transaction():
                for table in self.tables().difference(_TABLES):  # an earlier release made it
                    self.rows(f"DROP TABLE {table}")
                for table, columns in _TABLES.items():
                    self.rows(f"CREATE TABLE IF NOT EXISTS {table} (time, {columns})")

    def on_damage(self, cause: object) -> JournalDamaged:
        """Delete the file, once only: another hook may soon have made a new one."""
        if self.path and not self._is_deleted:
            self._is_deleted = True
            self.close()
            with contextlib.suppress(FileNotFoundError):
                os.remove(self.path)
        return JournalDamaged(str(cause))

    def _add(self, table: str, *values: object, replace: bool = False) -> bool:
        """Add a row with the present time. Returns True if it is new."""
        verb = "REPLACE" if replace else "IGNORE"
        placeholders = ", ?" * len(values)
        statement = f"INSERT OR {verb} INTO {table} VALUES (?{placeholders})"
        return self.write(statement, [(time.time(), *values)]) > 0

    def read_memo(self, name: str, key: Key) -> Any:
        """Read a mark. The first part of its key is its owner, such as a conversation."""
        query = "SELECT value FROM marks WHERE owner = ? AND name = ?"
        return self.json_value(query, key[0], flat_key(name, key[1:]))

    def write_memo(self, name: str, key: Key, value: object) -> None:
        self._add("marks", key[0], flat_key(name, key[1:]), to_json(value), replace=True)

    def is_first(self, conversation: str, event: str) -> bool:
        """Note an event. Returns False for the second of two hooks that it runs."""
        with self.transaction():
            last_time = _EVENT_TIME.get(self, conversation, event) or 0
            if time.time() - last_time < _SAME_EVENT_SECONDS:
                return False
            _EVENT_TIME.put(self, conversation, event, value=time.time())
            return True

    def add_prompt(self, conversation: str, turn: str, text: str) -> None:
        with self.transaction():
            self._add("marks", conversation, BEGAN.name, to_json(time.time()))
            self.rows("DELETE FROM marks WHERE owner = ? AND name LIKE 'event %'", conversation)
            if text:
                self._add("prompts", conversation, turn, text)

    def keep_waiting(self, conversation: str, turn: str, text: str) -> None:
        """Put back the prompt of a turn that has ended. Call it inside a transaction."""
        self._add("prompts", conversation, turn, text)

    def confided(self, conversation: str) -> Confided:
        return CONFIDED.get(self, conversation) or Confided()

    def confide(self, conversation: str, prompt: str, secrets: Mapping[str, str]) -> None:
        """Add a prompt's private words, and some secrets. It renews what is kept of the others."""
        confided = self.confided(conversation).hearing(prompt).knowing(secrets)
        if confided.salt:
            CONFIDED.put(self, conversation, value=confided)

    def changes(self, conversation: str) -> list[str]:
        """Return what cleaning has changed in the prompts and commands of the running turn."""
        return _CHANGES.get(self, conversation) or []

    def add_changes(self, conversation: str, changes: set[str]) -> None:
        if changes:
            all_changes = changes.union(self.changes(conversation))
            _CHANGES.put(self, conversation, value=sorted(all_changes))

    def prompts(self, conversation: str) -> list[Prompt]:
        """List the prompts with no answer yet, oldest first."""
        query = "SELECT time, turn, text FROM prompts WHERE conversation = ? ORDER BY rowid"
        return list(map(Prompt._make, self.rows(query, conversation)))

    def add_work(self, conversation: str, work: Iterable[Work]) -> None:
        with self.transaction():
            for step in work:
                self._add("steps", conversation, *step)

    def work(self, conversation: str) -> list[Work]:
        query = (
            "SELECT action, subject, name, lines FROM steps WHERE conversation = ? ORDER BY rowid"
        )
        return list(map(Work._make, self.rows(query, conversation)))

    def end_turn(self, conversation: str, last_prompt: float) -> None:
        """Drop what was kept of a turn. A prompt that came later waits for its own answer."""
        query = "DELETE FROM prompts WHERE conversation = ? AND time <= ?"
        self.rows(query, conversation, last_prompt)
        self.rows("DELETE FROM steps WHERE conversation = ?", conversation)
        self.rows("DELETE FROM marks WHERE owner = ? AND name = 'changes'", conversation)

    def injected(self, listener: str) -> set[str]:
        """Return the keys of all that this conversation or subagent has been given."""
        return {key for (key,) in self.rows("SELECT key FROM told WHERE listener = ?", listener)}

    def mark_injected(self, listener: str, key: str) -> bool:
        """Note that the listener gets an item. Returns False if it has had it before."""
        return self._add("told", listener, key)

    def forget_injected(self, listener: str) -> None:
        self.rows("DELETE FROM told WHERE listener = ?", listener)

    def drop_old(self) -> None:
        for table, days in _KEPT_DAYS.items():
            self.rows(f"DELETE FROM {table} WHERE time < ?", time.time() - days * _DAY_SECONDS)


def _create_file(cache: Cache | None) -> str | None:
    """Make sure of a file that only its owner can read. Returns its path, or None if that fails."""
    if cache is None:
        return None
    path = os.path.join(cache.run, JOURNAL_NAME)
    # Where .git is read-only, memories are still recalled.
    with tolerate("opening the hooks' journal", OSError):
        os.makedirs(cache.run, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        return path
    return None
