"""Fill in the call graph in the background, on one core, while questions are answered lazily."""

import gc
import threading

from gitmem import jobs
from gitmem.filler import run_filler
from gitmem.git.repository import Repository
from gitmem.index.graph import update_graph
from gitmem.log import tolerate
from gitmem.progress import Progress
from gitmem.scrubbing import note_commits
from gitmem.store.cache import Cache
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace


def start_filler(workspace: Workspace) -> bool:
    """Ask for this worktree's graph, and start a filler unless one is running.

    Returns False if no filler can do the work.
    """
    cache = workspace.cache
    root = workspace.repository.root
    is_temporary = cache.home != Cache(workspace.repository).home
    if is_temporary or workspace.settings.lost_patterns_in:
        return False
    with tolerate("starting to fill in the call graph", OSError):
        jobs.Queue(cache, jobs.GRAPH).add("resolve", root)
        if not cache.is_locked("graph"):
            jobs.start_server(jobs.GRAPH, "gitmem.index.graph_filler", root)
        return True
    return False


def _fill(job: jobs.Job) -> None:
    with Workspace(Repository(job.root)) as workspace:
        workspace.parsers.workers = 1
        snapshot = workspace.present()
        # First, since this process may be ended at any moment.
        note_commits(workspace.repository, workspace.cache)
        with open_graph(workspace.cache) as store:
            update_graph(workspace, store, snapshot, Progress())


def serve(cache: Cache, stop: threading.Event) -> None:
    gc.set_threshold(200_000, 50, 50)
    jobs.serve(cache, jobs.GRAPH, _fill, stop.is_set)


if __name__ == "__main__":
    run_filler(jobs.GRAPH, "graph", serve)
