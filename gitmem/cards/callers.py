"""The `callers` and `callees` screens, and the part of `why` that names callers."""

import shlex
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from gitmem.cards import mentions
from gitmem.cards.budget import Listing, fit_listings
from gitmem.cards.card import ALWAYS, HintRow, Row, Section, Span, and_more, counted, located, tag
from gitmem.graph.report import (
    Callee,
    CalleesReport,
    Caller,
    CallersReport,
    CallSite,
    Mention,
    Subject,
    Uses,
)
from gitmem.text import clip

BUDGET = 3000
MAX_NAME = 70
_MAX_RELATED = 4
_MAX_NAMESAKES = 2
_MAX_GUESSES = 2
_MAX_CALL_LINES = 6
_CALLERS_IN_WHY = 6
_CALL_LINES_IN_WHY = 3
_FILES_IN_WHY = 3
_CALLED_KINDS = ("function", "method", "class", "file", "test")
# How a call was resolved, where the report's own word would not do.
_HOW = {"name": "by name alone", "passed": "", "fixture": "as a fixture"}

_Site = TypeVar("_Site", bound=Caller)


class Priorities(NamedTuple):
    """The priority of a list's first row, and by how much each further row's is higher.

    Lists with different steps take turns, so that a long one cannot crowd out the others.
    """

    first: float
    step: float

    def of(self, number: int) -> float:
        return self.first + self.step * number


def lay_out_listings(parts: Sequence[Section | Listing], *, everything: bool) -> list[Row]:
    return fit_listings(parts, None if everything else BUDGET)


def place(path: str, line: int) -> Span:
    return tag(f"{path}:{line}", "path")


def callers_card(report: CallersReport, *, everything: bool = False) -> list[Row]:
    sure, unsure = _split_by_certainty(report["callers"])
    other_lines = mentions.other_line_rows(report["named_in"], everything=everything)
    return lay_out_listings(
        [
            Section("", [_heading(report["symbol"]), *_related_rows(report, everything)]),
            _callers("CALLED BY", _outside_tests(sure), Priorities(1, 1)),
            _callers("POSSIBLY CALLED BY", _outside_tests(unsure), Priorities(2.5, 2)),
            _callers("PASSED ON BY", report["references"], Priorities(3.5, 3), noun="use"),
            _callers("TESTS", _in_tests(sure), Priorities(2.2, 2)),
            _callers("POSSIBLY IN TESTS", _in_tests(unsure), Priorities(6.5, 5)),
            _lines(
                "NAMED IN FILES WHOSE CALLS COULD NOT BE READ", report["unread"], Priorities(0.5, 2)
            ),
            _mentions(report, has_sure_callers=bool(sure)),
            Section("", [*_caveat_rows(report), *_namesake_rows(report["see_also"]), *other_lines]),
        ],
        everything=everything,
    )


def callees_card(report: CalleesReport, *, everything: bool = False) -> list[Row]:
    sure, unsure = _split_by_certainty(report["callees"])
    closing = list(_namesake_rows(report["see_also"]))
    if not report["callees"]:
        closing.insert(0, Row("No calls of this repository's own code were found."))
    return lay_out_listings(
        [
            Section("", [_heading(report["symbol"])]),
            _callees("CALLS", _outside_tests(sure), Priorities(1, 1)),
            _callees("CALLS IN TESTS", _in_tests(sure), Priorities(2.2, 1)),
            _possible_callees(unsure, everything),
            _callees("PASSES ON", report["references"], Priorities(3.5, 3)),
            Section("", closing),
        ],
        everything=everything,
    )


def _is_sure(site: Caller) -> bool:
    return site["certainty"] == "resolved"


def _split_by_certainty(sites: Sequence[_Site]) -> tuple[list[_Site], list[_Site]]:
    sure = [site for site in sites if _is_sure(site)]
    unsure = [site for site in sites if not _is_sure(site)]
    return sure, unsure


def _in_tests(sites: Sequence[_Site]) -> list[_Site]:
    return [site for site in sites if site["test"]]


def _outside_tests(sites: Sequence[_Site]) -> list[_Site]:
    return [site for site in sites if not site["test"]]


def _group(sites: Sequence[_Site], key: Callable[[_Site], Hashable]) -> dict[Hashable, list[_Site]]:
    groups: dict[Hashable, list[_Site]] = {}
    for site in sites:
        groups.setdefault(key(site), []).append(site)
    return groups


def _caller_of(site: Caller) -> tuple[str, str]:
    return site["path"], site["symbol"]


def _heading(symbol: Subject) -> Row:
    name = Span(clip(symbol["name"], 200), "bold")
    if symbol["kind"] == "file":
        return Row(name)
    lines = located(symbol["path"], symbol["start_line"], symbol["end_line"])
    return Row(name, tag(lines, "path"))


def _how(sites: Sequence[Caller]) -> Span:
    """Say how these calls were resolved."""
    ways = dict.fromkeys(_HOW.get(site["via"], site["via"]) for site in sites)
    return tag("; ".join(ways).rstrip())


def _callers(
    title: str, sites: Sequence[CallSite], priorities: Priorities, noun: str = "call"
) -> Listing:
    """List each calling function with its first call. Its other calls are kept later."""
    groups = _group(sites, _caller_of).values()
    count = counted(len(sites), noun)
    if len(groups) < len(sites):
        count += f" in {counted(len(groups), 'function')}"
    listing = Listing(f"{title} ({count})", noun)
    for number, (first, *others) in enumerate(groups):
        name = Span(clip(first["symbol"], MAX_NAME), "bold")
        where = place(first["path"], first["line"])
        head = listing.add(
            Row(name, where, _how([first]), indent=2, priority=priorities.of(number))
        )
        code = Row(first["text"], indent=4, parent=head, wraps=False)
        head.companions.append(listing.add(code, count=0))
        for position, site in enumerate(others, 1):
            line = Span(f"{site['line']}: ", "path")
            priority = head.priority + 4 * position
            listing.add(
                Row(line, site["text"], indent=4, priority=priority, parent=head, wraps=False)
            )
    return listing


def _mentions(report: CallersReport, *, has_sure_callers: bool) -> Listing:
    """List the lines that name the symbol and are no known call. They matter less beside calls."""
    kind = report["symbol"]["kind"]
    title = "POSSIBLY READ BY" if kind == "property" else "NAMED IN"
    if has_sure_callers and kind in _CALLED_KINDS:
        return _lines(title, report["mentions"], Priorities(4, 4))
    return _lines(title, report["mentions"], Priorities(2, 1))


def _lines(title: str, lines: Sequence[Mention], priorities: Priorities) -> Listing:
    listing = Listing(f"{title} ({counted(len(lines), 'line')})", "line")
    for number, mention in enumerate(lines):
        where = Span(f"{mention['path']}:{mention['line']}  ", "path")
        priority = priorities.of(number)
        listing.add(Row(where, mention["text"], indent=2, priority=priority, wraps=False))
    return listing


def _related_rows(report: CallersReport, everything: bool) -> Iterator[Row]:
    """List what the symbol overrides or implements, and what overrides it."""
    for relation in dict.fromkeys(other["relation"] for other in report["related"]):
        others = [other for other in report["related"] if other["relation"] == relation]
        shown = others
        # A row that says "1 more" would save nothing.
        if not everything and len(others) > _MAX_RELATED + 1:
            shown = others[:_MAX_RELATED]
        for other in shown:
            where = place(other["path"], other["line"])
            yield Row(Span(f"{relation} ", "dim"), other["symbol"], where, indent=2)
        if len(shown) < len(others):
            yield HintRow(f"{relation} {len(others) - len(shown):,} more", indent=2)


def _caveat_rows(report: CallersReport) -> Iterator[Row]:
    if cause := report["not_followed"]:
        outcome = "Only its name was looked for"
        if not report["mentions"]:
            outcome = "No other line names it"
        yield Row(Span(f"{outcome}. Its calls are not followed: {cause}.", "warning"))
    elif report["unread"]:
        advice = "Reading some files failed, so callers may be missing; `gitmem doctor` says why."
        yield Row(Span(advice, "warning"))
    elif report["by_name_alone"]:
        caveat = "In this language calls are found by scope and name, so some may be missing."
        yield Row(Span(caveat, "dim" if report["callers"] else "warning"))
    elif report["callers"]:
        return
    elif report["references"]:
        yield Row(Span("It is not called directly. What it is passed to may call it.", "warning"))
    elif not report["mentions"]:
        yield Row(Span(_describe_unnamed(report), "warning"))
    elif report["symbol"]["kind"] in _CALLED_KINDS:
        advice = "No call of it could be resolved, but the lines above name it, and may use it."
        yield Row(Span(advice, "warning"))


def _describe_unnamed(report: CallersReport) -> str:
    """Say what it means that no line names a symbol: often that something else calls it."""
    name = report["symbol"]["name"].rpartition(".")[2]
    unnamed = "No code here calls it, but"
    if decorators := report["decorators"]:
        marked = "it or its class" if "." in report["symbol"]["name"] else "it"
        return f"{unnamed} a framework may use it: {marked} is marked {', '.join(decorators[:3])}."
    if report["symbol"]["kind"] == "module":
        return "No code here names it, but what it holds may be in use."
    if report["symbol"]["kind"] not in _CALLED_KINDS:
        return "No callers were found. Nor does other code name it."
    if name.startswith("__") and name.endswith("__"):
        return f"{unnamed} the language itself may call it."
    if bases := report["library_bases"]:
        return f"{unnamed} a library may use it: the class derives from {', '.join(bases[:3])}."
    if report["unknown_base"]:
        return f"{unnamed} a framework may use it: the class derives from code that is not here."
    elsewhere = "from outside this repository, or by a computed name"
    return f"No callers were found. It may still be called {elsewhere}."


def describe_namesakes(targets: Sequence[str], *, everything: bool = False) -> str:
    """Name other targets of the same name, quoted for a shell."""
    shown = targets if everything else targets[:_MAX_NAMESAKES]
    return f"Same name: {', '.join(map(shlex.quote, shown))}{and_more(len(targets) - len(shown))}"


def _namesake_rows(targets: Sequence[str]) -> Iterator[Row]:
    if targets:
        yield Row(Span(describe_namesakes(targets), "dim"))


def _callees(title: str, sites: Sequence[Callee], priorities: Priorities) -> Listing:
    """List each callee once, with the lines that call it."""
    groups = _group(sites, lambda site: tuple(site["definition"].values())).values()
    listing = Listing(f"{title} ({len(groups):,})", "function")
    for number, group in enumerate(groups):
        first = group[0]
        name = Span(clip(first["symbol"], MAX_NAME), "bold")
        where = place(first["definition"]["path"], first["definition"]["line"])
        head = listing.add(Row(name, where, _how(group), indent=2, priority=priorities.of(number)))
        lines = _line_numbers(group[:_MAX_CALL_LINES])
        if len(group) > _MAX_CALL_LINES:
            lines += ",…"
        code = Row(Span(f"{lines}: ", "path"), first["text"], indent=4, parent=head, wraps=False)
        head.companions.append(listing.add(code, count=0))
    return listing


def _line_numbers(sites: Sequence[Caller]) -> str:
    return ",".join(str(site["line"]) for site in sites)


def _possible_callees(sites: Sequence[Callee], everything: bool) -> Listing:
    """List each unsure call once, with what it may reach."""
    by_call = _group(sites, lambda site: (site["line"], site["symbol"].rpartition(".")[2]))
    groups = sorted(by_call.values(), key=lambda group: group[0]["line"])
    listing = Listing(f"POSSIBLY CALLS ({len(groups):,})", "call")
    for number, group in enumerate(groups):
        first = group[0]
        line = Span(f"{first['line']}: ", "path")
        head = listing.add(Row(line, first["text"], indent=2, priority=3 + 2 * number, wraps=False))
        shown = group if everything else group[:_MAX_GUESSES]
        for site in shown:
            where = place(site["definition"]["path"], site["definition"]["line"])
            spans = [Span(site["symbol"]), where, _how([site])]
            if site is shown[-1] and len(shown) < len(group):
                spans.append(tag(f"and {len(group) - len(shown)} more"))
            head.companions.append(listing.add(Row(*spans, indent=4, parent=head), count=0))
    return listing


def called_by_section(uses: Uses, name: str, *, everything: bool) -> Section:
    """List the callers of `name` in brief, and then what else may use it."""
    if uses.callers is None:
        hint = Span(f"not looked up here: gitmem callers {shlex.quote(name)}", "dim")
        heading = Row(Span("CALLED BY  ", "bold"), hint, priority=2)
        files = _named_in_rows(uses, has_callers=True, everything=everything)
        return Section("", [heading, *files])
    calls_by_caller = _group([*uses.callers, *uses.references], _caller_of)
    firsts = [calls[0] for calls in calls_by_caller.values()]
    product, tests = _outside_tests(firsts), _in_tests(firsts)
    if everything:
        shown = product + tests
    else:
        # A match by name alone is often a call of another class's method, so it is only counted.
        likely = [site for site in firsts if site["via"] != "name"]
        shown = (_outside_tests(likely) or likely)[:_CALLERS_IN_WHY]
    rows = []
    for number, first in enumerate(shown):
        calls = calls_by_caller[_caller_of(first)]
        lines = _line_numbers(calls if everything else calls[:_CALL_LINES_IN_WHY])
        spans = [Span(clip(first["symbol"], MAX_NAME)), tag(f"{first['path']}:{lines}", "path")]
        if first["certainty"] == "reference":
            spans.append(tag("passes it on"))
        elif not _is_sure(first):
            spans.append(tag("possibly"))
        rows.append(Row(*spans, indent=2, priority=2.5 * number + 1.9))
    if firsts and not shown:
        remark = f"matched by name alone: gitmem callers {shlex.quote(name)}"
        rows.append(Row(Span(remark, "dim"), indent=2, priority=1.9))
    rows += _named_in_rows(uses, has_callers=bool(firsts), everything=everything)
    counts = [_count_callers(product, tests)] if firsts else []
    if named := mentions.count_lines(mentions.may_use(uses.named_in)):
        counts.append(f"named on {counted(named, 'other line' if firsts else 'line')}")
    if not counts:
        return Section("", rows)
    title = "CALLED BY" if firsts else "POSSIBLY USED BY"
    return Section(f"{title} ({', '.join(counts)})", rows)


def _named_in_rows(uses: Uses, *, has_callers: bool, everything: bool) -> list[Row]:
    files = mentions.may_use(uses.named_in)
    rows = []
    for number, file in enumerate(files if everything else files[:_FILES_IN_WHY]):
        priority = 2.5 * number + 1.9
        if has_callers:
            priority += 1.5
        elif number == 0:
            priority = ALWAYS  # or the symbol would seem unused
        spans = mentions.file_spans(file, everything=everything)
        rows.append(Row(Span("named in ", "dim"), *spans, indent=2, priority=priority))
    if everything:
        rows += mentions.other_line_rows(uses.named_in, everything=True)
    return rows


def _count_callers(product: Sequence[Caller], tests: Sequence[Caller]) -> str:
    """Write, for instance, "3 functions, possibly 2 more, 5 in tests"."""
    sure, unsure = _split_by_certainty(product)
    sure_tests, unsure_tests = _split_by_certainty(tests)
    counts = []
    if sure:
        counts.append(counted(len(sure), "function"))
    if sure and unsure:
        counts.append(f"possibly {len(unsure):,} more")
    elif unsure:
        counts.append(f"possibly {len(unsure):,}")
    if sure_tests:
        counts.append(f"{len(sure_tests):,} in tests")
    if sure_tests and unsure_tests:
        counts.append(f"possibly {len(unsure_tests):,} more there")
    elif unsure_tests:
        counts.append(f"possibly {len(unsure_tests):,} in tests")
    return ", ".join(counts)
