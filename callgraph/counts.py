"""A quick look into a stored call graph, for a reader that must neither wait nor load much."""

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
    """For each path and qualified name. All are 0 if the graph is missing or cannot be read."""
    if symbols and os.path.exists(database):
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(database, timeout=0)) as graph,
        ):
            keys = ((path.encode(errors="surrogateescape"), name) for path, name in symbols)
            return [graph.execute(_CALLERS, key).fetchone()[0] for key in keys]
    return [0] * len(symbols)
