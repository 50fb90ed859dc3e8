"""Time `why` on long-lived functions, beside `git log -L`.

Long-lived means that the function stood under the same name in the same file ten years before.
Two sets are drawn by rule: a seeded sample of all such functions, and the worst cases, the longest
such function in each of the most-changed files. A third set is the middle line of each sampled one.

It needs no peers, so it also runs alone: python -m benchmarks.performance.why --repos DIR
"""

import random
import shutil
import subprocess
import time
from collections import Counter
from statistics import median
from typing import NamedTuple

from benchmarks.harness import GITMEM, arguments, describe_machine, print_table
from benchmarks.performance.subjects import RAILS, SYMPY, checked_out
from callgraph.languages import language_of
from callgraph.parser import Parser
from gitmem.index.roles import is_secondary

SUBJECTS = (SYMPY, RAILS)
TEN_YEARS_BEFORE = "2016-08-22"
MIN_LINES = 10


class Case(NamedTuple):
    target: str
    # What git is asked.
    path: str
    first_line: int
    last_line: int


class Times(NamedTuple):
    """Wall seconds, or their ratios to git's."""

    git: float
    # With no cache at all: until the history is shown, and until the command ends.
    shown: float
    first: float
    again: float
    after_commit: float
    # The first for this target, in a clone that has an index and has answered for others.
    indexed: float = 0.0


def long_lived(scratch, language):
    """(path, symbol) for each, in the order of their files from most to least changed."""
    then = scratch.git(
        "rev-list", "-1", "--first-parent", f"--before={TEN_YEARS_BEFORE}", "HEAD"
    ).strip()
    old, new = (set(scratch.git("ls-tree", "-r", "--name-only", c).split()) for c in (then, "HEAD"))
    changes = Counter(scratch.git("log", "--no-renames", "--format=", "--name-only").split())
    kept = [path for path in old & new if language_of(path) == language and not is_secondary(path)]
    with Parser() as parser:
        for path in sorted(kept, key=lambda path: (-changes[path], path)):
            old, new = (
                parser.outline(language, scratch.git("show", f"{commit}:{path}").encode()).symbols
                for commit in (then, "HEAD")
            )
            old_names, counts = {s.qualified for s in old}, Counter(s.qualified for s in new)
            for symbol in new:
                is_function = symbol.kind in ("function", "method") and length(symbol) >= MIN_LINES
                if is_function and symbol.qualified in old_names and counts[symbol.qualified] == 1:
                    yield path, symbol


def length(symbol):
    return symbol.end_line - symbol.start_line + 1


def as_function(path, symbol):
    return Case(f"{path}:{symbol.qualified}", path, symbol.start_line, symbol.end_line)


def as_line(path, symbol):
    line = (symbol.start_line + symbol.end_line) // 2
    return Case(f"{path}:{line}", path, line, line)


def choose_cases(scratch, subject, sample, worst):
    functions = list(long_lived(scratch, language_of(subject.edited)))
    files = list(dict.fromkeys(path for path, _ in functions))[:worst]
    sampled = random.Random(0).sample(functions, sample)
    longest = [
        max((f for f in functions if f[0] == path), key=lambda f: length(f[1])) for path in files
    ]
    return {
        "sample": [as_function(*function) for function in sampled],
        "lines": [as_line(*function) for function in sampled],
        "worst cases": [as_function(*function) for function in longest],
    }


def forget(scratch):
    shutil.rmtree(scratch.path / ".git/gitmem", ignore_errors=True)


def time_output(scratch, command):
    """Seconds until a command prints something, and until it ends."""
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=scratch.path,
        env=scratch.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        process.stdout.read(1)
        shown = time.perf_counter() - started
        process.stdout.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return shown, time.perf_counter() - started


def without_index(scratch, case):
    why = [*GITMEM, "why", case.target]
    forget(scratch)
    git = scratch.log_l(case.path, case.first_line, case.last_line).wall
    shown, first = time_output(scratch, why)
    again = scratch.run(why).wall
    scratch.git("commit", "--quiet", "--allow-empty", "-m", "Unrelated")
    after_commit = scratch.run(why).wall
    scratch.git("reset", "--quiet", "--soft", "HEAD~")
    return Times(git, shown, first, again, after_commit)


def with_index(scratch, cases):
    """Total wall time over git's. The cases share a cache, so the first pays for all of history."""
    forget(scratch)
    scratch.run([*GITMEM, "index", "--full"])
    ours = git = 0
    for case in cases:
        git += scratch.log_l(case.path, case.first_line, case.last_line).wall
        ours += scratch.run([*GITMEM, "why", case.target]).wall
    return ours / git


def review_over_why(scratch, functions):
    """Total wall time of `why --diff` with a function's middle line deleted, over its `why`."""
    review = why = 0
    for case in functions:
        forget(scratch)
        why += scratch.run([*GITMEM, "why", case.target]).wall
        file = scratch.path / case.path
        lines = file.read_bytes().splitlines(keepends=True)
        del lines[(case.first_line + case.last_line) // 2 - 1]
        file.write_bytes(b"".join(lines))
        forget(scratch)
        review += scratch.run([*GITMEM, "why", "--diff"]).wall
        scratch.git("checkout", "--", case.path)
    return review / why


def compare(repos, subject, runs, sample=20, worst=8):
    """Returns each set's `Times` over git's, and what a one-file review costs beside `why`."""
    summary = {}
    with checked_out(repos, subject) as scratch:
        sets = choose_cases(scratch, subject, sample, worst)
        for label, cases in sets.items():
            medians = []
            for case in cases:
                repeats = [without_index(scratch, case) for _ in range(runs)]
                medians.append(map(median, zip(*repeats, strict=True)))
            git, *ours = map(sum, zip(*medians, strict=True))
            times = Times(git / len(cases), *(total / git for total in ours))
            summary[label] = times._replace(indexed=with_index(scratch, cases))
        review = review_over_why(scratch, sets["sample"][:worst])
    header = ["git log -L, mean s", "History shown", "First", "Again", "After a commit", "Indexed"]
    print_table([subject.name, *header], [[label, *times] for label, times in summary.items()])
    print(f"A one-file `why --diff` takes {review:.2f} of a first `why`.\n")
    return summary, review


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--matching", default="", help="a part of the repository's name")
    options = parser.parse_args()
    print(describe_machine())
    for subject in SUBJECTS:
        if options.matching in subject.name:
            compare(options.repos, subject, options.runs)
