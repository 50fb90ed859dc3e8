"""The JSON of `search` and `show`. docs/reference/api.md describes each field."""

from typing import Any, TypedDict

from gitmem.history.report import NoteReport
from gitmem.memory.reports import MemoryDetail, MemoryReport, Saved
from gitmem.store.records import Record, RecordKind


class Located(TypedDict):
    id: str
    kind: RecordKind
    title: str
    path: str | None
    start_line: int | None
    end_line: int | None
    symbol: str | None
    commit: str | None
    author: str | None
    date: str | None
    # A discussion's address on the forge.
    url: str | None


class Explanation(TypedDict):
    # The score is the sum of the points, times each factor.
    points: dict[str, float]
    factors: dict[str, float]
    terms: list[str]
    coverage: float
    similarity: float | None
    # The matching commits that changed its file.
    commits: list[str]


class Reading(TypedDict):
    form: str
    intent: str | None
    terms: list[str]
    absent: list[str]
    files: list[str]


class Result(Located):
    snippet: str
    line: int | None
    score: float
    source: str
    matched_by: list[str]
    explanation: Explanation | None
    memory: MemoryReport | None
    # For the top hit of a who-calls question. See gitmem/graph/report.py.
    callers: Any
    # Where it was found, in a search of all repositories.
    project: str | None
    root: str | None


class LeftOut(TypedDict):
    root: str
    reason: str


class SearchReport(TypedDict):
    confidence: str
    results: list[Result]
    # How many other records hold a word of the query.
    more: int
    saved: Saved | None
    # "hybrid" if vectors took part, or else "keywords".
    mode: str
    # How the query was understood, if an explanation was asked for.
    reading: Reading | None
    # The repositories that a search of them all could not search.
    left_out: list[LeftOut]
    # No record holds what the query quotes, so the results only share words with it.
    lacks_phrase: bool


class FileAnchor(TypedDict):
    status: str
    path: str
    old_path: str | None
    # Its hunks, as `git show` prints them.
    diff: str
    # Why they are missing or cut short, if they are.
    left_out: str | None


class Post(TypedDict):
    """A description or a comment."""

    id: str
    author: str
    role: str
    date: str
    url: str
    is_reply: bool
    # The file and the line that a review comment is on, as they were reviewed.
    path: str | None
    code: str | None
    text: str


class DiscussionDetail(TypedDict):
    id: str
    label: str
    kind: str
    state: str
    closes: list[str]
    # All of them, or the thread of the comment that was asked for. Empty if `text` is None.
    posts: list[Post]


class Shown(Located):
    # None if it is `unchanged`, or if its neighbours were asked for.
    text: str | None
    text_line: int | None
    files: list[FileAnchor]
    # Those on a commit.
    notes: list[NoteReport]
    memory: MemoryDetail | None
    discussion: DiscussionDetail | None
    # It changes with the text, and with a memory's status and state.
    hash: str
    unchanged: bool
    # Its neighbours, nearest first, if they were asked for. A memory has them in `memory`.
    before: list[Located] | None
    after: list[Located] | None


def location_of(record: Record) -> Located:
    return Located(
        id=record.id,
        kind=record.kind,
        title=record.title,
        path=record.path,
        start_line=record.start_line,
        end_line=record.end_line,
        symbol=record.symbol,
        commit=record.commit,
        author=record.author,
        date=record.date,
        url=record.url,
    )
