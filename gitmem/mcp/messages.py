"""What passes between the server and a worker, as lines of JSON."""

from typing import Any, NamedTuple


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    # The client's name for itself.
    client: str = ""
    # Where the server was told to work; None for its current folder.
    directory: str | None = None
    # Answer with what can be had at once, without the index.
    partial: bool = False


class Reply(NamedTuple):
    text: str
    is_error: bool = False
    # What a partial answer rests on. Empty for a whole one.
    covered: str = ""


# A worker sends [ACTIVITY, words] any number of times, then [REPLY, fields] once. The fields are
# null where there is no partial answer to give. With READY for REPLY, it can take another call.
ACTIVITY, REPLY, READY = "activity", "reply", "ready"
