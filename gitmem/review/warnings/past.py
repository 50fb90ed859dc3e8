"""Keep a digest of what each commit did to one file, to tell at once which may bear on an edit.

It holds hashes of phrases and no text, so it can be cached even if an old line held a secret.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from callgraph.languages import deep_language_of
from gitmem.git.commits import list_commits
from gitmem.git.log import deletion_before
from gitmem.git.patches import FilePatch, PatchLog
from gitmem.git.process import GitFailed
from gitmem.history.messages import classify, explains
from gitmem.history.overlap import Effect, Phrase
from gitmem.history.renames import renames_between
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_MAX_COMMITS = 600
# Of a longer patch only the message is kept. No one line of it has a reason of its own.
_MAX_PATCH_LINES = 600
_MAX_RENAMES = 4
_MOVING = r"(?i)\b(?:mov(?:e|ing)|split|extract|refactor|reorgani|relocat)"
# A commit that does not call itself a revert is one if it takes back so much of an earlier one,
# and does little else to the file.
_UNDONE_SHARE = 0.7
_OWN_SHARE = 0.7
# The body of a commit that changes no more phrases than this can only be about them.
AIMED_PHRASES = 24


class Step(NamedTuple):
    """What one commit did to the file."""

    commit: str
    time: int
    # The file's path then.
    path: str
    # Its message names a fault or gives a cause, or has a body for a few words of code.
    may_explain: bool
    # Its message speaks of moving code, which may have a reason in the file that it came from.
    may_move: bool
    gained: frozenset[int]
    lost: frozenset[int]

    @property
    def size(self) -> int:
        return len(self.gained) + len(self.lost)

    def overlap(self, gained: frozenset[int], lost: frozenset[int]) -> int:
        """Count its phrases that a change with this effect reverses."""
        return len(self.gained & lost) + len(self.lost & gained)


class _Digest(NamedTuple):
    tip: str
    # Newest first.
    steps: list[Step]

    @classmethod
    def from_json(cls, value: Any) -> "_Digest":
        tip, rows = value
        steps = []
        for step in map(Step._make, rows):
            steps.append(step._replace(gained=frozenset(step.gained), lost=frozenset(step.lost)))
        return cls(tip, steps)

    def to_json(self) -> Any:
        return self.tip, [(*fields, [*gained], [*lost]) for *fields, gained, lost in self.steps]


_DIGESTS = Memo("file past", _Digest.from_json)


def hashed(phrases: Iterable[Phrase]) -> frozenset[int]:
    return frozenset(zlib.crc32(" ".join(phrase).encode(errors="replace")) for phrase in phrases)


def names_fault(subject: str) -> bool:
    """Tell whether a subject names something that went wrong: it is a fix's, or a revert's."""
    kind = classify(subject)
    return (kind.is_fix or kind.is_revert) and not (kind.is_routine or kind.is_vague)


class FilePast:
    """The latest commits to a file, through its renames, at or before `tip`.

    If they are not read by `until`, on the monotonic clock, it makes do with the newest.
    """

    def __init__(
        self, workspace: Workspace, tip: str, path: str, until: float | None = None
    ) -> None:
        self._workspace = workspace
        self._repository = workspace.repository
        self._tip = tip
        self._path = path
        self.log = PatchLog(self._repository, _MAX_PATCH_LINES, until)
        self._attempts: dict[str, Step | None] = {}

    @cached_property
    def steps(self) -> list[Step]:
        """Newest first. They are kept with their tip, and later only the difference is read."""
        repository = self._repository
        facts = self._workspace.facts
        # A fetch that brings older commits, or the files that a partial clone lacks, changes this.
        clone = digest(sorted(repository.shallow_commits()), repository.partial_packs())
        known = _DIGESTS.get(facts, clone, self._path)
        if known and known.tip == self._tip:
            return known.steps
        steps = self._updated(known) if known else None
        if steps is None:
            steps = list(self._read_all())
        kept = _Digest(self._tip, steps[:_MAX_COMMITS])
        if not self.log.is_cut_short:
            _DIGESTS.put(facts, clone, self._path, value=kept.to_json())
        return kept.steps

    def _updated(self, known: _Digest) -> list[Step] | None:
        """Bring a digest of another tip up to this one. Returns None if that will not do."""
        repository = self._repository
        try:
            left = list_commits(repository, known.tip, f"^{self._tip}", paths=[self._path])
        except GitFailed:  # git no longer has that tip
            return None
        span = [self._tip, f"^{known.tip}"]
        patches = list(self.log.read(span, self._path, _MAX_COMMITS))
        if any(patch.is_new for patch in patches):  # it may have been renamed to this path
            return None
        gone = {*left, *(patch.commit for patch in patches)}
        steps = [self._step(patch, self._path) for patch in patches]
        return steps + [step for step in known.steps if step.commit not in gone]

    def _read_all(self) -> Iterator[Step]:
        """Read back to where the file was added, and on from its former path or its deletion."""
        tip: str | None = self._tip
        path = self._path
        seen: set[str] = set()
        renames = 0
        while tip and tip not in seen and len(seen) < _MAX_COMMITS and renames < _MAX_RENAMES:
            patches = self.log.read([tip], path, _MAX_COMMITS - len(seen))
            tip = addition = None
            for patch in patches:
                seen.add(patch.commit)
                addition = patch if patch.is_new else None
                if addition and (former := self._former_path(patch.commit, path)):
                    tip, path = f"{patch.commit}^", former
                    renames += 1
                    break
                yield self._step(patch, path)
            if addition and not tip:
                tip = self._deletion_before(addition, path)

    def _deletion_before(self, addition: FilePatch, path: str) -> str | None:
        """Find where a file was deleted, if it has come back soon or by a revert."""
        added_at = None if classify(addition.message).mentions_undoing else addition.time
        return deletion_before(self._repository, addition.commit, path, added_at)

    def _former_path(self, commit: str, path: str) -> str | None:
        if not self._repository.objects.describe(f"{commit}^"):
            return None
        renames = renames_between(self._repository, f"{commit}^", commit)
        return next((rename.old_path for rename in renames if rename.path == path), None)

    def _step(self, patch: FilePatch, path: str) -> Step:
        effect = Effect.of(patch.old_text, patch.new_text, is_code=bool(deep_language_of(path)))
        subject, _, body = patch.message.strip().partition("\n")
        is_aimed = bool(body) and effect.size <= AIMED_PHRASES
        return Step(
            commit=patch.commit,
            time=patch.time,
            path=path,
            may_explain=names_fault(subject) or explains(patch.message) or is_aimed,
            may_move=re.search(_MOVING, subject) is not None,
            gained=hashed(effect.gained),
            lost=hashed(effect.lost),
        )

    def step_of(self, commit: str) -> Step | None:
        return next((step for step in self.steps if step.commit == commit), None)

    def attempt_behind(self, step: Step) -> Step | None:
        """Find the earlier commit that one undid, going by the code alone."""
        if step.commit not in self._attempts:
            self._attempts[step.commit] = self._find_attempt(step)
        return self._attempts[step.commit]

    def _find_attempt(self, step: Step) -> Step | None:
        for earlier in self.steps[self.steps.index(step) + 1 :]:
            undone = earlier.overlap(step.gained, step.lost)
            if undone and undone >= max(_UNDONE_SHARE * earlier.size, _OWN_SHARE * step.size):
                return earlier
        return None
