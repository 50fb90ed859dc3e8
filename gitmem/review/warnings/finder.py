"""Ask each source what the edits of one change would overwrite, and rank the answers."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from gitmem.git.snapshot import Snapshot
from gitmem.index.roles import is_secondary
from gitmem.index.sections import is_doc
from gitmem.index.skips import IGNORE_FILE, skipped_by_path
from gitmem.memory.model import QA
from gitmem.progress import Progress
from gitmem.review.warnings import overwritten
from gitmem.review.warnings.edits import FileEdit, compare_edits
from gitmem.review.warnings.history import History
from gitmem.review.warnings.model import ABOUT, REAPPLIES, CommitWarning, MemoryWarning
from gitmem.review.warnings.reversals import find_reversals
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.memory.sequels import Select
    from gitmem.review.warnings.syntax import Syntax

_SETTINGS_FILES = (IGNORE_FILE, ".git-blame-ignore-revs", ".gitattributes")


class Limits(NamedTuple):
    """How far to look into history."""

    # How many files' histories are read. After so many seconds no further one is begun.
    files: int
    seconds: float
    # Follow back every lost line, and not only those that the file's own past gives a reason for.
    # This also finds the reasons of code that came from another file without a word.
    traces_all: bool


class WarningFinder:
    """Finds the warnings on one change. Close it after use.

    History is read from `base`, which need hold only the edited files and those with settings.
    That of the `skipped` paths, such as generated files, is not read. With `only`, just that
    file gets warnings, and the other edits tell what merely moved out of it.
    """

    def __init__(
        self,
        workspace: Workspace,
        base: Snapshot,
        edits: Sequence[FileEdit],
        skipped: Collection[str] = (),
        *,
        only: str | None = None,
    ) -> None:
        self.skipped = skipped
        compare_edits(edits)
        self._workspace = workspace
        self._all_edits = edits
        self._edits = [edit for edit in edits if not edit.is_harmless and only in (None, edit.path)]
        self._syntaxes: dict[FileEdit, Syntax] = {}
        self.history = History(workspace, base)
        # How many files' histories were not read, and whether the clone lacks old versions.
        self.left_out = 0
        self.lacks_objects = False

    @classmethod
    def at(cls, workspace: Workspace, commit: str, edits: Sequence[FileEdit]) -> Self:
        """Start from a commit without listing its files, as suits a few edits or a buffer."""
        workspace.repository.find_commit(commit)  # so that what is cached of it can be scrubbed
        paths = [edit.path for edit in edits]
        base = Snapshot(workspace.repository, commit).among([*paths, *_SETTINGS_FILES])
        return cls(workspace, base, edits, skipped_by_path(base, paths))

    def close(self) -> None:
        self.history.close()

    def syntax(self, edit: FileEdit) -> "Syntax":
        from gitmem.review.warnings.syntax import Syntax

        if edit not in self._syntaxes:
            self._syntaxes[edit] = Syntax(self._workspace, edit)
        return self._syntaxes[edit]

    def memories(self, select: "Select") -> list[MemoryWarning]:
        """List the notes and turns on the edited lines, each once."""
        from gitmem.review.warnings.memories import MemoryFinder, candidates_for

        repository = self._workspace.repository
        found: dict[str, MemoryWarning] = {}
        for edit in self._edits:
            if candidates := candidates_for(select, edit):
                base = self.history.base.commit
                finder = MemoryFinder(repository, base, select, edit, self.syntax(edit))
                for warning in finder.find(candidates):
                    found.setdefault(warning.stored.memory.id, warning)
        return _last_words(sorted(found.values(), key=_memory_order))

    def commits(self, limits: Limits, progress: Progress) -> list[CommitWarning]:
        """List the commits whose work would be lost, each once. Those taken back come first."""
        edits = [e for e in self._edits if not (is_doc(e.path) or e.path in self.skipped)]
        edits.sort(key=_edit_order)
        wanted = edits[: limits.files]
        self.history.reads_discussions = limits.traces_all
        self.left_out = len(edits)
        deadline = time.monotonic() + limits.seconds
        reversals: list[CommitWarning] = []
        claims: list[overwritten.Overwritten] = []
        for edit in progress.track("histories", wanted, len(wanted)):
            if time.monotonic() < deadline:
                lost = overwritten.lost_lines(edit)
                if lost and limits.traces_all:  # git then walks for both steps at once
                    self.history.tracer.read_ahead(self.history.base.commit, edit.old_path)
                reversals += find_reversals(self.history, edit, self._all_edits)
                claims += self._overwritten(edit, lost, limits)
                self.left_out -= 1
        reversals.sort(
            key=lambda each: (each.kind != REAPPLIES, is_secondary(each.path), -each.share)
        )
        claims.sort(key=lambda claim: (not claim.warning.is_pressing, -claim.worth))
        return list(_distinct(reversals, claims))

    def _overwritten(
        self, edit: FileEdit, lost: dict[int, float], limits: Limits
    ) -> Iterator[overwritten.Overwritten]:
        tracing = overwritten.Tracing(lost)
        if lost and not limits.traces_all:
            tracing = overwritten.worth_tracing(self.history, edit, lost)
        trails = overwritten.trace(self.history, edit, tracing)
        self.lacks_objects |= overwritten.lacks_objects(trails)
        for claim in overwritten.find_overwritten(self.history, edit, lost, trails):
            syntax = self.syntax(edit)
            lines = syntax.without_cosmetic(claim.warning.lines)
            if is_secondary(edit.path):
                lines = [line for line in lines if syntax.is_removed(line)]
            if lines:
                yield claim._replace(warning=claim.warning._replace(lines=lines))


def _edit_order(edit: FileEdit) -> tuple[bool, bool, float]:
    lost = sum(change.lost for change in edit.changed.values())
    return is_secondary(edit.path), not edit.language, -lost


def _memory_order(warning: MemoryWarning) -> tuple[bool, bool, bool, bool]:
    """Put what was written on purpose first, and a turn that wrote the lines before other turns."""
    memory = warning.stored.memory
    is_turn = memory.kind == QA
    return not memory.pinned, is_turn, is_turn and warning.tie == ABOUT, memory.kind != "lesson"


def _last_words(warnings: Iterable[MemoryWarning]) -> list[MemoryWarning]:
    """Keep every note, and of the turns on the same lines only the first, which is the latest."""
    kept = []
    settled: set[tuple[str, int]] = set()
    for warning in warnings:
        places = {(warning.edit.path, line) for line in warning.lines}
        if warning.stored.memory.kind != QA:
            kept.append(warning)
        elif not places <= settled:
            settled |= places
            kept.append(warning)
    return kept


def _distinct(
    reversals: Sequence[CommitWarning], claims: Sequence[overwritten.Overwritten]
) -> Iterator[CommitWarning]:
    """Yield each commit once, and no further commit for lines that one has accounted for."""
    told: set[str] = set()
    for warning in reversals:
        if warning.commit.oid not in told:
            told.add(warning.commit.oid)
            if warning.attempt:
                told.add(warning.attempt.oid)
            yield warning
    covered: set[tuple[str, int]] = set()
    for _, warning in claims:
        places = {(warning.edit.path, line) for line in warning.lines}
        if warning.commit.oid not in told and not places <= covered:
            told.add(warning.commit.oid)
            covered |= places
            yield warning
