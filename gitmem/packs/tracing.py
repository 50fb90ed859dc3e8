"""Trace every symbol and line of a file. The walks share what they ask of git and of the parser.

Run as a module, it is a worker that serves one parent and ends when its input closes.
"""

import contextlib
import gc
import hashlib
import marshal
import signal
import sys
from collections import OrderedDict
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

from callgraph.document import Document, Reader, Version
from callgraph.parser import Outline, ParseCrash, Parser
from callgraph.pipes import receive, send
from callgraph.text import split_lines
from gitmem.git.objects import GitObject, Objects
from gitmem.git.process import Git
from gitmem.git.scratch_repo import open_scratch
from gitmem.history.alignment import has_tokens
from gitmem.history.changes import Lineage
from gitmem.history.lineage import build_lineage
from gitmem.history.lines.trail import Trail
from gitmem.history.lines.walk import LineWalk
from gitmem.history.packed import encode_excerpts
from gitmem.history.reader import HistoryReader
from gitmem.history.steps import Occurrence, identity
from gitmem.history.walk import Walk
from gitmem.packs import validation
from gitmem.store.facts import blob_facts_from

_KEPT_BYTES = 200_000_000
_KEPT_OUTLINES = 2000
_KEPT_DOCUMENTS = 1000


class Job(NamedTuple):
    """A file to trace."""

    path: str
    # The last commit that changed it.
    commit: str
    language: str
    # As the parses part holds them.
    facts: bytes
    # The commit that the pack is for.
    tip: str


class TracedFile(NamedTuple):
    # By the identity of the symbol. None where the clone cannot tell its whole history.
    lineages: dict[str, Lineage | None]
    # By the line's index, for the lines whose whole history is known.
    trails: dict[int, Trail]


class _CachingObjects(Objects):
    """Keeps the objects that were last read, and notices when one is missing from the clone."""

    def __init__(self, git: Git) -> None:
        super().__init__(git)
        self._answers: OrderedDict[tuple[str, str], GitObject | None] = OrderedDict()
        self._held_bytes = 0
        self._is_listed = cache(self._is_in_a_tree)
        # Something was asked for that a whole clone would have had.
        self.lacked = False

    def _is_in_a_tree(self, name: str) -> bool:
        return bool(self._git.run("rev-parse", "-q", "--verify", name, accept=(0, 1, 128)))

    def _ask(self, mode: str, name: str) -> GitObject | None:
        key = mode, name
        if key in self._answers:
            self._answers.move_to_end(key)
        else:
            self._keep(key, super()._ask(mode, name))
        answer = self._answers[key]
        if answer is None and (":" not in name or self._is_listed(name)):
            self.lacked = True
        return answer

    def _keep(self, key: tuple[str, str], answer: GitObject | None) -> None:
        self._answers[key] = answer
        if answer:
            self._held_bytes += len(answer.data)
        while self._held_bytes > _KEPT_BYTES and len(self._answers) > 1:
            _, oldest = self._answers.popitem(last=False)
            if oldest:
                self._held_bytes -= len(oldest.data)


class _CachingParser(Parser):
    """Keeps the latest outlines, by their source."""

    def __init__(self) -> None:
        super().__init__()
        self._outlines: dict[tuple[str, bytes], Outline] = {}

    def outline(
        self,
        language: str,
        source: bytes,
        *,
        in_series: bool = False,
        with_program: bool = False,
        once: bool = False,
    ) -> Outline:
        key = language, hashlib.sha256(source).digest()
        if key not in self._outlines:
            if len(self._outlines) >= _KEPT_OUTLINES:
                oldest = next(iter(self._outlines))
                del self._outlines[oldest]
            self._outlines[key] = super().outline(language, source, in_series=in_series)
        return self._outlines[key]


class _CachingReader(Reader):
    """Keeps documents, since the symbols of a file mostly ask for the same versions of it."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser)
        self._read = lru_cache(maxsize=_KEPT_DOCUMENTS)(super().read)

    def read(self, language: str, source: bytes, like: Document | None = None) -> Document:
        return self._read(language, source, like)


class FileTracer:
    def __init__(self, folder: str, ignored: Collection[str]) -> None:
        self._repository = open_scratch(folder)
        self._objects = self._repository.objects = _CachingObjects(self._repository.git)
        self._parser = _CachingParser()
        self._ignored = frozenset(ignored)

    def close(self) -> None:
        self._parser.close()
        self._repository.close()

    def trace(self, job: Job) -> TracedFile:
        facts = blob_facts_from(validation.parse(job.facts))
        source = self._objects.text(f"{job.commit}:{job.path}") or b""
        reader = _CachingReader(self._parser)
        file = Document(reader, job.language, source, facts.symbols, has_errors=facts.has_errors)
        lineages: dict[str, Lineage | None] = {}
        with contextlib.closing(HistoryReader(self._repository)) as history:
            for version in file.versions():
                name = identity(version)
                lineage = self._walk(history, job, version)
                # Two copies of one symbol share an identity, but each has a history of its own.
                if name in lineages and lineages[name] != lineage:
                    lineage = None
                lineages[name] = lineage
            return TracedFile(lineages, self._follow_lines(history, job, source))

    def _follow_lines(self, history: HistoryReader, job: Job, source: bytes) -> dict[int, Trail]:
        self._objects.lacked = False
        walk = LineWalk(history, job.tip, self._ignored, lambda *_: {})
        lines = split_lines(source.decode())
        walk.start(job.commit, job.path, [at for at, line in enumerate(lines) if has_tokens(line)])
        while walk.advance():
            pass
        if self._objects.lacked or walk.is_provisional:
            return {}
        return {index: trail for index, trail in walk.trails.items() if not trail.gap}

    def _walk(self, history: HistoryReader, job: Job, version: Version) -> Lineage | None:
        self._objects.lacked = False
        walk = Walk(history, self._ignored, lambda *_: None)
        try:
            first = walk.start(job.commit, Occurrence.of(job.path, version))
            while walk.advance():
                pass
        except ParseCrash:  # each clone traces this symbol itself, and tells of the failure
            return None
        lineage = build_lineage(first, walk.gaps)
        if lineage.gaps or self._objects.lacked:
            return None
        return encode_excerpts(lineage, self._objects)


def serve() -> None:
    """Read the folder and the ignored commits from stdin, and then answer one `Job` at a time."""
    gc.set_threshold(200_000, 50, 50)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests = sys.stdin.buffer
    folder, ignored = marshal.loads(receive(requests) or b"")
    with contextlib.closing(FileTracer(folder, ignored)) as tracer:
        while (request := receive(requests)) is not None:
            traced = tracer.trace(Job._make(marshal.loads(request)))
            send(sys.stdout.buffer, validation.dump([traced.lineages, list(traced.trails.items())]))


if __name__ == "__main__":
    serve()
