"""The wiki of pytest beside its cold index: the first run, a second, `--check`, and one unindexed.

Each round takes a fresh clone. It exits 1 unless the first run is quicker than the index, and the
second leaves every page as it was.
"""

import json
import sys
from statistics import median

from benchmarks.harness import GITMEM, arguments, describe_machine, print_table, scratch_clone
from benchmarks.performance.subjects import PYTEST

STEPS = {
    # With --full, it waits for the call graph, which the wiki needs.
    "Cold index": ["index", "--full"],
    "Wiki, first run": ["wiki", "--json"],
    "Wiki, second run": ["wiki", "--json"],
    "Wiki, --check": ["wiki", "--check"],
}
UNINDEXED = "Wiki, in a clone with no index"


def measure(repos):
    with scratch_clone(repos, PYTEST.name, PYTEST.commit) as scratch:
        costs = {name: scratch.run([*GITMEM, *words]) for name, words in STEPS.items()}
    with scratch_clone(repos, PYTEST.name, PYTEST.commit) as scratch:
        return costs | {UNINDEXED: scratch.run([*GITMEM, "wiki"])}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    rounds = [measure(options.repos) for _ in range(options.runs)]
    wall = {name: median(each[name].wall for each in rounds) for name in rounds[0]}
    cpu = {name: median(each[name].cpu for each in rounds) for name in rounds[0]}
    pages = [json.loads(each["Wiki, second run"].output)["pages"] for each in rounds]
    rewritten = sum(page["state"] != "unchanged" for each in pages for page in each)
    ratios = [cost["Wiki, first run"] / cost["Cold index"] for cost in (wall, cpu)]
    print(f"{describe_machine()}; medians of {options.runs}\n")
    print_table(["Step", "Wall s", "CPU s"], [[name, wall[name], cpu[name]] for name in wall])
    print(f"{len(pages[0])} pages; rewritten by a second run: {rewritten}")
    print(f"First run over the cold index: {ratios[0]:.2f} wall, {ratios[1]:.2f} CPU")
    return int(max(ratios) >= 1 or rewritten > 0)


if __name__ == "__main__":
    sys.exit(main())
