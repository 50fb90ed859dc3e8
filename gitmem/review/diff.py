"""Find what a change does to files and symbols, following moves and renames of both."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from callgraph.document import Document, Reader, Version
from callgraph.languages import are_related, language_of
from callgraph.match import closest
from callgraph.parser import ParseCrash
from callgraph.text import split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.graph.changed_symbols import changed_parts, compare_symbols, outermost
from gitmem.history.overlap import Effect
from gitmem.history.renames import shared_lines
from gitmem.history.symbol_story import document_of
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.index.skips import NOT_IN_CLONE, skipped_by_path
from gitmem.log import log_failure
from gitmem.privacy.source import redact_source
from gitmem.workspace import Workspace

_RENAME_LIKENESS = 0.5
# Pairing by likeness takes the product of the two sides.
_MAX_FILE_PAIRS = 400
_MAX_SYMBOL_PAIRS = 4000

ChangeKind = Literal["added", "removed", "renamed", "moved", "signature", "body"]


class _PathPair(NamedTuple):
    """A changed file's path on each side. It is "" on the side that lacks the file."""

    old: str
    new: str

    @property
    def latest(self) -> str:
        return self.new or self.old


class ChangedFile:
    """Both sides of one changed file. The side on which it is absent has no path."""

    def __init__(self, old: Outlined, new: Outlined, reader: Reader) -> None:
        self.old = old
        self.new = new
        self.path = new.path or old.path
        # Parsing a side of it has failed, so some of its changes may go unseen.
        self.is_unparsed = old.facts.crashed or new.facts.crashed
        self.old_document = _document(reader, old)
        self.new_document = _document(reader, new)

    @contextlib.contextmanager
    def parsing(self) -> Iterator[None]:
        """Go on after a failure to parse this file, and have the review tell of it."""
        try:
            yield
        except ParseCrash as crash:
            log_failure(f"reading {self.path} failed", crash)
            self.is_unparsed = True

    @cached_property
    def new_lines(self) -> list[str]:
        return split_lines(self.new.source.decode())

    @property
    def is_code(self) -> bool:
        return bool(self.new.language or self.old.language)

    @cached_property
    def effect(self) -> Effect:
        return Effect.of(self.old.source.decode(), self.new.source.decode(), is_code=self.is_code)

    @property
    def is_half_written(self) -> bool:
        """True if it has a new syntax error, around which symbols only seem to vanish."""
        if self.new.facts.crashed:
            return True
        return self.new.facts.has_errors and not self.old.facts.has_errors


class FileSymbol(NamedTuple):
    """A symbol on one side of a changed file."""

    file: ChangedFile
    version: Version


class Edit(NamedTuple):
    """What the change does to one symbol. Comments and layout do not count."""

    # None if it is added.
    old: FileSymbol | None
    # None if it is removed.
    new: FileSymbol | None
    changes: list[ChangeKind]

    @property
    def latest(self) -> FileSymbol:
        side = self.new or self.old
        assert side is not None
        return side

    @property
    def alters_code(self) -> bool:
        return not {"renamed", "moved"}.issuperset(self.changes)


class Diff:
    """The changed files and symbols between two snapshots.

    It reads at most `max_files` files, and the `first` before all others.
    """

    def __init__(
        self,
        workspace: Workspace,
        before: Snapshot,
        after: Snapshot,
        max_files: int,
        first: str = "",
    ) -> None:
        self.before = before
        self.after = after
        self._patterns = workspace.settings.redact_patterns
        self._redacted_lines: dict[tuple[Snapshot, str], list[str]] = {}

        pairs = _without_merged_in(before, after, _pair_paths(before, after))
        # These two cover all changed files, read or not.
        self.count = len(pairs)
        self.paths = {path for pair in pairs for path in pair if path}

        worth_reading = _worth_reading(before, after, pairs)
        worth_reading.sort(key=lambda pair: pair.latest != first)
        to_read = worth_reading[:max_files]
        self.left_out = len(worth_reading) - len(to_read)
        old_files = _outline(workspace, before, [pair.old for pair in to_read if pair.old])
        new_files = _outline(workspace, after, [pair.new for pair in to_read if pair.new])
        reader = Reader(workspace.parsers)
        self.lacks_blobs = False
        self.files: list[ChangedFile] = []
        for pair in to_read:
            old = old_files[pair.old]
            new = new_files[pair.new]
            if NOT_IN_CLONE in (old.skipped, new.skipped):
                self.lacks_blobs = True
            if not (old.skipped or new.skipped):
                self.files.append(ChangedFile(old, new, reader))
        self.edits = _find_edits(self.files)

    @property
    def unparsed(self) -> list[str]:
        return [file.path for file in self.files if file.is_unparsed]

    def altered_paths(self) -> list[str]:
        """List the old paths of the product's files that stay and change in code or settings."""
        edited = {edit.latest.file for edit in self.edits if edit.alters_code}
        paths = []
        for file in self.files:
            if not (file.old.path and file.new.path) or is_secondary(file.path):
                continue
            if file in edited or (not file.old.facts.symbols and file.effect.size > 0):
                paths.append(file.old.path)
        return paths

    def quote(self, snapshot: Snapshot, path: str, line: int) -> str:
        """Return a line's text. It is redacted in its file, where part of a key looks like one."""
        if (snapshot, path) not in self._redacted_lines:
            text = redact_source(snapshot.text(path).encode(), self._patterns)
            self._redacted_lines[snapshot, path] = split_lines(text)
        lines = self._redacted_lines[snapshot, path]
        return "".join(lines[line - 1 : line]).strip()


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _pair_paths(before: Snapshot, after: Snapshot) -> list[_PathPair]:
    """List the changed files. A removed file is paired with an added one that is like it."""
    old_files = before.files
    new_files = after.files
    pairs = [
        _PathPair(path, path)
        for path in new_files
        if path in old_files and old_files[path].blob != new_files[path].blob
    ]
    removed = sorted(old_files.keys() - new_files.keys())
    added = sorted(new_files.keys() - old_files.keys())
    by_blob = {new_files[path].blob: path for path in added}
    name_counts = Counter(map(file_name, added))
    by_name = {file_name(path): path for path in added if name_counts[file_name(path)] == 1}
    unpaired = set(added)
    for path in removed:
        new_path = by_blob.get(old_files[path].blob, "")
        if new_path not in unpaired:
            candidates = unpaired
            if len(removed) * len(added) > _MAX_FILE_PAIRS:
                candidates = unpaired & {by_name.get(file_name(path))}
            new_path = _most_similar_file(before, path, after, sorted(candidates))
        unpaired.discard(new_path)
        pairs.append(_PathPair(path, new_path))
    pairs += [_PathPair("", path) for path in unpaired]
    return sorted(pairs)


def _most_similar_file(before: Snapshot, path: str, after: Snapshot, candidates: list[str]) -> str:
    """Return the candidate that a file was renamed to, or "" if none is similar enough."""
    if not candidates:
        return ""
    source = before.read(path)
    if not source:
        return ""
    scores = [(shared_lines(source, after.read(other) or b""), other) for other in candidates]
    score, best = max(scores)
    if score < _RENAME_LIKENESS:
        return ""
    return best


def _without_merged_in(
    before: Snapshot, after: Snapshot, pairs: list[_PathPair]
) -> list[_PathPair]:
    """In the middle of a merge, drop each file that is just as the other branch has it."""
    if not after.edits or before.commit != after.commit:
        return pairs
    incoming = after.repository.find_commit("MERGE_HEAD")
    if not incoming:
        return pairs
    theirs = Snapshot(after.repository, incoming).files
    return [pair for pair in pairs if theirs.get(pair.latest) != after.files.get(pair.new)]


def _worth_reading(before: Snapshot, after: Snapshot, pairs: list[_PathPair]) -> list[_PathPair]:
    """Drop docs, skipped files and pure renames. The product's code comes first, new files last."""
    skipped = set(skipped_by_path(before, [pair.old for pair in pairs if pair.old]))
    skipped.update(skipped_by_path(after, [pair.new for pair in pairs if pair.new]))

    def is_wanted(pair: _PathPair) -> bool:
        if pair.old in skipped or pair.new in skipped or is_doc(pair.latest):
            return False
        if pair.old and pair.new:
            return before.files[pair.old].blob != after.files[pair.new].blob
        return True

    def order(pair: _PathPair) -> tuple[bool, bool, bool]:
        return not language_of(pair.latest), is_secondary(pair.latest), not pair.old

    return sorted(filter(is_wanted, pairs), key=order)


def _outline(workspace: Workspace, snapshot: Snapshot, paths: list[str]) -> dict[str, Outlined]:
    """Outline files, by path. The path "" gives an empty file, for a side that is absent."""
    outlines = {"": Outlined("")}
    patterns = workspace.settings.redact_patterns
    for file in outline_files(
        snapshot, workspace.facts, paths, parsers=workspace.parsers, patterns=patterns
    ):
        outlines[file.path] = file
    return outlines


def _document(reader: Reader, file: Outlined) -> Document | None:
    if not file.language or file.facts.crashed:
        return None
    return document_of(reader, file)


def _find_edits(files: list[ChangedFile]) -> list[Edit]:
    pairs: list[tuple[FileSymbol, FileSymbol]] = []
    removed: list[FileSymbol] = []
    added: list[FileSymbol] = []
    for file in files:
        with file.parsing():
            symbols = compare_symbols(file.old_document, file.new_document)
            pairs += [(FileSymbol(file, old), FileSymbol(file, new)) for old, new in symbols.kept]
            if not file.is_half_written:
                removed += [FileSymbol(file, version) for version in symbols.removed]
                added += [FileSymbol(file, version) for version in symbols.added]
    pairs += _take_moved(removed, added, same_name=True)
    if len(removed) * len(added) <= _MAX_SYMBOL_PAIRS:
        pairs += _take_moved(removed, added, same_name=False)

    differing = [(old, new) for old, new in pairs if old.version.text != new.version.text]
    _load_shapes(old.version for old, _ in differing)
    _load_shapes(new.version for _, new in differing)
    edits = []
    for old, new in pairs:
        if changes := _changes_between(old, new):
            edits.append(Edit(old, new, changes))
    edits += [Edit(old, None, ["removed"]) for old in _outermost(removed)]
    edits += [Edit(None, new, ["added"]) for new in _outermost(added)]
    return edits


def _take_moved(
    removed: list[FileSymbol], added: list[FileSymbol], *, same_name: bool
) -> list[tuple[FileSymbol, FileSymbol]]:
    """Pair the symbols that were moved or renamed, and take them out of both lists."""
    pairs = []
    for old in list(removed):
        candidates = added
        if same_name:
            name = old.version.symbol.name
            candidates = [new for new in added if new.version.symbol.name == name]
        language = old.file.old.language
        candidates = [new for new in candidates if are_related(new.file.new.language, language)]
        with old.file.parsing():
            if new := _successor(old, candidates):
                pairs.append((old, new))
                removed.remove(old)
                added.remove(new)
    return pairs


def _successor(old: FileSymbol, candidates: list[FileSymbol]) -> FileSymbol | None:
    """Find what a symbol became: the same text, else similar code in its file, else elsewhere."""
    for new in candidates:
        if new.version.text == old.version.text:
            return new
    for same_file in (True, False):
        group = {new.version: new for new in candidates if (new.file is old.file) == same_file}
        if match := closest(old.version, group, same_file=same_file):
            return group[match.version]
    return None


def _load_shapes(versions: Iterable[Version]) -> None:
    """Compute shapes with one parse of each file, where later each symbol would take its own."""
    wanted: dict[Document, list[int]] = {}
    for version in versions:
        wanted.setdefault(version.document, []).append(version.index)
    for document, indexes in wanted.items():
        # `_changes_between` meets a crash again, and knows which file to blame.
        with contextlib.suppress(ParseCrash):
            document.shapes(indexes)


def _changes_between(old: FileSymbol, new: FileSymbol) -> list[ChangeKind]:
    changes: list[ChangeKind] = []
    if old.version.symbol.name != new.version.symbol.name:
        changes.append("renamed")
    if old.file is not new.file or old.version.symbol.scope != new.version.symbol.scope:
        changes.append("moved")
    with new.file.parsing():
        changes += changed_parts(old.version, new.version)
    return changes


def _outermost(symbols: list[FileSymbol]) -> list[FileSymbol]:
    by_version = {symbol.version: symbol for symbol in symbols}
    return [by_version[version] for version in outermost(by_version)]
