"""The part that holds the packed commit's history, oldest first.

A row's key is the commit's time and id, and its one field is the JSON that the cache stores.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Annotated, NamedTuple, TypeVar

import msgspec

from gitmem.git.commits import BATCH, Commit, list_commits, read_whole_commits
from gitmem.index.commits import fit_to_store
from gitmem.packs import validation
from gitmem.packs.container import Fields, Rows
from gitmem.packs.source_commit import CUSTOM_MARKER, SourceCommit, matches_any
from gitmem.packs.validation import Array
from gitmem.progress import Progress
from gitmem.store.facts import Delivery, commit_from, commit_value

_TIME_BYTES = 8
_MAX_TIME = 1 << 62
_ANY_MARKER = b"[redacted"

_Item = TypeVar("_Item")


class _PackedCommit(Array):
    parents: list[str]
    author: str
    email: str
    date: str
    time: Annotated[int, msgspec.Meta(ge=0, le=_MAX_TIME)]
    message: str
    # Each with its status, its path, and its old path if that differs.
    files: list[Annotated[list[str], msgspec.Meta(min_length=3, max_length=3)]]


class BuiltCommits(NamedTuple):
    rows: Rows
    read: int
    # How many could not be read because the clone lacks objects.
    unread: int


def oid_of(key: bytes) -> str:
    return key[_TIME_BYTES:].hex()


def commit_in(key: bytes, row: Fields) -> Commit:
    (raw,) = row
    return commit_from(oid_of(key), validation.parse(raw, has_paths=True))


def build(source: SourceCommit, earlier: Rows, progress: Progress) -> BuiltCommits:
    """Make the rows, reading only the commits that `earlier` and the cache lack."""
    keys = _keys_of_history(source) | _keys_beyond_boundary(source, earlier)
    rows: Rows = {}
    to_read: dict[str, bytes] = {}
    for key in sorted(keys, reverse=True):
        if not source.is_mine(key):
            continue
        if key in earlier:
            rows[key] = earlier[key]
        else:
            to_read[oid_of(key)] = key
    cached = source.cached.commits(list(to_read)) if source.cached else {}
    unknown = [oid for oid in to_read if oid not in cached]
    commits = chain(cached.values(), read_whole_commits(source.repository, unknown))
    read = 0
    for batch in _batches(progress.track("commits", commits, len(to_read))):
        read += len(batch)
        for commit in fit_to_store(batch, source.patterns):
            # Newer gits write UTC as Z.
            commit = commit._replace(date=commit.date.replace("Z", "+00:00"))
            if _can_be_packed(commit, source.patterns):
                rows[to_read[commit.oid]] = (validation.dump(commit_value(commit)),)
    readable = to_read.keys() - source.repository.shallow_commits()
    return BuiltCommits(rows, read - len(cached), unread=len(readable) - read)


def _can_be_packed(commit: Commit, patterns: Sequence[str]) -> bool:
    """A commit with a secret path or a broken date is left for each clone to read."""
    if patterns and any(matches_any(patterns, file.path, file.old_path) for file in commit.files):
        return False
    try:
        datetime.fromisoformat(commit.date)
    except ValueError:
        return False
    return 0 <= commit.time < _MAX_TIME


def _keys_of_history(source: SourceCommit) -> set[bytes]:
    words = list_commits(source.repository, "--timestamp", source.commit)
    times = words[::2]
    oids = words[1::2]
    return {
        int(time).to_bytes(_TIME_BYTES) + bytes.fromhex(oid)
        for time, oid in zip(times, oids, strict=True)
    }


def _keys_beyond_boundary(source: SourceCommit, earlier: Rows) -> set[bytes]:
    """Find the earlier pack's commits that are ancestors, but that a shallow clone cannot see."""
    if not (source.is_shallow and earlier):
        return set()
    unvisited = {oid_of(key): key for key in earlier}
    to_visit = []
    for oid in list_commits(source.repository, "--max-parents=0", source.commit):
        to_visit += source.repository.objects.commit(oid).parents
    keys = set()
    while to_visit:
        if key := unvisited.pop(to_visit.pop(), None):
            keys.add(key)
            to_visit += commit_in(key, earlier[key]).parents
    return keys


def load(
    rows: Iterable[tuple[bytes, Fields]], delivery: Delivery, other_patterns: Sequence[str] | None
) -> int:
    """Check the rows and add them to the delivery. Returns how many it took.

    `other_patterns` are this clone's redaction patterns, if the pack was not made with the same.
    """
    for batch in _batches(rows):
        for (key, (raw,)), commit in zip(batch, _check(batch), strict=True):
            if other_patterns is not None:
                texts = commit.author, commit.email, commit.message
                if CUSTOM_MARKER in raw or matches_any(other_patterns, *texts):
                    continue
            delivery.add_commit(key[_TIME_BYTES:], raw, commit.time, commit.files)
    return len(delivery.commits)


def load_older(
    rows: Iterable[tuple[bytes, Fields]], delivery: Delivery, patterns: Sequence[str]
) -> int:
    """Load commits that older rules redacted, as a reading of them from git would store them.

    One that those rules changed is left to that reading: they may have taken too much, or only a
    part of a secret.
    """
    for batch in _batches(rows):
        _check(batch)
        unredacted = [commit_in(key, (raw,)) for key, (raw,) in batch if _ANY_MARKER not in raw]
        for commit in fit_to_store(unredacted, patterns):
            value = commit_value(commit)
            *_, files = value
            raw = validation.dump(value)
            delivery.add_commit(bytes.fromhex(commit.oid), raw, commit.time, files)
    return len(delivery.commits)


def _check(batch: list[tuple[bytes, Fields]]) -> list[_PackedCommit]:
    """Check a batch of rows, and return their commits."""
    values = [validation.parse(raw, has_paths=True) for _, (raw,) in batch]
    commits = validation.convert(list[_PackedCommit], values)
    oids = [oid_of(key) for key, _ in batch]
    texts: list[str] = []
    paths: list[str] = []
    for commit in commits:
        datetime.fromisoformat(commit.date)  # raises if it is no date
        oids += commit.parents
        texts += commit.author, commit.email, commit.message
        for _status, path, old_path in commit.files:
            paths += path, old_path
    validation.require_oids(oids)
    validation.require_paths(paths)
    "".join(texts).encode()  # raises on bytes that are not UTF-8, which only a path may hold
    return commits


def _batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch
