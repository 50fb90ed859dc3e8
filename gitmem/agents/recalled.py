"""Write what was recalled for a prompt: each decision with its reason, and what became of it."""

import math

from gitmem.agents.context import HookContext
from gitmem.agents.recalling import Recaller
from gitmem.agents.render import Injector, Item, Section, answer_of
from gitmem.agents.threads import Thread, thread_of
from gitmem.memory.model import CAPTURE, QA, Memory, StoredMemory
from gitmem.memory.text.sentences import sentences
from gitmem.search.prompts import telling_stems
from gitmem.search.query import Query
from gitmem.text import clip

_MAX_RECALLED = 3
# In bytes, so that a turn and its undoing fit the budget together in any script.
_QUOTE_BYTES = 700
_SHORT_QUOTE_BYTES = 300
_MAX_SENTENCES = 200
_GAP = " … "


def memory_section(
    hook: HookContext, recaller: Recaller, query: Query, chosen: list[StoredMemory]
) -> Section:
    writer = _ThreadWriter(hook, recaller, query)
    threads: list[Thread] = []
    told: set[StoredMemory] = set()
    left_out = 0
    for stored in _notes_first(chosen):
        if stored in told:
            continue
        if len(threads) == _MAX_RECALLED:
            left_out += 1
            continue
        thread = thread_of(hook.memories, recaller, stored)
        threads.append(thread)
        told.update(thread.turns, (revision.stored for revision in thread.revisions))
    items = [writer.item(thread) for thread in threads]
    return Section("Earlier work that may bear on this:", items, left_out, "gitmem search")


def _notes_first(chosen: list[StoredMemory]) -> list[StoredMemory]:
    """Put what someone wrote down on purpose before what was captured, which may only echo it."""
    written = [stored for stored in chosen if stored.memory.source != CAPTURE]
    captured = [stored for stored in chosen if stored.memory.source == CAPTURE]
    # The best captured turn is sure of the last place.
    places = _MAX_RECALLED - 1
    return written[:places] + captured + written[places:]


class _ThreadWriter:
    def __init__(self, hook: HookContext, recaller: Recaller, query: Query) -> None:
        self._recaller = recaller
        self._hook = hook
        self._injector = Injector(hook)
        self._weights = dict(query.terms)

    def item(self, thread: Thread) -> Item:
        """Write a thread as one item. The latest word comes first, unless it opens with a note."""
        opening, *sequels = thread.turns
        opening_id = opening.memory.id
        later = []
        remarks = []
        for number, (stored, undoes) in enumerate(thread.revisions):
            size = _SHORT_QUOTE_BYTES if number else _QUOTE_BYTES
            if undoes:
                later.append(self._quote(stored, size, f"undoes {opening_id}"))
                remarks.append(f"undone by {stored.memory.id}")
            else:
                later.append(self._quote(stored, size, f"comes back to {opening_id}"))
        is_turn = opening.memory.source == CAPTURE
        size = _SHORT_QUOTE_BYTES if later and is_turn else _QUOTE_BYTES
        is_undone = bool(remarks)
        earlier = self._with_fate(opening, self._quote(opening, size, *remarks), is_undone)
        for sequel in sequels:
            item = self._quote(sequel, _SHORT_QUOTE_BYTES, f"follows {opening_id}")
            earlier += self._with_fate(sequel, item, is_undone)
        first, *others = later + earlier if is_turn else earlier + later
        return first._replace(companions=others)

    def _quote(self, stored: StoredMemory, size: int, *remarks: str) -> Item:
        answer = answer_of(stored.memory)
        length = size * len(answer) // (len(answer.encode(errors="replace")) or 1) or size
        item = self._injector.item(stored, length, self._passage(stored.memory, length))
        return item._replace(source="; ".join([item.source, *remarks]))

    def _with_fate(self, stored: StoredMemory, item: Item, is_undone: bool) -> list[Item]:
        """Say so if a turn's edit is not in this branch, or a commit has undone it."""
        edits = self._recaller.lost_edits(stored)
        if is_undone or not edits:
            return [item]
        from gitmem.agents.fate import fate_of

        fate = fate_of(self._hook.repository, edits)
        if fate is None:
            return [item]
        item = item._replace(source=f"{item.source}; {fate.remark}")
        if not fate.commit:
            return [item]
        source = f"commit {fate.commit[:12]}; undoes {stored.memory.id}"
        key = f"{fate.commit} {stored.memory.id}"
        return [item, Item(key, source, [clip(fate.message, _SHORT_QUOTE_BYTES)])]

    def _passage(self, memory: Memory, length: int) -> str:
        """Cut a long answer to its decision and reason, and what it says on the prompt's words."""
        answer = answer_of(memory)
        if len(answer) <= length:
            return answer
        said = sentences(answer)[:_MAX_SENTENCES]
        # A note was written to be read from the top.
        if memory.kind != QA and max(said, key=self._score, default="") in answer[:length]:
            return answer
        decision = memory.decision
        passage = decision.text if decision else ""
        room = length - len(passage)
        scores = {at: self._score(text) for at, text in enumerate(said) if text not in passage}
        kept = []
        # With no decision, the other sentences fill the room from the start.
        for at in sorted(scores, key=lambda at: -scores[at]):
            cost = len(said[at]) + len(_GAP)
            if cost <= room and (scores[at] or not decision):
                kept.append(at)
                room -= cost
        for at in sorted(kept):
            if passage:
                passage += " " if at - 1 in kept else _GAP
            passage += said[at]
        return passage

    def _score(self, sentence: str) -> float:
        return math.fsum(
            self._weights[stem] for stem in telling_stems(sentence) & self._weights.keys()
        )
