"""What one file declares and calls, in a form that all languages share.

A program depends on the file's bytes alone. Local variables are already replaced by what they
hold, so what is left to resolve is the names that other files can affect.

An expression is a row `(operation, label, *operands)`, where each operand is an earlier row.
"""

import json
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

(
    UNKNOWN,  # could be anything; also the number of its row
    NOTHING,  # null; also the number of its row
    LIBRARY,  # an instance of the built-in type `label`; the operands are its type arguments
    DEFINITION,  # scope number `label`
    VARIABLE,  # its operand, as held by the unit whose key is `label`
    NAME,  # `label`, looked up from the operand's scope outwards
    IMPORT,  # the module that `label` names
    MEMBER,  # `operand.label`
    CALL,  # of the first operand with `label` arguments; the others are those, if recorded
    INSTANCE,  # a value of the first operand's type; the others are its type arguments
    CLASS_OF,  # the class of the operand
    SELF,  # the receiver inside the operand's scope
    SUPER,  # the same, without that scope's own members
    TYPE_VARIABLE,  # number `label` of the first operand's scope; else the second, its bound
    UNION,  # any of the operands; if `label` is true, all of them at once
    FIRST,  # the first operand that is known
    PART,  # of the operand: a position, or one of the labels below
    EXPECTED,  # the type that the operand declares for argument number `label`
    PARAMETER,  # parameter number `label` of the operand, a function type
) = range(19)

EACH, NEXT, KEY, ITEM, AWAITED, ENTERED, YIELDED, UNWRAPPED, DESCRIBED = (
    "each",  # what a loop takes from it
    "next",  # what an iterator gives
    "key",  # what a loop over its keys or positions takes
    "item",  # what a subscript gives
    "awaited",
    "entered",  # what `with` gives
    "yielded",  # what it yields if it is a generator, else itself
    "unwrapped",  # what an option or a result holds
    "described",  # what a class attribute gives, which may be a descriptor
)

ANY_NUMBER = 99  # as the most arguments that a function takes
UNCOUNTED = -1  # as the number that a call passes

# Flags of scopes and units.
INTERFACE = 1  # it only declares; of a unit: it is a member of such a type
SEALED = 2  # the names of the module around it are not in scope
LISTS_EXPORTS = 4  # only its `EXPORT` members pass through a star import
TEST_CASE = 8
TEST_CODE = 16
LOCAL = 32  # it is defined inside a function
PRIVATE = 64  # no other folder can name it
PROPERTY = 128  # it runs when it is read
CONSTRUCTOR = 256
FOREIGN = 512  # it may be called on a type that is not ours
MEMBER_OF_TYPE = 1024
FILE_PRIVATE = 2048
OPTIONAL = 8192  # a method that an implementation may lack
FOR_INTERFACE = 4096  # an extension that implements one

# Prefixes of member names that no identifier can have.
EXPORT, EXTENSION, ARGUMENT, REQUIRED = "*", "+", "<", "interface:"

Expression = Sequence[Any]


class Unit(NamedTuple):
    """A node of the call graph: a symbol with all its overload stubs, or a file's top level."""

    # Unique in its file, and unchanged by edits to other units.
    key: str
    qualified: str
    name: str
    kind: str
    first_line: int
    start_line: int
    end_line: int
    flags: int = 0
    least: int = 0
    most: int = ANY_NUMBER


# A call; or, if its expression is none, a place where a function may be passed on. It holds the
# expression, the line, the number of the unit that it stands in, and the callee as it is spelled.
Site = tuple[int, int, int, str]
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_json_at = json.JSONDecoder().raw_decode
_BETWEEN = ", \t\r\n"


class Scope:
    """A `module`, `class`, `object`, `extension`, `alias`, `function` or `signature`."""

    __slots__ = (
        *("bases", "flags", "key", "kind", "least", "members", "most", "name"),
        *("parameters", "parent", "program", "unit", "value"),
    )
    program: "Program"

    def __init__(self, kind: str, name: str, key: str, parent: "Scope | None") -> None:
        self.kind = kind
        self.name = name
        self.key = key
        self.parent = parent
        # The key of its unit, if it is a symbol.
        self.unit: str | None = None
        self.flags = 0
        self.members: dict[str, list[int]] = {}
        # Supertypes; of a module, its star imports.
        self.bases: list[int] = []
        self.parameters: list[int] = []
        self.least, self.most = 0, ANY_NUMBER
        # What a function returns, an alias stands for, or an extension extends.
        self.value = UNKNOWN


class Program:
    def __init__(self, language: str) -> None:
        self.language = language
        # Set by whoever loads it: the same bytes may stand at several paths.
        self.path = ""
        self.package = ""
        self.expressions: list[Expression] = [(UNKNOWN, None), (NOTHING, None)]
        self.scopes: list[Scope] = []
        # The names by which other files find this one without importing it.
        self.provides: list[str] = []
        # Its units and sites as JSON. A file that is only imported needs neither.
        self._unread = "[],[]]"

    @cached_property
    def _units_and_sites(self) -> Any:
        return json.loads(f"[{self._unread}")

    @cached_property
    def units(self) -> list[Unit]:
        return list(map(Unit._make, self._units_and_sites[0]))

    @cached_property
    def sites(self) -> list[Site]:
        return self._units_and_sites[1]  # type: ignore[no-any-return]

    def shed(self) -> None:
        """Once its sites are resolved, it serves only its importers, which need none of this."""
        self.units, self.sites, self._unread = [], [], ""
        vars(self).pop("_units_and_sites", None)

    def to_bytes(self) -> bytes:
        numbers = {scope: number for number, scope in enumerate(self.scopes)}
        scopes = [
            [
                *(s.kind, s.name, s.key, numbers[s.parent] if s.parent else None, s.unit, s.flags),
                *(s.members, s.bases, s.parameters, s.least, s.most, s.value),
            ]
            for s in self.scopes
        ]
        heading = [self.language, self.provides]
        body = [self.package, self.expressions, scopes, self.units, self.sites]
        return b"".join(zlib.compress(_to_json(part).encode(), 1) for part in (heading, body))

    @staticmethod
    def heading(packed: bytes) -> tuple[str, list[str]]:
        """Its language and what it provides, without the cost of the rest."""
        language, provides = json.loads(zlib.decompressobj().decompress(packed))
        return language, provides

    @staticmethod
    def from_bytes(packed: bytes, path: str) -> "Program":
        reader = zlib.decompressobj()
        language, provides = json.loads(reader.decompress(packed))
        body = zlib.decompress(reader.unused_data).decode()
        program = Program(language)
        program.path, program.provides = path, provides
        program.package, end = _value_after(body, 0)
        program.expressions, end = _value_after(body, end)
        rows, end = _value_after(body, end)
        program._unread = body[end:].lstrip(_BETWEEN)
        scopes, blank = program.scopes, Scope.__new__
        for row in rows:
            s = blank(Scope)
            (
                s.kind, s.name, s.key, parent, s.unit, s.flags,
                s.members, s.bases, s.parameters, s.least, s.most, s.value,
            ) = row  # fmt: skip
            s.parent = None if parent is None else scopes[parent]
            s.program = program
            scopes.append(s)
        return program


def _value_after(array: str, end: int) -> tuple[Any, int]:
    """The next value in the text of a JSON array, and where it ends."""
    start = end or array.index("[") + 1
    while array[start] in _BETWEEN:
        start += 1
    return _json_at(array, start)
