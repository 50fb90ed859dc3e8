import re

import pytest

from fixtures.repos.languages import STORIES
from fixtures.repos.languages.story import HERE, build
from tests.memory.hashes import HASHES
from tests.memory.support import (
    PARSE,
    REWEIGHED,
    SCALE,
    WEIGH,
    file_of,
    gitmem,
    on,
    remember,
    shown,
    verdict,
)
from tests.support import clone, function, screen

REFORMATTED = SCALE.replace("    total = 0", "    # Start afresh.\n    total = (0)").replace(
    "'", '"'
)


def squash(repo, branch):
    """With a title and no more, and with no trace left of the branch."""
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "--quiet", "--squash", branch)
    commit = repo.commit("Squashed")
    repo.git("branch", "--quiet", "-D", branch)
    return commit


def test_a_note_survives_rebase_squash_move_and_reformat_until_a_real_change(project, tmp_path):
    project.git("checkout", "--quiet", "-b", "topic")
    project.commit("Keep three digits", {"scale.py": REWEIGHED})
    note = remember(project, about="weigh_items")
    project.commit("Add a note")
    project.git("checkout", "--quiet", "main")
    project.commit("Elsewhere", {"other.py": "x = 1\n"})
    project.git("rebase", "--quiet", "main", "topic")
    assert verdict(project, note) == ("current", None)
    squash(project, "topic")
    moved = WEIGH.replace("2)", "3)").replace("weigh_items", "mean_weight")
    project.commit("Move and rename", {"scale.py": PARSE, "maths/mean.py": moved})
    moved = moved.replace("(items):", '(\n    items: list,\n):\n    """Docs."""')
    project.commit("Reformat", {"maths/mean.py": moved})
    fresh = clone(project, tmp_path / "fresh")
    assert on(fresh, "mean_weight")[note]["state"] == "current"
    assert shown(fresh, note)["anchors"][0]["now"] == "maths/mean.py:mean_weight"
    change = fresh.commit("Count zeros", {"maths/mean.py": moved.replace("> 0", ">= 0")})
    fresh.commit("Count more", {"maths/mean.py": moved.replace("> 0", ">= -1")})
    assert verdict(fresh, note) == ("changed", change)
    assert f"changed in {change[:8]} Count zeros" in screen(fresh, "mean_weight")
    removal = fresh.commit("Drop it", {"maths/mean.py": None})
    assert verdict(fresh, note) == ("gone", removal)
    assert on(fresh, "maths/mean.py:mean_weight")[note]["state"] == "gone"


def test_a_revert_makes_it_current_again_and_at_sees_the_past(project):
    note = remember(project, about="weigh_items")
    change = project.commit("Three digits", {"scale.py": REWEIGHED})
    project.commit("Two again", {"scale.py": SCALE})
    assert on(project, "weigh_items")[note]["state"] == "current"
    assert on(project, "weigh_items", at=change)[note]["state"] == "changed"


def test_uncommitted_edits_count(project):
    note = remember(project, about="weigh_items")
    project.write({"scale.py": REFORMATTED.replace("weigh_items", "weigh").replace("\n", "\r\n")})
    assert on(project, "weigh")[note]["state"] == "current"
    project.write({"scale.py": REWEIGHED})
    stale = on(project, "weigh_items")[note]["stale"]
    assert (stale["state"], stale["commit"], stale["uncommitted"]) == ("changed", None, True)
    project.write({"scale.py": PARSE})
    assert verdict(project, note) == ("gone", None)


def test_an_edit_is_blamed_without_tracing_a_file_that_no_later_commit_changed(
    project, monkeypatch
):
    note = remember(project, about="weigh_items")
    project.commit("Elsewhere", {"other.py": "x = 1\n"})
    project.write({"scale.py": REWEIGHED})
    monkeypatch.delattr("gitmem.history.lineage.Tracer.trace")
    stale = shown(project, note)["stale"]
    assert (stale["state"], stale["commit"], stale["uncommitted"]) == ("changed", None, True)


def test_a_note_on_code_that_no_commit_ever_held(project):
    draft = function("tare", "return items[0].weight - items[0].box * 2")
    project.write({"tare.py": draft})
    note = remember(project, about="tare", scope="private")
    project.write({"tare.py": None, "net.py": draft.replace("tare", "net_weight")})
    assert on(project, "net_weight")[note]["state"] == "current"
    project.write({"net.py": None, "tare.py": draft.replace("* 2", "* 3")})
    commit = project.commit("Add tare")
    assert verdict(project, note) == ("changed", commit)


def test_a_squash_that_overtakes_a_note_is_blamed_for_it(project, tmp_path):
    project.commit("An older change", {"scale.py": SCALE.replace("> 0", "> 1")})
    project.git("checkout", "--quiet", "-b", "topic")
    project.commit("One", {"scale.py": SCALE.replace("> 0", "> 2")})
    note = remember(project, about="weigh_items")
    project.commit("Two", {"scale.py": SCALE.replace("> 0", "> 3")})
    squashed = squash(project, "topic")
    assert verdict(clone(project, tmp_path / "fresh"), note) == ("changed", squashed)


@pytest.mark.parametrize(
    ("files", "target", "state"),
    [
        ({"scale.py": REFORMATTED}, "weigh_items", "current"),
        ({"scale.py": SCALE.replace("weigh_items", "weigh")}, "weigh", "current"),
        ({"scale.py": PARSE, "lib/mean.py": WEIGH}, "weigh_items", "current"),
        ({"scale.py": None, "lib/scale.py": SCALE.replace("weigh_items", "w")}, "w", "current"),
        ({"scale.py": None, "lib/all.py": REWEIGHED}, "weigh_items", "changed"),
        ({"scale.py": PARSE}, None, "gone"),
    ],
)
def test_a_shallow_clone_judges_by_content(project, tmp_path, files, target, state):
    note = remember(project, about="weigh_items")
    project.commit("Change", files)
    shallow = clone(project, tmp_path / "shallow", "--depth=1")
    assert verdict(shallow, note) == (state, None)
    assert target is None or on(shallow, target)[note]["state"] == state


def test_a_namesake_or_a_twin_does_not_inherit_a_note(project):
    project.commit("Add a twin", {"twin.py": WEIGH.replace("weigh_items", "weigh_again")})
    project.commit("Add a namesake", {"other.py": function("weigh_items", "return 1")})
    note = remember(project, about="scale.py:weigh_items")
    assert on(project, "weigh_again") == on(project, "other.py:weigh_items") == {}
    removal = project.commit("Drop it", {"scale.py": PARSE})
    assert verdict(project, note) == ("gone", removal)
    assert on(project, "weigh_again") == on(project, "other.py:weigh_items") == {}


def test_renaming_a_class_or_a_recursive_function_is_cosmetic(project):
    source = (
        "class Box:\n    def open(self, key):\n        return self.locks[key].turn(self.lid, 90)\n"
        "\n\ndef depth(node):\n    if not node.children:\n        return 0\n"
        "    return 1 + max(depth(child) for child in node.children)\n"
    )
    project.commit("Add", {"box.py": source})
    method, walk = remember(project, about="Box.open"), remember(project, about="depth")
    project.commit("Rename", {"box.py": source.replace("Box", "Crate").replace("depth", "height")})
    assert on(project, "Crate.open")[method]["state"] == "current"
    assert on(project, "height")[walk]["state"] == "current"
    assert on(project, "Crate").keys() == {method}
    assert on(project, "box.py").keys() == {method, walk}


def test_each_overload_has_its_own_notes(repo):
    source = "class A {\n int f(int a) { return a + 1; }\n int f(String s) { return 7; }\n}\n"
    repo.commit("Add", {"A.java": source})
    first, second = remember(repo, about="A.java:2"), remember(repo, "Other.", about="A.java:3")
    change = repo.commit("Edit", {"A.java": source.replace("a + 1", "a + 2")})
    assert (verdict(repo, first), verdict(repo, second)) == (("changed", change), ("current", None))
    assert on(repo, "A.java:2").keys() == {first}


def test_overload_stubs_that_came_later_do_not_hide_the_commit(project):
    note = remember(project, about="weigh_items")
    stubs = "".join(f"@overload\ndef weigh_items(items: {t}): ...\n" for t in ("list", "set"))
    project.commit("Type it", {"scale.py": stubs + SCALE})
    change = project.commit("Keep three digits", {"scale.py": stubs + REWEIGHED})
    assert verdict(project, note) == ("changed", change)


def test_a_note_on_a_getter_is_listed_with_its_setter(repo):
    getter = "class A:\n    @property\n    def size(self): return 1\n"
    repo.commit("Add", {"a.py": f"{getter}    @size.setter\n    def size(self, to): self.n = to\n"})
    note = remember(repo, about="a.py:3")
    assert on(repo, "A.size").keys() == {note}


def test_files_and_folders_are_anchors_too(project):
    source = f"import os\nfrom a import b\n\n{SCALE}"
    project.commit("Add", {"lib/scale.py": source, "scale.py": None})
    code, doc = remember(project, about="lib/scale.py"), remember(project, about="README.md")
    folder = remember(project, about="lib")
    tidied = f'"""Docs."""\nimport os  # why\nfrom a import (\n    b,\n)\n\n{REFORMATTED}'
    project.commit("Tidy", {"lib/scale.py": tidied, "README.md": "# Scale\n\nIt\nweighs.\n"})
    assert {verdict(project, each)[0] for each in (code, doc, folder)} == {"current"}
    move = project.commit("Move", {"lib/scale.py": None, "src/scales.py": tidied})
    assert on(project, "src/scales.py")[code]["state"] == "current"
    assert verdict(project, folder)[0] == "gone"
    change = project.commit("Import more", {"src/scales.py": f"import re\n{tidied}"})
    assert verdict(project, code) == ("changed", change) != ("changed", move)


@pytest.mark.parametrize("damage", ["code0:", "code1:0"])
def test_an_anchor_from_another_parser_is_judged_by_its_text_in_history(project, damage):
    note = remember(project, about="weigh_items")
    path = file_of(project, note)
    text = path.read_text().replace("code1:", damage)
    path.write_text(re.sub("  commit: .*\n", "", text) if damage == "code0:" else text)
    project.commit("Reformat", {"scale.py": REFORMATTED})
    assert verdict(project, note) == ("current", None)
    change = project.commit("Three digits", {"scale.py": REWEIGHED})
    assert verdict(project, note) == ("changed", change)


def test_only_what_must_be_code_is_anchored_from_the_text(project):
    names = ("send", "timeout", "get", "reset", "GitHub", "shared_name")
    common = "".join(function(name, f"return {n}") for n, name in enumerate(names))
    client = "class Client:\n    def close(self): pass\n    def url(self): pass\n"
    project.commit("Add", {"a.py": common + client, "b.py": function("shared_name")})

    def anchored(text):
        return gitmem(project).remember(text)["about"]

    assert (
        anchored("We send after a timeout, e.g. to GitHub. The Client must close its `url`.") == []
    )
    assert anchored("See json.get(), shared_name and https://x.invalid/parse_header") == []
    assert anchored("```\nweigh_items()\n```") == []
    assert anchored("Call `get`, reset() and client.close(), then weigh_items; see README.md.") == [
        "README.md",
        "a.py:get",
        "a.py:reset",
        "a.py:Client.close",
        "scale.py:weigh_items",
    ]
    assert anchored("shared_name in b.py") == ["b.py:shared_name"]


def test_what_it_is_about_decides_its_state_and_not_what_it_mentions(project):
    note = remember(project, "Unlike weigh_items, it raises.", about="parse_header")
    project.commit("Three digits", {"scale.py": REWEIGHED})
    assert on(project, "parse_header")[note]["state"] == "current"
    assert on(project, "weigh_items")[note]["state"] == "changed"
    assert gitmem(project).memory.check()["ok"]


def converse(repo, source, question, **details):
    repo.write({"scale.py": source})
    return gitmem(repo).add_qa(question, "Done.", **details)["id"]


def links(repo):
    return {key: memory["produced"] for key, memory in on(repo, "scale.py").items()}


def test_conversations_stay_beside_their_commits_through_amend_rebase_and_squash(project, tmp_path):
    onlooker = gitmem(project).add_qa("What does weigh_items do?", "It weighs.")["id"]
    project.commit("Add a log")
    project.git("checkout", "--quiet", "-b", "topic")
    first = converse(project, REWEIGHED, "Can weigh_items keep three digits?")
    project.commit("One")
    project.git("commit", "--quiet", "--amend", "-m", "One, amended")
    second = converse(project, REWEIGHED.replace("> 0", "> 1"), "Can weigh_items skip dust?")
    project.commit("Two")
    project.git("checkout", "--quiet", "main")
    project.commit("Elsewhere", {"other.py": "x = 1\n"})
    project.git("rebase", "--quiet", "main", "topic")
    two, one = project.git("rev-list", "-2", "HEAD").split()
    assert links(clone(project, tmp_path / "rebased")) == {onlooker: None, first: one, second: two}
    assert re.search(f"{two[:8]} .* Two .*\n.*\n    {second} ", screen(project, "weigh_items"))
    squashed = squash(project, "topic")
    project.commit("Unrelated", {"scale.py": REWEIGHED.replace("> 0", "> 5")})
    fresh = clone(project, tmp_path / "fresh")
    assert links(fresh) == {onlooker: None, first: squashed, second: squashed}


def test_drafts_link_through_their_conversation_and_an_abandoned_edit_does_not(project):
    private = {"scope": "private", "about": "weigh_items"}
    abandoned = converse(project, SCALE.replace("> 0", "> 9"), "Try nine?", **private)
    draft = converse(project, SCALE.replace("> 0", "> 8"), "Eight?", conversation="c", **private)
    final = converse(project, REWEIGHED, "No, three digits.", conversation="c", **private)
    commit = project.commit("Three digits")
    assert links(project) == {abandoned: None, draft: commit, final: commit}


def test_a_turn_saved_just_after_its_commit_is_linked(project):
    project.write({"scale.py": REWEIGHED})
    project.git("commit", "--quiet", "-am", "Three digits", env={"GIT_COMMITTER_DATE": ""})
    turn = gitmem(project).add_qa("Fix weigh_items, not parse_header.", "Committed.")["id"]
    assert on(project, "weigh_items")[turn]["produced"] == project.head()
    assert on(project, "parse_header")[turn]["produced"] is None


def test_a_much_discussed_symbol_keeps_to_its_budget(project):
    text = file_of(project, note := remember(project, about="weigh_items")).read_text()
    copies = {f"a{n:011}": text.replace("Round", f"Take {n}: round") for n in range(70)}
    project.write({f".gitmem/notes/{k}.md": v.replace(note, k) for k, v in copies.items()})
    report = gitmem(project).why("weigh_items")
    assert (len(report["memories"]), report["more_memories"]) == (50, 21)
    card = screen(project, "weigh_items")
    assert len(card) < 2500 and "Folded: 65 memories" in card
    assert len(on(project, "weigh_items", everything=True)) == 71


@pytest.mark.parametrize("language", STORIES)
def test_anchors_follow_a_symbol_in_every_language(repo, language):
    story = STORIES[language]
    commits, notes = build(repo, story), {}
    line = (story.first_file.partition(HERE)[0] + story.symbol.rstrip()).count("\n") + 1
    for step in ("introduce", "edit the body"):
        repo.git("checkout", "--quiet", commits[step])
        notes[step] = remember(repo, step, about=f"{story.paths[0]}:{line}")
    assert shown_hash(repo, notes["introduce"]) == HASHES[language]
    repo.git("checkout", "--quiet", "main")
    assert verdict(repo, notes["introduce"]) == ("changed", commits["edit the body"])
    assert on(repo, story.rename[1])[notes["edit the body"]]["state"] == "current"


def shown_hash(repo, memory_id):
    return re.search("hash: (.*)", file_of(repo, memory_id).read_text())[1]


MODEL = "class Person(BaseModel):\n    name: str\n    age: int\n"


@pytest.mark.parametrize("about", ["Person", "Person.age", "models.py"])
def test_the_type_of_a_field_is_code(project, about):
    project.commit("Add a model", {"models.py": MODEL})
    note = remember(project, about=about)
    project.commit("Reformat", {"models.py": MODEL.replace("age: int", "age : int  # years")})
    assert verdict(project, note) == ("current", None)
    retyped = project.commit("Take any age", {"models.py": MODEL.replace("int", "str")})
    assert verdict(project, note) == ("changed", retyped)


def test_an_anchor_that_was_taken_without_the_types_of_fields_is_judged_fairly(project):
    project.commit("Add a model", {"models.py": MODEL})
    note = remember(project, about="Person")
    path = file_of(project, note)
    # As 0.1.0 wrote it, on a branch that has since been squashed.
    text = re.sub(r"code2:\w+", "code1:000000000000", path.read_text())
    path.write_text(text.replace(project.head(), "0" * 40))
    project.commit("Reformat", {"models.py": MODEL.replace("age: int", "age : int")})
    assert verdict(project, note) == ("current", None)
    retyped = project.commit("Take any age", {"models.py": MODEL.replace("int", "str")})
    assert verdict(project, note) == ("changed", retyped)


ROUTES = """export const api = build({
  list: guard(async (rows) => {
    const keep = (row) => row.paid && row.total > 10;
    return rows.filter(keep);
  }),
});
"""


@pytest.mark.parametrize(
    ("symbol", "prints"),
    [
        ("api", "text1:5a39343bc462 code1:82e2c9728c3b"),
        ("api.keep", "text1:6fc7bc665a6f code1:17d7a3026b12"),
    ],
)
def test_an_anchor_from_before_a_wrapped_property_was_a_symbol(repo, symbol, prints):
    repo.commit("Add the routes", {"api.js": ROUTES})
    note = remember(repo, about="api.js:api")
    file = file_of(repo, note)
    written = re.sub(r"hash: .*", f"hash: {prints}", file.read_text())
    written = re.sub(r"commit: .*", f"commit: {'a' * 40}", written)  # as after a squash
    file.write_text(written.replace("symbol: api", f"symbol: {symbol}"))
    assert verdict(repo, note) == ("current", None)
    repo.commit("Reformat", {"api.js": ROUTES.replace(" && ", "\n      && ")})
    assert verdict(repo, note) == ("current", None)
    repo.commit("Raise the floor", {"api.js": ROUTES.replace("10", "20")})
    assert verdict(repo, note)[0] == "changed"
