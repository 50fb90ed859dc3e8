"""Old memories on one subject: those that can become one, and those that may contradict."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.memory.capture import is_sequel
from gitmem.memory.files.dates import DAY_SECONDS
from gitmem.memory.lifecycle.proposals import statement
from gitmem.memory.model import (
    CAPTURE,
    LIVE,
    PRIVATE,
    QA,
    USER,
    Memory,
    StoredMemory,
    has_living_origin,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.store import MemoryStore
from gitmem.memory.text.sentences import sentences
from gitmem.memory.text.similarity import (
    disagreement,
    leaves_out,
    overlap,
    plainly_agree,
    repeats,
    terms,
)
from gitmem.views.curate.conversations import KINDS

OLD_DAYS = 30
_MAX_MEMBERS = 8
_MAX_TEXT = 1500
_MIN_TERMS = 3
# The part of its terms that the shorter of two related texts shares, and the longer one.
_SHARED_OF_SHORTER = 0.6
_SHARED_OF_LONGER = 0.35
_SAME_QUESTION = 0.75
# Each memory is compared with this many others: those that share most terms with it.
_MAX_COMPARED = 12
# A word that this many hold finds no neighbour, and costs much.
_MAX_HOLDERS = 200


class Conflict(NamedTuple):
    newer: StoredMemory
    older: StoredMemory
    reason: str


def _content(memory: Memory) -> str:
    """Return a turn's answer, or a note's statement."""
    if memory.kind == QA:
        return memory.spoken.answer
    return statement(memory)


def _subject(memory: Memory) -> frozenset[str]:
    """Return the terms of a turn's prompt, or of a note's statement."""
    if memory.kind == QA:
        return terms(memory.spoken.question)
    return terms(statement(memory))


def old_memories(store: MemoryStore) -> list[StoredMemory]:
    """Return those that may be merged, newest first. One with a pin or an expiry is to stay."""
    query = Query(
        status=LIVE,
        any_of=[Query(kinds=KINDS), Query(kinds=[QA], sources=[CAPTURE], scopes=[PRIVATE])],
        none_of=[Query(scopes=[USER])],
        is_pinned=False,
        has_problems=False,
        has_expiry=False,
        after=0,
        before=time.time() - OLD_DAYS * DAY_SECONDS,
    )
    memories = store.select(query, Order.NEWEST_FIRST)
    return [stored for stored in memories if _is_mergeable(stored.memory)]


def _is_mergeable(memory: Memory) -> bool:
    if len(memory.text) > _MAX_TEXT or len(_subject(memory)) < _MIN_TERMS:
        return False
    question, _ = memory.exchange or ("", "")
    return not has_living_origin(memory) and not is_sequel(question)


def find_clusters(
    memories: Sequence[StoredMemory], *, strict: bool
) -> tuple[list[list[StoredMemory]], list[Conflict]]:
    """Return the groups in which every memory agrees with every other, and the conflicts.

    If `strict` they must plainly agree. Otherwise it is enough that no disagreement shows.
    """
    # By position in `memories`: the older ones that agree with each.
    agreeing: dict[int, set[int]] = {}
    disputed: set[int] = set()
    conflicts = []
    for newer, older in _related_pairs(memories):
        new_text = _content(memories[newer].memory)
        old_text = _content(memories[older].memory)
        reason = disagreement(new_text, old_text)
        # A merge would put back what was left out, under the newer date.
        if not reason and leaves_out(new_text, old_text):
            reason = "the newer leaves out part of what the older says"
        if reason:
            disputed.update((newer, older))
            # A log tells what was said then, so two may well differ.
            if memories[newer].memory.kind != QA:
                conflicts.append(Conflict(memories[newer], memories[older], reason))
        elif not strict or plainly_agree(new_text, old_text):
            agreeing.setdefault(newer, set()).add(older)
    # To merge one side of a dispute would make it look settled.
    groups = _cliques(agreeing, excluded=disputed)
    return [[memories[position] for position in group] for group in groups], conflicts


def _related_pairs(memories: Sequence[StoredMemory]) -> Iterator[tuple[int, int]]:
    """Yield the positions of each two memories on one subject, the newer first."""
    holders_by_term: dict[str, list[int]] = {}
    for position, stored in enumerate(memories):
        shared_terms: Counter[int] = Counter()
        for term in sorted(_subject(stored.memory)):
            holders = holders_by_term.setdefault(term, [])
            if len(holders) < _MAX_HOLDERS:
                shared_terms.update(holders)
            holders.append(position)
        for newer, count in shared_terms.most_common(_MAX_COMPARED):
            is_comparable = count > 1 and memories[newer].scope == stored.scope
            if is_comparable and _are_related(memories[newer].memory, stored.memory):
                yield newer, position


def _are_related(first: Memory, second: Memory) -> bool:
    if first.kind != second.kind:
        return False
    first_code = {anchor.target for anchor in first.anchors if not anchor.mentioned}
    second_code = {anchor.target for anchor in second.anchors if not anchor.mentioned}
    if first_code and second_code and first_code.isdisjoint(second_code):
        return False
    if first.kind == QA:
        return _is_asked_again(first, second)
    ours = _subject(first)
    theirs = _subject(second)
    of_longer = len(ours & theirs) / max(len(ours), len(theirs))
    return overlap(ours, theirs) >= _SHARED_OF_SHORTER and of_longer >= _SHARED_OF_LONGER


def _is_asked_again(first: Memory, second: Memory) -> bool:
    """Tell whether two turns have the same question and a similar answer."""
    one = first.spoken
    other = second.spoken
    ours = terms(one.question)
    theirs = terms(other.question)
    return (
        len(ours & theirs) >= _SAME_QUESTION * len(ours | theirs)
        and overlap(terms(one.answer), terms(other.answer)) >= _SHARED_OF_SHORTER
        and not disagreement(one.question, other.question)
    )


def _cliques(agreeing: dict[int, set[int]], excluded: set[int]) -> Iterator[list[int]]:
    """Yield disjoint groups in which all agree, each grown greedily from its newest member."""
    taken = set(excluded)
    for newest in sorted(agreeing):
        group: list[int] = []
        for candidate in (newest, *sorted(agreeing[newest])):
            if candidate in taken or len(group) == _MAX_MEMBERS:
                continue
            if all(candidate in agreeing.get(member, ()) for member in group):
                group.append(candidate)
        if len(group) > 1:
            taken.update(group)
            yield group


def join_texts(members: Sequence[Memory]) -> str:
    """Join the newest, as it is, and each sentence of the others that no kept one repeats."""
    newest, *others = map(_content, members)
    parts = [newest]
    seen = sentences(newest)
    for text in others:
        if "\n" in text:  # cut into sentences, a list or a piece of code would be lost
            if not any(text in part for part in parts):
                parts.append(text)
        elif added := _new_sentences(text, seen):
            parts.append(" ".join(added))
        seen += sentences(text)
    return "\n\n".join(parts)


def _new_sentences(text: str, seen: list[str]) -> list[str]:
    return [new for new in sentences(text) if not any(repeats(new, old) for old in seen)]
