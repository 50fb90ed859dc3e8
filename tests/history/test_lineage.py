import pytest

from gitmem.api import Gitmem
from gitmem.history.walk import Walk
from tests.support import CRASHING_PYTHON, clone, function, history, screen

OTHER = function(
    "other",
    "log = open(path)",
    "for line in log:",
    "    print(line.strip())",
    "log.close()",
    parameters="path",
)
EDITED = (
    "total = 0",
    "for item in items:",
    "    if item.enabled and item.weight > 0:",
    "        total += item.weight * item.factor",
    "return round(total / max(len(items), 1), 2)",
)


def in_class(name, *functions):
    return f"class {name}:\n" + "".join(
        f"    {line}\n" for f in functions for line in f.splitlines()
    )


def commits(repo, target, **options):
    return [commit for commit, _ in history(repo, target, **options)]


def test_a_whole_life(repo):
    def edited(name, **options):
        return function(name, *EDITED, **options)

    wider = {"parameters": "items, places=2"}
    steps = [
        (["introduced"], {"a.py": function("score") + OTHER}),
        (None, {"a.py": function("score") + OTHER.replace("print", "emit")}),
        (["body"], {"a.py": edited("score") + OTHER}),
        (["signature"], {"a.py": edited("score", **wider) + OTHER}),
        (["docs"], {"a.py": edited("score", **wider, doc="The mean.") + OTHER}),
        (["renamed"], {"a.py": edited("mean", **wider, doc="The mean.") + OTHER}),
        (["moved"], {"a.py": None, "lib/b.py": edited("mean", **wider, doc="The mean.") + OTHER}),
        (
            ["renamed", "moved"],
            {"lib/b.py": OTHER, "c.py": edited("average", **wider, doc="The mean.")},
        ),
        (["moved"], {"c.py": in_class("Stats", edited("average", **wider, doc="The mean."))}),
        (
            ["signature"],
            {
                "c.py": in_class(
                    "Stats", "@staticmethod", edited("average", **wider, doc="The mean.")
                )
            },
        ),
    ]
    made = [(repo.commit("Step", files), changes) for changes, files in steps]
    assert history(repo, "average") == [step for step in reversed(made) if step[1]]
    report = Gitmem(repo.path).why("Stats.average")
    assert [(c["path"], c["name"]) for c in report["history"][::4]] == [
        ("c.py", "Stats.average"),
        ("a.py", "mean"),
        ("a.py", "score"),
    ]
    assert report["complete"] and report["memories"] == []


def test_a_class_and_a_constant_have_lineages_too(repo):
    first = repo.commit(
        "Add", {"a.py": "LIMIT = 30\n\n\n" + in_class("Scorer", function("score"), OTHER)}
    )
    method = repo.commit(
        "Edit", {"a.py": "LIMIT = 30\n\n\n" + in_class("Scorer", function("score", *EDITED), OTHER)}
    )
    both = repo.commit(
        "Tune", {"a.py": "LIMIT = 60\n\n\n" + in_class("Judge", function("score", *EDITED), OTHER)}
    )
    assert history(repo, "Judge") == [
        (both, ["renamed"]),
        (method, ["body"]),
        (first, ["introduced"]),
    ]
    assert history(repo, "LIMIT") == [(both, ["body"]), (first, ["introduced"])]
    assert history(repo, "other") == [(both, ["moved"]), (first, ["introduced"])]


def test_a_look_alike_of_a_surviving_function_starts_its_own_life(repo):
    repo.commit("First", {"a.py": function("score")})
    second = repo.commit("Second", {"a.py": function("score") + function("rank", *EDITED)})
    assert history(repo, "rank") == [(second, ["introduced"])]


def test_an_unrelated_namesake_that_vanishes_is_no_origin(repo):
    repo.commit("First", {"a.py": OTHER.replace("other", "run") + "x = 1\n"})
    second = repo.commit("Second", {"a.py": "x = 1\n", "b.py": function("run")})
    assert history(repo, "run") == [(second, ["introduced"])]


def test_overloads_keep_their_own_histories(repo):
    def source(*methods):
        return {"A.java": "class A {\n" + "".join(f"    {method}\n" for method in methods) + "}\n"}

    by_number, by_name = (
        "int find(int id) { return table.get(id).size(); }",
        "int find(String name) { return names.indexOf(name.trim()); }",
    )
    first = repo.commit("By number", source(by_number))
    second = repo.commit("By name", source(by_name, by_number))
    widened = repo.commit("Widen", source(by_name, by_number.replace("int id", "long id")))
    assert history(repo, "A.java:2") == [(second, ["introduced"])]
    assert history(repo, "A.java:3") == [(widened, ["signature"]), (first, ["introduced"])]


def with_lines(first="a = 1", last="z = 1", other="pass"):
    middle = [f"middle_{n} = {n}" for n in range(6)]
    return {
        "a.py": function("both", first, *middle, last) + "\n" * 8 + function("neighbour", other)
    }


def test_both_sides_of_a_merge_are_followed_and_the_merge_is_no_change(repo):
    origin = repo.commit("Origin", with_lines())
    repo.git("switch", "-c", "side")
    side = repo.commit("Side", with_lines(first="a = side()"))
    repo.git("switch", "main")
    main = repo.commit("Main", with_lines(last="z = main()"))
    repo.merge("side", "Merge")
    assert commits(repo, "both") == [main, side, origin]
    assert [Gitmem(repo.path).why(f"a.py:{n}")["line"]["commits"][0] for n in (2, 3, 9)] == [
        side,
        origin,
        main,
    ]


def test_a_change_that_came_through_the_second_parent_is_not_blamed_on_the_first(repo):
    origin = repo.commit("Origin", with_lines())
    repo.git("switch", "-c", "side")
    side = repo.commit("Side", with_lines(first="a = side()"))
    repo.git("switch", "main")
    repo.commit("Only the neighbour", with_lines(other="return 1"))
    repo.merge("side", "Merge")
    assert commits(repo, "both") == [side, origin]


def test_a_branch_edit_under_a_files_old_name_is_found(repo):
    origin = repo.commit("Origin", with_lines())
    repo.git("switch", "-c", "side")
    side = repo.commit("Side", with_lines(first="a = side()"))
    repo.git("switch", "main")
    repo.git("mv", "a.py", "b.py")
    moved = repo.commit("Move")
    repo.merge("side", "Merge")
    assert commits(repo, "both") == [moved, side, origin]


def test_a_merge_that_writes_code_of_its_own_is_a_change(repo):
    repo.commit("Origin", with_lines())
    repo.git("switch", "-c", "side")
    repo.commit("Side", with_lines(first="a = side()"))
    repo.git("switch", "main")
    repo.commit("Main", with_lines(first="a = main()"))
    repo.run("merge", "side")
    merge = repo.commit("Resolve", with_lines(first="a = compromise()"))
    assert history(repo, "both")[0] == (merge, ["body"])


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_during_a_conflict_each_side_keeps_its_reason(repo, operation):
    def source(first):
        return {"a.py": in_class("Box", *with_lines(first).values())}

    origin = repo.commit("Origin", source("a = 1"))
    repo.git("switch", "-c", "side")
    side = repo.commit("Side", source("b = side()"))
    repo.git("switch", "main")
    main = repo.commit("Main", source("c = main()"))
    assert repo.run(operation, "side").returncode == 1
    lines = (repo.path / "a.py").read_text().split("\n")
    for text, commit in (("b = side()", side), ("c = main()", main)):
        number = lines.index(f"        {text}") + 1
        report = Gitmem(repo.path).why(f"a.py:{number}")
        assert (report["symbol"]["name"], report["line"]["commits"]) == ("Box.both", [commit])
        assert report["history"][-1]["commit"] == origin
    assert commits(repo, "Box.neighbour") == [origin]


def test_a_move_between_classes_and_a_class_rename_are_folded(repo):
    def source(base, *, lifted):
        moving = [function("score")]
        return {
            "a.py": in_class(base, OTHER, *moving * lifted)
            + in_class("Child", "x = 1", *moving * (not lifted))
        }

    repo.commit("Origin", source("Base", lifted=False))
    repo.commit("Let every subclass weigh items", source("Base", lifted=True))
    repo.commit("Call it a parent", source("Parent", lifted=True))
    printed = screen(repo, "score")
    assert "created as Child.score" in printed and "Folded: 2 moves" in printed
    assert "Let every subclass" not in printed and "Call it a parent" not in printed


def test_ignored_revisions_are_cosmetic_and_own_no_line(repo):
    origin = repo.commit("Origin", {"a.py": function("score")})
    sweep = repo.commit("Sweep", {"a.py": function("score").replace("total", "subtotal")})
    assert history(repo, "score")[0] == (sweep, ["body"])
    repo.commit(
        "Ignore it", {".git-blame-ignore-revs": f"# the sweep\r\n{sweep}\r\n{'0' * 40}\r\n"}
    )
    report = Gitmem(repo.path).why("a.py:2")
    assert (report["history"][0]["commit"], report["history"][0]["cosmetic"]) == (sweep, True)
    assert report["line"]["commits"] == [origin]
    assert Gitmem(repo.path).why("a.py")["history"][0]["cosmetic"]


def test_a_line_keeps_its_author_through_a_reformat_and_gains_one_for_a_small_edit(repo):
    origin = repo.commit(
        "Origin", {"a.py": "def f(x):\n    return connect(x, timeout=5, label='primary')\n"}
    )
    wrapped = "def f(x: int):\n    return connect(\n        x,\n"
    wrapped += '        timeout=5,\n        label="primary",\n    )\n'
    repo.commit("Reformat", {"a.py": wrapped})
    tuned = repo.commit("Wait longer", {"a.py": wrapped.replace("=5", "=60")})
    lines = {n: Gitmem(repo.path).why(f"a.py:{n}")["line"]["commits"] for n in (2, 4, 5, 6)}
    assert lines == {2: [origin], 4: [tuned, origin], 5: [origin], 6: [origin]}


def test_split_off_code_starts_at_the_split_and_keeps_its_older_reasons(repo):
    repo.commit("Origin", {"a.py": function("report")})
    fix = repo.commit("Survive an empty list", {"a.py": function("report", *EDITED)})
    split = repo.commit(
        "Split", {"a.py": function("report", "return str(mean(items))") + function("mean", *EDITED)}
    )
    report = Gitmem(repo.path).why("mean")
    assert [(c["commit"], c["detail"], c["old_name"]) for c in report["history"]] == [
        (split, "extracted", "report")
    ]
    assert report["inherited"][0]["commit"] == fix
    assert "Survive an empty list" in screen(repo, "mean")


def test_code_that_was_copied_and_later_deleted_keeps_its_older_reasons(repo):
    origin = repo.commit("Weigh items", {"a.py": function("score") + OTHER})
    copy = repo.commit("Copy", {"b.py": function("score")})
    repo.commit("Delete", {"a.py": OTHER})
    report = Gitmem(repo.path).why("score")
    assert [(c["commit"], c["detail"]) for c in report["history"]] == [(copy, "copied")]
    assert [change["commit"] for change in report["inherited"]] == [origin]


def test_a_symbol_that_was_removed_and_put_back_reaches_its_true_origin(repo):
    origin = repo.commit("Origin", {"a.py": function("score") + OTHER})
    removal = repo.commit("Drop score", {"a.py": OTHER})
    repo.git("revert", "--no-edit", "HEAD")
    assert commits(repo, "score") == [repo.head(), removal, origin]
    assert Gitmem(repo.path).why("score")["reverts"] == [
        {"attempt": removal, "revert": repo.head(), "declared": True, "is_back": False}
    ]


def test_a_version_that_crashes_the_grammar_is_stepped_over(repo):
    origin = repo.commit("Origin", {"a.py": function("score")})
    repo.commit("Break", {"a.py": CRASHING_PYTHON + function("score")})
    repo.commit("Mend", {"a.py": function("score")})
    assert commits(repo, "score") == [origin]


def test_uncommitted_edits_renames_and_new_symbols(repo):
    origin = repo.commit("Origin", {"a.py": function("score")})
    repo.write({"a.py": None, "b.py": "import math\n" + function("mean", *EDITED) + OTHER})
    report = Gitmem(repo.path).why("b.py:7")
    assert (
        report["symbol"]["start_line"],
        report["uncommitted"],
        report["line"]["uncommitted"],
    ) == (2, True, True)
    assert commits(repo, "mean") == [origin]
    line = Gitmem(repo.path).why("b.py:3")["line"]
    assert (line["line"], line["text"]) == (3, "total = 0")
    assert (line["commits"], line["uncommitted"]) == ([origin], False)
    assert "no commit holds it yet" in screen(repo, "other")


def test_at_answers_as_of_a_revision_without_a_checkout(repo):
    origin = repo.commit("Origin", {"a.py": function("score")})
    repo.git("tag", "-a", "v1.0", "-m", "One")
    repo.commit("Rename", {"a.py": None, "b.py": function("mean")})
    repo.write({"a.py": "unrelated = 1\n"})
    for target in ("score", "a.py:score", "a.py:3", "a.py"):
        assert history(repo, target, at="v1.0") == [(origin, ["introduced"])]


def test_the_first_why_builds_no_index_and_a_later_one_builds_on_its_cache(
    repo, tmp_path, monkeypatch
):
    for number in range(8):
        repo.commit(
            f"Edit {number}", {"a.py": function("score", *EDITED[:4], f"return total * {number}")}
        )
    history(repo, "score")
    assert Gitmem(repo.path).status()["state"] == "absent"
    repo.commit("One more", {"a.py": function("score", *EDITED)})
    visited, visit = [], Walk._visit
    monkeypatch.setattr(
        Walk,
        "_visit",
        lambda self, step, *rest: (visited.append(step.commit), visit(self, step, *rest)),
    )
    cached = Gitmem(repo.path).why("score")
    assert visited == [repo.head()]
    assert cached == Gitmem(clone(repo, tmp_path / "fresh").path).why("score")
    assert len(cached["history"]) == 9


@pytest.fixture
def three_versions(repo):
    repo.commit("Origin", {"a.py": function("score")})
    repo.commit("Guard", {"a.py": function("score", *EDITED)})
    repo.commit("Document", {"a.py": function("score", *EDITED, doc="The mean.")})
    return repo


def test_a_shallow_clone_says_so_and_claims_no_origin(three_versions, tmp_path):
    shallow = clone(three_versions, tmp_path / "shallow", "--depth=2")
    for target in ("score", "a.py"):
        report = Gitmem(shallow.path).why(target)
        assert ([c["subject"] for c in report["history"]], report["complete"]) == (
            ["Document"],
            False,
        )
        assert "shallow" in screen(shallow, target)
    shallow.git("fetch", "--unshallow")
    assert Gitmem(shallow.path).why("score")["complete"]
    assert len(commits(shallow, "score")) == 3


@pytest.mark.parametrize("spec", ["blob:none", "tree:0"])
def test_a_partial_clone_says_what_it_lacks_and_fetches_nothing(three_versions, tmp_path, spec):
    partial = clone(three_versions, tmp_path / "partial", f"--filter={spec}")
    before = partial.git("count-objects", "-v")
    report = Gitmem(partial.path).why("score")
    assert (report["history"], report["complete"]) == ([], False)
    assert "lacks older versions" in screen(partial, "a.py")
    assert partial.git("count-objects", "-v") == before
    partial.git("log", "-p")  # this fetches them
    assert len(commits(partial, "score")) == 3
