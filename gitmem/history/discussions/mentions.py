"""Find the posts that spell out a telling piece of a line, such as `-gdwarf-4` or `max_idle`.

Such a post is about the line wherever it stands, even if it is worded as a proposal: the piece is
in the code that was merged.
"""

import re
from collections.abc import Iterator, Sequence

from gitmem.forge.model import Comment, Discussion
from gitmem.history.discussions.focus import Focus
from gitmem.history.discussions.hunks import FileVersion, squeezed
from gitmem.history.discussions.prose import passages_in, quoted_in
from gitmem.history.discussions.rating import rate
from gitmem.history.discussions.remarks import Remark
from gitmem.history.discussions.stance import question_in, quote_reason, tells_why
from gitmem.history.topic import Breadth

_WORD = re.compile(r"(?<![\w/-])--?[A-Za-z][\w-]+|(?<![\w/])\w+(?:\.h\b)?")
# An option, a name of several words, or a header.
_TELLING = re.compile(r"^-|[^\W_]_[^\W_]|[a-z][A-Z]|\.")
# Several words of code, as in `volatile int`.
_PHRASE = re.compile(r"`([^`\s]+ [^`]{2,80})`")
# A piece that is on more lines of its file, or of its commit, tells none of them apart.
_MAX_LINES_WITH_PIECE = 3
_MAX_POSTS = 2
# A paragraph this short, in characters, goes on in the next.
_SHORT_PARAGRAPH = 160


class Mentions:
    """Reads a discussion for the pieces of a few lines. `file` is as their commit left it."""

    def __init__(self, focus: Focus, discussion: Discussion, file: FileVersion) -> None:
        self._focus = focus
        self._discussion = discussion
        self._file = file
        self._code = " ".join(map(squeezed, focus.code.lines))
        words = filter(_TELLING.search, _WORD.findall(self._code))
        self._words = set(filter(self._is_rare, words))

    def best(self, comments: Sequence[Comment]) -> list[Remark]:
        """Quote the posts that say most of why the lines have those pieces."""
        openings = {comment.id: comment for comment in comments if comment.kind == "line"}
        remarks = []
        posts: list[Discussion | Comment] = [self._discussion, *comments]
        for post in posts:
            asked = self._question_quoted_in(post)
            if isinstance(post, Comment) and (opening := openings.get(post.thread)):
                asked = asked or self._question_put_by(opening, to=post)
            is_heard = post.created <= self._focus.merged and self._focus.may_quote(post)
            if is_heard and (asked or self._is_in(post.body)):
                found = self._remarks_in(post, asked)
                remarks += sorted(found, key=lambda remark: -remark.worth)[:1]
        return sorted(remarks, key=lambda remark: -remark.worth)[:_MAX_POSTS]

    def _is_rare(self, piece: str) -> bool:
        is_broad = self._focus.breadth_of(self._discussion) != Breadth.FOCUSED
        if is_broad and piece in self._discussion.title:
            return False
        in_file = self._file.count_lines_with(piece)
        return max(in_file, self._focus.count_lines_with(piece)) <= _MAX_LINES_WITH_PIECE

    def _is_in(self, text: str) -> bool:
        """Tell whether a text spells out one of the pieces."""
        present = {word for word in self._words if word in text}
        if present and not present.isdisjoint(_WORD.findall(text)):
            return True
        phrases = map(squeezed, _PHRASE.findall(text))
        return any(phrase in self._code and self._is_rare(phrase) for phrase in phrases)

    def _question_quoted_in(self, post: Discussion | Comment) -> str:
        if not self._is_in(post.body):
            return ""
        return question_in(quoted_in(post.body), self._is_in)

    def _question_put_by(self, opening: Comment, to: Comment) -> str:
        if opening.author == to.author or not self._is_in(opening.body):
            return ""
        return question_in(passages_in(opening.body), self._is_in)

    def _remarks_in(self, post: Discussion | Comment, question: str) -> Iterator[Remark]:
        """Quote each paragraph that has a piece, and the first if it answers a question on one."""
        passages = passages_in(post.body)
        for index, passage in enumerate(passages):
            is_answer = index == 0 and bool(question)
            if not (is_answer or self._is_in(passage.text)):
                continue
            end = index + 1
            if len(passage.text) < _SHORT_PARAGRAPH and not passage.is_item:
                end += 1
            own = [each._replace(is_item=False) for each in passages[index:end]]
            text = quote_reason(own, self._focus.code, was_taken=lambda _: True)
            is_telling = is_answer or (self._is_in(text) and tells_why(text))
            if is_telling and (remark := rate(text, post, "comment", self._focus.code)):
                yield remark._replace(question=question if is_answer else "")
