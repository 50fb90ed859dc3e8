"""Lineages as a pack holds them.

A pack tells where each line of an excerpt stands, not what it says. The line may have been removed
because it held a secret, and a pack outlives a rewrite of history. A place is `SIGN PARENT OFFSET
LENGTH`: bytes of the file as the commit left it if PARENT is 0, and otherwise as that parent
had it.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from gitmem.git.objects import Objects
from gitmem.history.changes import Change, Lineage
from gitmem.history.lines.trail import Trail

PLACE = re.compile(r"([-+]) ([0-9]{1,4}) ([0-9]{1,10}) ([0-9]{1,4})")


def encode_excerpts(lineage: Lineage, objects: Objects) -> Lineage:
    """Replace each line of the excerpts by its place."""
    changes = [change._replace(excerpt=_places_of(change, objects)) for change in lineage.changes]
    return lineage._replace(changes=changes)


def decode_excerpts(lineage: Lineage, objects: Objects) -> Lineage:
    """Replace each place by its text, which is not yet redacted."""
    read = cache(objects.text)
    changes = []
    for change in lineage.changes:
        excerpt = _text_at(change.excerpt, _versions_of(change, objects), read)
        changes.append(change._replace(excerpt=excerpt))
    return lineage._replace(changes=changes)


def _places_of(change: Change, objects: Objects) -> tuple[str, ...]:
    versions = _versions_of(change, objects)
    places = []
    for line in change.excerpt:
        sign = line[0]
        text = line[2:].encode()
        if sign == "+":
            parents = range(1)
        else:
            parents = range(1, len(versions))
        for parent in parents:
            offset = (objects.text(versions[parent]) or b"").find(text)
            if offset >= 0:
                places.append(f"{sign} {parent} {offset} {len(text)}")
                break
    return tuple(places)


def _text_at(
    places: tuple[str, ...], versions: list[str], read: Callable[[str], bytes | None]
) -> tuple[str, ...]:
    lines = []
    for place in places:
        sign, *numbers = place.split()
        parent, offset, length = map(int, numbers)
        source = None
        if parent < len(versions):
            source = read(versions[parent])
        if source is None:
            # A partial clone lacks it. Half an excerpt would tell of a mere removal or addition.
            return ()
        text = source[offset : offset + length].decode(errors="replace")
        lines.append(f"{sign} {text}")
    return tuple(lines)


def _versions_of(change: Change, objects: Objects) -> list[str]:
    """Name the file after the change, and then before it in each parent."""
    if not change.excerpt:
        return []
    versions = [f"{change.commit}:{change.path}"]
    for parent in objects.commit(change.commit).parents:
        versions.append(f"{parent}:{change.old_path or change.path}")
    return versions


class FileLineages(NamedTuple):
    """The lineages of a file's symbols and its lines' trails, with each id and path held once."""

    # The last commit that changed the file, which is where a walk meets them.
    commit: str
    # A digest of the commits that blame ignored.
    ignored: str
    commits: list[str]
    paths: list[str]
    # By identity: the changes, with indexes for commits and paths.
    symbols: dict[str, Any]
    # Each line's index and its touches, likewise.
    trails: list[Any]

    @classmethod
    def gather(
        cls, commit: str, ignored: str, lineages: Mapping[str, Lineage], trails: Mapping[int, Trail]
    ) -> "FileLineages":
        commits = _Indexes()
        paths = _Indexes()
        symbols = {}
        for identity, lineage in lineages.items():
            symbols[identity] = [
                [commits[oid], paths[path], name, kinds, paths[old_path], *rest]
                for oid, path, name, kinds, old_path, *rest in lineage.changes
            ]
        lines = []
        for index, trail in sorted(trails.items()):
            touches = [
                [commits[oid], kind, paths[path], line, commits[old_oid], paths[old_path], *rest]
                for oid, kind, path, line, old_oid, old_path, *rest in trail.touches
            ]
            lines.append([index, touches])
        return cls(commit, ignored, list(commits), list(paths), symbols, lines)

    def of(self, identity: str) -> Lineage | None:
        if identity not in self.symbols:
            return None
        changes = [
            [self.commits[oid], self.paths[path], name, kinds, self.paths[old_path], *rest]
            for oid, path, name, kinds, old_path, *rest in self.symbols[identity]
        ]
        return Lineage.from_json([changes, []])

    def line_trails(self) -> dict[int, Trail]:
        commits = self.commits
        paths = self.paths
        trails = {}
        for index, rows in self.trails:
            touches = [
                [commits[oid], kind, paths[path], line, commits[old_oid], paths[old_path], *rest]
                for oid, kind, path, line, old_oid, old_path, *rest in rows
            ]
            trails[index] = Trail.from_json([touches, None])
        return trails


class _Indexes(dict[str, int]):
    """Numbers each text as it is first looked up."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]
