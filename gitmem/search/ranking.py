"""Order the records of one lane. docs/figures.md has what each rule is measured to be worth."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from gitmem.index.roles import is_wiki_page
from gitmem.search import recency
from gitmem.search.evidence import (
    CODE,
    COMMIT,
    DOC,
    MEMORY,
    Evidence,
    Ranked,
    best_first,
    is_side_code,
    lane_of,
)
from gitmem.search.query import PATH, REPORT, Query
from gitmem.search.signals import Signals
from gitmem.store.records import DISCUSSION, Record, label


class Weight(NamedTuple):
    """What a signal counts for in each form of query."""

    prose: float = 0
    name: float = 0
    path: float = 0
    error: float = 0
    report: float = 0


# By the signal's name, which `--explain` shows and which names its method of `Signals`.
Weights = dict[str, Weight]

_ANY_RECORD: Weights = {
    "words": Weight(prose=1, name=1, path=1, error=1, report=1),
    "phrases": Weight(name=0.3, error=1.5, report=0.4),
    "meaning": Weight(prose=0.6, name=0.2, error=0.3, report=0.5),
    "reranker": Weight(prose=0.5, error=0.3, report=0.3),
    "own name": Weight(prose=0.2, name=0.3, report=0.3),
}
_IN_A_FILE: Weights = {
    "cited": Weight(prose=1, name=3, path=5, error=1.5, report=0.9),
    "file name": Weight(prose=0.4, name=0.8, path=0.5, report=0.2),
    "path words": Weight(prose=0.8, path=1),
}
_DATED: Weights = {"period": Weight(prose=0.5)}
WEIGHTS: dict[str, Weights] = {
    CODE: {
        **_ANY_RECORD,
        **_IN_A_FILE,
        "phrases": Weight(prose=1.5, name=0.3, error=1.5, report=0.4),
        "definition": Weight(prose=0.15, name=3, error=0.2),
        "centrality": Weight(prose=0.05, name=0.3, path=0.3),
        "file words": Weight(prose=0.35, name=0.3, error=0.2, report=0.7),
        "file meaning": Weight(prose=0.5, report=0.3),
        "file definitions": Weight(report=0.8),
        "history": Weight(prose=0.35, error=0.2, report=0.3),
    },
    DOC: {
        **_ANY_RECORD,
        **_IN_A_FILE,
        "file name": Weight(prose=0.2, name=0.3, path=0.5, report=0.1),
    },
    COMMIT: {**_ANY_RECORD, **_DATED},
    MEMORY: {**_ANY_RECORD, **_DATED, "own name": Weight(name=0.3)},
    DISCUSSION: {**_ANY_RECORD, **_DATED},
}
_SAME_FILE = 0.75
_MAX_REPEATS = 6
_SETTINGS_FILES = (".ini", ".cfg", ".toml", ".yml", ".yaml", ".json", ".txt")
_ASKS_FOR_TESTS = frozenset({"test", "spec", "exampl", "benchmark", "fixtur"})


def _side_code_factor(query: Query, record: Record) -> float:
    """Mark down tests and examples, unless they were asked for."""
    if not is_side_code(record) or query.form == PATH:
        return 1.0
    # A pasted report speaks of tests anyway.
    if query.form != REPORT and any(term.stem in _ASKS_FOR_TESTS for term in query.terms):
        return 1.0
    return 0.5


def _settings_factor(query: Query, record: Record) -> float:
    """Mark down settings files for a report, which names them only to describe its surroundings."""
    if query.form == REPORT and (record.path or "").endswith(_SETTINGS_FILES):
        return 0.6
    return 1.0


def _generated_factor(query: Query, record: Record) -> float:
    if record.kind == DOC and is_wiki_page(record.path or "", record.text):
        return 0.8
    return 1.0


def _merge_factor(query: Query, record: Record) -> float:
    if record.kind == COMMIT and record.title.startswith("Merge "):
        return 0.6
    return 1.0


def _outsider_factor(query: Query, record: Record) -> float:
    if record.kind == DISCUSSION and label("role", "outsider") in record.labels:
        return 0.85
    return 1.0


_FACTORS: dict[str, Callable[[Query, Record], float]] = {
    "test or example": _side_code_factor,
    "settings file": _settings_factor,
    "generated": _generated_factor,
    "merge": _merge_factor,
    "outsider": _outsider_factor,
}


def rank_lane(
    evidence: Evidence, lane: str, commit_scores: dict[str, float], without: Collection[str]
) -> list[Ranked]:
    """Score and sort one lane's candidates.

    `commit_scores` gives each matching commit's score as a share of the best. `without` names the
    signals and rules to leave out, to measure what they are worth.
    """
    candidates = [
        candidate for candidate in evidence.candidates if lane_of(candidate.record) == lane
    ]
    signals = Signals(evidence, candidates, commit_scores)
    weighted_signals = []
    for name, weights in WEIGHTS[lane].items():
        weight = getattr(weights, evidence.query.form)
        if weight and name not in without:
            weighted_signals.append((name, signals.by_name(name), weight))

    ranked = []
    for candidate in candidates:
        points = {}
        for name, signal, weight in weighted_signals:
            if value := signal(candidate):
                points[name] = weight * value
        hit = Ranked.of(candidate, points)
        for name, factor in _FACTORS.items():
            if name not in without:
                hit = hit.times(name, factor(evidence.query, candidate.record))
        if hit.score > 0:
            ranked.append(hit)
    ranked = best_first(ranked)

    if lane == MEMORY:
        return recency.reorder(evidence, ranked, without)
    if lane == COMMIT or "same file" in without:
        return ranked
    return _spread_over_files(ranked)


def _spread_over_files(ranked: list[Ranked]) -> list[Ranked]:
    """Mark down each further record from one file or discussion, so that a page has range."""
    seen: Counter[str] = Counter()
    spread = []
    for hit in ranked:
        # The id of a comment starts with that of its discussion.
        home = hit.record.path or hit.record.id.partition(".")[0]
        repeats = min(seen[home], _MAX_REPEATS)
        spread.append(hit.times("same file", _SAME_FILE**repeats))
        seen[home] += 1
    return best_first(spread)
