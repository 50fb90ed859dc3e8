"""Commits as they are stored and indexed: read once, redacted, and without memories' names."""

from collections.abc import Iterable, Iterator, Sequence

from gitmem.git.commits import BATCH, Commit, read_commits
from gitmem.git.snapshot import MEMORY_FOLDERS
from gitmem.privacy.redact import redactions
from gitmem.workspace import Workspace


class CommitReader:
    """With `afresh`, stored commits are read again too."""

    def __init__(self, workspace: Workspace, *, afresh: bool) -> None:
        self._repository, self._facts = workspace.repository, workspace.facts
        self._patterns = workspace.settings.redact_patterns
        self._afresh = afresh
        self.read = 0
        # The trees whose absence left a commit without its files.
        self.lacking: list[str] = []

    def commits(self, oids: Sequence[str]) -> Iterator[Commit]:
        shallow = self._repository.shallow_commits()
        for known, unknown in self._batches(oids):
            fresh = fit_to_store(unknown, self._patterns)
            # Commits whose files cannot be told yet are read again when a fetch has helped.
            self._facts.add_commits([c for c in fresh if c.oid not in shallow and not c.lacks])
            self.lacking += [commit.lacks for commit in fresh if commit.lacks]
            self.read += len(fresh)
            # Another worktree may have stored them, under other patterns.
            yield from _redacted(known, self._patterns) if self._patterns else known
            yield from fresh

    def _split(self, batch: Sequence[str]) -> tuple[list[Commit], Iterator[Commit]]:
        """Those that are stored, and the others, which git reads once they are asked for."""
        known = {} if self._afresh else self._facts.commits(batch)
        unknown = [oid for oid in batch if oid not in known]
        return [*known.values()], read_commits(self._repository, unknown, blobs=False)

    def _batches(self, oids: Sequence[str]) -> Iterator[tuple[list[Commit], Iterable[Commit]]]:
        """Git reads each batch while the caller works on the one before."""
        known, unknown = self._split(oids[:BATCH])
        if len(oids) > BATCH:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as thread:
                read = list(unknown)
                for start in range(BATCH, len(oids), BATCH):
                    known_next, unknown = self._split(oids[start : start + BATCH])
                    reading = thread.submit(list[Commit], unknown)
                    yield known, read
                    known, read = known_next, reading.result()
            unknown = iter(read)
        yield known, unknown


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
