"""The `blame` screen: a file's lines, each run under its commit and its reason."""

from collections.abc import Iterator

from gitmem.cards.card import Row, Span, short_id, tag
from gitmem.cards.gaps import OLDER, gap_rows
from gitmem.history.report import BlameReport, BlameRun
from gitmem.text import clip

_MAX_SUBJECT = 160
_MAX_AUTHOR = 30
_TAB_WIDTH = 4


def blame_card(report: BlameReport) -> Iterator[Row]:
    runs = report["runs"]
    width = len(str(runs[-1]["end_line"])) if runs else 0
    # The line at which each reason was quoted. A commit often explains many runs.
    quoted: dict[tuple[str | None, str], int] = {}
    for run in runs:
        yield run_heading(run, has_gaps=bool(report["gaps"]))
        if run["reason"]:
            first = quoted.setdefault((run["commit"], run["reason"]), run["start_line"])
            if first == run["start_line"]:
                yield reason_row(run, indent=width + 3)
            else:
                yield Row(Span(f"reason as at line {first}", "dim"), indent=width + 3)
        for number, text in enumerate(run["lines"], run["start_line"]):
            margin = Span(f"{number:>{width}} | ", "dim")
            yield Row(margin, text.expandtabs(_TAB_WIDTH), wraps=False)
    yield from gap_rows(report["gaps"])


def reason_row(run: BlameRun, indent: int) -> Row:
    link = tag(run["reason_url"])._replace(url=run["reason_url"])
    return Row(f'"{run["reason"]}"', tag(run["reason_from"], "path"), link, indent=indent)


def run_heading(run: BlameRun, *, has_gaps: bool) -> Row:
    if run["commit"] is None:
        if run["uncommitted"]:
            return Row(Span("not yet committed", "warning"))
        return Row(Span(OLDER if has_gaps else "no change of their own", "dim"))
    spans = [
        Span(short_id(run["commit"]), "commit"),
        Span(f" {run['date'][:10]}  "),
        Span(clip(run["subject"], _MAX_SUBJECT), "bold"),
        tag(clip(run["author"], _MAX_AUTHOR)),
    ]
    merge = run["merge"]
    if merge and merge["label"] and merge["label"] not in run["subject"]:
        spans.append(tag(merge["label"])._replace(url=merge["url"]))
    if run["uncommitted"]:
        spans.append(tag("edited since, and not yet committed", "warning"))
    return Row(*spans)
