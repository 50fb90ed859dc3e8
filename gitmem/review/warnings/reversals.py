"""Find the commits that an edit takes back: a fix, or an undoing, so that its attempt returns."""

from collections.abc import Iterator, Sequence

from gitmem.git.commits import Commit
from gitmem.git.process import GitFailed
from gitmem.history.messages import classify
from gitmem.history.overlap import Effect, words_of
from gitmem.index.roles import is_secondary
from gitmem.log import tolerate
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.history import History, breadth_of
from gitmem.review.warnings.model import REAPPLIES, UNDOES, CommitWarning
from gitmem.review.warnings.past import Step, hashed, names_fault

_MAX_SUSPECTS = 12
_MAX_FILES = 40
_FOCUSED_FILES = 5
# A digest is made from patches, which cannot tell a docstring from code, so it asks for less.
_SUSPECT_SHARE = 0.3
_MIN_SHARE = 0.5
_NEARLY_ALL = 0.8
# Fewer phrases than this agree by chance, unless they are all that either change did.
_MIN_PHRASES = 6


def find_reversals(
    history: History, edit: FileEdit, others: Sequence[FileEdit]
) -> Iterator[CommitWarning]:
    """Yield what an edit takes back, the newest first. `others` are the edits made with it."""
    ours = _without_moves(history.net_effect(edit), edit, others)
    gained, lost = hashed(ours.gained), hashed(ours.lost)
    suspects = {
        step.commit: step
        for step in history.past(edit).steps
        if step.size and step.overlap(gained, lost) >= _SUSPECT_SHARE * step.size
    }
    likeliest = sorted(suspects, key=lambda oid: -suspects[oid].overlap(gained, lost))
    compared = set(likeliest[:_MAX_SUSPECTS])
    for commit in history.commits(oid for oid in suspects if oid in compared):
        if warning := _judge(history, edit, ours, commit, suspects[commit.oid]):
            yield warning


def _without_moves(effect: Effect, edit: FileEdit, others: Sequence[FileEdit]) -> Effect:
    """Leave out of a file's change what only goes to, or comes from, another file."""
    gained, lost = effect
    for other in others:
        if other is not edit and other.language and not is_secondary(other.path):
            gained = gained - other.effect.lost
            lost = lost - other.effect.gained
    return Effect(gained, lost)


def _judge(
    history: History, edit: FileEdit, ours: Effect, commit: Commit, step: Step
) -> CommitWarning | None:
    """Decide whether the edit takes back enough of a commit to speak of."""
    # The oldest commit of a shallow clone has no files, and only seems to add this one.
    if not 0 < len(commit.files) <= _MAX_FILES:
        return None
    # Bringing back only its tests is not bringing back the attempt.
    if is_secondary(step.path) and breadth_of(commit):
        return None
    theirs = history.effect(commit.oid, step.path, is_code=bool(edit.language))
    taken_back = theirs.taken_back_by(ours)
    if not (_is_taken_back(theirs, ours, taken_back) and _own_words_return(edit, theirs)):
        return None
    share = taken_back.size / theirs.size
    kind = classify(commit.message)
    if not kind.is_revert and not _is_aimed(commit, taken_back):
        return None

    attempt = attempt_behind(history, edit, commit)
    if attempt and landed_together(history, attempt, commit):
        return None
    if kind.is_revert or attempt:
        # An undoing is news only if some of the attempt returns.
        if theirs.lost and not taken_back.lost:
            return None
    elif share < _NEARLY_ALL or kind.is_vague or not _is_worth_keeping(commit, ours, taken_back):
        return None
    lines = _lines_losing(edit, taken_back)
    code = [" ".join(phrase) for phrase in sorted(taken_back.gained | taken_back.lost)]
    quote = history.quote(commit, code)
    is_undoing = kind.is_revert or attempt is not None
    return CommitWarning(
        kind=REAPPLIES if is_undoing else UNDOES,
        commit=commit,
        path=step.path,
        edit=edit,
        lines=lines,
        share=round(share, 2),
        quote=quote,
        attempt=attempt,
        is_pressing=is_undoing or names_fault(commit.subject) or bool(quote),
        returning=_lines_returning(edit, taken_back),
    )


def _is_taken_back(theirs: Effect, ours: Effect, taken_back: Effect) -> bool:
    if not taken_back.size or taken_back.size < _MIN_SHARE * theirs.size:
        return False
    is_exact_swap = taken_back == theirs and theirs.gained and theirs.lost
    if taken_back.size < min(_MIN_PHRASES, _NEARLY_ALL * ours.size) and not is_exact_swap:
        return False
    # To rewrite a line is to lose what any commit put there. The old code must return too.
    return len(taken_back.lost) >= _MIN_SHARE * len(theirs.lost)


def _own_words_return(edit: FileEdit, theirs: Effect) -> bool:
    """Tell whether what returns has the words of what a commit removed, and not only its form."""
    gone = {word for phrase in theirs.lost for word in phrase}.difference(words_of(edit.old_text))
    return len(gone.intersection(words_of(edit.new_text))) >= _MIN_SHARE * len(gone)


def _is_aimed(commit: Commit, taken_back: Effect) -> bool:
    """Tell whether a commit that does not call itself a revert was about what is taken back."""
    breadth = breadth_of(commit)
    # One file of a broad commit is seldom what its message is about.
    if classify(commit.message).is_routine or breadth > _FOCUSED_FILES:
        return False
    # Nor is a word or two, such as a version number, of one that changed other files too.
    return breadth <= 1 or taken_back.size >= _MIN_PHRASES


def _is_worth_keeping(commit: Commit, ours: Effect, taken_back: Effect) -> bool:
    """Tell whether a commit is a fix, or the edit does nothing but take it back."""
    return names_fault(commit.subject) or taken_back.size >= _NEARLY_ALL * ours.size


def _lines_losing(edit: FileEdit, taken_back: Effect) -> list[int]:
    """List the lines at which a commit is taken back."""
    words = {word for phrase in taken_back.gained | taken_back.lost for word in phrase}
    lines = [n for n in edit.changed if words.issuperset(words_of(edit.old_lines[n - 1])[-2:])]
    if not lines:
        lines = [n for n in edit.changed if words.intersection(words_of(edit.old_lines[n - 1]))]
    return sorted(lines)


def _lines_returning(edit: FileEdit, taken_back: Effect) -> list[int]:
    """List the added lines that mostly consist of what a commit had taken out."""
    words = {word for phrase in taken_back.lost for word in phrase}
    added = {word.line for inserted in edit.inserted.values() for word in inserted}
    lines = []
    for number in sorted(added):
        own = set(words_of(edit.new_lines[number - 1]))
        if len(own & words) > _MIN_SHARE * len(own):
            lines.append(number)
    return lines


def attempt_behind(history: History, edit: FileEdit, commit: Commit) -> Commit | None:
    """Find the commit that one undid: the one that it names, or else as the code shows."""
    kind = classify(commit.message)
    if kind.is_revert and kind.reverted_commits:
        with tolerate("reading the commit that a revert names", GitFailed):
            oid = history.repository.find_commit(kind.reverted_commits[0])
            for named in history.commits([oid] if oid else []):
                if len(named.parents) == 1:
                    return named
    past = history.past(edit)
    step = past.step_of(commit.oid)
    earlier = past.attempt_behind(step) if step else None
    if earlier is None:
        return None
    is_broad = breadth_of(commit) > _FOCUSED_FILES
    if not kind.is_revert and (is_broad or _only_moves(history, commit, earlier)):
        return None
    return next(iter(history.commits([earlier.commit])), None)


def _only_moves(history: History, commit: Commit, earlier: Step) -> bool:
    """Tell whether what a commit seems to undo went to another of its files."""
    arrived: set[int] = set()
    for file in commit.files[:_MAX_FILES]:
        if file.path != earlier.path and not is_secondary(file.path):
            arrived |= hashed(history.effect(commit.oid, file.path, is_code=True).gained)
    return len(earlier.gained & arrived) > _MIN_SHARE * len(earlier.gained)


def landed_together(history: History, attempt: Commit, undoing: Commit) -> bool:
    """Tell whether one merge brought both. Back and forth in a branch is only drafting."""
    if attempt.email != undoing.email:  # this spares a survey of all merges
        return False
    landings = history.releases.of([attempt.oid, undoing.oid])
    first, second = landings[attempt.oid].merges, landings[undoing.oid].merges
    return bool(first and second) and first[0] == second[0]
