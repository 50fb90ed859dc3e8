"""The store: all the memories that one worktree can see, up to date with their files."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from gitmem.errors import CacheDamaged, GitmemError
from gitmem.log import log_failure, tolerate
from gitmem.memory.catalog import Catalog, CatalogEntry, CountedField, State, rules_digest
from gitmem.memory.files import readme, scopes
from gitmem.memory.files.cleaning import Cleaning
from gitmem.memory.model import COPY, FORMAT, SHARED, Anchor, MemoryScope, StoredMemory
from gitmem.memory.query import Order, Query
from gitmem.progress import Progress
from gitmem.store.files import make_folders, remove_drafts, write_durably
from gitmem.store.repositories import enlist
from gitmem.workspace import Workspace

if TYPE_CHECKING:  # a query has no use for them
    from gitmem.memory.lifecycle.clock import Clock
    from gitmem.memory.lifecycle.spares import Spares
    from gitmem.store.keywords import Keywords

MIN_PREFIX = 4
_MAX_WARNINGS = 3
# A file's times move in ticks, so two edits within one tick can leave the same stamp.
_TICK_SECONDS = 0.012


class UnknownMemory(GitmemError):
    """No memory has the id."""


class MemoryStore:
    """Reads and writes memory files, and keeps their catalog and keyword index current.

    Use it as a context manager. With `writing`, it is the clone's one writer while it is open.
    """

    def __init__(self, workspace: Workspace, progress: Progress, *, writing: bool = False) -> None:
        self.workspace = workspace
        self.progress = progress
        self.folders = scopes.scope_folders(workspace.repository)
        self.folder = scopes.cache_folder(workspace.cache)
        if workspace.repository.is_published:
            # Without the others, different memories are live. Inside, a purge finds this too.
            self.folder = os.path.join(self.folder, "published")
        self._writing = writing
        self._stack = contextlib.ExitStack()
        self._is_locked = False
        self._has_tried_readme = False
        # What this request could not do. An answer that came of it is not cached.
        self.failures: set[str] = set()
        self.cleaning = Cleaning(workspace.repository.root, workspace.settings.redact_patterns)
        self.clean = self.cleaning.clean
        self._rules = rules_digest(workspace.settings.redact_patterns)
        self._listed_at = 0.0
        self._listing: scopes.Listing = {}
        self._signatures: dict[str, int] = {}
        self.catalog = Catalog(None)
        self.state = State("", 0, "", {})

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            if self._writing:
                self._stack.enter_context(self.locked())
                remove_drafts(self.workspace.cache.run)
            try:
                self.refresh()
            except CacheDamaged:
                with self.locked():
                    self.discard_cache()
                    self.refresh()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.catalog.close()
        self._stack.close()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the memories' lock. It is not the indexer's, so it never waits for the code."""
        if self._is_locked or not self._can_write:
            yield
            return
        with self.workspace.cache.lock("memories"):
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    @cached_property
    def _can_write(self) -> bool:
        cache = self.workspace.cache
        folders = [self.workspace.repository.common_dir, cache.home, cache.run]
        return all(os.access(folder, os.W_OK) for folder in folders if os.path.exists(folder))

    @cached_property
    def is_cached(self) -> bool:
        """Whether the catalog is kept on disk. If not, it lasts only for this request."""
        settings = self.workspace.settings
        return settings.index_memories and not settings.lost_patterns_in and self._can_write

    def scratch_folder(self) -> str:
        """Make a folder that is deleted when the store is closed."""
        import tempfile

        return self._stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))

    def discard_cache(self) -> None:
        self.catalog.close()
        self.workspace.cache.discard(self.folder)

    def refresh(self) -> None:
        """Bring the catalog up to date with the files, and make spares of the edited ones."""
        if not self.workspace.settings.index_memories and self._can_write:
            self.discard_cache()
        state_before = self.reconnect()
        self._list_files()
        if self._is_current():
            return
        with contextlib.ExitStack() as stack:
            if self.is_cached:
                stack.enter_context(self.locked())
            if self.reconnect() != state_before:
                self._list_files()  # another process got in first, so our listing may be old
            self._make_writable()
            time.sleep(_TICK_SECONDS)
            changed = self._update(self._changed_folders())
        if changed and self._can_write:
            with self.locked(), self._tolerating_spare_failure():
                self.spares.keep_uncommitted(changed)

    @cached_property
    def spares(self) -> "Spares":
        from gitmem.memory.lifecycle.spares import Spares

        return Spares(self.workspace, self.clean, is_writable=self._can_write)

    @contextlib.contextmanager
    def _tolerating_spare_failure(self) -> Iterator[None]:
        """Report a failure to make a spare, and go on: the memory itself is safe."""
        try:
            yield
        except (OSError, GitmemError) as error:
            log_failure("keeping a spare copy of a memory", error)
            self.report_failure(f"uncommitted memories may have no spare copy: {error}")

    def report_failure(self, message: str) -> None:
        """Tell the user, once, of something that this request could not do."""
        if message not in self.failures:
            self.failures.add(message)
            self.progress.say(self.workspace.redacted(message))

    def read_clock(self) -> "Clock":
        """Read the clock by which memories age. Each reading helps it to judge later ones."""
        from gitmem.memory.lifecycle.clock import Clock

        with self.locked():
            clock = Clock(self.workspace)
            if self._can_write:
                with tolerate("recording the clock", OSError):
                    clock.save()
        return clock

    def reconnect(self) -> State:
        """Open the catalog anew, since another process may have replaced its file."""
        self.catalog.close()
        path = scopes.catalog_path(self.folder)
        self.catalog = Catalog(path if os.path.isfile(path) else None)
        self.state = self.catalog.state()
        return self.state

    def _make_writable(self) -> None:
        """Switch to a catalog that can be updated: the present one, a new one, or one in memory."""
        is_usable = self.state.rules == self._rules
        if not is_usable:
            self.state = State(os.urandom(8).hex(), 0, self._rules, {})
        old = self.catalog
        is_worth_a_file = self._listing or self._writing or old.path
        if not self.is_cached or not is_worth_a_file:
            if is_usable:
                self.catalog = old.copy_in_memory()
            else:
                self.catalog = Catalog(None)
            old.close()
        elif not is_usable:
            self._create_catalog()

    def _create_catalog(self) -> None:
        self.discard_cache()
        try:
            os.makedirs(self.workspace.cache.keywords, exist_ok=True)
        except (FileExistsError, NotADirectoryError) as error:
            raise CacheDamaged(f"a file stands where the cache belongs: {error}") from error
        make_folders(self.folder, private=True)
        enlist(self.workspace.repository)  # a purge of a user's memory must find this copy
        self.catalog = Catalog(scopes.catalog_path(self.folder))

    def _list_files(self) -> None:
        self._listed_at = time.time()
        self._listing = scopes.list_files(self.workspace.repository, self.folders)
        self._signatures = {key: scopes.signature(files) for key, files in self._listing.items()}

    def _changed_folders(self) -> list[str]:
        listed = self._signatures
        catalogued = self.state.signatures
        folders = sorted(listed.keys() | catalogued.keys())
        return [folder for folder in folders if listed.get(folder) != catalogued.get(folder)]

    def _is_current(self) -> bool:
        if self.state.rules != self._rules or self._changed_folders():
            return False
        return not self.catalog.ids_with_outdated_expiry(time.time())

    def _update(self, folders: list[str], written: Sequence[tuple[str, bytes]] = ()) -> set[str]:
        """Update the catalog. Returns the names of the shared files that are new or edited."""
        from gitmem.memory.refresh import Refresh

        state = self.state._replace(
            generation=self.state.generation + 1, signatures=dict(self._signatures)
        )
        with self.catalog.transaction():
            refresh = Refresh(self.catalog, state.generation, self.read, self.clean)
            for folder, base in written:
                refresh.add_file(folder, base, self._listing[folder][base])
            refresh.run(self._listing, folders, self.progress)
            self.catalog.save_state(state, self._listed_at)
        self.state = state
        return refresh.changed_shared

    def read(self, scope: MemoryScope, name: str) -> bytes:
        """Read a memory file, from git if a sparse or bare clone keeps it off the disk."""
        from gitmem.memory.files.markdown import MAX_FILE_BYTES

        path = self.folders[scope].path(name)
        if scope != SHARED or name not in self._not_checked_out or os.path.lexists(path):
            return scopes.read_file(path, MAX_FILE_BYTES + 1)
        blob = self.workspace.repository.objects.read(self._not_checked_out[name])
        if blob is None:
            cause = "this clone has not fetched it; `git sparse-checkout add .gitmem` does"
            raise OSError(None, cause, path)
        return blob.data

    @cached_property
    def _not_checked_out(self) -> dict[str, str]:
        return dict(scopes.not_checked_out(self.workspace.repository))

    @cached_property
    def author(self) -> str:
        """The name under which the user commits, which a shared memory bears too."""
        name = self.workspace.repository.git.run("config", "user.name", accept=(0, 1))
        name_of_commits = os.environ.get("GIT_AUTHOR_NAME") or name.decode(errors="replace")
        return self.clean(" ".join(name_of_commits.split()))

    def require_patterns(self) -> None:
        """Refuse to store anything while the user's redaction patterns cannot be read."""
        if broken := self.workspace.settings.lost_patterns_in:
            raise GitmemError(
                f"nothing is stored until the redaction patterns in {broken} are mended"
            )

    def is_on_disk(self, stored: StoredMemory) -> bool:
        return os.path.lexists(self.folders[stored.scope].path(stored.name))

    def require_on_disk(self, stored: StoredMemory) -> None:
        if not self.is_on_disk(stored):
            raise GitmemError(f"{self.path_of(stored)} is not checked out, so it cannot be changed")

    def write(self, scope: MemoryScope, name: str, data: bytes) -> None:
        """Write a memory file, and a spare if it is shared. Call `catch_up` afterwards."""
        if scope == SHARED and not self.workspace.repository.has_worktree:
            raise GitmemError("a bare repository has no .gitmem folder to write to; add --private")
        path = self.folders[scope].writable_path(name)
        write_durably(path, data, private=scope != SHARED, drafts=self.workspace.cache.run)
        if scope == SHARED and not self._has_tried_readme:
            self._has_tried_readme = True
            workspace = self.workspace
            with tolerate("writing the README of the shared memories", OSError):
                readme.add(workspace.repository, self.folders[SHARED], workspace.cache.run)
        if scope == SHARED and self._can_write:
            with self._tolerating_spare_failure():
                self.spares.keep(name, data)
        elif scope == SHARED:
            self.report_failure(".git is read-only here, so there is no spare copy yet; commit it")

    def catch_up(self, written: tuple[MemoryScope, str] | None = None) -> None:
        """Index what this writer changed.

        If that is one new file, `written` is its scope and name, and the rest are not listed.
        """
        self.read_clock()  # what was just written is dated by it
        # The files are safe, and the next query will try again.
        with tolerate("indexing a new memory", CacheDamaged, OSError):
            if written:
                self._add_file(*written)
            else:
                self.refresh()
            if self.is_cached:
                self.keyword_index()

    def _add_file(self, scope: MemoryScope, name: str) -> None:
        folder, base = scopes.listing_key(scope, name)
        files = self._listing.setdefault(folder, {})
        files[base] = scopes.stamp(os.lstat(self.folders[scope].path(name)))
        self._signatures[folder] = scopes.signature(files)
        self._update([], [(folder, base)])

    def keyword_index(self) -> "Keywords":
        """Update and open the keyword index. If it is current, no lock is taken."""
        from gitmem.memory.keyword_index import is_current
        from gitmem.store.keywords import Keywords

        folder = scopes.index_folder(self.folder)
        with contextlib.suppress(CacheDamaged):  # it is rebuilt below
            keywords = Keywords(folder)
            if is_current(keywords, self.state):
                return keywords
        if self.catalog.path is None or not self.is_cached:
            folder = self.scratch_folder()
            self._update_keywords(folder)
            return Keywords(folder)
        with self.locked():
            self.reconnect()
            try:
                self._update_keywords(folder)
            except CacheDamaged:
                self.workspace.cache.discard(folder)
                self._update_keywords(folder)
            self.catalog.clear_removed()
            return Keywords(folder)

    def _update_keywords(self, folder: str) -> None:
        from gitmem.memory.keyword_index import update_index

        update_index(folder, self.catalog, self.state, self.path_of, self.progress)

    def path_of(self, stored: StoredMemory) -> str:
        """Return the path of a memory's file as it is shown to the user."""
        return scopes.shown_path(self.workspace.repository, self.folders[stored.scope], stored.name)

    def select(
        self, query: Query, order: Order | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[StoredMemory]:
        """Load the memories that match a query."""
        return self.catalog.select(query, order, limit, offset)

    def select_by_anchor(
        self, is_wanted: Callable[[Anchor], bool], query: Query, order: Order
    ) -> list[StoredMemory]:
        """Load those that match and have an anchor whose path, symbol or hash is wanted."""
        numbers: set[int] = set()
        for use in self.catalog.anchors():
            if is_wanted(use.anchor):
                numbers.update(use.numbers)
        return self.select(query._replace(numbers=numbers), order)

    def entries(
        self, query: Query, order: Order | None = None, *, limit: int | None = None
    ) -> list[CatalogEntry]:
        """List the memories that match a query, without loading their texts."""
        return self.catalog.entries(query, order, limit)

    def count(self, query: Query) -> int:
        return self.catalog.count(query)

    def count_by(self, field: CountedField, query: Query) -> dict[str, int]:
        """Count the memories that match for each value of a field, in the order of those values."""
        return self.catalog.count_by(field, query)

    def with_id(self, memory_id: str) -> list[StoredMemory]:
        """Load every file that bears an id. The one that counts comes first."""
        return self.select(Query(ids=[memory_id]), Order.COPIES_LAST)

    def find(self, typed: str) -> StoredMemory:
        """Find the one memory that a user means by an id, the start of an id, or a path."""
        wanted = typed.strip().encode(errors="replace").decode().lower()
        matches = self.with_id(wanted)
        if not matches and wanted.endswith(".md"):
            matches = self._at_path(typed)
        elif not matches and len(wanted) >= MIN_PREFIX:
            matches = self.select(Query(id_prefix=wanted), Order.BY_ID, limit=20)
        if not matches:
            remedy = "`gitmem memory list` shows them"
            if len(wanted) < MIN_PREFIX:
                remedy = f"give {MIN_PREFIX} characters or more"
            raise UnknownMemory(f"no memory has the id {typed!r}; {remedy}")
        if originals := [stored for stored in matches if stored.status != COPY]:
            matches = originals
        if len(matches) > 1:
            choices = [stored.memory.id for stored in matches]
            if len(set(choices)) == 1:
                choices = list(map(self.path_of, matches))
            raise GitmemError(f"{typed!r} names several memories; pick {' or '.join(choices[:5])}")
        return matches[0]

    def _at_path(self, typed: str) -> list[StoredMemory]:
        """Find the memory at a path, or else all whose files have the same base name."""
        same_name = self.select(Query(file_name=os.fsencode(os.path.basename(typed))))
        paths = (self.workspace.repository.from_root(typed), typed)
        exact = [stored for stored in same_name if self.path_of(stored) in paths]
        return exact or same_name

    def warn(self, only: Sequence[StoredMemory] = ()) -> None:
        """Name the files that could not be read as they were meant."""
        count = 0
        if not only:
            count = self.count(Query(has_problems=True))
            only = self.select(Query(has_problems=True), limit=_MAX_WARNINGS)
        for stored in filter(problems_of, only):
            warning = f"{self.path_of(stored)}: {'; '.join(problems_of(stored))}"
            self.progress.say(self.workspace.redacted(warning))
        if count > _MAX_WARNINGS:
            self.progress.say(f"and {count - _MAX_WARNINGS} more; `gitmem memory check` lists all")


def problems_of(stored: StoredMemory) -> list[str]:
    """List what keeps a memory's file from being read in full."""
    problems = list(stored.problems)
    if stored.memory.format > FORMAT:
        problems.append(
            f"it has format {stored.memory.format}, so only its text is read; upgrade gitmem"
        )
    return problems
