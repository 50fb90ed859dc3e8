"""A quote from a discussion, and the code that one is looked for."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from gitmem.forge.model import Comment, Discussion, Role
from gitmem.history.discussions.stance import tells_why
from gitmem.history.topic import Topic

# What ties a remark to the code.
Tie = Literal[
    "line",  # it is on one of its lines, in a review
    "draft",  # it is on a draft of one of its lines, which was then changed
    "linked",  # the commit or its pull request gives its address
    "description",  # it opens the pull request
    "issue",  # it opens an issue that the change closed
    "comment",  # it is in the conversation of either, and names the code
]

_TIE_WORTH: dict[Tie, float] = {
    "line": 5.0,
    "draft": 3.0,
    "linked": 3.0,
    "description": 2.5,
    "issue": 2.0,
    "comment": 0.0,
}
_ROLE_WORTH: dict[Role, float] = {"member": 1.0, "contributor": 0.75, "unknown": 0.5}
INSIDERS = ("member", "contributor")
_CAUSE_WORTH = 2.0
# Past this, more shared words make no quote a better one.
_MAX_SHARED = 4.0
# Fewer words than this explain nothing without the rest of the talk.
_MIN_WORDS = 6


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


def rate(text: str, post: Discussion | Comment, tie: Tie, topic: Topic) -> Remark | None:
    """Make a remark of a quote, unless it is too short to explain anything."""
    if len(text.replace("…", "").split()) < _MIN_WORDS and text.replace("…", "").isascii():
        return None
    worth = _TIE_WORTH[tie] + _ROLE_WORTH.get(post.role, 0.0)
    worth += min(topic.score(text), _MAX_SHARED) / 2
    if tells_why(text):
        worth += _CAUSE_WORTH
    return Remark(text, post, tie, worth)


def date_of(post: Discussion | Comment) -> str:
    """Tell when something was posted, as ISO 8601."""
    return datetime.fromtimestamp(post.created, UTC).isoformat()


def may_be_quoted(post: Discussion | Comment, merged: int) -> bool:
    """Leave out bots, and what outsiders wrote after the merge, which no member need have seen.

    What is confidential is left out too, since an answer may be published.
    """
    if post.role == "bot" or post.is_confidential:
        return False
    return post.role in INSIDERS or post.created <= merged
