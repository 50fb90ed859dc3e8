"""Pair each revert with the change that it undid."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.history.changes import Change

_REVERTS = re.compile(r"\brevert(?:s|ed|ing)?(?:\s+(?:commit|of))?:?\s+([0-9a-f]{7,64})\b", re.I)
_REVERTED_SUBJECT = re.compile(r'Revert:? "(.+)"')
_UNDOING = re.compile(
    r"\b(?:revert|undo|undid|roll(?:ed|ing)? ?back|back(?:ed|ing)? ?out|restor)", re.I
)


class Revert(NamedTuple):
    attempt: str
    revert: str
    # The message says that it is one. Otherwise only the code shows it.
    declared: bool


def find_reverts(
    changes: Sequence[Change], commits: Mapping[str, Commit], merges: Mapping[str, str]
) -> list[Revert]:
    """`changes` are newest first. `merges` gives the merge that brought each commit in."""
    real = [change for change in changes if not change.cosmetic and change.commit in commits]
    found = []
    for position, change in enumerate(real):
        commit, older = commits[change.commit], real[position + 1 :]
        named = [c for c in older if _names(commit, commits[c.commit], merges.get(c.commit, ""))]
        undone = [
            other
            for other in older
            if (other.before, other.after) == (change.after, change.before)
            and change.before != change.after
        ]
        declared = bool(named) or _UNDOING.search(commit.message) is not None
        found += [Revert(other.commit, change.commit, declared) for other in (named or undone)[:1]]
    return found


def _names(revert: Commit, other: Commit, other_merge: str) -> bool:
    subject = _REVERTED_SUBJECT.match(revert.subject)
    if subject and subject[1] == other.subject:
        return True
    prefixes = tuple(_REVERTS.findall(revert.message))
    return other.oid.startswith(prefixes) or other_merge.startswith(prefixes)
