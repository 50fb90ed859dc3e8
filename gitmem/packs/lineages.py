"""The part that holds the lineage of every symbol and the trail of every line, a row for each file.

A file is traced afresh whenever a commit changed it, since a pack must not depend on its base.
"""

import contextlib
import marshal
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import IO, Annotated, Literal, NamedTuple, cast

import msgspec

from callgraph.classify import ChangeKind
from callgraph.pipes import receive, send
from gitmem.errors import GitmemError
from gitmem.git.commits import list_commits
from gitmem.git.process import GitFailed, decode, stop
from gitmem.git.repository import Repository
from gitmem.history.changes import Change, Lineage
from gitmem.history.lineage import PACKED_LINEAGES, ignored_commits
from gitmem.history.lines.trail import FROM_NEIGHBOUR, TouchKind, Trail
from gitmem.history.packed import PLACE, FileLineages
from gitmem.index.skips import CREDENTIAL, IGNORE_FILE, skipped_by_path
from gitmem.log import tolerate
from gitmem.packs import validation
from gitmem.packs.container import Fields, Rows
from gitmem.packs.parses import Parse
from gitmem.packs.source_commit import SourceCommit, matches_any
from gitmem.packs.tracing import Job, TracedFile
from gitmem.packs.validation import Array, Count, require, require_indexes
from gitmem.privacy.redact import redactions
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.facts import Delivery

_MAX_WORKERS = 8

_Detail = Literal[
    "", "annotations", "ignored", "file", "scope", "extracted", "copied", "removed", "restored"
]
_Weight = Annotated[float, msgspec.Meta(ge=0, lt=1e6)]


class _Row(NamedTuple):
    # The last commit that changed the file.
    commit: bytes
    # A digest of the settings that it was traced with.
    rules: bytes
    # JSON: a `FileLineages`.
    lineages: bytes


class _PackedChange(Array):
    """A `Change`, with indexes for its commit and paths, and places for its excerpt."""

    commit: Count
    path: Count
    name: str
    kinds: Annotated[list[ChangeKind], msgspec.Meta(min_length=1)]
    old_path: Count
    old_name: str
    detail: _Detail
    before: str
    after: str
    excerpt: list[str]
    inherited: bool


class _PackedTouch(Array):
    """A `Touch`, with indexes for its commits and paths."""

    commit: Count
    kind: TouchKind
    path: Count
    line: Count
    old_commit: Count
    old_path: Count
    old_line: Count
    is_moved: bool
    origins: list[Annotated[int, msgspec.Meta(ge=FROM_NEIGHBOUR, lt=1 << 31)]]
    gone: list[Count]
    dropped: _Weight
    focus: _Weight


class _PackedFile(Array):
    """A `FileLineages`."""

    commit: str
    ignored: str
    commits: list[str]
    paths: list[str]
    symbols: dict[str, list[_PackedChange]]
    trails: list[tuple[Count, list[_PackedTouch]]]


def build(
    source: SourceCommit, parses: Rows, earlier: Rows, base_commit: str | None, progress: Progress
) -> tuple[Rows, int]:
    """Make the rows, reusing `earlier` ones. Also returns how many files it traced."""
    ignored = sorted(ignored_commits(source.snapshot))
    rules = digest(ignored, source.snapshot.text(IGNORE_FILE), source.never_embedded).encode()
    files = {key: Parse._make(parses[key]) for key in source.own_files}
    files = {key: file for key, file in files.items() if file.has_symbols}
    # Each of these still holds, unless a commit has changed its file since.
    reusable = {key: _Row._make(row) for key, row in earlier.items() if key in files}
    reusable = {key: row for key, row in reusable.items() if row.rules == rules}
    rows: Rows = {}
    if reusable and base_commit:
        changed = _paths_changed_since(source, base_commit)
        if changed is not None:
            rows = {key: row for key, row in reusable.items() if key not in changed}
    if source.is_shallow or source.is_partial:
        return rows, 0  # a trace would take the oldest commit here for a symbol's start

    def trace(key: bytes) -> tuple[str, TracedFile | None]:
        """Return the file's last commit, and its lineages unless the earlier row still holds."""
        path = decode(key)
        last = "".join(list_commits(source.repository, "-1", source.commit, paths=[path]))
        if key in reusable and reusable[key].commit.hex() == last:
            return last, None
        file = files[key]
        return last, workers.trace(
            Job(path, last, file.language.decode(), file.facts, source.commit)
        )

    # The largest come first, so that no worker is left with one at the end.
    waiting = sorted(files.keys() - rows.keys(), key=lambda key: (-len(files[key].facts), key))
    privacy = _PrivacyFilter(source)
    traced_count = 0
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS))
    workers = _TracerPool(source.repository, ignored)
    try:
        results = progress.track("lineage", threads.map(trace, waiting), len(waiting))
        for key, (last, traced) in zip(waiting, results, strict=True):
            if traced is None:
                rows[key] = reusable[key]
                continue
            traced_count += 1
            lineages = FileLineages.gather(
                last, digest(ignored), privacy.lineages(traced), privacy.trails(traced)
            )
            rows[key] = _Row(bytes.fromhex(last), rules, validation.dump(lineages))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        workers.close()
    return rows, traced_count


def _paths_changed_since(source: SourceCommit, base: str) -> set[bytes] | None:
    """Find what changed along the first parents since `base`. None if they do not lead to it.

    For any other path, git's walk back goes the same way, and arrives at the base.
    """
    repository = source.repository
    try:
        commits = list_commits(repository, "--first-parent", source.commit, f"^{base}")
        if commits:
            leads_to_base = repository.objects.commit(commits[-1]).parents[:1] == [base]
        else:
            leads_to_base = source.commit == base
        if not leads_to_base:
            return None
        pairs = "".join(f"{commit} {parent}\n" for commit, parent in pairwise([*commits, base]))
        options = ["-r", "-z", "--stdin", "--no-commit-id", "--no-renames", "--name-only"]
        output = repository.git.run("diff-tree", *options, stdin=pairs.encode())
    except GitFailed:  # the clone lacks the base, so each file's last commit is looked up
        return None
    return set(output.split(b"\0"))


class _TracerPool:
    """Runs `packs.tracing` in a process for each thread that asks, since it is mostly Python."""

    def __init__(self, repository: Repository, ignored: list[str]) -> None:
        self._setup = marshal.dumps((repository.root, ignored))
        self._all: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []

    def close(self) -> None:
        for process in self._all:
            if process in self._idle:  # given time to end, it stops its own git and parser
                process.communicate()
            stop(process)

    def trace(self, job: Job) -> TracedFile:
        path = job.path
        reply = None
        with tolerate(f"reaching the worker that traces {path}", OSError):
            process = self._take()
            send(cast(IO[bytes], process.stdin), marshal.dumps(tuple(job)))
            reply = receive(cast(IO[bytes], process.stdout))
        if reply is None:
            raise GitmemError(f"tracing {path} failed; list it in {IGNORE_FILE}, or omit --lineage")
        self._idle.append(process)
        lineages, trails = validation.parse(reply, has_paths=True)
        traced = TracedFile({}, {index: Trail.from_json(trail) for index, trail in trails})
        for identity, value in lineages.items():
            traced.lineages[identity] = Lineage.from_json(value) if value else None
        return traced

    def _take(self) -> subprocess.Popen[bytes]:
        with contextlib.suppress(IndexError):  # a test beforehand would race with other threads
            return self._idle.pop()
        command = [sys.executable, "-P", "-m", "gitmem.packs.tracing"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._all.append(process)
        send(cast(IO[bytes], process.stdin), self._setup)
        return process


class _PrivacyFilter:
    """Keeps out the lineages that would give away a secret name or a hidden path.

    A lineage names old versions of its code, which may have stood in any file.
    """

    def __init__(self, source: SourceCommit) -> None:
        self._source = source
        self._is_hidden = cache(self._check_path)

    def trails(self, traced: TracedFile) -> dict[int, Trail]:
        return {
            index: trail
            for index, trail in traced.trails.items()
            if not any(self._is_hidden(touch.path) for touch in trail.touches)
        }

    def lineages(self, traced: TracedFile) -> dict[str, Lineage]:
        lineages = {identity: lineage for identity, lineage in traced.lineages.items() if lineage}
        names: list[str] = []
        for lineage in lineages.values():
            for change in lineage.changes:
                names += change.name, change.old_name
        secret_names = redactions(names, self._source.patterns)

        def is_private(change: Change) -> bool:
            if change.name in secret_names or change.old_name in secret_names:
                return True
            return any(self._is_hidden(path) for path in (change.path, change.old_path) if path)

        return {
            identity: lineage
            for identity, lineage in lineages.items()
            if not any(map(is_private, lineage.changes))
        }

    def _check_path(self, path: str) -> bool:
        source = self._source
        if path in source.blobs and path not in source.skipped:
            return False
        reason = skipped_by_path(source.snapshot, [path]).get(path)
        return reason in (IGNORE_FILE, CREDENTIAL) or source.is_withheld(path)


def load(
    rows: Iterable[tuple[bytes, Fields]], delivery: Delivery, other_patterns: Sequence[str] | None
) -> int:
    """Check the rows and add them to the delivery. Returns how many symbols they cover.

    `other_patterns` are this clone's redaction patterns, if the pack was not made with the same.
    """
    symbols = 0
    for key, fields in rows:
        raw = _Row._make(fields).lineages
        file = validation.convert(_PackedFile, validation.parse(raw, has_paths=True))
        _check(file)
        if other_patterns and matches_any(other_patterns, *_names_in(file)):
            continue
        delivery.add_memo(PACKED_LINEAGES, validation.path_of(key), value=raw)
        symbols += len(file.symbols)
    return symbols


def _names_in(file: _PackedFile) -> list[str]:
    names: list[str] = []
    for changes in file.symbols.values():
        for change in changes:
            names += change.name, change.old_name
    return names


def _check(file: _PackedFile) -> None:
    # A touch that created a line has no older commit.
    validation.require_oids([file.commit, *filter(None, file.commits)])
    validation.require_paths(file.paths)
    for changes in file.symbols.values():
        require_indexes({change.commit for change in changes}, file.commits)
        for change in changes:
            require_indexes({change.path, change.old_path}, file.paths)
            require(bool(file.commits[change.commit]), "a change by no commit")
            require(all(map(PLACE.fullmatch, change.excerpt)), "an excerpt that is no place")
    for _, touches in file.trails:
        for touch in touches:
            require_indexes({touch.commit, touch.old_commit}, file.commits)
            require_indexes({touch.path, touch.old_path}, file.paths)
            require(bool(file.commits[touch.commit]), "a change by no commit")
