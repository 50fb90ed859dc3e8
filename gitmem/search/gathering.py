"""Find the records that may answer a query, and all that ranking will want to know of them."""

import time
from collections.abc import Iterable, Sequence
from itertools import combinations

from gitmem.index.roles import is_secondary
from gitmem.search.aids import Aids
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import (
    CODE,
    COMMIT,
    DOC,
    LANES,
    MEMORY,
    Candidate,
    Evidence,
    Files,
    Key,
    Likeness,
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
from gitmem.search.query import Query
from gitmem.store.keywords import Scope
from gitmem.store.records import Record

_MAX_TERMS = 48
# Beyond the page's length. The rules can lift a record from well down the first order.
_DEPTH = {CODE: 80, DOC: 20, COMMIT: 30, MEMORY: 60}
_NEAREST = {CODE: 40, DOC: 10, COMMIT: 10, MEMORY: 30}
_LEADING_FILES = 12
_TELLING_COMMITS = 30
_CENTRAL = 40
_RERANKED = {CODE: 12, DOC: 3, COMMIT: 3, MEMORY: 6}
_WITH_CONTEXT = 20
_RIVALS = 8
_REVISED = 2


def gather(
    corpus: Corpus, query: Query, scopes: Sequence[Scope], limit: int, aids: Aids
) -> Evidence:
    return _Gatherer(corpus, query, scopes, limit, aids).evidence()


class _Gatherer:
    def __init__(
        self, corpus: Corpus, query: Query, scopes: Sequence[Scope], limit: int, aids: Aids
    ) -> None:
        self._corpus, self._query, self._limit, self._aids = corpus, query, limit, aids
        self._scopes = {scope.kind: scope for scope in scopes if corpus.sizes[scope.kind]}
        self._memory_scopes = [each for each in self._scopes.values() if lane_of(each) == MEMORY]
        self._holders: dict[str, int] = {}
        self._weights = self._telling_terms()
        self._rarity = {stem: self._rarity_of(stem) for stem in self._weights}
        self._matcher = Matcher(query, self._rarity)
        self._asks_models = bool(self._scopes and query.terms) and not (
            query.is_literal and self._is_all_found()
        )
        self._meaning = aids.meaning(query.gist) if self._asks_models else None
        self._found: dict[Key, Candidate] = {}

    def evidence(self) -> Evidence:
        for scope in self._scopes.values():
            self._retrieve(scope)
        files = self._files()
        beside = self._context()
        likeness = self._likeness()
        self._look_closer()
        return Evidence(
            query=self._query,
            kinds=list(self._scopes),
            rarity=self._rarity,
            absent=frozenset(stem for stem in self._weights if not self._holders[stem]),
            candidates=list(self._found.values()),
            files=files,
            beside=beside,
            likeness=likeness,
            has_meaning=self._meaning is not None,
            now=time.time(),
        )

    def _holders_of(self, stem: str) -> int:
        if stem not in self._holders:
            self._holders[stem] = self._corpus.frequency(stem)
        return self._holders[stem]

    def _rarity_of(self, stem: str) -> float:
        return rarity_of(self._holders_of(stem), self._corpus.size)

    def _is_all_found(self) -> bool:
        return all(self._holders.get(concept[0]) for concept in self._query.concepts)

    def _telling_terms(self) -> dict[str, float]:
        terms = self._query.terms
        if len(terms) > _MAX_TERMS:
            worth = {stem: weight * self._rarity_of(stem) for stem, weight in terms}
            known = [term for term in terms if self._holders[term.stem]]
            terms = sorted(known, key=lambda term: -worth[term.stem])[:_MAX_TERMS]
        compounds = [term for term in self._query.compounds if self._holders_of(term.stem)]
        return dict([*compounds, *terms])

    def _measured(self, records: Iterable[Record]) -> list[Candidate]:
        new = list({key_of(r): r for r in records if key_of(r) not in self._found}.values())
        cosines = self._meaning.similarities(new) if self._meaning else [None] * len(new)
        return [
            self._matcher.measure(record)._replace(similarity=self._scaled(cosine))
            for record, cosine in zip(new, cosines, strict=True)
        ]

    def _scaled(self, cosine: float | None) -> float | None:
        if cosine is None or self._meaning is None:
            return None
        unrelated, related = self._meaning.scale
        return (cosine - unrelated) / (related - unrelated)

    def _add(self, records: Iterable[Record], *, if_matching: bool = False) -> None:
        for each in self._measured(records):
            if not if_matching or each.held or (each.similarity or 0) >= MIN_SIMILARITY:
                self._found[key_of(each.record)] = each

    def _leading(self, lane: str, count: int) -> list[Candidate]:
        """A first order, to choose the records that are worth a closer look."""
        own = [each for each in self._found.values() if lane_of(each.record) == lane]
        most = max((each.words for each in own), default=0) or 1

        def promise(each: Candidate) -> float:
            is_side = is_side_code(each.record)
            return (each.words / most + 0.6 * (each.similarity or 0)) * (0.5 if is_side else 1)

        return sorted(own, key=lambda each: (-promise(each), -each.record.time))[:count]

    def _retrieve(self, scope: Scope) -> None:
        lane = lane_of(scope)
        depth = min(self._limit + _DEPTH[lane], self._corpus.sizes[scope.kind])
        self._add(self._corpus.search(self._weights, scope, depth))
        if (period := self._query.period) and lane in (COMMIT, MEMORY):
            within = scope._replace(times=(int(period.start), int(period.end)))
            self._add(self._corpus.search(self._weights, within, depth))
            if not self._weights:
                self._add(self._corpus.newest(within, depth))
        # A much-used name's definition can lie below hundreds of its uses.
        if lane == CODE and (names := list(self._query.names)):
            self._add(self._corpus.search(self._weights, scope, depth, defining=names))
        if self._meaning:
            # The nearest of all may lie outside the scope.
            count = _NEAREST[lane] * (8 if scope.paths is not None or scope.labels else 1)
            ids = [found for found, _ in self._meaning.nearest(scope.kind, count)]
            near = self._corpus.with_ids(ids, scope)
            near.sort(key=lambda record: ids.index(record.id))
            self._add(near[: _NEAREST[lane]], if_matching=True)

    def _files(self) -> Files:
        code = self._scopes.get(CODE)
        sizes = self._corpus.count_by_file(CODE) if code else {}
        cited = self._cited(sizes)
        if code is None:
            return Files({}, cited, {})
        holders = {stem: self._corpus.count_by_file(CODE, stem) for stem in self._weights}
        words, changed_by = file_scores(self._weights, sizes, holders), self._history(sizes)
        primary = [p for p in words if _allows(code, p) and not is_secondary(p)]
        primary.sort(key=lambda path: (-words[path], path))
        told_of = [path for path in primary if path in changed_by]
        shown = {each.record.path for each in self._found.values()}
        for path in dict.fromkeys([*primary[:_LEADING_FILES], *told_of[:_LEADING_FILES]]):
            if path not in shown:
                self._add(self._corpus.search(self._weights, Scope(CODE, {path: None}), 3))
        return Files(words, cited, changed_by)

    def _cited(self, code_files: dict[str, int]) -> dict[str, Citation]:
        if not (self._query.places and self._scopes.keys() & {CODE, DOC}):
            return {}
        docs = self._corpus.count_by_file(DOC) if DOC in self._scopes else {}
        cited = cited_files(self._query.places, [*code_files, *docs])
        for path in sorted(cited, key=lambda path: -cited[path].weight)[:_LEADING_FILES]:
            scope = self._scopes[DOC if path in docs else CODE]
            if _allows(scope, path):
                self._add(self._corpus.search(self._weights, Scope(scope.kind, {path: None}), 3))
                records = self._corpus.in_file(path) if cited[path].lines else ()
                self._add(filter(cited[path].points_into, records))
        return cited

    def _history(self, present: dict[str, int]) -> dict[str, list[tuple[str, int]]]:
        """Commits speak for the code that they changed, whether or not they were asked for."""
        if self._query.is_literal or not self._corpus.sizes[COMMIT]:
            return {}
        if COMMIT not in self._scopes:
            self._retrieve(Scope(COMMIT))
        commits = [each.record for each in self._leading(COMMIT, _TELLING_COMMITS)]
        changed_by: dict[str, list[tuple[str, int]]] = {}
        for commit, paths in self._aids.changed_files(commits, present).items():
            code = [path for path in dict.fromkeys(paths) if path in present]
            count = sum(not is_secondary(path) for path in code) or len(code)
            for path in code:
                changed_by.setdefault(path, []).append((commit, count))
        return changed_by

    def _memories(self, ids: Sequence[str]) -> list[Record]:
        return [
            record for scope in self._memory_scopes for record in self._corpus.with_ids(ids, scope)
        ]

    def _context(self) -> dict[Key, dict[int, Key]]:
        leading = [each.record for each in self._leading(MEMORY, _WITH_CONTEXT)]
        sides = {key_of(record): self._aids.beside(record) for record in leading}
        others = self._memories([*{each for side in sides.values() for each in side.values()}])
        self._add(others, if_matching=True)
        keys = {record.id: key_of(record) for record in others}
        return {
            key: {distance: keys[each] for distance, each in side.items() if each in keys}
            for key, side in sides.items()
        }

    def _likeness(self) -> dict[frozenset[Key], Likeness]:
        """An answer that revises an older one often has that one's words, and not the query's."""
        rivals = {key_of(each.record): each.record for each in self._leading(MEMORY, _RIVALS)}
        for record in list(rivals.values())[: _REVISED if self._weights else 0]:
            own = self._beyond_the_query(record)
            for scope in self._memory_scopes:
                alike = self._corpus.search(own, scope, 3)
                rivals.update((key_of(each), each) for each in alike if each.time > record.time)
        self._add(rivals.values(), if_matching=True)
        said = {key: self._beyond_the_query(rivals[key]) for key in rivals if key in self._found}
        likeness = {}
        for a, b in combinations(said, 2):
            shared = sum(said[a][stem] for stem in sorted(said[a].keys() & said[b].keys()))
            shorter = min(sum(said[a].values()), sum(said[b].values())) or 1
            cosine = self._meaning.between(rivals[a], rivals[b]) if self._meaning else None
            likeness[frozenset((a, b))] = Likeness(shared / shorter, self._scaled(cosine))
        return likeness

    def _beyond_the_query(self, memory: Record) -> dict[str, float]:
        opening = memory._replace(text=memory.text[:600])
        said = sorted(vocabulary_of(opening).difference(self._weights))
        return {stem: self._rarity_of(stem) for stem in said}

    def _look_closer(self) -> None:
        central = [each.record for each in self._leading(CODE, _CENTRAL)]
        callers = self._aids.callers(central) if central else {}
        lanes = set(map(lane_of, self._scopes.values()))
        read = [c.record for n in LANES if n in lanes for c in self._leading(n, _RERANKED[n])]
        reranked = self._aids.reranked(self._query.gist, read) if self._asks_models else {}
        judged = {key_of(each.record) for each in self._leading(MEMORY, self._limit + _RIVALS)}
        for key, each in self._found.items():
            self._found[key] = each._replace(
                callers=callers.get(each.record.id, 0),
                reranked=reranked.get(each.record.id),
                state=(key in judged and self._aids.state(each.record)) or each.state,
            )


def _allows(scope: Scope, path: str) -> bool:
    return scope.paths is None or path in scope.paths
