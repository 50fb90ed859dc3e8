"""gitmem beside its peers and plain git, in one run, against each target. Linux only.

Every tool gets a scratch HOME and an empty environment, and has no network.
"""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import arguments, describe_machine, print_table
from benchmarks.performance import asking, chart, cold_start, indexing, scale, why
from benchmarks.performance.subjects import PYTEST, RAILS, SYMPY, checked_out
from benchmarks.performance.tools import OURS, SLOW_PEERS, installed

_ISOLATED = "GITMEM_BENCHMARK_IS_OFFLINE"


class Result(NamedTuple):
    name: str
    figure: float
    # The most that it may be.
    target: float


def measure_indexes(options, peers):
    quick = {name: tool for name, tool in peers.items() if name not in SLOW_PEERS}
    _, small = indexing.compare(options, PYTEST, {"gitmem": OURS, **peers}, once=SLOW_PEERS)
    floor, large = indexing.compare(
        options, SYMPY, {"gitmem": OURS, **quick}, once=["code-review-graph"]
    )
    ours = large["gitmem"]
    if "semble" in peers:
        yield Result("Cold CPU, sympy, over semble", ours.cold.cpu / large["semble"].cold.cpu, 1)
        cold = small["gitmem"].cold.cpu / small["semble"].cold.cpu
        yield Result("Cold CPU, pytest, over semble", cold, 0.6)
    yield Result("Update CPU, sympy, over the floor", ours.update.cpu / floor.cpu, 0.1)
    yield Result("Update CPU, sympy over pytest", ours.update.cpu / small["gitmem"].update.cpu, 1.5)
    yield Result("Peak memory, sympy, MB", ours.cold.megabytes, 631 / 2)
    yield Result("Cache, sympy, MB", ours.stored, 150)


def measure_start(options, _):
    answered, filled = cold_start.compare(options.repos, options.runs)
    for label, ratios, target in (("First answers", answered, 3), ("Graph filled", filled, 4.5)):
        yield Result(f"{label}, CPU, sympy, over the floor", ratios[SYMPY], target)
        for subject in cold_start.SUBJECTS[1:]:
            yield Result(
                f"The same, {subject.name} over sympy", ratios[subject] / ratios[SYMPY], 1.5
            )


def measure_daily(options, _):
    with checked_out(options.repos, SYMPY) as scratch:
        scratch.run(OURS.build)
        yield Result(
            "Cache after 50 branches, over before", indexing.short_lived_branches(scratch), 1.1
        )
        yield Result("Files parsed on switching back", indexing.switches(scratch), 0)
        yield Result("git commit, hooks over none", indexing.commits_with_hooks(scratch), 1.25)
        warm, fresh = asking.warm_calls(scratch)
        yield Result("Warm MCP call, 95th percentile, over git status and rg", warm, 2)
        yield Result("The same, for a question not asked before", fresh, 2)


def measure_why(options, _):
    sympy, _ = why.compare(options.repos, SYMPY, options.runs)
    rails, review = why.compare(options.repos, RAILS, options.runs)
    sample = sympy["sample"]
    yield Result("First why for a function, over git log -L", sample.first, 1)
    yield Result("The same on rails", rails["sample"].first, 1)
    yield Result("First why for a line, over git log -L", sympy["lines"].first, 1.5)
    yield Result("Later why, over git log -L", max(sample.again, sample.after_commit), 0.5)
    yield Result("One-file why --diff on rails, over a first why", review, 1.5)


def measure_vectors(options, peers):
    costs, embedded_again = asking.with_vectors(options, peers.get("semble"))
    for mode, target in (("keywords", 0.3), ("hybrid", 0.6)) if "semble" in peers else ():
        share = costs[f"search: {mode}"].wall / costs["search: semble"].wall
        yield Result(f"One search, {mode}, over semble", share, target)
    share = 1 + costs["then all vectors"].cpu / costs["cold index"].cpu
    yield Result("Vectors complete, CPU, over the cold index", share, 10)
    yield Result("Texts embedded on switching back", embedded_again, 0)


def measure_scale(options, _):
    scale.growth(options)
    return ()


PARTS = {
    name.removeprefix("measure_"): part
    for name, part in list(globals().items())
    if name.startswith("measure_")
}


def leave_the_network():
    if not os.environ.get(_ISOLATED):
        command = ["unshare", "--map-root-user", "--net", sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, os.environ | {_ISOLATED: "1"})


def main():
    parser = arguments(__doc__)
    parser.add_argument(
        "--peers", type=Path, required=True, help="an environment for each, by name"
    )
    parser.add_argument("--semble-model", type=Path, required=True, help="a model2vec folder")
    parser.add_argument("--model", type=Path, required=True, help="an embedding model's folder")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="keep the generated repository here")
    parser.add_argument("--chart", type=Path, help="write the chart to this SVG file")
    options = parser.parse_args()
    leave_the_network()
    sys.stdout.reconfigure(line_buffering=True)
    print(f"{describe_machine()}; medians of {options.runs} runs\n")
    peers = installed(options)
    results = [each for name in options.only for each in PARTS[name](options, peers)]
    rows = [[*each, "met" if each.figure <= each.target else "**missed**"] for each in results]
    print_table(["Measure", "Figure", "Target", ""], rows)
    if options.chart:
        options.chart.write_text(chart.draw(results))


if __name__ == "__main__":
    main()
