"""Kotlin: Java's packages and types, with extensions, companions and lambdas that have a `this`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.languages.java.rules import JavaRules
from callgraph.languages.kotlin import OPERATOR_METHODS
from callgraph.overloads import questions as ask
from callgraph.overloads.fitting import Fitter, erased
from callgraph.overloads.parameters import is_extension
from callgraph.overloads.rules import ChoosingRules
from callgraph.program import Program, Scope
from callgraph.resolve import library
from callgraph.resolve.rules import effects, words
from callgraph.resolve.values import (
    ANYTHING,
    ATTRIBUTE,
    UNSURE,
    Definition,
    Instance,
    Later,
    Lazy,
    Library,
    Value,
    Values,
    merged,
    outside,
)

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator

_BUILTINS = words(
    """arrayOf assert buildList buildMap buildSet buildString check checkNotNull emptyList emptyMap
    emptySet error lazy listOf mapOf maxOf minOf mutableListOf mutableMapOf mutableSetOf print
    println repeat require requireNotNull run runCatching sequenceOf setOf synchronized with"""
)
# A map's properties, with the Java methods that they stand for.
_MAP_PROPERTIES = {"keys": "keySet", "values": "values"}
_WHOLE_NUMBERS = words("int long short byte Integer Long Short Byte")


class KotlinRules(ChoosingRules, JavaRules):
    """Resolves Kotlin's names."""

    has_unseen_overloads = False
    extends_implicitly = True
    called_by_syntax = {  # noqa: RUF012
        **{method: re.escape(operator) for operator, method in OPERATOR_METHODS.items()},
        "get": r"\[",
        "set": r"\[",
        "invoke": r"\(",
    }
    spreads_last_parameter = False
    universal_methods = words("equals hashCode toString let run apply also takeIf takeUnless")
    common_methods = JavaRules.common_methods | words(
        "close delete exists flush forEach isEmpty iterator next put read reset skip write"
    )
    sequences = JavaRules.sequences | {"Sequence", "Flow"}
    container_effects = {  # noqa: RUF012
        **JavaRules.container_effects,
        **effects(
            element="""first last single firstOrNull lastOrNull singleOrNull find getOrNull
            getValue getOrPut removeAt elementAt""",
            same="""asSequence filterNot filterNotNull sortedBy reversed take drop toMutableList
            toSet orEmpty onEach""",
        ),
    }
    visitors = JavaRules.visitors | words(
        """all any associate associateBy count filterNot find first firstOrNull groupBy mapNotNull
        none onEach single singleOrNull sortedBy sumOf"""
    )

    def levels(self, ev: Evaluator, scope: Scope, name: str) -> Iterator[Values]:
        return map(ev.force_all, self.in_scope(ev, scope.program.scopes[0], name))

    def extensions_for(
        self, ev: Evaluator, scope: Scope, name: str, receivers: Values
    ) -> Iterator[Values]:
        for receiver in receivers:
            yield self.members_of(ev, scope, receiver, name)
        yield from self.levels(ev, scope, name)

    def may_be_added(self, ev: Evaluator, scope: Scope, receiver: Library, name: str) -> bool:
        """Return whether the name is imported from a part of our code that was not understood."""
        imported = next(self.levels(ev, scope, f"{name}()"))
        return any(type(value) is not Library for value in imported)

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        if name in _BUILTINS:
            return [outside(name)]
        return super().free_name(ev, program, name)

    def may_convert(self, ev: Evaluator, argument: Value, wanted: Value) -> bool:
        """Return True for whole numbers, since a literal takes the type that is wanted."""
        return {erased(argument), erased(wanted)} <= _WHOLE_NUMBERS

    def receiver_of(self, ev: Evaluator, expected: Value) -> Values:
        if type(expected) is Definition and is_extension(ev, expected):
            return ev.parameter(expected, 0)
        if expected is ANYTHING:
            return UNSURE
        return ()

    def unspelled_call(self, name: str) -> str:
        """Add that a Java class's getters and setters are used as properties."""
        if accessor := re.fullmatch(r"[gs]et([A-Z]\w*)", name):
            stem = accessor[1]
            return rf"\b(?:{stem[0].lower()}{stem[1:]}|is{stem})\b"
        return super().unspelled_call(name)

    def read(self, ev: Evaluator, written: Later, receivers: Values) -> Values:
        """Return what `a.name` holds, or a bare name, which may be an implicit receiver's."""
        program = written.program
        operation, name, operand = program.expressions[written.expression]
        if operation == op.MEMBER:
            alternatives = [
                self._property_of(ev, program, owner, name) or ev.member((owner,), name)
                for owner in ev.value(program, operand, written.context)
            ]
            return merged(alternatives) or UNSURE
        for receiver in receivers:
            if values := self._property_of(ev, program, receiver, name):
                return values
            if receiver is ANYTHING and not name[:1].isupper():
                return UNSURE
        return ev.force(written)

    def _property_of(self, ev: Evaluator, program: Program, owner: Value, name: str) -> Values:
        """Return what a property holds: the owner's own, a Java getter's, or an extension."""
        module = program.scopes[0]
        if owner is ANYTHING:
            return ()
        if type(owner) is Library:
            if owner.name in self.maps and name in _MAP_PROPERTIES:
                method = Library(_MAP_PROPERTIES[name], ATTRIBUTE, (), owner)
                return library.call(ev, method, ())
            if not owner.name:
                return ()
        if isinstance(owner, Instance | Definition):
            if values := self.members_of(ev, module, owner, name):
                return values
            for getter in self.members_of(ev, module, owner, f"get{name[:1].upper()}{name[1:]}()"):
                if type(getter) is Definition and getter.scope.most == 0:
                    return ev.call((getter,))
        return self._extension_property_of(ev, module, owner, name)

    def _extension_property_of(
        self, ev: Evaluator, module: Scope, owner: Value, name: str
    ) -> Values:
        """Return what an extension property holds. It is filed as a function."""
        fitter = Fitter(ev, self)
        for level in self.levels(ev, module, f"{name}()"):
            matches = []
            for function in level:
                if type(function) is not Definition or not function.scope.flags & op.PROPERTY:
                    continue
                if match := fitter.match(function, [ask.UNLABELLED], [(owner,)]):
                    matches.append(match)
            if best := fitter.best(matches):
                if not all(match.is_sure for match in best):
                    return UNSURE
                return ev.call(tuple(match.function for match in best))
        return ()


rules = KotlinRules
