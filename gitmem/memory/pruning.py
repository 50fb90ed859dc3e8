"""Archive what has expired, is too old or too much, or is said twice."""

import json
import os
import time
from collections.abc import Iterator

from gitmem.errors import GitmemError
from gitmem.memory import archive
from gitmem.memory.curation.proposals import Proposals
from gitmem.memory.dates import DAY_SECONDS, seconds
from gitmem.memory.describing import affected
from gitmem.memory.library import Library, troubles
from gitmem.memory.model import CAPTURE, CURATE, EXPIRED, LIVE, PRIVATE, SHARED, Filed
from gitmem.memory.provenance import sources_of
from gitmem.memory.reports import ChangeReport
from gitmem.memory.selecting import NEWEST_FIRST, Selection
from gitmem.store.files import write_durably
from gitmem.workspace import Workspace

_DRY_RUN_DAYS = 7

_Plan = dict[Filed, str]


def prune(
    library: Library,
    selection: Selection,
    *,
    older_than: int | None,
    keep: int | None,
    dry_run: bool,
) -> ChangeReport:
    """Limits that are given apply to all that is selected; the settings' only to captured turns."""
    if min(older_than or 0, keep or 0) < 0:
        raise GitmemError("a limit cannot be below 0")
    selection = selection._replace(scopes=selection.scopes or (SHARED, PRIVATE))
    where, values = selection.where(everything=True)
    memories = library.catalog.filed(f"{where} {NEWEST_FIRST}", *values)
    plan = _plan(library, memories, older_than, keep, spare_lessons="lesson" not in selection.kinds)
    notes = []
    if days := len(archive.old_archives(library)):
        verb = "would be" if dry_run else "were"
        notes.append(
            f"The archives of {days} day{'s' * (days > 1)} are over 30 days old, and {verb} erased."
        )
    if not dry_run:
        _carry_out(library, plan)
    pruned = [affected(library, filed, reason) for filed, reason in plan.items()]
    return ChangeReport(action="prune", dry_run=dry_run, memories=pruned, notes=notes)


def _is_captured_turn(filed: Filed) -> bool:
    return filed.scope == PRIVATE and filed.memory.source == CAPTURE


def _cited(library: Library) -> set[str]:
    """The turns that a live memory or a waiting proposal gives as its evidence."""
    curated = library.catalog.filed("source = ? AND status = ?", CURATE, LIVE)
    memories = [filed.memory for filed in curated]
    memories += [proposal.memory for proposal in Proposals(library).pending()]
    return {each for memory in memories for each in sources_of(memory)}


def _plan(
    library: Library,
    memories: list[Filed],
    older_than: int | None,
    keep: int | None,
    *,
    spare_lessons: bool,
) -> _Plan:
    """`memories` come newest first."""
    from gitmem.memory.duplicates import near_duplicates

    def may_go(filed: Filed) -> bool:
        is_spared = filed.memory.pinned or (spare_lessons and filed.memory.kind == "lesson")
        return not (is_spared or troubles(filed)) and library.is_on_disk(filed)

    plan = {
        filed: f"expired on {filed.memory.expires[:10]}"
        for filed in memories
        if filed.status == EXPIRED and not filed.memory.pinned and library.is_on_disk(filed)
    }
    live = limited = [filed for filed in memories if filed.status == LIVE]
    spared = _cited(library)
    if older_than is None and keep is None:
        settings = library.workspace.settings
        older_than, keep = settings.max_age_days, settings.max_turns
        limited = [f for f in live if _is_captured_turn(f) and f.memory.id not in spared]
    limited = list(filter(may_go, limited))
    if older_than is not None:
        cutoff = time.time() - older_than * DAY_SECONDS
        too_old = (f for f in limited if f.memory.created and seconds(f.memory.created) < cutoff)
        plan.update(dict.fromkeys(too_old, f"older than {older_than} days"))
    for filed, kept in near_duplicates(each for each in live if each not in plan):
        if may_go(filed) and not (filed.memory.supersedes or filed.memory.id in spared):
            plan[filed] = f"nearly the same as {kept.memory.id}"
    if keep is not None:
        rest = [filed for filed in limited if filed not in plan]
        plan.update(dict.fromkeys(rest[keep:], f"beyond the newest {keep:,}"))
    return dict(_with_chains(library, plan, set(filter(may_go, memories))))


def _with_chains(library: Library, plan: _Plan, free: set[Filed]) -> Iterator[tuple[Filed, str]]:
    """A memory goes with all that it supersedes, or stays: those must not come back to life."""
    links = library.catalog.links()
    for filed, reason in plan.items():
        older = [f for each in links.ancestors(filed.memory.id) for f in library.with_id(each)]
        if free.issuperset(older):
            yield filed, reason
            yield from ((each, f"superseded by {filed.memory.id}") for each in older)


def _carry_out(library: Library, plan: _Plan) -> None:
    archive.put_away(library, reversed(plan))  # predecessors first, in case it is cut short
    archive.sweep(library)
    library.catch_up()


def _schedule_file(workspace: Workspace) -> str:
    return os.path.join(workspace.cache.run, "pruning.json")


def _schedule(workspace: Workspace) -> tuple[float, float]:
    """When automatic pruning last ran, and when it may start in earnest; 0 for never."""
    try:
        with open(_schedule_file(workspace), "rb") as file:
            last, start = json.load(file)
        return float(last), float(start)
    except (OSError, ValueError, TypeError):
        return 0, 0


def pruning_starts(workspace: Workspace) -> str | None:
    start = _schedule(workspace)[1]
    is_pending = workspace.settings.prune_automatically and start > time.time()
    return time.strftime("%Y-%m-%d", time.gmtime(start)) if is_pending else None


def prune_automatically(library: Library) -> None:
    """At most once a day. The first run that finds anything only says so."""
    workspace, now = library.workspace, time.time()
    last, start = _schedule(workspace)
    if not workspace.settings.prune_automatically or 0 <= now - last < DAY_SECONDS:
        return
    captured = library.catalog.filed(f"scope = ? AND source = ? {NEWEST_FIRST}", PRIVATE, CAPTURE)
    captured = [filed for filed in captured if filed.memory.kind != "lesson"]
    plan = _plan(library, captured, None, None, spare_lessons=True)
    if plan and not start:
        start = now + _DRY_RUN_DAYS * DAY_SECONDS
    write_durably(_schedule_file(workspace), json.dumps([now, start]).encode(), private=True)
    if start > now and plan:
        library.progress.say(
            f"automatic pruning starts on {pruning_starts(workspace)}; "
            "`gitmem memory prune --dry-run` shows what it will archive"
        )
        plan = {}
    _carry_out(library, plan)
