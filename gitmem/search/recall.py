"""Recall for a prompt: the ranking of memories, cut off where a match may well be chance.

A ranking is relative, so the threshold rests on the measures behind it. Each candidate gets log
odds that it bears on the prompt, and passes above 0. The factors are a logistic fit to the tuning
sets of benchmarks/recall, and docs/figures.md has the scores.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.memory.text.sentences import sentences
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import MEMORY, Candidate, Evidence
from gitmem.search.gathering import Aids, gather_memories
from gitmem.search.matching import rarity_of, term_weights
from gitmem.search.prompts import read_prompt, telling_stems
from gitmem.search.query import Query
from gitmem.search.ranking import rank_lane
from gitmem.store.keywords import Scope
from gitmem.store.records import MEMORY_KINDS, Record

# Between these log odds words leave doubt, and only there is the model loaded.
_HOPELESS = -3.5
_SURE = 1.5
# Beside a good match, one with so much lower odds is noise.
_FAR_BEHIND = 3.0
# With fewer memories than this, chance is no smaller.
_FEW_MEMORIES = 20
_MIN_SENTENCE_STEMS = 2


class _Reading(NamedTuple):
    """The prompt, or one sentence of it, with the memories that were found for it."""

    text: str
    evidence: Evidence
    # What it takes off the log odds: the best of many sentences matches better by chance.
    handicap: float = 0.0


class _Judged(NamedTuple):
    record: Record
    odds: float


class Recall:
    """Finds the memories that bear on a prompt.

    `unindexed` are those that the corpus lacks as yet, and one that `is_eligible` refuses is
    passed over.
    """

    def __init__(
        self,
        corpus: Corpus,
        scopes: Sequence[Scope],
        unindexed: Sequence[Record],
        is_eligible: Callable[[Record], bool],
    ) -> None:
        self._corpus = corpus
        self._scopes = scopes
        self._unindexed = [
            record
            for record in unindexed
            for scope in scopes
            if record.kind == scope.kind and set(scope.without).isdisjoint(record.labels)
        ]
        self._is_eligible = is_eligible
        count = sum(corpus.sizes[kind] for kind in MEMORY_KINDS) + len(unindexed)
        # The more memories there are, the more tries chance has.
        self._crowd = math.log10(max(count / _FEW_MEMORIES, 1))

    def for_prompt(self, prompt: str, query: Query, with_model: Aids) -> list[Record]:
        """Return the memories that pass, best first.

        `query` is what `read_prompt` made of the prompt. `with_model` is asked only in doubt.
        """
        whole = _Reading(prompt, self._gather(query, Aids()))
        readings = [whole, *self._best_sentence(prompt, whole.evidence)]
        judged = [self._judge(reading) for reading in readings]
        if max(map(_best_odds, judged)) < _SURE:
            for number, reading in enumerate(readings):
                if _best_odds(judged[number]) > _HOPELESS:
                    evidence = self._gather(reading.evidence.query, with_model)
                    judged[number] = self._judge(reading._replace(evidence=evidence))
        judged.sort(key=_best_odds, reverse=True)
        floor = max(_best_odds(judged[0]) - _FAR_BEHIND, 0)
        passing = [record for ranking in judged for record, odds in ranking if odds > floor]
        return list({record.id: record for record in passing}.values())

    def _gather(self, query: Query, aids: Aids) -> Evidence:
        evidence = gather_memories(self._corpus, query, self._scopes, aids, self._unindexed)
        eligible = [each for each in evidence.candidates if self._is_eligible(each.record)]
        return evidence._replace(candidates=eligible)

    def _best_sentence(self, prompt: str, evidence: Evidence) -> list[_Reading]:
        """Read by itself the sentence of a long prompt that a memory holds most of, if any."""
        has_breaks = any(mark in prompt for mark in (". ", "? ", "! ", "\n"))
        parts = sentences(prompt) if has_breaks else []
        if len(parts) < 2:
            return []
        weights = term_weights(evidence.query, evidence.rarity)
        shares = {}
        for sentence in parts:
            own = {stem: weights[stem] for stem in telling_stems(sentence) if stem in weights}
            if len(own) >= _MIN_SENTENCE_STEMS:
                held = [
                    math.fsum(own[stem] for stem in candidate.held & own.keys())
                    for candidate in evidence.candidates
                ]
                shares[sentence] = max(held, default=0) / math.sqrt(math.fsum(own.values()))
        if not any(shares.values()):
            return []
        best = max(shares, key=lambda sentence: shares[sentence])
        own_evidence = self._gather(read_prompt(best, self._corpus), Aids())
        return [_Reading(best, own_evidence, handicap=0.3 * math.log(len(parts)))]

    def _judge(self, reading: _Reading) -> list[_Judged]:
        """Rank the candidates as a search does, and give each its odds."""
        asked = telling_stems(reading.text)
        judged = []
        for hit in rank_lane(reading.evidence, MEMORY, {}, ()):
            odds = self._odds(reading, hit.candidate) - reading.handicap
            if asked <= hit.candidate.held and asked == telling_stems(hit.record.title):
                odds = max(odds, _SURE)  # the same question, however common its words
            judged.append(_Judged(hit.record, odds))
        return judged

    def _odds(self, reading: _Reading, candidate: Candidate) -> float:
        words = self._word_evidence(reading.evidence, candidate)
        if candidate.similarity is not None:
            return 4.95 * candidate.similarity + 1.45 * words - 1.6 * self._crowd - 3.15
        # With no meaning to go by, several words that agree tell more than one rare word does.
        query = reading.evidence.query
        shared = candidate.held.intersection(concept.stem for concept in query.concepts)
        agreement = math.log1p(math.fsum(weight for stem, weight in query.terms if stem in shared))
        length = math.log1p(len(reading.text.split()))
        return 2.35 * words + 2.85 * agreement - 1.05 * length - 1.25 * self._crowd + 1.85

    def _word_evidence(self, evidence: Evidence, candidate: Candidate) -> float:
        """Return the log of its BM25 score, over the root of the query's whole weight.

        Both are in units of a word that no record has, so the size of the corpus cancels out.
        """
        unit = rarity_of(0, self._corpus.size)
        weights = term_weights(evidence.query, evidence.rarity)
        typed = {concept.stem for concept in evidence.query.concepts}
        asked = math.fsum(weights.get(stem, 0) for stem in typed)
        return math.log(candidate.words / unit + 0.05) - math.log(asked / unit + 0.1) / 2


def _best_odds(ranking: list[_Judged]) -> float:
    return max((judged.odds for judged in ranking), default=-math.inf)
