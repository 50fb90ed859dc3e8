"""Forget the facts that no branch, tag or worktree can lead back to."""

import contextlib
import os

from gitmem.errors import CacheDamaged
from gitmem.git.commits import reachable_objects
from gitmem.git.process import GitFailed
from gitmem.index.state import load_files
from gitmem.store.keywords import Keywords
from gitmem.workspace import Workspace


def forget_unreachable(workspace: Workspace) -> None:
    try:
        wanted = reachable_objects(workspace.repository)
    except GitFailed:
        return  # a broken ref: keeping too much is harmless
    for key in os.listdir(workspace.cache.worktrees):
        # Uncommitted edits are reachable only from their worktree's index.
        with contextlib.suppress(CacheDamaged):
            files = load_files(Keywords(os.path.join(workspace.cache.worktrees, key)))
            wanted.update(file.blob for file in files.values())
    workspace.facts.keep_only(wanted)
