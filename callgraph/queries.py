"""Run a language's query files over a syntax tree."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple, cast

import tree_sitter
from tree_sitter import Node, Tree
from tree_sitter_language_pack import SupportedLanguage, get_language

from callgraph.languages import LANGUAGES, Language
from callgraph.symbols import CALLABLE_KINDS, VALUE_KINDS

# The capture names of the query files. `callgraph.languages` says what each means.
_KINDS = frozenset(
    {"function", "class", "type", "module", "impl", "constant", "variable"}
    | {"test", "rule", "element", "table", "target", "resource", "key"}
)
_MARKS = (
    "comment",
    "decorator",
    "docstring",
    "annotation",
    "runtime_type",
    "layout",
    "exact",
    "unquoted",
    "indented",
)
_KINDS_WITH_LOCALS = CALLABLE_KINDS | VALUE_KINDS
_MAX_DEPTH = 400  # queries slow down without bound on deeper trees

Captures = dict[str, list[Node]]


class _MatchedNode(NamedTuple):
    """A node that a pattern matched. It may define several names, as `a, b = 1, 2` does."""

    start: int
    end: int
    pattern: int
    kind: str
    # The captures for each name, by the offset of that name.
    by_name: dict[int, Captures]


class Definition(NamedTuple):
    """The nodes that define one name."""

    kind: str
    node: Node
    # The node with the `export`, `template` or decorators around it.
    outer: Node
    name: Node
    parts: Captures
    # Nodes after `outer` that belong to it.
    trailers: list[Node]
    # That of the grammar which read it. A file may hold code in another language than its own.
    language: Language

    def part(self, *names: str) -> Node | None:
        """Return the capture, or else the field, of the first of these names that it has."""
        for name in names:
            if name in self.parts:
                return self.parts[name][0]
            if field := self.node.child_by_field_name(name):
                return field
        return None

    @property
    def body(self) -> Node | None:
        if body := self.part("body"):
            return body
        value = self.part("value")
        # In a Lisp every item of a list is a value, the keyword too.
        if value and value.start_byte == self.node.start_byte + 1 < self.name.start_byte:
            return None
        return value


@cache
def grammar(name: str) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    """Load a language's parser, and compile its query files."""
    language = get_language(cast(SupportedLanguage, name))
    stems = LANGUAGES[name].queries or f"{name}/symbols"
    patterns = []
    for stem in stems.split():
        path = os.path.join(os.path.dirname(__file__), "languages", f"{stem}.scm")
        with open(path, encoding="utf-8") as file:
            patterns.append(file.read())
    query = tree_sitter.Query(language, "\n".join(patterns))
    return tree_sitter.Parser(language), query


def run_query(
    language: Language, tree: Tree, source: bytes, *, shaped: bool
) -> tuple[list[Definition], Captures]:
    """Find the definitions in a tree, and the nodes that bear each mark.

    Unless the tree will be `shaped`, the marks that only a shape needs may be left out.
    """
    root = tree.root_node
    if not shaped and source and language.holders and not root.has_error:
        matches = _match_statements(language, root, source)
    else:
        matches = all_matches(language, tree)

    marks: Captures = {mark: [] for mark in _MARKS}
    by_node: dict[int, _MatchedNode] = {}
    for pattern, captures in matches:
        if "name" in captures:
            _add_match(by_node, pattern, captures)
        else:
            for mark in captures.keys() & marks.keys():
                marks[mark] += captures[mark]

    definitions = []
    for matched in _without_locals(by_node.values()):
        for captures in matched.by_name.values():
            definitions.append(_make_definition(language, matched.kind, captures))
    if language.has_clauses:
        definitions = _join_clauses(definitions)
    return definitions, marks


def all_matches(language: Language, tree: Tree) -> list[tuple[int, Captures]]:
    """List each match of the language's query, with the number of its pattern."""
    return _cursor(language, _MAX_DEPTH).matches(tree.root_node)


def _cursor(language: Language, depth: int) -> tree_sitter.QueryCursor:
    _, query = grammar(language.name)
    cursor = tree_sitter.QueryCursor(query)
    cursor.set_max_start_depth(depth)
    return cursor


def _match_statements(language: Language, root: Node, source: bytes) -> list[tuple[int, Captures]]:
    """Run the query only where a definition can stand, which spares it all expressions."""
    holders = set(language.holders.split())
    inner_definition = re.compile(language.inner_definition)
    node_alone = _cursor(language, 0)
    with_children = _cursor(language, 1)
    matches = []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type == "function_definition":
            body = node.child_by_field_name("body")
            if body and not inner_definition.search(source, body.start_byte, node.end_byte):
                matches += node_alone.matches(body)
                continue
        matches += with_children.matches(node)
        waiting += [child for child in node.named_children if child.type in holders]
    return matches


def _add_match(by_node: dict[int, _MatchedNode], pattern: int, captures: Captures) -> None:
    """Record a match. For one node the first pattern wins; for one name, the fullest match."""
    (kind,) = captures.keys() & _KINDS
    node = captures[kind][0]
    name_start = captures["name"][0].start_byte
    known = by_node.get(node.id)
    if known is None or pattern < known.pattern:
        start, end = node.byte_range
        by_node[node.id] = _MatchedNode(start, end, pattern, kind, {name_start: captures})
    elif pattern == known.pattern:
        earlier = known.by_name.get(name_start)
        if earlier is None or len(captures) > len(earlier):
            known.by_name[name_start] = captures


def _without_locals(nodes: Iterable[_MatchedNode]) -> Iterator[_MatchedNode]:
    """Leave out the variables and constants that are defined inside a function or a value."""
    enclosing: list[_MatchedNode] = []
    for node in sorted(nodes, key=lambda node: (node.start, -node.end)):
        while enclosing and enclosing[-1].end <= node.start:
            enclosing.pop()
        if enclosing and node.kind in VALUE_KINDS and enclosing[-1].kind in _KINDS_WITH_LOCALS:
            continue
        enclosing.append(node)
        yield node


def _make_definition(language: Language, kind: str, captures: Captures) -> Definition:
    node = captures[kind][0]
    outer = captures["outer"][0] if "outer" in captures else _outermost_wrapper(language, node)
    trailers = []
    if language.trailers and kind in VALUE_KINDS:
        sibling = outer.next_sibling
        while sibling and sibling.type in language.trailers.split():
            trailers.append(sibling)
            sibling = sibling.next_sibling
    elif "section" in captures:
        trailers = list(takewhile(lambda later: later.type != node.type, _later_siblings(outer)))
    elif "body" in captures and captures["body"][0].start_byte >= outer.end_byte:
        trailers = _siblings_up_to(outer, captures["body"][0])
    name = _declared_name(captures["name"][0])
    return Definition(kind, node, outer, name, captures, trailers, language)


def _later_siblings(node: Node) -> Iterator[Node]:
    while sibling := node.next_sibling:
        yield sibling
        node = sibling


def _siblings_up_to(node: Node, last: Node) -> list[Node]:
    return list(takewhile(lambda later: later.end_byte <= last.end_byte, _later_siblings(node)))


def _join_clauses(definitions: list[Definition]) -> list[Definition]:
    """Make one definition of each run of functions that have one name and one parent node."""
    joined: list[Definition] = []
    latest_by_parent: dict[Node | None, Definition] = {}
    for definition in definitions:
        parent = definition.outer.parent
        first = latest_by_parent.get(parent)
        is_function = first is not None and first.kind == definition.kind == "function"
        if first and is_function and first.name.text == definition.name.text:
            previous = first.trailers[-1] if first.trailers else first.outer
            first.trailers.extend(_siblings_up_to(previous, definition.outer))
            first.parts["name"].append(definition.name)
        else:
            latest_by_parent[parent] = definition
            joined.append(definition)
    return joined


def _outermost_wrapper(language: Language, node: Node) -> Node:
    wrappers = language.wrappers.split()
    if not wrappers:
        return node
    while (parent := node.parent) and parent.type in wrappers:
        # A wrapper around a group, as in Go's `const (...)`, belongs to none of its members.
        if sum(child.type in (node.type, "(") for child in parent.children) > 1:
            break
        node = parent
    return node


def _declared_name(node: Node) -> Node:
    """Find the name inside a C declarator, such as `*name(int)`. Any other node is the name."""
    while node.type.endswith("_declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node
