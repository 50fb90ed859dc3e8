"""Tell of the lessons and reverts on the code that a tool reads, and record what it did.

What an edit would overwrite is the job of `edits`.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agent_hooks.events import CHANGE, FAILURE, SEARCH, Touch
from agent_hooks.hosts import WARNED_BEFORE
from gitmem.agents import outline
from gitmem.agents.context import HookContext
from gitmem.agents.journal import LATE_EDITS
from gitmem.agents.known_reverts import Revert, reverts_in_file, reverts_of_name
from gitmem.memory.capture import Work, commands_in, path_in, without_confided, work_of
from gitmem.memory.files.cleaning import Cleaning
from gitmem.memory.model import Anchor, StoredMemory
from gitmem.memory.query import Query
from gitmem.store.digest import digest

if TYPE_CHECKING:
    from gitmem.agents.render import Item, Section

_BUDGET = 1800
_MAX_TOUCHES = 30
_MAX_NOTES = 3
_MAX_REVERTS = 2
_MAX_NAMES = 20
_QUOTE_LENGTH = 280
# When a whole file is read, an older revert somewhere in it is no news.
_RECENT_SECONDS = 365 * 86_400
_WARNING_KINDS = ("lesson", "decision")
_MORE_COMMAND = "gitmem why TARGET"


class _Warnings:
    """The notes and the reverts that bear on a tool's call, each once."""

    def __init__(self) -> None:
        self.notes: dict[str, StoredMemory] = {}
        self.reverts: dict[str, Revert] = {}


def before_tool(hook: HookContext) -> str:
    return _warn(hook, is_done=False)


def after_tool(hook: HookContext) -> str:
    if hook.settings.capture:
        _record_work(hook)
    if not hook.event.listens:
        return ""
    return _warn(hook, is_done=True)


def _record_work(hook: HookContext) -> None:
    touches = hook.event.touches[:_MAX_TOUCHES]
    cleaning = hook.cleaning
    if commands := commands_in(touches):
        with hook.journal.transaction():
            cleaning = hook.learn_secrets(*commands)
    work = list(_work_with_names(hook, touches, cleaning))
    if work:
        confided = hook.journal.confided(hook.conversation)
        hook.journal.add_work(hook.conversation, without_confided(work, confided))
        hook.journal.add_changes(hook.conversation, cleaning.changes)


def _work_with_names(
    hook: HookContext, touches: Sequence[Touch], cleaning: Cleaning
) -> Iterator[Work]:
    """Yield what the touches did, and a change once for each definition that it lies in."""
    for touch in touches:
        for work in work_of([touch], hook.event.folder, cleaning):
            names = None
            if work.action == CHANGE:
                lines = _read_lines(hook, work.subject)
                names = outline.names_edited(lines, touch)
                work = work._replace(lines=outline.digests_written(lines, touch))
            if not names:
                yield work
                continue
            for name in names[:_MAX_NAMES]:
                if cleaning.leaves(name):
                    yield work._replace(name=name)
                else:
                    yield work


def _read_lines(hook: HookContext, path: str) -> list[str]:
    return outline.lines_of(outline.read_file(hook.repository.root, path))


def _warn(hook: HookContext, *, is_done: bool) -> str:
    warnings = _Warnings()
    if not (is_done and hook.event.host in WARNED_BEFORE):
        warnings = _find_warnings(hook)
    sections = _edit_sections(hook, is_done)
    prompt = ""
    if is_done and hook.event.host == "cursor":
        prompt = _take_new_prompt(hook)
    if not (warnings.notes or warnings.reverts or sections or prompt):
        return ""
    from gitmem.agents.render import Injector, Section

    injector = Injector(hook)
    injected = hook.journal.injected(hook.listener)
    # Of two hooks for one event, the second must not go on to inject the next best.
    if not hook.journal.is_first(hook.listener, f"tool {digest(hook.event)}"):
        return ""
    notes = [stored for stored in warnings.notes.values() if stored.memory.id not in injected]
    note_items = [injector.item(stored, _QUOTE_LENGTH) for stored in notes[:_MAX_NOTES]]
    more_notes = len(notes) - len(note_items)
    reverts = list(warnings.reverts.values())
    revert_items = [_revert_item(revert) for revert in reverts[:_MAX_REVERTS]]
    more_reverts = len(reverts) - len(revert_items)
    sections += [
        Section("Recorded on this code:", note_items, more_notes, _MORE_COMMAND),
        Section("Tried here and reverted:", revert_items, more_reverts, _MORE_COMMAND),
    ]
    if not prompt:
        return injector.inject(sections, _BUDGET)
    from gitmem.agents import prompts

    sections += prompts.recall(hook, prompt)
    return injector.inject(sections, _BUDGET + prompts.BUDGET)


def _edit_sections(hook: HookContext, is_done: bool) -> "list[Section]":
    """Warn of what this call's edits overwrite, or an earlier call's that took too long."""
    event = hook.event
    changes: dict[str, list[Touch]] = {}
    for touch in event.touches[:_MAX_TOUCHES]:
        # What a shell command changes can be seen only once it has run.
        is_seen_before = touch.is_spelled_out and event.host in WARNED_BEFORE
        if touch.action != CHANGE or is_seen_before == is_done:
            continue
        if path := path_in(hook.repository.root, event.folder, touch.path):
            changes.setdefault(path, []).append(touch)
    if not (changes or LATE_EDITS.get(hook.journal, hook.listener)):
        return []
    from gitmem.agents.edits import warn_of_edits

    return warn_of_edits(hook, changes, is_done=is_done)


def _revert_item(revert: Revert) -> "Item":
    from gitmem.agents.render import Item
    from gitmem.text import clip

    day = time.strftime("%F", time.gmtime(revert.time))
    source = f"commit {revert.oid[:12]}; {day}; on {revert.path}"
    if revert.name:
        source += f":{revert.name}"
    quotes = [clip(revert.subject, 150), clip(revert.reason, _QUOTE_LENGTH)]
    return Item(revert.oid, source, [quote for quote in quotes if quote])


def _take_new_prompt(hook: HookContext) -> str:
    """Return the turn's prompt, once. Cursor takes context with a tool, but not with a prompt."""
    waiting = hook.journal.prompts(hook.conversation)
    if not waiting:
        return ""
    latest = waiting[-1]
    if not hook.journal.mark_injected(hook.listener, f"prompt {latest.time}"):
        return ""
    return latest.text


def _find_warnings(hook: HookContext) -> _Warnings:
    warnings = _Warnings()
    for touch in hook.event.touches[:_MAX_TOUCHES]:
        path = path_in(hook.repository.root, hook.event.folder, touch.path)
        if path is None or touch.action in (CHANGE, FAILURE):
            continue
        if touch.action == SEARCH:
            _add_for_search(warnings, hook, path, touch.text)
        else:
            _add_for_file(warnings, hook, path, touch)
    return warnings


def _select_notes(hook: HookContext, query: Query) -> list[StoredMemory]:
    """Select lessons and decisions: the pinned first, and then the lessons."""
    if not hook.settings.index_memories:
        return []
    notes = hook.memories.select(query._replace(kinds=_WARNING_KINDS), limit=100)
    return sorted(notes, key=lambda note: (not note.memory.pinned, note.memory.kind != "lesson"))


def _add_for_file(warnings: _Warnings, hook: HookContext, path: str, touch: Touch) -> None:
    """Add what is on the part of a file that is read."""
    notes = _select_notes(hook, Query(anchor_paths=[path, ""]))
    reverts = reverts_in_file(hook.cache, path)
    if not (notes or reverts):
        return
    lines = _read_lines(hook, path)
    names = outline.names_at(lines, *touch.lines) if touch.lines else None

    def is_touched(symbol: str) -> bool:
        return names is None or any(outline.is_within(name, symbol) for name in names)

    def applies(anchor: Anchor) -> bool:
        if not anchor.path:  # written by hand, as a name alone
            name = outline.last_part(anchor.symbol)
            is_here = any(name in line and outline.defined_on(line) == name for line in lines)
            return is_here and is_touched(anchor.symbol)
        if anchor.symbol:
            return anchor.path == path and is_touched(anchor.symbol)
        return anchor.path == path

    for stored in notes:
        if any(map(applies, stored.memory.anchors)):
            warnings.notes[stored.memory.id] = stored
    for revert in reverts:
        if _revert_applies(revert, names):
            warnings.reverts[revert.oid] = revert


def _revert_applies(revert: Revert, names: list[str] | None) -> bool:
    """Return whether it bears on these names. None is the whole file, and empty is outside any."""
    if names:
        return revert.name in names
    if names is not None and revert.name:
        return False
    return time.time() - revert.time < _RECENT_SECONDS


def _add_for_search(warnings: _Warnings, hook: HookContext, folder: str, pattern: str) -> None:
    """Add what is on a symbol whose name is searched for."""
    without_escapes = re.sub(r"\\\w", " ", pattern[:500])
    words = re.findall(r"[A-Za-z_$][\w$]{3,}", without_escapes)[:10]
    if not words:
        return

    def is_inside(path: str) -> bool:
        return os.path.join(path, "").startswith(os.path.join(folder, ""))

    def applies(anchor: Anchor) -> bool:
        return outline.last_part(anchor.symbol) in words and is_inside(anchor.path)

    for stored in _select_notes(hook, Query(anchor_symbol_endings=words)):
        if any(map(applies, stored.memory.anchors)):
            warnings.notes[stored.memory.id] = stored
    for word in words:
        for revert in reverts_of_name(hook.cache, word):
            if is_inside(revert.path):
                warnings.reverts[revert.oid] = revert
