"""`init`, `uninstall`, `index`, `status` and `doctor`."""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitmem.api import Gitmem
from gitmem.api.command_line import (
    AGENTS,
    agents_to_offer,
    init_for_user,
    remote_to_offer,
    take_reminder,
    uninstall_for_user,
)
from gitmem.cards import setup as cards
from gitmem.cli.command import Command, new_app
from gitmem.cli.invocation import Invocation
from gitmem.cli.options import AgreeToCost
from gitmem.cli.output import print_notice, print_rows
from gitmem.cli.values import OneOf
from gitmem.errors import GitmemError
from gitmem.text import for_terminal

if TYPE_CHECKING:
    from gitmem.api.command_line import SetupReport

DryRun = Annotated[bool, Option("--dry-run", help="only show the plan")]

app = new_app()


@app.command(cls=Command)
def init(
    call: Invocation,
    share: Annotated[
        bool,
        Option("--share", help="write captured turns straight to .gitmem/qa/, to be committed"),
    ] = False,
    agents: Annotated[
        tuple[str, ...],
        Option(
            "--agent",
            metavar="AGENT",
            parser=OneOf(AGENTS),
            help="connect this agent; the last four get only an MCP entry to paste",
        ),
    ] = (),
    user: Annotated[
        bool,
        Option("--user", help="set the agents up for all your repositories, and do nothing else"),
    ] = False,
    note: Annotated[
        bool, Option("--note", help="also tell the agents about gitmem in CLAUDE.md or AGENTS.md")
    ] = False,
    pack: Annotated[
        bool | None,
        Option(help="start from the remote's pack if it has one; on a terminal, init asks"),
    ] = None,
    dry_run: DryRun = False,
) -> int:
    """Install the git hooks, connect agents and build the index.

    Examples:
        gitmem init
        gitmem init --agent claude --agent codex
    """
    if user:
        return _report_setup(call, init_for_user(agents, note=note, share=share, dry_run=dry_run))
    gitmem = call.open()
    if not dry_run:
        agents = agents or _ask_about_agents(call, gitmem)
        if pack is None:
            pack = _ask_about_pack(call, gitmem)
        if pack:
            _pull_pack(gitmem)
    return _report_setup(call, gitmem.init(share=share, agents=agents, note=note, dry_run=dry_run))


def _can_ask(call: Invocation) -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)
    is_interactive = all(stream and stream.isatty() for stream in streams)
    return is_interactive and not (call.as_json or os.environ.get("CI"))


def _agrees(question: str, *, by_default: bool) -> bool:
    print(f"{question} {'[Y/n]' if by_default else '[y/N]'} ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if answer and not answer.strip():
        return by_default
    return answer.strip().lower() in ("y", "yes")


def _ask_about_agents(call: Invocation, gitmem: Gitmem) -> tuple[str, ...]:
    """Offer the agents that the repository is set up for. Returns those that the user wants."""
    if not _can_ask(call):
        return ()
    question = "Connect it, so that it recalls memories and records your conversations?"
    return tuple(
        name
        for name, title in agents_to_offer(gitmem).items()
        if _agrees(f"This repository is set up for {title}. {question}", by_default=False)
    )


def _ask_about_pack(call: Invocation, gitmem: Gitmem) -> bool:
    """Offer the remote's pack, if it has one and a person is there. Returns True if they agree."""
    remote = _can_ask(call) and remote_to_offer(gitmem)
    if not remote:
        return False
    offer = f"{for_terminal(remote)} has a pack, which spares most of the indexing."
    return _agrees(f"{offer} Use it?", by_default=True)


def _pull_pack(gitmem: Gitmem) -> None:
    """Load the remote's pack. It only saves time, so init goes on whatever becomes of it."""
    from gitmem.cards.pack import pull_card

    try:
        print_rows(pull_card(gitmem.pack.pull(if_present=True)), sys.stderr)  # stdout is init's
    except GitmemError as error:
        print_notice(f"going on without a pack: {error}")


@app.command(cls=Command)
def uninstall(
    call: Invocation,
    agents: Annotated[
        tuple[str, ...],
        Option(
            "--agent",
            metavar="AGENT",
            parser=OneOf(AGENTS),
            help="take gitmem out of this agent only",
        ),
    ] = (),
    user: Annotated[bool, Option("--user", help="undo `init --user`, and do nothing else")] = False,
    note: Annotated[
        bool, Option("--note", help="remove only the note in CLAUDE.md or AGENTS.md")
    ] = False,
    dry_run: DryRun = False,
) -> int:
    """Restore the git hooks and the agents' settings, and delete the cache.

    Examples:
        gitmem uninstall --dry-run
        gitmem uninstall --agent cursor
    """
    if user:
        return _report_setup(call, uninstall_for_user(agents, note=note, dry_run=dry_run))
    return _report_setup(call, call.open().uninstall(agents=agents, note=note, dry_run=dry_run))


def _report_setup(call: Invocation, report: "SetupReport") -> int:
    """Print what was done and what could not be, and return the exit code."""
    call.emit(report, cards.setup_card)
    if not report["problems"]:
        return 0
    for problem in report["problems"]:
        print_notice(problem)
    return 1


@app.command(cls=Command)
def index(
    call: Invocation,
    full: Annotated[bool, Option("--full", help="parse and read everything again")] = False,
    embed: Annotated[
        bool, Option("--embed", help="also wait for the vectors and the call graph")
    ] = False,
    yes: AgreeToCost = False,
) -> None:
    """Bring the index up to date.

    Examples:
        gitmem index --embed
    """
    call.emit(call.open().index(full=full, embed=embed, yes=yes), cards.index_card)


@app.command(cls=Command)
def status(
    call: Invocation,
    everything: Annotated[bool, Option("--all", help="list every skipped file")] = False,
) -> None:
    """Show what is indexed, and what was skipped and why.

    Examples:
        gitmem status
    """
    gitmem = call.open()
    call.emit(gitmem.status(), partial(cards.status_card, everything=everything))
    if not call.as_json:
        take_reminder(gitmem)  # the card has said it


@app.command(cls=Command)
def doctor(
    call: Invocation,
    context: Annotated[
        bool,
        Option("--context", help="show the token cost of what each agent loads, and check nothing"),
    ] = False,
) -> int:
    """Check the hooks, the agents, the cache and the last sync.

    Examples:
        gitmem doctor
        gitmem doctor --context
    """
    if context:
        from gitmem.cards.doctor_context import context_card

        call.emit(call.open().context_cost(), context_card)
        return 0
    report = call.open().doctor()
    call.emit(report, cards.doctor_card)
    return 0 if report["ok"] else 1
