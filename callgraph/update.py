"""Bring a stored graph up to date, resolving again only the files that a change can affect."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from callgraph.edges import Resolution
from callgraph.program import Program
from callgraph.resolve.project import Project, changed_by_content, changed_by_paths, codes
from callgraph.resolve.sites import resolve
from callgraph.store import StoredFile


class Files(Protocol):
    @property
    def versions(self) -> Mapping[str, str]:
        """Each path, with a value that changes whenever its content does."""

    def packed(self, path: str) -> bytes | None:
        """The file's program, if it has one, from `Program.to_bytes`."""

    def packed_before(self, file: StoredFile) -> bytes | None:
        """The same for an earlier version. Without it, all that looked at the file is redone."""

    def text(self, path: str) -> str: ...


class Graph(Protocol):
    """What an update asks of `Store`, for a graph that rests in another form."""

    def transaction(self, *, writes: bool) -> AbstractContextManager[None]: ...
    def clear(self) -> None: ...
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
    def __init__(self, files: Files, store: Graph) -> None:
        self._files = files
        self.paths = files.versions
        self.text = files.text
        self.providers = store.providers

    def program(self, path: str) -> Program | None:
        return _unpacked(self._files.packed(path), path)


def _unpacked(packed: bytes | None, path: str) -> Program | None:
    return Program.from_bytes(packed, path) if packed else None


def update(
    store: Graph,
    files: Files,
    note: str = "",
    *,
    afresh: bool = False,
    among: Collection[str] | None = None,
    track: Callable[[Sequence[str]], Iterable[str]] = iter,
) -> list[str]:
    """Returns the paths that were resolved. `track` may report on them as they go by.

    If the changes are known to be `among` some paths, no other is compared.
    """
    with store.transaction(writes=True):
        if afresh:
            store.clear()
        before = store.files(among)
        present = files.versions.keys() if among is None else files.versions.keys() & among
        ids: dict[str, int] = {}
        changed = changed_by_paths(before.keys() - present, present - before.keys(), files.versions)
        fresh = set()
        for path in sorted(before.keys() | present):
            old, version = before.get(path), files.versions.get(path)
            if old and old.version == version:
                continue
            packed = None if version is None else files.packed(path)
            language, provides = Program.heading(packed) if packed else ("", [])
            if old:
                earlier = _unpacked(files.packed_before(old), path) if packed else None
                changed |= changed_by_content(path, earlier, _unpacked(packed, path))
            names = set(provides).symmetric_difference(store.provided(old.id) if old else ())
            changed |= {f"provides {name}" for name in names}
            if old:
                store.remove_file(old.id)
            if version is not None:
                ids[path] = store.add_file(path, version, language, provides)
            if packed:
                fresh.add(path)
        affected = store.needing(codes(changed)) if changed and not afresh else {}
        for file in affected.values():
            store.remove_resolution(file)
        ids |= affected
        project = Project(_Source(files, store))
        paths = sorted(fresh.union(affected))
        for path in track(paths):
            resolution = resolve(project, path)
            if program := project.program(path):
                store.add_resolution(ids[path], program, resolution)
                program.shed()
        store.finish(note)
    return paths
