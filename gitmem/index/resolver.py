"""Resolve calls on all cores, for someone who waits for the whole graph.

A helper process is sent paths, and sends back their resolutions. It only reads the stored graph, so
one that outlives a killed parent can do no harm. It ends when its input closes.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from typing import IO, cast

from callgraph.pipes import receive, send, widen
from callgraph.resolution import Resolution
from callgraph.update import Resolver
from gitmem.clone_log import log_to
from gitmem.git.repository import Repository
from gitmem.index import state
from gitmem.index.differences import Difference
from gitmem.index.programs import SnapshotFiles
from gitmem.log import log_failure
from gitmem.store.cache import Cache
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace

# With fewer files than this for each, a helper would not repay its start.
_FILES_FOR_A_HELPER = 200
# Neighbouring files import much the same, so they go to one helper.
_FILES_AT_ONCE = 20
_REQUESTS_AHEAD = 2

Resolutions = Generator[tuple[str, Resolution], None, None]


def resolve_on_all_cores(
    workspace: Workspace, fingerprint: str, paths: Sequence[str], resolver: Resolver
) -> Resolutions:
    """Yield each path with its resolution. `resolver` does what no helper does."""
    count = min(workspace.parsers.workers, len(paths) // _FILES_FOR_A_HELPER)
    done = set()
    if count > 1 and fingerprint:
        workspace.parsers.end_idle()  # all is parsed, and each helper needs much memory
        for path, resolution in _resolve_in_helpers(workspace, fingerprint, paths, count):
            done.add(path)
            yield path, resolution
    for path in paths:
        if path not in done:
            yield path, resolver.resolve(path)


def _resolve_in_helpers(
    workspace: Workspace, fingerprint: str, paths: Sequence[str], count: int
) -> Resolutions:
    waiting = deque(
        paths[start : start + _FILES_AT_ONCE] for start in range(0, len(paths), _FILES_AT_ONCE)
    )
    with contextlib.ExitStack() as stack:
        helpers = [
            stack.enter_context(contextlib.closing(_Helper(workspace, fingerprint)))
            for _ in range(count)
        ]
        # Each has further requests waiting, so that it works while the last reply is stored.
        asked: deque[_Helper] = deque()
        free = helpers * (1 + _REQUESTS_AHEAD)
        while asked or (waiting and free):
            while waiting and free:
                helper = free.pop()
                helper.ask(waiting.popleft())
                asked.append(helper)
            helper = asked.popleft()
            if resolutions := helper.reply():
                free.append(helper)
                yield from resolutions


class _Helper:
    """One helper process. If it dies, it replies with nothing."""

    def __init__(self, workspace: Workspace, fingerprint: str) -> None:
        repository = workspace.repository
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, workspace.cache.home, fingerprint],
            cwd=repository.root,
            env=os.environ | repository.location,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        widen(self._process.stdout)

    def ask(self, paths: Sequence[str]) -> None:
        with contextlib.suppress(OSError):
            send(cast(IO[bytes], self._process.stdin), pickle.dumps(paths))

    def reply(self) -> list[tuple[str, Resolution]]:
        message = receive(cast(IO[bytes], self._process.stdout))
        return pickle.loads(message) if message else []

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:  # a dead helper's pipes are broken
            self._process.stdin.close()  # type: ignore[union-attr]
            self._process.stdout.close()  # type: ignore[union-attr]


def _serve(workspace: Workspace, fingerprint: str) -> None:
    snapshot = workspace.present()
    if state.fingerprint(snapshot) != fingerprint:  # a file was edited since the parent looked
        return
    with open_graph(workspace.cache) as store:
        unchanged = Difference(snapshot, set())
        resolver = Resolver(store, SnapshotFiles(workspace, snapshot, store.versions(), unchanged))
        while request := receive(sys.stdin.buffer):
            resolutions = [(path, resolver.resolve(path)) for path in pickle.loads(request)]
            send(sys.stdout.buffer, pickle.dumps(resolutions))


def main() -> None:
    home, fingerprint = sys.argv[1:]
    gc.set_threshold(200_000, 50, 50)
    repository = Repository()
    log_to(repository)
    try:
        with Workspace(repository, cache=Cache(repository, home)) as workspace:
            _serve(workspace, fingerprint)
    except BrokenPipeError:  # the parent has gone
        pass
    except Exception as error:  # the parent then does the work itself
        log_failure("resolving calls in a helper process failed", error)
    os._exit(0)  # freeing the programs one by one would only keep the parent waiting


if __name__ == "__main__":
    main()
