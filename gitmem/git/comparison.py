"""Find the two snapshots that a range of revisions names, as `git diff` reads it."""

import os
import re
from functools import cached_property

from gitmem.errors import GitmemError
from gitmem.git.commits import raw_diff
from gitmem.git.process import Git
from gitmem.git.repository import Repository, too_shallow
from gitmem.git.snapshot import MEMORY_PATHS, Entry, Snapshot


class Staged(Snapshot):
    """A commit with the staged changes on top."""

    @cached_property
    def edits(self) -> dict[str, Entry | None]:
        options = ["--cached", "--ita-invisible-in-index", "--diff-filter=u"]
        edits: dict[str, Entry | None] = {}
        for change in raw_diff(self._git(), "diff-index", *options, self.commit, "--"):
            if change.path.startswith(MEMORY_PATHS):
                continue
            if change.status == "D":
                edits[change.path] = None
            elif change.is_regular_file:
                edits[change.path] = Entry(change.new_blob)
            else:
                edits[change.path] = Entry(change.new_blob, "irregular")
        return edits

    def _git(self) -> Git:
        """Heed the index of their own that `git commit -a` and `git commit PATH` show a hook."""
        repository = self.repository
        named = os.environ.get("GIT_INDEX_FILE", "")
        index = os.path.realpath(os.path.join(repository.root, named))
        if not named or os.path.dirname(index) != os.path.realpath(repository.git_dir):
            return repository.git
        return repository.git.with_variables({"GIT_INDEX_FILE": index})

    def _read_edited(self, path: str) -> bytes | None:
        return self._read_blob(path)


def sides(present: Snapshot, revisions: str) -> tuple[Snapshot, Snapshot]:
    """Return the snapshots before and after.

    A lone revision is compared with `present`, and `REV^!` with its parent.
    """
    repository = present.repository
    if revisions.endswith("^!"):
        end = _commit(repository, revisions.removesuffix("^!"))
        return Snapshot(repository, _parent(repository, end)), Snapshot(repository, end)
    if ".." not in revisions:
        return Snapshot(repository, _commit(repository, revisions or "HEAD")), present
    first, dots, last = re.split(r"(\.\.\.?)", revisions, maxsplit=1)
    start = _commit(repository, first or "HEAD")
    end = _commit(repository, last or "HEAD")
    if dots == "...":
        start = merge_base(repository, start, end)
    if not start:
        if repository.shallow_commits():
            raise too_shallow(f"the commit where the sides of {revisions} part")
        raise GitmemError(f"the two sides of {revisions} share no commit; use two dots")
    return Snapshot(repository, start), Snapshot(repository, end)


def merge_base(repository: Repository, first: str, second: str) -> str:
    """Return the best common ancestor, or an empty string if there is none."""
    return repository.git.run("merge-base", first, second, accept=(0, 1)).decode().strip()


def _commit(repository: Repository, revision: str) -> str:
    if revision == "HEAD":
        return repository.head()  # it has its own error for a branch with no commits
    return repository.commit(revision)


def _parent(repository: Repository, commit: str) -> str:
    parents = repository.objects.commit(commit).parents
    if not parents:
        return repository.empty_tree()
    if not repository.objects.describe(parents[0]):
        raise too_shallow(f"the parent of {commit[:8]}")
    return parents[0]
