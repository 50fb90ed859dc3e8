"""Turn the replies of GitHub's REST API into discussions and comments."""

import re
from typing import Literal

from gitmem.forge.model import Comment, CommentKind, Discussion, Role
from gitmem.forge.replies import Json, commit_id, link, moment, number, part, prose, text

_ROLES: dict[str, Role] = {
    "OWNER": "member",
    "MEMBER": "member",
    "COLLABORATOR": "member",
    "CONTRIBUTOR": "contributor",
    "": "unknown",
}
# GitHub's own keywords. The number may follow a project's name, or end an issue's address.
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    r"(?:(?P<project>[\w.-]+/[\w.-]+)?#|GH-|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)"
    r"(?P<number>[1-9]\d{0,8})\b",
    re.IGNORECASE | re.ASCII,
)
# A template's example, such as "Fixes #123", closes nothing.
_NOT_PROSE = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def read_discussion(reply: Json) -> Discussion:
    """Read an issue or a pull request. One that is listed among the issues has no commits."""
    is_pull = "head" in reply or bool(reply.get("pull_request"))
    merged = moment(reply, "merged_at") or moment(part(reply, "pull_request"), "merged_at")
    state: Literal["open", "closed", "merged"] = "open"
    if merged:
        state = "merged"
    elif text(reply, "state") == "closed":
        state = "closed"
    discussion = Discussion(
        label=f"#{number(reply, 'number', required=True)}",
        kind="issue",
        title=prose(reply, "title"),
        body=prose(reply, "body"),
        author=_author(reply),
        role=_role(reply),
        created=moment(reply, "created_at"),
        updated=moment(reply, "updated_at"),
        url=link(reply, "html_url"),
        state=state,
        closed=merged or moment(reply, "closed_at"),
    )
    if not is_pull:
        return discussion
    merge_commits = []
    # Until it is merged, this names a trial merge that is on no branch.
    if merged and (merge := commit_id(reply, "merge_commit_sha")):
        merge_commits.append(merge)
    return discussion._replace(
        kind="pull",
        merge_commits=tuple(merge_commits),
        head=commit_id(part(reply, "head"), "sha"),
        closes=_closed_issues(discussion),
    )


def read_comment(reply: Json) -> Comment:
    """Read a comment on an issue, or on a pull request as a whole."""
    return _comment(reply, "comment", _label_in(reply, "issue_url"))


def read_review(reply: Json) -> Comment:
    """Read a review's summary. One that is not submitted yet is its author's own, and is empty."""
    submitted = moment(reply, "submitted_at")
    review = _comment(reply, "review", _label_in(reply, "pull_request_url"))
    if not submitted:
        return review._replace(body="")
    return review._replace(created=submitted, updated=submitted)


def read_line_comment(reply: Json) -> Comment:
    """Read a review comment."""
    comment = _comment(reply, "line", _label_in(reply, "pull_request_url"))
    line = start_line = 0
    if text(reply, "side") != "LEFT":
        line = number(reply, "original_line")
        start_line = number(reply, "original_start_line") or line
    hunk = ""
    if text(reply, "subject_type") != "file":
        hunk = re.sub(r"\A@@.*\n?", "", text(reply, "diff_hunk"))
    return comment._replace(
        thread=number(reply, "in_reply_to_id") or comment.id,
        path=text(reply, "path"),
        hunk=hunk,
        commit=commit_id(reply, "original_commit_id"),
        start_line=start_line,
        line=line,
    )


def project_of(discussion: Discussion) -> str:
    """Return the "owner/name" in a discussion's link, in lower case."""
    return "/".join(discussion.url.lower().split("/")[3:5])


def _comment(reply: Json, kind: CommentKind, label: str) -> Comment:
    body = prose(reply, "body")
    if reply.get("minimized"):
        body = ""
    return Comment(
        label=label,
        kind=kind,
        id=number(reply, "id", required=True),
        body=body,
        author=_author(reply),
        role=_role(reply),
        created=moment(reply, "created_at"),
        updated=moment(reply, "updated_at"),
        url=link(reply, "html_url"),
    )


def _label_in(reply: Json, name: str) -> str:
    """Return the label of the discussion whose API address is in this field."""
    match = re.search(r"/([1-9][0-9]{0,8})$", text(reply, name))
    if not match:
        raise ValueError(f"{name} names no discussion")
    return f"#{match[1]}"


def _author(reply: Json) -> str:
    # GitHub shows a deleted account under this name.
    return text(part(reply, "user"), "login") or "ghost"


def _role(reply: Json) -> Role:
    if text(part(reply, "user"), "type") == "Bot":
        return "bot"
    return _ROLES.get(text(reply, "author_association"), "outsider")


def _closed_issues(pull: Discussion) -> tuple[str, ...]:
    """List the issues of its own project that a pull request says it closes."""
    own_project = project_of(pull)
    labels = []
    for match in _CLOSING.finditer(_NOT_PROSE.sub(" ", f"{pull.title}\n{pull.body}")):
        project = match["project"] or match["linked"] or own_project
        if project.lower() == own_project:
            labels.append(f"#{match['number']}")
    return tuple(dict.fromkeys(labels))
