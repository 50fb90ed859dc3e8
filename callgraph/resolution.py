"""What resolving a file yields: its calls, and how its types and methods relate to others."""

import hashlib
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Final, Literal, NamedTuple

# How surely a call reaches its target.
Certainty = Literal["resolved", "possible", "reference"]
RESOLVED: Final = "resolved"
POSSIBLE: Final = "possible"
REFERENCE: Final = "reference"  # the function is passed on, not called

# Where a call without a target may lead.
ANY_UNIT = "name"  # to any unit of its name
NO_MEMBER = "bare name"  # only to one that is not a member of a type
SUBTYPES = "subtype"  # only to a member of a subtype of its receiver, or of a type that is not ours

# How a possible call reaches its target at one remove.
WRAPPER = "wrapper"
QUEUED = "queued"
CONVENTION = "convention"

RelationKind = Literal["inherits", "overrides", "implements", "adopted"]
INHERITS: Final = "inherits"
OVERRIDES: Final = "overrides"
IMPLEMENTS: Final = "implements"
ADOPTED: Final = "adopted"  # a trait that is implemented for a type that is not ours

NO_UNIT = 0
_SYNONYMS = {"exception": "error", "dict": "map", "mapping": "map", "sequence": "list"}


@lru_cache(maxsize=1 << 15)
def unit_id(path: str, key: str | None) -> int:
    """Compute a unit's id, which is the same for as long as it keeps its file and its name."""
    if key is None:
        return NO_UNIT
    text = f"{path}\0{key}".encode(errors="surrogateescape")
    digest = hashlib.blake2b(text, digest_size=7).digest()
    return int.from_bytes(digest) + 1


@lru_cache(maxsize=1 << 12)
def library_id(name: str) -> int:
    """Compute an id that stands for a library's type where one of our units could.

    A library's hierarchy is not read, but it shows in the names: a `StreamHandler` is a `Handler`.
    """
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    if not words:
        return NO_UNIT
    last_word = words[-1].lower()
    return unit_id("", _SYNONYMS.get(last_word, last_word))


class Outcome(NamedTuple):
    """One place that a site may lead to."""

    # Set if `target` is not: the name to match.
    name: str | None
    target: int
    certainty: Certainty
    # How the target was found; without one, where the call may lead.
    via: str
    # The type that the method was sought in, or the class that is constructed.
    receiver: int = NO_UNIT
    # A subtype's method may run in the target's place.
    dispatches: bool = False
    # How many it passes, if a target must take just so many.
    arguments: int = -1


# The caller, the line and the outcome. A plain tuple, since there may be millions.
Call = tuple[int, int, Outcome]


class Relation(NamedTuple):
    """Says that `unit` inherits from, overrides or implements `other`."""

    unit: int
    kind: RelationKind
    other: int
    # The name of `other`, if it is not ours.
    outside: str = ""


class Membership(NamedTuple):
    """The type that a unit belongs to, which another file may define."""

    owner: int
    flags: int = 0


class Resolution(NamedTuple):
    """All that resolving one file yields."""

    calls: list[Call]
    relations: list[Relation]
    # By the key of the unit.
    memberships: dict[str, Membership]
    # All that it depends on, from `resolve.project.codes`.
    needs: Collection[int]
