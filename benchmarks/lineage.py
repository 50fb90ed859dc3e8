"""Score symbol histories against an answer key, beside `git log -L`.

A key is JSON Lines: language, repo, commit, path, line, end_line, commits [{sha}], introduced_all.
"""

import json
from itertools import groupby
from pathlib import Path

from benchmarks.harness import arguments, logged_commits, print_table, scratch_clone


def answers(scratch, row):
    """Each tool's commits, newest first."""
    history = scratch.why(f"{row['path']}:{row['line']}", "--at", row["commit"])["history"]
    # The Java key counts comment-only and format-only changes; the Python key counts neither.
    counted = [c for c in history if row["language"] == "java" or not c["cosmetic"]]
    plain = scratch.log_l(row["path"], row["line"], row["end_line"], row["commit"])
    return {"gitmem": [change["commit"] for change in counted], "git log -L": logged_commits(plain)}


def score(pairs):
    """Micro-averaged precision, recall and F1, and how many origins are right."""
    right = sum(len({c["sha"] for c in row["commits"]} & set(found)) for row, found in pairs)
    precision = right / sum(len(found) for _, found in pairs)
    recall = right / sum(len(row["commits"]) for row, _ in pairs)
    origins = sum(found[-1:] != [] and found[-1] in row["introduced_all"] for row, found in pairs)
    figures = (precision, recall, 2 * precision * recall / (precision + recall))
    return [*(f"{figure:.3f}" for figure in figures), f"{origins} of {len(pairs)}"]


def main():
    parser = arguments(__doc__)
    parser.add_argument("keys", type=Path, nargs="+")
    parser.add_argument(
        "--misses", action="store_true", help="list the rows that gitmem gets wrong"
    )
    options = parser.parse_args()
    table = []
    for key in options.keys:
        rows = sorted(map(json.loads, key.read_text().splitlines()), key=lambda row: row["repo"])
        results = {"gitmem": [], "git log -L": []}
        for name, group in groupby(rows, key=lambda row: row["repo"]):
            with scratch_clone(options.repos, name) as scratch:
                for row in group:
                    for tool, found in answers(scratch, row).items():
                        results[tool].append((row, found))
        for row, found in results["gitmem"] if options.misses else ():
            wanted = {commit["sha"] for commit in row["commits"]}
            if wanted != set(found):
                print(
                    row["id"], "extra", len(set(found) - wanted), "missed", len(wanted - set(found))
                )
        table += [[key.stem, tool, *score(pairs)] for tool, pairs in results.items()]
    print_table(["Key", "Tool", "Precision", "Recall", "F1", "Origin right"], table)


if __name__ == "__main__":
    main()
