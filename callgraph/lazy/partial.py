"""A call graph in memory, to which files and sites are added as a question needs them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from callgraph import program as op
from callgraph.languages import LANGUAGES
from callgraph.lazy.words import Text, Words, word_of
from callgraph.program import Program, Site
from callgraph.resolution import Resolution, unit_id
from callgraph.resolve.hierarchy import type_id
from callgraph.resolve.project import Project
from callgraph.resolve.rules import rules_for
from callgraph.resolve.sites import resolve_memberships, resolve_relations, resolve_sites
from callgraph.store import Store, encode_path


class Files(Protocol):
    """The files that a partial graph is made from. Any method may raise `TooWide`."""

    @property
    def versions(self) -> Mapping[str, str]:
        """Has a key for each path."""

    def texts(self) -> Mapping[str, Text]:
        """Read every file that may have a program."""

    def count_name(self) -> None:
        """Hear that all files are about to be searched for one more name."""

    def prepare(self, paths: Collection[str]) -> None:
        """Get ready to give these files' programs. Many are best parsed together."""

    def packed(self, path: str) -> bytes | None:
        """Return the file's program, if it has one, from `Program.to_bytes`."""

    def text(self, path: str) -> str: ...


class PartialGraph:
    """Fills a store. A file is first *outlined*, which gives it its units.

    Its relations and its calls are added apart, since each leads to many other files.
    """

    def __init__(self, files: Files) -> None:
        self.store = Store()
        self.store.make_indexes()
        self._files = files
        self._source = _Source(files)
        self._project = Project(self._source)
        # The id of each outlined file, or None if it has no program.
        self._outlined: dict[str, int | None] = {}
        self._related: set[str] = set()
        self._resolved: dict[str, set[tuple[object, ...]]] = {}

    @property
    def words(self) -> Words:
        return self._source.words

    def program(self, path: str) -> Program | None:
        """Load a file's program. It is good until the next file is resolved."""
        return self._project.program(path)

    def providers(self, name: str) -> Sequence[str]:
        return self._project.providers(name)

    def prepare(self, paths: Collection[str]) -> None:
        self._files.prepare([path for path in paths if path in self._files.versions])

    def path_of(self, unit: int) -> str | None:
        """Find the file of a unit or a type that something resolved so far leads to."""
        return self._source.paths_by_id.get(unit)

    def outline(self, paths: Iterable[str]) -> None:
        wanted = sorted(set(paths) - self._outlined.keys())
        self.prepare(wanted)
        for path in wanted:
            memberships = resolve_memberships(self._project, path)
            file = None
            if program := self.program(path):
                file = self.store.add_file(path, "", program.language, ())
                self.store.add_resolution(file, program, Resolution([], [], memberships, ()))
            self._outlined[path] = file

    def relate(self, paths: Iterable[str]) -> None:
        """Add what the types and methods of these files inherit from and replace."""
        wanted = sorted(set(paths) - self._related)
        self.outline(wanted)
        for path in wanted:
            if file := self._outlined[path]:
                self.store.add_relations(file, resolve_relations(self._project, path))
            self._related.add(path)

    def add_sites(self, path: str, sites: Iterable[Site]) -> None:
        """Resolve those of a file's sites that are not yet resolved."""
        resolved = self._resolved.setdefault(path, set())
        wanted = [site for site in sites if tuple(site) not in resolved]
        if not wanted:
            return
        self.outline([path])
        if file := self._outlined[path]:
            self.store.add_calls(file, resolve_sites(self._project, path, wanted))
        resolved.update(map(tuple, wanted))


class _Source:
    """Shows a `Project` the files, and finds by their words which of them provide a name."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.paths = files.versions
        self.text = files.text
        self.paths_by_id: dict[int, str] = {}
        self._identified: set[str] = set()
        self._provided: dict[str, frozenset[str]] = {}

    @cached_property
    def words(self) -> Words:
        return Words(self._files.texts())

    def program(self, path: str) -> Program | None:
        self._files.prepare([path])
        packed = self._files.packed(path)
        if not packed:
            return None
        program = Program.from_bytes(packed, path)
        if path not in self._identified:
            ids = [unit_id(path, unit.key) for unit in program.units]
            ids += [type_id(scope) for scope in program.scopes if not scope.unit]
            self.paths_by_id.update(dict.fromkeys(ids, path))
            self._identified.add(path)
        return program

    def providers(self, name: str) -> Sequence[str]:
        candidates = possible_providers(self._words_of_providers, name)
        self._files.prepare(candidates)
        return sorted((path for path in candidates if self._provides(path, name)), key=encode_path)

    def is_provided(self, name: str) -> bool:
        candidates = possible_providers(self._words_of_providers, name)
        return any(self._provides(path, name) for path in candidates)

    def _provides(self, path: str, name: str) -> bool:
        if path not in self._provided:
            self._files.prepare([path])
            packed = self._files.packed(path)
            self._provided[path] = frozenset(Program.heading(packed)[1] if packed else ())
        return name in self._provided[path]

    @cached_property
    def _words_of_providers(self) -> Words:
        return words_of_providers(self.words.texts)


def words_of_providers(texts: Mapping[str, Text]) -> Words:
    """Keep only the text that may provide a name, since hundreds of names are looked up."""
    providing = {}
    for path, (language, source) in texts.items():
        if pattern := LANGUAGES[language].providing_part:
            source = b"\n".join(re.findall(pattern, source))
        if source:
            providing[path] = Text(language, source)
    return Words(providing)


def possible_providers(words: Words, name: str) -> list[str]:
    """List the files whose text allows that they provide a name."""
    is_required_method = name.startswith(op.REQUIRED)
    kind, _, name = name.removeprefix(op.REQUIRED).rpartition(" ")
    # Each scope that the name spells out, as `Shop::Cart` does, is opened in the same file.
    parts = Counter([word_of(name), *re.findall(r"(\w+)::", name)])
    if kind == "namespace":
        parts.update(re.findall(r"(\w+)\.", name))
    paths = set.intersection(*map(words.holding, parts))
    if is_required_method:
        paths = {path for path in paths if rules_for(words.texts[path].language).implies_interfaces}
    for word, count in parts.items():
        paths = {path for path in paths if words.count_provisions(path, word, kind) >= count}
    return sorted(paths)
