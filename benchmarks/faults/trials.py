"""One trial: a copy of the project, a fault, and the checks that follow every fault."""

import random
from pathlib import Path
from typing import NamedTuple

from benchmarks.faults import checks
from benchmarks.faults.processes import Fork, apart, survivors
from benchmarks.faults.project import Project, build

# How long a process may take to notice that it is not needed any more, on a busy machine.
PATIENCE_SECONDS = 60


class World(NamedTuple):
    """The states that trials start from, and what an index that met no fault holds."""

    folder: Path
    memories: dict[str, str]
    answers: dict
    contents: dict

    @classmethod
    def make(cls, folder):
        def fresh():
            project = Project(folder / "fresh", like=folder / "cold")
            answers = checks.answers()
            project.commit_more()
            project.cache.rename(folder / "discarded")
            return answers, checks.contents(project)

        return cls(folder, apart(build, folder), *apart(fresh))


class Trial:
    """It lives in a process of its own, which adopts whatever the trial leaves running."""

    def __init__(self, world, folder, seed):
        self.world, self.folder, self.random = world, folder, random.Random(seed)
        self.acknowledged = list(world.memories.values())
        self.may_be_archived = []
        # Whether the fault took effect, and what went wrong by the check that found it.
        self.landed, self.failures = False, {}
        self.note = ""

    def start_from(self, state):
        self.project = Project(self.folder, like=self.world.folder / state)
        return self.project

    def report(self, check, trouble):
        if trouble:
            self.failures.setdefault(check, trouble)

    def check_processes(self, seconds=PATIENCE_SECONDS):
        self.report(checks.PROCESSES, "; ".join(survivors(seconds)))

    def check_all(self):
        """Queries come first, since they must recover with no `index`. Then work goes on."""
        self.check_processes()
        self.report(checks.SETTINGS, checks.strays(self.project))
        self.run_checks(self._examine)
        self.check_processes()

    def run_checks(self, examine):
        """Apart, so that a crash or a hang is a finding too."""
        ended = Fork(lambda: [Fork.send(each) for each in examine()] and None).wait()
        self.report(checks.ANSWER, checks.unclear(ended))
        for finding in filter(None, ended.sent):
            self.report(*finding)

    def _examine(self):
        yield checks.INDEX, checks.differences(checks.answers(), self.world.answers)
        yield checks.MEMORIES, checks.lost_memories(self.acknowledged, self.may_be_archived)
        yield checks.GIT, checks.git_trouble(self.project)
        yield checks.INDEX, checks.differences(checks.contents(self.project), self.world.contents)
        recalled = checks.recalled()
        yield checks.INDEX, checks.differences(recalled, checks.recalled_afresh(self.project))
