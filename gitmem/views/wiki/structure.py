"""What matters most in each module, and how the modules depend on each other."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from callgraph import program as op
from callgraph.links import Node
from callgraph.symbols import VALUE_KINDS
from gitmem.views.wiki.code import Code, source_order
from gitmem.views.wiki.layout import Module
from gitmem.views.wiki.purpose import summary

_NOT_SYMBOLS = ("file", "module", "impl", "test", "method")
_HIDDEN = op.PRIVATE | op.FILE_PRIVATE | op.LOCAL
# Each further symbol of one file counts for less, so that a page shows the breadth of its module.
_REPEAT_FACTOR = 0.93
# A symbol is not key if it has less than this share of the first one's weight.
_KEY_SHARE = 0.36
_MAX_HUBS = 12
# Such a doc says only that its symbol is not what the module is for.
_DISOWNS = re.compile(
    r"(?i)\b(?:for (?:testing|tests|internal use)|should not be used)\b|^deprecated"
)


class Hub(NamedTuple):
    """A symbol with many callers, and the number of files that they are in."""

    node: Node
    callers: int
    files: int


class Structure:
    """Ranks the product's symbols by how they are used."""

    def __init__(self, code: Code, modules: list[Module]) -> None:
        self._code = code
        self.module_of = {path: module for module in modules for path in module.files}
        self._callee_counts = Counter(caller for caller, _ in code.calls)

        self._users: dict[Node, set[Node]] = defaultdict(set)
        # For each pair of module keys: what the first uses of the second, and from how many places.
        self.uses_between_modules: dict[tuple[str, str], Counter[Node]] = defaultdict(Counter)
        for user, used in code.uses:
            self._add_use(user, used)

        self._methods: dict[Node, list[Node]] = defaultdict(list)
        for path in code.sizes:
            for node in code.in_file[path]:
                if node.kind == "method" and code.is_product(node) and node.owner in code.nodes:
                    self._methods[code.nodes[node.owner]].append(node)

    def _add_use(self, user: Node, used: Node) -> None:
        """Record a use. That of a method from outside its class counts for the class too."""
        outermost = self._code.outermost(used)
        self._users[used].add(user)
        if self._code.outermost(user) != outermost:
            self._users[outermost].add(user)
        if self._code.is_product(user) and outermost.qualified:
            user_key = self.module_of[user.path].key
            used_key = self.module_of[used.path].key
            if user_key != used_key:
                self.uses_between_modules[user_key, used_key][outermost] += 1

    def doc(self, node: Node) -> str:
        """Return the first paragraph of the longest doc comment among a symbol's overloads."""
        comments = [symbol.doc for symbol in self._code.symbols(node)]
        for comment in sorted(comments, key=len, reverse=True):
            doc = summary(comment)
            # A comment that only repeats the name, or points a linter away, tells nothing.
            if " " in doc and not doc.startswith(("eslint", "deno-")):
                return doc
        return ""

    def signature(self, node: Node) -> str:
        """Return a function's signature: its parameters tell something where no doc does."""
        if node.kind == "function" and (overloads := self._code.symbols(node)):
            return overloads[-1].signature.removeprefix("export ")
        return ""

    def weight(self, node: Node) -> float:
        """Score a symbol by how widely the product and its tests use it, and by its size."""
        users = self._users.get(node, set())
        methods = self._methods.get(node, [])
        product_files = {user.path for user in users if self._code.is_product(user)} - {node.path}
        other_files = {user.path for user in users if not self._code.is_product(user)}
        lines = _line_count(node)
        lines += sum(_line_count(method) for method in methods if not _is_within(method, node))

        weight = 1.2 * math.log2(1 + len(product_files))
        weight += 0.8 * math.log2(1 + len(other_files))
        weight += math.log2(lines)
        if any(symbol.doc for symbol in self._code.symbols(node)):
            weight += 1.0
        bonus = 0.6 * math.log2(1 + self._callee_counts[node])
        if _is_namesake(node):
            bonus += 2.0
        weight += bonus

        if _is_private(node):
            weight *= 0.65
        # A type that nothing is known to use may be long, but it is seldom where to start.
        if node.kind == "type" and not users and not methods:
            weight *= 0.75
        return weight

    def key_symbols(self, files: Iterable[str]) -> list[Node]:
        """Return the outermost symbols of some files that matter, the most important first."""
        weights: dict[Node, float] = {}
        discounted: dict[Node, float] = {}
        for path in files:
            nodes = [node for node in self._code.in_file[path] if self._is_top_level_symbol(node)]
            for node in nodes:
                weights[node] = self.weight(node)
            nodes.sort(key=lambda node: -weights[node])
            for rank, node in enumerate(nodes):
                discounted[node] = weights[node] * _REPEAT_FACTOR**rank

        # In whole steps, so that one more line or caller seldom reorders a page.
        ranked = sorted(
            discounted, key=lambda node: (-round(discounted[node]), node.path, node.qualified)
        )
        least = _KEY_SHARE * max(discounted.values(), default=0)
        key = [node for node in ranked if weights[node] >= least and not self._is_detail(node)]
        return _one_of_each_name(key or ranked)

    def _is_top_level_symbol(self, node: Node) -> bool:
        if not self._code.is_product(node) or node.kind in _NOT_SYMBOLS:
            return False
        if self._code.outermost(node) != node or node.flags & op.LOCAL:
            return False
        if node.kind in VALUE_KINDS and _is_private(node):
            return False
        return bool(re.match(r"[\w$]", node.name))

    def _is_detail(self, node: Node) -> bool:
        """Tell whether it is a bare value or alias that no other file uses."""
        is_value_or_type = node.kind in VALUE_KINDS or node.kind == "type"
        if not is_value_or_type or self._methods.get(node):
            return False
        is_shared = any(user.path != node.path for user in self._users.get(node, ()))
        return not (is_shared or _is_namesake(node) or self.doc(node))

    def main_symbol(self, module: Module, key_symbols: list[Node]) -> Node | None:
        """Return the documented symbol that can speak for a module, if one can."""
        if module.lead or len(module.files) == 1:
            main_file = module.lead or module.files[0]
            candidates = [node for node in key_symbols if node.path == main_file]
        else:
            # For a whole folder only its first symbol can, and only if it has the folder's name.
            word = re.sub(r"[\W_]", "", posixpath.basename(module.folder).lower())
            candidates = [node for node in key_symbols[:1] if word and word in node.name.lower()]
        namesakes = [node for node in candidates[:3] if _is_namesake(node)]
        for node in namesakes + candidates[:1]:
            doc = self.doc(node)
            if doc and not _DISOWNS.search(doc):
                return node
        return None

    def main_methods(self, node: Node, limit: int) -> list[Node]:
        """Return the weightiest public methods of a class, in the order of the source."""
        methods = [
            method
            for method in self._methods.get(node, ())
            if not _is_private(method) and not method.flags & (op.CONSTRUCTOR | op.PROPERTY)
        ]
        methods.sort(key=lambda method: (-round(self.weight(method)), source_order(method)))
        return sorted(_one_of_each_name(methods)[:limit], key=source_order)

    def hubs(self) -> list[Hub]:
        """Return the symbols with the most callers in the product."""
        caller_paths: dict[Node, list[str]] = defaultdict(list)
        for caller, callee in self._code.calls:
            if self._code.is_product(caller) and callee.qualified:
                caller_paths[self._code.as_called(callee)].append(caller.path)
        hubs = [Hub(node, len(paths), len(set(paths))) for node, paths in caller_paths.items()]
        hubs.sort(key=lambda hub: (-hub.callers, -hub.files, source_order(hub.node)))
        return [hub for hub in hubs[:_MAX_HUBS] if hub.callers > 1]

    def tests(self, module: Module, limit: int) -> list[str]:
        """Return the test files that call a module most. One named after its file counts more."""
        scores: Counter[str] = Counter()
        for path in module.files:
            stem = posixpath.basename(path).partition(".")[0].strip("_").lower()
            for test, calls in self._code.tested_by.get(path, {}).items():
                name = posixpath.basename(test).lower()
                if not (re.search(r"test|spec", name) or name.startswith(f"{stem}.")):
                    continue
                if re.search(rf"(?:^|[\W_]){re.escape(stem)}(?:[\W_]|test)", name):
                    scores[test] += 8 * calls
                else:
                    scores[test] += calls
        least = max(scores.values(), default=0) / 8
        tests = [test for test in scores if scores[test] >= least]
        tests.sort(key=lambda test: (-scores[test].bit_length(), test))
        return sorted(tests[:limit])


def _is_namesake(node: Node) -> bool:
    """Tell whether its file or its folder is named after it."""
    *folders, file_name = node.path.split("/")
    names = [file_name.partition(".")[0], *folders[-1:]]
    return _bare_name(node.name) in map(_bare_name, names)


def _bare_name(name: str) -> str:
    """Drop a name's case, punctuation and plural."""
    return re.sub(r"[\W_]|s$", "", name.lower())


def _line_count(node: Node) -> int:
    return node.end_line - node.start_line + 1


def _is_within(inner: Node, outer: Node) -> bool:
    return inner.path == outer.path and outer.first_line <= inner.first_line <= outer.end_line


def _is_private(node: Node) -> bool:
    return bool(node.flags & _HIDDEN) or node.name.startswith(("_", "#"))


def _one_of_each_name(nodes: list[Node]) -> list[Node]:
    """Drop the repeats that overloads and builds for other platforms cause."""
    first: dict[str, Node] = {}
    for node in nodes:
        first.setdefault(node.qualified, node)
    return list(first.values())
