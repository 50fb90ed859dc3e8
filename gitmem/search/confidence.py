"""How far to trust an answer. Scores are relative, so it rests on how much of the query is met."""

from collections.abc import Sequence

from gitmem.search.evidence import Evidence, Ranked, is_echo

WEAK, MIXED, STRONG = CONFIDENCES = ("weak", "mixed", "strong")
_LEADING = 3


def confidence(evidence: Evidence, page: Sequence[Ranked]) -> str:
    leading = [each.candidate for each in page if not is_echo(each.record)][:_LEADING]
    best = max((each.coverage for each in leading), default=0)
    return STRONG if best >= 0.85 else MIXED if best >= 0.5 else WEAK
