"""Erase memories from the disk, the archive, the spares, the proposals and every index."""

import contextlib
import glob
import os
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.holding import other_worktrees
from gitmem.git.repository import Repository
from gitmem.git.staging import git_holds
from gitmem.memory.describing import affected_report
from gitmem.memory.files import readme, scopes
from gitmem.memory.files.provenance import sources_of
from gitmem.memory.lifecycle import archive
from gitmem.memory.lifecycle.forgotten import record_forgotten
from gitmem.memory.lifecycle.proposals import Proposal, Proposals
from gitmem.memory.lifecycle.vanishing import Vanished, read_spare
from gitmem.memory.model import CURATE, SHARED, USER, StoredMemory
from gitmem.memory.query import Query
from gitmem.memory.reports import Affected, ChangeReport
from gitmem.memory.store import MemoryStore, UnknownMemory
from gitmem.store.cache import Cache
from gitmem.store.files import remove_drafts, remove_with_empty_folders
from gitmem.store.repositories import known_repositories, known_roots


class _File(NamedTuple):
    stored: StoredMemory
    # The folders between the file and this one go too, if they are left empty.
    top: str


def purge(store: MemoryStore, ids: Sequence[str], *, dry_run: bool) -> ChangeReport:
    """Erase these memories. The notes tell where their words may remain."""
    plan = _Purge(store, ids)
    notes = plan.notes()
    if not dry_run:
        plan.carry_out()
        notes += archive.revival_notes(store, plan.memories)
    return ChangeReport(action="purge", dry_run=dry_run, memories=plan.reports(), notes=notes)


class _Purge:
    """Everything that holds the memories with some ids."""

    def __init__(self, store: MemoryStore, ids: Sequence[str]) -> None:
        self._store = store
        self._repository = store.workspace.repository
        self._curation = Proposals(store)
        self._spares = list(filter(None, (read_spare(store, s) for s in store.spares.all())))
        self._files: dict[str, _File] = {}
        self._named_spares: list[Vanished] = []
        self._proposals: list[Proposal] = []
        for typed in ids:
            self._add(typed)
        self.memories = [spare.stored for spare in self._named_spares]
        self.memories += [file.stored for file in self._files.values()]
        self._ids = {stored.memory.id for stored in self.memories}
        self._has_user_memory = any(stored.scope == USER for stored in self.memories)
        for proposal in self._curation.all():
            if proposal.memory.id in self._ids:
                self._proposals.append(proposal)
        citing = self._curation.citing(self._ids)
        self._derived = [proposal for proposal in citing if proposal not in self._proposals]

    def _add(self, typed: str) -> None:
        store = self._store
        try:
            live = store.find(typed)
        except UnknownMemory:
            spares = archive.pick_vanished(self._spares, typed)
            self._named_spares += spares
            is_archived = self._add_archived(typed)
            if not spares and not is_archived:
                proposals = self._curation.matching(typed)
                if not proposals:
                    raise
                self._proposals += proposals
            return
        for stored in archive.with_confirmations(store, archive.with_copies(store, live)):
            store.require_on_disk(stored)
            folder = store.folders[stored.scope]
            self._files[folder.path(stored.name)] = _File(stored, folder.parent)
        self._add_archived(live.memory.id)

    def _add_archived(self, typed: str) -> bool:
        """Add the archived files of an id. Returns True if there are any."""
        matches = archive.find_archived(self._store, typed)
        if matches:
            matches += archive.archived_confirmations(self._store, matches[0].stored.memory.id)
        for file, stored in matches:
            self._files[file.path] = _File(stored, self._store.folders[file.scope].archive_parent)
        return bool(matches)

    def carry_out(self) -> None:
        proposals = self._proposals + self._derived
        for proposal in proposals:
            record_forgotten(self._repository, proposal.memory)
        self._curation.remove(proposals)
        # The indexes go first: a crash in between then leaves a memory, not a hidden trace of one.
        self._wipe_indexes()
        for stored in self.memories:
            record_forgotten(self._repository, stored.memory)
        for spare, stored, _ in self._spares:
            if stored.memory.id in self._ids:
                self._store.spares.remove([spare])
        for path, file in self._files.items():
            remove_with_empty_folders(path, file.top)
        readme.remove_if_alone(self._repository, self._store.folders[SHARED])
        self._store.catch_up()

    def _wipe_indexes(self) -> None:
        """Delete every index of memories, since a deleted row or record lingers in its file."""
        own_cache = self._store.workspace.cache
        caches = [own_cache]
        if self._has_user_memory:
            for root in known_roots():
                with contextlib.suppress(GitmemError):  # the folder is no repository any more
                    caches.append(Cache(Repository(root)))
        self._store.discard_cache()
        for cache in caches:
            inside = os.path.relpath(scopes.cache_folder(cache), cache.keywords)
            for folder in glob.glob(os.path.join(glob.escape(cache.root), "*", "*", "*", inside)):
                shutil.rmtree(folder)
            if cache is not own_cache:
                remove_drafts(cache.run)

    def reports(self) -> list[Affected]:
        """Report each id that is erased once."""
        by_id = {stored.memory.id: affected_report(self._store, stored) for stored in self.memories}
        groups = {"a proposal": self._proposals, "a proposal from it": self._derived}
        for reason, proposals in groups.items():
            for proposal in proposals:
                if proposal.memory.id not in self._ids:
                    by_id[proposal.memory.id] = affected_report(
                        self._store, proposal.stored, reason
                    )
        return list(by_id.values())

    def notes(self) -> list[str]:
        """Tell of each place that a purge leaves alone, and that may hold the words."""
        notes = list(dict.fromkeys(self._git_notes() + self._worktree_notes()))
        notes += self._quotation_notes()
        if self._has_user_memory:
            for root in known_repositories().missing:
                notes.append(
                    f"{root} is missing, and its index may hold a copy. "
                    "If it has moved, delete .git/gitmem/cache there."
                )
        return notes

    def _git_notes(self) -> list[str]:
        notes = []
        for stored in self.memories:
            path = self._store.path_of(stored._replace(scope=SHARED))
            if stored.scope != USER and git_holds(self._repository, path):
                notes.append(
                    f"Git history keeps what was committed or staged of {stored.memory.id}, "
                    "as do other clones. "
                    "Only rewriting that history erases it; if it held a secret, change the secret."
                )
        return notes

    def _worktree_notes(self) -> list[str]:
        shared = [stored for stored in self.memories if stored.scope == SHARED]
        if not shared:
            return []
        roots = other_worktrees(self._repository)
        return [
            f"The worktree {root} has its own file of {stored.memory.id}; purge it there too."
            for stored in shared
            for root in roots
            if os.path.lexists(os.path.join(root, self._store.path_of(stored)))
        ]

    def _quotation_notes(self) -> list[str]:
        """Name the accepted memories that were made from these. Their owner must erase them."""
        curated = self._store.select(Query(sources=[CURATE]))
        for file in archive.list_archived(self._store):
            if file.name.startswith("notes/"):
                curated.append(archive.read_archived(self._store, file))
        notes = []
        for memory in (stored.memory for stored in curated):
            for source in sources_of(memory):
                if source in self._ids and memory.id not in self._ids:
                    notes.append(
                        f"{memory.id} was made from {source} and may repeat its words; "
                        "purge it too to erase them."
                    )
        return notes
