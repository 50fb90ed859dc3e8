"""Parse in worker processes, so that a grammar that crashes or hangs costs only that file."""

import contextlib
import marshal
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, Generic, NamedTuple, Self, TypeVar, cast

from callgraph.pipes import receive, send, widen
from callgraph.symbols import KnownSymbols, Shape, Symbol

Key = TypeVar("Key")
_MAX_WORKERS = 8  # beyond this the one process that stores the results is the bottleneck
_QUEUED_JOBS_PER_WORKER = 8
# A second try tells a bad input from a worker that was killed for another reason.
_TRIES = 2


class ParseCrash(Exception):
    """The grammar crashed or hung on this input, or the worker raised an exception."""

    def __init__(self, message: str, worker_traceback: str = "") -> None:
        super().__init__(message)
        self.worker_traceback = worker_traceback
        if worker_traceback:
            self.add_note(worker_traceback)


class WorkerError(Exception):
    """No worker can run, whatever the input."""


class Outline(NamedTuple):
    """What parsing one file yields."""

    symbols: list[Symbol]
    has_errors: bool
    # From `Program.to_bytes`, if it was asked for and the language has calls.
    program: bytes = b""
    # The traceback of an exception that cost it its program, or if it `crashed`, its symbols too.
    failure: str = ""
    # Nothing is known of it. With no `failure`, the grammar itself crashed or hung.
    crashed: bool = False
    # The offset of each symbol's name.
    name_starts: Sequence[int] = ()


class Job(NamedTuple, Generic[Key]):
    """A file to parse. With no language it passes through, and has no symbols."""

    key: Key
    language: str | None
    source: bytes
    # With these, only its program is made, and its outline has no symbols.
    known: KnownSymbols | None = None


_EMPTY_OUTLINE = Outline([], has_errors=False)


class Parser:
    """Runs one worker, started on first use and again after each crash. It serves one thread."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ready = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> subprocess.Popen[bytes]:
        """Start the worker now, so that it loads while the caller does something else."""
        if self._process is None:
            self._is_ready = False
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "callgraph.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            widen(self._process.stdin)
        return self._process

    def outline(
        self,
        language: str,
        source: bytes,
        *,
        in_series: bool = False,
        with_program: bool = False,
        once: bool = False,
    ) -> Outline:
        """Find a file's symbols.

        With `in_series`, the last source was probably another version of this one. One that is
        read just `once` costs less, but must be parsed again for its shapes.
        """
        reply = self._ask("outline", language, source, in_series, with_program, once)
        rows, has_errors, program, failure, name_starts = reply
        symbols = [Symbol._make(row) for row in rows]
        return Outline(symbols, has_errors, program, failure, name_starts=name_starts)

    def program(self, language: str, source: bytes, known: KnownSymbols) -> Outline:
        """Make only the program of a file, without finding its symbols again."""
        rows = list(map(tuple, known.symbols))
        program, failure = self._ask("program", language, source, rows, known.name_starts)
        return Outline([], has_errors=False, program=program, failure=failure)

    def shapes(self, language: str, source: bytes, indexes: list[int]) -> list[Shape]:
        """Compute the shapes of the symbols at these indexes of the file's outline."""
        rows = self._ask("shapes", language, source, indexes)
        return [Shape._make(row) for row in rows]

    def close(self) -> None:
        process = self._process
        if process is None:
            return
        self._process = None
        with contextlib.suppress(OSError), process:  # a dead worker's pipes are broken
            cast(IO[bytes], process.stdout).close()
            if not self._is_ready:
                process.kill()

    def _ask(self, command: str, language: str, *arguments: object) -> Any:
        """Run one of the worker's commands, and return its answer."""
        request = marshal.dumps((command, language, *arguments))  # type: ignore[arg-type]
        for _ in range(_TRIES):
            reply = self._exchange(request)
            if reply is None:
                self.close()
                continue
            answer = marshal.loads(reply)
            if isinstance(answer, str):  # a traceback
                cause = answer.strip().splitlines()[-1]
                raise ParseCrash(f"parsing {language} failed: {cause}", answer)
            return answer
        raise ParseCrash(f"the {language} grammar crashed")

    def _exchange(self, request: bytes) -> bytes | None:
        """Send a request and wait for the reply. Returns None if the worker has died."""
        process = self.start()
        requests = cast(IO[bytes], process.stdin)
        replies = cast(IO[bytes], process.stdout)
        if not self._is_ready and receive(replies) is None:
            self.close()
            raise WorkerError(
                f"the parser does not start; `{sys.executable} -m callgraph.worker` shows why"
            )
        self._is_ready = True
        try:
            send(requests, request)
            return receive(replies)
        except OSError:
            return None


class ParserPool:
    """Shares workers among all the parsing of one request. Any thread may use it.

    It costs nothing until it is first used, and starts a further worker only when all are busy.
    """

    def __init__(self) -> None:
        # How many files are parsed at once. Work in the background lowers it.
        self.workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        self._lock = threading.Lock()
        # Each idle parser with the thread that used it last, the most recently used at the end.
        self._idle: dict[Parser, int] = {}
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Have a worker ready, so that it loads while the caller does something else."""
        with self._lease() as parser:
            parser.start()

    def outline(
        self,
        language: str,
        source: bytes,
        *,
        in_series: bool = False,
        with_program: bool = False,
        once: bool = False,
    ) -> Outline:
        """Find a file's symbols, as `Parser.outline` does."""
        with self._lease() as parser:
            return parser.outline(
                language, source, in_series=in_series, with_program=with_program, once=once
            )

    def shapes(self, language: str, source: bytes, indexes: list[int]) -> list[Shape]:
        """Compute the shapes of some of a file's symbols, as `Parser.shapes` does."""
        with self._lease() as parser:
            return parser.shapes(language, source, indexes)

    def outline_all(
        self,
        jobs: Iterable[Job[Key]],
        *,
        few: bool = False,
        with_programs: bool = False,
    ) -> Iterator[tuple[Key, Outline]]:
        """Parse files on all cores, and yield their outlines in order.

        A crash is reported in the job's outline. With `few` jobs, a second worker would not repay
        its start.
        """
        if not few and self.workers > 1:
            yield from self._outline_on_all_cores(jobs, with_programs)
            return
        for job in jobs:
            yield job.key, self._try_outline(job, with_programs, once=with_programs or not few)

    def end_idle(self) -> None:
        """End the idle workers, to free their memory. Others start if they are needed."""
        with self._lock:
            parsers = list(self._idle)
            self._idle.clear()
        for parser in parsers:
            parser.close()

    def close(self) -> None:
        """End the idle workers now, and each busy one once it has answered."""
        with self._lock:
            self._is_closed = True
        self.end_idle()

    def _try_outline(self, job: Job[Key], with_program: bool, once: bool) -> Outline:
        _, language, source, known = job
        if not language:
            return _EMPTY_OUTLINE
        try:
            if known:
                with self._lease() as parser:
                    return parser.program(language, source, known)
            return self.outline(language, source, with_program=with_program, once=once)
        except ParseCrash as crash:
            return Outline([], has_errors=False, failure=crash.worker_traceback, crashed=True)

    def _outline_on_all_cores(
        self, jobs: Iterable[Job[Key]], with_programs: bool
    ) -> Iterator[tuple[Key, Outline]]:
        from concurrent.futures import Future, ThreadPoolExecutor

        queue: deque[tuple[Key, Future[Outline] | None]] = deque()

        def wait_for_oldest() -> tuple[Key, Outline]:
            key, future = queue.popleft()
            if future is None:
                return key, _EMPTY_OUTLINE
            return key, future.result()

        threads = ThreadPoolExecutor(self.workers)
        try:
            for job in jobs:
                future = None
                if job.language:
                    future = threads.submit(self._try_outline, job, with_programs, once=True)
                queue.append((job.key, future))
                if len(queue) > self.workers * _QUEUED_JOBS_PER_WORKER:
                    yield wait_for_oldest()
            while queue:
                yield wait_for_oldest()
        finally:
            threads.shutdown(cancel_futures=True)

    @contextlib.contextmanager
    def _lease(self) -> Iterator[Parser]:
        """Lend a parser to this thread alone."""
        parser = self._take()
        try:
            yield parser
        except ParseCrash:
            raise
        except BaseException:
            # After an interruption a reply may be on its way, which the next user must not get.
            parser.close()
            raise
        finally:
            self._give_back(parser)

    def _take(self) -> Parser:
        """Take an idle parser, or a new one.

        The one that this thread used last comes first, since its worker still holds those trees.
        """
        thread = threading.get_ident()
        with self._lock:
            if not self._idle:
                return Parser()
            own = [parser for parser, user in self._idle.items() if user == thread]
            parser = (own or list(self._idle))[-1]
            del self._idle[parser]
            return parser

    def _give_back(self, parser: Parser) -> None:
        with self._lock:
            if not self._is_closed:
                self._idle[parser] = threading.get_ident()
                return
        parser.close()
