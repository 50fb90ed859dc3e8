"""Evaluate expressions. Each file gets its own evaluator, so the order of files is no matter."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from callgraph import program as op
from callgraph.program import Expression, Program, Scope
from callgraph.resolve import library, members, selection
from callgraph.resolve.operations import OPERATIONS, scope_at
from callgraph.resolve.project import HEADER, VALUE, Project
from callgraph.resolve.rules import rules_for
from callgraph.resolve.values import (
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

# The kinds of scope that can be called.
FUNCTIONS = ("function", "signature")

_MAX_DEPTH = 70
_MAX_STEPS = 4000
_Key = TypeVar("_Key", bound=Hashable)
_Result = TypeVar("_Result")


class _Pending(tuple[Value, ...]):
    """The type of `_PENDING`, which must be told from other empty tuples."""


# The value of an expression while it is worked out: what depends on itself adds nothing to itself.
_PENDING = _Pending()


class Evaluator:
    """Works out what the expressions of any program may be, on behalf of one file."""

    def __init__(self, project: Project, language: str, *, shares: bool = True) -> None:
        self.project = project
        # It may use what was worked out for other files.
        self.shares = shares
        self.rules = rules_for(language)
        # For the lookups and the rules to keep their own results in.
        self.memo: dict[Any, Any] = {}
        self._values: dict[tuple[Program, int, Context | None], Values] = {}
        self._contexts: dict[tuple[object, ...], Context] = {}
        self._depth = 0
        self._steps_left = _MAX_STEPS
        # After either of these, a result may depend on what was evaluated before it.
        self.met_limit = False
        self.met_cycle = False
        # How many values and other results were known when the last site began.
        self._known_before = (0, 0)

    def begin_site(self) -> None:
        """Start on a site. What a limit cut short at the last one must not pass for known."""
        if self.met_limit:
            self.met_limit = False
            for known, count in zip((self._values, self.memo), self._known_before, strict=True):
                while len(known) > count:
                    known.popitem()
        self._known_before = (len(self._values), len(self.memo))
        self.reset_step_limit()

    def reset_step_limit(self) -> None:
        """Start a new question. Types can unfold without end, so each gets only so many steps."""
        self._steps_left = _MAX_STEPS

    def shared(self, compute: "Callable[[Evaluator, _Key], _Result]", about: _Key) -> _Result:
        """Work out a costly fact once for all files.

        A new evaluator does it, so the result is the same whichever file asks first.
        """
        if not self.shares:
            return compute(self, about)
        language = self.rules.language
        return self.project.share(
            (compute, language, about),
            lambda: compute(Evaluator(self.project, language, shares=False), about),
        )

    def value(self, program: Program, number: int, context: Context | None = None) -> Values:
        """Evaluate the expression in one row of a program."""
        key = (program, number, context)
        known = self._values
        values = known.get(key)
        if values is not None:
            if values is _PENDING:
                self.met_cycle = True
            return values
        if self._depth > _MAX_DEPTH or self._steps_left < 0:
            self.met_limit = True
            return UNSURE
        self._steps_left -= 1
        row = program.expressions[number]
        operation = row[0]
        if operation == op.DEFINITION:  # the commonest, and it rests on nothing
            scope = program.scopes[row[1]]
            values = (new_tuple(Definition, (scope, context)),)
        else:
            known[key] = _PENDING
            self._depth += 1
            values = OPERATIONS[operation](self, program, row, context)
            self._depth -= 1
        known[key] = values
        return values

    def force(self, lazy: Lazy) -> Values:
        """Evaluate what may have been put off."""
        if type(lazy) is Later:
            return self.value(*lazy)
        return lazy  # type: ignore[return-value]

    def force_all(self, lazies: Sequence[Lazy]) -> Values:
        """Evaluate several alternatives, and merge them."""
        if len(lazies) != 1:
            return merged(map(self.force, lazies))
        lazy = lazies[0]  # as `force` does, but this is too hot for another call
        if type(lazy) is Later:
            return self.value(*lazy)
        return lazy  # type: ignore[return-value]

    def context(
        self,
        scope: Scope,
        arguments: tuple[Lazy, ...],
        receiver: Instance | None,
        outer: Context | None,
    ) -> Context:
        """Return the one `Context` that has these fields."""
        key = (scope, arguments, receiver, outer)
        context = self._contexts.get(key)
        if context is None:
            context = Context(scope, arguments, receiver, outer)
            self._contexts[key] = context
        return context

    # Every read of a scope goes through one of these, which note the need.

    def declared(self, scope: Scope, name: str, context: Context | None = None) -> list[Lazy]:
        """List what a scope itself declares under a name, without evaluating it."""
        self.project.needs.add((scope, name))
        numbers = scope.members.get(name)
        if not numbers:
            return []
        if len(numbers) == 1:  # the commonest, and a comprehension costs a call
            return [new_tuple(Later, (scope.program, numbers[0], context))]
        return [new_tuple(Later, (scope.program, number, context)) for number in numbers]

    def bases(self, scope: Scope, context: Context | None = None) -> list[Values]:
        """Evaluate each supertype of a type, or each star import of a module."""
        self.project.needs.add((scope, HEADER))
        return [self.value(scope.program, base, context) for base in scope.bases]

    def parameter(self, function: Definition, position: int) -> Values:
        """Evaluate the type that a function declares for the argument at a position."""
        scope = function.scope
        self.project.needs.add((scope, HEADER))
        if scope.most == op.ANY_NUMBER and self.rules.spreads_last_parameter:
            position = min(position, len(scope.parameters) - 1)
        if not 0 <= position < len(scope.parameters):
            return ()
        return self.value(scope.program, scope.parameters[position], function.context)

    def value_of(self, scope: Scope, context: Context | None = None) -> Values:
        """Evaluate what a function returns, an alias stands for, or an extension extends."""
        self.project.needs.add((scope, VALUE))
        return self.value(scope.program, scope.value, context)

    # What can be done with values.

    def member(self, owners: Values, name: str) -> Values:
        return self.force_all(members.find(self, owners, name))

    def functions(self, value: Value) -> list[Definition]:
        """List what runs, or declares what runs, when this is called."""
        candidates: Values = (value,)
        if type(value) is Instance:
            candidates = self.member((value,), self.rules.call_member)
        elif type(value) is Definition and value.scope.kind == "class":
            key = (op.CONSTRUCTOR, value.scope)
            if key not in self.memo:
                self.memo[key] = members.constructors(self, value.scope)
            candidates = self.memo[key]
        return [
            candidate
            for candidate in candidates
            if type(candidate) is Definition and candidate.scope.kind in FUNCTIONS
        ]

    def call(
        self, callees: Values, count: int = op.UNCOUNTED, given: Sequence[Lazy] = ()
    ) -> Values:
        """Evaluate the result of a call with `count` arguments, which may also be `given`."""
        if not callees:
            return UNSURE
        if len(callees) > 1:  # a value may share its name with a type
            callees = tuple(callee for callee in callees if not _is_mere_type(callee)) or callees
        results: list[Values] = []
        functions: list[Definition] = []
        for callee in callees:
            if type(callee) is Library:
                results.append(library.call(self, callee, given))
            elif type(callee) is Definition and callee.scope.kind not in FUNCTIONS:
                results.append(self.instance((callee,), ()))
            elif called := self.functions(callee):
                functions += called
            else:
                results.append(UNSURE)
        for function in selection.choose(self, functions, count, given):
            context = function.context
            if given:
                context = selection.infer_context(self, function, given)
            results.append(self.value_of(function.scope, context))
        return merged(results)

    def instance(self, types: Values, arguments: tuple[Lazy, ...]) -> Values:
        """Make a value of each of these types, with these type arguments."""
        if len(types) > 1:  # a value may share its name with a type
            types = tuple(filter(_is_mere_type, types)) or types
        instances: list[Values] = []
        for value in types:
            if type(value) is Definition:
                scope, context = value
                if scope.kind == "alias":
                    instances.append(self._unfold_alias(value, arguments))
                elif scope.kind == "signature":
                    instances.append((value,))
                elif scope.kind != "module":
                    instances.append((Instance(scope, arguments, context),))
            elif type(value) is Library and value.form != INSTANCE:
                instances.append(library.instance(self, value.name, arguments, library.DECLARED))
            elif type(value) in (Instance, Library):
                instances.append((value,))
            else:
                instances.append(UNSURE)
        return merged(instances) or UNSURE

    def _unfold_alias(self, alias: Definition, arguments: tuple[Lazy, ...]) -> Values:
        scope, context = alias
        if arguments:
            context = self.context(scope, arguments, None, context)
            if context.is_endless():
                return UNSURE
        return self.value_of(scope, context)

    def part(self, wholes: Values, which: str | int) -> Values:
        """Evaluate a `PART` of each of these values."""
        return merged(self._part_of(whole, which) for whole in wholes)

    def _part_of(self, whole: Value, which: str | int) -> Values:
        if type(whole) is Library:
            return library.part(self, whole, which)
        if type(whole) is Instance:
            by_protocol = self._part_by_protocol(whole, which)
            if by_protocol is not None:
                return by_protocol
        if which in library.KEEP_WHOLE:
            return (whole,)
        if type(whole) is Instance:
            for ancestor in members.ancestry(self, whole):
                if type(ancestor) is Library:
                    return library.part(self, ancestor, which)
        return UNSURE

    def _part_by_protocol(self, whole: Instance, which: str | int) -> Values | None:
        """Get a part by calling a method such as `__iter__`. Returns None if we define none."""
        if which not in self.rules.protocols:
            return None
        names, part_of_result = self.rules.protocols[which]
        for name in names.split():
            methods = self.member((whole,), name)
            if is_known(methods):
                break
        else:
            return None
        if Definition not in map(type, methods):
            return None
        result = self.call(methods)
        if not part_of_result:
            return result
        if part_of_result == which:  # the result is an iterator
            return self.part(result, op.NEXT)
        return self.part(result, part_of_result)

    def found_by(self, program: Program, row: Expression, context: Context | None) -> list[Lazy]:
        """Find the declarations that a `NAME` or `MEMBER` stands for."""
        name = row[1]
        if row[0] == op.MEMBER:
            return members.find(self, self.value(program, row[2], context), name)
        return members.find_name(self, scope_at(program, row[2]), name, context)


def _is_mere_type(value: Value) -> bool:
    """Tell whether this is an alias or an interface, which cannot be called."""
    if type(value) is not Definition:
        return False
    return value.scope.kind == "alias" or bool(value.scope.flags & op.INTERFACE)
