"""Fuzz gitmem's own parsers with atheris, and look for inputs that take them too long.

pip install --target /tmp/atheris atheris
PYTHONPATH=/tmp/atheris python -m benchmarks.fuzz [--seconds 60] [PARSER]...
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from benchmarks.fuzz import samples
from benchmarks.fuzz.growth import Overdue, steep_inputs, within
from benchmarks.harness import describe_machine, print_table

_HANG_SECONDS = 5


def fuzz(name, folder, seconds):
    """In a process of its own, which libFuzzer ends. A finding is printed once, and it goes on."""
    import atheris

    with atheris.instrument_imports(include=["gitmem", "agent_hooks"]):
        oracles = importlib.import_module("benchmarks.fuzz.oracles").Oracles(folder)
    corpus, dictionary, seen = Path(folder, "corpus"), Path(folder, "words"), set()
    corpus.mkdir()
    for number, sample in enumerate(samples.samples(oracles, name)):
        (corpus / str(number)).write_bytes(sample)
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in samples.words(name))
    dictionary.write_text("".join(f'"{word}"\n' for word in spelled))

    def try_one(data):
        try:
            with within(_HANG_SECONDS):
                getattr(oracles, name)(data)
        except (Exception, Overdue) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in seen:
                seen.add(kind)
                print(f"{kind}: {data!r}", flush=True)

    options = [f"-max_total_time={seconds}", f"-dict={dictionary}", f"-artifact_prefix={folder}/"]
    options += ["-max_len=8192", "-seed=1", "-print_final_stats=1", str(corpus)]
    atheris.Setup([name, *options], try_one)
    atheris.Fuzz()


def fuzzed(name, seconds):
    """The number of executions, and the findings."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks.fuzz", "--in", folder, f"--seconds={seconds}"]
        done = subprocess.run([*command, name], capture_output=True, text=True, errors="replace")
    runs = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    if runs is None or done.returncode:
        raise SystemExit(f"the fuzzer failed on {name}: {done.stderr[-2000:]}")
    return int(runs[1]), done.stdout.splitlines()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER")
    parser.add_argument("--seconds", type=int, default=60, help="for each; 0 needs no atheris")
    parser.add_argument("--pairs", type=int, default=100, help="of words to repeat; -1 for none")
    parser.add_argument("--in", dest="folder", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        return fuzz(options.parsers[0], options.folder, options.seconds)
    from benchmarks.fuzz.oracles import NAMES, Oracles

    rows = []
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("GIT", "XDG_"))]:
            del os.environ[name]
        os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1", GITMEM_EMBEDDER="none")
        oracles = Oracles(home)
        for name in options.parsers or NAMES:
            runs, found = fuzzed(name, options.seconds) if options.seconds else (0, [])
            long = steep_inputs(getattr(oracles, name), name, options.pairs)
            trials = list(long) if options.pairs >= 0 else []
            found += filter(None, trials)
            for finding in found:
                print(f"{name}: {finding}", file=sys.stderr, flush=True)
            rows.append([name.replace("_", " "), f"{runs:,}", f"{len(trials):,}", len(found)])
        oracles.close()
    print(f"{describe_machine()}\n")
    print_table(["Parser", "Executions", "Long inputs", "Findings"], rows)
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
