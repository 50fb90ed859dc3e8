"""Tell which of today's lines a turn wrote, and whether it gave a reason for them."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitmem.git.commits import list_commits
from gitmem.git.process import GitFailed
from gitmem.git.repository import Repository
from gitmem.history.lines.diff import LineDiff
from gitmem.history.lines.tokens import defined_name, tokens_of
from gitmem.history.overlap import words_of
from gitmem.index.roles import is_secondary
from gitmem.log import tolerate
from gitmem.memory import decisions
from gitmem.memory.anchors.lines import Lines
from gitmem.memory.model import CAPTURE, Anchor, Memory, StoredMemory
from gitmem.memory.sequels import Select, opening_turn
from gitmem.memory.text import phrases
from gitmem.memory.text.sentences import sentences
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.model import ABOUT, REMOVED, WROTE, Tie
from gitmem.text import clip

# A turn's lines are looked for in so many of the commits that followed it.
_MAX_VERSIONS = 3
# Each look at history costs a process, so only the newest turns on the edited code get one.
_MAX_LOOKS = 6
_QUOTE_LENGTH = 450
_MAX_SENTENCES = 200
_GAP = " … "
# A turn that wrote no more words than this was all about them.
_AIMED_WORDS = 80
_MIN_RETURNED_WORDS = 2


class Written(NamedTuple):
    tie: Tie
    lines: list[int]


class Reason(NamedTuple):
    quote: str
    quoted: StoredMemory


class TurnEdits:
    """Compares an edit with what turns did to the same file."""

    def __init__(self, repository: Repository, base: str, edit: FileEdit) -> None:
        self._repository = repository
        self._base = base
        self._edit = edit
        self._looks = 0

    def overwritten(self, anchor: Anchor, touched: Sequence[int]) -> Written | None:
        """Find those of the `touched` lines that a turn wrote, or where it removed what returns."""
        edit = self._edit
        own = set(edit.old_code.find(anchor.lines, near=touched))
        if own.isdisjoint(touched):
            own = self._followed(anchor)
        if own.isdisjoint(touched):
            return None
        before = self._read(anchor.commit, anchor.path)
        # A turn that only removed lines is anchored to the one above them.
        diff = LineDiff(self._old_source, before)
        changed = [number for number in touched if number in own and number in edit.changed]
        if lines := [number for number in changed if diff.unchanged(number - 1) is None]:
            return Written(WROTE, lines)
        if lines := [n for n in touched if n in own and self._puts_back(n, before)]:
            return Written(REMOVED, lines)
        return None

    @cached_property
    def _old_source(self) -> bytes:
        return self._edit.old_text.encode(errors="replace")

    def _has_commit(self, commit: str) -> bool:
        is_id = re.fullmatch("[0-9a-f]+", commit)  # a memory's file may claim anything
        return bool(is_id and self._repository.objects.describe(f"{commit}^{{commit}}"))

    def _read(self, commit: str, path: str) -> bytes:
        if not self._has_commit(commit):
            return b""
        return self._repository.objects.text(f"{commit}:{path}") or b""

    def _puts_back(self, line: int, before: bytes) -> bool:
        """Tell whether what is added after a line was in the file before a turn, and is not now."""
        added = [word.text for word in self._edit.inserted.get(line, [])]
        if len(added) < _MIN_RETURNED_WORDS:
            return False
        removed = set(pairwise(words_of(before.decode())))
        removed -= set(pairwise(words_of(self._edit.old_text)))
        return not removed.isdisjoint(pairwise(added))

    def _followed(self, anchor: Anchor) -> set[int]:
        """Find what is left of a turn's lines after later edits, from the commit that held them."""
        if self._looks == _MAX_LOOKS or self._edit.old_code.holds(anchor.lines):
            return set()
        self._looks += 1
        if not self._has_commit(anchor.commit):
            return set()
        with tolerate("finding the commit that holds a turn's edit", GitFailed):
            span = ["--reverse", self._base, f"^{anchor.commit}"]
            for oid in list_commits(self._repository, *span, paths=[anchor.path])[:_MAX_VERSIONS]:
                then = self._read(oid, anchor.path)
                if numbers := Lines(then).find(anchor.lines):
                    diff = LineDiff(then, self._old_source)
                    indexes = [diff.unchanged(number - 1) for number in numbers]
                    return {index + 1 for index in indexes if index is not None}
        return set()


def speaks_of(text: str, code: str) -> bool:
    """Tell whether some prose shares enough telling words with some code to be about it."""
    from gitmem.history.topic import ABOUT_SCORE, Topic

    return bool(text) and Topic(code).score(text) >= ABOUT_SCORE


def reason_of_turn(
    select: Select,
    stored: StoredMemory,
    edit: FileEdit,
    tie: Tie,
    lines: list[int],
    anchor: Anchor,
) -> Reason | None:
    """Quote why a turn wanted these lines as they are. Returns None if it did not say."""
    memory = stored.memory
    if decisions.asks_for_chore(memory.spoken.question, has_edits=memory.has_edits):
        return None
    opening = opening_turn(select, stored)
    said = opening.memory
    code = edit.text_near(lines)
    if tie == ABOUT:
        # Somebody chose to save it about this code, or it settled something there.
        is_chosen = memory.source != CAPTURE and not anchor.mentioned
        if not (is_chosen or _settles(said, code, anchor)):
            return None
    elif _words_written(memory) <= _AIMED_WORDS:
        names_value = any(_names_value(memory.prose, edit.old_lines[n - 1]) for n in lines)
        decision = said.decision
        has_reason = re.search(phrases.REASON, phrases.plain("\n".join(said.spoken)))
        if not (names_value or has_reason or (decision and _is_weighed(decision))):
            return None
    else:
        # Among many edits, one of a list or of settings has only come along.
        quote = _passage_about(said, code) if edit.language else ""
        return Reason(quote, opening) if quote else None
    return Reason(_best_quote(said, code), opening)


def _is_weighed(decision: decisions.Decision) -> bool:
    """Tell whether it is more than a report of what was done."""
    return decision.is_lasting or decision.weight > 1


def _settles(memory: Memory, code: str, anchor: Anchor) -> bool:
    """Tell whether a turn that wrote nothing here decided something about the edited code."""
    decision = memory.decision
    if not (decision and _is_weighed(decision)):
        return False
    name = anchor.symbol.rpartition(".")[2]
    defined = defined_name(code.strip())
    # All that is said of a constant is about its value. A function has many lines to speak of.
    if defined and defined.text == name:
        return name in decision.text or speaks_of(memory.spoken.answer.replace(name, ""), code)
    return speaks_of(decision.text.replace(name, ""), code)


def _words_written(memory: Memory) -> int:
    """Count the words of code that a turn wrote. One that has too many has no fingerprints."""
    edited = [anchor for anchor in memory.anchors if anchor.edited]
    own = [anchor for anchor in edited if not is_secondary(anchor.path)] or edited
    prints = [one for anchor in own for one in anchor.lines.split()]
    return sum(int(one.partition(":")[0]) for one in prints)


def _names_value(prose: str, line: str) -> bool:
    """Tell whether a line sets a value, and the prose speaks of that value or of its name."""
    tokens = tokens_of(line.strip())
    words = set(re.findall(r"\w+", prose))
    if any(token.is_odd_number and token.text in words for token in tokens):
        return True
    name = defined_name(line.strip())
    return bool(name and name.text in words and any(token.is_literal for token in tokens))


def _best_quote(memory: Memory, code: str) -> str:
    """Quote a short answer whole, and a long one by its decision and what it says of the code."""
    from gitmem.history.topic import ABOUT_SCORE, Topic

    answer = memory.spoken.answer
    if len(answer) <= _QUOTE_LENGTH and "\n|" not in answer:  # a table is unreadable on one line
        return clip(answer, None)
    decision = decisions.decision_in("", answer, has_edits=memory.has_edits)
    decided = decision.text if decision else ""
    topic = Topic(code)
    said = sentences(answer)[:_MAX_SENTENCES]
    scores = [ABOUT_SCORE * (text in decided) + topic.score(text) for text in said]
    # What follows a sentence about the code is mostly its reason.
    worths = [score + earlier / 2 for earlier, score in pairwise([0.0, *scores])]
    room = _QUOTE_LENGTH
    chosen = []
    for at in sorted(range(len(said)), key=lambda at: -worths[at]):
        if len(said[at]) < room:
            chosen.append(at)
            room -= len(said[at]) + len(_GAP)
    quote = ""
    for at in sorted(chosen):
        if quote:
            quote += " " if at - 1 in chosen else _GAP
        quote += said[at]
    return quote or clip(answer, _QUOTE_LENGTH)


def _passage_about(memory: Memory, code: str) -> str:
    """Quote the reason that a turn with many edits gave for this one, if it gave any."""
    from gitmem.history.quotes import gives_reason, reason_in
    from gitmem.history.topic import Breadth, Topic

    decision = memory.decision
    if decision and decision.is_lasting and speaks_of(decision.text, code):
        return clip(decision.text, _QUOTE_LENGTH)
    passage = reason_in(memory.spoken.answer, "", Topic(code), Breadth.SWEEPING)
    return passage if gives_reason(passage) else ""
