"""Time every command through every surface, beside the git command that a user would run instead.

Each case starts from the same index, with the call graph whole and no history cached. It exits 1 if
a case fails, or leaves a terminal silent for over two seconds. It needs Linux.
"""

import contextlib
import ctypes
import json
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import GITMEM, Scratch, arguments, describe_machine, print_table
from benchmarks.performance.subjects import settle
from benchmarks.wide.cases import COLD, EDITED, all_cases, edited_text
from benchmarks.wide.subjects import Subject, choose_subject

REPOSITORIES = ("pallets/click", "hashicorp/terraform", "pmd/pmd")
NOTES = 10
MAX_SILENCE = 2
_PR_SET_CHILD_SUBREAPER = 36


class Timing(NamedTuple):
    wall: float
    # With that of all children, and of the processes that a command leaves behind.
    cpu: float
    again: float | None
    silence: float | None
    text: str


def cpu_of_descendants(pid="self"):
    """Add up the CPU time of all processes that this one has started, living or ended."""
    seconds = 0.0
    with contextlib.suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks = fields[13:15] if pid == "self" else fields[11:15]
        seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            seconds += sum(map(cpu_of_descendants, listing.read_text().split()))
    return seconds


def wait_for_detached():
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


class Bench:
    """A clone, what is asked about in it, and a copy of its state that each case starts from."""

    def __init__(self, folder, repos, name):
        folder.mkdir(parents=True, exist_ok=True)
        self.scratch = Scratch(folder, repos / name)
        self._state, self._saved = self.scratch.path / ".git/gitmem", folder / "indexed"
        self._notes = folder / "notes.jsonl"
        self._git_costs = {}
        chosen = folder / "subject.json"
        if not chosen.exists():
            self.scratch.git("reset", "--quiet", "--hard")
            self.scratch.git("remote", "set-url", "origin", f"https://github.com/{name}.git")
            settle(self.scratch)
            chosen.write_text(json.dumps(choose_subject(self.scratch)._asdict()))
        self.subject = Subject(**json.loads(chosen.read_text()))
        if not self._saved.exists():
            self._prepare()
        note = json.loads(self._notes.read_text().splitlines()[0])["id"]
        self.cases = all_cases(self.scratch, self.subject, note)

    def _prepare(self):
        self.reset(COLD)
        self._gitmem("index")
        self._gitmem("graph", "hubs")  # it waits for the whole call graph
        for function in [self.subject.function, *self.subject.functions][:NOTES]:
            text = f"Callers rely on the order of the steps in {function}."
            about = f"{self.subject.path}:{function}"
            self._gitmem("remember", text, "--private", "--kind", "lesson", "--about", about)
        self._notes.write_text(self._gitmem("memory", "export"))
        wait_for_detached()
        shutil.copytree(self._state, self._saved)

    def _gitmem(self, *words):
        return self.scratch.run([*GITMEM, *words]).output

    def reset(self, state):
        if (self._state / "hooks").exists():
            self._gitmem("uninstall")
        self.scratch.git("checkout", "--quiet", "--", self.subject.path)
        self.scratch.git("clean", "--quiet", "--force", "-d")
        for folder in (self._state, self.scratch.home / "site"):
            shutil.rmtree(folder, ignore_errors=True)
        if COLD not in state:
            shutil.copytree(self._saved, self._state)
            self._gitmem("memory", "stats")  # the copies look new, and would be read again
        if EDITED in state:
            text = edited_text(self.scratch, self.subject)
            (self.scratch.path / self.subject.path).write_text(text)

    def compare_with_git(self, words, ours):
        """Return git's seconds and the ratio to them. Git fails where a clone lacks old files."""
        key = tuple(words)
        if key not in self._git_costs:
            try:
                self._git_costs[key] = self.scratch.run(["git", *words], check=words[0] != "grep")
            except RuntimeError:
                return ["fails", "", ""]
        git = self._git_costs[key]
        return [f"{git.wall:.3f}", git.cpu, f"{ours.wall / git.wall:.1f}"]

    def measure(self, case, again):
        self.reset(case.state)
        is_server = case.surface.__name__ not in ("terminal", "hook")
        with case.surface(self.scratch, self.subject) as ask:
            started, cpu_before = time.perf_counter(), cpu_of_descendants()
            reply = ask(*case.request)
            wall = time.perf_counter() - started
            if not is_server:
                wait_for_detached()
            cpu = cpu_of_descendants() - cpu_before
            second_wall = None
            if again and case.repeats:
                started = time.perf_counter()
                ask(*case.request)
                second_wall = time.perf_counter() - started
        wait_for_detached()
        return Timing(wall, cpu, second_wall, reply.silence, reply.text)


def report(bench, cases, options, answers):
    """Print each case's row as it is measured. Returns how many failed or were silent too long."""
    faults = 0

    def rows():
        nonlocal faults
        for case in cases:
            try:
                ours = bench.measure(case, again=not options.once)
            except RuntimeError as error:
                print(f"{case.name} failed: {error}", file=sys.stderr)
                faults += 1
                continue
            faults += (ours.silence or 0) > MAX_SILENCE
            if answers:
                (answers / re.sub(r"\W+", "-", case.name)).write_text(ours.text)
            plain = " ".join(case.git[:2])[:14]
            seconds = [ours.wall, ours.cpu, ours.again or "", ours.silence or ""]
            yield [case.name, *seconds, plain, *bench.compare_with_git(case.git, ours)]

    header = ["Case", "First, s", "CPU s", "Again, s", "Silent, s", "git", "s", "CPU s", "Ratio"]
    print_table(header, rows())
    return faults


def main():
    parser = arguments(__doc__)
    parser.add_argument("names", metavar="OWNER/NAME", nargs="*", default=REPOSITORIES)
    parser.add_argument("--only", metavar="REGEX", default="", help="the cases to run")
    parser.add_argument("--once", action="store_true", help="ask nothing a second time")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the clones here")
    parser.add_argument("--answers", type=Path, metavar="DIR", help="write the answers, for `diff`")
    options = parser.parse_args()
    # Detached processes become this one's children, so that their time is counted.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    print(f"{describe_machine()}\n")
    faults = 0
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.names:
            short_name = name.partition("/")[2]
            folder = Path(options.keep or temporary, short_name).resolve()
            bench = Bench(folder, options.repos, name)
            answers = options.answers and options.answers / short_name
            if answers:
                answers.mkdir(parents=True, exist_ok=True)
            print(f"{name} at {bench.scratch.git('rev-parse', '--short=8', 'HEAD')}")
            cases = [case for case in bench.cases if re.search(options.only, case.name)]
            faults += report(bench, cases, options, answers)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
