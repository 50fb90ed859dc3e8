"""The symbols of a snapshot's files, each blob parsed at most once."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from callgraph.languages import LANGUAGES, language_of
from callgraph.parser import Job, Outline, ParserPool
from callgraph.symbols import KnownSymbols
from gitmem.git.snapshot import Snapshot
from gitmem.index.skips import Skipped, indexable_text
from gitmem.log import log_failure
from gitmem.privacy.source import holds_secrets, redact_source, redact_symbols
from gitmem.store.facts import BlobFacts, Facts

_SAVE_EVERY = 100
_FEW_FILES = 6
_MANY_FILES = 50
# A blob and its language, which is all that its facts depend on.
_Content = tuple[str, str]


class Outlined(NamedTuple):
    """A file with its text and its symbols."""

    path: str
    blob: str = ""
    language: str = ""
    source: bytes = b""
    facts: BlobFacts = BlobFacts([])
    # Why it is not for the index, if it is not.
    skipped: str = ""
    is_new: bool = False
    # An exception cost it its calls, or its symbols too. What it cost is not stored.
    failed: bool = False


class _Job(NamedTuple):
    """What is known of a file while a parser works on it."""

    file: Outlined
    # An earlier file had the same content.
    is_copy: bool = False
    # It is the redacted text, which is parsed only for its program.
    is_for_program: bool = False


def outline_files(
    snapshot: Snapshot,
    facts: Facts,
    paths: Sequence[str],
    *,
    parsers: ParserPool,
    patterns: Sequence[str] = (),
    reparse: bool = False,
    lenient: bool = False,
    with_programs: bool = False,
    with_keys: bool = False,
) -> Iterator[Outlined]:
    """Read and parse files on all cores. Results are redacted and saved as they come.

    `with_programs` also stores what the call graph needs of each file.
    """
    outliner = _Outliner(
        facts, patterns, snapshot.unsaved, reparse=reparse, with_programs=with_programs
    )
    if len(paths) > _MANY_FILES:
        snapshot.measure(paths)
    jobs = outliner.jobs(_read(snapshot, path, lenient, with_keys) for path in paths)
    few = len(paths) <= _FEW_FILES
    for job, outline in parsers.outline_all(jobs, few=few, with_programs=with_programs):
        outliner.take_program(job, outline)
        if not job.is_for_program:
            yield outliner.finish(job, outline)
    outliner.save()


class _Outliner:
    """Decides which files need parsing, and stores what the parsers return.

    Nothing is stored of the `buffers`, whose text an editor changes with every key.
    """

    def __init__(
        self,
        facts: Facts,
        patterns: Sequence[str],
        buffers: Container[str],
        *,
        reparse: bool,
        with_programs: bool,
    ) -> None:
        self._facts = facts
        self._patterns = patterns
        self._buffers = buffers
        self._reparse = reparse
        self._with_programs = with_programs
        self._seen: set[_Content] = set()
        self._unsaved_facts: dict[_Content, BlobFacts] = {}
        self._unsaved_programs: dict[_Content, bytes] = {}
        # Those whose program was made from their redacted text.
        self._redacted: set[_Content] = set()
        self._failed: set[_Content] = set()

    def jobs(self, files: Iterable[Outlined]) -> Iterator[Job[_Job]]:
        """Yield each file with the language to parse it in, or None if it needs no parsing."""
        for file in files:
            content = file.blob, file.language
            is_copy = content in self._seen
            if file.skipped or is_copy:
                yield Job(_Job(file, is_copy), None, file.source)
                continue
            if file.path not in self._buffers:
                self._seen.add(content)
            if stored := self._stored_facts(file):
                yield from self._jobs_for(file._replace(facts=stored))
            else:
                yield from self._jobs_for(file._replace(is_new=True))

    def _jobs_for(self, file: Outlined) -> Iterator[Job[_Job]]:
        lacks_program = self._lacks_program(file)
        # A program quotes imports and test titles, so it is made from the redacted text.
        if lacks_program and self._holds_secrets(file):
            clean = redact_source(file.source, self._patterns).encode()
            yield Job(_Job(file, is_for_program=True), file.language, clean)
            lacks_program = False
        if not (file.is_new or lacks_program):
            yield Job(_Job(file), None, file.source)
        elif file.facts.name_starts:
            known = KnownSymbols(file.facts.symbols, file.facts.name_starts)
            yield Job(_Job(file), file.language, file.source, known)
        else:
            yield Job(_Job(file), file.language, file.source)

    def _stored_facts(self, file: Outlined) -> BlobFacts | None:
        if self._reparse:
            return None
        stored = self._facts.blob(file.blob, file.language)
        if stored is None or not lie_within(stored, file.source):
            return None
        return stored

    def _lacks_program(self, file: Outlined) -> bool:
        """Tell whether parsing the file would yield a program that is wanted."""
        if not (self._with_programs and file.language and LANGUAGES[file.language].calls):
            return False
        if file.is_new:
            return True
        return not (file.facts.crashed or self._facts.has_program(file.blob, file.language))

    def _holds_secrets(self, file: Outlined) -> bool:
        # The user's patterns may have changed since it was found to be clean.
        if file.facts.name_starts and not self._patterns:
            return False
        return holds_secrets(file.source, self._patterns)

    def take_program(self, job: _Job, outline: Outline) -> None:
        """Keep the program that a parser has made, or log its failure."""
        file = job.file
        content = file.blob, file.language
        if outline.failure or outline.crashed:
            cause = outline.failure or f"the {file.language} grammar crashed or hung"
            log_failure(f"reading {file.path} failed", cause)
            if outline.failure or job.is_for_program:
                self._failed.add(content)
        elif outline.program and content not in self._redacted:
            self._unsaved_programs[content] = outline.program
        if job.is_for_program:
            self._redacted.add(content)

    def finish(self, job: _Job, outline: Outline) -> Outlined:
        """Return the job's file with its facts, and keep those that are new."""
        file = job.file
        content = file.blob, file.language
        if file.is_new or outline.crashed:
            file = file._replace(facts=_facts_of(file, outline, self._patterns))
            if not (outline.crashed and outline.failure) and file.path not in self._buffers:
                self._unsaved_facts[content] = file.facts
        elif job.is_copy:
            original = self._unsaved_facts.get(content) or self._facts.blob(*content)
            file = file._replace(facts=original or BlobFacts([], crashed=True))
        if len(self._unsaved_facts) >= _SAVE_EVERY:
            self.save()
        if content in self._failed:
            return file._replace(failed=True)
        return file

    def save(self) -> None:
        self._facts.add_blobs((*key, facts) for key, facts in self._unsaved_facts.items())
        self._facts.add_programs((*key, packed) for key, packed in self._unsaved_programs.items())
        self._unsaved_facts.clear()
        self._unsaved_programs.clear()


def lie_within(facts: BlobFacts, source: bytes) -> bool:
    """Tell whether the symbols fit the text. Facts from a pack were checked without their blob."""
    lines = source.count(b"\n")
    if not source.endswith(b"\n"):
        lines += 1
    return all(symbol.start_line <= lines and symbol.end <= len(source) for symbol in facts.symbols)


def _facts_of(file: Outlined, outline: Outline, patterns: Sequence[str]) -> BlobFacts:
    if outline.crashed:
        return BlobFacts([], crashed=True)
    if not outline.symbols:
        return BlobFacts([], outline.has_errors)
    if not holds_secrets(file.source, patterns):
        return BlobFacts(outline.symbols, outline.has_errors, name_starts=outline.name_starts)
    return BlobFacts(redact_symbols(outline.symbols, file.source, patterns), outline.has_errors)


def _read(snapshot: Snapshot, path: str, lenient: bool, with_keys: bool) -> Outlined:
    data = snapshot.read(path)
    if data is not None and path in snapshot.edits:
        # A file on disk may have changed since it was listed, and facts must match their key.
        blob = snapshot.blob_id(data)
    else:
        blob = snapshot.files[path].blob
    try:
        source = indexable_text(snapshot, path, data, lenient=lenient, with_keys=with_keys)
    except Skipped as reason:
        return Outlined(path, blob, skipped=str(reason))
    return Outlined(path, blob, language_of(path, source) or "", source)
