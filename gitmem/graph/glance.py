"""The callers that `why` shows. `why` never waits for an index, so this does little or nothing."""

import os
from typing import cast

from callgraph.parser import Parser
from gitmem import __version__
from gitmem.git.snapshot import Snapshot
from gitmem.graph.report import Caller
from gitmem.history.report import SymbolReport
from gitmem.store.digest import digest
from gitmem.workspace import Workspace


def called_by(
    workspace: Workspace, snapshot: Snapshot, symbol: SymbolReport, parser: Parser
) -> list[Caller] | None:
    """None if it would take more than a moment to tell."""
    if symbol["kind"] in ("file", "lines", "test"):
        return []
    place = symbol["path"], symbol["name"], symbol["start_line"]
    state = snapshot.commit, snapshot.edits, snapshot.repository.partial_packs()
    key = digest(__version__, place, state, workspace.settings.redact_patterns)
    has_graph = snapshot.live and os.path.exists(workspace.cache.graph)
    if known := workspace.facts.memo("called by", key, has_graph):
        return cast(list[Caller] | None, known[0])
    from gitmem.graph.quick import quick_callers

    found = workspace.redacted(
        quick_callers(workspace, snapshot, parser, *place, use_graph=has_graph)
    )
    if found is not None or not has_graph:  # an indexer may be at work
        workspace.facts.keep_memo("called by", key, has_graph, value=[found])
    return found
