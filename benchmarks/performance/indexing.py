"""Cold indexes, updates and single searches, for every tool; then gitmem's branches and hooks."""

import json
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import GITMEM, Cost, print_table
from benchmarks.performance.subjects import (
    SYMPY,
    checked_out,
    commit_edit,
    edit,
    megabytes_in,
    typical,
)
from benchmarks.performance.tools import OURS
from tests.support import processes_in, wait_until

FLOOR = [sys.executable, "-P", str(Path(__file__).with_name("floor.py"))]
_COMMITS_TIMED = 25
_BRANCHES = 50


class Figures(NamedTuple):
    cold: Cost
    stored: float
    update: Cost
    search: Cost


def figures_of(scratch, tool, subject, repeats):
    before = megabytes_in(scratch.path.parent)
    cold = scratch.run(tool.build, watch_memory=True, **tool.variables)
    stored = megabytes_in(scratch.path.parent) - before
    updates = []
    for _ in range(repeats):
        commit_edit(scratch, subject.edited)
        updates.append(scratch.run(tool.update, **tool.variables))
    return Figures(cold, stored, typical(updates), searches(scratch, tool, subject))


def searches(scratch, tool, subject, **variables):
    asked = (scratch.run([*tool.search, q], **tool.variables, **variables) for q in subject.queries)
    return typical(asked)


def compare(options, subject, tools, once):
    """The floor, and each tool's figures. Taking turns spreads any drift in the machine's speed."""
    floors, rounds = [], {name: [] for name in tools}
    for number in range(options.runs):
        for name, tool in tools.items():
            if number == 0 or name not in once:
                with checked_out(options.repos, subject) as scratch:
                    floors += [scratch.run(FLOOR)] if tool is OURS else []
                    repeats = 1 if name in once else 5
                    rounds[name].append(figures_of(scratch, tool, subject, repeats))
    found = {}
    for name, own in rounds.items():
        cold, stored, update, search = zip(*own, strict=True)
        found[name] = Figures(typical(cold), median(stored), typical(update), typical(search))
    floor = typical(floors)
    header = ["Cold, wall s", "CPU s", "Peak MB", "Stored MB", "Update, CPU s", "Search, wall s"]
    rows = [
        [name, *f.cold[:2], round(f.cold.megabytes), round(f.stored), f.update.cpu, f.search.wall]
        for name, f in found.items()
    ]
    print_table([subject.name, *header], [["the floor", *floor[:2], "", "", "", ""], *rows])
    return floor, found


def switches(scratch):
    """Back and forth between two branches that were both indexed."""
    sources = [p for p in scratch.git("ls-files", "sympy/*.py").split() if "/tests/" not in p]
    rows = []
    for count in (1, 10, 100):
        scratch.git("switch", "--quiet", "-c", f"differs-in-{count}")
        commit_edit(scratch, *sources[len(sources) // (2 * count) :: len(sources) // count][:count])
        costs = []
        for branch in [f"differs-in-{count}", "benchmark"] * 3:
            scratch.git("switch", "--quiet", branch)
            costs.append(scratch.run([*OURS.update, "--json"]))
        parsed = sum(json.loads(cost.output)["parsed"] for cost in costs[1:])
        rows.append([count, parsed, typical(costs[1:]).cpu])
    print_table(["Files that differ", "Parsed again", "CPU s"], rows)
    return sum(parsed for _, parsed, _ in rows)


def short_lived_branches(scratch):
    """The cache's size before and after, and at its largest."""
    sources = scratch.git("ls-files", "sympy/*.py").split()
    sizes = [megabytes_in(scratch.path / ".git/gitmem")]
    for path in sources[:: len(sources) // _BRANCHES][:_BRANCHES]:
        scratch.git("switch", "--quiet", "-c", "short-lived")
        commit_edit(scratch, path)
        scratch.run(OURS.update)
        scratch.git("switch", "--quiet", "benchmark")
        scratch.git("branch", "--quiet", "-D", "short-lived")
        scratch.run(OURS.update)
        sizes.append(megabytes_in(scratch.path / ".git/gitmem"))
    rows = [[sizes[0], max(sizes), sizes[-1]]]
    print_table([f"Cache before {_BRANCHES} branches, MB", "At most", "After"], rows)
    return sizes[-1] / sizes[0]


def commits_with_hooks(scratch):
    """Median wall seconds with no hook, one that does nothing, and gitmem's."""
    scratch.run([*GITMEM, "init"])
    folders = {"no hook": scratch.home / "none", "an empty hook": scratch.home / "empty"}
    for folder in folders.values():
        folder.mkdir()
    (folders["an empty hook"] / "post-commit").write_text("#!/bin/sh\n")
    (folders["an empty hook"] / "post-commit").chmod(0o755)
    folders["gitmem's hooks"] = scratch.path / ".git/hooks"
    times = {name: [] for name in folders}
    for _ in range(_COMMITS_TIMED):
        for name, folder in folders.items():
            edit(scratch, SYMPY.edited)
            command = ["git", "-c", f"core.hooksPath={folder}", "commit", "-qam", "Add a function"]
            times[name].append(scratch.run(command).wall)
            wait_until(lambda: not processes_in(scratch.path))
    status = json.loads(scratch.run([*GITMEM, "status", "--json"]).output)
    assert status["state"] == "current", "the hooks did not index the last commit"
    medians = {name: median(own) for name, own in times.items()}
    print_table(["git commit with", "Wall ms"], [[n, 1000 * t] for n, t in medians.items()])
    return medians["gitmem's hooks"] / medians["no hook"]
