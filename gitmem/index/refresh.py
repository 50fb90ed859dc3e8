"""What `gitmem index` does: update the keyword index, and see that the call graph follows."""

from gitmem.index.graph import catch_up, sync_graph
from gitmem.index.graph_filler import start_filler
from gitmem.index.programs import FEW_FILES
from gitmem.index.report import IndexReport
from gitmem.index.sync import sync
from gitmem.progress import Progress
from gitmem.store.call_graph import open_graph
from gitmem.workspace import Workspace


def refresh(workspace: Workspace, progress: Progress, *, full: bool, wait: bool) -> IndexReport:
    """Update both. Unless told to `wait`, leave a large update of the graph to the filler."""
    work = sync(workspace, progress, full=full, is_eager=True, with_programs=wait).work
    if workspace.settings.lost_patterns_in:  # the keyword index has told of that
        return work
    with open_graph(workspace.cache) as store:
        if full:
            store.verify()
        if wait:
            sync_graph(workspace, store, progress, full=full)
        elif not catch_up(workspace, store, workspace.last_seen(), progress, FEW_FILES):
            start_filler(workspace)
    return work
