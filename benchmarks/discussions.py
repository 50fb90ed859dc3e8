"""How well `why` quotes discussions, on bitcoin-core/secp256k1 with its archive served on loopback.

    python -m benchmarks.discussions --repos DIR [--key KEY.jsonl] --dump quotes.txt

A row of the key is a `path` and a `line`, with the `reasons` that explain it. Each has a
discussion's `number`, a `comment`'s id or null for the description, and a `start` and `end` in that
text. A row counts if its default screen shows five consecutive words of one, with that post's
address. The dump has every quote from a discussion under its line, to judge how many are off the
subject. It holds the archive's text, which has no licence: commit none of it.
"""

import json
import random
import re
import statistics
from pathlib import Path

from benchmarks.forge_archive import PROJECT, serve_archive
from benchmarks.harness import GITMEM, arguments, describe_machine, print_table, scratch_clone

OWN_KEY = Path(__file__).with_name("keys") / "discussions.jsonl"
_RUN_OF_WORDS = 5
_QUOTE_ROW = re.compile(r'.*"  .*, \d{4}-\d\d-\d\d, .*: (https://\S+)')
_HEADLINE = re.compile(r"  [0-9a-f]{8} \d{4}-")
_NOT_WRITTEN_BY_HAND = re.compile(r"precomputed_|vectors|wycheproof|\.md$|COPYING")


def runs_of_words(text):
    words = re.findall(r"\w+", re.sub(r"https?://\S+", "", text).lower())
    return {tuple(words[at : at + _RUN_OF_WORDS]) for at in range(len(words) - _RUN_OF_WORDS + 1)}


def passage_of(server, reason):
    number = reason["number"]
    post = server.issues[number]
    if reason["comment"] is not None:
        posts = server.comments[number] + server.reviews[number] + server.line_comments[number]
        post = next(each for each in posts if each["id"] == reason["comment"])
    return post["body"][reason["start"] : reason["end"]]


def quotes_on(screen):
    """Return each row that quotes a discussion, with its address."""
    return [match for match in map(_QUOTE_ROW.fullmatch, screen.splitlines()) if match]


def is_quoted(server, row, screen):
    for reason in row["reasons"]:
        wanted = runs_of_words(passage_of(server, reason))
        for quote in quotes_on(screen):
            # The question that a quote answers is only its context.
            answer = quote[0].rpartition('" and answered "')[2]
            # An archive may write a comment's address under /issues/ or under /pull/.
            is_same_post = quote[1].rpartition("/")[2] == reason["url"].rpartition("/")[2]
            if is_same_post and wanted & runs_of_words(answer):
                return True
    return False


def random_lines(clone, count, seed):
    """Draw lines of code, each from another commit, so that no large commit fills the sample."""
    by_commit = {}
    for path in clone.git("ls-files").split():
        if _NOT_WRITTEN_BY_HAND.search(path):
            continue
        for number, line in enumerate(clone.git("blame", "-wsl", path).splitlines(), 1):
            text = line.partition(") ")[2].strip()
            if len(text) > 12 and not text.startswith(("*", "/*", "# ")):
                by_commit.setdefault(line[:40], []).append(f"{path}:{number}")
    generator = random.Random(seed)
    return [generator.choice(by_commit[oid]) for oid in generator.sample(sorted(by_commit), count)]


def ask_uncached(clone, target, attempt):
    """Ask with the lineage cached and the answer not. A new tag is what makes it so."""
    clone.git("tag", "--force", f"attempt-{attempt}")
    cost = clone.run([*GITMEM, "why", target])
    clone.git("tag", "--delete", f"attempt-{attempt}")
    return cost


def time_ratios(plain, synced, targets, attempts):
    """Return the CPU seconds of a new and of a repeated question, without and with discussions."""
    new = {plain: 0.0, synced: 0.0}
    repeated = {plain: 0.0, synced: 0.0}
    for target in targets:
        costs = {plain: [], synced: []}
        again = {plain: [], synced: []}
        plain.run([*GITMEM, "why", target])
        for attempt in range(attempts):
            for clone in (plain, synced):
                costs[clone].append(ask_uncached(clone, target, attempt).cpu)
                again[clone].append(clone.run([*GITMEM, "why", target]).cpu)
        for clone in (plain, synced):
            new[clone] += statistics.median(costs[clone]) / len(targets)
            repeated[clone] += statistics.median(again[clone]) / len(targets)
    return [
        [name, times[plain], times[synced], times[synced] / times[plain]]
        for name, times in (("New question", new), ("Asked again", repeated))
    ]


def write_dump(path, screens):
    with path.open("w") as dump:
        for target, screen in screens.items():
            quotes = {quote[0] for quote in quotes_on(screen)}
            if quotes:
                rows = screen.splitlines()
                kept = [row for row in rows if row in quotes or _HEADLINE.match(row)]
                print(target, rows[1], *kept, "", sep="\n", file=dump)


def main():
    parser = arguments(__doc__.partition("\n")[0])
    parser.add_argument("--key", type=Path, default=OWN_KEY)
    parser.add_argument("--dump", type=Path, help="where to write every quote")
    parser.add_argument("--random", type=int, default=0, help="also dump so many random lines")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--attempts", type=int, default=3, help="for each timing; 0 times nothing")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.key.read_text().splitlines()]
    targets = [f"{row['path']}:{row['line']}" for row in rows]
    print(describe_machine())
    with (
        serve_archive(options.repos) as server,
        scratch_clone(options.repos, PROJECT, rows[0]["commit"]) as plain,
        scratch_clone(options.repos, PROJECT, rows[0]["commit"]) as synced,
    ):
        for clone in (plain, synced):
            clone.git("remote", "set-url", "origin", f"https://github.com/{PROJECT}")
            clone.environment["GITMEM_FORGE_API"] = server.url
        server.allowance = 1000
        synced.run([*GITMEM, "forge", "sync"])
        others = random_lines(synced, options.random, options.seed) if options.random else []
        screens = {each: synced.run([*GITMEM, "why", each]).output for each in targets + others}
        quoted = {
            row["id"]: is_quoted(server, row, screens[target])
            for row, target in zip(rows, targets, strict=True)
        }
        table = []
        for where in [*sorted({row["where"] for row in rows}), "all"]:
            ids = [row["id"] for row in rows if where in (row["where"], "all")]
            table.append([where, len(ids), sum(quoted[each] for each in ids)])
        print_table(["Where the reason is", "Lines", "Quoted"], table)
        print("Not quoted:", *(each for each in quoted if not quoted[each]))
        with_quotes = sum(bool(quotes_on(screen)) for screen in screens.values())
        print(f"Screens that quote a discussion: {with_quotes} of {len(screens)}\n")
        if options.dump:
            write_dump(options.dump, screens)
        if options.attempts:
            header = ["CPU seconds", "Without discussions", "With", "Ratio"]
            print_table(header, time_ratios(plain, synced, targets, options.attempts))


if __name__ == "__main__":
    main()
