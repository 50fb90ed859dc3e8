"""Cache whole answers. Asked again with nothing changed, `why` need not even load its code."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from gitmem import __version__
from gitmem.forge.ssh_aliases import aliases_stamp
from gitmem.forge.store import QUOTING, readable_discussions
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import Answer
from gitmem.history.changes import LINEAGE_VERSION, MISSING_GAP
from gitmem.history.report import BlameReport
from gitmem.progress import Progress
from gitmem.store.digest import digest
from gitmem.store.memo import Key, Memo
from gitmem.workspace import Workspace

if TYPE_CHECKING:
    from gitmem.history.releases import Releases

_Value = TypeVar("_Value")

# Raise this version when the answers change and lineages do not, so that packs stay good.
_VERSION = 6
_ANSWER = Memo("why", Answer.from_json, version=_VERSION)
_BLAME = Memo[BlameReport]("blame", version=_VERSION)


def cached_answer(
    workspace: Workspace, snapshot: Snapshot, target: str, progress: Progress, everything: bool
) -> Answer:
    """Return what `why.why` answers."""

    def compute(releases: Releases) -> tuple[Answer, list[str]]:
        from gitmem.history.why import why

        answer = why(workspace, snapshot, releases, target, progress, everything)
        return answer, answer.report["gaps"]

    return _cached(_ANSWER, [target, everything], compute, workspace, snapshot, progress)


def cached_blame(
    workspace: Workspace, snapshot: Snapshot, path: str, ranges: Sequence[str], progress: Progress
) -> BlameReport:
    """Return what `blame.blame` answers."""

    def compute(releases: Releases) -> tuple[BlameReport, list[str]]:
        from gitmem.history.blame import blame

        report = blame(workspace, snapshot, releases, path, ranges, progress)
        return report, report["gaps"]

    return _cached(_BLAME, [path, ranges], compute, workspace, snapshot, progress)


def _cached(
    memo: Memo[_Value],
    question: object,
    compute: Callable[[Releases], tuple[_Value, list[str]]],
    workspace: Workspace,
    snapshot: Snapshot,
    progress: Progress,
) -> _Value:
    """`compute` returns an answer and its gaps. One for which git lacked something is not kept."""
    repository = workspace.repository
    state = digest(
        [__version__, LINEAGE_VERSION, question, repository.prefix],
        workspace.settings.redact_patterns,
        [snapshot.commit, snapshot.edits, snapshot.incoming, sorted(repository.shallow_commits())],
        [repository.tags(), repository.remote_urls(), repository.partial_packs()],
        [workspace.settings.forge_hosts, repository.url_rewrites(), aliases_stamp()],
        repository.note_refs(),
    )
    key: Key = (state,)
    if discussions := readable_discussions(workspace):
        key = (state, QUOTING, discussions.generation())
    if cached := memo.get(workspace.facts, *key):
        return cached
    from gitmem.history.releases import Releases

    releases = Releases(workspace.facts, snapshot.repository, snapshot.commit)
    with contextlib.closing(releases):
        if releases.is_cold:
            # Then all else is too. Let a parser start up while the rest of the code loads.
            workspace.parsers.start()
        answer, gaps = compute(releases)
    if releases.has_failed:
        progress.say(
            "git cannot list all commits, so merges and releases are left out; run git fsck"
        )
    elif MISSING_GAP not in gaps and not snapshot.unsaved:  # that text is soon gone
        memo.put(workspace.facts, *key, value=answer)
    return answer
