"""What each local variable holds, at the point that the walk has reached."""

from collections.abc import Mapping

from tree_sitter import Node

from callgraph import program as op
from callgraph.extract.builder import Builder
from callgraph.extract.nodes import text
from callgraph.program import UNKNOWN, Scope
from callgraph.syntax import Syntax


class Frame:
    """The names that one block, function or class body introduces."""

    __slots__ = (
        "all_values",
        "declared_result",
        "declared_types",
        "holds_members",
        "is_deferred",
        "lexical",
        "names",
        "owner",
        "parent",
        "returned",
        "this",
        "units",
    )

    def __init__(self, parent: "Frame | None", owner: Scope, lexical: int) -> None:
        self.parent = parent
        # The innermost function, class or module.
        self.owner = owner
        # The definition from which free names are looked up.
        self.lexical = lexical
        # Its names are members of its owner, as in a class body, and not local variables.
        self.holds_members = False
        # It runs at some later time, when the variables around it may hold any of their values.
        self.is_deferred = False
        # What each variable holds at this point of the walk, and all that it has held.
        self.names: dict[str, int] = {}
        self.all_values: dict[str, list[int]] = {}
        self.declared_types: dict[str, int] = {}
        # The key of the unit that each name defines here.
        self.units: dict[str, str] = {}
        if parent:
            self.this: int = parent.this
            # The type that its function declares for its result, and what it is seen to return.
            self.declared_result: int = parent.declared_result
            self.returned: list[int] = parent.returned
        else:
            self.this = UNKNOWN
            self.declared_result = UNKNOWN
            self.returned = []


# A value for each of some variables. None means that the variable did not exist.
Held = dict[tuple[Frame, str], int | None]


class Variables(Builder):
    """Binds names and looks them up, in the present frame and those around it."""

    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.frame = Frame(None, self.module, self.definition(self.module))
        self.frame.holds_members = True
        # Added to offsets while walking a part that was parsed on its own.
        self.offset_shift = 0
        # What the variables that the present branch has changed held before it.
        self._undo: Held = {}

    def enter_frame(self, owner: Scope | None = None) -> Frame:
        """Start a frame. Returns the outer one, which the caller must put back in `self.frame`."""
        outer = self.frame
        self.frame = Frame(outer, owner or outer.owner, outer.lexical)
        return outer

    def lookup(self, name: str) -> int:
        """Return what a local variable holds, or else the name, to be resolved later."""
        value = self.frame.names.get(name)
        if value is None:
            value = self.lookup_local(name)
        if value is None:
            row = op.NAME, name, self.frame.lexical
            return self.row_numbers.get(row) or self.add(*row)
        return value

    def free_name(self, name: str) -> int:
        """Return a name to be resolved later, whatever the local variables are."""
        return self.add(op.NAME, name, self.frame.lexical)

    def lookup_dotted(self, written: str) -> int:
        """Return the expression for a path such as `a.b.c`."""
        first, *rest = written.split(".")
        value = self.lookup(first.strip())
        for name in rest:
            value = self.member(value, name.strip())
        return value

    def lookup_local(self, name: str) -> int | None:
        """Return what a local variable holds. A closure sees any value that it ever had."""
        frame: Frame | None = self.frame
        is_captured = False
        while frame:
            if name in frame.names:
                if not is_captured:
                    return frame.names[name]
                if not frame.holds_members:
                    return self.union(frame.all_values[name])
            if frame.is_deferred:
                is_captured = True
            frame = frame.parent
        return None

    def bind(self, name: str, value: int, *, is_declaration: bool = True) -> None:
        """Introduce a name in the present frame."""
        frame = self.frame
        if frame.holds_members:
            self.add_member(frame.owner, name, value, is_declaration=is_declaration)
        else:
            self.set_local(frame, name, value)

    def bind_variable(
        self, name: Node, value: int, *, is_declaration: bool = True, key: str = ""
    ) -> int:
        """Introduce a variable that may be a symbol, and so the target of calls."""
        if self.operation_of(value) != op.DEFINITION:
            unit = self.unit_of(name)
            if unit:
                value = self.add(op.VARIABLE, unit, value)
        self.bind(key or text(name), value, is_declaration=is_declaration)
        return value

    def set_local(self, frame: Frame, name: str, value: int) -> None:
        self._undo.setdefault((frame, name), frame.names.get(name))
        frame.names[name] = value
        frame.all_values.setdefault(name, []).append(value)

    def assign(self, name: str, value: int) -> None:
        """Give a new value to a variable of this or an outer frame, unless its type is declared."""
        frame = self.frame
        closure = None
        while frame.parent and name not in frame.names:
            if closure is None and frame.is_deferred:
                closure = frame
            frame = frame.parent
        if name in frame.declared_types:
            return
        if frame.holds_members:
            self.add_member(frame.owner, name, value, is_declaration=False)
        elif closure:
            frame.all_values[name].append(value)
            self.set_local(closure, name, value)
        else:
            self.set_local(frame, name, value)

    def add_element(self, container: Node, value: int) -> None:
        """Note that the list in a variable has gained an element."""
        name = text(container)
        frame = self._frame_in_function(name)
        match self.expressions[frame.names.get(name, UNKNOWN)]:
            case (op.LIBRARY, type_name, element) if name not in frame.declared_types:
                self.set_local(frame, name, self.library(type_name, self.union([element, value])))

    def _frame_in_function(self, name: str) -> Frame:
        """Return the frame of this function that has the name, or else its outermost."""
        frame = self.frame
        while frame.parent and name not in frame.names and not frame.is_deferred:
            frame = frame.parent
        return frame

    def unit_of(self, name: Node) -> str | None:
        """Return the unit key of the symbol that a node names.

        In a language without overloads, the definitions of one name in a frame are one unit.
        """
        if self.offset_shift:
            return None
        if self.syntax.language.overloads:
            return self.unit_named_at(name.start_byte)
        spelled = text(name)
        unit = self.unit_named_at(name.start_byte, same_as=self.frame.units.get(spelled))
        if unit:
            self.frame.units[spelled] = unit
        return unit

    def narrow(self, proved: Mapping[str, int]) -> Held:
        """Give variables the types that a test has proved, until the present branch ends."""
        narrowed: Held = {}
        for name, value in proved.items():
            frame = self._frame_in_function(name)
            if not frame.holds_members:
                self._undo.setdefault((frame, name), frame.names.get(name))
                frame.names[name] = value
                frame.all_values.setdefault(name, [value])
                narrowed[frame, name] = value
        return narrowed

    def _merge_outcomes(self, outcomes: list[Held]) -> None:
        changed: Held = {}
        for outcome in outcomes:
            changed.update(outcome)
        for frame, name in changed:
            before = frame.names.get(name)
            self._undo.setdefault((frame, name), before)
            values = [outcome.get((frame, name), before) for outcome in outcomes]
            frame.names[name] = self.union([value for value in values if value is not None])
