"""Find the worktree that holds an editor's file, and notice when its answers may have changed."""

import os
from typing import NamedTuple

from gitmem.errors import GitmemError, NotARepository
from gitmem.forge.store import change_marker
from gitmem.git.repository import Repository
from gitmem.git.staging import is_ignored
from gitmem.git.stamps import history_stamps, stamp_of
from gitmem.memory.files.scopes import list_files, scope_folders
from gitmem.settings import settings_files
from gitmem.store.cache import Cache

_RULE_FILES = (".gitmemignore", ".git-blame-ignore-revs", ".gitattributes")


class Worktree:
    def __init__(self, repository: Repository) -> None:
        self.root = repository.root
        self._repository = repository
        self._memory_folders = scope_folders(repository)
        self._settings = settings_files(repository)
        self._settings += [os.path.join(self.root, name) for name in _RULE_FILES]
        self._discussions = change_marker(Cache(repository).facts)

    def state(self) -> object:
        """Return something that changes with the history, the memories or the settings.

        It only looks at files' stamps, so it is cheap enough to come before every answer.
        """
        repository = self._repository
        try:
            return (
                history_stamps(repository.git_dir, repository.common_dir),
                list_files(repository, self._memory_folders),
                [stamp_of(path) for path in self._settings],
            )
        except (OSError, GitmemError) as error:  # the next answer meets it too, and tells of it
            return str(error)

    def discussions_state(self) -> object:
        """Return something that changes with the fetched discussions, many times in one sync."""
        try:
            return stamp_of(self._discussions)
        except OSError as error:
            return str(error)


class Location(NamedTuple):
    worktree: Worktree
    # From the worktree's root.
    path: str


def locate(filename: str) -> Location | None:
    """Find a file's place in a worktree. Returns None if it is in none, or git ignores it."""
    real = os.path.realpath(filename)
    if not os.path.isdir(os.path.dirname(real)):
        return None
    try:
        repository = Repository(os.path.dirname(real))
    except NotARepository:
        return None
    path = repository.from_root(real)
    if not repository.has_worktree or path.startswith(("../", ".git/")):
        return None
    if is_ignored(repository, path, unless_tracked=True):
        return None
    return Location(Worktree(repository), path)
