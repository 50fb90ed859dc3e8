"""Read the code that anchors point at, as it stands and as it stood."""

from collections.abc import Callable, Iterator
from functools import cached_property

from callgraph.document import Document, Reader, Version
from callgraph.languages import language_of
from callgraph.parser import ParseCrash
from gitmem.git.commits import list_commits
from gitmem.git.process import GitFailed
from gitmem.git.snapshot import Snapshot
from gitmem.history.finder import Finder
from gitmem.history.symbol_story import document_of
from gitmem.history.target import Place, name_parts
from gitmem.history.uncommitted import blob_reader
from gitmem.index.outlines import Outlined
from gitmem.log import log_failure
from gitmem.memory.anchors import fingerprints
from gitmem.memory.anchors.fingerprints import Prints
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_PRINTS = Memo[list[list[str]]]("prints")


def name_of(place: Place) -> str:
    """Return a symbol's qualified name, or "" for a whole file."""
    if place.number is None:
        return ""
    return place.symbol.qualified


class Code:
    """Finds files and symbols in a snapshot or a commit, and computes their fingerprints.

    Where a name is empty, the whole file is meant.
    """

    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot,
        on_failure: Callable[[str], None] | None = None,
    ) -> None:
        self._on_failure = on_failure
        # Nothing that was worked out after a failure may be cached.
        self.has_failed = False
        self.workspace = workspace
        self.repository = workspace.repository
        self.snapshot = snapshot
        self.reader = Reader(workspace.parsers)
        self.finder = Finder(snapshot, workspace.facts, workspace.parsers)
        self._last_document: Document | None = None
        self._files: dict[str, Outlined] = {}
        self._commits_since: dict[str, frozenset[str] | None] = {}

    def note_failure(self, what: str, error: Exception) -> None:
        self.has_failed = True
        log_failure(what, error)
        if self._on_failure:
            self._on_failure(f"{what} failed, so a memory's state may be wrong: {error}")

    @cached_property
    def read_blob(self) -> Callable[[str], bytes | None]:
        return blob_reader(self.snapshot)

    def file(self, path: str) -> Outlined | None:
        if path not in self._files and path in self.snapshot.files:
            self._files[path] = self.finder.file(path)
        return self._files.get(path)

    def places(self, path: str, name: str) -> list[Place]:
        """Find the symbols with a qualified name in a file. Overloads share one."""
        file = self.file(path)
        if file is None:
            return []
        if not name:
            return [Place(file)]
        symbols = enumerate(file.facts.symbols)
        return [Place(file, number) for number, symbol in symbols if symbol.qualified == name]

    def has_folder(self, path: str) -> bool:
        folder = f"{path.rstrip('/')}/"
        return any(file.startswith(folder) for file in self.snapshot.files)

    def matches(self, place: Place, wanted: Prints, former: str = "") -> bool:
        """Return whether code has one of these fingerprints. Unchanged text needs no parser."""
        if place.number is None:
            plain = fingerprints.blob_print(place.file.blob)
        else:
            plain = fingerprints.text_print(
                place.file.source[place.symbol.start : place.symbol.end]
            )
        return plain in wanted or not wanted.isdisjoint(self.prints(place, former))

    def prints(self, place: Place, former: str = "") -> Prints:
        """Compute the fingerprints of a file or a symbol. A file that is not read has none.

        `former` is the qualified name that a symbol once had.
        """
        file = place.file
        if not file.blob:
            return frozenset()

        def compute() -> Iterator[Prints]:
            document = document_of(self.reader, file)
            if place.number is None:
                parsed = document if file.language and not file.facts.crashed else None
                yield fingerprints.file_prints(file.path, file.blob, file.source, parsed)
            else:
                yield fingerprints.symbol_prints(document.version(place.number), _last_part(former))

        prints = self._cached_prints(compute, file.blob, file.path, place.number, former)
        return frozenset().union(*prints)

    def prints_at(self, commit: str, path: str, name: str, former: str = "") -> list[Prints]:
        """Compute the fingerprints of each symbol that had this name at a commit."""
        return self.prints_of(self.blob_at(commit, path), path, name, former)

    def prints_of(self, blob: str, path: str, name: str, former: str = "") -> list[Prints]:
        """Compute the fingerprints of each symbol that has this name in a blob."""

        def compute() -> Iterator[Prints]:
            if name:
                for version in self.versions(blob, path, name):
                    yield fingerprints.symbol_prints(version, _last_part(former))
            else:
                source = self.read_blob(blob) or b""
                yield fingerprints.file_prints(path, blob, source, self._document(path, source))

        # What a partial clone lacks today it may have tomorrow, so that is not kept.
        if not blob or not self.repository.objects.describe(blob):
            return []
        return self._cached_prints(compute, blob, path, name, former)

    def _cached_prints(self, compute: Callable[[], Iterator[Prints]], *key: object) -> list[Prints]:
        facts = self.workspace.facts
        key = (fingerprints.CODE_SCHEMES, *key)
        lists = _PRINTS.get(facts, *key)
        if lists is None:
            try:
                lists = [sorted(prints) for prints in compute()]
            except ParseCrash as error:
                self.note_failure("parsing anchored code", error)
                return []
            if not self.has_failed:
                _PRINTS.put(facts, *key, value=lists)
        return [frozenset(prints) for prints in lists]

    def blob_at(self, commit: str, path: str) -> str:
        """Return the id of a file's blob in a commit, or "" if there is none."""
        if not commit:
            return ""
        return self._object_id(f"{commit}:{path}", "blob")

    def _object_id(self, name: str, kind: str) -> str:
        description = self.repository.objects.describe(name)
        if description and description.kind == kind:
            return description.oid
        return ""

    def versions(self, blob: str, path: str, name: str) -> list[Version]:
        """Find the symbols with a qualified name in a blob."""
        source = self.read_blob(blob) or b""
        if _last_part(name).encode() not in source:  # then it need not be parsed
            return []
        document = self._document(path, source)
        if document is None:
            return []
        return [version for version in document.versions() if version.symbol.qualified == name]

    def texts_at(self, commit: str, path: str, name: str) -> list[bytes]:
        """Read the text of a file at a commit, or of each symbol that had this name."""
        blob = self.blob_at(commit, path)
        if not blob:
            return []
        if not name:
            return [self.read_blob(blob) or b""]
        return [version.text for version in self.versions(blob, path, name)]

    def _document(self, path: str, source: bytes) -> Document | None:
        language = language_of(path, source)
        if not source or not language:
            return None
        try:
            # A walk reads one version of a file after another, and they share most of it.
            self._last_document = self.reader.read(language, source, self._last_document)
        except ParseCrash as error:
            self.note_failure(f"parsing a version of {path}", error)
            return None
        return self._last_document

    def known_commit(self, commit: str) -> str:
        """Return a commit's full hash, or "" if a rebase or a shallow clone has left it out."""
        if not commit:
            return ""
        return self._object_id(commit, "commit")

    def commits_since(self, commit: str) -> frozenset[str] | None:
        """Return the snapshot's commits that came after this one. None if that is unknown."""
        if commit not in self._commits_since:
            self._commits_since[commit] = None
            try:
                if oid := self.known_commit(commit):
                    later = list_commits(self.repository, self.snapshot.commit, f"^{oid}")
                    self._commits_since[commit] = frozenset(later)
            except GitFailed as error:
                self.note_failure("reading history", error)
        return self._commits_since[commit]

    def changes_to(self, path: str, *options: str) -> list[str]:
        """List the commits that changed a path, newest first. `options` are for git."""
        try:
            return list_commits(self.repository, *options, self.snapshot.commit, paths=[path])
        except GitFailed as error:
            self.note_failure("reading history", error)
            return []


def _last_part(qualified: str) -> str:
    if not qualified:
        return ""
    return name_parts(qualified)[-1]
