import pytest

from fixtures.repos.builder import GitRepo
from gitmem.api import Gitmem, GitmemError, TargetError
from tests.support import CRASHING_PYTHON, function, history, screen

MODELS = """\
import os
from typing import overload


class Order:
    def save(self):
        return "order"


class Invoice:
    def save(self):
        return "invoice"


def save(thing):
    return thing.save()


@overload
def load(key: int) -> int: ...
def load(key):
    return os.environ.get(str(key), key)
"""


@pytest.fixture
def project(repo):
    repo.commit(
        "Add models",
        {"shop/models.py": MODELS, "tests/test_models.py": function("load"), ".env": "KEY=1\n"},
    )
    return repo


@pytest.mark.parametrize(
    ("target", "name", "line"),
    [
        ("Order.save", "Order.save", 6),
        ("Invoice::save", "Invoice.save", 11),
        ("Invoice#save()", "Invoice.save", 11),
        ("shop.models.Order", "Order", 5),
        ("shop/models.py:save", "save", 15),
        ("shop/models.py::Order::save", "Order.save", 6),
        ("models.py:12", "Invoice.save", 11),
        ("./shop/models.py:7:9", "Order.save", 6),
        ("load", "load", 21),
        ("shop/models.py:1", "shop/models.py:1", 1),
        ("shop/models.py", "shop/models.py", 1),
    ],
)
def test_each_form_of_target(project, target, name, line):
    symbol = Gitmem(project.path).why(target)["symbol"]
    assert (symbol["name"], symbol["path"], symbol["start_line"]) == (name, "shop/models.py", line)


def test_paths_may_be_absolute_or_relative_to_a_subfolder(project):
    inside = Gitmem(project.path / "tests")
    for target in ("../shop/models.py:6", "shop/models.py:6", f"{project.path}/shop/models.py:6"):
        assert inside.why(target)["symbol"]["name"] == "Order.save"


def test_an_ambiguous_name_lists_targets_that_each_work(project):
    gitmem = Gitmem(project.path)
    with pytest.raises(TargetError, match="3 symbols are named save") as raised:
        gitmem.why("save")
    names = [gitmem.why(each["target"])["symbol"]["name"] for each in raised.value.candidates]
    assert names == ["save", "Order.save", "Invoice.save"]


def test_a_namesake_in_the_tests_gives_way_but_is_named(project):
    assert "Same name: tests/test_models.py:load" in screen(project, "load")


def test_a_folder_and_a_mistyped_path_get_the_files_to_choose_from(project):
    for target, cause in (("shop", "is a folder"), ("shop/modles.py:3", "no file shop/modles.py")):
        with pytest.raises(TargetError, match=cause) as raised:
            Gitmem(project.path).why(target)
        assert raised.value.candidates[0]["target"] == "shop/models.py"


def test_a_credential_files_lines_are_never_printed(project):
    with pytest.raises(GitmemError, match="may hold credentials"):
        Gitmem(project.path).why(".env:1")
    assert "KEY" not in str(Gitmem(project.path).why(".env"))


@pytest.mark.parametrize("target", ["score", "a.py:score"])
def test_a_deleted_symbol_shows_when_and_why_it_went(repo, target):
    origin = repo.commit("Weigh items", {"a.py": function("score") + "x = score\n"})
    removal = repo.commit("Drop scoring\n\nNobody trusted the numbers.", {"a.py": "x = 1\n"})
    repo.commit("Mention it", {"b.py": "# score is gone\n"})
    report = Gitmem(repo.path).why(target)
    assert (report["deleted"]["change"]["commit"], report["deleted"]["successor"]) == (
        removal,
        None,
    )
    assert history(repo, target) == [(origin, ["introduced"])]
    printed = screen(repo, target)
    assert printed.index("DELETED") < printed.index("Nobody trusted") < printed.index("Weigh items")


def test_an_old_name_points_to_the_new_one(repo):
    repo.commit("Weigh items", {"a.py": function("score") + "x = 1\n"})
    repo.write({"a.py": "x = 1\n", "b.py": function("mean")})
    assert "in an uncommitted edit; now b.py:mean" in screen(repo, "score")
    repo.commit("Say what it is")
    assert "now b.py:mean" in screen(repo, "score")


def test_a_file_tells_its_story_authors_and_companions(repo):
    origin = repo.commit(
        "Add scoring", {"a.py": function("score"), "test_a.py": "1\n"}, author="Founder"
    )
    edit = repo.commit(
        "Add a default",
        {"a.py": function("score") + "DEFAULT = 0\n", "test_a.py": "2\n", "README": "x\n"},
        author="Visitor",
    )
    repo.git("mv", "a.py", "b.py")
    move = repo.commit("Rename", author="Founder")
    report = Gitmem(repo.path).why("b.py")
    assert history(repo, "b.py") == [(move, ["moved"]), (edit, ["body"]), (origin, ["introduced"])]
    assert report["authors"] == [
        {"name": "Founder", "commits": 2, "lines": 6},
        {"name": "Visitor", "commits": 1, "lines": 1},
    ]
    assert report["changed_with"] == [{"path": "test_a.py", "commits": 2}]
    assert "CHANGES WITH  test_a.py (2)" in screen(repo, "b.py")
    assert "now b.py" in screen(repo, "a.py")


def test_a_companion_that_moved_counts_once_for_that_commit(repo):
    repo.commit("Add scoring", {"a.py": function("score"), "old/notes.txt": "1\n"})
    moved = {"old/notes.txt": None, "new/notes.txt": "1\n"}
    repo.commit("Add a default", {"a.py": function("score") + "DEFAULT = 0\n", **moved})
    report = Gitmem(repo.path).why("a.py")
    assert report["changed_with"] == [{"path": "new/notes.txt", "commits": 2}]


def test_a_line_outside_any_symbol_has_a_reason_too(repo):
    repo.commit("Configure", {"app.toml": "name = 'x'\n"})
    added = repo.commit("Add a timeout", {"app.toml": "name = 'x'\ntimeout = 5\n"})
    raised = repo.commit("Wait for slow disks", {"app.toml": "name = 'x'\ntimeout = 50\n"})
    repo.write({"app.toml": "# new\nname = 'x'\ntimeout = 50\n"})
    assert history(repo, "app.toml:3") == [(raised, ["body"]), (added, ["introduced"])]
    assert Gitmem(repo.path).why("app.toml:3")["line"]["commits"] == [raised, added]
    assert "not yet committed" in screen(repo, "app.toml:1")


def test_a_file_story_has_the_edits_made_under_its_old_name_on_another_branch(repo):
    origin = repo.commit("Origin", {"a.py": function("score")})
    repo.git("switch", "-c", "side")
    repo.git("mv", "a.py", "b.py")
    move = repo.commit("Move")
    repo.git("switch", "main")
    edit = repo.commit("Edit", {"a.py": function("score") + "x = 1\n"})
    repo.merge("side", "Merge")
    expected = [(edit, ["body"]), (move, ["moved"]), (origin, ["introduced"])]
    assert history(repo, "b.py") == expected
    repo.write({"b.py": None, "c.py": function("score") + "x = 2\n"})
    assert history(repo, "c.py") == expected


def test_an_imported_subtree_keeps_its_past(repo, tmp_path):
    library = GitRepo(tmp_path / "library")
    origin = library.commit("Origin", {"a.py": function("score")})
    repo.day = 5
    repo.commit("Start", {"README": "x\n"})
    repo.git("fetch", library.path, "main")
    repo.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "FETCH_HEAD")
    repo.git("read-tree", "--prefix=pkg/", "-u", "FETCH_HEAD")
    repo.commit("Import")
    assert history(repo, "pkg/a.py")[-1] == history(repo, "score")[-1] == (origin, ["introduced"])


def test_names_are_found_in_ignored_tracked_files_and_outside_a_sparse_checkout(repo):
    origin = repo.commit("Origin", {"lib/a.py": function("score"), "src/b.py": "x = 1\n"})
    repo.write({".gitignore": "lib/\n"})
    assert history(repo, "score") == [(origin, ["introduced"])]
    repo.git("sparse-checkout", "set", "src")
    assert history(repo, "score") == [(origin, ["introduced"])]


def test_what_a_merge_deleted_and_a_deleted_file_without_an_extension(repo):
    origin = repo.commit("Origin", {"a.py": function("score") + "x = 1\n", "Makefile": "all:\n"})
    repo.git("switch", "-c", "side")
    repo.commit("Side", {"Makefile": None})
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    merge = repo.commit("Merge, and drop score", {"a.py": "x = 1\n"})
    assert Gitmem(repo.path).why("a.py:score")["deleted"]["change"]["commit"] == merge
    assert history(repo, "Makefile") == [(origin, ["introduced"])]


def test_line_endings_that_the_checkout_converted_are_no_edit(repo):
    repo.commit("Origin", {"a.py": function("score"), ".gitattributes": "*.py eol=crlf\n"})
    repo.write({"a.py": (function("score") + "\nx = 1\n").replace("\n", "\r\n")})
    assert not Gitmem(repo.path).why("score")["uncommitted"]


def test_definitions_after_generic_call_signatures_without_semicolons(repo):
    source = "interface Make {\n  <A>(a: A): Box<A>\n\n  // two\n"
    source += "  <\n    A,\n    B,\n  >(a: A, b: B): Box<B>\n}\n"
    repo.commit("Origin", {"a.ts": source + "export const build = () => 1\n"})
    assert Gitmem(repo.path).why("Make")["symbol"]["end_line"] == 9
    assert Gitmem(repo.path).why("build")["symbol"]["start_line"] == 10


def test_a_name_in_code_that_does_not_parse_is_not_called_deleted(repo):
    repo.commit("Origin", {"a.py": function("score")})
    repo.commit("Break it", {"a.py": CRASHING_PYTHON + function("score")})
    with pytest.raises(TargetError, match="does not parse") as raised:
        Gitmem(repo.path).why("score")
    assert [each["target"] for each in raised.value.candidates] == ["a.py:602"]
