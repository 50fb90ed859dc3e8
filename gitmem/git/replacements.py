"""Read grafts and replace refs, by which the user's `git log` differs from the commits."""

import hashlib
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from gitmem.git.process import Git, decode, encode
from gitmem.git.stamps import Stamp, stamp_of

_USUAL_BASE = "refs/replace/"


class Replacements(NamedTuple):
    # For an object of any type, the one that git reads in its place.
    replaced: Mapping[str, str]
    # The commits that take their parents from `info/grafts`.
    grafted: frozenset[str]
    # It changes whenever they do, and is empty if there are none. It is part of the cache's name.
    fingerprint: str


NO_REPLACEMENTS = Replacements({}, frozenset(), "")


class _Source(NamedTuple):
    """All that the replacements depend on, as far as it can be told without starting git."""

    git_dir: str
    common_dir: str
    # Where the replace refs are. None if the environment turns them off.
    base: str | None
    stamps: tuple[Stamp, ...]


def read_replacements(git_dir: str, common_dir: str) -> Replacements:
    """Return the replacements that hold now. If there are none, only reftable costs a process."""
    base = os.environ.get("GIT_REPLACE_REF_BASE", _USUAL_BASE)
    names = (base, "packed-refs", "reftable/tables.list", "info/grafts", "config")
    stamps = tuple(stamp_of(os.path.join(common_dir, name)) for name in names)
    if "GIT_NO_REPLACE_OBJECTS" in os.environ:
        return _read(_Source(git_dir, common_dir, None, stamps))
    return _read(_Source(git_dir, common_dir, base, stamps))


@lru_cache(maxsize=16)
def _read(source: _Source) -> Replacements:
    refs = _replace_refs(source)
    # Neither the setting nor the variable turns this file off.
    grafts = decode(_contents(os.path.join(source.common_dir, "info", "grafts"))).lower()
    rows = [line.strip() for line in grafts.splitlines() if line[:1].isalnum()]
    if not (refs or rows):
        return NO_REPLACEMENTS
    description = "\n".join([*refs, "", *rows])
    return Replacements(
        replaced=dict(ref.split(" ") for ref in refs),
        grafted=frozenset(row.split()[0] for row in rows),
        fingerprint=hashlib.sha256(encode(description)).hexdigest()[:12],
    )


def _replace_refs(source: _Source) -> list[str]:
    """Return "OLD NEW" for each replace ref that git heeds."""
    if source.base is None or not _may_have_refs(source.common_dir, source.base):
        return []
    git = Git(source.common_dir, {"GIT_DIR": source.git_dir}).with_replace_refs(True)
    layout = "--format=%(refname:lstrip=-1) %(objectname)"
    refs = decode(git.run("for-each-ref", layout, source.base)).splitlines()
    if not refs:
        return []
    setting = git.run("config", "--bool", "core.useReplaceRefs", accept=(0, 1))
    if setting.strip() == b"false":
        return []
    return refs


def _may_have_refs(common_dir: str, base: str) -> bool:
    """Look on disk for refs under `base`, which spares most repositories a process."""
    if os.path.isdir(os.path.join(common_dir, "reftable")):
        return True
    if any(files for _, _, files in os.walk(os.path.join(common_dir, base))):
        return True
    return encode(f" {base}") in _contents(os.path.join(common_dir, "packed-refs"))


def _contents(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""
