"""A cold index of pytest and a one-file update, beside semble and code-review-graph.

Each peer is the path of its program in an environment of its own. Every tool runs with a scratch
HOME, an empty environment and, through `unshare`, no network. Linux only.
"""

from pathlib import Path
from statistics import median

from benchmarks.harness import GITMEM, arguments, describe_machine, print_table, scratch_clone

COMMIT = "df87db7b"
EDITED = "src/_pytest/fixtures.py"
OFFLINE = ["unshare", "--map-root-user", "--net"]


def measure(repos, build, update, variables):
    with scratch_clone(repos, "pytest-dev/pytest", COMMIT) as scratch:
        cold = scratch.run([*OFFLINE, *build], watch_memory=True, **variables)
        with open(scratch.path / EDITED, "a") as file:
            file.write("\n\ndef added_by_the_benchmark():\n    return 1\n")
        scratch.git("commit", "--quiet", "--all", "-m", "Add one function")
        warm = scratch.run([*OFFLINE, *update], **variables)
    return cold.wall, cold.cpu, cold.megabytes, warm.wall, warm.cpu


def main():
    parser = arguments(__doc__)
    parser.add_argument("--semble", type=Path, required=True)
    parser.add_argument("--semble-model", type=Path, required=True, help="a model2vec folder")
    parser.add_argument("--code-review-graph", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    # semble has no index command: its first search builds the index, and later ones update it.
    search = [options.semble.absolute(), "search", "fixture teardown", "."]
    graph = options.code_review_graph.absolute()
    tools = {
        "gitmem": ([*GITMEM, "index"], [*GITMEM, "index"], {}),
        "semble": (search, search, {"SEMBLE_MODEL_NAME": str(options.semble_model.absolute())}),
        "code-review-graph": ([graph, "build"], [graph, "update"], {}),
    }
    # Taking turns spreads any drift in the machine's speed over all three.
    rounds = [
        {name: measure(options.repos, *tool) for name, tool in tools.items()}
        for _ in range(options.runs)
    ]
    medians = {
        name: [median(c) for c in zip(*(r[name] for r in rounds), strict=True)] for name in tools
    }
    print(f"{describe_machine()}; medians of {options.runs}\n")
    header = ["Tool", "Cold, wall s", "Cold, CPU s", "Peak MB", "Update, wall s", "Update, CPU s"]
    print_table(header, [[name, *figures] for name, figures in medians.items()])
    ours = medians["gitmem"]
    print(f"Cold CPU over semble's: {ours[1] / medians['semble'][1]:.2f}")
    print(f"Update CPU over code-review-graph's: {ours[4] / medians['code-review-graph'][4]:.2f}")


if __name__ == "__main__":
    main()
