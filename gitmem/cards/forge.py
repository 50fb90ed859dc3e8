"""What the forge commands print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.cards.card import Row, Span, counted, labelled_row

if TYPE_CHECKING:
    from gitmem.forge.report import DiscussionsReport, SyncReport


def _counts(report: DiscussionsReport) -> str:
    pulls = counted(report["pulls"], "pull request")
    issues = counted(report["issues"], "issue")
    return f"{pulls}, {issues} and {counted(report['comments'], 'comment')}"


def status_row(report: DiscussionsReport) -> Row:
    state = "only some, and `gitmem forge sync` fetches the rest"
    if report["complete"] and report["synced"]:
        state = f"all, as of {report['synced'][:10]}"
    return labelled_row("forge", f"{_counts(report)}; {state}")


def sync_card(report: SyncReport) -> Iterator[Row]:
    yield Row(f"This clone has {_counts(report)} of {report['project']}.")
    token = "no token"
    if report["token_from"]:
        token = f"the token from {report['token_from']}"
    changed = counted(report["changed"], "discussion")
    requests = counted(report["requests"], "request")
    yield Row(Span(f"{changed} changed. It took {requests}, with {token}.", "dim"))
    for what, reason in report["withheld"].items():
        yield Row(f"The {what} were not fetched: {reason}.")
    if until := report["limited_until"]:
        yield Row(
            f"The rate limit stopped it before the end. Run it again after {until[11:16]} UTC "
            "to go on, or now with --wait."
        )
        if not report["token_from"]:
            yield Row(f"For a higher limit, {report['token_advice']}.")


def clear_card(report: DiscussionsReport) -> Iterator[Row]:
    if report["project"]:
        yield Row(f"Erased {_counts(report)} of {report['project']}.")
    else:
        yield Row("No discussions are stored here.")
