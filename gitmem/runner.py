"""Run one request: open the workspace, rebuild a damaged cache, and redact what goes out."""

import errno
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from callgraph.parser import ParseCrash, WorkerError
from gitmem.clone_log import log_to
from gitmem.errors import CacheDamaged, GitmemError, TargetError
from gitmem.forge.keeping import adopt_discussions, keeping_discussions
from gitmem.git.process import command_to_fetch_missing
from gitmem.git.repository import Repository
from gitmem.log import log_failure, tolerate
from gitmem.progress import Progress
from gitmem.scrubbing import note_commits, scrub_if_needed
from gitmem.settings import load_settings
from gitmem.store.access import run_as_user
from gitmem.store.cache import Cache
from gitmem.workspace import Workspace

_Answer = TypeVar("_Answer")


class _Request(NamedTuple, Generic[_Answer]):
    action: Callable[[Workspace], _Answer]
    reads_edits: bool


def as_sequence(values: Sequence[str]) -> Sequence[str]:
    """Take one string, where a caller of the API may give several, as a list of one."""
    if isinstance(values, str):
        return [values]
    return values


class Runner:
    """Runs requests in one repository.

    One that is `for_queries` works in a temporary cache if the clone's own is read-only.
    """

    def __init__(
        self, repository: Repository, progress: Progress, *, for_queries: bool = False
    ) -> None:
        self.repository = repository
        self.progress = progress
        self._for_queries = for_queries
        self._said: set[str] = set()

    def run(
        self,
        action: Callable[[Workspace], _Answer],
        *,
        needs_cache: bool = True,
        is_redacted: bool = False,
        reads_edits: bool = False,
    ) -> _Answer:
        """Run an action in a workspace, and return its answer redacted.

        Unless it `needs_cache`, it is tried again with no stored facts if they fail it. With
        `is_redacted`, the action sees to redaction itself. If it `reads_edits`, git looks for
        them from the start, which takes as long as all else before a quick answer.
        """
        log_to(self.repository)
        request = _Request(partial(self._run_redacted, action, is_redacted), reads_edits)
        try:
            with self.progress.working():
                return self._run_in_cache(request, needs_cache)
        except (ParseCrash, WorkerError) as error:
            log_failure("parsing failed", error)
            raise GitmemError(str(error)) from error
        except OSError as error:
            raise GitmemError(self._describe_os_error(error)) from error

    def _run_in_cache(self, request: _Request[_Answer], needs_cache: bool) -> _Answer:
        try:
            with_rebuild = partial(self._run_or_rebuild, request)
            return run_as_user(self.repository, with_rebuild, self._say_once)
        except OSError as error:
            log_failure("using the cache failed", error)
            if not needs_cache:
                # If this fails too, the first failure is the cause.
                with (
                    tolerate("answering without the cache", OSError),
                    Workspace(self.repository, keep_facts=False) as workspace,
                ):
                    return request.action(workspace)
            raise

    def _run_redacted(
        self, action: Callable[[Workspace], _Answer], is_redacted: bool, workspace: Workspace
    ) -> _Answer:
        for problem in workspace.settings.problems:
            self._say_once(problem)
        try:
            answer = action(workspace)
        except GitmemError as error:
            error.args = workspace.redacted(error.args)
            if isinstance(error, TargetError):
                error.candidates = workspace.redacted(error.candidates)
                self._say_what_lacks(workspace)
            raise
        has_read_code = workspace.has_opened_facts or self._for_queries
        if has_read_code:
            self._say_what_lacks(workspace)
        if is_redacted:
            return answer
        return workspace.redacted(answer)

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.progress.say(message)

    def _say_what_lacks(self, workspace: Workspace) -> None:
        if count := workspace.files_lacking():
            self._say_once(
                f"this partial clone lacks {count:,} of the commit's files, so the answer leaves "
                f"them out; check them out, or run `{command_to_fetch_missing()}`"
            )

    def _describe_os_error(self, error: OSError) -> str:
        place = error.filename or Cache(self.repository).root
        remedy = "check its permissions and the free disk space"
        # SQLite and tantivy give no number.
        if error.errno in (errno.EROFS, None) and not Cache(self.repository).is_writable():
            remedy = (
                ".git is read-only here: check its permissions, or run this outside the sandbox"
            )
        return f"cannot use {place}: {error.strerror or error}; {remedy}"

    def _choose_cache(self) -> Cache:
        cache = Cache(self.repository)
        if not self._for_queries or cache.is_writable():
            return cache
        from gitmem.store.temp_cache import open_temp_cache

        return open_temp_cache(self.repository)

    def _run_or_rebuild(self, request: _Request[_Answer]) -> _Answer:
        """Run a request. After each sign of damage, delete more of the cache and run it again."""
        cache = self._choose_cache()
        with tolerate("reading the cache", CacheDamaged):
            return self._run_once(request, cache)
        self.progress.say("the cache is damaged; rebuilding it")
        with tolerate("rebuilding the cache around its vectors", CacheDamaged):
            patterns = load_settings(self.repository).redact_patterns
            with cache.lock("index"), keeping_discussions(cache, patterns):
                cache.discard_all_but_vectors()
            return self._run_once(request, cache)
        with cache.lock("index"):
            cache.discard()
        return self._run_once(request, cache)

    def _run_once(self, request: _Request[_Answer], cache: Cache) -> _Answer:
        with Workspace(self.repository, cache=cache) as workspace:
            if request.reads_edits:
                workspace.present(start_looking=True)
            if cache.is_writable():
                adopt_discussions(cache, workspace.settings.redact_patterns)
                scrub_if_needed(workspace.repository, cache, wait=False)
            try:
                return request.action(workspace)
            finally:
                note_commits(workspace.repository, cache)
                with tolerate("deleting the caches of other versions", OSError):
                    cache.discard_other_versions()
