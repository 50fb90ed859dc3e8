"""What each tool does: one call of the API, and the card of its command."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from gitmem.api import Gitmem, GitmemError
from gitmem.cards.card import Row, counted
from gitmem.mcp.messages import Arguments, Call
from gitmem.mcp.quoting import BUDGET_FOR_ALL, Answer, rows_of_failure
from gitmem.mcp.tools import targets_in
from gitmem.text import clip

if TYPE_CHECKING:
    from gitmem.api.reports import SearchReport, Shown

DEFAULT_RESULTS = 8
_MAX_IDS = 20
_MAX_SNIPPET = 90


def answer(gitmem: Gitmem, call: Call) -> Answer:
    """Carry out a call whose arguments have been checked."""
    if call.tool == "remember":
        return _remember(gitmem, call.arguments, call.client)
    if call.tool == "why" and "diff" in call.arguments:
        return _why_diff(gitmem, call.arguments)
    tools = {"why": _why, "search": _search, "show": _show, "callers": _callers, "forget": _forget}
    return tools[call.tool](gitmem, call.arguments)


def _with_budget(parts: Sequence[Iterable[Row]], arguments: Arguments, command: str) -> Answer:
    """Give a call for `all` the larger budget. `command` prints what even that leaves out."""
    if arguments.get("all"):
        return Answer(parts, budget=BUDGET_FOR_ALL, remedy=f"`gitmem {command}` prints all")
    return Answer(parts)


def _why(gitmem: Gitmem, arguments: Arguments) -> Answer:
    from gitmem.cards.why import shows_callers
    from gitmem.cards.why_asked import answer_card

    everything = arguments.get("all", False)
    targets = targets_in(arguments)
    parts = []
    failures = 0
    for target in targets:
        try:
            report = gitmem.why(
                target,
                at=arguments.get("at"),
                everything=everything,
                before_callers=partial(shows_callers, everything=everything),
            )
        except GitmemError as error:
            if len(targets) == 1:
                raise
            failures += 1
            rows = rows_of_failure(error)
        else:
            rows = answer_card(report, everything=everything)
        parts.append([*heading_rows(target, targets), *rows])
    answer = _with_budget(parts, arguments, "why --all")
    if len(targets) > 1:
        answer = answer._replace(remedy="ask for it alone", is_error=failures == len(targets))
    return answer


def heading_rows(target: str, targets: Sequence[str]) -> list[Row]:
    """Say which of several targets an answer is for."""
    if len(targets) == 1:
        return []
    return [Row(f"== {clip(target, _MAX_SNIPPET)}")]


def _why_diff(gitmem: Gitmem, arguments: Arguments) -> Answer:
    from gitmem.cards.why_diff import review_card

    everything = arguments.get("all", False)
    report = gitmem.why_diff(arguments["diff"], thorough=everything)
    rows = review_card(report, everything=everything)
    if not rows:
        rows = [Row("Nothing to report." if report["files"] else "Nothing has changed.")]
    return _with_budget([rows], arguments, "why --diff --all")


def _search(gitmem: Gitmem, arguments: Arguments) -> Answer:
    report = gitmem.search(
        arguments["query"],
        kinds=arguments.get("kinds", ()),
        paths=arguments.get("paths", ()),
        limit=arguments.get("limit", DEFAULT_RESULTS),
    )
    return search_answer(report)


def search_answer(report: SearchReport) -> Answer:
    from gitmem.cards.search import search_card

    for result in report["results"]:
        result["snippet"] = clip(result["snippet"], _MAX_SNIPPET)
    closing = ""
    if report["more"]:
        closing = f"Left out: {counted(report['more'], 'lower-ranked result')}."
    return Answer([search_card(report)], closing, remedy="narrow it with kinds or paths")


def ids_in(arguments: Arguments) -> list[str]:
    """Return the ids that `show` was given, each once."""
    ids = list(dict.fromkeys(given.strip() for given in arguments["ids"]))
    if len(ids) > _MAX_IDS:
        raise GitmemError(f"show takes at most {_MAX_IDS} ids at a time")
    return ids


def _show(gitmem: Gitmem, arguments: Arguments) -> Answer:
    records = gitmem.show(
        *ids_in(arguments),
        neighbours=arguments.get("neighbours", False),
        have=arguments.get("have", ()),
    )
    return show_answer(records, arguments)


def show_answer(records: Sequence[Shown], arguments: Arguments) -> Answer:
    from gitmem.cards.show import record_rows

    return _with_budget([record_rows(record) for record in records], arguments, "show")


def _callers(gitmem: Gitmem, arguments: Arguments) -> Answer:
    from gitmem.cards.callers import callees_card, callers_card
    from gitmem.cards.graph import impact_card, path_card

    mode = arguments["mode"]
    everything = arguments.get("all", False)
    rows: Iterable[Row]
    if mode == "impact":
        rows = impact_card(gitmem.graph.impact(arguments.get("target")), everything=everything)
        command = "graph impact"
    elif mode == "path":
        report = gitmem.graph.path(arguments["target"], arguments["to"])
        rows = path_card(report, everything=everything)
        command = "graph path"
    elif mode == "callees":
        rows = callees_card(gitmem.callees(arguments["target"]), everything=everything)
        command = "callees"
    else:
        rows = callers_card(gitmem.callers(arguments["target"]), everything=everything)
        command = "callers"
    return _with_budget([rows], arguments, f"{command} --all")


def _remember(gitmem: Gitmem, arguments: Arguments, client: str) -> Answer:
    from gitmem.api.remembering import agent_of_client, choose_scope
    from gitmem.cards.remember import saved_card

    older_id = arguments.get("supersedes")
    saved = gitmem.remember(
        arguments["text"],
        kind=arguments.get("kind"),
        scope=choose_scope(gitmem, private=arguments.get("private"), supersedes=older_id),
        about=arguments.get("about", ()),
        supersedes=[older_id] if older_id else [],
        agent=agent_of_client(client),
    )
    rows = list(saved_card(saved))
    if older_id:
        rows.append(Row(f"supersedes {older_id}", indent=2))
    return Answer([rows])


def _forget(gitmem: Gitmem, arguments: Arguments) -> Answer:
    from gitmem.cards.memories import memory_row

    report = gitmem.memory.forget(arguments["id"])
    rows = [Row("Archived ", *memory_row(memory).spans) for memory in report["memories"]]
    rows += [Row(note) for note in report["notes"]]
    return Answer([rows])
