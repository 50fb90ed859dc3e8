"""Who calls whom. Here a stored call meets the overrides and namesakes that it may also reach."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from callgraph import program as op
from callgraph.edges import (
    ADOPTED,
    ANY_UNIT,
    DESCENDS,
    INHERITS,
    NO_MEMBER,
    POSSIBLE,
    RESOLVED,
    SUBTYPES,
)
from callgraph.store import Store, decoded, encoded
from callgraph.symbols import VALUE_KINDS

# How a possible call leads to its target, besides the ways that resolving records.
NAME_ALONE, THROUGH = "name", "through "

_NODE = (
    "SELECT units.id, path, file, family, qualified, name, kind, first_line, start_line, end_line,"
    " flags, least, most, owner FROM units JOIN files ON files.id = file WHERE "
)
_CALL = (
    "SELECT caller, line, name, target, certainty, via, receiver, dispatches, arguments, later "
    "FROM calls WHERE "
)
_NEVER_CALLED = ("file", "impl", "module", "test")


class Node(NamedTuple):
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
    owner: int

    def __hash__(self) -> int:
        return self.id


class Link(NamedTuple):
    caller: Node
    callee: Node
    line: int
    certainty: str
    via: str


class Related(NamedTuple):
    kind: str
    node: Node


class _Call(NamedTuple):
    caller: int
    line: int
    name: str | None
    target: int
    certainty: str
    via: str
    receiver: int
    dispatches: bool
    arguments: int


# For a method's id or for a name: the unsure calls of it, by the type of their receiver.
Unclaimed = dict[int | str, dict[int, list[_Call]]]


def _by_receiver(calls: Iterable[_Call]) -> dict[int, list[_Call]]:
    groups: dict[int, list[_Call]] = {}
    for call in calls:
        groups.setdefault(call.receiver, []).append(call)
    return groups


class Links:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._nodes: dict[int, Node | None] = {}
        self._named: dict[str, list[Node]] = {}
        # Thousands of classes may inherit one constructor.
        self._constructions: dict[int, dict[int, list[_Call]]] = {}
        self._kin: dict[int, frozenset[int]] = {}

    def node(self, unit: int) -> Node | None:
        if unit not in self._nodes:
            self._nodes[unit] = None
            self._select("units.id = ?", unit)
        return self._nodes[unit]

    def in_file(self, path: str) -> list[Node]:
        """In source order, the file's top level first."""
        nodes = self._select("path = ?", encoded(path))
        return sorted(
            nodes, key=lambda n: (n.kind != "file", n.first_line, -n.end_line, n.qualified)
        )

    def has_file(self, path: str) -> bool:
        query = "SELECT 1 FROM files WHERE path = ? AND language IS NOT NULL"
        return bool(self._store.rows(query, encoded(path)))

    def everything(self) -> list[Node]:
        return self._select("1")

    def named(self, name: str) -> list[Node]:
        if name not in self._named:
            self._named[name] = self._select("name = ?", name)
        return self._named[name]

    def _select(self, condition: str, *parameters: object) -> list[Node]:
        rows = self._store.rows(_NODE + condition, *parameters)
        nodes = [Node(row[0], decoded(row[1]), *row[2:]) for row in rows]
        self._nodes.update((node.id, node) for node in nodes)
        return nodes

    def _calls(self, condition: str, *parameters: object) -> Iterator[_Call]:
        for caller, first, *outcome, later in self._store.rows(_CALL + condition, *parameters):
            for line in dict.fromkeys([first, *array("I", later)]) if later else (first,):
                yield _Call(caller, line, *outcome)

    def _to(self, unit: int) -> Iterator[_Call]:
        return self._calls("target != 0 AND target = ?", unit)

    def callers(
        self, node: Node, *, by_name: bool = True, unclaimed: Unclaimed | None = None
    ) -> list[Link]:
        """One link a site and calling unit, each as sure as it can be.

        Many units may share an unsure call. With `unclaimed`, only the first to ask is given it.
        """
        unclaimed = {} if unclaimed is None else unclaimed
        found = [(call, call.certainty, call.via) for call in self._to(node.id)]
        names = [node.name]
        if node.kind in ("class", "type"):
            for constructor in self._constructors(node):
                is_own = constructor.owner == node.id
                if constructor.id not in self._constructions:
                    self._constructions[constructor.id] = _by_receiver(self._to(constructor.id))
                groups = self._constructions[constructor.id]
                found += [
                    (call, call.certainty, call.via)
                    for calls in (groups.values() if is_own else [groups.get(node.id, [])])
                    for call in calls
                    if (call.receiver == node.id if call.via == "constructor" else is_own)
                ]
        elif node.flags & op.CONSTRUCTOR and (owner := self.node(node.owner)):
            names = list({node.name, owner.name})
        for _, base in self.bases(node):
            if base.id not in unclaimed:
                unclaimed[base.id] = _by_receiver(c for c in self._to(base.id) if c.dispatches)
            groups = unclaimed[base.id]
            for receiver in [each for each in groups if self._may_be(each, node.owner)]:
                found += [
                    (call, POSSIBLE, THROUGH + base.qualified) for call in groups.pop(receiver)
                ]
        for name in names if by_name else ():
            if name not in unclaimed:
                unclaimed[name] = _by_receiver(self._calls("name = ?", name))
            for calls in unclaimed[name].values():
                claimed = {call for call in calls if self._matches(call, node)}
                found += [(call, POSSIBLE, NAME_ALONE) for call in claimed]
                calls[:] = [call for call in calls if call not in claimed] if claimed else calls
        links = (self._link(call, node, *rest) for call, *rest in found)
        return _distinct(links)

    def callers_by_name(self, name: str, family: str) -> list[tuple[Node, int]]:
        """The calls of this name that lead nowhere known, each as its unit and line."""
        calls = self._calls("name = ? AND via != ?", name, SUBTYPES)
        sites = ((self.node(call.caller), call.line) for call in calls)
        return list(dict.fromkeys((n, line) for n, line in sites if n and n.family == family))

    def callees(self, node: Node, *, with_inner: bool = False) -> list[Link]:
        """With `with_inner`, also those of the units inside it."""
        callers = {each.id for each in self.inside(node)} if with_inner else {node.id}
        links: list[Link | None] = []
        lines = node.first_line, node.end_line
        for call in self._calls("file = ? AND line BETWEEN ? AND ?", node.file, *lines):
            if call.caller not in callers:
                continue
            if target := self.node(call.target):
                links.append(self._link(call, target, call.certainty, call.via))
                links += [
                    self._link(call, each, POSSIBLE, THROUGH + target.qualified)
                    for _, each in (self.replacements(target) if call.dispatches else ())
                    if self._may_be(call.receiver, each.owner)
                ]
            elif call.name:
                links += [
                    self._link(call, each, POSSIBLE, NAME_ALONE)
                    for each in self.named(call.name)
                    if each.kind not in VALUE_KINDS and self._matches(call, each)
                ]
        return _distinct(iter(links))

    def _link(self, call: _Call, callee: Node, certainty: str, via: str) -> Link | None:
        caller = self.node(call.caller)
        return Link(caller, callee, call.line, certainty, via) if caller else None

    def _matches(self, call: _Call, node: Node) -> bool:
        """Whether a call that only names the unit could be a call of it."""
        caller = self.node(call.caller)
        if caller is None or caller.family != node.family or node.kind in _NEVER_CALLED:
            return False
        is_member = node.flags & op.MEMBER_OF_TYPE
        is_hidden = node.flags & op.FILE_PRIVATE or (node.flags & op.LOCAL and not is_member)
        if is_hidden and caller.file != node.file:
            return False
        if node.flags & op.PRIVATE and _folder(caller) != _folder(node):
            return False
        if call.arguments >= 0 and not node.least <= call.arguments <= node.most:
            return False
        if call.name != node.name:  # it names the class of this constructor
            return call.via != SUBTYPES
        if call.via == SUBTYPES:
            is_below = bool(call.receiver and node.owner) and self._may_be(
                call.receiver, node.owner
            )
            return is_below or bool(node.flags & op.FOREIGN) or self._is_adopted(node)
        if call.via == NO_MEMBER:
            return not is_member
        return call.via == ANY_UNIT

    def _is_adopted(self, node: Node) -> bool:
        query = "SELECT 1 FROM relations WHERE unit = ? AND kind = ? LIMIT 1"
        return bool(node.flags & op.INTERFACE and self._store.rows(query, node.owner, ADOPTED))

    def _may_be(self, receiver: int, owner: int) -> bool:
        """Whether one object can be of both types."""
        if not (receiver and owner):
            return True
        if owner not in self._kin:
            self._kin[owner] = self._closure(
                self._closure({owner}, "other", "unit"), "unit", "other"
            )
        return receiver in self._kin[owner]

    def _closure(self, types: Collection[int], start: str, end: str) -> frozenset[int]:
        query = f"SELECT {end} FROM relations WHERE {start} = ? AND kind IN (?, ?)"
        rows = (row for each in types for row in self._store.rows(query, each, INHERITS, DESCENDS))
        return frozenset({*types, *(unit for (unit,) in rows if unit)})

    def _constructors(self, node: Node) -> list[Node]:
        """Its own and its ancestors'."""
        types = self._closure({node.id}, "unit", "other")
        condition = f"file = ? AND owner = ? AND flags & {op.CONSTRUCTOR}"
        owners = filter(None, map(self.node, types))
        return [each for owner in owners for each in self._select(condition, owner.file, owner.id)]

    def _related(self, known: str, wanted: str, node: Node) -> list[Related]:
        rows = self._store.rows(f"SELECT kind, {wanted} FROM relations WHERE {known} = ?", node.id)
        pairs = ((kind, self.node(unit)) for kind, unit in dict.fromkeys(rows) if kind != DESCENDS)
        found = [
            Related(kind, each)
            for kind, each in pairs
            # A private method neither overrides nor is overridden.
            if each and (kind == INHERITS or not (each.flags | node.flags) & op.FILE_PRIVATE)
        ]
        return sorted(found, key=lambda each: (each.node.path, each.node.start_line))

    def bases(self, node: Node) -> list[Related]:
        """What it overrides, implements or inherits from."""
        return self._related("unit", "other", node)

    def replacements(self, node: Node) -> list[Related]:
        """What overrides it, implements it or inherits from it."""
        return self._related("other", "unit", node)

    def outside_bases(self, node: Node) -> list[str]:
        """The library types that a method's type derives from."""
        query = "SELECT outside FROM relations WHERE unit = ? AND outside != ''"
        types = self._closure({node.owner}, "unit", "other") if node.owner else ()
        return sorted({name for each in types for (name,) in self._store.rows(query, each)})

    def inside(self, node: Node) -> list[Node]:
        """The unit, and all that it holds."""
        prefix = f"{node.qualified}." if node.qualified else ""
        return [
            each
            for each in self.in_file(node.path)
            if each == node
            or (each.kind != "file" and each.owner == node.id)
            or (each.qualified.startswith(prefix) and _holds(node, each))
        ]

    def around(self, node: Node) -> Node | None:
        """The unit that holds this one."""
        name = node.qualified.removesuffix(f".{node.name}")
        found = self._select("file = ? AND qualified = ?", node.file, name)
        return next((each for each in found if each != node and _holds(each, node)), None)

    def count_callers(self, node: Node) -> int:
        query = "SELECT count(DISTINCT caller) FROM calls WHERE target != 0 AND target = ?"
        return int(self._store.rows(query, node.id)[0][0])

    def resolved_pairs(self) -> list[Any]:
        """The ids of each caller and callee."""
        query = "SELECT DISTINCT caller, target FROM calls WHERE certainty = ?"
        return self._store.rows(query, RESOLVED)


def _holds(outer: Node, inner: Node) -> bool:
    return outer.first_line <= inner.first_line and inner.end_line <= outer.end_line


def _folder(node: Node) -> str:
    return node.path.rpartition("/")[0]


def _distinct(links: Iterator[Link | None]) -> list[Link]:
    best: dict[tuple[int, int, int], Link] = {}
    order = {RESOLVED: 0, POSSIBLE: 1}
    for link in sorted(filter(None, links), key=lambda link: order.get(link.certainty, 2)):
        best.setdefault((link.caller.id, link.callee.id, link.line), link)
    return sorted(best.values(), key=lambda k: (k.caller.path, k.line, k.callee.id, k.caller.id))
