"""Store discussions. Nothing is stored before it is redacted, and what is deleted is erased."""

import contextlib
import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from gitmem.forge.model import COMMENT_KINDS, Comment, CommentKind, Discussion
from gitmem.forge.store import (
    FORM,
    FORM_VERSION,
    GENERATION,
    PROJECT,
    QUOTING,
    READ,
    Discussions,
    change_marker,
)
from gitmem.log import tolerate
from gitmem.privacy.redact import redactions
from gitmem.store.facts import Facts
from gitmem.store.memo import Key, Memo, flat_key

# A comment with no text has no value, but keeps its row: the forge counts it in its totals.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS discussions (
    label TEXT PRIMARY KEY, kind TEXT NOT NULL, created INTEGER NOT NULL,
    updated INTEGER NOT NULL, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS discussion_comments (
    kind TEXT NOT NULL, id INTEGER NOT NULL, label TEXT NOT NULL, path TEXT NOT NULL,
    created INTEGER NOT NULL, updated INTEGER NOT NULL, value TEXT, PRIMARY KEY (kind, id));
CREATE INDEX IF NOT EXISTS comments_by_label ON discussion_comments (label);
CREATE INDEX IF NOT EXISTS comments_by_change ON discussion_comments (kind, updated);
CREATE INDEX IF NOT EXISTS comments_by_path ON discussion_comments (path) WHERE path != '';
CREATE TABLE IF NOT EXISTS discussion_commits (
    oid TEXT NOT NULL, label TEXT NOT NULL, PRIMARY KEY (oid, label)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS commits_by_label ON discussion_commits (label);
CREATE TABLE IF NOT EXISTS discussion_changes (
    label TEXT PRIMARY KEY, generation INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS discussion_memos (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_HUNK_LINES = 20
# Ids stay as they are, whatever a user's pattern matches.
_TEXT_FIELDS = {
    Discussion: ("title", "body", "author", "url"),
    Comment: ("body", "author", "url", "path", "hunk"),
}
_Item = TypeVar("_Item", Discussion, Comment)


class DiscussionWriter(Discussions):
    """Changes the stored discussions. Each method is one transaction."""

    def __init__(
        self,
        facts: Facts,
        project: str,
        patterns: Sequence[str] = (),
        prepare: Callable[[Sequence[Comment]], Sequence[Comment]] = list,
    ) -> None:
        """Any other project's discussions are deleted.

        `patterns` are the user's, for redaction. Comments pass through `prepare` before that.
        """
        if "discussions" not in facts.tables():
            facts.create_with_log(_SCHEMA)
        super().__init__(facts)
        self._patterns = patterns
        self._prepare = prepare
        facts.rows("PRAGMA secure_delete = ON")
        if self.project() != project:
            self._clear()
            FORM.put(self, value=FORM_VERSION)
            PROJECT.put(self, value=project)

    def save(
        self, discussions: Sequence[Discussion] = (), comments: Sequence[Comment] = ()
    ) -> None:
        """Add these, or replace their earlier versions."""
        discussions = redact_texts(discussions, self._patterns)
        comments = redact_texts(self._prepare(comments), self._patterns)
        with self._changing() as changed:
            changed.update(each.label for each in discussions if self._put_discussion(each))
            changed.update(each.label for each in comments if self._put_comment(each))

    def delete(self, labels: Collection[str]) -> None:
        """Delete discussions, with their comments."""
        with self._changing() as changed:
            for label in labels:
                for table in ("discussions", "discussion_comments", "discussion_commits"):
                    if self.facts.write(f"DELETE FROM {table} WHERE label = ?", [(label,)]):
                        changed.add(label)
                key = flat_key(READ.name, (label,))
                self.facts.rows("DELETE FROM discussion_memos WHERE key = ?", key)

    def keep_only_comments(
        self, label: str, kinds: Collection[CommentKind], comments: Collection[Comment]
    ) -> None:
        """Delete a discussion's other comments of these kinds."""
        kept = {(comment.kind, comment.id) for comment in comments}
        with self._changing() as changed:
            stored = self.facts.rows(
                "SELECT kind, id FROM discussion_comments WHERE label = ?", label
            )
            gone = [(kind, id) for kind, id in stored if kind in kinds and (kind, id) not in kept]
            if gone:
                self.facts.write("DELETE FROM discussion_comments WHERE kind = ? AND id = ?", gone)
                changed.add(label)

    def count(self, kinds: Sequence[str]) -> int:
        """Count the discussions or the comments of these kinds, hidden ones too."""
        table, _ = _table_and_key(kinds)
        return sum(
            count
            for (count,) in self.facts.among(f"SELECT count(*) FROM {table} WHERE kind IN", kinds)
        )

    def items_between(self, kinds: Sequence[str], after: int, before: int) -> dict[str, str]:
        """Map each comment's id, or discussion's label, to its label, if it last changed then."""
        table, key = _table_and_key(kinds)
        query = f"SELECT {key}, label FROM {table} WHERE updated > ? AND updated < ? AND kind IN"
        return {str(key): label for key, label in self.facts.among(query, kinds, after, before)}

    def note_read(self, times: Mapping[str, int]) -> None:
        """Set `READ` for each of these labels."""
        with self.facts.writing():
            for label, updated in times.items():
                self._put_memo(READ.name, (label,), updated)

    def forget_memos(self, *memos: Memo[Any]) -> None:
        with self.facts.writing():
            for memo in memos:
                self.facts.rows("DELETE FROM discussion_memos WHERE key GLOB ?", f"{memo.name} *")

    def erase_deleted(self) -> None:
        """Empty the database's log, which may still hold deleted text."""
        self.facts.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _clear(self) -> None:
        """Delete every discussion, and all record of having fetched them."""
        query = "SELECT label FROM discussions UNION SELECT label FROM discussion_comments"
        # In this order, an interruption leaves nothing that counts as fetched and is not there.
        with self.facts.writing():
            self.facts.rows("DELETE FROM discussion_memos WHERE key != ?", GENERATION.name)
        self.delete(self.facts.column(query))

    def write_memo(self, name: str, key: Key, value: object) -> None:
        with self.facts.writing():
            self._put_memo(name, key, value)

    def _put_memo(self, name: str, key: Key, value: object) -> None:
        statement = "INSERT OR REPLACE INTO discussion_memos VALUES (?, ?)"
        self.facts.rows(statement, flat_key(name, key), json.dumps(value))

    @contextlib.contextmanager
    def _changing(self) -> Iterator[set[str]]:
        """Open a transaction. The labels that are added to the set get a new generation."""
        changed: set[str] = set()
        with self.facts.writing():
            yield changed
            if not changed:
                return
            # It follows the clock, so that no number comes again after the facts were deleted.
            generation = max(self.generation() + 1, time.time_ns() // 1000)
            self._put_memo(GENERATION.name, (), generation)
            self.facts.forget_memos(QUOTING)
            rows = [(label, generation) for label in changed]
            self.facts.write("INSERT OR REPLACE INTO discussion_changes VALUES (?, ?)", rows)
        if self.facts.path:
            with tolerate("marking the discussions as changed", OSError):
                Path(change_marker(self.facts.path)).touch()

    def _put_discussion(self, discussion: Discussion) -> bool:
        """Store a discussion. Returns False if it was there already, just as it is."""
        label = discussion.label
        stored = self.get(label)
        if stored:
            discussion = _with_known_commits(discussion, stored)
        if discussion == stored:
            return False
        row = (
            label,
            discussion.kind,
            discussion.created,
            discussion.updated,
            json.dumps(discussion),
        )
        self.facts.rows("INSERT OR REPLACE INTO discussions VALUES (?, ?, ?, ?, ?)", *row)
        self.facts.rows("DELETE FROM discussion_commits WHERE label = ?", label)
        if discussion.state == "merged":
            commits = {*discussion.merge_commits, *discussion.commits, discussion.head}
            rows = [(commit, label) for commit in commits if commit]
            self.facts.write("INSERT INTO discussion_commits VALUES (?, ?)", rows)
        return True

    def _put_comment(self, comment: Comment) -> bool:
        """Store a comment. Returns False if it was there already, just as it is."""
        value = None
        if comment.body.strip():
            # It is cut only now, since the start of a private key is what gives the rest away.
            hunk = "\n".join(comment.hunk.split("\n")[-_HUNK_LINES:])
            value = json.dumps(comment._replace(hunk=hunk))
        query = "SELECT updated, value FROM discussion_comments WHERE kind = ? AND id = ?"
        if self.facts.rows(query, comment.kind, comment.id) == [(comment.updated, value)]:
            return False
        row = (
            comment.kind,
            comment.id,
            comment.label,
            comment.path,
            comment.created,
            comment.updated,
            value,
        )
        self.facts.rows("INSERT OR REPLACE INTO discussion_comments VALUES (?,?,?,?,?,?,?)", *row)
        return True


def redact_texts(items: Sequence[_Item], patterns: Sequence[str]) -> list[_Item]:
    texts = {getattr(item, field) for item in items for field in _TEXT_FIELDS[type(item)]}
    changed = redactions(list(texts), patterns)
    redacted = []
    for item in items:
        old: dict[str, Any] = {field: getattr(item, field) for field in _TEXT_FIELDS[type(item)]}
        new: dict[str, Any] = {field: changed.get(text, text) for field, text in old.items()}
        redacted.append(item._replace(**new))
    return redacted


def _table_and_key(kinds: Sequence[str]) -> tuple[str, str]:
    if kinds[0] in COMMENT_KINDS:
        return "discussion_comments", "id"
    return "discussions", "label"


def _with_known_commits(new: Discussion, stored: Discussion) -> Discussion:
    """Keep what other requests have told of a pull request. No one reply has it all."""
    if stored.state == "merged":  # which is final
        return new._replace(
            state="merged",
            merge_commits=tuple(dict.fromkeys(stored.merge_commits + new.merge_commits)),
            head=new.head or stored.head,
            commits=tuple(dict.fromkeys(stored.commits + new.commits)),
            closes=new.closes or stored.closes,
        )
    if new.updated == stored.updated:
        return new._replace(head=new.head or stored.head)
    return new
