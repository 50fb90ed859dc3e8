"""One step of a walk: a symbol in one version of its file, and how it differs from the last."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple

from callgraph.classify import ChangeKind, classify
from callgraph.document import Version
from callgraph.focus import Focus
from callgraph.match import earlier_self, namesake
from callgraph.parser import ParseCrash
from gitmem.history.alignment import Alignment
from gitmem.history.changes import Change, Detail, Lineage
from gitmem.privacy.redact import redact

EDITS = ("signature", "body", "docs")
# A long run such as a key has, or a line that the excerpt may have cut short.
_MAY_HIDE_SECRET = re.compile(r"[A-Za-z0-9+/]{30}|^.{160}")


class Occurrence(NamedTuple):
    """A symbol in one version of one file."""

    path: str
    focus: Focus
    # It left this path together with the rest of the file.
    file_moved: bool = False

    @classmethod
    def of(cls, path: str, version: Version, *, file_moved: bool = False) -> "Occurrence":
        return cls(path, Focus(version, version.document.source), file_moved)

    @property
    def version(self) -> Version:
        """The symbol, perhaps as parsed from another version of the file where it is the same."""
        return self.focus.version

    def exact(self) -> Version:
        """Parse the symbol among its neighbours, in the very version of the file where it stood."""
        try:
            document = self.focus.read(self.focus.source)
        except ParseCrash:
            return self.version
        return namesake(self.version, document) or self.version


def find_occurrence(source: bytes | None, path: str, version: Version) -> Occurrence | None:
    """Find the symbol in another version of its file, if there is one and it can be parsed."""
    if source is None:
        return None
    try:
        other = earlier_self(version, version.document.reread(source))
    except ParseCrash:
        return None
    if other is None:
        return None
    return Occurrence.of(path, other)


class Step:
    """A symbol as one commit left it."""

    def __init__(self, commit: str, time: int) -> None:
        self.commit = commit
        self.time = time
        # None if the commit changed only other parts of the file.
        self.change: Change | None = None
        self.earlier: list[Step] = []
        # All that lies behind this step, when an earlier walk has been here.
        self.known: Lineage | None = None

    @property
    def changes(self) -> list[Change]:
        """Its own change, or all those that an earlier walk found from here back."""
        if self.known:
            return self.known.changes
        if self.change:
            return [self.change]
        return []


@lru_cache(maxsize=16)
def identity(version: Version) -> str:
    """Return a digest that tells a symbol from the others in one version of a file."""
    symbol = version.symbol
    text = f"{symbol.qualified}\0{symbol.overload}\0".encode() + version.text
    return hashlib.sha1(text, usedforsecurity=False).hexdigest()


def code_digest(version: Version) -> str:
    """Return a digest of the name and the code, which layout and comments do not change."""
    code = version.symbol.name.encode() + version.digests.header + version.digests.body
    return hashlib.sha1(code, usedforsecurity=False).hexdigest()[:16]


def compare(commit: str, newer: Occurrence, older: Occurrence, *, ignored: bool) -> Change | None:
    """Return the change between two occurrences, if they differ.

    `ignored` marks a commit that blame is to ignore.
    """
    new = newer.version
    old = older.version
    kinds, detail = _classify_change(newer, older, ignored=ignored)
    if not kinds:
        return None
    return Change(
        commit,
        newer.path,
        new.symbol.qualified,
        kinds,
        old_path=older.path,
        old_name=old.symbol.qualified,
        detail=detail,
        before=code_digest(old),
        after=code_digest(new),
        excerpt=_excerpt(new, old),
    )


def _classify_change(
    newer: Occurrence, older: Occurrence, *, ignored: bool
) -> tuple[list[ChangeKind], Detail]:
    in_same_file = older.path == newer.path
    kinds, annotations_only = classify(older.version, newer.version, other_file=not in_same_file)
    if ignored and kinds:
        kinds = [kind for kind in kinds if kind in ("renamed", "moved")]
        if not kinds:
            return ["format"], "ignored"
    if older.file_moved:
        return kinds, "file"
    if "moved" in kinds and in_same_file and _is_scope_new(newer.version, older.version):
        return kinds, "scope"
    if annotations_only and kinds == ["format"]:
        return kinds, "annotations"
    return kinds, ""


def _is_scope_new(new: Version, old: Version) -> bool:
    """Tell whether the class around the symbol had no such name before."""
    scope = new.symbol.scope
    return bool(scope) and all(symbol.qualified != scope for symbol in old.document.symbols)


def _excerpt(new: Version, old: Version) -> tuple[str, ...]:
    """Return the lines that show a change, without any that is part of a secret.

    A line of a key, or one cut within a token, looks like a secret only in its context.
    """
    if new.text == old.text:
        return ()
    lines = Alignment(new.text, old.text).excerpt(docs=f"{new.docs}\n{old.docs}")
    suspects = [line for line in lines if _MAY_HIDE_SECRET.search(line)]
    if not suspects:
        return lines
    redacted = redact(f"{new.text.decode()}\n{old.text.decode()}")
    # Each line starts with its sign and a space.
    secrets = {line for line in suspects if line[2:] not in redacted}
    return tuple(line for line in lines if line not in secrets)


def has_own_code(merged: Version, sides: list[Version]) -> bool:
    """Tell whether a merge wrote code of its own, rather than choosing among its parents'."""
    tokens = {*merged.header_tokens, *merged.body_tokens}
    for side in sides:
        tokens.difference_update(side.header_tokens, side.body_tokens)
    return bool(tokens)
