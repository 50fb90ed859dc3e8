"""What the benchmarks share: scratch clones, a clean environment, and a stopwatch."""

import argparse
import contextlib
import itertools
import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

GITMEM = [sys.executable, "-P", "-m", "gitmem"]


class Cost(NamedTuple):
    wall: float
    # User and system time, child processes included.
    cpu: float
    # The most that the process and its children held at once; 0 unless it was watched.
    megabytes: float
    output: str


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--repos", type=Path, required=True, help="a folder of full clones, as OWNER/NAME"
    )
    return parser


def describe_machine():
    version = subprocess.check_output(["git", "--version"], text=True).strip()
    cores = f"{os.cpu_count()} {platform.machine()} cores"
    return f"{cores}, Python {platform.python_version()}, {version}"


class Scratch:
    """A throwaway clone with its own HOME. The clone that it is made from is never written to.

    With no `source` it is an empty repository. One that is already in the folder is used again.
    """

    def __init__(self, folder, source):
        self.path, self.home = Path(folder, "repo"), Path(folder, "home")
        self.home.mkdir(exist_ok=True)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GITMEM_EMBEDDER": "none",
            "DO_NOT_TRACK": "1",
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        if self.path.exists():
            return
        self.path.mkdir()
        if source:
            self.git("clone", "--quiet", "--shared", "--no-checkout", str(source.resolve()), ".")
        else:
            self.git("init", "--quiet")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.invalid")

    def git(self, *arguments):
        return self.run(["git", *arguments]).output

    def why(self, *arguments):
        return json.loads(self.run([*GITMEM, "why", "--json", *arguments]).output)

    def log_l(self, path, first, last, commit="HEAD"):
        """`git log -L` as a user runs it, patches and all."""
        return self.run(["git", "log", f"-L{first},{last}:{path}", "--format=%x00%H", commit])

    def run(self, command, *, stdin="", watch_memory=False, check=True, **variables):
        peak, done = [0.0], threading.Event()
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(stdin.encode())
            given.seek(0)
            started = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=self.path,
                env={**self.environment, **variables},
                stdin=given,
                stdout=out,
                stderr=err,
            )

            def watch():
                while watch_memory and not done.wait(0.05):
                    peak[0] = max(peak[0], _megabytes(process.pid))

            watcher = threading.Thread(target=watch)
            watcher.start()
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            done.set()
            watcher.join()
            out.seek(0), err.seek(0)
            if check and process.returncode:
                raise RuntimeError(f"{command} failed: {err.read().decode()[-500:]}")
            return Cost(
                wall, usage.ru_utime + usage.ru_stime, peak[0], out.read().decode(errors="replace")
            )


def _megabytes(pid):
    """Proportional set size, so that pages which processes share count once. Linux only."""
    total = 0.0
    with contextlib.suppress(OSError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        total = (
            sum(int(line.split()[1]) for line in rollup.splitlines() if line[:4] == "Pss:") / 1024
        )
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_megabytes(int(child)) for child in listing.read_text().split())
    return total


@contextlib.contextmanager
def scratch_clone(repos, name, commit=None):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(folder, repos / name)
        if commit:
            scratch.git("checkout", "--quiet", "-B", "benchmark", commit)
        yield scratch


def logged_commits(cost):
    return [part.partition("\n")[0] for part in cost.output.split("\0")[1:]]


def print_table(header, rows):
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
