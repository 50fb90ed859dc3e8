"""The screen of any answer of `why`: what was chosen, the answer, and what else may be meant."""

from collections.abc import Iterator

from gitmem.asking.report import AskedReport, Chosen
from gitmem.cards.card import Row, Span, short_id, tag
from gitmem.text import clip

_OPENINGS = {"question": "Best match: ", "frame": "Innermost frame in this repository: "}
_MAX_TEXT = 80


def answer_card(report: AskedReport, *, everything: bool = False) -> list[Row]:
    if "commits" in report:
        from gitmem.cards.why_commits import commits_card

        rows = commits_card(report, everything=everything)
    else:
        from gitmem.cards.why import why_card

        rows = why_card(report, everything=everything)
    if labels := report["unfetched"]:
        advice = f"`gitmem forge sync` fetches the text of {', '.join(labels)}."
        rows.append(Row(Span(advice, "dim")))
    if chosen := report.get("chosen"):
        return [*_choice_rows(chosen, report["at"]), Row(), *rows, *_alternative_rows(chosen)]
    return rows


def answer_start(report: AskedReport, *, everything: bool) -> list[Row]:
    """Return the first rows of `answer_card`, which can be shown before the callers are known."""
    from gitmem.cards.why import history_rows

    rows = history_rows(report, everything=everything)
    if chosen := report.get("chosen"):
        return [*_choice_rows(chosen, report["at"]), Row(), *rows]
    return rows


def _choice_rows(chosen: Chosen, commit: str) -> Iterator[Row]:
    target = Span(chosen["target"], "path")
    if chosen["form"] == "link":
        yield Row(target, Span(f" as it was at {short_id(commit)}, where the link leads", "dim"))
    else:
        yield Row(Span(_OPENINGS[chosen["form"]], "dim"), target)
    if chosen["note"]:
        yield Row(Span(chosen["note"], "warning"), indent=2)


def _alternative_rows(chosen: Chosen) -> Iterator[Row]:
    if chosen["alternatives"]:
        yield Row()
        yield Row(Span("OR DID YOU MEAN", "bold"))
    for other in chosen["alternatives"]:
        yield Row(Span(other["target"], "path"), tag(clip(other["text"], _MAX_TEXT)), indent=2)
