"""`.gitmem/README.md`, which tells a teammate without gitmem what the folder is."""

import contextlib
import os

from gitmem.git.holding import blob_at
from gitmem.git.repository import Repository
from gitmem.git.staging import git_holds
from gitmem.memory.files.scopes import ScopeFolder, read_file
from gitmem.store.files import remove_with_empty_folders, write_durably
from gitmem.store.folders import SHARED_FOLDER

NAME = "README.md"
_MAX_BRANCHES = 50
# Two branches may each add it, and they merge only if it is the same. So it holds nothing that
# differs between machines, and is changed rarely.
_TEXT = """\
# Why the code is the way it is

This folder holds the team's notes and past conversations about the code, one markdown file each:
decisions and lessons in `notes/`, questions with their answers in `qa/`. You can read, review and
edit them with no tool at all.

They are written by gitmem. It ties each to its code, notices when that code changes, and shows it
to you or your coding agent before the next edit. It needs Python 3.11 or later and git, and no
account or server.

```sh
pipx install PATH/TO/gitmem   # a checkout of its source; or git+URL, or `uv tool install`
gitmem init                   # in this repository; it offers to connect your coding agent
gitmem why NAME               # a function, a file or path:line
```

Whoever added this file can tell you where the source is. The package named `gitmem` on PyPI is a
different project.

<!-- Written by gitmem, which never changes it again. Edit it as you like. -->
"""


def add(repository: Repository, shared: ScopeFolder, drafts: str) -> None:
    """Write the file, unless there is one here or on some branch.

    git would refuse to switch to that branch, or to merge it, over an untracked file.
    """
    if not os.path.lexists(shared.path(NAME)) and not _is_on_a_branch(repository):
        write_durably(shared.writable_path(NAME), _TEXT.encode(), private=False, drafts=drafts)


def is_ours(repository: Repository, shared: ScopeFolder) -> bool:
    """Tell whether the file is as gitmem wrote it, and the team has not taken it into git."""
    path = shared.path(NAME)
    if shared.is_pulled_link or os.path.islink(path) or not os.path.isfile(path):
        return False
    return read_file(path, len(_TEXT) + 1) == _TEXT.encode() and not git_holds(repository, path)


def remove(shared: ScopeFolder) -> None:
    remove_with_empty_folders(shared.path(NAME), shared.parent)


def remove_if_alone(repository: Repository, shared: ScopeFolder) -> None:
    """Remove the file if it is ours, and has nothing left to explain."""
    is_alone = os.path.isdir(shared.folder) and os.listdir(shared.folder) == [NAME]
    if is_alone and is_ours(repository, shared):
        remove(shared)


def _is_on_a_branch(repository: Repository) -> bool:
    options = [f"--count={_MAX_BRANCHES}", "--sort=-committerdate", "--format=%(objectname)"]
    tips = repository.git.run("for-each-ref", *options, "refs/heads", "refs/remotes").decode()
    path = f"{SHARED_FOLDER}/{NAME}"
    # With pipes of its own, since an import writes from several threads.
    with contextlib.closing(repository.reopened()) as own:
        return any(blob_at(own, tip, path) for tip in ["HEAD", *tips.split()])
