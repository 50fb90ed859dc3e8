"""Fetch one discussion with its comments, and make the stored copy match."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gitmem.forge.client import NotFound
from gitmem.forge.model import COMMENT_KINDS, Comment, CommentKind, Discussion
from gitmem.forge.source import Source
from gitmem.forge.writing import DiscussionWriter
from gitmem.log import tolerate

_MAX_CLOSED_ISSUES = 3


class Thread(NamedTuple):
    """A discussion, and all its comments of some kinds."""

    discussion: Discussion
    kinds: Collection[CommentKind] = ()
    comments: Collection[Comment] = ()


def fetch_thread(source: Source, discussion: Discussion, kinds: Collection[CommentKind]) -> Thread:
    comments = source.comments(discussion, kinds)
    if discussion.state == "merged":
        discussion = discussion._replace(closes=source.closed_issues(discussion))
    return Thread(discussion, kinds, comments)


def save_thread(writer: DiscussionWriter, thread: Thread) -> None:
    label = thread.discussion.label
    writer.save([thread.discussion], list(thread.comments))
    if thread.kinds:
        writer.keep_only_comments(label, thread.kinds, thread.comments)
        writer.note_read({label: thread.discussion.updated})


def read_again(source: Source, writer: DiscussionWriter, label: str) -> None:
    """Fetch all of a discussion anew, or delete it if the forge no longer shows it."""
    try:
        discussion = source.discussion(label)
    except NotFound:
        writer.delete([label])
        return
    # The discussion is there, so this says nothing of its comments. The next sync tries again.
    with tolerate(f"fetching the comments on {label}", NotFound):
        save_thread(writer, fetch_thread(source, discussion, COMMENT_KINDS))


def _holding(pull: Discussion, commit: str) -> Discussion:
    if commit in pull.merge_commits:
        return pull
    return pull._replace(commits=(commit,))


def fetch_cited(source: Source, cited: str, known: Collection[str]) -> Iterator[Thread]:
    """Fetch what a label or a commit leads to, and then the issues that this closes.

    Each discussion comes once alone and once with its comments, since the forge may stop
    answering in between. Comments on the labels in `known` are left out.
    """
    if cited[0] in "#!":
        discussions = _find(source, [cited])
    else:
        discussions = [_holding(pull, cited) for pull in source.pulls_of_commit(cited)]
    for discussion in discussions:
        yield Thread(discussion)
        if discussion.label in known:
            continue
        with contextlib.suppress(NotFound):  # it was deleted just now
            thread = fetch_thread(source, discussion, COMMENT_KINDS)
            yield thread
            closed = [label for label in thread.discussion.closes if label not in known]
            for issue in _find(source, closed[:_MAX_CLOSED_ISSUES]):
                yield Thread(issue)
                if issue.kind == "issue":
                    yield fetch_thread(source, issue, COMMENT_KINDS)


def _find(source: Source, labels: Sequence[str]) -> list[Discussion]:
    """Fetch those of these discussions that exist."""
    found = []
    for label in labels:
        with contextlib.suppress(NotFound):
            found.append(source.discussion(label))
    return found
