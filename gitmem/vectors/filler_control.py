"""One process a clone embeds at a time, and the background filler gives way to any other."""

from gitmem import jobs
from gitmem.store.cache import Cache
from gitmem.vectors.models.choice import VARIABLE, embedder_from_environment

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


def stop_filler(cache: Cache) -> None:
    """Stop the filler and drop its jobs. It has let go of the cache when this returns."""
    queue = jobs.Queue(cache, jobs.VECTORS)
    if cache.is_locked("vectors") or queue.jobs():
        with cache.taking_over("vectors"):
            queue.clear()


def start_filler(cache: Cache, root: str) -> None:
    """Ask for a worktree's vectors, and start a filler unless one is running."""
    jobs.Queue(cache, jobs.VECTORS).add("embed", root)
    if not cache.is_locked("vectors"):
        variables = {**_ONE_THREAD, VARIABLE: embedder_from_environment()}
        jobs.start_server(jobs.VECTORS, "gitmem.vectors.filler", root, variables)
