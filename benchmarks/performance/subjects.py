"""The repositories that are measured, and what is done in each."""

import contextlib
import itertools
import os
import time
from statistics import median
from typing import NamedTuple

from benchmarks.harness import Cost, scratch_clone

_edits = itertools.count()
_ADDITIONS = {
    "py": "\n\ndef added_{}():\n    return 1\n",
    "c": "\nint added_{}(void) {{ return 1; }}\n",
}


class Subject(NamedTuple):
    name: str
    commit: str
    # A central file of about 2,000 lines, and a function with a few callers.
    edited: str
    function: str
    queries: tuple


PYTEST = Subject(
    "pytest-dev/pytest",
    "df87db7b",
    "src/_pytest/fixtures.py",
    "src/_pytest/fixtures.py:reorder_items",
    (
        "fixture teardown order",
        "how are assertions rewritten",
        "why is capture suspended for the debugger",
        "parametrize ids escaping",
        "where are plugins loaded from entry points",
    ),
)
SYMPY = Subject(
    "sympy/sympy",
    "e950d313",
    "sympy/core/basic.py",
    "sympy/simplify/trigsimp.py:trigsimp_groebner",
    (
        "how are trigonometric expressions simplified",
        "matrix determinant algorithm",
        "why is evalf precision increased",
        "parse latex fraction",
        "where are assumptions cached",
    ),
)
RAILS = Subject(
    "rails/rails",
    "2a2db1e8",
    "activerecord/lib/active_record/relation/query_methods.rb",
    "activerecord/lib/active_record/relation/query_methods.rb:build_arel",
    ("how are associations preloaded",),
)
PLAYWRIGHT = Subject(
    "microsoft/playwright",
    "d4e1023f",
    "packages/playwright-core/src/server/frames.ts",
    "packages/playwright-core/src/server/frames.ts:retryWithProgressAndTimeouts",
    ("how is an element checked for stability",),
)
GIT = Subject(
    "git/git",
    "1a3e64c6",
    "commit.c",
    "commit.c:get_fork_point",
    (
        "how are renames detected",
        "pack bitmap reachability",
        "why is the index locked",
        "merge base of two commits",
        "where are hooks run",
    ),
)


@contextlib.contextmanager
def checked_out(repos, subject):
    with scratch_clone(repos, subject.name, subject.commit) as scratch:
        settle(scratch)
        yield scratch


def settle(scratch):
    """Until git has seen the files grow older than its index, each status hashes them all."""
    time.sleep(1)
    scratch.git("status")


def edit(scratch, *paths):
    for path in paths:
        with open(scratch.path / path, "a") as file:
            file.write(_ADDITIONS[path.rpartition(".")[2]].format(next(_edits)))


def commit_edit(scratch, *paths):
    edit(scratch, *paths)
    scratch.git("commit", "--quiet", "--all", "-m", "Add a function")


def typical(costs):
    costs = list(costs)
    return Cost(*(median(cost[column] for cost in costs) for column in range(3)), costs[-1].output)


def megabytes_in(folder):
    walked = os.walk(folder)
    return (
        sum(os.lstat(os.path.join(at, n)).st_size for at, _, names in walked for n in names) / 1e6
    )
