"""The screens of `graph path`, `around`, `hubs` and `impact`.

Every card here takes `everything`, so that the command line can call them alike.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.cards import mentions
from gitmem.cards.budget import Listing
from gitmem.cards.callers import MAX_NAME, Priorities, lay_out_listings, place
from gitmem.cards.card import Row, Section, Span, and_more, counted, tag
from gitmem.graph.report import (
    GraphEdge,
    GraphNode,
    GraphReport,
    HubsReport,
    ImpactReport,
    PathReport,
)
from gitmem.graph.unread import describe_unread
from gitmem.text import clip

_TESTS_A_FILE = 3
_MAX_CALL_LINES = 4
_MAX_STILL_NAMED = 3
_DOUBTS = {
    "name": "possibly, by name alone",
    "passed": "passed on, not called",
    "fixture": "as a fixture",
    "set-up": "through its set-up",
    "encloses": "defined inside",
    "implicit": "makes such an object",
    "mention": "named, not called",
}


class _Branch(NamedTuple):
    """A step away from the roots of a tree: the function reached, and the call that leads there."""

    node: GraphNode
    edge: GraphEdge


def _name_and_place(node: GraphNode, line: int | None = None) -> list[Span]:
    return [Span(clip(node["symbol"], MAX_NAME), "bold"), place(node["path"], line or node["line"])]


def _doubt(edge: GraphEdge) -> Span:
    if edge["certainty"] == "resolved":
        return Span("")
    via = edge["via"]
    return tag(_DOUBTS.get(via, f"possibly, {via}"), "warning")


def _nodes_by_id(report: GraphReport) -> dict[str, GraphNode]:
    return {node["id"]: node for node in report["nodes"]}


def _edges_by_caller(report: GraphReport) -> dict[str, GraphEdge]:
    return {edge["caller"]: edge for edge in report["edges"]}


def _unread_rows(report: GraphReport) -> list[Row]:
    if not report["unread_files"]:
        return []
    cause = describe_unread(report["unread_files"])
    return [Row(Span(f"This may be incomplete: {cause}. `gitmem doctor` says why.", "warning"))]


def path_card(report: PathReport, *, everything: bool = False) -> Iterator[Row]:
    yield from _unread_rows(report)
    if not report["nodes"]:
        start, goal = report["roots"]
        text = f"No chain of calls from {start} to {goal} was found."
        if report["reverse"]:
            text += " There is one the other way."
        yield Row(Span(text, "warning"))
    edges = _edges_by_caller(report)
    for node in report["nodes"]:
        yield Row(*_name_and_place(node))
        if edge := edges.get(node["id"]):
            lines = edge["lines"] if everything else edge["lines"][:_MAX_CALL_LINES]
            text = f"↓ line {', '.join(map(str, lines))}"
            if edge["certainty"] == "resolved":
                text += f"  {edge['via']}"
            yield Row(Span(text, "dim"), _doubt(edge), indent=2)


def around_card(report: GraphReport, *, everything: bool = False) -> list[Row]:
    nodes = _nodes_by_id(report)
    roots = [nodes[root] for root in report["roots"]]
    outermost = min(roots, key=lambda node: (node["line"], node["kind"] != "file"))
    heading = [Row(*_name_and_place(outermost)), *_unread_rows(report)]
    if not report["edges"]:
        advice = "`gitmem callers` lists the lines that name it."
        heading.append(Row(f"No call to or from it could be resolved. {advice}"))
    parts: list[Section | Listing] = [
        Section("", heading),
        _tree("CALLED BY", report, upwards=True),
        _tree("CALLS", report, upwards=False),
    ]
    return lay_out_listings(parts, everything=everything)


def _tree(title: str, report: GraphReport, *, upwards: bool) -> Listing:
    """Draw the callers, or the callees, as an indented tree. Deep rows and tests are kept last."""
    listing = Listing(title, "function")
    children = _spanning_tree(report, upwards=upwards)

    def add_rows(branches: Sequence[_Branch], parent: Row | None) -> None:
        for number, (node, edge) in enumerate(branches):
            indent, priority = 2, 1.0 + number
            if parent:
                indent, priority = parent.indent + 2, parent.priority + 4 + 2 * number
            if node["test"]:
                priority += 6
            line = edge["lines"][0] if upwards else None
            spans = [*_name_and_place(node, line), _doubt(edge)]
            row = listing.add(Row(*spans, indent=indent, priority=priority, parent=parent))
            add_rows(children.get(node["id"], ()), row)

    add_rows([branch for root in report["roots"] for branch in children.get(root, ())], None)
    return listing


def _spanning_tree(report: GraphReport, *, upwards: bool) -> dict[str, list[_Branch]]:
    """Return each function's children. A function stands once, as near the roots as it can."""
    nodes = _nodes_by_id(report)
    onward: dict[str, list[_Branch]] = {}
    for edge in sorted(report["edges"], key=lambda edge: edge["certainty"] != "resolved"):
        near, far = edge["caller"], edge["callee"]
        if upwards:
            near, far = far, near
        onward.setdefault(near, []).append(_Branch(nodes[far], edge))

    children: dict[str, list[_Branch]] = {}
    level = report["roots"]
    seen = set(level)
    depth = max((node["distance"] or 0 for node in report["nodes"]), default=0)
    for _ in range(depth):
        for near in level:
            unseen = [branch for branch in onward.get(near, ()) if branch.node["id"] not in seen]
            children[near] = sorted(unseen, key=lambda branch: branch.node["test"])
            seen.update(branch.node["id"] for branch in unseen)
        level = [branch.node["id"] for near in level for branch in children[near]]
    return children


def hubs_card(report: HubsReport, *, everything: bool = False) -> Iterator[Row]:
    yield from _unread_rows(report)
    if not report["hubs"]:
        yield Row("No resolved calls were found outside tests.")
        return
    nodes = _nodes_by_id(report)
    yield Row(Span("callers  files  tests", "dim"))
    for hub in report["hubs"]:
        counts = f"{hub['callers']:>7,}{hub['files']:>7,}{hub['tests']:>7,}  "
        yield Row(counts, *_name_and_place(nodes[hub["id"]]), wraps=False)


def impact_card(report: ImpactReport, *, everything: bool = False) -> list[Row]:
    nodes = _nodes_by_id(report)
    root_ids = set(report["roots"])
    test_ids = set(report["tests"])
    reached = [node for node in report["nodes"] if node["id"] not in root_ids and not node["test"]]
    tests = [node for node in report["nodes"] if node["id"] in test_ids]

    start = Listing("STARTING FROM", "symbol")
    for number, root in enumerate(report["roots"]):
        start.add(Row(*_name_and_place(nodes[root]), indent=2, priority=0.5 + 3 * number))
    other_files = Listing("ALSO CHANGED, BUT NOT FOLLOWED", "file")
    for number, path in enumerate(report["other_files"]):
        other_files.add(Row(Span(path, "path"), indent=2, priority=3 + 4 * number))

    closing = _unread_rows(report)
    if not (root_ids or report["removed"] or report["other_files"]):
        closing.append(Row("No code has changed."))
    elif root_ids and not tests and mentions.may_use(report["named_in"]):
        doubt = "A test may reach it through the lines that name it or its callers"
        closing.append(Row(Span(f"{doubt}, which were not followed.", "warning")))
    elif root_ids and not (tests or report["unread_files"]):
        what = "No test was" if reached else "Neither a test nor other code was"
        doubt = "Calls by a library, by the language or by a computed name are not seen."
        closing.append(Row(Span(f"{what} found to reach it. {doubt}", "warning")))
    closing += mentions.other_line_rows(report["named_in"], everything=everything)

    parts: list[Section | Listing] = [
        start,
        _removed(report),
        _reached("REACHED FROM", report, _only(reached, "resolved"), Priorities(1, 1.2)),
        _reached("POSSIBLY FROM", report, _only(reached, "possible"), Priorities(4, 4)),
        _tests("TESTS", _only(tests, "resolved"), Priorities(1, 2), everything),
        _tests("POSSIBLY THESE TESTS", _only(tests, "possible"), Priorities(4, 5), everything),
        _named_in(report, everything),
        other_files,
        Section("", closing),
    ]
    return lay_out_listings(parts, everything=everything)


def _named_in(report: ImpactReport, everything: bool) -> Listing:
    """List the lines that may use a symbol in a way that the graph does not show."""
    files = mentions.may_use(report["named_in"])
    count = counted(sum(len(file["lines"]) for file in files), "line")
    listing = Listing(f"ALSO NAMED IN, BUT NOT FOLLOWED ({count})", "line")
    for number, file in enumerate(files):
        spans = mentions.file_spans(file, everything=everything)
        name = tag(f"→ {clip(file['symbol'], MAX_NAME)}")
        listing.add(Row(*spans, name, indent=2, priority=2 + 3 * number), count=len(file["lines"]))
    return listing


def _only(nodes: list[GraphNode], certainty: str) -> list[GraphNode]:
    return [node for node in nodes if node["certainty"] == certainty]


def _removed(report: ImpactReport) -> Listing:
    """List the symbols that a change removed, starting with those that are still called."""
    listing = Listing("REMOVED", "symbol")
    symbols = sorted(report["removed"], key=lambda symbol: not symbol["still_named_by"])
    for number, symbol in enumerate(symbols):
        sites = symbol["still_named_by"]
        spans = [Span(clip(symbol["symbol"], MAX_NAME), "bold"), tag(symbol["path"], "path")]
        priority = 0.7 + 3 * number
        if sites:
            calls = counted(len(sites), "call")
            spans.append(tag(f"{calls} of this name now unresolved", "warning"))
        else:
            priority += 8
        head = listing.add(Row(*spans, indent=2, priority=priority))
        for site in sites[:_MAX_STILL_NAMED]:
            where = place(site["path"], site["line"])
            listing.add(Row(site["symbol"], where, indent=4, parent=head), count=0)
    return listing


def _reached(
    title: str, report: ImpactReport, nodes: list[GraphNode], priorities: Priorities
) -> Listing:
    """List the functions that reach the change, each with its distance and its next step."""
    files = counted(len({node["path"] for node in nodes}), "file")
    listing = Listing(f"{title} ({counted(len(nodes), 'function')} in {files})", "function")
    edges = _edges_by_caller(report)
    by_id = _nodes_by_id(report)
    for number, node in enumerate(nodes):
        edge = edges[node["id"]]
        spans = [Span(f"{node['distance']} ", "dim"), *_name_and_place(node, edge["lines"][0])]
        calls_the_only_root = node["distance"] == 1 and len(report["roots"]) == 1
        if not calls_the_only_root:
            spans.append(tag(f"→ {clip(by_id[edge['callee']]['symbol'], MAX_NAME)}"))
        listing.add(Row(*spans, _doubt(edge), indent=2, priority=priorities.of(number)))
    return listing


def _tests(title: str, tests: list[GraphNode], priorities: Priorities, everything: bool) -> Listing:
    """List tests by file, the nearest first."""
    names_by_file: dict[str, list[str]] = {}
    for test in tests:
        names_by_file.setdefault(test["path"], []).append(clip(test["symbol"], MAX_NAME))
    listing = Listing(f"{title} ({len(tests):,} in {counted(len(names_by_file), 'file')})", "test")
    for number, (path, names) in enumerate(names_by_file.items()):
        shown = names if everything else names[:_TESTS_A_FILE]
        row = Row(
            Span(path, "path"),
            f"  {', '.join(shown)}",
            Span(and_more(len(names) - len(shown)), "dim"),
            indent=2,
            priority=priorities.of(number),
        )
        listing.add(row, count=len(names))
    return listing
