"""The files that a resolver may look at. Each look is noted, to tell whom a change affects."""

import posixpath
import zlib
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Protocol, TypeVar

from callgraph import program as op
from callgraph.program import Program, Scope

# A fact that an answer rests on: a string about the files, or a part of one scope.
Need = str | tuple[Scope, str]
HEADER, VALUE, MEMBER_NAMES = "(", ")", "{"

_FOLDER_STEMS = ("__init__", "index", "mod")
_KEPT_PROGRAMS = 600
_Result = TypeVar("_Result")


class Source(Protocol):
    @property
    def paths(self) -> Collection[str]: ...

    def program(self, path: str) -> Program | None: ...

    def text(self, path: str) -> str: ...

    def providers(self, name: str) -> Sequence[str]:
        """The paths, in order, of the programs that provide this name."""


class Project:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._paths = source.paths
        self._programs: dict[str, Program | None] = {}
        self._remembered: dict[Hashable, tuple[Any, set[Need]]] = {}
        self.needs: set[Need] = set()

    def begin(self) -> None:
        """Start on another file."""
        self.needs = set()
        for path in list(islice(self._programs, max(len(self._programs) - _KEPT_PROGRAMS, 0))):
            if program := self._programs.pop(path):
                program.scopes.clear()  # they point back at it, which would keep both in memory

    def program(self, path: str) -> Program | None:
        self.needs.add(f"program {path}")
        if path not in self._paths:
            return None
        # Taken out and put back, so that the longest unused comes first.
        found = self._programs.pop(path) if path in self._programs else self._source.program(path)
        self._programs[path] = found
        return found

    def exists(self, path: str) -> bool:
        self.needs.add(f"file {path}")
        return path in self._paths

    def has_folder(self, folder: str) -> bool:
        self.needs.add(f"folder {folder}")
        return folder in self._folders

    def named(self, name: str) -> Sequence[str]:
        """The files of this name. One that stands for its folder is named as `folder/mod.rs`."""
        self.needs.add(f"named {name}")
        return self._by_name.get(name, ())

    def text(self, path: str) -> str:
        self.needs.add(f"text {path}")
        return self._source.text(path) if path in self._paths else ""

    def providers(self, name: str) -> Sequence[str]:
        return self.remember(("provides", name), lambda: self._providers(name))

    def _providers(self, name: str) -> Sequence[str]:
        self.needs.add(f"provides {name}")
        return self._source.providers(name)

    def remember(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Work out once for all files what needs no evaluation and holds no program."""
        if key not in self._remembered:
            outer, self.needs = self.needs, set()
            try:
                self._remembered[key] = compute(), self.needs
            finally:
                self.needs = outer
        result, needs = self._remembered[key]
        self.needs |= needs
        return result  # type: ignore[no-any-return]

    def nearest(self, path: str, name: str) -> str | None:
        """The file of this name in the closest folder above a path."""
        places = (posixpath.join(folder, name) for folder in folders_above(path))
        return next(filter(self.exists, places), None)

    @cached_property
    def _folders(self) -> set[str]:
        return _folders_of(self._paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            found.setdefault(_name_of(path), []).append(path)
        return found


def folders_above(path: str) -> Iterator[str]:
    """From the path's own folder up to the root, which is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def closest(paths: Sequence[str], to: str) -> list[str]:
    """Those that share the most leading folders with a path."""
    for folder in folders_above(to):
        if inside := [path for path in paths if path.startswith(f"{folder}/") or not folder]:
            return inside
    return []


def _name_of(path: str) -> str:
    folder, _, name = path.rpartition("/")
    stands_for_folder = name.partition(".")[0] in _FOLDER_STEMS
    return f"{folder.rpartition('/')[2]}/{name}" if stands_for_folder else name


def _folders_of(paths: Iterable[str]) -> set[str]:
    own = {path.rpartition("/")[0] for path in paths}
    return own.union(*map(folders_above, own))


def codes(needs: Iterable[Need]) -> set[int]:
    """Needs as numbers. Two that share one only cost some needless work."""
    texts = [n if isinstance(n, str) else f"{n[0].program.path} {n[0].key} {n[1]}" for n in needs]
    joined = "\0".join(texts).encode(errors="surrogateescape")
    return set(map(zlib.crc32, joined.split(b"\0"))) if texts else set()


def changed_by_paths(gone: set[str], new: set[str], present: Iterable[str]) -> set[Need]:
    moved, folders = gone | new, _folders_of(gone) ^ _folders_of(new)
    if folders:
        folders -= _folders_of(path for path in present if path not in new)
    return {
        *(f"{aspect} {path}" for path in moved for aspect in ("file", "program", "text")),
        *(f"named {_name_of(path)}" for path in moved),
        *(f"folder {folder}" for folder in folders),
    }


def changed_by_content(path: str, old: Program | None, new: Program | None) -> set[Need]:
    """What may read otherwise, now that a file has changed."""
    changed: set[Need] = {f"text {path}"}
    if not (old and new) or _heading(old) != _heading(new):
        return changed | {f"program {path}"}
    numbers: dict[object, int] = {}
    before, after = _meanings(old, numbers), _meanings(new, numbers)
    return changed | {f"{path} {part}" for part, _ in before.items() ^ after.items()}


def _heading(program: Program) -> object:
    return program.language, program.package, program.scopes[0].flags


def _meanings(program: Program, numbers: dict[object, int]) -> dict[str, object]:
    """Each part of each scope, in terms that do not depend on what else the file holds."""

    def number(meaning: object) -> int:
        return numbers.setdefault(meaning, len(numbers))

    scopes: dict[Scope | None, int] = {None: -1}
    for s in program.scopes:
        scopes[s] = number((s.key, s.kind, s.unit, s.flags, s.least, s.most, scopes[s.parent]))
    rows: list[int] = []
    for operation, label, *operands in program.expressions:
        stable = scopes[program.scopes[label]] if operation == op.DEFINITION else label
        rows.append(number((operation, stable, *(rows[each] for each in operands))))

    def listed(expressions: Iterable[int]) -> tuple[int, ...]:
        return tuple(rows[each] for each in expressions)

    parts: dict[str, object] = {}
    for s in program.scopes:
        parts[f"{s.key} {HEADER}"] = listed(s.bases), listed(s.parameters)
        parts[f"{s.key} {VALUE}"] = rows[s.value]
        parts[f"{s.key} {MEMBER_NAMES}"] = tuple(s.members)
        parts |= {f"{s.key} {name}": listed(values) for name, values in s.members.items()}
    return parts
