"""List, accept and reject proposals."""

from collections.abc import Sequence

from gitmem.errors import GitmemError
from gitmem.git.staging import is_ignored
from gitmem.memory.describing import brief_report, cited_sources
from gitmem.memory.files import markdown
from gitmem.memory.files.provenance import curator_of, with_author
from gitmem.memory.lifecycle.proposals import (
    PROPOSED,
    REJECTED,
    Proposal,
    Proposals,
    is_merge,
    statement,
)
from gitmem.memory.lifecycle.sharing import private_link_notes
from gitmem.memory.model import LIVE, PRIVATE, SHARED, Memory, MemoryScope, StoredMemory
from gitmem.memory.reports import ProposalReport, ProposalsReport
from gitmem.memory.store import MemoryStore
from gitmem.store.repositories import enlist


def list_proposals(store: MemoryStore, ids: Sequence[str], *, rejected: bool) -> ProposalsReport:
    proposals = Proposals(store)
    if ids:
        chosen = [proposals.find(proposal_id) for proposal_id in ids]
    else:
        status = REJECTED if rejected else PROPOSED
        chosen = [proposal for proposal in proposals.all() if proposal.status == status]
    reports = [describe_proposal(store, proposal) for proposal in chosen]
    return ProposalsReport(proposals=reports, notes=[])


def accept(
    store: MemoryStore, ids: Sequence[str], *, everything: bool, share: bool
) -> ProposalsReport:
    """Make memories of proposals. The caller holds the memories' lock.

    With `everything`, one that cannot be accepted stops no other.
    """
    store.require_patterns()
    proposals = Proposals(store)
    acceptable = []
    notes = []
    for proposal in _select(proposals, ids, everything):
        try:
            _require_acceptable(store, proposal)
        except GitmemError as error:
            if not everything:
                raise
            notes.append(str(error))
        else:
            acceptable.append(proposal)

    accepted = []
    for proposal in acceptable:
        accepted.append(_write_memory(store, proposal.memory, SHARED if share else PRIVATE))
        proposals.remove([proposal])
    repository = store.workspace.repository
    if accepted:
        store.catch_up()
        enlist(repository)

    if share:
        notes += private_link_notes(store, accepted)
        if accepted and is_ignored(repository, store.path_of(accepted[0])):
            notes.append("git ignores these files, so they will not be committed")
    else:
        notes += [
            f"{stored.memory.id} supersedes shared memories in this clone only; "
            f"`gitmem share {stored.memory.id}` does so for all"
            for stored in accepted
            if supersedes_shared(store, stored.memory)
        ]
    return ProposalsReport(proposals=[_describe(store, stored) for stored in accepted], notes=notes)


def reject(store: MemoryStore, ids: Sequence[str], *, everything: bool) -> ProposalsReport:
    proposals = Proposals(store)
    rejected = [proposals.reject(proposal) for proposal in _select(proposals, ids, everything)]
    reports = [describe_proposal(store, proposal) for proposal in rejected]
    return ProposalsReport(proposals=reports, notes=[])


def _select(proposals: Proposals, ids: Sequence[str], everything: bool) -> list[Proposal]:
    if bool(ids) == everything:
        raise GitmemError("give the proposals' ids, or --all; `gitmem memory proposals` shows them")
    if everything:
        return proposals.pending()
    return list(dict.fromkeys(proposals.find(proposal_id) for proposal_id in ids))


def _require_acceptable(store: MemoryStore, proposal: Proposal) -> None:
    proposal.require_readable()
    memory = proposal.memory
    if not is_merge(memory) or store.with_id(memory.id):
        return
    if cause := why_outdated(store, memory):
        raise GitmemError(f"{memory.id} is out of date, since {cause}; reject it")


def _write_memory(store: MemoryStore, memory: Memory, scope: MemoryScope) -> StoredMemory:
    # It is there already if an earlier try was cut short.
    if existing := store.with_id(memory.id):
        return existing[0]
    if scope == SHARED:
        memory = with_author(memory, store.author)
    stored = StoredMemory(memory, scope, markdown.file_name(memory))
    store.write(scope, stored.name, markdown.render(memory))
    return stored


def why_outdated(store: MemoryStore, merge: Memory) -> str:
    """Say why a merge's sources can no longer be merged. It is empty if they can."""
    for source_id in merge.supersedes:
        copies = store.with_id(source_id)
        if not copies:
            return f"{source_id} is no longer here"
        if copies[0].status != LIVE:
            return f"{source_id} is {copies[0].status}"
    return ""


def supersedes_shared(store: MemoryStore, memory: Memory) -> bool:
    for older_id in memory.supersedes:
        if any(stored.scope == SHARED for stored in store.with_id(older_id)):
            return True
    return False


def describe_proposal(store: MemoryStore, proposal: Proposal) -> ProposalReport:
    report = _describe(store, proposal.stored)
    report["path"] = store.workspace.repository.from_root(proposal.path)
    return report


def _describe(store: MemoryStore, stored: StoredMemory) -> ProposalReport:
    memory = stored.memory
    return ProposalReport(
        **brief_report(store, stored),
        text=memory.text,
        statement=statement(memory),
        about=[anchor.target for anchor in memory.anchors],
        sources=cited_sources(store, memory),
        supersedes=list(memory.supersedes),
        curated_by=curator_of(memory),
        conversation=memory.conversation or None,
    )
