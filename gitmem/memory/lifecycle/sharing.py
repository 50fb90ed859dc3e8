"""Move private memories into `.gitmem/`. Committing them is left to the user."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.commits import FileChange, changed_files
from gitmem.git.repository import Repository
from gitmem.git.staging import staged_changes
from gitmem.memory.describing import Describer, affected_report
from gitmem.memory.files import front_matter, markdown
from gitmem.memory.files.cleaning import describe_changes
from gitmem.memory.files.provenance import sources_of, with_author
from gitmem.memory.model import (
    COPY,
    FORMAT,
    LIVE,
    PRIVATE,
    SHARED,
    USER,
    Anchor,
    StoredMemory,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import Preview, ShareReport
from gitmem.memory.store import MemoryStore, problems_of
from gitmem.store.files import remove_with_empty_folders


class Choice(NamedTuple):
    stored: StoredMemory
    # The target of the anchor that ties it to a commit or to the staged change.
    reason: str | None = None


def share(
    store: MemoryStore,
    ids: Sequence[str],
    *,
    staged: bool,
    commit: str | None,
    everything: bool,
    dry_run: bool,
) -> ShareReport:
    """Share memories by id, those behind the staged change or a commit, or all private ones."""
    chosen, notes = _choose_by_id(store, ids)
    if everything or staged or commit:
        private = Query(status=LIVE, scopes=[PRIVATE])
        if everything:
            chosen += map(Choice, store.select(private, Order.OLDEST_FIRST))
        else:
            chosen += behind_change(store, private, commit)
    chosen = list({choice.stored.name: choice for choice in chosen}.values())
    notes += private_link_notes(store, [choice.stored for choice in chosen])
    if chosen and not dry_run:
        store.require_patterns()
        chosen = [Choice(move_to_shared(store, stored), reason) for stored, reason in chosen]
        store.catch_up()
    memories = [
        Preview(**affected_report(store, stored, reason), text=stored.memory.text)
        for stored, reason in chosen
    ]
    return ShareReport(dry_run=dry_run, memories=memories, notes=notes)


def private_link_notes(store: MemoryStore, shared: Sequence[StoredMemory]) -> list[str]:
    """Name the memories that these supersede or cite, and that other clones will not find."""
    shared_ids = {stored.memory.id for stored in shared}
    notes = []
    for stored in shared:
        memory = stored.memory
        for linked in dict.fromkeys([*memory.supersedes, *sources_of(memory)]):
            files = store.with_id(linked)
            if linked not in shared_ids and files and files[0].scope != SHARED:
                verb = "supersedes" if linked in memory.supersedes else "cites"
                notes.append(f"{memory.id} {verb} {linked}, which stays private")
    return notes


def _choose_by_id(store: MemoryStore, ids: Sequence[str]) -> tuple[list[Choice], list[str]]:
    """Find the private files of these ids. Also returns a note on each that is shared already."""
    chosen = []
    notes = []
    for typed in ids:
        stored = store.find(typed)
        if stored.scope == USER:
            raise GitmemError(
                f"{typed} is for all your repositories; `remember` it here to share it"
            )
        if stored.scope == PRIVATE:
            chosen.append(Choice(stored))
            continue
        # A copy is what a share that was cut short leaves behind.
        query = Query(ids=[stored.memory.id], scopes=[PRIVATE], status=COPY)
        copies = store.select(query, Order.AS_CATALOGUED)
        if not copies:
            notes.append(f"{stored.memory.id} is shared already")
        chosen += map(Choice, copies)
    return chosen, notes


def move_to_shared(store: MemoryStore, stored: StoredMemory) -> StoredMemory:
    """Move a private file. It is cleaned again, since it may be edited or predate a pattern."""
    if stored.memory.format > FORMAT:  # writing it anew would drop the keys that were not read
        raise GitmemError(f"{store.path_of(stored)} stays private, since {problems_of(stored)[-1]}")
    source = store.folders[PRIVATE].path(stored.name)
    name = stored.name
    data = store.read(PRIVATE, name)
    text = markdown.decode(data)
    if text is None or len(data) > markdown.MAX_FILE_BYTES:
        raise GitmemError(f"{store.path_of(stored)} stays private, since {stored.problems[0]}")
    cleaning = store.cleaning.for_memory(text)
    if cleaning.clean(text) != text or cleaning.clean(name) != name:
        for notice in describe_changes(cleaning.changes):
            store.progress.say(f"in {stored.memory.id}, {notice}")
        # Its name may hold the very words that were taken out of it.
        name = markdown.file_name(stored.memory)
        if stored.problems:  # rendering would drop what was not understood
            data = store.clean(text).encode()
        else:
            data = markdown.render(stored.memory)
    signed = with_author(stored.memory, store.author)
    if signed != stored.memory and not stored.problems:
        data = front_matter.with_values(
            markdown.decode(data) or "", {"author": store.author}
        ).encode()
    target = store.folders[SHARED].writable_path(name)
    if os.path.lexists(target) and store.read(SHARED, name) != data:
        raise GitmemError(f"{target} exists and differs from the private one; remove one of them")
    store.write(SHARED, name, data)
    remove_with_empty_folders(source, store.folders[PRIVATE].folder)
    return stored._replace(memory=signed, scope=SHARED, name=name)


def behind_change(store: MemoryStore, among: Query, revision: str | None) -> list[Choice]:
    """Choose the memories that led to a commit, or with no revision to the staged change."""
    base, changes = _read_change(store.workspace.repository, revision)
    by_path = {change.path: change for change in changes}
    chosen = []
    with Describer(store) as describer:
        for stored in store.select(among._replace(anchor_paths=list(by_path)), Order.OLDEST_FIRST):
            for anchor in stored.memory.anchors:
                change = by_path.get(anchor.path)
                if change and _led_to_change(describer, anchor, change, base):
                    chosen.append(Choice(stored, anchor.target))
                    break
    return chosen


def _read_change(repository: Repository, revision: str | None) -> tuple[str, Sequence[FileChange]]:
    """Return the commit that a change starts from, and the files that it changes."""
    if revision is None:
        return repository.head(), staged_changes(repository)
    commit = repository.commit(revision)
    parents = repository.objects.commit(commit).parents
    if not parents:
        return "", []
    return parents[0], changed_files(repository, parents[0], commit) or []


def _led_to_change(describer: Describer, anchor: Anchor, change: FileChange, base: str) -> bool:
    """Return whether a change alters the code, and the anchor was made at its start or its end."""
    code = describer.judge.code
    old = frozenset().union(*code.prints_of(change.old_blob, anchor.path, anchor.symbol))
    new = frozenset().union(*code.prints_of(change.new_blob, anchor.path, anchor.symbol))
    if old == new:
        return False
    if anchor.commit and base.startswith(anchor.commit):
        return True
    return anchor.edited and not (new - old).isdisjoint(anchor.hash.split())
