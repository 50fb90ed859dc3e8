"""Writers and readers in several worktrees, while one of them rebases with the hooks installed."""

import itertools
import os
import shutil
import time

from benchmarks.faults import checks
from benchmarks.faults.processes import Fork, apart
from benchmarks.faults.project import MODULES, module
from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem


def _until_done(stop, step, *arguments):
    for number in itertools.count():
        Fork.send(step(number, *arguments))
        if stop.exists():
            return


def _write(number, writer, worktree):
    text = f"Writer {writer} notes that carrier {writer}x{number} is late."
    scope = ("shared", "private", "user")[number % 3]
    about = ["price1"] * (number % 4 == 0 and scope != "user")
    Gitmem(worktree.path).remember(text, scope=scope, about=about)
    return worktree.path, text


def _read(number, reader, worktree):
    """Each version of the code has these answers, so a half-updated index would show."""
    gitmem, kind = Gitmem(worktree.path), (number + reader) % 4
    if kind == 0:
        found = gitmem.search("price1", kinds=["code"])["results"]
        return "price1" in [each["symbol"] for each in found] or "search"
    if kind == 1:
        return len(gitmem.callers("price2")["callers"]) == 2 or "callers"
    if kind == 2:
        return gitmem.why("price1")["history"][-1]["subject"] == "Open the shop" or "why"
    found = gitmem.search("customs rule agreed", kinds=["note"])["results"]
    return sum("customs" in each["title"] for each in found) == 3 or "memory search"


def _commit(number, worktree):
    worktree.write({"shop/part9.py": module(9, 100 + number)})
    started = time.monotonic()
    worktree.git("commit", "--quiet", "-m", f"Meanwhile {number}", "shop/part9.py")
    taken = time.monotonic() - started
    time.sleep(1)
    return taken


def _prepare(project, commits, linked):
    """The main worktree, and so many linked ones. The first of those has a branch to rebase."""
    worktrees = [project]
    project.git("commit", "--quiet", "--all", "-m", "Tidy up")
    project.git("add", "--all"), project.git("commit", "--quiet", "-m", "Add the notes")
    for name in (f"linked{number}" for number in range(linked)):
        project.git("worktree", "add", "--quiet", "-b", name, project.folder / name)
        worktrees.append(GitRepo(project.folder / name, create=False))
    for number in range(commits):
        changed = 6 + number % 3
        worktrees[1].commit(f"Step {number}", {f"shop/part{changed}.py": module(changed, number)})
    project.commit("Upstream", {f"lib/up{n}.py": f"def up{n}(): pass\n" for n in range(MODULES)})
    apart(lambda: Gitmem().init())
    return worktrees


def _rebase(trial, worktree):
    """Returns the seconds that its slowest step took. Each step pauses, so others see it."""
    log = trial.folder / "steps"
    result = worktree.run("rebase", "--exec", f"date +%s.%N >>'{log}'; sleep 0.1", "main")
    trial.report(checks.GIT, result.returncode and f"git rebase: {result.stderr[-300:]}")
    times = [float(line) for line in log.read_text().split()]
    return max(later - earlier for earlier, later in itertools.pairwise(times))


def crowd(trial, each, commits):
    project = trial.start_from("warm")
    (project.path / ".git/hooks/post-commit").unlink()  # it writes to the main worktree's .git
    worktrees, stop = _prepare(project, commits, min(3, each - 1)), trial.folder / "stop"
    # The first of each kind works in the worktree that rebases.
    places = list(zip(range(each), itertools.cycle([*worktrees[1:], project])))
    writers = [Fork(_until_done, stop, _write, *place) for place in places]
    readers = [Fork(_until_done, stop, _read, *place) for place in places]
    committer = Fork(_until_done, stop, _commit, project)
    slowest = _rebase(trial, worktrees[1])
    stop.touch()
    written, read = ([fork.wait() for fork in forks] for forks in (writers, readers))
    committed = committer.wait()
    for ended in (*written, *read):
        trial.report(checks.ANSWER, checks.unclear(ended))
    trial.report(checks.GIT, checks.unclear(committed))
    slowest = max(slowest, *filter(None, committed.sent))
    trial.report(checks.GIT, f"a step took {slowest:.1f} s" * (slowest > checks.GIT_SECONDS))
    answers = [answer for ended in read for answer in ended.sent if answer]
    trial.report(checks.INDEX, ", ".join({f"wrong {a}" for a in answers if a is not True}))
    trial.check_processes()
    memories = [memory for ended in written for memory in ended.sent if memory]
    trial.run_checks(lambda: _examine(trial, worktrees, memories))
    trial.check_processes()
    trial.landed = True
    trial.note = (
        f"{len(memories)} memories written and {len(answers)} answers read; "
        f"the slowest git step took {slowest:.2f} s"
    )


def _examine(trial, worktrees, memories):
    def view(worktree):
        os.chdir(worktree.path)
        return {**checks.answers(), **checks.contents(worktree), **checks.recalled()}

    is_current = Gitmem(worktrees[1].path).status()["state"] == "current"
    yield checks.INDEX, "the hooks left the rebased worktree behind" * (not is_current)
    for worktree in worktrees:
        os.chdir(worktree.path)
        own = [text for path, text in memories if path == worktree.path]
        yield checks.MEMORIES, checks.lost_memories(trial.acknowledged + own)
    views = [view(worktree) for worktree in worktrees]
    shutil.rmtree(trial.project.cache)
    for worktree, seen in zip(worktrees, views, strict=True):
        yield checks.INDEX, checks.differences(seen, view(worktree))
