"""Answer `memory list`, `grep` and `stats`, and report one memory in full."""

import re
from collections import Counter
from collections.abc import Iterable

from gitmem.errors import GitmemError
from gitmem.memory.catalog import CountedField
from gitmem.memory.describing import Describer, brief_report
from gitmem.memory.model import CHANGED, GONE, LIVE, STATES, StoredMemory
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import GrepReport, ListReport, Match, MemoryDetail, Named, StatsReport
from gitmem.memory.selection import UNLISTED, Selection
from gitmem.memory.store import MemoryStore

_NEIGHBOURS = 2
_LINE_WIDTH = 200
_MAX_LINES = 20


def list_memories(
    store: MemoryStore,
    selection: Selection,
    *,
    state: str | None,
    everything: bool,
    archived: bool,
    limit: int | None,
    offset: int,
) -> ListReport:
    """List one page of the memories that match, newest first."""
    if state not in (None, "stale", *STATES):
        raise GitmemError(f"unknown state {state!r}; choose from stale, {', '.join(STATES)}")
    if offset < 0 or (limit is not None and limit < 1):
        raise GitmemError("the limit must be at least 1, and the offset at least 0")
    query = selection.to_query(everything=everything)
    with Describer(store) as describer:
        if not archived and not state:
            page = store.select(query, Order.NEWEST_FIRST, limit=limit, offset=offset)
            return ListReport(
                total=store.count(query), memories=list(map(describer.describe, page))
            )
        if archived:
            matches = _vanished_and_forgotten(store, selection)
        else:
            matches = store.select(query, Order.NEWEST_FIRST)
        if state:
            wanted = (CHANGED, GONE) if state == "stale" else (state,)
            matches = [
                stored for stored in matches if describer.describe(stored)["state"] in wanted
            ]
        page = matches[offset:][:limit]
        return ListReport(total=len(matches), memories=list(map(describer.describe, page)))


def _vanished_and_forgotten(store: MemoryStore, selection: Selection) -> list[StoredMemory]:
    """List the vanished memories, and then the forgotten ones."""
    from gitmem.memory.lifecycle import archive
    from gitmem.memory.lifecycle.vanishing import find_vanished

    files = sorted(archive.list_archived(store), key=lambda file: file.day, reverse=True)
    memories = [vanished.stored for vanished in find_vanished(store)]
    memories += [archive.read_archived(store, file) for file in files]
    return list(filter(selection.admits, memories))


def grep(
    store: MemoryStore,
    pattern: str,
    selection: Selection,
    *,
    ignore_case: bool,
    fixed: bool,
    everything: bool,
) -> GrepReport:
    """Find the lines of memories that match a regular expression, or with `fixed` a text."""
    expression = re.escape(pattern) if fixed else pattern
    flags = re.IGNORECASE if ignore_case else re.NOFLAG
    try:
        wanted = re.compile(expression, flags)
    except (re.error, RecursionError, OverflowError) as error:
        raise GitmemError(
            f"{pattern!r} is no regular expression ({error}); -F takes it as text"
        ) from None
    query = selection.to_query(everything=everything)
    matches = []
    for stored in store.select(query, Order.NEWEST_FIRST):
        lines = f"{stored.memory.given_title}\n{stored.memory.prose}".split("\n")
        searches = [wanted.search(line) for line in lines if line]
        hits = [_text_around(hit) for hit in searches if hit]
        if hits:
            matches.append(Match(**brief_report(store, stored), lines=hits[:_MAX_LINES]))
    return GrepReport(matches=matches)


def _text_around(hit: re.Match[str]) -> str:
    """Cut a long line down to the part around a match."""
    line = hit.string
    start = max(0, min(hit.start() - _LINE_WIDTH // 4, len(line) - _LINE_WIDTH))
    end = start + _LINE_WIDTH
    text = line[start:end].strip()
    if start > 0:
        text = f"…{text}"
    if end < len(line):
        text = f"{text}…"
    return text


def stats(store: MemoryStore) -> StatsReport:
    from gitmem.memory.lifecycle.archive import list_archived
    from gitmem.memory.lifecycle.pruning import pruning_starts
    from gitmem.memory.recall_stats import recall_stats

    live = Query(status=LIVE)

    def counts(field: CountedField, query: Query = live) -> dict[str, int]:
        return dict(Counter(store.count_by(field, query)).most_common())

    def first_date(order: Order) -> str | None:
        first = store.select(live._replace(has_date=True), order, limit=1)
        return first[0].memory.created if first else None

    return StatsReport(
        live=store.count(live),
        scopes=counts("scope"),
        kinds=counts("kind"),
        agents=counts("agent"),
        tags=counts("tag"),
        statuses=counts("status", Query(none_of=UNLISTED)),
        conversations=len(counts("conversation")),
        anchored=store.count(live._replace(has_fingerprints=True)),
        pinned=store.count(live._replace(is_pinned=True)),
        malformed=store.count(Query(has_problems=True)),
        archived=sum(1 for _ in list_archived(store)),
        oldest=first_date(Order.OLDEST_FIRST),
        newest=first_date(Order.NEWEST_FIRST),
        pruning_starts=pruning_starts(store.workspace),
        recall=recall_stats(store.workspace.cache),
    )


def detail(store: MemoryStore, stored: StoredMemory) -> MemoryDetail:
    """Report a memory with its chain of corrections and its neighbours in time."""
    links = store.catalog.links()
    own_id = stored.memory.id

    def chain(ids: Iterable[str]) -> list[Named]:
        reports = []
        for memory_id in ids:
            files = store.with_id(memory_id)
            if files and memory_id != own_id:
                reports.append(brief_report(store, files[0]))
        return reports

    before, after = _neighbours(store, stored)
    with Describer(store) as describer:
        return MemoryDetail(
            **describer.describe(stored, blame=True),
            predecessors=chain(links.ancestors(own_id)),
            successors=chain(links.descendants(own_id)),
            before=[brief_report(store, neighbour) for neighbour in before],
            after=[brief_report(store, neighbour) for neighbour in after],
        )


def _neighbours(
    store: MemoryStore, stored: StoredMemory
) -> tuple[list[StoredMemory], list[StoredMemory]]:
    """Find the live memories just before one and just after it, within its conversation if any."""
    itself = Query(ids=[stored.memory.id])
    entries = store.entries(itself, limit=1)
    if not entries:
        return [], []
    others = Query(status=LIVE, conversation=stored.memory.conversation or None, none_of=[itself])
    older = others._replace(older_than=entries[0].position)
    newer = others._replace(newer_than=entries[0].position)
    return (
        store.select(older, Order.NEWEST_FIRST, limit=_NEIGHBOURS),
        store.select(newer, Order.OLDEST_FIRST, limit=_NEIGHBOURS),
    )
