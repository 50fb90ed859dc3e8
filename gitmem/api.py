"""gitmem's public Python API, and the one facade that every surface calls.

Each method returns what the command of the same name prints with `--json`. Feature modules are
imported where they are used, because start-up time is most of a cached answer's cost.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from callgraph.parser import ParseCrash, WorkerError
from gitmem.errors import CacheDamaged, GitmemError, TargetError
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.progress import Progress
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.health import DoctorReport, StatusReport
    from gitmem.history.report import WhyReport
    from gitmem.index.report import IndexReport
    from gitmem.install import SetupReport
    from gitmem.search.results import SearchReport, Shown
    from gitmem.store.keywords import Keywords

__all__ = ["Gitmem", "GitmemError", "Progress", "TargetError"]

SEARCH_KINDS = ("code", "doc", "commit", "qa", "note")

_Answer = TypeVar("_Answer")


class Gitmem:
    """The repository that holds `directory`. It keeps nothing open between calls."""

    def __init__(
        self, directory: str | os.PathLike[str] | None = None, *, progress: Progress | None = None
    ) -> None:
        self._repository = Repository(None if directory is None else os.fspath(directory))
        self._progress = progress or Progress()

    def init(self, *, dry_run: bool = False) -> SetupReport:
        """Install the git hooks and build the index."""
        from gitmem.install import install

        self._repository.head()
        report = self._run(lambda workspace: install(workspace, dry_run=dry_run))
        report["index"] = None if dry_run else self.index()
        return report

    def uninstall(self, *, dry_run: bool = False) -> SetupReport:
        """Undo `init`: restore each hook file and delete the cache."""
        from gitmem.install import uninstall

        return self._run(lambda workspace: uninstall(workspace, dry_run=dry_run))

    def index(self, *, full: bool = False) -> IndexReport:
        """Bring the index up to date. With `full`, parse and read everything again."""
        from gitmem.index.background import clear_error
        from gitmem.index.sync import sync

        def run(workspace: Workspace) -> IndexReport:
            if full:
                workspace.facts.verify()
            work = sync(workspace, self._progress, full=full).work
            clear_error(workspace.cache)
            return work

        return self._run(run)

    def search(
        self,
        query: str,
        *,
        kinds: Sequence[str] = (),
        paths: Sequence[str] = (),
        exclude: Sequence[str] = (),
        limit: int = 10,
    ) -> SearchReport:
        """Search code, docs and commits. `paths` and `exclude` are patterns as in .gitignore."""
        from gitmem.search.pipeline import search
        from gitmem.search.scope import allowed_paths

        if unknown := [kind for kind in _listed(kinds) if kind not in SEARCH_KINDS]:
            raise GitmemError(f"unknown kind {unknown[0]!r}; choose from {', '.join(SEARCH_KINDS)}")
        if limit < 1:
            raise GitmemError("the limit must be at least 1")

        def run(workspace: Workspace) -> SearchReport:
            keywords = self._caught_up(workspace)
            allowed = allowed_paths(workspace, keywords, _listed(paths), _listed(exclude))
            return search(keywords, query, _listed(kinds) or SEARCH_KINDS, allowed, limit)

        return self._run(run)

    def show(self, *ids: str) -> list[Shown]:
        """Search results or commits, in full."""
        from gitmem.search.show import show

        def run(workspace: Workspace) -> list[Shown]:
            keywords = self._caught_up(workspace)
            return [show(workspace, keywords, record_id) for record_id in ids]

        return self._run(run)

    def why(self, target: str, *, at: str | None = None, everything: bool = False) -> WhyReport:
        """A target's history and recorded reasons, as of the revision `at` if given.

        With `everything`, tests and changelog lines are looked up for all changes and not only
        for the leading ones.
        """
        from gitmem.history.answers import answer

        def run(workspace: Workspace) -> WhyReport:
            repository = workspace.repository
            snapshot = (
                workspace.present() if at is None else Snapshot(repository, repository.commit(at))
            )
            return answer(workspace, snapshot, target, self._progress, everything=everything)

        return self._run(run, needs_cache=False)

    def status(self) -> StatusReport:
        """What is indexed, what was skipped and why. It does not bring the index up to date."""
        from gitmem.health import status

        return self._run(status)

    def doctor(self) -> DoctorReport:
        """Check the hooks, the cache, the parser and the last background sync."""
        from gitmem.health import doctor

        return self._run(doctor)

    def _caught_up(self, workspace: Workspace) -> Keywords:
        from gitmem.index.sync import sync

        outcome = sync(workspace, self._progress)
        if outcome.head_moved:
            from gitmem.health import first_warning

            if warning := first_warning(workspace):
                self._progress.say(warning)
        return outcome.keywords

    def _on_git_event(self) -> None:
        from gitmem.index.background import request_and_serve

        request_and_serve(self._repository, lambda root: Gitmem(root).index())

    def _symbol_names(self, prefix: str) -> list[str]:
        from gitmem.search.names import names_starting_with

        return self._run(lambda workspace: names_starting_with(workspace, prefix))

    def _run(self, action: Callable[[Workspace], _Answer], *, needs_cache: bool = True) -> _Answer:
        try:
            return self._run_or_rebuild(action)
        except (ParseCrash, WorkerError) as error:
            raise GitmemError(str(error)) from error
        except OSError as error:
            if not needs_cache:
                with Workspace(self._repository, keep_facts=False) as workspace:
                    return action(workspace)
            place = error.filename or Workspace(self._repository).cache.root
            raise GitmemError(
                f"cannot use {place}: {error.strerror or error}; "
                "check its permissions and the free disk space"
            ) from error

    def _run_or_rebuild(self, action: Callable[[Workspace], _Answer]) -> _Answer:
        try:
            with Workspace(self._repository) as workspace:
                return action(workspace)
        except CacheDamaged:
            self._progress.say("the cache is damaged; rebuilding it")
        with Workspace(self._repository) as workspace:
            with workspace.cache.writing():
                workspace.cache.discard()
            return action(workspace)


def _listed(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values
