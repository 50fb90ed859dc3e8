"""Find the commits that changed a whole file, through its renames."""

from collections.abc import Collection

from callgraph.classify import ChangeKind
from gitmem.git.commits import Commit, FileChange, changed_files, list_commits, read_commits
from gitmem.git.process import GitFailed
from gitmem.git.repository import Repository
from gitmem.history.changes import GRAFT_GAP, MISSING_GAP, SHALLOW_GAP, Change, Gap, Lineage
from gitmem.history.renames import renames_between


def trace_file(repository: Repository, start: str, path: str, ignored: Collection[str]) -> Lineage:
    """Return a file's changes at or before a commit."""
    return _FileWalk(repository, ignored).trace(start, path)


class _FileWalk:
    def __init__(self, repository: Repository, ignored: Collection[str]) -> None:
        self._repository = repository
        self._ignored = ignored
        self._shallow = repository.shallow_commits()
        # Each path that the file had, with the last commit at which it had it.
        self._stretches: list[tuple[str, str]] = []
        self._changes: dict[str, Change] = {}
        self._times: dict[str, int] = {}
        self._gaps: set[Gap] = set()

    def trace(self, start: str, path: str) -> Lineage:
        self._stretches.append((start, path))
        for tip, name in self._stretches:  # each rename that is met adds to the list
            self._follow(tip, name)
        # Stretches on two branches overlap in time. Equal times keep git's order.
        changes = sorted(self._changes.values(), key=lambda change: -self._times[change.commit])
        origins = [change for change in changes if change.is_origin]
        if origins:
            changes.remove(origins[-1])
            changes.append(origins[-1])
        elif not self._gaps:
            self._gaps.add(MISSING_GAP)
        return Lineage(changes, sorted(self._gaps))

    def _follow(self, tip: str, path: str) -> None:
        """Note the changes to one path."""
        repository = self._repository
        try:
            oids = list_commits(repository, "--date-order", tip, paths=[path])
        except GitFailed:
            self._gaps.add(MISSING_GAP)
            return
        has_met_rename = False
        for commit in read_commits(repository, oids, renames=False):
            if has_met_rename and _status_of(commit.files, path) == "D":
                break  # before this, the path was some other file's
            if commit.oid in self._shallow and repository.objects.commit(commit.oid).parents:
                self._gaps.add(SHALLOW_GAP)
                continue
            renames = self._renames_to(commit, path)
            for parent, rename in renames.items():
                has_met_rename = True
                if (parent, rename.old_path) not in self._stretches:
                    self._stretches.append((parent, rename.old_path))
            change = self._describe(commit, path, list(renames.values()))
            if change is None:
                continue
            if change.is_origin and self._is_cut_off(commit.oid, path):
                self._gaps.add(GRAFT_GAP)
            else:
                self._changes.setdefault(commit.oid, change)
                self._times[commit.oid] = commit.time

    def _renames_to(self, commit: Commit, path: str) -> dict[str, FileChange]:
        """Map each parent that had the file under another name to the rename."""
        if len(commit.parents) < 2:
            deletes_any = any(change.status == "D" for change in commit.files)
            if _status_of(commit.files, path) != "A" or not deletes_any:
                return {}
        renames = {}
        for parent in commit.parents:
            if self._has_file(parent, path):
                continue
            for rename in renames_between(self._repository, parent, commit.oid):
                if rename.path == path:
                    renames[parent] = rename
        return renames

    def _describe(self, commit: Commit, path: str, renames: list[FileChange]) -> Change | None:
        """Tell what a commit did to the file. Returns None for an ordinary merge."""
        if len(commit.parents) > 1:
            # A merge is a change only where no side had the file, as when a subtree is imported.
            if any(self._has_file(parent, path) for parent in commit.parents):
                return None
        elif commit.parents and _status_of(commit.files, path) != "A":
            if commit.oid in self._ignored:
                return Change(commit.oid, path, path, ["format"], detail="ignored")
            return Change(commit.oid, path, path, ["body"])
        if not renames:
            return Change(commit.oid, path, path, ["introduced"])
        rename = renames[0]
        kinds: list[ChangeKind] = ["moved"]
        if rename.old_blob != rename.new_blob:
            kinds.append("body")
        return Change(commit.oid, path, path, kinds, rename.old_path, detail="file")

    def _is_cut_off(self, commit: str, path: str) -> bool:
        """Tell whether the file only seems new, because a graft hides the parent that had it."""
        for parent in self._repository.objects.hidden_parents(commit):
            changes = changed_files(self._repository, parent, commit, renames=True)
            if changes is None or _status_of(changes, path) != "A":
                return True
        return False

    def _has_file(self, commit: str, path: str) -> bool:
        return self._repository.objects.describe(f"{commit}:{path}") is not None


def _status_of(changes: list[FileChange], path: str) -> str | None:
    for change in changes:
        if change.path == path:
            return change.status
    return None
