"""Write to a keyword index."""

from collections.abc import Iterable
from functools import lru_cache

import tantivy

from gitmem.errors import CacheDamaged
from gitmem.log import tolerate
from gitmem.store.digest import to_json
from gitmem.store.files import make_cache_folder
from gitmem.store.keyword_format import (
    OWNER_HASH,
    memo_owner,
    open_index,
    pack_record,
    path_key,
    translating_errors,
)
from gitmem.store.keywords import Keywords
from gitmem.store.memo import Key
from gitmem.store.records import Record
from gitmem.store.terms import searchable, whole

# With less, the first index of a large repository has so many segments that they are merged.
_WRITER_BYTES = 100_000_000
_path_terms = lru_cache(maxsize=64)(searchable)  # a file's records come one after another


class KeywordWriter:
    """Changes that no reader sees until `commit`. Hold its lock while this is open."""

    def __init__(self, folder: str | None) -> None:
        """With no folder, the index is in memory."""
        self._folder = folder or ""
        if folder:
            make_cache_folder(folder)
        with translating_errors(self._folder):
            self._index = open_index(folder)
            self._writer = self._index.writer(_WRITER_BYTES, num_threads=1)

    def clear(self) -> None:
        with translating_errors(self._folder):
            self._writer.delete_all_documents()

    def remove_file(self, path: str) -> None:
        self._remove(path_key(path))

    def remove_commit(self, oid: str) -> None:
        self._remove(oid[:OWNER_HASH])

    def remove_memory(self, number: int) -> None:
        self._remove(f"memory {number}")

    def _remove(self, owner: str) -> None:
        with translating_errors(self._folder):
            self._writer.delete_documents_by_term("owner", owner)

    def add(self, record: Record) -> None:
        """Add the record of a piece of a file, or of a commit."""
        document = tantivy.Document()
        document.add_text("kind", record.kind)
        if record.title != record.path:
            document.add_text("name", searchable(record.symbol or record.title))
        if record.path:
            key = path_key(record.path)
            document.add_text("id", record.id)
            document.add_text("owner", key)
            document.add_text("anchor", key)
            document.add_text("file", key)
            document.add_text("path", _path_terms(record.path))
            document.add_text("text", searchable(record.text))
        else:
            document.add_text("owner", (record.commit or "")[:OWNER_HASH])
            document.add_integer("time", record.time)
            document.add_text("text", searchable(f"{record.text}\n{record.author}"))
            for path in record.anchors:
                document.add_text("anchor", path_key(path))
        for name in record.defines:
            document.add_text("defines", whole(name))
        self._add(document, pack_record(record))

    def add_memory(self, number: int, record: Record) -> None:
        """Add a memory's record under the number of its file in the catalog."""
        document = tantivy.Document()
        document.add_text("kind", record.kind)
        document.add_text("owner", f"memory {number}")
        document.add_text("id", record.id)
        document.add_integer("time", record.time)
        document.add_text("name", searchable(record.title))
        document.add_text("text", searchable(record.text))
        # What it is about and its tags say where it belongs, as a path does for code.
        tags = [label.removeprefix("tag:") for label in record.labels if label.startswith("tag:")]
        document.add_text("path", searchable(" ".join([*record.anchors, *record.defines, *tags])))
        for path in record.anchors:
            document.add_text("anchor", path_key(path))
        for label in record.labels:
            document.add_text("label", path_key(label))
        self._add(document, pack_record(record._replace(defines=())))

    def replace_discussion(self, label: str, records: Iterable[Record]) -> None:
        """Index the words of a discussion's records. Of each, only the id is stored."""
        owner = f"discussion {label}"
        self._remove(owner)
        for record in records:
            document = tantivy.Document()
            document.add_text("kind", record.kind)
            document.add_text("owner", owner)
            document.add_integer("time", record.time)
            document.add_text("name", searchable(record.title))
            document.add_text("text", searchable(record.text))
            for path in record.anchors:
                document.add_text("anchor", path_key(path))
            self._add(document, pack_record(Record(record.id, record.kind, "", "")))

    def write_memo(self, name: str, key: Key, value: object) -> None:
        owner = memo_owner(name, key)
        self._remove(owner)
        document = tantivy.Document()
        document.add_text("owner", owner)
        self._add(document, to_json(value).encode())

    def _add(self, document: tantivy.Document, stored: bytes) -> None:
        document.add_bytes("data", stored)
        try:
            self._writer.add_document(document)
        except BaseException:
            # Entering this for every record would cost more than adding the record.
            with translating_errors(self._folder):
                raise

    def commit(self) -> None:
        with translating_errors(self._folder):
            self._writer.commit()

    def finish_in_memory(self) -> Keywords:
        """Commit an index that is in memory, and return a view of it."""
        self.commit()
        self.close()
        self._index.reload()
        return Keywords("", self._index.searcher())

    def close(self) -> None:
        """Drop what was not committed, and free tantivy's own lock."""
        with (
            tolerate("merging index files", CacheDamaged, OSError),
            translating_errors(self._folder),
        ):
            self._writer.wait_merging_threads()
