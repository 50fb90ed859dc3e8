"""Where the commits, memories and places that an answer names can be opened."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from gitmem.forge.finding import find_forge
from gitmem.git.holding import not_reachable
from gitmem.git.repository import Repository
from gitmem.memory.reports import MemoryReport

# As many digits of a commit's id as a card shows.
_SHORT_ID = 8


class Addresses:
    def __init__(
        self, repository: Repository, commits: Collection[str], memories: Iterable[MemoryReport]
    ) -> None:
        self._root = repository.root
        self._by_id: dict[str, str | None] = {
            memory["id"]: self.of_file(memory["path"]) for memory in memories
        }
        forge = find_forge(repository)
        if forge.url and commits:
            # The forge has no page for a commit that was never pushed.
            for oid in set(commits) - not_reachable(repository, commits, ["--remotes"]):
                self._by_id[oid[:_SHORT_ID]] = forge.commit_link(oid)

    def of(self, name: str) -> str | None:
        """Return the address of a commit's short id, a memory's id or `path:line`."""
        place = re.fullmatch(r"(.+):(\d+)", name)
        if place and os.path.isfile(os.path.join(self._root, place[1])):
            return f"{self.of_file(place[1])}#L{place[2]}"
        return self._by_id.get(name)

    def of_file(self, path: str) -> str:
        return Path(os.path.normpath(os.path.join(self._root, path))).as_uri()
