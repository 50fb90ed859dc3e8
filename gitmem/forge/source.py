"""What fetching needs of a forge. `github.py` and `gitlab.py` each provide it."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from gitmem.forge.client import Client, Query
from gitmem.forge.model import Comment, CommentKind, Discussion
from gitmem.forge.replies import Json


class Listing(NamedTuple):
    """A list of the whole project's items, which can be sorted by when each last changed."""

    name: str
    path: str
    # The kinds of discussion or comment that it holds.
    kinds: tuple[str, ...]
    read: Callable[[Json], Discussion | Comment]
    oldest_first: Query
    newest_first: Query
    # The parameter that leaves out what has not changed since a date.
    since: str


class CommitSign(NamedTuple):
    """What a commit keeps through a rebase."""

    authored: int
    first_line: str


class Source(Protocol):
    """One project on a forge. A method raises `NotFound` if the discussion is gone."""

    client: Client
    # The lists of discussions come before those of comments.
    listings: tuple[Listing, ...]
    # The list that adds their commits to pull requests, if `listings` leave those out.
    closed_pulls: Listing | None

    def discussion(self, label: str, *, is_pull: bool = False) -> Discussion:
        """Fetch a discussion. Knowing that it `is_pull` may save a request."""

    def pulls_of_commit(self, commit: str) -> list[Discussion]:
        """Return the merged pull requests that the forge says a commit came with."""

    def commits_of_pull(self, pull: Discussion) -> list[CommitSign]: ...

    def unlisted_kinds(self, discussion: Discussion) -> Collection[CommentKind]:
        """Return the kinds of comment that no listing brings, and that are worth a request."""

    def comments(self, discussion: Discussion, kinds: Collection[CommentKind]) -> list[Comment]: ...

    def closed_issues(self, pull: Discussion) -> tuple[str, ...]:
        """Return the labels of the issues that a merged pull request closed."""
