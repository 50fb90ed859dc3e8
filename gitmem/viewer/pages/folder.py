"""The page of a folder: what it holds, what last changed each, and its memories."""

from collections import Counter

from gitmem.git.commits import Commit, list_commits, read_commits
from gitmem.viewer.excerpts import about_folder
from gitmem.viewer.visit import Page, Visit

_MEMORIES = 6
# What has not changed in so many of the folder's commits is listed without its last change.
_RECENT_COMMITS = 300


def page(visit: Visit, folder: str) -> Page | None:
    prefix, source = f"{folder}/" if folder else "", visit.source
    folders, files, here = Counter[str](), list[str](), 0
    for path in sorted(source.snapshot.files, key=str.lower):
        if path.startswith(prefix):
            name, slash, _ = path[len(prefix) :].partition("/")
            here += not slash
            if slash and path not in source.skipped:
                folders[name] += 1
            elif not slash and path not in source.skipped and source.is_shown(path):
                files.append(name)
    if folder and not (folders or here):
        return None
    latest = _latest(visit, prefix)
    listing = {
        "path": folder,
        "prefix": prefix,
        "entries": [(name, folders.get(name), latest.get(name)) for name in [*folders, *files]],
    }
    values = {
        "total": folders.total() + len(files),
        "left_out": here - len(files),
        "memories": about_folder(visit, folder, _MEMORIES),
    }
    return Page("folder", {**visit.workspace.redacted(listing), **values})


def _latest(visit: Visit, prefix: str) -> dict[str, Commit]:
    """By the name of a file or a folder."""
    repository, head = visit.repository, visit.source.snapshot.commit
    paths = [prefix.rstrip("/")] if prefix else []
    oids = list_commits(repository, "--no-merges", f"-{_RECENT_COMMITS}", head, paths=paths)
    found: dict[str, Commit] = {}
    for commit in read_commits(repository, oids, renames=False, blobs=False):
        for change in commit.files:
            if change.path.startswith(prefix):
                name = change.path[len(prefix) :].partition("/")[0]
                found.setdefault(name, commit._replace(files=[]))
    return found
