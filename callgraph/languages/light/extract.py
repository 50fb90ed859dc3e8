"""Make a program from the captures of a query. A call is only as sure as names alone make it."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from callgraph.extract.builder import Builder
from callgraph.languages.light.labels import label_of_module, label_of_symbol
from callgraph.naming import split_name
from callgraph.program import UNKNOWN, Program
from callgraph.queries import Captures, all_matches, grammar
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT, VALUE_KINDS
from callgraph.syntax import Syntax

_WORD = re.compile(rb"[\w\x80-\xff]+")
_MAX_RECEIVER_BYTES = 100
# One match by name stands for more namesakes than this.
_MAX_CANDIDATES = 8
_KINDS_WITH_LOCALS = CALLABLE_KINDS | VALUE_KINDS


class _Use:
    """A name that is called or used, with all that the query's matches say of it."""

    def __init__(self, node: Node, written: str) -> None:
        self.node = node
        self.written = written
        self.is_scoped = False
        self.has_qualifier = False
        # The receiver, or the parts of the qualifier.
        self.before: set[Node] = set()


class Extractor(Builder):
    """Extracts the program of a file in any light language."""

    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self._language = syntax.language
        self._symbols = syntax.symbols
        self._starts = [symbol.start for symbol in syntax.symbols]
        self._package = ""
        self._uses: dict[int, _Use] = {}
        self._modules_by_alias: defaultdict[str, set[str]] = defaultdict(set)
        # Each name that is bound, with the outermost function that binds it.
        self._locals: set[tuple[int, str]] = set()
        # Where the names of the `@attached` definitions start.
        self._attached: set[int] = set()
        self._inert = bytearray(len(self.source) + 1)
        # The indexes of the symbols of each qualified name, and the expression of each symbol.
        self._named: defaultdict[str, list[int]] = defaultdict(list)
        self._values: list[int] = []
        self._loose_words: dict[int, set[bytes]] = {}

    def run(self) -> Program:
        for pattern, captures in all_matches(self._language, self.syntax.tree):
            self._take_match(pattern, captures)
        self._uses = {start: use for start, use in self._uses.items() if not self._inert[start]}
        self._define_symbols()
        for use in self._uses.values():
            self._record(use)
        return self.finish()

    # Reading the captures

    def _take_match(self, pattern: int, captures: Captures) -> None:
        for node in [*captures.get("inert", ()), *captures.get("name", ())]:
            start, end = node.byte_range
            self._inert[start:end] = b"\1" * (end - start)
        for node in [*captures.get("call", ()), *captures.get("member", ())]:
            self._take_use(node, pattern, captures)
        for node in captures.get("local", ()):
            self._locals.add((self._outermost_function(node.start_byte), self.syntax.text(node)))
        if "attached" in captures:
            self._attached.add(captures["name"][0].start_byte)
        if "package" in captures:
            self._package = self._dotted(captures["package"])
        if "import" in captures:
            module = self._dotted(captures["import"])
            alias = self._dotted(captures.get("alias", [])) or module.rpartition(".")[2]
            self._modules_by_alias[alias].add(module)

    def _take_use(self, node: Node, pattern: int, captures: Captures) -> None:
        written = self.syntax.text(node)
        _, query = grammar(self._language.name)
        if pick := query.pattern_settings(pattern).get("pick"):
            picked = re.search(pick, written)
            if picked is None:
                return
            written = picked[1]
        use = self._uses.setdefault(node.start_byte, _Use(node, written))
        use.is_scoped |= "call" in captures
        use.has_qualifier |= "qualifier" in captures
        use.before.update(captures.get("receiver", ()), captures.get("qualifier", ()))

    def _dotted(self, nodes: list[Node]) -> str:
        in_order = sorted(nodes, key=lambda node: node.start_byte)
        return ".".join(self.syntax.text(node).strip(".") for node in in_order)

    # Definitions

    def _define_symbols(self) -> None:
        if self._package:
            self.provide(label_of_module(self._language, self._package))
        attached = {self.symbol_at.get(start) for start in self._attached}
        for index, symbol in enumerate(self._symbols):
            # Whatever a symbol is, a use of its name is an edge to it.
            scope = self.new_scope("function", symbol.qualified, self.module)
            scope.unit = self._unit_keys[index]
            self._values.append(self.definition(scope))
            if index not in attached:
                self._named[self._fold(symbol.qualified)].append(index)
            if symbol.kind == "module":
                self.provide(label_of_module(self._language, symbol.qualified))
            elif public_name := self._public_name(index):
                label = label_of_symbol(self._language, public_name)
                self.module.members.setdefault(label, []).append(self._values[index])
                self.provide(label)

    def _public_name(self, index: int) -> str:
        """Return the name under which other files can look a symbol up, or "" if they cannot."""
        symbol = self._symbols[index]
        if symbol.kind == "test":
            return ""
        if self._language.caseless_names:
            return symbol.name
        if symbol.parent != NO_PARENT and self._symbols[symbol.parent].kind != "module":
            return ""
        if self._package:
            return f"{self._package}.{symbol.qualified}"
        return symbol.qualified if symbol.scope else ""

    def _fold(self, name: str) -> str:
        return name.lower() if self._language.caseless_names else name

    # Calls

    def _record(self, use: _Use) -> None:
        *spelled_scopes, name = split_name(use.written, self._language.separators)
        if not name:
            return
        for callee in self._callees(use, name, ".".join(spelled_scopes)):
            self.record_site(use.node.start_byte, self.result_of(callee), name)

    def _callees(self, use: _Use, name: str, spelled_scope: str) -> list[int]:
        """List what a use may lead to. `UNKNOWN` stands for any symbol of its name."""
        offset = use.node.start_byte
        is_long = any(node.end_byte - node.start_byte > _MAX_RECEIVER_BYTES for node in use.before)
        if is_long or not use.is_scoped:
            return [self._anywhere(name)]
        if spelled_scope or use.has_qualifier:
            return [self._in_module(spelled_scope or self._dotted(list(use.before)), name, offset)]
        if use.before:
            receiver = self._dotted(list(use.before))
            found = self._look_up(f"{receiver}.{name}", offset)
            if found and not self._may_be_shadowed(receiver, offset):
                return [self._any_of(found)]
            return [self._anywhere(name)]
        if (self._outermost_function(offset), name) in self._locals:
            return []
        return self._in_scope(name, offset)

    def _in_scope(self, name: str, offset: int) -> list[int]:
        found = self._look_up(name, offset)
        if self._language.reach == "file":
            return [self._any_of(found)] if found else []
        if not found or self._may_be_shadowed(name, offset):
            return [self._anywhere(name)]
        first = self._symbols[found[0]]
        if self._language.defines_in_order and first.end > offset:
            return [self._anywhere(name)]
        holder = "" if first.parent == NO_PARENT else self._symbols[first.parent].kind
        if holder == "impl" or (holder == "class" and self._language.overloads):
            return [UNKNOWN]
        if holder == "class":  # a subclass may override it
            return [self._any_of(found), UNKNOWN]
        return [self._any_of(found)]

    def _in_module(self, module: str, name: str, offset: int) -> int:
        head, dot, rest = module.partition(".")
        meanings = self._modules_by_alias.get(head, ())
        if len(meanings) > 1:
            return UNKNOWN
        if meanings:
            (full_name,) = meanings
            module = full_name + dot + rest
        elif found := self._look_up(f"{module}.{name}", offset):
            return self._any_of(found)
        return self.import_of(f"{module} {name}")

    def _anywhere(self, name: str) -> int:
        """Stand for any symbol of this name. Only a look-up finds it in another case."""
        if self._language.caseless_names:
            return self.import_of(f" {name}")
        return UNKNOWN

    def _any_of(self, indexes: list[int]) -> int:
        if len(indexes) > _MAX_CANDIDATES:
            return UNKNOWN
        return self.union(self._values[index] for index in indexes)

    def _look_up(self, name: str, offset: int) -> list[int]:
        """Find the symbols that a name means here, in the innermost scope that has any."""
        for index in self._holders(offset):
            scope = self._symbols[index]
            if scope.kind in VALUE_KINDS:
                continue
            found = self._named.get(self._fold(f"{scope.qualified}.{name}"), [])
            # A field may have the name of its type.
            is_field = (
                scope.kind == "type" and found and self._symbols[found[0]].kind in VALUE_KINDS
            )
            if found and not is_field:
                return found
        return self._named.get(self._fold(name), [])

    def _holders(self, offset: int) -> Iterator[int]:
        """Yield the indexes of the symbols around an offset, the innermost first."""
        index = bisect(self._starts, offset) - 1
        while index != NO_PARENT:
            if offset < self._symbols[index].end:
                yield index
            index = self._symbols[index].parent

    def _outermost_function(self, offset: int) -> int:
        outermost = NO_PARENT
        for index in self._holders(offset):
            if self._symbols[index].kind in _KINDS_WITH_LOCALS:
                outermost = index
        return outermost

    def _may_be_shadowed(self, name: str, offset: int) -> bool:
        """Tell whether the function around a call also has this name where it is no call.

        That is so for any parameter or local variable, however the language declares one.
        """
        index = self._outermost_function(offset)
        if index == NO_PARENT:
            return False
        if index not in self._loose_words:
            symbol = self._symbols[index]
            words = _WORD.findall(self._other_text, symbol.start, symbol.end)
            self._loose_words[index] = set(words)
        words = _WORD.findall(self._fold(name).encode())
        return bool(words) and self._loose_words[index].issuperset(words)

    @cached_property
    def _other_text(self) -> bytes:
        """The source without its comments, its calls and the names of its definitions."""
        marks = self.syntax.marks
        nodes = [*marks["comment"], *marks["decorator"]]
        for use in self._uses.values():
            nodes += [use.node, *(node for node in use.before if node.named_child_count == 0)]
        for definition in self.syntax.definitions:
            parts: Captures = getattr(definition, "parts", {})
            nodes += parts["name"]
        text = bytearray(self.source.lower() if self._language.caseless_names else self.source)
        for node in nodes:
            start, end = node.byte_range
            text[start:end] = b" " * (end - start)
        return bytes(text)
