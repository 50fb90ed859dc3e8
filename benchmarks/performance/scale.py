"""How each cost grows: sympy, git, and ten times sympy."""

import contextlib
import shutil
import tempfile

from benchmarks.harness import GITMEM, Scratch, print_table
from benchmarks.performance.indexing import FLOOR, figures_of
from benchmarks.performance.multiply import multiply
from benchmarks.performance.subjects import GIT, SYMPY, checked_out, settle, typical
from benchmarks.performance.tools import OURS

TIMES = 10
_COPY = "sympy3/sympy3/"
MULTIPLIED = SYMPY._replace(
    name=f"sympy, {TIMES} times",
    edited=SYMPY.edited.replace("sympy/", _COPY),
    function=SYMPY.function.replace("sympy/", _COPY),
)
_MEASURES = (
    *("Files", "Commits", "The floor, CPU s", "Cold, CPU s", "Cold, wall s", "Peak MB"),
    *("Stored MB", "Update, wall s", "search, wall s", "callers, wall s", "why again, wall s"),
    "git status, wall s",
)


@contextlib.contextmanager
def _multiplied(options):
    with tempfile.TemporaryDirectory() as temporary:
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
        scratch = Scratch(options.keep or temporary, options.repos / SYMPY.name)
        if not scratch.git("branch", "--list", "multiplied"):
            scratch.git("checkout", "--quiet", "-B", "benchmark", SYMPY.commit)
            multiply(scratch, "sympy", TIMES)
        scratch.git("checkout", "--quiet", "--force", "-B", "benchmark", "multiplied")
        shutil.rmtree(scratch.path / ".git/gitmem", ignore_errors=True)
        settle(scratch)
        yield scratch


def _column(scratch, subject):
    def repeated(*command):
        scratch.run(command)
        return typical(scratch.run(command) for _ in range(5)).wall

    files, commits = scratch.git("ls-files").count("\n"), scratch.git("rev-list", "--count", "HEAD")
    floor = scratch.run(FLOOR).cpu
    cold, stored, update, search = figures_of(scratch, OURS, subject, repeats=5)
    return [
        *(files, int(commits), floor, cold.cpu, cold.wall, round(cold.megabytes), round(stored)),
        *(update.wall, search.wall),
        *(repeated(*GITMEM, command, subject.function) for command in ("callers", "why")),
        repeated("git", "status"),
    ]


def growth(options):
    columns = {}
    for subject in (SYMPY, GIT):
        with checked_out(options.repos, subject) as scratch:
            columns[subject.name] = _column(scratch, subject)
    with _multiplied(options) as scratch:
        columns[MULTIPLIED.name] = _column(scratch, MULTIPLIED)
    rows = [[*row, row[-1] / row[1]] for row in zip(_MEASURES, *columns.values(), strict=True)]
    print_table(["", *columns, "Growth"], rows)
