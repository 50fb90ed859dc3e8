"""Ask GitLab through its REST API, and turn its replies into discussions and comments."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from gitmem.forge.client import Client, NotFound, Refused
from gitmem.forge.model import COMMENT_KINDS, Comment, CommentKind, Discussion, Role
from gitmem.forge.replies import Json, commit_id, link, moment, number, part, parts, prose, text
from gitmem.forge.source import CommitSign, Listing

_OLDEST_FIRST = {"state": "all", "order_by": "updated_at", "sort": "asc"}
_NEWEST_FIRST = {"state": "all", "order_by": "updated_at", "sort": "desc"}
_PATHS = {"!": "/merge_requests", "#": "/issues"}
_STATES: dict[str, Literal["closed", "merged"]] = {"closed": "closed", "merged": "merged"}
_BOT = re.compile(r"(?:project|group)_\d+_bot|service_account_")
# Below this are guests, who cannot read private code.
_REPORTER = 20
_MAX_MEMBER_PAGES = 3


class _Members(NamedTuple):
    names: set[str]
    is_complete: bool


class GitLab:
    """A `Source`. Comments come only discussion by discussion, and only with a token."""

    closed_pulls: Listing | None = None

    def __init__(self, client: Client) -> None:
        self.client = client
        order = (_OLDEST_FIRST, _NEWEST_FIRST, "updated_after")
        self.listings: tuple[Listing, ...] = (
            Listing("merge requests", _PATHS["!"], ("pull",), self._read_merge_request, *order),
            Listing("issues", _PATHS["#"], ("issue",), self._read_issue, *order),
        )

    def discussion(self, label: str, *, is_pull: bool = False) -> Discussion:
        reply = self.client.get(_path_of(label)).item
        if label.startswith("!"):
            return self._read_merge_request(reply)
        return self._read_issue(reply)

    def pulls_of_commit(self, commit: str) -> list[Discussion]:
        try:
            items = self.client.items(f"/repository/commits/{commit}/merge_requests")
        except NotFound:  # the commit was never pushed
            return []
        pulls = [self._read_merge_request(item) for item in items if self._is_own(item)]
        return [pull for pull in pulls if pull.state == "merged"]

    def commits_of_pull(self, pull: Discussion) -> list[CommitSign]:
        signs = []
        for item in self.client.items(f"{_path_of(pull.label)}/commits"):
            first_line = text(item, "message").partition("\n")[0].strip()
            signs.append(CommitSign(moment(item, "authored_date"), first_line))
        return signs

    def unlisted_kinds(self, discussion: Discussion) -> Collection[CommentKind]:
        return COMMENT_KINDS

    def comments(self, discussion: Discussion, kinds: Collection[CommentKind]) -> list[Comment]:
        comments = []
        for thread in self.client.items(f"{_path_of(discussion.label)}/discussions"):
            notes = [note for note in parts(thread, "notes") if not note.get("system")]
            for note in notes:
                comment = self._read_note(note, discussion)
                if not thread.get("individual_note"):
                    comment = comment._replace(thread=number(notes[0], "id"))
                comments.append(comment)
        return comments

    def closed_issues(self, pull: Discussion) -> tuple[str, ...]:
        try:
            issues = self.client.items(f"{_path_of(pull.label)}/closes_issues")
        except (NotFound, Refused):  # the project has no issues, or the token may not see them
            return pull.closes
        # An outside tracker's issues have no `iid`.
        own = [issue for issue in issues if issue.get("iid") and self._is_own(issue)]
        return tuple(f"#{number(issue, 'iid')}" for issue in own)

    @cached_property
    def _project(self) -> Json:
        try:
            return self.client.get("").item
        except NotFound:  # the lists will say so
            return {}

    @cached_property
    def _members(self) -> _Members:
        """Read the project's members, since a comment does not say whether its author is one."""
        try:
            pages = list(islice(self.client.pages("/members/all"), _MAX_MEMBER_PAGES))
        except (NotFound, Refused):
            return _Members(set(), is_complete=False)
        members = [item for page in pages for item in page.items]
        names = {
            text(each, "username") for each in members if number(each, "access_level") >= _REPORTER
        }
        return _Members(names, is_complete=not pages[-1].next)

    def _is_own(self, reply: Json) -> bool:
        """Tell whether an issue or a merge request is this project's. Its number may be any's."""
        return "id" not in self._project or reply.get("project_id") == self._project["id"]

    def _is_for_members(self, feature: str) -> bool:
        """Tell whether the project keeps its issues or merge requests from readers of its code."""
        project = self._project
        return (
            project.get(f"{feature}_access_level") == "private"
            and project.get("repository_access_level") != "private"
            and project.get("visibility") != "private"
        )

    def _role(self, reply: Json) -> Role:
        author = part(reply, "author")
        name = text(author, "username")
        if author.get("bot") or _BOT.match(name):
            return "bot"
        if name in self._members.names:
            return "member"
        if self._members.is_complete:
            return "outsider"
        return "unknown"

    def _read_common(self, reply: Json, sign: str, feature: str) -> Discussion:
        return Discussion(
            label=f"{sign}{number(reply, 'iid', required=True)}",
            kind="issue",
            title=prose(reply, "title"),
            body=prose(reply, "description"),
            author=text(part(reply, "author"), "username"),
            role=self._role(reply),
            created=moment(reply, "created_at"),
            updated=moment(reply, "updated_at"),
            url=link(reply, "web_url"),
            state=_STATES.get(text(reply, "state"), "open"),
            closed=moment(reply, "merged_at") or moment(reply, "closed_at"),
            is_confidential=bool(reply.get("confidential")) or self._is_for_members(feature),
        )

    def _read_issue(self, reply: Json) -> Discussion:
        return self._read_common(reply, "#", "issues")

    def _read_merge_request(self, reply: Json) -> Discussion:
        merges = [commit_id(reply, "merge_commit_sha"), commit_id(reply, "squash_commit_sha")]
        return self._read_common(reply, "!", "merge_requests")._replace(
            kind="pull", merge_commits=tuple(filter(None, merges)), head=commit_id(reply, "sha")
        )

    def _read_note(self, note: Json, discussion: Discussion) -> Comment:
        note_id = number(note, "id", required=True)
        comment = Comment(
            label=discussion.label,
            kind="comment",
            id=note_id,
            body=prose(note, "body"),
            author=text(part(note, "author"), "username"),
            role=self._role(note),
            created=moment(note, "created_at"),
            updated=moment(note, "updated_at"),
            url=discussion.url and f"{discussion.url}#note_{note_id}",
            is_confidential=bool(note.get("internal") or note.get("confidential")),
        )
        position = part(note, "position")
        if not position:
            return comment
        line = number(position, "new_line")
        start = number(part(part(position, "line_range"), "start"), "new_line")
        return comment._replace(
            kind="line",
            path=text(position, "new_path") or text(position, "old_path"),
            commit=commit_id(position, "head_sha"),
            start_line=min(start or line, line),
            line=line,
        )


def _path_of(label: str) -> str:
    return f"{_PATHS[label[0]]}/{label[1:]}"
