"""Ruby's constants, which all files share, and its classes, which any file may reopen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.program import Program, Scope
from callgraph.resolve import members
from callgraph.resolve.includes import beside, ending_in, visible, visible_providers
from callgraph.resolve.project import MEMBER_NAMES, Project
from callgraph.resolve.rules import Rules, declared_in, top_level, words
from callgraph.resolve.values import (
    UNSURE,
    Definition,
    Instance,
    Lazy,
    Library,
    Value,
    Values,
    outside,
)

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator

# What a singleton's name starts with, and its member that leads back to the class.
SINGLETON = "."
INSTANCES = "<instances>"
# The members that the extractor gives to every opening of a class.
GENERATED_MEMBERS = frozenset({INSTANCES, "new", "class"})
CORE_CLASSES = words(
    """BasicObject Object Kernel Module Class Comparable Enumerable Numeric Integer Float String
    Symbol Array Hash Proc"""
)
_KERNEL = words(
    """raise require require_relative lambda proc loop block_given? private protected public
    module_function private_constant Array Integer Float String"""
)


def constant_label(path: str, nesting: Sequence[str], *, inherited: bool) -> str:
    """Pack a constant's path, whether ancestors may hold it, and the modules around it."""
    mark = "+" if inherited else "-"
    return " ".join([path, mark, *nesting])


class RubyRules(Rules):
    """Resolves Ruby's names. Each `class A ... end` is called an opening of `A`."""

    constructors = ("initialize",)
    implicit_receiver = True
    extends_libraries = True
    functions_are_values = False
    class_members = GENERATED_MEMBERS

    def module(self, ev: Evaluator, program: Program, name: str) -> Values:
        """Resolve a `constant_label`."""
        path, mark, *nesting = name.split()
        inherited = mark == "+"
        full_name = _full_name_of(ev, program, path, nesting, inherited=inherited)
        if values := _constant_values(ev, program, full_name):
            return values
        last_name = full_name.rpartition("::")[2]
        # A library's base class may be given our mixins, and its plain constant hold our object.
        if not inherited or last_name.isupper() or ev.project.is_provided(f"::{last_name}"):
            return UNSURE
        return outside(last_name)

    def in_module(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        paths = visible_providers(ev, module.program, f"def {name}", _locate)
        return top_level(ev, paths, name) or members.starred(ev, module, name)

    def through_star(self, ev: Evaluator, source: Value, name: str) -> list[Lazy]:
        if type(source) is Instance:
            return members.in_type(ev, source, name)
        return []

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        if name in _KERNEL:
            return [outside(name)]
        return []

    def extensions(self, ev: Evaluator, scope: Scope) -> list[Scope]:
        """Return the other openings of a class or its singleton."""
        paths = self.extending_files(ev, scope)
        if len(paths) > members.FEW_PARTS:
            openings = ev.shared(_openings_named, scope.name)
        elif paths:
            openings = _openings_named(ev, scope.name)
        else:
            return []
        return [other for other in openings if other is not scope]

    def extending_files(self, ev: Evaluator, scope: Scope) -> Sequence[str]:
        full_name = scope.name.removeprefix(SINGLETON)
        if not full_name:
            return ()
        return ev.project.providers(op.EXTENSION + full_name)

    def implied_interfaces(self, ev: Evaluator, instance: Instance) -> list[Value]:
        """Return every opening of every parent that any opening of a class names."""
        parents = []
        for opening in self._all_openings(ev, instance.scope):
            for bases in ev.bases(opening):
                parents += [base.scope for base in bases if type(base) is Instance]
        inherited: list[Value] = []
        for parent in parents:
            inherited += map(Instance, self._all_openings(ev, parent))
        return inherited

    def is_mere_namespace(self, scope: Scope) -> bool:
        """Tell an opening that only holds other classes. A project's own may have thousands."""
        if scope.bases or not scope.members.keys() <= GENERATED_MEMBERS:
            return False
        full_name = scope.name.removeprefix(SINGLETON)
        return op.EXTENSION + full_name not in scope.program.provides

    def objects_of(self, ev: Evaluator, classes: Values) -> Values:
        return ev.instance(ev.member(classes, INSTANCES), ())

    def _all_openings(self, ev: Evaluator, scope: Scope) -> list[Scope]:
        return [scope, *self.extensions(ev, scope)]

    def library_result(self, ev: Evaluator, callee: Library, given: Sequence[Lazy]) -> Values:
        return UNSURE


def _openings_named(ev: Evaluator, name: str) -> list[Scope]:
    """Return the openings that give methods to the class, or to the singleton, of this name."""
    full_name = name.removeprefix(SINGLETON)
    paths = ev.project.providers(op.EXTENSION + full_name)
    openings = []
    for singleton in _scopes_of(declared_in(ev, paths, full_name)):
        if name.startswith(SINGLETON):
            openings.append(singleton)
        else:
            openings += _instance_scopes(ev, singleton)
    return [opening for opening in openings if opening.name == name]


def _full_name_of(
    ev: Evaluator, program: Program, path: str, nesting: list[str], *, inherited: bool
) -> str:
    """Look up a constant as Ruby does: in the modules around it, in ancestors, then at the top."""
    first, *rest = path.removeprefix("::").split("::")
    full_name = first
    if nesting and not path.startswith("::"):
        owners: Iterable[str] = nesting
        if inherited:
            owners = chain(nesting, _ancestor_names(ev, program, nesting[0]))
        full_name = _first_defined(ev, owners, first) or first
    for name in rest:
        owners = chain([full_name], _ancestor_names(ev, program, full_name))
        full_name = _first_defined(ev, owners, name) or f"{full_name}::{name}"
    return full_name


def _first_defined(ev: Evaluator, owners: Iterable[str], name: str) -> str | None:
    """Return the full name of a constant in the first of these modules that has it."""
    project = ev.project
    # A library's constants are in no module of ours, which spares going through the ancestors.
    if not project.is_provided(f"::{name}"):
        return None
    for owner in owners:
        if project.is_provided(f"{owner}::{name}"):
            return f"{owner}::{name}"
    return None


def _ancestor_names(ev: Evaluator, program: Program, full_name: str) -> Iterator[str]:
    for singleton in _scopes_of(_constant_values(ev, program, full_name)):
        for scope in _instance_scopes(ev, singleton):
            for ancestor in members.ancestry(ev, Instance(scope)):
                if type(ancestor) is Instance:
                    yield ancestor.scope.name


def _constant_values(ev: Evaluator, program: Program, full_name: str) -> Values:
    """Return what a constant is. One opening stands for a class, unless several share a method."""
    paths = ev.project.providers(op.EXTENSION + full_name) or ev.project.providers(full_name)
    if not paths:
        return ()
    if len(paths) > 1:
        required = visible(ev, program, _locate)
        paths = [path for path in paths if path in required] or paths
    if len(paths) > members.FEW_PARTS:
        return ev.shared(_constant_in, (full_name, *paths))
    return _constant_in(ev, (full_name, *paths))


def _constant_in(ev: Evaluator, name_and_paths: tuple[str, ...]) -> Values:
    full_name, *paths = name_and_paths
    values = declared_in(ev, paths, full_name)
    openings = _scopes_of(values)
    if len(openings) < 2:
        return tuple(values) or UNSURE
    chosen = _conflicting_openings(ev, openings) or openings[:1]
    other_values = [value for value in values if type(value) is not Definition]
    return (*map(Definition, chosen), *other_values)


def _conflicting_openings(ev: Evaluator, openings: list[Scope]) -> list[Scope]:
    """Return the openings that define a method which another also defines."""
    methods = {opening: _methods_of(ev, opening) for opening in openings}
    counts: Counter[tuple[str, str]] = Counter()
    for opening in openings:
        counts.update(methods[opening])
    repeated = {method for method, count in counts.items() if count > 1}
    return [opening for opening in openings if methods[opening] & repeated]


def _methods_of(ev: Evaluator, singleton: Scope) -> set[tuple[str, str]]:
    """Return an opening's class and instance methods, each with the name of its scope."""
    methods = set()
    for scope in (singleton, *_instance_scopes(ev, singleton)):
        ev.project.needs.add((scope, MEMBER_NAMES))
        for name in scope.members.keys() - GENERATED_MEMBERS:
            if not name.startswith("@"):
                methods.add((scope.name, name))
    return methods


def _scopes_of(values: Sequence[Value]) -> list[Scope]:
    return [value.scope for value in values if type(value) is Definition]


def _instance_scopes(ev: Evaluator, singleton: Scope) -> list[Scope]:
    return _scopes_of(ev.force_all(ev.declared(singleton, INSTANCES)))


def _locate(project: Project, includer: str, written: str) -> list[str]:
    """Return the files that a `require` may mean."""
    if written.startswith("."):
        return beside(project, includer, written)
    # Only these folders are on the load path by custom.
    for folder in ("lib", "test", "spec"):
        if paths := ending_in(project, includer, f"{folder}/{written}"):
            return paths
    return []


rules = RubyRules
