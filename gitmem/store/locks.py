"""Locks between processes. The system frees a lock when its holder dies.

A clone's locks are files in its `run` folder, taken with `Cache.lock`. No lock can be taken twice,
even by one process. To rule out deadlocks, a process that holds one of them waits only for those
that stand further down in `LockName`.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import Literal

LockName = Literal[
    # The process that serves the git hooks' requests.
    "background",
    # The process that serves the agent hooks' jobs.
    "agents",
    # A run of `memory curate`.
    "curate",
    # A run of `forge sync`.
    "forge",
    # Whoever changes the verdicts on suggestions.
    "next",
    # Whoever wants the vector filler to stop. It is a lock so that it ends with a killed process.
    "vectors-wanted",
    # The one process that embeds.
    "vectors",
    # The one process that writes or deletes the indexes.
    "index",
    # The same two as for vectors, for the call graph. No search waits for them.
    "graph-wanted",
    "graph",
    # Whoever changes memories or their catalog. A memory never waits for code to be indexed.
    "memories",
]
# The work that a filler does in the background, and gives up to whoever else wants to do it.
Filled = Literal["vectors", "graph"]
WANTED: dict[Filled, LockName] = {"vectors": "vectors-wanted", "graph": "graph-wanted"}
FOREVER = -1


@contextlib.contextmanager
def try_file_lock(path: str, seconds: float) -> Iterator[bool]:
    """Hold the lock at this path, if it can be had in so many seconds. Yields whether it was."""
    from filelock import FileLock, Timeout  # it is slow to import, and most hooks take no lock

    lock = FileLock(path)
    with contextlib.suppress(Timeout):
        lock.acquire(timeout=seconds)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextlib.contextmanager
def file_lock(path: str) -> Iterator[None]:
    """Wait for the lock at this path and hold it. It is for files that belong to no clone."""
    with try_file_lock(path, FOREVER):
        yield


def is_file_locked(path: str) -> bool:
    """Tell whether anyone holds the lock at this path, by taking it for an instant."""
    if not os.path.exists(path):
        return False
    try:
        with try_file_lock(path, 0) as is_ours:
            return not is_ours
    except OSError:  # the folder is read-only
        return False
