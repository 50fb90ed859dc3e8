"""The warnings of `why --diff` on one file alone, for an editor to show as it is edited."""

from gitmem.git.snapshot import Snapshot
from gitmem.memory.describing import Describer
from gitmem.memory.files.scopes import are_recalled
from gitmem.memory.store import MemoryStore
from gitmem.progress import Progress
from gitmem.review.diff import Diff
from gitmem.review.effort import QUICK
from gitmem.review.memories import find_decisions
from gitmem.review.reasons import add_commits, open_finder
from gitmem.review.report import FileWarnings
from gitmem.workspace import Workspace


def warnings_in_file(
    workspace: Workspace, present: Snapshot, path: str, progress: Progress
) -> FileWarnings:
    """Compare a file with HEAD. The other edited files count too: code may have gone there."""
    warnings = FileWarnings(reversals=[], overwritten=[], decisions=[])
    if path not in present.edits:
        return warnings
    before = Snapshot(workspace.repository, present.commit)
    before.committed = present.committed
    diff = Diff(workspace, before, present, QUICK.files, first=path)
    with open_finder(workspace, diff, only=path) as finder:
        add_commits(warnings, diff, finder, QUICK.histories, progress)
        if are_recalled(workspace):
            with MemoryStore(workspace, progress) as store, Describer(store, before) as describer:
                warnings["decisions"] = find_decisions(store, describer, diff, finder)
    return warnings
