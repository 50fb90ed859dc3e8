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

# Operations. Their numbers are stored.
UNKNOWN = 0  # could be anything; also the number of its row
NOTHING = 1  # null; also the number of its row
LIBRARY = 2  # an instance of the built-in type `label`; the operands are its type arguments
DEFINITION = 3  # scope number `label`
VARIABLE = 4  # its operand, as held by the unit whose key is `label`
NAME = 5  # `label`, looked up from the operand's scope outwards
IMPORT = 6  # the module that `label` names
MEMBER = 7  # `operand.label`
CALL = 8  # of the first operand with `label` arguments; the others are those, if recorded
INSTANCE = 9  # a value of the first operand's type; the others are its type arguments
CLASS_OF = 10  # the class of the operand
SELF = 11  # the receiver inside the operand's scope
SUPER = 12  # the same, without that scope's own members
TYPE_VARIABLE = 13  # number `label` of the first operand's scope; else the second, its bound
UNION = 14  # any of the operands; if `label` is true, all of them at once
FIRST = 15  # the first operand that is known
PART = 16  # of the operand: a position, or one of the labels below
EXPECTED = 17  # the type that the operand declares for argument number `label`
PARAMETER = 18  # parameter number `label` of the operand, a function type
WRAPPED = 19  # the first operand: the result of a call that was given the second, which it may run

# Labels of `PART`.
EACH = "each"  # what a loop takes from it
NEXT = "next"  # what an iterator gives
KEY = "key"  # what a loop over its keys or positions takes
ITEM = "item"  # what a subscript gives
AWAITED = "awaited"
ENTERED = "entered"  # what `with` gives
YIELDED = "yielded"  # what it yields if it is a generator, else itself
UNWRAPPED = "unwrapped"  # what an option or a result holds
DESCRIBED = "described"  # what a class attribute gives, which may be a descriptor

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
FOR_INTERFACE = 4096  # an extension that implements an interface
OPTIONAL = 8192  # a method that an implementation may lack
SET_UP = 16384  # a test runner calls it around the tests near it
GENERATED_NAMES = 32768  # it is also called by the names that `conventions` makes of its own
ESCAPES = 65536  # it is local, but is handed out as the member of an object

# Prefixes of member names that no identifier can have.
EXPORT = "*"  # a name that the module lists as exported
EXTENSION = "+"  # the scopes that add members to the type of this name
ARGUMENT = "<"  # what is passed for a parameter
REQUIRED = "interface:"  # the interfaces that require a method of this name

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
    # The fewest and the most arguments that it takes.
    least: int = 0
    most: int = ANY_NUMBER


# A call; or, if its expression is none, a place where a function may be passed on. It holds the
# expression, the line, the number of the unit that it stands in, and the callee as it is spelled.
Site = tuple[int, int, int, str]

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_json_at = json.JSONDecoder().raw_decode
_JSON_SEPARATORS = ", \t\r\n"


class Scope:
    """A `module`, `class`, `object`, `extension`, `alias`, `function` or `signature`."""

    __slots__ = (
        "bases",
        "flags",
        "key",
        "kind",
        "least",
        "members",
        "most",
        "name",
        "parameters",
        "parent",
        "program",
        "unit",
        "value",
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
        # The expressions that each name may hold.
        self.members: dict[str, list[int]] = {}
        # Supertypes; of a module, its star imports.
        self.bases: list[int] = []
        self.parameters: list[int] = []
        # The fewest and the most arguments that a function takes.
        self.least = 0
        self.most = ANY_NUMBER
        # What a function returns, an alias stands for, or an extension extends.
        self.value = UNKNOWN


class Program:
    """The scopes, expressions, units and sites of one file. Its first scope is the module."""

    def __init__(self, language: str) -> None:
        self.language = language
        # Set by whoever loads it: the same bytes may stand at several paths.
        self.path = ""
        self.package = ""
        self.expressions: list[Expression] = [(UNKNOWN, None), (NOTHING, None)]
        self.scopes: list[Scope] = []
        # The names by which other files find this one without importing it.
        self.provides: list[str] = []
        # The rest of the stored JSON array, which holds its units and sites. It is decoded on
        # first use, since a file that is only imported needs neither.
        self._json_tail = "[],[]]"

    @cached_property
    def _units_and_sites(self) -> Any:
        return json.loads(f"[{self._json_tail}")

    @cached_property
    def units(self) -> list[Unit]:
        rows, _ = self._units_and_sites
        return list(map(Unit._make, rows))

    @cached_property
    def sites(self) -> list[Site]:
        _, sites = self._units_and_sites
        return sites  # type: ignore[no-any-return]

    def drop_units_and_sites(self) -> None:
        """Free what importers do not need, once the file's own sites are resolved."""
        self.units = []
        self.sites = []
        self._json_tail = ""
        vars(self).pop("_units_and_sites", None)

    def to_bytes(self) -> bytes:
        """Pack it as two compressed JSON arrays: a short heading, and the rest."""
        numbers = {scope: number for number, scope in enumerate(self.scopes)}
        scopes = [
            [
                scope.kind,
                scope.name,
                scope.key,
                numbers[scope.parent] if scope.parent else None,
                scope.unit,
                scope.flags,
                scope.members,
                scope.bases,
                scope.parameters,
                scope.least,
                scope.most,
                scope.value,
            ]
            for scope in self.scopes
        ]
        heading = [self.language, self.provides]
        body = [self.package, self.expressions, scopes, self.units, self.sites]
        return _compress(heading) + _compress(body)

    @staticmethod
    def heading(packed: bytes) -> tuple[str, list[str]]:
        """Read its language and what it provides, without the cost of the rest."""
        language, provides = json.loads(zlib.decompressobj().decompress(packed))
        return language, provides

    @staticmethod
    def from_bytes(packed: bytes, path: str) -> "Program":
        """Unpack what `to_bytes` made, as the program of the file at `path`."""
        decompressor = zlib.decompressobj()
        language, provides = json.loads(decompressor.decompress(packed))
        program = Program(language)
        program.path = path
        program.provides = provides

        body = zlib.decompress(decompressor.unused_data).decode()
        offset = body.index("[") + 1
        program.package, offset = _next_json_value(body, offset)
        program.expressions, offset = _next_json_value(body, offset)
        scope_rows, offset = _next_json_value(body, offset)
        program._json_tail = body[offset:].lstrip(_JSON_SEPARATORS)

        scopes = program.scopes
        new_scope = Scope.__new__  # every field is set here, so `__init__` would only cost time
        for row in scope_rows:
            scope = new_scope(Scope)
            (
                scope.kind,
                scope.name,
                scope.key,
                parent,
                scope.unit,
                scope.flags,
                scope.members,
                scope.bases,
                scope.parameters,
                scope.least,
                scope.most,
                scope.value,
            ) = row
            scope.parent = None if parent is None else scopes[parent]
            scope.program = program
            scopes.append(scope)
        return program


def _compress(array: object) -> bytes:
    return zlib.compress(_to_json(array).encode(), 1)


def _next_json_value(array: str, offset: int) -> tuple[Any, int]:
    """Decode the next value in the text of a JSON array. Returns it, and where it ends."""
    while array[offset] in _JSON_SEPARATORS:
        offset += 1
    return _json_at(array, offset)
