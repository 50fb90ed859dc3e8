"""Work that is done in the background, with no daemon.

Whoever has work adds a job to a lane's `Queue`, and starts a process that calls `serve`. One such
process at a time holds the lane's lock, does every job and ends. The others end at once.

A job is a small file in the clone's `run` folder. The server renames it before it starts on it and
deletes it when it is done. So a request that comes meanwhile is a new job, and the next server
takes up what a killed one left. Hooks import this module, so it imports nothing of weight.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

from gitmem.git.process import LOCATION_VARIABLES
from gitmem.git.repository import Repository
from gitmem.log import log_failure, tolerate
from gitmem.settings import load_settings
from gitmem.store.cache import Cache
from gitmem.store.digest import digest, to_json
from gitmem.store.files import write_atomically
from gitmem.store.locks import LockName

# True while a job is done: nothing that is said then reaches anyone.
UNATTENDED = ContextVar("unattended", default=False)
_WAITING = ".waiting"
_TAKEN = ".taken"
# A job that is older than this has probably lost its server.
_OVERDUE_SECONDS = 5
_MAX_PAUSE_WAIT_SECONDS = 10
_MAX_CAUSE_LENGTH = 300


class Lane(NamedTuple):
    """One kind of background work, with its own queue and its own server."""

    # It is also the name of the server's lock.
    name: LockName
    niceness: int
    # A job that has failed or been killed so often is dropped.
    max_attempts: int = 3
    # The server waits until no job has come for this long, so that a burst is done once.
    quiet_seconds: float = 0
    # How long a server waits for the lock, where others take it for an instant to look at it.
    lock_seconds: float = 0
    # Nobody ever waits for this work, so it gives way to every other program too.
    is_idle: bool = False
    # The file in `run` that keeps the last failure for `doctor`, and for how long it counts.
    failure_file: str = ""
    failure_days: float = float("inf")
    # How that file names a job, given its kind. A success of the same name clears it.
    job_title: str = ""


# The sync that git hooks ask for. Their script starts the server, and any sync clears a failure.
SYNC = Lane(
    "background", niceness=19, max_attempts=1, quiet_seconds=0.3, failure_file="error-{worktree}"
)
# The slow work that agent hooks leave behind. The hooks note their own failures here too.
AGENTS = Lane(
    "agents",
    niceness=10,
    failure_file="agent-failure",
    failure_days=7,
    job_title="the hooks' worker, asked to {kind}",
)
# Embedding. It keeps its failures by model, in `vectors.notices`.
VECTORS = Lane("vectors", niceness=19, lock_seconds=0.2, is_idle=True)
# Filling in the call graph. It lets a run of questions go first, since they parse what they need.
# It is not idle work: on a busy machine it must still get to give way to someone who waits.
GRAPH = Lane("graph", niceness=10, quiet_seconds=2, lock_seconds=0.2)


AgentJobKind = Literal["anchor", "drop", "judge", "catch up", "tidy", "trace", "suggest"]
JobKind = Literal["sync", "embed", "resolve"] | AgentJobKind


class Job(NamedTuple):
    """One request. Those that agree in `kind`, `root` and `key` are the same job."""

    kind: JobKind
    # The worktree to do it in.
    root: str
    key: str
    details: Any
    time: float
    attempts: int


class Queue:
    """The jobs of one lane in one clone."""

    def __init__(self, cache: Cache, lane: Lane) -> None:
        self._folder = cache.run
        self._lane = lane
        self._prefix = f"job-{lane.name}-"

    def add(self, kind: JobKind, root: str, key: str = "", details: object = None) -> bool:
        """Ask for a job. Returns True if it is new, or brings new details."""
        job = Job(kind, root, key, details, time.time(), attempts=0)
        is_renewal = details is not None or self._lane.quiet_seconds > 0
        if not is_renewal and os.path.exists(self._path(job, _WAITING)):
            return False
        os.makedirs(self._folder, exist_ok=True)
        self._write(job, _WAITING)
        return is_renewal or not os.path.exists(self._path(job, _TAKEN))

    def add_again(self, job: Job) -> None:
        """Put the rest of a job at the back of the queue, unless the cache was deleted."""
        with contextlib.suppress(FileNotFoundError):
            self._write(job._replace(time=time.time(), attempts=0), _WAITING)

    def jobs(self) -> list[Job]:
        """List the jobs that are not yet done, by kind and then the oldest first."""
        latest = {}
        for path in self._files():  # a job's waiting file sorts after its taken one
            if job := _read_job(path):
                latest[job.kind, job.root, job.key] = job
        return sorted(latest.values(), key=lambda job: (job.kind, job.time))

    def has_overdue_jobs(self) -> bool:
        """Tell whether any request, even one that was repeated since, has long been waiting."""
        deadline = time.time() - _OVERDUE_SECONDS
        jobs = map(_read_job, self._files())
        return any(job and job.time < deadline for job in jobs)

    def clear(self) -> None:
        """Drop every job. Hold the lane's lock."""
        for path in self._files():
            _remove(path)

    def take(self, job: Job) -> Job | None:
        """Claim a job and count the attempt. Returns its latest form, or None if it is gone."""
        taken = self._path(job, _TAKEN)
        with contextlib.suppress(FileNotFoundError):  # an earlier server took it
            os.replace(self._path(job, _WAITING), taken)
        latest = _read_job(taken)
        if latest is None:
            return None
        latest = latest._replace(attempts=latest.attempts + 1)
        self._write(latest, _TAKEN)
        return latest

    def finish(self, job: Job) -> None:
        """Drop a job that was taken. If it was asked for again meanwhile, that request stays."""
        _remove(self._path(job, _TAKEN))

    def _path(self, job: Job, suffix: str) -> str:
        name = self._prefix + digest(job.kind, job.root, job.key) + suffix
        return os.path.join(self._folder, name)

    def _write(self, job: Job, suffix: str) -> None:
        write_atomically(self._path(job, suffix), to_json(job).encode())

    def _files(self) -> list[str]:
        try:
            names = sorted(os.listdir(self._folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [
            os.path.join(self._folder, name)
            for name in names
            if name.startswith(self._prefix) and name.endswith((_WAITING, _TAKEN))
        ]


def _read_job(path: str) -> Job | None:
    """Read a job's file. One that a power cut has garbled is deleted."""
    try:
        with open(path, "rb") as file:
            return Job._make(json.load(file))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError) as error:
        log_failure("a background job cannot be read, and is dropped", error)
        _remove(path)
        return None


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def start_server(
    lane: Lane, module: str, root: str, variables: Mapping[str, str] | None = None
) -> None:
    """Run a lane's module in a process that outlives this one, and holds none of its pipes."""
    environment = {
        name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES
    }
    environment.update(variables or {})
    priority = "IDLE_PRIORITY_CLASS" if lane.is_idle else "BELOW_NORMAL_PRIORITY_CLASS"
    windows_flags = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP", priority)
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        cwd=root,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=sum(getattr(subprocess, flag, 0) for flag in windows_flags),
    )
    server.returncode = 0  # or Python warns that nobody waited for it


def lower_priority(lane: Lane) -> None:
    """Give this process the lane's priority. On Windows, whoever started it has seen to that."""
    if not hasattr(os, "nice"):
        return
    niceness = os.nice(lane.niceness)
    # Linux shares the processor among sessions first. Other systems have no such file.
    if lane.is_idle and os.getsid(0) == os.getpid():
        with contextlib.suppress(OSError), open("/proc/self/autogroup", "w") as group:
            group.write(str(niceness))


def serve(
    cache: Cache,
    lane: Lane,
    do: Callable[[Job], object],
    should_stop: Callable[[], bool] = lambda: False,
) -> None:
    """Do the lane's jobs until none is left, unless another process is doing them."""
    try:
        _serve(cache, lane, do, should_stop)
    except OSError as error:  # as on a full disk; the jobs are left for the next server
        note_failure(cache.repository, lane, "", error)


def _serve(
    cache: Cache, lane: Lane, do: Callable[[Job], object], should_stop: Callable[[], bool]
) -> None:
    queue = Queue(cache, lane)
    # A job that fails is left for the next server.
    failed: list[Job] = []

    def next_job() -> Job | None:
        if should_stop():
            return None
        for job in queue.jobs():
            if job not in failed:
                return job
        return None

    # Looking again after unlocking catches a job whose own server found the lock still held.
    while next_job():
        with cache.try_lock(lane.name, lane.lock_seconds) as is_ours:
            if not is_ours:
                return
            while waiting := next_job():
                _wait_for_a_pause(queue, lane)
                job = queue.take(waiting)
                if job is None:
                    failed.append(waiting)
                elif _attempt(cache, lane, job, do) or job.attempts >= lane.max_attempts:
                    queue.finish(job)
                else:
                    failed.append(job)


def _wait_for_a_pause(queue: Queue, lane: Lane) -> None:
    """Wait until no job has come for the lane's quiet time, though not for ever."""
    if not lane.quiet_seconds:
        return
    deadline = time.monotonic() + _MAX_PAUSE_WAIT_SECONDS
    while time.monotonic() < deadline:
        before = queue.jobs()
        time.sleep(lane.quiet_seconds)
        if queue.jobs() == before:
            return


def _attempt(cache: Cache, lane: Lane, job: Job, do: Callable[[Job], object]) -> bool:
    """Do one job, unless it is not worth trying. Returns False if it failed."""
    if job.attempts > lane.max_attempts or not os.path.isdir(job.root):
        return True
    title = lane.job_title.format(kind=job.kind)
    attended = UNATTENDED.set(True)
    try:
        do(job)
    except Exception as error:  # nobody is watching: keep it for `doctor`
        note_failure(cache.repository, lane, title, error, worktree_key=job.key)
        return False
    finally:
        UNATTENDED.reset(attended)
    if title:
        clear_failure(cache.repository, lane, title)
    return True


def note_failure(
    repository: Repository, lane: Lane, title: str, error: BaseException, worktree_key: str = ""
) -> None:
    """Log a failure that nobody saw, and keep one redacted line about it for `doctor`.

    A lane that keeps a failure for each worktree has the worktree's key for the key of its jobs.
    """
    from gitmem.privacy.redact import redact

    what = title or f"the {lane.name} job"
    log_failure(f"{what} failed", error)
    if not lane.failure_file:
        return
    cause = redact(str(error), load_settings(repository).redact_patterns)
    cause = " ".join(cause.split())[:_MAX_CAUSE_LENGTH] or type(error).__name__
    parts = [time.strftime("%Y-%m-%d %H:%M"), title, cause]
    line = ": ".join(part for part in parts if part)
    with tolerate("noting a failure", OSError):
        path = _failure_path(repository, lane, worktree_key)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_atomically(path, line.encode(errors="replace"))


def last_failure(repository: Repository, lane: Lane) -> str | None:
    """Return the lane's last failure as `DATE TIME: [TITLE: ]CAUSE`, if it still counts."""
    with contextlib.suppress(OSError), open(_failure_path(repository, lane), "rb") as file:
        age = time.time() - os.fstat(file.fileno()).st_mtime
        if age < lane.failure_days * 86_400:
            return file.read().decode(errors="replace") or None
    return None


def clear_failure(repository: Repository, lane: Lane, *titles: str) -> None:
    """Forget the lane's last failure. With `titles`, only if it bears one of them."""
    failure = last_failure(repository, lane)
    if failure is None:
        return
    if not titles or any(f": {title}: " in failure for title in titles):
        _remove(_failure_path(repository, lane))


def _failure_path(repository: Repository, lane: Lane, worktree_key: str = "") -> str:
    cache = Cache(repository)
    name = lane.failure_file.format(worktree=worktree_key or cache.worktree_key)
    return os.path.join(cache.run, name)
