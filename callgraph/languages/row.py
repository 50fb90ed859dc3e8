"""The fields of a row in the table of languages."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Language(NamedTuple):
    """How to parse one language. Lists of extensions, files and nodes are split at spaces."""

    name: str
    extensions: str
    # Query files, when not just `symbols.scm` in the folder named after the language.
    queries: str = ""
    # The folder that holds its `extract` and `rules` modules, if it has calls.
    calls: str = ""
    # The module that finds code inside other syntax, for `callgraph.embedded`.
    embedding: str = ""
    # Its own grammar and queries find symbols too, in the syntax around that code.
    has_markup_symbols: bool = False
    # Nodes that wrap a definition and belong to it.
    wrappers: str = ""
    # Nodes that follow a variable or constant and belong to it.
    trailers: str = ""
    # Text that derails the grammar. It is hidden from it, and compared word by word.
    # A match of a group named `kept` stays: it is matched only to be skipped.
    unreadable: bytes = b""
    # Group 1 is a space where the grammar needs a semicolon that the language does not.
    needs_semicolon: bytes = b""
    # Procedures, functions and triggers are found by `callgraph.languages.sql.routines`.
    has_routines: bool = False
    # Nodes whose brackets a formatter may add or drop.
    optional_brackets: str = ""
    # Nodes that a comma makes a tuple, with or without round brackets.
    tuples: str = ""
    # Lists that a formatter may sort.
    unordered: str = ""
    # Keywords and punctuation that stand for others.
    synonyms: Mapping[str, str] = {}
    caseless_keywords: bool = False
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
    # The same for a line by which its file provides a name that holds NAME.
    provision: str = "NAME"
    # What takes its place for a name of some kind, which is the name's first word: `namespace A`.
    provision_by_kind: Mapping[str, str] = {}
    # In a file that matches this, any line may provide a name.
    free_provision: str = ""
    # Only the parts of a file that match this provide anything. Without it, any part may.
    providing_part: bytes = b""
    # What a file matches if it derives a type from NAME, or gives that type another name.
    derivation: str = "NAME"
    # For speed alone: all nodes of which a definition can be a child, and what the body of a
    # function must match to hold one. An outline then searches no expression.
    holders: str = ""
    inner_definition: bytes = b""

    # Whole file names. One that ends in a dot also stands for `Dockerfile.dev` and its like.
    files: str = ""
    # A file of its extension that matches this is in another language.
    foreign: bytes = b""
    # It builds or describes a program, so its symbols give way to the program's of the same name.
    is_auxiliary: bool = False
    is_light: bool = False
    # The rest is for light languages. First, what stands between the scopes that a name spells out.
    separators: str = "::"
    # Neighbours of one name are the clauses of one definition.
    has_clauses: bool = False
    caseless_names: bool = False
    # A name is not known before its definition ends, and until then may mean an earlier one.
    defines_in_order: bool = False
    # From how far a symbol can be named.
    reach: Literal["file", "folder", "anywhere"] = "anywhere"
