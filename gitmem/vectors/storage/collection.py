"""Keep the vectors of one keyword index: a record map, a store, and index files for each kind.

A kind has a large base file and a small tail, so a few new vectors rewrite only the tail. The
files hold texts, not records: the record map says which records have a text now, if any.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.log import tolerate
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.store.records import Record, RecordKind
from gitmem.vectors.database import EPOCH, VectorsDamaged
from gitmem.vectors.storage.exclusions import Exclusions
from gitmem.vectors.storage.record_map import (
    IndexFile,
    Listing,
    RecordKey,
    RecordMap,
    Stage,
    usable_text,
)
from gitmem.vectors.storage.sources import CodeSource, IndexedCode, MemorySource, state_from_json
from gitmem.vectors.storage.store import VectorStore, text_key
from gitmem.vectors.texts import SENTENCES_VERSION, TEXT_VERSION, sentences_of
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.vectors.models.quantize import Floats
    from gitmem.vectors.storage.index_files import Index

_MIN_TAIL = 500
_TAIL_SHARE = 0.05
# Beyond this share of texts that no record has any more, the base is written anew.
_MAX_DEAD = 0.3
# With SQLite's usual 2 MB, one large transaction writes the same pages again and again.
ROOMY_CACHE = "PRAGMA cache_size = -128000"


class _Mark(NamedTuple):
    """What the record map was made from."""

    rules: str
    store_epoch: str | None
    records: str


class _IndexFiles(NamedTuple):
    """The index files of one kind of record."""

    base: IndexFile | None = None
    tail: IndexFile | None = None

    def existing(self) -> list[IndexFile]:
        return [file for file in self if file]


def _files_from_json(stored: dict[str, list[Any]]) -> dict[str, _IndexFiles]:
    files = {}
    for kind, (base, tail) in stored.items():
        files[kind] = _IndexFiles(base and IndexFile(*base), tail and IndexFile(*tail))
    return files


class Counts(NamedTuple):
    """How many records have a vector, and how many should."""

    embedded: int
    total: int


_MARK = Memo("mark", _Mark._make)
# The newest vector of the store that the record map knows of.
_SEEN = Memo[int]("seen")
_FILES = Memo("files", _files_from_json)
# How many records of each kind are at each stage.
_STAGES = Memo[dict[str, Sequence[int]]]("stages")
# What the source needs to tell its next changes.
_SOURCE_STATE = Memo("source", state_from_json)


class Collection:
    """The vectors of a worktree's code, docs and commits, or those of the memories."""

    def __init__(
        self,
        workspace: Workspace,
        source: CodeSource | MemorySource,
        folder: str,
        store_folder: str,
        *,
        can_write: bool,
        by_sentence: bool = False,
    ) -> None:
        """With `by_sentence`, each sentence of a record gets a vector too."""
        self._workspace = workspace
        self._source = source
        self._folder = folder
        self.can_write = can_write
        self._rules = digest(TEXT_VERSION, workspace.settings.never_embed)
        self._by_sentence = by_sentence
        if by_sentence:
            self._rules = digest(self._rules, SENTENCES_VERSION)
        self._indexes: dict[str, list[Index]] = {}
        self.kinds = source.kinds
        self.is_private = isinstance(source, MemorySource)
        if can_write:
            _make_folder(folder, private=self.is_private)
            _make_folder(store_folder, private=self.is_private)
        self.record_map = RecordMap(folder, can_write=can_write)
        self.store = VectorStore(store_folder, can_write=can_write)

    def close(self) -> None:
        self.record_map.db.close()
        self.store.db.close()

    @cached_property
    def _mark(self) -> _Mark:
        return _Mark(self._rules, EPOCH.get(self.store.db), digest(self._source.mark))

    @property
    def _is_usable(self) -> bool:
        """Whether the record map was made with these rules and this store. If not, it is void."""
        mark = _MARK.get(self.record_map.db)
        if mark is None:
            return False
        return mark.rules == self._rules and mark.store_epoch == self._mark.store_epoch

    @property
    def matches_records(self) -> bool:
        """Whether the record map has just the records that the keyword index has."""
        return _MARK.get(self.record_map.db) == self._mark

    @property
    def is_caught_up(self) -> bool:
        """Whether the record map also knows of every stored vector."""
        return self.matches_records and _SEEN.get(self.record_map.db) == self.store.newest

    def catch_up(self, *, wait: bool = True) -> None:
        """Take in changed records and newly stored vectors. It embeds nothing."""
        db = self.record_map.db
        if not self.can_write or self.is_caught_up:
            return
        db.rows(ROOMY_CACHE)
        with db.transaction(wait=wait):
            newest = self.store.newest
            if not self.matches_records:
                self._follow_records(newest)
            self.record_map.mark_stored(self.store.keys_since(_SEEN.get(db) or 0))
            self._publish_all(newest)

    def seed(self, commit: str, listing: Listing, vectors: Mapping[bytes, bytes]) -> None:
        """Start an empty record map at a pack's commit. The next `catch_up` goes on from there.

        That spares working out the text of every record, only to look its vector up. The store
        must have these vectors. If the counts turn out wrong, `catch_up` makes the map anew.
        """
        db = self.record_map.db
        db.rows(ROOMY_CACHE)
        files: dict[str, list[str | int]] = {
            path: [file.blob, len(file.records)] for path, file in listing.files.items()
        }
        with db.transaction():
            index_files: dict[str, _IndexFiles] = {}
            for kind, keys in self.record_map.seed(listing).items():
                base = self._write_vectors(kind, {key: vectors[key] for key in sorted(keys)})
                index_files[kind] = _IndexFiles(base)
            _SOURCE_STATE.put(db, value=IndexedCode(head=commit, files=files))
            _MARK.put(db, value=self._mark._replace(records="pack"))  # no keyword index has it
            _FILES.put(db, value=index_files)
            self._publish_all(self.store.newest)

    def _index_files(self) -> dict[str, _IndexFiles]:
        return _FILES.get(self.record_map.db) or {}

    def _publish_all(self, newest: int) -> None:
        """Put the stored vectors into index files, where a search finds them."""
        db = self.record_map.db
        files = self._index_files()
        for kind in self.kinds:
            files[kind] = self._publish(kind, files.get(kind, _IndexFiles()))
        _FILES.put(db, value=files)
        _SEEN.put(db, value=newest)
        _STAGES.put(db, value={kind: self.record_map.count_by_stage(kind) for kind in self.kinds})
        self._remove_files_but({file.name for pair in files.values() for file in pair.existing()})

    def _follow_records(self, newest: int) -> None:
        """Update the record map by what changed, or make it anew if that does not add up."""
        db = self.record_map.db
        exclusions = Exclusions(self._workspace)
        before = _SOURCE_STATE.get(db) if self._is_usable else None
        changes = self._source.changes(before)
        self.record_map.apply(changes, exclusions, self.store, by_sentence=self._by_sentence)
        # A deepened clone, for one, gains commits though its head stays.
        if changes.gone is not None and not self._has_every_record():
            changes = self._source.changes(None)
            self.record_map.apply(changes, exclusions, self.store, by_sentence=self._by_sentence)
        if changes.gone is None:
            _FILES.put(db, value={})
            _SEEN.put(db, value=newest)
        _SOURCE_STATE.put(db, value=changes.state)
        _MARK.put(db, value=self._mark)

    def _has_every_record(self) -> bool:
        return all(
            sum(self.record_map.count_by_stage(kind)) == self._source.keywords.count(kind)
            for kind in self.kinds
        )

    def _publish(self, kind: RecordKind, files: _IndexFiles) -> _IndexFiles:
        """Rewrite a kind's tail if it has changed, or its base if that is worth it."""
        counts = self.record_map.count_by_stage(kind)
        base_size = files.base.vectors if files.base else 0
        dead = base_size - counts[Stage.IN_BASE]
        tail_size = counts[Stage.STORED] + counts[Stage.IN_TAIL]
        if dead > _MAX_DEAD * base_size or tail_size > max(_MIN_TAIL, _TAIL_SHARE * base_size):
            return _IndexFiles(base=self._write_file(kind, Stage.IN_BASE))
        if counts[Stage.STORED] or not tail_size:
            return files._replace(tail=self._write_file(kind, Stage.IN_TAIL))
        return files

    def _write_file(self, kind: RecordKind, stage: Stage) -> IndexFile | None:
        """Write a base or a tail, as `stage` says. None if it would be empty."""
        keys = self.record_map.keys_up_to(kind, stage)
        if not keys:
            return None
        vectors = self.store.read(keys)
        if len(vectors) < len(keys):
            raise VectorsDamaged(self._folder, "it lists vectors that the store lacks")
        self.record_map.advance_to(kind, stage)
        return self._write_vectors(kind, vectors)

    def _write_vectors(self, kind: RecordKind, vectors: dict[bytes, bytes]) -> IndexFile:
        from gitmem.vectors.storage.index_files import write_file

        self.record_map.db.require_in_place()
        # Memories are few, and a hook has no time to import faiss for them.
        keys, rows = list(vectors), list(vectors.values())
        return write_file(self._folder, kind, keys, rows, by_numpy=self.is_private)

    def _remove_files_but(self, names: set[str]) -> None:
        prefixes = tuple(f"{kind}-" for kind in self.kinds)
        for name in os.listdir(self._folder):
            if name.startswith(prefixes) and name not in names:
                with tolerate("removing an old index file", OSError):
                    os.remove(os.path.join(self._folder, name))

    def counts(self, kind: RecordKind) -> Counts:
        if not self._is_usable:
            return Counts(0, 0)
        by_kind = _STAGES.get(self.record_map.db) or {}
        by_stage = by_kind.get(kind, ())
        return Counts(embedded=sum(by_stage[Stage.STORED :]), total=sum(by_stage[Stage.MISSING :]))

    @property
    def is_complete(self) -> bool:
        return self.matches_records and not self.record_map.missing(1)

    def texts_to_embed(self, wanted: Sequence[RecordKey]) -> list[str]:
        """Return those of these records' texts that the store still lacks, each once."""
        ids_by_key = {record.key: record.record_id for record in wanted}
        stored = self.store.stored_among(list(ids_by_key))
        texts = []
        for key, record_id in ids_by_key.items():
            if key in stored:
                continue
            if text := self.record_map.new_texts.get(key) or self._texts_of(record_id).get(key):
                texts.append(text)
            elif self.matches_records:  # else another process has a newer view of them
                raise VectorsDamaged(self._folder, "it does not match the records")
        return texts

    def _texts_of(self, record_id: str) -> dict[bytes, str]:
        record = self._source.keywords.with_id(record_id)
        if record is None:
            return {}
        texts = [usable_text(record)]
        if self._by_sentence:
            texts += sentences_of(record)
        return {text_key(text): text for text in texts if text}

    def sentence_vectors_of(self, records: Sequence[Record]) -> list[tuple[str, bytes]]:
        """Pair these records' ids with the vector of each of their sentences that has one."""
        if not (self._by_sentence and self._is_usable):
            return []
        keys = self.record_map.sentence_keys_of([record.id for record in records])
        vectors = self.store.read([key for _, key in keys])
        return [(record_id, vectors[key]) for record_id, key in keys if key in vectors]

    def vectors_of(self, records: Sequence[Record]) -> dict[str, bytes]:
        """Map the id of each of these records that has a vector to that vector."""
        if self.matches_records:
            keys = self.record_map.keys_of([record.id for record in records])
        else:
            keys = {}
            for record in records:
                if text := usable_text(record):
                    keys[record.id] = text_key(text)
        vectors = self.store.read(list(keys.values()))
        return {record_id: vectors[key] for record_id, key in keys.items() if key in vectors}

    def nearest(self, kind: RecordKind, query: Floats, limit: int) -> list[tuple[str, float]]:
        """Return the ids of the records nearest to a vector, with their cosines, best first."""
        from gitmem.vectors.models.quantize import unpack_vectors

        candidates = self._roughly_nearest(kind, query, limit)
        # From the store, so that these are the very numbers that a look-up by record gives.
        vectors = self.store.read([candidate.key for candidate in candidates])
        if not vectors:
            return []
        products = unpack_vectors(list(vectors.values())) @ query
        by_key = dict(zip(vectors, products.tolist(), strict=True))
        cosines = {record_id: by_key[key] for record_id, key in candidates if key in by_key}
        ids = sorted(cosines, key=lambda record_id: (-cosines[record_id], record_id))
        return [(record_id, cosines[record_id]) for record_id in ids[:limit]]

    def _roughly_nearest(self, kind: RecordKind, query: Floats, limit: int) -> list[RecordKey]:
        """Ask the index files for more and more texts, until `limit` records still have them."""
        from gitmem.vectors.storage.index_files import search

        indexes = self._open_indexes(kind)
        total = sum(index.size for index in indexes)
        asked = limit + limit // 2 + 8
        seen = set()
        records: list[RecordKey] = []
        while True:
            hits = []
            for index in indexes:
                hits += search(index, query, asked)
            hits.sort(reverse=True)
            for _, prefix in hits[:asked]:
                if prefix not in seen:
                    seen.add(prefix)
                    records += self.record_map.with_key_prefix(kind, prefix)
            if len(records) >= limit or asked >= total:
                return records
            asked *= 4

    def verify(self) -> None:
        """Read everything, and raise VectorsDamaged for damage that it cannot mend."""
        self.record_map.db.verify()
        self.store.verify()
        for kind in self.kinds:
            self._open_indexes(kind)

    def _open_indexes(self, kind: RecordKind) -> list[Index]:
        """Open a kind's index files, once. Damaged ones are written anew, if that is allowed."""
        if kind not in self._indexes:
            try:
                self._indexes[kind] = self._open_files(kind)
            except VectorsDamaged:
                if not self.can_write:
                    raise
                self._indexes[kind] = self._mend_files(kind)
        return self._indexes[kind]

    def _open_files(self, kind: RecordKind) -> list[Index]:
        from gitmem.vectors.storage.index_files import open_file

        files = self._index_files().get(kind, _IndexFiles())
        return [open_file(self._folder, file) for file in files.existing()]

    def _mend_files(self, kind: RecordKind) -> list[Index]:
        with self.record_map.db.transaction(wait=False):
            try:
                # Once more under the lock, since a writer may just have replaced them.
                return self._open_files(kind)
            except VectorsDamaged:
                files = self._index_files()
                files[kind] = _IndexFiles(base=self._write_file(kind, Stage.IN_BASE))
                _FILES.put(self.record_map.db, value=files)
                return self._open_files(kind)


def has_vectors(collections: Sequence[Collection]) -> bool:
    return any(
        collection.counts(kind).embedded for collection in collections for kind in collection.kinds
    )


def _make_folder(folder: str, *, private: bool) -> None:
    """Make a folder and its parent, but none higher: a cache that was deleted must stay deleted."""
    mode = 0o700 if private else 0o777
    for path in (os.path.dirname(folder), folder):
        try:
            os.mkdir(path, mode)
        except FileExistsError as error:
            if not os.path.isdir(path):
                raise VectorsDamaged(path, "a file stands in its place") from error
