"""The reasons to rank a record high. Each gives about 0 to 1, to be weighed by the query's form."""

import math
from collections.abc import Callable
from functools import cached_property

from gitmem.search.evidence import Candidate, Evidence
from gitmem.search.matching import worth_of
from gitmem.search.query import NAME, sequence_of
from gitmem.store.terms import stems, whole

_MANY_CALLERS = 30
_NO_NAME = frozenset({"__init__", "index", "mod", "lib", "main"})


def _as_shares(scores: dict[str, float]) -> dict[str, float]:
    most = max(scores.values(), default=0) or 1
    return {key: score / most for key, score in scores.items()}


class Signals:
    """Of one lane's candidates. `commits` gives each matching commit's worth, by its id."""

    def __init__(
        self, evidence: Evidence, candidates: list[Candidate], commits: dict[str, float]
    ) -> None:
        self._evidence, self._query, self._commits = evidence, evidence.query, commits
        self._candidates = candidates
        self._typed = sequence_of(self._query.gist)
        self._most_words = max((each.words for each in candidates), default=0) or 1
        self._names = {whole(name): weight for name, weight in reversed(self._query.names.items())}
        self._worth = worth_of(self._query, evidence.rarity)

    def named(self, name: str) -> Callable[[Candidate], float]:
        signal: Callable[[Candidate], float] = getattr(self, name.replace(" ", "_"))
        return signal

    def words(self, candidate: Candidate) -> float:
        return candidate.words / self._most_words

    def phrases(self, candidate: Candidate) -> float:
        return candidate.phrases

    def meaning(self, candidate: Candidate) -> float:
        """One with no vector yet is taken to mean what its words suggest, so it loses nothing."""
        if not self._nearest:
            return 0.0
        if candidate.similarity is None:
            return 0.35 + 0.45 * self.words(candidate)
        return max(candidate.similarity, 0.0) / self._nearest

    @cached_property
    def _nearest(self) -> float:
        known = [each.similarity for each in self._candidates if each.similarity is not None]
        return max(*known, 0.7) if known else 0.0

    def reranker(self, candidate: Candidate) -> float:
        return (candidate.reranked or 0.0) / self._best_reranked

    @cached_property
    def _best_reranked(self) -> float:
        return max(0.05, *(each.reranked or 0.0 for each in self._candidates))

    def own_name(self, candidate: Candidate) -> float:
        return candidate.named

    def definition(self, candidate: Candidate) -> float:
        """Whoever types a name most likely wants its definition."""
        defines = candidate.record.defines
        if not (defined := [name for name in defines if whole(name) in self._names]):
            return 0.0
        is_spelled_alike = any(name in self._query.names for name in defined)
        share = 0.3 + 0.4 * (defines[0] in defined) + 0.3 * is_spelled_alike
        if self._query.form == NAME:  # `Client.send` is not any `send`, nor `Engine` any member
            is_whole_name = sequence_of(candidate.record.symbol or "") == self._typed
            return share * (0.4 + 0.4 * candidate.coverage + 0.2 * is_whole_name)
        return share * min(max(self._names[whole(name)] for name in defined), 1.0)

    def centrality(self, candidate: Candidate) -> float:
        return min(math.log1p(candidate.callers) / math.log1p(_MANY_CALLERS), 1.0)

    def cited(self, candidate: Candidate) -> float:
        record = candidate.record
        if not (citation := self._evidence.files.cited.get(record.path or "")):
            return 0.0
        return citation.weight * (1.0 if citation.points_into(record) else 0.5)

    def period(self, candidate: Candidate) -> float:
        period = self._query.period
        is_inside = period is not None and period.holds(candidate.record.time)
        return is_inside * (0.3 + 0.7 * math.pow(self.words(candidate), 0.25))

    def _by_file(self, score: Callable[[str], float]) -> dict[str, float]:
        return {path: score(path) for path in {each.record.path or "" for each in self._candidates}}

    def file_words(self, candidate: Candidate) -> float:
        return self._file_words[candidate.record.path or ""]

    @cached_property
    def _file_words(self) -> dict[str, float]:
        return _as_shares(self._by_file(lambda path: self._evidence.files.words.get(path, 0.0)))

    def file_meaning(self, candidate: Candidate) -> float:
        return self._file_meaning.get(candidate.record.path or "", 0.0)

    @cached_property
    def _file_meaning(self) -> dict[str, float]:
        found: dict[str, list[float]] = {}
        for each in self._candidates:
            found.setdefault(each.record.path or "", []).append(self.meaning(each))
        return {
            path: 0.7 * max(own) + 0.3 * sorted([0.6 * max(own), *own])[-2]
            for path, own in found.items()
        }

    def file_name(self, candidate: Candidate) -> float:
        return self._file_name[candidate.record.path or ""]

    @cached_property
    def _file_name(self) -> dict[str, float]:
        most = max(self._worth.values(), default=1)

        def score(path: str) -> float:
            *_, folder, name = ["", *path.encode(errors="replace").decode().split("/")]
            name = name.partition(".")[0]
            parts = sequence_of(folder if name in _NO_NAME else name)
            shares = [(self._worth.get(part, 0.0) / most) ** 0.5 for part in parts]
            return sum(shares) / (len(shares) or 1)

        return self._by_file(score)

    def path_words(self, candidate: Candidate) -> float:
        return self._path_words[candidate.record.path or ""]

    @cached_property
    def _path_words(self) -> dict[str, float]:
        total = sum(self._worth.values()) or 1

        def score(path: str) -> float:
            own = set(stems(path.encode(errors="replace").decode()))
            return sum(worth for stem, worth in self._worth.items() if stem in own) / total

        return self._by_file(score)

    def file_definitions(self, candidate: Candidate) -> float:
        return self._file_definitions.get(candidate.record.path or "", 0.0)

    @cached_property
    def _file_definitions(self) -> dict[str, float]:
        """A name that many files define says little about any of them."""
        definers: dict[str, set[str]] = {}
        for each in self._candidates:
            for name in each.record.defines[:1]:
                if name in self._query.names:
                    definers.setdefault(name, set()).add(each.record.path or "")
        scores: dict[str, float] = {}
        for name, paths in definers.items():
            for path in paths:
                scores[path] = scores.get(path, 0.0) + self._query.names[name] / len(paths)
        return {path: score / (score + 1) for path, score in scores.items()}

    def history(self, candidate: Candidate) -> float:
        return self._history[candidate.record.path or ""]

    @cached_property
    def _history(self) -> dict[str, float]:
        """A commit that changed many files says little about each."""

        def score(path: str) -> float:
            changes = self._evidence.files.changed_by.get(path, ())
            total = sum(self._commits.get(commit, 0.0) ** 3 / files for commit, files in changes)
            return total / (total + 1)

        return self._by_file(score)
