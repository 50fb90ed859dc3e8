"""The three folders that hold memories, and how their files are listed and read.

Symbolic links are never followed: one that was pulled could lead out of the repository.
"""

import contextlib
import os
import stat
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

from gitmem.errors import GitmemError
from gitmem.git.process import encode
from gitmem.git.repository import Repository
from gitmem.memory.model import PRIVATE, SHARED, USER, MemoryScope
from gitmem.store.cache import Cache
from gitmem.store.folders import SHARED_FOLDER, clone_folder, user_data_folder

if TYPE_CHECKING:  # an agent's hook has no time to load it
    from gitmem.workspace import Workspace

_SECTIONS = ("notes", "qa")
_SUFFIXES = (b".md", b".markdown")
_DOT = ord(".")
_MAX_DEPTH = 8
_STAMP_BITS = 2**62 - 1


class ScopeFolder(NamedTuple):
    """The folder of one scope: shared, private or user."""

    scope: MemoryScope
    folder: str
    # Where its forgotten memories wait, in a folder for each day.
    archive: str

    @property
    def parent(self) -> str:
        return os.path.dirname(self.folder)

    @property
    def archive_parent(self) -> str:
        """The folder that holds `archive`."""
        return os.path.dirname(os.path.dirname(self.archive))

    @property
    def is_pulled_link(self) -> bool:
        """Whether `.gitmem` itself is a symbolic link. The user's own folders may be."""
        return self.scope == SHARED and os.path.islink(self.folder)

    def path(self, name: str) -> str:
        """Return the path of a file whose name is given as `notes/x.md`."""
        return os.path.join(self.folder, *name.split("/"))

    def name_of(self, handle: str) -> str:
        """Find the name of the file behind a `handle_of`. Returns "" if it is not here."""
        if not handle:
            return ""
        folder, _, memory_id = handle.rpartition("/")
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for base in os.listdir(self.path(folder)):
                if base.endswith(f"{memory_id}.md"):
                    return f"{folder}/{base}"
        return ""

    def writable_path(self, name: str) -> str:
        """Return a file's path, unless a symbolic link in `.gitmem` lies on the way to it."""
        if self.scope == SHARED:
            path = self.folder
            _refuse_link(path)
            for part in name.split("/"):
                path = os.path.join(path, part)
                _refuse_link(path)
        return self.path(name)


def _refuse_link(path: str) -> None:
    if os.path.islink(path):
        raise GitmemError(f"{path} is a symbolic link, and gitmem writes through none; remove it")


def handle_of(name: str, memory_id: str) -> str:
    """Refer to a file without the words in its name, so that a purge need not erase this."""
    folder = name.rpartition("/")[0]
    return f"{folder}/{memory_id}"


def scope_folders(repository: Repository) -> dict[MemoryScope, ScopeFolder]:
    clone = clone_folder(repository)
    user = user_data_folder()

    def scope_folder(scope: MemoryScope, folder: str, archive_parent: str) -> ScopeFolder:
        return ScopeFolder(scope, folder, os.path.join(archive_parent, "archive", scope))

    return {
        SHARED: scope_folder(SHARED, os.path.join(repository.root, SHARED_FOLDER), clone),
        PRIVATE: scope_folder(PRIVATE, os.path.join(clone, "private"), clone),
        USER: scope_folder(USER, os.path.join(user, "memories"), user),
    }


def spares_folder(repository: Repository) -> str:
    return os.path.join(clone_folder(repository), "spares")


def is_memory_name(name: str) -> bool:
    """Return whether a file with this name in a scope's folder is read as a memory."""
    parts = name.split("/")
    if parts[0] not in _SECTIONS or any(part.startswith(".") for part in parts):
        return False
    return os.fsencode(name).lower().endswith(_SUFFIXES)


def cache_folder(cache: Cache) -> str:
    """Return the folder of the memories' cache. It lies in the worktree's, and goes with it."""
    return os.path.join(cache.keywords, "memories")


def catalog_path(cache_folder: str) -> str:
    return os.path.join(cache_folder, "catalog.sqlite")


def index_folder(cache_folder: str) -> str:
    return os.path.join(cache_folder, "keywords")


def shown_path(repository: Repository, scope_folder: ScopeFolder, name: str) -> str:
    """Return a file's path from the repository's root, or in full for the user's own memories."""
    if scope_folder.scope == SHARED:
        return f"{SHARED_FOLDER}/{name}"
    path = scope_folder.path(name)
    if scope_folder.scope == PRIVATE:
        with contextlib.suppress(ValueError):  # on another drive
            path = os.path.relpath(path, repository.root)
    return path.replace(os.sep, "/")


# For each folder, as `scope/notes`: a stamp for each file, which any edit to it changes.
Listing = dict[str, dict[bytes, int]]


def listing_key(scope: MemoryScope, name: str) -> tuple[str, bytes]:
    """Return the folder and the base name under which a listing has a file."""
    folder, _, base = f"{scope}/{name}".rpartition("/")
    return folder, os.fsencode(base)


def split_path(folder: str, base: bytes) -> tuple[MemoryScope, str]:
    """Return the scope and the name of a file in a listing."""
    scope, _, name = f"{folder}/{os.fsdecode(base)}".partition("/")
    return cast(MemoryScope, scope), name


def stamp(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))


def signature(files: dict[bytes, int]) -> int:
    """Sum up a folder's names and stamps, so that any change to it shows."""
    return (sum(files.values()) + sum(map(zlib.crc32, files))) & _STAMP_BITS


def list_files(repository: Repository, folders: dict[MemoryScope, ScopeFolder]) -> Listing:
    """List all memory files. It takes one `stat` a file: nothing less would notice an edit."""
    listing: Listing = {}
    for path, key in _sections(folders):
        _list_folder(path, key, listing)
    for name, blob in not_checked_out(repository):
        folder, base = listing_key(SHARED, name)
        listing.setdefault(folder, {}).setdefault(base, int(blob[:15], 16))
    if repository.is_published:
        return _published_part(repository, listing)
    return listing


def _published_part(repository: Repository, listing: Listing) -> Listing:
    """Keep the shared files, but none that git ignores: those are private in effect."""
    shared = {}
    for folder, files in listing.items():
        for base in files:
            scope, name = split_path(folder, base)
            if scope == SHARED:
                shared[f"{SHARED_FOLDER}/{name}"] = (folder, base)
    if shared and repository.has_worktree:
        paths = b"".join(encode(path) + b"\0" for path in shared)
        ignored = repository.git.fields("check-ignore", "-z", "--stdin", stdin=paths, accept=(0, 1))
        for path in ignored:
            del shared[path]
    published: Listing = {}
    for folder, base in shared.values():
        published.setdefault(folder, {})[base] = listing[folder][base]
    return published


def _sections(folders: dict[MemoryScope, ScopeFolder]) -> Iterator[tuple[str, str]]:
    """Yield the path of each scope's `notes` and `qa`, with its key in a listing."""
    for scope_folder in folders.values():
        if not scope_folder.is_pulled_link:
            for section in _SECTIONS:
                yield scope_folder.path(section), f"{scope_folder.scope}/{section}"


def _list_folder(path: str, key: str, listing: Listing) -> None:
    """Add a folder and those inside it to a listing."""
    if os.path.islink(path) or not os.path.isdir(path) or key.count("/") > _MAX_DEPTH:
        return
    files = {}
    prefix = b""
    with contextlib.ExitStack() as stack, contextlib.suppress(FileNotFoundError):
        descriptor = None
        if os.stat in os.supports_dir_fd:  # the system then looks up one name, not a whole path
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
        else:
            prefix = os.fsencode(path + os.sep)
        for name in os.listdir(os.fsencode(path)):
            if name[0] == _DOT:  # an editor's file, or our own draft
                continue
            try:
                status = os.lstat(prefix + name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            if name.lower().endswith(_SUFFIXES):
                files[name] = stamp(status)
            elif stat.S_ISDIR(status.st_mode):
                inner = os.fsdecode(name)
                _list_folder(os.path.join(path, inner), f"{key}/{inner}", listing)
    if files:
        listing[key] = files


def names_changed_since(
    folders: dict[MemoryScope, ScopeFolder], moment: float
) -> dict[str, list[bytes]]:
    """List the files of each folder that has gained or lost one. It takes one `stat` a folder."""
    changed = {}
    pending = list(_sections(folders))
    for path, key in pending:
        try:
            status = os.lstat(path)
            is_changed = max(status.st_mtime, status.st_ctime) >= moment
            # A folder with no folder in it has two links, where the file system counts them.
            is_leaf = status.st_nlink == 2
            if not stat.S_ISDIR(status.st_mode) or (is_leaf and not is_changed):
                continue
            names = [name for name in os.listdir(os.fsencode(path)) if name[0] != _DOT]
        except (FileNotFoundError, NotADirectoryError):
            continue
        files = [name for name in names if name.lower().endswith(_SUFFIXES)]
        if is_changed:
            changed[key] = files
        if len(files) < len(names) and key.count("/") < _MAX_DEPTH:
            for name in map(os.fsdecode, set(names).difference(files)):
                pending.append((os.path.join(path, name), f"{key}/{name}"))
    return changed


def not_checked_out(repository: Repository) -> Iterator[tuple[str, str]]:
    """Yield the name and blob of each memory that a sparse or bare clone keeps off the disk."""
    if not repository.has_worktree:
        arguments = ["ls-tree", "-r", "-z", "HEAD"]
    elif repository.is_sparse:
        arguments = ["ls-files", "-z", "-t", "--stage"]
    else:
        return
    from gitmem.git.snapshot import MEMORY_FOLDERS  # a hook seldom comes here, and it loads much

    for row in repository.git.fields(*arguments, "--", *MEMORY_FOLDERS, accept=(0, 128)):
        description, _, path = row.partition("\t")
        # A skipped file is `S mode blob stage`, and a tree's is `mode blob blob`.
        if description.startswith(("S 100", "100")) and path.lower().endswith(".md"):
            yield path.removeprefix(f"{SHARED_FOLDER}/"), description.split()[2]


def read_file(path: str, limit: int = -1) -> bytes:
    """Read a regular file. A symbolic link or a special file raises OSError."""

    def regular_only(name: str, flags: int) -> int:
        if not stat.S_ISREG(os.lstat(name).st_mode):
            raise OSError(None, "it is a symbolic link or a special file", name)
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0))

    with open(path, "rb", opener=regular_only) as file:
        return file.read(limit)


def are_recalled(workspace: "Workspace") -> bool:
    """Return whether there may be memories to recall. If indexing them is off, delete their index.

    It takes a few system calls, so a repository with no memories pays for none of this package.
    """
    folder = cache_folder(workspace.cache)
    is_indexed = os.path.lexists(folder)
    if workspace.settings.index_memories:
        return is_indexed or may_hold_any(workspace.repository)
    if is_indexed:
        workspace.cache.discard(folder)
    return False


def may_hold_any(repository: Repository) -> bool:
    """Return whether any scope has a folder for memories, on the disk or only in git."""
    for scope_folder in scope_folders(repository).values():
        if any(os.path.isdir(scope_folder.path(section)) for section in _SECTIONS):
            return True
    return any(not_checked_out(repository))
