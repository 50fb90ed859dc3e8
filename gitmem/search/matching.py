"""Measure how well one record's words meet a query."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise

from gitmem.search.evidence import CODE, COMMIT, DOC, MEMORY, Candidate, lane_of
from gitmem.search.query import PROSE, REPORT, STOP_WORDS, Query, stem_sequence
from gitmem.store.records import DISCUSSION, Record
from gitmem.store.terms import stems, words

_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
_NAME_WEIGHT = 1.5
# A commit's subject and a memory's title count for less, since they are in the text too.
_TITLE_WEIGHT = _NAME_WEIGHT * 0.4
_PATH_WEIGHT = 0.4
# In stems. They are fixed, so that a record scores the same in a sample as in the whole index.
_USUAL_LENGTH = {CODE: 90, DOC: 120, COMMIT: 25, MEMORY: 60, DISCUSSION: 60}
_FILE_LENGTH_EFFECT = 0.3
# In stems. Passages overlap by half.
_PASSAGE = 80
_MIN_QUOTED_PAIRS = 3
# The parts of a name are weaker evidence than the name.
_PARTS_ONLY = 0.7
_MAX_READ = 100_000
# A server's queries meet the same records again.
_stems_of = lru_cache(maxsize=2048)(stems)
_sequence_of = lru_cache(maxsize=2048)(stem_sequence)
# Below this, a record that holds no word of the query is no result.
MIN_SIMILARITY = 0.45


def rarity_of(holders: int, total: int) -> float:
    """Return BM25's inverse document frequency, for a stem that so many records hold."""
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


def term_weights(query: Query, rarity: dict[str, float]) -> dict[str, float]:
    """Map each stem that is searched for to its weight in the query, times its rarity."""
    terms = (*query.compounds, *query.terms)
    return {stem: weight * rarity[stem] for stem, weight in terms if stem in rarity}


def _join(*texts: str | None) -> str:
    """Join texts, cut to what is worth reading and with no surrogates."""
    return " ".join(filter(None, texts))[:_MAX_READ].encode(errors="replace").decode()


def searchable_text(record: Record) -> str:
    """Return a record's text without the keys of trailers: signing off is not about signing."""
    if record.kind == COMMIT and "-by:" in record.text.lower():
        return re.sub(r"(?im)^[\w-]+-by: *", "", record.text)
    return record.text


def _name_field(record: Record) -> str:
    if lane_of(record) == MEMORY:
        return _join(record.title)
    if record.title == record.path:
        return ""
    return _join(record.symbol or record.title)


def _path_field(record: Record) -> str:
    if lane_of(record) != MEMORY:
        return _join(record.path)
    # A memory's file name only repeats its title.
    tags = [label.removeprefix("tag:") for label in record.labels if label.startswith("tag:")]
    return _join(record.symbol, *tags)


def _text_field(record: Record) -> str:
    if record.kind == COMMIT:
        return _join(searchable_text(record), record.author)
    return _join(record.text)


def vocabulary_of(record: Record) -> set[str]:
    """Return the stems of a record's title and text, without stop words."""
    vocabulary: set[str] = set()
    for word in words(_join(record.title, record.text)):
        if word.lower() not in STOP_WORDS:
            vocabulary.update(stems(word))
    return vocabulary


class Matcher:
    """Measures records against one query."""

    def __init__(self, query: Query, rarity: dict[str, float]) -> None:
        self._form = query.form
        self._weights = term_weights(query, rarity)
        self._concepts = [concept for concept in query.concepts if concept.stem in rarity]
        self._total_weight = sum(self._weights[concept.stem] for concept in self._concepts)
        self._pairs: dict[tuple[str, str], float] = {}
        for first, second in query.pairs:
            if first in rarity and second in rarity:
                self._pairs[first, second] = rarity[first] + rarity[second]

    def measure(self, record: Record) -> Candidate:
        name = _name_field(record)
        text = _text_field(record)
        text_stems = _stems_of(text)
        occurrences = self._occurrences_in(text_stems)
        counts = Counter(stem for _, stem in occurrences)
        in_name = self._weights.keys() & _stems_of(name)
        in_path = self._weights.keys() & _stems_of(_path_field(record))
        held = in_name.union(in_path, counts)

        usual_length = _USUAL_LENGTH[lane_of(record)]
        length_norm = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(text_stems) / usual_length
        name_weight = _NAME_WEIGHT if record.kind in (CODE, DOC) else _TITLE_WEIGHT
        score = 0.0
        for stem in sorted(held):
            count = counts[stem] / length_norm
            if stem in in_name:
                count += name_weight
            if stem in in_path:
                count += _PATH_WEIGHT
            score += self._weights[stem] * count / (count + _SATURATION)

        if record.kind == CODE:
            name = name.rpartition(".")[2]  # without its class
        return Candidate(
            record=record,
            words=score,
            phrases=self._phrase_share(text, held),
            coverage=self._best_coverage(occurrences, in_name | in_path),
            named=self._name_share(name),
            held=frozenset(held),
        )

    def _occurrences_in(self, text_stems: Sequence[str]) -> list[tuple[int, str]]:
        """List each of the query's stems with its position, as often as it stands there."""
        is_sought = map(self._weights.__contains__, text_stems)
        return [
            (position, text_stems[position])
            for position in compress(range(len(text_stems)), is_sought)
        ]

    def _phrase_share(self, text: str, held: set[str]) -> float:
        """Return the share of the query's pairs of words that stand side by side in the text.

        The order of a question's words tells nothing, unless it quotes a whole message.
        """
        is_prose = self._form == PROSE
        enough = all if is_prose else any
        if not self._pairs or not enough(held.issuperset(pair) for pair in self._pairs):
            return 0.0
        shared = sorted(self._pairs.keys() & pairwise(_sequence_of(text)))
        if is_prose and len(shared) < max(len(self._pairs), _MIN_QUOTED_PAIRS):
            return 0.0
        return sum(self._pairs[pair] for pair in shared) / sum(self._pairs.values())

    def _name_share(self, name: str) -> float:
        """Return the share of a name's parts that the query holds."""
        parts = _sequence_of(name)
        if not parts:
            return 0.0
        return sum(part in self._weights for part in parts) / len(parts)

    def _best_coverage(self, occurrences: list[tuple[int, str]], everywhere: set[str]) -> float:
        """Return the share of the query that the best passage holds, with the name and path.

        A long record holds most words somewhere, so only those near one another count. For a
        report, the whole record is one passage.
        """
        if self._form == REPORT:
            return self._coverage(everywhere.union(stem for _, stem in occurrences))
        passages: dict[int, set[str]] = {0: set()}
        for position, stem in occurrences:
            half = 2 * position // _PASSAGE
            for start in (max(half - 1, 0), half):
                passages.setdefault(start, set()).add(stem)
        return max(self._coverage(passage | everywhere) for passage in passages.values())

    def _coverage(self, present: set[str]) -> float:
        if not self._concepts:
            return 1.0  # the query is nothing but a period, which every record found is in
        covered = []
        for stem, parts in self._concepts:
            if stem in present:
                covered.append(self._weights[stem])
            elif parts and present.issuperset(parts):
                covered.append(self._weights[stem] * _PARTS_ONLY)
        return sum(covered) / self._total_weight


def file_scores(
    weights: dict[str, float], sizes: dict[str, int], holders: dict[str, dict[str, int]]
) -> dict[str, float]:
    """Score whole files by BM25.

    `sizes` counts each file's records, and `holders` those of them that hold each stem.
    """
    usual_size = sum(sizes.values()) / (len(sizes) or 1)
    scores: dict[str, float] = {}
    for stem, counts in holders.items():
        weight = weights[stem] * rarity_of(len(counts), len(sizes))
        for path, count in counts.items():
            size = sizes.get(path, usual_size)
            norm = 1 - _FILE_LENGTH_EFFECT + _FILE_LENGTH_EFFECT * size / usual_size
            scores[path] = scores.get(path, 0.0) + weight * count / (count + _SATURATION * norm)
    return scores


def match_strength(candidate: Candidate) -> float:
    """Return how fully it answers the query, from 0 to 1, on one scale for every lane."""
    if candidate.similarity is None:
        return candidate.coverage
    similarity = min(max(candidate.similarity, 0.0), 1.25)
    return 0.6 * candidate.coverage + 0.4 * similarity / 1.25
