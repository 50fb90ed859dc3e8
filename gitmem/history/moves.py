"""Find where a symbol came from, when its own file did not hold it before."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from callgraph.document import Document, Version
from callgraph.languages import are_related, language_of
from callgraph.match import closest, earlier_self, extracted_from, is_twin, vanished, words
from callgraph.parser import ParseCrash
from gitmem.git.commits import FileChange
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history.renames import distinct_lines, file_stem, former_file, nearness
from gitmem.history.steps import Occurrence
from gitmem.log import log_failure, tolerate

_MAX_FILES_PARSED = 8
_MIN_SHARED_WORDS = 0.4
_MIN_COPIED_TOKENS = 20
_MAX_CLUE_LENGTH = 200
_RARE_WORDS = 8
# What a shared path adds to a match, at most. It only decides between near equals.
_NEARNESS_WORTH = 0.05


class _OldFile(NamedTuple):
    """A file as it was before the commit, and after it if it lives on."""

    path: str
    before: Document
    after: Document | None = None


class _Loss(NamedTuple):
    """A file that lost text like the symbol's."""

    likeness: float
    change: FileChange
    # What became of it, even if under another path.
    new_blob: str


class MoveSearch:
    """Searches the files that one commit changed. `read` gives a blob's text by its id."""

    def __init__(
        self,
        new: Version,
        path: str,
        changes: list[FileChange],
        read: Callable[[str], bytes | None],
    ) -> None:
        self._new = new
        self._path = path
        self._read = read
        # The change to the symbol's own file, and those to all files in related languages.
        self._own: FileChange | None = None
        self._changes: list[FileChange] = []
        # The other added files, by name. A deleted file of that name was moved there.
        self._added: dict[str, FileChange] = {}
        for change in changes:
            if change.path == path:
                self._own = change
            if are_related(language_of(change.path) or "", new.document.language):
                self._changes.append(change)
                if not change.old_blob and change.path != path:
                    self._added[file_stem(change.path)] = change
        self._shrunken: list[_OldFile] | None = None
        # Whether a file that may have held the symbol crashed its grammar.
        self.has_crashed = False

    @property
    def in_new_file(self) -> bool:
        return self._own is not None and not self._own.old_blob

    def predecessor(self) -> Occurrence | None:
        """Find the symbol as it was before the commit, in another file or under another name."""
        with_file = self._find_in_former_file()
        if with_file and file_stem(with_file.path) == file_stem(self._path):
            return with_file
        alone = self._find_among_vanished()
        if alone and with_file and is_twin(alone.version, with_file.version):
            # A copy of the tree, deleted in the same commit, looks like a rename but is further.
            return max(with_file, alone, key=lambda old: nearness(old.path, self._path))
        return with_file or alone

    def donor(self) -> Occurrence | None:
        """Find a symbol that lives on, but gave up the code that this one starts with."""
        files = sorted(self._shrunken_files(), key=lambda file: -nearness(file.path, self._path))
        if self._own and (before := self._parse(self._path, self._own.old_blob)):
            files.insert(0, _OldFile(self._path, before, self._new.document))
        for file in files:
            if old := extracted_from(self._new, file.before, file.after):
                return Occurrence.of(file.path, old)
        return None

    def _find_in_former_file(self) -> Occurrence | None:
        former = former_file(self._changes, self._path, self._new.document.source, self._read)
        if former is None:
            return None
        document = self._parse(former.path, former.old_blob)
        if document and (old := earlier_self(self._new, document)):
            return Occurrence.of(former.path, old, file_moved=True)
        return None

    def _find_among_vanished(self) -> Occurrence | None:
        """Find the closest of the symbols that left any other file."""
        best = None
        best_score = 0.0
        for file in self._shrunken_files():
            match = closest(self._new, vanished(file.before, file.after), same_file=False)
            if match is None:
                continue
            score = match.score + _NEARNESS_WORTH * nearness(file.path, self._path)
            if best is None or score > best_score:
                best = Occurrence.of(file.path, match.version)
                best_score = score
        return best

    def _shrunken_files(self) -> list[_OldFile]:
        """Parse the files that lost the most text like this symbol's."""
        if self._shrunken is None:
            losses = sorted(self._losses(), key=lambda loss: -loss.likeness)
            files = []
            for loss in losses[:_MAX_FILES_PARSED]:
                path = loss.change.path
                if before := self._parse(path, loss.change.old_blob):
                    after = self._parse(path, loss.new_blob, like=before)
                    files.append(_OldFile(path, before, after))
            self._shrunken = files
        return self._shrunken

    def _losses(self) -> Iterator[_Loss]:
        name = self._new.symbol.name.encode()
        own_words = words(self._new.text)
        rare_words = sorted(own_words, key=_by_length)[-_RARE_WORDS:]
        for change in self._changes:
            if change.path == self._path:
                continue
            old = self._read(change.old_blob)
            if not old:
                continue
            # A cheap test first: it held the name, or half of the longest words.
            if name not in old and 2 * sum(word in old for word in rare_words) < len(rare_words):
                continue
            new_blob = change.new_blob
            if not new_blob and (moved := self._added.get(file_stem(change.path))):
                new_blob = moved.new_blob
            lost = b"\n".join(distinct_lines(old) - distinct_lines(self._read(new_blob) or b""))
            share = len(own_words & words(lost)) / max(len(own_words), 1)
            if name in lost:
                yield _Loss(share + 0.5, change, new_blob)
            elif share >= _MIN_SHARED_WORDS:
                yield _Loss(share, change, new_blob)

    def _parse(self, path: str, blob: str, like: Document | None = None) -> Document | None:
        source = self._read(blob)
        if source is None:
            return None
        own = self._new.document
        try:
            return own.reader.read(language_of(path, source) or own.language, source, like or own)
        except ParseCrash as crash:
            log_failure(f"looking for moved code in {path}", crash)
            self.has_crashed = True
            return None


def copied_from(repository: Repository, parent: str, new: Version) -> Occurrence | None:
    """Find a twin of the same name that the parent commit already held somewhere.

    Files are often split in two commits: one copies the code, and a later one deletes it.
    """
    if len(new.body_tokens) < _MIN_COPIED_TOKENS:
        return None
    paths = list(Snapshot(repository, parent).grep(_clues_to(new), require_all=True))
    for path in paths[:_MAX_FILES_PARSED]:
        source = repository.objects.text(f"{parent}:{path}")
        if not source or language_of(path, source) != new.document.language:
            continue
        with tolerate(f"looking for copied code in {path}", ParseCrash):
            for old in new.document.reread(source).versions():
                if old.symbol.name == new.symbol.name and is_twin(new, old):
                    return Occurrence.of(path, old)
    return None


def _clues_to(version: Version) -> list[str]:
    """Return what any copy of a symbol must hold: its name, and its longest line of code."""
    clues = [version.symbol.name]
    code = distinct_lines(version.text) - distinct_lines(version.symbol.doc.encode())
    if lines := [line for line in code if len(line) < _MAX_CLUE_LENGTH]:
        clues.append(max(lines, key=_by_length).decode())
    return clues


def _by_length(text: bytes) -> tuple[int, bytes]:
    return len(text), text
