"""What resolving a file yields: its calls, and how its types and methods relate to others."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

# How surely a call reaches its target.
RESOLVED, POSSIBLE, REFERENCE = "resolved", "possible", "reference"

# Where a call without a target may lead: to any unit of its name; only to one that is not a
# member; or only to a member of a subtype of its receiver, or of a type that is not ours.
ANY_UNIT, NO_MEMBER, SUBTYPES = "name", "bare name", "subtype"

INHERITS, OVERRIDES, IMPLEMENTS = "inherits", "overrides", "implements"
# A type and an ancestor beyond its direct bases.
DESCENDS = "descends"
# A trait that is implemented for a type that is not ours.
ADOPTED = "adopted"
NO_UNIT = 0
_SAME_KIND = {"exception": "error", "dict": "map", "mapping": "map", "sequence": "list"}


@lru_cache(maxsize=1 << 15)
def unit_id(path: str, key: str | None) -> int:
    """The same for as long as a unit keeps its file and its name."""
    if key is None:
        return NO_UNIT
    text = f"{path}\0{key}".encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(text, digest_size=7).digest()) + 1


@lru_cache(maxsize=1 << 12)
def library_id(name: str) -> int:
    """Stands for a library's type where one of our units could.

    A library's hierarchy is not read, but it shows in the names: a `StreamHandler` is a `Handler`.
    """
    last = "".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[-1:]).lower()
    return unit_id("", _SAME_KIND.get(last, last)) if last else NO_UNIT


class Outcome(NamedTuple):
    """One place that a site may lead to."""

    # Set if `target` is not: the name to match.
    name: str | None
    target: int
    certainty: str
    # How the target was found; without one, where the call may lead.
    via: str
    # The type that the method was sought in, or the class that is constructed.
    receiver: int = NO_UNIT
    # A subtype's method may run in the target's place.
    dispatches: bool = False
    arguments: int = -1


# The caller, the line and the outcome. A plain tuple, since there may be millions.
Call = tuple[int, int, Outcome]


class Relation(NamedTuple):
    unit: int
    kind: str
    other: int
    # The name of `other`, if it is not ours.
    outside: str = ""


class Membership(NamedTuple):
    """The type that a unit belongs to, which another file may define."""

    owner: int
    flags: int = 0


class Resolution(NamedTuple):
    calls: list[Call]
    relations: list[Relation]
    memberships: dict[str, Membership]
    # The codes of all that it depends on.
    needs: set[int]
