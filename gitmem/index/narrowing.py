"""Ask the keyword index which files hold a word, so that the whole tree need not be searched."""

import os
import re
from collections.abc import Collection
from functools import partial

from gitmem.errors import CacheDamaged
from gitmem.git.snapshot import Snapshot
from gitmem.log import tolerate
from gitmem.workspace import Workspace

# With more files than this that the index has skipped, it is of no help.
MAX_NAMED = 200
# Git searches a whole tree sooner than so many files are searched here.
_MAX_HOLDERS = 1000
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
    if not os.path.exists(f"{folder}/meta.json"):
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
        for word in [*words, "redacted"]:  # a word may stand in what was taken for a secret
            whole_stem, *_ = stems(word)
            for kind in ("code", "doc"):
                paths.update(keywords.count_by_file(kind, whole_stem))
            if len(paths) > _MAX_HOLDERS:
                return None
        return paths
    return None
