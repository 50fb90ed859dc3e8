"""Whole bug reports as queries. Each is asked at its own commit, before its fix exists."""

from statistics import fmean

from benchmarks.search.asking import bench, grouped

_PAGE = 60


def answers(options, rows):
    found = {mode: [] for mode in options.modes}
    for (repository,), asked in grouped(rows, "repo").items():
        with bench(options, repository, f"reports/{repository}") as clone:
            for row in asked:
                worktree = clone.worktree_at(row["commit"])
                worktree.index()
                for mode in options.modes:
                    found[mode].append(worktree.ask(row, mode, limit=_PAGE))
    return found


def is_among_files(answer, first):
    """Every kind of result is asked for, so a doc's file takes a place too."""
    files = dict.fromkeys(result["path"] for result in answer.results if result["path"])
    return any(path in answer.row["relevant"] for path in list(files)[:first])


def found_in_five(answered):
    return fmean(is_among_files(answer, 5) for answer in answered)
