"""Questions about code, scored by NDCG@10; alone, among memories, and in other languages."""

import math
from datetime import UTC, datetime, timedelta
from statistics import fmean

from benchmarks.search.asking import bench, grouped


def ndcg(answer, cut=10):
    """Binary gains. A target's rank is that of the first result in its file, and in its span."""
    row, gained = answer.row, 0.0
    targets = [*row["relevant"], *row["secondary"]]
    for path in targets:
        spans = [span for span in row["spans"] if span["path"] == path]
        for rank, result in enumerate(answer.results[:cut], 2):
            if result["path"] == path and (
                not spans or any(_overlaps(result, span) for span in spans)
            ):
                gained += 1 / math.log2(rank)
                break
    return gained / sum(1 / math.log2(rank + 2) for rank in range(min(len(targets), cut)))


def is_answered(answer, first):
    """A question about what the repository lacks has no right file."""
    wanted = [*answer.row.get("relevant", ()), *answer.row.get("secondary", ())]
    return any(result["path"] in wanted for result in answer.results[:first])


def _overlaps(result, span):
    return result["start_line"] <= span["end_line"] and result["end_line"] >= span["start_line"]


def mean_of_repositories(answers):
    by_repository = {}
    for answer in answers:
        by_repository.setdefault(answer.row["repo"], []).append(ndcg(answer))
    return fmean(map(fmean, by_repository.values()))


def _under_root(row):
    return [f"/{row['root']}"] if row.get("root") else []


def answers(options, rows, field="query", kinds=("code",)):
    found = {mode: [] for mode in options.modes}
    for (repository, commit), asked in grouped(rows, "repo", "commit").items():
        with bench(options, repository, f"code/{repository}") as clone:
            clone.check_out(commit)
            clone.forget_all()
            clone.index()
            for mode in options.modes:
                found[mode] += [
                    clone.ask(row, mode, row[field], kinds=kinds, paths=_under_root(row))
                    for row in asked
                ]
    return found


def answers_among_memories(options, rows, logs):
    """Each repository gets all the logs, and they take places on the page as any result does."""
    found = {mode: [] for mode in options.modes}
    for (repository, commit), asked in grouped(rows, "repo", "commit").items():
        with bench(options, repository, f"code/{repository}") as clone:
            clone.check_out(commit)
            clone.forget_all()
            files = set(clone.scratch.git("ls-files").splitlines())
            # A memory passes the path filter by its anchors, so each is given one under the root.
            under = sorted(path for path in files if path.startswith(asked[0]["root"] or ""))
            with clone.gitmem() as gitmem:
                for number, log in enumerate(logs):
                    own = [path for path in log["about"] if log["repo"] == repository]
                    gitmem.add_qa(
                        log["question"],
                        log["answer"],
                        about=[path for path in own if path in under] or under[:1],
                        date=(datetime.now(UTC) - timedelta(hours=7 * number)).isoformat(),
                    )
            clone.index()
            for mode in options.modes:
                found[mode] += [
                    clone.ask(row, mode, kinds=["code", "qa"], paths=_under_root(row))
                    for row in asked
                ]
            clone.forget_all()
    return found
