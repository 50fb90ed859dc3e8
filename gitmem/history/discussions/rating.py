"""Tell whose words may be quoted, and which of a change's quotes explains it best."""

import re

from gitmem.forge.model import Comment, Discussion, Role
from gitmem.history.discussions.remarks import Remark, Tie
from gitmem.history.discussions.stance import tells_why
from gitmem.history.passages import split_sentences
from gitmem.history.quotes import CUT
from gitmem.history.topic import Topic

INSIDERS = ("member", "contributor")

_TIE_WORTH: dict[Tie, float] = {
    "line": 5.0,
    "draft": 3.0,
    "linked": 3.0,
    "description": 2.5,
    "issue": 2.0,
    "answer": 2.0,
    "comment": 0.0,
}
_ROLE_WORTH: dict[Role, float] = {"member": 1.0, "contributor": 0.75, "unknown": 0.5}
_CAUSE_WORTH = 2.0
# Past this, more shared words make no quote a better one.
_MAX_SHARED = 4.0
# Fewer words than this explain nothing without the rest of the talk.
_MIN_WORDS = 6


def rate(text: str, post: Discussion | Comment, tie: Tie, topic: Topic) -> Remark | None:
    """Make a remark of a quote, unless it is too short to explain anything."""
    said = text.replace(CUT, "")
    if said.isascii() and len(said.split()) < _MIN_WORDS:
        return None
    # It only leads up to a log or to code, which is left out.
    if len(split_sentences(said.strip())) == 1 and re.search(rf"(?::|, \w+) {CUT}$", text):
        return None
    worth = _TIE_WORTH[tie] + _ROLE_WORTH.get(post.role, 0.0)
    worth += min(topic.score(text), _MAX_SHARED) / 2
    if tells_why(text):
        worth += _CAUSE_WORTH
    return Remark(text, post, tie, worth)


def may_be_quoted(post: Discussion | Comment, merged: int) -> bool:
    """Leave out bots, and what outsiders wrote after the merge, which no member need have seen.

    What is confidential is left out too, since an answer may be published.
    """
    if post.role == "bot" or post.is_confidential:
        return False
    # A discussion's date of change also moves with each comment on it.
    written = post.updated if isinstance(post, Comment) else post.created
    return post.role in INSIDERS or written <= merged
