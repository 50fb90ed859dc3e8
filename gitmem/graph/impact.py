"""Find the nodes of the call graph that a diff touches, from which `graph impact` walks."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from callgraph.document import Document, Reader, Version
from callgraph.languages import LANGUAGES, family_of, language_of
from callgraph.links import Links, Node
from callgraph.parser import ParseCrash, ParserPool
from callgraph.symbols import NO_PARENT
from callgraph.text import split_lines
from gitmem.git.comparison import sides
from gitmem.git.snapshot import Snapshot
from gitmem.graph.changed_symbols import changed_parts, compare_symbols, outermost
from gitmem.graph.mentions import Sought
from gitmem.graph.report import Place, Removal
from gitmem.graph.targets import in_tests, name_of, node_at
from gitmem.history.alignment import is_comment
from gitmem.log import log_failure
from gitmem.workspace import Workspace

# The texts of so many files are held while they are parsed on all cores.
_FILES_AT_ONCE = 50


class Touched(NamedTuple):
    """What a diff changes, in terms of the call graph."""

    nodes: list[Node]
    removed: list[Removal]
    # Changed outside any symbol, or in no language whose calls are followed.
    other_files: list[str]
    # The removed symbols and files, as names to look for.
    lost_names: list[Sought]


class _Sides(NamedTuple):
    """A changed file's text, before and after."""

    path: str
    language: str
    old: bytes
    new: bytes


class _FileChanges(NamedTuple):
    # The symbols that are new, or whose code differs.
    changed: list[Version]
    removed: list[Version]
    has_changes_outside_symbols: bool


def touched_by(workspace: Workspace, present: Snapshot, links: Links, revisions: str) -> Touched:
    """Find what `git diff REVISIONS` touches. The nodes are those of the present graph."""
    before, after = sides(present, revisions)
    touched = Touched(nodes=[], removed=[], other_files=[], lost_names=[])

    def read_sides(path: str) -> _Sides | None:
        old = before.text(path).encode()
        new = after.text(path).encode()
        language = language_of(path, new or old)
        if not (language and LANGUAGES[language].calls):
            return None
        if path in present.files and not links.has_file(path):
            return None
        return _Sides(path, language, old, new)

    all_paths = sorted(before.files.keys() | after.files.keys())
    paths = [path for path in all_paths if before.files.get(path) != after.files.get(path)]
    compare = partial(_compare, workspace.parsers)
    with ThreadPoolExecutor(workspace.parsers.workers) as threads:
        for start in range(0, len(paths), _FILES_AT_ONCE):
            batch = paths[start : start + _FILES_AT_ONCE]
            compared = threads.map(compare, map(read_sides, batch))
            for path, changes in zip(batch, compared, strict=True):
                if path not in after.files:
                    touched.lost_names.extend(Sought.of_removed_file(path, present))
                if changes is None or not _add_changes(touched, links, path, changes):
                    touched.other_files.append(path)
    return touched


def _compare(parsers: ParserPool, file: _Sides | None) -> _FileChanges | None:
    """Compare a file's symbols. Returns None if it is not parsed. Any thread may call this."""
    if file is None:
        return None
    try:
        old = Reader(parsers).read(file.language, file.old)
        new = old.reread(file.new)
        symbols = compare_symbols(old, new)
        changed = [after for before, after in symbols.kept if changed_parts(before, after)]
    except ParseCrash as crash:
        log_failure(f"reading {file.path} failed", crash)
        return None
    is_on_both_sides = bool(old.source and new.source)
    return _FileChanges(
        sorted([*changed, *symbols.added], key=lambda version: version.index),
        outermost(symbols.removed),
        is_on_both_sides and _code_outside_symbols(old) != _code_outside_symbols(new),
    )


def calls_left_behind(links: Links, path: str, removed: Version) -> list[tuple[Node, int]]:
    """List the caller and line of each call of a removed symbol's name that now leads nowhere."""
    name = removed.symbol.name
    sites = links.callers_by_name(name, family_of(removed.document.language))
    if removed.symbol.kind == "method" and not all(map(in_tests, links.named(name))):
        # A call in another file may as well be of another method with this name.
        return [(caller, line) for caller, line in sites if caller.path == path]
    return sites


def _add_changes(touched: Touched, links: Links, path: str, changes: _FileChanges) -> bool:
    """Add one file's changes. Returns True if they all lie in symbols that the graph has."""
    is_covered = not changes.has_changes_outside_symbols
    for version in changes.changed:
        if node := node_at(links, path, version.symbol.qualified, version.symbol.start_line):
            touched.nodes.append(node)
        else:
            is_covered = False
    for version in changes.removed:
        places = []
        for caller, line in calls_left_behind(links, path, version):
            touched.nodes.append(caller)  # it may now be broken
            places.append(Place(symbol=name_of(caller), path=caller.path, line=line))
        removal = Removal(symbol=version.symbol.qualified, path=path, still_named_by=places)
        touched.removed.append(removal)
        touched.lost_names.extend(Sought.of_removed(path, version))
    return is_covered


def _code_outside_symbols(document: Document) -> str:
    """Return the code between a file's symbols, without comments and white space."""
    pieces = []
    start = 0
    for symbol in document.symbols:
        if symbol.parent == NO_PARENT:
            pieces.append(document.source[start : symbol.start])
            start = symbol.end
    pieces.append(document.source[start:])
    lines = split_lines(b"\n".join(pieces).decode(errors="replace"))
    return "".join("".join(line.split()) for line in lines if not is_comment(line))
