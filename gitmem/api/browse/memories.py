"""List, count and open the memories that an edition may show."""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple, cast

from gitmem.api import Gitmem
from gitmem.api.browse.project import Project, Reader
from gitmem.api.memory import with_store
from gitmem.errors import GitmemError
from gitmem.memory.anchors.relevance import excerpt_of
from gitmem.memory.catalog import CountedField
from gitmem.memory.describing import Describer
from gitmem.memory.files.provenance import without_source_ids
from gitmem.memory.files.scopes import may_hold_any
from gitmem.memory.model import CHANGED, CURRENT, GONE, LIVE, PRIVATE, SCOPES, SHARED, StoredMemory
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import MemoryReport
from gitmem.memory.selection import Selection
from gitmem.memory.store import MemoryStore
from gitmem.progress import Progress
from gitmem.search.results import Shown

# A memory's report, with more fields for a template.
PageMemory = dict[str, Any]

COUNTED_FIELDS: tuple[CountedField, ...] = ("kind", "tag", "agent", "scope")
# As a state, it also lists the memories that are no longer recalled.
EVERYTHING = "all"
STALE = "stale"
STATE_FILTERS = (CURRENT, STALE, CHANGED, GONE, EVERYTHING)

_END_OF_SENTENCE = re.compile(r"[^\n…]{0,100}?(?:[.!?](?=\s)|(?=\n\n|$))")


class MemoryFilter(NamedTuple):
    """What a memory must match. An empty field matches all."""

    kind: str = ""
    tag: str = ""
    agent: str = ""
    scope: str = ""
    state: str = ""


class MemoryList(NamedTuple):
    # Only those that were asked for. `total` counts all.
    memories: list[PageMemory]
    total: int
    # For each field, how many each of its values would leave beside the other filters.
    counts: dict[str, dict[str, int]]


class MemoryCollection:
    """The memories of one repository, in some scopes."""

    def __init__(self, gitmem: Gitmem, scopes: Sequence[str]) -> None:
        self._gitmem = gitmem
        self._scopes = scopes

    @classmethod
    def of_reader(cls, reader: Reader) -> "MemoryCollection":
        return cls(reader.api, SCOPES)

    @classmethod
    def of_other(cls, project: Project, progress: Progress) -> "MemoryCollection":
        """Leave out the user's own memories, which are seen from every repository."""
        return cls(Gitmem._of(project._repository, progress), [SHARED, PRIVATE])

    def list(
        self, chosen: MemoryFilter, wanted: slice, counted_beside: MemoryFilter | None = None
    ) -> MemoryList:
        """Return one part of the matching memories, newest first.

        One query serves the list and the counts, so a count is the length of the list behind it.
        """
        if chosen.state not in ("", *STATE_FILTERS):
            choices = ", ".join(STATE_FILTERS)
            raise GitmemError(f"unknown state {chosen.state!r}; choose from {choices}")

        def read(store: MemoryStore) -> MemoryList:
            with Describer(store) as describer:
                in_state = cache(partial(_query_for_state, store, describer))

                def query_for(filters: MemoryFilter) -> Query:
                    return Query(all_of=[self._query(filters), in_state(filters.state)])

                query = query_for(chosen)
                limit = wanted.stop - wanted.start
                page = store.select(query, Order.NEWEST_FIRST, limit=limit, offset=wanted.start)
                counts = {}
                if counted_beside is not None:
                    for field in COUNTED_FIELDS:
                        other_filters = counted_beside._replace(**{str(field): ""})
                        counts[str(field)] = store.count_by(field, query_for(other_filters))
                rows = [_describe_for_list(describer, stored) for stored in page]
                return MemoryList(rows, store.count(query), counts)

        return with_store(self._gitmem._runner, read)

    def _query(self, chosen: MemoryFilter) -> Query:
        selection = Selection(tags=[chosen.tag] if chosen.tag else [], agent=chosen.agent)
        query = selection.to_query(everything=chosen.state == EVERYTHING)
        # To a selection, `note` is every kind but one. Here it is the kind that was counted.
        return query._replace(
            kinds=[chosen.kind] if chosen.kind else None,
            scopes=[scope for scope in self._scopes if chosen.scope in ("", scope)],
        )


def _query_for_state(store: MemoryStore, describer: Describer, state: str) -> Query:
    """Judge the live memories against the code, and match those that are in a state."""
    if state in ("", EVERYTHING):
        return Query()
    anchored = Query(status=LIVE, has_anchors=True)
    entries = store.entries(anchored, Order.AS_CATALOGUED)
    numbers: dict[str, list[int]] = {CURRENT: [], CHANGED: [], GONE: []}
    for entry, stored in zip(entries, store.select(anchored, Order.AS_CATALOGUED), strict=True):
        numbers[describer.describe(stored)["state"]].append(entry.number)
    stale = Query(numbers=numbers[CHANGED] + numbers[GONE])
    if state == CURRENT:
        return Query(none_of=[stale])
    if state == STALE:
        return stale
    return Query(numbers=numbers[state])


def _describe_for_list(describer: Describer, stored: StoredMemory) -> PageMemory:
    """Report a memory with the start of what it says, and the commit that made it stale."""
    return {**describer.describe(stored, blame=True), "excerpt": excerpt_of(stored.memory)}


def with_excerpts(gitmem: Gitmem, memories: Sequence[MemoryReport]) -> list[PageMemory]:
    """Add the start of what each memory says, so that a list can be read without opening each."""
    if not memories:
        return []

    def read(store: MemoryStore) -> list[PageMemory]:
        query = Query(ids=[memory["id"] for memory in memories])
        # A private copy may have the id of a shared memory, and other words.
        excerpts = {
            (stored.memory.id, stored.scope): excerpt_of(stored.memory)
            for stored in store.select(query)
        }
        return [
            {**memory, "excerpt": excerpts.get((memory["id"], memory["scope"]), "")}
            for memory in memories
        ]

    return with_store(gitmem._runner, read, warn=False)


def memories_about_folder(reader: Reader, folder: str, limit: int) -> list[PageMemory]:
    """Return the most useful memories about a folder or anything in it."""
    if not folder or not may_hold_any(reader._repository):
        return []
    query = Query(status=LIVE, anchor_folder=folder)

    def read(store: MemoryStore) -> list[PageMemory]:
        memories = store.select(query, Order.MOST_USEFUL_FIRST, limit=limit)
        with Describer(store) as describer:
            return [_describe_for_list(describer, stored) for stored in memories]

    return with_store(reader.api._runner, read, warn=False)


def open_memory(shown: Shown) -> PageMemory:
    """Return a memory with its `text`, and with no link to any that is not here."""
    memory = cast(PageMemory, shown["memory"])
    text = shown["text"] or ""
    if memory.get("sources"):
        text = without_source_ids(text)
    memory["sources"] = [source for source in memory.get("sources", []) if source["scope"]]
    source_ids = {source["id"] for source in memory["sources"]}
    memory["before"] = [other for other in memory["before"] if other["id"] not in source_ids]
    memory["title"], _ = split_title(memory["title"], text)
    return {**memory, "text": text}


def split_title(title: str, text: str) -> tuple[str, str]:
    """Return a note's title and the rest of its text. The title is the text's own opening.

    A title that was cut short gets the end of its sentence back, if that is near.
    """
    text = without_source_ids(text).lstrip("# ")
    opening = title.removesuffix("…")
    if not text.startswith(opening):
        return title, text
    rest = text.removeprefix(opening)
    if opening == title or not rest.strip():
        return title, rest.strip()
    if ending := _END_OF_SENTENCE.match(rest):
        sentence = opening + ending[0]
        if sentence.count("`") % 2 == 0:
            return sentence, rest[ending.end() :].strip()
    return title, f"…{rest.strip()}"
