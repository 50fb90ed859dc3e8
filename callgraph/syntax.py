"""Find the definitions in a source file. A grammar can crash, so this runs in a worker."""

import re
import textwrap
from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import itemgetter

from tree_sitter import Node, Parser, Tree

from callgraph.embedded import blank, find_code, parse_parts
from callgraph.languages import LANGUAGES, Language
from callgraph.languages.sql.routines import Routine, routines_in
from callgraph.naming import name_parts, one_line, split_name, without_light_marks
from callgraph.queries import Definition, grammar, run_query
from callgraph.symbols import NO_PARENT, VALUE_KINDS, KnownSymbols, Symbol
from callgraph.text import conflict_spans, without_comment_marks

_ATTRIBUTES = frozenset(
    {"annotation", "marker_annotation", "attribute", "attribute_list", "decorator"}
)
_TYPE_KINDS = ("class", "type", "impl")
_WHITESPACE = b" \t\r\n"


class Syntax:
    """A parsed file: `symbols[i]` was made from `definitions[i]`."""

    def __init__(
        self,
        language: str,
        source: bytes,
        like: "Syntax | None" = None,
        *,
        shaped: bool = True,
        known: KnownSymbols | None = None,
    ) -> None:
        """Parse a file, reusing the tree of a text that is `like` it.

        Unless it will be `shaped`, only the marks that its symbols need are sought. If those
        are `known`, it may have no `definitions` or `marks`, and serves only for its program.
        """
        self.language: Language = LANGUAGES[language]
        self.source = source
        routines: list[Routine] = []
        if self.language.has_routines:
            routines = list(routines_in(source))
        readable = self._hide_from_grammar(routines)
        self.code = find_code(self.language, readable)
        self.tree = self._parse_code(like)
        self.has_errors = self.tree.root_node.has_error
        self.definitions: list[Definition | Routine] = []
        self.symbols: list[Symbol] = []
        self.name_starts: list[int] = []
        # The extractors of light languages and of routines read the definitions themselves.
        if known and not (self.language.is_light or self.language.has_routines):
            self.symbols = known.symbols
            self.name_starts = list(known.name_starts)
        else:
            self._find_symbols(readable, routines, shaped=shaped)

    def _find_symbols(self, readable: bytes, routines: list[Routine], *, shaped: bool) -> None:
        source = self.source
        code_language = LANGUAGES[self.code.language]
        definitions, self.marks = run_query(code_language, self.tree, source, shaped=shaped)
        if self.language.has_markup_symbols:
            definitions += self._read_markup(readable)
        # The comments and decorators, by the offset at which each ends.
        self._leading: dict[int, tuple[str, Node]] = {}
        for mark in ("comment", "decorator"):
            for node in self.marks[mark]:
                self._leading[self._trimmed_end(node)] = (mark, node)
        self._docstrings = {node.start_byte: node for node in self.marks["docstring"]}

        self._add_symbols(sorted([*definitions, *routines], key=_source_order))
        if self.language.embedding and self.code.text.count(b"\n") != source.count(b"\n"):
            self._count_lines_in_source()

    def _parse_code(self, like: "Syntax | None") -> Tree:
        code = self.code
        parser, _ = grammar(code.language)
        if code.parts is not None:
            return parse_parts(parser, code.text, code.parts)
        if like is None:
            return parser.parse(code.text)
        return _parse_incrementally(parser, code.text, like.code.text, like.tree)

    def _read_markup(self, readable: bytes) -> list[Definition]:
        """Find the definitions of the markup around the code, and add its marks."""
        parser, _ = grammar(self.language.name)
        tree = parser.parse(readable)
        self.has_errors |= tree.root_node.has_error
        definitions, marks = run_query(self.language, tree, self.source, shaped=True)
        for mark, nodes in marks.items():
            self.marks[mark] += nodes
        return definitions

    def _count_lines_in_source(self) -> None:
        """Renumber the symbols' lines, where the grammar was shown breaks that the file lacks."""
        breaks = [match.start() for match in re.finditer(b"\n", self.code.text)]
        is_real = (self.source[offset] == ord("\n") for offset in breaks)
        line_in_source = [0, *accumulate(is_real, initial=1)]
        for index, symbol in enumerate(self.symbols):
            self.symbols[index] = symbol._replace(
                first_line=line_in_source[symbol.first_line],
                start_line=line_in_source[symbol.start_line],
                end_line=line_in_source[symbol.end_line],
            )

    def _hide_from_grammar(self, routines: list[Routine]) -> bytes:
        """Return the source with spaces for what would derail the grammar, so that offsets hold."""
        spans = [(routine.start, routine.end) for routine in routines]
        spans += conflict_spans(self.source)
        if self.language.unreadable:
            for match in re.finditer(self.language.unreadable, self.source):
                if match.lastgroup != "kept":
                    spans.append(match.span())
        semicolons = []
        if self.language.needs_semicolon:
            for match in re.finditer(self.language.needs_semicolon, self.source):
                if match[1]:
                    semicolons.append(match.start(1))
        if not spans and not semicolons:
            return self.source
        readable = bytearray(self.source)
        for start, end in spans:
            blank(readable, start, end)
        for offset in semicolons:
            readable[offset] = ord(";")
        return bytes(readable)

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def marks_between(self, start: int, end: int) -> list[tuple[int, str, Node]]:
        """List the (start, mark, node) of each marked node that starts in a range, in order."""
        marks = self._marks_in_order
        first = bisect_left(marks, (start,))
        after_last = bisect_left(marks, (end,))
        return marks[first:after_last]

    @cached_property
    def _marks_in_order(self) -> list[tuple[int, str, Node]]:
        marks = []
        for mark, nodes in self.marks.items():
            marks += [(node.start_byte, mark, node) for node in nodes]
        return sorted(marks, key=itemgetter(0))  # nodes cannot be compared

    def _add_symbols(self, definitions: list[Definition | Routine]) -> None:
        """Make the symbols, each with its parent, from definitions that are in source order."""
        enclosing: list[tuple[int, Definition]] = []
        for definition in definitions:
            if isinstance(definition, Routine):
                self.symbols.append(self._routine_symbol(definition))
                self.definitions.append(definition)
                self.name_starts.append(definition.name_start)
                enclosing.clear()
                continue
            parent_index = NO_PARENT
            parent = None
            while enclosing:
                index, candidate = enclosing[-1]
                is_still_open = self.symbols[index].end > definition.outer.start_byte
                if is_still_open and candidate.node != definition.node:
                    parent_index = index
                    parent = candidate
                    break
                enclosing.pop()
            if parent and _is_same_function(parent, definition):
                continue
            if symbol := self._symbol(definition, parent_index):
                enclosing.append((len(self.symbols), definition))
                self.symbols.append(symbol)
                self.definitions.append(definition)
                self.name_starts.append(definition.name.start_byte)

    def _routine_symbol(self, routine: Routine) -> Symbol:
        source = self.source
        written = source[routine.name_start : routine.name_end].translate(None, b"[]")
        parts = name_parts("function", written.decode(errors="replace"))
        first_node, _, comments = self._leading_nodes(routine.start)
        start = first_node.start_byte if first_node else routine.start
        header = one_line(source[routine.name_end : routine.body_start])
        return Symbol(
            name=parts[-1],
            qualified=".".join(parts),
            kind="function",
            parent=NO_PARENT,
            start=start,
            end=routine.end,
            first_line=source.count(b"\n", 0, start) + 1,
            start_line=source.count(b"\n", 0, routine.start) + 1,
            end_line=source.count(b"\n", 0, routine.end) + 1,
            signature=one_line(source[routine.start : routine.body_start]),
            doc=without_comment_marks("\n".join(comments)),
            overload=header.replace(" ", "").lower(),
        )

    def _symbol(self, definition: Definition, parent_index: int) -> Symbol | None:
        """Make the symbol of a definition. Returns None if it defines no name of its own."""
        if definition.name.is_missing:
            return None
        parent = None
        if parent_index != NO_PARENT:
            parent = self.symbols[parent_index]
        kind = definition.kind
        *scopes, name = self._name_parts(definition)
        if not name:
            return None
        if parent and kind == "type" and parent.kind == "type" and parent.name == name:
            return None  # `typedef struct x {...} x` defines one type

        is_in_type = parent is not None and parent.kind in _TYPE_KINDS
        if kind == "function" and (scopes or is_in_type):
            kind = "method"
        elif kind == "variable" and name.isupper():
            kind = "constant"
        if parent and "element" not in (kind, parent.kind):
            scopes.insert(0, parent.qualified)

        outer = definition.outer
        head = self._head(outer)
        first_leading, first_decorator, comments = self._leading_nodes(head.start_byte)
        first_node = first_leading or outer
        first_code = first_decorator or head
        last_node = definition.trailers[-1] if definition.trailers else outer
        doc = self._docstring(definition)
        if comments and not doc:
            if self.language.is_light:
                comments = [without_light_marks(comment) for comment in comments]
            doc = without_comment_marks("\n".join(comments))
        end = self._trimmed_end(last_node)
        if self.language.is_light:
            end = self._end_of_code(end, definition.name.end_byte)
        trailing_lines = self.code.text.count(b"\n", end, last_node.end_byte)
        return Symbol(
            name=name,
            qualified=".".join([*scopes, name]),
            kind=kind,
            parent=parent_index,
            start=first_node.start_byte,
            end=end,
            first_line=first_node.start_point.row + 1,
            start_line=first_code.start_point.row + 1,
            end_line=last_node.end_point.row + 1 - trailing_lines,
            signature=self._signature(definition),
            doc=doc,
            overload=self._overload(definition, parent),
        )

    def _name_parts(self, definition: Definition) -> list[str]:
        """List the scopes that a definition spells out, and then its name."""
        written = self.text(definition.name)
        owners = [self.text(owner) for owner in definition.parts.get("owner", ())]
        if not self.language.is_light or definition.kind in ("test", "rule"):
            return name_parts(definition.kind, written, owners[0] if owners else "")
        scopes = [self.language.synonyms.get(owner, owner) for owner in owners]
        return scopes + split_name(written, self.language.separators)

    def _head(self, outer: Node) -> Node:
        """Find the node at which the code starts. Some grammars put the doc comment inside."""
        if self.language.is_light and outer.child_count > 1:
            first = outer.child(0)
            if first and self._leading.get(self._trimmed_end(first)) == ("comment", first):
                return first.next_sibling or outer
        return outer

    def _end_of_code(self, end: int, least: int) -> int:
        """Give up the last comments: where no bracket closes a body, they are often the next's."""
        while True:
            while end > least and self.source[end - 1] in _WHITESPACE:
                end -= 1
            if end not in self._leading:
                return end
            _, comment = self._leading[end]
            if comment.start_byte < least:
                return end
            end = comment.start_byte

    def _leading_nodes(self, start: int) -> tuple[Node | None, Node | None, list[str]]:
        """Collect the comments and decorators above a definition.

        Returns the first of them all, the first decorator, and the text of the comments.
        """
        first_node = None
        first_decorator = None
        comments: list[str] = []
        while True:
            gap_start = start
            while gap_start and self.source[gap_start - 1] in _WHITESPACE:
                gap_start -= 1
            if gap_start not in self._leading:
                break
            mark, node = self._leading[gap_start]
            if mark == "decorator":
                first_decorator = node
            elif self._is_doc_comment(node, self.source.count(b"\n", gap_start, start)):
                comments.insert(0, self.text(node).rstrip())
            else:
                break
            first_node = node
            start = node.start_byte
        return first_node, first_decorator, comments

    def _is_doc_comment(self, comment: Node, line_breaks_after: int) -> bool:
        """Tell whether a comment is about the definition that follows it."""
        start = comment.start_byte
        line_start = self.source.rfind(b"\n", 0, start) + 1
        if self.source[line_start:start].strip():
            return False  # it ends another statement's line
        if self.source.startswith((b"#!", b"//!"), start):
            return False  # it is about the whole file
        if line_breaks_after < 2:
            return True
        return start > 0 and self.source.startswith(b"/**", start)

    def _trimmed_end(self, node: Node) -> int:
        """Find where a node ends, less any whitespace."""
        end = node.end_byte
        while end > node.start_byte and self.source[end - 1] in _WHITESPACE:
            end -= 1
        return end

    def _signature(self, definition: Definition) -> str:
        """Return the head of a definition on one line, without its decorators."""
        source = self.source
        name = definition.name
        body = definition.body
        whole = definition.outer
        if definition.node.type.endswith("_definition"):
            whole = definition.node
        start = self._head(whole).start_byte
        if source.startswith((b"@", b"[", b"#"), start):
            start = _start_after_attributes(whole) or start

        if definition.kind == "element":
            opening_tag = definition.parts["parameters"][0]
            return one_line(source[start : opening_tag.end_byte])
        if body and body.start_byte > name.start_byte and definition.kind not in VALUE_KINDS:
            return one_line(source[start : body.start_byte])
        if body and body.start_point.row < name.start_point.row:  # `typedef struct {...} name`
            head = one_line(source[start : body.end_byte].partition(b"{")[0])
            ending = f" {self.text(name)}"
            return head.removesuffix(ending) + ending
        line_end = source.find(b"\n", name.end_byte, whole.end_byte)
        if line_end < 0:
            line_end = whole.end_byte
        return one_line(source[start:line_end])

    def _docstring(self, definition: Definition) -> str:
        body = definition.body
        if body is None or body.start_byte not in self._docstrings:
            return ""
        return _unquote_docstring(self.text(self._docstrings[body.start_byte]))

    def _overload(self, definition: Definition, parent: Symbol | None) -> str:
        """Compute `Symbol.overload`."""
        if definition.kind == "impl":
            trait = definition.part("trait")
            if trait is None:
                return ""
            return "".join(self.text(trait).split())
        if definition.kind != "function":
            return ""
        if parameters := definition.part("parameters"):
            written = self.text(parameters)
        else:  # the grammar has no node for the list
            written = self._signature(definition).partition("(")[2]
        overload = "".join(written.split()).replace(",)", ")")
        if parent and parent.kind == "impl":
            return parent.overload + overload
        return overload


def _is_same_function(outer: Definition, inner: Definition) -> bool:
    """Tell whether both define one function, as in `const f = memo(function f() {...})`."""
    if outer.kind != "function":
        return False
    body = inner.body
    return body is not None and outer.body == body


@lru_cache(maxsize=64)
def _unquote_docstring(docstring: str) -> str:
    quoted = docstring.lstrip("rRuUbB").replace("\r\n", "\n")
    width = 3 if quoted.startswith(('"""', "'''")) else 1
    first_line, _, rest = quoted[width:-width].partition("\n")
    if not rest:
        return first_line.strip()
    return f"{first_line}\n{textwrap.dedent(rest)}".strip()


def _source_order(definition: Definition | Routine) -> tuple[int, int, int]:
    if isinstance(definition, Routine):
        return definition.start, -definition.end, definition.name_start
    outer = definition.outer
    return outer.start_byte, -outer.end_byte, definition.name.start_byte


def _start_after_attributes(node: Node) -> int | None:
    """Find the first token that is in no decorator, annotation or comment."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in _ATTRIBUTES or node.is_extra:
            continue
        if not node.child_count:
            return node.start_byte
        waiting += reversed(node.children)
    return None


def _parse_incrementally(parser: Parser, source: bytes, old_source: bytes, old_tree: Tree) -> Tree:
    """Parse a text, letting tree-sitter reuse the tree of a similar one."""
    from rapidfuzz.distance import Indel

    *old_lines, old_rest = old_source.split(b"\n")
    *new_lines, new_rest = source.split(b"\n")
    # Edits are whole lines, so the last line of each must end as the others do.
    if old_rest or new_rest or old_tree.root_node.has_error:
        return parser.parse(source)
    old_lengths = [0, *accumulate(map(len, old_lines))]
    new_lengths = [0, *accumulate(map(len, new_lines))]
    tree = old_tree.copy()
    # From the end, so that each edit leaves the offsets of those before it as they were.
    for edit in reversed(Indel.opcodes(old_lines, new_lines)):
        if edit.tag == "equal":
            continue
        # A line starts after the text, and the one line break, of each line before it.
        start = old_lengths[edit.src_start] + edit.src_start
        old_end = old_lengths[edit.src_end] + edit.src_end
        added_lines = edit.dest_end - edit.dest_start
        added_bytes = new_lengths[edit.dest_end] - new_lengths[edit.dest_start] + added_lines
        tree.edit(
            start_byte=start,
            old_end_byte=old_end,
            new_end_byte=start + added_bytes,
            start_point=(edit.src_start, 0),
            old_end_point=(edit.src_end, 0),
            new_end_point=(edit.src_start + added_lines, 0),
        )
    new_tree = parser.parse(source, tree)
    if new_tree.root_node.has_error:
        # Recovery from an error depends on the way there; a fresh parse always recovers alike.
        return parser.parse(source)
    return new_tree
