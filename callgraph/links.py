"""Answer who calls whom from a stored graph.

A stored call names one target, or only a name. Here it meets the overrides and the units of that
name that it may also reach.
"""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from callgraph import conventions
from callgraph import program as op
from callgraph.resolution import (
    ADOPTED,
    ANY_UNIT,
    INHERITS,
    NO_MEMBER,
    NO_UNIT,
    POSSIBLE,
    RESOLVED,
    SUBTYPES,
    Certainty,
    RelationKind,
)
from callgraph.store import Store, decode_path, encode_path
from callgraph.symbols import VALUE_KINDS

# How a possible call leads to its target, besides the ways that resolving records.
NAME_ALONE = "name"
THROUGH = "through "  # followed by the method that the target overrides

_SELECT_NODES = (
    "SELECT units.id, path, file, family, qualified, name, kind, first_line, start_line, end_line,"
    " flags, least, most, owner FROM units JOIN files ON files.id = file WHERE "
)
_SELECT_CALLS = (
    "SELECT caller, line, name, target, certainty, via, receiver, dispatches, arguments, later "
    "FROM calls WHERE "
)
TYPE_KINDS = ("class", "type")
_NEVER_CALLED = ("file", "impl", "module", "test", "element")
_SUREST_FIRST = {RESOLVED: 0, POSSIBLE: 1}


class TooWide(Exception):
    """A question bears on too much of the code for `lazy.links.LazyLinks`. Ask the whole graph."""


class Node(NamedTuple):
    """A stored `program.Unit`."""

    id: int
    path: str
    file: int
    family: str
    qualified: str
    name: str
    kind: str
    first_line: int
    start_line: int
    end_line: int
    flags: int
    least: int
    most: int
    # The id of the type that it is a member of, if any.
    owner: int

    def __hash__(self) -> int:
        return self.id


class Link(NamedTuple):
    """A call from one unit to another, at a line of the caller's file."""

    caller: Node
    callee: Node
    line: int
    certainty: Certainty
    via: str


class Related(NamedTuple):
    """The other end of an `edges.Relation`."""

    kind: RelationKind
    node: Node


class _Call(NamedTuple):
    """A stored call: its unit and line, and the fields of its `edges.Outcome`."""

    caller: int
    line: int
    name: str | None
    target: int
    certainty: Certainty
    via: str
    receiver: int
    dispatches: bool
    arguments: int


# For a method's id or for a name: the unsure calls of it that no unit has been given yet, by the
# type of their receiver.
Unclaimed = dict[int | str, dict[int, list[_Call]]]


class Links:
    """Reads the nodes and links of a store. It caches, so make a new one after an update."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._nodes: dict[int, Node | None] = {}
        self._named: dict[str, list[Node]] = {}
        self._in_file: dict[str, list[Node]] = {}
        self._has_file: dict[str, bool] = {}
        # The calls of each constructor, by the class that they make. Thousands may inherit one.
        self._constructions: dict[int, dict[int, list[_Call]]] = {}
        # For each type, all that one of its objects may also be.
        self._compatible_types: dict[int, frozenset[int]] = {}

    # Nodes

    def node(self, unit: int) -> Node | None:
        if unit not in self._nodes:
            self._nodes[unit] = None
            self._select_nodes("units.id = ?", unit)
        return self._nodes[unit]

    def in_file(self, path: str) -> list[Node]:
        """List a file's units in source order, its top level first."""
        if path not in self._in_file:
            nodes = self._select_nodes("path = ?", encode_path(path))
            self._in_file[path] = sorted(nodes, key=_source_order)
        return self._in_file[path]

    def in_folder(self, folder: str) -> list[Node]:
        """List the units of all files in a folder and below it. The root is the empty string."""
        if not folder:
            return self.everything()
        # "0" is the character after "/".
        bounds = encode_path(f"{folder}/"), encode_path(f"{folder}0")
        return self._select_nodes("path > ? AND path < ?", *bounds)

    def has_file(self, path: str) -> bool:
        if path not in self._has_file:
            query = "SELECT 1 FROM files WHERE path = ? AND language IS NOT NULL"
            self._has_file[path] = bool(self._store.rows(query, encode_path(path)))
        return self._has_file[path]

    def everything(self) -> list[Node]:
        return self._select_nodes("1")

    def named(self, name: str) -> list[Node]:
        if name not in self._named:
            self._named[name] = self._select_nodes("name = ?", name)
        return self._named[name]

    def inside(self, node: Node) -> list[Node]:
        """List the unit, and all that it holds."""
        prefix = f"{node.qualified}." if node.qualified else ""
        units = []
        for other in self.in_file(node.path):
            is_member = other.kind != "file" and other.owner == node.id
            is_nested = other.qualified.startswith(prefix) and _spans(node, other)
            if other == node or is_member or is_nested:
                units.append(other)
        return units

    def around(self, node: Node) -> Node | None:
        """Find the unit that holds this one."""
        scope = node.qualified.removesuffix(f".{node.name}")
        for other in self._select_nodes("file = ? AND qualified = ?", node.file, scope):
            if other != node and _spans(other, node):
                return other
        return None

    def _select_nodes(self, condition: str, *parameters: object) -> list[Node]:
        nodes = []
        for unit, path, *fields in self._store.rows(_SELECT_NODES + condition, *parameters):
            node = Node(unit, decode_path(path), *fields)
            self._nodes[unit] = node
            nodes.append(node)
        return nodes

    # Callers

    def callers(
        self, node: Node, *, by_name: bool = True, unclaimed: Unclaimed | None = None
    ) -> list[Link]:
        """List the calls of a unit: one link a site and calling unit, each as sure as it can be.

        Many units may share an unsure call. With `unclaimed`, only the first to ask is given it.
        """
        if unclaimed is None:
            unclaimed = {}
        links: list[Link | None] = [*self.direct_callers(node)]
        for _, base in self.bases(node):
            via = THROUGH + base.qualified
            for call in self._claim_dispatched_calls(node, base, unclaimed):
                links.append(self._link(call, node, POSSIBLE, via))
        if by_name:
            for name in self._names_of(node):
                for call in self._claim_named_calls(node, name, unclaimed):
                    links.append(self._link(call, node, POSSIBLE, NAME_ALONE))
        return _surest_of_each_site(links)

    def direct_callers(self, node: Node) -> list[Link]:
        """List the calls that resolving led to a unit itself."""
        calls = list(self._calls_to(node.id))
        if node.kind in TYPE_KINDS:
            calls += self._constructor_calls(node)
        links = (self._link(call, node, call.certainty, call.via) for call in calls)
        return _surest_of_each_site(links)

    def _names_of(self, node: Node) -> list[str]:
        """List the names by which a unit is called."""
        if node.kind in TYPE_KINDS:
            return [node.name]
        if node.flags & op.CONSTRUCTOR:
            owner = self.node(node.owner)
            if owner and owner.name != node.name:
                return [node.name, owner.name]
        elif node.flags & op.GENERATED_NAMES:
            return [node.name, *conventions.called_names(node.family, node.name)]
        return [node.name]

    def _constructor_calls(self, node: Node) -> list[_Call]:
        """List the calls that make an object of this type, and other calls of its constructors."""
        calls = []
        for constructor in self._constructors(node):
            if constructor.id not in self._constructions:
                self._constructions[constructor.id] = _by_receiver(self._calls_to(constructor.id))
            by_class = self._constructions[constructor.id]
            if constructor.owner != node.id:  # it is inherited
                calls += [call for call in by_class.get(node.id, []) if call.via == "constructor"]
                continue
            for receiver, group in by_class.items():
                if receiver == node.id:
                    calls += group
                else:
                    calls += [call for call in group if call.via != "constructor"]
        return calls

    def _claim_dispatched_calls(self, node: Node, base: Node, unclaimed: Unclaimed) -> list[_Call]:
        """Take the calls of a `base` method that may run this override in its place."""
        if base.id not in unclaimed:
            dispatched = [call for call in self._calls_to(base.id) if call.dispatches]
            unclaimed[base.id] = _by_receiver(dispatched)
        groups = unclaimed[base.id]
        claimed = []
        for receiver in list(groups):
            if self._are_compatible(receiver, node.owner):
                claimed += groups.pop(receiver)
        return claimed

    def _claim_named_calls(self, node: Node, name: str, unclaimed: Unclaimed) -> list[_Call]:
        """Take the calls that have only this name to go by, and could be calls of the unit."""
        if name not in unclaimed:
            unclaimed[name] = _by_receiver(self._select_calls("name = ?", name))
        groups = unclaimed[name]
        claimed: list[_Call] = []
        for receiver, calls in groups.items():
            if matching := {call for call in calls if self._could_call(call, node)}:
                claimed += matching
                groups[receiver] = [call for call in calls if call not in matching]
        return claimed

    def callers_by_name(self, name: str, family: str) -> list[tuple[Node, int]]:
        """List the calls of this name that lead nowhere known, each as its unit and line."""
        sites = []
        for call in self._select_calls("name = ? AND via != ?", name, SUBTYPES):
            caller = self.node(call.caller)
            if caller and caller.family == family:
                sites.append((caller, call.line))
        return list(dict.fromkeys(sites))

    def resolved_pairs(self) -> list[Any]:
        """List the ids of the caller and the callee of every resolved call."""
        query = "SELECT DISTINCT caller, target FROM calls WHERE certainty = ?"
        return self._store.rows(query, RESOLVED)

    # Callees

    def callees(self, node: Node, *, with_inner: bool = False) -> list[Link]:
        """List the calls that a unit makes; `with_inner`, also those of the units inside it."""
        callers = {node.id}
        if with_inner:
            callers = {inner.id for inner in self.inside(node)}
        condition = "file = ? AND line BETWEEN ? AND ?"
        links: list[Link | None] = []
        for call in self._select_calls(condition, node.file, node.first_line, node.end_line):
            if call.caller in callers:
                links += self._links_of(call)
        return _surest_of_each_site(links)

    def _links_of(self, call: _Call) -> Iterator[Link | None]:
        """Yield a link to each unit that a call may reach."""
        if target := self.node(call.target):
            yield self._link(call, target, call.certainty, call.via)
            if call.dispatches:
                for _, override in self.replacements(target):
                    if self._are_compatible(call.receiver, override.owner):
                        yield self._link(call, override, POSSIBLE, THROUGH + target.qualified)
        elif call.name:
            for candidate in self.named(call.name):
                if candidate.kind not in VALUE_KINDS and self._could_call(call, candidate):
                    yield self._link(call, candidate, POSSIBLE, NAME_ALONE)
            caller = self.node(call.caller)
            for name in conventions.defined_names(caller.family, call.name) if caller else ():
                for candidate in self.named(name):
                    if candidate.flags & op.GENERATED_NAMES and self._could_call(call, candidate):
                        yield self._link(call, candidate, POSSIBLE, NAME_ALONE)

    # Stored calls

    def _select_calls(self, condition: str, *parameters: object) -> Iterator[_Call]:
        rows = self._store.rows(_SELECT_CALLS + condition, *parameters)
        for caller, first_line, *outcome, later in rows:
            if not later:
                yield _Call(caller, first_line, *outcome)
                continue
            for line in dict.fromkeys([first_line, *array("I", later)]):
                yield _Call(caller, line, *outcome)

    def _calls_to(self, unit: int) -> Iterator[_Call]:
        # The first test lets SQLite use the partial index.
        return self._select_calls("target != 0 AND target = ?", unit)

    def _link(self, call: _Call, callee: Node, certainty: Certainty, via: str) -> Link | None:
        caller = self.node(call.caller)
        if caller is None:
            return None
        return Link(caller, callee, call.line, certainty, via)

    def _could_call(self, call: _Call, node: Node) -> bool:
        """Tell whether a call that only names the unit could be a call of it."""
        caller = self.node(call.caller)
        if caller is None or caller.family != node.family or node.kind in _NEVER_CALLED:
            return False
        is_member = node.flags & op.MEMBER_OF_TYPE
        is_hidden = node.flags & op.FILE_PRIVATE or (node.flags & op.LOCAL and not is_member)
        if node.flags & op.ESCAPES and call.via == ANY_UNIT:
            is_hidden = False
        if is_hidden and caller.file != node.file:
            return False
        if node.flags & op.PRIVATE and _folder(caller) != _folder(node):
            return False
        if call.arguments >= 0 and not node.least <= call.arguments <= node.most:
            return False
        if call.name != node.name and node.flags & op.CONSTRUCTOR:  # it names the class
            return call.via != SUBTYPES
        if call.via == SUBTYPES:
            if call.receiver and node.owner and self._are_compatible(call.receiver, node.owner):
                return True
            return bool(node.flags & op.FOREIGN) or self._is_in_adopted_trait(node)
        if call.via == NO_MEMBER:
            return not is_member
        return call.via == ANY_UNIT

    # Types

    def bases(self, node: Node) -> list[Related]:
        """List what a unit overrides, implements or inherits from."""
        return self._related("SELECT kind, other FROM relations WHERE unit = ?", node)

    def replacements(self, node: Node) -> list[Related]:
        """List what overrides a unit, implements it or inherits from it."""
        return self._related("SELECT kind, unit FROM relations WHERE other = ?", node)

    def lineage(self, node: Node) -> list[Node]:
        """List a type, those that derive from it, and those that it derives from."""
        types = self._with_descendants({node.id}) | self._with_ancestors({node.id})
        return list(filter(None, map(self.node, sorted(types))))

    def library_bases(self, node: Node) -> list[str]:
        """Name the library types that a type, or a method's type, derives from."""
        query = "SELECT outside FROM relations WHERE unit = ? AND outside != ''"
        names: set[str] = set()
        for type_id in self._type_and_ancestors(node):
            names.update(name for (name,) in self._store.rows(query, type_id))
        return sorted(names)

    def has_unknown_base(self, node: Node) -> bool:
        """Tell whether a type, or a method's type, derives from something that was not found."""
        query = "SELECT 1 FROM relations WHERE unit = ? AND kind = ? AND other = ? LIMIT 1"
        types = self._type_and_ancestors(node)
        return any(self._store.rows(query, type_id, INHERITS, NO_UNIT) for type_id in types)

    def _type_and_ancestors(self, node: Node) -> frozenset[int]:
        type_id = node.id if node.kind == "class" else node.owner
        return self._with_ancestors({type_id} - {NO_UNIT})

    def _related(self, query: str, node: Node) -> list[Related]:
        related = []
        for kind, unit in dict.fromkeys(self._store.rows(query, node.id)):
            other = self.node(unit)
            if other is None:
                continue
            # A private method neither overrides nor is overridden.
            is_private = (other.flags | node.flags) & op.FILE_PRIVATE
            if kind == INHERITS or not is_private:
                related.append(Related(kind, other))
        return sorted(related, key=lambda entry: (entry.node.path, entry.node.start_line))

    def _is_in_adopted_trait(self, node: Node) -> bool:
        if not node.flags & op.INTERFACE:
            return False
        query = "SELECT 1 FROM relations WHERE unit = ? AND kind = ? LIMIT 1"
        return bool(self._store.rows(query, node.owner, ADOPTED))

    def _are_compatible(self, receiver: int, owner: int) -> bool:
        """Tell whether one object can be of both types. An unknown type fits any."""
        if not receiver or not owner:
            return True
        if owner not in self._compatible_types:
            self._compatible_types[owner] = self._with_ancestors(self._with_descendants({owner}))
        return receiver in self._compatible_types[owner]

    def _with_ancestors(self, types: Collection[int]) -> frozenset[int]:
        return _closure(types, self._supertypes)

    def _with_descendants(self, types: Collection[int]) -> frozenset[int]:
        return _closure(types, self._subtypes)

    def _supertypes(self, type_id: int) -> list[int]:
        query = "SELECT other FROM relations WHERE unit = ? AND kind = ?"
        return [other for (other,) in self._store.rows(query, type_id, INHERITS)]

    def _subtypes(self, type_id: int) -> list[int]:
        query = "SELECT unit FROM relations WHERE other = ? AND kind = ?"
        return [unit for (unit,) in self._store.rows(query, type_id, INHERITS)]

    def _constructors(self, node: Node) -> list[Node]:
        """List a type's constructors, and those of its ancestors."""
        condition = f"file = ? AND owner = ? AND flags & {op.CONSTRUCTOR}"
        constructors = []
        for type_id in self._with_ancestors({node.id}):
            if owner := self.node(type_id):
                constructors += self._select_nodes(condition, owner.file, owner.id)
        return constructors


def _closure(types: Collection[int], neighbours: Callable[[int], list[int]]) -> frozenset[int]:
    """Add to these types their neighbours, and theirs."""
    reached = set(types)
    waiting = list(types)
    while waiting:
        for unit in neighbours(waiting.pop()):
            if unit and unit not in reached:
                reached.add(unit)
                waiting.append(unit)
    return frozenset(reached)


def _source_order(node: Node) -> tuple[bool, int, int, str]:
    return node.kind != "file", node.first_line, -node.end_line, node.qualified


def _spans(outer: Node, inner: Node) -> bool:
    return outer.first_line <= inner.first_line and inner.end_line <= outer.end_line


def _folder(node: Node) -> str:
    return node.path.rpartition("/")[0]


def _by_receiver(calls: Iterable[_Call]) -> dict[int, list[_Call]]:
    groups: dict[int, list[_Call]] = {}
    for call in calls:
        groups.setdefault(call.receiver, []).append(call)
    return groups


def _surest_of_each_site(links: Iterable[Link | None]) -> list[Link]:
    """Keep one link for each caller, callee and line, and sort them by where they stand."""
    surest: dict[tuple[int, int, int], Link] = {}
    for link in sorted(filter(None, links), key=_certainty_order):
        surest.setdefault((link.caller.id, link.callee.id, link.line), link)
    return sorted(surest.values(), key=_site_order)


def _certainty_order(link: Link) -> tuple[int, bool, bool, str]:
    """Rank the ways to one callee. The order in which calls were stored has no say."""
    rank = _SUREST_FIRST.get(link.certainty, len(_SUREST_FIRST))
    return rank, link.via == NAME_ALONE, link.via.startswith(THROUGH), link.via


def _site_order(link: Link) -> tuple[str, int, int, int]:
    return link.caller.path, link.line, link.callee.id, link.caller.id
