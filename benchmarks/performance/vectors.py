"""What all of pytest's vectors cost in CPU time, beside another install of gitmem."""

import json
from pathlib import Path
from statistics import median

from benchmarks.harness import GITMEM, arguments, describe_machine, print_table
from benchmarks.performance.subjects import PYTEST, checked_out


def embed_all(options, gitmem):
    """The number of texts and the CPU seconds, once all else is indexed."""
    command = [*gitmem, "index", "--embed", "--json"]
    with checked_out(options.repos, PYTEST) as scratch:
        scratch.run(command)
        cost = scratch.run(command, GITMEM_EMBEDDER=str(options.model.absolute()))
    return json.loads(cost.output)["embedded"], cost.cpu


def main():
    parser = arguments(__doc__)
    parser.add_argument("--against", required=True, help="the Python of the other install")
    parser.add_argument("--model", type=Path, required=True, help="an embedding model's folder")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    installs = {"The other": [options.against, *GITMEM[1:]], "This": GITMEM}
    turns = [
        {name: embed_all(options, gitmem) for name, gitmem in installs.items()}
        for _ in range(options.runs)
    ]
    cpu = {name: median(turn[name][1] for turn in turns) for name in installs}
    rows = [[name, turns[0][name][0], cpu[name], cpu[name] / cpu["The other"]] for name in installs]
    print(describe_machine())
    print_table(["Install", "Texts", "CPU s", "Over the other"], rows)


if __name__ == "__main__":
    main()
