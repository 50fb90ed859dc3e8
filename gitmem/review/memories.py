"""Report the memories that are on the lines of a change, and those that it makes stale."""

import time

from gitmem.history.target import name_parts
from gitmem.memory.describing import Describer
from gitmem.memory.model import CAPTURE, CURRENT, LIVE, QA, SAVED_SOURCES, Anchor, StoredMemory
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import MemoryReport
from gitmem.memory.store import MemoryStore
from gitmem.progress import Progress
from gitmem.review.diff import Diff
from gitmem.review.reasons import quote_line
from gitmem.review.report import Decided, DiffReport
from gitmem.review.warnings.finder import WarningFinder
from gitmem.review.warnings.model import MemoryWarning, runs_of
from gitmem.text import clip

_BINDING_KINDS = ("decision", "lesson", QA)


def add_memories(report: DiffReport, diff: Diff, finder: WarningFinder, progress: Progress) -> None:
    """Fill in a report's `decisions` and `memories`."""
    with (
        MemoryStore(finder.history.workspace, progress) as store,
        Describer(store, diff.before) as before,
        Describer(store, diff.after) as after,
    ):
        report["decisions"] = find_decisions(store, before, diff, finder)
        report["memories"] = _made_stale(store, diff, before, after)


def find_decisions(
    store: MemoryStore, before: Describer, diff: Diff, finder: WarningFinder
) -> list[Decided]:
    """Report the notes and turns on the edited lines, as they stood `before`."""

    def select(query: Query, *, limit: int) -> list[StoredMemory]:
        live = Query(status=LIVE, unexpired_at=time.time(), all_of=[query])
        return store.select(live, Order.NEWEST_FIRST, limit=limit)

    return [
        _report_warning(diff, finder, warning, before.describe(warning.stored))
        for warning in finder.memories(select)
    ]


def _report_warning(
    diff: Diff, finder: WarningFinder, warning: MemoryWarning, report: MemoryReport
) -> Decided:
    memory = warning.stored.memory
    # A report may be published with its shared memories, so a private turn lends it no words.
    if warning.quoted.scope != warning.stored.scope:
        quote = clip(memory.spoken.answer, len(warning.quote))
        warning = warning._replace(quote=quote, quoted=warning.stored)
    code = ""
    if warning.edit.path not in finder.skipped:  # it may hold credentials
        code = quote_line(diff, warning.edit, warning.lines)
    return Decided(
        memory=report,
        tie=warning.tie,
        binding=memory.kind in _BINDING_KINDS or memory.is_rule,
        quote=warning.quote,
        quoted_from=warning.quoted.memory.id,
        symbol=finder.syntax(warning.edit).name_at(warning.lines[0]),
        path=warning.edit.old_path or warning.edit.path,
        lines=runs_of([line for line in warning.lines if line]),
        code=code,
        new_path=warning.edit.path,
        new_lines=runs_of(warning.edit.in_new_text(warning.lines)),
    )


def _made_stale(
    store: MemoryStore, diff: Diff, before: Describer, after: Describer
) -> list[MemoryReport]:
    """List the memories that `memory check` passes before the change and fails after it."""

    def was_current(stored: StoredMemory) -> bool:
        if before.describe(stored)["state"] == CURRENT:
            return True
        # It was written on the branch, about code that a later commit of the branch changed.
        code = after.judge.code
        on_branch = code.commits_since(diff.before.commit) or ()
        anchors = stored.memory.anchors
        return any(code.known_commit(anchor.commit) in on_branch for anchor in anchors)

    stale = []
    for stored in _candidates(store, diff):
        report = after.describe(stored)
        if report["state"] != CURRENT and was_current(stored):
            stale.append(report)
    return stale


def _candidates(store: MemoryStore, diff: Diff) -> list[StoredMemory]:
    """List the memories whose anchors the change may touch.

    An anchor keeps the path and name that its code once had, so either may have moved on.
    """
    names: set[str] = set()
    for edit in diff.edits:
        names.update(side.version.symbol.name for side in (edit.old, edit.new) if side)
    folders = set()
    for path in diff.paths:
        folder = ""
        for part in path.split("/")[:-1]:
            folder += f"{part}/"
            folders.add(folder)

    def may_be_changed(anchor: Anchor) -> bool:
        if anchor.path in diff.paths or anchor.path in folders:
            return True
        if anchor.path not in diff.before.files and not anchor.path.endswith("/"):
            return True
        return bool(anchor.symbol) and name_parts(anchor.symbol)[-1] in names

    # A log that nobody chose to write tells what was said then, and claims nothing about now.
    written = Query(status=LIVE, none_of=[Query(sources=[CAPTURE, *SAVED_SOURCES])])
    return store.select_by_anchor(may_be_changed, written, Order.PINNED_FIRST)
