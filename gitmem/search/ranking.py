"""Order the records of one lane. docs/benchmarks.md has what each rule is measured to be worth."""

from collections import Counter
from collections.abc import Callable, Collection

from gitmem.index.skips import is_wiki_page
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
from gitmem.search.query import FORMS, PATH, REPORT, Query
from gitmem.search.signals import Signals

Weights = dict[str, tuple[float, float, float, float, float]]

# For prose, a name, a path, error text and a pasted report.
_ANY_RECORD: Weights = {
    "words": (1, 1, 1, 1, 1),
    "phrases": (0, 0.3, 0, 1.5, 0.4),
    "meaning": (0.6, 0.2, 0, 0.3, 0.5),
    "reranker": (0.5, 0, 0, 0.3, 0.3),
    "own name": (0.2, 0.3, 0, 0, 0.3),
}
_IN_A_FILE: Weights = {
    "cited": (1, 3, 5, 1.5, 0.9),
    "file name": (0.4, 0.8, 0.5, 0, 0.2),
    "path words": (0.8, 0, 1, 0, 0),
}
_DATED: Weights = {"period": (0.5, 0, 0, 0, 0)}
WEIGHTS: dict[str, Weights] = {
    CODE: {
        **_ANY_RECORD,
        **_IN_A_FILE,
        "phrases": (1.5, 0.3, 0, 1.5, 0.4),
        "definition": (0.15, 3, 0, 0.2, 0),
        "centrality": (0.05, 0.3, 0.3, 0, 0),
        "file words": (0.35, 0.3, 0, 0.2, 0.7),
        "file meaning": (0.5, 0, 0, 0, 0.3),
        "file definitions": (0, 0, 0, 0, 0.8),
        "history": (0.35, 0, 0, 0.2, 0.3),
    },
    DOC: {**_ANY_RECORD, **_IN_A_FILE, "file name": (0.2, 0.3, 0.5, 0, 0.1)},
    COMMIT: {**_ANY_RECORD, **_DATED},
    MEMORY: {**_ANY_RECORD, **_DATED, "own name": (0, 0.3, 0, 0, 0)},
}
_REPEAT = 0.75
_MAX_REPEATS = 6
_SETTINGS_FILES = (".ini", ".cfg", ".toml", ".yml", ".yaml", ".json", ".txt")
_ASKS_FOR_TESTS = frozenset({"test", "spec", "exampl", "benchmark", "fixtur"})


def _side_code(query: Query, each: Ranked) -> float:
    """Tests and examples, unless they were asked for. A pasted report speaks of tests anyway."""
    if not is_side_code(each.record):
        return 1.0
    is_asked_for = query.form != REPORT and any(t.stem in _ASKS_FOR_TESTS for t in query.terms)
    return 1.0 if is_asked_for or query.form == PATH else 0.5


def _settings(query: Query, each: Ranked) -> float:
    """A report names settings files to describe its surroundings. The fault is seldom in them."""
    is_settings = (each.record.path or "").endswith(_SETTINGS_FILES)
    return 0.6 if is_settings and query.form == REPORT else 1.0


def _generated(query: Query, each: Ranked) -> float:
    record = each.record
    return 0.8 if record.kind == DOC and is_wiki_page(record.path or "", record.text) else 1.0


def _merge(query: Query, each: Ranked) -> float:
    return 0.6 if each.record.kind == COMMIT and each.record.title.startswith("Merge ") else 1.0


_FACTORS: dict[str, Callable[[Query, Ranked], float]] = {
    "test or example": _side_code,
    "settings file": _settings,
    "generated": _generated,
    "merge": _merge,
}


def rank_lane(
    evidence: Evidence, lane: str, commits: dict[str, float], without: Collection[str]
) -> list[Ranked]:
    """`without` names the signals and rules to leave out, to measure what they are worth."""
    candidates = [each for each in evidence.candidates if lane_of(each.record) == lane]
    signals, form = Signals(evidence, candidates, commits), FORMS.index(evidence.query.form)
    weighed = [
        (name, signals.named(name), weights[form])
        for name, weights in WEIGHTS[lane].items()
        if weights[form] and name not in without
    ]
    ranked = []
    for candidate in candidates:
        points = {name: w * value for name, signal, w in weighed if (value := signal(candidate))}
        each = Ranked.of(candidate, points)
        for name, factor in _FACTORS.items():
            each = each if name in without else each.times(name, factor(evidence.query, each))
        ranked.append(each)
    ranked = best_first([each for each in ranked if each.score > 0])
    if lane == MEMORY:
        return recency.reorder(evidence, ranked, without)
    return ranked if lane == COMMIT or "same file" in without else _spread(ranked)


def _spread(ranked: list[Ranked]) -> list[Ranked]:
    """Mark down each further record from one file, so that a page has range."""
    seen: Counter[str | None] = Counter()
    spread = []
    for each in ranked:
        spread.append(each.times("same file", _REPEAT ** min(seen[each.record.path], _MAX_REPEATS)))
        seen[each.record.path] += 1
    return best_first(spread)
