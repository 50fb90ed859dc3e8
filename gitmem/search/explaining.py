"""Describe a result: where it comes from, why it ranks where it does, and its best line."""

from typing import NamedTuple

from gitmem.index.roles import is_secondary, is_test, is_wiki_page
from gitmem.search.evidence import (
    CODE,
    COMMIT,
    DOC,
    MEMORY,
    Evidence,
    Ranked,
    is_inline_test,
    is_saved_answer,
    lane_of,
)
from gitmem.search.matching import MIN_SIMILARITY, searchable_text, term_weights
from gitmem.search.query import NAME
from gitmem.search.results import Explanation
from gitmem.store.records import DISCUSSION, Record
from gitmem.store.terms import stems, words

_MIN_HISTORY_POINTS = 0.1
_MAX_COMMITS = 3
_SNIPPET_WIDTH = 160
# How far a snippet's end may move to fall on a space.
_SNIPPET_SLACK = 20


def source_of(record: Record) -> str:
    """Name the sort of text that a record is, such as "test" or "private memory"."""
    path = record.path or ""
    if lane_of(record) == MEMORY:
        return _memory_source(record)
    if record.kind in (COMMIT, DISCUSSION):
        return record.kind
    if record.kind == DOC:
        return "wiki" if is_wiki_page(path, record.text) else "doc"
    if is_test(path) or is_inline_test(record):
        return "test"
    if is_secondary(path):
        return "side code"
    return "code"


def _memory_source(record: Record) -> str:
    if is_saved_answer(record):
        return "saved answer"
    for label in record.labels:
        if label.startswith("scope:"):
            return f"{label.removeprefix('scope:')} memory"
    return "memory"


def matched_by(hit: Ranked) -> list[str]:
    """List the ways in which a result matches."""
    ways = []
    if hit.candidate.held:
        ways.append("keywords")
    if (hit.candidate.similarity or 0) >= MIN_SIMILARITY:
        ways.append("meaning")
    if "cited" in hit.points:
        ways.append("citation")
    if hit.points.get("history", 0) >= _MIN_HISTORY_POINTS:
        ways.append("history")
    return ways


def explanation_of(evidence: Evidence, hit: Ranked) -> Explanation:
    candidate = hit.candidate
    similarity = candidate.similarity
    if similarity is not None:
        similarity = round(similarity, 3)
    changes = []
    if "history" in hit.points:
        changes = evidence.files.changed_by.get(hit.record.path or "", [])
    largest_first = sorted(hit.points, key=lambda name: -hit.points[name])
    return Explanation(
        points={name: round(hit.points[name], 3) for name in largest_first},
        factors={name: round(factor, 3) for name, factor in hit.factors.items()},
        terms=[stem for stem in evidence.rarity if stem in candidate.held],
        coverage=round(candidate.coverage, 3),
        similarity=similarity,
        commits=[change.commit for change in changes[:_MAX_COMMITS]],
    )


class Snippet(NamedTuple):
    text: str
    # In the record's file, if it has one.
    line: int | None


def snippet_of(evidence: Evidence, record: Record) -> Snippet:
    """Return the line of a record that shows best why it matched."""
    weights = term_weights(evidence.query, evidence.rarity)
    lines = searchable_text(record).split("\n")
    index = _cited_line(evidence, record)
    if index is None:
        index = _best_line(evidence, record, lines, weights)
    text = _shorten(" ".join(lines[index].split()), weights)
    return Snippet(text, record.line_at(index) if record.runs else None)


def _cited_line(evidence: Evidence, record: Record) -> int | None:
    citation = evidence.files.cited.get(record.path or "")
    if citation is None:
        return None
    for line in citation.lines:
        index = record.index_of(line)
        if index is not None:
            return index
    return None


def _best_line(
    evidence: Evidence, record: Record, lines: list[str], weights: dict[str, float]
) -> int:
    """Return the index of the line that defines the name asked for, or else matches best."""
    query = evidence.query
    # A commit's subject, a section's heading and a log's question are already the title.
    title_words = set()
    if record.kind != CODE and record.title != record.path:
        title_words = set(words(record.title))
    indexes = [index for index, line in enumerate(lines) if not title_words.issuperset(words(line))]
    indexes = indexes or [0]
    names = list(record.defines[:1])
    if query.form == NAME:
        names = [name for name in record.defines if name in query.names]

    def is_definition(index: int) -> bool:
        return any(name in words(lines[index]) for name in names)

    def merit(index: int) -> tuple[float, bool]:
        return _weight_of(lines[index], weights), is_definition(index)

    if query.form == NAME:
        for index in indexes:
            if is_definition(index):
                return index
    best = max(indexes, key=merit)  # of equals, the first
    if record.kind == COMMIT and not _weight_of(lines[best], weights):
        return 0  # the rest is likelier a trailer than a summary
    return best


def _weight_of(text: str, weights: dict[str, float]) -> float:
    return sum(weights.get(stem, 0.0) for stem in dict.fromkeys(stems(text[:2000])))


def _shorten(text: str, weights: dict[str, float]) -> str:
    """Cut a long line around its first matching word, at spaces if there are any near enough."""
    if len(text) <= _SNIPPET_WIDTH:
        return text
    first_match = 0
    for word in words(text):
        if _weight_of(word, weights):
            first_match = text.find(word)
            break
    start = max(0, min(first_match - _SNIPPET_WIDTH // 4, len(text) - _SNIPPET_WIDTH))
    end = start + _SNIPPET_WIDTH
    opening = ""
    closing = ""
    if start > 0:
        opening = "…"
        space = text.find(" ", start - 1, start + _SNIPPET_SLACK)
        if space >= 0:
            start = space + 1
    if end < len(text):
        closing = "…"
        space = text.rfind(" ", end - _SNIPPET_SLACK, end + 1)
        if space >= 0:
            end = space
    return opening + text[start:end] + closing
