"""Recall for a prompt: the ranking of memories, cut off where a match may well be chance.

A ranking is relative, so the threshold rests on the measures behind it. Each candidate gets log
odds that it bears on the prompt, and passes above 0. The factors are a logistic fit to the tuning
keys of benchmarks/recall, and docs/figures.md has the scores.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.memory.text.sentences import sentences
from gitmem.search.corpus import Corpus
from gitmem.search.evidence import CODE, MEMORY, Candidate, Evidence
from gitmem.search.gathering import Aids, gather_memories
from gitmem.search.matching import rarity_of, term_weights
from gitmem.search.prompts import read_prompt, telling_stems
from gitmem.search.query import Query
from gitmem.search.ranking import rank_lane
from gitmem.store.keywords import Scope
from gitmem.store.records import MEMORY_KINDS, Record

# Between these log odds words leave doubt, and only there is the model loaded.
_HOPELESS = -4.5
_SURE = 2.0
# Beside a good match, one with so much lower odds is noise.
_FAR_BEHIND = 3.0
# With fewer memories or shorter ones than these, chance is no smaller.
_FEW_MEMORIES = 20
_SHORT_WORDS = 35
# The memory at this place by meaning shows how near the prompt is to any of them.
_BACKGROUND = 8
_MIN_SENTENCE_STEMS = 2


class _Reading(NamedTuple):
    """The prompt, or one sentence of it, with the memories that were found for it."""

    evidence: Evidence
    # What it takes off the log odds: the best of many sentences matches better by chance.
    handicap: float = 0.0


class _Judged(NamedTuple):
    record: Record
    odds: float


class Recall:
    """Finds the memories that bear on a prompt.

    `unindexed` are those that the corpus lacks as yet. One with any of the labels in `without` is
    not searched for, and one that `is_eligible` refuses is passed over.
    """

    def __init__(
        self,
        corpus: Corpus,
        unindexed: Sequence[Record],
        without: Sequence[str],
        is_eligible: Callable[[Record], bool],
    ) -> None:
        self._corpus = corpus
        self._scopes = [Scope(kind, without=without) for kind in MEMORY_KINDS]
        self._unindexed = [record for record in unindexed if set(without).isdisjoint(record.labels)]
        self._is_eligible = is_eligible
        self._count = sum(corpus.sizes[kind] for kind in MEMORY_KINDS) + len(unindexed)

    def for_prompt(self, prompt: str, query: Query, with_model: Aids) -> list[Record]:
        """Return the memories that pass, best first.

        `query` is what `read_prompt` made of the prompt. `with_model` is asked only in doubt.
        """
        whole = _Reading(self._gather(query, Aids()))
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
        weights = term_weights(evidence.query, evidence.rarity)
        parts = sentences(prompt)
        if len(parts) < 2:
            return []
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
        query = read_prompt(max(shares, key=lambda sentence: shares[sentence]), self._corpus)
        return [_Reading(self._gather(query, Aids()), handicap=math.log(len(parts)))]

    def _judge(self, reading: _Reading) -> list[_Judged]:
        """Rank the candidates as a search does, and give each its odds."""
        evidence = reading.evidence
        return [
            _Judged(hit.record, self._odds(evidence, hit.candidate) - reading.handicap)
            for hit in rank_lane(evidence, MEMORY, {}, ())
        ]

    def _odds(self, evidence: Evidence, candidate: Candidate) -> float:
        words = self._word_evidence(evidence, candidate)
        # Both the number of memories and the length of this one give chance more tries.
        crowd = math.log10(max(self._count / _FEW_MEMORIES, 1))
        length = math.log(max(len(candidate.record.text.split()) / _SHORT_WORDS, 1))
        length = min(length, 1.5)
        if candidate.similarity is None:
            return 5.0 * words + 1.8 * candidate.named - 2.5 * crowd - 1.8 * length + 6.0
        meaning = 7.5 * candidate.similarity - 2.7 * _background(evidence)
        return meaning + 1.9 * words - 2.3 * crowd - 2.1 * length - 2.5

    def _word_evidence(self, evidence: Evidence, candidate: Candidate) -> float:
        """Return the log of its BM25 score, over the root of the query's whole weight.

        Both are in units of a word that no record has, so the size of the corpus cancels out.
        """
        unit = rarity_of(0, self._corpus.size)
        weights = term_weights(evidence.query, evidence.rarity)
        asked = math.fsum(
            weights.get(stem, 0) for stem in {c.stem for c in evidence.query.concepts}
        )
        words = math.log(candidate.words / unit + 0.05) - math.log(asked / unit + 0.1) / 2
        if not self._corpus.sizes[CODE]:  # among memories alone, the project's jargon looks rare
            words -= 0.25
        return words


def _background(evidence: Evidence) -> float:
    similarities = sorted((each.similarity or 0 for each in evidence.candidates), reverse=True)
    if len(similarities) < _BACKGROUND:
        return 0.0
    return similarities[_BACKGROUND - 1]


def _best_odds(ranking: list[_Judged]) -> float:
    return max((judged.odds for judged in ranking), default=-math.inf)
