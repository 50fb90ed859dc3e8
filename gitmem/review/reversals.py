"""Find the commits that a change takes back: a fix, or a revert, so that its attempt returns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from callgraph.text import split_lines
from gitmem.git.commits import Commit, list_commits, read_commits
from gitmem.git.log import blame
from gitmem.git.process import GitFailed
from gitmem.history.changes import Change
from gitmem.history.messages import MAYBE_REVERTS, classify
from gitmem.history.overlap import Effect
from gitmem.history.report import ChangeReport
from gitmem.history.reverts import find_reverts
from gitmem.history.steps import code_digest
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.log import tolerate
from gitmem.review.diff import ChangedFile, Diff, file_name
from gitmem.review.histories import Histories, Traced
from gitmem.review.overwritten import names_fault
from gitmem.review.report import REAPPLIES, UNDOES, Reversal, ReversalKind
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_MAX_COMPARED = 120
_MAX_FILES = 40
_FOCUSED_FILES = 5
_MAX_FOUND = 5
_MAX_BLAMED_LINES = 20
_MIN_SHARE = 0.5
_NEARLY_ALL = 0.8
# Fewer phrases than this agree by chance, unless they are all that either change did.
_MIN_PHRASES = 6


class _KnownReverts(NamedTuple):
    tip: str
    # The paths of each revert that `tip` leads to.
    paths: dict[str, list[str]]


_REVERTS = Memo("reverts", _KnownReverts._make, version=2)


class Undone(NamedTuple):
    """An earlier commit that the change takes back, as in `Reversal`."""

    kind: ReversalKind
    path: str
    share: float
    change: Change
    attempt: Change | None


class _Suspect(NamedTuple):
    """A file in which the change may take back an earlier commit."""

    file: ChangedFile
    # Its path in the earlier commit.
    path: str
    # What that commit reverted, if it did.
    attempt: Change | None = None
    # A symbol goes back to exactly what it was before that commit.
    is_exact: bool = False


class _Match(NamedTuple):
    share: float
    # The file's path now, and in the earlier commit.
    path: str
    old_path: str


class ReversalFinder:
    """Gathers commits that the diff may take back, and then compares each with it."""

    def __init__(self, workspace: Workspace, diff: Diff, histories: Histories) -> None:
        self._workspace = workspace
        self._repository = workspace.repository
        self._diff = diff
        self._histories = histories

    def find(self) -> list[Undone]:
        """List what is taken back: reverts first, and then by how much of it."""
        suspects: dict[str, list[_Suspect]] = {}
        for traced in self._histories.traced:
            for oid, suspect in self._suspects_in_history(traced):
                suspects.setdefault(oid, []).append(suspect)
        for oid, suspect in self._suspects_among_reverts():
            suspects.setdefault(oid, []).append(suspect)
        oids = list(suspects)[:_MAX_COMPARED]
        reversals = []
        for commit in read_commits(self._repository, oids, renames=False, blobs=False):
            if undone := self._judge(commit, suspects[commit.oid]):
                reversals.append(undone)
        reversals.sort(key=lambda undone: (undone.kind != REAPPLIES, -undone.share))
        return reversals[:_MAX_FOUND]

    def _suspects_in_history(self, traced: Traced) -> Iterator[tuple[str, _Suspect]]:
        """Yield a symbol's reverts and fixes, and any commit whose old code it returns to."""
        edit = traced.loss.edit
        new_code = None
        if edit:
            if not edit.new:
                return  # dropping a whole function takes back no one commit
            new_code = code_digest(edit.new.version)
        changes = {change.commit: change for change in traced.changes if not change.inherited}
        attempts = self._attempts_by_revert(changes)
        credited: set[str] = set()
        for line in traced.loss.lines:
            credited.update(oid for oid, _ in traced.credits.get(line, ()))
        for oid, change in changes.items():
            if change.cosmetic:
                continue
            is_exact = new_code == change.before and new_code != change.after
            only_removed = change.excerpt and all(line.startswith("-") for line in change.excerpt)
            may_be_lost = oid in credited or only_removed
            is_lost_fix = may_be_lost and names_fault(self._histories.message(oid).subject)
            if is_exact or is_lost_fix or oid in attempts:
                yield oid, _Suspect(traced.loss.file, change.path, attempts.get(oid), is_exact)

    def _attempts_by_revert(self, changes: dict[str, Change]) -> dict[str, Change]:
        """Find the reverts among one symbol's changes, each with the change that it undid."""
        messages = {oid: self._histories.message(oid) for oid in changes}
        merges = {}
        for oid, landing in self._histories.releases.of(changes).items():
            if landing.merges:
                merges[oid] = self._histories.message(landing.merges[0].merge)
        reverts = find_reverts(self._repository, list(changes.values()), messages, merges)
        return {revert: changes[attempt] for attempt, revert, _ in reverts}

    def _suspects_among_reverts(self) -> Iterator[tuple[str, _Suspect]]:
        """Yield the declared reverts of changed files. They go by name, since files move."""
        by_name: dict[str, list[ChangedFile]] = {}
        for file in self._diff.files:
            by_name.setdefault(file_name(file.old.path or file.path), []).append(file)
        for oid, paths in self._declared_reverts().items():
            for path in paths:
                for file in by_name.get(file_name(path), ()):
                    yield oid, _Suspect(file, path)

    def _declared_reverts(self) -> dict[str, list[str]]:
        """Return the paths of each commit whose message calls it a revert.

        Large commits are left out. The answer is kept with its base commit, so that the next
        review reads only the commits between that base and its own.
        """
        repository = self._repository
        base = self._diff.before.commit
        key = digest(MAYBE_REVERTS, sorted(repository.shallow_commits()))
        known = _REVERTS.get(self._workspace.facts, key)
        if known and known.tip == base:
            return known.paths
        span = base
        kept = {}
        if known and repository.objects.describe(known.tip):
            span = f"{known.tip}...{base}"
            kept = dict(known.paths)
        new_oids = []
        for entry in list_commits(repository, *MAYBE_REVERTS, "--left-right", span):
            oid = entry[1:]
            if entry.startswith("<"):  # only the earlier base leads to it
                kept.pop(oid, None)
            elif classify(self._histories.message(oid).message).is_revert:
                new_oids.append(oid)
        commits = list(read_commits(repository, new_oids, renames=False, blobs=False))
        reverts = {}
        for commit in commits:
            if len(commit.files) <= _MAX_FILES:
                reverts[commit.oid] = [file.path for file in commit.files]
        reverts.update(kept)
        if not any(commit.lacks for commit in commits):
            _REVERTS.put(self._workspace.facts, key, value=_KnownReverts(base, reverts))
        return reverts

    def _judge(self, commit: Commit, suspects: list[_Suspect]) -> Undone | None:
        """Decide whether the change takes back enough of a commit to speak of."""
        if len(commit.files) > _MAX_FILES:
            return None
        kind = classify(commit.message)
        min_phrases = 1
        if not kind.is_revert:
            paths = {file.path for file in commit.files}
            breadth = sum(not (is_secondary(path) or is_doc(path)) for path in paths)
            # One file of a broad commit is seldom what its message is about.
            if kind.is_routine or kind.is_vague or breadth > _FOCUSED_FILES:
                return None
            # Nor is a word or two, such as a version number, of one that changed other files too.
            if breadth > 1:
                min_phrases = _MIN_PHRASES
        attempts = [suspect.attempt for suspect in suspects if suspect.attempt]
        is_revert = kind.is_revert or bool(attempts)
        match = self._best_match(commit, suspects, is_revert, min_phrases)
        if match is None:
            return None
        share = round(match.share, 2)
        change = Change(commit.oid, match.old_path, "", ["body"])
        if not is_revert:
            return Undone(UNDOES, match.path, share, change, attempt=None)
        attempt = attempts[0] if attempts else self._attempt_behind(commit, match.old_path)
        if attempt and self._landed_together(attempt.commit, commit.oid):
            return None
        return Undone(REAPPLIES, match.path, share, change, attempt)

    def _best_match(
        self, commit: Commit, suspects: list[_Suspect], is_revert: bool, min_phrases: int
    ) -> _Match | None:
        """Find the file in which most of a commit is taken back, preferring the product's own."""
        paths = {file.path for file in commit.files}
        is_only_tests = all(map(is_secondary, paths))
        matches = []
        for suspect in suspects:
            if suspect.path not in paths:
                continue
            # Bringing back only its tests is not bringing back the attempt.
            if is_secondary(suspect.path) and not is_only_tests:
                continue
            if share := self._share_taken_back(commit.oid, suspect, is_revert, min_phrases):
                matches.append(_Match(share, suspect.file.path, suspect.path))
        return max(matches, key=lambda match: (not is_secondary(match.path), match), default=None)

    def _share_taken_back(
        self, oid: str, suspect: _Suspect, is_revert: bool, min_phrases: int
    ) -> float:
        """Measure how much of a commit's change to a file is taken back; 0 if it is too little."""
        old, new = self._histories.texts(oid, suspect.path)
        theirs = Effect.of(old, new, is_code=suspect.file.is_code)
        ours = self._effect_without_moves(suspect.file)
        taken_back = theirs.taken_back_by(ours)
        if taken_back.size < min_phrases:
            return 0
        share = taken_back.size / theirs.size
        if not is_revert and share < _NEARLY_ALL:
            return 0
        if suspect.is_exact:
            return share
        is_all_of_ours = taken_back.size >= _NEARLY_ALL * ours.size
        if share < _MIN_SHARE or (taken_back.size < _MIN_PHRASES and not is_all_of_ours):
            return 0
        # To rewrite a line is to lose what any commit put there. The old code must return too.
        if len(taken_back.lost) < _MIN_SHARE * len(theirs.lost):
            return 0
        return share

    def _effect_without_moves(self, file: ChangedFile) -> Effect:
        """Leave out of a file's change what only goes to, or comes from, another file."""
        gained, lost = file.effect
        for other in self._diff.files:
            if other is not file and other.is_code and not is_secondary(other.path):
                gained = gained - other.effect.lost
                lost = lost - other.effect.gained
        return Effect(gained, lost)

    def _attempt_behind(self, revert: Commit, path: str) -> Change | None:
        """Find the commit that a revert names, or else the one that wrote what it removed."""
        oid = self._commit_named_by(revert) or self._author_of_removed_lines(revert, path)
        if oid is None:
            return None
        return Change(oid, path, "", ["body"])

    def _commit_named_by(self, revert: Commit) -> str | None:
        names = classify(revert.message).reverted_commits
        if not names:
            return None
        with tolerate("reading the commit that a revert names", GitFailed):
            oid = self._repository.find_commit(names[0])
            if oid and len(self._histories.message(oid).parents) == 1:
                return oid
        return None

    def _author_of_removed_lines(self, revert: Commit, path: str) -> str | None:
        old, new = self._histories.texts(revert.oid, path)
        kept = set(split_lines(new))
        removed = [number for number, line in enumerate(split_lines(old), 1) if line not in kept]
        removed = removed[:_MAX_BLAMED_LINES]
        if not (removed and revert.parents):
            return None
        blamed = blame(self._repository, revert.parents[0], path, self._histories.ignored, removed)
        if not blamed:
            return None
        [(oid, count)] = Counter(blamed.values()).most_common(1)
        if count < _NEARLY_ALL * len(removed) or self._repository.is_boundary(oid):
            return None
        return oid

    def _landed_together(self, attempt: str, revert: str) -> bool:
        """Tell whether one merge brought both. Back and forth in a branch is only drafting."""
        releases = self._histories.releases
        attempt_merges = releases.of([attempt])[attempt].merges
        revert_merges = releases.of([revert])[revert].merges
        return bool(attempt_merges and revert_merges) and attempt_merges[0] == revert_merges[0]


def report_reversals(undone: list[Undone], reports: Mapping[str, ChangeReport]) -> list[Reversal]:
    reversals = []
    for kind, path, share, change, attempt in undone:
        if change.commit in reports:
            reversal = Reversal(
                kind=kind,
                path=path,
                share=share,
                change=reports[change.commit],
                attempt=reports.get(attempt.commit) if attempt else None,
            )
            reversals.append(reversal)
    return reversals
