"""The part that holds vectors: a row for each file and each commit, with its texts' keys."""

from collections.abc import Iterable, Iterator

from callgraph.text import to_utf8
from gitmem.index.chunks import commit_record
from gitmem.index.outlines import Outlined
from gitmem.index.sync import records_of
from gitmem.packs import commits
from gitmem.packs.container import Fields, Rows
from gitmem.packs.origin import PARSES, ROWS_VERSION, Origin, part_version
from gitmem.packs.parses import Parse
from gitmem.packs.shapes import require
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.records import Record
from gitmem.vectors.batches import despite_damage
from gitmem.vectors.store import KEY_BYTES, embed_texts, shared_store, text_key
from gitmem.vectors.texts import TEXT_VERSION, text_of
from gitmem.workspace import Workspace

_FILE, _COMMIT = b"f", b"c"
_STAMP_DIGITS = 8


def version_of(identity: str) -> str:
    """A vector is right for its text, whatever cut that text. The identity may name a server."""
    return f"rows {ROWS_VERSION}, model {digest(identity)[:12]}"


class Builder:
    """A row is the rules that made its texts, their keys, and their vectors."""

    def __init__(self, clone: Workspace, origin: Origin, identity: str, progress: Progress) -> None:
        self._clone = clone
        self._origin = origin
        self._identity = identity
        self._progress = progress
        rules = digest(part_version(PARSES), TEXT_VERSION, origin.stamp)
        self._rules = rules[:_STAMP_DIGITS].encode()

    def build(
        self, parses: Rows, history: Rows, earlier: Rows, *, agreed: bool
    ) -> tuple[Rows, int]:
        """Also returns how many texts it embedded."""
        rows: Rows = {}
        wanted: dict[bytes, tuple[bytes, dict[bytes, str]]] = {}
        for key, stamp in self._subjects(parses, history):
            if key in earlier and earlier[key][0] == stamp:
                rows[key] = earlier[key]
            else:
                found = map(text_of, self._records(key[:1], key[1:], parses, history))
                wanted[key] = stamp, {text_key(t): t for t in found if t and t.strip()}
        needed = {key: text for _, texts in wanted.values() for key, text in texts.items()}
        known = {
            key: vector
            for row in (earlier.values() if needed else ())
            for key, vector in _pairs(row)
            if key in needed
        }
        embedded = 0
        if missing := {key: text for key, text in needed.items() if key not in known}:
            embedded = despite_damage(lambda: self._embed(missing, known, agreed))
        for key, (stamp, texts) in wanted.items():
            rows[key] = stamp, b"".join(texts), b"".join(known[each] for each in texts)
        return rows, embedded

    def _embed(self, texts: dict[bytes, str], known: dict[bytes, bytes], agreed: bool) -> int:
        embedded = embed_texts(self._clone, texts.values(), self._progress, agreed=agreed)
        with shared_store(self._clone.cache, self._identity) as store:
            known |= store.read(list(texts))
        return embedded

    def _subjects(self, parses: Rows, history: Rows) -> Iterator[tuple[bytes, bytes]]:
        for key, row in parses.items():
            if (file := Parse._make(row)).facts:
                yield _FILE + key, self._rules + file.blob
        for key, row in history.items():
            if not (self._origin.never_embedded and self._is_withheld(key, row)):
                yield _COMMIT + key, self._rules

    def _is_withheld(self, key: bytes, row: Fields) -> bool:
        files = commits.decoded(key, row).files
        return bool(files) and all(self._origin.is_withheld(file.path) for file in files)

    def _records(self, kind: bytes, key: bytes, parses: Rows, history: Rows) -> list[Record]:
        if kind == _COMMIT:
            return [commit_record(commits.decoded(key, history[key]))]
        path, origin = self._origin.own_files[key], self._origin
        source = to_utf8(origin.snapshot.read(path) or b"") or b""
        file = Outlined(path, source=source, facts=Parse._make(parses[key]).decoded())
        return records_of(file, origin.patterns)


def _pairs(row: Fields) -> Iterator[tuple[bytes, bytes]]:
    _, keys, vectors = row
    count, rest = divmod(len(keys), KEY_BYTES)
    width = len(vectors) // count if count else 0
    require(not rest and len(vectors) == count * width, "a vector is cut")
    for at in range(count):
        yield keys[at * KEY_BYTES : (at + 1) * KEY_BYTES], vectors[at * width : (at + 1) * width]


def load(rows: Iterable[tuple[bytes, Fields]]) -> dict[bytes, bytes]:
    vectors = {key: vector for _, row in rows for key, vector in _pairs(row)}
    require(len(set(map(len, vectors.values()))) <= 1, "vectors of several sizes")
    require(all(map(any, vectors.values())), "a vector of zeros")
    return vectors


def put(vectors: dict[bytes, bytes], workspace: Workspace, identity: str) -> None:
    def add() -> None:
        with shared_store(workspace.cache, identity) as store:
            store.add(sorted(vectors.items()))

    despite_damage(add)
