"""What passes between the server and a worker, as JSON. Lines count from 1."""

from typing import Any, NamedTuple, TypedDict


class Call(NamedTuple):
    # A function of `answers` or `actions`, which takes the file and then the arguments.
    function: str
    arguments: list[Any]
    root: str
    path: str
    # The texts of all the worktree's open files, by path.
    texts: dict[str, str]


class Reply(NamedTuple):
    value: Any
    # Why there is no value, if it failed.
    error: str
    # What the command line would print on stderr.
    notes: list[str]


class Gist(NamedTuple):
    """The short hover of some lines."""

    lines: list[int]
    text: str


class Finding(TypedDict):
    """A diagnostic."""

    # Runs of lines, each as its first and last.
    lines: list[list[int]]
    urgency: str
    message: str
    # The commit or memory that it cites, and where that can be opened.
    id: str
    address: str | None
    is_stale: bool
