"""Turn rows into a reply: within a budget, and marked as data that no text inside can close."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitmem.cards.budget import bytes_of_lines, share_budget
from gitmem.cards.card import Hint, Row, counted
from gitmem.errors import GitmemError, TargetError
from gitmem.mcp.messages import Reply
from gitmem.text import clip, escape_host_tags

# In bytes, by which Codex counts: it cuts the middle out of a result over 40,000.
BUDGET = 8_000
BUDGET_FOR_ALL = 24_000
# Kept free for the tags around the data, and for the heading of a partial answer.
_FRAME_BYTES = 300
_MAX_CAUSE = 1_000
_MAX_NOTES = 4
_MAX_NOTE = 300
_HINTS: Mapping[Hint, str] = {
    "show all": " (all=true)",
    "list candidates": "; add the path to narrow it",
}
# It reads as `<` does, but opens no tag.
_ANGLE_QUOTE = "\u2039"


class Answer(NamedTuple):
    # Each part gets its share of the budget.
    parts: Sequence[Iterable[Row]]
    # Our own words, after the data.
    closing: str = ""
    budget: int = BUDGET
    # How to get what the budget left out.
    remedy: str = "all=true gives more"
    is_error: bool = False


def reply(answer: Answer, notes: Sequence[str] = ()) -> Reply:
    """Fit an answer to its budget, and quote it with the notes that the work gave."""
    note_lines = _note_lines(notes)
    room = answer.budget - _FRAME_BYTES - bytes_of_lines([*note_lines, answer.closing])
    parts = share_budget([_lines(rows) for rows in answer.parts], room, answer.remedy)
    text = "\n\n".join("\n".join(lines) for lines in [*parts, note_lines] if lines)
    quoted = f"<gitmem-data>\n{text}\n</gitmem-data>\n{answer.closing}"
    return Reply(quoted.rstrip(), is_error=answer.is_error)


def failure(error: GitmemError, notes: Sequence[str]) -> Reply:
    """Report an error. It is marked as data too: a cause may quote a path, a setting or git."""
    other_notes = [note for note in notes if note not in str(error)]
    return reply(Answer([rows_of_failure(error)], is_error=True), other_notes)


def rows_of_failure(error: GitmemError) -> list[Row]:
    rows = [Row(clip(str(error), _MAX_CAUSE))]
    if isinstance(error, TargetError) and error.candidates:
        from gitmem.cards.search import candidates_card

        rows += [Row(), *candidates_card(error.candidates)]
    return rows


def _note_lines(notes: Sequence[str]) -> list[str]:
    lines = _lines(Row(f"note: {note[:_MAX_NOTE]}") for note in notes[:_MAX_NOTES])
    if len(notes) > _MAX_NOTES:
        lines.append(f"and {counted(len(notes) - _MAX_NOTES, 'other note')}")
    return lines


def _lines(rows: Iterable[Row]) -> list[str]:
    lines = (row.with_hints(_HINTS).text.rstrip(" ") for row in rows)
    return [escape_host_tags(line, _ANGLE_QUOTE) for line in lines]
