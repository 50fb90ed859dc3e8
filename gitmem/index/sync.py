"""Bring a worktree's index from the snapshot that it holds to the present one."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from glob import glob
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.commits import BATCH, Commit, list_commits, read_commits
from gitmem.git.process import GitFailed
from gitmem.git.snapshot import MEMORY_FOLDERS, Snapshot
from gitmem.index import state
from gitmem.index.chunks import commit_record, file_records
from gitmem.index.cleanup import forget_unreachable
from gitmem.index.outlines import Outlined, outline_files
from gitmem.index.report import IndexReport
from gitmem.index.skips import NOT_IN_CLONE, skipped_by_path
from gitmem.index.state import FileState, Summary
from gitmem.privacy.redact import redactions
from gitmem.privacy.source import redact_source, redact_symbols
from gitmem.progress import WAITING, Progress
from gitmem.store.keywords import Keywords, KeywordWriter
from gitmem.store.records import Record
from gitmem.workspace import Workspace

# Rebuild from the stored facts once this share of the index is deleted records.
_MAX_CHURN = 0.25
# Clean up once this many facts, and a quarter as many as there are files, have been added.
_MIN_GROWTH = 40
_AWAITED_LIMIT = 50
# Trees come back all together, so the oldest stands for the rest.
_AWAITED_TREES = 1
# The memo in which loading a pack notes the patterns that all the facts then obeyed.
LOADED_UNDER = "loaded under"


class Outcome(NamedTuple):
    keywords: Keywords
    work: IndexReport
    # There was an index, and it held another commit.
    head_moved: bool = False


def _work(parsed: int, files: int, commits: int) -> IndexReport:
    return IndexReport(parsed=parsed, reused=files - parsed, commits=commits, embedded=0)


def sync(workspace: Workspace, progress: Progress, *, full: bool = False) -> Outcome:
    """Idempotent. With nothing to do it takes no lock and writes nothing."""
    keywords = Keywords(workspace.cache.keywords)
    summary = state.load_summary(keywords)
    if not full and _is_current(workspace, summary, workspace.present()):
        return Outcome(keywords, _work(0, summary.files, 0))
    if broken := workspace.settings.lost_patterns_in:
        problem = f"nothing is indexed until the redaction patterns in {broken} are mended"
        if full or summary == Summary():
            raise GitmemError(problem)
        progress.say(problem)
        return Outcome(keywords, _work(0, summary.files, 0))
    with workspace.cache.writing(on_wait=lambda: progress.say(WAITING)):
        # Both may have moved on while we waited.
        snapshot, keywords = workspace.present(), Keywords(workspace.cache.keywords)
        summary = state.load_summary(keywords)
        if not full and _is_current(workspace, summary, snapshot):
            return Outcome(keywords, _work(0, summary.files, 0))
        if discard_if_redacted_otherwise(workspace, summary):
            keywords = Keywords(workspace.cache.keywords)
        with contextlib.closing(KeywordWriter(workspace.cache.keywords)) as writer:
            work = _Update(workspace, snapshot, keywords, writer, progress, full).run()
        moved = summary.head not in ("", snapshot.commit)
        return Outcome(Keywords(workspace.cache.keywords), work, moved)


def _is_current(workspace: Workspace, summary: Summary, snapshot: Snapshot) -> bool:
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    return summary.patterns == patterns and state.is_current(summary, snapshot)


def _was_redacted_otherwise(workspace: Workspace, summary: Summary) -> bool:
    patterns = state.patterns_digest(workspace.settings.redact_patterns)
    if summary != Summary():
        return summary.patterns != patterns
    # Before any keyword index, other commands may have stored facts that predate the patterns.
    return (
        bool(patterns)
        and not glob("*/meta.json", root_dir=workspace.cache.worktrees)
        and workspace.facts.memo(LOADED_UNDER) != patterns
    )


def discard_if_redacted_otherwise(workspace: Workspace, summary: Summary) -> bool:
    """All the cache: deleted rows and records would linger in the files, as would old answers."""
    if not _was_redacted_otherwise(workspace, summary):
        return False
    if facts := vars(workspace).pop("facts", None):
        facts.close()
    workspace.cache.discard()
    return True


def _without_memories(commit: Commit) -> Commit:
    """A memory's file is named after its words, and those must go when it is purged."""
    files = [file for file in commit.files if not file.path.startswith(MEMORY_FOLDERS)]
    return commit if len(files) == len(commit.files) else commit._replace(files=files)


def fit_to_store(commits: Iterable[Commit], patterns: Sequence[str]) -> list[Commit]:
    return _redacted([*map(_without_memories, commits)], patterns)


def _redacted(commits: list[Commit], patterns: Sequence[str]) -> list[Commit]:
    texts = {commit.message for commit in commits}
    if patterns:  # only the user's own can be about people
        texts.update(text for commit in commits for text in (commit.author, commit.email))
    clean = redactions(list(texts), patterns)
    if not clean:
        return commits
    return [
        commit._replace(
            author=clean.get(commit.author, commit.author),
            email=clean.get(commit.email, commit.email),
            message=clean.get(commit.message, commit.message),
        )
        for commit in commits
    ]


def records_of(file: Outlined, patterns: Sequence[str]) -> list[Record]:
    symbols = redact_symbols(file.facts.symbols, file.source, patterns)
    return list(file_records(file.path, redact_source(file.source, patterns), symbols))


class _Update:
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
        self.patterns = workspace.settings.redact_patterns
        self.before = state.load_summary(keywords)
        self.files = state.load_files(keywords)
        self.record_count = keywords.count("commit") + sum(f.records for f in self.files.values())
        self.awaited_trees = list(self.before.awaited_trees)
        self.parsed = self.commits_read = 0

    def run(self) -> IndexReport:
        skipped = skipped_by_path(self.snapshot, self.snapshot.files)
        outdated = [path for path, old in self.files.items() if self._outdated(path, old, skipped)]
        delta = None if self.full else self._commit_delta()
        left, joined = delta or ([], [])
        churn = self.before.churn + len(left) + sum(self.files[path].records for path in outdated)
        if delta is None or churn > _MAX_CHURN * self.record_count:
            self.writer.clear()
            self.files, self.awaited_trees, churn = {}, [], 0
            joined = list_commits(self.snapshot.repository, self.snapshot.commit)
        else:
            for path in outdated:
                self.writer.remove_file(path)
                del self.files[path]
            # Misled by wrong clocks, git can call a commit new that the index already holds.
            for oid in [*left, *joined]:
                self.writer.remove_commit(oid)
        self._add_files([path for path in self.snapshot.files if path not in self.files], skipped)
        for commit in self.progress.track("commits", self._commits(joined), len(joined)):
            self.writer.add(commit_record(commit))
        return self._finish(churn)

    def _outdated(self, path: str, old: FileState, skipped: dict[str, str]) -> bool:
        entry = self.snapshot.files.get(path)
        if entry is None or entry.blob != old.blob or old.skipped == NOT_IN_CLONE:
            return True
        return skipped.get(path, "") != (old.skipped if old.by_path else "")

    def _commit_delta(self) -> tuple[list[str], list[str]] | None:
        """The commits that left and joined HEAD's history, or None if git cannot tell."""
        old, new = self.before.head, self.snapshot.commit
        if not old or self.before.shallow != state.shallow_digest(self.snapshot):
            return None
        if any(map(self.snapshot.repository.objects.describe, self.before.awaited_trees)):
            return None
        if old == new:
            return [], []
        try:
            marked = list_commits(self.snapshot.repository, "--left-right", f"{old}...{new}")
        except GitFailed:  # the old head was rewritten and collected
            return None
        left = [oid[1:] for oid in marked if oid[0] == "<"]
        return left, [oid[1:] for oid in marked if oid[0] == ">"]

    def _add_files(self, paths: list[str], skipped: dict[str, str]) -> None:
        for path in skipped.keys() & paths:
            self.files[path] = FileState(self.snapshot.files[path].blob, 0, skipped[path], True)
        wanted = [path for path in paths if path not in skipped]
        outlined = outline_files(
            self.snapshot,
            self.workspace.facts,
            wanted,
            patterns=self.patterns,
            reparse=self.full,
            with_programs=True,
        )
        for file in self.progress.track("files", outlined, len(wanted)):
            records = records_of(file, self.patterns)
            for record in records:
                self.writer.add(record)
            self.parsed += file.is_new
            self.files[file.path] = FileState(
                file.blob, len(records), file.skipped, crashed=file.facts.crashed
            )

    def _commits(self, oids: list[str]) -> Iterator[Commit]:
        repository, facts = self.snapshot.repository, self.workspace.facts
        shallow = repository.shallow_commits()
        for start in range(0, len(oids), BATCH):
            batch = oids[start : start + BATCH]
            known = {} if self.full else facts.commits(batch)
            unknown = [oid for oid in batch if oid not in known]
            fresh = fit_to_store(read_commits(repository, unknown, blobs=False), self.patterns)
            # Commits whose files cannot be told yet are read again when a fetch has helped.
            facts.add_commits([c for c in fresh if c.oid not in shallow and not c.lacks])
            self.awaited_trees += [commit.lacks for commit in fresh if commit.lacks]
            self.commits_read += len(fresh)
            # Another worktree may have stored them, under other patterns.
            yield from (
                _redacted([*known.values()], self.patterns) if self.patterns else known.values()
            )
            yield from fresh

    def _finish(self, churn: int) -> IndexReport:
        indexed = sum(not file.skipped for file in self.files.values())
        growth = self.before.growth + self.parsed + self.commits_read if self.before.head else 0
        clean_up = self.full or growth > max(_MIN_GROWTH, indexed // 4)
        awaited = [file.blob for file in self.files.values() if file.skipped == NOT_IN_CLONE]
        # A file that changed while it was read must not pass for the snapshot's.
        exact = all(file.blob == self.snapshot.files[p].blob for p, file in self.files.items())
        summary = Summary(
            fingerprint=state.fingerprint(self.snapshot) if exact else "",
            head=self.snapshot.commit,
            shallow=state.shallow_digest(self.snapshot),
            files=indexed,
            churn=churn,
            growth=0 if clean_up else growth,
            awaited_blobs=tuple(awaited[:_AWAITED_LIMIT]),
            awaited_trees=tuple(self.awaited_trees[-_AWAITED_TREES:]),
            patterns=state.patterns_digest(self.patterns),
        )
        state.save(self.writer, summary, self.files)
        self.writer.commit()
        self.workspace.cache.discard_leftovers()
        if clean_up:
            forget_unreachable(self.workspace)
        return _work(self.parsed, indexed, self.commits_read)
