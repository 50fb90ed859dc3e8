"""Time `blame` on long files beside `git blame -w -M -C -C`, and compare it with `why`."""

import json
import random
import shutil
from statistics import median

from benchmarks.harness import GITMEM, arguments, describe_machine, print_table, scratch_clone
from benchmarks.performance.subjects import settle

FILES = [
    ("pallets/flask", "src/flask/app.py"),
    ("microsoft/playwright", "packages/playwright-core/src/server/frames.ts"),
    ("curl/curl", "lib/url.c"),
    ("sympy/sympy", "sympy/core/basic.py"),
    ("rails/rails", "activerecord/lib/active_record/relation/query_methods.rb"),
]


def forget(scratch):
    shutil.rmtree(scratch.path / ".git/gitmem", ignore_errors=True)


def measure(scratch, path, runs):
    """Median wall seconds: git, then `blame` with no cache, again, and after a commit."""
    blame = [*GITMEM, "blame", path]
    timings = []
    for _ in range(runs):
        forget(scratch)
        plain = scratch.run(["git", "blame", "-w", "-M", "-C", "-C", path]).wall
        first = scratch.run(blame).wall
        again = scratch.run(blame).wall
        scratch.git("commit", "--quiet", "--allow-empty", "-m", "Unrelated")
        timings.append((plain, first, again, scratch.run(blame).wall))
    return [median(column) for column in zip(*timings, strict=True)]


def count_agreeing(scratch, path, commits, sample):
    """Ask `why` for some of the lines, with none of the trails that `blame` left."""
    forget(scratch)
    agreeing = 0
    for number in sample:
        leading = scratch.why(f"{path}:{number}")["line"]["commits"][:1]
        if leading == [commits[number]]:
            agreeing += 1
        else:
            print(f"{path}:{number}: blame gives {commits[number]}, and why {leading}")
    return agreeing


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--lines", type=int, default=30, help="how many of each file to ask why")
    parser.add_argument("--only", default="", help="a part of a repository's name")
    options = parser.parse_args()
    rows = []
    for name, path in FILES:
        if options.only not in name:
            continue
        with scratch_clone(options.repos, name, "HEAD") as scratch:
            settle(scratch)
            plain, *ours = measure(scratch, path, options.runs)
            report = json.loads(scratch.run([*GITMEM, "blame", "--json", path]).output)
            commits = {
                number: run["commit"]
                for run in report["runs"]
                for number in range(run["start_line"], run["end_line"] + 1)
            }
            sample = random.Random(0).sample(list(commits), min(options.lines, len(commits)))
            agreeing = f"{count_agreeing(scratch, path, commits, sample)}/{len(sample)}"
            rows.append([name, len(commits), plain, *(each / plain for each in ours), agreeing])
    print(describe_machine())
    print_table(["Over git", "Lines", "git, s", "First", "Again", "After a commit", "Agree"], rows)


if __name__ == "__main__":
    main()
