"""Reduce a symbol to what it says, so that two layouts of the same code compare equal."""

import hashlib
import re
from bisect import bisect
from functools import lru_cache

from tree_sitter import Node

from callgraph.parse import Syntax
from callgraph.symbols import CALLABLE_KINDS, SEPARATOR, STRUCTURE, Shape, descendants
from callgraph.text import without_comment_marks

_OPEN, _CLOSE, _TUPLE = (STRUCTURE + mark for mark in "(),")
_BRACKETS = frozenset("(){}")
_CLOSERS = frozenset(")]}>")
_PARENTHESES = frozenset({"parenthesized_expression", "parenthesized_type"})
_QUOTED = re.compile(r"""([A-Za-z]{0,3})(\"\"\"|'''|"|')(.*)\2""", re.DOTALL)
_TYPE_COMMENT = re.compile(r"#\s*type:|//\s*@ts-")
_MAX_DEPTH = 250  # below this a subtree is compared as text, to stay within Python's stack
_MIN_MEMO_BYTES = 16
_MAX_MEMO_ENTRIES = 100_000

# Successive versions of a function share nearly all their statements.
_reduced: dict[tuple[str, int, bytes], list[str]] = {}


def shape_of(syntax: Syntax, index: int) -> Shape:
    if len(_reduced) > _MAX_MEMO_ENTRIES:
        _reduced.clear()
    return _Reducer(syntax, index).shape()


def _digest(tokens: list[str]) -> bytes:
    return hashlib.blake2b(SEPARATOR.join(tokens).encode(), digest_size=12).digest()


@lru_cache(maxsize=2000)
def _comment_words(comment: str) -> list[str]:
    return without_comment_marks(comment).split()


class _Reducer:
    def __init__(self, syntax: Syntax, index: int) -> None:
        self.syntax = syntax
        self.language = syntax.language
        self.symbol = syntax.symbols[index]
        self.definition = syntax.definitions[index]
        self.optional_brackets = _PARENTHESES.union(self.language.optional_brackets.split())
        self.tuples = self.language.tuples.split()
        members = [
            i for i in descendants(syntax.symbols, index) if syntax.symbols[i].parent == index
        ]
        self.member_spans = [(syntax.symbols[i].start, syntax.symbols[i].end) for i in members]
        self.roles = {self.definition.name.id: "name"}
        self.roles.update((node.id, "name") for node in self.definition.parts.get("owner", ()))
        self.docs: list[str] = []
        self.annotations: list[str] = []
        self.body: list[str] = []
        self.decorators: list[Node] = []
        # Where the nodes start whose tokens do not simply follow from their text.
        self.specials = [
            node.start_byte for node in (self.definition.name, self.definition.body) if node
        ]
        self._assign_roles(members)
        self.specials.sort()

    def _assign_roles(self, members: list[int]) -> None:
        if body := self.definition.body:
            self.roles[body.id] = "body"
        for mark, nodes in self.syntax.marks.items():
            for node in self._within(nodes):
                if any(start <= node.start_byte < end for start, end in self.member_spans):
                    self.roles[node.id] = "member"
                    self.specials.append(node.start_byte)
                elif mark == "decorator":
                    if node.end_byte <= self.definition.outer.start_byte:
                        self.decorators.append(node)
                elif mark == "comment":
                    self.roles[node.id] = mark
                    self._note_comment(self.syntax.text(node))
                # In a type's own definition the annotations are all that it says.
                else:
                    self.specials.append(node.start_byte)
                    if mark == "docstring" or not self._in_type():
                        self.roles[node.id] = mark
        for outer in (self.syntax.definitions[member].outer for member in members):
            self.roles[outer.id] = "member"
            self.specials.append(outer.start_byte)

    def _in_type(self) -> bool:
        parent = self.syntax.symbols[self.symbol.parent] if self.symbol.parent >= 0 else self.symbol
        return self.language.types_are_annotations and "type" in (self.symbol.kind, parent.kind)

    def _within(self, nodes: list[Node]) -> list[Node]:
        return [node for node in nodes if self.symbol.start <= node.start_byte < self.symbol.end]

    def _note_comment(self, comment: str) -> None:
        if _TYPE_COMMENT.match(comment):
            self.annotations.append("".join(comment.split()))
        else:
            self.docs += _comment_words(comment)

    def shape(self) -> Shape:
        header: list[str] = []
        for node in [*self.decorators, self.definition.outer]:
            self._reduce(node, header, 0)
        if self.definition.body is None:  # the grammar has no node for it
            declares = self.symbol.kind in CALLABLE_KINDS
            cut = header.index("{") if "{" in header else len(header) * declares
            header, self.body = header[:cut], header[cut:]
        return Shape(
            header=_digest(header),
            body=_digest(self.body),
            docs=_digest(self.docs),
            annotations=_digest(self.annotations),
            header_code=SEPARATOR.join(header),
            body_code=SEPARATOR.join(self.body),
        )

    def _reduce(self, node: Node, out: list[str], depth: int) -> None:
        role = self.roles.get(node.id)
        if role is None:
            self._reduce_code(node, out, depth)
        elif role == "body":
            self._reduce_code(node, self.body, depth)
        elif role == "docstring":
            self.docs += self.syntax.text(node).lstrip("rRuU").strip("\"'").split()
        elif role == "annotation":
            self.annotations.append(re.sub(r"[\s,\"']", "", self.syntax.text(node)))

    def _reduce_code(self, node: Node, out: list[str], depth: int) -> None:
        kind = node.type
        if node.is_named and ("string" in kind or kind == "quoted_attribute_value"):
            out.append(self._string(node))
        elif node.child_count == 0 or depth > _MAX_DEPTH:
            if token := self._leaf(node):
                out.append(token)
        elif depth and (key := self._memo_key(node)):
            if key not in _reduced:
                tokens: list[str] = []
                self._reduce_children(node, tokens, depth)
                _reduced[key] = tokens
            out += _reduced[key]
        else:
            self._reduce_children(node, out, depth)

    def _memo_key(self, node: Node) -> tuple[str, int, bytes] | None:
        """None for a node too small to be worth it, or that holds more than plain code."""
        start, end = node.byte_range
        if end - start < _MIN_MEMO_BYTES or bisect(self.specials, start - 1) != bisect(
            self.specials, end - 1
        ):
            return None
        return self.language.name, node.kind_id, self.syntax.source[start:end]

    def _reduce_children(self, node: Node, out: list[str], depth: int) -> None:
        """Emit the children, in brackets when there are several: they stand for precedence."""
        is_tuple = node.type in self.tuples
        drops_brackets = is_tuple or node.type in self.optional_brackets
        source, children = self.syntax.source, node.children
        opened, emitted, position = len(out), 0, node.start_byte
        for number, child in enumerate(children, 1):
            before = len(out)
            # Some grammars keep part of a node's text out of its children, as in CSS's `12px`.
            if child.start_byte > position and (gap := source[position : child.start_byte].strip()):
                out += gap.decode(errors="replace").replace("\\", " ").split()
            position = child.end_byte
            if not (drops_brackets and child.type in _BRACKETS):
                if child.type in _CLOSERS and out and out[-1] == ",":
                    out.pop()
                    emitted -= 1
                    before -= 1
                self._reduce(child, out, depth + 1)
            if number == len(children) and len(out) > opened and out[-1] == ",":
                out.pop()
                emitted -= len(out) < before
            emitted += len(out) > before
        out += source[position : node.end_byte].decode(errors="replace").split()
        if is_tuple or emitted > 1:
            out.insert(opened, _TUPLE if is_tuple else _OPEN)
            out.append(_CLOSE)

    def _leaf(self, node: Node) -> str:
        kind = node.type
        if kind == "line_continuation" or (kind == ";" and not self.language.semicolons_matter):
            return ""
        text = " ".join(self.syntax.text(node).replace("\\\n", " ").split())
        if kind.startswith("keyword_") or kind in ("integer", "float", "number", "color_value"):
            return text.lower()
        return text

    def _string(self, node: Node) -> str:
        if node.type == "concatenated_string":
            parts = [self._string(child) for child in node.named_children if not child.is_extra]
            prefix = "".join(
                sorted({letter for part in parts for letter in part.partition('"')[0]})
            )
            return prefix + '"' + "".join(part.partition('"')[2] for part in parts)
        text = self.syntax.text(node).replace("\r\n", "\n")
        quoted = _QUOTED.fullmatch(text) if self.language.interchangeable_quotes else None
        interpolation = self.language.interpolation
        if not quoted or (interpolation and re.search(interpolation, quoted[3])):
            return text
        prefix = "".join(sorted(quoted[1].lower().replace("u", "")))
        content = quoted[3] if "r" in prefix else quoted[3].replace("\\'", "'").replace('\\"', '"')
        # Quotes inside an f-string's expressions flip with the outer ones.
        return f'{prefix}"' + (content.replace("'", '"') if "f" in prefix else content)
