"""Collect a program's expressions, scopes, units and sites."""

from collections.abc import Iterable
from typing import Any

from callgraph import conventions
from callgraph import program as op
from callgraph.program import NOTHING, UNKNOWN, Program, Scope, Unit
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT, Symbol
from callgraph.syntax import Syntax

_MAX_ALTERNATIVES = 8
_PAST_THE_END = 1 << 60
_FILE_UNIT = 0
# The label of a `UNION` that is an intersection.
_ALL_AT_ONCE = True
_MAY_BE_FUNCTIONS = (op.DEFINITION, op.NAME, op.MEMBER, op.VARIABLE, op.FIRST, op.WRAPPED)


class Builder:
    """Builds one file's `Program`.

    An expression is a row `(operation, label, *operands)`, and is passed around as the number of
    that row. So nearly every `int` here and in the extractors is an expression. A type is written
    as the expression for a value of that type.
    """

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.source = syntax.source
        self.program = Program(syntax.language.name)
        self.expressions: list[Any] = self.program.expressions
        # The hottest handlers look here themselves, to save the call of `add`.
        self.row_numbers: dict[tuple[Any, ...], int] = {}
        # The arguments of each `record_site`.
        self.sites: list[tuple[int, int, str]] = []
        self.unit_flags: dict[str, int] = {}
        # The number of each symbol, by the offset at which its name starts.
        self.symbol_at = {start: number for number, start in enumerate(syntax.name_starts)}
        self._unit_keys = _unit_keys(syntax.symbols)
        self._definitions: dict[Scope, int] = {}
        self.scope_key_counts: dict[str, int] = {}
        self._declared_members: set[tuple[Scope, str]] = set()
        self.module = self.new_scope("module", "", None)

    # Making expressions

    def add(self, *row: Any) -> int:
        """Return the number of a row. Equal rows share a number, and so are resolved once."""
        number = self.row_numbers.get(row)
        if number is None:
            number = len(self.expressions)
            self.row_numbers[row] = number
            self.expressions.append(row)
        return number

    def library(self, name: str, *type_arguments: int) -> int:
        """Return a value of a built-in type: `library("list", x)` is a list that holds `x`."""
        return self.add(op.LIBRARY, name, *type_arguments)

    def import_of(self, module_name: str) -> int:
        """Return the module that an import names. The language's rules find its file."""
        return self.add(op.IMPORT, module_name)

    def member(self, owner: int, name: str) -> int:
        """Return `owner.name`."""
        return self.add(op.MEMBER, name, owner)

    def result_of(self, callee: int, argument_count: int = op.UNCOUNTED) -> int:
        """Return the result of calling `callee`, without recording a call."""
        return self.add(op.CALL, argument_count, callee)

    def part(self, whole: int, which: str | int) -> int:
        """Return a part of a value: a position in a tuple, or a label such as `op.EACH`."""
        if whole == UNKNOWN:
            return UNKNOWN
        return self.add(op.PART, which, whole)

    def instance(self, named_type: int, *type_arguments: int) -> int:
        """Return a value of the type that an expression names."""
        if named_type == UNKNOWN:
            return UNKNOWN
        return self.add(op.INSTANCE, None, named_type, *type_arguments)

    def class_of(self, value: int) -> int:
        return self.add(op.CLASS_OF, None, value)

    def definition(self, scope: Scope) -> int:
        """Return the function, type or module itself."""
        return self._definitions[scope]

    def self_of(self, scope: Scope) -> int:
        """Return the receiver (`self`, `this`) inside a class."""
        return self.add(op.SELF, None, self._definitions[scope])

    def super_of(self, scope: Scope | None) -> int:
        """Return the receiver inside a class, without that class's own members.

        Outside any class it is `UNKNOWN`.
        """
        if scope is None:
            return UNKNOWN
        return self.add(op.SUPER, None, self._definitions[scope])

    def type_variable(self, scope: Scope, position: int, bound: int) -> int:
        """Return a type parameter of a scope. Where no argument is known, it is its `bound`."""
        return self.add(op.TYPE_VARIABLE, position, self._definitions[scope], bound)

    def expected_argument(self, callee: int, position: int) -> int:
        """Return the type that a callee declares for one of its arguments."""
        return self.add(op.EXPECTED, position, callee)

    def parameter_of(self, function_type: int, position: int) -> int:
        """Return the type of one parameter of a function type."""
        if function_type == UNKNOWN:
            return UNKNOWN
        return self.add(op.PARAMETER, position, function_type)

    def union(self, alternatives: Iterable[int]) -> int:
        """Return a value that may be any of these. Nulls are dropped, and too many is unknown."""
        distinct: dict[int, None] = {}
        for alternative in alternatives:
            operation = self.expressions[alternative][0]
            if operation == op.UNION and self.label_of(alternative) != _ALL_AT_ONCE:
                distinct.update(dict.fromkeys(self.operands_of(alternative)))
            elif alternative != NOTHING:
                distinct[alternative] = None
        if not distinct:
            return NOTHING
        if len(distinct) == 1:
            (only,) = distinct
            return only
        if UNKNOWN in distinct or len(distinct) > _MAX_ALTERNATIVES:
            return UNKNOWN
        return self.add(op.UNION, None, *distinct)

    def all_of(self, types: Iterable[int]) -> int:
        """Return a value that has all these types at once."""
        known = [value for value in dict.fromkeys(types) if value not in (UNKNOWN, NOTHING)]
        if not known:
            return UNKNOWN
        if len(known) == 1:
            return known[0]
        return self.add(op.UNION, _ALL_AT_ONCE, *known)

    def first_known(self, preferred: int, otherwise: int) -> int:
        """Return a value that is `preferred` if that can be resolved, and else `otherwise`."""
        if preferred in (UNKNOWN, NOTHING, otherwise):
            return otherwise
        if otherwise == UNKNOWN:
            return preferred
        return self.add(op.FIRST, None, preferred, otherwise)

    def wrapped(self, result: int, given: int) -> int:
        """Return the result of a call that was `given` what may be a function, which it may run."""
        if self.operation_of(given) not in _MAY_BE_FUNCTIONS:
            return result
        return self.add(op.WRAPPED, None, result, given)

    def follows(self, kind: str, text: str) -> bool:
        """Return whether one of the `conventions` of this kind is about this text."""
        return conventions.applies(self.program.language, kind, text)

    # Reading expressions. To take a whole row apart, `match` on `self.expressions[number]`.

    def operation_of(self, expression: int) -> int:
        operation: int = self.expressions[expression][0]
        return operation

    def label_of(self, expression: int) -> Any:
        return self.expressions[expression][1]

    def operands_of(self, expression: int) -> tuple[int, ...]:
        operands: tuple[int, ...] = self.expressions[expression][2:]
        return operands

    def scope_at(self, definition: int) -> Scope:
        """Return the scope of a `DEFINITION` expression."""
        _, scope_number = self.expressions[definition]
        scope: Scope = self.program.scopes[scope_number]
        return scope

    def local_class(self, expression: int) -> Scope | None:
        """Return the class of this file that an expression plainly names, or is the `self` of."""
        match self.expressions[expression]:
            case (op.CLASS_OF | op.SELF, _, operand):
                return self.local_class(operand)
            case (op.NAME, name, _):
                values = self.module.members.get(name, ())
                if len(values) == 1:
                    (expression,) = values
        if self.operation_of(expression) != op.DEFINITION:
            return None
        scope = self.scope_at(expression)
        return scope if scope.kind == "class" else None

    # Scopes and their members

    def new_scope(self, kind: str, name: str, parent: Scope | None) -> Scope:
        """Add a scope. Its key is its path from the module, numbered if that is taken."""
        key = ""
        if parent:
            key = f"{parent.key}/{name or kind[0]}"
        count = self.scope_key_counts.get(key, 0) + 1
        self.scope_key_counts[key] = count
        if count > 1:
            key = f"{key}#{count}"
        scope = Scope(kind, name, key, parent)
        self._definitions[scope] = self.add(op.DEFINITION, len(self.program.scopes))
        self.program.scopes.append(scope)
        return scope

    def add_member(
        self, scope: Scope, name: str, value: int, *, is_declaration: bool = True
    ) -> None:
        """Add to what a member may be. Once it has a declaration, assignments don't count."""
        if (scope, name) in self._declared_members:
            if not is_declaration:
                return
        elif is_declaration:
            self._declared_members.add((scope, name))
            scope.members.pop(name, None)
        values = scope.members.setdefault(name, [])
        if value not in values:
            values.append(value)

    def is_declared(self, scope: Scope, name: str) -> bool:
        """Return whether a member has a declaration, and not only assignments."""
        return (scope, name) in self._declared_members

    def provide(self, name: str) -> None:
        """Let other files find this one by a name, without importing it."""
        self.program.provides.append(name)

    def require_method(self, interface: Scope, method: str) -> None:
        """Let the types that have this method find the interface, and see if they implement it."""
        self.add_member(self.module, op.REQUIRED + method, self.definition(interface))
        self.provide(op.REQUIRED + method)

    # Units and sites

    def unit_named_at(self, offset: int, same_as: str | None = None) -> str | None:
        """Return the unit key of the symbol whose name starts here.

        `same_as` makes the symbol part of that unit instead, as an overload stub is.
        """
        number = self.symbol_at.get(offset)
        if number is None:
            return None
        if same_as:
            self._unit_keys[number] = same_as
        return self._unit_keys[number]

    def flag_unit(self, key: str | None, flags: int) -> None:
        if key:
            self.unit_flags[key] = self.unit_flags.get(key, 0) | flags

    def record_site(self, offset: int, expression: int, callee_name: str = "") -> None:
        """Record a call or, without a name, a place where a function may be passed on."""
        self.sites.append((offset, expression, callee_name))

    def finish(self) -> Program:
        """Complete the program, once the whole file has been walked."""
        self.program.provides = sorted(set(self.program.provides))
        unit_numbers = self._make_units()
        self._place_sites(unit_numbers)
        return self.program

    def _make_units(self) -> list[int]:
        """Make a unit of the file and of each symbol. Returns the number of each symbol's unit."""
        units = self.program.units
        line_count = self.source.count(b"\n", 0, -1) + 1
        units.append(Unit("", "", "", "file", first_line=1, start_line=1, end_line=line_count))
        arities = self._arities()
        numbers: dict[str, int] = {}
        set_up = self._set_up_units()
        for symbol, key in zip(self.syntax.symbols, self._unit_keys, strict=True):
            flags = self.unit_flags.get(key, 0)
            if key in set_up:
                flags |= op.SET_UP
            if symbol.kind == "test":
                flags |= op.TEST_CASE
            if symbol.parent != NO_PARENT:
                parent_key = self._unit_keys[symbol.parent]
                flags |= _inherited_flags(symbol, units[numbers[parent_key]])
            least, most = arities.get(key, (0, op.ANY_NUMBER))
            unit = Unit(
                key,
                symbol.qualified,
                symbol.name,
                symbol.kind,
                symbol.first_line,
                symbol.start_line,
                symbol.end_line,
                flags,
                least,
                most,
            )
            if key in numbers:  # stubs come first, so the last one is the place to show
                stub = units[numbers[key]]
                units[numbers[key]] = unit._replace(first_line=stub.first_line)
            else:
                numbers[key] = len(units)
                units.append(unit)
        return [numbers[key] for key in self._unit_keys]

    def _set_up_units(self) -> set[str]:
        """Return the keys of the units whose name or decorators make them a test's set-up."""
        is_named = conventions.pattern(self.program.language, conventions.SETS_UP).fullmatch
        is_marked = conventions.pattern(self.program.language, conventions.MARKS_SET_UP).search
        keys = set()
        for name_start, number in self.symbol_at.items():
            symbol = self.syntax.symbols[number]
            head = self.source[symbol.start : name_start].decode(errors="replace")
            if is_named(symbol.name) or is_marked(head):
                keys.add(self._unit_keys[number])
        return keys

    def _arities(self) -> dict[str | None, tuple[int, int]]:
        """Return the least and the most arguments that each unit takes, over all its scopes."""
        arities: dict[str | None, tuple[int, int]] = {}
        for scope in self.program.scopes:
            least, most = arities.get(scope.unit, (scope.least, scope.most))
            arities[scope.unit] = min(least, scope.least), max(most, scope.most)
        return arities

    def _place_sites(self, unit_numbers: list[int]) -> None:
        """Give each site its line and its innermost unit, in one pass over the file."""
        symbols = self.syntax.symbols
        count = self.source.count
        placed = self.program.sites
        starts = [symbol.start for symbol in symbols]
        starts.append(_PAST_THE_END)
        line = 1
        previous_offset = 0
        next_symbol = 0
        open_symbols: list[int] = []
        unit = _FILE_UNIT
        unit_holds_until = 0
        for offset, expression, name in sorted(dict.fromkeys(self.sites)):
            line += count(b"\n", previous_offset, offset)
            previous_offset = offset
            if offset >= unit_holds_until:
                while starts[next_symbol] <= offset:
                    open_symbols.append(next_symbol)
                    next_symbol += 1
                while open_symbols and symbols[open_symbols[-1]].end <= offset:
                    open_symbols.pop()
                unit = _FILE_UNIT
                unit_holds_until = starts[next_symbol]
                if open_symbols:
                    innermost = open_symbols[-1]
                    unit = unit_numbers[innermost]
                    unit_holds_until = min(unit_holds_until, symbols[innermost].end)
            placed.append((expression, line, unit, name))


def _unit_keys(symbols: list[Symbol]) -> list[str]:
    """Return a key for each symbol: its qualified name, numbered if that is taken."""
    counts = {"": 1}  # the empty key is the file's own
    keys = []
    for symbol in symbols:
        count = counts.get(symbol.qualified, 0) + 1
        counts[symbol.qualified] = count
        if count == 1:
            keys.append(symbol.qualified)
        else:
            keys.append(f"{symbol.qualified}\n{count}")
    return keys


def _inherited_flags(symbol: Symbol, parent: Unit) -> int:
    """Return the flags that a symbol gets from the unit around it."""
    flags = 0
    if parent.flags & (op.TEST_CODE | op.TEST_CASE):
        flags |= op.TEST_CODE
    # The methods of a local class can be reached through its instances.
    if parent.kind in CALLABLE_KINDS and symbol.kind != "method":
        flags |= op.LOCAL
    return flags
