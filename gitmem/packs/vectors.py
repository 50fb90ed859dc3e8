"""The part that holds vectors: a row for each file and each commit, with its texts' keys."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from callgraph.text import source_text
from gitmem import __version__
from gitmem.index.chunks import ID_LENGTH, commit_record
from gitmem.index.outlines import Outlined
from gitmem.index.sync import records_of
from gitmem.packs import commits
from gitmem.packs.container import Fields, Heading, Rows
from gitmem.packs.parses import Parse
from gitmem.packs.source_commit import PARSES, ROWS_VERSION, SourceCommit, part_version
from gitmem.packs.validation import path_of, require
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.records import Record
from gitmem.vectors.embedding import embed_texts, retry_after_damage
from gitmem.vectors.storage.collection import ROOMY_CACHE
from gitmem.vectors.storage.opening import seed_worktree
from gitmem.vectors.storage.record_map import ListedFile, Listing, usable_text
from gitmem.vectors.storage.store import KEY_BYTES, shared_store, text_key
from gitmem.vectors.texts import TEXT_VERSION
from gitmem.workspace import Workspace

# A row's key is one of these, and then its key in the parses or the commits.
_FILE = b"f"
_COMMIT = b"c"
_STAMP_DIGITS = 8
# A record's id, and which of its row's keys it has, counting from 1. It is 0 if it has no text.
_LISTED = struct.Struct(f">{ID_LENGTH // 2}sI")


class _Row(NamedTuple):
    # The rules that made its texts and, for a file, its blob.
    stamp: bytes
    # Those of its distinct texts, one after another.
    keys: bytes
    vectors: bytes
    # For a file, a `_LISTED` for each record.
    records: bytes

    def vectors_by_key(self) -> list[tuple[bytes, bytes]]:
        count, rest = divmod(len(self.keys), KEY_BYTES)
        width = len(self.vectors) // count if count else 0
        require(rest == 0 and len(self.vectors) == count * width, "a vector is cut")
        pairs = []
        for number in range(count):
            key = self.keys[number * KEY_BYTES : (number + 1) * KEY_BYTES]
            pairs.append((key, self.vectors[number * width : (number + 1) * width]))
        return pairs


class _Draft(NamedTuple):
    """A row that still lacks its vectors."""

    stamp: bytes
    # By key.
    texts: dict[bytes, str]
    records: bytes


class LoadedVectors(NamedTuple):
    # By the key of the text.
    vectors: dict[bytes, bytes]
    # None if this gitmem would make other records or texts.
    listing: Listing | None


def version_of(identity: str) -> str:
    """Return the part's version. A vector is right for its text, whatever rules cut that text.

    The model's identity is digested, since it may name a server.
    """
    return f"rows {ROWS_VERSION}, model {digest(identity)[:12]}"


def _rules(patterns_stamp: str) -> bytes:
    """Digest all that decides how records are cut and named, which any release may change."""
    rules = digest(__version__, part_version(PARSES), TEXT_VERSION, patterns_stamp)
    return rules[:_STAMP_DIGITS].encode()


class Builder:
    """Makes the rows, with the model of the given identity."""

    def __init__(
        self, clone: Workspace, source: SourceCommit, identity: str, progress: Progress
    ) -> None:
        self._clone = clone
        self._source = source
        self._identity = identity
        self._progress = progress
        self._rules = _rules(source.stamp)

    def build(
        self, parses: Rows, history: Rows, earlier: Rows, *, agreed: bool
    ) -> tuple[Rows, int]:
        """Make the rows, reusing `earlier` ones. Also returns how many texts it embedded."""
        rows: Rows = {}
        drafts: dict[bytes, _Draft] = {}
        for key, stamp in self._stamps(parses, history).items():
            if key in earlier and _Row._make(earlier[key]).stamp == stamp:
                rows[key] = earlier[key]
            elif key.startswith(_FILE):
                path_key = key.removeprefix(_FILE)
                drafts[key] = _draft(stamp, self._file_records(path_key, parses[path_key]))
            else:
                commit_key = key.removeprefix(_COMMIT)
                record = commit_record(commits.commit_in(commit_key, history[commit_key]))
                drafts[key] = _draft(stamp, [record])._replace(records=b"")

        texts: dict[bytes, str] = {}
        for draft in drafts.values():
            texts.update(draft.texts)
        vectors = _vectors_in(earlier, texts)
        embedded = 0
        if missing := {key: text for key, text in texts.items() if key not in vectors}:
            embedded = retry_after_damage(lambda: self._embed(missing, vectors, agreed))

        for key, draft in drafts.items():
            joined = b"".join(vectors[key_of_text] for key_of_text in draft.texts)
            rows[key] = _Row(draft.stamp, b"".join(draft.texts), joined, draft.records)
        return rows, embedded

    def _embed(self, texts: dict[bytes, str], vectors: dict[bytes, bytes], agreed: bool) -> int:
        """Add these texts' vectors to `vectors`. Returns how many the clone did not have yet."""
        embedded = embed_texts(self._clone, texts.values(), self._progress, agreed=agreed)
        with shared_store(self._clone.cache, self._identity) as store:
            vectors.update(store.read(list(texts)))
        return embedded

    def _stamps(self, parses: Rows, history: Rows) -> dict[bytes, bytes]:
        """Return the key of each row that the part needs, with its stamp."""
        stamps = {}
        for key, fields in parses.items():
            file = Parse._make(fields)
            if file.facts:
                stamps[_FILE + key] = self._rules + file.blob
        for key, fields in history.items():
            if not self._is_withheld(key, fields):
                stamps[_COMMIT + key] = self._rules
        return stamps

    def _is_withheld(self, key: bytes, fields: Fields) -> bool:
        """Tell whether a commit changes only files that are never embedded."""
        if not self._source.never_embedded:
            return False
        files = commits.commit_in(key, fields).files
        return bool(files) and all(self._source.is_withheld(file.path) for file in files)

    def _file_records(self, key: bytes, fields: Fields) -> list[Record]:
        path = self._source.own_files[key]
        text = source_text(self._source.snapshot.read(path) or b"") or b""
        file = Outlined(path, source=text, facts=Parse._make(fields).blob_facts())
        return records_of(file, self._source.patterns)


def _draft(stamp: bytes, records: list[Record]) -> _Draft:
    texts: dict[bytes, str] = {}
    numbers: dict[bytes, int] = {}
    listed = []
    for record in records:
        number = 0
        if text := usable_text(record):
            key = text_key(text)
            texts[key] = text
            number = numbers.setdefault(key, len(numbers) + 1)
        listed.append(_LISTED.pack(bytes.fromhex(record.id), number))
    return _Draft(stamp, texts, b"".join(listed))


def _vectors_in(rows: Rows, texts: dict[bytes, str]) -> dict[bytes, bytes]:
    """Find the vectors of these texts in any row, since a text may have moved between files."""
    if not texts:
        return {}
    vectors = {}
    for fields in rows.values():
        for key, vector in _Row._make(fields).vectors_by_key():
            if key in texts:
                vectors[key] = vector
    return vectors


def load(rows: Iterable[tuple[bytes, Fields]], patterns_stamp: str) -> LoadedVectors:
    """Check the rows, and gather their vectors. The stamp is that of this clone's patterns."""
    rules = _rules(patterns_stamp)
    has_our_rules = True
    vectors: dict[bytes, bytes] = {}
    files = {}
    history = {}
    for key, fields in rows:
        row = _Row._make(fields)
        pairs = row.vectors_by_key()
        vectors.update(pairs)
        if not row.stamp.startswith(rules):
            has_our_rules = False
        if key.startswith(_COMMIT):
            require(len(pairs) <= 1, "a commit of several texts")
            history[commits.oid_of(key[len(_COMMIT) :])] = row.keys or None
        else:
            require(len(row.records) % _LISTED.size == 0, "a record is cut")
            keys = [None, *(key_of_text for key_of_text, _ in pairs)]
            listed = _LISTED.iter_unpack(row.records)
            records = [(record_id.hex(), keys[number]) for record_id, number in listed]
            blob = row.stamp[len(rules) :].hex()
            files[path_of(key[len(_FILE) :])] = ListedFile(blob, records)
    require(len(set(map(len, vectors.values()))) <= 1, "vectors of several sizes")
    require(all(map(any, vectors.values())), "a vector of zeros")
    if not has_our_rules:
        return LoadedVectors(vectors, None)
    return LoadedVectors(vectors, Listing(files, history))


def put(loaded: LoadedVectors, heading: Heading, workspace: Workspace, identity: str) -> None:
    """Store a pack's vectors, and if possible start the worktree's record map at its commit."""
    repository = workspace.repository
    # Otherwise the worktree's records could not be reached from the pack's.
    is_whole = (
        heading.complete
        and heading.shard is None
        and not repository.shallow_commits()
        and not workspace.settings.never_embed
    )

    def add() -> None:
        with shared_store(workspace.cache, identity) as store:
            store.db.rows(ROOMY_CACHE)
            store.add((key, loaded.vectors[key]) for key in sorted(loaded.vectors))
        if loaded.listing and is_whole and repository.objects.describe(heading.commit):
            seed_worktree(workspace, identity, heading.commit, loaded.listing, loaded.vectors)

    retry_after_damage(add)
