"""Decide whether an answer only says again what gitmem told the agent. In doubt, it is new."""

from collections.abc import Sequence

from gitmem.memory.model import FAILED_COMMANDS, Memory
from gitmem.memory.text import similarity
from gitmem.store.terms import stems


def _question_of(memory: Memory) -> tuple[str, ...]:
    """Return the stems of a turn's question, so that case, punctuation and endings don't count."""
    if not memory.exchange:
        return ()
    return tuple(stems(memory.exchange.question))


def latest_answer(memory: Memory, others: Sequence[Memory]) -> Memory | None:
    """Find the newest of the others that has this memory's question."""
    asked = _question_of(memory)
    if not asked:
        return None
    same = [other for other in others if _question_of(other) == asked]
    return max(same, key=lambda other: other.created, default=None)


def is_quotation(answer: str, source: Memory) -> bool:
    return similarity.is_quotation(answer, source.prose)


def is_paraphrase(answer: str, source: Memory) -> bool:
    """Return whether an answer only rewords `source`, a turn with the same question."""
    question, earlier = source.exchange or ("", source.text)
    earlier = earlier.partition(FAILED_COMMANDS)[0]
    return similarity.is_paraphrase(answer, earlier, question=question, context=source.prose)
