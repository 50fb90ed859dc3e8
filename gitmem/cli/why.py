"""`why`, for a target or for a change."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitmem.cards.card import Row
from gitmem.cli.command import Command, new_app
from gitmem.cli.invocation import Invocation
from gitmem.cli.options import TARGET_FORMS, Save, SavePrivately, complete_symbol, scope_to_save_in
from gitmem.cli.output import print_json, print_notice, print_rows

if TYPE_CHECKING:
    from gitmem.api.reports import AskedReport

_FORMS = (
    f"{TARGET_FORMS}; a link, a stack frame, a commit, '#123' or a question; - reads a trace from "
    "standard input"
)

app = new_app()


@app.command(cls=Command)
def why(
    call: Invocation,
    target: Annotated[
        tuple[str, ...], Argument(metavar="TARGET", help=_FORMS, autocompletion=complete_symbol)
    ] = (),
    at: Annotated[str | None, Option(metavar="REV", help="answer as of this revision")] = None,
    everything: Annotated[bool, Option("--all", help="show every change, uncut")] = False,
    explain: Annotated[
        bool, Option("--explain", help="have your language model sum the evidence up, citing it")
    ] = False,
    save: Save = False,
    private: SavePrivately = False,
    diff: Annotated[
        str | None,
        Option(
            metavar="[RANGE]",
            help="review a change: what is uncommitted, or A..B, A...B, COMMIT^!, or all since REV",
        ),
    ] = None,
    staged: Annotated[
        bool, Option("--staged", help="with --diff, review what the next commit would hold")
    ] = False,
    markdown: Annotated[
        bool, Option("--markdown", help="with --diff, print markdown for a pull request")
    ] = False,
    annotations: Annotated[
        bool,
        Option("--annotations", help="with --diff, put each warning on its line in GitHub Actions"),
    ] = False,
) -> None:
    """Tell why a symbol, line or file is the way it is, or why a commit was made.

    Examples:
        gitmem why src/cart.py:42
        gitmem why do we retry on EINTR
    """
    if diff is not None:
        if target:
            call.fail("give a TARGET or --diff, not both; a RANGE comes straight after --diff")
        for_a_target = {"--at": at, "--save": save, "--private": private, "--explain": explain}
        for name, value in for_a_target.items():
            if value:
                call.fail(f"{name} goes with a TARGET, not with --diff")
        _review(
            call,
            diff,
            staged=staged,
            markdown=markdown,
            annotations=annotations,
            everything=everything,
        )
        return

    if staged:
        call.fail("--staged goes with --diff")
    if markdown:
        call.fail("--markdown goes with --diff")
    if annotations:
        call.fail("--annotations goes with --diff")
    if not target:
        call.fail("why needs a TARGET, or --diff; a shell needs quotes around '#123'")
    from gitmem.cards.why_asked import answer_card, answer_start

    text = " ".join(target)
    if text == "-":
        from gitmem.api.command_line import read_input_text

        text = read_input_text(sys.stdin.buffer)
    scope = scope_to_save_in(call, save, private)
    ask = partial(call.open().why, text, at=at, everything=everything, save=scope, explain=explain)
    if call.as_json or explain or scope:
        call.emit(ask(), partial(answer_card, everything=everything))
        return

    from gitmem.cards.why import shows_callers

    printed: list[Row] = []

    def print_history(report: "AskedReport") -> bool:
        if not shows_callers(report, everything=everything):
            return False
        if not printed:  # a request is run again if the cache turns out to be damaged
            printed.extend(answer_start(report, everything=everything))
            print_rows(printed)
        return True

    rows = answer_card(ask(before_callers=print_history), everything=everything)
    print_rows(rows[len(printed) :])


def _review(
    call: Invocation,
    revisions: str,
    *,
    staged: bool,
    markdown: bool,
    annotations: bool,
    everything: bool,
) -> None:
    """Print what a reviewer should know of a change. Without `revisions`, the uncommitted one."""
    from gitmem.cards.why_diff import review_card, review_markdown

    if staged and revisions:
        call.fail("give a RANGE or --staged, not both")
    if markdown and call.as_json:
        call.fail("give --markdown or --json, not both")
    call.allow_only_one(
        {"--json": call.as_json, "--markdown": markdown, "--annotations": annotations}
    )
    thorough = everything or markdown or annotations
    report = call.open().why_diff(revisions or None, staged=staged, thorough=thorough)
    if call.as_json:
        print_json(report)
        return
    if markdown:
        _print_for_forge(review_markdown(report, everything=everything))
        return
    if annotations:
        from gitmem.cards.annotations import review_annotations

        _print_for_forge(review_annotations(report))
        return
    rows = review_card(report, everything=everything)
    print_rows(rows)
    if not rows and sys.stdout.isatty():
        print_notice("nothing to report" if report["files"] else "nothing has changed")


def _print_for_forge(text: str) -> None:
    """Print UTF-8, which a forge reads whatever the console's code page."""
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
