"""What an index was built from. It is stored inside the index, as memos."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gitmem.git.process import encode
from gitmem.git.snapshot import Snapshot
from gitmem.store.digest import digest
from gitmem.store.keyword_writer import KeywordWriter
from gitmem.store.keywords import Keywords
from gitmem.store.memo import Memo

# The files' states are kept in so many pages, so that an update reads and writes only a few.
_PAGES = 64


class Summary(NamedTuple):
    """The state of a whole index. It is small enough to read before every query."""

    fingerprint: str = ""
    head: str = ""
    shallow: str = ""
    files: int = 0
    # Records deleted since the last rebuild. Until they are merged away they skew BM25.
    churn: int = 0
    # Facts added since the last clean-up.
    growth: int = 0
    # What the clone lacked: a later fetch brings them without changing any snapshot.
    awaited_blobs: tuple[str, ...] = ()
    awaited_trees: tuple[str, ...] = ()
    # A digest of the user's patterns that it was redacted with.
    patterns: str = ""
    records: int = 0
    # The code and prose that was skipped. None if there is much of it.
    unindexed: Sequence[str] | None = None
    # The paths that may differ from `head` as it is committed. None if any may.
    unsettled: Sequence[str] | None = None


class FileState(NamedTuple):
    blob: str
    records: int = 0
    skipped: str = ""
    # The reason lies in its path, so it can lapse while the blob stays the same.
    by_path: bool = False
    crashed: bool = False
    # An exception cost it its symbols, so each sync tries it again.
    failed: bool = False


def _page_from_json(page: dict[str, list[Any]]) -> dict[str, FileState]:
    return {path: FileState._make(row) for path, row in page.items()}


SUMMARY = Memo("summary", Summary._make)
# The states of some files, by the number of their page.
_FILES = Memo("files", _page_from_json)


def shallow_digest(snapshot: Snapshot) -> str:
    return digest(sorted(snapshot.repository.shallow_commits()))


def patterns_digest(patterns: Sequence[str]) -> str:
    if not patterns:
        return ""
    return digest(sorted(patterns))


def fingerprint(snapshot: Snapshot) -> str:
    return digest(snapshot.commit, snapshot.edits, shallow_digest(snapshot))


def is_current(summary: Summary, snapshot: Snapshot) -> bool:
    """Tell whether an index holds this snapshot, and no fetch has brought what it lacked."""
    if summary.head != snapshot.commit:
        return False  # known without the cost of looking at the work tree
    if summary.fingerprint != fingerprint(snapshot):
        return False
    return not has_any_object(snapshot, [*summary.awaited_blobs, *summary.awaited_trees])


def has_any_object(snapshot: Snapshot, oids: Iterable[str]) -> bool:
    return any(snapshot.repository.objects.describe(oid) for oid in oids)


def load_summary(keywords: Keywords) -> Summary:
    return SUMMARY.get(keywords) or Summary()


def _page(path: str) -> int:
    return zlib.crc32(encode(path)) % _PAGES


def load_files(keywords: Keywords, around: Iterable[str] | None = None) -> dict[str, FileState]:
    """Load the states of all files, or of those on the pages of the paths `around`."""
    pages: Iterable[int] = range(_PAGES)
    if around is not None:
        pages = {_page(path) for path in around}
    files = {}
    for stored in keywords.read_memos(_FILES.name, [(page,) for page in pages]):
        files.update(_FILES.decode(stored))
    return files


def save(
    writer: KeywordWriter, summary: Summary, files: dict[str, FileState], changed: Iterable[str]
) -> None:
    """Write the summary and the changed pages. `files` must hold every file of those pages."""
    SUMMARY.put(writer, value=summary)
    pages: dict[int, dict[str, FileState]] = {_page(path): {} for path in changed}
    for path, file in files.items():
        page = _page(path)
        if page in pages:
            pages[page][path] = file
    for page, states in pages.items():
        _FILES.put(writer, page, value=states)
