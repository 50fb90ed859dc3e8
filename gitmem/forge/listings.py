"""Keep up with one of a project's lists, in one request if nothing has changed.

A list of what changed since a date says nothing of deletions. These show them:

- Its newest page is fetched each time, and a stored item that belongs there and isn't is gone.
- Of a longer list, one item is fetched instead, whose `Link` header tells how many there are.
  If that count is off, the list is read from its newest page on, until the count is right.

Neither deletes anything. They only name a discussion, which is then fetched again.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.forge.client import PAGE_SIZE, NotUnderstood, Page, Query
from gitmem.forge.model import Comment, Discussion
from gitmem.forge.replies import iso_time
from gitmem.forge.source import Listing, Source
from gitmem.forge.store import LISTED, Listed
from gitmem.forge.threads import read_again
from gitmem.forge.writing import DiscussionWriter
from gitmem.progress import Progress
from gitmem.store.memo import Memo

_Item = Discussion | Comment
# GitHub's lists end near 40,000 items, and its count with them.
_MAX_COUNTED = 25_000
_END_OF_TIME = 2**62
_TRIES_TO_COUNT = 3


class _Check(NamedTuple):
    """What the last look for deletions left for the next."""

    # Of the newest page. It holds only while as many items are stored as were then.
    etag: str = ""
    stored: int = 0
    # False once the forge has shown that it does not count this list.
    is_counted: bool = True
    # How many more the forge counts than it shows, or None if that is not known yet.
    surplus: int | None = None
    # Where an interrupted reading of the whole list goes on, and how far back it had come.
    next_query: dict[str, str] | None = None
    read_back_to: int = _END_OF_TIME


_CHECK = Memo("check", _Check._make)


class ListFollower:
    """Follows one list. `fetch_changes` comes first, and `find_deletions` after it."""

    def __init__(
        self, source: Source, listing: Listing, writer: DiscussionWriter, progress: Progress
    ) -> None:
        self._source = source
        self._client = source.client
        self._listing = listing
        self._writer = writer
        self._progress = progress
        self._listed = LISTED.get(writer, listing.name) or Listed()
        self._check = _CHECK.get(writer, listing.name) or _Check()
        # The forge's count of the list, if the last request gave one.
        self._total: int | None = None
        # The list's newest page, if the last request gave a whole one.
        self._newest: Page | None = None
        # Whether `_total` was taken before the changes that have been stored since.
        self._is_behind = False

    def fetch_changes(self) -> None:
        """Store what is new or changed."""
        self._total = self._newest = None
        self._is_behind = bool(self._listed.through) and not self._listed.is_complete
        if not self._is_behind:
            self._is_behind = not self._fetch_newest()
        if self._is_behind:
            run_with_bar(self._progress, self._listing.name, self._fetch_since())

    def find_deletions(self, *, read_all: bool) -> None:
        """Drop what the forge no longer shows. With `read_all`, trust no count and no date."""
        self._count_again_if_needed()
        is_off = not self._is_behind and not self._count_is_right()
        if read_all or is_off or self._check.next_query:
            run_with_bar(
                self._progress, f"checking {self._listing.name}", self._read_back(read_all)
            )
        elif newest := self._newest:
            items = self._read(newest)
            self._drop_missing(set(map(_key, items)), _reach(newest, items), _END_OF_TIME)
            self._note(etag=newest.etag, stored=self._stored())

    def _count_again_if_needed(self) -> None:
        """Take a first count, or a new one if items may have come between it and their fetching."""
        for _ in range(_TRIES_TO_COUNT):
            is_first = self._check.surplus is None and self._total is None
            is_in_doubt = self._is_behind and not self._count_is_right()
            if not (is_in_doubt or (is_first and self._is_worth_counting())):
                break
            self.fetch_changes()
        if self._check.surplus is None and self._total is not None:
            self._note(surplus=max(self._total - self._stored(), 0))

    def _stored(self) -> int:
        return self._writer.count(self._listing.kinds)

    def _is_worth_counting(self) -> bool:
        return self._check.is_counted and PAGE_SIZE < self._stored() < _MAX_COUNTED

    def _count_is_right(self) -> bool:
        return self._total is None or self._total - self._stored() == (self._check.surplus or 0)

    def _note(self, **changes: object) -> None:
        self._check = _Check._make({**self._check._asdict(), **changes}.values())
        _CHECK.put(self._writer, self._listing.name, value=self._check)

    def _note_listed(self, items: list[_Item], *, is_complete: bool) -> None:
        through = max([self._listed.through, *(item.updated for item in items)])
        self._listed = Listed(through, is_complete)
        LISTED.put(self._writer, self._listing.name, value=self._listed)

    def _read(self, page: Page) -> list[_Item]:
        return [self._listing.read(item) for item in page.items]

    def _save(self, page: Page) -> list[_Item]:
        items = self._read(page)
        discussions = [item for item in items if isinstance(item, Discussion)]
        self._writer.save(discussions, [item for item in items if isinstance(item, Comment)])
        return items

    def _fetch_newest(self) -> bool:
        """Store the newest items. Returns True if no others have changed since the last time."""
        size, etag = PAGE_SIZE, ""
        if self._listed.is_complete and self._is_worth_counting():
            size = 1  # with no ETag, since the item may be the same while the count is not
        elif self._listed.is_complete and self._check.stored == self._stored():
            etag = self._check.etag
        query = {**self._listing.newest_first, "per_page": size}
        page = self._client.get(self._listing.path, query, etag=etag)
        if page.data is None:
            return True
        items = self._save(page)
        if size == PAGE_SIZE or not page.next:
            self._newest = page
        elif page.last:
            self._total = page.last
        else:
            self._note(is_counted=False)
            return self._fetch_newest()
        if page.next and not 0 < _reach(page, items) <= self._listed.through:
            return False
        self._note_listed(items, is_complete=True)
        return True

    def _fetch_since(self) -> Iterator[_Item]:
        """Store and yield what changed, the oldest first.

        Each request starts from the last date that was seen. Following `next` would skip an item
        whenever an earlier one changes meanwhile, and would end at the forge's cap on pages. It
        is followed only where over a page of items changed in the same second.
        """
        while True:
            since = self._listed.through
            for page in self._client.pages(self._listing.path, self._query_since(since)):
                items = self._save(page)
                self._note_listed(items, is_complete=not page.next)
                yield from items
                if self._listed.through > since:
                    break
            if self._listed.is_complete:
                return

    def _query_since(self, since: int) -> Query:
        query = dict(self._listing.oldest_first)
        if since:
            # A second earlier, for the items of that second which were not on the last page.
            query[self._listing.since] = iso_time(since - 1)
        return query

    def _read_back(self, to_the_end: bool) -> Iterator[_Item]:
        """Read the list from the newest on, dropping what it lacks, until the count is right."""
        query = self._check.next_query or self._listing.newest_first
        before = self._check.read_back_to
        seen: set[str] = set()
        with contextlib.suppress(NotUnderstood):  # the forge gives no more pages
            for page in self._client.pages(self._listing.path, query):
                items = self._save(page)
                seen.update(map(_key, items))
                reach = _reach(page, items)
                self._drop_missing(seen, reach, before)
                before = min(before, reach + 1)
                yield from items
                if len(seen) >= _MAX_COUNTED or (not to_the_end and self._count_is_right()):
                    break
                self._note(next_query=page.next_query, read_back_to=reach)
        self._note(next_query=None, read_back_to=_END_OF_TIME)
        if self._total is not None:
            self._note(surplus=self._total - self._stored())

    def _drop_missing(self, seen: set[str], after: int, before: int) -> None:
        """Fetch again each discussion with a stored item between these times that was not seen."""
        stored = self._writer.items_between(self._listing.kinds, after, before)
        for label in sorted({label for key, label in stored.items() if key not in seen}):
            read_again(self._source, self._writer, label)


def run_with_bar(
    progress: Progress, label: str, steps: Iterator[object], total: int | None = None
) -> None:
    """Run a generator to its end. Each thing that it yields moves the bar."""
    for _ in progress.track(label, steps, total):
        pass


def _key(item: _Item) -> str:
    if isinstance(item, Comment):
        return str(item.id)
    return item.label


def _reach(page: Page, items: list[_Item]) -> int:
    """Return the time after which a page of the newest items, with those before it, has all."""
    if not page.next:
        return -1
    return min((item.updated for item in items), default=_END_OF_TIME)
