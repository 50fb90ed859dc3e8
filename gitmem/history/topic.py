"""Measure how surely a piece of prose is about a piece of code, by the words that they share."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from copy import copy
from enum import IntEnum
from functools import lru_cache

from gitmem.git.commits import FileChange
from gitmem.history.alignment import is_comment
from gitmem.history.changes import Change
from gitmem.history.citations import kind_of
from gitmem.history.line_credit import Line
from gitmem.index.roles import is_secondary
from gitmem.store.terms import parts, stems, whole, words

# Scores count in words of the code itself. A name such as `read_timeout`, or a number such as
# 4096, is no accident.
NAME_WORTH = 3.0
# Prose that scores this much is about the code.
ABOUT_SCORE = 2.0
_NUMBER_WORTH = 2.0
_CONTEXT_WORTH = 0.5
_IN_OTHER_NAME = 0.4
# Code with more words than this shares some with any sentence, so each counts for less.
_FEW_WORDS = 30
MAX_COMMENT_LINES = 12
_MAX_LINES_TO_COMMENT = 2
# These count the changed files that are neither tests nor prose.
_FOCUSED_FILES = 3
_BROAD_FILES = 10
_LOCK_FILES = (".lock", ".sum", "-lock.json", "-lock.yaml")
_CODE_WORD = re.compile(r"\b[^\W\d]\w*+(?:\.\w++)*+")

# The words of any sentence, any program and any commit.
_COMMON = frozenset(
    stems(
        """0 1 about add after again all allow also and another any are arg args because been before
        being bool both bug but call can case change char class code commit const could def did
        does doesn don each elif else end err even false file fix fn for from func function get had
        has have here how impl import index init instead int into isn its just len let lib like
        main make may method might mod more most move much must mut need new nil none not now null
        one only other our out over private pub public remove return same see self set should since
        size some src static still str string struct such support sure than that the their them then
        there these they this those too true type unless update use used val value var very void
        want was way were what when where whether which while why will with without work would you
        """
    )
)


class Breadth(IntEnum):
    """How much else a change touched, and so how little of its message is about any one part."""

    FOCUSED = 0
    BROAD = 1
    SWEEPING = 2

    @classmethod
    def of(cls, files: Iterable[FileChange]) -> "Breadth":
        count = len(source_files(files))
        if count > _BROAD_FILES:
            return cls.SWEEPING
        if count > _FOCUSED_FILES:
            return cls.BROAD
        return cls.FOCUSED


def source_files(files: Iterable[FileChange]) -> list[FileChange]:
    """Leave out the files that only change along with code: tests, prose and lock files."""
    return [file for file in files if not _only_accompanies_code(file.path)]


def _only_accompanies_code(path: str) -> bool:
    return is_secondary(path) or kind_of(path) is not None or path.endswith(_LOCK_FILES)


class Topic:
    """The words of some code, each with what it is worth when prose has it too.

    `name` is its symbol's, and `context` is whatever else a message might call it by.
    """

    def __init__(self, code: str = "", name: str = "", context: str = "") -> None:
        self.is_known = bool(code or name)
        self._code = code
        self._own_name = name.rpartition(".")[2]
        self._context = terms_of(f"{context} {name}")
        self._worth = dict.fromkeys(terms_of(self._own_name), _CONTEXT_WORTH)
        own_terms = terms_of(code)
        dilution = math.sqrt(max(len(own_terms) / _FEW_WORDS, 1))
        for term in own_terms:
            worth = 1.0
            if _is_name(term):
                worth = NAME_WORTH - 1  # its parts count as well
            elif term.isdecimal() and len(term) > 1:
                worth = _NUMBER_WORTH
            self._worth[term] = max(worth / dilution, self._worth.get(term, 0))
        if len(parts(self._own_name)) > 1:
            self._worth[_as_name(self._own_name)] = NAME_WORTH

    @property
    def lines(self) -> list[str]:
        return self._code.split("\n")

    def with_words(self, text: str) -> "Topic":
        """Return this topic, with the words of some prose that is known to be about it."""
        topic = copy(self)
        topic._worth = dict.fromkeys(terms_of(text), 1.0) | self._worth
        return topic

    def without(self, terms: Set[str]) -> "Topic":
        """Return this topic without some of its terms, and without its context. Its name stays."""
        name = _as_name(self._own_name)
        topic = copy(self)
        topic._context = frozenset()
        topic._worth = {
            term: worth for term, worth in self._worth.items() if term == name or term not in terms
        }
        return topic

    def only_name(self) -> "Topic":
        """Return this topic with no term but its symbol's name."""
        return self.without(self._worth.keys())

    def is_named_in(self, text: str) -> bool:
        """Tell whether a text has the name of the code's own symbol."""
        return _as_name(self._own_name) in self.shared_terms(text)

    def shares_name(self, text: str) -> bool:
        """Tell whether a text has one of the code's names of several words, or of its numbers."""
        return any(_is_name(term) or term.isdecimal() for term in self.shared_terms(text))

    def may_share_name(self, text: str) -> bool:
        """Tell quickly whether `shares_name` could hold for any part of a long text."""
        spelled = whole(text)
        names = [term.lstrip("`") for term in self._worth if _is_name(term) or term.isdecimal()]
        return any(name in spelled for name in [*names, whole(self._own_name)] if name)

    def ceiling(self, text: str) -> float:
        """Return quickly about the highest score that any part of a long text can have."""
        return sum(self._worth.get(term, 0) for term in terms_of(text)) + 1

    def score(self, text: str, beyond: str = "") -> float:
        return sum(self.shared_terms(text, beyond).values())

    def shared_terms(self, text: str, beyond: str = "") -> dict[str, float]:
        """Return the terms of a text that the code has too, each with its worth.

        The plain words of `beyond` do not count: every step of a change has those of its subject.
        """
        terms = terms_of(text) - {term for term in terms_of(beyond) if not _is_name(term)}
        shared = {term: self._worth[term] for term in terms if term in self._worth}
        # `get_header` says little about code that merely has a header.
        for term in shared.keys() - terms_of(_CODE_WORD.sub(self._unless_foreign, text)):
            shared[term] *= _IN_OTHER_NAME
        # All of a class's methods share its name and its file's, so these never suffice.
        nearby = (terms & self._context).difference(shared)
        for term in nearby:
            shared[term] = min(_CONTEXT_WORTH, 1 / len(nearby))
        # A name that is an ordinary word counts where it is written as code.
        name = re.escape(self._own_name)
        if len(parts(self._own_name)) == 1 and re.search(rf"[`.#:]{name}[`(]|\b{name}\(\)", text):
            shared[_as_name(self._own_name)] = NAME_WORTH
        return shared

    def _unless_foreign(self, word: re.Match[str]) -> str:
        """Return a word of prose, or nothing if it is a name that the code does not use."""
        last = word[0].rpartition(".")[2]
        if last == word[0] and len(parts(last)) < 2:
            return last
        names = [_as_name(name) for name in word[0].split(".")]
        if last == self._own_name or self._worth.keys() & names or word[0] in self._code:
            return word[0]
        return ""

    def names_only_other_code(self, text: str) -> bool:
        names = [term for term in terms_of(text) if _is_name(term)]
        return bool(names) and not any(
            name in self._worth or name in self._context for name in names
        )


@lru_cache(maxsize=1024)
def terms_of(text: str) -> frozenset[str]:
    """Return the stems of a text's telling words, its numbers, and its names of several words."""
    distinct = set(words(re.sub(r"https?://\S+|#\d+", " ", text)))
    return frozenset().union(*map(_terms_of_word, distinct))


@lru_cache(maxsize=1 << 14)
def _terms_of_word(word: str) -> frozenset[str]:
    if number := re.fullmatch(r"(\d+)[a-zA-Z]{0,2}", word):  # perhaps with its unit
        return frozenset([number[1]]) - _COMMON
    pieces = parts(word)
    telling = [piece for piece in pieces if len(piece) > 2 or not piece.isascii()]
    terms = set(stems(" ".join(telling)))
    if sum(not piece.isdecimal() for piece in pieces) > 1:
        terms.add(_as_name(word))
    return frozenset(terms - _COMMON)


def _as_name(word: str) -> str:
    return f"`{whole(word)}"


def _is_name(term: str) -> bool:
    return term.startswith("`")


class Topics:
    """Tells, for each change of a story, which code it is shown for.

    `lines` are all of the story's, and `asked` those that the question named.
    """

    def __init__(self, name: str, lines: Sequence[Line], asked: Sequence[Line]) -> None:
        self._name = name
        self._written = _texts_by_commit(lines)
        self._asked = _texts_by_commit(asked)
        self._comment = []
        if asked:
            self._comment = _comment_above(lines, asked[0].number)

    def of(self, change: Change) -> Topic:
        if change.commit in self._asked:
            code = [*self._asked[change.commit], *self._comment]
            context = list(change.excerpt)
        else:
            code = [*self._written.get(change.commit, ()), *change.excerpt]
            context = []
        file_name = change.path.rpartition("/")[2].partition(".")[0]
        context += [file_name, self._name]
        # A file, or lines outside any symbol, is named by its path.
        name = change.name
        if name.startswith(change.path):
            name = ""
        return Topic("\n".join(code), name, "\n".join(context))


def _texts_by_commit(lines: Sequence[Line]) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for line in lines:
        for commit in line.commits:
            texts[commit].append(line.text)
    return texts


def _comment_above(lines: Sequence[Line], number: int) -> list[str]:
    """Return the comment above a line, or above the block that the line is near the top of."""
    above = [line.text for line in lines if number - MAX_COMMENT_LINES <= line.number < number]
    for _ in range(_MAX_LINES_TO_COMMENT):
        if above and above[-1].strip() and not is_comment(above[-1]):
            above.pop()
    comment = []
    while above and is_comment(above[-1]):
        comment.append(above.pop())
    return comment
