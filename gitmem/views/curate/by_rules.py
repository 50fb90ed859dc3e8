"""Propose with no model: quote each turn's decision, if it lasts and nothing later overrules it."""

import re
from collections.abc import Iterable, Sequence

from gitmem.memory import decisions
from gitmem.memory.capture import is_small_talk
from gitmem.memory.model import Memory
from gitmem.memory.text.mentions import is_ordinary_word, mentions
from gitmem.memory.text.similarity import disagreement, overlap, terms
from gitmem.views.curate.conversations import Finding

# A quote with fewer means nothing outside its conversation.
_MIN_TERMS = 5
_SAME_SUBJECT = 0.5
_COMMON_TERMS = terms("code change file test function work fix thing way new add run")


def findings(turns: Sequence[Memory]) -> list[Finding]:
    """Return what one conversation decided or learnt, the weightiest and then the latest first."""
    weighed = []
    sources: list[str] = []
    for position, turn in enumerate(turns):
        decision = turn.decision
        # A turn that agrees is part of that finding.
        if not (decision and decision.is_lasting) or turn.id in sources:
            continue
        if len(terms(decision.text)) < _MIN_TERMS:
            continue
        sources = [turn.id]
        reply = turns[position + 1] if position + 1 < len(turns) else None
        if reply and _takes_up(reply, turn, decision):
            sources.append(reply.id)
        elif decision.is_advice:
            continue
        finding = Finding(decision.kind, decision.text, tuple(sources))
        if not overruling_turn(finding, turns):
            weighed.append((decision.weight, position, finding))
    kept: list[Finding] = []
    for _, _, finding in sorted(weighed, reverse=True):
        if all(overlap(terms(finding.text), terms(other.text)) < _SAME_SUBJECT for other in kept):
            kept.append(finding)
    return kept


def _takes_up(reply: Memory, turn: Memory, decision: decisions.Decision) -> bool:
    """Tell whether a reply agrees to advice, or is a bare "ok" to what has yet to be done."""
    prompt = reply.spoken.question
    is_bare = is_small_talk(prompt) and not turn.has_edits
    return decisions.assents(prompt) and (decision.is_advice or is_bare)


def overruling_turn(finding: Finding, turns: Sequence[Memory]) -> str:
    """Return the id of a later turn of its conversation that gave a finding up, if one did."""
    positions = [position for position, turn in enumerate(turns) if turn.id in finding.sources]
    if not positions:
        return ""
    for distance, turn in enumerate(turns[positions[-1] + 1 :]):
        if _overrules(turn, finding, is_next=distance == 0):
            return turn.id
    return ""


def _overrules(turn: Memory, finding: Finding, *, is_next: bool) -> bool:
    """Tell whether a turn overrules a finding. The very next one need not name its subject."""
    subject = terms(finding.text) - _COMMON_TERMS
    prompt, answer = turn.spoken
    if any(is_next or subject & terms(text) for text in decisions.undoings(prompt, answer)):
        return True
    if finding.kind == decisions.DECISION and decisions.objects(prompt):
        shared = len(subject & terms(prompt))
        if shared > 1 or (is_next and (shared == 1 or not terms(prompt))):
            return True
    later = turn.decision
    if not (later and later.is_choice):
        return False
    return bool(disagreement(finding.text, later.statement))


class Undoings:
    """The turns of all conversations that take something back, by the code that they name."""

    def __init__(self, turns: Iterable[Memory]) -> None:
        self._by_name: dict[str, list[Memory]] = {}
        for turn in turns:
            for name in _names_in(" ".join(decisions.undoings(*turn.spoken))):
                self._by_name.setdefault(name, []).append(turn)

    def of(self, text: str, said: str) -> str:
        """Return the id of a turn that undoes a text which was said at this time, if any does."""
        if not self._by_name:
            return ""
        for name in _names_in(text):
            for turn in self._by_name.get(name, ()):
                if turn.created > said:
                    return turn.id
        return ""


def _names_in(text: str) -> list[str]:
    """List the identifiers in a text. A file or a plain word may be the subject of many."""
    names = (name.removesuffix("()") for name in mentions(text))
    identifiers = (name for name in names if not re.search(r"/|\.[a-z]{1,4}$", name))
    return [name for name in identifiers if not is_ordinary_word(name)]
