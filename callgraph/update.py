"""Bring a stored graph up to date, resolving again only the files that a change can affect."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from callgraph.program import Program
from callgraph.resolution import Resolution
from callgraph.resolve.project import (
    Need,
    Project,
    changed_by_content,
    changed_by_paths,
    changed_by_provides,
    codes,
)
from callgraph.resolve.sites import resolve
from callgraph.store import StoredFile


class Files(Protocol):
    """The present state of the files that a graph is made from."""

    @property
    def versions(self) -> Mapping[str, str]:
        """Each path, with a value that changes whenever its content does."""

    def packed(self, path: str) -> bytes | None:
        """Return the file's program, if it has one, from `Program.to_bytes`."""

    def packed_before(self, file: StoredFile) -> bytes | None:
        """Return an earlier version's program. Without it, all that read the file is redone."""

    def text(self, path: str) -> str: ...


class Graph(Protocol):
    """What an update asks of `Store`, for a graph that is kept in another form."""

    def transaction(self, *, writes: bool) -> AbstractContextManager[None]: ...
    def files(self, among: Collection[str] | None = None) -> dict[str, StoredFile]: ...
    def providers(self, name: str) -> list[str]: ...
    def provided(self, file: int) -> list[str]: ...
    def needing(self, codes: Collection[int]) -> dict[str, int]: ...
    def add_file(self, path: str, version: str, language: str, provides: Iterable[str]) -> int: ...
    def remove_file(self, file: int) -> None: ...
    def add_resolution(self, file: int, program: Program, resolution: Resolution) -> None: ...
    def remove_resolution(self, file: int) -> None: ...
    def finish(self, note: str) -> None: ...


class _Source:
    """Shows a `Project` the files, and what the store knows they provide."""

    def __init__(self, files: Files, store: Graph) -> None:
        self._files = files
        self.paths = files.versions
        self.text = files.text
        self.providers = store.providers

    def is_provided(self, name: str) -> bool:
        return bool(self.providers(name))

    def program(self, path: str) -> Program | None:
        return _unpack(self._files.packed(path), path)


def _unpack(packed: bytes | None, path: str) -> Program | None:
    if not packed:
        return None
    return Program.from_bytes(packed, path)


def update(
    store: Graph, files: Files, track: Callable[[Sequence[str]], Iterable[str]] = iter
) -> list[str]:
    """Bring the graph up to date with the files, in one go. Returns the paths that were resolved.

    `track` may report on the paths as they go by.
    """
    with store.transaction(writes=True):
        unresolved = invalidate(store, files)
        resolver = Resolver(store, files)
        paths = sorted(unresolved)
        for path in track(paths):
            resolver.add(path, unresolved[path], resolver.resolve(path))
        store.finish("")
    return paths


def invalidate(store: Graph, files: Files, among: Collection[str] | None = None) -> dict[str, int]:
    """List the present files, and drop each resolution that their changes may make wrong.

    Returns the ids, by path, of the files that this leaves to be resolved. If the changes are known
    to be `among` some paths, no other is compared.
    """
    unresolved, changed = _replace_changed_files(store, files, among)
    if changed:
        for path, file in store.needing(codes(changed)).items():
            store.remove_resolution(file)
            unresolved[path] = file
    return unresolved


class Resolver:
    """Resolves the files of a graph, in any order, once `invalidate` has listed them all."""

    def __init__(self, store: Graph, files: Files) -> None:
        self._store = store
        self._project = Project(_Source(files, store))

    def resolve(self, path: str) -> Resolution:
        return resolve(self._project, path)

    def add(self, path: str, file: int, resolution: Resolution) -> None:
        """Store a file's resolution, which may come from another process."""
        self._project.begin_file()
        if program := self._project.program(path):
            self._store.add_resolution(file, program, resolution)
            program.drop_units_and_sites()


def _replace_changed_files(
    store: Graph, files: Files, among: Collection[str] | None
) -> tuple[dict[str, int], set[Need]]:
    """Make the store's list of files match the present one.

    Returns the ids, by path, of the new versions that have a program, and the facts that changed.
    """
    stored = store.files(among)
    versions = files.versions
    present = set(versions) if among is None else versions.keys() & among
    changed = changed_by_paths(stored.keys() - present, present - stored.keys(), versions)
    unresolved = {}
    for path in sorted(stored.keys() | present):
        old = stored.get(path)
        version = versions.get(path)
        if old and old.version == version:
            continue
        packed = None
        if version is not None:
            packed = files.packed(path)
        language = ""
        provides: list[str] = []
        if packed:
            language, provides = Program.heading(packed)

        provided_before = []
        if old:
            changed |= _compare_programs(files, path, old, packed)
            provided_before = store.provided(old.id)
            store.remove_file(old.id)
        changed |= changed_by_provides(provided_before, provides)
        if version is not None:
            file = store.add_file(path, version, language, provides)
            if packed:
                unresolved[path] = file
    return unresolved, changed


def _compare_programs(files: Files, path: str, old: StoredFile, packed: bytes | None) -> set[Need]:
    if not packed:
        return changed_by_content(path, None, None)
    earlier = _unpack(files.packed_before(old), path)
    return changed_by_content(path, earlier, _unpack(packed, path))
