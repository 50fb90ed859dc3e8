"""Try each limit at its value, just past it and far past it, and print what that costs.

    python -m benchmarks.limits [WORD]...

A trial takes a size, and says whether gitmem took the whole input. If not, gitmem must have said
so. Either way no traceback may show, and the memory that was there before must be as it was.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from agent_hooks.protocol import MAX_PAYLOAD_BYTES
from agent_hooks.transcripts import MAX_LINE_BYTES
from benchmarks import capped
from benchmarks.harness import GITMEM, Scratch, describe_machine, print_table
from callgraph.queries import _MAX_DEPTH as MAX_SYNTAX_DEPTH
from gitmem.git.objects import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES, MAX_TEXT_BYTES
from gitmem.history.entries import MAX_ENTRY_LENGTH
from gitmem.history.target import MAX_TARGET
from gitmem.index.chunks import _MAX_MESSAGE
from gitmem.mcp.tools import MAX_ARGUMENT, MAX_PROSE
from gitmem.memory.files import front_matter, markdown
from gitmem.memory.files.cleaning import MAX_QUESTION, MAX_TEXT
from gitmem.memory.lifecycle.transfer import MAX_BAD_LINES, MAX_IMPORT_BYTES
from gitmem.packs import container
from gitmem.privacy.user_patterns import PATTERN_SECONDS
from gitmem.search.query import MAX_QUERY
from gitmem.settings import MAX_SETTINGS_BYTES
from tests.support import processes_in, wait_until

PROSE = "Weights are rounded to cents, since a third decimal made the totals drift. "
KEPT = ".gitmem/notes/kept.md"
CUT, REFUSED = "Cut and marked, with a warning", "Refused"
LIMITS = []


def limit(what, value, unit, outcome, *, far):
    """`outcome` is what happens past the value, and `far` the multiple of it to try as well."""
    return lambda attempt: LIMITS.append((attempt, what, value, unit, outcome, far))


def filled(size, start="", end="", filler=PROSE):
    room = size - len(start) - len(end)
    return start + (filler * (room // len(filler) + 1))[: room - 1] + "." + end


class Trial:
    def __init__(self, folder):
        self.folder, self.scratch = Path(folder), Scratch(folder, None)
        self.cpu = self.megabytes = 0.0
        self.commit("Start", {"a.py": "def weigh():\n    return 1\n", KEPT: PROSE})

    def write(self, name, text):
        (path := self.scratch.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def commit(self, message, files):
        for name, text in files.items():
            self.write(name, text)
        self.scratch.git("add", "--all")
        self.scratch.git("commit", "--quiet", "--file", str(self.write("../message", message)))

    def run(self, *arguments, stdin="", until=None):
        """Both streams. With `until`, the input stays open until a line holds that."""
        costs = self.folder / "costs"
        command = [sys.executable, "-S", capped.__file__, costs, *GITMEM, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        where = {"cwd": self.scratch.path, "env": self.scratch.environment}
        with subprocess.Popen(command, text=True, **pipes, **where) as process:
            said = ""
            if until:
                print(stdin, file=process.stdin, flush=True)
                said, stdin = next(line for line in process.stdout if until in line), ""
            said += process.communicate(stdin)[0]
        if process.returncode not in (0, 1) or "Traceback" in said or "out of memory" in said:
            raise SystemExit(f"{arguments[0]} failed: {said[-1000:]}")
        if (self.scratch.path / KEPT).read_text() != PROSE:
            raise SystemExit(f"{arguments[0]} changed a memory")
        cpu, megabytes = map(float, costs.read_text().split())
        self.cpu, self.megabytes = self.cpu + cpu, max(self.megabytes, megabytes)
        return said


def taken(said, whole, refusal):
    if refusal not in said and whole not in said:
        raise SystemExit(f"neither {whole!r} nor {refusal!r} in: {said[:1000]}")
    return refusal not in said


@limit("A file", MAX_FILE_BYTES, "bytes", "Skipped; `status` lists it", far=100)
def source_file(trial, size):
    functions = (f"def step_{n}(value):\n    return weigh(value) * {n}\n\n" for n in range(16_000))
    trial.commit("Add", {"big.py": filled(size, "".join(functions), "\n", "# weigh() again\n")})
    trial.run("index")
    trial.run("why", "a.py:weigh")
    return taken(trial.run("status", "--json"), "files", "oversized")


@limit(
    "A notebook, with its outputs; its cells count as a file",
    MAX_NOTEBOOK_BYTES,
    "bytes",
    "Skipped; `status` lists it",
    far=2,
)
def notebook(trial, size):
    head = '{"nbformat": 4, "cells": [{"source": ["def plot(): pass"],\n"outputs": ["'
    tail = '"]}]}\n'
    trial.commit("Add", {"big.ipynb": head + "A" * (size - len(head) - len(tail)) + tail})
    trial.run("index")
    return taken(trial.run("status", "--json"), "files", "oversized")


@limit(
    "A past version of a file", MAX_TEXT_BYTES, "bytes", "`why` stops there, and says so", far=25
)
def past_version(trial, size):
    trial.commit(
        "Grow", {"a.py": filled(size, "def weigh():\n    return 2\n", "\n", "x = [1, 2]\n")}
    )
    trial.commit("Shrink", {"a.py": "def weigh():\n    return 3\n"})
    return taken(trial.run("why", "weigh"), "History is complete", "too large to read")


@limit("Nesting in code", MAX_SYNTAX_DEPTH, "levels", "Searched as text only", far=100)
def syntax(trial, depth):
    trial.write("deep.js", "{\n" * (depth - 1) + "function innermost() {}\n" + "}\n" * (depth - 1))
    said = trial.run("search", "innermost", "--json")
    return taken(said, '"symbol": "innermost"', '"symbol": null')


@limit("A line that `why` cites", MAX_ENTRY_LENGTH, "characters", "The rest is not read", far=200)
def changelog(trial, size):
    trial.commit("Weigh twice (#12)", {"a.py": "def weigh():\n    return 2\n"})
    trial.commit("Write up", {"CHANGES.md": filled(size - 1, "- ", " #1") + "2\n"})
    return "CHANGES.md" in trial.run("why", "weigh", "--json")


@limit("A commit message", _MAX_MESSAGE, "characters", "The rest is not searched", far=100)
def message(trial, size):
    trial.commit(filled(size, "Weigh\n\n", " zebra"), {"a.py": "def weigh():\n    return 2\n"})
    trial.run("why", "weigh")
    return '"kind": "commit"' in trial.run("search", "zebra", "--json")


@limit("A query", MAX_QUERY, "characters", "The rest is not read, with a warning", far=5)
def query(trial, size):
    return taken(trial.run("search", filled(size)), "Weights are", "only the first")


@limit("A target, or a question for `why`", MAX_TARGET, "characters", REFUSED, far=50)
def target(trial, size):
    return taken(trial.run("why", "w" * size), "www", "a target has at most")


@limit("A memory's text", MAX_TEXT, "characters", CUT, far=500)
def memory_text(trial, size):
    said = trial.run("remember", "-", stdin=filled(size))
    return taken(said, ".gitmem/notes/", "only its start was saved")


@limit("A memory's question", MAX_QUESTION, "characters", CUT, far=500)
def question(trial, size):
    said = trial.run("qa", "add", "--question=-", "--answer=So.", stdin=filled(size))
    return taken(said, ".gitmem/qa/", "only its start was saved")


def _memory(trial, text, warning):
    path = trial.write(".gitmem/notes/big.md", text)
    said = trial.run("search", "drift", "--json")
    if path.read_text() != text:
        raise SystemExit("a memory was rewritten")
    return taken(said, "big.md", warning)


@limit(
    "A memory file", markdown.MAX_FILE_BYTES, "bytes", "Its start is read, with a warning", far=100
)
def memory_file(trial, size):
    return _memory(trial, filled(size, "Drift. "), "only its start is read")


@limit(
    "Front matter", markdown.MAX_KEYS, "keys", "The rest is read as text, with a warning", far=50
)
def memory_keys(trial, count):
    keys = "".join(f"key{number}: 1\n" for number in range(count))
    return _memory(trial, f"---\n{keys}---\nDrift.", "keys, so the rest")


@limit(
    "Nesting in front matter",
    front_matter.MAX_DEPTH - 1,
    "levels",
    "That key is read as text, with a warning",
    far=10_000,
)
def memory_depth(trial, depth):
    nested = "[" * (depth - 1) + "]" * (depth - 1)
    return _memory(trial, f"---\nkey: {nested}\n---\nDrift.", "is not YAML")


@limit("A settings file", MAX_SETTINGS_BYTES, "bytes", "Named; nothing new is indexed", far=100)
def settings(trial, size):
    trial.write(".gitmem/config.toml", filled(size, "[memory]\nindex = false\n#"))
    return taken(trial.run("index", "--json"), "parsed", "of at most")


@limit(
    "Matching a redaction or ignore pattern",
    int(PATTERN_SECONDS),
    "seconds",
    "The command fails, and names it",
    far=1,
)
def pattern(trial, seconds):
    trial.write(".gitmem/config.toml", "[privacy]\nredact_patterns = ['(a|aa)+$']\n")
    trial.write("b.txt", "a" * (22 if seconds <= PATTERN_SECONDS else 100) + "!")
    return taken(trial.run("index", "--json"), "parsed", "seconds to match")


@limit("An agent hook's payload", MAX_PAYLOAD_BYTES, "bytes", "Skipped; `doctor` tells", far=3)
def hook_payload(trial, size):
    trial.scratch.run([*GITMEM, "index"])
    start = '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "'
    trial.run("hook", "claude", stdin=filled(size, start, '"}'))
    answer = {
        "hook_event_name": "Stop",
        "session_id": "s",
        "last_assistant_message": "Agreed, cents.",
    }
    if size <= MAX_PAYLOAD_BYTES:
        trial.run("hook", "claude", stdin=json.dumps(answer))
        return "Weights" in trial.run("memory", "list", "--scope=private")
    return "was skipped" not in trial.run("doctor")


def _call(trial, tool, arguments):
    client = {"name": "limits", "version": "1"}
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": opening},
        {"method": "notifications/initialized"},
        {"id": "last", "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    lines = "\n".join(json.dumps({"jsonrpc": "2.0", **each}) for each in messages)
    return trial.run("mcp", stdin=lines, until='"last"')


@limit("An MCP text or query", MAX_PROSE, "characters", REFUSED, far=10)
def mcp_text(trial, size):
    return taken(_call(trial, "remember", {"text": filled(size)}), "notes/", "takes at most")


@limit("Another MCP argument", MAX_ARGUMENT, "characters", REFUSED, far=1000)
def mcp_argument(trial, size):
    said = _call(
        trial, "why", {"target": "weigh", "at": "HEAD" + "^0" * (size // 2 - 2) + "^" * (size % 2)}
    )
    return taken(said, "a.py", "takes at most")


def _padded(path, size):
    """With a hole, which takes no disk. It is for what must be refused unread."""
    os.truncate(path, size)
    return path


@limit("A JSON Lines import", MAX_IMPORT_BYTES, "bytes", REFUSED, far=100)
def import_file(trial, size):
    path = trial.write("../lines.jsonl", '{"text": "One."}\n' * 1000)
    if size <= MAX_IMPORT_BYTES:
        with path.open("w") as file:
            file.writelines(filled(size // 50, f'{{"text": "{n} ', '"}\n') for n in range(50))
    said = trial.run("memory", "import", _padded(path, size), "--json")
    return taken(said, '"imported": [{', "split it")


@limit("Its lines that are not JSON", MAX_BAD_LINES, "lines", REFUSED, far=5000)
def import_lines(trial, count):
    path = trial.write("../lines.jsonl", "not JSON\n" * count + '{"text": "One."}\n')
    return taken(trial.run("memory", "import", path, "--json"), '"imported": [{', "is not read")


@limit("A line of a transcript", MAX_LINE_BYTES, "bytes", "Skipped, with a warning", far=3)
def transcript(trial, size):
    def line(role, text):
        return json.dumps({"type": role, "sessionId": "s", "message": {"content": text}}) + "\n"

    start, end = line("user", "@").split("@")
    turns = [line("user", "Why round?"), line("assistant", PROSE), filled(size, start, end)]
    path = trial.write("../talk.jsonl", "".join([*turns, line("assistant", PROSE)]))
    return taken(trial.run("memory", "import", path, "--json"), '"imported": [{', "are skipped")


def _pack(trial):
    trial.scratch.run([*GITMEM, "pack", "build", "--output", "../small.pack"])
    return container.Pack((trial.folder / "small.pack").read_bytes(), "")


def _claiming(trial, size, unpacked):
    """A pack of this size, most of it a part from a later version that is never unpacked."""
    heading, count = _pack(trial).heading._asdict(), 128
    room = size - container._START.size - 4 - 8192
    shares = [[(total + n) // count for n in range(count)] for total in (room, unpacked)]
    later = {"version": "1", "blocks": [[*pair, 1] for pair in zip(*shares, strict=True)]}
    head = (8192).to_bytes(4) + json.dumps(heading | {"parts": {"later": later}}).encode().ljust(
        8192
    )
    checksum, zeros = hashlib.sha256(head), bytes(1 << 20)
    for start in range(0, room if size <= container.MAX_BYTES else 0, len(zeros)):
        checksum.update(zeros[: room - start])
    path = trial.folder / "large.pack"
    path.write_bytes(container._START.pack(b"gitmempk", 1, size, checksum.digest()) + head)
    return taken(trial.run("pack", "load", _padded(path, size)), "does not know", "oversized")


@limit("A pack", container.MAX_BYTES, "bytes", REFUSED, far=100)
def pack_file(trial, size):
    return _claiming(trial, size, 1000)


@limit("A pack, unpacked", container._MAX_UNPACKED_BYTES, "bytes", REFUSED, far=100)
def pack_unpacked(trial, size):
    return _claiming(trial, 100 << 20, size)


@limit("A pack, unpacked, beyond 40 MiB", container._MAX_RATIO, "times its size", REFUSED, far=4)
def pack_ratio(trial, ratio):
    """Ten commits whose messages make up the bulk."""
    pack = _pack(trial)
    ((key, (row,)),) = pack.rows("commits")
    noise = os.urandom(100_000).hex()

    def assembled(length):
        long = row.replace(b"Start", filled(length, noise, filler="a ").encode())
        rows = {key[:-1] + bytes([number]): (long,) for number in range(10 * (1 + ratio // 100))}
        parts = {"commits": container.Part(pack.versions["commits"], rows)}
        return container.assemble(pack.heading, parts, {})

    allowed = container._MAX_BLOCK_BYTES + ratio * len(assembled(10 << 20))
    data = assembled(min(int(allowed / 10 * 0.995), 20 << 20))
    (path := trial.folder / "large.pack").write_bytes(data)
    return taken(trial.run("pack", "load", path), "10 commits", "oversized")


def cost(attempt, sizes, is_within):
    """The most that any of these sizes takes."""
    trials = []
    for size in dict.fromkeys(sizes):
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial := Trial(folder))
            if attempt(trial, size) != is_within:
                raise SystemExit(f"{attempt.__name__} is not as stated at {size:,}")
            wait_until(lambda: not processes_in(folder))  # a hook leaves a worker
    return f"{max(t.cpu for t in trials):.1f} s, {max(t.megabytes for t in trials):,.0f} MB"


def spelled(value, unit):
    for factor, name in ((1 << 30, "GiB"), (10**6, "MB"), (1000, "KB")) if unit == "bytes" else ():
        if value % factor == 0:
            return f"{value // factor} {name}"
    return f"{value:,} {unit}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the trials whose names hold one of these")
    words, rows = parser.parse_args().words or [""], []
    for attempt, what, value, unit, outcome, far in LIMITS:
        if any(word in attempt.__name__ for word in words):
            beyond = [value + 1, max(value * far, value + 1)]
            costs = cost(attempt, [value], True), cost(attempt, beyond, False)
            rows.append([what, spelled(value, unit), outcome, *costs])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(f"{describe_machine()}; capped at {capped.GIGABYTES} GiB and {capped.SECONDS} s\n")
    print_table(["What", "Limit", "Past it", "Cost at it", "Cost past it"], rows)


if __name__ == "__main__":
    main()
