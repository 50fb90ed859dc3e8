"""Find the functions that one call may mean: local ones, members, extensions, then the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.overloads import questions as ask
from callgraph.overloads.fitting import MAYBE, Fitter, Match
from callgraph.overloads.parameters import is_extension, shape
from callgraph.program import Scope
from callgraph.resolve import members, selection
from callgraph.resolve.evaluator import FUNCTIONS
from callgraph.resolve.values import (
    ANYTHING,
    ATTRIBUTE,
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

# The name of a made-up callee, which is no edge. It returns its type arguments, and keeps the
# callees beside it from being sure.
GIVES = "<gives>"
# One of the callees beside it is meant, but it is not known which.
DOUBT = Library(GIVES, NAMED)
# A library's function may be meant instead of the callees beside it.
MAYBE_LIBRARY = Library(GIVES, NAMED, (UNSURE,))


def label_of(expression: Later) -> str:
    """Return the label of an expression's row, in which a question carries text."""
    row = expression.program.expressions[expression.expression]
    return str(row[1])


def _operands(expression: Later) -> list[Later]:
    program, number, context = expression
    return [Later(program, operand, context) for operand in program.expressions[number][2:]]


def receivers_in(ev: Evaluator, receivers: Later) -> Values:
    """Evaluate a question's list of implicit receivers."""
    values: list[Value] = []
    for receiver in _operands(receivers):
        values += ev.force(receiver)
    return tuple(values)


def _functions(values: Values) -> list[Definition]:
    return [
        value for value in values if type(value) is Definition and value.scope.kind == "function"
    ]


def _returning(result: Lazy) -> Library:
    """Make a callee that is no edge, and only returns this."""
    return Library(GIVES, NAMED, (result,))


class CandidateSearch:
    """Searches for what one call means. `questions.CHOOSE` says what it is given.

    A `subject` is the receiver of a call of an extension, which is passed as its first argument.
    """

    def __init__(
        self, ev: Evaluator, rules: ChoosingRules, written: Later, operands: Sequence[Later]
    ) -> None:
        self.ev = ev
        self.rules = rules
        self.fitter = Fitter(ev, rules)
        self.written = written
        # A function's label is its name with `()`.
        self.label = label_of(written)
        self.name = self.label.removesuffix("()")

        labels, local_names, implicit_receivers, type_arguments, *arguments = operands
        self.argument_labels = label_of(labels).split()
        self.implicit_receivers = implicit_receivers
        self.type_arguments = tuple(_operands(type_arguments))
        self.arguments = arguments

        scope, self.local_function, self.local_variable = _operands(local_names)
        self.scope = written.program.scopes[int(label_of(scope))]

    def callees(self) -> Values:
        """Find all that the call may mean."""
        row = self.written.program.expressions[self.written.expression]
        if row[0] == op.NAME:
            return self._for_bare_name()
        owner = _operands(self.written)[0]
        callees = []
        for receiver in self.ev.force(owner):
            callees.append(self._on_receiver(receiver) or self._if_not_ours(receiver))
        return merged(callees) or UNSURE

    # Where to look

    def _for_bare_name(self) -> Values:
        """Look among the locals, then the implicit receivers' members, then outside all types."""
        ev = self.ev
        function = ev.force(self.local_function)
        variable = ev.force(self.local_variable)
        if callees := self._choose_among(function) or self._call_values(variable):
            return callees

        # What was passed over may yet have this name, if it is unknown or is a library's.
        unknown: Values = ()
        library: Values = ()
        if ANYTHING in variable:
            unknown = UNSURE
        may_be_method = not self.name[:1].isupper()
        for receiver in receivers_in(ev, self.implicit_receivers):
            if callees := self._on_receiver(receiver, is_implicit=True):
                return merged([callees, unknown, library])
            ancestors = [receiver]
            if type(receiver) is Instance:
                ancestors = members.ancestry(ev, receiver)
            if may_be_method and Library in map(type, ancestors):
                library = (MAYBE_LIBRARY,)
            if may_be_method and ANYTHING in ancestors:
                unknown = UNSURE

        if callees := self._outside_types():
            if self.name not in self.rules.common_methods:
                library = ()
            return merged([callees, unknown, library])
        free = self.rules.free_name(ev, self.written.program, self.name)
        return merged([ev.force_all(free) or UNSURE, unknown])

    def _outside_types(self) -> Values:
        """Take the first level of `ChoosingRules.levels` that has something to call."""
        function_levels = self.rules.levels(self.ev, self.scope, self.label)
        value_levels = self.rules.levels(self.ev, self.scope, self.name)
        for functions, values in zip(function_levels, value_levels, strict=True):
            callees = merged([self._choose_among(functions), self._call_values(values)])
            if callees:
                return _prefer_functions(callees)
            if not_ours := tuple(value for value in functions if type(value) is not Definition):
                return not_ours
        return ()

    def _on_receiver(self, receiver: Value, *, is_implicit: bool = False) -> Values:
        """Find what we declare for a receiver: a method, a callable property or an extension."""
        if receiver is ANYTHING:
            return ()
        matches = self._matches(self._methods_of(receiver, is_implicit))
        if matches and type(receiver) is Library:
            return self._choose(matches, may_be_library=True)
        if any(match.is_sure for match in matches):
            return self._choose(matches)

        properties: Values = ()
        if not matches:
            properties = self.rules.members_of(self.ev, self.scope, receiver, self.name)
            if callees := self._call_values(properties):
                return callees
        may_extend = self.rules.extends_implicitly or not is_implicit
        if may_extend and (extensions := self._extensions_on(receiver)):
            return merged([self._choose(matches), extensions])
        if ANYTHING in properties:
            return UNSURE
        return self._choose(matches)

    def _methods_of(self, receiver: Value, is_implicit: bool) -> Values:
        """List the methods of this name, preferring static ones on a type and others on a value."""
        declared = self.rules.members_of(self.ev, self.scope, receiver, self.label)
        if is_implicit and self.rules.mixes_statics:
            return declared
        unwanted = ask.STATIC
        if type(receiver) is Definition or (type(receiver) is Library and receiver.form == NAMED):
            unwanted = ask.NOT_STATIC
        wanted = [method for method in _functions(declared) if not method.scope.flags & unwanted]
        return tuple(wanted) or declared

    def _extensions_on(self, receiver: Value) -> Values:
        """Gather extension functions level by level, until one surely fits."""
        ev = self.ev
        subject: Values = (receiver,)
        if type(receiver) is Definition:
            subject = ev.instance(subject, ())
        is_library = type(receiver) is Library
        implicit = receivers_in(ev, self.implicit_receivers)
        callees: Values = ()
        for level in self.rules.extensions_for(ev, self.scope, self.label, implicit):
            may_be_out_of_scope = ANYTHING in level
            if callees and may_be_out_of_scope:
                break
            matches = self._matches(level, subject)
            callees += self._choose(matches, subject, may_be_library=is_library)
            if not may_be_out_of_scope and any(match.is_sure for match in matches):
                break
            if any(self._may_be_for_other_type(match, subject) for match in matches):
                callees += (MAYBE_LIBRARY,)
            if matches and may_be_out_of_scope:
                callees += (MAYBE_LIBRARY,)
        return callees

    def _may_be_for_other_type(self, match: Match, subject: Values) -> bool:
        """Tell whether the receiver may be of a type for which a library has this extension."""
        receiver_fit = match.fits[0]
        if receiver_fit < MAYBE or type(subject[0]) is not Instance:
            return receiver_fit == MAYBE
        wanted = self.ev.parameter(match.function, 0)
        return Library in map(type, wanted) or self.fitter.fit(subject, wanted, depth=0) == MAYBE

    def _if_not_ours(self, receiver: Value) -> Values:
        """Say what is called on a receiver for which we declare nothing that fits."""
        ev = self.ev
        rules = self.rules
        found = ev.member((receiver,), self.label)
        if type(receiver) is Instance and self.name in rules.universal_methods:
            return (Library(self.name, ATTRIBUTE, (), Library(rules.top_type)),)
        if type(receiver) is Instance and not receiver.inherited_only:
            # A library's base class may have it. So may a subtype, or a part that was not parsed.
            for value in found:
                if type(value) is Library and value.owner and rules.is_container(value.owner.name):
                    return found
            return UNSURE
        if type(receiver) is Library and rules.may_be_added(ev, self.scope, receiver, self.name):
            return UNSURE
        if isinstance(receiver, Instance | Definition | Library):
            if all(type(value) is Library for value in found):
                return found
            return UNSURE
        if callees := self._choose_among(found):
            return callees
        return self._call_values(ev.member((receiver,), self.name)) or UNSURE

    # Calls of what is no function

    def _call_values(self, values: Values) -> Values:
        """Find what runs when types, or the values of variables, are called."""
        return merged([self._call_value(value) for value in values])

    def _call_value(self, value: Value) -> Values:
        ev = self.ev
        if type(value) is Definition and value.scope.kind in FUNCTIONS:
            is_local = value in ev.force(self.local_variable)
            result = ev.value_of(value.scope, value.context)
            if is_local:
                return (_returning(result),)
            return (value,)
        if type(value) is Definition:
            return self.constructors(value)
        if type(value) is Instance:
            return self._choose_among(ev.member((value,), self.rules.invoked))
        if type(value) is Library and value.form == NAMED:
            return (value,)
        if type(value) is Library and value.name in self.rules.function_types:
            callee = MAYBE_LIBRARY
            if value.name == "Func":  # its last type argument is its result
                callee = Library(GIVES, NAMED, value.arguments[-1:])
            if value in ev.force(self.local_variable):
                return (callee,)
            return (callee, ANYTHING)
        return ()

    def constructors(self, named_type: Value) -> Values:
        """Find what runs when a type is called."""
        callees: list[Values] = []
        for made in self.ev.instance((named_type,), self.type_arguments):
            if type(made) is Library:
                added = self.rules.members_of(self.ev, self.scope, made, self.rules.initialiser)
                chosen = self._choose(self._matches(added), may_be_library=True)
                callees.append(chosen or (_returning((made,)),))
            elif type(made) is Instance:
                callees.append(self._own_constructors(made))
            else:
                callees.append(UNSURE)
        return merged(callees)

    def _own_constructors(self, made: Instance) -> Values:
        matches = self._matches(self._declared_constructors(made))
        chosen = self._choose(matches, made=made)
        if not chosen:
            if made.scope.flags & op.INTERFACE:
                return (_returning((made,)),)
            return (Definition(made.scope, made.context),)
        languages = [function.scope.program.language for function in _functions(chosen)]
        if len(chosen) > 1 and "java" in languages:
            return (*chosen, _returning((made,)))  # Java's constructors have no result of their own
        return chosen

    def _declared_constructors(self, made: Instance) -> Values:
        ev = self.ev
        if self.rules.initialiser != ask.INITIALISER:  # they are inherited as methods are
            return self.rules.members_of(ev, self.scope, made, self.rules.initialiser)
        parts = [made.scope, *ev.rules.extensions(ev, made.scope)]
        context = ev.context(made.scope, made.arguments, made, made.context)
        declared: list[Lazy] = []
        for part in parts:
            declared += ev.declared(part, ask.INITIALISER, context)
        return ev.force_all(declared)

    # Choosing among functions

    def _choose_among(self, values: Values) -> Values:
        return self._choose(self._matches(values))

    def _matches(self, values: Values, subject: Values = ()) -> list[Match]:
        """Rate the call's arguments against each function among these values."""
        nearest: dict[Scope, Definition] = {}
        for function in _functions(values):
            nearest.setdefault(function.scope, function)
        labels = self.argument_labels
        if subject:
            labels = [ask.UNLABELLED, *labels]
        matches = []
        for function in nearest.values():
            if not self._is_eligible(function, subject):
                continue
            if match := self.fitter.match(function, labels, self._arguments_with(subject)):
                matches.append(match)
        return matches

    def _arguments_with(self, subject: Values) -> Sequence[Lazy]:
        if subject:
            return [subject, *self.arguments]
        return self.arguments

    def _is_eligible(self, function: Definition, subject: Values) -> bool:
        """Tell whether a function can be called from here and in this form, whatever is passed."""
        scope = function.scope
        takes_receiver = is_extension(self.ev, function)
        if scope.flags & op.FILE_PRIVATE and scope.program.path != self.scope.program.path:
            return False
        if scope.flags & ask.UNNAMEABLE:
            return False
        if subject and not takes_receiver:
            return False
        if takes_receiver and not subject and self.rules.extends_implicitly:
            return False
        if self.type_arguments and not scope.flags & op.CONSTRUCTOR:
            count = shape(self.ev, scope).type_parameter_count
            return count is None or count == len(self.type_arguments)
        return True

    def _choose(
        self,
        matches: list[Match],
        subject: Values = (),
        *,
        may_be_library: bool = False,
        made: Instance | None = None,
    ) -> Values:
        """Pick the best matches, and add a made-up callee if the choice is not sure."""
        if not matches:
            return ()
        best = self.fitter.best(matches)
        chosen = tuple(self._bind_type_variables(match, subject, made) for match in best)
        if may_be_library and self.name in self.rules.common_methods:
            return (*chosen, MAYBE_LIBRARY)
        if len(chosen) > 1:
            return (*chosen, DOUBT)
        return chosen

    def _bind_type_variables(
        self, match: Match, subject: Values, made: Instance | None
    ) -> Definition:
        """Give a function the type arguments that the call spells out or reveals."""
        ev = self.ev
        scope, outer = match.function
        if made:
            return Definition(scope, ev.context(scope, (), None, outer))
        type_arguments: tuple[Lazy, ...] = self.type_arguments
        if not type_arguments:
            by_place = dict(zip(match.places, self._arguments_with(subject), strict=True))
            in_order = [by_place.get(place, UNSURE) for place in range(len(scope.parameters))]
            inferred = selection.infer_context(ev, match.function, in_order)
            if inferred is None or inferred is outer:
                return match.function
            type_arguments = inferred.arguments
        receiver = outer.receiver if outer else None
        return Definition(scope, ev.context(scope, type_arguments, receiver, outer))


def _prefer_functions(callees: Values) -> Values:
    """Drop a type that shares its name with a function, if it has no constructor that fits."""
    functions = _functions(callees)
    if len(functions) == 1:
        return tuple(callee for callee in callees if callee in functions or callee == MAYBE_LIBRARY)
    if functions:
        return tuple(
            callee for callee in callees if type(callee) is not Definition or callee in functions
        )
    return callees
