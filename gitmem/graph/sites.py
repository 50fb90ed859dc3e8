"""Put call sites in order, and describe them."""

from collections import Counter
from collections.abc import Collection
from functools import cache

from callgraph.links import NAME_ALONE, Link, Node
from callgraph.resolution import RESOLVED
from gitmem.graph.report import Caller
from gitmem.graph.targets import in_tests, name_of
from gitmem.index.roles import is_secondary


def rank_links(calls: Collection[Link], *, by_callee: bool = False) -> list[Link]:
    """Sort calls: the surest first, then the product's own code, then the node with most calls.

    The node that counts is the caller, or with `by_callee` the callee. Only these calls have a say,
    so the order is the same however much of the graph is built.
    """

    def node_of(link: Link) -> Node:
        return link.callee if by_callee else link.caller

    counts = Counter(map(node_of, calls))

    @cache
    def importance(node: Node) -> tuple[bool, bool, int]:
        return in_tests(node), is_secondary(node.path), -counts[node]

    def order(link: Link) -> tuple[object, ...]:
        node = node_of(link)
        return (
            link.certainty != RESOLVED,
            link.via == NAME_ALONE,
            importance(node),
            link.caller.path,
            link.line,
            node.path,
            node.start_line,
        )

    return sorted(calls, key=order)


def caller_of(link: Link) -> Caller:
    return Caller(
        symbol=name_of(link.caller),
        path=link.caller.path,
        line=link.line,
        certainty=link.certainty,
        via=link.via,
        test=in_tests(link.caller),
    )
