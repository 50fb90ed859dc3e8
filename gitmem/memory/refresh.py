"""Bring the catalog up to date with the memory files, and work out which memories are live."""

import hashlib
import os
import time
from collections.abc import Callable

from gitmem.memory.catalog import Catalog, CatalogEntry, FileVersion
from gitmem.memory.files import confirmations, markdown
from gitmem.memory.files.scopes import Listing, split_path
from gitmem.memory.links import Links
from gitmem.memory.model import (
    CHORE,
    CONFIRMATION,
    COPY,
    EXPIRED,
    FORMAT,
    LIVE,
    RETRACTED,
    RETRACTION,
    SCOPES,
    SHARED,
    SUPERSEDED,
    MemoryScope,
    Status,
)
from gitmem.memory.query import Order, Query
from gitmem.progress import Progress


class Refresh:
    """One update of the catalog. Run it inside a transaction.

    `read` gives a file's bytes by its scope and name.
    """

    def __init__(
        self,
        catalog: Catalog,
        generation: int,
        read: Callable[[MemoryScope, str], bytes],
        clean: markdown.Cleaner,
    ) -> None:
        self._catalog = catalog
        self._generation = generation
        self._read = read
        self._clean = clean
        # The ids whose status may have changed.
        self._touched: set[str] = set()
        # The ids of the memories that have gained or lost a confirmation.
        self._confirmed: set[str] = set()
        # The names of the shared files that are new or edited.
        self.changed_shared: set[str] = set()

    def run(self, listing: Listing, folders: list[str], progress: Progress) -> None:
        """Update the catalog for `folders`, which are all that differ from the listing."""
        unread = []
        for folder in folders:
            catalogued = self._catalog.stamps_in(folder)
            present = listing.get(folder, {})
            for base in catalogued.keys() - present.keys():
                self._remove_file(folder, base)
            for base, stamp in present.items():
                if catalogued.get(base) != stamp:
                    unread.append((folder, base, stamp))
        for folder, base, stamp in progress.track("memories", sorted(unread), len(unread)):
            self.add_file(folder, base, stamp)
        self._apply_confirmations()
        self.update_statuses()

    def _apply_confirmations(self) -> None:
        """Read again the shared memories whose confirmations have changed."""
        for version in self._catalog.versions(Query(ids=self._confirmed, scopes=[SHARED])):
            folder = os.fsdecode(version.folder)
            self._remove_file(folder, version.base)
            self.add_file(folder, version.base, version.stamp)

    def _remove_file(self, folder: str, base: bytes) -> None:
        self._confirmed.update(self._catalog.ids_confirmed_by(folder, base))
        self._touched.update(self._catalog.remove_file(folder, base, self._generation))

    def add_file(self, folder: str, base: bytes, stamp: int) -> None:
        """Read a new or edited file into the catalog. Call `update_statuses` afterwards."""
        scope, name = split_path(folder, base)
        failure = ""
        try:
            data = self._read(scope, name)
        except OSError as error:
            data = b""
            failure = f"it cannot be read: {error.strerror}"
        content = hashlib.sha256(data + failure.encode()).hexdigest()[:24]
        version = FileVersion(os.fsencode(folder), base, stamp, content, scope)
        if self._catalog.restamp(version):
            return
        self._remove_file(folder, base)
        if scope == SHARED:
            self.changed_shared.add(name)
        memory, problems = markdown.read(data, name, self._clean)
        if failure:
            problems = [failure]
        if confirmed_id := confirmations.confirmed_id(memory):
            self._confirmed.add(confirmed_id)
        elif scope == SHARED and memory.format <= FORMAT:
            query = Query(confirms=memory.id, has_problems=False)
            found = self._catalog.select(query, Order.BY_DATE_AND_ID)
            memory = confirmations.confirmed(memory, [stored.memory for stored in found])
        self._catalog.add_file(version, memory, problems, self._generation)
        self._touched.add(memory.id)

    def update_statuses(self) -> None:
        """Work out which of the touched memories, and of those that they supersede, are live."""
        catalog = self._catalog
        now = time.time()
        self._touched.update(catalog.ids_with_outdated_expiry(now))
        links = Links([])
        retractions: set[str] = set()
        if catalog.has_links(self._touched):
            links = catalog.links()
            retractions = catalog.ids(Query(kinds=[RETRACTION], has_predecessors=True))
        affected = catalog.entries(Query(ids=[*self._touched, *links.ancestors(*self._touched)]))
        affected.sort(key=lambda entry: (SCOPES.index(entry.scope), entry.number))
        seen = set()
        for entry in affected:
            status: Status = COPY
            if (entry.id, entry.wording) not in seen:
                status = _status_of(entry, links.successors(entry.id), retractions, now)
                seen.add((entry.id, entry.wording))
            if status != entry.status:
                catalog.set_status(entry.number, status, self._generation)


def _status_of(
    entry: CatalogEntry, successors: list[str], retractions: set[str], now: float
) -> Status:
    if entry.kind == CONFIRMATION:
        return CONFIRMATION
    if successors and retractions.issuperset(successors):
        return RETRACTED
    if successors:
        return SUPERSEDED
    if entry.kind == RETRACTION:
        return RETRACTION
    if 0 < entry.expires <= now:
        return EXPIRED
    if entry.is_chore:
        return CHORE
    return LIVE
