"""Turn --path and --exclude into the paths that records may stand at."""

import os
import re
from collections.abc import Callable, Sequence

from gitmem.git.repository import Repository
from gitmem.index.skips import glob_matcher
from gitmem.search.corpus import Corpus
from gitmem.store.facts import Rename
from gitmem.workspace import Workspace


def allowed_paths(
    workspace: Workspace,
    corpus: Corpus,
    include: Sequence[str],
    exclude: Sequence[str],
) -> dict[str, int | None] | None:
    """Each path, with the time until which it counts. A file's former names count until renamed."""
    if not (include or exclude):
        return None
    is_allowed = path_filter(workspace.repository, include, exclude)
    is_not_excluded = path_filter(workspace.repository, (), exclude)
    anchors = corpus.anchors()
    by_new_path: dict[str, list[Rename]] = {}
    for rename in workspace.facts.renames():
        by_new_path.setdefault(rename.path, []).append(rename)
    allowed: dict[str, int | None] = dict.fromkeys(filter(is_allowed, anchors))
    unfollowed = list(allowed)
    while unfollowed:
        path = unfollowed.pop()
        until = allowed[path]
        for rename in by_new_path.get(path, ()):
            in_time = until is None or rename.time <= until
            is_new = rename.old_path not in allowed and is_not_excluded(rename.old_path)
            # The facts also hold other branches' commits.
            if in_time and is_new and corpus.has_commit(rename.commit):
                allowed[rename.old_path] = rename.time
                unfollowed.append(rename.old_path)
    return allowed


def path_filter(
    repository: Repository, include: Sequence[str], exclude: Sequence[str]
) -> Callable[[str], bool]:
    is_included = glob_matcher(_from_both_places(include, repository) or ["*"])
    is_excluded = glob_matcher(_from_both_places(exclude, repository))
    return lambda path: is_included(path) and not is_excluded(path)


def _from_both_places(patterns: Sequence[str], repository: Repository) -> list[str]:
    """A pattern may be meant from the root or from the user's folder; `./x` only from there."""
    found = []
    for pattern in patterns:
        local = repository.from_root(pattern)
        if os.path.isabs(pattern) and local.startswith(".."):
            local = pattern[1:]  # anchored at the root, as in .gitignore
        elif not (os.path.isabs(pattern) or re.match(r"\.\.?(?:/|$)", pattern)):
            found.append(pattern)
        found.append("*" if local == "." else f"/{local}")
    # As in git's own commands, `app/[id]` is also the folder of that very name.
    return found + [re.sub(r"(?<!\\)[][]", r"\\\g<0>", each) for each in found if "[" in each]
