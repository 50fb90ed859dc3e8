"""`remember`, `qa add` and `share`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitmem.api import Gitmem
from gitmem.api.command_line import NOTE_KINDS, read_input_text
from gitmem.cards import remember as cards
from gitmem.cli.command import Command, add_group, new_app
from gitmem.cli.invocation import Invocation
from gitmem.cli.options import complete_symbol
from gitmem.cli.output import print_rows
from gitmem.cli.values import OneOf
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem.api.command_line import Details

About = Annotated[
    tuple[str, ...],
    Option(
        metavar="TARGET",
        help="the symbol, file or folder it is about",
        autocompletion=complete_symbol,
    ),
]
Supersedes = Annotated[tuple[str, ...], Option(metavar="ID", help="the memory that it corrects")]
Tags = Annotated[tuple[str, ...], Option("--tag", metavar="TAG", help="a word to find it by")]
Private = Annotated[bool, Option("--private", help="keep it in this clone, out of the work tree")]
User = Annotated[bool, Option("--user", help="keep it for yourself, in all repositories")]
Agent = Annotated[str | None, Option(metavar="NAME", help="the agent that wrote it")]
Conversation = Annotated[
    str | None, Option(metavar="ID", help="the conversation that it comes from")
]
Date = Annotated[str | None, Option(metavar="ISO", help="when it was said (default now)")]
Expires = Annotated[str | None, Option(metavar="WHEN", help="a date, or a span such as 30d")]
Pin = Annotated[bool, Option("--pin", help="never prune it")]

app = new_app()
qa = add_group(app, "qa", "Keep questions and answers.")


@app.command(cls=Command)
def remember(
    call: Invocation,
    words: Annotated[
        tuple[str, ...], Argument(metavar="TEXT", help="markdown; - reads standard input")
    ],
    kind: Annotated[
        str | None, Option(parser=OneOf(NOTE_KINDS, ignore_case=True), help="default: context")
    ] = None,
    about: About = (),
    supersedes: Supersedes = (),
    tags: Tags = (),
    private: Private = False,
    user: User = False,
    agent: Agent = None,
    conversation: Conversation = None,
    date: Date = None,
    expires: Expires = None,
    pin: Pin = False,
) -> None:
    """Save a decision, a lesson or another note.

    Examples:
        gitmem remember "Never retry a charge." --kind decision --about charge_card
        gitmem remember "Staging is down this week." --private --expires 7d
    """
    details = _choose_scope(call, private, user)
    details |= {"about": about, "supersedes": supersedes, "tags": tags, "pinned": pin}
    details |= {"agent": agent, "conversation": conversation, "date": date, "expires": expires}
    gitmem = call.open()
    text = _text_or_input(" ".join(words))
    call.emit(gitmem.remember(text, kind=kind, **details), cards.saved_card)


@qa.command(cls=Command)
def add(
    call: Invocation,
    question: Annotated[str, Option(metavar="Q", help="the question; - reads standard input")],
    answer: Annotated[str, Option(metavar="A", help="the answer; - reads standard input")],
    captured: Annotated[
        bool,
        Option(
            "--captured",
            help="it was saved automatically: private unless `init --share`, and pruned",
        ),
    ] = False,
    about: About = (),
    supersedes: Supersedes = (),
    tags: Tags = (),
    private: Private = False,
    user: User = False,
    agent: Agent = None,
    conversation: Conversation = None,
    date: Date = None,
    expires: Expires = None,
    pin: Pin = False,
) -> None:
    """Save a question and its answer.

    Examples:
        gitmem qa add --question "Why cents?" --answer "Floats drifted." --about Cart.total
    """
    if question == answer == "-":
        call.fail("only one of --question and --answer can read standard input")
    details = _choose_scope(call, private, user)
    details |= {"about": about, "supersedes": supersedes, "tags": tags, "pinned": pin}
    details |= {"agent": agent, "conversation": conversation, "date": date, "expires": expires}
    gitmem = call.open()
    question = _text_or_input(question)
    answer = _text_or_input(answer)
    call.emit(gitmem.add_qa(question, answer, captured=captured, **details), cards.saved_card)


def _choose_scope(call: Invocation, private: bool, user: bool) -> "Details":
    """Return a new memory's details with only the scope set, if the user chose one."""
    call.allow_only_one({"--private": private, "--user": user})
    if private:
        return {"scope": "private"}
    if user:
        return {"scope": "user"}
    return {}


def _text_or_input(text: str) -> str:
    if text != "-":
        return text
    if sys.stdin is None:
        raise GitmemError("standard input is closed; give the text as an argument")
    return read_input_text(sys.stdin.buffer)


@app.command(cls=Command)
def share(
    call: Invocation,
    ids: Annotated[tuple[str, ...], Argument(metavar="ID", help="with none, only list them")] = (),
    staged: Annotated[bool, Option("--staged", help="those behind the staged change")] = False,
    commit: Annotated[str | None, Option(metavar="REV", help="those behind this commit")] = None,
    everything: Annotated[bool, Option("--all", help="all private memories")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="only preview")] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="move them without asking")] = False,
) -> None:
    """Preview private memories and move them to .gitmem/.

    Examples:
        gitmem share --staged
        gitmem share 3f9a1c2b --yes
    """
    call.allow_only_one({"--staged": staged, "--commit": commit is not None, "--all": everything})
    gitmem = call.open()
    gitmem_picks = bool(staged or commit or everything)
    if not ids and not gitmem_picks:
        report = gitmem.share(commit=commit, everything=True, dry_run=True)
        hint = "`gitmem share ID` moves one; see also --staged and --commit."
        call.emit(report, partial(cards.share_card, whole=False, hint=hint))
        return

    # What gitmem picked is moved only once someone has agreed to it.
    can_ask = sys.stdin.isatty() and sys.stdout.isatty() and not call.as_json
    needs_consent = not yes and (gitmem_picks or can_ask)
    report = gitmem.share(
        *ids, staged=staged, commit=commit, everything=everything, dry_run=dry_run or needs_consent
    )
    if needs_consent and can_ask and report["memories"] and not dry_run:
        print_rows(cards.preview_card(report, whole=True))
        _ask_and_share(gitmem, [memory["id"] for memory in report["memories"]])
        return
    hint = "Nothing was moved; add --yes to move these."
    if dry_run:
        hint = "Nothing was moved."
    call.emit(report, partial(cards.share_card, whole=True, hint=hint))


def _ask_and_share(gitmem: Gitmem, ids: list[str]) -> None:
    try:
        answer = input("\nMove to .gitmem/? [y/N] ")
    except EOFError:
        return
    if answer.strip().lower() in ("y", "yes"):
        print_rows(cards.shared_card(gitmem.share(*ids)))
