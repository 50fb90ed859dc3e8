"""Find the commits that wrote the lines which an edit removes or alters, and that say why."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from gitmem.git.commits import Commit
from gitmem.history.changes import MISSING_GAP
from gitmem.history.lines.diff import LineDiff
from gitmem.history.lines.tokens import tokens_of
from gitmem.history.lines.trail import Trail
from gitmem.history.messages import classify, explains, mentions_fix, says_something, topic_words
from gitmem.history.overlap import Phrase, is_import, words_of
from gitmem.index.roles import is_secondary
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.history import History, breadth_of
from gitmem.review.warnings.model import OVERWRITES, CommitWarning
from gitmem.review.warnings.past import AIMED_PHRASES, Step, hashed, names_fault
from gitmem.review.warnings.reversals import attempt_behind, landed_together

_CONDITION = re.compile(r"\s*(?:\}? ?else if|if|elif|while|unless|except|and|or|&&|\|\|)\W")
# Every release overwrites the version, and a bare keyword has no reason of its own.
_SAYS_NOTHING = re.compile(
    r"""["'_]*version["'_]*\s*[:=]\s*["']v?\d+\.\d+.*|\W*(?:else|try|finally|end)\W*""", re.I
)
_GO_IMPORT = re.compile(r'\s*(?:[\w.]+ )?"[\w./-]+"\s*')
_UPGRADE = re.compile(r"(?i)\b(?:up(?:grad|dat)|bump)")
_VERSION = re.compile(r"\d\.\d|version")
# A condition that only gains a clause still says what it said, for fewer or more cases.
_NARROWED = 0.4
# A value is one word of its line, and most of what the line says.
_VALUE = 0.6
# A phrase that a file has no more often than this tells one line from another.
_RARE = 3
_MAX_LINES = 120
_MAX_CANDIDATES = 12
# A commit that wrote less of a line than this may have had nothing to do with the part that goes.
_MIN_CREDIT = 0.1
_MAX_FILES = 25
_FOCUSED_FILES = 6
_TELLING_SHARE = 0.25
_MIN_WORTH = 1.0
_DROPPED = 0.8
# A subject with fewer telling words, such as "Fix the matcher", explains nothing.
_MIN_SUBJECT_WORDS = 4


class _Claim(NamedTuple):
    """One commit's part in the lost lines."""

    # The file's path in that commit.
    path: str
    # By line: how much of the commit's work on it goes.
    lines: dict[int, float]
    # It only moved the lines.
    is_placed: bool = False

    @property
    def weight(self) -> float:
        return sum(self.lines.values())


class Overwritten(NamedTuple):
    worth: float
    warning: CommitWarning


def lost_lines(edit: FileEdit) -> dict[int, float]:
    """Tell how much of each line goes, for the lines that may have a reason of their own."""
    lost = {}
    for number, change in edit.changed.items():
        line = edit.old_lines[number - 1]
        if change.is_reworded or _SAYS_NOTHING.fullmatch(line.strip()):
            continue
        if edit.language and (is_import(line) or _GO_IMPORT.fullmatch(line)):
            continue
        # Tests and examples are edited along with the code. Only dropping one loses something.
        if is_secondary(edit.path) and not (change.is_dropped and change.lost == 1):
            continue
        if _loses_value(edit, number):
            lost[number] = max(change.lost, _VALUE)
        elif change.lost:
            lost[number] = change.lost
        elif _CONDITION.match(line):
            lost[number] = _NARROWED
    return dict(sorted(lost.items())[:_MAX_LINES])


def _loses_value(edit: FileEdit, number: int) -> bool:
    line = edit.old_lines[number - 1]
    values = {line[token.start : token.end] for token in tokens_of(line) if token.is_literal}
    return not values.isdisjoint(edit.changed[number].lost_words)


class Tracing(NamedTuple):
    """Which lost lines to follow back, and to what time. 0 is all the way."""

    lines: Collection[int]
    since: int = 0


def worth_tracing(history: History, edit: FileEdit, lost: Mapping[int, float]) -> Tracing:
    """Keep only the lines that the file's own past suggests a pressing reason for.

    Tracing is slow, so each commit that brought a line's words is first taken to have written it.
    """
    past = history.past(edit)
    claims = {}
    lines: set[int] = set()
    times = []
    for step, numbers in _possible_writers(history, edit, lost).items():
        if step.may_explain or all(map(edit.is_cut_out, numbers)) or past.attempt_behind(step):
            weights = {number: math.sqrt(lost[number]) for number in numbers}
            claims[step.commit] = _Claim(step.path, weights)
        if step.may_move and _came_from_elsewhere(history, edit, step, numbers):
            lines.update(numbers)
            times.append(0)
    for _, warning in _judge_all(history, edit, claims):
        if warning.is_pressing:
            lines.update(warning.lines)
            times.append(warning.commit.time)
    return Tracing(lines, min(times, default=0))


def _possible_writers(
    history: History, edit: FileEdit, lost: Collection[int]
) -> dict[Step, list[int]]:
    """Map each commit that brought the phrases which some lines lose to those lines."""
    going = history.net_effect(edit).lost
    counts = Counter(pairwise(words_of(edit.old_text)))
    writers: dict[Step, list[int]] = {}
    for number in lost:
        phrases = _phrases_at(edit, number) & going
        # Nearly every commit has added a common phrase somewhere, so it takes all of those.
        rare = hashed(phrase for phrase in phrases if counts[phrase] <= _RARE)
        common = hashed(phrases)
        for step in history.past(edit).steps if phrases else ():
            if not rare.isdisjoint(step.gained) or common <= step.gained:
                writers.setdefault(step, []).append(number)
    return writers


def _came_from_elsewhere(history: History, edit: FileEdit, step: Step, numbers: list[int]) -> bool:
    """Tell whether a commit took any of these lines from another file."""
    for commit in history.commits([step.commit]):
        sources = [file.path for file in commit.files if file.path != step.path]
        for path in sources if len(sources) <= _MAX_FILES else ():
            removed = history.effect(commit.oid, path, is_code=True).lost
            if any(_phrases_at(edit, number) <= removed for number in numbers):
                return True
    return False


def trace(history: History, edit: FileEdit, tracing: Tracing) -> dict[int, Trail]:
    """Follow lines back from the base. One that is not committed as it stands has no trail."""
    committed = history.committed(edit)
    if not (committed and tracing.lines):
        return {}
    diff = LineDiff(edit.old_text.encode(errors="replace"), committed)
    numbers = {}
    for number in tracing.lines:
        index = diff.unchanged(number - 1)
        if index is not None:
            numbers[number] = index + 1
    tracer = history.tracer
    try:
        trails = tracer.trails(history.base.commit, edit.old_path, numbers.values(), tracing.since)
    finally:
        tracer.close()
    return {number: trails[in_base] for number, in_base in numbers.items()}


def lacks_objects(trails: Mapping[int, Trail]) -> bool:
    return any(trail.gap == MISSING_GAP for trail in trails.values())


def find_overwritten(
    history: History, edit: FileEdit, lost: Mapping[int, float], trails: Mapping[int, Trail]
) -> Iterator[Overwritten]:
    """Yield the commits behind the lost lines whose reasons are worth reading."""
    return _judge_all(history, edit, _claims(edit, lost, trails))


def _judge_all(
    history: History, edit: FileEdit, claims: Mapping[str, _Claim]
) -> Iterator[Overwritten]:
    def likelihood(oid: str) -> float:
        subject = history.repository.objects.commit(oid).message.partition("\n")[0]
        return math.sqrt(claims[oid].weight) * (3 if names_fault(subject) else 1)

    likeliest = sorted(claims, key=likelihood, reverse=True)[:_MAX_CANDIDATES]
    for commit in history.commits(likeliest):
        if found := _judge(history, edit, commit, claims[commit.oid]):
            yield found


def _claims(
    edit: FileEdit, lost: Mapping[int, float], trails: Mapping[int, Trail]
) -> dict[str, _Claim]:
    claims: dict[str, _Claim] = {}
    for number, trail in trails.items():
        credits = dict(trail.credits(edit.old_lines[number - 1]))
        for touch in trail.touches:
            share = credits.get(touch.commit, 0)
            # It only moved the line within its file, yet that place may be its fix.
            if touch.kind == "moved" and touch.old_path == touch.path:
                share = float(edit.changed[number].is_dropped)
            if share >= _MIN_CREDIT:
                claim = claims.setdefault(
                    touch.commit, _Claim(touch.path, {}, touch.kind == "moved")
                )
                claim.lines[number] = math.sqrt(lost[number] * share)
    return claims


def _judge(history: History, edit: FileEdit, commit: Commit, claim: _Claim) -> Overwritten | None:
    kind = classify(commit.message)
    if len(commit.files) > _MAX_FILES or kind.is_routine or (kind.is_chore and not kind.is_revert):
        return None
    # Only the lines that lose phrases which this very commit brought count.
    theirs = history.effect(commit.oid, claim.path, is_code=bool(edit.language))
    brought = theirs.gained
    going = brought & history.net_effect(edit).lost
    phrases = {
        number: going & _phrases_at(edit, number, with_place=claim.is_placed)
        for number in claim.lines
    }
    claim = claim._replace(lines={n: weight for n, weight in claim.lines.items() if phrases[n]})
    code = [edit.old_lines[number - 1] for number in claim.lines]
    # One upgrade is no reason against the next.
    if not code or (_UPGRADE.search(commit.subject) and all(map(_VERSION.search, code))):
        return None

    attempt = attempt_behind(history, edit, commit)
    if attempt and landed_together(history, attempt, commit):
        return None
    warning = CommitWarning(
        kind=OVERWRITES,
        commit=commit,
        path=claim.path,
        edit=edit,
        lines=sorted(claim.lines),
        share=round(len(going) / len(brought), 2),
        quote=history.quote(commit, code),
        attempt=attempt,
        placed=claim.is_placed,
    )
    # Whatever the words of such a commit's body, they are its reason for these lines.
    is_aimed = bool(warning.quote) and theirs.size <= AIMED_PHRASES and breadth_of(commit) <= 1
    score = _reason_score(warning, is_aimed)
    scale = _scale(warning, claim.weight, len(going) / len(brought))
    # Where code is simply dropped, what it was for is the reason.
    if score and all(map(edit.is_cut_out, warning.lines)):
        score += _DROPPED
    worth = score * scale
    # It is about these very lines, however much else the commit did.
    if history.is_explained_in_review(commit, claim.path, code):
        worth += _MIN_WORTH
    if worth < _MIN_WORTH:
        return None
    return Overwritten(worth, warning._replace(is_pressing=_is_pressing(warning, is_aimed)))


def _phrases_at(edit: FileEdit, number: int, *, with_place: bool = False) -> set[Phrase]:
    """Return a line's phrases. Those that join it to its neighbours tell its place."""
    lines = edit.old_lines
    index = number - 1
    words = words_of(lines[index])
    if with_place or len(words) == 1:
        words += words_of(" ".join(lines[index + 1 : index + 3]))[:1]
        words = words_of(" ".join(lines[max(index - 2, 0) : index]))[-1:] + words
    return set(pairwise(words))


def _scale(warning: CommitWarning, weight: float, share: float) -> float:
    """Weigh how likely it is that a commit's message is about the lost lines."""
    score = 1.0
    if is_secondary(warning.path):
        score = 0.6 if names_fault(warning.commit.subject) else 0
    # The more of a commit's work goes, the likelier that its message is about that.
    score *= math.pow(min(share / _TELLING_SHARE, 2), 0.35)
    score *= math.pow(min(weight, 4), 0.3)
    spread = max(len(warning.commit.files), _FOCUSED_FILES) / _FOCUSED_FILES
    return score / math.sqrt(spread)


def _reason_score(warning: CommitWarning, is_aimed: bool) -> float:
    """Score how well a commit says what went wrong without its lines. "Add X" mostly does not."""
    subject = warning.commit.subject
    reason = warning.quote
    if not (reason or warning.attempt or says_something(subject)):
        return 0
    score = 0.3
    if names_fault(subject) or warning.attempt:
        score += 1
    if reason:
        score += 0.15
    if re.search(r"#\d", warning.commit.message):
        score += 0.15
    if mentions_fix(reason) and not classify(subject).is_feature:
        score += 0.3
    if is_aimed or explains(f"{subject} {reason}"):
        score += 0.7
    if warning.placed:
        score += 0.4
    return score


def _is_pressing(warning: CommitWarning, is_aimed: bool) -> bool:
    """Tell whether a commit explains a guard that the edit takes away."""
    from gitmem.history.topic import ABOUT_SCORE, Topic

    commit, edit = warning.commit, warning.edit
    if is_secondary(edit.path):  # a test that goes is mostly on its way to another file
        return False
    code = "\n".join(edit.old_lines[number - 1] for number in warning.lines)
    is_named = Topic(code).score(f"{commit.subject} {warning.quote}") >= ABOUT_SCORE
    # Settings and lists mostly change along with the code that a message is about.
    if not (edit.language or is_named or breadth_of(commit) <= 1):
        return False
    kind = classify(commit.message)
    if warning.attempt or kind.is_revert:
        return True
    # Outside code, only a value is a guard. An entry in a list of patterns or steps is not.
    if not (edit.language or any(_loses_value(edit, number) for number in warning.lines)):
        return False
    is_explained = warning.quote or len(topic_words(commit.subject)) >= _MIN_SUBJECT_WORDS
    is_fix = names_fault(commit.subject) and is_explained
    # Any long message has a "because" somewhere.
    is_about_these = is_named and warning.share >= _TELLING_SHARE and not kind.is_feature
    has_cause = is_about_these and explains(warning.quote)
    # A commit that names these very lines put them there on purpose, whatever it calls itself.
    is_guard = all(map(edit.is_cut_out, warning.lines))
    is_wanted = (
        is_guard and not kind.is_feature and Topic(code).score(commit.subject) >= ABOUT_SCORE
    )
    return bool(is_fix or has_cause or is_aimed or is_wanted) and _changes_meaning(warning)


def _changes_meaning(warning: CommitWarning) -> bool:
    """Tell whether the lines surely do something else, rather than the same in other words."""
    from gitmem.history.topic import Topic

    edit = warning.edit
    lost_words = []
    for number in warning.lines:
        change = edit.changed[number]
        is_condition = _CONDITION.match(edit.old_lines[number - 1])
        if change.is_dropped or is_condition or _loses_value(edit, number):
            return True
        lost_words += change.lost_words
    return Topic(" ".join(lost_words)).score(f"{warning.commit.subject} {warning.quote}") >= 1
