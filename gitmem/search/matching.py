"""Measure how well one record's words meet a query."""

import math
import re
from collections import Counter
from itertools import pairwise

from gitmem.search.evidence import CODE, COMMIT, DOC, MEMORY, Candidate, lane_of
from gitmem.search.query import PROSE, REPORT, STOP_WORDS, Query, sequence_of
from gitmem.store.records import Record
from gitmem.store.terms import stems, words

_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
_NAME_WEIGHT, _PATH_WEIGHT = 1.5, 0.4
# In stems. They are fixed, so that a record scores the same in a sample as in the whole index.
_USUAL_LENGTH = {CODE: 90, DOC: 120, COMMIT: 25, MEMORY: 60}
_FILE_LENGTH_EFFECT = 0.3
_PASSAGE = 80
_MIN_QUOTED_PAIRS = 3
# The parts of a name are weaker evidence than the name.
_PARTS_ONLY = 0.7
_MAX_READ = 100_000
# Below this, a record that holds no word of the query is no result.
MIN_SIMILARITY = 0.45


def rarity_of(holders: int, total: int) -> float:
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


def worth_of(query: Query, rarity: dict[str, float]) -> dict[str, float]:
    """Of each stem that is searched for: its weight in the query, times its rarity."""
    terms = (*query.compounds, *query.terms)
    return {stem: weight * rarity[stem] for stem, weight in terms if stem in rarity}


def _readable(*texts: str | None) -> str:
    return " ".join(filter(None, texts))[:_MAX_READ].encode(errors="replace").decode()


def text_of(record: Record) -> str:
    """A commit that was signed off is not about signing."""
    has_trailers = record.kind == COMMIT and "-by:" in record.text.lower()
    return re.sub(r"(?im)^[\w-]+-by: *", "", record.text) if has_trailers else record.text


def _place_of(record: Record) -> str:
    if lane_of(record) != MEMORY:
        return _readable(record.path)
    # Its file's name only repeats its title.
    tags = (each[4:] for each in record.labels if each.startswith("tag:"))
    return _readable(record.symbol, *tags)


def vocabulary_of(record: Record) -> set[str]:
    said = words(_readable(record.title, record.text))
    return {stem for word in said if word.lower() not in STOP_WORDS for stem in stems(word)}


class Matcher:
    def __init__(self, query: Query, rarity: dict[str, float]) -> None:
        self._is_report = query.form == REPORT
        self._is_prose = query.form == PROSE
        self._worth = worth_of(query, rarity)
        self._concepts = [
            (c[0], c[1:], self._worth[c[0]]) for c in query.concepts if c[0] in rarity
        ]
        self._pairs = {
            (a, b): rarity[a] + rarity[b] for a, b in query.pairs if a in rarity and b in rarity
        }

    def measure(self, record: Record) -> Candidate:
        is_commit = record.kind == COMMIT
        own_name = "" if record.title == record.path else _readable(record.symbol or record.title)
        own_name = _readable(record.title) if lane_of(record) == MEMORY else own_name
        body = _readable(text_of(record), record.author if is_commit else None)
        text, name, place = stems(body), set(stems(own_name)), set(stems(_place_of(record)))
        sightings = [(at, stem) for at, stem in enumerate(text) if stem in self._worth]
        counts = Counter(stem for _, stem in sightings)
        framing = (name | place).intersection(self._worth)
        held = framing.union(counts)
        norm = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(text) / _USUAL_LENGTH[lane_of(record)]
        score = 0.0
        for stem in sorted(held):
            # A subject or a title is already in the text.
            in_name = (stem in name) * _NAME_WEIGHT * (1 if record.kind in (CODE, DOC) else 0.4)
            count = counts[stem] / norm + in_name + (stem in place) * _PATH_WEIGHT
            score += self._worth[stem] * count / (count + _SATURATION)
        return Candidate(
            record=record,
            words=score,
            phrases=self._phrases(body, held),
            coverage=self._best_passage(sightings, framing),
            named=self._named(own_name.rpartition(".")[2] if record.kind == CODE else own_name),
            held=frozenset(held),
        )

    def _phrases(self, body: str, held: set[str]) -> float:
        """The order of a question's words tells nothing, unless it quotes a whole message."""
        has_words = all if self._is_prose else any
        if not (self._pairs and has_words(held.issuperset(pair) for pair in self._pairs)):
            return 0.0
        found = sorted(self._pairs.keys() & pairwise(sequence_of(body)))
        if self._is_prose and len(found) < max(len(self._pairs), _MIN_QUOTED_PAIRS):
            return 0.0
        return sum(self._pairs[pair] for pair in found) / sum(self._pairs.values())

    def _named(self, name: str) -> float:
        parts = sequence_of(name)
        return sum(part in self._worth for part in parts) / len(parts) if parts else 0.0

    def _best_passage(self, sightings: list[tuple[int, str]], framing: set[str]) -> float:
        """A long record holds most words somewhere, so only those near one another count."""
        passages: dict[int, set[str]] = {0: set()}
        for at, stem in sightings:
            half = 0 if self._is_report else 2 * at // _PASSAGE
            for start in (half - 1, half):
                passages.setdefault(max(start, 0), set()).add(stem)
        return max(self._covered(passage | framing) for passage in passages.values())

    def _covered(self, present: set[str]) -> float:
        covered = sum(
            worth * (first in present or _PARTS_ONLY * (bool(parts) and present.issuperset(parts)))
            for first, parts, worth in self._concepts
        )
        # A query may be nothing but a period, which every record found is in.
        return covered / sum(worth for *_, worth in self._concepts) if self._concepts else 1.0


def file_scores(
    weights: dict[str, float], sizes: dict[str, int], holders: dict[str, dict[str, int]]
) -> dict[str, float]:
    """BM25 over whole files, counting the records of a file that hold each stem."""
    usual = sum(sizes.values()) / (len(sizes) or 1)
    scores: dict[str, float] = {}
    for stem, counts in holders.items():
        worth = weights[stem] * rarity_of(len(counts), len(sizes))
        for path, count in counts.items():
            norm = 1 - _FILE_LENGTH_EFFECT + _FILE_LENGTH_EFFECT * sizes.get(path, usual) / usual
            scores[path] = scores.get(path, 0.0) + worth * count / (count + _SATURATION * norm)
    return scores


def match_of(candidate: Candidate) -> float:
    """How fully it answers the query, from 0 to 1, on one scale for every kind of record."""
    if candidate.similarity is None:
        return candidate.coverage
    return 0.6 * candidate.coverage + 0.4 * min(max(candidate.similarity, 0.0), 1.25) / 1.25
