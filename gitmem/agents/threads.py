"""Find the turns without which a recalled one would mislead: what settled it, and what undid it."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.agents.recalling import Recaller
from gitmem.memory.capture import is_sequel
from gitmem.memory.files import dates
from gitmem.memory.keyword_index import LASTING, UNDOING
from gitmem.memory.model import CAPTURE, QA, Memory, StoredMemory
from gitmem.memory.query import Earliest, Query
from gitmem.memory.reader import MemoryReader
from gitmem.memory.sequels import opening_turn, question_of
from gitmem.search.evidence import is_saved_answer
from gitmem.search.matching import rarity_of
from gitmem.search.prompts import is_filler, telling_stems
from gitmem.store.keywords import Scope
from gitmem.store.records import MEMORY_KINDS, Record

_NEIGHBOURS = 8
_MAX_SEQUELS = 2
_CANDIDATES = 4
_OPENING = 600
_NEVER = 2**62
_REPLACES = r"\b(?:instead|no longer|any ?more|rather than|switched|replaced)\b"
_POINTS_BACK = r"(?i)\b(?:it|that|this|those|these|them|mind)\b|^\W*\w+\W*$"
# Shares of a memory's words that a later one must hold to be on the same matter: with no other
# sign of that, and with one.
_MOST_WORDS = 0.5
_SOME_WORDS = 0.2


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
    """Find the surest of the later memories on a thread's matter, and the last word on it."""
    opening = turns[0].memory
    since = int(dates.seconds(opening.created))
    if not since:
        return []
    matter = _Matter(recaller, turns, next_turn)
    candidates = next_turn + reader.with_ids(matter.alike_since(since))
    for path, symbol in list(matter.code)[:_CANDIDATES]:
        on_code = Query(kinds=[QA], since=since, anchor_paths=[path], anchor_symbol=symbol)
        candidates += reader.select(on_code, limit=_CANDIDATES)
    revisions = []
    for later in dict.fromkeys(candidates):
        is_later = later.memory.created > opening.created and later not in turns
        if is_later and (revision := matter.revision_by(later)):
            revisions.append(revision)
    if not revisions:
        return []
    surest = max(revisions, key=lambda each: (each.undoes, matter.share_in(each.stored)))
    latest = max(revisions, key=lambda each: each.stored.memory.created)
    return list(dict.fromkeys([latest, surest]))


class _Matter:
    """What a thread is about: its telling words, and the code that it changed."""

    def __init__(
        self, recaller: Recaller, turns: list[StoredMemory], next_turn: list[StoredMemory]
    ) -> None:
        self._recaller = recaller
        self._ids = {turn.memory.id for turn in turns}
        self._next_turn = next_turn
        self._weights = self._weights_of(turns[0].memory)
        # An edit that restores a file leaves no changed symbol to be anchored to.
        self._lost_in = {anchor.path for turn in turns for anchor in recaller.lost_edits(turn)}
        self.code = dict.fromkeys(code for turn in turns for code in _code_of(turn.memory))

    def alike_since(self, since: int) -> list[str]:
        """List the ids of the later memories with most of its words, and of those that undo."""
        later = (since, _NEVER)
        scopes = [Scope(kind, times=later) for kind in MEMORY_KINDS]
        scopes.append(Scope(QA, labels=[UNDOING], times=later))
        records = self._search(self._weights, scopes)
        if self._lost_in:
            undoing = Scope(QA, dict.fromkeys(self._lost_in), [UNDOING], later)
            records += self._recaller.corpus.newest(undoing, _CANDIDATES)
        return [record.id for record in records]

    def revision_by(self, later: StoredMemory) -> Revision | None:
        """Tell whether a later memory undoes this matter, or comes back to it."""
        record = self._recaller.record_of(later)
        if is_saved_answer(record):
            return None
        share = self.share_in(later)
        says_undone = UNDOING in record.labels
        code = _code_of(later.memory)
        has_same_symbol = any(symbol for _, symbol in self.code.keys() & code)
        may_have_restored = says_undone and any(path in self._lost_in for path, _ in code)
        if says_undone and later in self._next_turn and (may_have_restored or _is_reply(later)):
            return Revision(later, undoes=True)
        decides = says_undone or LASTING in record.labels or re.search(_REPLACES, record.text)
        has_link = share >= _SOME_WORDS or has_same_symbol or may_have_restored
        if decides and has_link and self._is_nearest_to(later.memory):
            return Revision(later, says_undone)
        if share >= _MOST_WORDS or may_have_restored or (has_same_symbol and share >= _SOME_WORDS):
            return Revision(later, undoes=False)
        return None

    def share_in(self, later: StoredMemory) -> float:
        return _share(self._weights, later.memory.prose)

    def _is_nearest_to(self, later: Memory) -> bool:
        """Tell whether no other earlier memory is more like this one.

        A turn undoes one thing, though in a project's vocabulary it shares words with dozens.
        """
        weights = self._weights_of(later)
        before = (0, int(dates.seconds(later.created)))
        records = self._search(weights, [Scope(kind, times=before) for kind in MEMORY_KINDS])
        shares = {
            record.id: _share(weights, f"{record.symbol or ''} {record.text[: 2 * _OPENING]}")
            for record in records
            if (record.date or "") < later.created
        }
        own = max((shares.get(memory_id, 0) for memory_id in self._ids), default=0)
        return own > 0 and own == max(shares.values())

    def _weights_of(self, memory: Memory) -> dict[str, float]:
        """Map the stems that open a memory to their rarity."""
        corpus = self._recaller.corpus
        stems = telling_stems(f"{memory.topic} {memory.spoken.answer[:_OPENING]}")
        return {
            stem: rarity_of(corpus.frequency(stem), corpus.size)
            for stem in sorted(stems)
            if not is_filler(stem)
        }

    def _search(self, stems: Iterable[str], scopes: list[Scope]) -> list[Record]:
        records = list(self._recaller.unindexed)
        for scope in scopes:
            records += self._recaller.corpus.search(dict.fromkeys(stems, 1.0), scope, _CANDIDATES)
        return records


def _share(weights: dict[str, float], text: str) -> float:
    held = telling_stems(text) & weights.keys()
    return math.fsum(weights[stem] for stem in held) / (math.fsum(weights.values()) or 1)


def _is_reply(stored: StoredMemory) -> bool:
    """Tell whether a turn's prompt can only mean the turn before it, as "undo that" does."""
    return re.search(_POINTS_BACK, stored.memory.spoken.question[:_OPENING]) is not None


def _code_of(memory: Memory) -> list[tuple[str, str]]:
    """List the path and symbol of what a turn changed, or a note is about."""
    return [(anchor.path, anchor.symbol) for anchor in memory.anchors if not anchor.mentioned]
