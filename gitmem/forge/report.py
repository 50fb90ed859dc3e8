"""What `forge sync`, `forge clear` and `status` say of the stored discussions."""

from datetime import UTC, datetime
from typing import TypedDict

from gitmem.forge.store import LAST_SYNC, Discussions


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


def iso_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
