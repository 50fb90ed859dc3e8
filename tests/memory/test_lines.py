"""Anchors to the lines that a note is about, and rules, which no edit outdates."""

import pytest

from gitmem.memory.anchors.lines import Lines
from tests.memory.support import REWEIGHED, gitmem, remember, shown, verdict
from tests.support import clone

METHODS = "".join(
    f"    def step_{n}(self):\n        return self.total + {n}\n\n" for n in range(20)
)
CLIENT = (
    "class Client:\n"
    "    def __init__(self):\n"
    "        self.max_hops = 7\n"
    "        self.pool = open_pool(size=10, linger=5)\n\n"
    f"{METHODS}"
    "    def follow_redirect(self, reply):\n"
    "        return self.send(reply.location)\n"
)
ELSEWHERE = CLIENT.replace("total + 3\n", "total * 3\n")


@pytest.mark.parametrize(
    ("text", "about", "old", "new"),
    [
        ("Logins take seven.", "client.py:3", "= 7", "= 7 * 2"),
        ("Logins need a max_hops of seven.", "Client", "= 7", "= 5"),
        ("Logins need a max_hops of seven.", "client.py", "= 7", "= 5"),
        ("The pool size is what the gateway allows.", "Client", "size=10", "size=50"),
        ("follow_redirect drops the body.", "Client", "reply.location", "reply.url"),
    ],
)
def test_a_note_on_a_large_class_goes_stale_only_with_its_lines(
    project, tmp_path, text, about, old, new
):
    project.commit("Add", {"client.py": CLIENT})
    note = remember(project, text, about=about)
    wrapped = ELSEWHERE.replace("(size=10, linger=5)", "(  # why\n  size=10,\n  linger=5,\n)")
    project.commit("Elsewhere", {"client.py": f"import os\n{wrapped}"})
    assert verdict(clone(project, tmp_path / "shallow", "--depth=1"), note) == ("current", None)
    change = project.commit("There", {"client.py": ELSEWHERE.replace(old, new)})
    assert verdict(project, note) == ("changed", change)
    gitmem(project).memory.confirm(note)
    project.commit("Elsewhere again", {"client.py": CLIENT.replace(old, new)})
    assert verdict(project, note) == ("current", None)


def test_a_note_on_no_line_in_particular_is_about_all_of_them(project):
    project.commit("Add", {"client.py": CLIENT})
    note = remember(project, "It is safe to share between threads.", about="Client")
    change = project.commit("Elsewhere", {"client.py": ELSEWHERE})
    assert verdict(project, note) == ("changed", change)


def test_lines_are_reported_where_they_are_today(project):
    project.commit("Add", {"client.py": CLIENT})
    note = remember(project, "Logins take seven.", about="client.py:3")
    project.write({"client.py": f"import os\n\n{CLIENT}"})
    assert shown(project, note)["anchors"][0]["lines"] == [5]


def test_a_twin_of_a_line_does_not_vouch_for_it():
    code = b"def a():\n    return None\ndef b():\n    return None\n"
    prints = Lines(code).fingerprint({4})
    assert not Lines(code.removesuffix(b"None\n") + b"1\n").holds(prints)


def test_the_end_of_a_long_string_opens_no_docstring():
    assert list(Lines(b'a = """\nb\n"""\nc = 1\n"""Docs."""\n').tokens) == [1, 2, 4]


def test_a_rule_stands_as_long_as_its_code_exists(project):
    rule = remember(project, "Never round twice.", about="weigh_items")
    claim = remember(project, "It rounds to two digits. Don't change that.", about="weigh_items")
    change = project.commit("Three digits", {"scale.py": REWEIGHED})
    assert verdict(project, rule) == ("current", None)
    assert verdict(project, claim) == ("changed", change)
    removal = project.commit("Drop it", {"scale.py": None})
    assert verdict(project, rule) == ("gone", removal)


def test_so_does_a_rule_that_was_given_to_an_agent(project):
    order = "From now on always go through `weigh_items` for weights."
    rule = gitmem(project).add_qa(order, "Understood.", captured=True)["id"]
    claim = gitmem(project).add_qa("What of `weigh_items`?", "It rounds.", captured=True)["id"]
    project.commit("Three digits", {"scale.py": REWEIGHED})
    assert (verdict(project, rule)[0], verdict(project, claim)[0]) == ("current", "changed")


def test_constants_and_package_variables_are_anchored_from_the_text(project):
    files = {
        "limits.py": "TIMEOUT = 5\nJSON = dict\nRETRIES = 2\n\ndef NEVER(): pass\n",
        "pool.go": "package store\n\nvar (\n\tMaxIdle = 4\n\tmaxOpen = 9\n)\n",
    }
    project.commit("Add", files)
    saved = gitmem(project).remember("TIMEOUT and store.MaxIdle suit JSON but NEVER changed.")
    assert saved["about"] == ["pool.go:MaxIdle", "limits.py:TIMEOUT"]
    project.commit("Others", {path: text.replace("9", "8") for path, text in files.items()})
    assert verdict(project, saved["id"]) == ("current", None)
    change = project.commit("Idle", {"pool.go": files["pool.go"].replace("4", "6")})
    assert verdict(project, saved["id"]) == ("changed", change)
