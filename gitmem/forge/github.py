"""Ask GitHub, or one of its enterprise hosts, through the REST API."""

from collections.abc import Collection

from gitmem.forge import github_replies as replies
from gitmem.forge.client import Client, NotFound, NotUnderstood
from gitmem.forge.model import Comment, CommentKind, Discussion
from gitmem.forge.replies import moment, part, text
from gitmem.forge.source import CommitSign, Listing

_OLDEST_FIRST = {"sort": "updated", "direction": "asc"}
_NEWEST_FIRST = {"sort": "updated", "direction": "desc"}
# GitHub has had reviews since September 2016.
_REVIEWS_BEGAN = 1_472_688_000


class GitHub:
    """A `Source`. Whole lists bring all text but the summaries of reviews."""

    listings: tuple[Listing, ...] = (
        Listing(
            "issues and pull requests",
            "/issues",
            ("issue", "pull"),
            replies.read_discussion,
            {"state": "all", **_OLDEST_FIRST},
            {"state": "all", **_NEWEST_FIRST},
            "since",
        ),
        Listing(
            "comments",
            "/issues/comments",
            ("comment",),
            replies.read_comment,
            _OLDEST_FIRST,
            _NEWEST_FIRST,
            "since",
        ),
        Listing(
            "review comments",
            "/pulls/comments",
            ("line",),
            replies.read_line_comment,
            _OLDEST_FIRST,
            _NEWEST_FIRST,
            "since",
        ),
    )
    closed_pulls: Listing | None = Listing(
        "merges",
        "/pulls",
        ("pull",),
        replies.read_discussion,
        {"state": "closed", **_OLDEST_FIRST},
        {"state": "closed", **_NEWEST_FIRST},
        "",
    )

    def __init__(self, client: Client) -> None:
        self.client = client

    def discussion(self, label: str, *, is_pull: bool = False) -> Discussion:
        if not is_pull:
            issue = replies.read_discussion(self.client.get(f"/issues/{label[1:]}").item)
            if issue.label != label:
                raise NotFound(f"{label} has moved to another project")
            if issue.kind == "issue":
                return issue
        return replies.read_discussion(self.client.get(f"/pulls/{label[1:]}").item)

    def pulls_of_commit(self, commit: str) -> list[Discussion]:
        try:
            items = self.client.items(f"/commits/{commit}/pulls")
        except (NotFound, NotUnderstood):  # the commit was never pushed
            return []
        pulls = [replies.read_discussion(item) for item in items]
        return [pull for pull in pulls if pull.state == "merged" and self._is_own(pull)]

    def _is_own(self, pull: Discussion) -> bool:
        """Tell whether a pull request is this project's, and not that of a fork or its parent."""
        if replies.project_of(pull) == self.client.access.project.lower():
            return True
        try:  # the project may have been renamed
            return self.discussion(pull.label, is_pull=True).url == pull.url
        except NotFound:
            return False

    def commits_of_pull(self, pull: Discussion) -> list[CommitSign]:
        signs = []
        for item in self.client.items(f"/pulls/{pull.number}/commits"):
            commit = part(item, "commit")
            first_line = text(commit, "message").partition("\n")[0].strip()
            signs.append(CommitSign(moment(part(commit, "author"), "date"), first_line))
        return signs

    def unlisted_kinds(self, discussion: Discussion) -> Collection[CommentKind]:
        if discussion.state == "merged" and discussion.closed >= _REVIEWS_BEGAN:
            return ["review"]
        return ()

    def comments(self, discussion: Discussion, kinds: Collection[CommentKind]) -> list[Comment]:
        number = discussion.number
        comments: list[Comment] = []
        if "comment" in kinds:
            comments += map(replies.read_comment, self.client.items(f"/issues/{number}/comments"))
        if "line" in kinds and discussion.kind == "pull":
            items = self.client.items(f"/pulls/{number}/comments")
            comments += map(replies.read_line_comment, items)
        if "review" in kinds and discussion.kind == "pull":
            comments += map(replies.read_review, self.client.items(f"/pulls/{number}/reviews"))
        if any(comment.label != discussion.label for comment in comments):
            raise NotFound(f"{discussion.label} has moved to another project")
        return comments

    def closed_issues(self, pull: Discussion) -> tuple[str, ...]:
        """Return those that its text names, since the REST API keeps no record of them."""
        return pull.closes
