"""What a pack costs to build, and what it saves a fresh clone.

Every step runs in a fresh clone with a scratch HOME. The pack is of the commit before HEAD on the
main line, and the later pack is of HEAD.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.harness import GITMEM, Cost, arguments, describe_machine, print_table, scratch_clone

QUERY = "how is a failure reported to the caller"


def together(*costs):
    return Cost(sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs), 0, "")


def measure(options, folder):
    first, later = Path(folder, "first.pack"), Path(folder, "later.pack")
    model = {} if options.no_vectors else {"GITMEM_EMBEDDER": str(options.model.absolute())}
    build = [*GITMEM, "pack", "build", "--json", *["--lineage"] * options.lineage]
    load, search = [*GITMEM, "pack", "load", first], [*GITMEM, "search", "--json", QUERY]
    costs = {}

    def fresh(commit="HEAD~1"):
        return scratch_clone(options.repos, options.repo, commit)

    with fresh() as clone:
        costs["cold"] = clone.run([*GITMEM, "index"])
    with fresh() as clone:
        costs["build"] = clone.run([*build, "-o", first], **model)
    with fresh("HEAD") as clone:
        costs["later"] = clone.run([*build, "-o", later, "--base", first], **model)
    with fresh() as clone:
        costs["load"] = clone.run(load, **model)
        index = clone.run([*GITMEM, "index", "--json"])
        costs["ready"] = together(costs["load"], index)
        print(f"After the load, index did: {index.output.strip()}")
    if model:
        with fresh() as clone:
            loading, answer = clone.run(load, **model), clone.run(search, **model)
            costs["answer"] = together(loading, answer)
            if answer.output == clone.run(search).output:
                raise SystemExit("the first answer equals the one from keywords alone")
            rest = json.loads(clone.run([*GITMEM, "index", "--embed", "--json"], **model).output)
            print(f"Texts that the pack had no vector for: {rest['embedded']}")
    return costs


def main():
    parser = arguments(__doc__)
    parser.add_argument("--repo", default="sympy/sympy", help="as OWNER/NAME")
    parser.add_argument("--lineage", action="store_true", help="pack every symbol's lineage too")
    vectors = parser.add_mutually_exclusive_group(required=True)
    vectors.add_argument("--model", type=Path, help="the folder of a local embedding model")
    vectors.add_argument("--no-vectors", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        costs = measure(options, folder)
    pack, later = (json.loads(costs[step].output) for step in ("build", "later"))
    print(f"{describe_machine()}; {options.repo} at {pack['commit'][:8]}")
    work = {name: later[name] for name in ("parsed", "commits", "traced", "embedded")}
    print(f"The later build did: {json.dumps(work)}\n")
    rows = []
    for label, step, against, aim in [
        ("Cold index, keywords only", "cold", None, ""),
        ("pack load", "load", "cold", "33%"),
        ("pack load, then index", "ready", "cold", "33%"),
        ("pack build", "build", None, ""),
        ("pack build, one commit later", "later", "build", "10%"),
        ("pack load, then a hybrid search", "answer", "build", "5%"),
    ]:
        if cost := costs.get(step):
            whole = costs.get(against)
            shares = f"{cost.wall / whole.wall:.1%}, {cost.cpu / whole.cpu:.1%}" if whole else ""
            rows.append([label, cost.wall, cost.cpu, against or "", shares, aim])
    print_table(["Step", "Wall s", "CPU s", "Against", "Share of wall, CPU", "Aim"], rows)
    sizes = [[part["name"], f"{part['rows']:,}", part["bytes"] / 1e6] for part in pack["parts"]]
    print_table(["Part", "Rows", "MB"], [*sizes, ["all", "", pack["bytes"] / 1e6]])


if __name__ == "__main__":
    main()
