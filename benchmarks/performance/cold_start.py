"""What a new clone costs in CPU time, over the floor. Detached processes count too.

It needs no peers, so it also runs alone: python -m benchmarks.performance.cold_start --repos DIR
"""

import contextlib
import os
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.faults.processes import adopt_orphans
from benchmarks.harness import GITMEM, arguments, describe_machine, print_table
from benchmarks.performance.indexing import FLOOR
from benchmarks.performance.subjects import PLAYWRIGHT, RAILS, SYMPY, checked_out
from tests.support import processes_in

SUBJECTS = (SYMPY, RAILS, PLAYWRIGHT)


class Start(NamedTuple):
    """CPU seconds. The last two are running totals."""

    floor: float
    index: float
    callers: float
    answered: float
    filled: float


def _cpu_of_children():
    times = os.times()
    return times.children_user + times.children_system


def _cpu_of_running(folder):
    """What the processes that work in a folder have used so far, with their ended children."""
    ticks = 0
    for pid in processes_in(folder):
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def _wait_for_orphans():
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def start(scratch, subject):
    """The floor is taken before and after, since the machine's speed drifts."""
    floor_before = scratch.run(FLOOR).cpu
    before = _cpu_of_children()
    index = scratch.run([*GITMEM, "index"])
    callers = scratch.run([*GITMEM, "callers", subject.function])
    scratch.run([*GITMEM, "search", subject.queries[0]])
    answered = _cpu_of_children() - before + _cpu_of_running(scratch.path)
    _wait_for_orphans()
    filled = _cpu_of_children() - before
    assert '"graph": {"state": "current"' in scratch.run([*GITMEM, "status", "--json"]).output
    floor = (floor_before + scratch.run(FLOOR).cpu) / 2
    return Start(floor, index.cpu, callers.cpu, answered, filled)


def compare(repos, runs, subjects=SUBJECTS):
    """Returns the median ratios by subject: until the answers, and until the graph is whole."""
    adopt_orphans()
    answered, filled, rows = {}, {}, []
    for subject in subjects:
        starts = []
        for _ in range(runs):
            with checked_out(repos, subject) as scratch:
                starts.append(start(scratch, subject))
        answered[subject] = median(each.answered / each.floor for each in starts)
        filled[subject] = median(each.filled / each.floor for each in starts)
        seconds = map(median, zip(*starts, strict=True))
        rows.append([subject.name, *seconds, answered[subject], filled[subject]])
    header = ["Floor", "`index`", "`callers`", "Until answered", "Until filled"]
    print_table(["CPU s", *header, "Answered, in floors", "Filled, in floors"], rows)
    return answered, filled


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--matching", default="", help="a part of the repository's name")
    options = parser.parse_args()
    print(describe_machine())
    compare(options.repos, options.runs, [s for s in SUBJECTS if options.matching in s.name])
