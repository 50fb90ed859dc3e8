"""The part of a pack that holds fetched discussions: a row for each, with its comments."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.forge.copies import Origin, Record, origin_of, records_of, take_records
from gitmem.forge.finding import find_forge
from gitmem.forge.model import Comment, Discussion
from gitmem.forge.replies import LINK, MAX_NUMBER
from gitmem.forge.store import Discussions
from gitmem.forge.writing import redact_texts
from gitmem.history.fetching.opening import open_writer
from gitmem.packs.container import Fields, Rows
from gitmem.packs.source_commit import SourceCommit
from gitmem.packs.validation import dump, parse_as, require, require_oids, require_paths
from gitmem.progress import Progress
from gitmem.workspace import Workspace

# The key of the row that says whose they are. It sorts after every label.
_ORIGIN = b"origin"
_LABEL = re.compile(r"[#!][1-9][0-9]{0,8}")
# The first second of the year 10000, which no date can hold.
_END_OF_DATES = 253_402_300_800
# The builder's clock may be ahead of ours.
_CLOCKS_DIFFER_SECONDS = 86_400


class LoadedDiscussions(NamedTuple):
    origin: Origin
    records: list[Record]


def build(clone: Workspace, source: SourceCommit, progress: Progress) -> Rows:
    """Make the rows of all that may be shared. Of a set of shards, the first has them all."""
    if source.shard and source.shard[0] > 1:
        return {}
    stored = Discussions(clone.facts)
    if not stored.project():
        progress.say("no discussions are stored, so the pack has none; run `gitmem forge sync`")
        return {}
    rows: Rows = {_ORIGIN: (dump(origin_of(stored)),)}
    for discussion, comments, read in progress.track("discussions", records_of(stored)):
        if discussion.is_confidential:
            continue
        shared = [
            comment
            for comment in comments
            if not comment.is_confidential
            and not (comment.path and source.is_withheld(comment.path))
        ]
        if source.patterns:  # they may be newer than the fetch
            (discussion,) = redact_texts([discussion], source.patterns)
            shared = redact_texts(shared, source.patterns)
        rows[discussion.label.encode()] = (dump(Record(discussion, shared, read)),)
    return rows


def load(rows: Iterable[tuple[bytes, Fields]]) -> LoadedDiscussions | None:
    """Check the rows. Returns None if there are none."""
    origin = None
    records = []
    for key, (value,) in rows:
        if key == _ORIGIN:
            origin = parse_as(Origin, value)
        else:
            record = parse_as(Record, value)
            require(key == record.discussion.label.encode(), "a discussion under another's key")
            _check_record(record)
            records.append(record)
    if origin is None:
        require(not records, "discussions of no project")
        return None
    require(LINK.fullmatch(origin.project), "not a link")
    # A date in the future would make every later sync find nothing new.
    latest = time.time() + _CLOCKS_DIFFER_SECONDS
    dates = [origin.last_sync.time, *(listed.through for listed in origin.listed.values())]
    require(all(0 <= date < latest for date in dates), "a date in the future")
    return LoadedDiscussions(origin, records)


def _check_record(record: Record) -> None:
    discussion, comments, _ = record
    require(all(map(_LABEL.fullmatch, [discussion.label, *discussion.closes])), "not a label")
    require(all(each.label == discussion.label for each in comments), "another's comment")
    commits = [discussion.head, *(comment.commit for comment in comments)]
    require_oids([*discussion.merge_commits, *discussion.commits, *filter(None, commits)])
    require_paths(comment.path for comment in comments)
    items: Sequence[Discussion | Comment] = [discussion, *comments]
    for item in items:
        require(not item.is_confidential, "confidential text")
        require(not item.url or LINK.fullmatch(item.url), "not a link")
        require(all(0 <= each <= MAX_NUMBER for each in item if type(each) is int), "a bad number")
        require(max(item.created, item.updated, discussion.closed) < _END_OF_DATES, "not a date")


def reason_to_skip(workspace: Workspace, origin: Origin) -> str | None:
    """Say why this clone has no use for these discussions, if it has none."""
    stored = Discussions(workspace.facts)
    own_project = find_forge(workspace.repository).url or stored.project() or origin.project
    if own_project.lower() != origin.project.lower():
        return f"they are those of {origin.project}, and this clone follows {own_project}"
    own_sync = origin_of(stored).last_sync
    is_same = stored.project().lower() == own_project.lower()
    if is_same and own_sync.is_complete and own_sync.time > origin.last_sync.time:
        return "this clone has newer ones"
    return None


def put(workspace: Workspace, loaded: LoadedDiscussions, progress: Progress) -> None:
    project = find_forge(workspace.repository).url or loaded.origin.project
    writer = open_writer(workspace, project)
    records = progress.track("discussions", loaded.records, len(loaded.records))
    take_records(writer, loaded.origin, records)
    writer.erase_deleted()
