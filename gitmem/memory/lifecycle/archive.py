"""Forget and restore memories. A forgotten file waits in `archive/<scope>/<day>/<its name>`."""

import math
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.holding import blob_id, uncommitted_paths
from gitmem.git.process import literal
from gitmem.memory.describing import affected_report
from gitmem.memory.files import confirmations, dates, markdown, readme, scopes
from gitmem.memory.lifecycle.forgotten import record_forgotten
from gitmem.memory.lifecycle.vanishing import Vanished, find_vanished
from gitmem.memory.model import ARCHIVED, COPY, LIVE, SHARED, MemoryScope, StoredMemory
from gitmem.memory.query import Query
from gitmem.memory.reports import Affected, ChangeReport
from gitmem.memory.store import MIN_PREFIX, MemoryStore, UnknownMemory
from gitmem.store.files import remove_with_empty_folders, write_durably

ARCHIVE_DAYS = 30
_SEE_ARCHIVE = "see `gitmem memory list --archived`"


class ArchivedFile(NamedTuple):
    scope: MemoryScope
    day: str
    name: str
    path: str


class ArchivedMemory(NamedTuple):
    file: ArchivedFile
    stored: StoredMemory


def _days(folder: scopes.ScopeFolder) -> list[str]:
    """List the days that have a folder in a scope's archive, newest first."""
    if not os.path.isdir(folder.archive):
        return []
    days = [name for name in os.listdir(folder.archive) if re.fullmatch(r"\d{4}-\d\d-\d\d", name)]
    return sorted(days, reverse=True)


def list_archived(store: MemoryStore) -> Iterator[ArchivedFile]:
    for folder in store.folders.values():
        for day in _days(folder):
            top = os.path.join(folder.archive, day)
            for path in _visible_files(top):
                name = os.path.relpath(path, top).replace(os.sep, "/")
                yield ArchivedFile(folder.scope, day, name, path)


def _visible_files(top: str) -> Iterator[str]:
    for folder, _, names in os.walk(top):
        for name in names:
            if not name.startswith("."):
                yield os.path.join(folder, name)


def read_archived(store: MemoryStore, file: ArchivedFile) -> StoredMemory:
    data = scopes.read_file(file.path, markdown.MAX_FILE_BYTES + 1)
    memory, problems = markdown.read(data, file.name, store.clean)
    return StoredMemory(memory, file.scope, file.name, ARCHIVED, tuple(problems))


def find_archived(store: MemoryStore, typed: str) -> list[ArchivedMemory]:
    """Find the archived files of an id or its start. The last forgotten comes first."""
    wanted = typed.strip().lower()
    files = list(list_archived(store))
    likely = [file for file in files if markdown.id_in_name(file.name).startswith(wanted)]
    candidates = [ArchivedMemory(file, read_archived(store, file)) for file in likely or files]
    memory_id = _resolve_id(typed, {candidate.stored.memory.id for candidate in candidates})
    matches = [candidate for candidate in candidates if candidate.stored.memory.id == memory_id]
    return sorted(matches, key=lambda match: match.file.day, reverse=True)


def pick_vanished(candidates: Sequence[Vanished], typed: str) -> list[Vanished]:
    """Pick the spares of one memory, by its id, the start of its id, or its file's path."""
    if at_path := [candidate for candidate in candidates if candidate.spare.path == typed]:
        _require_one_id(typed, {candidate.stored.memory.id for candidate in at_path})
        return at_path
    memory_id = _resolve_id(typed, {candidate.stored.memory.id for candidate in candidates})
    return [candidate for candidate in candidates if candidate.stored.memory.id == memory_id]


def _resolve_id(typed: str, ids: set[str]) -> str | None:
    """Find the id that was typed, whole or by its start."""
    wanted = typed.strip().lower()
    if wanted in ids:
        return wanted
    matches = {memory_id for memory_id in ids if memory_id.startswith(wanted)}
    if len(wanted) < MIN_PREFIX or not matches:
        return None
    _require_one_id(typed, matches)
    return matches.pop()


def _require_one_id(typed: str, ids: set[str]) -> None:
    if len(ids) > 1:
        raise GitmemError(f"{typed!r} names several memories; pick {' or '.join(sorted(ids)[:5])}")


def move_to_archive(store: MemoryStore, chosen: Iterable[StoredMemory]) -> None:
    """Archive these files, and delete their spares. Call `catch_up` afterwards."""
    store.read_clock()  # it dates the archive
    shared_names = set()
    for stored in with_confirmations(store, chosen):
        folder = store.folders[stored.scope]
        source = folder.path(stored.name)
        record_forgotten(store.workspace.repository, stored.memory)
        if not os.path.islink(source):
            _write_to_archive(store, stored, scopes.read_file(source))
        remove_with_empty_folders(source, folder.parent)
        if stored.scope == SHARED:
            shared_names.add(stored.name)
    if shared_names:
        _remove_spares(store, shared_names)
        readme.remove_if_alone(store.workspace.repository, store.folders[SHARED])


def _remove_spares(store: MemoryStore, names: set[str]) -> None:
    """Delete these files' spares and receipts, but no spare of another worktree's file."""
    spares = store.spares
    own_keys = set(map(spares.key_of, names))
    for spare in spares.all():
        is_foreign_receipt = spare.is_receipt and spare.worktree != spares.worktree
        if spare.key in own_keys or (is_foreign_receipt and any(map(spare.is_for, names))):
            spares.remove([spare])


def _write_to_archive(store: MemoryStore, stored: StoredMemory, data: bytes) -> None:
    today = dates.now()[:10]
    path = os.path.join(store.folders[stored.scope].archive, today, *stored.name.split("/"))
    drafts = store.workspace.cache.run  # a purge would miss a draft in the archive
    write_durably(path, data, private=True, drafts=drafts)


def old_archives(store: MemoryStore) -> list[str]:
    """List the folders of the days that are past keeping."""
    clock = store.read_clock()
    # A day's folder is dated by its first moment, and may have been filled in its last.
    longest = (ARCHIVE_DAYS + 1) * dates.DAY_SECONDS
    old = []
    for folder in store.folders.values():
        for day in _days(folder):
            if clock.age(_midnight(day)) >= longest:
                old.append(os.path.join(folder.archive, day))
    return old


def _midnight(day: str) -> float:
    try:
        return dates.seconds(f"{day}T00:00:00Z")
    except ValueError:  # somebody's own folder, which only looks like a day
        return math.inf


def erase_old_archives(store: MemoryStore) -> None:
    for folder in old_archives(store):
        shutil.rmtree(folder)


def with_copies(store: MemoryStore, stored: StoredMemory) -> list[StoredMemory]:
    """List a memory's file, and then the other files that have the same id and words."""
    same_id = store.with_id(stored.memory.id)
    copies = [other for other in same_id if other.status == COPY and other != stored]
    return [stored, *copies]


def with_confirmations(store: MemoryStore, files: Iterable[StoredMemory]) -> list[StoredMemory]:
    """List these files, each followed by the confirmations that go wherever it goes."""
    listed = []
    for stored in files:
        listed.append(stored)
        if stored.scope == SHARED:
            listed += filter(store.is_on_disk, store.select(Query(confirms=stored.memory.id)))
    return list(dict.fromkeys(listed))


def archived_confirmations(store: MemoryStore, memory_id: str) -> list[ArchivedMemory]:
    start = f"{confirmations.FOLDER}/{memory_id}-"
    files = [file for file in list_archived(store) if file.name.startswith(start)]
    return [ArchivedMemory(file, read_archived(store, file)) for file in files]


def forget(store: MemoryStore, ids: Sequence[str], *, dry_run: bool) -> ChangeReport:
    """Archive these memories, whether their files are there or have vanished."""
    present = []
    absent = []
    for typed in ids:
        try:
            present += with_copies(store, store.find(typed))
        except UnknownMemory:
            vanished = pick_vanished(find_vanished(store), typed)
            if not vanished:
                raise
            absent += vanished
    for stored in present:
        store.require_on_disk(stored)
    return _forget(store, list(dict.fromkeys(present)), absent, dry_run=dry_run)


def forget_vanished(store: MemoryStore, ids: Sequence[str], *, dry_run: bool) -> ChangeReport:
    """Archive these vanished memories and edits, or all. No file in the work tree is touched."""
    return _forget(store, [], _choose_vanished(store, ids), dry_run=dry_run)


def _choose_vanished(store: MemoryStore, ids: Sequence[str]) -> list[Vanished]:
    vanished = find_vanished(store)
    if not ids:
        return vanished
    chosen = []
    for typed in ids:
        matches = pick_vanished(vanished, typed)
        if not matches:
            raise GitmemError(f"no vanished memory has the id {typed!r}; {_SEE_ARCHIVE}")
        chosen += matches
    return chosen


def _forget(
    store: MemoryStore, present: list[StoredMemory], absent: list[Vanished], *, dry_run: bool
) -> ChangeReport:
    chosen = dict.fromkeys(present + [vanished.stored for vanished in absent])
    notes = []
    if chosen and not dry_run:
        move_to_archive(store, present)
        for vanished in reversed(absent):  # of two versions, the archive keeps the newer
            record_forgotten(store.workspace.repository, vanished.stored.memory)
            _write_to_archive(store, vanished.stored, vanished.data)
            store.spares.remove([vanished.spare])
        erase_old_archives(store)
        store.catch_up()
        notes.append(f"`gitmem memory restore ID` undoes this for {ARCHIVE_DAYS} days.")
        notes += revival_notes(store, present)
    memories = [affected_report(store, stored) for stored in chosen]
    return ChangeReport(action="forget", dry_run=dry_run, memories=memories, notes=notes)


def revival_notes(store: MemoryStore, removed: list[StoredMemory]) -> list[str]:
    """Name the memories that are live again now that their successors are removed."""
    predecessors = [older for stored in removed for older in stored.memory.supersedes]
    notes = []
    for memory_id in dict.fromkeys(predecessors):
        for stored in store.with_id(memory_id):
            if stored.status == LIVE:
                notes.append(f"{memory_id} is live again: {stored.memory.title}")
    return notes


def restore(store: MemoryStore, ids: Sequence[str]) -> ChangeReport:
    """Bring back these vanished or forgotten memories."""
    vanished = find_vanished(store)
    lost = []
    forgotten = []
    for typed in ids:
        if spares := pick_vanished(vanished, typed):
            lost.append(spares[0])
        elif matches := find_archived(store, typed):
            latest = [match for match in matches if match.file.day == matches[0].file.day]
            # Where it was both private and shared, it comes back private.
            forgotten.append(min(latest, key=lambda match: match.file.scope))
            forgotten += archived_confirmations(store, latest[0].stored.memory.id)
        else:
            raise GitmemError(f"no archived memory has the id {typed!r}; {_SEE_ARCHIVE}")
    return _restore(store, lost, list(dict.fromkeys(forgotten)))


def restore_vanished(store: MemoryStore, ids: Sequence[str]) -> ChangeReport:
    """Bring back these vanished memories and edits, or all."""
    oldest_first = reversed(_choose_vanished(store, ids))
    newest_by_name = {vanished.stored.name: vanished for vanished in oldest_first}
    return _restore(store, list(newest_by_name.values()), [])


def _restore(
    store: MemoryStore, lost: list[Vanished], forgotten: list[ArchivedMemory]
) -> ChangeReport:
    contents = {vanished.stored: vanished.data for vanished in lost}
    for archived in forgotten:
        contents[archived.stored] = scopes.read_file(archived.file.path)
    for stored, data in contents.items():
        _require_room(store, stored, data)
    for stored, data in contents.items():
        store.write(stored.scope, stored.name, data)
    notes = []
    for vanished in lost:
        blob = blob_id(store.workspace.repository, vanished.data)
        # The old spare goes only if the restored file got a new one.
        new_spare = store.spares.of_file(vanished.stored.name)
        if new_spare and new_spare.blob == blob:
            store.spares.remove([vanished.spare])
        if blob != vanished.spare.blob:
            removed = "its secrets, private spans and home paths"
            notes.append(f"{vanished.stored.memory.id} comes back without {removed}.")
    for archived in forgotten:
        folder = store.folders[archived.file.scope]
        remove_with_empty_folders(archived.file.path, folder.archive_parent)
    store.catch_up()
    restored_ids = {stored.memory.id for stored in contents}
    memories = [
        _restored_report(store, stored)
        for stored in contents
        if confirmations.confirmed_id(stored.memory) not in restored_ids
    ]
    return ChangeReport(action="restore", dry_run=False, memories=memories, notes=notes)


def _restored_report(store: MemoryStore, stored: StoredMemory) -> Affected:
    if catalogued := store.with_id(stored.memory.id):
        stored = catalogued[0]
    if stored.status == LIVE:
        return affected_report(store, stored)
    return affected_report(store, stored, reason=stored.status)


def _require_room(store: MemoryStore, stored: StoredMemory, data: bytes) -> None:
    """Refuse to write over a file, unless it is the same or HEAD holds it."""
    if not store.is_on_disk(stored) or store.read(stored.scope, stored.name) == data:
        return
    path = store.path_of(stored)
    if stored.scope != SHARED or uncommitted_paths(store.workspace.repository, [literal(path)]):
        raise GitmemError(f"{path} exists and differs; commit it, or move it out of the way")
