"""Answer `memory check`: what has gone stale, and what is wrong with the files and their links."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitmem.errors import GitmemError
from gitmem.memory.describing import Describer, brief_report
from gitmem.memory.model import (
    CAPTURE,
    COPY,
    CURRENT,
    FAILURES,
    LIVE,
    SAVED_SOURCES,
    SCOPES,
    Memory,
    StoredMemory,
    is_recorded_elsewhere,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import CheckReport, Finding
from gitmem.memory.store import MemoryStore, problems_of

_ProblemKind = Literal["malformed", "newer-format", "duplicate-id", "cycle", "dangling", "fork"]
# These are normal for a while after a merge, a `forget` or a teammate's upgrade.
_NOTICES = ("dangling", "fork", "newer-format")


class _Problem(NamedTuple):
    stored: StoredMemory
    kind: _ProblemKind
    detail: str


def check(store: MemoryStore, scopes: list[str], *, everything: bool, fail_on: str) -> CheckReport:
    """Check the memories of these scopes, or of all. With `everything`, automatic ones can fail."""
    if fail_on not in FAILURES:
        raise GitmemError(f"cannot fail on {fail_on!r}; choose from {', '.join(FAILURES)}")
    scopes = scopes or list(SCOPES)
    live = store.select(Query(status=LIVE, scopes=scopes), Order.OLDEST_FIRST)
    stale = []
    outdated = []
    with Describer(store) as describer:
        for stored in store.progress.track("memories", live, len(live)):
            report = describer.describe(stored)
            if report["state"] == CURRENT:
                continue
            if everything or not is_automatic(stored.memory):
                stale.append(describer.describe(stored, blame=True))
            else:
                outdated.append(report)
    malformed = []
    notices = []
    for stored, kind, detail in (*_file_problems(store), *_link_problems(store)):
        if stored.scope not in scopes:
            continue
        finding = Finding(**brief_report(store, stored), problem=kind, detail=detail)
        if kind in _NOTICES:
            notices.append(finding)
        else:
            malformed.append(finding)
    failing = {"any": stale or malformed, "stale": stale, "malformed": malformed, "never": []}
    return CheckReport(
        ok=not failing[fail_on],
        checked=len(live),
        stale=stale,
        outdated=outdated,
        malformed=malformed,
        notices=notices,
    )


def is_automatic(memory: Memory) -> bool:
    """Return whether nobody chose to write it. Such a log claims nothing about the present."""
    return memory.source in (CAPTURE, *SAVED_SOURCES) or is_recorded_elsewhere(memory)


def _file_problems(store: MemoryStore) -> Iterator[_Problem]:
    for stored in store.select(Query(has_problems=True), Order.BY_PATH):
        detail = "; ".join(problems_of(stored))
        yield _Problem(stored, "malformed" if stored.problems else "newer-format", detail)
    for memory_id in store.catalog.duplicate_ids():
        first, *others = [stored for stored in store.with_id(memory_id) if stored.status != COPY]
        detail = f"{store.path_of(first)} has the same id; change one"
        for stored in others:
            yield _Problem(stored, "duplicate-id", detail)


def _link_problems(store: MemoryStore) -> Iterator[_Problem]:
    links = store.catalog.links()
    cycles = [sorted(members) for members in set(links.cycles.values())]
    for members in sorted(cycles):
        detail = f"a cycle of supersedes joins {', '.join(members)}; remove a link"
        for first in _load(store, members[:1]):
            yield _Problem(first, "cycle", detail)
    for older, successors in links.newer.items():
        if not store.with_id(older):
            for successor in _load(store, successors):
                yield _Problem(successor, "dangling", f"it supersedes {older}, which is not here")
        if len(successors) < 2 or older in links.cycles:
            continue
        heads = [head for head in _load(store, links.descendants(older)) if head.status == LIVE]
        if len(heads) > 1:
            rivals = " and ".join(head.memory.id for head in heads)
            detail = f"{rivals} each supersede {older}; supersede them with one"
            yield _Problem(heads[0], "fork", detail)


def _load(store: MemoryStore, ids: list[str]) -> Iterator[StoredMemory]:
    """Yield the memories with these ids that are here."""
    for memory_id in ids:
        yield from store.with_id(memory_id)[:1]
