"""Run `forge sync`."""

import contextlib
import math
import time
from functools import partial

from gitmem.forge.access import find_access
from gitmem.forge.client import SHORT_WAIT_SECONDS, Client, NotFound, RateLimited, expecting_api
from gitmem.forge.replies import iso_time
from gitmem.forge.report import SyncReport, describe_discussions
from gitmem.forge.source import Source
from gitmem.forge.store import LAST_SYNC, PROJECT, Discussions, LastSync
from gitmem.forge.sync import Sync
from gitmem.history.fetching.most_cited import most_cited
from gitmem.history.fetching.opening import forge_to_ask, open_source, open_writer
from gitmem.progress import Progress
from gitmem.workspace import Workspace

WAITING = "waiting for another `gitmem forge sync`"


def sync_discussions(
    workspace: Workspace, progress: Progress, *, full: bool, wait: bool
) -> SyncReport:
    """Fetch all that is new. A long rate limit ends the run, unless it is to `wait`."""
    repository = workspace.repository
    forge = forge_to_ask(workspace)
    access = find_access(forge)
    max_wait = math.inf if wait else SHORT_WAIT_SECONDS
    with (
        workspace.cache.lock("forge", partial(progress.say, WAITING)),
        expecting_api(access.host),
        Client(access, progress, max_wait=max_wait) as client,
    ):
        source = open_source(client)
        _follow_remote(workspace, source, forge.url, progress)
        writer = open_writer(workspace, forge.url)
        generation = writer.generation()
        cited = partial(most_cited, repository, forge)
        sync = Sync(source, writer, repository, cited, progress)
        limited_until = None
        is_complete = False
        try:
            sync.run(full=full)
            is_complete = "comments" not in sync.withheld
        except RateLimited as limit:
            limited_until = iso_time(limit.until)
        finally:
            LAST_SYNC.put(writer, value=LastSync(time.time(), is_complete))
            writer.erase_deleted()
    return {
        **describe_discussions(writer),
        "changed": len(writer.changed_since(generation)),
        "requests": client.requests,
        "token_from": access.token_source if access.token else None,
        "token_advice": access.token_advice,
        "limited_until": limited_until,
        "withheld": sync.withheld,
    }


def _follow_remote(workspace: Workspace, source: Source, project: str, progress: Progress) -> None:
    """Deal with a remote that has changed. A new name or a mistyped one must not cost them all."""
    stored = Discussions(workspace.facts)
    earlier = stored.project()
    if earlier in ("", project):
        return
    source.client.get(source.listings[0].path, {"per_page": 1})  # raises if it is not there
    for oldest in stored.all()[:1]:
        with contextlib.suppress(NotFound):
            namesake = source.discussion(oldest.label)
            if (namesake.created, namesake.author) == (oldest.created, oldest.author):
                PROJECT.put(open_writer(workspace, earlier), value=project)
                return
        progress.say(f"the remote is now {project}, so the discussions of {earlier} are dropped")
