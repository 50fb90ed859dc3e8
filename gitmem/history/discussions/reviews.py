"""Choose the reason for a line from the review threads on it.

The code shows how a thread ended. If the line is as it was reviewed, the objection was not
followed, and the reason is in the answer. If the line was changed, the reason is in the objection.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gitmem.forge.model import Comment, Discussion
from gitmem.history.alignment import has_tokens
from gitmem.history.discussions.hunks import (
    FileVersion,
    Place,
    commented_line,
    is_like,
    loses_value,
    says_the_same,
    shown_lines,
    squeezed,
)
from gitmem.history.discussions.prose import code_in, passages_in
from gitmem.history.discussions.rating import INSIDERS, may_be_quoted, rate
from gitmem.history.discussions.remarks import Remark
from gitmem.history.discussions.stance import (
    agrees,
    approves,
    proposes,
    question_in,
    quote_reason,
    tells_why,
)
from gitmem.history.quotes import gives_reason
from gitmem.history.topic import ABOUT_SCORE, Topic, terms_of

# A forge shows so many lines above the one that a comment is on, and it may mean any of them.
_LINES_SHOWN = 3
# The code that a thread suggests may have been put so many lines away.
REACH = 10
# Each further reply is a little less likely to be about the line itself.
_DRIFT = 0.3
# What a remark loses if its thread is on a neighbour, on a draft or in another pull request.
_LESS_SURE = 2.0
# In characters.
_SHORT_REMARK = 120
# So many of the lines above it show that another pull request has the same code.
_SAME_PLACE = 3
# A line is the heir of a draft's if it has so many of its words, which few other lines have.
_OWN_WORDS = 2
_FEW_LINES = 4
_WORD = re.compile(r"\w{2,}")
_QUOTED = re.compile(r'[`"]([^`"]{4,80})[`"]')


class Thread(NamedTuple):
    pull: Discussion
    # The oldest first.
    comments: list[Comment]

    @property
    def opening(self) -> Comment:
        return self.comments[0]

    @property
    def span(self) -> int:
        """How many lines above its last one the reviewer marked too."""
        return max(self.opening.line - self.opening.start_line, 0)


def threads_of(comments: Iterable[Comment]) -> list[list[Comment]]:
    """Group review comments. A thread whose opening is gone cannot be judged, and is left out."""
    threads: dict[int, list[Comment]] = {}
    for comment in comments:
        if comment.kind == "line":
            threads.setdefault(comment.thread or comment.id, []).append(comment)
    return [thread for first, thread in threads.items() if thread[0].id == first]


def remarks_on_lines(thread: Thread, file: FileVersion, lines: Mapping[int, int]) -> list[Remark]:
    """Quote a thread of the pull request that wrote some lines, if it is on one of them.

    `lines` maps their numbers in `file` to today's.
    """
    place = file.find(thread.opening.hunk)
    if place is None:
        return []
    near = [number for number in lines if abs(number - place.line) <= max(thread.span, REACH)]
    near = [number for number in near if has_tokens(file.text(number))]
    for number in sorted(near, key=lambda number: abs(number - place.line)):
        if remarks := list(_Review(thread, file, place, number).remarks()):
            return [remark._replace(line=lines[number]) for remark in remarks]
    return []


def remarks_on_lost_line(
    thread: Thread, file: FileVersion, lines: Mapping[int, int]
) -> list[Remark]:
    """Quote a thread on a line that was not merged, if its words went to one of these lines."""
    reviewed = commented_line(thread.opening.hunk)
    if len(lines) > _LINES_SHOWN or file.numbers_of(reviewed):
        return []
    draft = " ".join([reviewed, *code_in(thread.opening.body)])
    for number, today in lines.items():
        shared = set(_WORD.findall(file.text(number))).intersection(_WORD.findall(draft))
        if sum(file.count_lines_with(word) <= _FEW_LINES for word in shared) >= _OWN_WORDS:
            review = _Review(thread, file, Place(number, False, 0), number)
            return [remark._replace(line=today) for remark in review.remarks()]
    return []


def remarks_in_passing(thread: Thread, file: FileVersion, lines: Mapping[int, int]) -> list[Remark]:
    """Quote a thread of another pull request, which is on one of some lines as they still are.

    Anyone can open one, and it is about its own change, so more is asked of such a remark.
    """
    place = file.find(thread.opening.hunk)
    if not (
        place and place.is_as_reviewed and place.line in lines and place.context >= _SAME_PLACE
    ):
        return []
    topic = Topic(file.text(place.line))
    return [
        remark._replace(line=lines[place.line], worth=remark.worth - _LESS_SURE)
        for remark in _Review(thread, file, place, place.line).remarks()
        if remark.post.role in INSIDERS
        and tells_why(remark.text)
        and topic.score(f"{remark.question} {remark.text}") >= 1
    ]


class _Review:
    """One thread, as evidence on one line at or near the place that it is on."""

    def __init__(self, thread: Thread, file: FileVersion, place: Place, number: int) -> None:
        self._thread = thread
        self._author = thread.pull.author
        self._place = place
        self._line = file.text(number)
        self._topic = Topic(self._line)
        self._reviewed = commented_line(thread.opening.hunk)
        # How far above the comment the line stands.
        self._distance = place.line - number
        self._comments = [
            comment for comment in thread.comments if may_be_quoted(comment, thread.pull.closed)
        ]

    def remarks(self) -> Iterable[Remark]:
        distance = self._distance
        if distance == 0 and not self._place.is_as_reviewed:
            return [*self._objections(), *self._answers_that_still_hold()]
        if distance == 0:
            return self._answers()
        if self._line not in shown_lines(self._thread.opening.hunk) and self._was_asked_for():
            return self._objections()
        if self._asks_about_part_of_line():
            return [remark._replace(worth=remark.worth - _LESS_SURE) for remark in self._answers()]
        if not self._place.is_as_reviewed or abs(distance) > max(self._thread.span, _LINES_SHOWN):
            return []
        if 0 < distance <= self._thread.span <= _LINES_SHOWN:
            return self._answers()
        return [
            remark._replace(worth=remark.worth - _LESS_SURE)
            for remark in self._answers()
            if self._names_line(f"{remark.question} {remark.text}")
        ]

    def _asks_about_part_of_line(self) -> bool:
        """Tell whether the question quotes something of its own line that this one has too."""
        question = question_in(passages_in(self._thread.opening.body))
        quoted = [squeezed(piece) for piece in _QUOTED.findall(question)]
        return any(piece in self._reviewed and piece in self._line for piece in quoted)

    def _names_line(self, text: str) -> bool:
        """Tell whether a text has words of this line that the commented line lacks."""
        needs = ABOUT_SCORE
        if self._distance == 1:
            needs = 1
        shared = self._topic.shared_terms(text)
        return sum(shared[term] for term in shared.keys() - terms_of(self._reviewed)) >= needs

    def _was_asked_for(self) -> bool:
        """Tell whether the thread had this line added beside the one that it is on."""
        if self._was_suggested():
            return True
        is_near = abs(self._distance) <= _LINES_SHOWN
        return is_near and self._is_agreed() and self._names_line(self._thread.opening.body)

    def _was_suggested(self) -> bool:
        """Tell whether a reviewer wrote this line out, rather than the one that they saw."""
        return any(map(self._suggests_line, self._comments))

    def _suggests_line(self, comment: Comment) -> bool:
        if says_the_same(self._line, self._reviewed):
            return False
        return any(says_the_same(line.lstrip("+"), self._line) for line in code_in(comment.body))

    def _is_agreed(self) -> bool:
        return any(agrees(each.body) for each in self._comments[1:] if each.author == self._author)

    def _answers(self) -> Iterator[Remark]:
        """Quote those who explain or defend the line, which stayed."""
        opening = self._thread.opening
        question = question_in(passages_in(opening.body))
        is_challenge = opening.author != self._author or proposes(passages_in(opening.body))
        topic = self._topic.with_words(question)
        for position, comment in enumerate(self._comments):
            if is_challenge and comment.author == opening.author:
                if not (approves(comment.body) and gives_reason(comment.body)):
                    continue
            # Others' replies to an author's own note are objections in their turn.
            elif not (is_challenge or question or comment.author == self._author):
                continue
            text = quote_reason(passages_in(comment.body), topic)
            is_answer = position in (1, 2) and not agrees(comment.body)
            is_answer = is_answer and bool(question or is_challenge)
            is_telling = is_answer or tells_why(text) or topic.score(text) >= ABOUT_SCORE
            if is_telling and (remark := rate(text, comment, "line", topic)):
                remark = remark._replace(worth=remark.worth - _DRIFT * position)
                if comment is not opening:
                    remark = remark._replace(question=question)
                yield remark

    def _answers_that_still_hold(self) -> Iterator[Remark]:
        """Quote the answers, if the line then changed in a respect that nobody spoke of."""
        if self._is_agreed() or self._was_suggested() or self._line == self._reviewed:
            return
        if loses_value(self._reviewed, self._line) or not is_like(self._reviewed, self._line):
            return
        changed = terms_of(self._reviewed) ^ terms_of(self._line)
        if changed & terms_of(self._thread.opening.body):
            return
        for remark in self._answers():
            if tells_why(remark.text) and not changed & terms_of(remark.text):
                yield remark._replace(tie="draft", worth=remark.worth - _LESS_SURE)

    def _objections(self) -> Iterator[Remark]:
        """Quote those who had the line changed, or added."""
        new_terms = terms_of(self._line) - terms_of(self._reviewed)
        if self._line == self._reviewed:  # the draft had removed it
            new_terms = terms_of(self._line)
        is_agreed = self._is_agreed()
        is_disputed = not is_agreed and any(c.author == self._author for c in self._comments[1:])
        was_suggested = self._was_suggested()
        topic = self._topic.with_words(self._reviewed)

        def names_change(text: str) -> bool:
            return bool(new_terms & terms_of(text))

        def was_taken(proposal: str) -> bool:
            return names_change(proposal) or (is_agreed and "`" not in proposal)

        for position, comment in enumerate(self._comments):
            if comment.created > self._thread.pull.closed:
                continue
            text = quote_reason(passages_in(comment.body), topic, was_taken=was_taken)
            if comment.author == self._author:
                is_cause = agrees(comment.body) and names_change(text)
            elif self._suggests_line(comment) or (position == 0 and (is_agreed or was_suggested)):
                is_cause = True
            else:
                is_cause = names_change(text) and (was_suggested or not is_disputed)
            # Whoever writes a line out and goes on about it, explains it in whatever words.
            is_explanation = self._suggests_line(comment) and len(text) > _SHORT_REMARK
            is_telling = tells_why(text) or (is_explanation and topic.score(text) >= ABOUT_SCORE)
            if is_cause and is_telling and (remark := rate(text, comment, "draft", topic)):
                yield remark._replace(worth=remark.worth - _DRIFT * position)
