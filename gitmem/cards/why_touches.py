"""For the `why` screen of a line: say in a few words what a commit did to it."""

from collections.abc import Sequence

from gitmem.cards.card import Row, Span, and_more, short_id
from gitmem.cards.why_entries import Entries
from gitmem.history.lines.tokens import tokens_of
from gitmem.history.report import TouchReport
from gitmem.text import clip

_MAX_LINE = 110
_MAX_FRAGMENT = 80
_SHORT_FRAGMENT = 36
# Of a longer list only this many touches are described. The others are just named.
_MAX_DESCRIBED = 3
_MAX_NAMED = 6
_WORDS = {
    "created": "wrote the line",
    "changed": "changed",
    "removed": "removed",
    "restored": "put back",
    "renamed": "reworded",
    "hoisted": "moved the value here",
    "inlined": "put the value in place of its name",
    "reformatted": "touched",
    "moved": "moved",
}


def describe_touch(touch: TouchReport, path: str, today: str) -> str:
    """`path` and `today` are the line's file and text as they stand."""
    difference = max(len(touch["before"]), len(touch["after"]))
    if touch["kind"] == "created":
        text = _describe_creation(touch, today)
    elif touch["text"] == today and not difference:
        text = "moved it here"
    else:
        text = _describe_edit(touch, _MAX_FRAGMENT)
        if touch["text"] and not 0 < difference <= _MAX_FRAGMENT:
            text += f" it from: {clip(touch['text'], _MAX_LINE)}"
    if touch["path"] != path:
        text += f"  (in {touch['path']})"
    return text


def _describe_creation(touch: TouchReport, today: str) -> str:
    """Call a line new only if it is: a rewrite may carry on a decision that is older."""
    is_as_today = not touch["text"] or _texts(touch["text"]) == _texts(today)
    if touch["before"]:
        text = f"put it in place of: {clip(touch['before'], _MAX_LINE)}"
    elif touch["moved"]:
        text = "reworked older code into this line"
    elif touch["replaced"]:
        text = "wrote it in place of older code"
    else:
        text = "wrote the line"
    if is_as_today or touch["before"]:
        return text
    return f"{text}; it then read: {clip(touch['text'], _MAX_LINE)}"


def _texts(line: str) -> list[str]:
    return [token.text for token in tokens_of(line[:_MAX_LINE])]


def _describe_edit(touch: TouchReport, limit: int) -> str:
    before = touch["before"]
    after = touch["after"]
    if max(len(before), len(after)) > limit:
        text = _WORDS[touch["kind"]]  # a part of the difference would mislead
    elif before and after:
        text = f"{before} -> {after}"
    elif after:
        text = f"added {after}"
    elif before:
        text = f"dropped {before}"
    else:
        text = _WORDS.get(touch["kind"], touch["kind"])
    if touch["moved"] and touch["kind"] in ("changed", "renamed"):
        return f"moved, and {text}"
    return text


def touch_list_row(title: str, touches: Sequence[TouchReport], entries: Entries) -> Row:
    """Put several touches on one row, as in "since: moved (97d06e8c); a -> b (89e2f7e7)"."""
    # Where there is no room for all, those that changed what the line says come first.
    by_weight = sorted(touches, key=lambda touch: touch["minor"])
    described = by_weight[: entries.limit(_MAX_DESCRIBED)]
    spans = [Span(f"{title}: ", "dim")]
    for touch in touches:
        if touch in described:
            words = _describe_edit(touch, _SHORT_FRAGMENT)
            if touch["kind"] == "created":
                words = f"set in {entries.changes[touch['commit']]['date'][:4]}"
            spans += [Span(f"{words} (", "dim"), Span(short_id(touch["commit"]), "commit")]
            spans.append(Span("); ", "dim"))
    others = [short_id(touch["commit"]) for touch in by_weight[len(described) :]]
    if others:
        more = and_more(len(others) - _MAX_NAMED)
        spans += [Span("also ", "dim"), Span(", ".join(others[:_MAX_NAMED]), "commit")]
        spans.append(Span(more, "dim"))
    else:
        spans[-1] = Span(")", "dim")
    return Row(*spans, indent=2)
