"""Store discussions. Nothing is stored before it is redacted, and what is deleted is erased."""

import contextlib
import json
import time
from collections.abc import Collection, Iterator, Sequence

from gitmem.forge.model import Comment, CommentKind, Discussion
from gitmem.forge.store import GENERATION, PROJECT, Discussions
from gitmem.privacy.redact import redact_value
from gitmem.store.facts import Facts
from gitmem.store.memo import Key, flat_key

# A comment with no text has no value, but keeps its row: the forge counts it in its totals.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS discussions (
    label TEXT PRIMARY KEY, kind TEXT NOT NULL, created INTEGER NOT NULL, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS discussion_comments (
    kind TEXT NOT NULL, id INTEGER NOT NULL, label TEXT NOT NULL, path TEXT NOT NULL,
    created INTEGER NOT NULL, value TEXT, PRIMARY KEY (kind, id));
CREATE INDEX IF NOT EXISTS comments_by_label ON discussion_comments (label);
CREATE INDEX IF NOT EXISTS comments_by_path ON discussion_comments (path) WHERE path != '';
CREATE TABLE IF NOT EXISTS discussion_commits (
    oid TEXT NOT NULL, label TEXT NOT NULL, PRIMARY KEY (oid, label)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS commits_by_label ON discussion_commits (label);
CREATE TABLE IF NOT EXISTS discussion_changes (
    label TEXT PRIMARY KEY, generation INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS discussion_memos (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_HUNK_LINES = 20


class DiscussionWriter(Discussions):
    """Changes the stored discussions. Each method is one transaction."""

    def __init__(self, facts: Facts, project: str, patterns: Sequence[str] = ()) -> None:
        """Any other project's discussions are deleted. `patterns` are the user's, for redaction."""
        if "discussions" not in facts.tables():
            facts.create_with_log(_SCHEMA)
        super().__init__(facts)
        self._patterns = patterns
        facts.rows("PRAGMA secure_delete = ON")
        if self.project() != project:
            self.clear()
            PROJECT.put(self, value=project)

    def save(
        self, discussions: Sequence[Discussion] = (), comments: Sequence[Comment] = ()
    ) -> None:
        """Add these, or replace their earlier versions."""
        discussions, comments = redact_value((list(discussions), list(comments)), self._patterns)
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

    def delete_comments(self, comments: Collection[tuple[CommentKind, int]]) -> None:
        """Delete comments, each given by its kind and id."""
        rows = "FROM discussion_comments WHERE kind = ? AND id = ?"
        with self._changing() as changed:
            for comment in comments:
                changed.update(self.facts.column(f"SELECT label {rows}", *comment))
                self.facts.rows(f"DELETE {rows}", *comment)

    def clear(self) -> None:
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
            rows = [(label, generation) for label in changed]
            self.facts.write("INSERT OR REPLACE INTO discussion_changes VALUES (?, ?)", rows)

    def _put_discussion(self, discussion: Discussion) -> bool:
        """Store a discussion. Returns False if it was there already, just as it is."""
        label = discussion.label
        if self.get(label) == discussion:
            return False
        row = (label, discussion.kind, discussion.created, json.dumps(discussion))
        self.facts.rows("INSERT OR REPLACE INTO discussions VALUES (?, ?, ?, ?)", *row)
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
        query = "SELECT value FROM discussion_comments WHERE kind = ? AND id = ?"
        if self.facts.column(query, comment.kind, comment.id) == [value]:
            return False
        row = (comment.kind, comment.id, comment.label, comment.path, comment.created, value)
        self.facts.rows("INSERT OR REPLACE INTO discussion_comments VALUES (?,?,?,?,?,?)", *row)
        return True
