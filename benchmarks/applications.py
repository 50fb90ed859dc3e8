"""Ask `callers` about definitions drawn from six applications, and look for blind spots.

Definitions are drawn by the line patterns below and uses are found by `git grep -w`, so neither
depends on gitmem's parsers. A definition is found if `callers` answers for a symbol of that name
at that line. It is used if no other definition has its name, and a line of code holds the name.
"""

import random
import re
import subprocess
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from benchmarks.calls import indexed
from benchmarks.harness import arguments, print_table
from gitmem.cards.callers import callers_card
from gitmem.errors import GitmemError

SCRIPT = (
    r"^\s*(?:export )?(?:default )?(?:async )?function\*? (\w+)"
    r"|^(?:export )?(?:const|(?:abstract )?class|interface|enum) (\w+)"
    r"|^(?:export )?type (\w+)(?:<.*)? ="
)
PYTHON = r"^\s*(?:async )?(?:def|class) (\w+)[(:]"
RUBY = r"^\s*(?:def (?:self\.)?+(\w+[?!=]?)|(?:class|module) (?:\w+::)*([A-Z]\w*))"
JAVA = (
    r"^\s*(?:\w+ )*(?:class|interface|enum|record) ([A-Z]\w*)"
    r"|^\s+(?:public|protected|private) [\w<>\[\]?,. ]*?(\w+) ?\("
    r"|^\s+(?:void|[A-Z][\w<>?, ]*) ([a-z]\w*)\(.*[;{]$"
)
RUST = (
    r"^\s*(?:pub(?:\([\w: ]+\))? )?(?:(?:const|async|unsafe) )*"
    r"(?:fn|struct|enum|trait|macro_rules!) (\w+)"
)
TESTS_AND_DOCS = re.compile(
    r"(?:^|/)(?:tests?|tests-\w+|specs?|e2e|cypress|benches|examples|docs)/|\.(?:test|spec|stories)\."
)
PROSE = (".md", ".rst", ".txt", ".po")
NO_USE = re.compile(r"\s*(?:#(?!\[)|//|/?\*|import |from \S+ import |(?:pub\S* )?use )")


class Application(NamedTuple):
    kind: str
    repository: str
    commit: str
    extensions: tuple[str, ...]
    definition: str


APPLICATIONS = [
    Application("React", "radix-ui/primitives", "f7ecd5ab1", (".ts", ".tsx"), SCRIPT),
    Application("Vue", "elk-zone/elk", "ae4ebf33", (".ts", ".vue"), SCRIPT),
    Application("Django", "bookwyrm-social/bookwyrm", "db40a61c9", (".py",), PYTHON),
    Application("Rails", "lobsters/lobsters", "57268d76", (".rb",), RUBY),
    Application("Spring", "spring-petclinic/spring-petclinic-rest", "698bd832", (".java",), JAVA),
    Application("tokio", "tokio-rs/tokio", "ea91b33ca", (".rs",), RUST),
]
COLUMNS = (
    "drawn",
    "found",
    "found by its line only",
    "used",
    "used, with a call",
    "used, with mentions only",
    'used, but "No callers"',
    '"No callers" in all',
    "lines of git grep",
    "lines missing",
)


class Definition(NamedTuple):
    path: str
    line: int
    name: str


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True).stdout


def definitions(root, application):
    for path in git(root, "ls-files", "-z").decode().split("\0"):
        if path.endswith(application.extensions) and not (root / path).is_symlink():
            lines = (root / path).read_text(errors="replace").split("\n")
            for number, text in enumerate(lines, 1):
                if match := re.match(application.definition, text):
                    yield Definition(path, number, match[match.lastindex])


def lines_holding(root, name):
    output = git(root, "grep", "-I", "-F", "-w", "-n", "-z", "-e", name).decode(errors="replace")
    rows = (row.split("\0", 2) for row in output.split("\n") if row)
    return {(path, int(line)): text for path, line, text in rows}


def ask(gitmem, definition, neighbours):
    """Return the answer for this very definition, or None. `neighbours` are those of its file."""
    path, line, name = definition
    # Overloads and merged declarations stand in a row, and one symbol may stand for them all.
    runs = (list(run) for _, run in groupby(neighbours, key=lambda each: each.name))
    run = next(run for run in runs if definition in run)
    targets = [f"{path}:{name}", f"{path}:{line}"]
    if sum(each.name == name for each in neighbours) > 1:
        del targets[0]
    for target in targets:
        try:
            answer = gitmem.callers(target)
        except GitmemError as error:
            if "symbols are named" in str(error):  # the patterns see no fields
                continue
            return None
        symbol = answer["symbol"]
        is_there = any(symbol["start_line"] <= each.line <= symbol["end_line"] for each in run)
        if is_there and f".{symbol['name']}".endswith(f".{name}"):
            return answer
        break
    return None


def judge(root, gitmem, definition, every):
    """Return what to add to each column for one definition."""
    lines = lines_holding(root, definition.name)
    namesakes = [each for each in every if each.name == definition.name]
    for each in namesakes:
        del lines[each.path, each.line]
    is_used = len(namesakes) == 1 and any(
        not (path.endswith(PROSE) or NO_USE.match(text)) for (path, _), text in lines.items()
    )
    counts = Counter({"drawn": 1, "used": is_used})
    answer = ask(gitmem, definition, [each for each in every if each.path == definition.path])
    if answer is None:
        return counts
    counts["found by its line only" if answer["symbol"]["kind"] == "lines" else "found"] = 1
    calls = answer["callers"] + answer["references"]
    if any("No callers" in row.text for row in callers_card(answer)):
        counts['"No callers" in all'] = 1
        counts['used, but "No callers"'] = is_used
    elif is_used:
        counts["used, with a call" if calls else "used, with mentions only"] = 1
    # A constructor is looked for by the name of its class.
    if definition.name not in ("__init__", "initialize"):
        listed = {(call["path"], call["line"]) for call in calls}
        listed |= {(file["path"], line) for file in answer["named_in"] for line in file["lines"]}
        counts["lines of git grep"] = len(lines)
        counts["lines missing"] = len(lines.keys() - listed)
    return counts


def score(repos, application, options):
    total = Counter()
    with indexed(repos, application.repository, application.commit) as (root, gitmem):
        every = list(definitions(root, application))
        product = [each for each in every if not TESTS_AND_DOCS.search(each.path)]
        for definition in random.Random(options.seed).sample(product, options.symbols):
            counts = judge(root, gitmem, definition, every)
            total.update(counts)
            is_notable = counts["lines missing"] or counts['"No callers" in all']
            if options.list and (is_notable or not counts["found"]):
                print("{}:{} {}".format(*definition), dict(+counts), flush=True)
    return total


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--symbols", type=int, default=200, help="how many from each application")
    parser.add_argument("--only", nargs="+", choices=[each.kind for each in APPLICATIONS])
    parser.add_argument("--list", action="store_true", help='print each miss and "No callers"')
    options = parser.parse_args()
    rows = []
    for application in APPLICATIONS:
        if not options.only or application.kind in options.only:
            total = score(options.repos, application, options)
            rows.append([application.kind, *(int(total[column]) for column in COLUMNS)])
    print_table(["application", *COLUMNS], rows)


if __name__ == "__main__":
    main()
