"""The part that holds the packed commit's call graph, a row for every path.

The usual update brings it from one commit to another: a base's to the packed commit, and a loaded
one to whatever the clone has checked out.
"""

import contextlib
import os
import struct
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, NamedTuple

import msgspec

from callgraph import resolution as edges
from callgraph.program import Program
from callgraph.resolution import Membership, Relation, Resolution, unit_id
from callgraph.store import Store, StoredFile, lines_by_call
from callgraph.update import update
from gitmem.git.process import decode, encode
from gitmem.git.snapshot import Entry
from gitmem.index.graph import can_be_packed
from gitmem.index.programs import AWAITED, SKIPPED
from gitmem.packs import programs, validation
from gitmem.packs.container import Fields, Rows
from gitmem.packs.parses import UNTOLD, LoadedProgram, Parse
from gitmem.packs.source_commit import SourceCommit
from gitmem.packs.validation import Array, Count, CountOrNone, require, require_indexes
from gitmem.progress import Progress
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace

# A version that no clone's file has, so each resolves that file for itself.
_UNTOLD = "untold"
_CERTAINTIES = {edges.RESOLVED, edges.POSSIBLE, edges.REFERENCE}
_RELATIONS = {edges.INHERITS, edges.OVERRIDES, edges.IMPLEMENTS, edges.ADOPTED}
_CODE_BYTES = 4

_UnitId = Annotated[int, msgspec.Meta(ge=0, le=1 << 56)]
_Flag = bool | Annotated[int, msgspec.Meta(ge=0, le=1)]


class _Row(NamedTuple):
    version: bytes
    # JSON: its language, and the names that it provides. Empty if it has no program.
    heading: bytes = b""
    # The codes of all that its resolution depends on.
    needs: bytes = b""
    # JSON: a `_PackedResolution`.
    resolution: bytes = b""


class _Heading(NamedTuple):
    language: str | None
    provides: list[str]


class _PackedResolution(Array):
    """A `Resolution` with its calls as three columns, which compress better than rows."""

    # The fields of `Outcome`.
    outcomes: list[tuple[str | None, _UnitId, str, str, _UnitId, _Flag, CountOrNone]]
    # For each call: an index into the program's units, a line, and an index into `outcomes`.
    call_units: list[Count]
    call_lines: list[Count]
    call_outcomes: list[Count]
    # The fields of `Relation`.
    relations: list[tuple[_UnitId, str, _UnitId, str]]
    # A unit's key, and the fields of its `Membership`.
    memberships: list[tuple[str, _UnitId, Count]]


def build(
    source: SourceCommit, parses: Rows, earlier: Rows, earlier_parses: Rows, progress: Progress
) -> Rows:
    """Update the `earlier` rows to the packed commit."""
    graph = _RowGraph(earlier)
    files = _PackedFiles(source, parses, earlier_parses)
    update(graph, files, track=lambda paths: progress.track("calls", paths, len(paths)))
    return graph.by_path()


def rows_from_clone(clone: Workspace, source: SourceCommit, parses: Rows) -> Rows:
    """Make rows of the clone's own graph for `build` to start from, if it is of this commit."""
    if not (source.cached and os.path.exists(clone.cache.graph)):
        return {}
    graph = _RowGraph({})
    files = _PackedFiles(source, parses, {})
    with open_graph(clone.cache) as store, store.transaction():
        if not can_be_packed(store, source.commit):
            return {}
        for path, (file, version, language) in store.files().items():
            number = graph.add_file(path, version, language or "", store.provided(file))
            # `build` replaces any other version, and redoes all that rested on it.
            if language and version == files.versions.get(path) and (packed := files.packed(path)):
                program = Program.from_bytes(packed, path)
                graph.add_resolution(number, program, store.resolution(file, program))
    return graph.by_path()


class _PackedFiles:
    """The resolver's view of the packed commit, with programs taken from the parses part."""

    def __init__(self, source: SourceCommit, parses: Rows, earlier_parses: Rows) -> None:
        self._source = source
        self._parses = parses
        self._earlier: dict[tuple[str, str], Parse] = {}
        for row in map(Parse._make, earlier_parses.values()):
            self._earlier[row.blob.hex(), row.language.decode()] = row
        self.versions = {path: self._version(path) for path in source.blobs}

    def _version(self, path: str) -> str:
        if path in self._source.skipped:
            return SKIPPED
        row = self._parse_of(path)
        if row is None or row.language == UNTOLD:
            return _UNTOLD
        return row.blob.hex()

    def _parse_of(self, path: str) -> Parse | None:
        fields = self._parses.get(encode(path))
        if fields is None:
            return None
        return Parse._make(fields)

    def packed(self, path: str) -> bytes | None:
        return _program_in(self._parse_of(path))

    def packed_before(self, file: StoredFile) -> bytes | None:
        return _program_in(self._earlier.get((file.version, file.language or "")))

    def text(self, path: str) -> str:
        if self.versions[path] in (SKIPPED, _UNTOLD):
            return ""
        return self._source.snapshot.text(path)


def _program_in(row: Parse | None) -> bytes | None:
    if row is None:
        return None
    return programs.compress(row.program_heading, row.program_body, level=0)


def _unpack_codes(packed: bytes) -> tuple[int, ...]:
    count, rest = divmod(len(packed), _CODE_BYTES)
    require(rest == 0, "a code is cut")
    return struct.unpack(f">{count}I", packed)


class _RowGraph:
    """The `Graph` that `update` works on, kept as rows. It decodes only those that are used."""

    def __init__(self, rows: Rows) -> None:
        # Both by the number of the file.
        self.paths = [decode(key) for key in rows]
        self.rows = dict(enumerate(map(_Row._make, rows.values())))
        self._providers: dict[str, set[str]] = {}
        for file in self.rows:
            self._add_provider(file)

    def by_path(self) -> Rows:
        return {encode(self.paths[file]): row for file, row in self.rows.items()}

    def _heading(self, file: int) -> _Heading:
        raw = self.rows[file].heading
        if not raw:
            return _Heading(None, [])
        return _Heading._make(validation.parse(raw))

    def _add_provider(self, file: int) -> None:
        for name in self.provided(file):
            self._providers.setdefault(name, set()).add(self.paths[file])

    def transaction(self, *, writes: bool) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def files(self, among: Collection[str] | None = None) -> dict[str, StoredFile]:
        files = {}
        for file, row in self.rows.items():
            path = self.paths[file]
            if among is None or path in among:
                files[path] = StoredFile(file, row.version.decode(), self._heading(file).language)
        return files

    def providers(self, name: str) -> list[str]:
        return sorted(self._providers.get(name, ()), key=encode)

    def provided(self, file: int) -> list[str]:
        return list(self._heading(file).provides)

    def needing(self, codes: Collection[int]) -> dict[str, int]:
        wanted = frozenset(codes)
        return {
            self.paths[file]: file
            for file, row in self.rows.items()
            if not wanted.isdisjoint(_unpack_codes(row.needs))
        }

    def add_file(self, path: str, version: str, language: str, provides: Iterable[str]) -> int:
        file = len(self.paths)
        self.paths.append(path)
        heading = b""
        if language:
            heading = validation.dump(_Heading(language, list(provides)))
        self.rows[file] = _Row(version.encode(), heading)
        self._add_provider(file)
        return file

    def remove_file(self, file: int) -> None:
        for name in self.provided(file):
            self._providers[name].discard(self.paths[file])
        del self.rows[file]

    def remove_resolution(self, file: int) -> None:
        self.rows[file] = self.rows[file]._replace(needs=b"", resolution=b"")

    def add_resolution(self, file: int, program: Program, resolution: Resolution) -> None:
        needs = sorted(set(resolution.needs))
        self.rows[file] = self.rows[file]._replace(
            needs=struct.pack(f">{len(needs)}I", *needs),
            resolution=_dump_resolution(program, resolution),
        )

    def finish(self, note: str) -> None:
        """Do nothing, since the pack's heading says which commit the graph is of."""


def _unit_ids(program: Program) -> list[int]:
    return [unit_id(program.path, unit.key) for unit in program.units]


def _dump_resolution(program: Program, resolution: Resolution) -> bytes:
    """Pack a resolution. One that was read back from a stored graph gives the same bytes."""
    unit_numbers = {unit: number for number, unit in enumerate(_unit_ids(program))}
    outcome_numbers: dict[edges.Outcome, int] = {}
    packed = _PackedResolution([], [], [], [], [], [])
    for (caller, outcome), lines in lines_by_call(resolution.calls).items():
        outcome = outcome._replace(dispatches=bool(outcome.dispatches))
        number = outcome_numbers.setdefault(outcome, len(outcome_numbers))
        packed.call_units += [unit_numbers[caller]] * len(lines)
        packed.call_lines += lines
        packed.call_outcomes += [number] * len(lines)
    packed.outcomes += outcome_numbers
    packed.relations += resolution.relations
    for unit in program.units:
        owner, flags = resolution.memberships.get(unit.key, (edges.NO_UNIT, 0))
        flags &= ~unit.flags
        if owner or flags:
            packed.memberships.append((unit.key, owner, flags))
    return validation.dump(msgspec.structs.astuple(packed))


class LoadedFile(NamedTuple):
    """One file of a pack's graph, checked. A file with no program has only its version."""

    version: str
    program: Program | None = None
    needs: bytes = b""
    resolution: _PackedResolution | None = None


def load(
    rows: Iterable[tuple[bytes, Fields]], parsed: Mapping[str, LoadedProgram]
) -> dict[str, LoadedFile]:
    """Check the rows against the programs of the parses part, and return them by path."""
    files = {}
    for key, fields in rows:
        path = validation.path_of(key)
        row = _Row._make(fields)
        version = row.version.decode()
        if version not in (SKIPPED, _UNTOLD):
            validation.require_oids([version])
        if not row.heading:
            require(path not in parsed, "a program that is not resolved")
            files[path] = LoadedFile(version)
            continue
        blob, program = parsed[path]
        require(blob == version, "calls of another version")
        require(len(row.needs) % _CODE_BYTES == 0, "a code is cut")
        resolution = validation.parse_as(_PackedResolution, row.resolution)
        _check(program, resolution)
        files[path] = LoadedFile(version, program, row.needs, resolution)
    return files


def _check(program: Program, packed: _PackedResolution) -> None:
    certainties = {certainty for _name, _target, certainty, *_ in packed.outcomes}
    relations = {kind for _unit, kind, _other, _outside in packed.relations}
    require(certainties <= _CERTAINTIES and relations <= _RELATIONS, "an unknown name")
    count = len(packed.call_units)
    require(count == len(packed.call_lines) == len(packed.call_outcomes), "a call is cut")
    require_indexes(packed.call_units, program.units)
    require_indexes(packed.call_outcomes, packed.outcomes)


def is_nearer(files: Mapping[str, LoadedFile], store: Store, present: Mapping[str, Entry]) -> bool:
    """Tell whether the pack's graph differs from the work tree in fewer files than the stored."""

    def distance(graph: Mapping[str, LoadedFile | StoredFile]) -> int:
        differing = len(graph.keys() - present.keys())
        for path, entry in present.items():
            if path not in graph or graph[path].version not in (entry.blob, SKIPPED, AWAITED):
                differing += 1
        return differing

    return distance(files) < distance(store.files())


def put(files: Iterable[tuple[str, LoadedFile]], store: Store, note: str) -> None:
    """Replace the stored graph with a pack's."""
    with store.transaction(writes=True):
        store.clear()
        for path, (version, program, needs, packed) in files:
            if program is None or packed is None:
                store.add_file(path, version, "", ())
            else:
                file = store.add_file(path, version, program.language, program.provides)
                store.add_resolution(file, program, _unpack_resolution(program, needs, packed))
        store.finish(note)


def _unpack_resolution(program: Program, needs: bytes, packed: _PackedResolution) -> Resolution:
    ids = _unit_ids(program)
    outcomes = list(map(edges.Outcome._make, packed.outcomes))
    callers = [ids[number] for number in packed.call_units]
    call_outcomes = [outcomes[number] for number in packed.call_outcomes]
    return Resolution(
        calls=list(zip(callers, packed.call_lines, call_outcomes, strict=True)),
        relations=list(map(Relation._make, packed.relations)),
        memberships={key: Membership(owner, flags) for key, owner, flags in packed.memberships},
        needs=set(_unpack_codes(needs)),
    )
