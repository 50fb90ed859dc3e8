"""One small project, and the answers that every kind of checkout of it must give."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gitmem.api import Gitmem, Progress
from tests.support import function

BILL = "from lib.scale import weigh\n\n\n" + function("bill", "return weigh(items) * 3")
HISTORY = ["Round to three places", "Move the scale", "Weigh the parcels"]
CALLERS = [("far/away.py", 5), ("src/bill.py", 5)]
TOOLS = Path(__file__).parents[2] / ".venv" / "tools" / "bin"


def weigh(places):
    return function("weigh").replace(", 2)", f", {places})")


def shop(repo):
    retired = function("retired", "return sorted(items)[::-1]")
    repo.commit("Weigh the parcels", {"lib/old.py": weigh(2), "lib/retired.py": retired})
    repo.commit("Bill", {"src/bill.py": BILL, "far/away.py": BILL.replace("bill", "distant")})
    moved = {"lib/old.py": None, "lib/retired.py": None, "lib/scale.py": weigh(2)}
    repo.commit("Move the scale", moved)
    repo.commit("Round to three places", {"lib/scale.py": weigh(3)})
    return repo


class Said(Progress):
    def __init__(self):
        self.lines = []

    def say(self, message):
        self.lines.append(message)


def subjects(report):
    return [change["subject"] for change in report["history"]]


def sites(callers):
    return sorted((site["path"], site["line"]) for site in callers)


def ask_everything(path, scratch, *, history=HISTORY, callers=CALLERS):
    """Run each command once, and check its answer. Returns what was said on the side."""
    said = Said()
    gitmem = Gitmem(path, progress=said)
    report = gitmem.why("weigh")
    assert (report["symbol"]["path"], subjects(report)) == ("lib/scale.py", history)
    assert report["complete"] == (history[-1:] == HISTORY[-1:])
    assert sites(report["called_by"]) == callers
    if history:
        assert [each["symbol"] for each in gitmem.why_diff("HEAD^!")["symbols"]] == ["weigh"]
    note = gitmem.remember("Grams matter.", about="weigh", scope="private")["id"]
    gitmem.init()
    assert sites(gitmem.callers("weigh")["callers"]) == callers
    assert gitmem.search("weigh", kinds=["code"])["results"][0]["path"] == "lib/scale.py"
    assert [each["id"] for each in gitmem.search("grams")["results"]] == [note]
    assert gitmem.memory.check()["ok"]
    assert gitmem.status()["state"] == "current"
    assert gitmem.doctor()["ok"]
    gitmem.next.suggest()
    gitmem.wiki(output=scratch / "wiki")
    assert any("weigh" in page.read_text("utf-8") for page in (scratch / "wiki").rglob("*.md"))
    gitmem.pack.build(scratch / "built.pack")
    gitmem.uninstall()
    gitmem.pack.load(scratch / "built.pack")
    assert gitmem.index()["reused"] > len(callers)
    return said.lines


def use_a_new_git(monkeypatch):
    """Put one that has reftable first on PATH, for this test alone."""
    for folder in (os.path.dirname(shutil.which("git")), TOOLS):
        if git := shutil.which("git", path=folder):
            version = subprocess.check_output([git, "version"], text=True)
            if tuple(map(int, re.findall(r"\d+", version)[:2])) >= (2, 45):
                monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
                return
    assert not os.environ.get("REQUIRE_NEW_GIT"), "no git 2.45 or later"
    pytest.skip("it needs git 2.45 or later; .ci/install-tools installs one")
