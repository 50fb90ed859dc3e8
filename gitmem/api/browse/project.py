"""Open a repository for browsing, and keep from each reader what is not for them."""

import copy
import os
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from gitmem.api import Gitmem
from gitmem.api.browse.removed_code import without_removed_code
from gitmem.api.browse.source import Source
from gitmem.asking.report import AskedReport
from gitmem.errors import GitmemError
from gitmem.git.commits import Commit
from gitmem.git.repository import Repository
from gitmem.git.snapshot import AsCommitted
from gitmem.graph.questions import is_left_to_filler
from gitmem.graph.report import HubsReport
from gitmem.index.skips import IGNORE_FILE
from gitmem.index.sync import sync
from gitmem.progress import Progress
from gitmem.runner import Runner
from gitmem.store.digest import digest
from gitmem.store.keywords import Keywords
from gitmem.store.repositories import describe_missing, known_repositories, project_name
from gitmem.workspace import Workspace

_Answer = TypeVar("_Answer")


class NotFound(GitmemError):
    """An address that leads to nothing, or to something that is not shown."""


class Edition(NamedTuple):
    """Who the pages are for. A static copy leaves this machine."""

    is_static: bool = False
    is_private: bool = True
    shows_removed_code: bool = True
    shows_uncommitted: bool = True


class Reader:
    """One repository as one edition shows it, open for one request or one export."""

    def __init__(self, workspace: Workspace, progress: Progress, edition: Edition) -> None:
        self._workspace = workspace
        self._repository = workspace.repository
        self.progress = progress
        self.edition = edition
        # The API must see the same files as we do, which for a static copy are not those on disk.
        self.api = Gitmem._of(self._repository, progress)
        # The last commit to each file and folder, once a static copy has listed a folder.
        self._latest_by_path: dict[str, Commit] = {}
        self.source = Source(
            workspace,
            shows_removed_code=edition.shows_removed_code,
            shows_uncommitted=edition.shows_uncommitted,
        )

    @cached_property
    def name(self) -> str:
        return self._workspace.redacted(_public_name(self._repository))

    def why(self, target: str) -> AskedReport:
        """Ask `why`, and take out any removed code that this edition may not show."""
        report = self.api.why(target)
        if self.edition.shows_removed_code:
            return report
        if report["deleted"]:
            raise NotFound("this copy leaves out code that was removed")
        return cast(AskedReport, without_removed_code(report, self.source))

    def hubs(self, limit: int) -> HubsReport | None:
        """Ask `graph hubs`. Returns None while the graph is built, unless for a static copy."""
        if not self.edition.is_static and is_left_to_filler(self._workspace, self.progress):
            return None
        return self.api.graph.hubs(limit=limit)

    @cached_property
    def _keywords(self) -> Keywords:
        return sync(self._workspace, self.progress).keywords


class Project:
    """A repository that the viewer can show. It keeps nothing open between requests."""

    def __init__(self, gitmem: Gitmem) -> None:
        self._repository = copy.copy(gitmem._repository)
        # Addresses hold paths from the root, whichever folder the viewer was started in.
        self._repository.prefix = ""
        self.root = self._repository.root

    @cached_property
    def name(self) -> str:
        return _public_name(self._repository)

    @property
    def clone_id(self) -> str:
        """What all worktrees of this clone share, and no other clone has."""
        return os.path.realpath(self._repository.common_dir)

    def require_commits(self) -> None:
        """Raise `GitmemError` if the branch has no commit yet."""
        self._repository.head()

    def read(
        self, progress: Progress, edition: Edition, action: Callable[[Reader], _Answer]
    ) -> _Answer:
        """Open the repository, and run `action` on it."""
        repository = self._repository
        if not edition.is_private:
            repository = repository.as_published()
        if not edition.shows_uncommitted:
            # Whoever has just listed a file there expects it to stay out.
            repository = AsCommitted(repository, kept=[IGNORE_FILE])

        def run(workspace: Workspace) -> _Answer:
            return action(Reader(workspace, progress, edition))

        # The API redacts its answers and `Source` its text, before either is cut up into HTML.
        return Runner(repository, progress, for_queries=True).run(run, is_redacted=True)

    def others(self, progress: Progress) -> dict[str, "Project"]:
        """Return the user's other repositories, by the key that addresses know them by."""
        known = known_repositories()
        if known.missing:
            progress.say(describe_missing(known.missing))
        projects = {}
        for root in known.present:
            try:
                other = Project(Gitmem(root))
            except GitmemError as error:
                progress.say(f"{root} is left out: {error}")
                continue
            if other._repository.common_dir != self._repository.common_dir:
                projects[short_key(root)] = other
        return projects


def short_key(text: str) -> str:
    """Return eight hex digits that stand for a text, in addresses that people bookmark."""
    return digest(text)[:8]


def _public_name(repository: Repository) -> str:
    """Return `owner/name`, or the folder's own name: never a path of this machine."""
    project = project_name(repository)
    if project == repository.root:
        return os.path.basename(project)
    return project.partition("/")[2]
