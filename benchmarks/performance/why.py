"""Time `why` on sympy's long-lived functions, beside `git log -L`.

Long-lived means that the function stood under the same name in the same file ten years before.
Two sets are drawn by rule: a seeded sample of all such functions, and the worst cases, the longest
such function in each of the most-changed files. A third set is the middle line of each sampled one.
"""

import random
import shutil
from collections import Counter
from statistics import median

from benchmarks.harness import GITMEM, print_table, scratch_clone
from callgraph.parser import Parser
from gitmem.index.roles import is_secondary

COMMIT = "e950d313"
TEN_YEARS_BEFORE = "2016-08-22"
MIN_LINES = 10


def long_lived(scratch):
    """(path, symbol) for each, in the order of their files from most to least changed."""
    then = scratch.git(
        "rev-list", "-1", "--first-parent", f"--before={TEN_YEARS_BEFORE}", "HEAD"
    ).strip()
    paths = [
        set(scratch.git("ls-tree", "-r", "--name-only", c, "sympy").split()) for c in (then, "HEAD")
    ]
    changes = Counter(scratch.git("log", "--no-renames", "--format=", "--name-only").split())
    kept = [path for path in paths[0] & paths[1] if path.endswith(".py") and not is_secondary(path)]
    with Parser() as parser:
        for path in sorted(kept, key=lambda path: (-changes[path], path)):
            old, new = (
                parser.outline("python", scratch.git("show", f"{commit}:{path}").encode()).symbols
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
    """A target, with its path and its lines for git."""
    return f"{path}:{symbol.qualified}", path, symbol.start_line, symbol.end_line


def as_line(path, symbol):
    line = (symbol.start_line + symbol.end_line) // 2
    return f"{path}:{line}", path, line, line


def measure(scratch, target, path, first_line, last_line, runs):
    """Median wall seconds: git, then `why` with no cache, again, and after an unrelated commit."""
    why = [*GITMEM, "why", target]
    timings = []
    for _ in range(runs):
        scratch.git("reset", "--quiet", "--soft", COMMIT)
        shutil.rmtree(scratch.path / ".git/gitmem", ignore_errors=True)
        plain = scratch.log_l(path, first_line, last_line).wall
        first, again = scratch.run(why).wall, scratch.run(why).wall
        scratch.git("commit", "--quiet", "--allow-empty", "-m", "Unrelated")
        timings.append((plain, first, again, scratch.run(why).wall))
    return [median(column) for column in zip(*timings, strict=True)]


def compare(repos, sample=20, worst=8, runs=3):
    """For each set: git's mean seconds, and our total over git's at first, again and later."""
    summary = {}
    with scratch_clone(repos, "sympy/sympy", COMMIT) as scratch:
        functions = list(long_lived(scratch))
        # Until git has seen the files grow older than its index, each status hashes them all.
        scratch.git("status")
        files = list(dict.fromkeys(path for path, _ in functions))[:worst]
        sampled = random.Random(0).sample(functions, sample)
        longest = [
            max((f for f in functions if f[0] == path), key=lambda f: length(f[1]))
            for path in files
        ]
        sets = {
            "sample": [as_function(*function) for function in sampled],
            "lines": [as_line(*function) for function in sampled],
            "worst cases": [as_function(*function) for function in longest],
        }
        for label, chosen in sets.items():
            times = [measure(scratch, *case, runs) for case in chosen]
            plain, *ours = (sum(column) for column in zip(*times, strict=True))
            summary[label] = [plain / len(chosen), *(total / plain for total in ours)]
    header = ["why, over git log -L", "git log -L, mean s", "First", "Again", "After a commit"]
    print_table(header, [[label, *figures] for label, figures in summary.items()])
    return summary
