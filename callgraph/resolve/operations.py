"""One function for each operation of `program`, which evaluates a row of that operation.

`row[0]` is the operation, `row[1]` its label, and the rest are operands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.program import Expression, Program, Scope
from callgraph.resolve import library, members
from callgraph.resolve.values import (
    ANYTHING,
    INSTANCE,
    UNSURE,
    Context,
    Definition,
    Instance,
    Later,
    Lazy,
    Library,
    Value,
    Values,
    is_known,
    merged,
    new_tuple,
)

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator


def scope_at(program: Program, number: int) -> Scope:
    """Return the scope that a `DEFINITION` row stands for."""
    return program.scopes[program.expressions[number][1]]


def _defer(program: Program, numbers: Sequence[int], context: Context | None) -> tuple[Lazy, ...]:
    if not numbers:
        return ()
    return tuple([new_tuple(Later, (program, number, context)) for number in numbers])


def _unknown(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    return UNSURE


def _nothing(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    return ()


def _library(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    type_arguments = _defer(program, row[2:], context)
    return (Library(row[1], INSTANCE, type_arguments),)


def _variable(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    return ev.value(program, row[2], context)


def _name(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    definition = program.expressions[row[2]]  # as `scope_at` does, but this is too hot for a call
    scope = program.scopes[definition[1]]
    return ev.force_all(members.find_name(ev, scope, row[1], context))


def _member(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    owners = ev.value(program, row[2], context)
    return ev.force_all(members.find(ev, owners, row[1]))


def _import(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    return ev.rules.module(ev, program, row[1])


def _call(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    callees = ev.value(program, row[2], context)
    arguments = _defer(program, row[3:], context)
    return ev.call(callees, row[1], arguments)


def _instance(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    types = ev.value(program, row[2], context)
    type_arguments = _defer(program, row[3:], context)
    return ev.instance(types, type_arguments)


def _class_of(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    classes: list[Values] = []
    for value in ev.value(program, row[2], context):
        if type(value) is Instance:
            classes.append((Definition(value.scope, value.context),))
        else:
            classes.append(UNSURE)
    return merged(classes)


def _self(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    return members.receiver_in(ev, scope_at(program, row[2]), context)


def _super(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    receivers = []
    for receiver in members.receiver_in(ev, scope_at(program, row[2]), None):
        if type(receiver) is Instance:
            receiver = receiver._replace(inherited_only=True)
        receivers.append(receiver)
    return tuple(receivers)


def _type_variable(
    ev: Evaluator, program: Program, row: Expression, context: Context | None
) -> Values:
    position = row[1]
    scope = scope_at(program, row[2])
    binding = context
    while binding and binding.scope is not scope:
        binding = binding.outer
    if binding and position < len(binding.arguments):
        given = ev.force(binding.arguments[position])
        if is_known(given):
            return given
    bound = ev.value(program, row[3], context)
    return ev.instance(bound, ())


def _union(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    values = merged([ev.value(program, operand, context) for operand in row[2:]])
    is_intersection = row[1]
    if not is_intersection:
        return values
    # What is ours and a library's type at once has our members for sure.
    ours = tuple(value for value in values if type(value) in (Instance, Definition))
    return ours or values


def _first(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    preferred = ev.value(program, row[2], context)
    if is_known(preferred):
        return preferred
    return ev.value(program, row[3], context)


def _part(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    wholes = ev.value(program, row[2], context)
    return ev.part(wholes, row[1])


def _expected(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    position = row[1]
    types: list[Value] = []
    for callee in ev.value(program, row[2], context):
        if type(callee) is Library:
            types += library.expected(ev, callee)
        for function in ev.functions(callee):
            types += ev.parameter(function, position)
    # Overloads disagree, but those that take no function here cannot be the ones meant.
    fitting = tuple(value for value in types if _may_be_literal(ev, value))
    return merged([fitting]) or UNSURE


def _may_be_literal(ev: Evaluator, value: Value) -> bool:
    """Tell whether a function or an object that is written in place may have this type."""
    if type(value) is Library:
        return value.name not in ev.rules.scalars
    return value is not ANYTHING


def _parameter(ev: Evaluator, program: Program, row: Expression, context: Context | None) -> Values:
    position = row[1]
    types: list[Values] = []
    for function_type in ev.value(program, row[2], context):
        if type(function_type) is Library:
            types.append(library.parameter(ev, function_type, position))
        for function in ev.functions(function_type):
            types.append(ev.parameter(function, position))
    return merged(types) or UNSURE


OPERATIONS: dict[int, Callable[[Evaluator, Program, Expression, Context | None], Values]] = {
    op.UNKNOWN: _unknown,
    op.NOTHING: _nothing,
    op.LIBRARY: _library,
    op.VARIABLE: _variable,
    op.NAME: _name,
    op.IMPORT: _import,
    op.MEMBER: _member,
    op.CALL: _call,
    op.INSTANCE: _instance,
    op.CLASS_OF: _class_of,
    op.SELF: _self,
    op.SUPER: _super,
    op.TYPE_VARIABLE: _type_variable,
    op.UNION: _union,
    op.FIRST: _first,
    op.PART: _part,
    op.EXPECTED: _expected,
    op.PARAMETER: _parameter,
    op.WRAPPED: _variable,
}
