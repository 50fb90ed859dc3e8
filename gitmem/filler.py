"""The process that fills a store in the background, and ends when someone else wants to."""

import os
import threading
import time
from collections.abc import Callable

from gitmem import jobs
from gitmem.git.repository import Repository
from gitmem.log import LogFile, log_failure, use_log
from gitmem.settings import load_settings
from gitmem.store.cache import Cache
from gitmem.store.locks import WANTED, Filled

_LOOK_SECONDS = 0.2


def run_filler(
    lane: jobs.Lane,
    work: Filled,
    serve: Callable[[Cache, threading.Event], None],
    grace_seconds: float = 0,
) -> None:
    """Serve a lane at its priority. Once told to stop, `serve` has `grace_seconds` to return."""
    jobs.lower_priority(lane)
    repository = Repository(".")
    cache = Cache(repository)
    stop = threading.Event()
    use_log(lambda: _log_file(repository, cache))
    threading.Thread(target=_watch, args=(cache, work, stop, grace_seconds), daemon=True).start()
    try:
        serve(cache, stop)
    except Exception as error:  # this process has no stderr
        log_failure(f"filling in the {work}", error)
        raise


def _watch(cache: Cache, work: Filled, stop: threading.Event, grace_seconds: float) -> None:
    """End the process when another wants to do its work, or when the cache is deleted."""
    sightings = 0
    while sightings < 2 and os.path.isdir(cache.current):
        time.sleep(_LOOK_SECONDS)
        # Twice, because a second filler's look at this lock holds it too.
        if cache.is_locked(WANTED[work]):
            sightings += 1
        else:
            sightings = 0
    stop.set()
    time.sleep(grace_seconds)
    os._exit(0)


def _log_file(repository: Repository, cache: Cache) -> LogFile:
    """Locate the log. Raises if the cache was deleted: a log must not bring its folder back."""
    os.stat(cache.run)
    return LogFile(cache.log, load_settings(repository).redact_patterns)
