"""Ask git the questions about history that it answers better than a walk in Python could."""

import contextlib
import os
import re
import subprocess
import threading
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import IO, cast

from callgraph.pipes import widen
from gitmem.git.commits import list_commits
from gitmem.git.process import (
    GitFailed,
    GitInterrupted,
    decode,
    encode,
    escape_pattern,
    literal,
    stop,
)
from gitmem.git.repository import Repository
from gitmem.git.spelling import spellings
from gitmem.git.watchdog import reply_deadline
from gitmem.log import tolerate

# A file that is added so long after one of its name was deleted is taken for a new one.
_RETURN_SECONDS = 90 * 86_400


class FileLog:
    """Reads the commits that changed one path, only as far back as is asked.

    It ends where the file was added, which spares git the whole history before that.
    """

    def __init__(self, repository: Repository, start: str, path: str) -> None:
        self._repository = repository
        self._path = path
        self._process = self._start(start)
        self._times: dict[str, int] = {}
        self._earlier: dict[str, list[str]] = {}

    def _start(self, commit: str) -> subprocess.Popen[bytes]:
        options = ["--timestamp", "--parents", "--remove-empty"]
        return self._repository.git.start("rev-list", *options, commit, "--", literal(self._path))

    def newest(self) -> str | None:
        """Return the last change to the path, or None if there is none."""
        if not self._earlier:
            self._read_one()
        return next(iter(self._earlier), None)

    def earlier(self, commit: str) -> list[str] | None:
        """Return the changes to the path that come just before this one, or None if git gave up."""
        while commit not in self._earlier and self._read_one():
            pass
        return self._earlier.get(commit)

    def steps_back(self, commit: str, *, however_old: bool = False) -> Iterator[tuple[str, str]]:
        """Yield each change to the path with the one before it, along the first parents.

        Where the file was added, it goes on to a deletion shortly before, or `however_old`.
        """
        while earlier := self.earlier(commit) or self._deletion_before(commit, however_old):
            yield commit, earlier[0]
            commit = earlier[0]

    def _deletion_before(self, commit: str, however_old: bool) -> list[str]:
        """Find the deletion of a file that a commit added again, and read on from there."""
        added_at = None if however_old else self.time(commit)
        deletion = deletion_before(self._repository, commit, self._path, added_at)
        if deletion is None:
            return []
        if self.earlier(deletion) is None:
            self.close()
            self._process = self._start(deletion)
        return [deletion]

    def time(self, commit: str) -> int:
        self.earlier(commit)  # read that far
        return self._times.get(commit, 0)

    def _read_one(self) -> bool:
        with reply_deadline(self._process, "rev-list"):
            fields = cast(IO[bytes], self._process.stdout).readline().decode().split()
        if not fields:
            return False
        time, commit, *earlier = fields
        self._times[commit] = int(time)
        self._earlier[commit] = earlier
        return True

    def close(self) -> None:
        stop(self._process)


def deletion_before(
    repository: Repository, commit: str, path: str, added_at: int | None
) -> str | None:
    """Find the deletion of a file that a commit added: shortly before `added_at`, or else ever."""
    options = ["-1"]
    if added_at is not None:
        options.append(f"--max-age={added_at - _RETURN_SECONDS}")
    parents = repository.objects.commit(commit).parents[:1]
    if not parents:
        return None
    try:
        found = list_commits(repository, *options, *parents, paths=[path])
    except GitFailed:  # the clone lacks what came before
        return None
    return found[0] if found else None


class CommitGraph:
    """Lists commits with their parents, as `git rev-list` is told to. Git starts at once."""

    def __init__(self, repository: Repository, *arguments: str) -> None:
        self._process = repository.git.start(
            "rev-list", "--parents", *arguments, "--", streaming=False
        )
        widen(self._process.stdout)

    def parents(self) -> dict[str, list[str]] | None:
        """Map each commit to its parents. Returns None if git could not list them."""
        parents = {}
        with tolerate("listing commits", GitInterrupted), reply_deadline(self._process, "rev-list"):
            for line in cast(IO[bytes], self._process.stdout):
                oids = line.decode().split()
                commit = oids.pop(0)
                parents[commit] = oids
        if self._process.wait():
            return None
        return parents

    def interrupt(self) -> None:
        """Make `parents` return, in whichever thread it waits."""
        self._process.kill()

    def close(self) -> None:
        stop(self._process)


class Pickaxe:
    """Yields the commits that changed how often a word occurs, newest first, for a limited time.

    With no word, it yields all commits to the paths. `finished` tells whether time sufficed.
    """

    def __init__(
        self, repository: Repository, start: str, word: str, paths: Sequence[str], seconds: float
    ) -> None:
        options = ["--no-renames", "--no-textconv", "--no-ext-diff", "--format=%H"]
        if word:
            options += ["--pickaxe-regex", f"-S{_in_any_encoding(word)}"]
        if paths:
            # A merge may delete code too, but comparing every merge is too slow without a path.
            options += ["--diff-merges=first-parent", "--no-patch"]
        self._process = repository.git.start("log", *options, start, "--", *map(literal, paths))
        self._timer = threading.Timer(seconds, self._process.kill)
        self._timer.start()
        self.finished = False

    def __iter__(self) -> Iterator[str]:
        for line in cast(IO[bytes], self._process.stdout):
            yield line.decode().strip()
        self.finished = self._process.wait() == 0

    def close(self) -> None:
        self._timer.cancel()
        stop(self._process)


def _in_any_encoding(word: str) -> str:
    """Return a pattern for the word's bytes in UTF-8, UTF-16 or Windows-1252."""
    forms = spellings(word)
    encoded = [encode(form) for form in forms]
    if word.isascii() or os.name != "nt":  # there an argument must be Unicode
        for form, encoding in product(forms, ("utf-16-le", "utf-16-be", "cp1252")):
            with contextlib.suppress(UnicodeEncodeError):
                encoded.append(form.encode(encoding))
    # Without the zeros at its ends, an ASCII word is the same in both byte orders.
    distinct = dict.fromkeys(form.strip(b"\0") or form for form in encoded)
    pattern = b"|".join(map(escape_pattern, distinct))
    return decode(pattern.replace(b"\0", b"[^ -~]"))  # no argument can hold a zero


def differs_in(repository: Repository, first: str, second: str, path: str) -> bool:
    """Tell whether either commit's history holds a change to the path that the other's lacks."""
    arguments = ["rev-list", "-1", "--full-history", f"{first}...{second}", "--", literal(path)]
    try:
        return bool(repository.git.run(*arguments))
    except GitFailed:
        return True


def blame(
    repository: Repository,
    commit: str,
    path: str,
    ignored: Collection[str],
    *,
    across_files: bool = False,
) -> dict[int, str] | None:
    """Map each line to the commit that wrote it.

    Returns None if the clone lacks old versions of the file.
    """
    options = ["--incremental", "-w", "-M", "--no-textconv", "--no-ignore-revs-file"]
    if across_files:  # follow the lines that a commit moved here from another file
        options.append("-C")
    options += [f"--ignore-rev={oid}" for oid in ignored if repository.objects.describe(oid)]
    try:
        output = repository.git.run("blame", *options, commit, "--", path)
    except GitFailed:
        return None
    runs = re.findall(r"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$", decode(output), re.MULTILINE)
    owners = {}
    for oid, first, count in runs:
        for line in range(int(first), int(first) + int(count)):
            owners[line] = oid
    return owners
