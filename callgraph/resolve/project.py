"""The files that a resolver may look at. Each look is noted, to tell whom a change affects."""

import posixpath
import zlib
from array import array
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Protocol, TypeVar

from callgraph import program as op
from callgraph.program import Program, Scope

# A fact that an answer rests on: a string about the files, or a part of one scope.
Need = str | tuple[Scope, str]
# The parts of a scope, besides each member's name.
HEADER = "("  # its bases and parameters
VALUE = ")"
MEMBER_NAMES = "{"

# A file of such a name stands for its folder.
_FOLDER_STEMS = ("__init__", "index", "mod")
_KEPT_PROGRAMS = 300
_Result = TypeVar("_Result")


class Source(Protocol):
    """Where a project gets its files."""

    @property
    def paths(self) -> Collection[str]: ...

    def program(self, path: str) -> Program | None: ...

    def text(self, path: str) -> str: ...

    def providers(self, name: str) -> Sequence[str]:
        """List the paths, in order, of the programs that provide this name."""

    def is_provided(self, name: str) -> bool: ...


class Project:
    """Answers questions about the files, and notes in `needs` what each answer rests on."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._paths = source.paths
        # The longest unused comes first.
        self._programs: dict[str, Program | None] = {}
        self._remembered: dict[Hashable, tuple[Any, set[Need]]] = {}
        self._is_provided: dict[str, bool] = {}
        self._shared: dict[Hashable, tuple[Any, array[int]]] = {}
        # The programs that shared results may hold, and which are therefore never dropped.
        self._pinned: dict[str, Program | None] = {}
        self.needs: set[Need] = set()
        self._shares_used: set[Hashable] = set()

    def begin_file(self) -> None:
        """Start on another file: forget the needs of the last, and long unused programs."""
        self.needs = set()
        self._shares_used = set()
        excess = max(len(self._programs) - _KEPT_PROGRAMS, 0)
        for path in list(islice(self._programs, excess)):
            if program := self._programs.pop(path):
                program.scopes.clear()  # they point back at it, which would keep both in memory

    def program(self, path: str) -> Program | None:
        self.needs.add(f"program {path}")
        if path not in self._paths:
            return None
        if path in self._pinned:
            return self._pinned[path]
        if path not in self._programs:
            self._programs[path] = self._source.program(path)
        program = self._programs.pop(path)  # to put it back at the end
        self._programs[path] = program
        return program

    def exists(self, path: str) -> bool:
        self.needs.add(f"file {path}")
        return path in self._paths

    def has_folder(self, folder: str) -> bool:
        self.needs.add(f"folder {folder}")
        return folder in self._folders

    def named(self, name: str) -> Sequence[str]:
        """List the files of this name. One that stands for its folder is named `folder/mod.rs`."""
        self.needs.add(f"named {name}")
        return self._by_name.get(name, ())

    def text(self, path: str) -> str:
        self.needs.add(f"text {path}")
        if path not in self._paths:
            return ""
        return self._source.text(path)

    def providers(self, name: str) -> Sequence[str]:
        """List the files that have this name in their `Program.provides`."""
        return self.remember(("provides", name), lambda: self._load_providers(name))

    def _load_providers(self, name: str) -> Sequence[str]:
        self.needs.add(f"provides {name}")
        return self._source.providers(name)

    def is_provided(self, name: str) -> bool:
        """Tell whether a name has any provider, which a lazy graph can tell from the first."""
        need = f"provides {name}"
        self.needs.add(need)
        if need not in self._is_provided:
            self._is_provided[need] = self._source.is_provided(name)
        return self._is_provided[need]

    def remember(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Work out once for all files what needs no evaluation and holds no program.

        Whoever asks again inherits the needs of the first computation.
        """
        if key not in self._remembered:
            self._remembered[key] = self._with_needs(compute)
        result, needs = self._remembered[key]
        self.needs |= needs
        return result  # type: ignore[no-any-return]

    def share(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Work out once for all files what is costly, and may hold the programs that it reads.

        The result must not depend on who asks, and `compute` must not itself ask for a share.
        """
        if key not in self._shared:
            result, needs = self._with_needs(compute)
            self._shared[key] = (result, array("I", codes(needs)))
            for path in _programs_read(needs) & self._programs.keys():
                self._pinned[path] = self._programs.pop(path)
        self._shares_used.add(key)
        result, _ = self._shared[key]
        return result

    def needed_codes(self) -> Sequence[int]:
        """List the `codes` of all that the present file has needed. Some may come twice."""
        needed = array("I", codes(self.needs))
        for key in self._shares_used:
            _, shared_codes = self._shared[key]
            needed += shared_codes
        return needed

    def _with_needs(self, compute: Callable[[], _Result]) -> tuple[_Result, set[Need]]:
        outer_needs = self.needs
        self.needs = set()
        try:
            return compute(), self.needs
        finally:
            self.needs = outer_needs

    def nearest(self, path: str, name: str) -> str | None:
        """Find the file of this name in the closest folder above a path."""
        for folder in folders_above(path):
            candidate = posixpath.join(folder, name)
            if self.exists(candidate):
                return candidate
        return None

    @cached_property
    def _folders(self) -> set[str]:
        return _folders_of(self._paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            by_name.setdefault(_name_of(path), []).append(path)
        return by_name


# Paths


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders from the path's own up to the root, which is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(folder: str, relative: str) -> str:
    """Join two paths and resolve their dots. The root is the empty string."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    if path == ".":
        return ""
    return path


def closest(paths: Sequence[str], to: str) -> list[str]:
    """Pick the paths that share the most leading folders with another."""
    for folder in folders_above(to):
        if not folder:
            return list(paths)
        prefix = f"{folder}/"
        if inside := [path for path in paths if path.startswith(prefix)]:
            return inside
    return []


def _name_of(path: str) -> str:
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0]
    if stem not in _FOLDER_STEMS:
        return name
    folder_name = folder.rpartition("/")[2]
    return f"{folder_name}/{name}"


def _folders_of(paths: Iterable[str]) -> set[str]:
    direct = {path.rpartition("/")[0] for path in paths}
    folders = set(direct)
    for folder in direct:
        folders.update(folders_above(folder))
    return folders


# Which needs a change touches


def lasting_need(scope: Scope, part: str) -> str:
    """Spell the need for a part of a scope, so that it can be kept without the scope's program."""
    return f"{scope.program.path} {scope.key} {part}"


def any_member(name: str) -> Need:
    """Make the need that stands for this name's coming or going in any scope at all."""
    return f"member {name}"


def _programs_read(needs: Iterable[Need]) -> set[str]:
    paths = set()
    for need in needs:
        if not isinstance(need, str):
            scope, _ = need
            paths.add(scope.program.path)
        elif need.startswith("program "):
            paths.add(need.removeprefix("program "))
    return paths


def codes(needs: Iterable[Need]) -> set[int]:
    """Turn needs into numbers. Two that share one only cost some needless work."""
    texts = []
    for need in needs:
        if isinstance(need, str):
            texts.append(need)
        else:
            texts.append(lasting_need(*need))
    if not texts:
        return set()
    encoded = "\0".join(texts).encode(errors="surrogateescape")  # quicker than one by one
    return set(map(zlib.crc32, encoded.split(b"\0")))


def changed_by_paths(gone: set[str], new: set[str], present: Iterable[str]) -> set[Need]:
    """List what may read otherwise, now that files have come and gone."""
    changed: set[Need] = set()
    for path in gone | new:
        changed.add(f"file {path}")
        changed.add(f"program {path}")
        changed.add(f"text {path}")
        changed.add(f"named {_name_of(path)}")
    folders = _folders_of(gone) ^ _folders_of(new)
    if folders:
        folders -= _folders_of(path for path in present if path not in new)
    changed.update(f"folder {folder}" for folder in folders)
    return changed


def changed_by_provides(old: Iterable[str], new: Iterable[str]) -> set[Need]:
    """List what may read otherwise, now that a file provides other names."""
    return {f"provides {name}" for name in set(old) ^ set(new)}


def changed_by_content(path: str, old: Program | None, new: Program | None) -> set[Need]:
    """List what may read otherwise, now that a file has changed."""
    changed: set[Need] = {f"text {path}"}
    if old is None or new is None or _heading(old) != _heading(new):
        changed.add(f"program {path}")
        return changed
    numbers: dict[object, int] = {}
    before = _describe_parts(old, numbers)
    after = _describe_parts(new, numbers)
    for part, _ in before.items() ^ after.items():
        changed.add(f"{path} {part}")
    for _, name in _member_names(old) ^ _member_names(new):
        changed.add(any_member(name))
    return changed


def _member_names(program: Program) -> set[tuple[str, str]]:
    return {(scope.key, name) for scope in program.scopes for name in scope.members}


def _heading(program: Program) -> object:
    """Return what a resolver may read of a program without noting a part of one scope."""
    return program.language, program.package, program.scopes[0].flags


def _describe_parts(program: Program, numbers: dict[object, int]) -> dict[str, object]:
    """Describe each part of each scope, in terms that do not depend on what else the file holds.

    Scopes and expressions are numbered by what they say, in `numbers`, which both versions share.
    """

    def number(meaning: object) -> int:
        return numbers.setdefault(meaning, len(numbers))

    scope_numbers: dict[Scope | None, int] = {None: -1}
    for scope in program.scopes:
        parent = scope_numbers[scope.parent]
        meaning = (scope.key, scope.kind, scope.unit, scope.flags, scope.least, scope.most, parent)
        scope_numbers[scope] = number(meaning)

    row_numbers: list[int] = []

    def renumber(expressions: Iterable[int]) -> tuple[int, ...]:
        return tuple(row_numbers[expression] for expression in expressions)

    for operation, label, *operands in program.expressions:
        if operation == op.DEFINITION:
            label = scope_numbers[program.scopes[label]]
        row_numbers.append(number((operation, label, renumber(operands))))

    parts: dict[str, object] = {}
    for scope in program.scopes:
        parts[f"{scope.key} {HEADER}"] = (renumber(scope.bases), renumber(scope.parameters))
        parts[f"{scope.key} {VALUE}"] = row_numbers[scope.value]
        parts[f"{scope.key} {MEMBER_NAMES}"] = tuple(scope.members)
        for name, expressions in scope.members.items():
            parts[f"{scope.key} {name}"] = renumber(expressions)
    return parts
