"""Find a name's declarations: in a type's ancestry, in a module, or from a scope outwards."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.program import Scope
from callgraph.resolve import library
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


def find(ev: Evaluator, owners: Values, name: str) -> list[Lazy]:
    """An alternative that lacks the member cannot be the one that is meant, so it adds nothing."""
    found: list[Lazy] = []
    memo = ev.memo
    for owner in owners:
        key = owner, name
        own = memo.get(key)
        if own is None:
            own = memo[key] = _find(ev, owner, name)
        found += own
    return found or [UNSURE]


def _find(ev: Evaluator, owner: Value, name: str) -> list[Lazy]:
    if type(owner) is Definition:
        if owner.scope.kind == "module":
            return ev.rules.module_member(ev, owner.scope, name)
        types = ev.instance((owner,), ())
        return find(ev, types, name) if owner not in types else []
    if type(owner) is Instance:
        return in_type(ev, owner, name) or _from_unseen_ancestor(ev, owner, name)
    if type(owner) is Library:
        return [library.member(ev, owner, name)]
    if type(owner) is Namespace:
        return ev.rules.namespace_member(ev, owner, name)
    return [UNSURE]


def in_type(ev: Evaluator, instance: Instance, name: str) -> list[Lazy]:
    """The nearest declarations. With overloading, those of all ancestors, nearest first."""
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
    receiver = instance._replace(inherited_only=False) if instance.inherited_only else instance
    need = ev.project.needs.add
    rivals: list[Lazy] = []
    for ancestor in ancestry(ev, instance):
        if type(ancestor) is not Instance:
            continue
        scope = ancestor.scope
        if rivals and scope.kind != "extension":
            yield rivals
            rivals = []
        if name in scope.members:
            context = ev.context(scope, ancestor.arguments, receiver, ancestor.context)
            if ev.rules.embeds:
                rivals += ev.declared(scope, name, context)
            else:
                yield ev.declared(scope, name, context)
        else:
            need((scope, name))
    if rivals:
        yield rivals


def _from_unseen_ancestor(ev: Evaluator, instance: Instance, name: str) -> list[Lazy]:
    ancestors = ancestry(ev, instance)
    if ANYTHING in ancestors:
        return [UNSURE]
    for ancestor in ancestors:
        if type(ancestor) is Library:
            # With some argument, since what a base class holds may well be ours.
            base = ancestor if ancestor.arguments else ancestor._replace(arguments=(UNSURE,))
            return [(Library(name, ATTRIBUTE, (), base),)]
    return []


def ancestry(ev: Evaluator, instance: Instance, generation: int = 0) -> list[Value]:
    """A type, its extensions and its supertypes, in the order in which members are sought."""
    if (known := ev.memo.get(instance)) is not None:
        return known  # type: ignore[no-any-return]
    if generation > _MAX_GENERATIONS:
        return [ANYTHING]
    own = [instance._replace(inherited_only=False) if instance.inherited_only else instance]
    ev.memo[instance] = own
    if extensions := _extensions(ev, instance.scope):
        own += [Instance(each, instance.arguments) for each in extensions]
    lines: list[list[Value]] = []
    for each in own:
        context = each.context
        if each.arguments:
            context = ev.context(each.scope, each.arguments, None, context)
        for values in ev.bases(each.scope, context):
            for base in values:
                line = ancestry(ev, base, generation + 1) if type(base) is Instance else [base]
                lines.append(line)
    if ev.rules.embeds:
        lines = [line[: _own_length(line)] for line in lines] + [
            line[_own_length(line) :] for line in lines
        ]
    found: list[Value] = [*([] if instance.inherited_only else own), *_linearised(lines)]
    ev.memo[instance] = found
    return found


def _own_length(line: list[Value]) -> int:
    """How many at the head of an ancestry are the type itself and its extensions."""
    later = enumerate(line[1:], 1)
    return next(
        (n for n, v in later if type(v) is not Instance or v.scope.kind != "extension"), len(line)
    )


def _linearised(lines: list[list[Value]]) -> list[Value]:
    """An ancestor that several lines share comes after all that derive from it."""
    if len(lines) == 1:
        return lines[0]
    kept: dict[object, Value] = {}
    for ancestor in (each for line in lines for each in line):
        identity = ancestor.scope if type(ancestor) is Instance else ancestor
        kept[identity] = kept.pop(identity, ancestor)
    return list(kept.values())


def _extensions(ev: Evaluator, scope: Scope) -> list[Scope]:
    key = op.EXTENSION, scope
    if key not in ev.memo:
        ev.memo[key] = []
        ev.memo[key] = ev.rules.extensions(ev, scope) if scope.kind == "class" else []
    return ev.memo[key]  # type: ignore[no-any-return]


def constructors(ev: Evaluator, scope: Scope) -> Values:
    for name in ev.rules.constructors:
        if ev.rules.inherits_constructors:
            found = next(declarations(ev, Instance(scope), name), [])
        else:
            parts = [scope, *_extensions(ev, scope)]
            found = [each for part in parts for each in ev.declared(part, name)]
        if found:
            return ev.force_all(found)
    return ()


def receiver_in(ev: Evaluator, scope: Scope, context: Context | None) -> Values:
    around = context
    while around:
        if around.scope is scope and around.receiver:
            return (around.receiver,)
        around = around.outer
    return ev.value_of(scope) if scope.kind == "extension" else (Instance(scope),)


def find_name(ev: Evaluator, start: Scope, name: str, context: Context | None) -> list[Lazy]:
    scope: Scope | None = start
    unseen: list[Lazy] = []
    while scope:
        if scope.kind == "module":
            if found := ev.rules.in_module(ev, scope, name):
                return found
            if scope.flags & op.SEALED:
                break
        elif scope.kind != "function":
            for receiver in receiver_in(ev, scope, context):
                if type(receiver) is Instance:
                    if found := in_type(ev, receiver, name):
                        return found
                    unseen = unseen or _from_unseen_ancestor(ev, receiver, name)
        scope = scope.parent
    found = ev.rules.free_name(ev, start.program, name)
    return found or unseen or [UNSURE]


def starred(ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
    """A name that a module has from a star import. What a library may bring is not guessed."""
    key = "star", module, name
    if key not in ev.memo:
        ev.memo[key] = []
        sources = (value for values in ev.bases(module) for value in values)
        brought = filter(None, (ev.rules.through_star(ev, each, name) for each in sources))
        groups = brought if ev.rules.stars_add_up else islice(brought, 1)
        ev.memo[key] = [each for group in groups for each in group]
    return ev.memo[key]  # type: ignore[no-any-return]
