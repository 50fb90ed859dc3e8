"""Archive what has expired, is too old or too much, or is said twice."""

import json
import os
import random
import time
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.log import log_failure
from gitmem.memory.describing import Describer, affected_report
from gitmem.memory.files.dates import DAY_SECONDS, seconds
from gitmem.memory.files.provenance import sources_of
from gitmem.memory.lifecycle import archive
from gitmem.memory.lifecycle.clock import Clock
from gitmem.memory.lifecycle.duplicates import near_duplicates
from gitmem.memory.lifecycle.proposals import Proposals
from gitmem.memory.model import (
    CAPTURE,
    CHORE,
    CURATE,
    EXPIRED,
    LIVE,
    PRIVATE,
    SHARED,
    StoredMemory,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import ChangeReport
from gitmem.memory.selection import Selection
from gitmem.memory.store import MemoryStore, problems_of
from gitmem.store.files import write_durably
from gitmem.workspace import Workspace

_DRY_RUN_DAYS = 7
# Automatic pruning holds the memories' lock, so it looks at the code of only so many turns a day.
_MAX_LOOKUPS = 100

# Why each memory goes.
_Plan = dict[StoredMemory, str]


def prune(
    store: MemoryStore,
    selection: Selection,
    *,
    older_than: int | None,
    keep: int | None,
    dry_run: bool,
) -> ChangeReport:
    """Prune the selected memories. With no limit given, the settings' apply to captured turns."""
    if min(older_than or 0, keep or 0) < 0:
        raise GitmemError("a limit cannot be below 0")
    selection = selection._replace(scopes=selection.scopes or (SHARED, PRIVATE))
    memories = store.select(selection.to_query(everything=True), Order.NEWEST_FIRST)
    keep_lessons = "lesson" not in selection.kinds
    clock = store.read_clock()
    plan = _Planner(store, clock, memories, keep_lessons=keep_lessons).plan(older_than, keep)
    notes = []
    if clock.is_doubted:
        notes.append(clock.explain_doubt())
    if days := len(archive.old_archives(store)):
        unit = "day" if days == 1 else "days"
        verb = "would be" if dry_run else "were"
        notes.append(f"The archives of {days} {unit} are over 30 days old, and {verb} erased.")
    if not dry_run:
        _carry_out(store, plan)
    pruned = [affected_report(store, stored, reason) for stored, reason in plan.items()]
    return ChangeReport(action="prune", dry_run=dry_run, memories=pruned, notes=notes)


def _is_captured_turn(stored: StoredMemory) -> bool:
    return stored.scope == PRIVATE and stored.memory.source == CAPTURE


def _cited_ids(store: MemoryStore) -> set[str]:
    """Collect the turns that a live memory or a waiting proposal gives as its evidence."""
    ids = set()
    for stored in store.select(Query(status=LIVE, sources=[CURATE])):
        ids.update(sources_of(stored.memory))
    for proposal in Proposals(store).pending():
        ids.update(sources_of(proposal.memory))
    return ids


class _Planner:
    """Decides which of `memories` go. It looks up the code of at most `max_lookups` turns."""

    def __init__(
        self,
        store: MemoryStore,
        clock: Clock,
        memories: list[StoredMemory],
        *,
        keep_lessons: bool,
        max_lookups: int | None = None,
    ) -> None:
        self._store = store
        self._clock = clock
        # Newest first, also where a wrong clock dated some.
        self._memories = sorted(memories, key=self._age)
        self._keep_lessons = keep_lessons
        self._max_lookups = max_lookups
        self._cited = _cited_ids(store)

    def plan(self, older_than: int | None, keep: int | None) -> _Plan:
        """Choose what goes. With neither limit, the settings' apply, and only to captured turns."""
        live = [stored for stored in self._memories if stored.status == LIVE]
        limited = list(filter(self._may_go, live))
        is_by_settings = older_than is None and keep is None
        if is_by_settings:
            settings = self._store.workspace.settings
            older_than = settings.max_age_days
            keep = settings.max_turns
            turns = filter(_is_captured_turn, limited)
            limited = [turn for turn in turns if not self._is_cited(turn)]
        # What is beyond a limit.
        excess: _Plan = {}
        if older_than is not None:
            too_old = [stored for stored in limited if self._is_older(stored, older_than)]
            excess = dict.fromkeys(too_old, f"older than {older_than} days")
        plan = (
            self._expired()
            | self._chores()
            | self._duplicates([stored for stored in live if stored not in excess])
        )
        if keep is not None:
            rest = [stored for stored in limited if stored not in plan and stored not in excess]
            excess |= dict.fromkeys(rest[keep:], f"beyond the newest {keep:,}")
        if is_by_settings:
            excess = self._without_reasons(excess, leaving=plan.keys() | excess.keys())
        removable = set(filter(self._may_go, self._memories))
        return dict(_with_chains(self._store, plan | excess, removable))

    def _expired(self) -> _Plan:
        expired = filter(self._has_expired, self._memories)
        return {stored: f"expired on {stored.memory.expires[:10]}" for stored in expired}

    def _chores(self) -> _Plan:
        chores = [stored for stored in self._memories if stored.status == CHORE]
        return dict.fromkeys(filter(self._may_go, chores), "a chore")

    def _duplicates(self, newest_first: list[StoredMemory]) -> _Plan:
        plan = {}
        for stored, kept in near_duplicates(newest_first):
            if self._may_go(stored) and not stored.memory.supersedes and not self._is_cited(stored):
                plan[stored] = f"nearly the same as {kept.memory.id}"
        return plan

    def _age(self, stored: StoredMemory) -> float:
        return self._clock.age(seconds(stored.memory.created))

    def _is_older(self, stored: StoredMemory, days: int) -> bool:
        return bool(stored.memory.created) and self._age(stored) > days * DAY_SECONDS

    def _has_expired(self, stored: StoredMemory) -> bool:
        memory = stored.memory
        if stored.status != EXPIRED or memory.pinned or not self._store.is_on_disk(stored):
            return False
        # A span such as 30d was counted from the clock that dated the memory.
        created = seconds(memory.created)
        lag = max(self._clock.corrected(created) - created, 0)
        return seconds(memory.expires) + lag <= self._clock.now

    def _is_cited(self, stored: StoredMemory) -> bool:
        return stored.memory.id in self._cited

    def _may_go(self, stored: StoredMemory) -> bool:
        if stored.memory.pinned or problems_of(stored):
            return False
        if self._keep_lessons and stored.memory.kind == "lesson":
            return False
        return self._store.is_on_disk(stored)

    def _without_reasons(self, turns: _Plan, leaving: set[StoredMemory]) -> _Plan:
        """Leave out the turns that are the only reason for some code, or were not looked up."""
        anchored = [stored for stored in turns if stored.memory.anchors]
        if not anchored:
            return turns
        from gitmem.memory.lifecycle.only_reason import Reasons

        looked_up = set(anchored)
        if self._max_lookups is not None and len(anchored) > self._max_lookups:
            # Others each day, so that those which must stay do not shield the rest.
            chance = random.Random(int(self._clock.now // DAY_SECONDS))
            looked_up = set(chance.sample(anchored, self._max_lookups))
        staying = set()
        with Describer(self._store) as describer:
            reasons = Reasons(self._store, describer)
            for turn in anchored:
                if turn not in looked_up or reasons.is_only_reason(turn, leaving):
                    staying.add(turn)
                    leaving.discard(turn)
        return {stored: reason for stored, reason in turns.items() if stored not in staying}


def _with_chains(
    store: MemoryStore, plan: _Plan, removable: set[StoredMemory]
) -> Iterator[tuple[StoredMemory, str]]:
    """Add all that each memory supersedes, lest it come back to life. If any must stay, all do."""
    links = store.catalog.links()
    for stored, reason in plan.items():
        older = []
        for memory_id in links.ancestors(stored.memory.id):
            older += store.with_id(memory_id)
        if removable.issuperset(older):
            yield stored, reason
            for predecessor in older:
                yield predecessor, f"superseded by {stored.memory.id}"


def _carry_out(store: MemoryStore, plan: _Plan) -> None:
    archive.move_to_archive(store, reversed(plan))  # predecessors first, in case it is cut short
    archive.erase_old_archives(store)
    store.catch_up()


class _Schedule(NamedTuple):
    """When automatic pruning last ran, and when it may start in earnest. 0 is never."""

    last_run: float = 0
    start: float = 0


def _schedule_file(workspace: Workspace) -> str:
    return os.path.join(workspace.cache.run, "pruning.json")


def _read_schedule(workspace: Workspace) -> _Schedule:
    try:
        with open(_schedule_file(workspace), "rb") as file:
            last_run, start = json.load(file)
        return _Schedule(float(last_run), float(start))
    except FileNotFoundError:
        return _Schedule()
    except (ValueError, TypeError) as error:  # starting afresh only makes it wait longer
        log_failure("reading the pruning schedule", error)
        return _Schedule()


def pruning_starts(workspace: Workspace) -> str | None:
    """Return the day on which automatic pruning starts, if it is still only a dry run."""
    start = _read_schedule(workspace).start
    if workspace.settings.prune_automatically and start > time.time():
        return time.strftime("%Y-%m-%d", time.gmtime(start))
    return None


def prune_automatically(store: MemoryStore) -> None:
    """Prune captured turns, at most once a day. For its first week it only says that it will."""
    workspace = store.workspace
    clock = store.read_clock()
    now = clock.now
    last_run, start = _read_schedule(workspace)
    if not workspace.settings.prune_automatically or clock.is_doubted:
        return
    if 0 <= now - last_run < DAY_SECONDS:
        return
    start = min(start, now + _DRY_RUN_DAYS * DAY_SECONDS)  # a wrong clock may have set it
    captured = store.select(Query(scopes=[PRIVATE], sources=[CAPTURE]), Order.NEWEST_FIRST)
    captured = [stored for stored in captured if stored.memory.kind != "lesson"]
    planner = _Planner(store, clock, captured, keep_lessons=True, max_lookups=_MAX_LOOKUPS)
    plan = planner.plan(None, None)
    if plan and not start:
        start = now + _DRY_RUN_DAYS * DAY_SECONDS
    write_durably(_schedule_file(workspace), json.dumps([now, start]).encode(), private=True)
    if start > now and plan:
        store.progress.say(
            f"automatic pruning starts on {pruning_starts(workspace)}; "
            "`gitmem memory prune --dry-run` shows what it will archive"
        )
        plan = {}
    _carry_out(store, plan)
