"""Link tests to the code that their runner calls for them, before or after."""

import posixpath
from collections.abc import Callable, Iterable

from callgraph import conventions
from callgraph import program as op
from callgraph.links import Link, Links, Node
from callgraph.resolution import POSSIBLE

# The `via` of such a link.
SET_UP = "set-up"


def links_from_tests(links: Links, node: Node, is_case: Callable[[Node], bool]) -> list[Link]:
    """Link a unit of test code to each test that it may prepare.

    Code at the top of a file or in a class's body counts as set-up. So do the blocks there that
    have no name, such as those of `beforeEach` and `let`.
    """
    return [
        Link(test, node, test.start_line, POSSIBLE, SET_UP)
        for test in _prepared_by(links, node)
        if test != node and is_case(test)
    ]


def _prepared_by(links: Links, node: Node) -> Iterable[Node]:
    if node.kind == "class":
        return _in_class(links, node)
    if node.kind != "file" and not node.flags & (op.SET_UP | op.CONSTRUCTOR):
        return ()
    if owner := links.node(node.owner):
        return _in_class(links, owner)
    folder, file_name = posixpath.split(node.path)
    for name in (file_name, node.name):
        if conventions.applies(node.family, conventions.SETS_UP_FOLDER, name):
            return links.in_folder(folder)
    return links.inside(links.around(node) or links.in_file(node.path)[0])


def _in_class(links: Links, owner: Node) -> list[Node]:
    """List the units in a class, in those that derive from it, and in those that it inherits."""
    units = []
    for relative in links.lineage(owner):
        units += links.inside(relative)
    return units
