"""Turn memories into reports. The code is looked at only once a memory has an anchor."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from gitmem.git.snapshot import Snapshot
from gitmem.memory.files.provenance import author_of, curator_of, origin_label, sources_of
from gitmem.memory.model import CURATE, CURRENT, CodeState, Memory, StoredMemory
from gitmem.memory.reports import Affected, AnchorReport, MemoryReport, Named, Provenance, Source
from gitmem.memory.store import MemoryStore

if TYPE_CHECKING:
    from gitmem.memory.anchors.states import Judge, Verdict


def brief_report(store: MemoryStore, stored: StoredMemory) -> Named:
    memory = stored.memory
    return Named(
        id=memory.id,
        kind=memory.kind,
        title=memory.title,
        topic=memory.topic,
        created=memory.created or None,
        scope=stored.scope,
        path=store.path_of(stored),
        status=stored.status,
        author=author_of(memory) or None,
    )


def affected_report(
    store: MemoryStore, stored: StoredMemory, reason: str | None = None
) -> Affected:
    """Report a memory that a command changed, and why it was chosen."""
    return Affected(**brief_report(store, stored), reason=reason)


def cited_sources(store: MemoryStore, memory: Memory) -> list[Source]:
    """Report the memories that a curated one was made from, even those that are gone."""
    sources = []
    for memory_id in sources_of(memory):
        if files := store.with_id(memory_id):
            sources.append(Source(id=memory_id, title=files[0].memory.topic, scope=files[0].scope))
        else:
            sources.append(Source(id=memory_id, title=None, scope=None))
    return sources


def _present_target(verdict: Verdict) -> str | None:
    """Return what an anchor's code is called today, or None if it is gone."""
    place = verdict.place
    if place and not place.file.skipped:
        if verdict.anchor.symbol:
            return f"{place.file.path}:{place.symbol.qualified}"
        return place.file.path
    if verdict.state == CURRENT:
        return verdict.folder or verdict.anchor.target
    return None


class Describer:
    """Reports memories with the state of their code in `snapshot`, or else in the work tree."""

    def __init__(self, store: MemoryStore, snapshot: Snapshot | None = None) -> None:
        self._store = store
        self._snapshot = snapshot
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def judge(self) -> Judge:
        from gitmem.memory.anchors.code import Code
        from gitmem.memory.anchors.states import Judge

        workspace = self._store.workspace
        snapshot = self._snapshot or workspace.last_seen()
        code = Code(workspace, snapshot, self._store.report_failure)
        return Judge(code, self._store.progress)

    def verdicts(self, stored: StoredMemory, *, blame: bool = False) -> list[Verdict]:
        if not stored.memory.anchors:  # the judge is slow to load
            return []
        return self.judge.verdicts(stored, blame=blame)

    def describe(self, stored: StoredMemory, *, blame: bool = False) -> MemoryReport:
        return self.report(stored, self.verdicts(stored, blame=blame))

    def report(
        self, stored: StoredMemory, verdicts: Sequence[Verdict], also: Sequence[Verdict] = ()
    ) -> MemoryReport:
        """Report a judged memory. The symbols in `also` count even if it only mentions them."""
        memory = stored.memory
        state: CodeState = CURRENT
        stale = None
        if verdicts:
            from gitmem.memory.anchors.states import overall_state

            state, culprits = overall_state(verdicts, also)
            if culprits:
                preferred = [verdict for verdict in also if verdict in culprits] or culprits
                stale = self._anchor(preferred[0])
        return MemoryReport(
            **brief_report(self._store, stored),
            state=state,
            stale=stale,
            anchors=[self._anchor(verdict) for verdict in verdicts],
            tags=list(memory.tags),
            agent=memory.agent or None,
            conversation=memory.conversation or None,
            source=memory.source or None,
            expires=memory.expires or None,
            pinned=memory.pinned,
            confirmed=memory.confirmed or None,
            supersedes=list(memory.supersedes),
            **self._provenance(memory),
        )

    def _provenance(self, memory: Memory) -> Provenance:
        if memory.source == CURATE:
            sources = cited_sources(self._store, memory)
            return Provenance(sources=sources, curated_by=curator_of(memory))
        if origin := origin_label(memory):
            return Provenance(origin=origin)
        return Provenance()

    def _anchor(self, verdict: Verdict) -> AnchorReport:
        from gitmem.memory.anchors.fingerprints import UNKNOWN

        subject = None
        if verdict.commit:
            message = self._store.workspace.repository.objects.commit(verdict.commit).message
            subject = message.strip().partition("\n")[0]
        report = AnchorReport(
            target=verdict.anchor.target,
            now=_present_target(verdict),
            state=verdict.state,
            mentioned=verdict.anchor.mentioned,
            commit=verdict.commit or None,
            subject=subject,
            uncommitted=verdict.commit == "",
        )
        if verdict.lines:
            report["lines"] = list(verdict.lines)
        if verdict.anchor.hash == UNKNOWN and verdict.state != CURRENT and verdict.place:
            report["unverified"] = True
        return report
