"""Find a name's declarations: in a type's ancestry, in a module, or from a scope outwards."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.program import Scope
from callgraph.resolve import library
from callgraph.resolve.project import any_member
from callgraph.resolve.values import (
    ANYTHING,
    ATTRIBUTE,
    UNSURE,
    Context,
    Definition,
    Instance,
    Lazy,
    Library,
    Namespace,
    Value,
    Values,
    is_known,
)

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator

_MAX_GENERATIONS = 24
_MAX_ROUNDS = 3
# Beyond these, a type is too costly to go through for each file that uses it.
_FEW_BASES = 4
_FEW_ANCESTORS = 16
FEW_PARTS = 8


def find(ev: Evaluator, owners: Values, name: str) -> list[Lazy]:
    """Find the declarations of a member in each of its possible owners.

    An owner that lacks the member cannot be the one that is meant, so it adds nothing.
    """
    found: list[Lazy] = []
    memo = ev.memo
    for owner in owners:
        key = (owner, name)
        declared = memo.get(key)
        if declared is None:
            declared = _find_in_owner(ev, owner, name)
            memo[key] = declared
        found += declared
    return found or [UNSURE]


def _find_in_owner(ev: Evaluator, owner: Value, name: str) -> list[Lazy]:
    if type(owner) is Definition:
        if owner.scope.kind == "module":
            return ev.rules.module_member(ev, owner.scope, name)
        if owner.scope.kind == "function" and _count_rounds(owner) > _MAX_ROUNDS:
            return [UNSURE]
        instances = ev.instance((owner,), ())
        if owner in instances:  # a function type is its own instance
            return []
        return find(ev, instances, name)
    if type(owner) is Instance:
        return in_type(ev, owner, name) or _from_unseen_ancestor(ev, owner, name)
    if type(owner) is Library:
        return [library.member(ev, owner, name)]
    if type(owner) is Namespace:
        return ev.rules.namespace_member(ev, owner, name)
    return [UNSURE]


def _count_rounds(function: Definition) -> int:
    """Count how often a function's members have led to its members again.

    They do where a variable feeds itself, as `node = node.parent` does in a loop. Each round makes
    a new context, so this never shows as a cycle.
    """
    rounds = 0
    context = function.context
    while context and context.scope is function.scope:
        rounds += 1
        context = context.outer
    return rounds


def in_type(ev: Evaluator, instance: Instance, name: str) -> list[Lazy]:
    """Find a member's nearest declarations; with inherited overloads, all, the nearest first."""
    found: list[Lazy] = []
    for declared in declarations(ev, instance, name):
        if ev.rules.inherits_overloads:
            found += declared
        elif is_known(ev.force_all(declared)):
            return declared
        elif not found:  # a mere assignment: an ancestor may say what type it has
            found = declared
    return found


def declarations(ev: Evaluator, instance: Instance, name: str) -> Iterator[list[Lazy]]:
    """Yield the declarations of a member in each ancestor that has it, the nearest first.

    Where types embed others, a type and its extensions come as one group: they are rivals.
    """
    receiver = instance
    if instance.inherited_only:
        receiver = instance._replace(inherited_only=False)
    note_need = ev.project.needs.add
    rivals: list[Lazy] = []
    ancestors = ancestry(ev, instance)
    is_long = len(ancestors) > _FEW_ANCESTORS
    if is_long:
        note_need(any_member(name))  # in place of one need for each ancestor that lacks it
    for ancestor in ancestors:
        if type(ancestor) is not Instance:
            continue
        scope = ancestor.scope
        if rivals and scope.kind != "extension":
            yield rivals
            rivals = []
        if name not in scope.members:
            if not is_long:
                note_need((scope, name))
            continue
        context = ev.context(scope, ancestor.arguments, receiver, ancestor.context)
        if ev.rules.embeds:
            rivals += ev.declared(scope, name, context)
        else:
            yield ev.declared(scope, name, context)
    if rivals:
        yield rivals


def _from_unseen_ancestor(ev: Evaluator, instance: Instance, name: str) -> list[Lazy]:
    """Stand for a member that may come from a base that is unknown, or is a library's."""
    ancestors = ancestry(ev, instance)
    if ANYTHING in ancestors:
        return [UNSURE]
    for ancestor in ancestors:
        if type(ancestor) is Library:
            if not ancestor.arguments:  # what a base class holds may well be ours
                ancestor = ancestor._replace(arguments=(UNSURE,))
            return [(Library(name, ATTRIBUTE, (), ancestor),)]
    return []


def ancestry(ev: Evaluator, instance: Instance, generation: int = 0) -> list[Value]:
    """List a type, its extensions and its supertypes, in the order in which members are sought."""
    known: list[Value] | None = ev.memo.get(instance)
    if known is not None:
        return known
    if generation > _MAX_GENERATIONS:
        return [ANYTHING]
    if is_shared(ev, instance):
        known = ev.memo[instance] = ev.shared(ancestry, instance._replace(context=None))
        return known
    own = [instance]
    if instance.inherited_only:
        own = [instance._replace(inherited_only=False)]
    ev.memo[instance] = own  # this is what a cycle of bases finds
    for extension in extensions(ev, instance.scope):
        own.append(Instance(extension, instance.arguments))

    base_ancestries: list[list[Value]] = []
    for part in own:
        context = part.context
        if part.arguments:
            context = ev.context(part.scope, part.arguments, None, context)
        for alternatives in ev.bases(part.scope, context):
            for base in alternatives:
                if type(base) is Instance:
                    base_ancestries.append(ancestry(ev, base, generation + 1))
                else:
                    base_ancestries.append([base])
    if ev.rules.embeds:
        base_ancestries = _shallowest_first(base_ancestries)

    ancestors: list[Value] = []
    if not instance.inherited_only:
        ancestors += own
    ancestors += _linearise(base_ancestries)
    ev.memo[instance] = ancestors
    return ancestors


def is_shared(ev: Evaluator, instance: Instance) -> bool:
    """Tell whether a type has so many bases or parts that all files should share its ancestry."""
    scope = instance.scope
    if not ev.shares or instance.arguments:
        return False
    if len(scope.bases) <= _FEW_BASES and len(ev.rules.extending_files(ev, scope)) <= FEW_PARTS:
        return False
    # Only a type inside another, or inside a function, can depend on its context.
    return instance.context is None or (scope.parent is not None and scope.parent.kind == "module")


def _shallowest_first(ancestries: list[list[Value]]) -> list[list[Value]]:
    """Put all the direct bases, each with its extensions, before any of their own bases."""
    direct = []
    deeper = []
    for ancestors in ancestries:
        end = 1
        while end < len(ancestors) and _is_extension(ancestors[end]):
            end += 1
        direct.append(ancestors[:end])
        deeper.append(ancestors[end:])
    return direct + deeper


def _is_extension(value: Value) -> bool:
    return type(value) is Instance and value.scope.kind == "extension"


def _linearise(ancestries: list[list[Value]]) -> list[Value]:
    """Merge ancestries, so that an ancestor that several share follows all that derive from it."""
    if len(ancestries) == 1:
        return ancestries[0]
    merged: dict[object, Value] = {}
    for ancestors in ancestries:
        for ancestor in ancestors:
            identity = ancestor.scope if type(ancestor) is Instance else ancestor
            # It moves to the end, but keeps the type arguments that it first had.
            merged[identity] = merged.pop(identity, ancestor)
    return list(merged.values())


def extensions(ev: Evaluator, scope: Scope) -> list[Scope]:
    """List the scopes that add members to a type."""
    key = (op.EXTENSION, scope)
    if key not in ev.memo:
        ev.memo[key] = []  # the search for them may come back to this type
        if scope.kind == "class":
            ev.memo[key] = ev.rules.extensions(ev, scope)
    return ev.memo[key]  # type: ignore[no-any-return]


def constructors(ev: Evaluator, scope: Scope) -> Values:
    """Find the functions that run when a class is called."""
    for name in ev.rules.constructors:
        declared: list[Lazy] = []
        if ev.rules.inherits_constructors:
            declared = next(declarations(ev, Instance(scope), name), [])
        else:
            for part in [scope, *extensions(ev, scope)]:
                declared += ev.declared(part, name)
        if declared:
            return ev.force_all(declared)
    return ()


def receiver_in(ev: Evaluator, scope: Scope, context: Context | None) -> Values:
    """Find what `self` is inside a type or an extension."""
    while context:
        if context.scope is scope and context.receiver:
            return (context.receiver,)
        context = context.outer
    if scope.kind == "extension":
        return ev.value_of(scope)
    return (Instance(scope),)


def find_name(ev: Evaluator, start: Scope, name: str, context: Context | None) -> list[Lazy]:
    """Find the declarations of a bare name, from a scope outwards."""
    scope: Scope | None = start
    maybe_inherited: list[Lazy] = []
    while scope:
        if scope.kind == "module":
            if declared := ev.rules.in_module(ev, scope, name):
                return declared
            if scope.flags & op.SEALED:
                break
        elif scope.kind != "function":
            for receiver in receiver_in(ev, scope, context):
                if type(receiver) is not Instance:
                    continue
                if declared := in_type(ev, receiver, name):
                    return declared
                if not maybe_inherited:
                    maybe_inherited = _from_unseen_ancestor(ev, receiver, name)
        scope = scope.parent
    return ev.rules.free_name(ev, start.program, name) or maybe_inherited or [UNSURE]


def starred(ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
    """Find a name that a module has from a star import. What a library may bring is not guessed."""
    key = ("star", module, name)
    if key not in ev.memo:
        ev.memo[key] = []  # this is what a cycle of imports finds
        ev.memo[key] = _search_star_imports(ev, module, name)
    return ev.memo[key]  # type: ignore[no-any-return]


def _search_star_imports(ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
    declared: list[Lazy] = []
    for sources in ev.bases(module):
        for source in sources:
            declared += ev.rules.through_star(ev, source, name)
            if declared and not ev.rules.stars_add_up:
                return declared
    return declared
