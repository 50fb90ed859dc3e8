"""A snapshot's files as a lazy call graph reads them, up to a limit."""

import math
import time
from collections.abc import Collection
from functools import cached_property

from callgraph.languages import LANGUAGES, language_of
from callgraph.lazy.words import Text
from callgraph.links import TooWide
from gitmem.git.objects import size_limit
from gitmem.git.snapshot import Snapshot
from gitmem.graph.limits import Limits
from gitmem.index.programs import UNREAD, SnapshotFiles
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_QUIET_SECONDS = 2


class LazyFiles:
    """What `callgraph.lazy.partial.Files` asks for. The programs that it makes are kept."""

    def __init__(
        self, workspace: Workspace, snapshot: Snapshot, limits: Limits, progress: Progress
    ) -> None:
        self._limits = limits
        self.is_limited = True
        self._snapshot = snapshot
        self._progress = progress
        self._files = SnapshotFiles(workspace, snapshot)
        self.versions = self._files.versions
        self.packed = self._files.packed
        self.text = self._files.text
        self._prepared: set[str] = set()
        self._parsed_bytes = 0
        self._names = 0
        self._quiet_until = time.monotonic() + _QUIET_SECONDS
        # The files that were needed, and whose calls could not be read.
        self.unread: list[str] = []

    def texts(self) -> dict[str, Text]:
        if self._texts is None:
            raise TooWide
        return self._texts

    @cached_property
    def _texts(self) -> dict[str, Text] | None:
        paths = [
            path
            for path, version in self.versions.items()
            if version == UNREAD or self._files.may_have_calls(path)
        ]
        if not self._snapshot.live:
            self._snapshot.measure(paths)
        texts = {}
        size = 0
        for path in paths:
            source = self._source(path)
            language = language_of(path, source)
            if language and LANGUAGES[language].calls:
                texts[path] = Text(language, source)
                size += len(source)
            if size > self._limits.searched_bytes:
                return None
        return texts

    def _source(self, path: str) -> bytes:
        """Return a file's text, or none if it is too large to be parsed."""
        source = self._snapshot.skim(path)
        if len(source) >= size_limit(path) and self._snapshot.read(path) is None:
            return b""
        return source

    def parse_at_most(self, share: float) -> None:
        """From now on, parse no more than this share of the limit."""
        most = self._parsed_bytes + self._limits.parsed_bytes * share
        self._limits = self._limits._replace(parsed_bytes=min(most, self._limits.parsed_bytes))

    def count_name(self) -> None:
        self._names += 1
        self._require(self._names <= self._limits.names)

    def prepare(self, paths: Collection[str]) -> None:
        new = [path for path in paths if path not in self._prepared]
        if not new:
            return
        self._require(len(self._prepared) + len(new) <= self._limits.files)
        unparsed = self._files.unparsed(new)
        self._require(len(unparsed) <= self._limits.parsed_files_at_once)
        size = sum(len(self._source(path)) for path in unparsed)
        self._require(self._parsed_bytes + size <= self._limits.parsed_bytes)
        self._parsed_bytes += size
        if unparsed and time.monotonic() > self._quiet_until:  # imports come singly, with no bar
            self._quiet_until = math.inf
            self._progress.say("the call graph is not built yet; parsing the files that this needs")
        self._files.parse(unparsed, self._progress)
        self._prepared.update(new)
        self.unread += [path for path in new if self.versions[path] == UNREAD]
        self.unread.sort()

    def _require(self, is_within_limit: bool) -> None:
        if self.is_limited and not is_within_limit:
            raise TooWide
