"""Choose the sentences about some code from a pull request's or an issue's own page.

A description is read as the commit's message would be. A comment can be about anything, so it
must name the code.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from gitmem.forge.model import Comment, Discussion
from gitmem.git.commits import Commit
from gitmem.history.discussions.extent import Extent
from gitmem.history.discussions.hunks import MIN_DISTINCT, squeezed
from gitmem.history.discussions.prose import code_in, passages_in, without_self_quotation
from gitmem.history.discussions.remarks import Remark, Tie, may_be_quoted, rate
from gitmem.history.discussions.stance import agrees, quote_reason, tells_why
from gitmem.history.evidence import Evidence
from gitmem.history.quotes import is_named_after
from gitmem.history.topic import NAME_WORTH, Breadth, Topic, terms_of

# What a sentence of a comment must score, by how much else its discussion is about.
_COMMENT_NEEDS = {Breadth.FOCUSED: 2.0, Breadth.BROAD: NAME_WORTH, Breadth.SWEEPING: 4.0}
# With so much more, it need not have a word for a cause.
_SURELY = 2.0
# An issue that a change cites, and that was closed so many seconds after it, was closed by it.
_CLOSED_SOON = 7 * 24 * 3600
_NEXT_REPLIES = 2
_MAX_COMMENTS = 2


class Conversations:
    """Quotes what was said of one commit, for the code that its evidence is about."""

    def __init__(self, evidence: Evidence, pull: Discussion | None, extent: Extent) -> None:
        self._commit = evidence.commit
        self._has_reason = bool(evidence.reason)
        self._code = evidence.topic
        self._pull = pull
        self._extent = extent
        self._merged = pull.closed if pull else self._commit.time
        self._breadth = Breadth.FOCUSED
        if self._code.is_known:
            self._breadth = extent.breadth(self._code.lines)
        self._is_whole_pull = pull is None or _is_only_commit(pull, evidence)

    def _breadth_of(self, discussion: Discussion) -> Breadth:
        """Tell how much else a discussion is about. One named after the commit is its own."""
        if _is_named_after(discussion, self._commit):
            return self._breadth
        if self._is_whole_pull or (self._pull and _is_named_after(self._pull, self._commit)):
            return self._breadth
        return Breadth.SWEEPING

    def _was_closed_by_it(self, issue: Discussion) -> bool:
        if self._pull and issue.label in self._pull.closes:
            return True
        titles = f"{self._commit.subject} {self._pull.title if self._pull else ''}"
        if re.search(rf"{issue.label}\b", titles):
            return True
        return 0 <= issue.closed - self._merged <= _CLOSED_SOON

    def remarks(
        self, discussion: Discussion, comments: Sequence[Comment], template: frozenset[str]
    ) -> Iterator[Remark]:
        """Quote a pull request or an issue. What came after the merge did not shape the code."""
        # An issue that it only mentions may be about any other work.
        is_own = _is_named_after(discussion, self._commit) or self._was_closed_by_it(discussion)
        if discussion.kind == "issue" and not is_own:
            return
        breadth = self._breadth_of(discussion)
        if remark := self._opening(discussion, breadth, template):
            yield remark
        if not self._code.is_known:
            return
        earlier = [
            each for each in comments if each.kind != "line" and each.created <= self._merged
        ]
        remarks = []
        for position, comment in enumerate(earlier):
            if remark := self._comment(comment, breadth, earlier[position + 1 :]):
                remarks.append(remark)
        yield from sorted(remarks, key=lambda remark: -remark.worth)[:_MAX_COMMENTS]

    def _opening(
        self, discussion: Discussion, breadth: Breadth, template: frozenset[str]
    ) -> Remark | None:
        if not may_be_quoted(discussion, self._merged):
            return None
        passages = passages_in(without_self_quotation(discussion), template)
        topic = self._topic(breadth)
        if not topic.is_known and breadth == Breadth.SWEEPING:
            # A whole commit was asked for, and the later paragraphs may be about the others.
            topic, breadth = Topic(self._commit.subject), Breadth.BROAD
        text = quote_reason(passages, topic, breadth, self._commit.subject, form="opening")
        # Without a cause, it only says again what the change is.
        is_needed = breadth == Breadth.FOCUSED and not self._has_reason
        is_needed = is_needed and self._code_and_subject.score(text) >= 1
        if discussion.kind == "issue":
            return self._rate(text, discussion, "issue", is_needed)
        is_needed = (is_needed and self._is_whole_pull) or not self._code.is_known
        return self._rate(text, discussion, "description", is_needed)

    def linked(self, comment: Comment) -> Remark | None:
        """Quote a comment whose address the commit, its pull request or its issue gives."""
        if not may_be_quoted(comment, self._merged):
            return None
        breadth = self._breadth
        if self._pull:
            breadth = self._breadth_of(self._pull)
        if breadth == Breadth.SWEEPING:
            return None
        passages = passages_in(comment.body)
        text = quote_reason(
            passages, self._topic(breadth), breadth, self._commit.subject, least=1, form="comment"
        )
        return self._rate(text, comment, "linked", is_needed=False)

    def _comment(
        self, comment: Comment, breadth: Breadth, later: Sequence[Comment]
    ) -> Remark | None:
        topic = self._topic(breadth)
        is_author = self._pull is not None and comment.author == self._pull.author
        if not may_be_quoted(comment, self._merged) or (
            comment.role == "outsider" and not is_author
        ):
            return None
        needs = _COMMENT_NEEDS[breadth]
        if topic.most(comment.body) < needs:
            return None
        is_followed = self._has_code(comment) or self._was_followed(comment, later)
        if is_followed:
            needs -= 1
        text = quote_reason(
            passages_in(comment.body),
            topic,
            breadth,
            self._commit.subject,
            was_taken=lambda proposal: is_followed and self._code.score(proposal) >= 1,
            least=needs,
            form="comment",
        )
        if self._code.score(text) < 1:
            return None
        return self._rate(text, comment, "comment", topic.score(text) >= needs + _SURELY)

    def _has_code(self, comment: Comment) -> bool:
        """Tell whether a comment wrote out a line of the code before the commit did."""
        if comment.created > self._commit.time:
            return False
        written = {squeezed(line) for line in self._code.lines if len(line.strip()) >= MIN_DISTINCT}
        return not written.isdisjoint(squeezed(line.lstrip("+")) for line in code_in(comment.body))

    def _was_followed(self, comment: Comment, later: Sequence[Comment]) -> bool:
        """Tell whether the pull request's author soon said that they had acted on a comment."""
        pull = self._pull
        if pull is None or comment.label != pull.label or comment.created > self._commit.time:
            return False
        replies = [reply for reply in later if reply.author == pull.author][:_NEXT_REPLIES]
        return any(agrees(reply.body) for reply in replies)

    def _topic(self, breadth: Breadth) -> Topic:
        if breadth == Breadth.FOCUSED:
            return self._code_and_subject
        return self._own_words

    @cached_property
    def _own_words(self) -> Topic:
        """What tells this code from the rest of its commit and of its pull request."""
        common = self._extent.common_terms(self._code.lines)
        if self._pull:
            common |= terms_of(self._pull.title)
        return self._code.without(common)

    @cached_property
    def _code_and_subject(self) -> Topic:
        """A focused commit's subject says what its code does, in a discussion's kind of words."""
        if not self._code.is_known:
            return self._code
        return self._code.with_words(self._commit.subject)

    def _rate(
        self, text: str, post: Discussion | Comment, tie: Tie, is_needed: bool
    ) -> Remark | None:
        if not (is_needed or tells_why(text)):
            return None
        return rate(text, post, tie, self._code_and_subject)


def _is_only_commit(pull: Discussion, evidence: Evidence) -> bool:
    others = set(pull.commits).difference(pull.merge_commits, [evidence.commit.oid])
    return not others and evidence.pull_size <= 1


def _is_named_after(discussion: Discussion, commit: Commit) -> bool:
    return is_named_after(commit.subject, discussion.title)
