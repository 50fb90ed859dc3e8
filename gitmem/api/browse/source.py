"""The one way by which a file's text reaches a page: only what gitmem indexes, and redacted."""

from collections.abc import Container, Iterable
from functools import cached_property

from callgraph.languages import LANGUAGES, language_of
from callgraph.parser import ParseCrash
from callgraph.symbols import VALUE_KINDS, Symbol, enclosing
from callgraph.text import split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.history.target import body_size
from gitmem.index.chunks import file_records
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.past_files import read_version, withheld_paths
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.index.skips import Skipped, indexable_text, skipped_by_path
from gitmem.log import log_failure
from gitmem.privacy.source import redact_source, redact_symbols
from gitmem.store.records import Record
from gitmem.workspace import Workspace

__all__ = ["File", "Record", "Source", "Symbol", "is_product_code"]


def is_product_code(path: str) -> bool:
    """Tell whether a file is the product's own, and not a test or an example."""
    return not is_secondary(path)


class File:
    """A file of the work tree, redacted. `skipped` says why it is not shown, if it is not."""

    def __init__(self, outlined: Outlined, patterns: tuple[str, ...]) -> None:
        self.path = outlined.path
        self.skipped = outlined.skipped
        self.has_calls = bool(outlined.language and LANGUAGES[outlined.language].calls)
        self._outlined = outlined
        self._patterns = patterns

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(redact_source(self._outlined.source, self._patterns))

    @cached_property
    def symbols(self) -> list[Symbol]:
        return redact_symbols(self._outlined.facts.symbols, self._outlined.source, self._patterns)

    @cached_property
    def sections(self) -> list[Record]:
        if not is_doc(self.path):
            return []
        return list(file_records(self.path, "\n".join(self.lines), []))

    @cached_property
    def names(self) -> dict[Symbol, str]:
        """What each symbol is called in addresses. Unlike a line number, it outlasts edits.

        The second symbol of one name is `name~2`.
        """
        by_name: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            by_name.setdefault(symbol.qualified, []).append(symbol)
        names: dict[Symbol, str] = {}
        for name, group in by_name.items():
            if not LANGUAGES[self._outlined.language].overloads:
                # The others are stubs of the one with a body, which takes the plain name.
                fullest = max(group, key=lambda symbol: (symbol.kind != "impl", body_size(symbol)))
                group.sort(key=lambda symbol: symbol is not fullest)
            names[group[0]] = name
            for number, symbol in enumerate(group[1:], 2):
                names[symbol] = f"{name}~{number}"
        return names

    def symbol_named(self, name: str) -> Symbol | None:
        """Find a symbol by its name in addresses."""
        for symbol, own_name in self.names.items():
            if own_name == name:
                return symbol
        return None

    def symbol_at(self, line: int, name: str | None = None) -> Symbol | None:
        """Find the symbol that holds a line: the one of that `name`, or else the innermost."""
        for symbol in self.symbols:
            if symbol.qualified == name and symbol.first_line <= line <= symbol.end_line:
                return symbol
        number = enclosing(self.symbols, line)
        if number is None:
            return None
        return self.symbols[number]

    def section_at(self, line: int) -> Record | None:
        for section in self.sections:
            if (section.start_line or 0) <= line <= (section.end_line or 0):
                return section
        return None

    def headed_sections(self) -> list[Record]:
        """Return the first section under each heading. A long one is split into several."""
        first_by_title: dict[str, Record] = {}
        for section in self.sections:
            if section.title != self.path:
                first_by_title.setdefault(section.title, section)
        return sorted(first_by_title.values(), key=lambda section: section.start_line or 0)

    def definitions(self) -> list[Symbol]:
        """Return the symbols that are not mere values, such as functions and classes."""
        return [symbol for symbol in self.symbols if symbol.kind not in VALUE_KINDS]

    def outermost(self) -> list[Symbol]:
        """Return the symbols that no other holds, with the values last."""
        symbols = [symbol for symbol in self.symbols if symbol.parent < 0]
        return sorted(symbols, key=lambda symbol: symbol.kind in VALUE_KINDS)

    def parent(self, symbol: Symbol) -> Symbol | None:
        if symbol.parent < 0:
            return None
        return self.symbols[symbol.parent]

    def members(self, symbol: Symbol) -> list[Symbol]:
        number = self.symbols.index(symbol)
        return [other for other in self.symbols if other.parent == number]

    def namesakes(self, symbol: Symbol) -> list[Symbol]:
        """Return the file's other symbols of the same qualified name."""
        return [
            other
            for other in self.symbols
            if other.qualified == symbol.qualified and other != symbol
        ]

    def line_of_name(self, symbol: Symbol) -> int:
        """Find the line that names a symbol. Decorators stand before it."""
        for line in range(symbol.start_line, symbol.end_line + 1):
            if symbol.name in self.lines[line - 1]:
                return line
        return symbol.start_line

    def target(self, symbol: Symbol) -> str:
        """Return the target that names a symbol to the API: its line, unless it shares that."""
        if self.symbol_at(symbol.start_line) == symbol:
            return f"{self.path}:{symbol.start_line}"
        return f"{self.path}:{symbol.qualified}"


class Source:
    """The files of a repository, present and past, as far as an edition may show them."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        shows_removed_code: bool,
        shows_uncommitted: bool,
    ) -> None:
        self._shows_removed_code = shows_removed_code
        self._shows_uncommitted = shows_uncommitted
        self._workspace = workspace
        self._patterns = tuple(workspace.settings.redact_patterns)
        self._files: dict[str, File] = {}
        self._past_reasons: dict[str, str] = {}

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._workspace.present()

    @cached_property
    def skipped(self) -> dict[str, str]:
        """Why a file is not shown, for each whose path alone tells."""
        reasons = skipped_by_path(self.snapshot, self.snapshot.files)
        if not self._shows_uncommitted:
            reasons |= dict.fromkeys(self.snapshot.edits, "uncommitted")
        return reasons

    @property
    def head(self) -> str:
        return self.snapshot.commit

    @property
    def paths(self) -> Container[str]:
        """The paths of the present files, shown or not."""
        return self.snapshot.files

    def uncommitted_paths(self) -> list[str]:
        """Return the files that are shown with uncommitted work."""
        paths = [path for path in sorted(self.snapshot.edits) if not self.file(path).skipped]
        return self._workspace.redacted(paths)

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = File(self._outline(path), self._patterns)
        return self._files[path]

    def _outline(self, path: str) -> Outlined:
        if path not in self.snapshot.files:
            return Outlined(path, skipped="not here")
        if reason := self.skipped.get(path):
            return Outlined(path, skipped=reason)
        (outlined,) = outline_files(
            self.snapshot,
            self._workspace.facts,
            [path],
            parsers=self._workspace.parsers,
            patterns=self._patterns,
        )
        return outlined

    def is_shown(self, path: str) -> bool:
        """Tell whether a present file is shown, as `file` would, without a parse."""
        if path in self.skipped:
            return False
        try:
            indexable_text(self.snapshot, path, self.snapshot.read(path), lenient=False)
        except Skipped:
            return False
        return True

    def withheld(self, paths: Iterable[str]) -> dict[str, str]:
        """For each of these paths of which no version may be shown, past or present, say why."""
        asked = set(paths)
        unknown = asked - self.snapshot.files.keys() - self._past_reasons.keys()
        if unknown:
            reasons = withheld_paths(self.snapshot, unknown)
            for path in unknown:
                self._past_reasons[path] = reasons.get(path, "")
        withheld = {}
        for path in asked:
            if reason := self.skipped.get(path) or self._past_reasons.get(path):
                withheld[path] = reason
        return withheld

    def _read_version(self, name: str, path: str) -> bytes:
        """Read a blob that stood at `path`, not yet redacted. Raises `Skipped`."""
        if reason := self.withheld([path]).get(path):
            raise Skipped(reason)
        if not self._shows_removed_code:
            header = self.snapshot.repository.objects.describe(name)
            committed = self.snapshot.committed.get(path)
            if not (header and committed and header.oid == committed.blob):
                raise Skipped("this copy holds no earlier version of a file")
        return read_version(self.snapshot, name, path)

    def lines_of(self, name: str, path: str) -> list[str]:
        """Read the redacted lines of a blob that stood at `path`. An empty `name` has none."""
        if not name:
            return []
        return split_lines(redact_source(self._read_version(name, path), self._patterns))

    def symbols_of(self, name: str, path: str) -> list[Symbol]:
        source = self._read_version(name, path)
        language = language_of(path, source)
        blob = self.snapshot.repository.objects.describe(name)
        if not (language and blob):
            return []
        if known := self._workspace.facts.blob(blob.oid, language):
            return known.symbols
        try:
            return self._workspace.parsers.outline(language, source, in_series=True).symbols
        except ParseCrash as error:
            log_failure(f"parsing {name} for a diff", error)
            raise Skipped("the parser failed on that version") from error
