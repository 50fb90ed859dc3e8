"""Score how well a change explains the code. An old reason is as good as a new one."""

import math
import re

from gitmem.history.evidence import Evidence
from gitmem.history.messages import classify

_FOCUSED_FILES = 6
# A symbol's name and home are worth as much explaining as this many lines.
_PLACE_WORTH = 2


def score(evidence: Evidence, lines: float, *, places_it: bool) -> float:
    """Multiply what a change explains by how well and how specifically its reason was recorded.

    `lines` is how many of today's lines it wrote. `places_it` marks the change that gave the
    symbol today's name or home.
    """
    if places_it:
        lines += _PLACE_WORTH
    explained = 0.15 + math.sqrt(lines)
    # A message that covers fifty files says little about any one function.
    spread = max(evidence.files_changed, _FOCUSED_FILES) / _FOCUSED_FILES
    return explained * _quality_of_record(evidence) / math.pow(spread, 0.7)


def _quality_of_record(evidence: Evidence) -> float:
    kind = classify(evidence.subject)
    quality = 1.0
    if kind.is_vague:
        quality = 0.4
    if evidence.reason or evidence.notes or evidence.remarks:
        quality += 0.5
    if evidence.references:
        quality += 0.3
    if evidence.citations:
        quality += 0.7
    if evidence.tests:
        quality += 0.3
    if _names_symbol(evidence):
        quality += 0.5

    if kind.is_chore:
        return quality * 0.4
    if kind.is_fix or "because" in evidence.subject.lower():
        return quality * 1.3
    return quality


def _names_symbol(evidence: Evidence) -> bool:
    name = re.escape(evidence.change.name.rpartition(".")[2])
    return bool(re.search(rf"\b{name}\b", f"{evidence.subject} {evidence.reason}"))
