"""Inflict faults on gitmem, and check what is left. It prints a table of docs/figures.md.

python -m benchmarks.faults [--seed N] [--short] [--only PART]...      Linux only
"""

import argparse
import itertools
import os
import random
import re
import select
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.faults import checks, controls, crowd, damage, disk, embedder, kills, work
from benchmarks.faults.processes import Fork, adopt_orphans, apart, load_gitmem, survivors
from benchmarks.faults.trials import Trial, World
from benchmarks.harness import describe_machine, print_table
from tests.vectors.services import Service

PARTS = ("controls", "kills", "disk", "damage", "embedder", "crowd")
# Of 500 kills, in the order of `work.WRITING`.
_KILLS = (45, 45, 40, 90, 50, 45, 30, 40, 35, 25, 55)

_SHORT_WORK = (work.SYNCS[1], work.MEMORY_WRITES, work.SETUPS[0])


class Outcome(NamedTuple):
    landed: bool
    failures: dict
    note: object


def _attempt(world, seed, function, arguments):
    adopt_orphans()
    folder = Path(tempfile.mkdtemp(dir=world.folder))
    trial = Trial(world, folder, seed)
    try:
        function(trial, *arguments)
    finally:
        survivors(0)
        shutil.rmtree(folder, ignore_errors=True)
    return trial.landed, trial.failures, trial.note


class Harness:
    def __init__(self, world, options, url):
        self.world, self.options, self.url = world, options, url
        self.rows, self.notes, self.has_failed = [], [], False
        self._survey = None

    def run(self, name, trials, first=0):
        """Each trial's seed follows from the run's seed, the name and its number."""
        waiting, running, outcomes = list(enumerate(trials, first))[::-1], {}, []
        while waiting or running:
            while waiting and len(running) < self.options.jobs:
                number, (function, *arguments) = waiting.pop()
                seed = f"{self.options.seed} {name} {number}"
                running[Fork(_attempt, self.world, seed, function, arguments)] = seed
            for fork in select.select(list(running), [], [])[0]:
                seed, ended = running.pop(fork), fork.wait()
                broken = True, {checks.ANSWER: ended.cause}, ""
                outcomes.append(Outcome(*(broken if ended.status else ended.sent[-1])))
                for check, trouble in outcomes[-1].failures.items():
                    self.has_failed = True
                    print(f"[{seed}] {outcomes[-1].note}: {check}: {trouble}", file=sys.stderr)
        return outcomes

    def add_row(self, name, outcomes):
        failed = (sum(check in each.failures for each in outcomes) for check in checks.CHECKS)
        self.rows.append([name, len(outcomes), sum(each.landed for each in outcomes), *failed])

    def controls(self):
        done = self.run("control", [(controls.control, harm) for harm in controls.CONTROLS])
        noticed = sum(not each.failures for each in done)
        self.notes.append(f"Harm done on purpose was found in {noticed} of {len(done)} controls.")

    def kills(self):
        for each, share in zip(work.WRITING, _KILLS, strict=True):
            if not re.search(self.options.matching, each.name):
                continue
            if self.options.short and each not in _SHORT_WORK:
                continue
            wanted = 1 if self.options.short else share * self.options.kills // sum(_KILLS)
            (rehearsal,) = self.run(f"rehearse {each.name}", [(kills.rehearse, each)])
            name, done = f"`kill -9` in {each.name}", []
            # A kill that comes after the work is over is tried again.
            while (lacking := wanted - sum(one.landed for one in done)) > 0:
                done += self.run(name, [(kills.kill, each, *rehearsal.note)] * lacking, len(done))
            self.add_row(name, done)

    def disk(self):
        can_mount = not self.options.no_mount and apart(disk.mount_small_disk, self.world.folder)
        kinds = [work.SYNCS[1]] if self.options.short else [*work.WRITING, work.QUERIES] * 6
        kinds = [each for each in kinds if re.search(self.options.matching, each.name)]
        name = f"Full disk ({'tmpfs' if can_mount else 'file size limit'})"
        self.add_row(name, self.run("disk", [(disk.fill, each, can_mount) for each in kinds]))

    def survey(self):
        self._survey = self._survey or self.run("survey", [(damage.survey, self.url)])[0].note
        return self._survey

    def damage(self):
        kinds, vectors = self.survey()
        pairs = [
            (kind, how)
            for kind, how in itertools.product(kinds, damage.DAMAGES)
            if re.search(self.options.matching, f"{kind} {how.__name__}")
        ] * self.options.rounds
        if self.options.short:
            pairs = random.Random(self.options.seed).sample(pairs, 2)
        done = self.run("damage", [(damage.spoil, *pair, self.url, vectors) for pair in pairs])
        self.add_row(f"Cache file cut, garbled or deleted ({len(kinds)} kinds)", done)

    def embedder(self):
        cases = list(itertools.product(embedder.FAULTS, (False, True)))
        cases = [("answers 500", False)] if self.options.short else cases
        trials = [(embedder.fail_halfway, *case, self.survey()[1]) for case in cases]
        self.add_row("Embedder hangs or fails halfway", self.run("embedder", trials))

    def crowd(self):
        each, commits = (2, 3) if self.options.short else (8, 100)
        (done,) = self.run("crowd", [(crowd.crowd, each, commits)])
        self.add_row(f"{each} writers and {each} readers during a {commits}-commit rebase", [done])
        self.notes.append(f"During the rebase: {done.note}.")


def _options():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--short", action="store_true", help="a few trials of each kind")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--kills", type=int, default=sum(_KILLS))
    parser.add_argument("--matching", default="", help="a pattern for the work or file to try")
    parser.add_argument("--rounds", type=int, default=1, help="how often to try each damage")
    parser.add_argument("--no-mount", action="store_true", help="limit file size instead")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() + 1)  # trials also wait
    return parser.parse_args()


def main():
    options, started, path = _options(), time.monotonic(), os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, GIT_CONFIG_NOSYSTEM="1", GITMEM_EMBEDDER="none")
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])  # hooks and workers run this code
    load_gitmem()
    with tempfile.TemporaryDirectory() as folder, Service() as service:
        os.environ.update(HOME=folder, TMPDIR=folder)
        harness = Harness(World.make(Path(folder).resolve()), options, service.url)
        for part in options.only or PARTS:
            getattr(harness, part)()
    print_table(["Fault", "Trials", "Took effect", *checks.CHECKS], harness.rows)
    print(*harness.notes, sep="\n")
    cpu = sum(os.times()[:4])
    print(f"Seed {options.seed}; {describe_machine()}; ", end="")
    print(f"{time.monotonic() - started:.0f} s, {cpu:.0f} s of CPU.")
    return int(harness.has_failed)


if __name__ == "__main__":
    sys.exit(main())
