"""A typed query for memories, and the SQL that it stands for.

    Query(status=LIVE, kinds=["lesson"], anchor_paths=["src/pay.py"])

`MemoryStore` and `MemoryReader` answer it. Only this module and `catalog` know the tables.
"""

import enum
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gitmem.git.process import encode
from gitmem.memory.model import COPY, QA, SAVED_SOURCES, SHARED, Status
from gitmem.store.digest import to_json

# A longer list is passed as one JSON parameter, since SQLite limits their number.
_MAX_PARAMETERS = 200


class Order(enum.Enum):
    """The orders in which memories can be asked for. Each value is an ORDER BY clause."""

    NEWEST_FIRST = "time DESC, number DESC"
    OLDEST_FIRST = "time, number"
    # The same in every clone.
    BY_DATE_AND_ID = "time, id"
    BY_ID = "id, number"
    BY_PATH = "folder, base"
    AS_CATALOGUED = "number"
    COPIES_LAST = f"status = '{COPY}', number"
    SHARED_FIRST = f"scope != '{SHARED}', number"
    PINNED_FIRST = "pinned DESC, time DESC, number"
    NOTES_FIRST = f"kind = '{QA}', time DESC, number"
    # Pinned ones, then what somebody wrote or said, and notes before logs.
    MOST_USEFUL_FIRST = (
        f"pinned DESC, source IN {SAVED_SOURCES}, kind = '{QA}', time DESC, number DESC"
    )


class Position(NamedTuple):
    """A file's place in time. Its number in the catalog breaks ties."""

    time: float
    number: int


class Earliest(NamedTuple):
    """The oldest few memories that a query matches."""

    query: "Query"
    limit: int


class Query(NamedTuple):
    """Conditions on a memory file, all of which must hold. `Query()` matches every file.

    None sets no condition. An empty collection of allowed values matches nothing.
    """

    status: Status | None = None
    ids: Collection[str] | None = None
    kinds: Collection[str] | None = None
    scopes: Collection[str] | None = None
    sources: Collection[str] | None = None
    # In lower case.
    agent: str | None = None
    conversation: str | None = None
    # It has every one of these.
    tags: Sequence[str] = ()
    id_prefix: str | None = None
    # The last part of its file's path.
    file_name: bytes | None = None
    # The digest of `Memory.wording`.
    wording: str | None = None
    # It is a confirmation of the memory with this id.
    confirms: str | None = None

    is_pinned: bool | None = None
    # Its file is malformed, or has a newer format.
    has_problems: bool | None = None
    has_expiry: bool | None = None
    has_date: bool | None = None
    has_anchors: bool | None = None
    has_fingerprints: bool | None = None
    has_predecessors: bool | None = None

    # Seconds since 1970. `since` and `until` include the moment itself.
    since: float | None = None
    until: float | None = None
    after: float | None = None
    before: float | None = None
    unexpired_at: float | None = None
    newer_than: Position | None = None
    older_than: Position | None = None

    # The conditions on anchors must all hold for one and the same anchor.
    anchor_paths: Collection[str] | None = None
    anchor_symbol: str | None = None
    # The folder itself, or anything in it. It has no slash at its end.
    anchor_folder: str | None = None
    # A coarse filter: it ignores case, and takes `_` for any character.
    anchor_symbol_endings: Collection[str] | None = None

    # Its row changed after this generation of the catalog.
    changed_after: int | None = None
    # The numbers of files in one catalog.
    numbers: Collection[int] | None = None
    # Of those that this other query matches, it is the first of its conversation.
    opens_conversation: "Query | None" = None
    among: Earliest | None = None

    all_of: "Sequence[Query]" = ()
    any_of: "Sequence[Query] | None" = None
    none_of: "Sequence[Query]" = ()


class Condition(NamedTuple):
    """A piece of SQL that is true or false, and the values of its parameters."""

    sql: str
    values: Sequence[object] = ()


def to_sql(query: Query) -> Condition:
    """Translate a query into a condition on the catalog's table `files`."""
    conditions = [
        *_value_conditions(query),
        *_flag_conditions(query),
        *_time_conditions(query),
        *_nested_conditions(query),
    ]
    if on_anchor := list(_anchor_conditions(query)):
        anchor = _join("AND", on_anchor)
        conditions.append(_number_in(f"anchors WHERE {anchor.sql}", anchor.values))
    if not conditions:
        return Condition("1")
    return _join("AND", conditions)


def one_of(column: str, allowed: Collection[object]) -> Condition:
    """Build the condition that a column of texts or numbers holds one of these values."""
    if len(allowed) > _MAX_PARAMETERS:
        return Condition(f"{column} IN (SELECT value FROM json_each(?))", [to_json(list(allowed))])
    return _in_list(column, [_bindable(value) for value in allowed])


def _in_list(column: str, values: Sequence[object]) -> Condition:
    marks = ", ".join(["?"] * len(values))
    return Condition(f"{column} IN ({marks})", values)


def _bindable(value: object) -> object:
    """Replace the lone surrogates of a text, which SQLite refuses. No stored text has any."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return value


def _join(operator: str, conditions: Sequence[Condition]) -> Condition:
    sql = f" {operator} ".join(f"({condition.sql})" for condition in conditions)
    values = [value for condition in conditions for value in condition.values]
    return Condition(sql, values)


def _any(conditions: Sequence[Condition]) -> Condition:
    if not conditions:
        return Condition("0")
    return _join("OR", conditions)


def _number_in(rows: str, values: Sequence[object]) -> Condition:
    return Condition(f"number IN (SELECT number FROM {rows})", values)


def _value_conditions(query: Query) -> Iterator[Condition]:
    wanted_values = {
        "status": query.status,
        "agent": query.agent,
        "conversation": query.conversation,
        "base": query.file_name,
        "wording": query.wording,
        "confirms": query.confirms,
    }
    for column, wanted in wanted_values.items():
        if wanted is not None:
            yield Condition(f"{column} = ?", [_bindable(wanted)])
    allowed_values: dict[str, Collection[object] | None] = {
        "id": query.ids,
        "kind": query.kinds,
        "scope": query.scopes,
        "source": query.sources,
        "number": query.numbers,
    }
    for column, allowed in allowed_values.items():
        if allowed is not None:
            yield one_of(column, allowed)
    for tag in query.tags:
        has_tag = "EXISTS (SELECT 1 FROM tags WHERE number = files.number AND tag = ?)"
        yield Condition(has_tag, [_bindable(tag)])
    if query.id_prefix is not None:
        yield Condition("id >= ? AND id < ?", [query.id_prefix, f"{query.id_prefix}~"])
    if query.changed_after is not None:
        yield Condition("changed > ?", [query.changed_after])


def _flag_conditions(query: Query) -> Iterator[Condition]:
    flags = {
        "pinned": query.is_pinned,
        "troubled": query.has_problems,
        "expires != 0": query.has_expiry,
        "time != 0": query.has_date,
        "number IN (SELECT number FROM anchors)": query.has_anchors,
        "number IN (SELECT number FROM anchors WHERE hash != '')": query.has_fingerprints,
        "number IN (SELECT number FROM links)": query.has_predecessors,
    }
    for sql, wanted in flags.items():
        if wanted:
            yield Condition(sql)
        elif wanted is not None:
            yield Condition(f"NOT ({sql})")


def _time_conditions(query: Query) -> Iterator[Condition]:
    moments = {
        "time >= ?": query.since,
        "time <= ?": query.until,
        "time > ?": query.after,
        "time < ?": query.before,
        "expires = 0 OR expires > ?": query.unexpired_at,
    }
    for sql, moment in moments.items():
        if moment is not None:
            yield Condition(sql, [moment])
    if query.newer_than is not None:
        yield Condition("(time, number) > (?, ?)", query.newer_than)
    if query.older_than is not None:
        yield Condition("(time, number) < (?, ?)", query.older_than)


def _anchor_conditions(query: Query) -> Iterator[Condition]:
    """Yield conditions on the table `anchors`, which holds paths and symbols as bytes."""
    if query.anchor_paths is not None:
        yield _in_list("path", [encode(path) for path in query.anchor_paths])
    if query.anchor_symbol is not None:
        yield Condition("symbol = ?", [encode(query.anchor_symbol)])
    if query.anchor_folder is not None:
        folder = encode(query.anchor_folder)
        # "0" is the character after the slash.
        bounds = [folder, folder + b"/", folder + b"0"]
        yield Condition("path = ? OR (path >= ? AND path < ?)", bounds)
    if query.anchor_symbol_endings is not None:
        ends_with = "CAST(symbol AS TEXT) LIKE ?"
        yield _any([Condition(ends_with, [f"%{end}"]) for end in query.anchor_symbol_endings])


def _nested_conditions(query: Query) -> Iterator[Condition]:
    yield from map(to_sql, query.all_of)
    if query.any_of is not None:
        yield _any([to_sql(alternative) for alternative in query.any_of])
    for unwanted in map(to_sql, query.none_of):
        yield Condition(f"NOT ({unwanted.sql})", unwanted.values)
    if query.opens_conversation is not None:
        turns = to_sql(query.opens_conversation)
        # A memory of no conversation is a conversation of its own.
        openings = (
            f"(SELECT number, min(time) FROM files WHERE {turns.sql}"
            " GROUP BY coalesce(nullif(conversation, ''), id))"
        )
        yield _number_in(openings, turns.values)
    if query.among is not None:
        inner = to_sql(query.among.query)
        earliest = f"files WHERE {inner.sql} ORDER BY time LIMIT ?"
        yield _number_in(earliest, [*inner.values, query.among.limit])
