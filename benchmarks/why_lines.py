"""Ask `why` about odd lines, beside `git blame -w -M -C`.

A key is JSON Lines. Each row has `repo`, `commit`, `path` and `line`, and then either

- `key_commits`, any of which made the decision; `reason`, phrases of which one should be quoted;
  `question`, the same question in words; and perhaps `false_claims`, each a `target` whose screen
  must not hold a `text`; or
- `cause`, the commit that a later fix of this line blamed.

In a key of questions alone, such as keys/why_questions.jsonl, a row has `repo`, `commit`, the `set`
that it was written in, a `question`, and the `answers` (`path`, `first`, `last`) of which `why`
should choose one. With none, it should say that it found nothing sure.
"""

import json
import subprocess
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from statistics import median

from benchmarks.harness import GITMEM, arguments, print_table, scratch_clone

OWN_KEY = Path(__file__).with_name("keys") / "why_lines.jsonl"
COMMENT_MARKS = ("#", "//", "///", "*", "/*", "*/", ">")
OUTCOMES = ("Right", "Wrong, but listed", "Wrong", "Nothing sure, but listed", "Nothing sure")


def flatten(text):
    """Remove what wrapping and quoting change: case, line breaks, comment marks and backticks."""
    words = [word for word in text.lower().split() if word not in COMMENT_MARKS]
    return " ".join(words).replace("`", "")


def ask(scratch, *words):
    """Return what `why` prints, with its error if it refuses."""
    done = subprocess.run(
        [*GITMEM, "why", *words],
        cwd=scratch.path,
        env=scratch.environment,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.stdout + done.stderr


def blamed(scratch, row):
    span = f"-L{row['line']},{row['line']}"
    return scratch.git("blame", "-w", "-M", "-C", "--porcelain", span, "--", row["path"]).split()[0]


def check_row(scratch, row, screen, with_questions):
    """Yield each check's name, whether gitmem passes it, and whether blame does, if it can."""
    blame = blamed(scratch, row)
    if "cause" in row:
        yield "The blamed commit is shown", row["cause"][:7] in screen, blame == row["cause"]
        return

    def shows_key(text):
        return any(commit[:7] in text for commit in row["key_commits"])

    commits = scratch.why(f"{row['path']}:{row['line']}")["line"]["commits"]
    leads = bool(commits) and commits[0] in row["key_commits"]
    yield "The key commit leads", leads, blame in row["key_commits"]
    yield "The key commit is shown", shows_key(screen), blame in row["key_commits"]
    if row["reason"]:
        is_quoted = any(flatten(phrase) in flatten(screen) for phrase in row["reason"])
        yield "The reason is quoted", is_quoted, None
    for claim in row.get("false_claims", []):
        is_gone = flatten(claim["text"]) not in flatten(ask(scratch, claim["target"]))
        if not is_gone:
            print(f"  {claim['target']} still says: {claim['text']}")
        yield "A known false claim is gone", is_gone, None
    if with_questions:
        yield "The question in words shows it", shows_key(ask(scratch, row["question"])), None


def is_among(answers, path, first, last):
    return any(
        answer["path"] == path and answer["first"] <= last and first <= answer["last"]
        for answer in answers
    )


def judge_question(scratch, row):
    """Return what became of a question. A function is right if it holds an answer."""
    report, _ = json.JSONDecoder().raw_decode(ask(scratch, "--json", row["question"]))
    if "error" in report:
        if "nothing sure" not in report["error"]:
            raise RuntimeError(f"{row['question']}: {report['error']}")
        others = report["candidates"]
        outcome = "Nothing sure"
    else:
        symbol, line = report["symbol"], report["line"]
        first, last = symbol["start_line"], symbol["end_line"]
        if line:
            first, last = line["line"], line.get("end_line", line["line"])
        if is_among(row["answers"], symbol["path"], first, last):
            return "Right"
        others = report["chosen"]["alternatives"]
        outcome = "Wrong"
    for other in others:
        path, _, lines = other["target"].rpartition(":")
        numbers = lines.split("-")
        if path and is_among(row["answers"], path, int(numbers[0]), int(numbers[-1])):
            return f"{outcome}, but listed"
    return outcome


def checked_out(repos, rows):
    """Yield each row, with a clone of its repository at its commit."""
    by_repo = sorted(rows, key=lambda row: row["repo"])
    for name, group in groupby(by_repo, key=lambda row: row["repo"]):
        with scratch_clone(repos, name) as scratch:
            scratch.git("remote", "set-url", "origin", f"https://github.com/{name}.git")
            for row in group:
                scratch.git("checkout", "--quiet", "--force", "--detach", row["commit"])
                yield row, scratch


def score_questions(repos, rows):
    counts = defaultdict(Counter)
    for row, scratch in checked_out(repos, rows):
        outcome = judge_question(scratch, row)
        counts[row["set"], "yes" if row["answers"] else "no"][outcome] += 1
        if outcome != ("Right" if row["answers"] else "Nothing sure"):
            print(f"missed: {row['repo']} {row['question']}: {outcome}", flush=True)
    table = [
        [*kind, counts[kind].total(), *(counts[kind][outcome] for outcome in OUTCOMES)]
        for kind in sorted(counts)
    ]
    print_table(["Set", "Has an answer", "Of", *OUTCOMES], table)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--key", type=Path, default=OWN_KEY)
    parser.add_argument("--questions", action="store_true", help="also ask in words; this indexes")
    parser.add_argument("--only", default="", help="only the repositories with this in their name")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.key.read_text().splitlines()]
    rows = [row for row in rows if options.only in row["repo"]]
    if "answers" in rows[0]:
        score_questions(options.repos, rows)
        return

    ours = defaultdict(list)
    blames = defaultdict(list)
    sizes = []
    for row, scratch in checked_out(options.repos, rows):
        target = f"{row['path']}:{row['line']}"
        screen = scratch.run([*GITMEM, "why", target]).output
        sizes.append(len(screen))
        for check, passes, blame in check_row(scratch, row, screen, options.questions):
            ours[check].append(passes)
            if blame is not None:
                blames[check].append(blame)
            if not passes:
                print(f"missed: {row['repo']} {row['commit'][:8]} {target}: {check}", flush=True)

    table = [
        [check, len(results), sum(results), sum(blames[check]) if blames[check] else ""]
        for check, results in ours.items()
    ]
    print_table(["Check", "Of", "gitmem", "`git blame -w -M -C`"], table)
    print(f"Characters on a screen: median {median(sizes):.0f}, most {max(sizes)}")


if __name__ == "__main__":
    main()
