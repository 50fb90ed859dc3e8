"""Time `gitmem lsp` beside `git blame -L N,N`, and check its answers against `why`.

python -m benchmarks.lsp_speed --repos FOLDER
"""

import contextlib
import json
import random
import re
import statistics
import subprocess
import time

from benchmarks.harness import GITMEM, arguments, describe_machine, print_table, scratch_clone

LINES = 20
EDITS = 8
CASES = {
    "pallets/flask": "src/flask/app.py",
    "microsoft/playwright": "packages/playwright-core/src/server/frames.ts",
}
SHORT = "Hover again"


class Client:
    """Bare messages about one file, so that only the server is timed."""

    def __init__(self, process, file):
        self.process, self.sent, self.version = process, 0, 1
        self.document = {"uri": file.as_uri()}
        self.request("initialize", capabilities={})
        item = {**self.document, "languageId": "", "version": 1, "text": file.read_text()}
        self.send("textDocument/didOpen", {"textDocument": item})

    def send(self, method, params, **number):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number})
        self.process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.process.stdin.flush()

    def receive(self, is_wanted):
        while True:
            headers = b"".join(iter(self.process.stdout.readline, b"\r\n"))
            message = json.loads(self.process.stdout.read(int(re.search(rb"\d+", headers)[0])))
            if message.get("method") == "window/showMessage":
                raise RuntimeError(message["params"]["message"])
            if is_wanted(message):
                return message

    def request(self, method, **params):
        self.sent += 1
        self.send(method, params, id=self.sent)
        return self.receive(lambda message: message.get("id") == self.sent)["result"]

    def hover(self, line):
        position = {"line": line - 1, "character": 0}
        hover = self.request("textDocument/hover", textDocument=self.document, position=position)
        return hover["contents"]["value"] if hover else ""

    def story(self, line):
        while SHORT in (text := self.hover(line)):
            time.sleep(0.02)
        return text

    def lenses(self):
        return self.request("textDocument/codeLens", textDocument=self.document)

    def diagnostics_of(self, text):
        self.version += 1
        document = {**self.document, "version": self.version}
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.send("textDocument/didChange", change)
        message = self.receive(lambda each: each.get("params", {}).get("version") == self.version)
        return message["params"]["diagnostics"]


@contextlib.contextmanager
def connected(scratch, path):
    options = {"cwd": scratch.path, "env": scratch.environment}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*GITMEM, "lsp"], **options, **pipes) as process:
        yield Client(process, scratch.path / path)


def timed(function, *given):
    started = time.perf_counter()
    result = function(*given)
    return time.perf_counter() - started, result


def measure_hovers(scratch, client, path, lines):
    """Return the times of each kind, and how many lines lead with the commit that `why` does."""
    times = {"first": [], "story": [], "again": [], "blame": []}
    agreeing = 0
    for line in lines:
        first, short = timed(client.hover, line)
        waited, whole = timed(client.story, line)
        times["first"].append(first)
        times["story"].append(first + waited)
        times["again"].append(timed(client.hover, line)[0])
        times["blame"].append(scratch.run(["git", "blame", f"-L{line},{line}", path]).wall)
        leader = scratch.why(f"{path}:{line}")["line"]["commits"][0][:8]
        agreeing += {re.search(r"[0-9a-f]{8}", text)[0] for text in (short, whole)} == {leader}
    return times, agreeing


def measure_edits(scratch, client, path, lines):
    """Delete one line at a time. Return the times, and the counts of warned and agreeing edits."""
    file = scratch.path / path
    texts = file.read_text().splitlines(keepends=True)
    times, warned, agreeing = [], 0, 0
    for line in lines:
        edited = "".join(texts[: line - 1] + texts[line:])
        seconds, diagnostics = timed(client.diagnostics_of, edited)
        times.append(seconds)
        file.write_text(edited)
        report = scratch.why("--diff")
        file.write_text("".join(texts))
        cited = {
            each["change"]["commit"][:8] for each in report["reversals"] + report["overwritten"]
        }
        warned += bool(cited)
        agreeing += cited == {diagnostic["code"] for diagnostic in diagnostics}
    return times, warned, agreeing


def measure(scratch, path):
    texts = (scratch.path / path).read_text().splitlines()
    worded = [number for number, text in enumerate(texts, 1) if re.search(r"\w{3}", text)]
    conditions = [
        number for number in worded if re.match(r"\s*(if|raise|throw) ", texts[number - 1])
    ]
    choose = random.Random(0).sample
    cold_line, *lines = choose(worded, LINES + 1)
    started = time.perf_counter()
    with connected(scratch, path) as client:
        client.hover(cold_line)
        cold = time.perf_counter() - started
        client.lenses()  # they come after the short hovers
        ready = time.perf_counter() - started
        times, agreeing = measure_hovers(scratch, client, path, lines)
        edits, warned, agreeing_edits = measure_edits(
            scratch, client, path, choose(conditions, EDITS)
        )

    def spread(seconds):
        return f"{1000 * statistics.median(seconds):,.1f} ({1000 * max(seconds):,.1f})"

    in_time = sum(
        max(a, b) <= git
        for a, b, git in zip(times["first"], times["again"], times["blame"], strict=True)
    )
    return {
        "No cache: start to the first hover, s": cold,
        "No cache: start to all short hovers and lenses, s": ready,
        "`git blame -L N,N`, ms": spread(times["blame"]),
        "A line's first hover, the short one, ms": spread(times["first"]),
        "Its whole story is ready after, ms": spread(times["story"]),
        "A later hover, the whole story, ms": spread(times["again"]),
        "Lines whose hovers are both no slower than git": f"{in_time} of {LINES}",
        "Lines whose hovers both lead with `why`'s commit": f"{agreeing} of {LINES}",
        "Last key to diagnostics, ms": spread(edits),
        "Edits that agree with `why --diff` (warned)": f"{agreeing_edits} of {EDITS} ({warned})",
    }


def main():
    repos = arguments(__doc__).parse_args().repos
    print(describe_machine(), end="\n\n")
    columns = []
    for name, path in CASES.items():
        with scratch_clone(repos, name, "HEAD") as scratch:
            scratch.git("reset", "--quiet", "--hard")
            columns.append(measure(scratch, path))
    print_table(["", *CASES], [[label, *(each[label] for each in columns)] for label in columns[0]])


if __name__ == "__main__":
    main()
