"""Read the fields of a forge's JSON. One of the wrong type raises a `ValueError`."""

import re
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

LINK = re.compile(r"https?://[!-~]+")
_COMMIT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
# GitHub's limit for a comment. GitLab allows a million characters.
_MAX_TEXT = 65_536
# The most that SQLite holds.
MAX_NUMBER = 2**63 - 1


def part(reply: Json, name: str) -> Json:
    """Return a nested object, which is empty if it is null or absent."""
    value = reply.get(name) or {}
    if not isinstance(value, dict):
        raise ValueError(f"{name} is not an object")
    return value


def parts(reply: Json, name: str) -> list[Json]:
    return objects(reply.get(name) or [])


def objects(value: object) -> list[Json]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError("a list of objects was expected")
    return value


def text(reply: Json, name: str) -> str:
    """Return a string, with Unix line ends. It is empty if the field is null or absent."""
    value = reply.get(name) or ""
    if not isinstance(value, str):
        raise ValueError(f"{name} is not text")
    # JSON can hold half of a surrogate pair, which no file or terminal takes.
    return value.replace("\r\n", "\n").encode(errors="replace").decode()


def prose(reply: Json, name: str) -> str:
    """Return what somebody wrote. A very long text is cut after a whole word."""
    value = text(reply, name)
    if len(value) <= _MAX_TEXT:
        return value
    # Half of a secret would not be recognised as one.
    return "".join(value[:_MAX_TEXT].rsplit(maxsplit=1)[:-1])


def number(reply: Json, name: str, *, required: bool = False) -> int:
    """Return a whole number. Unless it is required, it is 0 if null or absent."""
    value = reply.get(name) or 0
    if type(value) is not int or not 0 <= value <= MAX_NUMBER or (required and not value):
        raise ValueError(f"{name} is not a number")
    return value


def moment(reply: Json, name: str) -> int:
    """Return a date as Unix seconds, or 0 if it is null or absent."""
    value = text(reply, name)
    if not value:
        return 0
    return int(datetime.fromisoformat(value).timestamp())


def iso_time(seconds: float) -> str:
    """Write Unix seconds as a forge does."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def commit_id(reply: Json, name: str) -> str:
    """Return a commit's full id, or "". Nothing else may reach git's command line."""
    value = text(reply, name)
    if not _COMMIT_ID.fullmatch(value):
        return ""
    return value


def link(reply: Json, name: str) -> str:
    """Return a web address, or "" if the field holds anything else, such as a script."""
    value = text(reply, name)
    if not LINK.fullmatch(value):
        return ""
    return value
