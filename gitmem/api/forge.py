"""`Gitmem.forge`: one method for each `gitmem forge` command."""

from functools import partial

from gitmem.forge.report import DiscussionsReport, SyncReport, stored_discussions
from gitmem.forge.writing import DiscussionWriter
from gitmem.history.fetching.syncing import WAITING, sync_discussions
from gitmem.packs.files import discard_last_pack_with
from gitmem.packs.source_commit import DISCUSSIONS
from gitmem.runner import Runner
from gitmem.search.discussions import discard_indexes
from gitmem.workspace import Workspace


class ForgeCommands:
    """The `forge` commands."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def sync(self, *, full: bool = False, wait: bool = False) -> SyncReport:
        """Fetch the project's pull requests, issues and comments, or what has changed of them.

        With `full`, read all of them again. With `wait`, a rate limit does not end the run.
        """
        progress = self._runner.progress
        return self._runner.run(partial(sync_discussions, progress=progress, full=full, wait=wait))

    def clear(self) -> DiscussionsReport:
        """Erase every fetched discussion, and each copy in the cache. Returns what there was."""

        def run(workspace: Workspace) -> DiscussionsReport:
            with workspace.cache.lock("forge", partial(self._runner.progress.say, WAITING)):
                report = stored_discussions(workspace)
                DiscussionWriter(workspace.facts, project="").erase_deleted()
                discard_indexes(workspace)
                with workspace.cache.lock("index"):
                    workspace.cache.discard_leftovers()
                    discard_last_pack_with(DISCUSSIONS, workspace.cache)
            return report

        return self._runner.run(run)
