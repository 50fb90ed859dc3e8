"""Swift's modules, extensions and argument labels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from callgraph import program as op
from callgraph.overloads import questions as ask
from callgraph.overloads.fitting import erased
from callgraph.overloads.parameters import Parameter
from callgraph.overloads.rules import ChoosingRules
from callgraph.program import Expression, Program, Scope
from callgraph.resolve import members
from callgraph.resolve.rules import declared_in, effects, top_level, words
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

_TARGET = re.compile(r"(?:.*/)?(?:Sources|Tests|Plugins|Examples|Tools)/(?P<name>[^/]+)/")
_NOT_IMPORTABLE = re.compile(r"test|example|sample|demo", re.IGNORECASE)
_NUMBERS = words("Int Int8 Int16 Int32 Int64 UInt UInt8 UInt16 UInt32 UInt64 Double Float CGFloat")
_COLLECTIONS = ["Collection", "Sequence", "BidirectionalCollection", "RangeReplaceableCollection"]
# The protocols of the standard types. What extends one of them extends the type.
_CONFORMANCES = {
    "Array": [*_COLLECTIONS, "RandomAccessCollection", "MutableCollection"],
    "String": [*_COLLECTIONS, "StringProtocol"],
    "Set": ["Collection", "Sequence"],
    "Dictionary": ["Collection", "Sequence"],
}


class _Target(NamedTuple):
    """The module that a file belongs to."""

    folder: str
    # Empty unless the layout is that of a Swift package.
    name: str


class SwiftRules(ChoosingRules):
    """Resolves Swift's names."""

    # With none, a call that fits no initialiser of ours leads to the type itself.
    constructors = ()
    initialiser = ask.UNINHERITED
    call_member = "callAsFunction()"
    invoked = call_member
    called_by_syntax = {"subscript": r"\["}  # noqa: RUF012
    unnamed_construction = r"\.init\b"
    class_members = words("init")
    extends_own_types = True
    extends_libraries = True
    primitives = frozenset[str]()
    scalars = _NUMBERS | words("Bool String Character Void")
    sequences = words("[] Array Set ArraySlice Sequence Collection AnySequence")
    maps = words("Dictionary")
    transparent = words("Optional")
    container_effects = effects(
        element="first last removeFirst removeLast popLast randomElement",
        same="filter sorted reversed dropFirst dropLast prefix suffix shuffled",
        numbered="enumerated",
    )
    visitors = words("allSatisfy compactMap contains filter first flatMap forEach map")
    common_methods = ChoosingRules.common_methods | words("compactMap first flatMap forEach write")

    def levels(self, ev: Evaluator, scope: Scope, name: str) -> Iterator[Values]:
        """Yield what a name is in a file's own module, and then in those that it may import."""
        program = scope.program
        providers = ev.project.providers(name.removesuffix("()"))
        own_paths, imported_paths = _visible_paths(ev, program, providers)
        candidates = ev.declared(program.scopes[0], name)
        if not candidates or name.endswith("()"):
            other_files = [path for path in own_paths if path != program.path]
            candidates += top_level(ev, other_files, name)
        yield ev.force_all(candidates)
        yield ev.force_all(top_level(ev, imported_paths, name))

    def in_module(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        for values in self.levels(ev, module, name):
            if values:
                return [values]
        return []

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        if ev.declared(program.scopes[0], ask.IMPORTED + name):
            return [UNSURE]  # a module, which may be ours
        is_ours = ev.project.providers(name) or ev.project.providers(f"extension {name}")
        if name[:1].isupper() and not is_ours:
            return [outside(name)]
        return []

    def may_be_added(self, ev: Evaluator, scope: Scope, receiver: Library, name: str) -> bool:
        """Return whether any extension has the method: a library's type has unknown bases."""
        is_standard_type = receiver.name in self.scalars or self.is_container(receiver.name)
        if is_standard_type and name in self.common_methods:
            return False
        return bool(ev.project.providers(f"extension {name}"))

    def implied_interfaces(self, ev: Evaluator, instance: Instance) -> list[Value]:
        """Return the protocols that a type's extensions add."""
        protocols = []
        for extension in self.extensions(ev, instance.scope):
            for base in _bases_of(ev, extension):
                if erased(base) is not instance.scope:
                    protocols.append(base)
        return protocols

    def via(self, caller: Program, callee: Program, name: Expression) -> str:
        if _target_of(caller.path) == _target_of(callee.path):
            return "package"
        return "import"

    def members_of(self, ev: Evaluator, scope: Scope, receiver: Value, name: str) -> Values:
        """Add what our extensions give to a library's type, or to one that ours derives from."""
        values = super().members_of(ev, scope, receiver, name)
        instances: Values = (receiver,)
        if type(receiver) is Definition:
            instances = ev.instance(instances, ())
        for instance in instances:
            bases = members.ancestry(ev, instance) if type(instance) is Instance else [instance]
            for base in bases:
                if type(base) is Library:
                    values += self._added_to_library_type(ev, scope.program, base, name)
        return values

    def _added_to_library_type(
        self, ev: Evaluator, program: Program, base: Library, name: str
    ) -> Values:
        type_name = "Array" if base.name == "[]" else base.name
        candidates: list[Lazy] = []
        for extended in [type_name, *_CONFORMANCES.get(type_name, ())]:
            for extension in _library_extensions(ev, program, extended):
                candidates += ev.declared(extension, name)
                for protocol in _bases_of(ev, extension):
                    candidates.append(super().members_of(ev, extension, protocol, name))
        values: list[Value] = []
        for candidate in candidates:
            values += ev.force(candidate)
        return tuple(values)

    def place(
        self, ev: Evaluator, function: Definition, takes: list[Parameter], labels: Sequence[str]
    ) -> list[int] | None:
        """Return each argument's parameter, or None unless the labels agree and are in order."""
        positions: list[int] = []
        next_free = 0
        for number, label in enumerate(labels):
            if positions and label == ask.UNLABELLED and takes[positions[-1]].is_variadic:
                positions.append(positions[-1])
                continue
            if label == ask.TRAILING:
                later_arguments = len(labels) - number - 1
                position = _closure_position(ev, function, takes, next_free, later_arguments)
            else:
                position = _label_position(takes, next_free, label)
            if position is None:
                return None
            positions.append(position)
            next_free = position + 1
        if all(parameter.is_optional for parameter in takes[next_free:]):
            return positions
        return None

    def may_convert(self, ev: Evaluator, argument: Value, wanted: Value) -> bool:
        """Allow for literals, which can be of many types, and for conformance by extension."""
        names = {erased(argument), erased(wanted)}
        if names <= self.scalars:
            return names <= _NUMBERS or names == {"String", "Character"}
        if type(argument) is not Library or type(wanted) is not Instance:
            return type(wanted) is Library and wanted.name not in self.scalars
        if not wanted.scope.flags & op.INTERFACE:
            return _is_expressible_by_literal(ev, wanted)
        return argument.name != "String" or _string_conforms_to(ev, wanted.scope)

    def hides(self, ev: Evaluator, one: Definition, other: Definition, *, is_nearer: bool) -> bool:
        """Let a definition hide a protocol's requirement, unless the receiver is a protocol."""
        if _is_requirement(one) != _is_requirement(other):
            receiver = other.context.receiver if other.context else None
            if not (receiver and receiver.scope.flags & op.INTERFACE):
                return _is_requirement(other)
        elif _owner_name(one) == _owner_name(other):
            return False  # they differ in their result, or in being `async`
        return super().hides(ev, one, other, is_nearer=is_nearer)


def _target_of(path: str) -> _Target:
    if match := _TARGET.match(path):
        return _Target(folder=match.group(), name=match["name"])
    if "/" in path:
        return _Target(folder=path.partition("/")[0], name="")
    return _Target(folder="", name="")


def _visible_paths(
    ev: Evaluator, program: Program, paths: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the paths in a file's own module, and those in the modules that it may import."""
    own_folder = _target_of(program.path).folder
    own = []
    imported = []
    for path in paths:
        target = _target_of(path)
        if target.folder == own_folder:
            own.append(path)
        elif _may_import(ev, program, target):
            imported.append(path)
        elif not target.name and own_folder.startswith(f"{target.folder}/"):  # `Tests/Helper.swift`
            own.append(path)
    return own, imported


def _may_import(ev: Evaluator, program: Program, target: _Target) -> bool:
    if ev.declared(program.scopes[0], ask.IMPORTED + (target.name or target.folder)):
        return True
    # Outside a package, a module may have any name.
    return not target.name and not _NOT_IMPORTABLE.search(target.folder)


def _bases_of(ev: Evaluator, scope: Scope) -> list[Value]:
    return [base for values in ev.bases(scope) for base in values]


def _library_extensions(ev: Evaluator, program: Program, type_name: str) -> Iterator[Scope]:
    """Yield the extensions of a library's type that a file can see."""
    label = op.EXTENSION + type_name
    own_paths, imported_paths = _visible_paths(ev, program, ev.project.providers(label))
    for extension in declared_in(ev, own_paths + imported_paths, label):
        if type(extension) is Definition:
            extended = ev.value_of(extension.scope)
            if any(type(value) is Library for value in extended):
                yield extension.scope


def _label_position(parameters: list[Parameter], start: int, label: str) -> int | None:
    """Find the parameter with a label. Only optional ones may be skipped."""
    for position in range(start, len(parameters)):
        if parameters[position].label == label:
            return position
        if not parameters[position].is_optional:
            return None
    return None


def _closure_position(
    ev: Evaluator,
    function: Definition,
    parameters: list[Parameter],
    start: int,
    later_arguments: int,
) -> int | None:
    """Find the parameter for a trailing closure: the next that takes one, or that is required."""
    for position in range(start, len(parameters)):
        later_required = sum(not later.is_optional for later in parameters[position + 1 :])
        if later_required <= later_arguments and _may_take_closure(ev, function, position):
            return position
        if not parameters[position].is_optional:
            return position
    return None


def _may_take_closure(ev: Evaluator, function: Definition, position: int) -> bool:
    types = ev.parameter(function, position)
    return not all(isinstance(value, Instance | Library) for value in types)


def _is_expressible_by_literal(ev: Evaluator, instance: Instance) -> bool:
    return any(
        type(base) is Library and base.name.startswith(("ExpressibleBy", "OptionSet"))
        for base in members.ancestry(ev, instance)
    )


def _string_conforms_to(ev: Evaluator, protocol: Scope) -> bool:
    """Return whether one of our extensions makes `String` or `Optional` conform to a protocol."""
    for type_name in ("String", "Optional"):
        label = op.EXTENSION + type_name
        for extension in declared_in(ev, ev.project.providers(label), label):
            if type(extension) is Definition and _adopts(ev, extension.scope, protocol):
                return True
    return False


def _adopts(ev: Evaluator, extension: Scope, protocol: Scope) -> bool:
    for base in _bases_of(ev, extension):
        if type(base) is Instance:
            ancestors = members.ancestry(ev, base)
            if any(erased(ancestor) is protocol for ancestor in ancestors):
                return True
    return False


def _is_requirement(function: Definition) -> bool:
    owner = function.scope.parent
    return owner is not None and bool(owner.flags & op.INTERFACE)


def _owner_name(function: Definition) -> str:
    owner = function.scope.parent
    return owner.name if owner else ""


rules = SwiftRules
