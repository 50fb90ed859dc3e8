"""Search history for a symbol that no longer exists, and for what took its place."""

import contextlib
from collections.abc import Callable

from callgraph.document import Reader, Version
from callgraph.languages import language_of
from callgraph.match import namesake
from callgraph.parser import ParseCrash
from callgraph.text import to_utf8
from gitmem.git.commits import FileChange, changed_files
from gitmem.git.log import Pickaxe
from gitmem.git.process import encode
from gitmem.git.snapshot import Snapshot
from gitmem.git.spelling import spellings
from gitmem.history.changes import UNCOMMITTED, Change
from gitmem.history.keys import key_format
from gitmem.history.line_credit import with_trails
from gitmem.history.lineage import Tracer
from gitmem.history.moves import MoveSearch
from gitmem.history.steps import Occurrence, find_occurrence
from gitmem.history.story import Story
from gitmem.history.symbol_story import story_of_version
from gitmem.history.target import Question, is_named, name_parts
from gitmem.history.uncommitted import blob_reader
from gitmem.index.skips import skipped_by_path
from gitmem.log import log_failure


class DeletedSymbols:
    """Looks for the last change that removed a symbol of some name."""

    def __init__(self, snapshot: Snapshot, reader: Reader, question: Question) -> None:
        self._snapshot = snapshot
        self._reader = reader
        self._name = question.name or ""
        self._word = name_parts(self._name)[-1]
        # Empty if any file may have held it.
        self._paths: list[str] = []
        if question.path:
            self._paths = spellings(question.path)
        self._read = blob_reader(snapshot)
        self.searched_everything = False
        # The files of which some version mentions the name, and crashed its grammar.
        self.unread: set[str] = set()

    def search(self, tracer: Tracer, seconds: float) -> Story | None:
        """Return the symbol's story up to its removal, if that is found in time."""
        snapshot = self._snapshot
        changes = snapshot.uncommitted_changes()
        if story := self._trace_removal(tracer, UNCOMMITTED, snapshot.commit, changes):
            return story
        word = self._word
        if any(map(self._is_recoded, self._paths)):
            word = ""  # then look at every commit to the file
        pickaxe = Pickaxe(snapshot.repository, snapshot.commit, word, self._paths, seconds)
        with contextlib.closing(pickaxe):
            for commit in pickaxe:
                if story := self._search_commit(tracer, commit):
                    return story
            self.searched_everything = pickaxe.finished
        return None

    def _language_of(self, path: str) -> str:
        """Tell how to parse a file. Keys count only in one that was asked for."""
        if self._paths and (grammar := key_format(path)):
            return grammar
        return language_of(path) or ""

    def _is_recoded(self, path: str) -> bool:
        """Tell whether the name may stand in an encoding that git is not told to look for."""
        data = self._snapshot.read(path) or b""
        return not self._word.isascii() and to_utf8(data) != data

    def _search_commit(self, tracer: Tracer, commit: str) -> Story | None:
        repository = self._snapshot.repository
        parents = repository.objects.commit(commit).parents
        if not parents:
            return None
        first_parent, *other_parents = parents
        changes = changed_files(repository, first_parent, commit) or []
        # A merge is to blame only if all of its sides still had the symbol.
        for parent in other_parents:
            changes = [change for change in changes if self._removes_from(parent, change)]
        return self._trace_removal(tracer, commit, first_parent, changes)

    def _trace_removal(
        self, tracer: Tracer, commit: str, parent: str, changes: list[FileChange]
    ) -> Story | None:
        """Return the symbol's story if one of these changes removed it."""
        for change in changes:
            path = change.path
            if (self._paths and path not in self._paths) or not self._language_of(path):
                continue
            version = self._removed_by(change)
            if version is None:
                continue
            story = story_of_version(path, version, tracer.trace(parent, path, version))
            trails = tracer.trails(parent, path, story.numbers)
            story = with_trails(self._snapshot.repository, story, trails)
            new_target = None
            if new := successor(version, path, changes, self._read):
                new_target = f"{new.path}:{new.version.symbol.qualified}"
            return story._replace(
                uncommitted=commit == UNCOMMITTED,
                deletion=Change(commit, path, version.symbol.qualified, ["body"], detail="deleted"),
                successor=new_target,
            )
        return None

    def _removes_from(self, parent: str, change: FileChange) -> bool:
        """Tell whether this parent's version of a changed file had the symbol that is gone."""
        blob = self._snapshot.repository.objects.describe(f"{parent}:{change.path}")
        if blob is None:
            return False
        return self._removed_by(change._replace(old_blob=blob.oid)) is not None

    def _removed_by(self, change: FileChange) -> Version | None:
        """Return the last version of the symbol, if this change removed it."""
        old = self._read(change.old_blob) or b""
        is_mentioned = any(encode(form) in old for form in spellings(self._word))
        if not is_mentioned or skipped_by_path(self._snapshot, [change.path]):
            return None
        try:
            before = self._reader.read(self._language_of(change.path), old)
            after = before.reread(self._read(change.new_blob) or b"")
            for version in before.versions():
                has_the_name = is_named(version.symbol, change.path, self._name)
                if has_the_name and not namesake(version, after):
                    return version
        except ParseCrash as crash:
            log_failure(f"looking for a deleted symbol in {change.path}", crash)
            self.unread.add(change.path)
        return None


def successor(
    version: Version, path: str, changes: list[FileChange], read: Callable[[str], bytes | None]
) -> Occurrence | None:
    """Find what a symbol was renamed or moved to: its predecessor, with the commit reversed."""
    new_blobs = {change.path: change.new_blob for change in changes}
    if renamed := find_occurrence(read(new_blobs[path]), path, version):
        return renamed
    backwards = [
        change._replace(old_blob=change.new_blob, new_blob=change.old_blob) for change in changes
    ]
    return MoveSearch(version, path, backwards, read).predecessor()
