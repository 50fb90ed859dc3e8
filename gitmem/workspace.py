"""A repository with its stores, open for the length of one request."""

from functools import cached_property
from typing import Self, TypeVar

from callgraph.parser import ParserPool
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.settings import Settings, load_settings
from gitmem.store.cache import Cache
from gitmem.store.facts import Facts
from gitmem.store.memo import Memo

_Value = TypeVar("_Value")
_FILES_LACKING = Memo[int]("files lacking")


class Workspace:
    """What one request works with. Each part is opened when it is first used."""

    def __init__(
        self, repository: Repository, *, keep_facts: bool = True, cache: Cache | None = None
    ) -> None:
        self.repository = repository.reopened()
        self.cache = cache or Cache(repository)
        # All parsing of this request shares these. No worker starts until one is needed.
        self.parsers = ParserPool()
        self._keep_facts = keep_facts
        self._seen: Snapshot | None = None
        self._past: Snapshot | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.parsers.close()
        self.close_facts()
        self.repository.close()

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.cache.facts if self._keep_facts else None)

    @property
    def has_opened_facts(self) -> bool:
        return "facts" in vars(self)

    def close_facts(self) -> None:
        """Close the facts, as before their file is deleted. The next use opens them again."""
        if self.has_opened_facts:
            self.facts.close()
            del self.facts

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.repository)

    def redacted(self, value: _Value) -> _Value:
        """Return a value with every secret in its strings replaced."""
        from gitmem.privacy.redact import redact_value

        return redact_value(value, self.settings.redact_patterns)

    def present(self, *, start_looking: bool = False) -> Snapshot:
        """Take a fresh look at the work tree."""
        self._seen = Snapshot.of_work_tree(self.repository, start_looking=start_looking)
        return self._seen

    def at(self, revision: str | None) -> Snapshot:
        """Return the files as they were at a revision, or with None as they are."""
        if revision is None:
            return self.last_seen()
        self._past = Snapshot(self.repository, self.repository.commit(revision))
        return self._past

    def files_lacking(self) -> int:
        """Count the files that this request could not look at, because the clone is partial."""
        repository = self.repository
        snapshot = self._past or self._seen
        if snapshot is None:
            return 0
        packs = repository.partial_packs()
        if not packs:
            return 0
        if snapshot.live and not repository.is_sparse:  # checking them out has fetched them
            return 0
        count = _FILES_LACKING.get(self.facts, snapshot.commit, packs)
        if count is None:
            count = len(repository.objects.lacking(snapshot.commit))
            _FILES_LACKING.put(self.facts, snapshot.commit, packs, value=count)
        return count

    def last_seen(self) -> Snapshot:
        """Return the work tree as this request last saw it, which spares a second look."""
        return self._seen or self.present()
