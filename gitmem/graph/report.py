"""The call graph's answers, as JSON has them. docs/reference/api.md describes each field."""

from typing import TypedDict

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


class CallersReport(TypedDict):
    symbol: Subject
    callers: list[CallSite]
    references: list[CallSite]
    related: list[Relative]
    library_bases: list[str]
    mentions: list[Mention]
    # Lines that name it in files whose calls could not be read.
    unread: list[Mention]
    # Its language is a light one, whose calls are found by scope and name alone.
    by_name_alone: bool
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
