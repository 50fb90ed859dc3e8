"""Failures that a user can act on. Each message is one line: the cause, then the remedy."""


class GitmemError(Exception):
    """The base of every error that gitmem raises on purpose."""


class TargetError(GitmemError):
    """A target names nothing, or several things. `candidates` are targets to try instead."""

    def __init__(self, message: str, candidates: list[dict[str, object]] | None = None) -> None:
        super().__init__(message)
        self.candidates = candidates or []


class CacheDamaged(GitmemError):
    """A cache file cannot be read. The cure is always to rebuild, never to repair."""


class NotARepository(GitmemError):
    """The folder is in no git repository."""
