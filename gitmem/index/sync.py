"""Bring a worktree's index from the snapshot that it holds to the present one."""

import contextlib
import os
from collections.abc import Collection, Sequence
from glob import glob
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.forge.keeping import keeping_discussions
from gitmem.git.commits import list_commits
from gitmem.git.process import GitFailed
from gitmem.git.snapshot import Snapshot
from gitmem.index import state
from gitmem.index.chunks import commit_record, file_records
from gitmem.index.cleanup import forget_unreachable, is_due
from gitmem.index.commits import CommitReader
from gitmem.index.differences import difference, recent_snapshot, unsettled_in
from gitmem.index.narrowing import MAX_NAMED, is_sought
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.programs import FEW_FILES, has_calls
from gitmem.index.report import IndexReport
from gitmem.index.skips import NOT_IN_CLONE, skipped_by_path
from gitmem.index.state import FileState, Summary
from gitmem.privacy.source import redact_source, redact_symbols
from gitmem.progress import WAITING, Progress
from gitmem.store.cache import INDEX_VERSION
from gitmem.store.keyword_writer import KeywordWriter
from gitmem.store.keywords import Keywords
from gitmem.store.memo import Memo
from gitmem.store.records import Record
from gitmem.workspace import Workspace

# Rebuild from the stored facts once this share of the index is deleted records.
_MAX_CHURN = 0.25
_AWAITED_LIMIT = 50
# Trees come back all together, so the oldest stands for the rest.
_AWAITED_TREES = 1
# The memo in which loading a pack notes the patterns that all the facts then obeyed.
LOADED_UNDER = Memo[str]("loaded under")


class _CommitDelta(NamedTuple):
    """The commits that left and joined HEAD's history."""

    left: list[str]
    joined: list[str]


class Outcome(NamedTuple):
    keywords: Keywords
    work: IndexReport
    # There was an index, and it held another commit.
    head_moved: bool = False


def _report(parsed: int, files: int, commits: int) -> IndexReport:
    return IndexReport(parsed=parsed, reused=files - parsed, commits=commits, embedded=0)


def sync(
    workspace: Workspace,
    progress: Progress,
    *,
    full: bool = False,
    is_eager: bool = False,
    with_programs: bool = False,
) -> Outcome:
    """Update the keyword index. With nothing to do it takes no lock and writes nothing.

    A caller whose job is to index `is_eager`, and tidies up sooner. If the call graph is to follow
    at once, `with_programs` spares it parsing each file again. That is always done for a few files.
    """
    workspace.last_seen().start_looking()  # while the index is opened, and the lock taken
    keywords = Keywords(workspace.cache.keywords)
    summary = state.load_summary(keywords)
    if not full and _is_current(workspace, summary, workspace.last_seen()):
        return Outcome(keywords, _report(0, summary.files, 0))
    if broken := workspace.settings.lost_patterns_in:
        problem = f"nothing is indexed until the redaction patterns in {broken} are mended"
        if full or summary == Summary():
            raise GitmemError(problem)
        progress.say(problem)
        return Outcome(keywords, _report(0, summary.files, 0))
    with workspace.cache.lock("index", on_wait=lambda: progress.say(WAITING)):
        # Both may have moved on while we waited.
        snapshot = recent_snapshot(workspace)
        keywords = Keywords(workspace.cache.keywords)
        summary = state.load_summary(keywords)
        if not full and _is_current(workspace, summary, snapshot):
            return Outcome(keywords, _report(0, summary.files, 0))
        if discard_if_redacted_otherwise(workspace, summary):
            keywords = Keywords(workspace.cache.keywords)
        with contextlib.closing(KeywordWriter(workspace.cache.keywords)) as writer:
            update = _Update(workspace, snapshot, keywords, writer, progress, full)
            update.with_programs = with_programs
            work = update.run(is_eager=is_eager)
        moved = summary.head not in ("", snapshot.commit)
        return Outcome(Keywords(workspace.cache.keywords), work, moved)


def _is_current(workspace: Workspace, summary: Summary, snapshot: Snapshot) -> bool:
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    return summary.patterns == patterns and state.is_current(summary, snapshot)


def _was_redacted_otherwise(workspace: Workspace, summary: Summary) -> bool:
    """Tell whether the cache may hold text that today's patterns would have hidden."""
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    if summary != Summary():
        return summary.patterns != patterns
    # Before any keyword index, other commands may have stored facts that predate the patterns.
    return (
        bool(patterns)
        and not glob("*/meta.json", root_dir=workspace.cache.worktrees)
        and LOADED_UNDER.get(workspace.facts) != patterns
    )


def discard_if_redacted_otherwise(workspace: Workspace, summary: Summary) -> bool:
    """Delete the cache if the redaction patterns have changed. Returns True if it did.

    All of it goes: deleted rows and records would linger in the files, as would old answers.
    Fetched discussions come back, redacted anew.
    """
    if not _was_redacted_otherwise(workspace, summary):
        return False
    workspace.close_facts()
    with keeping_discussions(workspace.cache, workspace.settings.redact_patterns):
        if summary == Summary() and _was_indexed_under_other_grafts(workspace):
            workspace.cache.discard_all_but_vectors()
        else:
            workspace.cache.discard()
    return True


def _was_indexed_under_other_grafts(workspace: Workspace) -> bool:
    """Tell whether an index for other grafts obeys today's patterns. Then so do the vectors."""
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    top = workspace.cache.current
    for path in glob(f"worktrees.{INDEX_VERSION}*/*/meta.json", root_dir=top):
        index = Keywords(os.path.join(top, os.path.dirname(path)))
        if state.load_summary(index).patterns == patterns:
            return True
    return False


def records_of(file: Outlined, patterns: Sequence[str]) -> list[Record]:
    """Cut a file into redacted records."""
    symbols = file.facts.symbols
    if not file.is_new:  # they may have been stored under other patterns
        symbols = redact_symbols(symbols, file.source, patterns)
    return list(file_records(file.path, redact_source(file.source, patterns), symbols))


class _Update:
    """One update of a keyword index, from the snapshot that it holds to a new one."""

    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot,
        keywords: Keywords,
        writer: KeywordWriter,
        progress: Progress,
        full: bool,
    ) -> None:
        self.workspace = workspace
        self.snapshot = snapshot
        self.writer = writer
        self.progress = progress
        self.full = full
        self.with_programs = False
        self.patterns = workspace.settings.redact_patterns
        self.keywords = keywords
        self.before = state.load_summary(keywords)
        self.commits = CommitReader(workspace, afresh=full)
        # Of the files that differ, and of some that do not; or else of all.
        self.files: dict[str, FileState] = {}
        self.has_all_files = False
        self.changed: set[str] = set()
        self.record_count = self.before.records
        self.file_count = self.before.files
        self.churn = self.before.churn
        self.awaited_trees = list(self.before.awaited_trees)
        self.parsed = 0
        # No file changed between being listed and being read.
        self.is_exact = True

    def run(self, *, is_eager: bool) -> IndexReport:
        delta = self._commit_delta()
        if delta and self._update_files(len(delta.left)):
            # Misled by wrong clocks, git can call a commit new that the index already holds.
            for oid in [*delta.left, *delta.joined]:
                self.writer.remove_commit(oid)
            self.record_count -= len(delta.left)
            joined = delta.joined
        else:
            self._start_afresh()
            joined = self._all_commits()
        self.record_count += len(joined)
        for commit in self.progress.track("commits", self.commits.commits(joined), len(joined)):
            self.writer.add(commit_record(commit))
        return self._finish(is_eager=is_eager)

    def _all_commits(self) -> list[str]:
        if self.snapshot.is_unborn:
            return []
        return list_commits(self.snapshot.repository, self.snapshot.commit)

    def _start_afresh(self) -> None:
        self.writer.clear()
        self.files = {}
        self.has_all_files = True
        self.awaited_trees = []
        self.record_count = 0
        self.file_count = 0
        self.churn = 0
        paths = self.snapshot.files
        self._add_files(self.snapshot, paths, skipped_by_path(self.snapshot, paths))

    def _update_files(self, commits_left: int) -> bool:
        """Replace the files that differ. Returns False, with nothing done, if a rebuild is due."""
        part, paths = difference(self.snapshot, self.before.head, self.before.unsettled)
        self.files = state.load_files(self.keywords, paths)
        if paths is None:
            self.has_all_files = True
            paths = {*self.files, *part.files}
        present = sorted(paths.intersection(part.files))
        skipped = skipped_by_path(part, present)
        outdated = [
            path
            for path in paths.intersection(self.files)
            if self._is_outdated(part, path, skipped)
        ]
        self.churn += commits_left + sum(self.files[path].records for path in outdated)
        if self.churn > _MAX_CHURN * self.record_count:
            return False
        for path in outdated:
            self.writer.remove_file(path)
            old = self.files.pop(path)
            self.record_count -= old.records
            if not old.skipped:
                self.file_count -= 1
        self.changed.update(outdated)
        self._add_files(part, [path for path in present if path not in self.files], skipped)
        return True

    def _is_outdated(self, part: Snapshot, path: str, skipped: dict[str, str]) -> bool:
        old = self.files[path]
        entry = part.files.get(path)
        if entry is None or entry.blob != old.blob:
            return True
        if old.skipped == NOT_IN_CLONE or old.failed:
            return True
        if old.by_path:
            return skipped.get(path, "") != old.skipped
        return path in skipped

    def _commit_delta(self) -> _CommitDelta | None:
        """Compare the indexed history with HEAD's. Returns None if all must be indexed anew."""
        old = self.before.head
        new = self.snapshot.commit
        if self.full or not old or self.before.shallow != state.shallow_digest(self.snapshot):
            return None
        if state.has_any_object(self.snapshot, self.before.awaited_trees):
            return None
        if old == new:
            return _CommitDelta([], [])
        if self.snapshot.is_unborn or self.keywords.count("commit") == 0:
            return None
        try:
            marked = list_commits(self.snapshot.repository, "--left-right", f"{old}...{new}")
        except GitFailed:  # the old head was rewritten and collected
            return None
        return _CommitDelta(
            left=[line.removeprefix("<") for line in marked if line.startswith("<")],
            joined=[line.removeprefix(">") for line in marked if line.startswith(">")],
        )

    def _add_files(self, part: Snapshot, paths: Collection[str], skipped: dict[str, str]) -> None:
        self.changed.update(paths)
        for path in skipped.keys() & paths:
            self.files[path] = FileState(part.files[path].blob, skipped=skipped[path], by_path=True)
        wanted = [path for path in paths if path not in skipped]
        code_files = sum(map(has_calls, wanted))
        outlined = outline_files(
            part,
            self.workspace.facts,
            wanted,
            parsers=self.workspace.parsers,
            patterns=self.patterns,
            reparse=self.full,
            with_programs=self.with_programs or code_files <= FEW_FILES,
        )
        for file in self.progress.track("files", outlined, len(wanted)):
            self._add_file(file)
            # A file that changed while it was read must not pass for the snapshot's.
            if file.blob != part.files[file.path].blob:
                self.is_exact = False

    def _add_file(self, file: Outlined) -> None:
        records = records_of(file, self.patterns)
        for record in records:
            self.writer.add(record)
        self.record_count += len(records)
        if file.is_new:
            self.parsed += 1
        if not file.skipped:
            self.file_count += 1
        self.files[file.path] = FileState(
            file.blob,
            len(records),
            file.skipped,
            crashed=file.facts.crashed,
            failed=file.facts.crashed and file.failed,
        )

    def _unindexed(self) -> list[str] | None:
        """List the code and prose that was skipped, or return None if there is much of it."""
        paths = {path for path, file in self.files.items() if is_sought(file.skipped)}
        if not self.has_all_files:
            if self.before.unindexed is None:
                return None
            paths.update(path for path in self.before.unindexed if path not in self.changed)
        if len(paths) > MAX_NAMED:
            return None
        return sorted(paths)

    def _finish(self, *, is_eager: bool) -> IndexReport:
        """Commit the index with its new state, and tidy the cache."""
        growth = 0
        if self.before.head:
            growth = self.before.growth + self.parsed + self.commits.read
        clean_up = self.full or is_due(growth, self.file_count, self.record_count, is_eager)
        if clean_up:
            growth = 0
        state.save(self.writer, self._summary(growth), self.files, self.changed)
        self.writer.commit()
        self.workspace.cache.discard_leftovers()
        if clean_up:
            forget_unreachable(self.workspace)
        return _report(self.parsed, self.file_count, self.commits.read)

    def _summary(self, growth: int) -> Summary:
        awaited = {
            path: file.blob for path, file in self.files.items() if file.skipped == NOT_IN_CLONE
        }
        failed = [path for path, file in self.files.items() if file.failed]
        awaited_trees = self.awaited_trees + self.commits.lacking
        # With no fingerprint, the next sync looks again.
        fingerprint = ""
        if self.is_exact and not failed:
            fingerprint = state.fingerprint(self.snapshot)
        return Summary(
            fingerprint=fingerprint,
            head=self.snapshot.commit,
            shallow=state.shallow_digest(self.snapshot),
            files=self.file_count,
            churn=self.churn,
            growth=growth,
            awaited_blobs=tuple(awaited.values())[:_AWAITED_LIMIT],
            awaited_trees=tuple(awaited_trees[-_AWAITED_TREES:]),
            patterns=state.patterns_digest(self.patterns),
            records=self.record_count,
            unindexed=self._unindexed(),
            unsettled=unsettled_in(self.snapshot, [*awaited, *failed], is_exact=self.is_exact),
        )
