"""What a call may reach when its callee is not found, or is found only in a library."""

from callgraph import program as op
from callgraph.edges import ANY_UNIT, NO_MEMBER, NO_UNIT, POSSIBLE, SUBTYPES, Outcome, library_id
from callgraph.resolve import library, members
from callgraph.resolve.evaluator import Evaluator
from callgraph.resolve.hierarchy import type_id
from callgraph.resolve.values import INSTANCE, Definition, Instance, Library, Values


def by_name(
    ev: Evaluator, name: str, is_member: bool, receivers: Values, count: int
) -> Outcome | None:
    rules = ev.rules
    if receivers and all(type(value) is Instance for value in receivers):
        if name in rules.constructors:
            return None  # the one that every object has
        if rules.checks_members:
            return beyond_library(ev, name, receivers, count)
    is_function = all(type(v) is Definition and v.scope.kind == "function" for v in receivers)
    if receivers and is_function and name in ("call", "apply", "bind"):
        return None
    return _guess(ev, name, ANY_UNIT if is_member or rules.implicit_receiver else NO_MEMBER, count)


def beyond_library(ev: Evaluator, name: str, receivers: Values, count: int) -> Outcome | None:
    """Our class may derive from a library's type, our trait extend it, or it may wrap ours."""
    rules = ev.rules
    types = {type_id(v.scope) for v in receivers if type(v) is Instance and not v.inherited_only}
    theirs = [v for v in receivers if type(v) is Library and v.form == INSTANCE]
    if any(rules.is_structural(each.name) for each in theirs):
        return _guess(ev, name, ANY_UNIT, count)
    types = types or {unit for each in theirs for unit in _behind(ev, each, name)}
    if not (types or (receivers and rules.extends_libraries)):
        return None
    if len(types) > 1:
        return _guess(ev, name, ANY_UNIT, count)
    return _guess(ev, name, SUBTYPES, count)._replace(receiver=min(types, default=NO_UNIT))


def _behind(ev: Evaluator, value: Library, method: str) -> list[int]:
    """The types whose methods may answer for a library's object."""
    rules = ev.rules
    if not value.name or value.name in rules.scalars:
        return []
    if rules.is_container(value.name) and value.name != library.OPTION:
        return [library_id(value.name)] if value.owner is library.DECLARED else []
    held = [each for each in ev.force_all(value.arguments[:1] or [()]) if type(each) is Instance]
    passed_to = [type_id(each.scope) for each in held if members.in_type(ev, each, method)]
    return passed_to or [library_id(value.name)] * (value.name != library.OPTION)


def _guess(ev: Evaluator, name: str, reach: str, count: int) -> Outcome:
    arguments = count if ev.rules.checks_members else op.UNCOUNTED
    return Outcome(name, NO_UNIT, POSSIBLE, reach, arguments=arguments)


def may_be_library(ev: Evaluator, callees: Values, name: str) -> bool:
    """With `str | Ours`, a method that strings lack can only be ours."""
    if len(callees) == 1 and type(callees[0]) is not Library:
        return False
    rules = ev.rules
    owners = [v.owner.name if v.owner else "" for v in callees if type(v) is Library]
    is_plain = all(owner in rules.scalars or rules.is_container(owner) for owner in owners)
    return bool(owners) and (not is_plain or name in rules.common_methods)
