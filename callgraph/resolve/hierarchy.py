"""Work out which type inherits from which, and which method replaces which."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from callgraph import program as op
from callgraph.languages import are_related
from callgraph.program import Program, Scope
from callgraph.resolution import (
    ADOPTED,
    IMPLEMENTS,
    INHERITS,
    NO_UNIT,
    OVERRIDES,
    Membership,
    Relation,
    RelationKind,
    library_id,
    unit_id,
)
from callgraph.resolve import members, selection
from callgraph.resolve.evaluator import Evaluator
from callgraph.resolve.project import MEMBER_NAMES
from callgraph.resolve.values import Definition, Instance, Later, Lazy, Library, Value

# Functions by their name.
_Methods = dict[str, list[Definition]]


class TypeBody(NamedTuple):
    """A scope that defines or extends a type."""

    scope: Scope
    # None unless the type is one of ours.
    instance: Instance | None
    methods: _Methods


def may_be_type(scope: Scope) -> bool:
    return scope.kind in ("class", "extension", "object") or _is_prototype(scope)


def _is_prototype(scope: Scope) -> bool:
    """Tell a function that is used as a class, and has its methods assigned to it."""
    return scope.kind == "function" and scope.name[:1].isupper() and bool(scope.members)


def type_bodies(ev: Evaluator, program: Program) -> list[TypeBody]:
    bodies = []
    for scope in filter(may_be_type, program.scopes):
        if ev.rules.is_mere_namespace(scope):
            continue
        own_methods = {name: _functions_in(ev.declared(scope, name)) for name in scope.members}
        if scope.kind == "object" and not any(own_methods.values()):
            continue
        ev.reset_step_limit()
        bodies.append(TypeBody(scope, _own_type(ev, scope), own_methods))
    return bodies


def find_memberships(ev: Evaluator, bodies: list[TypeBody]) -> dict[str, Membership]:
    """Find the type that each method is in. Unlike relations, that seldom takes other files."""
    memberships = {}
    for body in bodies:
        membership = _membership(ev, body)
        for functions in body.methods.values():
            for function in functions:
                if function.scope.parent is body.scope or _is_prototype(body.scope):
                    memberships[function.scope.unit or ""] = membership
    return memberships


def find_relations(ev: Evaluator, bodies: list[TypeBody]) -> list[Relation]:
    """Find what these types inherit from, and what their methods replace."""
    relations: list[Relation] = []
    for scope, instance, own_methods in bodies:
        bases = _declared_bases(ev, scope)
        if instance:
            bases += _undeclared_bases(ev, scope, instance)
            relations += [_relation_to(type_id(instance.scope), INHERITS, base) for base in bases]
        relations += _method_relations(ev, scope, instance, own_methods, bases)
    return [relation for relation in dict.fromkeys(relations) if relation.unit != relation.other]


def scope_id(scope: Scope) -> int:
    """Return the id of a scope's unit, or `NO_UNIT` if it is no symbol."""
    return unit_id(scope.program.path, scope.unit)


def type_id(scope: Scope) -> int:
    """Return the id of a type, even of one that is no symbol, such as an anonymous class."""
    return unit_id(scope.program.path, scope.unit or f"\n{scope.key}")


def member_names(ev: Evaluator, instance: Instance) -> dict[str, None]:
    """Collect the names of a type's members, inherited ones too, as an ordered set."""
    names: dict[str, None] = {}
    for ancestor in members.ancestry(ev, instance):
        if type(ancestor) is Instance:
            ev.project.needs.add((ancestor.scope, MEMBER_NAMES))
            names |= dict.fromkeys(ancestor.scope.members)
    return names


def _scopes_in(ancestors: Iterable[Value]) -> list[Scope]:
    return [ancestor.scope for ancestor in ancestors if type(ancestor) is Instance]


def methods(ev: Evaluator, instance: Instance, name: str) -> list[Definition]:
    """List all of a type's methods of this name, the nearest first."""
    functions = []
    for declared in members.declarations(ev, instance, name):
        functions += _functions_in(declared)
    return functions


def _functions_in(declared: list[Lazy]) -> list[Definition]:
    """Pick the functions that these declarations define right there, properties among them."""
    functions = []
    for declaration in declared:
        if type(declaration) is not Later:
            continue
        program, number, context = declaration
        row = program.expressions[number]
        if row[0] == op.CALL:  # a property is stored as a call of its getter
            row = program.expressions[row[2]]
        if row[0] == op.DEFINITION:
            scope = program.scopes[row[1]]
            if scope.kind == "function" and scope.unit:
                functions.append(Definition(scope, context))
    return functions


# Types


def _own_type(ev: Evaluator, scope: Scope) -> Instance | None:
    """Find the one type of ours that a scope defines or extends, if there is one."""
    receivers = members.receiver_in(ev, scope, None)
    if len(receivers) != 1:
        return None
    receiver = receivers[0]
    if type(receiver) is not Instance:
        return None
    if scope.flags & op.FOR_INTERFACE:
        # `impl<T: Bound> Trait for T` is for any type that meets the bound.
        is_named = scope.name == op.EXTENSION + receiver.scope.name
        if receiver.scope.flags & op.INTERFACE or not is_named:
            return None
    return receiver


def _declared_bases(ev: Evaluator, scope: Scope) -> list[Value]:
    ev.reset_step_limit()
    return [base for alternatives in ev.bases(scope) for base in alternatives]


def _membership(ev: Evaluator, body: TypeBody) -> Membership:
    if body.instance:
        return Membership(type_id(body.instance.scope), op.MEMBER_OF_TYPE)
    if Library in map(type, _declared_bases(ev, body.scope)):
        # Of a library's trait on a library's type, no call is told from the library's own.
        return Membership(NO_UNIT, op.MEMBER_OF_TYPE)
    return Membership(NO_UNIT, op.MEMBER_OF_TYPE | op.FOREIGN)


def _undeclared_bases(ev: Evaluator, scope: Scope, instance: Instance) -> list[Value]:
    """Find the interfaces that a type has without this scope naming them."""
    bases: list[Value] = []
    if scope.kind == "class":
        bases += ev.rules.implied_interfaces(ev, instance)
    if scope.kind != "extension" and ev.rules.implies_interfaces:
        bases += _matching_interfaces(ev, instance)
    return bases


def _matching_interfaces(ev: Evaluator, instance: Instance) -> list[Value]:
    """Find the interfaces that a type implements just by having their methods."""
    if instance.scope.flags & op.INTERFACE:
        return []
    declared = set(_scopes_in(members.ancestry(ev, instance)))
    if ev.rules.embeds:
        candidates = _interfaces_within_reach(ev, instance)
    else:
        # With inherited names, a new method in one base would have every subclass looked at again.
        candidates = _interfaces_requiring_any(ev, instance.scope)
    return [
        Instance(scope)
        for scope in dict.fromkeys(candidates)
        if scope not in declared and _implements(ev, instance, Instance(scope))
    ]


def _interfaces_within_reach(ev: Evaluator, instance: Instance) -> list[Scope]:
    """Find the interfaces that require one of a type's methods, or of those that it inherits."""
    interfaces = []
    covered: set[Scope] = set()
    for ancestor in members.ancestry(ev, instance):
        if type(ancestor) is not Instance or ancestor.scope in covered:
            continue
        if members.is_shared(ev, ancestor):
            interfaces += ev.shared(_interfaces_within_reach, Instance(ancestor.scope))
            covered.update(_scopes_in(members.ancestry(ev, ancestor)))
        else:
            interfaces += _interfaces_requiring_any(ev, ancestor.scope)
    return interfaces


def _interfaces_requiring_any(ev: Evaluator, scope: Scope) -> list[Scope]:
    ev.project.needs.add((scope, MEMBER_NAMES))
    return [interface for name in scope.members for interface in _interfaces_requiring(ev, name)]


def _interfaces_requiring(ev: Evaluator, method: str) -> Iterator[Scope]:
    label = op.REQUIRED + method
    for path in ev.project.providers(label):
        program = ev.project.program(path)
        if program is None or not are_related(program.language, ev.rules.language):
            continue
        ev.reset_step_limit()
        for value in ev.force_all(ev.declared(program.scopes[0], label)):
            if type(value) is Definition:
                yield value.scope


def _implements(ev: Evaluator, instance: Instance, interface: Instance) -> bool:
    # What it embeds from a library may have any method.
    is_open = ev.rules.embeds and Library in map(type, members.ancestry(ev, instance))
    for name in member_names(ev, interface):
        required = methods(ev, interface, name)
        if not required:
            continue
        own = methods(ev, instance, name)
        if own and not ev.rules.has_signature(ev, own[0], required[0]):
            return False
        is_there = any(members.declarations(ev, instance, name))
        is_optional = required[0].scope.flags & op.OPTIONAL
        if not (is_there or is_open or is_optional):
            return False
    return True


def _relation_to(unit: int, kind: RelationKind, base: Value) -> Relation:
    if type(base) is Instance:
        return Relation(unit, kind, type_id(base.scope))
    if type(base) is Library:
        return Relation(unit, kind, library_id(base.name), base.name)
    return Relation(unit, kind, NO_UNIT)


# Methods


def _method_relations(
    ev: Evaluator, scope: Scope, instance: Instance | None, own: _Methods, bases: list[Value]
) -> list[Relation]:
    """Relate the methods of a type or an extension to those of its bases."""
    our_bases = _distinct_bases(ev, bases)
    candidates = own
    if instance and our_bases and scope.kind == "class":
        candidates = own | _inherited_candidates(ev, instance, our_bases)
    relations = []
    for base in our_bases:
        if instance is None:
            relations.append(Relation(scope_id(base.scope), ADOPTED, NO_UNIT))
        for name, functions in candidates.items():
            if functions and name != "()" and name not in ev.rules.constructors:
                for replaced in methods(ev, base, name):
                    relations += _replacements(ev, functions, replaced, is_own=name in own)
    return relations


def _distinct_bases(ev: Evaluator, bases: list[Value]) -> list[Instance]:
    """Pick the bases that are ours, less those that an earlier one brings along."""
    ours = [base for base in bases if type(base) is Instance]
    if len(ours) < 2:
        return ours
    distinct = []
    covered: set[Scope] = set()
    for base in ours:
        if base.arguments or base.scope not in covered:
            distinct.append(base)
            covered.update(_scopes_in(members.ancestry(ev, base)))
    return distinct


def _inherited_candidates(ev: Evaluator, instance: Instance, bases: list[Instance]) -> _Methods:
    """Find what may stand in for a base's methods, though it is in another base or file."""
    candidates = {}
    for name in _contested_names(ev, instance, bases):
        groups = list(members.declarations(ev, instance, name))
        if not ev.rules.overloads:
            groups = groups[:1]
        candidates[name] = [function for group in groups for function in _functions_in(group)]
    return candidates


def _contested_names(ev: Evaluator, instance: Instance, bases: list[Instance]) -> list[str]:
    """List the names under which a base's methods may be replaced from outside the type's body.

    Those are the names that two of its bases or extensions have. So the names of the base with the
    longest ancestry, which a thousand types may derive from, need not be gone through.
    """
    longest = max(bases, key=lambda base: len(members.ancestry(ev, base)))
    rivals = []
    if ev.rules.extends_own_types:
        rivals += members.extensions(ev, instance.scope)
    for base in bases:
        if base is not longest:
            rivals += _scopes_in(members.ancestry(ev, base))
    if not rivals:
        return []
    in_longest = set(_scopes_in(members.ancestry(ev, longest)))
    counts: Counter[str] = Counter()
    for rival in dict.fromkeys(rivals):
        if rival not in in_longest:
            ev.project.needs.add((rival, MEMBER_NAMES))
            counts.update(rival.members.keys())
    return [
        name
        for name, count in counts.items()
        if count > 1 or any(members.declarations(ev, longest, name))
    ]


def _replacements(
    ev: Evaluator, functions: list[Definition], replaced: Definition, *, is_own: bool
) -> list[Relation]:
    """Relate a base's method to the one among these functions that replaces it, if any."""
    function = _counterpart(ev, functions, replaced, is_own=is_own)
    if function is None:
        return []
    replaced_in = replaced.scope.parent
    if is_interface(function.scope.parent) and replaced_in and replaced_in.kind == "extension":
        return []  # what a protocol requires does not replace its default
    if is_interface(replaced_in):
        kind: RelationKind = IMPLEMENTS
    elif ev.rules.has_virtual_methods:
        kind = OVERRIDES
    else:
        return []
    replacing = [function]
    if ev.rules.embeds:  # there may be one for each platform
        replacing = functions
    return [
        Relation(scope_id(method.scope), kind, scope_id(replaced.scope)) for method in replacing
    ]


def is_interface(scope: Scope | None) -> bool:
    return scope is not None and bool(scope.flags & op.INTERFACE)


def _counterpart(
    ev: Evaluator, functions: list[Definition], replaced: Definition, *, is_own: bool
) -> Definition | None:
    """Pick the function that has the signature of a base's method."""
    home = functions[0].scope.parent
    if not ev.rules.overloads or (home and home.flags & op.FOR_INTERFACE):
        return functions[-1]
    wanted = selection.signature(ev, replaced)
    same_count = [
        function for function in functions if len(selection.signature(ev, function)) == len(wanted)
    ]
    for function in same_count:
        if selection.signature(ev, function) == wanted:
            return function
    # A type variable of the base may stand for anything.
    is_generic = (None,) in wanted
    if same_count and is_own and is_generic:
        return same_count[0]
    return None
