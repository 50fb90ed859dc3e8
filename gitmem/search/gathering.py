"""Find the records that may answer a query, and all that ranking will want to know of them."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from gitmem.index.roles import is_secondary
from gitmem.memory.model import CodeState
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import (
    CODE,
    COMMIT,
    DOC,
    LANES,
    MEMORY,
    Candidate,
    Evidence,
    FileChange,
    FileEvidence,
    Key,
    MemorySimilarity,
    is_side_code,
    key_of,
    lane_of,
)
from gitmem.search.matching import (
    MIN_SIMILARITY,
    Matcher,
    file_scores,
    rarity_of,
    vocabulary_of,
)
from gitmem.search.pasted import Citation, cited_files
from gitmem.search.phrases import holds_all
from gitmem.search.query import Query
from gitmem.store.keywords import Scope
from gitmem.store.records import DISCUSSION, Record, RecordKind

if TYPE_CHECKING:
    from gitmem.vectors.similarity import Meaning

_MAX_TERMS = 48
# Beyond the page's length. The rules can lift a record from well down the first order.
_DEPTH = {CODE: 80, DOC: 20, COMMIT: 30, MEMORY: 60, DISCUSSION: 30}
# Discussions are shown to no model.
_NEAREST = {CODE: 40, DOC: 10, COMMIT: 10, MEMORY: 30, DISCUSSION: 0}
# How many of the leading files, commits, symbols or memories get each closer look.
_LEADING_FILES = 12
_RECORDS_A_FILE = 3
_COMMITS_FOR_HISTORY = 30
_WITH_CALLERS = 40
_RERANKED = {CODE: 12, DOC: 3, COMMIT: 3, MEMORY: 6, DISCUSSION: 0}
_WITH_CONTEXT = 20
_COMPARED_MEMORIES = 8
_WITH_REVISIONS = 2
_READ_FOR_PHRASES = 3000
_WITH_PHRASES = 200
# How many memories of each kind a hook has time for, by words and again by meaning.
_QUICK_DEPTH = 8


class Aids:
    """What a search may know beyond its keyword indexes. This base class knows nothing."""

    def meaning(self, gist: str) -> Meaning | None:
        """Embed the query, if there are vectors to compare it with."""
        return None

    def changed_files(
        self, commits: Sequence[Record], present: Collection[str]
    ) -> dict[str, list[str]]:
        """Map each commit's id to the files that it changed, under today's names."""
        return {}

    def callers(self, records: Sequence[Record]) -> dict[str, int]:
        """Map each record's id to the number of functions that call it."""
        return {}

    def rerank(self, gist: str, records: Sequence[Record]) -> dict[str, float]:
        """Map each record's id to a reranker's score."""
        return {}

    def beside(self, memory: Record) -> dict[int, str]:
        """Return the ids of the memories said just before and after it, by their distance."""
        return {}

    def state(self, memory: Record) -> CodeState | None:
        """Say whether the code that a memory is about has changed since."""
        return None


def gather(
    corpus: Corpus, query: Query, scopes: Sequence[Scope], limit: int, aids: Aids
) -> Evidence:
    """Collect the evidence for a page of `limit` results."""
    return _Gatherer(corpus, query, scopes, limit, aids).evidence()


def gather_memories(
    corpus: Corpus, query: Query, scopes: Sequence[Scope], aids: Aids, unindexed: Sequence[Record]
) -> Evidence:
    """Collect the evidence for the few best memories, quickly. `unindexed` are measured too."""
    return _Gatherer(corpus, query, scopes, 0, aids).quick_evidence(unindexed)


class _Gatherer:
    """Collects the candidates for one query. Each step may add some for the later ones to see."""

    def __init__(
        self, corpus: Corpus, query: Query, scopes: Sequence[Scope], limit: int, aids: Aids
    ) -> None:
        self._corpus = corpus
        self._query = query
        self._limit = limit
        self._aids = aids
        self._scopes = {scope.kind: scope for scope in scopes if corpus.sizes[scope.kind]}
        self._memory_scopes = [scope for scope in self._scopes.values() if lane_of(scope) == MEMORY]
        self._weights = self._choose_terms()
        self._rarity = {stem: self._rarity_of(stem) for stem in self._weights}
        self._matcher = Matcher(query, self._rarity)
        self._asks_models = self._needs_models()
        self._meaning = aids.meaning(query.gist) if self._asks_models else None
        self._candidates: dict[Key, Candidate] = {}

    def evidence(self) -> Evidence:
        for scope in self._scopes.values():
            self._retrieve(scope)
        files = self._gather_files()
        beside = self._gather_context()
        likeness = self._compare_memories()
        self._add_costly_measures()
        return self._evidence(files, beside, likeness)

    def quick_evidence(self, unindexed: Sequence[Record]) -> Evidence:
        for scope in self._memory_scopes:
            self._add(self._corpus.search(self._weights, scope, _QUICK_DEPTH))
            if self._meaning:
                self._retrieve_nearest(self._meaning, scope, _QUICK_DEPTH)
        self._add(unindexed, if_matching=True)
        return self._evidence(FileEvidence({}, {}, {}), {}, {})

    def _evidence(
        self,
        files: FileEvidence,
        beside: dict[Key, dict[int, Key]],
        likeness: dict[frozenset[Key], MemorySimilarity],
    ) -> Evidence:
        return Evidence(
            query=self._query,
            kinds=list(self._scopes),
            rarity=self._rarity,
            absent=frozenset(stem for stem in self._weights if not self._corpus.frequency(stem)),
            candidates=list(self._candidates.values()),
            files=files,
            beside=beside,
            likeness=likeness,
            has_meaning=self._meaning is not None,
            now=time.time(),
        )

    def _rarity_of(self, stem: str) -> float:
        return rarity_of(self._corpus.frequency(stem), self._corpus.size)

    def _needs_models(self) -> bool:
        """Whether meaning could help. It cannot for a name or a path whose words all exist."""
        if not self._scopes or not self._query.terms:
            return False
        if not self._query.is_literal:
            return True
        return not all(self._corpus.frequency(concept.stem) for concept in self._query.concepts)

    def _choose_terms(self) -> dict[str, float]:
        """Map the stems to search for to their weights. A long query keeps its most telling."""
        terms = self._query.terms
        if len(terms) > _MAX_TERMS:
            terms = [term for term in terms if self._corpus.frequency(term.stem)]
            terms.sort(key=lambda term: -term.weight * self._rarity_of(term.stem))
        compounds = [term for term in self._query.compounds if self._corpus.frequency(term.stem)]
        return dict(compounds + terms[:_MAX_TERMS])

    def _add(self, records: Iterable[Record], *, if_matching: bool = False) -> None:
        """Measure the records that are new, and make them candidates."""
        by_key = {key_of(record): record for record in records}
        new = [record for key, record in by_key.items() if key not in self._candidates]
        cosines: list[float | None] = [None] * len(new)
        if self._meaning:
            cosines = self._meaning.similarities(new)
        for record, cosine in zip(new, cosines, strict=True):
            similarity = self._scale_cosine(cosine)
            candidate = self._matcher.measure(record)._replace(similarity=similarity)
            if not if_matching or candidate.held or (similarity or 0) >= MIN_SIMILARITY:
                self._candidates[key_of(record)] = candidate

    def _scale_cosine(self, cosine: float | None) -> float | None:
        """Put a cosine on the scale of `Candidate.similarity`, which all models share."""
        if cosine is None or self._meaning is None:
            return None
        scale = self._meaning.scale
        return (cosine - scale.unrelated) / (scale.related - scale.unrelated)

    def _leading(self, lane: str, count: int) -> list[Record]:
        """Return a lane's best records by a rough score, to choose those worth a closer look."""
        candidates = [
            candidate
            for candidate in self._candidates.values()
            if lane_of(candidate.record) == lane
        ]
        best_words = max((candidate.words for candidate in candidates), default=0) or 1

        def rough_order(candidate: Candidate) -> tuple[float, int]:
            score = candidate.words / best_words + 0.6 * (candidate.similarity or 0)
            if is_side_code(candidate.record):
                score *= 0.5
            return -score, -candidate.record.time

        candidates.sort(key=rough_order)
        return [candidate.record for candidate in candidates[:count]]

    def _retrieve(self, scope: Scope) -> None:
        """Add a scope's records that match by keywords, by period, by name or by meaning."""
        lane = lane_of(scope)
        depth = min(self._limit + _DEPTH[lane], self._corpus.sizes[scope.kind])
        self._add(self._corpus.search(self._weights, scope, depth))
        if self._query.phrases:
            self._retrieve_phrases(scope)
        period = self._query.period
        if period and lane in (COMMIT, MEMORY, DISCUSSION):
            within = scope._replace(times=(int(period.start), int(period.end)))
            if self._weights:
                self._add(self._corpus.search(self._weights, within, depth))
            else:
                self._add(self._corpus.newest(within, depth))
        # A much-used name's definition can lie below hundreds of its uses.
        if lane == CODE and self._query.names:
            names = list(self._query.names)
            self._add(self._corpus.search(self._weights, scope, depth, defining=names))
        if self._meaning:
            self._retrieve_nearest(self._meaning, scope, _NEAREST[lane])

    def _retrieve_phrases(self, scope: Scope) -> None:
        """Add records with the quoted phrases. The index knows their words, but not the order."""
        phrases = self._query.phrases
        stems = [stem for phrase in phrases for stem in phrase.stems][:_MAX_TERMS]
        weights = dict.fromkeys(stems, 0.1) | self._weights
        records = self._corpus.search(weights, scope._replace(stems=stems), _READ_FOR_PHRASES)
        holders = [record for record in records if holds_all(record, phrases)]
        self._add(holders[: self._limit + _WITH_PHRASES])

    def _retrieve_nearest(self, meaning: Meaning, scope: Scope, wanted: int) -> None:
        asked = wanted
        if scope.paths is not None or scope.labels or scope.without:
            asked *= 8  # the nearest of all may lie outside the scope
        ids = [record_id for record_id, _ in meaning.nearest(scope.kind, asked)]
        records = self._corpus.with_ids(ids, scope)
        records.sort(key=lambda record: ids.index(record.id))
        self._add(records[:wanted], if_matching=True)

    def _add_best_of_file(self, kind: RecordKind, path: str) -> None:
        self._add(self._corpus.search(self._weights, Scope(kind, {path: None}), _RECORDS_A_FILE))

    def _gather_files(self) -> FileEvidence:
        """Score whole files, and see that each of the best has a candidate."""
        scope = self._scopes.get(CODE)
        if scope is None:
            return FileEvidence({}, self._gather_cited({}), {})
        sizes = self._corpus.count_by_file(CODE)
        cited = self._gather_cited(sizes)
        holders = {stem: self._corpus.count_by_file(CODE, stem) for stem in self._weights}
        scores = file_scores(self._weights, sizes, holders)
        changed_by = self._gather_history(sizes)

        best = [path for path in scores if _allows(scope, path) and not is_secondary(path)]
        best.sort(key=lambda path: (-scores[path], path))
        best_changed = [path for path in best if path in changed_by]
        represented = {candidate.record.path for candidate in self._candidates.values()}
        for path in dict.fromkeys(best[:_LEADING_FILES] + best_changed[:_LEADING_FILES]):
            if path not in represented:
                self._add_best_of_file(CODE, path)
        return FileEvidence(scores, cited, changed_by)

    def _gather_cited(self, code_files: Collection[str]) -> dict[str, Citation]:
        """Find the files that the query cites, and add their best records and the cited lines."""
        if not self._query.places or self._scopes.keys().isdisjoint((CODE, DOC)):
            return {}
        doc_files = {}
        if DOC in self._scopes:
            doc_files = self._corpus.count_by_file(DOC)
        cited = cited_files(self._query.places, [*code_files, *doc_files])
        strongest = sorted(cited, key=lambda path: -cited[path].weight)
        for path in strongest[:_LEADING_FILES]:
            kind: RecordKind = DOC if path in doc_files else CODE
            if not _allows(self._scopes[kind], path):
                continue
            self._add_best_of_file(kind, path)
            if cited[path].lines:
                self._add(filter(cited[path].points_into, self._corpus.in_file(path)))
        return cited

    def _gather_history(self, present: Collection[str]) -> dict[str, list[FileChange]]:
        """Map files to the matching commits that changed them, even if none were asked for."""
        if self._query.is_literal or not self._corpus.sizes[COMMIT]:
            return {}
        if COMMIT not in self._scopes:
            self._retrieve(Scope(COMMIT))
        commits = self._leading(COMMIT, _COMMITS_FOR_HISTORY)
        changed_by: dict[str, list[FileChange]] = {}
        for commit, paths in self._aids.changed_files(commits, present).items():
            code = [path for path in dict.fromkeys(paths) if path in present]
            primary = [path for path in code if not is_secondary(path)]
            change = FileChange(commit, len(primary or code))
            for path in code:
                changed_by.setdefault(path, []).append(change)
        return changed_by

    def _gather_context(self) -> dict[Key, dict[int, Key]]:
        """Find the memories said around the leading ones, and add those that match."""
        ids_around = {}
        neighbour_ids: set[str] = set()
        for record in self._leading(MEMORY, _WITH_CONTEXT):
            by_distance = self._aids.beside(record)
            ids_around[key_of(record)] = by_distance
            neighbour_ids.update(by_distance.values())
        neighbours = []
        for scope in self._memory_scopes:
            neighbours += self._corpus.with_ids(list(neighbour_ids), scope)
        self._add(neighbours, if_matching=True)

        keys = {record.id: key_of(record) for record in neighbours}
        beside: dict[Key, dict[int, Key]] = {}
        for key, by_distance in ids_around.items():
            beside[key] = {}
            for distance, memory_id in by_distance.items():
                if memory_id in keys:
                    beside[key][distance] = keys[memory_id]
        return beside

    def _compare_memories(self) -> dict[frozenset[Key], MemorySimilarity]:
        """Measure how alike the leading memories are, and any that may revise them."""
        leading = self._leading(MEMORY, _COMPARED_MEMORIES)
        records = {key_of(record): record for record in leading}
        if self._weights:
            for older in leading[:_WITH_REVISIONS]:
                for newer in self._possible_revisions(older):
                    records[key_of(newer)] = newer
        self._add(records.values(), if_matching=True)

        stems = {key: self._own_stems(records[key]) for key in records if key in self._candidates}
        similarities = {}
        for first, second in combinations(stems, 2):
            cosine = None
            if self._meaning:
                cosine = self._meaning.between(records[first], records[second])
            similarities[frozenset((first, second))] = MemorySimilarity(
                words=_shared_rarity(stems[first], stems[second]),
                meaning=self._scale_cosine(cosine),
            )
        return similarities

    def _possible_revisions(self, memory: Record) -> list[Record]:
        """Find newer memories with this one's words, which a revision has more than the query's."""
        stems = self._own_stems(memory)
        similar = []
        for scope in self._memory_scopes:
            similar += self._corpus.search(stems, scope, 3)
        return [record for record in similar if record.time > memory.time]

    def _own_stems(self, memory: Record) -> dict[str, float]:
        """Return the rarity of each stem that opens a memory and is not in the query."""
        opening = memory._replace(text=memory.text[:600])
        stems = vocabulary_of(opening).difference(self._weights)
        return {stem: self._rarity_of(stem) for stem in sorted(stems)}

    def _add_costly_measures(self) -> None:
        """Give the leading candidates their callers, the reranker's score and their state."""
        callers = {}
        if code := self._leading(CODE, _WITH_CALLERS):
            callers = self._aids.callers(code)
        reranked = self._rerank_leading()
        memories = self._leading(MEMORY, self._limit + _COMPARED_MEMORIES)
        needs_state = {key_of(record) for record in memories}
        for key, candidate in self._candidates.items():
            record = candidate.record
            state = candidate.state
            if key in needs_state:
                state = self._aids.state(record) or state
            self._candidates[key] = candidate._replace(
                callers=callers.get(record.id, 0), reranked=reranked.get(record.id), state=state
            )

    def _rerank_leading(self) -> dict[str, float]:
        if not self._asks_models:
            return {}
        asked_lanes = {lane_of(scope) for scope in self._scopes.values()}
        records = []
        for lane in LANES:
            if lane in asked_lanes:
                records += self._leading(lane, _RERANKED[lane])
        return self._aids.rerank(self._query.gist, records)


def _shared_rarity(first: dict[str, float], second: dict[str, float]) -> float:
    """Return the rarity of the stems that two texts share, as a share of the shorter's."""
    shared = sum(first[stem] for stem in sorted(first.keys() & second.keys()))
    shorter = min(sum(first.values()), sum(second.values()))
    return shared / (shorter or 1)


def _allows(scope: Scope, path: str) -> bool:
    return scope.paths is None or path in scope.paths
