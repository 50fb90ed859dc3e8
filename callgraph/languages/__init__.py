"""The languages that are parsed. Each is a row here and a folder beside this module.

A light language has only one query file, in `light`, whose docstring lists its further captures.

Query files share their capture names:

- `@function`, `@class`, `@type`, `@module`, `@impl`, `@constant`, `@variable`, `@test`, `@rule`,
  `@element`, `@table`, `@target`, `@resource`, `@key`: a definition, and its kind. Of two
  patterns for one node the first wins.
- `@name`, `@owner` (a receiver type), `@trait`, `@body`, `@parameters`: its parts. The last two
  default to the fields of the same name. A pattern may match one node once for each of its names.
- `@outer`: the node around it that belongs to it, where `wrappers` would be too broad.
- `@comment`, `@decorator`: nodes that belong to the definition that follows them.
- `@docstring`: documentation that the grammar takes for code.
- `@annotation`: syntax that does not change what the code does.
- `@runtime_type`: an `@annotation` that libraries read as the code runs, so it does count.
- `@layout`: a token that a formatter may add or drop.
- `@exact`: a token or text that counts as written, though its like elsewhere is layout.
- `@unquoted`: a key that means the same without its quotes or colon.
- `@indented`: a text block whose margin does not count.
"""

import re
from typing import Any

from callgraph.languages.row import Language as Language


def _light(name: str, extensions: str, **fields: Any) -> Language:
    """Make the row of a language that has only a query file, for its symbols and its calls."""
    fields.setdefault("calls", "light")
    return Language(name, extensions, queries=f"light/{name}", is_light=True, **fields)


_AFTER_FIXTURE_OR_PROTOCOL = rb"(?s)(?:fixture|Protocol).*"
# It is taken to run to the end of the file, unless its indented lines end at a lone brace.
_INTERFACE = (
    rb"interface(?:\s*/|\s+[\w$\x80-\xff]+\s*(?:[<{/]|extends))"
    rb"(?:.*\n(?:[ \t].*\n|\r?\n)*+\};?\r?\n|(?s:.*))"
)
# A method of an interface. One with no type before its brace is a class's.
_METHOD_SIGNATURE = (
    r"(?:^|[{;,/]|\b[gs]et\b)\s*(?:['\"\[$].*)?NAME[$'\"\]]*\s*[(<]"
    r"(?!.*\)\s*\{\s*$)"
)


def _ecmascript(name: str, extensions: str, dialects: str) -> Language:
    """Make the row of a JavaScript dialect, which adds these query files to the shared one."""
    return Language(
        name,
        extensions,
        queries=" ".join(f"ecmascript/{stem}" for stem in ("symbols", *dialects.split())),
        calls="ecmascript",
        wrappers="export_statement lexical_declaration variable_declaration "
        "ambient_declaration expression_statement",
        optional_brackets="statement_block formal_parameters",
        types_are_annotations=True,
        interchangeable_quotes=True,
        providing_part=_INTERFACE,
        provision=_METHOD_SIGNATURE,
        definition_line=r"^(?!\s*import\b).*(?:(?<!\.)NAME|\.NAME\s*=)",
    )


def _component(name: str, extensions: str) -> Language:
    """Make the row of a kind of markup that holds JavaScript or TypeScript."""
    return Language(
        name,
        extensions,
        calls="component",
        embedding="component.scanner",
        providing_part=_INTERFACE,
        provision=_METHOD_SIGNATURE,
    )


# With these lines hidden, the grammar reads every branch.
_CONDITIONALS = rb"(?m)^[ \t]*#(?:if|elseif|else|endif)\b.*"
_PREPROCESSOR = rb"(?m)^#[ \t]*(?:if|ifdef|ifndef|elif|else|endif|include|define)\b.*"

_ROWS = (
    Language(
        "python",
        ".py .pyi .pyw",
        calls="python",
        providing_part=_AFTER_FIXTURE_OR_PROTOCOL,
        derivation=r"\bclass\s+\w+\s*[(\[](?:[^:#]|#.*+)*?NAME|NAME\s+as\b"
        r"|(?:=|\b(?:return|else|or))\s*[\w.]*NAME(?![(.])",
        wrappers="decorated_definition expression_statement",
        holders="module block class_definition function_definition decorated_definition "
        "expression_statement if_statement elif_clause else_clause for_statement while_statement "
        "with_statement try_statement except_clause except_group_clause finally_clause "
        "match_statement case_clause",
        # A comment on its last line may belong to the definition below.
        inner_definition=rb"def\s|class\s|type\s+\w+\s*[=\[]|#[^\n#]*+\s*+\Z",
        optional_brackets="import_from_statement with_clause",
        tuples="tuple expression_list tuple_expression tuple_pattern pattern_list subscript",
        interchangeable_quotes=True,
        definition_line=r"\b(?:def|class|type)\s+NAME|(?:^|[:;])\s*NAME\s*[:=]"
        r"|^\s*(?:\w+,\s*)*NAME(?:,\s*\w*)*\s*=",
    ),
    # Its text is that of `callgraph.notebook.as_script`.
    Language(
        "notebook",
        ".ipynb",
        calls="python",
        providing_part=_AFTER_FIXTURE_OR_PROTOCOL,
        embedding="python.magics",
    ),
    _ecmascript("javascript", ".js .jsx .mjs .cjs", "javascript jsx"),
    _ecmascript("typescript", ".ts .mts .cts", "typescript")._replace(
        # Before a generic call signature in an interface. Comments are matched only to skip them,
        # and so is a whole file in which no line starts as such a signature does.
        needs_semicolon=rb"\A(?!(?s:.*)\n[ \t]+<)(?s:.*)"
        rb"|//[^\n]*|/\*(?s:.*?)\*/|(?:[\w\])}'\"]|(?<!=)>)"
        rb"(?:\s*+(?://[^\n]*|/\*(?s:.*?)\*/))*+\s*\n[ \t]*([ \t])(?=<(?:\r?\n|[A-Za-z]))"
    ),
    _ecmascript("tsx", ".tsx", "typescript jsx"),
    Language(
        "go",
        ".go",
        calls="go",
        provision=r"(?m)^(?:(?:func|type|var|const|package)\b.*|\s*(?:\w+,\s*)*)NAME"
        r"|\binterface\s*\{.*NAME",
        wrappers="type_declaration const_declaration var_declaration",
        definition_line=r"^\s*(?:func\b.*[\s)]|(?:(?:type|const|var)[\s(]+)?(?:\w+,\s*)*)NAME"
        r"|\binterface\s*\{.*NAME",
    ),
    Language(
        "rust",
        ".rs",
        calls="rust",
        embedding="rust.blocks",
        # The head of an `impl` may be wrapped before its type.
        provision=r"(?:mod\s+|macro_rules!\s*|path\s*=.*|\b(?:impl|for)\b.*|^\s*[\w:&]*)NAME",
        optional_brackets="block",
        tuples="tuple_expression tuple_pattern tuple_type",
        unordered="use_list",
        semicolons_matter=True,
        overloads=True,
        definition_line=r"\b(?:fn|struct|enum|union|trait|type|const|static|mut|ref|mod|macro_rules!)"
        r"\s+NAME|(?:\b(?:impl|enum)\b|^[\s>]*for\b|^\s*#\[).*NAME|^\s*NAME",
    ),
    Language(
        "java",
        ".java",
        calls="java",
        provision=r"(?:class|interface|enum|record)\s+NAME",
        optional_brackets="block inferred_parameters",
        overloads=True,
        definition_line=r"^(?!\s*(?:import\b|return\b[^{]*$|\*(?!/)|//))(?:.*[^.\w])?(?<!new )NAME",
    ),
    Language(
        "kotlin",
        ".kt .kts",
        calls="kotlin",
        # The head of a function may be wrapped after its type parameters or before a dot.
        provision=r"\b(?:class|interface|object|typealias)\s+(?:`.*)?NAME|JvmName.*NAME"
        r"|(?:\b(?:fun|va[lr])\b[^=]*|^\s*>[^=]*|^\s*\.`?)NAME",
        trailers="getter setter",
        optional_brackets="control_structure_body",
        overloads=True,
    ),
    Language(
        "swift",
        ".swift",
        calls="swift",
        tuples="tuple_expression",
        overloads=True,
        unreadable=_CONDITIONALS,
    ),
    Language(
        "ruby",
        ".rb .rake .gemspec",
        calls="ruby",
        provision=r"\b(?:class|module)\s+[\w:]*NAME|\b(?:def|alias|define_method|attr|scope).*NAME"
        r"|NAME[\w\s,:*|&]*=(?![>=~])",
        derivation=r"(?=[A-Z])NAME(?![.(]|::)",
        interchangeable_quotes=True,
        interpolation=r"#[{@$]|\\",
        trailers="heredoc_body",
        synonyms={"do": "{", "end": "}"},
        optional_brackets="method_parameters argument_list",
    ),
    Language("c", ".c", calls="c", optional_brackets="compound_statement"),
    # The C++ grammar reads C headers too, but not the other way round.
    Language(
        "cpp",
        ".cc .cpp .cxx .c++ .h .hh .hpp .hxx .ipp .inl",
        calls="c",
        queries="c/cpp c/symbols",
        wrappers="template_declaration",
        # Export macros before a class's name, and Clang's thread annotations.
        unreadable=rb"(?:(?<=class )|(?<=struct ))[A-Z][A-Z\d_]+ "
        rb"(?=(?!final\b)\w+\s*(?:final|[:{]))"
        rb"|(?<=[\s)])(?<!define )[A-Z_]*(?:GUARDED_BY|LOCKS?_(?:REQUIRED|EXCLUDED|FUNCTION))"
        rb"\([^()\n]*\)",
        optional_brackets="compound_statement",
        overloads=True,
    ),
    Language(
        "csharp",
        ".cs",
        calls="csharp",
        # A type, or an extension method, whose head may be wrapped before its `this`.
        provision=r"\b(?:class|struct|interface|enum|record)\s+@?NAME|\bdelegate\b.*NAME"
        r"|(?<![.\w])NAME(?:<[\w\s,]*>)?\s*\(\s*(?:[\[/]|$|[\w ]*\bthis\s)"
        r"|\bstatic\b.*\sNAME(?:<\w*(?:,\s*\w*)*(?:>?\s*$|\s*\[[A-Z])|\s*$)",
        provision_by_kind={"namespace": r"\bnamespace\b.*NAME", "global": r"\bglobal\s+NAME"},
        free_provision=r"extension\s*(?:<.*>\s*)?\(",
        derivation=r"\b(?:class|struct|interface|record)\s(?:[^{;/]|//.*+|/(?!/))*?NAME"
        r"|\busing\s+\w+\s*=[^;]*NAME",
        optional_brackets="block",
        overloads=True,
    ),
    Language(
        "php",
        ".php",
        calls="php",
        provision=r"\b(?i:class|interface|trait|enum|function)[\s&]+NAME|^[\s&]*NAME\s*[({]?\s*$",
        interpolation=r"[$\\]",
        caseless_keywords=True,
        optional_brackets="compound_statement",
        interchangeable_quotes=True,
    ),
    Language(
        "bash",
        ".sh .bash .zsh",
        calls="bash",
        wrappers="declaration_command",
        synonyms={"$(": "`", ")": "`"},
        interchangeable_quotes=True,
        interpolation=r"[$`\\]",
    ),
    Language(
        "sql", ".sql", calls="sql", wrappers="statement", has_routines=True, caseless_keywords=True
    ),
    Language("css", ".css", interchangeable_quotes=True),
    _component("html", ".html .htm")._replace(has_markup_symbols=True, synonyms={"/>": ">"}),
    _component("vue", ".vue"),
    _component("svelte", ".svelte"),
    _component("astro", ".astro"),
    _light("scala", ".scala .sc .sbt", overloads=True),
    _light("dart", ".dart", unreadable=rb"(?m)^library;", interchangeable_quotes=True),
    _light("elixir", ".ex .exs", separators=".", has_clauses=True),
    _light("erlang", ".erl .hrl .escript", has_clauses=True),
    _light(
        "lua",
        ".lua",
        separators=". :",
        wrappers="variable_declaration",
        interchangeable_quotes=True,
    ),
    _light("zig", ".zig"),
    # MATLAB, Mathematica and Mercury have no line that starts as Objective-C's do.
    _light(
        "objc",
        ".m .mm",
        overloads=True,
        unreadable=rb"(?m)^[ \t]*#[ \t]*(?:if|ifn?def|elif|else|endif)\b.*"
        rb"|\b(?:(?:[A-Z]+_)?API_|NS_(?!ENUM|OPTIONS))[A-Z_]+\b(?:\((?:[^()\n]|\([^()\n]*\))*\))?",
        foreign=rb"\A(?!(?s:.*)(?m:^)[ \t]*(?:#[ \t]*(?:import|include|if|define)|//|/\*|@[a-z]))",
    ),
    _light("r", ".r", foreign=rb"(?im)^(?:rebol *\[|#include [<\"])", interchangeable_quotes=True),
    _light("julia", ".jl", separators=".", overloads=True),
    _light("haskell", ".hs", has_clauses=True, unreadable=_PREPROCESSOR),
    _light("ocaml", ".ml", wrappers="value_definition type_definition", defines_in_order=True),
    # Prolog's directives and rules start a line, and so do Raku's declarations.
    _light(
        "perl",
        ".pl .pm .psgi",
        foreign=rb"(?m)^(?::- ?[a-z]|[a-z]\w*(?:\(.*\))? ?:-|use v6|unit [a-z]+ )",
    ),
    _light("clojure", ".clj .cljs .cljc .bb", overloads=True),
    _light(
        "groovy",
        ".groovy .gradle",
        files="Jenkinsfile.",
        overloads=True,
        # The grammar reads little but words and brackets. Hidden are strings, annotations, type
        # arguments, `throws` clauses and operators.
        unreadable=rb"(?P<kept>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|(?<=[\w)])\.(?=[A-Za-z_]))"
        rb"|(\"{3}|'{3})(?s:.*?)(?:\2|\Z)|\"(?:\\.|\$\{[^{}\n]*\}|[^\"\\\n])*+\"?|'(?:\\.|[^'\\\n])*+'?"
        rb"|(?<=~)/(?:\\.|[^/\\\n])*+/|@[\w.]+(?:\([^()]*\))?|<[A-Z?][\w\s,.?<>\[\]]{0,200}>"
        rb"|\bthrows [\w., ]+|[^\w\s(){}]",
    ),
    _light(
        "powershell",
        ".ps1 .psm1",
        caseless_names=True,
        caseless_keywords=True,
        # A function's scope, and an attribute on a line of its own.
        unreadable=rb"(?im)(?<=function )(?:script|global|private):"
        rb"|^[ \t]*\[[\w.]+\(.*\)\](?=\s*$)",
    ),
    _light("solidity", ".sol", overloads=True),
    _light("elm", ".elm", has_clauses=True),
    _light("gleam", ".gleam"),
    _light("fortran", ".f90 .f95 .f03 .f08", caseless_names=True, caseless_keywords=True),
    _light("elisp", ".el"),
    _light("racket", ".rkt"),
    _light("gdscript", ".gd"),
    _light("vim", ".vim", separators="."),
    # The grammar takes `a=1 command` for a command named `a=1`.
    _light("fish", ".fish", unreadable=rb"(?m)^[ \t]*(?:\w+=[^\s\"'(]*[ \t]+)+(?:\\$)?"),
    _light("nix", ".nix", separators=".", is_auxiliary=True),
    _light(
        "terraform",
        ".tf .tofu",
        synonyms={"variable": "var", "locals": "local"},
        reach="folder",
        is_auxiliary=True,
    ),
    _light("proto", ".proto", is_auxiliary=True),
    _light("thrift", ".thrift", separators=".", is_auxiliary=True),
    _light("graphql", ".graphql .graphqls .gql", is_auxiliary=True),
    _light("prisma", ".prisma", is_auxiliary=True),
    _light("scss", ".scss", interchangeable_quotes=True, is_auxiliary=True),
    _light(
        "make",
        ".mk .mak",
        files="Makefile. makefile GNUmakefile",
        # Conditionals, since Automake's derail it, and so do its `@NAME@` and `$(@:a=b)`.
        unreadable=rb"(?m)^ *(?:if|ifn?eq|ifn?def|else|endif)(?![\w:.-])(?:\\\r?\n|.)*"
        rb"|^@\w+@|\$\([@<^]:[^()\n]*\)",
        is_auxiliary=True,
    ),
    _light("cmake", ".cmake", files="CMakeLists.txt", caseless_names=True, is_auxiliary=True),
    _light(
        "dockerfile",
        ".dockerfile",
        files="Dockerfile. Containerfile.",
        caseless_keywords=True,
        reach="file",
        is_auxiliary=True,
    ),
    _light(
        "starlark",
        ".bzl .bazel .star",
        files="BUILD WORKSPACE Tiltfile",
        # In some projects BUILD is a note on how to build them.
        foreign=rb"\A(?!(?s:.*)(?m:^)(?:def |[\w.]+ *[(=]))",
        interchangeable_quotes=True,
        is_auxiliary=True,
    ),
    # No path is in these, so no index holds their keys. They are parsed when a key is asked for.
    _light("json", "", calls="", separators=""),
    _light("yaml", "", calls="", separators=""),
    _light("toml", "", calls="", separators="."),
)

LANGUAGES = {row.name: row for row in _ROWS}
_BY_EXTENSION = {extension: row.name for row in _ROWS for extension in row.extensions.split()}
_BY_FILE_NAME = {name.rstrip("."): row.name for row in _ROWS for name in row.files.split()}
_BY_STEM = {name[:-1]: row.name for row in _ROWS for name in row.files.split() if name[-1] == "."}
# What follows such a stem when the file is only about that one, or is made from it.
_ABOUT_A_FILE = frozenset(
    {"md", "rst", "txt", "adoc", "json", "yml", "yaml", "toml", "dockerignore", "patch", "diff"}
)
_SHEBANG = rb"#![^\n]*?\b(sh|bash|zsh|python|ruby|node|perl|lua|Rscript|julia|fish|pwsh)[\d.]*\b"
_BY_INTERPRETER = {
    b"sh": "bash",
    b"bash": "bash",
    b"zsh": "bash",
    b"python": "python",
    b"ruby": "ruby",
    b"node": "javascript",
    b"perl": "perl",
    b"lua": "lua",
    b"Rscript": "r",
    b"julia": "julia",
    b"fish": "fish",
    b"pwsh": "powershell",
}
# Languages whose code can call each other's. The first names the family.
_FAMILIES = (
    ("javascript", "typescript", "tsx", "vue", "svelte", "astro", "html"),
    ("python", "notebook"),
    ("c", "cpp"),
    ("java", "kotlin"),
)


def family_of(language: str) -> str:
    """Return a name that is the same for all languages whose code can call each other's."""
    for family in _FAMILIES:
        if language in family:
            return family[0]
    return language


def are_related(first: str | None, second: str | None) -> bool:
    """Tell whether code can pass from one language to the other and still be recognised."""
    if first == second:
        return True
    return any(first in family and second in family for family in _FAMILIES)


def language_of(path: str, source: bytes = b"") -> str | None:
    """Tell the language of a file, from its name or else its `#!` line.

    Where languages share an extension, only the `source` can show that a file is not in ours.
    """
    file_name = path.rpartition("/")[2]
    if "." not in file_name and source and (shebang := re.match(_SHEBANG, source[:200])):
        return _BY_INTERPRETER[shebang[1]]
    language = _language_by_name(file_name)
    if language is None:
        return None
    foreign = LANGUAGES[language].foreign
    if foreign and source and re.search(foreign, source):
        return None
    return language


def deep_language_of(path: str, source: bytes = b"") -> str | None:
    """Do as `language_of` does, but take a light language for none."""
    language = language_of(path, source)
    if language and LANGUAGES[language].is_light:
        return None
    return language


def _language_by_name(file_name: str) -> str | None:
    if file_name in _BY_FILE_NAME:
        return _BY_FILE_NAME[file_name]
    _, dot, extension = file_name.lower().rpartition(".")
    if not dot or extension in _ABOUT_A_FILE:
        return None
    return _BY_EXTENSION.get(f".{extension}") or _BY_STEM.get(file_name.partition(".")[0])
