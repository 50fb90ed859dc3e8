"""Fetch the few discussions that one screen of `why` leads to, if the user has allowed that."""

import queue
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError
from gitmem.forge.finding import find_forge
from gitmem.forge.home import Forge
from gitmem.forge.store import ASKED, Discussions
from gitmem.log import log_failure
from gitmem.progress import Progress
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.forge.threads import Thread

    # Text to store, a label or commit that is now dealt with, a failure, or None at the end.
    _Result = Thread | str | Exception | None

_MAX_ITEMS = 4
_PAUSE_SECONDS = 300
# After a failure, no request is made until this time, so that not every `why` waits in vain.
_PAUSED_UNTIL = Memo[int]("paused until")


def fetch_for_screen(workspace: Workspace, cited: Sequence[str], progress: Progress) -> bool:
    """Fetch what these labels and commits lead to, the first first, within the time limit.

    Returns True if the stored discussions have changed. It does nothing unless the user's own
    settings ask for it. A failure is told of, and is never raised.
    """
    if not workspace.settings.fetch_for_why:
        return False
    from gitmem.forge.access import has_api

    forge = find_forge(workspace.repository)
    stored = Discussions(workspace.facts)
    wanted = [each for each in dict.fromkeys(cited) if stored.lacks(each)][:_MAX_ITEMS]
    is_paused = time.time() < (_PAUSED_UNTIL.get(stored) or 0)
    # Only `forge sync` replaces another project's discussions.
    if not (wanted and has_api(forge)) or is_paused or stored.project() not in ("", forge.url):
        return False
    generation = stored.generation()
    try:
        _fetch_and_store(workspace, forge, wanted, progress)
    except (GitmemError, OSError) as error:
        log_failure("fetching discussions failed", error)
        progress.say(f"discussions were not fetched: {error}")
    return Discussions(workspace.facts).generation() != generation


def _fetch_and_store(
    workspace: Workspace, forge: Forge, wanted: list[str], progress: Progress
) -> None:
    from gitmem.forge.client import RateLimited
    from gitmem.forge.threads import save_thread
    from gitmem.history.fetching.opening import open_writer

    writer = open_writer(workspace, forge.url)
    seconds = workspace.settings.fetch_seconds
    generation = writer.generation()
    try:
        for result in _fetch_within(seconds, forge, wanted, writer.read_times()):
            if isinstance(result, str):
                ASKED.put(writer, result, value=int(time.time()))
            else:
                save_thread(writer, result)
    except TimeoutError:
        progress.say(f"not every discussion came in {seconds} s; `gitmem forge sync` fetches them")
        if writer.generation() == generation:
            _PAUSED_UNTIL.put(writer, value=int(time.time()) + _PAUSE_SECONDS)
    except GitmemError as error:
        until = int(time.time()) + _PAUSE_SECONDS
        if isinstance(error, RateLimited):
            until = error.until
        _PAUSED_UNTIL.put(writer, value=until)
        raise


def _fetch_within(
    seconds: float, forge: Forge, wanted: list[str], known: Collection[str]
) -> Iterator["Thread | str"]:
    """Yield what arrives in time, and then raise `TimeoutError`.

    Another thread does the asking, since no socket's timeout covers a name lookup or a trickle.
    """
    deadline = time.monotonic() + seconds
    results: queue.SimpleQueue[_Result] = queue.SimpleQueue()
    is_over = threading.Event()

    def ask() -> None:
        try:
            for result in _fetch(forge, wanted, known):
                if is_over.is_set():
                    return
                results.put(result)
            results.put(None)
        except Exception as error:  # raised again below, in the thread that waits
            results.put(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        while result := results.get(timeout=max(deadline - time.monotonic(), 0)):
            if isinstance(result, Exception):
                raise result
            yield result
    except queue.Empty:
        raise TimeoutError from None
    finally:
        is_over.set()


def _fetch(forge: Forge, wanted: list[str], known: Collection[str]) -> Iterator["Thread | str"]:
    from gitmem.forge.access import find_access
    from gitmem.forge.client import Client, expecting_api
    from gitmem.forge.threads import fetch_cited
    from gitmem.history.fetching.opening import open_source

    access = find_access(forge)
    done = set(known)
    with expecting_api(access.host), Client(access, Progress(), max_wait=-1, retries=0) as client:
        source = open_source(client)
        for cited in wanted:
            if cited not in done:
                for thread in fetch_cited(source, cited, done):
                    if thread.kinds:
                        done.add(thread.discussion.label)
                    yield thread
            yield cited
