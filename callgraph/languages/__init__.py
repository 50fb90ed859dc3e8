"""The languages that are parsed. Each is a row here and a query file beside this module.

Query files share their capture names:

- `@function`, `@class`, `@type`, `@module`, `@impl`, `@constant`, `@variable`, `@test`, `@rule`,
  `@element`, `@table`: a definition, and its kind. Of two patterns for one node the first wins.
- `@name`, `@owner` (a receiver type), `@trait`, `@body`, `@parameters`: its parts. The last two
  default to the fields of the same name.
- `@comment`, `@decorator`: nodes that belong to the definition that follows them.
- `@docstring`: documentation that the grammar takes for code.
- `@annotation`: syntax that does not change what the code does.
"""

import re
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    extensions: str
    # Query files, when not just the one named after the language.
    queries: str = ""
    # Nodes that wrap a definition and belong to it.
    wrappers: str = ""
    # Nodes whose brackets a formatter may add or drop.
    optional_brackets: str = ""
    # Nodes that are one tuple, with or without its brackets.
    tuples: str = ""
    # 'a' and "a" are the same string, unless its text matches `interpolation`.
    interchangeable_quotes: bool = False
    interpolation: str = ""
    # An interface is written in the syntax that elsewhere only annotates.
    types_are_annotations: bool = False
    # A semicolon changes the value of a block.
    semicolons_matter: bool = False
    # Names that share a scope are distinct functions, not declarations of one.
    overloads: bool = False
    # Every line that defines NAME matches this. It spares parsing files that only use the name.
    definition_line: str = "NAME"


def _ecmascript(name: str, extensions: str, dialect: str) -> Language:
    return Language(
        name,
        extensions,
        queries=f"ecmascript {dialect}",
        wrappers="export_statement lexical_declaration variable_declaration "
        "ambient_declaration expression_statement",
        optional_brackets="statement_block formal_parameters",
        types_are_annotations=True,
        interchangeable_quotes=True,
        definition_line=r"^(?!\s*import\b).*(?:(?<!\.)NAME|\.NAME\s*=)",
    )


_ROWS = (
    Language(
        "python",
        ".py .pyi .pyw",
        wrappers="decorated_definition expression_statement",
        optional_brackets="import_from_statement with_clause",
        tuples="tuple expression_list tuple_pattern pattern_list",
        interchangeable_quotes=True,
        definition_line=r"\b(?:def|class|type)\s+NAME|^\s*NAME\s*[:=]",
    ),
    _ecmascript("javascript", ".js .jsx .mjs .cjs", "javascript"),
    _ecmascript("typescript", ".ts .mts .cts", "typescript"),
    _ecmascript("tsx", ".tsx", "typescript"),
    Language(
        "go",
        ".go",
        wrappers="type_declaration const_declaration var_declaration",
        definition_line=r"^\s*(?:func\b.*[\s)]|(?:type|const|var)\s+|(?:\w+,\s*)*)NAME",
    ),
    Language(
        "rust",
        ".rs",
        optional_brackets="block",
        semicolons_matter=True,
        overloads=True,
        definition_line=r"\b(?:fn|struct|enum|union|trait|type|const|static|mut|mod|macro_rules!)"
        r"\s+NAME|^\s*(?:unsafe\s+)?impl\b.*NAME|^\s*NAME",
    ),
    Language(
        "java",
        ".java",
        optional_brackets="block",
        overloads=True,
        definition_line=r"^(?!\s*(?:import|return|\*|//))(?:.*[^.\w])?(?<!new )NAME",
    ),
    Language(
        "kotlin",
        ".kt .kts",
        optional_brackets="control_structure_body",
        overloads=True,
    ),
    Language("swift", ".swift", overloads=True),
    Language(
        "ruby",
        ".rb .rake .gemspec",
        interchangeable_quotes=True,
        interpolation=r"#\{|\\",
        optional_brackets="method_parameters argument_list",
    ),
    Language("c", ".c", optional_brackets="compound_statement"),
    # The C++ grammar reads C headers too, but not the other way round.
    Language(
        "cpp",
        ".cc .cpp .cxx .c++ .h .hh .hpp .hxx .ipp .inl",
        queries="cpp c",
        wrappers="template_declaration",
        optional_brackets="compound_statement",
        overloads=True,
    ),
    Language("csharp", ".cs", optional_brackets="block", overloads=True),
    Language(
        "php",
        ".php",
        interpolation=r"[$\\]",
        optional_brackets="compound_statement",
        interchangeable_quotes=True,
    ),
    Language(
        "bash",
        ".sh .bash .zsh",
        wrappers="declaration_command",
        interchangeable_quotes=True,
        interpolation=r"[$`\\]",
    ),
    Language("sql", ".sql", wrappers="statement"),
    Language("css", ".css", interchangeable_quotes=True),
    Language("html", ".html .htm", interchangeable_quotes=True),
)

LANGUAGES = {row.name: row for row in _ROWS}
_BY_EXTENSION = {extension: row.name for row in _ROWS for extension in row.extensions.split()}
_BY_INTERPRETER = {
    b"sh": "bash",
    b"bash": "bash",
    b"zsh": "bash",
    b"python": "python",
    b"ruby": "ruby",
    b"node": "javascript",
}


_RELATIVES = ({"javascript", "typescript", "tsx"}, {"c", "cpp"}, {"java", "kotlin"})


def are_related(first: str | None, second: str | None) -> bool:
    """Whether code can pass from one language to the other and still be recognised."""
    return first == second or any({first, second} <= group for group in _RELATIVES)


def language_of(path: str, source: bytes = b"") -> str | None:
    """The language of a file, from its extension or else its `#!` line."""
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    if dot:
        return _BY_EXTENSION.get(f".{extension.lower()}")
    shebang = re.match(rb"#![^\n]*?\b(sh|bash|zsh|python|ruby|node)[\d.]*\b", source[:200])
    return _BY_INTERPRETER[shebang[1]] if shebang else None
