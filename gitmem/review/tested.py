"""Find the tests nearest to what changes: those that call it, or else those of its callers."""

from typing import NamedTuple

from callgraph.links import Link, Links, Node
from callgraph.resolution import POSSIBLE, REFERENCE, RESOLVED, Certainty
from callgraph.symbols import CALLABLE_KINDS
from gitmem.graph.targets import in_tests, is_test_case, name_of, node_at
from gitmem.graph.uses import UseFinder, Wanted
from gitmem.index.roles import is_secondary
from gitmem.review.report import AffectedTest

_MAX_DISTANCE = 4
# How many untested callers are followed at each distance.
_MAX_FOLLOWED = 12


class _Pending(NamedTuple):
    """Where a caller that is yet to be followed starts, and the changed symbol that it leads to."""

    line: int
    reaches: str
    certainty: Certainty


class NearestTests:
    """Searches outwards from changed symbols, one call at a time, until it meets tests."""

    def __init__(self, graph: UseFinder) -> None:
        self._graph = graph
        self._tests: dict[tuple[str, str], AffectedTest] = {}
        # The changed symbols for which tests have been found.
        self._tested: set[str] = set()
        self._distance = 1
        self._seen: set[Wanted] = set()
        self._pending: dict[Wanted, _Pending] = {}

    def add_calls(
        self,
        links: Links,
        calls: list[Link],
        reaches: str,
        language: str,
        so_far: Certainty = RESOLVED,
    ) -> None:
        """Note the tests among calls that lead to `reaches`, or else queue the callers.

        `so_far` is the certainty of the way from what they call to `reaches`.
        """

        def certainty(link: Link) -> Certainty:
            return so_far if link.certainty == RESOLVED else POSSIBLE

        # Of several ways from one caller, the first is kept.
        calls = sorted(calls, key=lambda link: link.certainty != RESOLVED)
        tests = [(test, link) for link in calls if (test := _test_around(links, link.caller))]
        if not tests:
            tests = [(link.caller, link) for link in calls if _sets_up_tests(links, link.caller)]
        if tests:
            self._tested.add(reaches)
            for test, link in tests:
                self._add_test(test, reaches, certainty(link))
            return
        for link in calls:
            caller = _outermost_function(links, link.caller)
            if caller.qualified and not (in_tests(caller) or is_secondary(caller.path)):
                wanted = Wanted(caller.path, caller.qualified, language)
                self.queue_caller(wanted, caller.start_line, reaches, certainty(link))

    def queue_caller(self, caller: Wanted, line: int, reaches: str, certainty: Certainty) -> None:
        if caller not in self._seen:
            self._seen.add(caller)
            self._pending[caller] = _Pending(line, reaches, certainty)

    def search(self) -> list[AffectedTest]:
        """Follow the queued callers, and list all tests, the nearest first."""
        self._graph.spare_effort()
        while self._pending and self._distance < _MAX_DISTANCE:
            self._distance += 1
            pending = self._pending
            self._pending = {}
            untested = [caller for caller in pending if pending[caller].reaches not in self._tested]
            for caller, links in self._graph.links_for(untested[:_MAX_FOLLOWED]).items():
                line, reaches, so_far = pending[caller]
                if node := node_at(links, caller.path, caller.symbol, line):
                    calls = sure_calls(links, node)
                    self.add_calls(links, calls, reaches, caller.language, so_far)
        return sorted(self._tests.values(), key=lambda test: (test["distance"], test["path"]))

    def _add_test(self, node: Node, reaches: str, certainty: Certainty) -> None:
        test = AffectedTest(
            symbol=name_of(node),
            path=node.path,
            line=node.start_line,
            reaches=reaches,
            distance=self._distance,
            certainty=certainty,
        )
        self._tests.setdefault((node.path, node.qualified), test)


def sure_calls(links: Links, node: Node) -> list[Link]:
    """List a node's calls, without references, matches by name alone, and its own."""
    calls = links.callers(node, by_name=False)
    return [link for link in calls if link.certainty != REFERENCE and link.caller != node]


def _test_around(links: Links, node: Node | None) -> Node | None:
    """Find the test that a node is, or lies in."""
    while node:
        if is_test_case(node):
            return node
        if not in_tests(node):
            return None
        node = links.around(node)
    return None


def _sets_up_tests(links: Links, node: Node) -> bool:
    """Tell whether a node is in a file of tests, as a fixture or the body of a `describe` is."""
    return in_tests(node) and any(map(is_test_case, links.in_file(node.path)))


def _outermost_function(links: Links, node: Node) -> Node:
    """Find the outermost function around a node, since a closure is seldom called by its name."""
    outermost = node
    while outer := links.around(node):
        if outer.kind in CALLABLE_KINDS:
            outermost = outer
        node = outer
    return outermost
