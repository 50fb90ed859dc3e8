"""Read the fetched discussions, which lie in the facts. `writing.py` puts them there.

`why` imports this module, so it imports nothing of weight. The tables are made by the first
write: until then every read finds nothing.
"""

import json
import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from gitmem.forge.model import Comment, Discussion
from gitmem.store.facts import Facts
from gitmem.store.memo import Key, Memo, flat_key

if TYPE_CHECKING:
    from gitmem.workspace import Workspace

_Value = TypeVar("_Value")
# An answer that found nothing is believed for so long. The commit may be pushed by then.
_ASK_AGAIN_SECONDS = 86_400


class Listed(NamedTuple):
    """How far one of the forge's lists has been read."""

    # All that changed up to this time is stored.
    through: int = 0
    is_complete: bool = False


class LastSync(NamedTuple):
    time: float
    is_complete: bool


# Raise this when a table, a `Discussion` or a `Comment` changes, along with `CACHE_VERSION`. Until
# then, discussions are kept from one cache to the next, and those in older packs are taken.
FORM_VERSION = 1
FORM = Memo[int]("form")
GENERATION = Memo[int]("generation")
PROJECT = Memo[str]("project")
LAST_SYNC = Memo("last sync", LastSync._make)
# By a list's name.
LISTED = Memo("listed", Listed._make)
# By label: the time of the discussion's last change, as of when its comments were all fetched.
READ = Memo[int]("read")
# By label or commit: when the forge was last asked about it.
ASKED = Memo[int]("asked")
# A part of the key of each of the facts' memos that may quote a discussion. A change erases those.
QUOTING = "quoting discussions"


class Discussions:
    """The discussions of one project. All their text is redacted."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._has_tables = "discussions" in facts.tables()

    def generation(self) -> int:
        """Return a number that grows whenever a discussion changes. It is 0 if none ever did."""
        return GENERATION.get(self) or 0

    def project(self) -> str:
        """Return the web address of the project that they are from, or "" if there is none."""
        return PROJECT.get(self) or ""

    def get(self, label: str) -> Discussion | None:
        found = self._discussions("WHERE label = ?", label)
        if not found:
            return None
        return found[0]

    def all(self) -> list[Discussion]:
        return self._discussions("ORDER BY created, label")

    def around(self, discussion: Discussion, reach: int) -> list[Discussion]:
        """Return those of a discussion's kind whose numbers are within `reach` of its own."""
        numbers = range(max(discussion.number - reach, 1), discussion.number + reach + 1)
        labels = [f"{discussion.label[0]}{number}" for number in numbers]
        marks = ", ".join("?" * len(labels))
        return self._discussions(f"WHERE label IN ({marks}) AND kind = ?", *labels, discussion.kind)

    def closing(self, label: str) -> list[Discussion]:
        """Return the merged pull requests that close an issue."""
        pulls = self._discussions("WHERE kind = 'pull' AND instr(value, ?)", json.dumps(label))
        return [pull for pull in pulls if pull.state == "merged" and label in pull.closes]

    def of_commit(self, commit: str) -> list[Discussion]:
        """Return the merged pull requests that brought a commit, the first to be merged first."""
        condition = "WHERE label IN (SELECT label FROM discussion_commits WHERE oid = ?)"
        return sorted(self._discussions(condition, commit), key=lambda pull: pull.closed)

    def labels_of_commits(self, commits: Sequence[str]) -> dict[str, list[str]]:
        """Do as `of_commit` for many commits, without reading any text."""
        labels: dict[str, list[str]] = {}
        if self._has_tables:
            query = "SELECT oid, label FROM discussion_commits WHERE oid IN"
            for commit, label in self.facts.among(query, commits):
                labels.setdefault(commit, []).append(label)
        return labels

    def comments(self, label: str) -> list[Comment]:
        """Return what was said on a discussion, the oldest first."""
        return self._comments("label = ?", label)

    def comments_on_file(self, path: str) -> list[Comment]:
        """Return the review comments on a file, from every pull request, the oldest first."""
        return self._comments("path = ? AND path != ''", path)

    def changed_since(self, generation: int) -> list[str]:
        """List the labels whose text or comments have changed. `get` finds no deleted one."""
        return self._column("SELECT label FROM discussion_changes WHERE generation > ?", generation)

    def counts(self) -> dict[str, int]:
        """Count the "pulls", the "issues" and the "comments"."""
        queries = {
            "pulls": "SELECT count(*) FROM discussions WHERE kind = 'pull'",
            "issues": "SELECT count(*) FROM discussions WHERE kind = 'issue'",
            "comments": "SELECT count(*) FROM discussion_comments WHERE value IS NOT NULL",
        }
        return {name: sum(self._column(query)) for name, query in queries.items()}

    def lacks(self, cited: str) -> bool:
        """Tell whether asking the forge about a label or a commit could bring more text."""
        labels = self.labels_of_commits([cited]).get(cited, [cited])
        if all(READ.get(self, label) is not None for label in labels):
            return False
        return time.time() - (ASKED.get(self, cited) or 0) > _ASK_AGAIN_SECONDS

    def read_times(self) -> dict[str, int]:
        """Return every value of `READ`, by label."""
        return self.memos(READ)

    def memos(self, memo: Memo[_Value]) -> dict[str, _Value]:
        """Return all values of a memo, by their keys."""
        if not self._has_tables:
            return {}
        start = f"{memo.name} "
        query = "SELECT key, value FROM discussion_memos WHERE key GLOB ?"
        with self.facts.guarded():
            return {
                key.removeprefix(start): memo.decode(json.loads(value))
                for key, value in self.facts.rows(query, f"{start}*")
            }

    def read_memo(self, name: str, key: Key) -> Any:
        """Read how far the fetching has come. Unlike the facts' own memos, these never expire."""
        values = self._values(
            "SELECT value FROM discussion_memos WHERE key = ?", flat_key(name, key)
        )
        if not values:
            return None
        return values[0]

    def _discussions(self, condition: str, *parameters: object) -> list[Discussion]:
        values = self._values(f"SELECT value FROM discussions {condition}", *parameters)
        return [discussion_from(value) for value in values]

    def _comments(self, condition: str, *parameters: object) -> list[Comment]:
        query = (
            f"SELECT value FROM discussion_comments WHERE {condition} AND value IS NOT NULL "
            "ORDER BY created, id"
        )
        return [Comment(*value) for value in self._values(query, *parameters)]

    def _column(self, query: str, *parameters: object) -> list[Any]:
        if not self._has_tables:
            return []
        return self.facts.column(query, *parameters)

    def _values(self, query: str, *parameters: object) -> list[Any]:
        texts = self._column(query, *parameters)
        with self.facts.guarded():
            return [json.loads(text) for text in texts]


def readable_discussions(workspace: "Workspace") -> Discussions | None:
    """Return the discussions that an answer may use. One that is to be published has none."""
    if workspace.repository.is_published:
        return None
    discussions = Discussions(workspace.facts)
    if not discussions.generation():
        return None
    return discussions


def discussion_from(value: list[Any]) -> Discussion:
    """Rebuild a discussion from its JSON, in which tuples have become lists."""
    return Discussion._make(tuple(field) if isinstance(field, list) else field for field in value)


def change_marker(facts_path: str) -> str:
    """Name the file that is touched whenever a discussion changes, for an editor to watch."""
    return os.path.join(os.path.dirname(facts_path), "discussions-changed")
