"""One worktree's BM25 index, in tantivy.

It holds live records only, and beside them memos of the snapshot that they came from. One
tantivy commit writes both, so a reader or a crash can never find them apart.
"""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import tantivy
from tantivy import Occur, Query

from gitmem.store import segments
from gitmem.store.keyword_format import (
    OWNER_HASH,
    TEXT_FIELDS,
    memo_owner,
    open_index,
    path_key,
    schema,
    translating_errors,
    unpack_record,
)
from gitmem.store.memo import Key
from gitmem.store.records import Record, RecordKind
from gitmem.store.terms import whole

_MIN_HASH = 7
# Counts by file leave out all but the fullest so many.
_MAX_FILES = 20_000


class Scope(NamedTuple):
    """Which records a search may return."""

    kind: RecordKind
    # Each path with the time up to which it counts, or None for always. None allows any path.
    paths: dict[str, int | None] | None = None
    # A record must bear all of these.
    labels: Sequence[str] = ()
    # The first and last second in which a commit or memory may have been made.
    times: tuple[int, int] | None = None
    # A record must hold all of these.
    stems: Sequence[str] = ()
    # A record must bear none of these labels.
    without: Sequence[str] = ()


class Hit(NamedTuple):
    score: float
    record: Record


def _has_term(field: str, value: str) -> Query:
    return Query.term_query(schema(), field, value, index_option="basic")


def _all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def _any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _has_any_stem(stems: Iterable[str]) -> Query:
    return _any_of(_has_term(field, stem) for stem in stems for field in TEXT_FIELDS)


class Keywords:
    """A view of the index as it stood when this was opened."""

    def __init__(self, folder: str, in_memory: tantivy.Searcher | None = None) -> None:
        self._folder = folder
        self._searcher = in_memory
        # Two views with the same one hold the same records. None if it is not known.
        self.identity: bytes | None = None
        if folder and os.path.exists(os.path.join(folder, "meta.json")):
            with translating_errors(folder):
                segments.verify(folder, everything=False)
                identity = segments.identity(folder)
                if os.access(folder, os.W_OK):
                    self._searcher = open_index(folder).searcher()
                else:
                    self._searcher = _open_read_only(folder)
                if identity == segments.identity(folder):  # no writer has come between
                    self.identity = identity

    def _read_matches(
        self, query: Query, limit: int, read: Callable[[bytes], Any], order_by: str | None = None
    ) -> list[tuple[float, Any]]:
        """Return the score of each best match, and what `read` makes of its stored bytes."""
        if self._searcher is None:
            return []
        with translating_errors(self._folder):
            hits = self._searcher.search(query, limit, count=False, order_by_field=order_by).hits
            matches = []
            for score, address in hits:
                stored = self._searcher.doc(address)["data"][0]
                matches.append((score, read(stored)))
            return matches

    def _count(self, query: Query) -> int:
        if self._searcher is None:
            return 0
        with translating_errors(self._folder):
            return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def _hits(self, query: Query, limit: int) -> list[Hit]:
        return list(map(Hit._make, self._read_matches(query, limit, unpack_record)))

    def _records(self, query: Query, limit: int) -> list[Record]:
        return [record for _, record in self._read_matches(query, limit, unpack_record)]

    def read_memo(self, name: str, key: Key) -> Any:
        query = _has_term("owner", memo_owner(name, key))
        for _, value in self._read_matches(query, 1, json.loads):
            return value
        return None

    def read_memos(self, name: str, keys: Sequence[Key]) -> list[Any]:
        """Return the values that are stored under any of these keys, in no order."""
        if not keys:
            return []
        owners = [memo_owner(name, key) for key in keys]
        wanted = Query.term_set_query(schema(), "owner", owners)
        return [value for _, value in self._read_matches(wanted, len(keys), json.loads)]

    def count(self, kind: RecordKind, labels: Sequence[str] = ()) -> int:
        return self._count(_all_of(*_filters(Scope(kind, None, labels))))

    @cached_property
    def size(self) -> int:
        """How many documents BM25 counts. Deleted ones count until they are merged away."""
        if self._searcher is None:
            return 0
        if not self._folder:
            return self._searcher.num_docs
        with (
            translating_errors(self._folder),
            open(os.path.join(self._folder, "meta.json"), "rb") as meta,
        ):
            return sum(segment["max_doc"] for segment in json.load(meta)["segments"])

    def holders(self, field: str, stem: str) -> int:
        """Count the documents that hold this term in this field, deleted ones as for `size`."""
        if self._searcher is None:
            return 0
        with translating_errors(self._folder):
            return self._searcher.doc_freq(field, stem)

    def frequency(self, stem: str) -> int:
        """Count the records that hold this term."""
        return self._count(_has_any_stem([stem]))

    def count_by_file(self, kind: RecordKind, stem: str | None = None) -> dict[str, int]:
        """Count each file's records of this kind, or those of them that hold this term."""
        query = _has_term("kind", kind)
        if stem is not None:
            query = _all_of(query, _has_any_stem([stem]))
        return self._count_by_file(query)

    def files_holding(self, stems: Sequence[str]) -> list[str]:
        """List the files with a record whose text holds all these terms."""
        return list(self._count_by_file(_all_of(*(_has_term("text", stem) for stem in stems))))

    def _count_by_file(self, query: Query) -> dict[str, int]:
        if self._searcher is None:
            return {}
        grouping = {"terms": {"field": "file", "size": _MAX_FILES, "segment_size": _MAX_FILES}}
        with translating_errors(self._folder):
            buckets = self._searcher.aggregate(query, {"files": grouping})["files"]["buckets"]
        keys = ",".join(bucket["key"] for bucket in buckets)
        paths = json.loads(f"[{keys}]")  # one call is much faster than one for each
        return {path: bucket["doc_count"] for path, bucket in zip(paths, buckets, strict=True)}

    def has_commit(self, oid: str) -> bool:
        return self._count(_has_term("owner", oid[:OWNER_HASH])) > 0

    def with_id(self, record_id: str) -> Record | None:
        """Find a record. A commit's id is any start of its hash that no other commit shares."""
        queries = [_has_term("id", record_id)]
        if len(record_id) >= _MIN_HASH:
            for oid in self._terms("owner", record_id[:OWNER_HASH]):
                queries.append(_has_term("owner", oid))
        matches = [
            record
            for record in self._records(_any_of(queries), 2)
            if not record.commit or record.commit.startswith(record_id)
        ]
        if len(matches) != 1:
            return None
        return matches[0]

    def with_ids(self, ids: Sequence[str], scope: Scope) -> list[Record]:
        """Return the records in scope that have these whole ids, in no order."""
        if scope.kind == "commit":
            field = "owner"
            terms = [term for prefix in ids for term in self._terms(field, prefix)]
        else:
            field = "id"
            terms = list(ids)
        if not terms:
            return []
        wanted = _all_of(Query.term_set_query(schema(), field, terms), *_filters(scope))
        return self._records(wanted, 2 * len(terms))

    def defining(self, prefix: str, limit: int) -> list[Record]:
        """Find records that define a name whose `whole` form starts like this."""
        names = Query.term_set_query(schema(), "defines", self._terms("defines", prefix))
        return self._records(names, limit)

    def in_file(self, path: str) -> list[Record]:
        owned = _has_term("owner", path_key(path))
        return self._records(owned, self._count(owned) + 1)

    def records(self) -> list[Record]:
        everything = _any_of(_has_term("kind", kind) for kind in self._terms("kind"))
        return self._records(everything, self._count(everything) + 1)

    def anchors(self) -> list[str]:
        """List every path that a record stands at or changed."""
        return [json.loads(key) for key in self._terms("anchor")]

    def _terms(self, field: str, prefix: str = "") -> list[str]:
        """List the terms of a field that start like this."""
        if self._searcher is None:
            return []
        with translating_errors(self._folder):
            return [term for term, _ in self._searcher.terms_with_prefix(field, prefix)]

    def search(
        self,
        weights: Sequence[tuple[str, str, float]],
        scope: Scope,
        limit: int,
        defining: Sequence[str] = (),
    ) -> list[Hit]:
        """Find the best records for these (field, stem, weight) terms, by BM25.

        With `defining`, only the records that define one of those names.
        """
        terms = _any_of(
            Query.boost_query(Query.term_query(schema(), field, stem, "freq"), weight)
            for field, stem, weight in weights
        )
        filters = _filters(scope)
        if defining:
            filters.append(_any_of(_has_term("defines", whole(name)) for name in defining))
        unscored = Query.const_score_query(_all_of(*filters), 0.0)
        return self._hits(_all_of(terms, unscored), limit)

    def newest(self, scope: Scope, limit: int) -> list[Record]:
        matches = self._read_matches(
            _all_of(*_filters(scope)), limit, unpack_record, order_by="time"
        )
        return [record for _, record in matches]

    def count_matches(self, stems: Sequence[str], scope: Scope) -> int:
        """Count the records that hold any of these terms."""
        return self._count(_all_of(_has_any_stem(stems), *_filters(scope)))

    def verify(self) -> None:
        if self._searcher is not None:
            with translating_errors(self._folder):
                segments.verify(self._folder, everything=True)


def _filters(scope: Scope) -> list[Query]:
    """Return the queries that a record in this scope must all match."""
    of_kind = _has_term("kind", scope.kind)
    if scope.without:
        unwanted = [(Occur.MustNot, _has_term("label", path_key(name))) for name in scope.without]
        of_kind = Query.boolean_query([(Occur.Must, of_kind), *unwanted])
    filters = [of_kind]
    for label in scope.labels:
        filters.append(_has_term("label", path_key(label)))
    filters += [_has_any_stem([stem]) for stem in scope.stems]
    if scope.times:
        first, last = scope.times
        filters.append(Query.range_query(schema(), "time", tantivy.FieldType.Integer, first, last))
    if scope.paths is not None:
        filters.append(_anchored_at(scope.paths))
    return filters


def _anchored_at(paths: dict[str, int | None]) -> Query:
    by_limit: dict[int | None, list[str]] = {}
    for path, until in paths.items():
        by_limit.setdefault(until, []).append(path_key(path))
    queries = []
    for until, keys in by_limit.items():
        if len(keys) == 1:  # a set is slow to make
            query = _has_term("anchor", keys[0])
        else:
            query = Query.term_set_query(schema(), "anchor", keys)
        if until is not None:
            in_time = Query.range_query(schema(), "time", tantivy.FieldType.Integer, None, until)
            query = _all_of(query, in_time)
        queries.append(query)
    return _any_of(queries)


def _open_read_only(folder: str) -> tantivy.Searcher:
    """Open a read-only index through links, since even a reader takes a lock in its folder."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as links:
        for name in os.listdir(folder):
            if not name.endswith(".lock"):
                # Windows lets only some users make a link.
                link = shutil.copyfile if os.name == "nt" else os.symlink
                link(os.path.join(folder, name), os.path.join(links, name))
        return open_index(links).searcher()
