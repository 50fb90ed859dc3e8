"""Search a stored graph over many links, loading into networkx only the part that is needed."""

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from callgraph import program as op
from callgraph.links import NAME_ALONE, Link, Links, Node, Unclaimed
from callgraph.resolution import POSSIBLE, RESOLVED
from callgraph.set_up import links_from_tests

if TYPE_CHECKING:
    Graph = nx.DiGraph[Node]
else:
    Graph = nx.DiGraph

# The `via` of links that are no calls.
ENCLOSES = "encloses"  # a function holds another
MENTION = "mention"  # a function reads a name
IMPLICIT = "implicit"  # a function makes an object, whose special methods the language calls

_CALLED_BY_NAME = op.CONSTRUCTOR | op.FILE_PRIVATE
_GUESSES = (NAME_ALONE, MENTION)
# Each guess multiplies the chance of being wrong, and a few would connect everything.
_MAX_GUESSES = 1


class Route(NamedTuple):
    """How a node is reached. A surer route is better than a shorter one, and sorts first."""

    guesses: int = 0
    is_unsure: bool = False
    distance: int = 0

    def then(self, link: Link) -> "Route":
        """Extend the route by one link."""
        guesses = self.guesses
        if link.via in _GUESSES:
            guesses += 1
        is_unsure = self.is_unsure or link.certainty != RESOLVED
        return Route(guesses, is_unsure, self.distance + 1)


# Gives the links by which a search goes on from a node that it has reached.
Steps = Callable[[Node, Route], list[Link]]


class Explorer:
    """Builds graphs that have a `route` on each node, and the `links` behind each edge."""

    def __init__(
        self,
        links: Links,
        is_test: Callable[[Node], bool] = lambda _: False,
        is_test_case: Callable[[Node], bool] | None = None,
    ) -> None:
        """Given `is_test_case`, a search for callers goes on from set-up code to its tests."""
        self._links = links
        self._is_test_case = is_test_case
        self._is_test = cache(is_test)
        self._outgoing = cache(self._links_from)

    def reaching(
        self,
        roots: Collection[Node],
        depth: int | None = None,
        more: Mapping[Node, Sequence[Link]] | None = None,
    ) -> Graph:
        """Find all that leads to the roots, each by its best route. `more` adds links to nodes."""
        extra = {node: self._plausible(links) for node, links in (more or {}).items()}
        to_callers = self._steps_to_callers()

        def steps(node: Node, route: Route) -> list[Link]:
            return to_callers(node, route) + extra.get(node, [])

        return _search(roots, steps, depth)

    def path(self, starts: Collection[Node], goals: Collection[Node]) -> Graph:
        """Find the surest way, and of those the shortest. The graph is empty if there is none."""
        ends = set(goals) - set(starts)
        if not ends:
            ends = set(goals)
        tree = _search(starts, self._steps_to_callees, None, until=ends)
        for goal in ends & set(tree):
            return tree.subgraph({goal, *nx.ancestors(tree, goal)})
        return Graph()

    def around(self, roots: Collection[Node], depth: int) -> Graph:
        """Find callers' callers and callees' callees, with every link among them."""
        callers = _search(roots, _guessing_only_at(roots, self._steps_to_callers()), depth)
        callees = _search(roots, _guessing_only_at(roots, self._steps_to_callees), depth)
        graph: Graph = nx.compose(callers, callees)
        for node in graph:
            routes = [side.nodes[node]["route"] for side in (callers, callees) if node in side]
            graph.nodes[node]["route"] = min(routes)
        for node in list(graph):
            linked = set(graph.successors(node))
            for link in self._outgoing(node):
                if link.callee in graph and link.callee not in linked and link.via != NAME_ALONE:
                    _add_link(graph, link)
        return graph

    def all_callers(self) -> dict[Node, list[Node]]:
        """Map each node at either end of a resolved call to the others that call it."""
        nodes = {node.id: node for node in self._links.everything()}
        callers: dict[int, list[Node]] = {}
        for caller, callee in self._links.resolved_pairs():
            if caller != callee and callee in nodes:
                callers.setdefault(caller, [])
                callers.setdefault(callee, []).append(nodes[caller])
        return {nodes[unit]: own for unit, own in callers.items()}

    def between(self, pairs: Iterable[tuple[Node, Node]]) -> Graph:
        """Load the links from the first of each pair to the second."""
        graph = Graph()
        for caller, callee in pairs:
            for link in self._outgoing(caller):
                if link.callee == callee:
                    _add_link(graph, link)
        return graph

    def _steps_to_callees(self, node: Node, _route: Route) -> list[Link]:
        return self._outgoing(node)

    def _steps_to_callers(self) -> Steps:
        """Make the steps for one search.

        An unsure call goes only to the first node that could be its target, which has the best
        route to offer it. Tests and the product claim separately.
        """
        unclaimed: dict[bool, Unclaimed] = {False: {}, True: {}}

        def steps(node: Node, route: Route) -> list[Link]:
            return self._links_to(node, route, unclaimed[self._is_test(node)])

        return steps

    def _links_from(self, node: Node) -> list[Link]:
        return self._plausible(self._links.callees(node))

    def _links_to(self, node: Node, route: Route, unclaimed: Unclaimed) -> list[Link]:
        may_guess = route.guesses < _MAX_GUESSES
        links = self._plausible(self._links.callers(node, by_name=may_guess, unclaimed=unclaimed))
        if _is_special_method(node) and not route.is_unsure:
            links += self._implicit_links_to(node)
        # Nothing may call an inner function by name, but it runs only if the outer one does.
        if node.flags & op.LOCAL:
            outer = self._links.around(node)
            if outer and all(link.caller != outer for link in links):
                links.append(Link(outer, node, node.start_line, POSSIBLE, ENCLOSES))
        if self._is_test_case and self._is_test(node):
            links += links_from_tests(self._links, node, self._is_test_case)
        return links

    def _implicit_links_to(self, method: Node) -> list[Link]:
        """Link a special method to all that make an object of its class."""
        owner = self._links.node(method.owner)
        if owner is None:
            return []
        constructions = self._links.callers(owner, by_name=False)
        return [Link(link.caller, method, link.line, POSSIBLE, IMPLICIT) for link in constructions]

    def _plausible(self, links: Iterable[Link]) -> list[Link]:
        """Drop the guesses that the product calls its tests' helpers."""
        return [
            link
            for link in links
            if link.via not in _GUESSES
            or self._is_test(link.caller)
            or not self._is_test(link.callee)
        ]


def _is_special_method(node: Node) -> bool:
    """Tell whether the language calls a method without its name being written."""
    return node.name.startswith(("__", "operator")) and not node.flags & _CALLED_BY_NAME


def _guessing_only_at(roots: Collection[Node], steps: Steps) -> Steps:
    """Make steps that follow a call by its name alone only from the roots."""

    def fewer_steps(node: Node, route: Route) -> list[Link]:
        links = steps(node, route)
        if node in roots:
            return links
        return [link for link in links if link.via != NAME_ALONE]

    return fewer_steps


def _add_link(graph: Graph, link: Link) -> None:
    graph.add_edge(link.caller, link.callee)
    edge = graph.edges[link.caller, link.callee]
    edge.setdefault("links", []).append(link)


def _search(
    roots: Collection[Node],
    steps: Steps,
    depth: int | None,
    until: Collection[Node] = (),
) -> Graph:
    """Build a tree of best routes by Dijkstra's search, loading a node's links on reaching it."""
    graph = Graph()
    best = dict.fromkeys(roots, Route())
    # The path and the line only break ties. The links are those that lead to the node.
    waiting: list[tuple[Route, str, int, Node, list[Link]]] = [
        (Route(), root.path, root.start_line, root, []) for root in best
    ]
    heapq.heapify(waiting)
    while waiting:
        route, _, _, node, links_here = heapq.heappop(waiting)
        if node in graph:
            continue
        graph.add_node(node, route=route)
        for link in links_here:
            _add_link(graph, link)
        if node in until:
            break
        if route.distance == depth:
            continue
        for other, links in _by_neighbour(node, steps(node, route)).items():
            onward = min(map(route.then, links))
            if onward.guesses > _MAX_GUESSES:
                continue
            if other not in best or onward < best[other]:
                best[other] = onward
                heapq.heappush(waiting, (onward, other.path, other.start_line, other, links))
    return graph


def _by_neighbour(node: Node, links: list[Link]) -> dict[Node, list[Link]]:
    """Group a node's links by their other end."""
    groups: dict[Node, list[Link]] = {}
    for link in links:
        other = link.caller if link.callee == node else link.callee
        groups.setdefault(other, []).append(link)
    return groups
