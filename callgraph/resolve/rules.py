"""What a language can tell the resolver. The defaults suit a small dynamic language.

Rules must read files and scopes only through the evaluator and its project, which note each read.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from callgraph import program as op
from callgraph.languages import LANGUAGES
from callgraph.program import Expression, Program, Scope
from callgraph.resolve import library, members
from callgraph.resolve.values import (
    NAMED,
    UNSURE,
    Definition,
    Instance,
    Lazy,
    Library,
    Namespace,
    Value,
    Values,
)

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator


def words(text: str) -> frozenset[str]:
    """Make a set of the words in a text."""
    return frozenset(text.split())


def effects(**names_by_effect: str) -> dict[str, str]:
    """Make a table of `Rules.container_effects` from the method names of each effect."""
    table = {}
    for effect, names in names_by_effect.items():
        for name in names.split():
            table[name] = effect
    return table


class Rules:
    """The base of each language's rules: switches, tables of library types, and lookups."""

    # Members that run when a class is called, and when an instance is.
    constructors: ClassVar[tuple[str, ...]] = ()
    call_member: ClassVar[str] = "()"
    inherits_constructors: ClassVar[bool] = True
    # `Type(x)` makes an object; it is not a mere conversion.
    types_are_called: ClassVar[bool] = True
    # A bare name may call a method.
    implicit_receiver: ClassVar[bool] = False
    # A compiler refuses a member that the receiver's type lacks, and a wrong number of arguments.
    checks_members: ClassVar[bool] = False
    # Functions of one name are told apart by their arguments; and those of ancestors take part.
    overloads: ClassVar[bool] = False
    inherits_overloads: ClassVar[bool] = False
    # The number of arguments is counted exactly, so a call that fits none of ours is of another.
    has_unseen_overloads: ClassVar[bool] = False
    # An argument may fit a parameter of an unrelated type.
    converts_implicitly: ClassVar[bool] = False
    # Of a function that takes any number, the last parameter gives the type of all the rest.
    spreads_last_parameter: ClassVar[bool] = False
    # A call of a base class's method can reach a subclass's.
    has_virtual_methods: ClassVar[bool] = True
    # Methods can be declared apart from their type; and also for a type that is not ours.
    extends_own_types: ClassVar[bool] = False
    extends_libraries: ClassVar[bool] = False
    # Each part of a type has the bases that any part names.
    parts_share_bases: ClassVar[bool] = False
    # A type implements an interface by having its methods.
    implies_interfaces: ClassVar[bool] = False
    # Of what a type's bases have, the shallowest counts, and parts for other platforms are rivals.
    embeds: ClassVar[bool] = False
    # No star import hides another.
    stars_add_up: ClassVar[bool] = False
    # A function can be held under another name.
    functions_are_values: ClassVar[bool] = True
    # Other files see only those names of a module that it exports.
    exports_explicitly: ClassVar[bool] = False
    # The members that every class has, and which lead to the class again.
    class_members: ClassVar[frozenset[str]] = frozenset()
    # Functions that syntax calls, as `a[0]` may call `get`, each with a pattern for that syntax.
    called_by_syntax: ClassVar[Mapping[str, str]] = {}
    # A pattern for the syntax that makes an object without naming its class.
    unnamed_construction: ClassVar[str] = ""
    # For a part of an instance: the methods that give it, and the part to take of its result.
    protocols: ClassVar[Mapping[str | int, tuple[str, str | None]]] = {}

    # The types of the standard library, by their last name.
    scalars: ClassVar[frozenset[str]] = frozenset()
    primitives: ClassVar[frozenset[str]] = frozenset()  # never null
    widenings: ClassVar[Mapping[str, Sequence[object]]] = {}  # all that it fits, nearest first
    sequences: ClassVar[frozenset[str]] = frozenset()  # they hold their first type argument
    maps: ClassVar[frozenset[str]] = frozenset()
    maps_yield_pairs: ClassVar[bool] = True
    transparent: ClassVar[frozenset[str]] = frozenset()  # they stand for their first one
    opaque: ClassVar[frozenset[str]] = frozenset()  # they stand for anything
    function_types: ClassVar[frozenset[str]] = frozenset()  # the arguments are their parameters
    unwraps: ClassVar[Mapping[str, frozenset[str]]] = {}  # by the part that is their first one
    # What a container's method gives: its `element`, the `same` again, `maybe` an element, or a
    # sequence of its `keys`, `values`, `pairs`, `numbered` elements, or what a loop takes (`each`).
    container_effects: ClassVar[Mapping[str, str]] = {}
    # The methods of a container that pass its elements to a function.
    visitors: ClassVar[frozenset[str]] = frozenset()
    common_methods: ClassVar[frozenset[str]] = words(
        """add append clear contains copy count decode encode equals extend filter find format get
        has index insert items join keys len map match pop push remove replace reverse search set
        size slice sort split strip toString update values"""
    )
    # Without type arguments, a library's fields, and its results, cannot be of our types.
    fields_are_outside: bool = False
    results_are_outside: ClassVar[bool] = False
    # Library functions that never return one of our types.
    plain_results: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, language: str) -> None:
        self.language = language

    def module(self, ev: Evaluator, program: Program, name: str) -> Values:
        """Find what an import names: ours, `outside`, or `UNSURE` if ours but not found."""
        return UNSURE

    def in_module(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        """Look up a name as the module's own code sees it."""
        return ev.declared(module, name) or members.starred(ev, module, name)

    def module_member(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        """Look up a module's name as other code sees it."""
        return self.in_module(ev, module, name)

    def namespace_member(self, ev: Evaluator, namespace: Namespace, name: str) -> list[Lazy]:
        """Look up a name in a package that no one file defines."""
        return []

    def through_star(self, ev: Evaluator, source: Value, name: str) -> list[Lazy]:
        """Look up a name in the source of a star import."""
        if type(source) is Namespace:
            return self.namespace_member(ev, source, name)
        if type(source) is Definition and source.scope.kind == "module":
            return self.module_member(ev, source.scope, name)
        if type(source) is Definition and source.scope.kind == "class":
            return members.in_type(ev, Instance(source.scope), name)
        return []

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        """Look up a name that its file does not declare, such as the package's or a built-in."""
        return []

    def written(self, program: Program, callee: Expression) -> Expression:
        """Return the callee as the source spells it, if the extractor wrapped it in something."""
        return callee

    def unspelled_call(self, name: str) -> str:
        """Return a pattern for code that may call this function without naming it, or else ""."""
        return self.called_by_syntax.get(name, "")

    def via(self, caller: Program, callee: Program, name: Expression) -> str:
        """Say how a bare name leads to another file."""
        return "import"

    def extensions(self, ev: Evaluator, scope: Scope) -> list[Scope]:
        """Find the scopes that add members to a type.

        Their files provide its name as an `EXTENSION`.
        """
        if not self.extends_own_types:
            return []
        label = op.EXTENSION + scope.name
        paths = self.may_extend(ev, scope, self.extending_files(ev, scope))
        extensions = []
        for candidate in declared_in(ev, paths, label):
            if type(candidate) is not Definition:
                continue
            extended = ev.value_of(candidate.scope)
            if any(type(value) is Instance and value.scope is scope for value in extended):
                extensions.append(candidate.scope)
        return extensions

    def extending_files(self, ev: Evaluator, scope: Scope) -> Sequence[str]:
        """List the files that add members to some type of this one's name."""
        if not self.extends_own_types or scope.kind != "class":
            return ()
        return ev.project.providers(op.EXTENSION + scope.name)

    def may_extend(self, ev: Evaluator, scope: Scope, paths: Sequence[str]) -> Iterable[str]:
        """Pick the files that are allowed to add members to this type."""
        return paths

    def implied_interfaces(self, ev: Evaluator, instance: Instance) -> list[Value]:
        """List further types whose methods a class's own may stand in for."""
        return []

    def is_mere_namespace(self, scope: Scope) -> bool:
        """Tell whether a class's scope adds nothing to it, and so has no relations."""
        return False

    def objects_of(self, ev: Evaluator, classes: Values) -> Values:
        """Make an object of each of these classes."""
        return ev.instance(classes, ())

    def has_signature(self, ev: Evaluator, own: Definition, wanted: Definition) -> bool:
        """Tell whether a method will do for an implied interface's of the same name."""
        return True

    def is_structural(self, library_type: str) -> bool:
        """Tell whether any of our types may stand for this one without saying so."""
        return False

    def preferred(self, functions: list[Definition]) -> list[Definition]:
        """Pick, of the functions that one name stands for, those that hide the rest."""
        return functions

    def is_container(self, name: str) -> bool:
        """Tell whether a library's type holds elements of the types that it is given."""
        return name in library.GENERIC_CONTAINERS or name in self.sequences or name in self.maps

    def effect(self, owner: str, method: str) -> str | None:
        """Say what a method of a library's type gives, in the terms of `container_effects`."""
        if not self.is_container(owner):
            return None
        return self.container_effects.get(method)

    def library_result(self, ev: Evaluator, callee: Library, given: Sequence[Lazy]) -> Values:
        """Say what a library's function returns, where no effect tells."""
        name = callee.name
        if callee.form == NAMED and name in self.plain_results:
            return library.SOMETHING
        is_type = name[:1].isupper() or name in self.scalars or self.is_container(name)
        if callee.form == NAMED and is_type:
            return library.instance(ev, name, ())
        return UNSURE


def module_at(ev: Evaluator, path: str) -> Values:
    """Return the module that a file defines."""
    program = ev.project.program(path)
    if program is None:
        return UNSURE
    return (Definition(program.scopes[0]),)


def top_level(ev: Evaluator, paths: Iterable[str], name: str) -> list[Lazy]:
    """Collect what these files declare under a name, without evaluating it."""
    declarations: list[Lazy] = []
    for path in paths:
        if program := ev.project.program(path):
            declarations += ev.declared(program.scopes[0], name)
    return declarations


def declared_in(ev: Evaluator, paths: Iterable[str], name: str) -> list[Value]:
    """Evaluate what these files declare under a name."""
    values: list[Value] = []
    for declaration in top_level(ev, paths, name):
        values += ev.force(declaration)
    return values


@cache
def rules_for(language: str) -> Rules:
    """Load a language's rules from its folder."""
    module = importlib.import_module(f"callgraph.languages.{LANGUAGES[language].calls}.rules")
    rules: Rules = module.rules(language)
    return rules
