"""How far to trust an answer. Scores are relative, so it rests on how much of the query is met."""

from collections.abc import Sequence

from gitmem.search.evidence import Candidate, Evidence, Ranked, is_echo
from gitmem.search.matching import worth_of
from gitmem.search.query import REPORT

WEAK, MIXED, STRONG = CONFIDENCES = ("weak", "mixed", "strong")
_STRONG, _MIXED = 0.8, 0.25
_LEADING = 3
_MEANING, _MEANING_ALONE = 0.35, 0.3
_ABSENCE = 0.5
# No one record holds most of a long report.
_REPORT_SCALE = 1.5


def confidence(evidence: Evidence, page: Sequence[Ranked]) -> str:
    leading = [each.candidate for each in page if not is_echo(each.record)][:_LEADING]
    absent = _absent_share(evidence)
    best = max((_support(evidence, each, absent) for each in leading), default=0)
    return STRONG if best >= _STRONG else MIXED if best >= _MIXED else WEAK


def _support(evidence: Evidence, candidate: Candidate, absent: float) -> float:
    query, record = evidence.query, candidate.record
    citation = evidence.files.cited.get(record.path or "")
    if citation and (query.is_literal or citation.points_into(record)):
        return max(citation.weight, _MIXED)
    if query.form == REPORT:
        return _REPORT_SCALE * candidate.coverage
    by_words = candidate.coverage - _ABSENCE * absent
    if candidate.similarity is None:
        return by_words
    # A model finds something alike for any question, so meaning alone is never strong.
    by_meaning = _MEANING_ALONE * (candidate.similarity - 0.5)
    return max(by_words + _MEANING * min(max(candidate.similarity - 1, -0.5), 0.5), by_meaning)


def _absent_share(evidence: Evidence) -> float:
    """A word that no record holds is the best sign that the repository lacks the subject."""
    worth, absent = worth_of(evidence.query, evidence.rarity), evidence.absent
    concepts = [concept for concept in evidence.query.concepts if concept[0] in worth]
    lacking = (c for c in concepts if c[0] in absent and (not c[1:] or absent.intersection(c[1:])))
    return sum(worth[c[0]] for c in lacking) / (sum(worth[c[0]] for c in concepts) or 1)
