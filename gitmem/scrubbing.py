"""Erase from the cache what git no longer has, such as a secret that was scrubbed from history.

The cache notes each commit that a request has read from. While git has those, it has all that
they lead to. Once one is gone, any derived file may quote it, so all of them are deleted. The
facts that the remaining commits lead to are kept, which makes the rebuild cheap.
"""

import contextlib
import os
from collections.abc import Collection

from gitmem.errors import CacheDamaged, GitmemError
from gitmem.git.repository import Repository
from gitmem.log import log_debug, tolerate
from gitmem.store.cache import VECTORS_FOLDER, Cache
from gitmem.store.facts import Facts
from gitmem.store.files import write_atomically
from gitmem.store.locks import FOREVER

# Each time that so many more are noted, those that another leads to are dropped.
_COMPACT_EVERY = 64
_NOTES = "commits-read"


def note_commits(repository: Repository, cache: Cache) -> None:
    """Record that the cache may now hold text of the commits that a request has looked up."""
    if not os.path.isdir(cache.current):
        return
    with tolerate("noting the commits that were read", OSError, GitmemError):
        if not repository.commits_found:
            repository.find_commit("HEAD")  # a request for memories has read the committed ones
        noted = _noted_commits(cache)
        new = repository.commits_found - noted
        if not new:
            return
        with open(_notes_file(cache), "a", encoding="ascii") as file:
            file.write("".join(f"\n{commit}" for commit in new))
        if len(noted | new) // _COMPACT_EVERY > len(noted) // _COMPACT_EVERY:
            _compact(repository, cache)


def scrub_if_needed(repository: Repository, cache: Cache, *, wait: bool) -> None:
    """Erase what git has dropped. Without `wait`, leave that for later if an indexer is at work."""
    if not _lost_commits(repository, cache):
        return
    if not wait and cache.is_locked("graph-wanted"):  # someone is building the whole graph
        return
    with cache.try_lock("index", FOREVER if wait else 0) as is_free:
        if not is_free:
            return
        lost = _lost_commits(repository, cache)
        if not lost:  # whoever held the lock has done it
            return
        log_debug(f"git no longer has {len(lost)} of the commits read; scrubbing the cache")
        remaining = _noted_commits(cache) - lost
        if head := repository.find_commit("HEAD"):
            remaining.add(head)
        with cache.taking_over("graph"):
            _delete_derived_files(cache)
            if _scrub_facts(repository, cache, remaining):
                _write_notes(cache, remaining)


def _notes_file(cache: Cache) -> str:
    return os.path.join(cache.current, _NOTES)


def _noted_commits(cache: Cache) -> set[str]:
    try:
        with open(_notes_file(cache), encoding="ascii", errors="replace") as file:
            return set(file.read().split())
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except IsADirectoryError as error:
        raise CacheDamaged(f"a folder stands where a file belongs: {error}") from error


def _write_notes(cache: Cache, commits: Collection[str]) -> None:
    write_atomically(_notes_file(cache), "\n".join(commits).encode())


def _lost_commits(repository: Repository, cache: Cache) -> set[str]:
    """Return the noted commits that git no longer has."""
    noted = _noted_commits(cache) - repository.commits_found  # it has just shown that it has these
    if not noted:
        return set()
    # git-filter-repo leaves a replacement for each commit that it drops, which would pass for it.
    git = repository.git.with_replace_refs(False)
    # In a partial clone, git dies of an object that it lacks instead of calling it missing.
    listing = git.run(
        "cat-file", "--batch-check=%(objectname)", stdin=_lines(noted), accept=(0, 128)
    )
    return noted - set(listing.decode().split("\n"))


def _lines(commits: Collection[str]) -> bytes:
    return "".join(f"{commit}\n" for commit in commits).encode()


def _compact(repository: Repository, cache: Cache) -> None:
    """Drop the noted commits that another one leads to, unless an indexer is at work."""
    with cache.try_lock("index") as is_free:
        if is_free:
            before = _noted_commits(cache)
            tips = repository.git.run("merge-base", "--independent", *before).decode().split()
            noted_meanwhile = _noted_commits(cache) - before
            _write_notes(cache, noted_meanwhile.union(tips))


def _delete_derived_files(cache: Cache) -> None:
    """Delete all of the cache but the facts and the vectors, and the logs that may quote it."""
    cache.discard_leftovers()
    # Vectors may have been paid for. Those that the rebuilt index doesn't use are deleted then.
    kept = (os.path.basename(cache.facts), VECTORS_FOLDER, _NOTES)
    for name in os.listdir(cache.current):
        if not name.startswith(kept):
            cache.discard(os.path.join(cache.current, name))
    with open(scrubbed_mark(cache), "wb"):
        pass
    for name in os.listdir(cache.run):
        if name.startswith((os.path.basename(cache.log), "next-", "error-")):
            cache.discard(os.path.join(cache.run, name))


def scrubbed_mark(cache: Cache) -> str:
    """Name the file that stands from a scrub until the vectors of the erased text are gone."""
    return os.path.join(cache.current, "scrubbed")


def _scrub_facts(repository: Repository, cache: Cache, commits: Collection[str]) -> bool:
    """Keep only these commits' history and files. Returns False if it must be done again."""
    if not os.path.exists(cache.facts):
        return True
    files = ["--objects", "--no-object-names", "--no-walk", "--missing=allow-any"]
    wanted = set()
    for options in ([], files):
        listing = repository.git.run("rev-list", *options, "--stdin", stdin=_lines(commits))
        wanted.update(listing.decode().split())
    with contextlib.closing(Facts(cache.facts)) as facts:
        return facts.erase_all_but(wanted)
