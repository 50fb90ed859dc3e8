"""Find the definitions in a source file. A grammar can crash, so this runs in a worker."""

import os
import re
import textwrap
from functools import cache, lru_cache
from typing import NamedTuple, cast

import tree_sitter
from tree_sitter import Node
from tree_sitter_language_pack import SupportedLanguage, get_language

from callgraph.languages import LANGUAGES, Language
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT, VALUE_KINDS, Symbol
from callgraph.text import without_comment_marks

_KINDS = frozenset(
    {"function", "class", "type", "module", "impl", "constant", "variable"}
    | {"test", "rule", "element", "table"}
)
_MARKS = ("comment", "decorator", "docstring", "annotation")
_FREE_TEXT_KINDS = frozenset({"test", "rule", "element"})
_GENERICS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_NOT_A_SCOPE = frozenset({"", "prototype", "this", "module", "exports"})
_MAX_DEPTH = 400  # queries slow down without bound on deeper trees
_MAX_SIGNATURE = 240


class Definition(NamedTuple):
    kind: str
    node: Node
    # The node with the `export`, `template` or decorators around it.
    outer: Node
    name: Node
    parts: dict[str, list[Node]]

    def part(self, *names: str) -> Node | None:
        for name in names:
            if name in self.parts:
                return self.parts[name][0]
            if found := self.node.child_by_field_name(name):
                return found
        return None

    @property
    def body(self) -> Node | None:
        return self.part("body", "value")


@cache
def _grammar(name: str) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    grammar = get_language(cast(SupportedLanguage, name))
    patterns = []
    for stem in (LANGUAGES[name].queries or name).split():
        path = os.path.join(os.path.dirname(__file__), "languages", f"{stem}.scm")
        with open(path, encoding="utf-8") as file:
            patterns.append(file.read())
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, "\n".join(patterns))


class Syntax:
    """A parsed file: `symbols[i]` was made from `definitions[i]`."""

    def __init__(self, language: str, source: bytes, like: "Syntax | None" = None) -> None:
        self.language: Language = LANGUAGES[language]
        self.source = source
        parser, query = _grammar(language)
        if like is None:
            self.tree = parser.parse(source)
        else:
            from callgraph.incremental import parse_like

            self.tree = parse_like(parser, source, like.source, like.tree)
        self.marks: dict[str, list[Node]] = {mark: [] for mark in _MARKS}
        self.definitions: list[Definition] = []
        self.symbols: list[Symbol] = []
        found = self._run(query)
        self._leading = {
            self._trimmed_end(node): (mark, node)
            for mark in ("comment", "decorator")
            for node in self.marks[mark]
        }
        self._docstrings = {node.start_byte: node for node in self.marks["docstring"]}
        self._nest(found)

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _run(self, query: tree_sitter.Query) -> list[Definition]:
        cursor = tree_sitter.QueryCursor(query)
        cursor.set_max_start_depth(_MAX_DEPTH)
        by_node: dict[int, tuple[tuple[int, int], str, dict[str, list[Node]]]] = {}
        for pattern, parts in cursor.matches(self.tree.root_node):
            if "name" not in parts:
                for mark in parts.keys() & self.marks.keys():
                    self.marks[mark] += parts[mark]
                continue
            (kind,) = parts.keys() & _KINDS
            key, rank = parts[kind][0].id, (pattern, -len(parts))
            if key not in by_node or rank < by_node[key][0]:
                by_node[key] = (rank, kind, parts)
        found = [
            Definition(
                kind, parts[kind][0], self._outer(parts[kind][0]), _name_in(parts["name"][0]), parts
            )
            for _, kind, parts in by_node.values()
        ]
        return sorted(found, key=lambda each: (each.outer.start_byte, -each.outer.end_byte))

    def _outer(self, node: Node) -> Node:
        wrappers = self.language.wrappers.split()
        while wrappers and (parent := node.parent) and parent.type in wrappers:
            # A wrapper around a group, as in Go's `const (...)`, belongs to none of its members.
            if sum(child.type in (node.type, "(") for child in parent.children) > 1:
                break
            node = parent
        return node

    def _nest(self, found: list[Definition]) -> None:
        open_symbols: list[int] = []
        for definition in found:
            while (
                open_symbols and self.symbols[open_symbols[-1]].end <= definition.outer.start_byte
            ):
                open_symbols.pop()
            parent = open_symbols[-1] if open_symbols else NO_PARENT
            if symbol := self._symbol(definition, parent):
                open_symbols.append(len(self.symbols))
                self.symbols.append(symbol)
                self.definitions.append(definition)

    def _symbol(self, definition: Definition, parent_index: int) -> Symbol | None:
        parent = self.symbols[parent_index] if parent_index != NO_PARENT else None
        kind = definition.kind
        if parent and kind in VALUE_KINDS and parent.kind in CALLABLE_KINDS | VALUE_KINDS:
            return None  # a local variable
        *scopes, name = self._name_parts(definition)
        if not name or (parent and kind == "type" and (parent.kind, parent.name) == (kind, name)):
            return None  # `typedef struct x {...} x` defines one type
        in_type = parent is not None and parent.kind in ("class", "type", "impl")
        if kind == "function" and (scopes or in_type):
            kind = "method"
        elif kind == "variable" and name.isupper():
            kind = "constant"
        if parent and kind != "element":
            scopes.insert(0, parent.qualified)
        first, code, comments = self._leading_nodes(definition.outer)
        end = self._trimmed_end(definition.outer)
        trailing_lines = self.source.count(b"\n", end, definition.outer.end_byte)
        return Symbol(
            name=name,
            qualified=".".join([*scopes, name]),
            kind=kind,
            parent=parent_index,
            start=first.start_byte,
            end=end,
            first_line=first.start_point.row + 1,
            start_line=code.start_point.row + 1,
            end_line=definition.outer.end_point.row + 1 - trailing_lines,
            signature=self._signature(definition),
            doc=self._docstring(definition) or without_comment_marks("\n".join(comments)),
            overload=self._overload(definition, parent),
        )

    def _name_parts(self, definition: Definition) -> list[str]:
        name = " ".join(self.text(definition.name).split())
        if definition.kind in _FREE_TEXT_KINDS:
            return [name.strip("'\"`") if definition.kind == "test" else name]
        if "owner" in definition.parts:
            name = f"{self.text(definition.parts['owner'][0])}.{name}"
        if name.isidentifier():
            return [name]
        if "operator" not in name and re.match(r"[*&(]*\w", name):
            while (shorter := _GENERICS.sub("", name)) != name:
                name = shorter
            name = re.sub(r"^(?:[*&(]|'\w+ |mut |dyn )+|\)", "", name)
        *scopes, last = re.split(r"::|\.", name)
        if definition.kind == "impl":
            return [last]
        return [scope for scope in scopes if scope not in _NOT_A_SCOPE] + [last.strip("'\"`")]

    def _leading_nodes(self, node: Node) -> tuple[Node, Node, list[str]]:
        """Where a definition's text and its code start, and the comments above it."""
        first = code = node
        comments: list[str] = []
        while True:
            gap_start = first.start_byte
            while gap_start and self.source[gap_start - 1] in b" \t\r\n":
                gap_start -= 1
            if gap_start not in self._leading:
                break
            mark, earlier = self._leading[gap_start]
            if mark == "decorator":
                code = earlier
            elif self._documents(earlier, self.source.count(b"\n", gap_start, first.start_byte)):
                comments.insert(0, self.text(earlier).rstrip())
            else:
                break
            first = earlier
        return first, code, comments

    def _documents(self, comment: Node, line_breaks_after: int) -> bool:
        start = comment.start_byte
        opening = self.source[start : start + 3]
        if self.source[self.source.rfind(b"\n", 0, start) + 1 : start].strip():
            return False  # it ends another statement's line
        if opening.startswith((b"#!", b"//!")):
            return False  # it is about the whole file
        return line_breaks_after < 2 or (opening == b"/**" and start > 0)

    def _trimmed_end(self, node: Node) -> int:
        end = node.end_byte
        while end > node.start_byte and self.source[end - 1] in b" \t\r\n":
            end -= 1
        return end

    def _signature(self, definition: Definition) -> str:
        outer, body = definition.outer, definition.body
        start = outer.start_byte
        # Decorators and annotations on lines of their own are not part of the signature.
        while self.source[start : start + 1] in (b"@", b"[", b"#"):
            next_line = self.source.find(b"\n", start, definition.name.start_byte)
            if next_line < 0:
                break
            start = next_line + 1
            while self.source[start] in b" \t":
                start += 1
        if definition.node.type.endswith("_definition"):
            start = max(start, definition.node.start_byte)
        if (
            body
            and body.start_byte > definition.name.start_byte
            and definition.kind not in VALUE_KINDS
        ):
            header = self.source[start : body.start_byte]
        else:
            header = self.source[start : outer.end_byte].partition(b"\n")[0]
        header = re.sub(rb"(?:^|\s)(?:#|//) [^\n]*", b"", header[: _MAX_SIGNATURE * 4])
        signature = " ".join(header.decode(errors="replace").split())
        signature = re.sub(r"(?<=\() |,? (?=\))", "", signature)
        return signature.rstrip(" :{;")[:_MAX_SIGNATURE]

    def _docstring(self, definition: Definition) -> str:
        body = definition.body
        node = self._docstrings.get(body.start_byte) if body else None
        return _unquoted(self.text(node)) if node else ""

    def _overload(self, definition: Definition, parent: Symbol | None) -> str:
        if definition.kind == "impl":
            trait = definition.part("trait")
            return "".join(self.text(trait).split()) if trait else ""
        if definition.kind != "function":
            return ""
        parameters = definition.part("parameters")
        if parameters:
            own = "".join(self.text(parameters).split())
        else:  # the grammar has no node for the list
            own = "".join(self._signature(definition).partition("(")[2].split())
        own = own.replace(",)", ")")
        return f"{parent.overload}{own}" if parent and parent.kind == "impl" else own


@lru_cache(maxsize=64)
def _unquoted(docstring: str) -> str:
    quoted = docstring.lstrip("rRuUbB").replace("\r\n", "\n")
    width = 3 if quoted[:3] in ('"""', "'''") else 1
    first, _, rest = quoted[width:-width].partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()


def _name_in(node: Node) -> Node:
    """The name inside a C declarator, such as `*name(int)`; any other node is the name itself."""
    while node.type.endswith("_declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node
