"""The part that holds each file's symbols and program, by its path."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import msgspec

from callgraph.languages import LANGUAGES, language_of
from callgraph.program import Program
from gitmem.git.objects import Objects
from gitmem.git.process import encode
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.skips import CREDENTIAL
from gitmem.log import log_failure
from gitmem.packs import programs, validation
from gitmem.packs.container import Fields, Rows
from gitmem.packs.source_commit import CUSTOM_MARKER, SourceCommit, matches_any
from gitmem.packs.validation import Array, Count, CountOrNone, require
from gitmem.progress import Progress
from gitmem.store.facts import BlobFacts, Delivery, Facts, blob_facts_from

# In place of a language: the pack says nothing of this file, and each clone must read it itself.
UNTOLD = b"?"

_Line = Annotated[int, msgspec.Meta(ge=1, le=1 << 31)]


class _Symbol(Array):
    name: str
    qualified: str
    kind: str
    parent: CountOrNone
    start: Count
    end: Count
    first_line: _Line
    start_line: _Line
    end_line: _Line
    signature: str
    doc: str
    overload: str


class _Facts(Array):
    symbols: list[_Symbol]
    has_errors: bool
    crashed: bool


class Parse(NamedTuple):
    """One file's row."""

    blob: bytes
    language: bytes = b""
    # Empty for a file that is not for the index.
    facts: bytes = b""
    program_heading: bytes = b""
    program_body: bytes = b""

    @property
    def has_symbols(self) -> bool:
        return bool(self.facts) and not self.facts.startswith(b"[[]")

    def blob_facts(self) -> BlobFacts:
        return blob_facts_from(validation.parse(self.facts))


class LoadedProgram(NamedTuple):
    blob: str
    # Only what the call graph needs of it.
    program: Program


class LoadedParses(NamedTuple):
    files: int
    # By path.
    programs: dict[str, LoadedProgram]
    # How many files this clone would redact in another way.
    left_out: int


def build(source: SourceCommit, earlier: Rows, progress: Progress) -> tuple[Rows, int]:
    """Make the rows, reusing `earlier` ones. Also returns how many files it parsed."""
    rows: Rows = {}
    to_read = []
    for key, path in source.own_files.items():
        if key in earlier and Parse._make(earlier[key]).blob.hex() == source.blobs[path]:
            rows[key] = earlier[key]
        else:
            to_read.append(path)
    with contextlib.closing(Facts(None)) as scratch:
        facts = source.cached or scratch
        outlined = outline_files(
            source.snapshot,
            facts,
            to_read,
            parsers=source.parsers,
            patterns=source.patterns,
            with_programs=True,
        )
        # The programs are in `facts` only once all files are read. Their text is not needed.
        files = []
        for file in progress.track("files", outlined, len(to_read)):
            files.append(file._replace(source=b""))
        for file in files:
            rows[encode(file.path)] = _row(file, facts)
    return rows, sum(file.is_new for file in files)


def _row(file: Outlined, facts: Facts) -> Parse:
    blob = bytes.fromhex(file.blob)
    # A crash or a failure may be this machine's alone.
    if file.skipped == CREDENTIAL or file.facts.crashed or file.failed:
        return Parse(blob, UNTOLD)
    if file.skipped:
        return Parse(blob)
    heading, body = programs.decompress(facts.program(file.blob, file.language) or b"")
    told = (file.facts.symbols, file.facts.has_errors, file.facts.crashed)
    row = Parse(blob, file.language.encode(), validation.dump(told), heading, body)
    try:
        _check(row)
    except validation.MALFORMED as error:
        log_failure(f"packing the parse of {file.path}, which each clone will make itself", error)
        return Parse(blob, UNTOLD)
    return row


def _check(row: Parse) -> Program | None:
    """Check a row, and return its program if it has one."""
    language = row.language.decode()
    require(not language or language in LANGUAGES, "an unknown language")
    symbols = validation.parse_as(_Facts, row.facts).symbols
    require(language or not symbols, "symbols of no language")
    for number, symbol in enumerate(symbols):
        require(symbol.parent < number, "a symbol in itself")
        are_lines_in_order = symbol.first_line <= symbol.start_line <= symbol.end_line
        require(
            are_lines_in_order and symbol.start <= symbol.end, "a symbol that ends before it starts"
        )
    if not row.program_heading:
        return None
    require(LANGUAGES[language].calls, "a program in a language without calls")
    return programs.check(row.program_heading, row.program_body, language)


def _may_be_in(path: str, language: str) -> bool:
    """Tell whether a file of this name can be in a language, or with "" in none."""
    by_name = language_of(path)
    if by_name in (None, language) or "." not in path.rpartition("/")[2]:  # its `#!` line decides
        return True
    return not language and bool(LANGUAGES[by_name or ""].foreign)


def load(
    rows: Iterable[tuple[bytes, Fields]],
    delivery: Delivery,
    objects: Objects | None,
    other_patterns: Sequence[str] | None,
) -> LoadedParses:
    """Check the rows and add them to the delivery.

    `other_patterns` are this clone's redaction patterns, if the pack was not made with the same.
    """
    loaded_programs = {}
    files = 0
    left_out = 0
    for key, fields in rows:
        path = validation.path_of(key)
        row = Parse._make(fields)
        blob = row.blob.hex()
        validation.require_oids([blob])
        if not row.facts:
            continue
        program = _check(row)
        language = row.language.decode()
        require(_may_be_in(path, language), "a file in another language")
        if other_patterns is not None and _is_redacted_otherwise(row, objects, other_patterns):
            left_out += 1
            continue
        packed = None
        if language:
            packed = programs.compress(row.program_heading, row.program_body)
        delivery.add_blob(blob, language, row.facts, packed)
        files += 1
        if program:
            program.path = path
            loaded_programs[path] = LoadedProgram(blob, program)
    return LoadedParses(files, loaded_programs, left_out)


def _is_redacted_otherwise(row: Parse, objects: Objects | None, patterns: Sequence[str]) -> bool:
    """Tell whether the pack's patterns or this clone's could have changed a file's row."""
    if any(CUSTOM_MARKER in field for field in row):
        return True
    if not patterns:
        return False
    if objects is None:
        return True
    text = objects.text(row.blob.hex())
    return text is None or matches_any(patterns, text.decode(errors="replace"))
