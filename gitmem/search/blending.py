"""Merge the lanes into one page. A lane's place follows from how well its best records match."""

import math
from collections.abc import Collection

from gitmem.search.evidence import (
    CODE,
    COMMIT,
    DOC,
    MEMORY,
    Evidence,
    Ranked,
    best_first,
    is_saved_answer,
    lane_of,
)
from gitmem.search.matching import match_strength
from gitmem.search.query import ERROR, HISTORY, NAME, PATH, PROSE, RECALL, REPORT, Query
from gitmem.search.ranking import rank_lane
from gitmem.store.records import DISCUSSION

# How likely each lane is to hold the answer, by the query's intent or else its form.
_PRIORS: dict[str, dict[str, float]] = {
    PROSE: {CODE: 1.0, DOC: 0.92, COMMIT: 0.78, MEMORY: 1.0},
    NAME: {CODE: 1.0, DOC: 0.6, COMMIT: 0.5, MEMORY: 0.7},
    PATH: {CODE: 1.0, DOC: 0.8, COMMIT: 0.4, MEMORY: 0.6},
    ERROR: {CODE: 1.0, DOC: 0.7, COMMIT: 0.7, MEMORY: 1.0},
    REPORT: {CODE: 1.0, DOC: 0.5, COMMIT: 0.65, MEMORY: 0.9},
    HISTORY: {CODE: 1.0, DOC: 0.95, COMMIT: 1.1, MEMORY: 1.15},
    RECALL: {CODE: 0.85, DOC: 0.85, COMMIT: 0.85, MEMORY: 1.3},
}
_NAMED_FILE_PRIOR = 1.2
_LEADING = 3
# Each further doc, commit or memory yields a little more to the other kinds, up to a limit.
_SAME_KIND = 0.88
_MAX_STEPS = 6
_MEMORIES_AMONG_CODE = 3
_PAGE = 10
_CLEARLY_BETTER = 0.2
_SAME_QUESTION = 0.75
_QUOTED_RESULTS = 5
_JUST_BELOW = 0.99


def rank(evidence: Evidence, without: Collection[str] = ()) -> list[Ranked]:
    """Order all the candidates. `without` names rules to leave out, to measure their worth."""
    lanes = _rank_lanes(evidence, without)
    for lane, ranked in lanes.items():
        ranked = _to_common_scale(ranked, _prior(evidence.query, lane, ranked[0]))
        if lane != CODE and len(lanes) > 1:
            ranked = _yield_to_other_lanes(ranked)
        lanes[lane] = ranked
    if CODE in lanes and MEMORY in lanes and "code first" not in without:
        lanes[MEMORY] = _keep_below_code(evidence.query, lanes[MEMORY], lanes[CODE])
    discussions = lanes.pop(DISCUSSION, [])
    page = _lower_saved_answers(best_first([hit for ranked in lanes.values() for hit in ranked]))
    if discussions and page:
        return best_first(_with_discussions(evidence.query, page, discussions))
    return page or discussions


def _rank_lanes(evidence: Evidence, without: Collection[str]) -> dict[str, list[Ranked]]:
    """Rank each lane that has records."""
    commit_scores = _scores_for_history(evidence, without)
    lanes = {}
    for lane in (CODE, DOC, MEMORY, DISCUSSION):
        if ranked := rank_lane(evidence, lane, commit_scores, without):
            lanes[lane] = ranked
    if COMMIT in evidence.kinds and (commits := rank_lane(evidence, COMMIT, {}, without)):
        lanes[COMMIT] = commits
    return lanes


def _scores_for_history(evidence: Evidence, without: Collection[str]) -> dict[str, float]:
    """Rate each commit from 0 to 1, as evidence for the files that it changed.

    Its meaning is left out: a subject that is merely alike says too little about those files.
    """
    hits = rank_lane(evidence, COMMIT, {}, {*without, "meaning"})
    return {hit.record.id: hit.score / hits[0].score for hit in hits}


def _prior(query: Query, lane: str, best: Ranked) -> float:
    if query.is_literal and "cited" in best.points:
        return _NAMED_FILE_PRIOR
    if lane == DISCUSSION:  # it is as likely to hold the answer as the commit that came of it
        lane = COMMIT
    if lane == MEMORY and query.is_personal:
        return _PRIORS[RECALL][MEMORY]
    return _PRIORS[query.intent or query.form][lane]


def _lane_strength(ranked: list[Ranked]) -> float:
    """Rate a lane by its leading records. One that was marked down as a test counts for less."""
    strengths = []
    for hit in ranked[:_LEADING]:
        by_citation = min(hit.points.get("cited", 0), 1)
        strength = max(match_strength(hit.candidate), by_citation)
        strengths.append(strength * math.sqrt(hit.factors.get("test or example", 1)))
    return max(strengths)


def _to_common_scale(ranked: list[Ranked], prior: float) -> list[Ranked]:
    scale = prior * (0.1 + 0.9 * _lane_strength(ranked)) / ranked[0].score
    return [hit.times("kind", scale) for hit in ranked]


def _yield_to_other_lanes(ranked: list[Ranked]) -> list[Ranked]:
    return [
        hit.times("same kind", _SAME_KIND ** min(position, _MAX_STEPS))
        for position, hit in enumerate(ranked)
    ]


def _keep_below_code(query: Query, memories: list[Ranked], code: list[Ranked]) -> list[Ranked]:
    """Lower memories so that they do not crowd out the code, unless they were asked for."""
    if query.intent == RECALL:
        return memories
    placed: list[Ranked] = []
    if _may_memories_lead(query, memories, code):
        placed = memories[:_MEMORIES_AMONG_CODE]
    for position in range(len(placed), len(memories)):
        memory = memories[position]
        code_ahead = code[:_PAGE]
        if position < _MEMORIES_AMONG_CODE:
            code_ahead = code[: _LEADING + 2 * position]
        # Code that matches far worse than this memory has no claim to stand above it.
        floor = 0.5 * match_strength(memory.candidate)
        above = [hit for hit in code_ahead if match_strength(hit.candidate) >= floor]
        if placed:
            above.append(placed[-1])
        ceiling = memory.score
        for hit in above:
            ceiling = min(ceiling, _JUST_BELOW * hit.score)
        placed.append(memory.times("code first", ceiling / memory.score))
    return placed


def _with_discussions(query: Query, page: list[Ranked], discussions: list[Ranked]) -> list[Ranked]:
    """Add discussions so that they take no place on the first page from code.

    There is so much talk that some of it matches any query well. It competes freely only where a
    reason is asked for, or where nothing else matches half as well. Otherwise, one that matches
    as well as anything takes the place of the page's last commit.
    """
    first_page = page[:_PAGE]
    best = max(match_strength(hit.candidate) for hit in first_page)
    own = match_strength(discussions[0].candidate)
    if query.intent in (HISTORY, RECALL) or best < 0.5 * own:
        return page + discussions
    ceiling = _JUST_BELOW * first_page[-1].score
    factor = min(1.0, ceiling / discussions[0].score)
    lowered = [hit.times("code first", factor) for hit in discussions]
    commits = [hit for hit in first_page if hit.record.kind == COMMIT]
    if len(page) < _PAGE or not commits or own < best:
        return page + lowered
    last = commits[-1]
    lowered[0] = discussions[0].times("code first", last.score / discussions[0].score)
    others = [hit for hit in page if hit is not last]
    return [*others, last.times("discussion", ceiling / last.score), *lowered]


def _may_memories_lead(query: Query, memories: list[Ranked], code: list[Ranked]) -> bool:
    originals = [hit.candidate for hit in memories if not is_saved_answer(hit.record)]
    if not originals:
        return False
    if query.intent == HISTORY or query.is_personal:
        return True
    best = originals[0]
    if query.form != NAME and min(best.named, best.coverage) >= _SAME_QUESTION:
        return True
    return match_strength(best) >= _lane_strength(code) + _CLEARLY_BETTER


def _lower_saved_answers(page: list[Ranked]) -> list[Ranked]:
    """Put saved answers after the leading results, which they most likely quote."""
    saved = [hit for hit in page if lane_of(hit.record) == MEMORY and is_saved_answer(hit.record)]
    quoted = [hit for hit in page if not is_saved_answer(hit.record)][:_QUOTED_RESULTS]
    if not saved or not quoted:
        return page
    factor = min(1.0, _JUST_BELOW * quoted[-1].score / saved[0].score)
    lowered = []
    for hit in page:
        if is_saved_answer(hit.record):
            hit = hit.times("saved answer", factor)
        lowered.append(hit)
    return best_first(lowered)
