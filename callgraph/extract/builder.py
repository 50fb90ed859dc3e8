"""Collect a program's expressions, scopes, units and sites."""

from collections.abc import Iterable
from typing import Any

from callgraph import program as op
from callgraph.parse import Syntax
from callgraph.program import NOTHING, UNKNOWN, Program, Scope, Unit
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT

_MAX_ALTERNATIVES = 8
_NEVER = 1 << 60


class Builder:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.source = syntax.source
        self.program = Program(syntax.language.name)
        self.expressions: list[Any] = self.program.expressions
        self._rows: dict[tuple[Any, ...], int] = {}
        self._definitions: dict[Scope, int] = {}
        self._scope_keys: dict[str, int] = {}
        self._firm: set[tuple[Scope, str]] = set()
        # (offset, expression, name)
        self.sites: list[tuple[int, int, str]] = []
        seen = {"": 1}  # the empty key is the file's own
        self._unit_keys = []
        for symbol in syntax.symbols:
            count = seen[symbol.qualified] = seen.get(symbol.qualified, 0) + 1
            self._unit_keys.append(symbol.qualified + (f"\n{count}" if count > 1 else ""))
        self._symbol_at = {
            getattr(found, "name_start", None) or found.name.start_byte: number  # type: ignore[union-attr]
            for number, found in enumerate(syntax.definitions)
        }
        self.unit_flags: dict[str, int] = {}
        self.module = self.new_scope("module", "", None)

    def add(self, *row: Any) -> int:
        """The number of an expression. Equal ones share it, and so are resolved once."""
        number = self._rows.get(row)
        if number is None:
            number = self._rows[row] = len(self.expressions)
            self.expressions.append(row)
        return number

    def library(self, name: str, *arguments: int) -> int:
        return self.add(op.LIBRARY, name, *arguments)

    def member(self, owner: int, name: str) -> int:
        return self.add(op.MEMBER, name, owner)

    def part(self, whole: int, which: str | int) -> int:
        return whole if whole == UNKNOWN else self.add(op.PART, which, whole)

    def instance(self, of: int, *arguments: int) -> int:
        return of if of == UNKNOWN else self.add(op.INSTANCE, None, of, *arguments)

    def definition(self, scope: Scope) -> int:
        return self._definitions[scope]

    def scope_at(self, definition: int) -> Scope:
        """The scope of a `DEFINITION` expression."""
        number: int = self.expressions[definition][1]
        return self.program.scopes[number]

    def self_of(self, scope: Scope) -> int:
        return self.add(op.SELF, None, self.definition(scope))

    def super_of(self, scope: Scope) -> int:
        return self.add(op.SUPER, None, self.definition(scope))

    def type_variable(self, scope: Scope, position: int, bound: int) -> int:
        return self.add(op.TYPE_VARIABLE, position, self.definition(scope), bound)

    def union(self, alternatives: Iterable[int]) -> int:
        found: dict[int, None] = {}
        for each in alternatives:
            row = self.expressions[each]
            if row[0] == op.UNION and not row[1]:
                found.update(dict.fromkeys(row[2:]))
            elif each != NOTHING:
                found[each] = None
        if len(found) < 2:
            return next(iter(found), NOTHING)
        if UNKNOWN in found or len(found) > _MAX_ALTERNATIVES:
            return UNKNOWN
        return self.add(op.UNION, None, *found)

    def all_of(self, types: Iterable[int]) -> int:
        """A value that is of all these types."""
        known = list(dict.fromkeys(each for each in types if each not in (UNKNOWN, NOTHING)))
        return self.add(op.UNION, True, *known) if len(known) > 1 else next(iter(known), UNKNOWN)

    def first(self, preferred: int, otherwise: int) -> int:
        if preferred in (UNKNOWN, NOTHING, otherwise):
            return otherwise
        return preferred if otherwise == UNKNOWN else self.add(op.FIRST, None, preferred, otherwise)

    def new_scope(self, kind: str, name: str, parent: Scope | None) -> Scope:
        key = f"{parent.key}/{name or kind[0]}" if parent else ""
        count = self._scope_keys[key] = self._scope_keys.get(key, 0) + 1
        scope = Scope(kind, name, f"{key}#{count}" if count > 1 else key, parent)
        self._definitions[scope] = self.add(op.DEFINITION, len(self.program.scopes))
        self.program.scopes.append(scope)
        return scope

    def unit_named_at(self, offset: int, same_as: str | None = None) -> str | None:
        """The key of the symbol whose name starts here. `same_as` makes it part of another."""
        number = self._symbol_at.get(offset)
        if number is None:
            return None
        if same_as:
            self._unit_keys[number] = same_as
        return self._unit_keys[number]

    def flag_unit(self, key: str | None, flags: int) -> None:
        if key:
            self.unit_flags[key] = self.unit_flags.get(key, 0) | flags

    def publish(self, scope: Scope, name: str, value: int, *, firm: bool = True) -> None:
        """Add to what a member may be. A declaration is firm, and outweighs assignments."""
        if (scope, name) in self._firm:
            if not firm:
                return
        elif firm:
            self._firm.add((scope, name))
            scope.members.pop(name, None)
        values = scope.members.setdefault(name, [])
        if value not in values:
            values.append(value)

    def is_firm(self, scope: Scope, name: str) -> bool:
        return (scope, name) in self._firm

    def scope_named(self, expression: int) -> Scope | None:
        """The class of this file that an expression plainly is, or is the `self` of."""
        row = self.expressions[expression]
        if row[0] in (op.CLASS_OF, op.SELF):
            return self.scope_named(row[2])
        if row[0] == op.NAME and len(held := self.module.members.get(row[1], [])) == 1:
            expression, row = held[0], self.expressions[held[0]]
        scope = self.scope_at(expression) if row[0] == op.DEFINITION else None
        return scope if scope and scope.kind == "class" else None

    def provide(self, name: str) -> None:
        self.program.provides.append(name)

    def require(self, interface: Scope, method: str) -> None:
        """Let the types that have this method find the interface, and see if they implement it."""
        self.publish(self.module, op.REQUIRED + method, self.definition(interface))
        self.provide(op.REQUIRED + method)

    def finish(self) -> Program:
        self.program.provides = sorted(set(self.program.provides))
        self._place_sites(self._make_units())
        return self.program

    def _make_units(self) -> list[int]:
        """Returns the number of each symbol's unit."""
        symbols, units = self.syntax.symbols, self.program.units
        arity: dict[str | None, tuple[int, int]] = {}
        for scope in self.program.scopes:
            least, most = arity.get(scope.unit, (scope.least, scope.most))
            arity[scope.unit] = min(least, scope.least), max(most, scope.most)
        units.append(Unit("", "", "", "file", 1, 1, self.source.count(b"\n", 0, -1) + 1))
        numbers: dict[str, int] = {}
        for symbol, key in zip(symbols, self._unit_keys, strict=True):
            flags = self.unit_flags.get(key, 0) | (symbol.kind == "test") * op.TEST_CASE
            if symbol.parent != NO_PARENT:
                around = units[numbers[self._unit_keys[symbol.parent]]]
                flags |= around.flags & op.TEST_CODE
                flags |= op.TEST_CODE * bool(around.flags & op.TEST_CASE)
                # The methods of a local class can be reached through its instances.
                flags |= op.LOCAL * (around.kind in CALLABLE_KINDS and symbol.kind != "method")
            lines = symbol.first_line, symbol.start_line, symbol.end_line
            counts = arity.get(key, (0, op.ANY_NUMBER))
            unit = Unit(key, symbol.qualified, symbol.name, symbol.kind, *lines, flags, *counts)
            if key in numbers:  # stubs come first, so the last one is the place to show
                units[numbers[key]] = unit._replace(first_line=units[numbers[key]].first_line)
            else:
                numbers[key] = len(units)
                units.append(unit)
        return [numbers[key] for key in self._unit_keys]

    def _place_sites(self, unit_numbers: list[int]) -> None:
        symbols, count, placed = self.syntax.symbols, self.source.count, self.program.sites
        starts = [*(symbol.start for symbol in symbols), _NEVER]
        line, counted, upcoming = 1, 0, 0
        unit = unit_changes = 0
        around: list[int] = []
        for offset, expression, name in sorted(dict.fromkeys(self.sites)):
            line += count(b"\n", counted, offset)
            counted = offset
            if offset >= unit_changes:
                while starts[upcoming] <= offset:
                    around.append(upcoming)
                    upcoming += 1
                while around and symbols[around[-1]].end <= offset:
                    around.pop()
                unit = unit_numbers[around[-1]] if around else 0
                unit_changes = min(starts[upcoming], symbols[around[-1]].end if around else _NEVER)
            placed.append((expression, line, unit, name))
