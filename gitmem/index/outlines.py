"""The symbols of a snapshot's files, each blob parsed at most once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callgraph.languages import LANGUAGES, language_of
from callgraph.parser import Outline, Parser, outline_all
from gitmem.git.snapshot import Snapshot
from gitmem.index.skips import Skipped, indexable_text
from gitmem.privacy.source import holds_secrets, redact_source, redact_symbols
from gitmem.store.facts import BlobFacts, Facts

_SAVE_EVERY = 100
_FEW_FILES = 6
_MANY_FILES = 50


class Outlined(NamedTuple):
    path: str
    blob: str = ""
    language: str = ""
    source: bytes = b""
    facts: BlobFacts = BlobFacts([])
    # Why it is not for the index, if it is not.
    skipped: str = ""
    is_new: bool = False


class _Job(NamedTuple):
    file: Outlined
    # An earlier file had the same content.
    is_copy: bool = False
    is_for_program: bool = False


def outline_files(
    snapshot: Snapshot,
    facts: Facts,
    paths: Sequence[str],
    *,
    parser: Parser | None = None,
    patterns: Sequence[str] = (),
    reparse: bool = False,
    lenient: bool = False,
    with_programs: bool = False,
    with_keys: bool = False,
) -> Iterator[Outlined]:
    """Read and parse files on all cores. Results are redacted and saved as they come.

    `with_programs` also stores what the call graph needs of each file.
    """
    seen: set[tuple[str, str]] = set()

    def known(file: Outlined) -> BlobFacts | None:
        needs_program = with_programs and file.language and LANGUAGES[file.language].calls
        if reparse or (needs_program and not facts.has_program(file.blob, file.language)):
            return None
        found = facts.blob(file.blob, file.language)
        return found if found and lie_within(found, file.source) else None

    def jobs() -> Iterator[tuple[_Job, str | None, bytes]]:
        for path in paths:
            file = _read(snapshot, path, lenient, with_keys)
            is_copy = (file.blob, file.language) in seen
            if not (file.skipped or is_copy):
                seen.add((file.blob, file.language))
                found = known(file)
                file = file._replace(facts=found) if found else file._replace(is_new=True)
            language = file.language if file.is_new else None
            # A program quotes imports and test titles, so it is made from the redacted text.
            if language and with_programs and holds_secrets(file.source, patterns):
                clean = redact_source(file.source, patterns).encode()
                yield _Job(file, is_for_program=True), language, clean
            yield _Job(file, is_copy), language, file.source

    unsaved: dict[tuple[str, str], BlobFacts] = {}
    programs: dict[tuple[str, str], bytes] = {}

    def save() -> None:
        facts.add_blobs((*key, found) for key, found in unsaved.items())
        facts.add_programs((*key, packed) for key, packed in programs.items())
        unsaved.clear()
        programs.clear()

    few = len(paths) <= _FEW_FILES
    if len(paths) > _MANY_FILES:
        snapshot.measure(paths)
    for job, outline in outline_all(jobs(), parser, few=few, with_programs=with_programs):
        file, key = job.file, (job.file.blob, job.file.language)
        if file.is_new and file.language and with_programs:
            programs.setdefault(key, outline.program if outline else b"")
        if job.is_for_program:
            continue
        if file.is_new:
            unsaved[key] = _facts_of(file, outline, patterns)
        if file.is_new or job.is_copy:
            file = file._replace(facts=unsaved.get(key) or facts.blob(*key) or file.facts)
        if len(unsaved) >= _SAVE_EVERY:
            save()
        yield file
    save()


def lie_within(facts: BlobFacts, source: bytes) -> bool:
    """Facts from a pack were checked without their blob."""
    lines = source.count(b"\n") + (not source.endswith(b"\n"))
    return all(each.start_line <= lines and each.end <= len(source) for each in facts.symbols)


def _facts_of(file: Outlined, outline: Outline | None, patterns: Sequence[str]) -> BlobFacts:
    if outline is None:
        return BlobFacts([], crashed=True)
    symbols = outline.symbols and redact_symbols(outline.symbols, file.source, patterns)
    return BlobFacts(symbols, outline.has_errors)


def _read(snapshot: Snapshot, path: str, lenient: bool, with_keys: bool) -> Outlined:
    data = snapshot.read(path)
    # A file on disk may have changed since it was listed, and facts must match their key.
    blob = snapshot.blob_id(data) if data is not None and path in snapshot.edits else None
    blob = blob or snapshot.files[path].blob
    try:
        source = indexable_text(snapshot, path, data, lenient=lenient, with_keys=with_keys)
    except Skipped as reason:
        return Outlined(path, blob, skipped=str(reason))
    return Outlined(path, blob, language_of(path, source) or "", source)
