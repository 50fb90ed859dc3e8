"""Show a record in full, or what stands before and after it in its file or in history."""

import glob
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from callgraph.text import split_lines
from gitmem.errors import GitmemError
from gitmem.forge.store import readable_discussions
from gitmem.git.commits import Commit, list_commits, read_commits
from gitmem.git.repository import Repository
from gitmem.history.commit_diffs import FileDiff, changes_of, read_diffs
from gitmem.history.notes.reading import notes_to_show
from gitmem.history.report import NoteReport
from gitmem.index.chunks import commit_record
from gitmem.memory.files import scopes
from gitmem.memory.reports import MemoryDetail
from gitmem.privacy.source import redact_source
from gitmem.progress import Progress
from gitmem.search.results import FileAnchor, Shown, location_of
from gitmem.store.digest import digest
from gitmem.store.keywords import Keywords
from gitmem.store.records import Record
from gitmem.workspace import Workspace

_HASH_LENGTH = 8
_NEIGHBOURS_EACH_WAY = 3
# In characters, for all of one commit's files.
_DIFF_BUDGET = 20_000
_MIN_SHARE = 300
_MAX_DIFFS = 100


class _Neighbours(NamedTuple):
    """The records around one. On each side the nearest comes first."""

    before: list[Record]
    after: list[Record]


def show(
    workspace: Workspace,
    ids: Sequence[str],
    keywords: Callable[[], Keywords],
    progress: Progress,
    *,
    neighbours: bool = False,
    have: Collection[str] = (),
) -> list[Shown]:
    """Show the memory, search result or commit that each id names.

    Memories and commits need no index of the code, so `keywords` is called only for the rest.
    `have` holds the hashes of texts that the caller has already, which are then left out.
    """
    memories = _show_memories(workspace, ids, progress)
    open_keywords = cache(keywords)
    records = []
    for record_id in ids:
        shown = memories.get(record_id) or _show_discussion(workspace, record_id)
        if shown is None:
            shown = _show_record(workspace, open_keywords, record_id, neighbours)
        shown["unchanged"] = shown["hash"] in have and not neighbours
        if neighbours or shown["unchanged"]:
            shown["text"] = None
            shown["text_line"] = None
            shown["files"] = []
            shown["notes"] = []
            if shown["discussion"]:
                shown["discussion"]["posts"] = []
        records.append(shown)
    return records


def _describe(
    workspace: Workspace,
    record: Record,
    text: str,
    memory: MemoryDetail | None = None,
    notes: Sequence[NoteReport] = (),
) -> Shown:
    """Fill in the fields that every kind of record has."""
    memory_state = None
    if memory:
        memory_state = [memory["status"], memory["state"], memory["anchors"]]
    return Shown(
        **location_of(record),
        text=text,
        text_line=None,
        files=[],
        notes=list(notes),
        memory=memory,
        discussion=None,
        # Of the redacted text, so that it is no way to test a guess at a secret.
        hash=digest(record.id, workspace.redacted(text), memory_state, *notes)[:_HASH_LENGTH],
        unchanged=False,
        before=None,
        after=None,
    )


def _add_neighbours(shown: Shown, neighbours: _Neighbours) -> None:
    shown["before"] = [location_of(record) for record in neighbours.before]
    shown["after"] = [location_of(record) for record in neighbours.after]


def _show_memories(
    workspace: Workspace, ids: Sequence[str], progress: Progress
) -> dict[str, Shown]:
    """Show those of the ids that name memories, by the id as it was typed."""
    if not scopes.may_hold_any(workspace.repository):
        return {}
    from gitmem.memory.browsing import detail
    from gitmem.memory.keyword_index import record_of
    from gitmem.memory.store import MemoryStore, UnknownMemory

    shown = {}
    with MemoryStore(workspace, progress) as store:
        for typed in ids:
            try:
                stored = store.find(typed)
            except UnknownMemory:
                continue
            if typed != stored.memory.id and (commit := workspace.repository.find_commit(typed)):
                raise GitmemError(
                    f"{typed} names the memory {stored.memory.id} and the commit {commit[:12]}; "
                    "give one of these"
                )
            store.warn([stored])
            record, memory = record_of(stored, store.path_of(stored)), detail(store, stored)
            shown[typed] = _describe(workspace, record, stored.memory.text, memory=memory)
    return shown


def _show_discussion(workspace: Workspace, record_id: str) -> Shown | None:
    """Show a pull request, an issue or a comment. Returns None for any other id."""
    if not record_id.startswith(("#", "!", "pull-", "issue-", "mr-")):
        return None
    from gitmem.search.discussions import find_discussion

    discussions = readable_discussions(workspace)
    if discussions and (found := find_discussion(discussions, record_id)):
        record, detail = found
        text = "\n\n".join(f"{post['author']}:\n{post['text']}" for post in detail["posts"])
        shown = _describe(workspace, record, text)
        shown["discussion"] = detail
        return shown
    if workspace.repository.find_commit(record_id):  # a branch may have such a name
        return None
    raise GitmemError(f"no fetched discussion has the id {record_id!r}; run `gitmem forge sync`")


def _show_record(
    workspace: Workspace, keywords: Callable[[], Keywords], record_id: str, neighbours: bool
) -> Shown:
    """Show what an id from a search names, or a commit's hash as `why` prints it."""
    repository = workspace.repository
    is_hash = re.fullmatch("[0-9a-f]{4,64}", record_id) is not None
    oid = repository.find_commit(record_id)
    if is_hash and not oid and (record := keywords().with_id(record_id)):
        if record.path:
            shown = _show_lines(workspace, record, record.path)
            if neighbours:
                _add_neighbours(shown, _neighbours_in_file(keywords(), record))
            return shown
        oid = record.commit
    if oid:
        for commit in read_commits(repository, [oid]):
            notes = notes_to_show(repository, commit, workspace.settings.redact_patterns)
            shown = _describe(workspace, commit_record(commit), commit.message.strip(), notes=notes)
            if neighbours:
                _add_neighbours(shown, _neighbours_in_history(repository, commit.oid))
            else:
                shown["files"] = _show_files(workspace, commit)
            return shown
    if is_hash and _is_archived(repository, record_id):
        raise GitmemError(f"{record_id} is archived; `gitmem memory restore` brings it back")
    raise GitmemError(
        f"no result or commit has the id {record_id!r}, nor any memory; `gitmem search` gives ids"
    )


def _show_lines(workspace: Workspace, record: Record, path: str) -> Shown:
    """Show a record's lines from its file: a class's own text lacks those of its methods."""
    _, first_line = record.runs[0]
    source = workspace.last_seen().text(path).encode()
    lines = split_lines(redact_source(source, workspace.settings.redact_patterns))
    shown = _describe(workspace, record, "\n".join(lines[first_line - 1 : record.end_line]))
    shown["text_line"] = first_line
    return shown


def _show_files(workspace: Workspace, commit: Commit) -> list[FileAnchor]:
    """List what a commit changed, with as much of the diff as the budget allows."""
    changes = changes_of(workspace.repository, commit)
    patterns = workspace.settings.redact_patterns
    patches = read_diffs(workspace.last_seen(), changes, patterns)
    room = _DIFF_BUDGET
    files = []
    for number, change in enumerate(changes):
        diff = ""
        left_out: str | None = "no room"
        if room > _MIN_SHARE and number < _MAX_DIFFS:
            # One huge file must leave room for those after it.
            is_last = number == len(changes) - 1
            diff, left_out = _fit_diff(next(patches), room if is_last else room * 2 // 3)
            room -= len(diff)
        old_path = change.old_path if change.old_path != change.path else None
        files.append(
            FileAnchor(
                status=change.status,
                path=change.path,
                old_path=old_path,
                diff=diff,
                left_out=left_out,
            )
        )
    return files


def _fit_diff(patch: FileDiff, budget: int) -> tuple[str, str | None]:
    """Return the lines of a diff that fit, and what is left out."""
    if patch.skipped:
        return "", f"not read: {patch.skipped}"
    lines = list(patch.unified())
    fitting = bisect_right(list(accumulate(len(line) + 1 for line in lines)), budget)
    if fitting == len(lines):
        return "\n".join(lines), None
    return "\n".join(lines[:fitting]), f"no room for {len(lines) - fitting:,} of its lines"


def _is_archived(repository: Repository, memory_id: str) -> bool:
    for folders in scopes.scope_folders(repository).values():
        if glob.glob(f"**/*-{memory_id}*.md", root_dir=folders.archive, recursive=True):
            return True
    return False


def _first_line(record: Record) -> int:
    return record.start_line or 0


def _last_line(record: Record) -> int:
    return record.end_line or 0


def _neighbours_in_file(keywords: Keywords, record: Record) -> _Neighbours:
    """Find the records around one. A class is followed by all its members, then by the rest."""
    enclosing = []
    earlier = []
    members = []
    later = []
    for other in sorted(keywords.in_file(record.path or ""), key=_first_line):
        # The later pieces of a long symbol are no neighbours of their own.
        if other.id == record.id or (other.symbol and not other.defines):
            continue
        if _first_line(other) > _last_line(record):
            later.append(other)
        elif _first_line(other) >= _first_line(record):
            members.append(other)
        elif _last_line(other) >= _last_line(record):
            enclosing.append(other)
        else:
            earlier.append(other)
    # Its own class stays beside that class's other members.
    before = sorted(enclosing + _outermost(earlier), key=_first_line, reverse=True)
    after = members + _outermost(later)[:_NEIGHBOURS_EACH_WAY]
    return _Neighbours(before[:_NEIGHBOURS_EACH_WAY], after)


def _outermost(records: list[Record]) -> list[Record]:
    """Leave out the records that lie inside another. They must be in the order of the file."""
    outermost: list[Record] = []
    for record in records:
        if not outermost or _first_line(record) > _last_line(outermost[-1]):
            outermost.append(record)
    return outermost


def _neighbours_in_history(repository: Repository, oid: str) -> _Neighbours:
    def records_of(oids: list[str]) -> list[Record]:
        commits = read_commits(repository, oids, renames=False, blobs=False)
        return [commit_record(commit) for commit in commits]

    before = list_commits(repository, "--first-parent", "--skip=1", f"-{_NEIGHBOURS_EACH_WAY}", oid)
    after = list_commits(repository, "--ancestry-path", "--topo-order", "--reverse", f"{oid}..HEAD")
    return _Neighbours(records_of(before), records_of(after[:_NEIGHBOURS_EACH_WAY]))
