import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the harness needs Linux")
def test_a_few_faults_of_each_kind_do_no_harm_and_each_check_can_fail():
    command = [sys.executable, "-m", "benchmarks.faults", "--short", "--jobs", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    rows = [line.split(" | ") for line in done.stdout.splitlines() if line.startswith("|")][2:]
    assert len(rows) == 7
    assert "found in 7 of 7 controls" in done.stdout
