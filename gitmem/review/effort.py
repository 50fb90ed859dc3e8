"""How much of a large change is looked at."""

from typing import NamedTuple


class Effort(NamedTuple):
    files: int
    histories: int
    # After this long no further history is begun. Each is kept, so the next run gets further.
    seconds: float
    # Those whose callers are looked for, and the files that may be parsed for it with no index.
    symbols: int
    calling_files: int


QUICK = Effort(files=150, histories=30, seconds=8, symbols=60, calling_files=120)
THOROUGH = Effort(files=750, histories=150, seconds=180, symbols=300, calling_files=1200)
