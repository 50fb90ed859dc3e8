"""The call graph's answers, as JSON has them. docs/reference/api.md describes each field."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from callgraph.resolution import Certainty


class Subject(TypedDict):
    name: str
    path: str
    start_line: int
    end_line: int
    kind: str


class Place(TypedDict):
    symbol: str
    path: str
    line: int


class Caller(Place):
    certainty: Certainty
    via: str
    test: bool


class CallSite(Caller):
    text: str


class Callee(CallSite):
    definition: Place


class Relative(Place):
    relation: str


class Mention(TypedDict):
    path: str
    line: int
    text: str


class NamedIn(TypedDict):
    """Lines of one file that hold a symbol's name, and that the answer has no call on."""

    symbol: str
    path: str
    lines: list[int]
    # False for what is only counted on a screen, such as imports, comments and namesakes.
    may_use: bool


class Uses(NamedTuple):
    """What `why` tells of the code that uses a symbol."""

    # None if finding them would take long, or could miss some.
    callers: list[Caller] | None
    references: Sequence[Caller] = ()
    named_in: Sequence[NamedIn] = ()


class CallersReport(TypedDict):
    symbol: Subject
    callers: list[CallSite]
    references: list[CallSite]
    related: list[Relative]
    library_bases: list[str]
    # Its class derives from something that the graph could not find, and so from a library.
    unknown_base: bool
    # The decorators and annotations, its own and its class's, by which a framework may find it.
    decorators: list[str]
    mentions: list[Mention]
    # Lines that name it in files whose calls could not be read.
    unread: list[Mention]
    # Its language is a light one, whose calls are found by scope and name alone.
    by_name_alone: bool
    named_in: list[NamedIn]
    # Why the graph lacks the symbol, so that only its name was looked for.
    not_followed: str | None
    see_also: list[str]


class CalleesReport(TypedDict):
    symbol: Subject
    callees: list[Callee]
    references: list[Callee]
    see_also: list[str]


class GraphNode(Place):
    id: str
    kind: str
    test: bool
    distance: int | None
    certainty: Certainty


class GraphEdge(TypedDict):
    caller: str
    callee: str
    certainty: Certainty
    via: str
    lines: list[int]


class GraphReport(TypedDict):
    roots: list[str]
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    # Files whose calls could not be read, and so are missing here.
    unread_files: list[str]


class PathReport(GraphReport):
    reverse: bool


class Hub(TypedDict):
    id: str
    callers: int
    files: int
    tests: int


class HubsReport(GraphReport):
    hubs: list[Hub]


class Removal(TypedDict):
    symbol: str
    path: str
    still_named_by: list[Place]


class ImpactReport(GraphReport):
    tests: list[str]
    removed: list[Removal]
    other_files: list[str]
    named_in: list[NamedIn]
