"""Commits as they are stored and indexed: read once, redacted, and without memories' names."""

from collections.abc import Iterable, Iterator, Sequence

from gitmem.git.commits import BATCH, Commit, read_commits
from gitmem.git.snapshot import MEMORY_PATHS
from gitmem.privacy.redact import redactions
from gitmem.workspace import Workspace


class CommitReader:
    """Reads commits from the facts, or else from git. With `afresh`, all come from git."""

    def __init__(self, workspace: Workspace, *, afresh: bool) -> None:
        self._repository = workspace.repository
        self._facts = workspace.facts
        self._patterns = workspace.settings.redact_patterns
        self._afresh = afresh
        # How many commits git has read.
        self.read = 0
        # The trees whose absence left a commit without its files.
        self.lacking: list[str] = []

    def commits(self, oids: Sequence[str]) -> Iterator[Commit]:
        """Yield these commits, in no order, and store those that were not stored."""
        shallow = self._repository.shallow_commits()
        for known, unknown in self._batches(oids):
            fresh = fit_to_store(unknown, self._patterns)
            # Commits whose files cannot be told yet are read again when a fetch has helped.
            complete = [commit for commit in fresh if not (commit.oid in shallow or commit.lacks)]
            self._facts.add_commits(complete)
            self.lacking += [commit.lacks for commit in fresh if commit.lacks]
            self.read += len(fresh)
            if self._patterns:  # another worktree may have stored them, under other patterns
                known = _redact(known, self._patterns)
            yield from known
            yield from fresh

    def _split(self, batch: Sequence[str]) -> tuple[list[Commit], Iterator[Commit]]:
        """Return the stored commits, and the others, which git reads once they are asked for."""
        known = {}
        if not self._afresh:
            known = self._facts.commits(batch)
        unknown = [oid for oid in batch if oid not in known]
        return list(known.values()), read_commits(self._repository, unknown, blobs=False)

    def _batches(self, oids: Sequence[str]) -> Iterator[tuple[list[Commit], Iterable[Commit]]]:
        """Yield each batch as `_split` does. Git reads one while the caller works on the last."""
        known, unknown = self._split(oids[:BATCH])
        if len(oids) <= BATCH:
            yield known, unknown
            return
        from concurrent.futures import ThreadPoolExecutor

        read = list(unknown)
        with ThreadPoolExecutor(1) as thread:
            for start in range(BATCH, len(oids), BATCH):
                next_known, next_unknown = self._split(oids[start : start + BATCH])
                reading = thread.submit(list[Commit], next_unknown)
                yield known, read
                known = next_known
                read = reading.result()
        yield known, read


def _without_memories(commit: Commit) -> Commit:
    """Drop the files of memories, whose names hold words that must go when they are purged."""
    files = [file for file in commit.files if not file.path.startswith(MEMORY_PATHS)]
    if len(files) == len(commit.files):
        return commit
    return commit._replace(files=files)


def fit_to_store(commits: Iterable[Commit], patterns: Sequence[str]) -> list[Commit]:
    """Return the commits redacted, and without the files of memories."""
    return _redact([_without_memories(commit) for commit in commits], patterns)


def _redact(commits: list[Commit], patterns: Sequence[str]) -> list[Commit]:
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
