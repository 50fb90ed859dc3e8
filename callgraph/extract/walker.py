"""The walk that every language shares: blocks, branches, functions and sites."""

import contextlib
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, ClassVar

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.nodes import MissingPart, children, text
from callgraph.extract.variables import Frame, Held, Variables
from callgraph.program import NOTHING, UNKNOWN, Program, Scope
from callgraph.syntax import Syntax

_ASSIGNED_NAME = re.compile(r"(?m)^\s*(\w+) = ")
_LOOKS_LIKE_CALL = re.compile(rb"(?<![\w@#$])([^\W\d]\w*)(?:<[\w<>,.?\[\] ]{0,200}>)?\(")
# The operations whose value may be a function that is passed on without being called.
REFERENCE_OPERATIONS = (op.NAME, op.MEMBER, op.DEFINITION)


# A branch, with the types that its condition proves for variables.
Branch = tuple[Node | None, Mapping[str, int]]


class Walker(Variables):
    """Walks a syntax tree, and writes down what the file declares and calls.

    Local variables are replaced by what they hold, so only the names that other files can affect
    are left to resolve. This source:

        def total():
            cart = Cart()
            return cart.sum()

    becomes these expressions:

        3 DEFINITION of the function scope `total`, which is added to the module's members
        4 NAME "Cart", looked up from the module
        5 CALL of 4         a site named "Cart"; the variable `cart` now stands for 5
        6 MEMBER "sum" of 5
        7 CALL of 6         a site named "sum", and the result of `total`

    A language subclasses this as `Extractor` in `languages/<name>/extract.py`. It lists its simple
    node types in the class attributes below, and has a method `on_<node type>` for each other node
    that matters. That returns the node's expression, or `UNKNOWN`. Any other node has its children
    visited. For the source above, the handlers do this:

        a function      `define_scope`, `walk_function`, and `bind` its name to the result
        an assignment   `bind` the name to `visit_value` of the right side
        a name          `lookup`
        an attribute    `member` of `visit` of the left side
        a call          `record_call` of `visit` of the callee
        a return        `record_return`

    `languages/bash` is the smallest whole example, and `languages/go` a typical one.
    """

    # Nodes that are a value of a built-in type, with that type's name.
    literal_nodes: ClassVar[Mapping[str, str]] = {}
    null_nodes: ClassVar[str] = ""
    # Nodes that hold no call.
    ignored_nodes: ClassVar[str] = "comment"
    # Nodes that stand for their last named child, such as brackets.
    transparent_nodes: ClassVar[str] = "parenthesized_expression"
    # Nodes whose variables end with them.
    block_nodes: ClassVar[str] = ""
    # Nodes that may name a function without calling it.
    reference_nodes: ClassVar[frozenset[str]] = frozenset({"identifier"})
    # Statements after which the rest of a block does not run.
    exit_nodes: ClassVar[frozenset[str]] = frozenset()
    # A bare name inside a class may be one of its members.
    sees_members: ClassVar[bool] = False
    # Words that a bracket follows without their being calls.
    keywords: ClassVar[frozenset[str]] = frozenset(
        {"if", "for", "while", "switch", "catch", "return", "when", "typeof", "nameof", "foreach"}
        | {"constructor"}
    )

    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        # The type that the next function or object literal is expected to have.
        self.expected = UNKNOWN
        self.handlers = _handler_table(type(self))  # type: ignore[arg-type]
        # The top-level statements and function bodies that are still to be walked.
        self._steps: deque[tuple[Frame, Callable[[], object]]] = deque()

    def run(self) -> Program:
        """Walk the top level, and then the functions, from the outside in."""
        root = self.syntax.tree.root_node
        for statement in self.ordered_statements(root):
            self._steps.append((self.frame, partial(self.visit, statement)))
        has_gaps = False
        while self._steps:
            self.frame, step = self._steps.popleft()
            self._undo = {}
            self.expected = UNKNOWN
            self.offset_shift = 0
            try:
                step()
            except (RecursionError, MissingPart):
                # Too deep a tree, or a syntax error, has cost the rest of this step.
                has_gaps = True
        if has_gaps:
            self.guess_calls(root)
        return self.finish()

    def guess_calls(self, node: Node) -> None:
        """Record, by name alone, what looks like a call in text that was not understood."""
        taken = {offset for offset, _, _ in self.sites}
        taken.update(self.symbol_at)
        root = self.syntax.tree.root_node
        end = min(node.end_byte + 1, len(self.source))
        for match in _LOOKS_LIKE_CALL.finditer(self.source, node.start_byte, end):
            name = match[1].decode(errors="replace")
            start = match.start()
            if start in taken or name in self.keywords:
                continue
            token = root.descendant_for_byte_range(start, start + 1)
            is_prose = token and token.type.endswith(("comment", "content", "text"))
            if not is_prose:
                self.record_site(start, self.result_of(UNKNOWN), name)

    # Visiting

    def visit(self, node: Node | None) -> int:
        """Record the calls in a node, and return its expression."""
        if node is None:
            return UNKNOWN
        if handler := self.handlers.get(node.type):
            return handler(self, node)
        for child in node.named_children:
            self.visit(child)
        return UNKNOWN

    def visit_all(self, nodes: Iterable[Node]) -> int:
        """Visit nodes in order, and return the last one's expression."""
        value = UNKNOWN
        for node in nodes:
            value = self.visit(node)
        return value

    def visit_value(self, node: Node | None, expected: int = UNKNOWN) -> int:
        """Visit a node whose value is stored or passed on, and so may be called elsewhere."""
        self.expected = expected
        value = self.visit(node)
        self.expected = UNKNOWN
        operation = self.expressions[value][0]
        if operation in REFERENCE_OPERATIONS and node and node.type in self.reference_nodes:
            self.record_reference(value, node.end_byte)
        return value

    def take_expected(self) -> int:
        """Return the type that `visit_value` was told to expect, and hide it from inner nodes."""
        expected = self.expected
        self.expected = UNKNOWN
        return expected

    def ordered_statements(self, block: Node) -> list[Node]:
        """Return a block's statements, with those first that are in scope from its start."""
        return block.named_children

    def record_reference(self, value: int, end: int) -> None:
        """Record that the name which ends at this offset may pass a function on."""
        match self.expressions[value]:
            case (op.MEMBER, name, _) if name.startswith(op.ARGUMENT):
                return  # it stands for a local variable
        self.sites.append((end - 1 + self.offset_shift, value, ""))

    def record_call(
        self,
        callee: int,
        name: Node,
        count: int = op.UNCOUNTED,
        arguments: Sequence[int] = (),
        spelled: str | None = None,
    ) -> int:
        """Record a call whose callee is named by the node `name`, and return its result."""
        result = self.add(op.CALL, count, callee, *arguments)
        self.sites.append((name.start_byte + self.offset_shift, result, spelled or text(name)))
        return result

    # Blocks and branches

    def visit_block(self, node: Node) -> int:
        outer = self.enter_frame()
        value = self.visit_all(self.ordered_statements(node))
        self.frame = outer
        return value

    @contextlib.contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        """Walk the body of a type or module, whose names become its members."""
        outer = self.enter_frame(scope)
        self.frame.holds_members = True
        if self.sees_members or scope.kind == "module":
            self.frame.lexical = self.definition(scope)
        if scope.kind != "module":
            self.frame.this = self.self_of(scope)
        yield
        self.frame = outer

    def visit_branches(self, branches: Iterable[Branch], *, exhaustive: bool = False) -> None:
        """Walk branches of which one runs or, unless they are `exhaustive`, none.

        Afterwards a variable may hold what any branch that does not exit left in it.
        """
        outer_undo = self._undo
        outcomes: list[Held] = []
        if not exhaustive:
            outcomes.append({})
        for node, proved in branches:
            self._undo = {}
            narrowed = self.narrow(proved) if proved else {}
            self.visit(node)
            outcome: Held = {}
            for (frame, name), before in self._undo.items():
                after = frame.names.pop(name)
                if before is not None:
                    frame.names[name] = before
                if narrowed.get((frame, name)) != after:
                    outcome[frame, name] = after
            if not (node and self.ends_in_exit(node)):
                outcomes.append(outcome)
        self._undo = outer_undo
        self._merge_outcomes(outcomes)

    def visit_optional(self, node: Node | None) -> None:
        """Walk a node that may not run."""
        self.visit_branches([(node, {})])

    def visit_loop(self, body: Node | None) -> None:
        """Walk a loop's body. At its top, a variable may hold what the round before left in it.

        That value is not known until the body has been walked, so a hidden member of the function
        stands for it.
        """
        function = self.frame.owner
        assigned = []
        if body and function.kind == "function":
            assigned = _ASSIGNED_NAME.findall(text(body))
        carried = []
        for name in dict.fromkeys(assigned):
            frame = self._frame_in_function(name)
            if name in frame.names and name not in frame.declared_types:
                hidden_name = f"{op.ARGUMENT}{name} {len(function.members)}"
                carried.append((frame, name, hidden_name))
                self.add_member(function, hidden_name, NOTHING)
                from_last_round = self.member(self.definition(function), hidden_name)
                self.narrow({name: self.union([frame.names[name], from_last_round])})
        self.visit_optional(body)
        for frame, name, hidden_name in carried:
            self.add_member(function, hidden_name, frame.names[name])

    def visit_narrowed(self, proved: Mapping[str, int], node: Node, expected: int = UNKNOWN) -> int:
        """Visit an expression that runs only once these types are proved for variables."""
        if not proved:
            return self.visit_value(node, expected)
        outer = self.enter_frame()
        for name, proved_type in proved.items():
            self.frame.names[name] = proved_type
            self.frame.all_values[name] = [proved_type]
        value = self.visit_value(node, expected)
        self.frame = outer
        return value

    def ends_in_exit(self, node: Node) -> bool:
        """Return whether a node is one of the `exit_nodes`, or its last child is."""
        if node.type in self.exit_nodes:
            return True
        count = node.named_child_count
        if not count:
            return False
        last = node.named_child(count - 1)
        return last is not None and last.type in self.exit_nodes

    # Definitions

    def define_scope(self, kind: str, name: Node | None, spelled: str | None = None) -> Scope:
        """Add a scope inside the present one, tied to the symbol that `name` names, if any."""
        owner = self.frame.owner
        if name is None:
            return self.new_scope(kind, spelled or "", owner)
        scope = self.new_scope(kind, spelled or text(name), owner)
        scope.unit = self.unit_of(name)
        if self.frame.holds_members and owner.flags & op.INTERFACE:
            self.flag_unit(scope.unit, op.INTERFACE)
        return scope

    def walk_function(
        self, scope: Scope, walk: Callable[[], int | None], *, now: bool = False
    ) -> int:
        """Have `walk` visit a function's parameters and body, in a frame of their own.

        `walk` returns the declared result, or None to take the result from `record_return`. It
        waits until the names around the function are all known, unless it must run `now`.
        Returns the function's definition.
        """

        def step() -> None:
            outer = self.enter_frame(scope)
            returned: list[int] = []
            self.frame.returned = returned
            self.frame.is_deferred = not now
            result = walk()
            if result is None:
                result = self.union(returned)
            scope.value = result
            self.frame = outer

        if now or self.offset_shift:
            step()
        else:
            self._steps.append((self.frame, step))
        return self.definition(scope)

    def record_return(self, value: int) -> None:
        self.frame.returned.append(value)

    def enclosing_scope(self, *kinds: str) -> Scope | None:
        """Return the innermost scope around the walk that is of one of these kinds."""
        scope: Scope | None = self.frame.owner
        while scope and scope.kind not in kinds:
            scope = scope.parent
        return scope


_Handler = Callable[[Any, Node], int]


@cache
def _handler_table(walker: type[Walker]) -> dict[str, _Handler]:
    """Return a walker's handlers by node type. An `on_` method wins over the lists of nodes."""

    def literal_handler(type_name: str) -> _Handler:
        row = op.LIBRARY, type_name
        return lambda self, _: self.row_numbers.get(row) or self.add(*row)

    def visit_children(self: Walker, node: Node) -> int:
        return self.visit_all(children(node))

    table: dict[str, _Handler] = {}
    for node_type, type_name in walker.literal_nodes.items():
        table[node_type] = literal_handler(type_name)
    table |= dict.fromkeys(walker.null_nodes.split(), lambda *_: NOTHING)
    table |= dict.fromkeys(walker.ignored_nodes.split(), lambda *_: UNKNOWN)
    table |= dict.fromkeys(walker.transparent_nodes.split(), visit_children)
    table |= dict.fromkeys(walker.block_nodes.split(), walker.visit_block)
    for name in dir(walker):
        if name.startswith("on_"):
            table[name.removeprefix("on_")] = getattr(walker, name)
    return table
