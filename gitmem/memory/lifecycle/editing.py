"""Confirm and pin a memory."""

from collections.abc import Sequence

from gitmem.errors import GitmemError
from gitmem.memory.anchors.anchoring import anchors_about, renewed
from gitmem.memory.describing import Describer, affected_report
from gitmem.memory.files import dates, front_matter, markdown
from gitmem.memory.files.confirmations import confirmation_of
from gitmem.memory.files.provenance import with_author
from gitmem.memory.model import GONE, SHARED, Anchor, StoredMemory
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import ChangeReport
from gitmem.memory.store import MemoryStore, problems_of
from gitmem.memory.writing import new_id


def confirm(store: MemoryStore, ids: Sequence[str], about: Sequence[str]) -> ChangeReport:
    """Anchor these memories to their code as it stands, or to `about` instead."""
    chosen = [_find_editable(store, typed) for typed in ids]
    with Describer(store) as describer:
        plans = [(stored, _renew_anchors(describer, stored, about)) for stored in chosen]
    for stored, anchors in plans:
        _record_confirmation(store, stored, anchors)
    store.catch_up()
    memories = []
    for stored, anchors in plans:
        targets = ", ".join(anchor.target for anchor in anchors)
        memories.append(affected_report(store, stored, reason=targets or None))
    return ChangeReport(action="confirm", dry_run=False, memories=memories, notes=[])


def _record_confirmation(
    store: MemoryStore, stored: StoredMemory, anchors: tuple[Anchor, ...]
) -> None:
    """Edit a private file. A shared one is left alone, since another branch may confirm it too."""
    memory = stored.memory
    today = dates.now()[:10]
    if stored.scope != SHARED:
        values = markdown.anchor_values(anchors)
        _edit(store, stored, {"anchors": values, "about": None, "confirmed": today})
    elif memory.rival_anchors or (anchors, today) != (memory.anchors, memory.confirmed):
        earlier = store.select(Query(confirms=memory.id), Order.BY_DATE_AND_ID)
        others = [other.memory for other in earlier]
        confirmation = confirmation_of(memory, anchors, others, new_id(store))
        signed = with_author(confirmation, store.author)
        store.write(SHARED, markdown.file_name(signed), markdown.render(signed))


def _renew_anchors(
    describer: Describer, stored: StoredMemory, about: Sequence[str]
) -> tuple[Anchor, ...]:
    text = stored.memory.prose
    if about:
        return tuple(anchors_about(describer.judge.code, about, text, at_work=False))
    anchors = []
    for verdict in describer.verdicts(stored):
        old = verdict.anchor
        place = verdict.place
        if place and not (place.file.skipped and old.symbol):
            new = renewed(describer.judge.code, old, place, text, at_work=False)
            # An anchor that is still exact keeps its link to the commit that it produced.
            if new.target == old.target and new.hash == old.hash:
                anchors.append(old._replace(lines=new.lines))
            else:
                anchors.append(new)
        elif verdict.state != GONE:
            anchors.append(old)
    return tuple(anchors)


def pin(store: MemoryStore, ids: Sequence[str], *, pinned: bool) -> ChangeReport:
    chosen = [_find_editable(store, typed) for typed in ids]
    for stored in chosen:
        if stored.memory.pinned != pinned:
            _edit(store, stored, {"pinned": pinned or None})
    store.catch_up()
    memories = [affected_report(store, stored) for stored in chosen]
    return ChangeReport(
        action="pin" if pinned else "unpin", dry_run=False, memories=memories, notes=[]
    )


def _find_editable(store: MemoryStore, typed: str) -> StoredMemory:
    stored = store.find(typed)
    store.require_on_disk(stored)
    if problems := problems_of(stored):
        raise GitmemError(f"{store.path_of(stored)} is left as it is, since {problems[0]}")
    return stored


def _edit(store: MemoryStore, stored: StoredMemory, values: dict[str, object]) -> None:
    """Set these keys in a memory's file, or with None remove them. Its line endings stay."""
    data = store.read(stored.scope, stored.name)
    text = front_matter.with_values(markdown.decode(data) or "", values)
    if b"\r\n" in data:
        text = text.replace("\n", "\r\n")
    store.write(stored.scope, stored.name, text.encode())
