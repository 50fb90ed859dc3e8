"""How much work a question about calls may do, short of waiting for the whole graph."""

import math
from typing import NamedTuple


class Limits(NamedTuple):
    # The stored graph is brought up to date only if that takes no more files than this.
    changed_files: int = 0
    # That may also be done where there is none yet.
    may_create: bool = False

    # The rest is for a lazy graph, over all that it is asked. It holds the code that it searches.
    searched_bytes: float = math.inf
    parsed_bytes: float = math.inf
    # For one name. This shows at the outset that a question would go beyond the other limits.
    parsed_files_at_once: float = math.inf
    # The files whose programs are read, whether or not they must be parsed for that.
    files: float = math.inf
    # The names whose uses or subtypes are looked for.
    names: float = math.inf
