"""The real Neovim, set up with the very lines that the manual gives."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lsp.support import WHY_37
from tests.support import processes_in, wait_until

ROOT = Path(__file__).parents[2]
NEOVIM = shutil.which("nvim", path=ROOT / ".venv/neovim/bin")


def test_hover_warning_note_and_lens(project, tmp_path):
    if not NEOVIM:
        if os.environ.get("REQUIRE_NEOVIM") == "1":
            pytest.fail("nvim is not in .venv/neovim/bin; run .ci/install-tools")
        pytest.skip("needs Neovim 0.12, from .ci/install-tools")
    manual = (ROOT / "docs/reference/editors.md").read_text("utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"(?s)```lua\n(.*?)```", manual)[1])
    environment = {
        name: os.environ[name] for name in os.environ if name.startswith(("GIT", "HOME"))
    }
    environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    script = Path(__file__).with_name("neovim.lua")
    # The script runs once start-up is over, as keys would.
    start = f"lua vim.schedule(function() dofile([[{script}]]) end)"
    result = subprocess.run(
        [NEOVIM, "--headless", "-n", "-u", tmp_path / "init.lua", "net.py", "-c", start],
        cwd=project.path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    seen = json.loads(result.stdout)
    assert seen.get("failure") is None, result.stderr
    assert WHY_37 in seen["hover"]
    assert seen["warning"].startswith(f"Overwrites {project.fix[:8]}")
    assert seen["marked"] == ["timeout = len('\U0001f600')"]
    assert sorted(seen["lenses"]) == [
        "note: Headers may be empty.",
        "tried and reverted: Retry when rate limited",
    ]
    wait_until(lambda: not processes_in(project.path))
