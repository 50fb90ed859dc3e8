"""The background process that embeds: one a clone, which ends when no worktree lacks anything.

Each batch is stored as it is made, so the next filler takes up where a killed one stopped.
"""

import os
import threading

from gitmem import jobs
from gitmem.errors import GitmemError
from gitmem.filler import run_filler
from gitmem.git.repository import Repository
from gitmem.progress import Progress
from gitmem.store.cache import Cache
from gitmem.vectors.models.choice import chosen_embedder, chosen_reranker
from gitmem.vectors.notices import Notices
from gitmem.vectors.reranking import prepare_if_announced
from gitmem.vectors.work import EmbeddingWork
from gitmem.workspace import Workspace

# After each round the vectors are published, and settings and records are read again.
_ROUND_SECONDS = 3
# A batch that is nearly done may be finished. A download or a slow service keeps nobody waiting.
_GRACE_SECONDS = 3


def serve(cache: Cache, stop: threading.Event) -> None:
    """Embed for each worktree that has asked, a round at a time."""

    def do_round(job: jobs.Job) -> None:
        if not _advance(job.root, stop):
            jobs.Queue(cache, jobs.VECTORS).add_again(job)

    jobs.serve(cache, jobs.VECTORS, do_round, stop.is_set)


def _advance(root: str, stop: threading.Event) -> bool:
    """Do one round for a worktree. Returns True if there is no more to do for it, for now."""
    try:
        repository = Repository(root)
    except (GitmemError, OSError):  # the worktree was removed
        return True
    with Workspace(repository) as workspace:
        if reranker := chosen_reranker(workspace.settings):
            prepare_if_announced(workspace, reranker)
        choice = chosen_embedder(workspace.settings)
        if choice is None:
            return True
        notices = Notices(workspace, choice)
        try:
            if notices.state.failed_recently or not notices.may_prepare(Progress()):
                return True
            return EmbeddingWork(workspace, choice, Progress()).advance(_ROUND_SECONDS, stop.is_set)
        except Exception as error:  # nobody is watching: keep it for the next command
            # A purge or a rebuild may take files away at any time. The next search asks again.
            if not isinstance(error, FileNotFoundError) and os.path.isdir(workspace.cache.keywords):
                notices.record_failure(error)
            return True


if __name__ == "__main__":
    run_filler(jobs.VECTORS, "vectors", serve, _GRACE_SECONDS)
