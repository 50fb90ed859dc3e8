"""Say where a result comes from, and why it ranks where it does."""

from gitmem.index.roles import is_secondary, is_test
from gitmem.index.skips import is_wiki_page
from gitmem.search.evidence import (
    COMMIT,
    DOC,
    MEMORY,
    Evidence,
    Ranked,
    is_echo,
    is_inline_test,
    lane_of,
)
from gitmem.search.matching import MIN_SIMILARITY
from gitmem.search.results import Explanation
from gitmem.store.records import Record

_TELLING_HISTORY = 0.1
_MAX_COMMITS = 3


def source_of(record: Record) -> str:
    path = record.path or ""
    if lane_of(record) == MEMORY:
        scopes = [each.partition(":")[2] for each in record.labels if each.startswith("scope:")]
        return "saved answer" if is_echo(record) else " ".join([*scopes[:1], "memory"])
    if record.kind == COMMIT:
        return "commit"
    if record.kind == DOC:
        return "wiki" if is_wiki_page(path, record.text) else "doc"
    if is_test(path) or is_inline_test(record):
        return "test"
    return "side code" if is_secondary(path) else "code"


def matched_by(each: Ranked) -> list[str]:
    ways = {
        "keywords": bool(each.candidate.held),
        "meaning": (each.candidate.similarity or 0) >= MIN_SIMILARITY,
        "citation": "cited" in each.points,
        "history": each.points.get("history", 0) >= _TELLING_HISTORY,
    }
    return [way for way, holds in ways.items() if holds]


def explanation_of(evidence: Evidence, each: Ranked) -> Explanation:
    candidate = each.candidate
    changes = evidence.files.changed_by.get(each.record.path or "", ())
    return Explanation(
        points={
            name: round(p, 3) for name, p in sorted(each.points.items(), key=lambda it: -it[1])
        },
        factors={name: round(factor, 3) for name, factor in each.factors.items()},
        terms=[stem for stem in evidence.rarity if stem in candidate.held],
        coverage=round(candidate.coverage, 3),
        similarity=None if candidate.similarity is None else round(candidate.similarity, 3),
        commits=[commit for commit, _ in changes if "history" in each.points][:_MAX_COMMITS],
    )
