"""Tell the user once that the reason for a commit is still private.

git's hooks have no terminal, so background work leaves a file for each such memory, and the next
prompt or command picks it up. The file names a commit and holds none of the memory's words.
"""

import contextlib
import os
import time
from collections.abc import Iterable, Sequence

from gitmem.memory.files.dates import DAY_SECONDS
from gitmem.memory.model import PRIVATE, Memory
from gitmem.memory.reader import MemoryReader
from gitmem.store.cache import Cache
from gitmem.store.files import write_durably

# An older memory is no news.
RECENT_DAYS = 30
_SHORT_COMMIT = 8


def leave(cache: Cache, commit: str, memory_ids: Iterable[str]) -> None:
    """Leave a reminder of each memory that the user has yet to hear of."""
    _drop_old(cache)
    for memory_id in memory_ids:
        if not os.path.exists(os.path.join(cache.reminded, memory_id)):
            path = os.path.join(cache.reminders, memory_id)
            write_durably(path, commit.encode(), private=True, drafts=cache.run)


def take(cache: Cache, memories: MemoryReader) -> str:
    """Word the waiting reminders, and mark them as told. Returns "" if none is left to tell."""
    commits = _claim(cache)
    private = [
        stored.memory
        for stored in reversed(memories.with_ids(list(commits)))
        if stored.scope == PRIVATE
    ]
    if not private:
        return ""
    return _describe(private, [commits[memory.id] for memory in private])


def _claim(cache: Cache) -> dict[str, str]:
    """Map each waiting memory to its commit. Of two processes, only one can move a file."""
    os.makedirs(cache.reminded, exist_ok=True)
    commits = {}
    with contextlib.suppress(FileNotFoundError):
        for memory_id in os.listdir(cache.reminders):
            told = os.path.join(cache.reminded, memory_id)
            is_news = not os.path.exists(told)
            os.replace(os.path.join(cache.reminders, memory_id), told)
            if is_news:
                with open(told, encoding="ascii", errors="replace") as file:
                    commits[memory_id] = file.read(_SHORT_COMMIT)
    # With the folder gone, a hook learns from one `stat` that nothing waits.
    with contextlib.suppress(OSError):
        os.rmdir(cache.reminders)
    return commits


def _describe(memories: Sequence[Memory], commits: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(commits))
    subject = f"the reason for commit {distinct[0]} is"
    if len(distinct) > 1:
        subject = f"the reasons for commits {', '.join(distinct)} are"
    quote = f"“{memories[0].title}”"
    if len(memories) > 1:
        quote += f" and {len(memories) - 1} more"
    ids = " ".join(memory.id for memory in memories)
    return f"{subject} still private: {quote}\nto share with your team, run: gitmem share {ids}"


def _drop_old(cache: Cache) -> None:
    oldest = time.time() - (RECENT_DAYS + 1) * DAY_SECONDS
    with contextlib.suppress(FileNotFoundError), os.scandir(cache.reminded) as entries:
        for entry in entries:
            if entry.stat().st_mtime < oldest:
                os.remove(entry.path)
