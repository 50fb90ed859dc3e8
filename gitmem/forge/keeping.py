"""Keep the discussions when the rest of the cache is rebuilt, since fetching them takes hours.

They are redacted again on the way, so they obey new rules and new patterns as all else does.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence

from gitmem.errors import CacheDamaged
from gitmem.log import tolerate
from gitmem.store.cache import Cache
from gitmem.store.facts import Facts
from gitmem.store.memo import Memo

_IS_COPYING = Memo[bool]("is copying")


@contextlib.contextmanager
def keeping_discussions(cache: Cache, patterns: Sequence[str]) -> Iterator[None]:
    """Set them aside while the cache is deleted. The caller holds the index lock."""
    _copy(cache.facts, _aside(cache), patterns)
    yield
    _adopt(cache, patterns)


def adopt_discussions(cache: Cache, patterns: Sequence[str]) -> None:
    """Fill a new cache with those of another version's, or those that a crash left aside."""
    if _other_files(cache):
        with cache.try_lock("index") as is_ours:  # whoever else holds it has been here
            if is_ours:
                _adopt(cache, patterns)


def _aside(cache: Cache) -> str:
    return os.path.join(cache.run, "discussions.sqlite")


def _other_files(cache: Cache) -> list[str]:
    return [path for path in (_aside(cache), *cache.other_facts()) if os.path.isfile(path)]


def _adopt(cache: Cache, patterns: Sequence[str]) -> None:
    for path in _other_files(cache):
        _copy(path, cache.facts, patterns)
    for ending in ("", "-wal", "-shm"):
        cache.discard(_aside(cache) + ending)


def _copy(source_path: str, target_path: str, patterns: Sequence[str]) -> None:
    """Copy the discussions of one file, unless the other has its own. Damaged ones are lost."""
    if not os.path.isfile(source_path):
        return
    from gitmem.forge.copies import origin_of, records_of, take_records
    from gitmem.forge.store import ASKED, FORM, FORM_VERSION, Discussions
    from gitmem.forge.writing import DiscussionWriter

    with tolerate("keeping the discussions", CacheDamaged), contextlib.ExitStack() as files:
        source = Discussions(files.enter_context(contextlib.closing(Facts(source_path))))
        if FORM.get(source) != FORM_VERSION or not source.project():
            return
        facts = files.enter_context(contextlib.closing(Facts(target_path)))
        target = Discussions(facts)
        if target.project() and not _IS_COPYING.get(target):
            return
        writer = DiscussionWriter(facts, source.project(), patterns)
        _IS_COPYING.put(writer, value=True)
        take_records(writer, origin_of(source), records_of(source))
        for key, asked in source.memos(ASKED).items():
            ASKED.put(writer, key, value=asked)
        _IS_COPYING.put(writer, value=False)
