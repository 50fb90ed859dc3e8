"""Commits as they are stored and indexed: read once, redacted, and without memories' names."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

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

    def _batches(self, oids: Sequence[str]) -> Iterator[tuple[list[Commit], list[Commit]]]:
        """Git reads each batch while the caller works on the one before."""
        with ThreadPoolExecutor(1) as thread:
            ahead = None
            for start in range(0, len(oids), BATCH):
                batch = oids[start : start + BATCH]
                known = {} if self._afresh else self._facts.commits(batch)
                unknown = [oid for oid in batch if oid not in known]
                reading = read_commits(self._repository, unknown, blobs=False)
                ready, ahead = ahead, ([*known.values()], thread.submit(_listed, reading))
                if ready:
                    yield ready[0], ready[1].result()
            if ahead:
                yield ahead[0], ahead[1].result()


def _listed(commits: Iterable[Commit]) -> list[Commit]:
    return list(commits)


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
