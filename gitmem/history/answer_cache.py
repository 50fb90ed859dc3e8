"""Cache whole answers. Asked again with nothing changed, `why` need not even load its code."""

import contextlib

from gitmem import __version__
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import Answer
from gitmem.history.changes import LINEAGE_VERSION, MISSING_GAP
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.memo import Memo
from gitmem.workspace import Workspace

# Raise this version when the answer changes and lineages do not, so that packs stay good.
_ANSWER = Memo("why", Answer.from_json, version=4)


def cached_answer(
    workspace: Workspace, snapshot: Snapshot, target: str, progress: Progress, everything: bool
) -> Answer:
    """Return what `why.why` answers. One for which git lacked something is not cached."""
    repository = workspace.repository
    key = digest(
        [__version__, LINEAGE_VERSION, target, repository.prefix, everything],
        workspace.settings.redact_patterns,
        [snapshot.commit, snapshot.edits, snapshot.incoming, sorted(repository.shallow_commits())],
        [repository.tags(), repository.remote_urls(), repository.partial_packs()],
    )
    if cached := _ANSWER.get(workspace.facts, key):
        return cached
    from gitmem.history.releases import Releases

    with contextlib.closing(Releases(workspace, snapshot.commit)) as releases:
        if releases.is_cold:
            # Then all else is too. Let a parser start up while the rest of the code loads.
            workspace.parsers.start()
        from gitmem.history.why import why

        answer = why(workspace, snapshot, releases, target, progress, everything)
    if releases.has_failed:
        progress.say(
            "git cannot list all commits, so merges and releases are left out; run git fsck"
        )
    elif MISSING_GAP not in answer.report["gaps"]:
        _ANSWER.put(workspace.facts, key, value=answer)
    return answer
