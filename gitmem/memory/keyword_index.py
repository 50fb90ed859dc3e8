"""Write live memories, as records, to a keyword index that follows the catalog."""

import contextlib
from collections.abc import Callable, Iterator

from gitmem.memory.catalog import INDEXED_STATE, Catalog, IndexedState, State
from gitmem.memory.files.dates import seconds
from gitmem.memory.model import LIVE, StoredMemory
from gitmem.memory.query import Query
from gitmem.progress import Progress
from gitmem.store.keyword_writer import KeywordWriter
from gitmem.store.keywords import Keywords
from gitmem.store.records import Record, label

# Worked out here, where there is time for it, and used by the hooks.
LASTING = label("role", "lasting")
UNDOING = label("role", "undoing")


def is_current(keywords: Keywords, state: State) -> bool:
    return INDEXED_STATE.get(keywords) == IndexedState(state.epoch, state.generation)


def update_index(
    folder: str,
    catalog: Catalog,
    state: State,
    path_of: Callable[[StoredMemory], str],
    progress: Progress,
) -> None:
    """Apply to the index in a folder what has changed in the catalog since it was written."""
    epoch, generation = INDEXED_STATE.get(Keywords(folder)) or IndexedState()
    if (epoch, generation) == (state.epoch, state.generation):
        return
    with contextlib.closing(KeywordWriter(folder)) as writer:
        if epoch != state.epoch or generation > state.generation:
            writer.clear()
            generation = 0
        changed = catalog.select_by_number(Query(changed_after=generation))
        if generation:
            for number in [*catalog.removed_after(generation), *changed]:
                writer.remove_memory(number)
        for number, stored in progress.track("memories", changed.items(), len(changed)):
            if stored.status == LIVE and (stored.memory.text or stored.memory.given_title):
                writer.add_memory(number, record_of(stored, path_of(stored)))
        INDEXED_STATE.put(writer, value=IndexedState(state.epoch, state.generation))
        writer.commit()


def record_of(stored: StoredMemory, path: str) -> Record:
    """Make the searchable form of a memory. `path` is how its file is shown."""
    memory = stored.memory
    anchors = [anchor for anchor in memory.anchors if anchor.path]
    symbols = [anchor.symbol for anchor in anchors if anchor.symbol]
    return Record(
        id=memory.id,
        kind=memory.record_kind,
        title=memory.topic,
        text=memory.prose or memory.topic,
        path=path,
        symbol=symbols[0] if symbols else None,
        defines=tuple(symbols),
        author=memory.agent or None,
        date=memory.created or None,
        time=int(seconds(memory.created)),
        anchors=tuple(dict.fromkeys(anchor.path for anchor in anchors)),
        labels=tuple(_labels(stored)),
    )


def _labels(stored: StoredMemory) -> Iterator[str]:
    memory = stored.memory
    yield label("scope", stored.scope)
    for field in ("kind", "agent", "conversation", "source"):
        if value := getattr(memory, field):
            yield label(field, value)
    if memory.pinned:
        yield label("pinned", "true")
    if (decision := memory.decision) and decision.is_lasting:
        yield LASTING
    if memory.undoes:
        yield UNDOING
    for tag in memory.tags:
        yield label("tag", tag)
