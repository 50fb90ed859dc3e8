"""The callers that `why` shows. `why` never waits for an index, so this does little or nothing.

This is apart from `uses` so that a remembered answer does not have to import the graph.
"""

import os

from gitmem import __version__
from gitmem.git.snapshot import Snapshot
from gitmem.graph.report import Subject, Uses
from gitmem.history.answer import Answer
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

_USES = Memo("called by", Uses._make, version=3)


def find_uses(workspace: Workspace, snapshot: Snapshot, answer: Answer, progress: Progress) -> Uses:
    """Find the callers of an answer's symbol, and the other lines that name it."""
    symbol = answer.target.subject
    if symbol.kind in ("file", "lines", "test", "key"):
        return Uses([])
    is_deleted = answer.target.is_deleted
    place = symbol.path, symbol.name, symbol.start_line, is_deleted
    state = snapshot.commit, snapshot.edits, snapshot.repository.partial_packs()
    key = digest(__version__, place, state, workspace.settings.redact_patterns)
    has_graph = snapshot.live and os.path.exists(workspace.cache.graph)
    if known := _USES.get(workspace.facts, key, has_graph):
        return known
    from gitmem.graph.opening import graph_at_hand
    from gitmem.graph.unread import describe_unread
    from gitmem.graph.uses import BRIEF, UseFinder

    subject = Subject(
        name=symbol.name,
        path=symbol.path,
        start_line=symbol.start_line,
        end_line=symbol.end_line,
        kind=symbol.kind,
    )
    with graph_at_hand(workspace, snapshot, BRIEF, Progress()) as graph:
        finder = UseFinder(graph)
        found = finder.uses_of_removed(subject) if is_deleted else finder.uses(subject)
    uses = Uses._make(workspace.redacted(list(found)))
    if finder.unread:
        progress.say(workspace.redacted(describe_unread(sorted(finder.unread))))
    elif uses.callers is not None or not has_graph:  # an indexer may be at work
        _USES.put(workspace.facts, key, has_graph, value=uses)
    return uses
