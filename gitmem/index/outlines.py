"""The symbols of a snapshot's files, each blob parsed at most once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callgraph.languages import language_of
from callgraph.parser import Parser, outline_all
from gitmem.git.snapshot import Snapshot
from gitmem.index.skips import Skipped, indexable_text
from gitmem.store.facts import BlobFacts, Facts

_SAVE_EVERY = 100
_FEW_FILES = 6


class Outlined(NamedTuple):
    path: str
    blob: str = ""
    language: str = ""
    source: bytes = b""
    facts: BlobFacts = BlobFacts([])
    # Why it is not for the index, if it is not.
    skipped: str = ""
    is_new: bool = False


def outline_files(
    snapshot: Snapshot,
    facts: Facts,
    paths: Sequence[str],
    *,
    parser: Parser | None = None,
    reparse: bool = False,
    lenient: bool = False,
) -> Iterator[Outlined]:
    """Read and parse files on all cores. Results are saved as they come, so none is lost."""
    seen: set[tuple[str, str]] = set()

    def jobs() -> Iterator[tuple[tuple[Outlined, bool], str | None, bytes]]:
        for path in paths:
            file = _read(snapshot, path, lenient)
            is_copy = (file.blob, file.language) in seen
            if not (file.skipped or is_copy):
                seen.add((file.blob, file.language))
                known = None if reparse else facts.blob(file.blob, file.language)
                file = file._replace(facts=known) if known else file._replace(is_new=True)
            yield (file, is_copy), file.language if file.is_new else None, file.source

    unsaved: dict[tuple[str, str], BlobFacts] = {}

    def save() -> None:
        facts.add_blobs((blob, language, found) for (blob, language), found in unsaved.items())
        unsaved.clear()

    for (file, is_copy), outline in outline_all(jobs(), parser, few=len(paths) <= _FEW_FILES):
        key = file.blob, file.language
        if file.is_new:
            unsaved[key] = BlobFacts(*outline) if outline else BlobFacts([], crashed=True)
        if file.is_new or is_copy:
            file = file._replace(facts=unsaved.get(key) or facts.blob(*key) or file.facts)
        if len(unsaved) >= _SAVE_EVERY:
            save()
        yield file
    save()


def _read(snapshot: Snapshot, path: str, lenient: bool) -> Outlined:
    data = snapshot.read(path)
    # A file on disk may have changed since it was listed, and facts must match their key.
    blob = snapshot.blob_id(data) if data is not None and path in snapshot.edits else None
    blob = blob or snapshot.files[path].blob
    try:
        source = indexable_text(snapshot, path, data, lenient=lenient)
    except Skipped as reason:
        return Outlined(path, blob, skipped=str(reason))
    return Outlined(path, blob, language_of(path, source) or "", source)
