"""What time does to memories: their context, their fading, and which of two answers holds."""

import math
from collections.abc import Collection

from gitmem.memory.model import CHANGED, GONE
from gitmem.search.evidence import Evidence, Key, Likeness, Ranked, best_first, is_echo, key_of
from gitmem.search.periods import DAY
from gitmem.store.records import label

# The share of a memory's points that goes to those said around it. An answer follows its question.
_CONTEXT = {1: 0.55, 2: 0.35, -1: 0.35, -2: 0.25}
_MOST_FADING, _HALF_LIFE = 0.15, 180 * DAY
_STALE = {CHANGED: 0.85, GONE: 0.7}
_PINNED = label("pinned", "true")
_REVISABLE = 3
_SAME_BY_WORDS, _SAME_BY_MEANING = 1.15, 1.25
_JUST_ABOVE = 1.01


def reorder(evidence: Evidence, ranked: list[Ranked], without: Collection[str]) -> list[Ranked]:
    if "context" not in without:
        ranked = _with_context(evidence, ranked)
    if "age" not in without:
        ranked = [each.times("age", _fading(each, evidence.now)) for each in ranked]
    ranked = best_first(
        [each.times("stale", _STALE.get(each.candidate.state, 1)) for each in ranked]
    )
    return ranked if "newer answer" in without else _newer_first(evidence, ranked)


def _with_context(evidence: Evidence, ranked: list[Ranked]) -> list[Ranked]:
    """A turn of a conversation often leaves its subject to the turns around it."""
    lent: dict[Key, float] = {}
    for each in ranked:
        for distance, key in evidence.beside.get(key_of(each.record), {}).items():
            lent[key] = max(lent.get(key, 0.0), _CONTEXT[distance] * each.score)
    return [
        Ranked.of(each.candidate, {**each.points, "context": points})
        if (points := lent.get(key_of(each.record)))
        else each
        for each in ranked
    ]


def _fading(each: Ranked, now: float) -> float:
    """Slight and bounded, so that an old exact answer still beats a fresh near one."""
    if _PINNED in each.record.labels or not each.record.time:
        return 1.0
    days_old = max(now - each.record.time, 0) // DAY
    return 1 - _MOST_FADING * (1 - float(0.5 ** (days_old * DAY / _HALF_LIFE)))


def _newer_first(evidence: Evidence, ranked: list[Ranked]) -> list[Ranked]:
    ranked = list(ranked)
    for older in ranked[:_REVISABLE]:
        for at, newer in enumerate(ranked):
            if newer.score <= older.score and _revises(evidence, newer, older):
                ranked[at] = newer.times("newer answer", _JUST_ABOVE * older.score / newer.score)
    return best_first(ranked)


def _revises(evidence: Evidence, newer: Ranked, older: Ranked) -> bool:
    likeness = evidence.likeness.get(frozenset((key_of(newer.record), key_of(older.record))))
    period = evidence.query.period
    return (
        likeness is not None
        and (period is None or period.holds(newer.record.time))
        and newer.record.time > older.record.time
        and not is_echo(newer.record)
        and _STALE.get(newer.candidate.state, 1) >= _STALE.get(older.candidate.state, 1)
        and _is_same_topic(evidence, newer, older, likeness)
    )


def _is_same_topic(evidence: Evidence, newer: Ranked, older: Ranked, likeness: Likeness) -> bool:
    """A nearby topic shares some of the query. The same topic also shares what lies beyond it."""
    if likeness.meaning is not None:
        return likeness.meaning + likeness.words >= _SAME_BY_MEANING
    held, rarity = older.candidate.held, evidence.rarity
    shared = math.fsum(rarity[stem] for stem in held & newer.candidate.held)
    asked = math.fsum(rarity[stem] for stem in held) or 1
    return shared / asked + 3 * likeness.words >= _SAME_BY_WORDS
