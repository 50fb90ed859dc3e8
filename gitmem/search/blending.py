"""Make one page of the lanes. A lane's place on it follows from how well its best records match."""

import math
from collections.abc import Collection

from gitmem.search.evidence import (
    CODE,
    COMMIT,
    DOC,
    LANES,
    MEMORY,
    Evidence,
    Ranked,
    best_first,
    is_echo,
    lane_of,
)
from gitmem.search.matching import match_of
from gitmem.search.query import ERROR, HISTORY, NAME, PATH, PROSE, RECALL, REPORT, Query
from gitmem.search.ranking import rank_lane

# For code, docs, commits and memories, by the query's intent or else its form.
_PRIORS = {
    PROSE: (1.0, 0.92, 0.78, 1.0),
    NAME: (1.0, 0.6, 0.5, 0.7),
    PATH: (1.0, 0.8, 0.4, 0.6),
    ERROR: (1.0, 0.7, 0.7, 1.0),
    REPORT: (1.0, 0.5, 0.65, 0.9),
    HISTORY: (1.0, 0.95, 1.1, 1.15),
    RECALL: (0.85, 0.85, 0.85, 1.3),
}
_NAMED_FILE = 1.2
_LEADING = 3
# Each further doc, commit or memory yields a little more to the other kinds.
_SAME_KIND, _MAX_STEPS = 0.88, 6
_MEMORIES_AMONG_CODE = 3
_PAGE = 10
_CLEARLY_BETTER = 0.2
_SAME_QUESTION = 0.75
_QUOTED_RESULTS = 5
_JUST_BELOW = 0.99


def rank(evidence: Evidence, without: Collection[str] = ()) -> list[Ranked]:
    commits = rank_lane(evidence, COMMIT, {}, without)
    worth = {each.record.id: each.score / commits[0].score for each in commits}
    lanes = {lane: rank_lane(evidence, lane, worth, without) for lane in (CODE, DOC, MEMORY)}
    lanes[COMMIT] = commits if COMMIT in evidence.kinds else []
    lanes = {lane: ranked for lane, ranked in lanes.items() if ranked}
    priors = dict(zip(LANES, _PRIORS[evidence.query.intent or evidence.query.form], strict=True))
    if evidence.query.is_personal:
        priors[MEMORY] = _PRIORS[RECALL][-1]
    for lane, ranked in lanes.items():
        if evidence.query.is_literal and "cited" in ranked[0].points:
            priors[lane] = _NAMED_FILE
    page = {
        lane: _on_the_page(ranked, priors[lane], yields=lane != CODE and len(lanes) > 1)
        for lane, ranked in lanes.items()
    }
    if CODE in page and MEMORY in page and "code first" not in without:
        page[MEMORY] = _after_the_code(evidence.query, page[MEMORY], page[CODE])
    return _echoes_below(best_first([each for ranked in page.values() for each in ranked]))


def _strength(ranked: list[Ranked]) -> float:
    """A record that was marked down, such as a test, speaks less for its lane."""
    return max(
        max(match_of(each.candidate), min(each.points.get("cited", 0), 1))
        * math.sqrt(each.factors.get("test or example", 1))
        for each in ranked[:_LEADING]
    )


def _on_the_page(ranked: list[Ranked], prior: float, *, yields: bool) -> list[Ranked]:
    scale = prior * (0.1 + 0.9 * _strength(ranked)) / ranked[0].score
    return [
        each.times("kind", scale).times("same kind", _SAME_KIND ** (min(at, _MAX_STEPS) * yields))
        for at, each in enumerate(ranked)
    ]


def _after_the_code(query: Query, memories: list[Ranked], code: list[Ranked]) -> list[Ranked]:
    """Memories never crowd out the code. They lead only when they are what was asked for."""
    best = next((each.candidate for each in memories if not is_echo(each.record)), None)
    leads = best is not None and (
        query.intent in (RECALL, HISTORY)
        or query.is_personal
        or (query.form != NAME and min(best.named, best.coverage) >= _SAME_QUESTION)
        or match_of(best) >= _strength(code) + _CLEARLY_BETTER
    )
    placed: list[Ranked] = []
    for at, each in enumerate(memories):
        if query.intent != RECALL and not (leads and at < _MEMORIES_AMONG_CODE):
            ahead = code[: _LEADING + 2 * at if at < _MEMORIES_AMONG_CODE else _PAGE]
            # Code that matches far worse than this memory has no claim to stand above it.
            floor = 0.5 * match_of(each.candidate)
            rivals = [it.score for it in ahead if match_of(it.candidate) >= floor]
            ceiling = min([each.score, *(_JUST_BELOW * score for score in rivals)])
            ceiling = min(ceiling, _JUST_BELOW * placed[-1].score) if placed else ceiling
            each = each.times("code first", ceiling / each.score)
        placed.append(each)
    return placed


def _echoes_below(page: list[Ranked]) -> list[Ranked]:
    """A saved answer comes after the leading results, which it most likely quotes."""
    echoes = [each for each in page if lane_of(each.record) == MEMORY and is_echo(each.record)]
    sources = [each.score for each in page if not is_echo(each.record)][:_QUOTED_RESULTS]
    if not (echoes and sources):
        return page
    factor = min(1.0, _JUST_BELOW * sources[-1] / echoes[0].score)
    return best_first(
        [it.times("saved answer", factor) if is_echo(it.record) else it for it in page]
    )
