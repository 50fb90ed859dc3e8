"""Where each part of the cache lies, the locks that guard it, and how it is deleted."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from callgraph.symbols import PARSER_VERSION
from gitmem.errors import GitmemError
from gitmem.git.process import encode
from gitmem.git.repository import Repository
from gitmem.log import tolerate
from gitmem.store.folders import clone_folder
from gitmem.store.locks import FOREVER, WANTED, Filled, LockName, is_file_locked, try_file_lock
from gitmem.store.users.owners import close_to_others

# Raise this when a stored fact or record changes its form or meaning. A new cache is then built.
CACHE_VERSION = 5
# Raise this instead when only a worktree's indexes change: facts, vectors and packs stay good.
INDEX_VERSION = 2
VECTORS_FOLDER = "vectors"
_UNANNOUNCED_WAIT_SECONDS = 1.5
_MAIN_WORKTREE = "main"


class Cache:
    """The paths of one worktree's cache. Making one creates no folder."""

    def __init__(self, repository: Repository, home: str | None = None) -> None:
        self.home = home or clone_folder(repository)
        self.root = os.path.join(self.home, "cache")
        self.current = os.path.join(self.root, f"v{CACHE_VERSION}.{PARSER_VERSION}")
        # Grafts and replace refs change what a commit's id means, so each set has its own facts.
        history = ""
        if fingerprint := repository.replacements().fingerprint:
            history = f".{fingerprint}"
        self.facts = os.path.join(self.current, f"facts{history}.sqlite")
        self.worktrees = os.path.join(self.current, f"worktrees.{INDEX_VERSION}{history}")
        self.worktree_key = _worktree_key(repository)
        self.keywords = os.path.join(self.worktrees, self.worktree_key)
        self.graph = os.path.join(self.keywords, "calls.sqlite")
        # Beside the cache, so that deleting the cache does not free a lock that is held.
        self.run = os.path.join(self.home, "run")
        self.log = os.path.join(self.run, "gitmem.log")
        # What the user is yet to be told here of private reasons, and what they have been told.
        self.reminders = os.path.join(self.run, f"reminders-{self.worktree_key}")
        self.reminded = os.path.join(self.run, "reminded")
        self.repository = repository

    def is_writable(self) -> bool:
        top = self.home
        if not os.path.isdir(top):
            top = self.repository.common_dir
        places = (top, self.run, self.root, self.current, self.facts, self.keywords)
        return all(os.access(place, os.W_OK) or not os.path.exists(place) for place in places)

    @contextlib.contextmanager
    def lock(self, name: LockName, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
        """Wait for one of the clone's locks and hold it. `on_wait` is called if that takes long."""
        if on_wait:
            with self.try_lock(name, _UNANNOUNCED_WAIT_SECONDS) as is_ours:
                if is_ours:
                    yield
                    return
            on_wait()
        with self.try_lock(name, FOREVER):
            yield

    def try_lock(self, name: LockName, seconds: float = 0) -> AbstractContextManager[bool]:
        """Hold a lock if it can be had in so many seconds. Yields whether it was."""
        os.makedirs(self.run, 0o700, exist_ok=True)
        return try_file_lock(self._lock_path(name), seconds)

    @contextlib.contextmanager
    def taking_over(
        self, work: Filled, on_wait: Callable[[], None] | None = None
    ) -> Iterator[None]:
        """Have the background filler stop, and be the one process that does its work."""
        with self.lock(WANTED[work], on_wait), self.lock(work, on_wait):
            yield

    def is_locked(self, name: LockName) -> bool:
        return is_file_locked(self._lock_path(name))

    def _lock_path(self, name: LockName) -> str:
        return os.path.join(self.run, f"{name}.lock")

    def discard(self, path: str | None = None) -> None:
        """Delete the whole cache, or one file or folder of it."""
        if path:
            _delete(path)
            return
        with self.taking_over("graph"):
            _delete(self.root)
        if os.path.lexists(self.facts):
            raise GitmemError(f"the cache is damaged and cannot be replaced; delete {self.root}")
        if os.name != "nt":
            close_to_others(self.home)

    def discard_all_but_vectors(self) -> None:
        """Delete the cache but for its vectors, which may have been paid for.

        Their store notices damage to itself.
        """
        if not os.path.isdir(self.current):
            self.discard()
        with self.taking_over("graph"):
            for path in _entries(self.current):
                if os.path.basename(path) != VECTORS_FOLDER:
                    self.discard(path)

    def remove(self) -> None:
        """Delete all that can be rebuilt, once any indexer has finished. The rest stays."""
        with tolerate("removing the temporary cache", OSError):
            self.discard(temp_cache_home(self.repository))
        if os.path.isdir(self.home):
            with self.lock("index"):
                self.discard()
            self.discard(self.run)
            with contextlib.suppress(OSError):  # memories or settings are in it
                os.rmdir(self.home)

    def discard_leftovers(self) -> None:
        """Drop the indexes of removed worktrees, and the caches of other versions and grafts."""
        linked = _entries(os.path.join(self.repository.common_dir, "worktrees"))
        wanted = {_linked_key(path) for path in linked}
        wanted.add(_MAIN_WORKTREE)
        stale = [path for path in _entries(self.worktrees) if os.path.basename(path) not in wanted]
        for path in _entries(self.current):
            is_ours = path == self.worktrees or path.startswith(self.facts)
            if not is_ours and os.path.basename(path).startswith(("worktrees", "facts")):
                stale.append(path)
        stale += [path for path in _entries(self.root) if path != self.current]
        for path in stale:
            self.discard(path)

    def discard_other_versions(self) -> None:
        """Delete what other releases have cached, once this one has a cache of its own.

        No scrub reaches those folders. If an indexer is at work, a later request does it.
        """
        if not os.path.isdir(self.current):
            return
        stale = [path for path in _entries(self.root) if path != self.current]
        for path in _entries(self.current):
            kind, _, versions = os.path.basename(path).partition(".")
            if kind == "worktrees" and versions.partition(".")[0] != str(INDEX_VERSION):
                stale.append(path)
        if not (stale and self.is_writable()):
            return
        with self.try_lock("index") as is_ours:
            if is_ours:
                for path in stale:
                    self.discard(path)

    def other_facts(self) -> list[str]:
        """List the facts of other versions and grafts, which are yet to be deleted."""
        paths = [path for folder in _entries(self.root) for path in _entries(folder)]
        return [
            path
            for path in sorted(paths, reverse=True)
            if os.path.basename(path).startswith("facts")
            and path.endswith(".sqlite")
            and path != self.facts
        ]

    def size(self) -> int:
        """Return how many bytes the cache takes."""
        total = 0
        for folder, _, names in os.walk(self.root):
            for name in names:
                with contextlib.suppress(FileNotFoundError):  # a running sync deletes files
                    total += os.path.getsize(os.path.join(folder, name))
        return total


def temp_cache_home(repository: Repository) -> str:
    """Return the folder that serves in place of the clone's own where that is read-only."""
    user = "gitmem"
    if os.name != "nt":
        user = f"gitmem-{os.getuid()}"
    clone = hashlib.sha256(encode(os.path.realpath(repository.common_dir))).hexdigest()[:24]
    return os.path.join(_temp_folder(), user, clone)


def _temp_folder() -> str:
    """Choose it without `tempfile`, whose last resort is the current folder: the work tree."""
    chosen = [os.environ.get(name, "") for name in ("TMPDIR", "TEMP", "TMP")]
    for folder in [*chosen, "/tmp", "/var/tmp"]:
        if os.path.isabs(folder) and os.access(folder, os.W_OK):
            return folder
    return "/tmp"


def _worktree_key(repository: Repository) -> str:
    if os.path.normpath(repository.git_dir) == os.path.normpath(repository.common_dir):
        return _MAIN_WORKTREE
    return _linked_key(repository.git_dir)


def _linked_key(git_dir: str) -> str:
    return hashlib.sha256(encode(os.path.basename(git_dir))).hexdigest()[:12]


def _entries(folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    return [os.path.join(folder, name) for name in os.listdir(folder)]


def _delete(path: str) -> None:
    import shutil

    if os.path.isdir(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.remove(path)
