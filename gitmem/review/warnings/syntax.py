"""Ask the parser what words cannot tell. Starting it is slow, so it waits for a likely warning."""

import contextlib
from collections.abc import Iterable
from functools import cached_property

from callgraph.document import Document, Reader, Version
from callgraph.parser import ParseCrash
from callgraph.symbols import enclosing
from gitmem.git.holding import blob_id
from gitmem.graph.changed_symbols import changed_parts, compare_symbols
from gitmem.index.outlines import lie_within
from gitmem.log import tolerate
from gitmem.review.warnings.edits import FileEdit
from gitmem.workspace import Workspace


class Syntax:
    """The symbols on both sides of an edit. A file that cannot be parsed has none."""

    def __init__(self, workspace: Workspace, edit: FileEdit) -> None:
        self._workspace = workspace
        self._edit = edit
        self._reader = Reader(workspace.parsers)

    @cached_property
    def old(self) -> Document | None:
        return self._parse(self._edit.old_text)

    @cached_property
    def new(self) -> Document | None:
        return self._parse(self._edit.new_text)

    def _parse(self, text: str) -> Document | None:
        language = self._edit.language
        if not (language and text):
            return None
        source = text.encode(errors="replace")
        facts = self._workspace.facts.blob(blob_id(self._workspace.repository, source), language)
        if facts and not facts.crashed and lie_within(facts, source):
            return Document(
                self._reader, language, source, facts.symbols, has_errors=facts.has_errors
            )
        with tolerate(f"reading {self._edit.path}", ParseCrash):
            return self._reader.read(language, source)
        return None

    def symbol_at(self, line: int) -> Version | None:
        """Return the innermost symbol that holds a line of the old text."""
        if self.old is None:
            return None
        index = enclosing(self.old.symbols, line)
        return None if index is None else self.old.version(index)

    def name_at(self, line: int) -> str | None:
        version = self.symbol_at(line)
        return version.symbol.qualified if version else None

    def successor(self, old: Version) -> Version | None:
        return self._successors.get(old.index)

    @cached_property
    def _successors(self) -> dict[int, Version]:
        with tolerate(f"reading {self._edit.path}", ParseCrash):
            return {old.index: new for old, new in compare_symbols(self.old, self.new).kept}
        return {}

    def is_removed(self, line: int) -> bool:
        """Tell whether the edit takes out the whole of the symbol that holds a line."""
        version = self.symbol_at(line)
        return version is not None and self.successor(version) is None

    def without_cosmetic(self, lines: Iterable[int]) -> list[int]:
        """Leave out the lines of each symbol whose code stays the same, as with new annotations."""
        return [line for line in lines if not self._is_cosmetic(line)]

    def _is_cosmetic(self, line: int) -> bool:
        old = self.symbol_at(line)
        new = self.successor(old) if old else None
        if old is None or new is None or new.document.has_errors:
            return False
        # A new member changes no code of the class's own.
        if line in self._edit.inserted and old.document.members.get(old.index):
            return False
        with contextlib.suppress(ParseCrash):  # then the words decide
            return not changed_parts(old, new)
        return False
