"""Ask the keyword index which files hold a word, so that a large tree need not be searched."""

import os
import re
from collections.abc import Collection
from functools import partial

from gitmem.errors import CacheDamaged
from gitmem.git.snapshot import Snapshot
from gitmem.log import tolerate
from gitmem.workspace import Workspace

# With more files than this to name, git is quicker without their names.
MAX_NAMED = 200
# Searching a smaller tree takes less time than opening the index.
_MANY_FILES = 1000
_NO_TEXT = ("", "binary", "symlink", "submodule", "nested repository")


def is_sought(skipped: str) -> bool:
    """Tell whether a file that was skipped for this reason may hold a name that is asked for."""
    return skipped not in _NO_TEXT


def narrow_searches(workspace: Workspace, snapshot: Snapshot) -> None:
    """Have the snapshot's searches ask the index. Files changed since it are searched too."""
    if snapshot.live:
        snapshot.may_hold = partial(_holders, workspace, snapshot)


def _holders(workspace: Workspace, snapshot: Snapshot, words: Collection[str]) -> set[str] | None:
    """Return the files that may hold any of these words, or None if all must be searched."""
    folder = workspace.cache.keywords
    if not (len(snapshot.files) > _MANY_FILES and os.path.exists(f"{folder}/meta.json")):
        return None
    # Only such a word is sure to be a term of its own, and a pattern could have hidden it.
    is_plain = re.compile(r"_*[A-Za-z0-9]\w{,60}", re.ASCII).fullmatch
    if not all(map(is_plain, words)) or workspace.settings.redact_patterns:
        return None
    from gitmem.index.state import load_summary
    from gitmem.store.keywords import Keywords
    from gitmem.store.terms import stems

    with tolerate("asking the index which files to search", OSError, CacheDamaged):
        keywords = Keywords(folder)
        summary = load_summary(keywords)
        if summary.unindexed is None or summary.unsettled is None or summary.patterns:
            return None
        paths = snapshot.changed_since(summary.head)
        if paths is None:
            return None
        paths.update(summary.unindexed, summary.unsettled)
        for word in words:
            whole_stem, *_ = stems(word)
            for kind in ("code", "doc"):
                paths.update(keywords.count_by_file(kind, whole_stem))
            if len(paths) > MAX_NAMED:
                return None
        return paths
    return None
