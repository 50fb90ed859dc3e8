"""The story of a symbol, whether it is committed, edited since, or deleted."""

import contextlib
from collections.abc import Callable

from callgraph.document import Document, Reader, Version
from callgraph.languages import language_of
from callgraph.match import earlier_self, namesake
from callgraph.parser import ParseCrash
from callgraph.text import split_lines, to_utf8
from gitmem.git.commits import FileChange, changed_files
from gitmem.git.log import Pickaxe
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import Alignment, has_tokens
from gitmem.history.changes import UNCOMMITTED, Change, Credits, Lineage
from gitmem.history.lineage import Tracer
from gitmem.history.moves import MoveSearch
from gitmem.history.steps import Sighting
from gitmem.history.story import Story
from gitmem.history.target import Place, Question, is_named, name_parts
from gitmem.index.skips import skipped_by_path


def living(snapshot: Snapshot, reader: Reader, tracer: Tracer, place: Place) -> Story:
    file = place.file
    document = Document(
        reader, file.language, file.source, file.facts.symbols, has_errors=file.facts.has_errors
    )
    assert place.number is not None
    version = document.version(place.number)
    committed = _as_committed(snapshot, version, file.path)
    lineage = (
        tracer.trace(snapshot.commit, committed.path, committed.version)
        if committed
        else Lineage([], [], [])
    )
    edited = (
        committed is None
        or committed.path != file.path
        or _lines(committed.version) != _lines(version)
    )
    if edited:
        lineage = lineage._replace(credits=_carry_credits(version, committed, lineage))
    story = _story(file.path, version, lineage)
    return story._replace(asked_line=place.line, uncommitted=edited, see_also=place.see_also)


def _lines(version: Version) -> list[str]:
    """Without their endings, which a checkout may have converted."""
    return split_lines(version.text.decode())


def _story(path: str, version: Version, lineage: Lineage) -> Story:
    symbol = version.symbol
    return Story(
        subject={
            "name": symbol.qualified,
            "path": path,
            "start_line": symbol.start_line,
            "end_line": symbol.end_line,
            "kind": symbol.kind,
            "signature": symbol.signature,
            "doc": symbol.doc,
        },
        lines=_lines(version),
        first_line=symbol.first_line,
        lineage=lineage,
        symbol=symbol,
        docs=version.docs,
    )


def _blob_reader(snapshot: Snapshot) -> Callable[[str], bytes | None]:
    on_disk = {entry.blob: path for path, entry in snapshot.edits.items() if entry and entry.blob}

    def read(blob: str) -> bytes | None:
        if blob in on_disk:
            return to_utf8(snapshot.read(on_disk[blob]) or b"")
        return snapshot.repository.objects.text(blob)

    return read


def _as_committed(snapshot: Snapshot, version: Version, path: str) -> Sighting | None:
    """The symbol at the snapshot's commit. Uncommitted edits may have renamed or moved it."""
    if path not in snapshot.edits:
        return Sighting.of(path, version)
    read = _blob_reader(snapshot)
    source = read(snapshot.committed[path].blob) if path in snapshot.committed else None
    with contextlib.suppress(ParseCrash):
        if source is not None and (old := earlier_self(version, version.document.reread(source))):
            return Sighting.of(path, old)
    return MoveSearch(version, path, snapshot.uncommitted_changes(), read).predecessor()


def _carry_credits(version: Version, committed: Sighting | None, lineage: Lineage) -> list[Credits]:
    alignment = Alignment(version.text, committed.version.text if committed else b"")
    credits = []
    for index, line in enumerate(_lines(version)):
        sources = alignment.sources(index)
        older = [(c, s * share) for source, share in sources for c, s in lineage.credits[source]]
        new = 1 - sum(share for _, share in sources) if has_tokens(line) else 0
        credits.append([(UNCOMMITTED, new)] * (new > 0.01) + older)
    return credits


class Graveyard:
    """Looks for the last change that removed a symbol of some name."""

    def __init__(self, snapshot: Snapshot, reader: Reader, question: Question) -> None:
        self._snapshot = snapshot
        self._reader = reader
        self._name = question.name or ""
        self._word = name_parts(self._name)[-1]
        self._paths = [question.path] if question.path else []
        self._read = _blob_reader(snapshot)
        self.searched_everything = False

    def search(self, tracer: Tracer, seconds: float) -> Story | None:
        snapshot, repository = self._snapshot, self._snapshot.repository
        if story := self._story(
            tracer, UNCOMMITTED, snapshot.commit, snapshot.uncommitted_changes()
        ):
            return story
        pickaxe = Pickaxe(repository, snapshot.commit, self._word, self._paths, seconds)
        with contextlib.closing(pickaxe):
            for commit in pickaxe:
                parents = repository.objects.commit(commit).parents
                for parent in parents[:1]:
                    changes = changed_files(repository, parent, commit) or []
                    # A merge is to blame only if all of its sides still had the symbol.
                    for side in parents[1:]:
                        changes = [c for c in changes if self._is_in(f"{side}:{c.path}", c)]
                    if story := self._story(tracer, commit, parent, changes):
                        return story
            self.searched_everything = pickaxe.finished
        return None

    def _story(
        self, tracer: Tracer, commit: str, parent: str, changes: list[FileChange]
    ) -> Story | None:
        for change in changes:
            if (self._paths and change.path not in self._paths) or not language_of(change.path):
                continue
            if version := self._removed_by(change):
                story = _story(change.path, version, tracer.trace(parent, change.path, version))
                if commit == UNCOMMITTED:
                    story = story._replace(uncommitted=True)
                return story._replace(
                    deletion=Change(
                        commit, change.path, version.symbol.qualified, ["body"], detail="deleted"
                    ),
                    successor=self._successor(version, change.path, changes),
                )
        return None

    def _is_in(self, name: str, change: FileChange) -> bool:
        """Whether another version of a changed file had what the change removed."""
        other = self._snapshot.repository.objects.describe(name)
        return (
            other is not None and self._removed_by(change._replace(old_blob=other.oid)) is not None
        )

    def _removed_by(self, change: FileChange) -> Version | None:
        old = self._read(change.old_blob) or b""
        if self._word.encode() not in old or skipped_by_path(self._snapshot, [change.path]):
            return None
        with contextlib.suppress(ParseCrash):
            before = self._reader.read(language_of(change.path) or "", old)
            after = before.reread(self._read(change.new_blob) or b"")
            for version in before.versions():
                if is_named(version.symbol, change.path, self._name) and not namesake(
                    version, after
                ):
                    return version
        return None

    def _successor(self, version: Version, path: str, changes: list[FileChange]) -> str | None:
        """What it was renamed or moved to: its predecessor, were the commit run backwards."""
        backwards = [c._replace(old_blob=c.new_blob, new_blob=c.old_blob) for c in changes]
        remains = self._read(next(change.new_blob for change in changes if change.path == path))
        heir = None
        with contextlib.suppress(ParseCrash):
            heir = earlier_self(version, version.document.reread(remains)) if remains else None
        found = (
            Sighting.of(path, heir)
            if heir
            else MoveSearch(version, path, backwards, self._read).predecessor()
        )
        return f"{found.path}:{found.version.symbol.qualified}" if found else None
