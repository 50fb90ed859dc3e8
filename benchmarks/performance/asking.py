"""Warm MCP calls beside ripgrep, and what vectors cost to make and to use."""

import json
import random
from collections import Counter, defaultdict
from statistics import median, quantiles

from benchmarks.harness import GITMEM, print_table
from benchmarks.mcp_speed import connected
from benchmarks.performance.indexing import searches
from benchmarks.performance.subjects import PYTEST, SYMPY, checked_out, commit_edit, typical
from benchmarks.performance.tools import OURS

_NOTES = 20
_ROUNDS = 8
_SAMPLED = 25
_WARM_UP = "sqrtdenest"
_FUNCTIONS = ("trigsimp_groebner", "heurisch", "_mexpand", "factorint", "Expr.series")


def remember_some(scratch, subject):
    for number in range(_NOTES):
        text = f"Note {number}, on {subject.queries[number % len(subject.queries)]}."
        scratch.run([*GITMEM, "remember", text, "--about", subject.function])


def _sampled_calls(scratch):
    """Ask for the callers of random functions, and search for the subjects of random commits."""
    lines = scratch.git("grep", "-h", "-o", "-E", r"^\s*def \w+", "--", "*.py").splitlines()
    counts = Counter(line.split()[1] for line in lines)
    outer = {line.split()[1] for line in lines if line.startswith("def")}
    names = [name for name in outer if counts[name] == 1 and not name.startswith("test")]
    subjects = scratch.git("log", "--no-merges", "--format=%s", "-5000").splitlines()
    sample = random.Random(0).sample
    calls = [("callers", {"target": name}) for name in sample(sorted(names), _SAMPLED)]
    return calls + [("search", {"query": subject}) for subject in sample(subjects, _SAMPLED)]


def warm_calls(scratch):
    """The 95th percentile of calls, over the medians of `git status` and one `rg`.

    Returns that for repeated questions, and for those not asked before. `why` is not among the
    latter, since tracing a history for the first time has a target of its own.
    """
    remember_some(scratch, SYMPY)
    calls = [("search", {"query": query}) for query in SYMPY.queries]
    calls += [(tool, {"target": name}) for tool in ("why", "callers") for name in _FUNCTIONS]
    times, greps, statuses = defaultdict(list), [], []
    scratch.run([*GITMEM, "graph", "hubs"])  # or the call graph would still be filling in
    for name in _FUNCTIONS:
        scratch.run([*GITMEM, "why", name])
    with connected(scratch) as client:
        client.call("search", query=_WARM_UP)  # the worker loads its code
        client.call("callers", target=_WARM_UP)
        for tool, given in [*_sampled_calls(scratch), *calls]:
            seconds, _ = client.call(tool, **given)
            if tool != "why":
                times[f"{tool}, not asked before"].append(seconds)
                times["both, not asked before"].append(seconds)
        for _ in range(_ROUNDS):
            for tool, given in calls:
                seconds, _ = client.call(tool, **given)
                times[tool].append(seconds)
                times["all three"].append(seconds)
            greps += [scratch.run(["rg", "-n", name, "."]).wall for name in _FUNCTIONS]
            statuses += [scratch.run(["git", "status"]).wall for _ in _FUNCTIONS]
    times["rg"] = greps
    times["git status"] = statuses
    tails = {name: quantiles(own, n=20)[-1] for name, own in times.items()}
    rows = [[name, 1000 * median(own), 1000 * tails[name]] for name, own in sorted(times.items())]
    print_table(["Warm call", "Median, ms", "95th percentile"], rows)
    floor = median(greps) + median(statuses)
    return tails["all three"] / floor, tails["both, not asked before"] / floor


def with_vectors(options, semble):
    """On pytest: the cost of a cold index with and without them, and of each kind of search."""
    model, embed = {"GITMEM_EMBEDDER": str(options.model.absolute())}, [*OURS.build, "--embed"]
    with checked_out(options.repos, PYTEST) as scratch:
        costs = {"cold index": scratch.run(OURS.build)}
        costs["then all vectors"] = scratch.run(embed, **model)
        scratch.git("switch", "--quiet", "-c", "side")
        commit_edit(scratch, PYTEST.edited)
        costs["an update, with its vectors"] = scratch.run(embed, **model)
        embedded_again = 0
        for branch in ("benchmark", "side"):
            scratch.git("switch", "--quiet", branch)
            embedded_again += json.loads(scratch.run([*embed, "--json"], **model).output)[
                "embedded"
            ]
        mode = scratch.run([*OURS.search, PYTEST.queries[0], "--json"], **model).output
        assert json.loads(mode)["mode"] == "hybrid"
        ways = {"keywords": (OURS, {}), "hybrid": (OURS, model)}
        if semble:
            scratch.run(semble.build, **semble.variables)
            ways["semble"] = semble, {}
        for suffix in ("", f", {_NOTES} memories"):
            if suffix:
                remember_some(scratch, PYTEST)
                scratch.run(embed, **model)
                ways.pop("semble", None)
            rounds = [
                {
                    name: searches(scratch, tool, PYTEST, **more)
                    for name, (tool, more) in ways.items()
                }
                for _ in range(options.runs)
            ]
            costs |= {f"search: {n}{suffix}": typical(r[n] for r in rounds) for n in ways}
    print_table([PYTEST.name, "Wall s", "CPU s"], [[n, *cost[:2]] for n, cost in costs.items()])
    return costs, embedded_again
