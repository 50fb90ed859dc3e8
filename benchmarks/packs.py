"""What a pack costs to build, and what it saves a fresh clone.

Every step runs in a fresh clone with a scratch HOME. The pack is of the commit before HEAD on the
main line, and the later pack is of HEAD. The full build runs once, and the rest in turns.
"""

import json
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.harness import GITMEM, Cost, arguments, describe_machine, print_table, scratch_clone

SEARCH = [*GITMEM, "search", "--json", "how is a failure reported to the caller"]
STEPS = [
    ("Cold index, keywords only", "cold", None, ""),
    ("pack load", "load", "cold", "33%"),
    ("pack load, then index", "ready", "cold", ""),
    ("pack build", "build", None, ""),
    ("pack build, one commit later", "later", "build", "10%"),
    ("pack load, then a hybrid search", "answer", "build", "5%"),
]


def combined(how, costs):
    return Cost(how(c.wall for c in costs), how(c.cpu for c in costs), 0, costs[-1].output)


class Steps:
    def __init__(self, options, folder):
        self.options, self.folder, self.pack = options, folder, folder / "first.pack"
        self.model = {"GITMEM_EMBEDDER": str(options.model.absolute())} if options.model else {}
        self.build = [*GITMEM, "pack", "build", "--json", *["--lineage"] * options.lineage]
        self.load = [*GITMEM, "pack", "load", self.pack]

    def fresh(self, commit="HEAD~1"):
        return scratch_clone(self.options.repos, self.options.repo, commit)

    def full_build(self):
        record = self.folder / "build.json"
        if not record.exists():
            with self.fresh() as clone:
                record.write_text(
                    json.dumps(clone.run([*self.build, "-o", self.pack], **self.model))
                )
        return Cost(*json.loads(record.read_text()))

    def one_turn(self):
        costs = {}
        with self.fresh() as clone:
            costs["cold"] = clone.run([*GITMEM, "index"])
        with self.fresh("HEAD") as clone:
            options = ["-o", self.folder / "later.pack", "--base", self.pack]
            costs["later"] = clone.run([*self.build, *options], **self.model)
        with self.fresh() as clone:
            costs["load"] = clone.run(self.load, **self.model)
            costs["ready"] = combined(sum, [costs["load"], clone.run([*GITMEM, "index", "--json"])])
        if self.model:
            costs["answer"] = self.first_answer()
        return costs

    def first_answer(self):
        with self.fresh() as clone:
            costs = [clone.run(command, **self.model) for command in (self.load, SEARCH)]
            rest = json.loads(
                clone.run([*GITMEM, "index", "--embed", "--json"], **self.model).output
            )
            first, settled, plain = (
                [result["id"] for result in json.loads(cost.output)["results"]]
                for cost in (costs[-1], clone.run(SEARCH, **self.model), clone.run(SEARCH))
            )
        if rest["embedded"] or first != settled or first == plain:
            raise SystemExit("the first answer is not the one that all the vectors give")
        return combined(sum, costs)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--repo", default="sympy/sympy", help="as OWNER/NAME")
    parser.add_argument("--lineage", action="store_true", help="pack every symbol's lineage too")
    parser.add_argument("--turns", type=int, default=3, help="the median of these is reported")
    parser.add_argument("--keep", type=Path, help="keep the full build here, or reuse the one here")
    vectors = parser.add_mutually_exclusive_group(required=True)
    vectors.add_argument("--model", type=Path, help="the folder of a local embedding model")
    vectors.add_argument("--no-vectors", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        steps = Steps(options, folder)
        costs = {"build": steps.full_build()}
        turns = [steps.one_turn() for _ in range(options.turns)]
    costs |= {step: combined(median, [turn[step] for turn in turns]) for step in turns[0]}
    pack, later = (json.loads(costs[step].output) for step in ("build", "later"))
    print(f"{describe_machine()}; {options.repo} at {pack['commit'][:8]}")
    for label, report in (("full", pack), ("later", later)):
        work = {name: report[name] for name in ("parsed", "commits", "traced", "embedded")}
        print(f"The {label} build did: {json.dumps(work)}")
    print(f"After the load, index did: {costs['ready'].output.strip()}\n")
    rows = []
    for label, step, against, aim in STEPS:
        if cost := costs.get(step):
            whole = costs.get(against)
            shares = f"{cost.wall / whole.wall:.1%}, {cost.cpu / whole.cpu:.1%}" if whole else ""
            rows.append([label, cost.wall, cost.cpu, against or "", shares, aim])
    print_table(["Step", "Wall s", "CPU s", "Against", "Share of wall, CPU", "Aim"], rows)
    sizes = [[part["name"], f"{part['rows']:,}", part["bytes"] / 1e6] for part in pack["parts"]]
    print_table(["Part", "Rows", "MB"], [*sizes, ["all", "", pack["bytes"] / 1e6]])


if __name__ == "__main__":
    main()
