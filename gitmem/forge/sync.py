"""Bring the stored discussions up to date with the forge.

Each page is stored as it arrives, with a note of how far the work has come. So a run can stop
anywhere, and the next one goes on from there.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from gitmem.forge import merges
from gitmem.forge.client import NotFound, NotUnderstood, Refused
from gitmem.forge.listings import ListFollower, run_with_bar
from gitmem.forge.model import COMMENT_KINDS, Discussion
from gitmem.forge.source import Listing, Source
from gitmem.forge.store import ASKED, READ
from gitmem.forge.threads import fetch_cited, fetch_thread, read_again, save_thread
from gitmem.forge.writing import DiscussionWriter
from gitmem.git.commit_graph import Parents
from gitmem.git.repository import Repository
from gitmem.progress import Progress
from gitmem.store.memo import Memo

# Where an interrupted reading of the closed pull requests goes on.
_NEXT_PULLS = Memo[dict[str, str]]("next page of pulls")
_HAS_MOST_CITED = Memo[bool]("has the most cited")
# The lists that a run with `full` has yet to read.
_FULL_RUN = Memo[list[str]]("full run")
# Fetching one by one costs a hundred times what a list does, so only the most cited come that way.
_MIN_CITED_FIRST = 5
_COMMITS_FOR_EACH_CITED = 200


class Sync:
    """One run. `cited` gives the labels and commits that today's code leads to, the best first."""

    def __init__(
        self,
        source: Source,
        writer: DiscussionWriter,
        repository: Repository,
        cited: Callable[[], Sequence[str]],
        progress: Progress,
    ) -> None:
        self._source = source
        self._writer = writer
        self._repository = repository
        self._find_cited = cited
        self._progress = progress
        # What the forge would not give, each with its reason.
        self.withheld: dict[str, str] = {}

    def run(self, *, full: bool) -> None:
        """Fetch all that is new. With `full`, read again what seems unchanged too."""
        if full and not _FULL_RUN.get(self._writer):
            self._writer.forget_memos(READ, ASKED)
            _FULL_RUN.put(self._writer, value=[each.name for each in self._source.listings])
        if not _HAS_MOST_CITED.get(self._writer):
            self._fetch_most_cited()
            _HAS_MOST_CITED.put(self._writer, value=True)
        followers = dict(self._fetch_lists())
        # This comes first, since it explains most counts that are off.
        self._read_changed_threads()
        for name, follower in followers.items():
            unread = _FULL_RUN.get(self._writer) or []
            follower.find_deletions(read_all=name in unread)
            _FULL_RUN.put(self._writer, value=[each for each in unread if each != name])
        _FULL_RUN.put(self._writer, value=[])
        try:
            self._read_new_threads()
        except Refused as error:
            if self._source.client.access.token:
                raise
            self.withheld["comments"] = str(error)

    @cached_property
    def _cited(self) -> Sequence[str]:
        return self._find_cited()

    @cached_property
    def _parents(self) -> Parents:
        return merges.history_of_head(self._repository)

    def _fetch_most_cited(self) -> None:
        count = max(_MIN_CITED_FIRST, len(self._parents) // _COMMITS_FOR_EACH_CITED)
        first = self._cited[:count]
        for cited in self._progress.track("what the code cites", first, len(first)):
            if not self._writer.lacks(cited):
                continue
            try:
                for thread in fetch_cited(self._source, cited, self._writer.read_times()):
                    save_thread(self._writer, thread)
            except Refused:  # GitLab may give the lists all the same
                return
            ASKED.put(self._writer, cited, value=int(time.time()))

    def _fetch_lists(self) -> Iterator[tuple[str, ListFollower]]:
        first = self._source.listings[0]
        for listing in self._source.listings:
            follower = ListFollower(self._source, listing, self._writer, self._progress)
            try:
                follower.fetch_changes()
            except (NotFound, Refused) as error:
                if listing.kinds != ("issue",):
                    raise
                # A project can switch its issues off.
                self.withheld[listing.name] = str(error)
                continue
            yield listing.name, follower
            if listing is first:  # descriptions help as soon as commits lead to them
                self._find_merge_commits()
                self._writer.save(
                    merges.with_merged_branches(self._repository, self._merged(), self._parents)
                )

    def _merged(self) -> list[Discussion]:
        return [each for each in self._writer.all() if each.state == "merged"]

    def _find_merge_commits(self) -> None:
        """Fetch the commits of the closed pull requests that a list gave without them."""
        listing = self._source.closed_pulls
        lacking = {
            each.label: each.updated
            for each in self._writer.all()
            if each.kind == "pull" and each.state != "open" and not each.head
        }
        if not (listing and lacking):
            return
        pulls = self._closed_pulls(listing, lacking)
        run_with_bar(self._progress, listing.name, pulls, len(lacking))
        _NEXT_PULLS.put(self._writer, value={})
        # A pull request slips between two pages if another one changes meanwhile.
        for label in lacking:
            try:
                self._writer.save([self._source.discussion(label, is_pull=True)])
            except NotFound:
                self._writer.delete([label])

    def _closed_pulls(self, listing: Listing, lacking: dict[str, int]) -> Iterator[str]:
        """Read back until those that are lacking have come. Each is yielded and taken off."""
        query = _NEXT_PULLS.get(self._writer) or listing.newest_first
        with contextlib.suppress(NotUnderstood):  # the forge gives no more pages
            for page in self._source.client.pages(listing.path, query):
                pulls = [
                    each for each in map(listing.read, page.items) if isinstance(each, Discussion)
                ]
                wanted = {pull.label: pull for pull in pulls if pull.label in lacking}
                self._writer.save(list(wanted.values()))
                for label in wanted:
                    del lacking[label]
                    yield label
                if not (lacking and pulls) or pulls[-1].updated < min(lacking.values()):
                    return
                _NEXT_PULLS.put(self._writer, value=page.next_query)

    def _read_changed_threads(self) -> None:
        """Read again each discussion that has changed, as it does when a comment is deleted."""
        read = self._writer.read_times()
        changed = [
            each
            for each in self._writer.all()
            if read.get(each.label, each.updated) != each.updated
        ]
        for discussion in self._progress.track("changed discussions", changed, len(changed)):
            try:
                save_thread(self._writer, fetch_thread(self._source, discussion, COMMENT_KINDS))
            except NotFound:
                read_again(self._source, self._writer, discussion.label)

    def _read_new_threads(self) -> None:
        """Fetch what no list brings: the commits of rebases, and some kinds of comment."""
        read = self._writer.read_times()
        wanting = []
        complete = {}
        for discussion in self._writer.all():
            is_new = discussion.label not in read
            if (is_new and self._source.unlisted_kinds(discussion)) or self._untied(discussion):
                wanting.append(discussion)
            elif is_new:
                complete[discussion.label] = discussion.updated
        self._writer.note_read(complete)
        for discussion in self._progress.track("threads", self._cited_first(wanting), len(wanting)):
            try:
                self._tie(discussion)
                if discussion.label not in read:
                    kinds = self._source.unlisted_kinds(discussion)
                    save_thread(self._writer, fetch_thread(self._source, discussion, kinds))
            except NotFound:
                read_again(self._source, self._writer, discussion.label)

    def _untied(self, discussion: Discussion) -> str:
        """Return the last commit of a squash or a rebase whose other commits are unknown, or ""."""
        if discussion.state != "merged":
            return ""
        last = merges.last_plain_commit(discussion, self._parents)
        if not last or ASKED.get(self._writer, discussion.label, last):
            return ""
        return last

    def _tie(self, pull: Discussion) -> None:
        """Store the commits that a squash or a rebase made. The forge is asked only in doubt."""
        if not (last := self._untied(pull)):
            return
        commits = [last]
        before = self._writer.labels_of_commits(self._parents[last])
        follows_another = any(pull.label not in labels for labels in before.values())
        if not (follows_another or merges.is_squashed(self._repository, pull, last)):
            signs = self._source.commits_of_pull(pull)
            commits = merges.rebased_commits(self._repository, last, signs)
        self._writer.save([pull._replace(commits=tuple(commits))])
        ASKED.put(self._writer, pull.label, last, value=int(time.time()))

    def _cited_first(self, discussions: list[Discussion]) -> list[Discussion]:
        """Put first what the code leads to, and then what was merged, the newest first."""
        if len(discussions) <= _MIN_CITED_FIRST:
            return discussions
        of_commits = self._writer.labels_of_commits(self._cited)
        places: dict[str, int] = {}
        for place, cited in enumerate(self._cited):
            for label in of_commits.get(cited, [cited]):
                places.setdefault(label, place)
        for pull in self._merged():
            for label in pull.closes:
                places.setdefault(label, places.get(pull.label, len(self._cited)))
        last = len(self._cited) + 1
        return sorted(
            discussions,
            key=lambda each: (places.get(each.label, last), each.state != "merged", -each.updated),
        )
