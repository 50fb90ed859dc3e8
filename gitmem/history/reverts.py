"""Pair each revert with the change that it undid."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitmem.forge.home import Forge
from gitmem.forge.marks import pull_in
from gitmem.git.commits import Commit, changed_files
from gitmem.git.repository import Repository
from gitmem.history.changes import Change
from gitmem.history.messages import MessageKind, classify
from gitmem.history.overlap import Effect
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc

# A message may abbreviate an id to this many digits.
_ID_DIGITS = 7
# A commit that does not call itself a revert must take back so much of what the attempt did to a
# file: most of it, or some if its message names the attempt.
_MOST = 0.7
_SOME = 0.3
# Code may have moved anywhere in a larger commit.
_MAX_FILES = 40


class Revert(NamedTuple):
    attempt: str
    revert: str
    # The message says that it is one. Otherwise only the code shows it.
    declared: bool


def find_reverts(
    repository: Repository,
    changes: Sequence[Change],
    commits: Mapping[str, Commit],
    merges: Mapping[str, Commit],
) -> list[Revert]:
    """Find the changes that name an earlier one as reverted, or restore the code before it.

    `changes` and the result are newest first. `merges` gives the merge that brought each commit in.
    """
    reverts = []
    earlier = _EarlierChanges()
    for change in reversed(changes):
        if change.cosmetic or change.commit not in commits:
            continue
        commit = commits[change.commit]
        if revert := _revert_by(repository, change, classify(commit.message), earlier):
            reverts.append(revert)
        earlier.add(change, commit, merges.get(change.commit))
    return reverts[::-1]


def _revert_by(
    repository: Repository, change: Change, kind: MessageKind, earlier: "_EarlierChanges"
) -> Revert | None:
    def taken_back(attempt: Change) -> float:
        return _share_taken_back(repository, attempt, change.commit)

    if named := earlier.named_by(kind):
        attempt = named[0]
        if len(named) > 1:  # the commits of one pull request
            attempt = max(named, key=taken_back)
        # Any other message may only be telling what happened to that commit elsewhere.
        if kind.is_revert or taken_back(attempt) >= _SOME:
            return Revert(attempt.commit, change.commit, declared=True)
    undone = earlier.undone_by(change)
    if undone and (kind.is_revert or taken_back(undone) >= _MOST):
        return Revert(undone.commit, change.commit, declared=kind.mentions_undoing)
    return None


def _share_taken_back(repository: Repository, attempt: Change, commit: str) -> float:
    """Measure how much of what an attempt did to its file is undone by a commit as a whole.

    Code that only moves, as to its caller or to a helper in another file, is not undone.
    """
    if not attempt.path:
        return 0
    files = changed_files(repository, f"{commit}^", commit)
    if not files or len(files) > _MAX_FILES:
        return 0
    if not (is_secondary(attempt.path) or is_doc(attempt.path)):
        files = [file for file in files if not (is_secondary(file.path) or is_doc(file.path))]

    def text(*names: str) -> str:
        return "\n".join((repository.objects.text(name) or b"").decode() for name in names)

    before = text(f"{attempt.commit}^:{attempt.old_path or attempt.path}")
    theirs = Effect.of(before, text(f"{attempt.commit}:{attempt.path}"), is_code=True)
    old = text(*(file.old_blob for file in files))
    ours = Effect.of(old, text(*(file.new_blob for file in files)), is_code=True)
    if not theirs.size:
        return 0
    return theirs.taken_back_by(ours).size / theirs.size


class _EarlierChanges:
    """The changes so far, by each thing that a revert may know them by."""

    def __init__(self) -> None:
        # By the start of an id, or by "#" and a number. Each list is oldest first.
        self._by_name: dict[str, list[Change]] = {}
        self._by_subject: dict[str, Change] = {}
        self._by_effect: dict[tuple[str, str], Change] = {}

    def add(self, change: Change, commit: Commit, merge: Commit | None) -> None:
        for carrier in filter(None, (commit, merge)):
            self._by_name.setdefault(carrier.oid[:_ID_DIGITS], []).append(change)
            if pull := pull_in(carrier.message, Forge()):
                self._by_name.setdefault(f"#{pull.number}", []).append(change)
        if commit.subject:
            self._by_subject[commit.subject] = change
        if change.before != change.after:
            self._by_effect[change.before, change.after] = change

    def named_by(self, kind: MessageKind) -> list[Change]:
        for oid in kind.reverted_commits:
            if attempts := self._by_name.get(oid[:_ID_DIGITS]):
                return attempts
        if attempt := self._by_subject.get(kind.reverted_subject):
            return [attempt]
        for number in kind.reverted_pulls:
            if attempts := self._by_name.get(f"#{number}"):
                return attempts
        return []

    def undone_by(self, change: Change) -> Change | None:
        return self._by_effect.get((change.after, change.before))
