import pytest

from gitmem.api import Gitmem
from gitmem.cards.why import BUDGET
from gitmem.forge.home import forge_at
from gitmem.history.quotes import reason_in
from gitmem.history.references import cited_in, in_branch
from tests.support import function, screen

GITHUB = forge_at("https://github.com/owner/project")
STEPS = ["value = parse(items)", "check(value, strict=False)", "return value.normalised()"]


def code(*extra):
    return {"a.py": function("to_value", *extra, *STEPS)}


def newest(repo, target="to_value"):
    return Gitmem(repo.path).why(target)["history"][0]


@pytest.fixture
def project(repo):
    repo.git("remote", "add", "origin", "git@github.com:owner/project.git")
    repo.commit("Convert items to values", code())
    return repo


def pull_request(repo, branch, number, files, message="Skip blanks"):
    base = repo.git("branch", "--show-current")
    repo.git("switch", "-c", branch)
    commit = repo.commit(message, files)
    repo.git("switch", base)
    return commit, repo.merge(branch, f"Merge pull request #{number} from someone/{branch}")


def test_a_later_changelog_entry_is_linked_through_the_branch_name(project):
    _, merge = pull_request(project, "2735-blanks", 2739, code("items = filter(None, items)"))
    project.git("tag", "1.0.1")
    changelog = (
        "Version 1.0.1\n-------------\n\n-   Something else. :issue:`27350`\n"
        "-   Blank items are dropped, so that ``None`` never\n"
        "    reaches the server. :issue:`2735`\n"
        "-   Upstream's `#2735 <https://github.com/other/library/issues/2735>`_.\n"
    )
    project.commit("Write the changelog", {"CHANGES.rst": changelog})
    change = newest(project)
    assert change["merge"] == {
        "commit": merge,
        "label": "#2739",
        "url": f"{GITHUB.url}/pull/2739",
        "branch": "2735-blanks",
        "title": "",
    }
    assert change["references"] == [
        {"label": "#2735", "url": f"{GITHUB.url}/issues/2735", "source": "branch"}
    ]
    assert [(quote["line"], quote["text"]) for quote in change["citations"]] == [
        (5, "Blank items are dropped, so that `None` never reaches the server. #2735")
    ]
    assert change["release"] == "1.0.1"
    assert "CHANGES.rst:5, by #2735 in the branch name" in screen(project, "to_value")


def test_the_first_merge_that_contains_a_commit_is_not_its_pull_request(project):
    project.git("branch", "feature")
    direct = project.commit("Skip blanks", code("items = filter(None, items)"))
    project.git("switch", "feature")
    project.commit("Feature", {"b.py": "x = 1\n"})
    project.merge("main", "Merge branch 'main' into feature")
    project.git("switch", "main")
    project.merge("feature", "Merge pull request #7 from someone/feature")
    assert (newest(project)["commit"], newest(project)["merge"]) == (direct, None)


def test_a_forward_port_does_not_take_the_credit(project):
    project.git("switch", "-c", "stable")
    pull_request(project, "blanks", 10, code("items = filter(None, items)"))
    project.git("tag", "v1.0.1")
    project.git("switch", "main")
    project.merge("stable", "Merge pull request #11 from owner/stable")
    project.git("tag", "v1.1.0")
    assert (newest(project)["merge"]["label"], newest(project)["release"]) == ("#10", "v1.0.1")


def test_a_squash_on_a_long_branch_keeps_its_own_number(project):
    project.git("switch", "-c", "rewrite")
    project.commit("Skip blanks (#21)", code("items = filter(None, items)"))
    for number in range(9):
        project.commit(f"Other work {number}")
    project.git("switch", "main")
    project.merge("rewrite", "Merge pull request #40 from owner/rewrite")
    assert newest(project)["merge"]["label"] == "#21"


def test_a_kept_survey_gives_what_a_fresh_one_does(project, tmp_path):
    project.git("branch", "old")
    pull_request(project, "blanks", 10, code("items = filter(None, items)"))
    project.git("tag", "v1.0")
    assert newest(project)["merge"]["label"] == "#10"
    pull_request(project, "sorting", 11, code("items = sorted(items)"))
    project.git("switch", "old")
    pull_request(project, "backport", 12, code("items = list(items)"))
    revisions = ("main", "old", "blanks", "main")
    kept = [Gitmem(project.path).why("to_value", at=at)["history"] for at in revisions]
    for at, history in zip(revisions, kept, strict=True):
        Gitmem(project.path).uninstall()
        assert Gitmem(project.path).why("to_value", at=at)["history"] == history
    assert [(c["merge"] or {}).get("label") for c in kept[0]] == ["#11", "#10", None]
    assert [change["release"] for change in kept[0]] == [None, "v1.0", "v1.0"]


def test_asking_on_a_branch_does_not_hide_its_later_pull_request(project):
    project.git("switch", "-c", "blanks")
    project.commit("Skip blanks", code("items = filter(None, items)"))
    assert newest(project)["merge"] is None
    project.git("switch", "main")
    project.merge("blanks", "Merge pull request #12 from someone/blanks")
    assert newest(project)["merge"]["label"] == "#12"


def test_a_project_may_change_how_it_spells_its_tags(project):
    project.git("tag", "project-0.1")
    for tag in ("1.0", "project-1.1", "1.2"):
        project.commit(f"Towards {tag}")
        project.git("tag", tag)
    assert newest(project)["release"] == "project-0.1"


def test_a_gitlab_merge_request(project):
    project.git(
        "remote", "set-url", "origin", "https://user:secret@gitlab.example.org/group/sub/app.git"
    )
    project.git("switch", "-c", "31-blanks")
    project.commit("Skip blanks", code("items = filter(None, items)"))
    project.git("switch", "main")
    project.merge(
        "31-blanks", "Merge branch '31-blanks' into 'main'\n\nSee merge request group/sub/app!44"
    )
    change, home = newest(project), "https://gitlab.example.org/group/sub/app"
    assert change["merge"]["url"] == f"{home}/-/merge_requests/44"
    assert [reference["url"] for reference in change["references"]] == [f"{home}/-/issues/31"]


def test_the_release_is_the_projects_first_final_one(project):
    project.git("tag", "v0.9.0")
    project.commit("Skip blanks", code("items = filter(None, items)"))
    assert newest(project)["release"] is None
    project.git("tag", "v1.0.0-rc.1")
    assert newest(project)["release"] == "v1.0.0-rc.1"
    for tag in ("nightly", "helper-0.4.1", "v1.0.0", "v1.1.0"):
        project.commit(f"Towards {tag}")
        project.git("tag", tag)
    assert newest(project)["release"] == "v1.0.0"


def test_a_revert_comes_first_with_the_reason_from_the_changelog(project):
    attempt = project.commit("Reject blanks (#23)", code("if not items: raise TypeError(items)"))
    project.day += 4
    project.commit('Revert "Reject blanks (#23)" (#39)', code())
    project.commit(
        "Release", {"CHANGELOG.md": "* Stricter checks broke callers, and are undone. (#23, #39)\n"}
    )
    printed = screen(project, "to_value")
    order = [
        "TRIED AND REVERTED",
        attempt[:8],
        "+ if not items: raise",
        "reverted 5 days later",
        "broke callers",
        "ORIGIN",
    ]
    assert sorted(order, key=printed.index) == order


def test_an_unannounced_revert_is_paired_by_its_code_but_not_inside_one_pull_request(project):
    attempt = project.commit("Cache values", code("items = cached(items)"))
    undo = project.commit("Stop stale reads", code())
    project.git("switch", "-c", "draft")
    project.commit("Trace", code("print(items)"))
    project.commit("Quieten", code())
    project.commit("Skip blanks", code("items = filter(None, items)"))
    project.git("switch", "main")
    project.merge("draft", "Merge pull request #50 from someone/draft")
    assert Gitmem(project.path).why("to_value")["reverts"] == [
        {"attempt": attempt, "revert": undo, "declared": False, "is_back": False}
    ]


def test_a_changelog_line_written_with_the_change_needs_no_number(project):
    entry = "- Blank items are now dropped before parsing.\n"
    project.commit("Tidy", {**code("items = filter(None, items)"), "NEWS.md": f"# Next\n\n{entry}"})
    project.commit("Later", {"NEWS.md": f"# 2.0\n\n- Unrelated.\n\n# 1.0\n\n{entry}"})
    assert [(q["path"], q["line"], q["via"]) for q in newest(project)["citations"]] == [
        ("NEWS.md", 7, ["commit"])
    ]


def test_news_fragments_decision_records_and_docs(project):
    project.commit("Skip blanks\n\nFixes #812", code("items = filter(None, items)"))
    docs = {
        "changelog/812.bugfix.rst": "Blanks no longer crash the exporter.\n",
        "docs/adr/0003-values.md": "# Values\n\nWe convert in `to_value` alone,\n"
        "so that rules cannot drift.\n",
        "docs/usage.md": "Call `to_value_list` instead.\n",
    }
    project.commit("Document", docs)
    report = Gitmem(project.path).why("to_value")
    assert [quote["path"] for quote in report["history"][0]["citations"]] == [
        "changelog/812.bugfix.rst"
    ]
    assert [(q["kind"], q["line"], q["text"]) for q in report["mentions"]] == [
        ("decision", 3, "We convert in `to_value` alone, so that rules cannot drift.")
    ]


def test_tests_added_with_a_change_are_shown_where_they_stand_today(project):
    old, new, gone = (
        f"def test_{name}():\n    assert to_value(['{name}'])\n"
        for name in ("old", "blanks", "gone")
    )
    project.commit("Test", {"tests/test_a.py": old})
    commit = project.commit(
        "Skip blanks", {**code("items = filter(None, items)"), "tests/test_a.py": old + new + gone}
    )
    project.commit(
        "Regroup", {"tests/test_a.py": None, "tests/unit/test_values.py": f"import a\n{old}{new}"}
    )
    assert newest(project)["tests"] == [
        {"name": "test_blanks", "path": "tests/unit/test_values.py", "line": 4, "commit": commit}
    ]


def test_a_renamed_test_an_older_entry_and_another_classs_method_are_no_evidence(project):
    test = "def test_{}():\n    assert to_value([])\n"
    docs = {
        "CHANGELOG.md": "- Blanks are reported, though not yet dropped, by the parser. (#812)\n",
        "docs/use.md": "Call `Form.to_value` for forms.\n\nCall `a.to_value` for lists.\n",
    }
    project.commit("Test", {"tests/test_a.py": test.format("emtpy"), **docs})
    files = {**code("items = filter(None, items)"), "tests/test_a.py": test.format("empty")}
    project.commit("Skip blanks\n\nFixes #812", files)
    report = Gitmem(project.path).why("to_value")
    assert (report["history"][0]["tests"], report["history"][0]["citations"]) == ([], [])
    assert [quote["line"] for quote in report["mentions"]] == [3]


def test_marked_comments_are_quoted_whole(project):
    project.commit(
        "Explain",
        code(
            "# HACK: the server rejects blanks,", "# though its spec allows them.", "x = 1  # plain"
        ),
    )
    assert Gitmem(project.path).why("to_value")["comments"] == [
        {"line": 2, "text": "HACK: the server rejects blanks, though its spec allows them."}
    ]


def test_it_says_so_when_no_reason_is_recorded(repo):
    repo.commit("wip", code())
    assert "No reason was found" in screen(repo, "to_value")
    repo.commit("Drop blanks, which the server rejects", code("items = filter(None, items)"))
    assert "No reason was found" not in screen(repo, "to_value")


def test_the_screen_keeps_to_its_budget_and_an_old_reason_does_not_fade(repo):
    repo.commit("Convert items", code())
    guard = ["if leaks(items):", "    items = scrub(items)", "    audit(items, reason=LEAK)"]
    old = repo.commit("Fix a token leak\n\nRedirects exposed the session token.", code(*guard))
    repo.day += 3650
    for number in range(30):
        repo.commit(
            f"Tune the retry count to {number}\n\n" + "It suits the present load. " * 40,
            code(*guard, f"retry({number})"),
        )
    repo.commit("Reformat", {"a.py": code(*guard, "retry( 29 )")["a.py"]})
    brief, whole = screen(repo, "to_value"), screen(repo, "to_value", everything=True)
    assert len(brief) <= BUDGET
    assert brief.index(old[:8]) < brief.index("Tune the retry")
    assert "1 reformat" in brief and "Reformat" not in brief
    assert all(commit[:8] in whole for commit in repo.git("rev-list", "HEAD").split())
    line = screen(repo, "a.py:5")
    assert "count to 29" in line and "token leak" not in line and len(line) < 1100


@pytest.mark.parametrize(
    ("message", "labels"),
    [
        ("Fixes #12, closes gh-34 and LANG-56", ["#12", "#34", "LANG-56"]),
        ("Closes #7", ["#7"]),
        (f"See {GITHUB.url}/issues/90 and https://github.com/else/where/issues/91", ["#90"]),
        ("Attempt #2, colour #123456, UTF-8, SHA-1, [a-zA-Z0-9], &#39; and else/where#15", []),
        ("Crash\n\n    #12 0x00 in main\n\nFixes #40", ["#40"]),
    ],
)
def test_numbers_in_messages(message, labels):
    assert [cited.label for cited in cited_in(message, GITHUB)] == labels


@pytest.mark.parametrize(
    ("branch", "labels"),
    [
        ("fix/issue-77", ["#77"]),
        ("88_blanks", ["#88"]),
        ("patch-1", []),
        ("python-310", []),
        ("2024-cleanup", []),
    ],
)
def test_numbers_in_branch_names(branch, labels):
    assert in_branch(branch, "500") == labels


def test_a_quoted_body_has_no_boilerplate():
    body = (
        "* Retry blank items\n\nThe server drops\nthem at random.\n\n"
        "    $ curl server\n    500\n\n* fix lint\n\nFixes #12\n\n"
        "Co-authored-by: A <a@example.invalid>"
    )
    assert reason_in(body, "Retry blank items (#13)") == "The server drops them at random."


def test_prose_survives_a_conflict_list_and_a_long_list_of_issues():
    assert reason_in("Conflicts:\n\ta.py\n\nKept our timeout.", "Merge") == "Kept our timeout."
    listing = "Fixes " + ", ".join(f"#{number}" for number in range(100, 160))
    assert reason_in(listing, "Batch") == ""
    assert reason_in(f"{listing}, among others", "Batch").endswith("among others")


def test_callers_that_match_by_name_alone_are_counted_and_not_named(repo):
    source = "class {}:\n    def process(self, reply):\n        return reply\n"
    repo.commit("Add middleware", {"a.py": source.format("Redirect") + source.format("Cookies")})
    repo.commit("Test", {"tests/test_cookies.py": "def test_jar(made):\n    made.process(1)\n"})
    brief = screen(repo, "Redirect.process")
    assert "possibly 1 in tests" in brief and "test_jar" not in brief
    assert "test_jar" in screen(repo, "Redirect.process", everything=True)
