"""Walk the call graph for `graph path`, `around`, `hubs` and `impact`."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache

from callgraph import program as op
from callgraph.explorer import MENTION, Explorer, Graph, Route
from callgraph.languages.component import component_name
from callgraph.links import Link, Links, Node
from callgraph.resolution import POSSIBLE, RESOLVED, Certainty
from gitmem.git.snapshot import Snapshot
from gitmem.graph.impact import Touched
from gitmem.graph.mentions import (
    Mentions,
    Position,
    Sought,
    counting_tests,
    describe_by_file,
    family_of_path,
    worth_listing,
)
from gitmem.graph.report import (
    GraphEdge,
    GraphNode,
    GraphReport,
    Hub,
    HubsReport,
    ImpactReport,
    NamedIn,
    PathReport,
)
from gitmem.graph.targets import in_tests, is_test_case, place_of
from gitmem.index.roles import is_secondary

_CALLERS_OF_A_HUB = 2
# For `impact`: how many values have their readers looked for, and how many calls away they may be.
# Each costs a search of the text, so the nearest are taken.
_MAX_VALUES = 40
_MAX_VALUE_DEPTH = 3
_CALLED_KINDS = ("function", "method", "test", "file", "impl", "module")


def path(links: Links, start: Node, goal: Node) -> PathReport:
    """Find a chain of calls from start to goal. If there is none, tell if one leads back."""
    explorer = Explorer(links, in_tests)
    starts = links.inside(start)
    goals = links.inside(goal)
    graph = explorer.path(starts, goals)
    report, _ = _report(links, graph, [start, goal])
    return PathReport(**report, reverse=not graph and bool(explorer.path(goals, starts)))


def around(links: Links, target: Node, depth: int) -> GraphReport:
    """Find the callers and callees of a node and its members, up to `depth` calls away."""
    roots = set(links.inside(target))
    graph = Explorer(links, in_tests).around(roots, depth)
    unconnected = [root for root in roots if root != target and not graph.degree[root]]
    graph.remove_nodes_from(unconnected)
    report, _ = _report(links, graph, [node for node in graph if node in roots])
    return report


def hubs(links: Links, limit: int) -> HubsReport:
    """Find the nodes with the most callers outside tests, each with its most called callers."""
    explorer = Explorer(links, in_tests)
    whole = explorer.all_callers()
    own_code = [node for node in whole if not (in_tests(node) or is_secondary(node.path))]
    callers: dict[Node, list[Node]] = {}
    file_counts: dict[Node, int] = {}
    for node in own_code or whole:
        callers[node] = [caller for caller in whole[node] if not in_tests(caller)]
        file_counts[node] = len({caller.path for caller in callers[node]})

    def hub_order(node: Node) -> tuple[int, int, str, int]:
        return -len(callers[node]), -file_counts[node], node.path, node.start_line

    def caller_order(node: Node) -> tuple[int, str, int]:
        return -len(callers.get(node, ())), node.path, node.start_line

    called = [node for node in callers if callers[node]]
    top = sorted(called, key=hub_order)[:limit]
    in_top = set(top)
    edges = [(caller, node) for node in top for caller in whole[node] if caller in in_top]
    for node in top:
        for caller in sorted(callers[node], key=caller_order)[:_CALLERS_OF_A_HUB]:
            edges.append((caller, node))
    report, ids = _report(links, explorer.between(dict.fromkeys(edges)), top)
    rows = []
    for node in top:
        count = len(callers[node])
        tests = len(whole[node]) - count
        rows.append(Hub(id=ids[node], callers=count, files=file_counts[node], tests=tests))
    return HubsReport(**report, hubs=rows)


def impact(snapshot: Snapshot, links: Links, touched: Touched, depth: int | None) -> ImpactReport:
    """Find all that reaches the touched nodes within `depth` calls, and which of it is tests."""
    explorer = Explorer(links, in_tests, is_test_case)
    roots = dict.fromkeys(touched.nodes)
    nearby = explorer.reaching(roots, min(depth or _MAX_VALUE_DEPTH, _MAX_VALUE_DEPTH))
    values = [Sought.of_node(node) for node in _values(nearby)]
    starts = [Sought.of_node(node) for node in roots if not is_test_case(node)]
    search = Mentions(snapshot, [*values, *starts, *touched.lost_names])
    graph = explorer.reaching(roots, depth, _links_from_readers(search, links, values))
    report, ids = _report(links, graph, roots)
    tests = {ids[node] for node in graph if is_test_case(node)}

    named_in = []
    for sought in starts:
        uses = _uses_in(graph, links, sought)
        mentions = search.of(sought, links, uses)
        if not tests:
            mentions = counting_tests(mentions)
        named_in += describe_by_file(sought, mentions, has_callers=bool(uses or tests))
    calls_left = [call for removal in touched.removed for call in removal["still_named_by"]]
    shown = {(call["path"], call["line"]) for call in calls_left}
    for sought in touched.lost_names:
        named_in += describe_by_file(sought, search.of(sought, links, shown), has_callers=True)
    if not tests:
        named_in += _mentions_of_callers(snapshot, links, graph, roots)
    return ImpactReport(
        **report,
        tests=[node["id"] for node in report["nodes"] if node["id"] in tests],
        removed=touched.removed,
        other_files=touched.other_files,
        named_in=named_in,
    )


def _mentions_of_callers(
    snapshot: Snapshot, links: Links, graph: Graph, roots: Collection[Node]
) -> list[NamedIn]:
    """Find where the graph loses track of what it reached, since a test may come that way."""
    # One of each name, or a thousand methods called `new` would each go through all its lines.
    by_word: dict[str, Sought] = {}
    for node in graph:
        if node not in roots and (node.kind != "file" or component_name(node.path)):
            sought = Sought.of_node(node)
            by_word.setdefault(sought.word, sought)
    search = Mentions(snapshot, by_word.values())
    named_in = []
    for sought in by_word.values():
        mentions = search.of(sought, links, _uses_in(graph, links, sought))
        likely = worth_listing(mentions, has_callers=True)
        named_in += describe_by_file(sought, likely, has_callers=True)
    return named_in


def _uses_in(graph: Graph, links: Links, sought: Sought) -> set[Position]:
    """Find the lines on which a node that was reached uses this one."""
    assert sought.node is not None
    uses = [link for link in links.callers(sought.node) if link.caller in graph]
    for _, _, edge in graph.in_edges(sought.node, data=True):
        uses += edge["links"]
    return {(link.caller.path, link.line) for link in uses}


def _values(graph: Graph) -> list[Node]:
    """List the nearest nodes that are read and not called, one for each name."""
    values = []
    for node, data in graph.nodes(data=True):
        is_value = node.flags & op.PROPERTY or node.kind not in _CALLED_KINDS
        if is_value and not data["route"].guesses:
            values.append(node)
    nearest_by_name = {node.name: node for node in reversed(values[:_MAX_VALUES])}
    return list(nearest_by_name.values())


def _links_from_readers(
    search: Mentions, links: Links, values: list[Sought]
) -> dict[Node, list[Link]]:
    """Make a link of each line that names a value, since reading one leaves no edge."""

    def innermost_node(path: str, line: int) -> Node:
        top_level, *symbols = links.in_file(path)
        for node in reversed(symbols):
            if node.first_line <= line <= node.end_line:
                return node
        return top_level

    readers = {}
    for value in values:
        assert value.node is not None
        readers[value.node] = [
            Link(innermost_node(path, line), value.node, line, POSSIBLE, MENTION)
            for path, line, _, _ in worth_listing(search.of(value, links), has_callers=True)
            if links.has_file(path) and family_of_path(path) == value.node.family
        ]
    return readers


def _report(
    links: Links, graph: Graph, roots: Collection[Node]
) -> tuple[GraphReport, dict[Node, str]]:
    """Describe a graph, the nearest nodes first. Also returns the id that each node got."""
    ids = _unique_targets(links, {*graph, *roots})
    routes: dict[Node, Route | None] = {node: graph.nodes[node].get("route") for node in graph}

    def order(node: Node) -> tuple[Route, bool, str, int, int]:
        return routes[node] or Route(), in_tests(node), node.path, node.start_line, node.id

    nodes = sorted(graph, key=order)
    position = {node: number for number, node in enumerate(nodes)}
    edges = []
    for caller in nodes:
        for callee in sorted(graph.successors(caller), key=lambda node: position[node]):
            edges.append(_edge(ids[caller], ids[callee], graph.edges[caller, callee]["links"]))
    report = GraphReport(
        roots=[ids[root] for root in roots],
        nodes=[_node(node, ids[node], routes[node]) for node in nodes],
        edges=edges,
        unread_files=[],
    )
    return report, ids


def _unique_targets(links: Links, nodes: Iterable[Node]) -> dict[Node, str]:
    """Give each node a TARGET that names it alone."""

    @cache
    def name_counts(path: str) -> Counter[str]:
        return Counter(node.qualified for node in links.in_file(path))

    targets: dict[Node, str] = {}
    uses: Counter[str] = Counter()
    for node in sorted(nodes, key=lambda node: node.id):
        if name_counts(node.path)[node.qualified] == 1 and " " not in node.qualified:
            target = f"{node.path}:{node.qualified}".rstrip(":")
        else:
            target = f"{node.path}:{node.start_line}"
        uses[target] += 1
        if uses[target] > 1:  # several on one line get a column, which a TARGET may have
            target = f"{target}:{uses[target]}"
        targets[node] = target
    return targets


def _node(node: Node, target: str, route: Route | None) -> GraphNode:
    distance = None
    certainty: Certainty = RESOLVED
    if route is not None:
        distance = route.distance
        if route.is_unsure:
            certainty = POSSIBLE
    return GraphNode(
        id=target,
        **place_of(node),
        kind=node.kind,
        test=in_tests(node),
        distance=distance,
        certainty=certainty,
    )


def _edge(caller: str, callee: str, calls: list[Link]) -> GraphEdge:
    """Describe all calls between two nodes by the surest of them."""
    surest = min(calls, key=Route().then)
    lines = sorted({link.line for link in calls if link.certainty == surest.certainty})
    return GraphEdge(
        caller=caller, callee=callee, certainty=surest.certainty, via=surest.via, lines=lines
    )
