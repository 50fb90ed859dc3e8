"""A quote from a discussion. Every answer imports this module, so it imports nothing of weight."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from gitmem.forge.model import Comment, Discussion

# What ties a remark to the code.
Tie = Literal[
    "line",  # it is on one of its lines, in a review
    "draft",  # it is on a draft of the code, which was then changed
    "linked",  # the commit or its pull request gives its address
    "description",  # it opens the pull request
    "issue",  # it opens an issue that the change closed
    "answer",  # it says why, when asked or unasked, in the conversation of either
    "comment",  # it is in the conversation of either, and names the code
]


class Remark(NamedTuple):
    """Some sentences of a description or a comment."""

    text: str
    post: Discussion | Comment
    tie: Tie
    worth: float
    # Today's number of the line that it is on, or 0.
    line: int = 0
    # The question that it answers.
    question: str = ""


def date_of(post: Discussion | Comment) -> str:
    """Tell when something was posted, as ISO 8601."""
    return datetime.fromtimestamp(post.created, UTC).isoformat()
