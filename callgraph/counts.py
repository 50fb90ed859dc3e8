"""Count callers in a stored call graph, without waiting for a writer.

This is apart from `store` so that a search does not pay for importing the rest of the graph.
"""

import contextlib
import os
import sqlite3
from collections.abc import Sequence

_CALLERS = """
SELECT count(DISTINCT caller) FROM files
JOIN units ON units.file = files.id JOIN calls ON target = units.id AND target != 0
WHERE path = ? AND qualified = ?
"""


def count_callers(database: str, symbols: Sequence[tuple[str, str]]) -> list[int]:
    """Count the callers of each (path, qualified name).

    All are 0 if the graph is missing, cannot be read or is not whole: a part would favour the files
    that were resolved first. So use them only as a hint for ranking.
    """
    zeros = [0] * len(symbols)
    if not symbols or not os.path.exists(database):
        return zeros
    counts = []
    try:
        with contextlib.closing(sqlite3.connect(database, timeout=0)) as graph:
            graph.execute("BEGIN")
            (is_whole,) = graph.execute("PRAGMA user_version").fetchone()  # see `Store.is_whole`
            if not is_whole:
                return zeros
            for path, qualified in symbols:
                key = (path.encode(errors="surrogateescape"), qualified)
                (count,) = graph.execute(_CALLERS, key).fetchone()
                counts.append(count)
    except sqlite3.Error:
        return zeros
    return counts
