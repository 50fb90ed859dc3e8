"""The call graph of files that are held in memory, for use without git."""

import hashlib
from collections.abc import Collection, Mapping

from callgraph.languages import language_of
from callgraph.lazy.words import Text
from callgraph.links import Links
from callgraph.parser import Job, ParseCrash, ParserPool
from callgraph.store import Store, StoredFile
from callgraph.text import source_text
from callgraph.update import update


class Sources:
    """Keeps a graph in step with a set of files, parsing and resolving only what changed."""

    def __init__(self, parsers: ParserPool) -> None:
        self.store = Store()
        self.versions: dict[str, str] = {}
        self._parsers = parsers
        self._texts: dict[str, bytes] = {}
        self._programs: dict[str, bytes] = {}

    def close(self) -> None:
        self.store.close()

    def update(self, files: Mapping[str, bytes]) -> list[str]:
        """Take the new state of all files. Returns the paths that were resolved."""
        self._texts = {}
        self.versions = {}
        jobs = []
        for path, data in files.items():
            text = source_text(data) or b""
            language = language_of(path, text)
            version = f"{language} {hashlib.sha256(text).hexdigest()}"
            self._texts[path] = text
            self.versions[path] = version
            if version not in self._programs:
                jobs.append(Job(version, language, text))
        for version, outline in self._parsers.outline_all(jobs, with_programs=True):
            if outline.failure or outline.crashed:
                raise ParseCrash(f"the calls of {version} could not be read", outline.failure)
            self._programs[version] = outline.program
        resolved = update(self.store, self)
        self._programs = {version: self._programs[version] for version in self.versions.values()}
        return resolved

    def links(self) -> Links:
        return Links(self.store)

    # What `update.Files` asks for

    def packed(self, path: str) -> bytes | None:
        return self._programs[self.versions[path]]

    def packed_before(self, file: StoredFile) -> bytes | None:
        return self._programs.get(file.version)

    def text(self, path: str) -> str:
        return self._texts[path].decode()

    # What `lazy.partial.Files` asks for besides

    def texts(self) -> dict[str, Text]:
        return {
            path: Text(language, text)
            for path, text in self._texts.items()
            if (language := language_of(path, text)) and self.packed(path)
        }

    def count_name(self) -> None:
        """Do nothing, since there is no limit."""

    def prepare(self, paths: Collection[str]) -> None:
        """Do nothing, since `update` has parsed them all."""
