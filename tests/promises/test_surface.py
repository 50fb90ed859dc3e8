"""Commands, JSON fields, MCP tools, settings, addresses and the Python API stay as promised."""

import json
import shlex

import pytest

from gitmem.api import Gitmem, Progress
from gitmem.cli import main
from gitmem.viewer.routes import Site
from tests.promises import snapshots
from tests.promises.__main__ import SURFACES
from tests.promises.json_fields import mismatches
from tests.promises.reference import PAGE, reference
from tests.promises.support import DECISION, LESSON, SAMPLES
from tests.promises.surface import all_commands

STALE = f"run `{snapshots.REFRESH}`, and commit what it writes"
# In order: a command, and the method whose answer it prints.
ANSWERS = [
    ("index", "index"),
    ("why weigh --save", "why"),
    ("why scales/core.py:7", "why"),
    ("why scales/core.py", "why"),
    ("why calibrate", "why"),
    ("why weigj", "a bad target"),
    ("blame scales/core.py", "blame"),
    ("why --diff HEAD~5", "why_diff"),
    ("search rounding digits --explain --save", "search"),
    ("search who calls weigh", "search"),
    (f"show {DECISION} HEAD", "show"),
    ("memory show a8e48c8ce16e af0173df2182", "show"),
    ("callers weigh", "callers"),
    ("callees main", "callees"),
    ("graph path main weigh", "graph.path"),
    ("graph around weigh", "graph.around"),
    ("graph hubs", "graph.hubs"),
    ("graph impact --diff HEAD~5", "graph.impact"),
    ("remember Weigh twice. --about weigh", "remember"),
    ("qa add --question Why? --answer Drift.", "add_qa"),
    ("share f51d33b84ec8", "share"),
    ("memory list --all", "memory.list"),
    ("memory grep digits", "memory.grep"),
    ("memory stats", "memory.stats"),
    ("memory check --fail-on never", "memory.check"),
    ("next", "next.suggest"),
    ("next accept {id}", "next.accept"),
    ("next dismiss {id}", "next.dismiss"),
    (f"memory confirm {LESSON}", "memory.confirm"),
    (f"memory pin {LESSON}", "memory.pin"),
    (f"memory unpin {LESSON}", "memory.pin"),
    (f"memory forget {LESSON}", "memory.forget"),
    (f"memory restore {LESSON}", "memory.restore"),
    (f"memory retract {LESSON}", "memory.retract"),
    ("memory prune", "memory.prune"),
    ("memory curate --now --again", "memory.curate"),
    ("memory proposals", "memory.proposals"),
    ("memory reject --all", "memory.reject"),
    ("memory accept ab8c5ce8efcc", "memory.accept"),
    ("memory export", "memory.export"),
    (f"memory import {shlex.quote(str(SAMPLES / 'export.jsonl'))}", "memory.import_"),
    ("memory import", "memory.import_conversations"),
    ("pack build -o ../shard.pack --shard 1/1 --no-vectors", "pack.build"),
    ("pack merge -o ../whole.pack ../shard.pack", "pack.merge"),
    ("pack info ../whole.pack", "pack.info"),
    ("pack load ../whole.pack --index", "pack.load"),
    ("pack push ../whole.pack", "pack.push"),
    ("pack pull", "pack.pull"),
    ("forge sync", "forge.sync"),
    ("forge clear", "forge.clear"),
    ("wiki", "wiki"),
    ("view --export ../site", "view --export"),
    ("init", "init"),
    ("status", "status"),
    ("doctor", "doctor"),
    ("doctor --context", "context_cost"),
    ("uninstall", "uninstall"),
]
# A bookmark, what its page shows, and what it must not.
ADDRESSES = [
    ("/", "Cap the tare", None),
    ("/search?q=pharmacies&kind=commit", "Round more finely", "Round to three digits"),
    ("/why/scales/core.py:weigh", "Pharmacies weigh in milligrams.", None),
    ("/why/lib.py:weigh", "Pharmacies weigh in milligrams.", None),
    ("/why/tare", "Cap the tare", None),
    ("/why/scales/core.py:calibrate", "Drop calibration", None),
    ("/why/app.py", "Move the library into a package", None),
    ("/why/scales", "core.py", "Label.java"),
    ("/show/a26645a7840a", "Pharmacies weigh in milligrams.", None),
    (f"/show/{DECISION}", "Round to two digits.", None),
    ("/memories?kind=lesson&page=1", "Never subtract a box twice", "Support ounces."),
    ("/memories?tag=units&agent=claude", "Round to three digits", "Should tare have"),
    ("/memories?state=gone", "Drift is reset", "Should tare have"),
    ("/memories?scope=user&repo=all", "Answer in metric units.", "Support ounces."),
]


@pytest.mark.parametrize("name", SURFACES)
def test_nothing_promised_is_broken_and_all_that_is_new_is_promised(name):
    promised, present = snapshots.read(name), SURFACES[name]()
    assert snapshots.broken(promised, present) == []
    assert present == promised, STALE


def test_an_addition_is_told_from_a_break():
    promised = {("why", ""): set(), ("why", "--at"): {"value"}, ("why", "to"): {"!required"}}

    def broken(changes):
        present = {key: facts for key, facts in (promised | changes).items() if facts is not None}
        return snapshots.broken(promised, present)

    assert broken({("why", "--at"): {"value", "many"}, ("why", "to"): set()}) == []
    assert broken({("why", "--new"): {"value"}, ("other", "id"): {"!required"}}) == []
    assert broken({("why", "--at"): None}) == ["why --at is gone"]
    assert broken({("why", "--at"): {"alone"}}) == ["why --at lost value"]
    assert broken({("why", "--at"): {"value", "!one-of"}}) == ["why --at is now !one-of"]
    assert broken({("why", "--new"): {"!required"}}) == ["why --new is new and required"]


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), STALE


def test_every_command_prints_the_promised_json(project, tmp_path, capsys, github):
    project.git("clone", "--quiet", "--bare", ".", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    project.git("remote", "add", "forge", f"https://github.com/{github.project}")
    promised, suggestion = snapshots.read("json"), None

    for typed, method in ANSWERS:
        words = shlex.split(typed.replace("{id}", str(suggestion)))
        code = main(["-C", str(project.path), *words, "--json"])
        printed = capsys.readouterr()
        assert code == (method == "a bad target"), (typed, printed)
        fields = {path: facts for (owner, path), facts in promised.items() if owner == method}
        answer = json.loads(printed.out)
        assert list(mismatches(fields, answer)) == [], typed
        suggestion = answer["suggestions"][0]["id"] if typed == "next" else suggestion

    with_json = (name for name, command in all_commands() if "--json" in command.shared_options)
    tried = [f"{typed} " for typed, _ in ANSWERS]
    assert [name for name in with_json if not any(t.startswith(f"{name} ") for t in tried)] == []


def test_bookmarks_lead_to_the_same_pages(project):
    site = Site(Gitmem(project.path))
    for address, shown, hidden in ADDRESSES:
        answer = site.answer(address, Progress())
        if answer.status == 302:
            answer = site.answer(answer.location, Progress())
        page = answer.html.replace("<mark>", "").replace("</mark>", "")
        assert (answer.status, shown in page) == (200, True), address
        assert hidden is None or hidden not in page, address
