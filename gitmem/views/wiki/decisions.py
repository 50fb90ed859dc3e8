"""The shared decisions and lessons, each with its code and its successor."""

from typing import NamedTuple

from gitmem.git.snapshot import Snapshot
from gitmem.memory.describing import Describer
from gitmem.memory.files.scopes import may_hold_any
from gitmem.memory.links import Links
from gitmem.memory.model import (
    COPY,
    EXPIRED,
    RETRACTED,
    RETRACTION,
    SUPERSEDED,
    CodeState,
    Memory,
    StoredMemory,
)
from gitmem.memory.query import Query
from gitmem.memory.reports import MemoryReport
from gitmem.memory.store import MemoryStore
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_KINDS = ("decision", "lesson")
_ENDINGS = (SUPERSEDED, RETRACTED, EXPIRED)


class SharedMemory(NamedTuple):
    stored: StoredMemory
    path: str


class Decision(NamedTuple):
    """A shared decision or lesson, with what the pages say of it."""

    memory: Memory
    path: str
    # Whether its code is as it was.
    state: CodeState
    # Where that code is today, as `folder/`, `path` or `path:symbol`.
    targets: list[str]
    # With the targets of the versions before and after it, so that all are shown together.
    all_targets: list[str]
    # How it ended, such as "superseded". Empty while it is in force.
    ending: str
    successor: SharedMemory | None


def shared_decisions(
    workspace: Workspace, snapshot: Snapshot, progress: Progress
) -> list[Decision]:
    """Return the shared decisions and lessons, newest first."""
    if not may_hold_any(workspace.repository):
        return []
    reports: dict[str, MemoryReport] = {}
    with MemoryStore(workspace, progress) as store, Describer(store, snapshot) as describer:
        by_id = _decisions_and_successors(store)
        for memory_id, shared in by_id.items():
            if shared.stored.memory.kind in _KINDS:
                reports[memory_id] = describer.describe(shared.stored)
    links = Links(
        (memory_id, older_id)
        for memory_id, shared in by_id.items()
        for older_id in shared.stored.memory.supersedes
    )
    targets = {memory_id: _targets(report) for memory_id, report in reports.items()}

    decisions = []
    for memory_id, report in reports.items():
        stored, path = by_id[memory_id]
        newer = [by_id[newer_id] for newer_id in links.successors(memory_id)]
        successor = _first_replacement(newer)
        all_targets = set(targets[memory_id])
        for version in (*links.ancestors(memory_id), *links.descendants(memory_id)):
            all_targets.update(targets.get(version, ()))
        decisions.append(
            Decision(
                memory=stored.memory,
                path=path,
                state=report["state"],
                targets=targets[memory_id],
                all_targets=sorted(all_targets),
                ending=stored.status if stored.status in _ENDINGS else "",
                successor=successor,
            )
        )
    decisions.sort(key=lambda decision: (decision.memory.created, decision.path), reverse=True)
    return decisions


def _decisions_and_successors(store: MemoryStore) -> dict[str, SharedMemory]:
    """Return, by id, the shared decisions and lessons and whatever may supersede one."""
    query = Query(
        any_of=[Query(kinds=_KINDS), Query(has_predecessors=True)], none_of=[Query(status=COPY)]
    )
    by_path = {store.path_of(stored): stored for stored in store.select(query)}
    by_id: dict[str, SharedMemory] = {}
    for path in sorted(by_path):
        stored = by_path[path]
        by_id.setdefault(stored.memory.id, SharedMemory(stored, path))
    return by_id


def _first_replacement(newer: list[SharedMemory]) -> SharedMemory | None:
    for shared in newer:
        if shared.stored.memory.kind != RETRACTION:
            return shared
    return None


def _targets(report: MemoryReport) -> list[str]:
    """Return the code that a memory is about, or failing that the code that it mentions."""
    anchors = [anchor for anchor in report["anchors"] if not anchor["mentioned"]]
    anchors = anchors or report["anchors"]
    return list(dict.fromkeys(anchor["now"] or anchor["target"] for anchor in anchors))
