"""What a page is made from, and what it may turn out to be."""

import contextlib
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from callgraph.parser import Parser
from gitmem.api import Gitmem, GitmemError, Progress
from gitmem.git.repository import Repository
from gitmem.index.sync import sync
from gitmem.memory.model import SCOPES, SHARED
from gitmem.runner import Runner
from gitmem.store.digest import digest
from gitmem.store.keywords import Keywords
from gitmem.store.repositories import known_roots, project_name
from gitmem.viewer.addresses import Links
from gitmem.viewer.source import Source
from gitmem.workspace import Workspace

_Answer = TypeVar("_Answer")


class Page(NamedTuple):
    template: str
    values: dict[str, Any]
    status: int = 200


class Redirect(NamedTuple):
    url: str


class NotFound(GitmemError):
    """An address that leads to nothing, or to something that is not shown."""


class Edition(NamedTuple):
    """Who the pages are for. A static copy leaves this machine."""

    is_static: bool = False
    is_private: bool = True

    @property
    def scopes(self) -> Sequence[str]:
        return SCOPES if self.is_private else [SHARED]


class Visit:
    """One repository, open for one request or one export."""

    def __init__(
        self, workspace: Workspace, parser: Parser, progress: Progress, to: Links, edition: Edition
    ) -> None:
        self.workspace = workspace
        self.repository = workspace.repository
        self.progress = progress
        self.to = to
        self.edition = edition
        self.api = Gitmem(self.repository.root, progress=progress)
        self.source = Source(workspace, parser)

    @cached_property
    def name(self) -> str:
        return self.workspace.redacted(name_of(self.repository))

    @cached_property
    def keywords(self) -> Keywords:
        return sync(self.workspace, self.progress).keywords

    def visible(self, memories: Sequence[Any]) -> list[Any]:
        return [memory for memory in memories if memory["scope"] in self.edition.scopes]

    def at(self, path: str, line: int, name: str | None = None, *, jump: bool = True) -> str | None:
        """The address of the symbol, section or file that holds a line."""
        file = self.source.file(path)
        if file.skipped:
            return None
        if symbol := file.at(line, name):
            return self.to.why(path, file.names[symbol], line if jump else None)
        for section in file.sections:
            if (section.start_line or 0) <= line <= (section.end_line or 0):
                return self.to.show(section.id, line if jump else None)
        return self.to.why(path, line=line if jump else None)


def visiting(
    repository: Repository,
    progress: Progress,
    to: Links,
    edition: Edition,
    action: Callable[[Visit], _Answer],
) -> _Answer:
    def run(workspace: Workspace) -> _Answer:
        with Parser() as parser:
            return action(Visit(workspace, parser, progress, to, edition))

    # The API redacts its answers and `Source` its text, before either is cut up into HTML.
    return Runner(repository, progress, for_queries=True).run(run, is_redacted=True)


def name_of(repository: Repository) -> str:
    """`owner/name`, or the folder's own name: never a path of this machine."""
    project = project_name(repository)
    return os.path.basename(project) if project == repository.root else project.partition("/")[2]


def other_repositories(here: Repository) -> dict[str, Repository]:
    """Those in which the user has used gitmem, by the key that addresses know them by."""
    found = {}
    for root in known_roots():
        with contextlib.suppress(GitmemError):
            if (other := Repository(root)).common_dir != here.common_dir:
                found[digest(root)[:8]] = other
    return found
