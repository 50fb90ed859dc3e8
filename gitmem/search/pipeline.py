"""`search`, from top to bottom: read the query, gather evidence, rank, judge."""

import re
from collections.abc import Sequence

from gitmem.search.blending import rank
from gitmem.search.confidence import STRONG, WEAK, confidence
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import Candidate, Evidence, Ranked
from gitmem.search.explaining import explanation_of, matched_by, snippet_of, source_of
from gitmem.search.gathering import Aids, gather
from gitmem.search.phrases import holds_all
from gitmem.search.query import analyse
from gitmem.search.results import Reading, Result, SearchReport, location_of
from gitmem.store.keywords import Scope
from gitmem.store.records import Record, RecordKind


def search(
    corpus: Corpus,
    text: str,
    kinds: Sequence[RecordKind],
    paths: dict[str, int | None] | None,
    limit: int,
    labels: Sequence[str] = (),
    *,
    aids: Aids | None = None,
    explain: bool = False,
) -> SearchReport:
    """Search a corpus. `paths` and `labels` narrow it as they do a `Scope`."""
    query = analyse(text)
    scopes = []
    if query.terms or query.period:
        scopes = [Scope(kind, paths, labels) for kind in kinds]
    evidence = gather(corpus, query, scopes, limit, aids or Aids())
    ranked = rank(evidence)
    with_phrases = [hit for hit in ranked if holds_all(hit.record, query.phrases)]
    # A quoted message may have had values filled in, so its words are better than nothing.
    lacks_phrase = bool(query.phrases) and not with_phrases
    ranked = with_phrases or ranked
    verdict = WEAK if lacks_phrase else confidence(evidence, ranked)
    named = _record_with_id(corpus, text.strip())
    if named and named.kind in kinds and paths is None and not labels:
        ranked = _put_first(named, ranked)
        verdict = STRONG
    page = ranked[:limit]
    matches = sum(corpus.count_matches(list(evidence.rarity), scope) for scope in scopes)
    matches_shown = sum(1 for hit in page if hit.candidate.held)
    if query.phrases and with_phrases:
        matches, matches_shown = len(ranked), len(page)
    return SearchReport(
        confidence=verdict,
        results=[_result(evidence, hit, explain) for hit in page],
        more=max(matches - matches_shown, 0),
        saved=None,
        mode="hybrid" if evidence.has_meaning else "keywords",
        reading=_reading(evidence) if explain else None,
        left_out=[],
        lacks_phrase=lacks_phrase,
    )


def _record_with_id(corpus: Corpus, text: str) -> Record | None:
    """Return the record that a query names by a commit's hash or a result's id."""
    if re.fullmatch("[0-9a-f]+", text):
        return corpus.with_id(text)
    return None


def _put_first(record: Record, ranked: list[Ranked]) -> list[Ranked]:
    candidate = Candidate(record, words=0, phrases=0, coverage=1, named=1, held=frozenset())
    others = [hit for hit in ranked if hit.record.id != record.id]
    return [Ranked.of(candidate, {"its id": 2.0}), *others]


def _reading(evidence: Evidence) -> Reading:
    return Reading(
        form=evidence.query.form,
        intent=evidence.query.intent or None,
        terms=list(evidence.rarity),
        absent=[stem for stem in evidence.rarity if stem in evidence.absent],
        files=list(evidence.files.cited),
    )


def _result(evidence: Evidence, hit: Ranked, explain: bool) -> Result:
    snippet = snippet_of(evidence, hit.record)
    return Result(
        **location_of(hit.record),
        snippet=snippet.text,
        line=snippet.line,
        score=round(hit.score, 4),
        source=source_of(hit.record),
        matched_by=matched_by(hit),
        explanation=explanation_of(evidence, hit) if explain else None,
        memory=None,
        callers=None,
        project=None,
        root=None,
    )
