"""Show the grammar the items inside a macro's block, as in `cfg_rt! { fn spawn() {} }`.

No macro is expanded. Where an item may stand, a block that reads as items is
taken for those items, and the macro around them is hidden.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from callgraph.embedded import Code, Use, blank
from callgraph.extract.nodes import child_of_type
from callgraph.queries import grammar

_MAX_NESTING = 8
_MIN_SHARE_OF_ITEMS = 0.8
_ITEM_KEYWORD = re.compile(
    rb"\b(?:fn|struct|enum|union|trait|impl|type|const|static|mod|use|extern|macro_rules)\b"
)
# A file without this is spared a parse. Few macros take items in other brackets than braces.
_MAY_OPEN_BLOCK = re.compile(rb"!\s*+(?:\{|[(\[]\s*+(?:[#/]|pub\b|%b))" % _ITEM_KEYWORD.pattern)
_HOLDERS = ("mod_item", "impl_item", "trait_item", "foreign_mod_item")
_OTHER_ITEMS = ("macro_definition", "associated_type", "use_declaration", "empty_statement")
_BRANCH = re.compile(rb"(?:\]|\belse|:|=>)\s*\Z")
# The `struct Mode: u8 { const READ = 1; }` of `bitflags!`, and one of its constants.
_FLAGS = re.compile(rb"\bstruct\s+\w+(\s*:\s*[\w:]+\s*)\{[^{}]*\}")
_FLAG = re.compile(rb"(?m)(?:^|(?<=[{;]))[ \t]*(const)\s+\w+\s*=[^;]*(;)")
# The `pub File { fn open(); }` of `mock!`.
_MOCK = re.compile(rb"\bpub(?= [A-Z]\w* \{)")


def find_code(language: str, source: bytes) -> Code:
    if not _MAY_OPEN_BLOCK.search(source):
        return Code(language, source)
    blocks = _Blocks(source)
    blocks.open_all(_parse(source), 0, 0)
    return Code(language, bytes(blocks.text), uses=blocks.opened)


class _Blocks:
    """Hides macros from a file. A block is parsed alone, so its nodes come with a `shift`."""

    def __init__(self, source: bytes) -> None:
        self.text = bytearray(source)
        self.opened: list[Use] = []

    def open_all(self, holder: Node, shift: int, depth: int) -> None:
        """Open the blocks of the macros among a node's items."""
        if depth == _MAX_NESTING:
            return
        for item in holder.named_children:
            if item.type in _HOLDERS and (body := item.child_by_field_name("body")):
                self.open_all(body, shift, depth + 1)
            elif macro := _as_macro(item):
                self._open(macro, shift, depth)

    def _open(self, macro: Node, shift: int, depth: int) -> None:
        tokens = child_of_type(macro, "token_tree")
        if tokens is None or tokens.has_error or not _ITEM_KEYWORD.search(tokens.text or b""):
            return
        blocks = list(_read_items(tokens)) or [
            block for branch in _branches(tokens) for block in _read_items(branch)
        ]
        if not blocks:
            return
        path = bytes(self.text[macro.start_byte + shift : tokens.start_byte + shift])
        self.opened.append(Use("macro", macro.start_byte + shift, path.rstrip().rstrip(b"!")))
        blank(self.text, macro.start_byte + shift, macro.end_byte + shift)
        for start, text, root in blocks:
            self.text[start + shift : start + shift + len(text)] = text
            self.open_all(root, start + shift, depth + 1)


def _parse(text: bytes) -> Node:
    parser, _ = grammar("rust")
    return parser.parse(text).root_node


def _as_macro(item: Node) -> Node | None:
    if item.type == "expression_statement":
        item = item.children[0]
    return item if item.type == "macro_invocation" else None


def _read_items(tokens: Node) -> Iterator[tuple[int, bytes, Node]]:
    """Yield where a block's inside starts, its text and its tree, if it reads as items."""
    # The last item may lack its semicolon, which then takes the place of the closing bracket.
    text = _respell((tokens.text or b"")[1:-1]) + b";"
    root = _parse(text)
    if _is_mostly_items(root):
        yield tokens.start_byte + 1, text, root


def _is_item(node: Node) -> bool:
    kind = node.type
    is_declaration = kind.endswith("_item") or kind == "extern_crate_declaration"
    return is_declaration or kind in _OTHER_ITEMS or _as_macro(node) is not None


def _is_mostly_items(root: Node) -> bool:
    """Tell a block of items from another syntax. A slip of the hand must not hide all its items."""
    code = [node for node in root.children if not node.type.endswith("comment")]
    if root.is_error or not (code and _is_item(code[0])):
        return False
    whole = sum(node.end_byte - node.start_byte for node in code)
    items = sum(node.end_byte - node.start_byte for node in code if _is_item(node))
    return items >= _MIN_SHARE_OF_ITEMS * whole


def _branches(tokens: Node) -> Iterator[Node]:
    """Yield the blocks of `if #[cfg(a)] {...} else {...}`, `a => {...}` and `a: {...}`."""
    text = tokens.text or b""
    previous_end = 0
    for token in tokens.named_children:
        start = token.start_byte - tokens.start_byte
        if token.type == "token_tree" and text.startswith(b"{", start):
            if _BRANCH.search(text, previous_end, start):
                yield token
            previous_end = token.end_byte - tokens.start_byte


def _respell(inside: bytes) -> bytes:
    """Rewrite what is nearly an item as one of the same length, with the same names."""
    inside = _FLAGS.sub(_flags_as_enum, inside)
    inside = _MOCK.sub(b"mod", inside)
    return inside.replace(b"impl<>", b"impl  ")


def _flags_as_enum(flags: re.Match[bytes]) -> bytes:
    text = bytearray(flags[0])
    text[: len(b"struct")] = b"enum  "
    blank(text, flags.start(1) - flags.start(), flags.end(1) - flags.start())
    for flag in _FLAG.finditer(flags[0]):
        blank(text, *flag.span(1))
        text[flag.start(2)] = ord(",")
    return bytes(text)
