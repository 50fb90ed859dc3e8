"""Find where a name is defined when it is no symbol of an indexed file.

It may stand in generated or oversized code, in a language that gitmem does not parse, or in a form
that no query matches. "No symbol" and "deleted" would then be false.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from callgraph.languages import language_of
from callgraph.symbols import CALLABLE_KINDS, Symbol, enclosing
from gitmem.errors import GitmemError, TargetError
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import is_comment
from gitmem.history.finder import Finder, choose_symbol
from gitmem.history.line_ranges import LineRange
from gitmem.history.target import Place, Question, name_parts
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc

_MODIFIERS = (
    r"(?:pub(?:\([\w: ]+\))?|public|private|protected|internal|export|default|static|final|abstract"
    r"|async|unsafe|extern|inline|virtual|override|open|sealed|data|local|declare|pure|elemental)"
)
_KEYWORDS = (
    r"(?:def\w*|fn|fun|func|function\*?|sub|subroutine|proc|procedure|method|macro\w*!?|class|struct"
    r"|enum|union|trait|interface|protocol|object|record|type|module|const|let|var|val|#\s*define)"
)
# A line that says that it defines NAME: by a keyword, or as C does.
_DECLARES = (
    rf"(?i:^[\s(]*(?:{_MODIFIERS}\s+)*{_KEYWORDS}\s+(?:\w+[.:])?)NAME(?!\w)"
    r"|^(?!(?:return|else|new|await|throw|if|while|for|call)\b)\w[\w:<>*& ]*[ *&]NAME\s*\([^;]*$"
)
# A line that gives NAME a value: an assignment, a key, or a call such as `scope :NAME`.
_BINDS = (
    rf"""^[\s-]*(?:(?:{_MODIFIERS}|{_KEYWORDS})\s+)*(?:[\w$]+\.)*["']?NAME["']?\??\s*"""
    r"(?:=(?![=>])|:(?!:)|::\s|<-|\(.*\)\s*\{)"
    r"|^\s*(?:attr_\w+|scope|alias\w*|define_\w+|has_\w+|belongs_to)[ (](?:.*, *)?:NAME(?!\w)"
)
_MAX_LINE = 500
_MAX_CANDIDATES = 20
# With more files than this that seem to define it, a name is a common word, and none is parsed.
_MAX_FILES = 40


class _Hit(NamedTuple):
    path: str
    line: int
    text: str


class Definitions:
    """Looks at the lines that hold the name in a question, in every file."""

    def __init__(self, snapshot: Snapshot, finder: Finder, question: Question) -> None:
        self._snapshot = snapshot
        self._finder = finder
        self._path = question.path
        self._name = question.name or ""
        *self._scopes, self._word = name_parts(self._name)

    @cached_property
    def _hits(self) -> list[_Hit]:
        """The lines that hold the name, in files that hold its scope too. Code comes first."""
        if not self._word.strip() or " " in self._name:
            return []
        paths = [self._path] if self._path else []
        found = self._snapshot.grep([self._word], paths, every_file=True)
        if self._scopes and not self._path:
            scope = self._scopes[-1]
            with_scope = self._snapshot.grep([scope], every_file=True)
            found = {path: found[path] for path in found if path in with_scope or scope in path}
        hits = [
            _Hit(path, line, text)
            for path, lines in found.items()
            if self._path in (None, path) and path in self._snapshot.files
            for line, text in lines
        ]
        return sorted(hits, key=lambda hit: (is_doc(hit.path), is_secondary(hit.path), hit))

    def declared(self) -> Place | None:
        """Find a symbol in generated code, or else the line that plainly declares the name.

        Raises `TargetError` if there are several, and `GitmemError` if its file is not read.
        """
        paths = dict.fromkeys(hit.path for hit in self._hits if language_of(hit.path))
        files = map(self._finder.file, paths)
        if len(paths) <= _MAX_FILES and (place := choose_symbol(self._name, files)):
            return place
        hits = [hit for hit in self._matching(_DECLARES) if not is_secondary(hit.path)]
        return self._only_place(self._in_scope(hits))

    def bound(self) -> Place | None:
        """Find the one line that may define the name, though a use could look the same."""
        hits = self._in_scope(self._matching(f"{_DECLARES}|{_BINDS}"))
        hits = [hit for hit in hits if not is_secondary(hit.path)] or hits
        if len(hits) != 1 or self._finder.file(hits[0].path).skipped:
            return None
        return self._only_place(hits)

    def not_found_error(self, suggestions: list[dict[str, object]], note: str = "") -> TargetError:
        """Say "no symbol" if no line holds the name, and otherwise offer the lines that do."""
        where = f" in {self._path}" if self._path else ""
        if not self._hits:
            message = f"no symbol {self._name}{where}{note}"
            if suggestions:
                message += "; did you mean one of these?"
            return TargetError(message, suggestions)
        likely = self._matching(f"{_DECLARES}|{_BINDS}")
        hits = list(dict.fromkeys(likely + self._hits))
        lines = "1 line names" if len(hits) == 1 else f"{len(hits):,} lines name"
        remedy = "ask for one"
        if cause := self._finder.file(hits[0].path).skipped:
            remedy = f"gitmem does not read {hits[0].path}: {cause}"
        message = f"found no definition of {self._name}{where}{note}, but {lines} it; {remedy}"
        return TargetError(message, suggestions + _describe(hits))

    def _matching(self, pattern: str) -> list[_Hit]:
        search = re.compile(pattern.replace("NAME", re.escape(self._word))).search
        return [
            hit
            for hit in self._hits
            if not (is_doc(hit.path) or is_comment(hit.text)) and search(hit.text[:_MAX_LINE])
        ]

    def _in_scope(self, hits: list[_Hit]) -> list[_Hit]:
        """Drop local variables, examples in documentation, and what is in another scope."""
        paths = {hit.path for hit in hits}
        if len(paths) > _MAX_FILES:
            return []
        files = {path: self._finder.file(path) for path in paths}
        return [hit for hit in hits if self._is_in_scope(hit, files[hit.path].facts.symbols)]

    def _is_in_scope(self, hit: _Hit, symbols: Sequence[Symbol]) -> bool:
        holders = [each for each in symbols if each.first_line <= hit.line <= each.end_line]
        if any(each.kind in CALLABLE_KINDS or hit.text.strip() in each.doc for each in holders):
            return False
        if not (self._scopes and symbols):
            return True
        around = " ".join([hit.path, hit.text, *(holder.qualified for holder in holders)])
        return self._scopes[-1] in re.findall(r"\w+", around)

    def _only_place(self, hits: list[_Hit]) -> Place | None:
        if not hits:
            return None
        if len(hits) > 1:
            message = f"{len(hits):,} lines define {self._name}; pick one"
            raise TargetError(message, _describe(hits))
        path, line, _ = hits[0]
        file = self._finder.file(path)
        if file.skipped:
            raise UnreadDefinition(self._name, path, line, file.skipped)
        return Place(file, enclosing(file.facts.symbols, line), LineRange(line, line))


class UnreadDefinition(GitmemError):
    """A name is defined in a file whose text gitmem does not read."""

    def __init__(self, name: str, path: str, line: int, cause: str) -> None:
        super().__init__(
            f"{name} is defined on line {line}, but gitmem does not read {path}: {cause}"
        )
        self.path = path
        self.line = line
        self.cause = cause


def _describe(hits: list[_Hit]) -> list[dict[str, object]]:
    """Offer lines as targets. Their text is not quoted, since it may be of a file with secrets."""
    return [
        {"target": f"{hit.path}:{hit.line}", "path": hit.path, "line": hit.line}
        for hit in hits[:_MAX_CANDIDATES]
    ]
