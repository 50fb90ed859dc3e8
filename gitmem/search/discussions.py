"""Discussions as records: a keyword index of their own, and what `show` prints of one.

With an index of their own they shift no score of the code. It stores words and no text, so that
what a sync erases is in no other place.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache

from gitmem.forge.model import Comment, Discussion
from gitmem.forge.store import Discussions
from gitmem.history.discussions.hunks import commented_line
from gitmem.history.discussions.prose import searchable_text
from gitmem.history.discussions.remarks import date_of
from gitmem.progress import WAITING, Progress
from gitmem.search.results import DiscussionDetail, Post
from gitmem.store.keyword_writer import KeywordWriter
from gitmem.store.keywords import Hit, Keywords, Scope
from gitmem.store.memo import Memo
from gitmem.store.records import DISCUSSION, Record
from gitmem.store.records import label as record_label
from gitmem.workspace import Workspace

_FOLDER = "discussions"
_INDEXED = Memo[int]("generation")
# As in "pull-12", "issue-7", "mr-3" or, for a comment, "pull-12.4051".
_ID = re.compile(r"(?:(#|pull-|issue-)|!|mr-)([1-9]\d{0,8})(?:\.(\d{1,19}))?")


def id_of(discussion: Discussion, comment: Comment | None = None) -> str:
    """Make an id that, unlike "#12", needs no quotes in a shell."""
    kind = "mr" if discussion.label.startswith("!") else discussion.kind
    if comment is None:
        return f"{kind}-{discussion.number}"
    return f"{kind}-{discussion.number}.{comment.id}"


def parse_id(text: str) -> tuple[str, int | None] | None:
    """Return the label that an id names, and the number of its comment if it has one."""
    match = _ID.fullmatch(text)
    if match is None:
        return None
    sign = "#" if match[1] else "!"
    return sign + match[2], int(match[3]) if match[3] else None


def record_of(discussion: Discussion, comment: Comment | None = None) -> Record:
    """Make the searchable form of a description, or of a comment."""
    post = comment or discussion
    text = searchable_text(post.body)
    if comment is None:
        text = f"{discussion.title}\n{text}"
    return Record(
        id=id_of(discussion, comment),
        kind=DISCUSSION,
        title=discussion.title,
        text=text,
        author=post.author,
        date=date_of(post),
        time=post.created,
        anchors=(comment.path,) if comment and comment.path else (),
        labels=(record_label("role", post.role),),
        url=post.url,
    )


def _records(discussions: Discussions, label: str) -> Iterator[Record]:
    discussion = discussions.get(label)
    if discussion is None:
        return
    comments = [comment for comment in discussions.comments(label) if comment.role != "bot"]
    records = [record_of(discussion, comment) for comment in comments]
    if discussion.role != "bot":
        # With --path, a description is found where its review was.
        paths = {path for record in records for path in record.anchors}
        yield record_of(discussion)._replace(anchors=tuple(sorted(paths)))
    yield from (record for record in records if record.text)


class DiscussionIndex(Keywords):
    """Finds records by their words, and then reads their text from the stored discussions."""

    def __init__(self, folder: str, discussions: Discussions) -> None:
        super().__init__(folder)
        self._get = cache(discussions.get)
        self._comments = cache(discussions.comments)

    def search(
        self,
        weights: Sequence[tuple[str, str, float]],
        scope: Scope,
        limit: int,
        defining: Sequence[str] = (),
    ) -> list[Hit]:
        hits = super().search(weights, scope, limit, defining)
        return [Hit(score, whole) for score, record in hits if (whole := self._read(record.id))]

    def newest(self, scope: Scope, limit: int) -> list[Record]:
        records = super().newest(scope, limit)
        return [whole for record in records if (whole := self._read(record.id))]

    def with_id(self, record_id: str) -> Record | None:
        return self._read(record_id)

    def _read(self, record_id: str) -> Record | None:
        label, number = parse_id(record_id) or ("", None)
        discussion = self._get(label)
        if discussion is None:
            return None
        if number is None:
            return record_of(discussion)
        for comment in self._comments(label):
            if comment.id == number:
                return record_of(discussion, comment)
        return None


def open_index(
    workspace: Workspace, discussions: Discussions, progress: Progress
) -> DiscussionIndex:
    """Bring the index up to date, and open it."""
    folder = os.path.join(workspace.cache.keywords, _FOLDER)
    index = DiscussionIndex(folder, discussions)
    if _INDEXED.get(index) == discussions.generation():
        return index
    with workspace.cache.lock("index", on_wait=lambda: progress.say(WAITING)):
        generation = discussions.generation()
        changed = discussions.changed_since(_INDEXED.get(Keywords(folder)) or 0)
        with contextlib.closing(KeywordWriter(folder)) as writer:
            for label in progress.track("discussions", changed, len(changed)):
                writer.replace_discussion(label, _records(discussions, label))
            _INDEXED.put(writer, value=generation)
            writer.commit()
    return DiscussionIndex(folder, discussions)


def discard_indexes(workspace: Workspace) -> None:
    """Delete every worktree's index of the discussions."""
    with workspace.cache.lock("index"), contextlib.suppress(FileNotFoundError):
        for worktree in os.listdir(workspace.cache.worktrees):
            workspace.cache.discard(os.path.join(workspace.cache.worktrees, worktree, _FOLDER))


def find_discussion(
    discussions: Discussions, record_id: str
) -> tuple[Record, DiscussionDetail] | None:
    """Return a whole discussion or, for a comment's id, the comment with the rest of its thread."""
    label, number = parse_id(record_id) or ("", None)
    discussion = discussions.get(label)
    if discussion is None:
        return None
    comments = discussions.comments(label)
    named = next((comment for comment in comments if comment.id == number), None)
    if number is None:
        posts = [
            _post(discussion, None),
            *(_post(discussion, each) for each in _threaded(comments)),
        ]
    elif named:
        thread = [each for each in comments if each is named or 0 < each.thread == named.thread]
        posts = [_post(discussion, each) for each in thread]
    else:
        return None
    detail = DiscussionDetail(
        id=id_of(discussion),
        label=label,
        kind=discussion.kind,
        state=discussion.state,
        closes=list(discussion.closes),
        posts=posts,
    )
    return record_of(discussion, named), detail


def _threaded(comments: Sequence[Comment]) -> list[Comment]:
    """Put each reply after the comment that it answers. Bots are left out."""
    threads: dict[object, list[Comment]] = {}
    for comment in comments:
        if comment.role != "bot":
            threads.setdefault(comment.thread or comment, []).append(comment)
    return [comment for thread in threads.values() for comment in thread]


def _post(discussion: Discussion, comment: Comment | None) -> Post:
    post = comment or discussion
    is_reply = comment is not None and comment.thread not in (0, comment.id)
    path = code = None
    if comment and not is_reply:
        path = comment.path or None
        code = commented_line(comment.hunk) or None
    return Post(
        id=id_of(discussion, comment),
        author=post.author,
        role=post.role,
        date=date_of(post),
        url=post.url,
        is_reply=is_reply,
        path=path,
        code=code,
        text=post.body.strip(),
    )
