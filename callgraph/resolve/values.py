"""What an expression may turn out to be. `Values` lists the alternatives; null is none of them."""

from collections.abc import Iterable
from typing import Any, Final, NamedTuple, TypeAlias

from callgraph.program import Program, Scope

_MAX_UNFOLDINGS = 5
_MAX_ALTERNATIVES = 12
# Makes a named tuple without the call into Python that its class costs.
new_tuple: Any = tuple.__new__


class Context:
    """What `self` and the type variables of one scope stand for. Equal ones are one object."""

    __slots__ = ("arguments", "outer", "receiver", "scope", "unfolded")

    def __init__(
        self,
        scope: Scope,
        arguments: "tuple[Lazy, ...]",
        receiver: "Instance | None",
        outer: "Context | None",
    ) -> None:
        self.scope = scope
        self.arguments = arguments
        self.receiver = receiver
        self.outer = outer
        # The aliases that led straight to this one, each written in the one before, and itself.
        self.unfolded: tuple[Scope, ...] = ()
        if scope.kind == "alias" and arguments:
            written_in = _context_of(arguments[0])
            self.unfolded = (*written_in.unfolded, scope) if written_in else (scope,)

    def is_endless(self) -> bool:
        """Tell whether an alias keeps leading to itself, as `type L<T> = T | L<T[]>` does.

        Each round makes a new context, so this never shows as a cycle.
        """
        return self.unfolded.count(self.scope) > _MAX_UNFOLDINGS


class Definition(NamedTuple):
    """A function, type or module itself."""

    scope: Scope
    context: Context | None = None


class Instance(NamedTuple):
    """An object of one of our types, with that type's arguments."""

    scope: Scope
    arguments: "tuple[Lazy, ...]" = ()
    context: Context | None = None
    # It stands for `super`.
    inherited_only: bool = False


class Namespace(NamedTuple):
    """A package that no one file defines. Its language's rules know what `path` means."""

    path: str


# The forms of a `Library`.
NAMED = "named"  # a module, function or type, as an import names it
INSTANCE = "instance"  # an object of the type `name`
ATTRIBUTE = "attribute"  # the member `name` of the object `owner`


class Library(NamedTuple):
    """Something that is not ours: it belongs to a library, or to the language itself."""

    name: str
    form: str = INSTANCE
    arguments: "tuple[Lazy, ...]" = ()
    owner: "Library | None" = None


class Unknown:
    """The type of `ANYTHING`, a value about which nothing is known."""

    __slots__ = ()


class Later(NamedTuple):
    """An expression that is evaluated only if it turns out to matter."""

    program: Program
    expression: int
    context: Context | None = None


Value: TypeAlias = Definition | Instance | Namespace | Library | Unknown
Values: TypeAlias = tuple[Value, ...]
Lazy: TypeAlias = Later | Values

ANYTHING: Final = Unknown()
UNSURE: Final[Values] = (ANYTHING,)


def _context_of(lazy: Lazy) -> Context | None:
    return lazy.context if type(lazy) is Later else None


def is_known(values: Values) -> bool:
    """Tell whether there is at least one alternative, and none is unknown."""
    return bool(values) and ANYTHING not in values


def merged(groups: Iterable[Values]) -> Values:
    """Join groups of alternatives. Too many lose their type arguments, and then become unknown."""
    values: list[Value] = []
    for group in groups:
        values += group
    if len(values) < 2:
        return tuple(values)
    distinct = dict.fromkeys(values)
    if len(distinct) > _MAX_ALTERNATIVES:
        distinct = dict.fromkeys(map(_without_arguments, distinct))
        if sum(type(value) is not Definition for value in distinct) > _MAX_ALTERNATIVES:
            return UNSURE
    return tuple(distinct)


def _without_arguments(value: Value) -> Value:
    if type(value) is Library and value.arguments:
        return value._replace(arguments=(UNSURE,))
    if type(value) is Instance:
        return Instance(value.scope)
    return value


def outside(name: str) -> Values:
    """Stand for a module, function or type of a library, or of the language itself."""
    return (Library(name, NAMED),)
