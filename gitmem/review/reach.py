"""The callers and tests that a change affects, and above all those that it leaves behind."""

import re
from collections.abc import Iterator

from callgraph.edges import REFERENCE, RESOLVED
from callgraph.languages import LANGUAGES, family_of, language_of
from callgraph.links import THROUGH, Link, Links, Node
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT, Symbol
from callgraph.text import split_lines
from gitmem.graph.mentions import is_import
from gitmem.graph.quick import called_as
from gitmem.graph.sites import caller_of, ranked
from gitmem.graph.subject import TOP_LEVEL, in_tests, is_test_case, name_of, node_at
from gitmem.graph.touched import calls_left_behind
from gitmem.history.alignment import is_comment
from gitmem.index.roles import is_secondary
from gitmem.review.diff import Diff, Edit, Sighted, file_name
from gitmem.review.graphs import Graphs, Wanted
from gitmem.review.report import AffectedTest, Breakage, Reach, Use
from gitmem.review.signatures import bracketed, mismatches

MAX_SYMBOLS = 60
_MAX_GO_BETWEENS = 12
_CALL_LINES = 40
_DISTINCT = re.compile(r"[a-z\d][A-Z]|[^\W_]_[^\W_]|^_[^_]")
_LAYOUT = re.compile(r"[\s,]")


class Affected:
    def __init__(self, diff: Diff, graphs: Graphs) -> None:
        self._diff = diff
        self._graphs = graphs
        self._edited = {
            (edit.new.file.path, edit.new.version.symbol.qualified)
            for edit in diff.edits
            if edit.new and edit.alters_code
        }
        self.broken: list[Breakage] = []
        self.callers: list[Reach] = []
        self._tests: dict[tuple[str, str], AffectedTest] = {}
        self._go_betweens: dict[Wanted, tuple[int, str]] = {}
        gone = [edit for edit in diff.edits if _loses_its_name(edit)]
        changed = sorted(filter(_changes_behaviour, diff.edits), key=_order)
        asked = [
            *((edit, edit.old, self._note_removal) for edit in gone if edit.old),
            *((edit, edit.new, self._note_change) for edit in changed if edit.new),
        ]
        links = graphs.holding([_wanted(side) for _, side, _ in asked[:MAX_SYMBOLS]])
        self.left_out = sum(_wanted(side) not in links for _, side, _ in asked)
        for edit, side, note in asked:
            if _wanted(side) in links:
                note(edit, side, links[_wanted(side)])
        self._note_indirect_tests()
        self.callers.sort(key=lambda each: -len({caller["path"] for caller in each["callers"]}))
        self.tests = sorted(self._tests.values(), key=lambda t: (t["distance"], t["path"]))

    def _note_removal(self, edit: Edit, old: Sighted, links: Links) -> None:
        symbol, path = old.version.symbol, old.file.path
        if self._is_imported_instead(old):
            return
        sites = calls_left_behind(links, path, old.version)
        places = {(node.path, line): name_of(node) for node, line in sites}
        places = {at: name for at, name in places.items() if self._may_mean(old, *at)}
        if not symbol.scope:
            places = dict.fromkeys(self._imports_of(old), TOP_LEVEL) | places
        if places:
            uses = [self._use(name, *place) for place, name in places.items()]
            self.broken.append(
                Breakage(symbol=symbol.qualified, path=path, problem=_fate(edit), uses=uses)
            )

    def _is_imported_instead(self, old: Sighted) -> bool:
        name = re.compile(rf"\b{re.escape(old.version.symbol.name)}\b")
        return any(name.search(line) and is_import(line) for line in old.file.new_lines)

    def _may_mean(self, old: Sighted, path: str, line: int) -> bool:
        """A call on an unknown object may be of any library's method."""
        symbol, text = old.version.symbol, self._diff.after.text(path)
        call = rf"(?:([\w$]*)\W?(\.|::|->))?(?<![\w$]){re.escape(symbol.name)}\b"
        written = re.findall(call, "".join(split_lines(text)[line - 1 : line]))
        if not symbol.scope:
            modules = re.split(r"[/.]", old.file.old.path)[:-1]
            return any(not dot or receiver in modules for receiver, dot in written)
        owner = symbol.scope.rpartition(".")[2]
        made = re.findall(rf"(\w+)\s*[:=]+\s*(?:new )?{re.escape(owner)}\b", text)
        declared = re.findall(rf"\b{re.escape(owner)} (\w+)\s*[,)=;]", text)
        known = {owner, *made, *declared, *(("self", "this", "cls") * (owner in text))}
        may_be_bare = path == old.file.path and LANGUAGES[old.file.old.language].overloads
        return any(
            (receiver in known or _DISTINCT.search(symbol.name)) if dot else may_be_bare
            for receiver, dot in written
        )

    def _imports_of(self, old: Sighted) -> Iterator[tuple[str, int]]:
        """The lines that still import the name from its file. A constant has no calls to go by."""
        name, family = old.version.symbol.name, family_of(old.version.document.language)
        module = re.escape(file_name(old.file.old.path).partition(".")[0])
        source = rf"(?<![\w-]){module}(?:\.\w+)?"
        statement = re.compile(
            rf"""^\s*from [\w.]*{source} import (?:\([^)]*|[^\n]*)\b({re.escape(name)})\b"""
            rf"""|\b({re.escape(name)})\b[^{{}}]*\}} from ["'][^"'\n]*{source}["']""",
            re.MULTILINE,
        )
        for path, lines in self._diff.after.grep([name]).items():
            is_kin = family_of(language_of(path) or "") == family
            if is_kin and any(is_import(text) and not is_comment(text) for _, text in lines):
                text = self._diff.after.text(path)
                for found in statement.finditer(text):
                    yield path, text.count("\n", 0, found.start(found.lastindex or 0)) + 1

    def _note_change(self, edit: Edit, new: Sighted, links: Links) -> None:
        symbol, path = new.version.symbol, new.file.path
        if (node := node_at(links, path, symbol.qualified, symbol.start_line)) is None:
            return
        calls = ranked(links, _sure_calls(links, node))
        if edit.old and "signature" in edit.changes:
            self._note_mismatches(edit.old, new, calls, links)
        if is_secondary(path):
            return
        callers = {
            link.caller: link
            for link in reversed(calls)
            if not (in_tests(link.caller) or is_secondary(link.caller.path))
        }
        untouched = [
            caller_of(link)
            for link in calls
            if callers.get(link.caller) is link
            and (link.caller.path, link.caller.qualified) not in self._edited
        ]
        if untouched:
            self.callers.append(Reach(symbol=symbol.qualified, path=path, callers=untouched))
        if not self._note_tests(links, calls, symbol.qualified, 1):
            for caller in (each for each in callers if each.qualified):
                wanted = Wanted(caller.path, caller.qualified, new.version.document.language)
                self._go_betweens.setdefault(wanted, (caller.start_line, symbol.qualified))

    def _note_mismatches(self, old: Sighted, new: Sighted, calls: list[Link], links: Links) -> None:
        symbol, path = new.version.symbol, new.file.path
        if sum(each.qualified == symbol.qualified for each in new.file.new.facts.symbols) > 1:
            return  # another overload may take the call
        found = mismatches(old.version, new.version)
        sites = [(link.caller, link.line) for link in calls if link.certainty == RESOLVED]
        if found and LANGUAGES[new.version.document.language].overloads:
            # There a call that no longer fits is no longer resolved.
            lost = calls_left_behind(links, path, new.version)
            sites = [(link.caller, link.line) for link in calls if not link.via.startswith(THROUGH)]
            sites += [(node, line) for node, line in lost if self._may_mean(old, node.path, line)]
        problems, uses = {}, []
        for caller, line in dict.fromkeys(sites) if found else ():
            arguments = self._untouched_arguments(caller.path, line, symbol.qualified)
            if hits := [m.problem for m in found if arguments is not None and m.affects(arguments)]:
                problems.update(dict.fromkeys(hits))
                uses.append(self._use(name_of(caller), caller.path, line))
        if uses:
            self.broken.append(
                Breakage(symbol=symbol.qualified, path=path, problem=", ".join(problems), uses=uses)
            )

    def _untouched_arguments(self, path: str, line: int, callee: str) -> list[str] | None:
        """None if the change wrote this call, and so has seen to it."""
        lines = split_lines(self._diff.after.text(path))[line - 1 :][:_CALL_LINES]
        old_path = next((file.old.path for file in self._diff.files if file.path == path), path)
        for name in dict.fromkeys([callee.rpartition(".")[2], called_as(callee)]):
            arguments = bracketed("\n".join(lines), name) if lines and name in lines[0] else None
            if arguments is not None:
                was = _LAYOUT.sub("", self._diff.before.text(old_path))
                is_old = _LAYOUT.sub("", f"{name}({''.join(arguments)})") in was
                return arguments if is_old or path not in self._diff.paths else None
        return None

    def _use(self, symbol: str, path: str, line: int) -> Use:
        text = self._diff.quote(self._diff.after, path, line)
        return Use(symbol=symbol, path=path, line=line, text=text)

    def _note_tests(self, links: Links, calls: list[Link], reaches: str, distance: int) -> bool:
        """Returns whether there were any."""
        cases = [case for link in calls if (case := _test_around(links, link.caller))]
        for case in cases:
            self._tests.setdefault(
                (case.path, case.qualified),
                AffectedTest(
                    symbol=case.qualified,
                    path=case.path,
                    line=case.start_line,
                    reaches=reaches,
                    distance=distance,
                ),
            )
        return bool(cases)

    def _note_indirect_tests(self) -> None:
        """For what no test calls, the tests of its callers."""
        held = self._graphs.holding(list(self._go_betweens)[:_MAX_GO_BETWEENS])
        for wanted, links in held.items():
            line, reaches = self._go_betweens[wanted]
            if node := node_at(links, wanted.path, wanted.symbol, line):
                self._note_tests(links, _sure_calls(links, node), reaches, 2)


def _sure_calls(links: Links, node: Node) -> list[Link]:
    found = links.callers(node, by_name=False)
    return [link for link in found if link.certainty != REFERENCE and link.caller != node]


def _test_around(links: Links, node: Node | None) -> Node | None:
    while node and in_tests(node) and not is_test_case(node):
        node = links.around(node)
    return node if node and is_test_case(node) else None


def _wanted(side: Sighted) -> Wanted:
    return Wanted(side.file.path, side.version.symbol.qualified, side.version.document.language)


def _has_calls(side: Sighted) -> bool:
    return bool(LANGUAGES[side.version.document.language].calls)


def _loses_its_name(edit: Edit) -> bool:
    """Its callers must write something else, or import it from elsewhere."""
    if edit.old is None or not _has_calls(edit.old) or _is_test(edit.old):
        return False
    symbol = edit.old.version.symbol
    if symbol.name.startswith("__") or called_as(symbol.qualified) != symbol.name:
        return False  # the language calls it, and falls back on an inherited one
    if any(each.kind in CALLABLE_KINDS for each in _holders(edit.old)):
        return False  # it was local
    has_moved = "moved" in edit.changes and not symbol.scope
    return has_moved or not {"removed", "renamed"}.isdisjoint(edit.changes)


def _holders(side: Sighted) -> Iterator[Symbol]:
    symbol = side.version.symbol
    while symbol.parent != NO_PARENT:
        yield (symbol := side.version.document.symbols[symbol.parent])


def _changes_behaviour(edit: Edit) -> bool:
    if not (edit.old and edit.new and edit.alters_code and _has_calls(edit.new)):
        return False
    is_called = edit.new.version.symbol.kind in CALLABLE_KINDS and not _is_test(edit.new)
    return is_called and ("signature" in edit.changes or not is_secondary(edit.new.file.path))


def _is_test(side: Sighted) -> bool:
    symbol = side.version.symbol
    is_named_so = symbol.name.lower().startswith("test") and is_secondary(side.file.path)
    return symbol.kind == "test" or is_named_so


def _order(edit: Edit) -> tuple[bool, bool]:
    return "signature" not in edit.changes, is_secondary(edit.latest.file.path)


def _fate(edit: Edit) -> str:
    if edit.new is None:
        return "is removed"
    if "renamed" in edit.changes:
        return f"is renamed to {edit.new.version.symbol.name}"
    return f"is moved to {edit.new.file.path}"
