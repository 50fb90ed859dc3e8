"""Tell how much of a discussion is about one piece of code, and by which words that shows."""

import re
from functools import cached_property

from gitmem.forge.model import Comment, Discussion
from gitmem.history.discussions.extent import Extent
from gitmem.history.discussions.hunks import MIN_DISTINCT, squeezed
from gitmem.history.discussions.rating import may_be_quoted
from gitmem.history.discussions.stance import tells_why
from gitmem.history.evidence import Evidence
from gitmem.history.pull_requests import SMALL_PULL
from gitmem.history.quotes import gives_reason, is_named_after
from gitmem.history.topic import ABOUT_SCORE, NAME_WORTH, Breadth, Topic, terms_of

# An issue that a change cites, and that was closed within so many seconds, was closed by it.
_CLOSED_SOON = 7 * 24 * 3600
# More lines than this share some word with any text.
_FEW_LINES = 3


class Focus:
    """The code that some evidence is about, within its commit and its pull request."""

    def __init__(self, evidence: Evidence, pull: Discussion | None, extent: Extent) -> None:
        self.commit = evidence.commit
        self.code = evidence.topic
        self.pull = pull
        self._extent = extent
        # When the change was merged.
        self.merged = self.commit.time
        self.is_whole_pull = True
        if pull:
            self.merged = pull.closed
            others = set(pull.commits) - {self.commit.oid, evidence.merge_commit}
            self.is_whole_pull = not others and evidence.pull_size <= 1
        pull_size = max(evidence.pull_size, len(pull.commits) if pull else 0)
        self.is_small_change = pull_size <= SMALL_PULL and not extent.is_large
        # The pull request did next to nothing else.
        self.is_tiny = self.is_whole_pull and extent.is_all_about(self.code.lines)
        self.has_many_lines = len(self.code.lines) > _FEW_LINES

    def is_by_author(self, post: Discussion | Comment) -> bool:
        """Tell whether a post is by the author of the pull request."""
        return self.pull is not None and post.author == self.pull.author

    def may_quote(self, post: Discussion | Comment) -> bool:
        """Of outsiders, hear only the one who opened a discussion, or who wrote the code."""
        is_aside = isinstance(post, Comment) and post.role == "outsider"
        if is_aside and not self.is_by_author(post):
            return False
        return may_be_quoted(post, self.merged)

    def dealt_with(self, issue: Discussion) -> bool:
        """Tell whether the change answers an issue that it cites, and does not just mention it."""
        titles = self.commit.subject
        if self.pull:
            if issue.label in self.pull.closes:
                return True
            titles += f" {self.pull.title}"
        if re.search(rf"{issue.label}\b", titles) or self._is_named_after(issue):
            return True
        return 0 <= issue.closed - self.merged <= _CLOSED_SOON

    def breadth_of(self, discussion: Discussion | None) -> Breadth:
        """Tell how much else a discussion is about. One named after the commit is its own."""
        if not (self.is_whole_pull or any(map(self._is_named_after, (discussion, self.pull)))):
            return Breadth.SWEEPING
        if not self.code.is_known:
            return Breadth.FOCUSED
        return self._extent.breadth(self.code.lines)

    def _is_named_after(self, discussion: Discussion | None) -> bool:
        return discussion is not None and is_named_after(self.commit.subject, discussion.title)

    def topic(self, breadth: Breadth) -> Topic:
        """Return the words that show a sentence, in a discussion so broad, to be about the code."""
        if breadth == Breadth.FOCUSED:
            return self.code_and_subject
        if breadth == Breadth.SWEEPING and self.has_many_lines:
            return self._own_name
        return self._own_words

    @cached_property
    def code_and_subject(self) -> Topic:
        """A focused commit's subject says what its code does, in a discussion's kind of words."""
        if not self.code.is_known:
            return self.code
        return self.code.with_words(self.commit.subject)

    @cached_property
    def _own_name(self) -> Topic:
        return self.code.only_name()

    @cached_property
    def _own_words(self) -> Topic:
        """What tells this code from the rest of its commit and of its pull request."""
        common = self._extent.common_terms(self.code.lines)
        if self.pull:
            common |= terms_of(self.pull.title)
        return self.code.without(common)

    @cached_property
    def new_lines(self) -> set[str]:
        """The lines of the code that the commit added, but for those that any program has."""
        lines = {squeezed(line) for line in self.code.lines}.intersection(self._extent.added)
        return {line for line in lines if len(line) >= MIN_DISTINCT}

    def count_lines_with(self, piece: str) -> int:
        """Count the lines of the commit that hold a piece of code."""
        return sum(piece in line for line in self._extent.added)

    def has_all_code_of(self, sentence: str) -> bool:
        """Tell whether a sentence has code in it, and all of that is in these lines."""
        pieces = [squeezed(piece) for piece in re.findall(r"`([^`]+)`", sentence)]
        own = " ".join(map(squeezed, self.code.lines))
        return bool(pieces) and all(piece in own for piece in pieces)

    def rules_out(self, text: str, breadth: Breadth) -> bool:
        """Rule out most of a long discussion without the cost of reading it."""
        if breadth != Breadth.SWEEPING or not self.code.is_known:
            return False
        return not self.topic(breadth).may_share_name(text)

    def is_named_in(self, text: str) -> bool:
        """Tell whether a text has words of the code itself, and not only of its commit."""
        score = self.code.score(text)
        if self.is_tiny and tells_why(text):
            return score >= 1 or self.code_and_subject.score(text) >= ABOUT_SCORE
        if self.has_many_lines:
            return score >= NAME_WORTH
        return score >= 1

    def is_singled_out(self, text: str, breadth: Breadth) -> bool:
        """In a discussion of much else, a text must name the symbol, or say why it has a name."""
        if breadth != Breadth.SWEEPING:
            return True
        topic = self.topic(breadth)
        return topic.is_named_in(text) or (topic.shares_name(text) and gives_reason(text))
