"""Ask git what the walks through history need, each thing once."""

from callgraph.notebook import has_notebook_name
from gitmem.git.commits import FileChange, changed_by
from gitmem.git.log import FileLog
from gitmem.git.objects import MAX_TEXT_BYTES, GitObject, Objects
from gitmem.git.repository import Repository
from gitmem.history.changes import OVERSIZED_GAP, UNPARSED_GAP, Gap
from gitmem.history.lines.diff import LineDiff


def gap_if_unread(objects: Objects, blob: GitObject, path: str) -> Gap | None:
    """Name the gap that a version of a file leaves in its history, if its text cannot be read."""
    is_large = blob.size > MAX_TEXT_BYTES
    if not has_notebook_name(path):
        return OVERSIZED_GAP if is_large else None
    if objects.text(blob.oid) is not None:
        return None
    return OVERSIZED_GAP if is_large else UNPARSED_GAP


class HistoryReader:
    """Walks through the same file share one. Close it after them, to stop git from reading on."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.objects = repository.objects
        self._logs: dict[tuple[str, str], FileLog] = {}
        self._changes: dict[tuple[str, str], list[FileChange] | None] = {}
        self._last_diff: LineDiff | None = None

    def close(self) -> None:
        self._changes.clear()
        while self._logs:
            _, log = self._logs.popitem()
            log.close()

    def log(self, commit: str, path: str) -> FileLog:
        if (commit, path) not in self._logs:
            self._logs[commit, path] = FileLog(self.repository, commit, path)
        return self._logs[commit, path]

    def log_with(self, commit: str, path: str) -> FileLog | None:
        """Return a log of the path that is open already and lists this commit, if there is one."""
        for (_, own_path), log in self._logs.items():
            if own_path == path and log.earlier(commit) is not None:
                return log
        return None

    def changes(self, parent: str, commit: str) -> list[FileChange] | None:
        if (parent, commit) not in self._changes:
            self._changes[parent, commit] = changed_by(self.repository, commit, parent)
        return self._changes[parent, commit]

    def diff(self, new_text: bytes, old_text: bytes) -> LineDiff:
        """Compare two texts. A walk asks twice running: which lines changed, and then how."""
        last = self._last_diff
        if last is None or (last.new_text, last.old_text) != (new_text, old_text):
            last = self._last_diff = LineDiff(new_text, old_text)
        return last
