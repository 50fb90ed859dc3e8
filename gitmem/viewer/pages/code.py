"""The page of a symbol or a file: its source with reasons, memories, calls and timeline."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from gitmem.api import GitmemError
from gitmem.api.browse.diffs import compare_change, dedent_lines
from gitmem.api.browse.project import NotFound
from gitmem.api.browse.source import File, Symbol, is_product_code
from gitmem.api.reports import CalleesReport, CallersReport, ChangeReport, Reason, WhyReport
from gitmem.cards.mentions import others
from gitmem.viewer.addresses import Address
from gitmem.viewer.context import Page, PageContext
from gitmem.viewer.diffs import Diff, render_diff
from gitmem.viewer.drawing import Neighbour, draw
from gitmem.viewer.highlight import as_html, colour_lines
from gitmem.viewer.margin import Run, annotate
from gitmem.viewer.pages.paging import make_pager, page_slice

_CHANGES_A_PAGE = 50
# Each diff costs two parses, so only the leading ones come with the page.
_OPEN_DIFFS = 3
_STATIC_DIFFS = 5
# A longer one starts folded.
_SHORT_DIFF = 40
_MAX_SITES = 200
_MAX_MENTIONS = 6
# What the template shows only where a page gives it.
_OPTIONAL_VALUES = (
    "runs",
    "outline",
    "parent",
    "namesakes",
    "calls",
    "calls_problem",
    "missing_line",
)


class TimelineEntry(NamedTuple):
    change: ChangeReport
    # None if it is fetched when asked for.
    diff: Diff | None = None
    is_open: bool = False


def symbol_page(context: PageContext, address: Address, file: File, symbol: Symbol) -> Page:
    target = file.target(symbol)
    report = context.reader.why(target)
    if "change" in address.query:
        return _change_page(context, address, report)
    values = _history_values(context, address, report, file.names[symbol])
    callees = None
    if file.has_calls:
        try:
            callers = context.api.callers(target)
            callees = context.api.callees(target)
        except GitmemError as error:  # the rest of the page is still of use
            values["calls_problem"] = str(error)
        else:
            values["calls"] = _call_values(context, report, callers, callees)
    values["runs"] = _runs(context, file, report, _source_html(context, file, symbol, callees))
    values["outline"] = _outline(context, file, file.members(symbol))
    values["namesakes"] = _outline(context, file, file.namesakes(symbol))
    if parent := file.parent(symbol):
        values["parent"] = _outline(context, file, [parent])
    return Page("code", values)


def file_page(
    context: PageContext, address: Address, file: File, missing_line: int | None = None
) -> Page:
    """Make a file's page. `missing_line` is one that was asked for, and that the file lacks."""
    report = context.reader.why(file.path)
    if "change" in address.query:
        return _change_page(context, address, report)
    values = _history_values(context, address, report, name="")
    values["runs"] = _runs(context, file, report, _source_html(context, file))
    values["outline"] = _contents(context, file)
    values["missing_line"] = missing_line
    return Page("code", values, 200 if missing_line is None else 404)


def bare_file_page(context: PageContext, file: File) -> Page:
    """Make a file's page without its history, which a static copy may have no time for."""
    lines = list(_source_html(context, file).items())
    values = {"file": file, "runs": [Run(lines)], "outline": _contents(context, file)}
    return Page("bare_file", values)


def removed_page(context: PageContext, address: Address, report: WhyReport) -> Page:
    """Make the page of a symbol or a file that no longer exists."""
    if "change" in address.query:
        return _change_page(context, address, report)
    name = report["symbol"]["name"] if _is_symbol(report) else ""
    return Page("code", _history_values(context, address, report, name))


def _changes_by_commit(report: WhyReport) -> dict[str, ChangeReport]:
    """Return the target's own changes, newest first, and then those that it inherited."""
    return {change["commit"]: change for change in [*report["history"], *report["inherited"]]}


def _best_first(changes: Iterable[ChangeReport]) -> list[str]:
    """List the commits that `why` ranks, in its order."""
    ranks = {change["commit"]: change["rank"] for change in changes if change["rank"]}
    return sorted(ranks, key=ranks.__getitem__)


def _is_symbol(report: WhyReport) -> bool:
    return report["symbol"]["kind"] not in ("file", "lines")


def _change_page(context: PageContext, address: Address, report: WhyReport) -> Page:
    change = _changes_by_commit(report).get(address.query["change"])
    if change is None:
        raise NotFound(f"that commit is not in the history of {report['symbol']['name']}")
    comparison = compare_change(context.source, change, is_symbol=_is_symbol(report))
    address_of_row = partial(context.links.target, address.subject, change=change["commit"])
    values = {
        "name": report["symbol"]["name"],
        "back": context.links.target(address.subject),
        "oid": change["commit"],
        "commit": change,
        "diff": render_diff(comparison, address_of_row, address.row),
    }
    return Page("change", values)


def _history_values(
    context: PageContext, address: Address, report: WhyReport, name: str
) -> dict[str, Any]:
    """Gather what every such page shows. `name` is the symbol's, or empty for a file."""
    path = report["symbol"]["path"]
    changes = _changes_by_commit(report)
    shown = list(changes.values())[page_slice(address.page, _CHANGES_A_PAGE)]
    return {
        **dict.fromkeys(_OPTIONAL_VALUES),
        "report": report,
        "name": name,
        "is_file_here": path in context.source.paths,
        "changes": changes,
        "entries": _timeline(context, shown, path, name),
        "on_page": {change["commit"] for change in shown},
        "pager": make_pager(
            address.page,
            _CHANGES_A_PAGE,
            len(changes),
            lambda number: f"{context.links.why(path, name, page=number)}#history",
        ),
        "mentions": [Reason(quote["text"], quote) for quote in report["mentions"][:_MAX_MENTIONS]],
        "memories": report["memories"],
        "more_memories": report["more_memories"],
    }


def _timeline(
    context: PageContext, changes: list[ChangeReport], path: str, name: str
) -> list[TimelineEntry]:
    if not (name and context.edition.shows_removed_code):
        return [TimelineEntry(change) for change in changes]
    best_first = _best_first(changes)
    with_diff = best_first[: _STATIC_DIFFS if context.edition.is_static else _OPEN_DIFFS]
    entries = []
    for change in changes:
        if change["commit"] not in with_diff:
            entries.append(TimelineEntry(change))
            continue
        comparison = compare_change(context.source, change, is_symbol=True)
        diff = render_diff(
            comparison, partial(context.links.why, path, name, change=change["commit"])
        )
        is_short = 0 < len(diff.rows) <= _SHORT_DIFF
        is_open = is_short and change["commit"] in best_first[:_OPEN_DIFFS]
        entries.append(TimelineEntry(change, diff, is_open))
    return entries


def _source_html(
    context: PageContext,
    file: File,
    symbol: Symbol | None = None,
    callees: CalleesReport | None = None,
) -> dict[int, Markup]:
    """Colour the lines of a symbol, or of the whole file, and return them by their numbers."""
    first_line, lines = 1, file.lines
    if symbol:
        first_line = symbol.first_line
        lines = dedent_lines(file.lines[first_line - 1 : symbol.end_line])
    links = _name_links(context, file, symbol, callees)
    numbered = enumerate(colour_lines(lines, file.path), first_line)
    return {number: as_html(line, links=links.get(number)) for number, line in numbered}


def _name_links(
    context: PageContext, file: File, symbol: Symbol | None, callees: CalleesReport | None
) -> dict[int, dict[str, str]]:
    """For each line, link a name to what it defines, or to what it surely calls."""
    links: dict[int, dict[str, str]] = defaultdict(dict)
    for site in callees["callees"] if callees else ():
        if site["certainty"] != "resolved" or site["path"] != file.path:
            continue
        callee = site["definition"]
        if url := context.address_of(callee["path"], callee["line"], callee["symbol"], jump=False):
            own_name = site["symbol"].rpartition(".")[2]
            links[site["line"]][own_name] = url
    for defined in file.definitions():
        if defined != symbol:
            url = context.links.why(file.path, file.names[defined])
            links[file.line_of_name(defined)][defined.name] = url
    return links


def _runs(
    context: PageContext, file: File, report: WhyReport, html: dict[int, Markup]
) -> list[Run]:
    """Put `blame` beside the lines in `html`."""
    if not html:
        return []
    lines = [f"{min(html)},{max(html)}"] if len(html) < len(file.lines) else []
    blamed = context.api.blame(file.path, lines=lines)["runs"]
    return annotate(blamed, html, _best_first(_changes_by_commit(report).values()))


def _outline(
    context: PageContext, file: File, symbols: Iterable[Symbol]
) -> list[dict[str, object]]:
    return [
        {
            "symbol": symbol,
            "name": symbol.name,
            "url": context.links.why(file.path, file.names[symbol]),
        }
        for symbol in symbols
    ]


def _contents(context: PageContext, file: File) -> list[dict[str, object]]:
    """List a doc's headings, or a source file's outermost symbols."""
    if not file.sections:
        return _outline(context, file, file.outermost())
    return [
        {"name": section.title.rpartition(" > ")[2], "url": context.links.show(section.id)}
        for section in file.headed_sections()
    ]


def _call_values(
    context: PageContext, report: WhyReport, callers: CallersReport, callees: CalleesReport
) -> dict[str, Any]:
    def neighbour(site: Any, place: Any) -> Neighbour:
        return Neighbour(
            place["symbol"],
            place["path"],
            context.address_of(place["path"], place["line"], place["symbol"], jump=False),
            site["certainty"],
            is_test=site["test"],
            is_product=is_product_code(place["path"]) and not site["test"],
        )

    def may_show(path: str) -> bool:
        """A static copy is published, so it only counts the lines of files that it leaves out."""
        return not (context.edition.is_static and context.source.file(path).skipped)

    inward = callers["callers"] + callers["references"]
    outward = callees["callees"] + callees["references"]
    mentions = callers["unread"] + callers["mentions"]
    other_files = others(callers["named_in"])
    symbol = report["symbol"]
    return {
        "inward": inward[:_MAX_SITES],
        "outward": outward[:_MAX_SITES],
        "inward_count": len(inward),
        "outward_count": len(outward),
        "related": callers["related"][:_MAX_SITES],
        "mentions": [each for each in mentions[:_MAX_SITES] if may_show(each["path"])],
        "mention_count": len(mentions),
        "other_lines": [each for each in other_files[:_MAX_SITES] if may_show(each["path"])],
        "other_file_count": len(other_files),
        "drawing": draw(
            Neighbour(symbol["name"], symbol["path"], None, "resolved"),
            [neighbour(site, site) for site in inward[:_MAX_SITES]],
            [neighbour(site, site["definition"]) for site in outward[:_MAX_SITES]],
        ),
    }
