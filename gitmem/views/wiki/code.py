"""The last commit's code: which files are the product, what they define, and who calls whom."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from callgraph import program as op
from callgraph.links import Links, Node
from callgraph.resolution import INHERITS, REFERENCE, RESOLVED
from callgraph.store import Store
from callgraph.symbols import Symbol
from gitmem.git.snapshot import Snapshot
from gitmem.graph.opening import whole_store
from gitmem.index.graph import update_graph
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.roles import is_secondary, is_test
from gitmem.privacy.source import redact_symbols
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_TOOLING = re.compile(
    r"^(?:docs?|scripts?|build|buildSrc|ci|extras?|hack|perf(?:[-_][^/]*)?)/"
    r"|(?:^|/)(?:\.|test[-_][^/]*/)"
    r"|(?:^|/)(?:setup|noxfile|fabfile)\.py$|\.config\.\w+$|\.gradle\.kts$|^(?:gradlew|mvnw)$"
)
_EXAMPLE = re.compile(r"^docs?/|(?:^|/)(?:examples?|samples?)/")
# These hold symbols without being their class or function.
_CONTAINERS = ("file", "module", "impl")
_TEST_FLAGS = op.TEST_CASE | op.TEST_CODE


class Edge(NamedTuple):
    source: Node
    target: Node


class Code:
    """The call graph of a snapshot, in memory. Only edges that lead into the product are kept."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, progress: Progress) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._outermost: dict[Node, Node] = {}
        with _open_graph_of(workspace, snapshot, progress) as store:
            self.nodes = {node.id: node for node in Links(store).everything()}
            query = "SELECT DISTINCT caller, target FROM calls WHERE certainty = ?"
            calls = store.rows(query, RESOLVED)
            references = store.rows(query, REFERENCE)
            bases = store.rows("SELECT unit, other FROM relations WHERE kind = ?", INHERITS)

        self.in_file: dict[str, list[Node]] = defaultdict(list)
        for node in sorted(self.nodes.values(), key=source_order):
            self.in_file[node.path].append(node)
        all_sizes = {path: _lines_without_tests(nodes) for path, nodes in self.in_file.items()}
        # The product's files, each with its length.
        self.sizes = {path: all_sizes[path] for path in _product_files(all_sizes)}

        self.calls = self._edges(calls)
        self.bases = [edge for edge in self._edges(bases) if self._is_declared_base(edge)]
        declared_bases = [(subclass.id, base.id) for subclass, base in self.bases]
        # Calls, functions that are passed on, and inheritance.
        self.uses = self._edges(calls + references + declared_bases)

    def _edges(self, id_pairs: list[tuple[int, int]]) -> list[Edge]:
        edges = []
        # The store's own order depends on how it was built.
        for source_id, target_id in sorted(set(id_pairs)):
            source = self.nodes.get(source_id)
            target = self.nodes.get(target_id)
            if source and target and source_id != target_id and self.is_product(target):
                edges.append(Edge(source, target))
        return edges

    def _is_declared_base(self, edge: Edge) -> bool:
        """Tell whether the subclass's file names the base. A type may fit an interface unawares."""
        subclass, base = edge
        if not self.is_product(subclass):
            return False
        return base.name.encode() in self.outlines[subclass.path].source

    def is_product(self, node: Node) -> bool:
        return node.path in self.sizes and not node.flags & _TEST_FLAGS

    def outermost(self, node: Node) -> Node:
        """Return the outermost class or function of the product that a node is part of."""
        if node not in self._outermost:
            self._outermost[node] = node  # set first, since two types may claim each other
            if parent := self._parent(node):
                self._outermost[node] = self.outermost(parent)
        return self._outermost[node]

    def as_called(self, node: Node) -> Node:
        """Return what a call of a function names: for a constructor, that is its class."""
        if node.flags & op.CONSTRUCTOR:
            return self._parent(node) or node
        return node

    def _parent(self, node: Node) -> Node | None:
        owner = self.nodes.get(node.owner)
        if owner and owner.kind not in _CONTAINERS and self.is_product(owner):
            return owner
        if "." in node.qualified and self.is_product(node):
            for other in self.in_file[node.path]:
                if _encloses(other, node):
                    return other
        return None

    @cached_property
    def uses_between_files(self) -> Counter[tuple[str, str]]:
        """How many pairs of functions join one file of the product to another."""
        return Counter(
            (user.path, used.path)
            for user, used in self.uses
            if user.path != used.path and self.is_product(user)
        )

    @cached_property
    def tested_by(self) -> dict[str, Counter[str]]:
        """For each file, the number of calls into it from each test file."""
        calls: dict[str, Counter[str]] = defaultdict(Counter)
        for caller, callee in self.calls:
            if is_test(caller.path) and not _EXAMPLE.search(caller.path):
                calls[callee.path][caller.path] += 1
        return calls

    @cached_property
    def outlines(self) -> dict[str, Outlined]:
        workspace = self._workspace
        patterns = workspace.settings.redact_patterns
        files = outline_files(
            self._snapshot,
            workspace.facts,
            list(self.sizes),
            parsers=workspace.parsers,
            patterns=patterns,
        )
        return {file.path: _redact_outline(file, patterns) for file in files}

    def symbols(self, node: Node) -> list[Symbol]:
        """Return the symbols behind a node. Overloads share one."""
        symbols = self.outlines[node.path].facts.symbols
        return [
            symbol
            for symbol in symbols
            if symbol.qualified == node.qualified and symbol.kind != "impl"
        ]


def source_order(node: Node) -> tuple[str, int, int, str, int]:
    """Return a sort key that puts nodes in the order of the source, outer before inner."""
    return node.path, node.first_line, -node.end_line, node.qualified, node.id


def _encloses(outer: Node, inner: Node) -> bool:
    return (
        outer.first_line <= inner.first_line <= outer.end_line
        and outer.kind not in _CONTAINERS
        and inner.qualified.startswith(f"{outer.qualified}.")
    )


def _redact_outline(file: Outlined, patterns: tuple[str, ...]) -> Outlined:
    """Apply the user's patterns, which may be newer than the stored outline."""
    if not patterns:
        return file
    symbols = redact_symbols(file.facts.symbols, file.source, patterns)
    return file._replace(facts=file.facts._replace(symbols=symbols))


def _lines_without_tests(nodes: list[Node]) -> int:
    """Return the length of the file that has these nodes, less the tests inside it."""
    test_lines: set[int] = set()
    for node in nodes:
        if node.flags & _TEST_FLAGS:
            test_lines.update(range(node.first_line, node.end_line + 1))
    last_line = max(node.end_line for node in nodes)
    return max(last_line - len(test_lines), 1)


def _product_files(sizes: dict[str, int]) -> list[str]:
    """Pick the files that get pages.

    Scripts count where they outweigh the rest, and examples where there is nothing else.
    """
    paths = sorted(sizes)
    primary = [path for path in paths if not is_secondary(path)]
    core = [path for path in primary if not _TOOLING.search(path)]
    if 2 * sum(sizes[path] for path in core) > sum(sizes[path] for path in primary):
        return core
    if primary:
        return primary
    return [path for path in paths if not is_test(path)] or paths


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


@contextlib.contextmanager
def _open_graph_of(workspace: Workspace, snapshot: Snapshot, progress: Progress) -> Iterator[Store]:
    """Hold a commit's call graph still. If the stored one has uncommitted edits, rewind a copy."""
    with whole_store(workspace, progress) as (store, synced):
        if synced.commit == snapshot.commit and all(path.endswith(".md") for path in synced.edits):
            yield store
            return
        with contextlib.closing(store.copy_in_memory()) as copy:
            update_graph(workspace, copy, snapshot, progress)
            yield copy
