"""Reduce a symbol to what it says, so that two layouts of the same code compare equal."""

import hashlib
import re
from bisect import bisect
from functools import lru_cache

from tree_sitter import Node

from callgraph import literals
from callgraph.languages.sql.routines import Routine, code_and_comments
from callgraph.queries import Definition
from callgraph.symbols import CALLABLE_KINDS, NO_PARENT, SEPARATOR, STRUCTURE, Shape, descendants
from callgraph.syntax import Syntax
from callgraph.text import without_comment_marks

# The tokens that stand for nesting: three that open a group, and the one that closes any.
_OPEN = STRUCTURE + "("
_OPEN_TUPLE = STRUCTURE + ","
_OPEN_BLOCK = STRUCTURE + "{"
_CLOSE = STRUCTURE + ")"

_BRACKETS = frozenset("(){}")
_CLOSING_BRACKETS = frozenset(")]}>")
_PARENTHESES = frozenset({"parenthesized_expression", "parenthesized_type"})
_PROSE = frozenset({"text", "jsx_text", "raw_text"})
_KEYWORD = re.compile(r"keyword_|null$|boolean$")
_TYPE_COMMENT = re.compile(r"#\s*type:|//\s*@ts-")
_MAX_DEPTH = 250  # below this a subtree is compared as text, to stay within Python's stack
_MIN_MEMO_BYTES = 16
_MAX_MEMO_ENTRIES = 100_000

# The tokens of a node, by its language, kind and text. Successive versions of a function share
# nearly all their statements.
_token_memo: dict[tuple[str, int, bytes], list[str]] = {}


def shape_of(syntax: Syntax, index: int) -> Shape:
    """Compute the shape of the symbol at this index."""
    if len(_token_memo) > _MAX_MEMO_ENTRIES:
        _token_memo.clear()
    definition = syntax.definitions[index]
    if isinstance(definition, Routine):
        return _routine_shape(syntax.source, syntax.symbols[index].start, definition)
    return _Reducer(syntax, index, definition).shape()


def _routine_shape(source: bytes, start: int, routine: Routine) -> Shape:
    before_name = source[start : routine.name_start]
    after_name = source[routine.name_end : routine.body_start]
    header, header_comments = code_and_comments(before_name + after_name)
    body, body_comments = code_and_comments(source[routine.body_start : routine.end])
    docs = []
    for comment in header_comments + body_comments:
        docs += _comment_words(comment)
    return _make_shape(header, body, docs, annotations=[], runtime_types=[])


def _make_shape(
    header: list[str],
    body: list[str],
    docs: list[str],
    annotations: list[str],
    runtime_types: list[str],
) -> Shape:
    return Shape(
        header=_digest(header + runtime_types),
        body=_digest(body),
        docs=_digest(docs),
        annotations=_digest(annotations),
        header_code=SEPARATOR.join(header),
        body_code=SEPARATOR.join(body),
        runtime_types=SEPARATOR.join(runtime_types),
    )


def _digest(tokens: list[str]) -> bytes:
    return hashlib.blake2b(SEPARATOR.join(tokens).encode(), digest_size=12).digest()


def _without_layout(annotation: str) -> str:
    return re.sub(r"[\s,;\"']", "", annotation)


def _hidden_words(text: bytes) -> list[str]:
    """Split text that a grammar keeps out of a node's children, less what ends or joins lines."""
    return text.decode(errors="replace").replace("\\", " ").replace(";", " ").split()


@lru_cache(maxsize=2000)
def _comment_words(comment: str) -> list[str]:
    return without_comment_marks(comment).split()


class _Reducer:
    """Turns the nodes of one symbol into the tokens of its header, body, docs and annotations.

    A node that is not plain code has a role: `name`, `body`, `member`, or the mark that a query
    gave it. A name, a member, a comment and mere layout yield no tokens.
    """

    def __init__(self, syntax: Syntax, index: int, definition: Definition) -> None:
        self.syntax = syntax
        self.language = definition.language
        self.index = index
        self.symbol = syntax.symbols[index]
        self.definition = definition
        self.optional_brackets = _PARENTHESES.union(self.language.optional_brackets.split())
        self.tuples = self.language.tuples.split()
        self.unordered = self.language.unordered.split()

        self.body: list[str] = []
        self.docs: list[str] = []
        self.annotations: list[str] = []
        # By where each starts: a function with two decorators has its annotations marked twice.
        self.runtime_types: dict[int, str] = {}

        self.decorators: list[Node] = []
        # By node id.
        self.roles: dict[int, str] = {}
        # Where the nodes start whose tokens do not simply follow from their text, in order.
        self.special_starts: list[int] = []
        self._assign_roles()

    def shape(self) -> Shape:
        header: list[str] = []
        for node in [*self.decorators, self.definition.outer]:
            self._reduce(node, header, 0)
        if self.definition.body is None:  # the grammar has no node for it
            body_start = self._guess_body_start(header)
            self.body = header[body_start:]
            header = header[:body_start]
        for node in self.definition.trailers:
            self._reduce(node, self.body, 0)
        runtime_types = list(self.runtime_types.values())
        return _make_shape(header, self.body, self.docs, self.annotations, runtime_types)

    def _guess_body_start(self, tokens: list[str]) -> int:
        if "{" in tokens:
            return tokens.index("{")
        if self.language.is_light and not self.definition.trailers:
            return 0
        if self.symbol.kind in CALLABLE_KINDS:
            return len(tokens)  # it is only declared
        return 0

    # Roles

    def _assign_roles(self) -> None:
        self._set_role(self.definition.name, "name")
        for owner in self.definition.parts.get("owner", ()):
            self.roles[owner.id] = "name"
        body = self.definition.body
        if body:
            self._set_role(body, "body")

        symbols = self.syntax.symbols
        position = self.symbol.start
        for index in descendants(symbols, self.index):
            member = symbols[index]
            if member.parent == self.index:
                self._apply_marks(position, member.start)
                position = max(position, member.end)
                self._leave_out_member(index)
        self._apply_marks(position, self.symbol.end)
        if self.language.is_light:
            self._leave_out_light_extras()

        if body is None:
            self._leave_out_other_names()
        self.special_starts.sort()

    def _set_role(self, node: Node, role: str) -> None:
        self.roles[node.id] = role
        self.special_starts.append(node.start_byte)

    def _leave_out_light_extras(self) -> None:
        """Leave out the name in each later clause, and comments that its node has swallowed."""
        for name in self.definition.parts["name"][1:]:
            self._set_role(name, "name")
        last = [self.definition.outer, *self.definition.trailers][-1]
        for _, _, node in self.syntax.marks_between(self.symbol.end, last.end_byte):
            self._set_role(node, "member")

    def _leave_out_member(self, index: int) -> None:
        """Leave out a symbol inside this one, with its comments, decorators and trailers."""
        definition = self.syntax.definitions[index]
        assert isinstance(definition, Definition)  # routines stand at the top level
        start = self.syntax.symbols[index].start
        for _, _, leading in self.syntax.marks_between(start, definition.outer.start_byte):
            self._set_role(leading, "member")
        self._set_role(definition.outer, "member")
        for trailer in definition.trailers:
            self._set_role(trailer, "member")

    def _leave_out_other_names(self) -> None:
        """Leave out the other names of the same node, such as `:b` in `attr_reader :a, :b`."""
        definitions = self.syntax.definitions
        earlier = range(self.index - 1, -1, -1)
        later = range(self.index + 1, len(definitions))
        for neighbours in (earlier, later):
            for index in neighbours:
                other = definitions[index]
                if isinstance(other, Routine) or other.node != self.definition.node:
                    break
                self._set_role(other.name, "member")

    def _apply_marks(self, start: int, end: int) -> None:
        """Act on the marks that the query gave the nodes in a range of bytes."""
        for _, mark, node in self.syntax.marks_between(start, end):
            if mark == "decorator":
                if node.end_byte <= self.definition.outer.start_byte:
                    self.decorators.append(node)
            elif mark == "comment":
                self.roles[node.id] = mark
                self._add_comment(self.syntax.text(node))
            elif mark == "runtime_type":
                self.runtime_types[node.start_byte] = _without_layout(self.syntax.text(node))
            elif mark == "annotation" and self._annotations_are_code():
                self.special_starts.append(node.start_byte)
            elif self.roles.get(node.id) != "name":
                self._set_role(node, mark)

    def _annotations_are_code(self) -> bool:
        """Tell whether this is in a type's own definition, where annotations are all it says."""
        if not self.language.types_are_annotations:
            return False
        if self.symbol.kind == "type":
            return True
        parent = self.symbol.parent
        return parent != NO_PARENT and self.syntax.symbols[parent].kind == "type"

    def _add_comment(self, comment: str) -> None:
        if _TYPE_COMMENT.match(comment):
            self.annotations.append("".join(comment.split()))
        else:
            self.docs += _comment_words(comment)

    # Tokens

    def _reduce(self, node: Node, out: list[str], depth: int) -> None:
        """Add a node's tokens to `out`, or to the part of the shape that its role calls for."""
        role = self.roles.get(node.id)
        if role is None:
            self._reduce_code(node, out, depth)
        elif role == "body":
            self._reduce_code(node, self.body, depth)
        elif role == "docstring":
            self.docs += self.syntax.text(node).lstrip("rRuU").strip("\"'").split()
        elif role == "annotation":
            self.annotations.append(_without_layout(self.syntax.text(node)))
        elif role in ("exact", "unquoted", "indented"):
            if node == self.definition.body:
                out = self.body
            out.append(self._marked_token(node, role))

    def _marked_token(self, node: Node, mark: str) -> str:
        text = self.syntax.text(node).replace("\r\n", "\n")
        if mark == "indented":
            return literals.dedent_block(text)
        if mark == "unquoted":
            return text.strip(":'\"")
        if not node.is_named:
            return f"{STRUCTURE}!{text}"
        return text

    def _reduce_code(self, node: Node, out: list[str], depth: int) -> None:
        kind = node.type
        if depth > _MAX_DEPTH:
            out += self.syntax.text(node).split()
        elif "string" in kind and node.is_named and kind != "string_array":
            token = literals.normalise_string(
                node,
                self.syntax.source,
                self.language,
                lambda interpolation: self._reduce_to_text(interpolation, depth),
            )
            out.append(token)
        elif kind in literals.NUMBERS:
            out.append(literals.normalise_number(self.syntax.text(node)))
        elif node.child_count == 0:
            self._reduce_leaf(node, kind, out)
        elif depth and (key := self._memo_key(node)):
            if key not in _token_memo:
                tokens: list[str] = []
                self._reduce_children(node, tokens, depth)
                _token_memo[key] = tokens
            out += _token_memo[key]
        else:
            self._reduce_children(node, out, depth)

    def _reduce_to_text(self, node: Node, depth: int) -> str:
        tokens: list[str] = []
        self._reduce(node, tokens, depth + 2)  # a string takes more stack than other nodes
        return " ".join(tokens)

    def _memo_key(self, node: Node) -> tuple[str, int, bytes] | None:
        """Make a node's key in the memo, unless it is too small or holds more than plain code."""
        start, end = node.byte_range
        if end - start < _MIN_MEMO_BYTES:
            return None
        if bisect(self.special_starts, start - 1) != bisect(self.special_starts, end - 1):
            return None
        return self.language.name, node.kind_id, self.syntax.source[start:end]

    def _reduce_children(self, node: Node, out: list[str], depth: int) -> None:
        """Emit the children, in brackets when there are several: they stand for precedence."""
        kind = node.type
        if kind in self.unordered:
            self._reduce_unordered(node, out, depth)
            return
        source = self.syntax.source
        children = node.children
        drops_brackets = kind in self.tuples or kind in self.optional_brackets
        opening = _OPEN
        if kind in self.tuples and _is_tuple(node):
            opening = _OPEN_TUPLE

        group_start = len(out)
        emitted_children = 0
        position = node.start_byte
        # A comma is held back until something other than a closing bracket follows it.
        holds_comma = False
        is_after_member = False
        for child in children:
            start, end = child.byte_range
            if start > position and (gap := source[position:start].strip()):
                out += _hidden_words(gap)
            position = end
            child_kind = child.type
            role = self.roles.get(child.id)
            if child_kind == "," and not holds_comma and not role:
                holds_comma = not is_after_member
                continue
            if drops_brackets and child_kind in _BRACKETS and not role:
                if child_kind == "{":
                    opening = _OPEN_BLOCK
                continue
            is_after_member = role == "member"
            child_start = len(out)
            self._reduce(child, out, depth + 1)
            if len(out) > child_start:
                emitted_children += 1
                if holds_comma and child_kind not in _CLOSING_BRACKETS:
                    out.insert(child_start, ",")
                holds_comma = False
        if position < node.end_byte:
            out += _hidden_words(source[position : node.end_byte])
        if opening == _OPEN_TUPLE or emitted_children > 1:
            out.insert(group_start, opening)
            out.append(_CLOSE)

    def _reduce_unordered(self, node: Node, out: list[str], depth: int) -> None:
        items = []
        for child in node.named_children:
            if text := self._reduce_to_text(child, depth):
                items.append(text)
        out += [_OPEN, *sorted(items), _CLOSE]

    def _reduce_leaf(self, node: Node, kind: str, out: list[str]) -> None:
        if kind == "line_continuation":
            return
        if kind == ";" and not self.language.semicolons_matter:
            return
        text = self.syntax.text(node)
        if text.isidentifier():
            if self.language.caseless_keywords and (not node.is_named or _KEYWORD.match(kind)):
                text = text.lower()
        elif kind in _PROSE:
            out += text.split()
            return
        elif kind == "preproc_arg":
            out += literals.macro_tokens(text)
            return
        elif node.is_named:
            text = text.replace("\r\n", "\n")
        else:
            text = " ".join(text.replace("\\\n", " ").split())
        if text in self.language.synonyms and not node.is_named:
            text = self.language.synonyms[text]
        if text:
            out.append(text)


def _is_tuple(node: Node) -> bool:
    """Tell a tuple, which is empty or has a comma, from one value in brackets."""
    return node.named_child_count == 0 or any(child.type == "," for child in node.children)
