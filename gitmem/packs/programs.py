"""A program in a pack: the two JSON texts of `Program.to_bytes`, checked before they are stored."""

import zlib
from itertools import chain
from types import NoneType
from typing import Any, Literal, NamedTuple

from callgraph import program as op
from gitmem.packs.validation import Array, Count, CountOrNone, parse_as, require, require_indexes

_MANY = 1 << 31


class _Heading(Array):
    language: str
    provides: list[str]


class _Scope(Array):
    kind: Literal["module", "class", "object", "extension", "alias", "function", "signature"]
    name: str
    key: str
    parent: Count | None
    unit: str | None
    flags: Count
    members: dict[str, list[Count]]
    bases: list[Count]
    parameters: list[Count]
    least: CountOrNone
    most: CountOrNone
    value: Count


class _Site(Array):
    expression: Count
    line: Count
    unit: Count
    spelling: str


class _Body(Array):
    package: str
    # Each is an operation, a label and any operands. `_FORMS` says more.
    expressions: list[list[int | str | bool | None]]
    scopes: list[_Scope]
    # The fields of `op.Unit`.
    units: list[tuple[str, str, str, str, Count, Count, Count, Count, CountOrNone, CountOrNone]]
    sites: list[_Site]


class _Form(NamedTuple):
    """What the expressions of one operation look like."""

    label_types: set[type]
    min_operands: int
    max_operands: int
    # Its first operand is a `DEFINITION`.
    is_of_scope: bool = False


_FORMS = {
    op.UNKNOWN: _Form({NoneType}, 0, 0),
    op.NOTHING: _Form({NoneType}, 0, 0),
    op.LIBRARY: _Form({str}, 0, _MANY),
    op.DEFINITION: _Form({int}, 0, 0),
    op.VARIABLE: _Form({str}, 1, 1),
    op.NAME: _Form({str}, 1, 1, is_of_scope=True),
    op.IMPORT: _Form({str}, 0, 0),
    op.MEMBER: _Form({str}, 1, 1),
    op.CALL: _Form({int}, 1, _MANY),
    op.INSTANCE: _Form({NoneType}, 1, _MANY),
    op.CLASS_OF: _Form({NoneType}, 1, 1),
    op.SELF: _Form({NoneType}, 1, 1, is_of_scope=True),
    op.SUPER: _Form({NoneType}, 1, 1, is_of_scope=True),
    op.TYPE_VARIABLE: _Form({int}, 2, 2, is_of_scope=True),
    op.UNION: _Form({NoneType, bool}, 1, _MANY),
    op.FIRST: _Form({NoneType}, 2, 2),
    op.PART: _Form({str, int}, 1, 1),
    op.EXPECTED: _Form({int}, 1, 1),
    op.PARAMETER: _Form({int}, 1, 1),
    op.WRAPPED: _Form({NoneType}, 2, 2),
}


def decompress(packed: bytes) -> tuple[bytes, bytes]:
    """Return a stored program's heading and body. Both are empty where there is no program."""
    if not packed:
        return b"", b""
    reader = zlib.decompressobj()
    heading = reader.decompress(packed)
    return heading, zlib.decompress(reader.unused_data)


def compress(heading: bytes, body: bytes, level: int = 1) -> bytes:
    """Undo `decompress`."""
    if not heading:
        return b""
    return zlib.compress(heading, level) + zlib.compress(body, level)


def check(raw_heading: bytes, raw_body: bytes, language: str) -> op.Program:
    """Check a program, and return what the stored graph needs: what it provides, and its units."""
    heading = parse_as(_Heading, raw_heading)
    require(heading.language == language, "an unknown name")
    require(len(set(heading.provides)) == len(heading.provides), "a name provided twice")
    body = parse_as(_Body, raw_body)
    require(body.scopes and body.units, "an empty program")
    _check_expressions(body.expressions, body.scopes)
    _check_scopes(body)
    require_indexes([site.expression for site in body.sites], body.expressions)
    require_indexes([site.unit for site in body.sites], body.units)
    units = list(map(op.Unit._make, body.units))
    require(len({unit.key for unit in units}) == len(units), "two units of one key")
    program = op.Program(language)
    program.provides = heading.provides
    program.units = units
    return program


def _check_scopes(body: _Body) -> None:
    require(body.scopes[0].parent is None, "no outermost scope")
    for number, scope in enumerate(body.scopes[1:], 1):
        require(scope.parent is not None and scope.parent < number, "a scope in itself")
    expressions = []
    for scope in body.scopes:
        expressions.append(scope.value)
        expressions += scope.bases
        expressions += scope.parameters
        expressions += chain.from_iterable(scope.members.values())
    require_indexes(expressions, body.expressions)


def _check_expressions(rows: list[Any], scopes: list[_Scope]) -> None:
    """Check each expression against its form, and that it uses only earlier ones.

    A large pack has millions, so those of one operation and length are checked as whole columns.
    """
    require(rows[:2] == [[op.UNKNOWN, None], [op.NOTHING, None]], "no first expressions")
    groups: dict[tuple[int, int], list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault((row[0], len(row)), []).append(number)
    definitions = set(groups.get((op.DEFINITION, 2), ()))
    for (operation, _), numbers in groups.items():
        form = _FORMS[operation]
        operations, labels, *operands = zip(*map(rows.__getitem__, numbers), strict=True)
        _require_counts(operations)
        require(form.label_types.issuperset(map(type, labels)), "a value of the wrong type")
        if form.label_types == {int}:
            require(min(labels) >= -1 and max(labels) <= _MANY, "a number out of range")
        if operation in (op.DEFINITION, op.TYPE_VARIABLE):
            _require_counts(labels)
        if operation == op.DEFINITION:
            require_indexes(labels, scopes)
        is_right_length = form.min_operands <= len(operands) <= form.max_operands
        require(is_right_length, "the wrong number of operands")
        for column in operands:
            _require_counts(column)
            require(all(map(int.__lt__, column, numbers)), "an expression that rests on itself")
        if form.is_of_scope:
            require(definitions.issuperset(operands[0]), "not a scope")


def _require_counts(column: tuple[Any, ...]) -> None:
    require(set(map(type, column)) == {int} and min(column) >= 0, "a number out of range")
