"""A snapshot's files as the call graph reads them, each parsed when it is first needed."""

from collections.abc import Collection, Iterable, Mapping

from callgraph.languages import LANGUAGES, language_of
from callgraph.store import StoredFile
from gitmem.git.snapshot import Snapshot
from gitmem.index.differences import Difference
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.skips import NOT_IN_CLONE, skipped_by_path
from gitmem.progress import Progress
from gitmem.workspace import Workspace

# The versions of files that are known by their path alone.
SKIPPED = "skipped"
AWAITED = "awaited"
# The version of a file whose calls are unknown, because its grammar or its extractor failed.
UNREAD = "unread"
# The calls of so many files are worked out at once. For more, nobody waits who need not.
FEW_FILES = 150


def has_calls(path: str) -> bool:
    """Tell whether a file's name is that of a language whose calls are followed."""
    language = language_of(path)
    return language is not None and bool(LANGUAGES[language].calls)


class SnapshotFiles:
    """A snapshot as the resolver reads it. A blob is parsed only if the facts lack its program."""

    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot,
        stored: Mapping[str, str] = {},
        since: Difference | None = None,
    ) -> None:
        """The `stored` versions stand for the files that have not changed `since`."""
        self._workspace = workspace
        self._snapshot = snapshot
        since = since or Difference(snapshot, None)
        self._part = since.snapshot
        # Each file's blob, or else SKIPPED, AWAITED or UNREAD.
        self.versions: dict[str, str] = {}
        if since.paths is not None:
            self.versions.update(stored)
            for path in since.paths:
                self.versions.pop(path, None)
        present = since.present(self._part.files)
        skipped = skipped_by_path(self._part, present)
        for path in present:
            if path in skipped:
                self.versions[path] = SKIPPED
            else:
                self.versions[path] = self._part.files[path].blob
        # The language of each file that has been read, or "" if it has no program.
        self._languages: dict[str, str] = {}
        self.awaited: dict[str, str] = {}
        self.failed: set[str] = set()
        # No file changed between being listed and being read.
        self.is_exact = True

    def unparsed(self, paths: Iterable[str]) -> list[str]:
        """List those of these files that may have calls, and have no stored program."""
        return [
            path
            for path in paths
            if self.may_have_calls(path)
            and not self._workspace.facts.has_program(self.versions[path], self._language(path))
        ]

    def _holding(self, paths: Collection[str]) -> Snapshot:
        """Return a snapshot that has these files, without listing the whole tree."""
        if all(path in self._part.files for path in paths):
            return self._part
        return self._snapshot.among(paths)

    def _language(self, path: str) -> str:
        return self._languages.get(path) or language_of(path) or ""

    def parse(self, paths: Iterable[str], progress: Progress) -> None:
        """Make and store the programs that these files lack."""
        wanted = self.unparsed(paths)
        if not wanted:
            return
        outlined = outline_files(
            self._holding(wanted),
            self._workspace.facts,
            wanted,
            parsers=self._workspace.parsers,
            patterns=self._workspace.settings.redact_patterns,
            with_programs=True,
            with_keys=True,  # a test with a sample key has calls too
        )
        for file in progress.track("files", outlined, len(wanted)):
            self._note_parsed(file)

    def _note_parsed(self, file: Outlined) -> None:
        path = file.path
        self._languages[path] = "" if file.skipped else file.language
        if file.blob != self.versions[path]:
            self.is_exact = False
        self.versions[path] = file.blob
        if file.skipped == NOT_IN_CLONE:
            self.awaited[path] = file.blob
            self.versions[path] = AWAITED
        elif self.may_have_calls(path) and (file.failed or file.facts.crashed):
            self.versions[path] = UNREAD
            if file.failed:
                self.failed.add(path)

    def may_have_calls(self, path: str) -> bool:
        """Tell by its name, and by what was learnt if it has been parsed."""
        if self.versions[path] in (SKIPPED, AWAITED, UNREAD) or self._languages.get(path) == "":
            return False
        if language := self._language(path):
            return bool(LANGUAGES[language].calls)
        return "." not in path.rpartition("/")[2]  # a script, perhaps

    def packed(self, path: str) -> bytes | None:
        """Return a file's program, parsing the file if need be, or None if it has none."""
        if not self.may_have_calls(path):
            return None
        program = self._stored_program(path)
        if program is not None:
            return program
        self.parse([path], Progress())
        if not self.may_have_calls(path):
            return None
        return self._stored_program(path)

    def _stored_program(self, path: str) -> bytes | None:
        return self._workspace.facts.program(self.versions[path], self._language(path))

    def packed_before(self, file: StoredFile) -> bytes | None:
        """Return the program of the version that the stored graph has."""
        if not file.language:
            return None
        return self._workspace.facts.program(file.version, file.language)

    def text(self, path: str) -> str:
        if self.versions[path] == SKIPPED:
            return ""
        return self._holding([path]).text(path)
