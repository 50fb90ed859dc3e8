"""Compute the fingerprints in an anchor's `hash`. They are committed, so none may ever change.

`text1` and `blob` depend on the bytes alone. `code1` also depends on what the parser holds to be
cosmetic, and tests pin it for each language: if it must change, give it the next number. An old
anchor is then judged by finding its `text1` in history, and taking the new fingerprint from there.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence

from callgraph.document import Document, Version
from callgraph.languages import LANGUAGES
from callgraph.symbols import NO_PARENT, SEPARATOR, Symbol, descendants
from callgraph.text import split_lines
from gitmem.history.alignment import is_comment
from gitmem.index.sections import is_doc

TEXT = "text1:"
CODE = "code1:"
BLOB = "blob:"
# `code1` with the annotations that are read at run time. Code that has any gets it instead.
TYPED_CODE = "code2:"
CODE_SCHEMES = (CODE, TYPED_CODE)
# It says which of several namesakes is meant, and nothing of their code.
OVERLOAD = "overload:"
# Nobody knows how the code stood, as for an undated note. It matches nothing, so is never current.
UNKNOWN = f"{CODE}unknown"
_DIGITS = 12
_LAYOUT_MATTERS = re.compile(r"\.ya?ml$|(?:^|/)Makefile$|\.mk$")
# A formatter adds and drops quotes, commas and brackets, but no bracket that an operator touches.
_WORDS = re.compile(r"""\w+|[-+*/%&|^~!]\s*\(|\)(?=\s*[-+*/%&|^.])|[^\s"'`(),;\\]""")
_SHELL_WORDS = re.compile(r"[^\s;\\]+")
# A comment that is never closed is matched and kept, so that each later opening costs no search.
_DOCSTRING_OR_COMMENT = r'(?s)\A(?:\s*+#[^\n]*+)*(?:\s*+#[^\n]*|\s*+)""".*?"""|/\*.*?\*/|(/\*.*)'
# A JavaScript property or export that a call makes of a function, and a Rails scope.
_NEWER_SIGNATURE = re.compile(
    r"(?:[\w$]+:|(?:module\.)?exports\.\w+ =) (?!async\b|function\b)[\w$][^=]*\(|scope[ (]:"
)

# The fingerprints of one version of some code, each as `scheme:digits`.
Prints = frozenset[str]


def of_scheme(prints: Iterable[str], scheme: str | tuple[str, ...]) -> Prints:
    return frozenset(fingerprint for fingerprint in prints if fingerprint.startswith(scheme))


def join_prints(prints: Prints) -> str:
    """Write fingerprints as an anchor's `hash` holds them."""
    return " ".join(sorted(prints, reverse=True))


def _fingerprint(scheme: str, parts: Iterable[str]) -> str:
    return scheme + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:_DIGITS]


def holds_newer_symbols(symbols: Sequence[Symbol], index: int | None) -> bool:
    """Tell whether a symbol, or without one the file, has parts that were once no symbols.

    Its `code1` may then have been taken without them.
    """
    inside = range(len(symbols)) if index is None else descendants(symbols, index)
    return any(_NEWER_SIGNATURE.match(symbols[inner].signature) for inner in inside)


def text_print(text: bytes) -> str:
    """Fingerprint a text, less the spaces at the ends of its lines."""
    lines = split_lines(text.decode(errors="replace").strip())
    return _fingerprint(TEXT, map(str.rstrip, lines))


def text_print_as(name: str, symbol: Symbol, source: bytes) -> str:
    """Fingerprint a symbol's text as if it had another name."""
    own = re.escape(symbol.name.encode())
    text = source[symbol.start : symbol.end]
    return text_print(re.sub(rb"(?<!\w)%b(?!\w)" % own, lambda _: name.encode(), text))


def overload_prints(symbol: Symbol, source: bytes) -> tuple[str, str]:
    """Identify an overload in two ways: by its parameters, and by its whole text."""
    text = text_print(source[symbol.start : symbol.end])
    return _fingerprint(OVERLOAD, [symbol.overload]), OVERLOAD + text.removeprefix(TEXT)


def overload_print(symbol: Symbol, symbols: Iterable[Symbol], source: bytes) -> str:
    """Identify one of a file's `symbols` by its parameters, unless it is defined twice."""
    by_parameters, by_text = overload_prints(symbol, source)
    namesakes = [other.overload for other in symbols if other.qualified == symbol.qualified]
    if namesakes.count(symbol.overload) > 1:
        return by_text
    return by_parameters


def blob_print(blob: str) -> str:
    return BLOB + blob[:_DIGITS]


def symbol_prints(version: Version, former_name: str = "") -> Prints:
    """Fingerprint a symbol's text and its code.

    Its own name is no part of its code. If it calls itself, it once did so by `former_name`.
    """
    parts = _code_parts(version)
    name = version.symbol.name
    types = _runtime_types(version.document, _with_descendants(version))
    prints = {text_print(version.text), _code_print(parts, types)}
    if former_name not in ("", name):
        renamed = [_replace_token(part, name, former_name) for part in parts]
        prints.add(_code_print(renamed, types))
    return frozenset(prints)


def _replace_token(code: str, old: str, new: str) -> str:
    tokens = [new if token == old else token for token in code.split(SEPARATOR)]
    return SEPARATOR.join(tokens)


def _code_print(parts: Iterable[str], runtime_types: list[str]) -> str:
    if any(runtime_types):
        return _fingerprint(TYPED_CODE, [*parts, *runtime_types])
    return _fingerprint(CODE, parts)


def _runtime_types(document: Document, indexes: list[int]) -> list[str]:
    return [shape.runtime_types for shape in document.shapes(indexes)]


def _with_descendants(version: Version) -> list[int]:
    symbols = version.document.symbols
    inside = descendants(symbols, version.index)
    if version.symbol.kind == "element":  # its scripts count as its text
        return [version.index, *(index for index in inside if symbols[index].kind == "element")]
    return [version.index, *inside]


def _code_parts(version: Version) -> list[str]:
    """List the name, header and body of a symbol and of each symbol inside it."""
    document = version.document
    indexes = _with_descendants(version)
    parts = []
    for index, shape in zip(indexes, document.shapes(indexes), strict=True):
        name = document.symbols[index].name
        # A constructor bears its class's name, and follows it through a rename.
        if name == version.symbol.name:
            name = ""
        parts += [name, shape.header_code, shape.body_code]
    return parts


def file_prints(path: str, blob: str, source: bytes, document: Document | None) -> Prints:
    """Fingerprint a file's blob and its code. `source` is empty if it is not text."""
    if not source:
        return frozenset({blob_print(blob)})
    text = source.decode()
    types = []
    if document is not None and not _is_printed_as_text(document.language):
        parts = _file_code(document)
        types = _runtime_types(document, list(range(len(document.symbols))))
    elif _LAYOUT_MATTERS.search(path):
        parts = [line.rstrip() for line in split_lines(text) if line.strip()]
    elif is_doc(path):
        parts = text.split()
    else:
        parts = re.findall(r"\w+|\S", text)
    return frozenset({blob_print(blob), _code_print(parts, types)})


def _is_printed_as_text(language: str) -> bool:
    """Tell whether anchors to a language's files were made, by their text, before it was parsed."""
    return LANGUAGES[language].is_light or language in ("vue", "svelte", "astro", "notebook")


def _file_code(document: Document) -> list[str]:
    """List a file's symbols, and then the words and operators of the code between them."""
    document.shapes(list(range(len(document.symbols))))  # in one exchange with the parser
    parts = []
    gaps = []
    position = 0
    for index in document.members.get(NO_PARENT, ()):
        symbol = document.symbols[index]
        if document.language == "html" and symbol.kind != "element":
            continue  # a script counts as the text between elements
        parts.append(symbol.name)
        parts += _code_parts(document.version(index))
        gaps.append(document.source[position : max(symbol.start, position)])
        position = max(position, symbol.end)
    gaps.append(document.source[position:])
    between = b"\n".join(gaps).decode(errors="replace")
    return parts + _code_words(between, document.language)


def _code_words(source: str, language: str) -> list[str]:
    """Split code into words and operators, without its comments."""
    source = re.sub(_DOCSTRING_OR_COMMENT, lambda unclosed: unclosed[1] or "", source)
    is_preprocessed = language in ("c", "cpp", "csharp")
    word_pattern = _SHELL_WORDS if language == "bash" else _WORDS
    words = []
    open_brackets = 0
    for line in split_lines(source):
        is_directive = is_preprocessed and line.lstrip().startswith("#")
        if is_comment(line) and not is_directive:
            continue
        code = re.split(r"\s(?:#|//) ", line)[0].rstrip()
        if language == "python" and not open_brackets and code[:1].isspace():
            words.append("\t")  # it is inside a block
        opened = sum(map(code.count, "([{"))
        closed = sum(map(code.count, ")]}"))
        open_brackets = max(open_brackets + opened - closed, 0)
        words += ["".join(word.split()) for word in word_pattern.findall(code)]
    return words
