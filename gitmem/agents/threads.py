"""Find the turns without which a recalled one would mislead: what settled it, and what undid it."""

import math
from typing import NamedTuple

from gitmem.agents.recalling import Recaller
from gitmem.memory.capture import is_sequel
from gitmem.memory.files import dates
from gitmem.memory.keyword_index import UNDOING, record_of
from gitmem.memory.model import CAPTURE, QA, Memory, StoredMemory
from gitmem.memory.query import Earliest, Query
from gitmem.memory.reader import MemoryReader
from gitmem.memory.sequels import opening_turn, question_of
from gitmem.search.evidence import is_saved_answer
from gitmem.search.matching import rarity_of
from gitmem.search.prompts import is_filler, telling_stems
from gitmem.store.keywords import Scope
from gitmem.store.records import Record

_NEIGHBOURS = 8
_MAX_SEQUELS = 2
_MAX_REVISIONS = 2
_CANDIDATES = 4
_OPENING = 600
_NEVER = 2**62
# A later memory revises one if the share of its words that it holds, with these signs, is enough.
_ENOUGH = 0.5
_SAYS_SO = 0.3
_SAME_SYMBOL = 0.35
_SAME_FILE = 0.1
_NEXT_TURN = 0.2


class Revision(NamedTuple):
    stored: StoredMemory
    # It says that it takes something back, and does not merely come to the matter again.
    undoes: bool


class Thread(NamedTuple):
    """One matter, from the turn that raised it."""

    # The opening turn or note, and then the last of those that settled or corrected it.
    turns: list[StoredMemory]
    # Later memories of any conversation that undo or revise it, the newest first.
    revisions: list[Revision]


def thread_of(reader: MemoryReader, recaller: Recaller, stored: StoredMemory) -> Thread:
    turns = [stored]
    following: list[StoredMemory] = []
    if stored.memory.source == CAPTURE and stored.memory.kind == QA and stored.memory.conversation:
        opening = opening_turn(reader.select, stored)
        following = _turns_after(reader, opening.memory)
        sequels = []
        while following and is_sequel(question_of(following[0])):
            sequels.append(following.pop(0))
        turns = list(dict.fromkeys([opening, *sequels[-_MAX_SEQUELS:]]))
        if stored not in turns:
            turns.insert(1, stored)
    return Thread(turns, _revisions(reader, recaller, turns, following[:1]))


def _turns_after(reader: MemoryReader, memory: Memory) -> list[StoredMemory]:
    since = dates.seconds(memory.created)
    following = Query(kinds=[QA], conversation=memory.conversation, since=since)
    turns = reader.select(Query(among=Earliest(following, _NEIGHBOURS)), limit=2 * _NEIGHBOURS)
    return [turn for turn in reversed(turns) if turn.memory.created > memory.created]


def _revisions(
    reader: MemoryReader,
    recaller: Recaller,
    turns: list[StoredMemory],
    next_turn: list[StoredMemory],
) -> list[Revision]:
    opening = turns[0].memory
    since = dates.seconds(opening.created)
    if not since:
        return []
    weights = _telling_weights(recaller, opening)
    edited = _edited([turn.memory for turn in turns])
    candidates = next_turn + reader.with_ids(_alike_since(recaller, weights, int(since)))
    for path, symbol in list(edited)[:_CANDIDATES]:
        on_code = Query(kinds=[QA], since=since, anchor_paths=[path], anchor_symbol=symbol)
        candidates += reader.select(on_code, limit=_CANDIDATES)

    total = math.fsum(weights.values()) or 1
    scores = {}
    for later in dict.fromkeys(candidates):
        if later in turns or later.memory.created <= opening.created:
            continue
        record = record_of(later, later.name)
        if is_saved_answer(record):
            continue
        held = telling_stems(later.memory.prose) & weights.keys()
        score = math.fsum(weights[stem] for stem in held) / total
        undoes = UNDOING in record.labels
        if undoes:
            score += _SAYS_SO
            if later in next_turn:
                score += _NEXT_TURN
        if shared := edited.keys() & _edited([later.memory]):
            score += _SAME_SYMBOL if any(symbol for _, symbol in shared) else _SAME_FILE
        if score >= _ENOUGH:
            scores[Revision(later, undoes)] = score
    if not scores:
        return []
    # The surest, and the last word on the matter.
    surest = max(scores, key=lambda revision: (revision.undoes, scores[revision]))
    latest = max(scores, key=lambda revision: revision.stored.memory.created)
    return list(dict.fromkeys([latest, surest]))


def _telling_weights(recaller: Recaller, memory: Memory) -> dict[str, float]:
    """Map the stems that open a memory to their rarity."""
    corpus = recaller.corpus
    stems = telling_stems(f"{memory.topic} {memory.spoken.answer[:_OPENING]}")
    return {
        stem: rarity_of(corpus.frequency(stem), corpus.size)
        for stem in sorted(stems)
        if not is_filler(stem)
    }


def _edited(memories: list[Memory]) -> dict[tuple[str, str], None]:
    """List the path and symbol of what these turns changed, or these notes are about."""
    anchors = [anchor for memory in memories for anchor in memory.anchors]
    return dict.fromkeys((anchor.path, anchor.symbol) for anchor in anchors if not anchor.mentioned)


def _alike_since(recaller: Recaller, weights: dict[str, float], since: int) -> list[str]:
    """List the ids of the later memories with most of these stems, and of those that undo."""
    stems = dict.fromkeys(weights, 1.0)
    later = (since, _NEVER)
    scopes = [Scope(QA, times=later), Scope(QA, None, [UNDOING], later), Scope("note", times=later)]
    records: list[Record] = list(recaller.unindexed)
    for scope in scopes:
        records += recaller.corpus.search(stems, scope, _CANDIDATES)
    return [record.id for record in records]
