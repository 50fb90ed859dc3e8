"""Choose the sentences about some code from a pull request's or an issue's own page.

A description is read as the commit's message would be. A comment can be about anything, so it
must name the code, write it out, or answer a question about it.
"""

from collections.abc import Iterator, Sequence

from gitmem.forge.model import Comment, Discussion
from gitmem.history.discussions.focus import Focus
from gitmem.history.discussions.hunks import squeezed
from gitmem.history.discussions.prose import code_in, passages_in, quoted_in, without_self_quotation
from gitmem.history.discussions.rating import may_be_quoted, rate
from gitmem.history.discussions.remarks import Remark, Tie
from gitmem.history.discussions.stance import (
    agrees,
    asks_why,
    question_in,
    quote_reason,
    states_reason,
    tells_why,
)
from gitmem.history.topic import ABOUT_SCORE, NAME_WORTH, Breadth, Topic

# What a sentence of a comment must score, by how much else its discussion is about.
_COMMENT_NEEDS = {Breadth.FOCUSED: ABOUT_SCORE, Breadth.BROAD: NAME_WORTH, Breadth.SWEEPING: 4.0}
# With so much more, it need not have a word for a cause.
_SURELY = 2.0
# So many of the author's next comments may say that they acted on one.
_NEXT_REPLIES = 2
# A longer block of code is a whole patch, whose lines each have a reason of their own.
_SNIPPET_LINES = 8
_MAX_COMMENTS = 2


class Conversations:
    """Quotes what was said of some code. `has_reason` tells whether its commit gives one."""

    def __init__(self, focus: Focus, *, has_reason: bool) -> None:
        self._focus = focus
        self._has_reason = has_reason

    def opening(self, discussion: Discussion, template: frozenset[str]) -> Remark | None:
        """Quote a description, or the text of an issue. `template` holds the lines of its form."""
        if not may_be_quoted(discussion, self._focus.merged):
            return None
        return self._on_code(discussion, template) or self._on_whole_change(discussion, template)

    def _on_whole_change(self, discussion: Discussion, template: frozenset[str]) -> Remark | None:
        """Where a commit gives no reason, that of its small pull request is the best there is."""
        focus = self._focus
        if self._has_reason or discussion is not focus.pull or not focus.is_small_change:
            return None
        passages = passages_in(without_self_quotation(discussion), template)
        topic = focus.code_and_subject
        text = quote_reason(passages, topic, Breadth.BROAD, focus.commit.subject, form="opening")
        if tells_why(text) and topic.score(f"{discussion.title} {text}") >= ABOUT_SCORE:
            return self._rate(text, discussion, "description")
        return None

    def _on_code(self, discussion: Discussion, template: frozenset[str]) -> Remark | None:
        focus = self._focus
        breadth = focus.breadth_of(discussion)
        if focus.rules_out(discussion.body, breadth):
            return None
        topic = focus.topic(breadth)
        if not topic.is_known and breadth == Breadth.SWEEPING:
            # A whole commit was asked for, and the later paragraphs may be about the others.
            topic, breadth = Topic(focus.commit.subject), Breadth.BROAD
        passages = passages_in(without_self_quotation(discussion), template)
        text = quote_reason(passages, topic, breadth, focus.commit.subject, form="opening")
        if not focus.is_singled_out(text, breadth):
            return None
        tie: Tie = "issue" if discussion.kind == "issue" else "description"
        if not focus.code.is_known:
            return rate(text, discussion, tie, topic)
        # With no word for a cause it may only say again what was done, which beats nothing.
        is_all_there_is = (
            breadth == Breadth.FOCUSED
            and not self._has_reason
            and (focus.is_whole_pull or tie == "issue")
        )
        if tells_why(text) or (is_all_there_is and topic.score(text) >= 1):
            return self._rate(text, discussion, tie)
        return None

    def linked(self, comment: Comment) -> Remark | None:
        """Quote a comment whose address the commit, its pull request or its issue gives."""
        focus = self._focus
        breadth = focus.breadth_of(focus.pull)
        if breadth == Breadth.SWEEPING or not may_be_quoted(comment, focus.merged):
            return None
        text = quote_reason(
            passages_in(comment.body),
            focus.topic(breadth),
            breadth,
            focus.commit.subject,
            least=ABOUT_SCORE,
            form="comment",
        )
        if tells_why(text) and (breadth == Breadth.FOCUSED or focus.is_named_in(text)):
            return self._rate(text, comment, "linked")
        return None

    def best_comments(self, discussion: Discussion, comments: Sequence[Comment]) -> list[Remark]:
        """Quote a comment or two. What came after the merge did not shape the code."""
        if not self._focus.code.is_known:
            return []
        merged = self._focus.merged
        earlier = [each for each in comments if each.kind != "line" and each.created <= merged]
        remarks = self._remarks_in(earlier, self._focus.breadth_of(discussion))
        return sorted(remarks, key=lambda remark: -remark.worth)[:_MAX_COMMENTS]

    def _remarks_in(self, comments: Sequence[Comment], breadth: Breadth) -> Iterator[Remark]:
        comments = [comment for comment in comments if self._focus.may_quote(comment)]
        for position, comment in enumerate(comments):
            if self._focus.rules_out(comment.body, breadth):
                continue
            previous = comments[position - 1] if position else None
            remark = (
                self._answer(comment, previous, breadth)
                or self._source_of_line(comment, breadth)
                or self._stated_reason(comment, breadth)
                or self._naming_code(comment, comments[position + 1 :], breadth)
            )
            if remark:
                yield remark

    def _answer(
        self, comment: Comment, previous: Comment | None, breadth: Breadth
    ) -> Remark | None:
        """Quote the answer to a question about this code, which need not name the code again.

        The question is one that the comment quotes, or that the author was asked just before.
        """
        pull = self._focus.pull
        if pull is None or comment.label != pull.label:  # on an issue, it defends the older code
            return None
        asked = quoted_in(comment.body)
        if previous and not asked and self._focus.is_by_author(comment) and "?" in previous.body:
            asked = [] if self._focus.is_by_author(previous) else passages_in(previous.body)
        question = question_in(asked)
        if not asks_why(question) or agrees(comment.body):
            return None
        topic = self._focus.topic(breadth)
        if not self._focus.is_tiny and topic.score(question) < _COMMENT_NEEDS[breadth]:
            return None
        text = quote_reason(passages_in(comment.body), topic.with_words(question), form="comment")
        if tells_why(text) and (remark := self._rate(text, comment, "answer")):
            return remark._replace(question=question)
        return None

    def _source_of_line(self, comment: Comment, breadth: Breadth) -> Remark | None:
        """Quote a reviewer who wrote out a line of the code before the commit did."""
        if comment.created > self._focus.commit.time or self._focus.is_by_author(comment):
            return None
        lines = {squeezed(line.lstrip("+")) for line in code_in(comment.body)}
        if len(lines) > _SNIPPET_LINES or lines.isdisjoint(self._focus.new_lines):
            return None
        topic = self._focus.topic(breadth)
        text = quote_reason(passages_in(comment.body), topic, was_taken=lambda _: True)
        return self._rate(text, comment, "draft") if tells_why(text) else None

    def _stated_reason(self, comment: Comment, breadth: Breadth) -> Remark | None:
        """On a tiny change, what somebody calls the reason can only be that for this code."""
        if not (self._focus.is_tiny and states_reason(comment.body)):
            return None
        text = quote_reason(passages_in(comment.body), self._focus.topic(breadth), form="comment")
        return self._rate(text, comment, "answer") if states_reason(text) else None

    def _naming_code(
        self, comment: Comment, later: Sequence[Comment], breadth: Breadth
    ) -> Remark | None:
        """Quote the sentences of a comment that have the code's words."""
        focus = self._focus
        topic = focus.topic(breadth)
        needs = _COMMENT_NEEDS[breadth]
        if topic.ceiling(comment.body) < needs:
            return None
        was_followed = self._was_followed(comment, later)
        came_first = comment.created <= focus.commit.time

        def was_taken(proposal: str) -> bool:
            if was_followed:
                return self._is_about_code(proposal)
            # The commit was made afterwards, and has what the proposal spells out.
            return came_first and focus.has_all_code_of(proposal)

        text = quote_reason(
            passages_in(comment.body),
            topic,
            breadth,
            focus.commit.subject,
            was_taken=was_taken,
            least=needs - 1 if was_followed else needs,
            form="comment",
        )
        if not (focus.is_named_in(text) and focus.is_singled_out(text, breadth)):
            return None
        if tells_why(text) or topic.score(text) >= needs + _SURELY:
            return self._rate(text, comment, "comment")
        return None

    def _was_followed(self, comment: Comment, later: Sequence[Comment]) -> bool:
        """Tell whether the pull request's author soon said that they had acted on a comment."""
        pull = self._focus.pull
        if pull is None or comment.label != pull.label or comment.created > self._focus.commit.time:
            return False
        replies = [reply for reply in later if reply.author == pull.author][:_NEXT_REPLIES]
        return any(agrees(reply.body) for reply in replies)

    def _is_about_code(self, proposal: str) -> bool:
        """Tell whether a proposal, in a comment that was acted on, is the one about this code."""
        code = self._focus.code
        return code.score(proposal) >= 1 and (code.shares_name(proposal) or tells_why(proposal))

    def _rate(self, text: str, post: Discussion | Comment, tie: Tie) -> Remark | None:
        return rate(text, post, tie, self._focus.code_and_subject)
