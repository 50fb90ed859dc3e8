"""What `forge sync`, `forge clear` and `status` say of the stored discussions."""

import os
from typing import TypedDict

from gitmem.forge.replies import iso_time
from gitmem.forge.store import LAST_SYNC, Discussions
from gitmem.workspace import Workspace


class DiscussionsReport(TypedDict):
    # The project's web address, or None if nothing was ever fetched.
    project: str | None
    pulls: int
    issues: int
    comments: int
    # When `forge sync` last ran here, and whether it fetched all there was.
    synced: str | None
    complete: bool


class SyncReport(DiscussionsReport):
    # How many discussions are new, changed or deleted.
    changed: int
    requests: int
    # The variable or program that gave the token, and what to do if it was missing or too weak.
    token_from: str | None
    token_advice: str
    # When the rate limit that ended the run is lifted.
    limited_until: str | None
    # What the forge would not give, such as "comments", each with the reason.
    withheld: dict[str, str]


def stored_discussions(workspace: Workspace) -> DiscussionsReport:
    """Describe a clone's discussions, without making a cache where there is none."""
    if not os.path.exists(workspace.cache.facts):
        return DiscussionsReport(
            project=None, pulls=0, issues=0, comments=0, synced=None, complete=False
        )
    return describe_discussions(Discussions(workspace.facts))


def describe_discussions(discussions: Discussions) -> DiscussionsReport:
    counts = discussions.counts()
    last = LAST_SYNC.get(discussions)
    return DiscussionsReport(
        project=discussions.project() or None,
        pulls=counts["pulls"],
        issues=counts["issues"],
        comments=counts["comments"],
        synced=iso_time(last.time) if last else None,
        complete=bool(last and last.is_complete),
    )
