"""Copy discussions from one store to another, as for a pack or for a new cache."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from gitmem.forge.model import COMMENT_KINDS, Comment, Discussion
from gitmem.forge.store import LAST_SYNC, LISTED, Discussions, LastSync, Listed
from gitmem.forge.writing import DiscussionWriter

_RECORDS_AT_ONCE = 200


class Record(NamedTuple):
    discussion: Discussion
    comments: list[Comment]
    # Its value of `READ`.
    read: int | None


class Origin(NamedTuple):
    """Whose the records are, and how far fetching them had come."""

    project: str
    last_sync: LastSync
    listed: dict[str, Listed]


def origin_of(discussions: Discussions) -> Origin:
    last_sync = LAST_SYNC.get(discussions) or LastSync(0, is_complete=False)
    return Origin(discussions.project(), last_sync, discussions.memos(LISTED))


def records_of(discussions: Discussions) -> Iterator[Record]:
    read = discussions.read_times()
    for discussion in discussions.all():
        yield Record(discussion, discussions.comments(discussion.label), read.get(discussion.label))


def take_records(writer: DiscussionWriter, origin: Origin, records: Iterable[Record]) -> None:
    """Store records in place of older ones, so that the next sync goes on where theirs ended.

    What they lack is deleted if it is older than they are, unless it is confidential: then it
    may only have been kept from them.
    """
    stored = {each.label: each for each in writer.all()}
    records = iter(records)
    while batch := list(islice(records, _RECORDS_AT_ONCE)):
        newer = []
        for record in batch:
            label = record.discussion.label
            earlier = stored.pop(label, None)
            if earlier and earlier.updated > record.discussion.updated:
                continue
            newer.append(record)
            if earlier and record.read == record.discussion.updated:
                private = [each for each in writer.comments(label) if each.is_confidential]
                writer.keep_only_comments(label, COMMENT_KINDS, [*record.comments, *private])
        comments = [comment for record in newer for comment in record.comments]
        writer.save([record.discussion for record in newer], comments)
        writer.note_read(
            {each.discussion.label: each.read for each in newer if each.read is not None}
        )

    if origin.last_sync.is_complete:
        absent = [each for each in stored.values() if not each.is_confidential]
        writer.delete([each.label for each in absent if each.updated < origin.last_sync.time])
    for name, listed in origin.listed.items():
        if listed > (LISTED.get(writer, name) or Listed()):
            LISTED.put(writer, name, value=listed)
    if origin.last_sync > origin_of(writer).last_sync:
        LAST_SYNC.put(writer, value=origin.last_sync)
