"""Find the notes that are about one file's code, and where in it each belongs."""

import time

from callgraph.symbols import NO_PARENT
from callgraph.text import split_lines
from gitmem.history.target import Place, name_parts
from gitmem.index.outlines import Outlined
from gitmem.memory.anchors.code import name_of
from gitmem.memory.anchors.narrowing import is_large
from gitmem.memory.anchors.relevance import excerpt_of
from gitmem.memory.anchors.states import Verdict, deciding_verdicts
from gitmem.memory.checking import is_automatic
from gitmem.memory.describing import Describer
from gitmem.memory.model import CAPTURE, CURRENT, LIVE, SAVED_SOURCES, Anchor
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import PlacedMemory, RelevantMemory
from gitmem.memory.store import MemoryStore


def notes_in_file(store: MemoryStore, describer: Describer, file: Outlined) -> list[PlacedMemory]:
    """List the notes that somebody chose to write on a file or its symbols, the best first."""
    files = describer.judge.code.snapshot.files
    names = {symbol.name for symbol in file.facts.symbols}

    def may_lead_here(anchor: Anchor) -> bool:
        # An anchor keeps the path and name that its code once had, so either may have moved on.
        if anchor.path == file.path:
            return True
        if anchor.symbol and name_parts(anchor.symbol)[-1] in names:
            return True
        return anchor.path not in files and not anchor.path.endswith("/")

    def verdicts_here(verdicts: list[Verdict]) -> dict[int | None, tuple[Place, Verdict]]:
        here = {}
        for verdict in deciding_verdicts(verdicts):
            if verdict.place and verdict.place.file.path == file.path:
                here[verdict.place.number] = verdict.place, verdict
        return here

    automatic = Query(sources=[CAPTURE, *SAVED_SOURCES])
    written = Query(status=LIVE, unexpired_at=time.time(), none_of=[automatic])
    placed = []
    for stored in store.select_by_anchor(may_lead_here, written, Order.MOST_USEFUL_FIRST):
        if is_automatic(stored.memory) or not verdicts_here(describer.verdicts(stored)):
            continue
        verdicts = describer.verdicts(stored, blame=True)
        for place, verdict in verdicts_here(verdicts).values():
            report = describer.report(stored, verdicts, also=[verdict])
            note = PlacedMemory(
                memory=RelevantMemory(**report, excerpt=excerpt_of(stored.memory), produced=None),
                symbol=name_of(place),
                line=_line_of(place, verdict),
                own_lines=_own_lines(place),
                has_changed=verdict.state != CURRENT,
            )
            placed.append(note)
    return placed


def _line_of(place: Place, verdict: Verdict) -> int:
    if verdict.lines and (place.number is None or is_large(place)):
        return verdict.lines[0]
    if place.number is None:
        return 1
    return place.symbol.start_line


def _own_lines(place: Place) -> list[int]:
    if place.number is None:
        parent = NO_PARENT
        lines = set(range(1, len(split_lines(place.file.source.decode())) + 1))
    else:
        parent = place.number
        lines = set(range(place.symbol.first_line, place.symbol.end_line + 1))
    for symbol in place.file.facts.symbols:
        if symbol.parent == parent:
            lines.difference_update(range(symbol.first_line, symbol.end_line + 1))
    return sorted(lines)
