"""The files that usually change with those of a diff, and are missing from it."""

import math
from collections import Counter
from collections.abc import Collection, Iterator

from gitmem.git.commits import list_commits, read_commits
from gitmem.git.snapshot import MEMORY_FOLDERS
from gitmem.index.skips import IGNORE_FILE, skipped_by_path
from gitmem.review.diff import Diff
from gitmem.review.report import Missing
from gitmem.store.digest import digest
from gitmem.workspace import Workspace

_WINDOW = 1500
# Habits change, so each file is judged by its latest commits.
_LATEST = 20
# A commit to more files than this says nothing about which belong together.
_MAX_FILES = 20
_MIN_SUPPORT = 3
_MIN_SURE_CONFIDENCE = 0.6

# Each changed path, with the path that it was renamed from.
_Changed = list[tuple[str, str]]


def missing(workspace: Workspace, diff: Diff, paths: Collection[str]) -> list[Missing]:
    """`paths` are the files, by their old names, whose code changes."""
    if not paths:
        return []
    histories: dict[str, list[set[str]]] = {path: [] for path in paths}
    for together in _commits(workspace, diff.before.commit):
        for path in together.intersection(histories):
            histories[path].append(together)
    found = [
        Missing(
            path=other,
            changes_with=path,
            support=support,
            commits=len(latest),
            confidence=round(support / len(latest), 2),
        )
        for path, commits in histories.items()
        if (latest := commits[:_LATEST])
        for other, support in Counter(each for commit in latest for each in commit).items()
        if other not in diff.paths and other in diff.after.files and support >= _MIN_SUPPORT
        if _at_least(support, len(latest)) >= _MIN_SURE_CONFIDENCE
    ]
    found.sort(key=lambda m: (-_at_least(m["support"], m["commits"]), m["path"], m["changes_with"]))
    skipped = skipped_by_path(diff.after, (each["path"] for each in found))
    best: dict[str, Missing] = {}
    for each in found:
        if skipped.get(each["path"]) != IGNORE_FILE:
            best.setdefault(each["path"], each)
    return list(best.values())


def _at_least(support: int, commits: int) -> float:
    """Wilson's lower bound, at one standard error: 3 of 4 is weaker evidence than 15 of 20."""
    spread = math.sqrt(support * (commits - support) / commits + 0.25)
    return (support + 0.5 - spread) / (commits + 1)


def _commits(workspace: Workspace, base: str) -> Iterator[set[str]]:
    """The files of each recent commit, newest first, by the names that they have at `base`."""
    today: dict[str, str] = {}
    for changed in _recent(workspace, base):
        edited = {today.get(path, path) for path, old in changed if not old}
        if len(changed) <= _MAX_FILES:
            yield edited
        today |= {old: today.get(path, path) for path, old in changed if old}


def _recent(workspace: Workspace, base: str) -> list[_Changed]:
    """The window is kept, and later only the commits that joined it are read."""
    repository = workspace.repository
    oids = list_commits(repository, f"-{_WINDOW}", "--no-merges", "--date-order", base)
    key = "changed together", digest(sorted(repository.shallow_commits()))
    known: dict[str, _Changed] = workspace.facts.memo(*key) or {}
    if unread := [oid for oid in oids if oid not in known]:
        for commit in read_commits(repository, unread, blobs=False):
            files = (file for file in commit.files if not file.path.startswith(MEMORY_FOLDERS))
            if not commit.lacks:
                known[commit.oid] = [(f.path, f.old_path * (f.status == "R")) for f in files]
        workspace.facts.keep_memo(*key, value={oid: known[oid] for oid in oids if oid in known})
    return [known[oid] for oid in oids if oid in known]
