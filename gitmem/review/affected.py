"""Find the callers and tests that a change affects, and the calls that it breaks."""

import re
from typing import NamedTuple

from callgraph.languages import LANGUAGES
from callgraph.links import Links
from callgraph.resolution import POSSIBLE
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT, VALUE_KINDS
from gitmem.graph.mentions import Position
from gitmem.graph.report import Caller
from gitmem.graph.sites import caller_of, rank_links
from gitmem.graph.targets import called_as, in_tests, node_at
from gitmem.graph.uses import UseFinder, Wanted
from gitmem.history.alignment import is_comment
from gitmem.index.roles import is_secondary
from gitmem.review.broken_calls import broken_by_lost_name, broken_by_signature
from gitmem.review.diff import Diff, Edit, FileSymbol
from gitmem.review.mentions import Named, TouchedNames
from gitmem.review.report import AffectedTest, Breakage, Reach
from gitmem.review.tested import NearestTests, sure_calls


class Affected(NamedTuple):
    broken: list[Breakage]
    callers: list[Reach]
    tests: list[AffectedTest]
    named: Named
    # How many symbols' callers were not looked for.
    left_out: int


def find_affected(diff: Diff, graph: UseFinder, max_symbols: int) -> Affected:
    """Look up the callers of at most `max_symbols` changed symbols."""
    lost_names = [(edit.old, edit.new) for edit in diff.edits if edit.old and _loses_name(edit)]
    new_signatures = []
    changed_functions = []
    for old, new, changes in sorted(filter(_changes_behaviour, diff.edits), key=_order):
        assert old is not None and new is not None
        if "signature" in changes:
            new_signatures.append((old, new))
        if not is_secondary(new.file.path):
            changed_functions.append(_outermost_function(new))

    # What may break a call comes first, in case not all can be looked up.
    symbols = [old for old, _ in lost_names]
    symbols += [new for _, new in new_signatures]
    symbols += changed_functions
    symbols += [edit.new for edit in diff.edits if edit.new and _changes_declaration(edit)]
    wanted = list(dict.fromkeys(map(_wanted, symbols)))
    links_by_symbol = graph.links_for(wanted[:max_symbols])
    looked_for = set(wanted[:max_symbols])
    searched = [
        (side, links_by_symbol.get(_wanted(side)))
        for side in symbols
        if _wanted(side) in looked_for
    ]
    names = TouchedNames(diff, searched)

    breakages = []
    for lost, successor in lost_names:
        if links := links_by_symbol.get(_wanted(lost)):
            breakages.append(broken_by_lost_name(diff, links, names.search, lost, successor))
    for old, new in new_signatures:
        if links := links_by_symbol.get(_wanted(new)):
            breakages.append(broken_by_signature(diff, links, old, new))

    callers = _Callers(diff, graph)
    for function in changed_functions:
        if links := links_by_symbol.get(_wanted(function)):
            callers.add_function(function, links)
    for edit in diff.edits:
        if edit.new and _changes_shared_value(edit):
            callers.add_value(edit.new)

    broken = [breakage for breakage in breakages if breakage]
    shown = {(use["path"], use["line"]) for breakage in broken for use in breakage["uses"]}
    return Affected(
        broken=broken,
        named=names.mentions(shown | callers.lines),
        callers=callers.by_symbol(),
        tests=callers.tests.search(),
        left_out=len(wanted) - len(links_by_symbol),
    )


class _Callers:
    """Gathers the unchanged callers of changed symbols, and starts the search for their tests."""

    def __init__(self, diff: Diff, graph: UseFinder) -> None:
        self.tests = NearestTests(graph)
        # The uses that the review accounts for: by a caller, a test, or code that it shows changed.
        self.lines: set[Position] = set()
        # Symbols go by path and name here, so that overloads are one.
        self._edited: set[tuple[str, str]] = set()
        for edit in diff.edits:
            if edit.new and edit.alters_code:
                self._edited.add((edit.new.file.path, edit.new.version.symbol.qualified))
        self._callers: dict[tuple[str, str], dict[tuple[str, str], Caller]] = {}

    def add_function(self, function: FileSymbol, links: Links) -> None:
        symbol = function.version.symbol
        node = node_at(links, function.file.path, symbol.qualified, symbol.start_line)
        if node is None:
            return
        calls = rank_links(sure_calls(links, node))
        for link in calls:
            if not (in_tests(link.caller) or is_secondary(link.caller.path)):
                self._add(function, caller_of(link))
            if in_tests(link.caller) or not is_secondary(link.caller.path):
                self.lines.add((link.caller.path, link.line))
        self.tests.add_calls(links, calls, symbol.qualified, function.version.document.language)

    def add_value(self, value: FileSymbol) -> None:
        """Add the functions of a constant's own file that name it, since no call leads to one."""
        file = value.file
        name = re.compile(rf"(?<![\w$]){re.escape(value.version.symbol.name)}(?![\w$])")
        naming_lines = [
            number
            for number, text in enumerate(file.new_lines, 1)
            if name.search(text) and not is_comment(text)
        ]
        for version in value.version.document.versions():
            symbol = version.symbol
            reader = FileSymbol(file, version)
            if symbol.kind not in CALLABLE_KINDS or _is_local(reader):
                continue
            lines = [line for line in naming_lines if symbol.first_line <= line <= symbol.end_line]
            if not lines:
                continue
            caller = Caller(
                symbol=symbol.qualified,
                path=file.path,
                line=lines[0],
                certainty=POSSIBLE,
                via="name",
                test=False,
            )
            self._add(value, caller)
            self.lines.update((file.path, line) for line in lines)
            reaches = value.version.symbol.qualified
            self.tests.queue_caller(_wanted(reader), symbol.start_line, reaches, POSSIBLE)

    def by_symbol(self) -> list[Reach]:
        """List the symbols with their callers, those called from the most files first."""
        reaches = []
        for (path, symbol), callers in self._callers.items():
            reaches.append(Reach(symbol=symbol, path=path, callers=list(callers.values())))
        reaches.sort(key=lambda reach: -len({caller["path"] for caller in reach["callers"]}))
        return reaches

    def _add(self, callee: FileSymbol, caller: Caller) -> None:
        caller_key = caller["path"], caller["symbol"]
        if caller_key not in self._edited:
            callee_key = callee.file.path, callee.version.symbol.qualified
            self._callers.setdefault(callee_key, {}).setdefault(caller_key, caller)


def _loses_name(edit: Edit) -> bool:
    """Tell whether a symbol's callers must write another name, or import it from elsewhere."""
    if edit.old is None or not _has_calls(edit.old) or _is_test(edit.old) or _is_local(edit.old):
        return False
    symbol = edit.old.version.symbol
    if symbol.name.startswith("__") or called_as(symbol.qualified) != symbol.name:
        return False  # the language calls it, and falls back on an inherited one
    if "removed" in edit.changes or "renamed" in edit.changes:
        return True
    return "moved" in edit.changes and not symbol.scope


def _changes_behaviour(edit: Edit) -> bool:
    """Tell whether an edit changes a function whose callers matter."""
    if not (edit.old and edit.new and edit.alters_code and _has_calls(edit.new)):
        return False
    if edit.new.version.symbol.kind not in CALLABLE_KINDS or _is_test(edit.new):
        return False
    return "signature" in edit.changes or not is_secondary(edit.new.file.path)


def _changes_declaration(edit: Edit) -> bool:
    """Tell whether an edit changes a type or a value of the product's own code."""
    if not (edit.old and edit.new and edit.alters_code and _has_calls(edit.new)):
        return False
    kind = edit.new.version.symbol.kind
    if kind in CALLABLE_KINDS or kind in ("module", "impl") or _is_local(edit.new):
        return False
    return not is_secondary(edit.new.file.path)


def _changes_shared_value(edit: Edit) -> bool:
    """Tell whether an edit changes a top-level constant or variable of the product's own code."""
    file, version = edit.latest
    if edit.old is None or not edit.alters_code or is_secondary(file.path):
        return False
    return version.symbol.kind in VALUE_KINDS and version.symbol.parent == NO_PARENT


def _order(edit: Edit) -> tuple[bool, bool]:
    return "signature" not in edit.changes, is_secondary(edit.latest.file.path)


def _wanted(side: FileSymbol) -> Wanted:
    return Wanted(side.file.path, side.version.symbol.qualified, side.version.document.language)


def _has_calls(side: FileSymbol) -> bool:
    return bool(LANGUAGES[side.version.document.language].calls)


def _is_test(side: FileSymbol) -> bool:
    symbol = side.version.symbol
    if symbol.kind == "test":
        return True
    return symbol.name.lower().startswith("test") and is_secondary(side.file.path)


def _is_local(side: FileSymbol) -> bool:
    return _outermost_function(side).version.index != side.version.index


def _outermost_function(side: FileSymbol) -> FileSymbol:
    """Find the outermost function around a symbol, through which it is reached; or else itself."""
    document = side.version.document
    outermost = side
    parent = side.version.symbol.parent
    while parent != NO_PARENT:
        if document.symbols[parent].kind in CALLABLE_KINDS:
            outermost = FileSymbol(side.file, document.version(parent))
        parent = document.symbols[parent].parent
    return outermost
