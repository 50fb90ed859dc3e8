"""Ask the keyword index which files hold a word, so that the whole tree need not be searched."""

import os
import re
from collections.abc import Collection

from gitmem.errors import CacheDamaged
from gitmem.git.snapshot import Snapshot
from gitmem.log import tolerate
from gitmem.workspace import Workspace

# Every marker that stands for a secret has this word.
REDACTED = "redacted"
# With more files than this that the index has skipped, it is of no help.
MAX_NAMED = 200
# Git searches a whole tree sooner than so many files are searched here.
_MAX_HOLDERS = 1000
_TERM = r"_*[A-Za-z0-9]\w{,60}"
_NO_TEXT = ("", "binary", "symlink", "submodule", "nested repository")


def is_sought(skipped: str) -> bool:
    """Tell whether a file that was skipped for this reason may hold a name that is asked for."""
    return skipped not in _NO_TEXT


def narrow_searches(workspace: Workspace, snapshot: Snapshot) -> None:
    """Have the snapshot's searches ask the index. Files changed since it are searched too."""
    if snapshot.live:
        snapshot.may_hold = _Narrowing(workspace, snapshot).holders


def _indexed_parts(word: str) -> list[str]:
    """List the parts of a word, such as `price-tag` or `valid?`, that are sure to be terms."""
    if not word.isascii():
        return []
    return [part for part in re.findall(r"\w+", word) if re.fullmatch(_TERM, part)]


class _Narrowing:
    """Finds the files of a snapshot that may hold a word. It looks each word up once."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._holders: dict[str, set[str]] = {}

    def holders(self, words: Collection[str]) -> set[str] | None:
        """Return the files that may hold any of these words, or None if all must be searched."""
        if self._workspace.settings.redact_patterns:  # a pattern could have hidden a word
            return None
        if not all(map(_indexed_parts, words)):
            return None
        wanted = {*words, REDACTED}  # a word may stand in what was taken for a secret
        if new_words := wanted - self._holders.keys():
            with tolerate("asking the index which files to search", OSError, CacheDamaged):
                self._look_up(new_words)
        if not wanted <= self._holders.keys():
            return None
        paths = {path for word in wanted for path in self._holders[word]}
        if len(paths) > _MAX_HOLDERS:
            return None
        return paths

    def _look_up(self, words: Collection[str]) -> None:
        """Note the holders of as many of the words as the index can narrow a search for."""
        folder = self._workspace.cache.keywords
        if not os.path.exists(f"{folder}/meta.json"):
            return
        from gitmem.index.state import load_summary
        from gitmem.store.keywords import Keywords
        from gitmem.store.terms import stems

        keywords = Keywords(folder)
        summary = load_summary(keywords)
        if summary.unindexed is None or summary.unsettled is None or summary.patterns:
            return
        unknown = self._snapshot.changed_since(summary.head)
        if unknown is None:
            return
        unknown.update(summary.unindexed, summary.unsettled)
        found = set(unknown)
        for word in words:
            whole_stems = [stems(part)[0] for part in _indexed_parts(word)]
            self._holders[word] = unknown.union(keywords.files_holding(whole_stems))
            found |= self._holders[word]
            if len(found) > _MAX_HOLDERS:
                return
