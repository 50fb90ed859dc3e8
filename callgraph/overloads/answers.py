"""Answer the `questions` that a walker wrote down."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from callgraph import program as op
from callgraph.overloads import questions as ask
from callgraph.overloads.candidates import (
    DOUBT,
    GIVES,
    MAYBE_LIBRARY,
    CandidateSearch,
    label_of,
    receivers_in,
)
from callgraph.overloads.parameters import is_extension, shape
from callgraph.resolve import library
from callgraph.resolve.evaluator import FUNCTIONS
from callgraph.resolve.rules import rules_for
from callgraph.resolve.values import (
    ANYTHING,
    INSTANCE,
    NAMED,
    UNSURE,
    Definition,
    Instance,
    Later,
    Lazy,
    Library,
    Value,
    Values,
    merged,
)

if TYPE_CHECKING:
    from callgraph.overloads.rules import ChoosingRules
    from callgraph.resolve.evaluator import Evaluator


def answer(ev: Evaluator, callee: Library, given: Sequence[Lazy]) -> Values | None:
    """Evaluate a call of a question, or of a made-up callee. Returns None for any other."""
    if callee.name == GIVES:
        return ev.force_all(callee.arguments)
    if callee.owner is None or callee.owner.name != ask.ASKED:
        return None
    first, *rest = cast("Sequence[Later]", given)
    # The file that asks need not be in the language of the one that is being resolved.
    rules = cast("ChoosingRules", rules_for(first.program.language))
    match callee.name:
        case ask.CHOOSE:
            return CandidateSearch(ev, rules, first, rest).callees()
        case ask.CHOOSE_IF_OURS:
            callees = CandidateSearch(ev, rules, first, rest).callees()
            if Definition in map(type, callees):
                return callees
            return (MAYBE_LIBRARY,)
        case ask.CONSTRUCT:
            search = CandidateSearch(ev, rules, first, rest)
            return merged(map(search.constructors, ev.force(first))) or UNSURE
        case ask.READ:
            (receivers,) = rest
            return rules.read(ev, first, receivers_in(ev, receivers))
        case ask.EXPECT:
            labels, position = map(label_of, rest)
            return _expected_type(ev, rules, ev.force(first), labels.split(), int(position))
        case ask.RECEIVER_OF:
            return merged(rules.receiver_of(ev, expected) for expected in ev.force(first))
        case ask.TAKES:
            (position,) = map(label_of, rest)
            function_types = ev.force(first)
            return merged(_lambda_parameter(ev, value, int(position)) for value in function_types)
        case ask.TYPE_OF:
            return tuple(map(_type_of, ev.force(first)))
        case ask.ELSE:
            (fallback,) = rest
            return ev.force(first) or ev.force(fallback)
        case ask.IF_INTERFACE:
            return tuple(filter(_is_interface, ev.force(first)))
    raise ValueError(f"no such question: {callee.name}")


def _expected_type(
    ev: Evaluator, rules: ChoosingRules, callees: Values, labels: list[str], position: int
) -> Values:
    """Find the type that the callees declare for the argument at a position."""
    types: list[Values] = []
    for callee in callees:
        if callee == DOUBT:
            continue
        if type(callee) is Library:
            types.append(library.expected(ev, callee) or library.SOMETHING)
        elif type(callee) is Definition and callee.scope.kind in FUNCTIONS:
            types.append(_declared_type(ev, rules, callee, labels, position))
        else:
            types.append(UNSURE)
    return merged(types)


def _declared_type(
    ev: Evaluator, rules: ChoosingRules, function: Definition, labels: list[str], position: int
) -> Values:
    parameters = shape(ev, function.scope).parameters
    if is_extension(ev, function):  # the receiver comes before the arguments
        labels = [ask.UNLABELLED, *labels]
        position += 1
    places = rules.place(ev, function, parameters, labels)
    if not places:
        return UNSURE
    return ev.parameter(function, places[position])


def _lambda_parameter(ev: Evaluator, function_type: Value, position: int) -> Values:
    """Find the type of one parameter of a lambda that has this type."""
    if type(function_type) is Library:
        return library.parameter(ev, function_type, position) or UNSURE
    functions = ev.functions(function_type)
    if not functions:
        return UNSURE
    types = []
    for function in functions:
        if is_extension(ev, function):  # the receiver comes first
            types.append(ev.parameter(function, position + 1))
        else:
            types.append(ev.parameter(function, position))
    return merged(types)


def _type_of(value: Value) -> Value:
    if type(value) is Instance:
        return Definition(value.scope, value.context)
    if type(value) is Library and value.form == INSTANCE and value.name:
        return Library(value.name, NAMED)
    return ANYTHING


def _is_interface(value: Value) -> bool:
    return type(value) is Instance and bool(value.scope.flags & op.INTERFACE)
