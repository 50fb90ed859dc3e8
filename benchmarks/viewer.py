"""The time that the viewer takes for each kind of page, on flask and on playwright.

Each repository is cloned and indexed afresh. Every page is then asked for once, with no history
cached, and several times again. It exits 1 if a page fails, or if a file's page and its function's
credit a line to different commits. It reads the server's CPU time from /proc, so it needs Linux.
"""

import contextlib
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from benchmarks.harness import GITMEM, Cost, Scratch, arguments, describe_machine, print_table
from benchmarks.performance.subjects import settle

REPEATS = 3


class Subject(NamedTuple):
    name: str
    commit: str
    # A central file of nearly 2,000 lines, and a function in it.
    path: str
    function: str
    query: str


SUBJECTS = (
    Subject(
        "pallets/flask", "2ac89889", "src/flask/app.py", "Flask.make_response", "signed cookies"
    ),
    Subject(
        "microsoft/playwright",
        "d4e1023f",
        "packages/playwright-core/src/server/frames.ts",
        "Frame.gotoImpl",
        "navigation is interrupted",
    ),
)


class Viewer:
    """A running `gitmem view`, as a script sees it."""

    def __init__(self, process):
        self._pid = process.pid
        url = urlsplit(json.loads(process.stdout.readline())["url"])
        self._host = url.netloc
        self._headers = {"Authorization": f"Bearer {parse_qs(url.query)['token'][0]}"}

    def visit(self, address):
        started, cpu_before = time.perf_counter(), self._cpu()
        status = 202
        while status == 202:  # the page is still being made
            with contextlib.closing(http.client.HTTPConnection(self._host)) as connection:
                connection.request("GET", address, headers=self._headers)
                reply = connection.getresponse()
                status, html = reply.status, reply.read().decode()
        if status != 200:
            sys.exit(f"{address} gave {status}")
        return Cost(time.perf_counter() - started, self._cpu() - cpu_before, 0, html)

    def _cpu(self):
        """The server's user and system time, with that of the children that have ended."""
        fields = Path(f"/proc/{self._pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def serving(scratch):
    command = [*GITMEM, "view", "--json", "--port", "0"]
    options = {"cwd": scratch.path, "env": scratch.environment, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process:
        try:
            yield Viewer(process)
        finally:
            process.terminate()


def commits_by_line(html):
    commits = {}
    for commit, run in re.findall(r'(?s)data-commit="(\w+)"(.*?)(?=<div class="run |\Z)', html):
        commits.update(dict.fromkeys(re.findall(r'<div id="L(\d+)"', run), commit))
    return commits


def measure(scratch, subject):
    """Print the table of one repository. Returns how many lines its two pages disagree on."""
    scratch.git("checkout", "--quiet", "-B", "benchmark", subject.commit)
    settle(scratch)
    scratch.run([*GITMEM, "index", "--full"])  # it waits for the whole call graph
    last_change = scratch.git("log", "-1", "--no-merges", "--format=%H", "--", subject.path).strip()
    pages = {
        "Overview": "/",
        "Search": f"/search?q={quote(subject.query)}",
        "Folder": f"/why/{subject.path.rpartition('/')[0]}",
        "Commit": f"/show/{last_change}",
        "Function": f"/why/{subject.path}:{subject.function}",
        "File": f"/why/{subject.path}",
    }
    rows = []
    html = {}
    with serving(scratch) as viewer:
        for name, address in pages.items():
            first, *later = (viewer.visit(address) for _ in range(1 + REPEATS))
            again = [median(cost.cpu for cost in later), median(cost.wall for cost in later)]
            rows.append([name, first.cpu, first.wall, *again, len(first.output.encode()) // 1000])
            html[name] = first.output
    floor = scratch.run(["git", "blame", "-w", "-M", "-C", "-C", subject.path])
    rows.append(["git blame -w -M -C -C", floor.cpu, floor.wall, "", "", ""])

    in_function, in_file = commits_by_line(html["Function"]), commits_by_line(html["File"])
    differing = sum(in_file.get(line) != commit for line, commit in in_function.items())
    print(f"{subject.name} at {subject.commit}\n")
    print_table(["Page", "First, CPU s", "Wall s", "Again, CPU s", "Wall s", "kB"], rows)
    print(f"Credited differently on the two pages: {differing} of {len(in_function)} lines\n")
    return differing if in_function else 1


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=[subject.name for subject in SUBJECTS])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the clones in a new folder")
    options = parser.parse_args()
    print(f"{describe_machine()}\n")
    differing = 0
    with tempfile.TemporaryDirectory() as temporary:
        for subject in SUBJECTS:
            if options.only in (None, subject.name):
                folder = Path(options.keep or temporary, subject.name)
                folder.mkdir(parents=True)
                differing += measure(Scratch(folder, options.repos / subject.name), subject)
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
