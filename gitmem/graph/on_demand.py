"""A call graph for questions that must not wait for an index.

It is the worktree's stored graph if that is nearly current. Otherwise it resolves only the calls
that a question needs, in the files that name its symbols, and gives up beyond its limits.
"""

import contextlib
import os
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from callgraph import conventions
from callgraph import program as op
from callgraph.languages import LANGUAGES, family_of, language_of
from callgraph.links import Links
from callgraph.program import Program, Site
from callgraph.resolution import REFERENCE
from callgraph.store import Store
from gitmem.git.snapshot import Snapshot
from gitmem.graph.mentions import Mentions, Sought, describe_by_file, family_of_path
from gitmem.graph.report import Caller, NamedIn, Subject, Uses
from gitmem.graph.sites import caller_of, rank_links
from gitmem.graph.targets import called_as, node_at
from gitmem.graph.unread import unread_lines
from gitmem.index.graph import UNREAD, SnapshotFiles, catch_up, unread_files
from gitmem.log import tolerate
from gitmem.progress import Progress
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace

_MAX_SCANNED_FILES = 600
# The share of the bytes that the files naming a symbol may take. The rest is for what they import.
_NAMING_FILES_SHARE = 0.4


class Limits(NamedTuple):
    """How much work is allowed. The defaults take about a moment."""

    # The stored graph is updated only if no more files than this have changed.
    changed_files: int = 30
    # Without it: how many files may name one symbol, and all the symbols of one question.
    files_per_symbol: int = 40
    files: int = 40
    # For each family of languages, over all questions.
    parsed_bytes: int = 1_200_000


_DEFAULT_LIMITS = Limits()


class Wanted(NamedTuple):
    """A symbol whose callers are wanted."""

    path: str
    symbol: str
    language: str

    @property
    def called_as(self) -> str:
        """A word that each of its calls holds. In a light language `init` is no constructor."""
        if LANGUAGES[self.language].is_light:
            return self.symbol.rpartition(".")[2]
        return called_as(self.symbol)


class _OverLimit(Exception):
    """Finding the callers would take more work than the limits allow."""


class OnDemandGraph:
    """Finds the callers of symbols in a snapshot. Use it as a context manager."""

    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot,
        limits: Limits = _DEFAULT_LIMITS,
        *,
        use_stored: bool = True,
    ) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._limits = limits
        self._use_stored = use_stored
        self._open_stores = contextlib.ExitStack()
        self._files_by_family: dict[str, _LazyFiles] = {}
        # The files that name a wanted symbol, and whose calls could not be read.
        self.unread: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._open_stores.__exit__(*exception)

    def uses(self, subject: Subject) -> Uses:
        """List one symbol's callers, and the other lines that name it."""
        language = language_of(subject["path"], self._snapshot.read(subject["path"]) or b"")
        if not (language and LANGUAGES[language].calls):
            return Uses([])
        wanted = Wanted(subject["path"], subject["name"], language)
        links = self.links_for([wanted]).get(wanted)
        if links is None or self.unread:
            return Uses(None)
        node = node_at(links, subject["path"], subject["name"], subject["start_line"])
        if node is None:
            return Uses([], [], self._named_in(Sought.of_subject(subject), links, []))
        sites = [caller_of(link) for link in rank_links(links, links.callers(node))]
        return Uses(
            callers=[site for site in sites if site["certainty"] != REFERENCE],
            references=[site for site in sites if site["certainty"] == REFERENCE],
            named_in=self._named_in(Sought.of_node(node), links, sites),
        )

    def uses_of_removed(self, subject: Subject) -> Uses:
        """List the lines that still hold the name of a symbol that is gone."""
        sought = Sought.of_subject(subject)._replace(lines=range(0))
        links = Links(self._stored) if self._stored else None
        return Uses([], [], self._named_in(sought, links, []))

    def _named_in(self, sought: Sought, links: Links | None, sites: list[Caller]) -> list[NamedIn]:
        shown = {(site["path"], site["line"]) for site in sites}
        mentions = Mentions(self._snapshot, [sought]).of(sought, links, shown)
        return describe_by_file(sought, mentions, has_callers=bool(sites))

    def links_for(self, symbols: Sequence[Wanted]) -> dict[Wanted, Links]:
        """Give each symbol a graph that holds its callers.

        The first symbols are served first. Those beyond the limits are missing from the result.
        """
        if not symbols:
            return {}
        names = {wanted.called_as for wanted in symbols}
        if self._stored is not None:
            lines = unread_lines(self._snapshot, unread_files(self._stored), names)
            self.unread.update(path for path, _ in lines)
            return dict.fromkeys(symbols, Links(self._stored))
        words = {word for wanted in symbols for word in _words_for(wanted)}
        paths_by_name = _paths_by_name(self._snapshot, words)
        by_family: dict[str, list[Wanted]] = {}
        for wanted in symbols:
            by_family.setdefault(family_of(wanted.language), []).append(wanted)
        links: dict[Wanted, Links] = {}
        for family, members in by_family.items():
            links.update(self._resolve(family, members, paths_by_name))
        return links

    @cached_property
    def _stored(self) -> Store | None:
        """The worktree's own graph, if it is of this very code or is soon brought up to it."""
        workspace = self._workspace
        if not (self._use_stored and os.path.exists(workspace.cache.graph)):
            return None
        with tolerate("using the stored call graph", OSError), contextlib.ExitStack() as opened:
            present = self._work_tree_with_same_code()
            if present is None:
                return None
            store = opened.enter_context(open_graph(workspace.cache))
            if catch_up(workspace, store, present, self._limits.changed_files):
                opened.enter_context(store.transaction())
                self._open_stores.enter_context(opened.pop_all())
                return store
        return None

    def _work_tree_with_same_code(self) -> Snapshot | None:
        """Return the work tree's snapshot, unless its code differs from that of ours."""
        snapshot = self._snapshot
        if snapshot.live:
            return snapshot
        if snapshot.commit != self._workspace.repository.find_commit("HEAD"):
            return None
        present = self._workspace.present()
        for path in {*present.edits, *snapshot.edits}:
            if language_of(path) and present.files.get(path) != snapshot.files.get(path):
                return None
        return present

    def _resolve(
        self, family: str, symbols: list[Wanted], paths_by_name: dict[str, set[str]]
    ) -> dict[Wanted, Links]:
        """Build one graph for as many symbols of a language family as the limits allow."""
        limits = self._limits
        paths: set[str] = set()
        served = []
        for wanted in symbols:
            naming = {path for word in _words_for(wanted) for path in paths_by_name[word]}
            naming = {path for path in naming if family_of_path(path) == family}
            if len(naming) <= limits.files_per_symbol and len(paths | naming) <= limits.files:
                paths |= {wanted.path, *naming}
                served.append(wanted)
        if not served:
            return {}
        if family not in self._files_by_family:
            self._files_by_family[family] = _LazyFiles(
                self._workspace, self._snapshot, family, limits.parsed_bytes
            )
        files = self._files_by_family[family]
        store = self._open_stores.enter_context(contextlib.closing(Store()))
        try:
            unread = files.resolve_into(store, paths, [wanted.symbol for wanted in served])
        except _OverLimit:
            return {}
        self.unread.update(unread)
        return dict.fromkeys(served, Links(store))


def _words_for(wanted: Wanted) -> list[str]:
    """List the words of which a file must hold one, to call a symbol."""
    return [wanted.called_as, *conventions.other_words(wanted.language, wanted.symbol)]


def _paths_by_name(snapshot: Snapshot, names: set[str]) -> dict[str, set[str]]:
    """Find the files that hold each name as a whole word, with one search for all the names."""
    paths: dict[str, set[str]] = {name: set() for name in names}
    patterns = {name: re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.ASCII) for name in names}
    for path, lines in snapshot.grep(sorted(names)).items():
        text = "\n".join(line for _, line in lines)
        for name, pattern in patterns.items():
            if name in text and pattern.search(text):
                paths[name].add(path)
    return paths


class _LazyFiles:
    """The resolver's view of a snapshot. It parses files as they are asked for, up to a limit."""

    def __init__(
        self, workspace: Workspace, snapshot: Snapshot, family: str, max_bytes: int
    ) -> None:
        self._snapshot = snapshot
        self._family = family
        self._files = SnapshotFiles(workspace, snapshot)
        self._bytes_left = max_bytes
        self._names_provided: dict[str, Collection[str]] = {}
        self.paths = self._files.versions
        self.text = self._files.text

    def resolve_into(self, store: Store, paths: set[str], symbols: Collection[str]) -> list[str]:
        """Resolve the calls in `paths` that may be of these qualified names.

        Returns the paths whose calls could not be read.
        """
        names = set()
        for qualified in symbols:
            names.add(called_as(qualified))
            names.add(qualified.rpartition(".")[2])
            names.update(conventions.other_words(self._family, qualified))
        known_paths = sorted(paths & self.paths.keys())
        self._parse(known_paths, _NAMING_FILES_SHARE)
        from callgraph.resolve.project import Project
        from callgraph.resolve.sites import resolve

        project = Project(self)
        for path in known_paths:
            if program := project.program(path):
                sites = _sites_naming(program, names)
                file = store.add_file(path, "", program.language, ())
                store.add_resolution(file, program, resolve(project, path, sites))
        return [path for path in known_paths if self.paths[path] == UNREAD]

    def program(self, path: str) -> Program | None:
        self._parse([path])
        packed = self._files.packed(path)
        if not packed:
            return None
        return Program.from_bytes(packed, path)

    def providers(self, name: str) -> Sequence[str]:
        """List the files that provide a name to others, such as a package or a fixture."""
        words = re.findall(r"\w+", name) or [""]
        word = words[-1]
        candidates = []
        for path, text in self._possible_providers.items():
            is_new = path not in self._names_provided
            if is_new and word in text and re.search(_provision_pattern(path, word), text):
                candidates.append(path)
        self._parse(candidates)
        for path in candidates:
            self._names_provided[path] = ()
            if packed := self._files.packed(path):
                _, self._names_provided[path] = Program.heading(packed)
        return sorted(path for path, names in self._names_provided.items() if name in names)

    @cached_property
    def _possible_providers(self) -> dict[str, str]:
        """The text of each file that could provide some name. Tests ask for hundreds of names."""
        paths = sorted(path for path in self.paths if family_of_path(path) == self._family)
        if len(paths) > _MAX_SCANNED_FILES:
            raise _OverLimit
        texts = {}
        for path in paths:
            text = self.text(path)
            if re.search(_provision_pattern(path, r"\w+"), text):
                texts[path] = text
        return texts

    def _parse(self, paths: Collection[str], share: float = 1) -> None:
        """Parse those not yet parsed, if they fit in that share of the bytes that are left."""
        unparsed = self._files.unparsed(paths)
        size = sum(len(self._snapshot.text(path)) for path in unparsed)
        if size > self._bytes_left * share:
            raise _OverLimit
        self._bytes_left -= size
        self._files.parse(unparsed, Progress())


def _provision_pattern(path: str, word: str) -> str:
    """Return a pattern for the text by which a file would provide a name."""
    pattern = LANGUAGES[language_of(path) or ""].provision
    return pattern.replace("NAME", rf"{word}\b")


def _sites_naming(program: Program, names: set[str]) -> list[Site]:
    """List the call sites that use one of the names, or a top-level alias or wrapper."""
    wanted = set(names)
    for alias, values in program.scopes[0].members.items():
        if any(
            _name_in(program, value) in names or _holds_wrapper(program, value) for value in values
        ):
            wanted.add(alias)
    sites = []
    for site in program.sites:
        expression, _line, _unit, name = site
        # In R or Make, a name may hold dots.
        is_named = name.rpartition(".")[2] in wanted or _name_in(program, expression) in wanted
        if is_named or conventions.applies(program.language, conventions.QUEUES, name):
            sites.append(site)
    return sites


def _holds_wrapper(program: Program, expression: int) -> bool:
    """Tell whether an expression is a variable that may run some function, as `lazy(...)` does."""
    row = program.expressions[expression]
    return bool(row[0] == op.VARIABLE and program.expressions[row[2]][0] == op.WRAPPED)


def _name_in(program: Program, expression: int) -> str:
    """Return the name that an expression ends in or calls, or "" if it has none."""
    row = program.expressions[expression]
    if row[0] == op.CALL:
        _, _, callee, *_ = row
        row = program.expressions[callee]
    if row[0] in (op.NAME, op.MEMBER):
        return str(row[1]).strip("()!")
    return ""
