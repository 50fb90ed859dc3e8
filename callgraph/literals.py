"""Spell strings, numbers and macros one way, however they were written."""

import re
import textwrap
from collections.abc import Callable

from tree_sitter import Node

from callgraph.languages import Language

NUMBERS = frozenset({"integer", "float", "number", "color_value", "integer_value", "float_value"})

_QUOTED = re.compile(r"""([A-Za-z]{0,3})(\"\"\"|'''|"|')(.*)\2""", re.DOTALL)
_JOINED_STRINGS = frozenset({"concatenated_string", "chained_string"})
_HOLES = frozenset({"interpolation", "template_substitution", "interpolated_expression"})
_HOLE = "\2"
_MACRO_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|[-+&|<>=#]+|[^\s\\])"""
)


def number(text: str) -> str:
    text = text.lower()
    if "." not in text:
        return text
    return re.sub(r"(\d*)\.(\d*?)0*(?!\d)", lambda m: f"{m[1] or 0}.{m[2] or 0}", text)


def dedented(text: str) -> str:
    """A text block, which loses its margin when it runs."""
    first, _, rest = text.replace("\r\n", "\n").partition("\n")
    content, _, last = rest.rpartition("\n")
    if last.strip().isidentifier():  # a heredoc's closing word sets no margin
        rest = content
    return f"{first}\n{textwrap.dedent(rest)}"


def macro_tokens(text: str) -> list[str]:
    """The tokens of a C macro's replacement, which the grammar leaves as one piece."""
    return [token for token in _MACRO_TOKEN.findall(text) if token]


def string(node: Node, source: bytes, language: Language, code: Callable[[Node], str]) -> str:
    """One token for a string. `code` reduces an expression that is interpolated in it."""
    if node.type in _JOINED_STRINGS:
        first, *rest = (
            string(child, source, language, code)
            for child in node.named_children
            if not child.is_extra
        )
        opening = first[: first.find('"') + 1]
        return first + "".join(part.removeprefix(opening) for part in rest)
    text, holes = _without_holes(node, source)
    text = _unquoted(text, language)
    for hole in holes:
        text = text.replace(_HOLE, f"\3{code(hole)}\3", 1)
    return text


def _without_holes(node: Node, source: bytes) -> tuple[str, list[Node]]:
    start, end = node.byte_range
    pieces, holes = [], []
    if source.find(b"{", start, end) >= 0:
        for child in node.named_children:
            # Python's f"{a = }" prints its own spacing.
            if child.type in _HOLES and not any(each.type == "=" for each in child.children):
                pieces.append(source[start : child.start_byte])
                holes.append(child)
                start = child.end_byte
    text = _HOLE.encode().join([*pieces, source[start:end]]).decode(errors="replace")
    return text.replace("\r\n", "\n"), holes


def _unquoted(text: str, language: Language) -> str:
    """An opening quote and the content, so that adjacent strings can be joined."""
    quoted = _QUOTED.fullmatch(text)
    if not quoted:
        return text
    prefix, quote, content = quoted.groups()
    if not language.interchangeable_quotes or (
        language.interpolation and re.search(language.interpolation, content)
    ):
        return f"{prefix}{quote}{content}"
    prefix = prefix.lower()
    if "r" in prefix:
        content = content.replace("\\", "\\\\")
    else:
        content = content.replace("\\'", "'").replace('\\"', '"')
    if "f" in prefix:
        # A single brace opens code that was left in place, and is not the text "{".
        content = re.sub(r"([{}])\1|[{}]", lambda m: m[1] or f"\3{m[0]}", content)
    return "".join(letter for letter in prefix if letter not in "fru") + f'"{content}'
