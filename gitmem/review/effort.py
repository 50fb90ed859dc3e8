"""How much of a large change is looked at."""

from typing import NamedTuple

from gitmem.graph.limits import Limits
from gitmem.review.warnings import finder


class Effort(NamedTuple):
    # How many changed files are read.
    files: int
    # Each history is kept, so the next run gets further.
    histories: finder.Limits
    # How many symbols' callers are looked for.
    symbols: int
    graph_limits: Limits


QUICK = Effort(
    files=150,
    histories=finder.Limits(files=30, seconds=8, traces_all=True),
    symbols=60,
    graph_limits=Limits(
        changed_files=60,
        searched_bytes=200e6,
        parsed_bytes=6e6,
        parsed_files_at_once=60,
        files=1200,
        names=400,
    ),
)
THOROUGH = Effort(
    files=750,
    histories=finder.Limits(files=150, seconds=180, traces_all=True),
    symbols=300,
    graph_limits=Limits(
        changed_files=60, searched_bytes=500e6, parsed_bytes=60e6, files=12_000, names=4000
    ),
)
