"""The filters that a user can put on memories: `--kind`, `--tag`, `--since` and the like."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmem.memory.files import dates
from gitmem.memory.files.fields import tidy_tags
from gitmem.memory.model import (
    ARCHIVED,
    CONFIRMATION,
    COPY,
    LIVE,
    QA,
    RETRACTION,
    StoredMemory,
    require_scope,
)
from gitmem.memory.query import Query

# Files that are no memory of their own.
UNLISTED = (Query(status=COPY), Query(status=CONFIRMATION))
_LAST_MOMENT_OF_DAY = dates.DAY_SECONDS - 0.001


class Selection(NamedTuple):
    """Filters as they were typed. An empty one lets everything pass."""

    # `note` stands for every kind but `qa`.
    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    scopes: Sequence[str] = ()
    agent: str | None = None
    conversation: str | None = None
    since: str | None = None
    until: str | None = None

    def to_query(self, *, everything: bool = False) -> Query:
        """Check the filters, and make a query of them.

        It matches live memories. With `everything`, also superseded, retracted and expired ones.
        """
        for scope in self.scopes:
            require_scope(scope)
        query = Query(
            scopes=self.scopes or None,
            agent=_tidy(self.agent).lower() or None,
            conversation=_tidy(self.conversation) or None,
            tags=[_tidy(tag) for tag in tidy_tags(list(self.tags))],
            since=self._start(),
            until=self._end(),
        )
        if "note" in self.kinds:
            notes = Query(none_of=[Query(kinds=[QA, RETRACTION])])
            query = query._replace(any_of=[Query(kinds=self.kinds), notes])
        elif self.kinds:
            query = query._replace(kinds=self.kinds)
        if everything:
            return query._replace(none_of=UNLISTED)
        return query._replace(status=LIVE)

    def admits(self, stored: StoredMemory) -> bool:
        """Apply the same filters to a memory that is in no catalog, such as an archived one."""
        memory = stored.memory
        if memory.kind == CONFIRMATION and stored.status == ARCHIVED:  # it returns with its memory
            return False
        if self.kinds and memory.kind not in self.kinds and memory.record_kind not in self.kinds:
            return False
        if self.scopes and stored.scope not in self.scopes:
            return False
        if _tidy(self.agent).lower() not in ("", memory.agent.lower()):
            return False
        if _tidy(self.conversation) not in ("", memory.conversation):
            return False
        if not set(tidy_tags(list(self.tags))) <= set(memory.tags):
            return False
        created = dates.seconds(memory.created)
        start = self._start()
        if start is not None and created < start:
            return False
        end = self._end()
        return end is None or created <= end

    def _start(self) -> float | None:
        if not self.since:
            return None
        return dates.seconds(dates.read_moment(self.since, "since"))

    def _end(self) -> float | None:
        if not self.until:
            return None
        date = dates.read_moment(self.until, "until")
        if date.endswith("T00:00:00Z") and ":" not in self.until:
            # "Until the fifth" takes in the fifth.
            return dates.seconds(date) + _LAST_MOMENT_OF_DAY
        return dates.seconds(date)


def _tidy(text: str | None) -> str:
    return (text or "").encode(errors="replace").decode().strip()
