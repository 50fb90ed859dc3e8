"""Tell an agent what its edit would overwrite. `review.warnings` finds that out.

Memories are always looked at. History gets a moment; what takes longer is left to the worker, and
told with a later tool.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from agent_hooks.events import Touch
from callgraph.text import source_text
from gitmem.agents.context import TRACE, HookContext
from gitmem.agents.deadline import Overdue, deadline
from gitmem.agents.edit_texts import texts_around
from gitmem.agents.journal import BEGAN, COMPACTED, LATE_EDITS, LateEdit
from gitmem.agents.outline import read_file
from gitmem.agents.render import Injector, Item, Section
from gitmem.git.process import GitFailed
from gitmem.git.repository import Repository
from gitmem.log import tolerate
from gitmem.memory.model import QA, Memory
from gitmem.progress import Progress
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.finder import Limits, WarningFinder
from gitmem.review.warnings.model import (
    ABOUT,
    OVERWRITES,
    REAPPLIES,
    REMOVED,
    UNDOES,
    WROTE,
    CommitWarning,
    MemoryWarning,
    runs_of,
)
from gitmem.review.warnings.past import FilePast
from gitmem.runner import Runner
from gitmem.text import clip
from gitmem.workspace import Workspace

_Answer = TypeVar("_Answer")

HISTORY_SECONDS = 2.0
# Of that, the share for reading a file's commits. The rest is for judging those that were read.
_READING_SHARE = 0.6
_QUICK = Limits(files=10, seconds=math.inf, traces_all=False)
_MAX_TOLD = 3
_MAX_RUNS = 3
_SUBJECT_LENGTH = 150
_QUOTE_LENGTH = 300
_HEADING = "This edit changes code that has a recorded reason. Check that it still holds:"
_LATE_HEADING = (
    "An earlier edit changed code that has a recorded reason. Check that it still holds:"
)
_TIES = {ABOUT: "is about", WROTE: "wrote", REMOVED: "removed what this puts back after"}
_KINDS = {
    REAPPLIES: "undid what this brings back in",
    UNDOES: "is taken back by this in",
    OVERWRITES: "wrote",
}


def warn_of_edits(
    hook: HookContext, changes: Mapping[str, Sequence[Touch]], *, is_done: bool
) -> list[Section]:
    """Warn of one call's changes, which are given by path, and of those left over from earlier."""
    repository = hook.repository
    with contextlib.closing(repository.reopened()) as opened:
        base = opened.find_commit("HEAD") or opened.empty_tree()
        edits = list(_edits_of(opened, base, changes, is_done))
    late = LATE_EDITS.get(hook.journal, hook.listener) or []
    sections = []
    if edits:
        known = {edit.path for edit in late}
        # While the worker reads a file's history, the agent need not wait for it again.
        with_history = not known.issuperset(edit.path for edit in edits)
        memories, commits = _find(hook, base, edits, with_history=with_history)
        if commits.is_partial:
            for edit in edits:
                if edit.path not in known:
                    hook.queue_job(TRACE, edit.path, base)
                    late.append(LateEdit(edit.path, base, is_queued=is_done))
        sections.append(_section(hook, _HEADING, memories, commits.warnings))
    # The lines that an edit changes can be traced only once the tool has run.
    if late and (is_done or not edits):
        late, warnings = _catch_up(hook, late)
        sections.append(_section(hook, _LATE_HEADING, [], warnings))
    LATE_EDITS.put(hook.journal, hook.listener, value=late)
    return [section for section in sections if section.items]


def _edits_of(
    repository: Repository, base: str, changes: Mapping[str, Sequence[Touch]], is_done: bool
) -> Iterator[FileEdit]:
    for path, touches in changes.items():
        texts = texts_around(_text_on_disk(repository, path), touches, is_done=is_done)
        if texts:
            yield _file_edit(path, *texts)
        elif is_done and (edit := _edit_since(repository, base, path)):
            yield edit


def _text_on_disk(repository: Repository, path: str) -> str:
    text = source_text(read_file(repository.root, path) or b"") or b""
    return text.decode().replace("\r\n", "\n")


def _edit_since(repository: Repository, base: str, path: str) -> FileEdit | None:
    """Compare a file with a commit's, where the tool does not say what was there before."""
    committed = repository.objects.text(f"{base}:{path}") or b""
    old = committed.decode().replace("\r\n", "\n")
    new = _text_on_disk(repository, path)
    return _file_edit(path, old, new) if old != new else None


def _file_edit(path: str, old: str, new: str) -> FileEdit:
    return FileEdit(path if old else "", old, path if new or not old else "", new)


def _with_finder(
    repository: Repository,
    base: str,
    edits: Sequence[FileEdit],
    ask: Callable[[WarningFinder], _Answer],
) -> _Answer:
    def action(workspace: Workspace) -> _Answer:
        with contextlib.closing(WarningFinder.at(workspace, base, edits)) as finder:
            return ask(finder)

    return Runner(repository, Progress()).run(action, needs_cache=False, is_redacted=True)


class _Commits(NamedTuple):
    warnings: list[CommitWarning]
    # Time ran out, so there may be more.
    is_partial: bool


def _find(
    hook: HookContext, base: str, edits: Sequence[FileEdit], *, with_history: bool
) -> tuple[list[MemoryWarning], _Commits]:
    def ask(finder: WarningFinder) -> tuple[list[MemoryWarning], _Commits]:
        memories = []
        if hook.settings.index_memories:
            memories = finder.memories(hook.memories.select)
        if not with_history:
            return memories, _Commits([], is_partial=False)
        return memories, _commits_in_time(finder)

    return _with_finder(hook.repository, base, edits, ask)


def _commits_in_time(finder: WarningFinder) -> _Commits:
    finder.history.until = time.monotonic() + _READING_SHARE * HISTORY_SECONDS
    try:
        with deadline(HISTORY_SECONDS), tolerate("reading the history of an edit", GitFailed):
            return _Commits(finder.commits(_QUICK, Progress()), finder.history.is_cut_short)
    except Overdue:
        return _Commits([], is_partial=True)
    return _Commits([], is_partial=False)  # the memories are told all the same


def _catch_up(
    hook: HookContext, late: Sequence[LateEdit]
) -> tuple[list[LateEdit], list[CommitWarning]]:
    """Hand late edits to the worker. Returns those that it has yet to do, and one's warnings."""
    busy = {job.key for job in hook.queue.jobs() if job.kind == TRACE}
    waiting = []
    done = None
    for edit in late:
        if not edit.is_queued:
            hook.queue_job(TRACE, edit.path, edit.base)
            waiting.append(edit._replace(is_queued=True))
        elif done or edit.path in busy:
            waiting.append(edit)
        else:
            done = edit
    if done is None:
        return waiting, []
    commits = _ask_of_late(hook.repository, done.base, done.path, _commits_in_time)
    return waiting, commits.warnings if commits else []


def _ask_of_late(
    repository: Repository, base: str, path: str, ask: Callable[[WarningFinder], _Answer]
) -> _Answer | None:
    with contextlib.closing(repository.reopened()) as opened:
        edit = _edit_since(opened, base, path) if opened.objects.describe(base) else None
    return _with_finder(repository, base, [edit], ask) if edit else None


def read_history(repository: Repository, base: str, path: str) -> None:
    """Fill the cache with all that the hook will ask of an edited file. The worker calls this."""
    runner = Runner(repository, Progress())
    # This much is the same whether or not the edit has been made yet.
    runner.run(
        lambda workspace: len(FilePast(workspace, workspace.repository.commit(base), path).steps)
    )
    limits = _QUICK._replace(traces_all=True)
    _ask_of_late(repository, base, path, lambda finder: finder.commits(limits, Progress()))


def _section(
    hook: HookContext,
    heading: str,
    memories: Sequence[MemoryWarning],
    commits: Sequence[CommitWarning],
) -> Section:
    """List what is news to the listener."""
    injected = hook.journal.injected(hook.listener)
    items = []
    for warning in memories:
        if not _is_own_turn(hook, warning.stored.memory):
            items.append(_memory_item(hook, warning, injected))
    # A turn that wrote the lines says more than the message of the commit that holds them.
    explained = {
        (each.edit.path, line) for each in memories if each.tie != ABOUT for line in each.lines
    }
    for each in commits:
        places = {(each.edit.path, line) for line in each.lines}
        is_explained = bool(places) and places <= explained and not each.quote
        if each.is_pressing and not (is_explained or _is_own_commit(hook, each)):
            items.append(_commit_item(hook, each, injected))
    items = [item for item in items if item.key not in injected]
    return Section(heading, items[:_MAX_TOLD], len(items[_MAX_TOLD:]), "gitmem why --diff")


def _is_own_turn(hook: HookContext, memory: Memory) -> bool:
    """Tell whether the listener took part in a turn, and no compaction has come between."""
    if memory.kind != QA or memory.conversation != hook.conversation or hook.event.subagent:
        return False
    return memory.created > (COMPACTED.get(hook.journal, hook.conversation) or "")


def _is_own_commit(hook: HookContext, warning: CommitWarning) -> bool:
    """Tell whether an edit merely goes on with work that was committed in this conversation."""
    began = BEGAN.get(hook.journal, hook.conversation)
    is_plain = warning.kind == OVERWRITES and warning.attempt is None
    return bool(began and is_plain and began < warning.commit.time <= time.time())


def _place(warning: MemoryWarning | CommitWarning) -> str:
    runs = runs_of([line for line in warning.lines if line])[:_MAX_RUNS]
    spans = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return ":".join(filter(None, (warning.edit.path, spans)))


def _once(item: Item, injected: set[str]) -> Item:
    """Turn an item that was told on another occasion into a reminder of one line."""
    reminder = f"edit {item.key}"
    if item.key in injected or reminder in injected:
        return Item(reminder, f"{item.source}; quoted earlier")
    return item._replace(aliases=[reminder])


def _memory_item(hook: HookContext, warning: MemoryWarning, injected: set[str]) -> Item:
    tie = f"{_TIES[warning.tie]} {_place(warning)}"
    if warning.quoted != warning.stored:
        tie = f"led to {warning.stored.memory.id}, which {tie}"
    item = Injector(hook).item(warning.quoted, len(warning.quote), warning.quote, tie)
    return _once(item, injected)


def _commit_item(hook: HookContext, warning: CommitWarning, injected: set[str]) -> Item:
    from gitmem.privacy.redact import redact

    commit = warning.commit
    source = (
        f"commit {commit.oid[:12]}; {commit.date[:10]}; {_KINDS[warning.kind]} {_place(warning)}"
    )
    subject = clip(redact(commit.subject, hook.settings.redact_patterns), _SUBJECT_LENGTH)
    quotes = [subject, clip(warning.quote, _QUOTE_LENGTH)]
    if warning.attempt:
        source += f"; the attempt was {warning.attempt.oid[:12]}"
    return _once(Item(commit.oid, source, [quote for quote in quotes if quote]), injected)
