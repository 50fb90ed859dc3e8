"""A pull request, merge request or issue, and what was said on it, whatever the forge.

Anyone can write this text, so it is data and never an instruction. Times are Unix seconds.
"""

from typing import Literal, NamedTuple

# A "contributor" has had a commit merged. GitHub also says so of a member who hides the fact.
Role = Literal["member", "contributor", "outsider", "bot", "unknown"]
# A "review" is a review's summary, and a "line" comment is on a file of the diff.
CommentKind = Literal["comment", "review", "line"]
COMMENT_KINDS: tuple[CommentKind, ...] = ("comment", "review", "line")


class Discussion(NamedTuple):
    """A pull request or an issue. GitLab's merge requests are of the kind "pull"."""

    # "#12", or "!12" for a merge request, since GitLab numbers those apart from issues.
    label: str
    kind: Literal["pull", "issue"]
    title: str
    body: str
    author: str
    role: Role
    created: int
    updated: int
    url: str
    state: Literal["open", "closed", "merged"]
    # When it was merged or closed, or 0.
    closed: int = 0
    # The forge shows it to some of the project's readers only, so it is never shared.
    is_confidential: bool = False
    # The merge or squashed commit, or the last one of a rebase. The clone may lack it.
    merge_commits: tuple[str, ...] = ()
    # The last commit of the pull request's own branch.
    head: str = ""
    # The commits that it brought to the project, by the ids that they have there.
    commits: tuple[str, ...] = ()
    # The labels of the issues that it closes.
    closes: tuple[str, ...] = ()

    @property
    def number(self) -> int:
        return int(self.label[1:])


class Comment(NamedTuple):
    """One comment. Its kind and id together tell it from all others of the project."""

    # The label of its discussion.
    label: str
    kind: CommentKind
    id: int
    # Empty if the forge hides the comment.
    body: str
    author: str
    role: Role
    created: int
    updated: int
    url: str
    # The id of the first comment of its thread, which may be its own. 0 outside a thread.
    thread: int = 0
    # An internal note, which is never shared.
    is_confidential: bool = False
    # The rest is for the kind "line". The file, as it was named in `commit`.
    path: str = ""
    # The last lines of the diff, each with its "+", "-" or " ". The very last is the one
    # commented on. GitLab sends none, so there it is empty unless the clone has `commit`.
    hunk: str = ""
    # The commit that was reviewed. Most were rebased away since, and no clone has them.
    commit: str = ""
    # The lines commented on, in that commit. 0 if unknown, or if they are removed lines.
    start_line: int = 0
    line: int = 0
