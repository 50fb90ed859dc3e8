"""C#'s namespaces, `using` directives, partial types and extension methods."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.overloads import questions as ask
from callgraph.overloads.answers import answer
from callgraph.overloads.fitting import erased
from callgraph.overloads.parameters import is_extension, shape
from callgraph.overloads.rules import ChoosingRules
from callgraph.program import Expression, Program, Scope
from callgraph.resolve import members
from callgraph.resolve.project import closest
from callgraph.resolve.rules import declared_in, effects, top_level, words
from callgraph.resolve.values import (
    UNSURE,
    Definition,
    Instance,
    Later,
    Lazy,
    Library,
    Namespace,
    Value,
    Values,
    outside,
)

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator

_NUMBERS = ["byte", "short", "int", "long", "float", "double", "decimal"]
_PRIMITIVES = frozenset({*_NUMBERS, "bool", "char", "sbyte", "ushort", "uint", "ulong"})
_NUMERIC = {name + mark for name in _PRIMITIVES - {"bool"} for mark in ("", "?")}
_VALUE_INTERFACES = [
    "IComparable",
    "IEquatable",
    "IConvertible",
    "IFormattable",
    "ValueType",
    "Nullable",
]
_LISTS = ["IList", "IReadOnlyList", "ICollection", "IReadOnlyCollection", "IEnumerable"]
_SPANS = ["Span", "ReadOnlySpan", "Memory", "ReadOnlyMemory"]


def _widenings() -> dict[str, list[str]]:
    """Return, for each built-in type, all the types that it fits, the nearest first."""
    widenings = {
        "bool": ["bool?", *_VALUE_INTERFACES],
        "string": [
            "ReadOnlySpan",
            "IEnumerable",
            "FormattableString",
            "ICloneable",
            *_VALUE_INTERFACES,
        ],
        "[]": [*_SPANS, *_LISTS, "Array", "ArraySegment", "ICloneable"],
        "List": _LISTS,
    }
    for position, name in enumerate(_NUMBERS):
        wider = _NUMBERS[position + 1 :]
        widenings[name] = [f"{name}?", *wider, *_VALUE_INTERFACES]
    return widenings


class CSharpRules(ChoosingRules):
    """Resolves C#'s names."""

    extends_own_types = True
    parts_share_bases = True
    passes_arrays = True
    infers_exactly = True
    mixes_statics = True
    constructors = (ask.INITIALISER,)
    called_by_syntax = {"this": r"\[", "Add": r"\bnew\b"}  # noqa: RUF012
    unnamed_construction = r"\bnew\s*\("
    top_type = "object"
    invoked = "Invoke()"
    universal_methods = words("Equals GetHashCode GetType MemberwiseClone ToString")
    common_methods = universal_methods | words(
        """Add AddRange Append Clear Contains CopyTo Dispose EndsWith IndexOf Insert Read Remove
        Replace Split StartsWith ToArray Trim TryAdd TryGetValue Write WriteLine"""
    )
    protocols = {op.EACH: ("GetEnumerator()", op.EACH)}  # noqa: RUF012
    primitives = _PRIMITIVES
    scalars = frozenset({*_PRIMITIVES, *_NUMERIC, "bool?", "string", "void", "StringBuilder"})
    widenings = _widenings()
    sequences = frozenset({"[]", *_LISTS, *_SPANS}) | words(
        """List HashSet ISet Queue Stack LinkedList Collection IEnumerator IAsyncEnumerable
        IQueryable ImmutableArray ImmutableList ConcurrentQueue ConcurrentBag"""
    )
    maps = words("Dictionary IDictionary IReadOnlyDictionary ConcurrentDictionary SortedDictionary")
    transparent = words("Expression Nullable")
    function_types = words("Action Func Predicate EventHandler")
    unwraps = {op.AWAITED: words("Task ValueTask")}  # noqa: RUF012
    container_effects = effects(
        element="""First FirstOrDefault Last LastOrDefault Single SingleOrDefault ElementAt Find
        Peek Pop Dequeue GetOrAdd""",
        same="""Where OrderBy OrderByDescending ThenBy Distinct Skip Take Reverse ToList ToArray
        AsEnumerable GetEnumerator""",
    )
    visitors = words(
        """All Any Count Find First FirstOrDefault ForEach GroupBy Last OrderBy OrderByDescending
        Select SelectMany Single SingleOrDefault Sum ToDictionary Where"""
    )

    def module(self, ev: Evaluator, program: Program, name: str) -> Values:
        return (Namespace(name),)

    def namespace_member(self, ev: Evaluator, namespace: Namespace, name: str) -> list[Lazy]:
        return _in_namespace(ev, namespace.path, name) or [outside(_without_arity(name))]

    def in_module(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        key = "in namespace", module, name
        if key not in ev.memo:
            ev.memo[key] = _first_in_declaration(ev, module, name)
        candidates: list[Lazy] = ev.memo[key]
        return candidates

    def levels(self, ev: Evaluator, scope: Scope, name: str) -> Iterator[Values]:
        """Yield the methods that `using static` brings. A type is never called."""
        for level in _search_outwards(ev, scope, name):
            yield tuple(value for value in level if _is_plain_method(ev, value))

    def extensions_for(
        self, ev: Evaluator, scope: Scope, name: str, receivers: Values
    ) -> Iterator[Values]:
        paths = ev.project.providers(f"extension {name.removesuffix('()')}")
        if not paths:
            return
        yield from _search_outwards(ev, scope, name)
        # A project file can open namespaces too.
        unopened = top_level(ev, paths, op.EXTENSION + name)
        yield ev.force_all(unopened) + UNSURE

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        is_type = "`" in name
        if not is_type:
            return []
        type_name = _without_arity(name.removeprefix(ask.PAST_USINGS))
        is_ours = ev.project.is_provided(f"type {type_name}")
        if not is_ours or self.is_container(type_name) or type_name in self.function_types:
            return [outside(type_name)]
        return []

    def read(self, ev: Evaluator, written: Later, receivers: Values) -> Values:
        """Return what a bare name holds.

        One that nothing of ours declares is a library's type, or is inherited from one.
        """
        row = written.program.expressions[written.expression]
        candidates = ev.found_by(written.program, row, written.context)
        values = ev.force_all(candidates)
        is_declared = any(type(candidate) is Later for candidate in candidates)
        if is_declared or any(isinstance(value, Definition | Namespace) for value in values):
            return values
        name = row[1]
        if _may_inherit_our_values(ev, receivers):
            return UNSURE
        if not name[:1].isupper() or ev.project.is_provided(f"type {name}"):
            return UNSURE
        return outside(name)

    def extensions(self, ev: Evaluator, scope: Scope) -> list[Scope]:
        """Return the other parts of a partial type."""
        if not scope.flags & ask.PARTIAL:
            return []
        label = op.EXTENSION + scope.name
        parts = []
        for namesake in declared_in(ev, ev.project.providers(label), label):
            if type(namesake) is not Definition or namesake.scope is scope:
                continue
            if _type_identity(ev, namesake.scope) == _type_identity(ev, scope):
                parts.append(namesake.scope)
        return parts

    def implied_interfaces(self, ev: Evaluator, instance: Instance) -> list[Value]:
        """Return the bases that the other parts of a partial type name."""
        bases: list[Value] = []
        for part in self.extensions(ev, instance.scope):
            for values in ev.bases(part):
                bases += values
        return bases

    def via(self, caller: Program, callee: Program, name: Expression) -> str:
        return "package" if caller.package == callee.package else "import"

    def may_convert(self, ev: Evaluator, argument: Value, wanted: Value) -> bool:
        if {erased(argument), erased(wanted)} <= _NUMERIC:
            return True
        if type(argument) is Library and type(wanted) is Library:
            # Any other of a library's types may declare a conversion.
            return not (self._is_standard(argument.name) and self._is_standard(wanted.name))
        for value in (argument, wanted):
            if type(value) is Instance and members.in_type(ev, value, ask.CONVERSION):
                return True
        return False

    def _is_standard(self, name: str) -> bool:
        if name in self.scalars or name in self.function_types or self.is_container(name):
            return True
        return name.endswith("Exception") or name == "IFormatProvider"

    def may_be_function(self, name: str) -> bool:
        is_interface = re.match(r"I[A-Z][a-z]", name)
        if is_interface or name == "CancellationToken":
            return False
        return super().may_be_function(name)

    def effect(self, owner: str, method: str) -> str | None:
        if method == "ConfigureAwait":
            return "same"
        return super().effect(owner, method)

    def library_result(self, ev: Evaluator, callee: Library, given: Sequence[Lazy]) -> Values:
        if callee.name == "ToString":
            return (Library("string"),)
        if callee.name == "GetType":
            return (Library("Type"),)
        answered = answer(ev, callee, given)
        if answered is None:
            return UNSURE
        return answered


def _without_arity(name: str) -> str:
    """Return the `List` of ``List`1``."""
    return name.partition("`")[0]


def _in_namespace(ev: Evaluator, namespace: str, name: str, importer: str = "") -> list[Lazy]:
    """Return the type, extension methods or inner namespace that a namespace has by a name."""
    label = f"{namespace}.{name}".lstrip(".")
    qualified = _without_arity(label.removesuffix("()"))
    paths = ev.project.providers(qualified)
    if name.endswith("()"):
        return top_level(ev, paths, label)
    # Several projects of one repository may each have a type of this name.
    declaring = [path for path in paths if top_level(ev, [path], label)]
    if types := declared_in(ev, closest(declaring, importer or "."), label):
        if all(type(value) is Definition and value.scope.flags & ask.PARTIAL for value in types):
            return [(types[0],)]  # one part stands for them all
        return [tuple(types)]
    if ev.project.is_provided(f"namespace {qualified}"):
        return [(Namespace(qualified),)]
    return []


def _usings(ev: Evaluator, module: Scope, alias: str) -> list[Lazy]:
    """Return what an alias means or, for no alias, the namespaces and types that are opened."""
    usings = ev.declared(module, ask.IMPORTED + alias)
    if module.parent is None:
        paths = closest(ev.project.providers("global using"), module.program.path)
        usings += top_level(ev, paths, ask.GLOBAL + ask.IMPORTED + alias)
    return usings


def _through_usings(ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
    """Return what the opened namespaces and types have by a name. Inner namespaces don't count."""
    opened: list[Value] = []
    for using in _usings(ev, module, ""):
        opened += ev.force(using)
    candidates: list[Lazy] = []
    for source in dict.fromkeys(opened):
        if type(source) is Namespace:
            for candidate in _in_namespace(ev, source.path, name, module.program.path):
                if not any(type(value) is Namespace for value in ev.force(candidate)):
                    candidates.append(candidate)
        elif type(source) is Definition:
            candidates += members.in_type(ev, Instance(source.scope), name)
    return candidates


def _search_declaration(ev: Evaluator, module: Scope, name: str) -> Iterator[list[Lazy]]:
    """Yield what a name is in each place that one namespace declaration searches, in order."""
    importer = module.program.path
    plain_name = name.removeprefix(ask.PAST_USINGS)
    yield _in_namespace(ev, module.name, plain_name, importer)
    if not name.startswith(ask.PAST_USINGS):
        yield _usings(ev, module, name)
        yield _through_usings(ev, module, name)
    if module.parent is None:
        return
    # `namespace A.B.C` is also inside `A.B` and `A`.
    outer = module.name.rpartition(".")[0]
    while outer and outer != module.parent.name:
        yield _in_namespace(ev, outer, plain_name, importer)
        outer = outer.rpartition(".")[0]


def _first_in_declaration(ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
    for candidates in _search_declaration(ev, module, name):
        if candidates:
            return candidates
    return []


def _search_outwards(ev: Evaluator, start: Scope, name: str) -> Iterator[Values]:
    """Search each namespace declaration around a scope, from the innermost."""
    scope: Scope | None = start
    while scope:
        if scope.kind == "module":
            yield from map(ev.force_all, _search_declaration(ev, scope, name))
        scope = scope.parent


def _is_plain_method(ev: Evaluator, value: Value) -> bool:
    if type(value) is not Definition or value.scope.kind != "function":
        return False
    return not is_extension(ev, value)


def _may_inherit_our_values(ev: Evaluator, receivers: Values) -> bool:
    """Return whether a receiver has a base that is unknown, or a library's generic class."""
    for receiver in receivers:
        if type(receiver) is not Instance:
            continue
        for base in members.ancestry(ev, receiver):
            if type(base) is Library:
                is_interface = base.name[:2].isupper()
                if base.arguments and not is_interface:
                    return True
            elif type(base) is not Instance:
                return True
    return False


def _type_identity(ev: Evaluator, part: Scope) -> tuple[list[str], int | None]:
    """Return what the parts of one type share: the names around it, and its generic arity."""
    outer_names = []
    outer = part.parent
    while outer:
        outer_names.append(outer.name)
        if outer.kind == "module":  # its name is already a full one
            break
        outer = outer.parent
    generic_count, _ = shape(ev, part)
    return outer_names, generic_count


rules = CSharpRules
