"""Reasons overwritten, reverts brought back, and files that go together."""

import pytest

from gitmem.git.repository import Repository
from gitmem.review import api
from gitmem.review.warnings.past import FilePast
from gitmem.workspace import Workspace
from tests.review.changes import (
    CACHING,
    FIRST,
    FIX,
    FIXED,
    REWRITTEN,
    reasons,
    reviewed,
    screen,
    with_a_fix,
    with_a_revert,
)


def test_a_changed_line_shows_the_reason_that_put_it_there(repo):
    fix = with_a_fix(repo)
    repo.commit(
        "Wrap long lines", {"net.py": FIXED.replace("(url, cook", "(\n            url, cook")}
    )
    repo.git("mv", "net.py", "client.py")
    repo.commit("Move the client")
    assert screen(reviewed(repo, {"client.py": REWRITTEN})) == (
        "REASONS OVERWRITTEN\n"
        f"  {fix[:8]} 2020-01-02  Fix leaking cookies to mirrors\n"
        '    "A mirror must never see them, because it logs headers."\n'
        "    wrote line 5 of client.py in fetch\n"
        "    - url, cookies=None, timeout=30)\n"
    )


def test_what_overwrites_nothing_says_nothing(repo):
    with_a_fix(repo)
    harmless = {
        "layout": FIXED.replace("(url, cookies", "(\n            url,\n            cookies"),
        "comment": FIXED.replace("timeout=30)", "timeout=30)  # no cookies"),
        "annotation": FIXED.replace("(url, retries)", "(url: str, retries: int)"),
        "another line": FIXED.replace("Unreachable(url)", "Offline(url)"),
        "a new line": FIXED.replace("    raise", "    log(url)\n    raise"),
        "a local name": FIXED.replace("session ", "link ").replace("session.", "link."),
        "its name": FIXED.replace("fetch", "download"),
    }
    assert {name: screen(reviewed(repo, {"net.py": text})) for name, text in harmless.items()} == (
        dict.fromkeys(harmless, "")
    )
    moved = reviewed(repo, {"net.py": "LIMIT = 3\n", "web.py": f"import os\n{FIXED}"})
    assert screen(moved) == ""


def test_a_line_that_moves_and_changes_keeps_its_reason(repo):
    fix = with_a_fix(repo)
    repo.commit("Add more", {"net.py": f"{FIXED}\nA = 1\n", "web.py": "B = 2\n"})
    report = reviewed(repo, {"net.py": "A = 1\n", "web.py": f"B = 2\n{REWRITTEN}"})
    assert [(s["path"], s["old_path"], s["changes"]) for s in report["symbols"]] == [
        ("web.py", "net.py", ["moved", "body"])
    ]
    assert reasons(report) == [fix]


@pytest.mark.parametrize("message", ["wip", "Tidy up and fix lint", "Add a timeout"])
def test_a_message_that_gives_no_reason_is_left_out(repo, message):
    repo.commit("Add the client", {"net.py": FIRST})
    repo.commit("Bring the client back", {"net.py": FIXED})
    assert screen(reviewed(repo, {"net.py": REWRITTEN})) == ""


def test_the_commits_of_the_range_are_no_reasons(repo):
    base = repo.commit("Add the client", {"net.py": FIRST})
    fix = repo.commit(FIX, {"net.py": FIXED})
    repo.commit("Use the jar", {"net.py": REWRITTEN})
    assert reasons(reviewed(repo, revisions=f"{base}..HEAD")) == []
    assert reasons(reviewed(repo, revisions="HEAD^!")) == [fix]


def test_settings_have_reasons_too(repo):
    repo.commit("Add settings", {"pool.toml": "size = 50\nname = 'a'\n"})
    fix = repo.commit("Avoid exhausting the database", {"pool.toml": "size = 8\nname = 'a'\n"})
    (found,) = reviewed(repo, {"pool.toml": "size = 20\nname = 'a'\n"})["overwritten"]
    assert (found["change"]["commit"], found["symbol"], found["code"]) == (fix, None, "size = 8")


def test_a_secret_in_a_lost_line_is_not_quoted(repo):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    repo.commit("Add the client", {"net.py": FIRST})
    repo.commit(FIX, {"net.py": FIXED.replace("None", f'"{token}"')})
    report = reviewed(repo, {"net.py": REWRITTEN})
    assert report["overwritten"] and token[4:20] not in str(report)


def test_a_change_like_a_reverted_one_is_told_with_the_reason(repo):
    attempt, revert = with_a_revert(repo)
    alike = CACHING.replace("CACHE[url].body", "CACHE[url].body.copy()")
    report = reviewed(repo, {"net.py": alike})
    (found,) = report["reversals"]
    assert found["kind"] == "reapplies"
    assert (found["attempt"]["commit"], found["change"]["commit"]) == (attempt, revert)
    assert '"Users saw old prices."' in screen(report)

    unlike = FIXED.replace("    session =", "    if not url:\n        return None\n    session =")
    assert reviewed(repo, {"net.py": unlike})["reversals"] == []


def test_a_revert_that_does_not_say_so_is_found_by_its_code(repo):
    with_a_fix(repo)
    attempt = repo.commit("Cache replies", {"net.py": CACHING})
    repo.commit("Show fresh prices", {"net.py": FIXED})
    (found,) = reviewed(repo, {"net.py": CACHING})["reversals"]
    assert (found["kind"], found["attempt"]["commit"]) == ("reapplies", attempt)


def test_a_reverted_new_file_is_known_only_on_the_branch_that_reverted_it(repo):
    base = with_a_fix(repo)
    pool = {"pool.py": CACHING.replace("fetch", "pooled")}
    attempt = repo.commit("Pool connections", pool)
    repo.commit("Roll back pooling", {"pool.py": None})
    (found,) = reviewed(repo, pool)["reversals"]
    assert found["attempt"]["commit"] == attempt
    repo.git("switch", "--quiet", "--detach", base)
    assert reviewed(repo)["reversals"] == []


def test_going_back_and_forth_in_one_pull_request_is_no_lesson(repo):
    repo.commit("Start", {"README": "x"})
    repo.git("switch", "--quiet", "-c", "draft")
    with_a_revert(repo)
    repo.git("switch", "--quiet", "main")
    repo.merge("draft", "Merge pull request #4 from someone/draft")
    assert reviewed(repo, {"net.py": CACHING})["reversals"] == []


def test_undoing_a_fix_is_told_once(repo):
    fix = with_a_fix(repo)
    repo.commit("Log failures", {"net.py": FIXED.replace("    raise", "    log(url)\n    raise")})
    report = reviewed(repo, {"net.py": FIRST.replace("    raise", "    log(url)\n    raise")})
    assert [(r["kind"], r["change"]["commit"]) for r in report["reversals"]] == [("undoes", fix)]
    assert report["overwritten"] == []


def test_a_usual_companion_is_missed_through_renames_and_despite_bulk_commits(repo):
    for number in range(4):
        files = {"model.py": f"SIZE = {number}\n", "schema.json": f"[{number}]\n"}
        repo.commit("Resize", files | {"notes.txt": str(number // 2)})
    repo.git("mv", "model.py", "entity.py")
    repo.git("mv", "schema.json", "entity.json")
    repo.commit("Rename")
    for number in range(4):
        bulk = {f"data/{each}.json": str(number) for each in range(21)}
        repo.commit("Regenerate", bulk | {"entity.py": f"SIZE = 1{number}\n"})
    assert reviewed(repo, {"entity.py": "SIZE = 13  # as before\n"})["missing"] == []
    assert reviewed(repo, {"entity.py": "SIZE = 99\n"})["missing"] == [
        {
            "path": "entity.json",
            "changes_with": "entity.py",
            "support": 4,
            "commits": 4,
            "confidence": 1.0,
        }
    ]
    assert reviewed(repo, {"entity.json": "[99]\n"})["missing"] == []


def test_a_large_change_is_bounded_and_says_what_it_left_out(repo, monkeypatch):
    histories = api.QUICK.histories._replace(files=3)
    monkeypatch.setattr(api, "QUICK", api.QUICK._replace(files=4, histories=histories))
    names = [f"module{number}.py" for number in range(6)]
    repo.commit("Add modules", dict.fromkeys(names, FIRST))
    report = reviewed(repo, dict.fromkeys(names, FIXED))
    assert (report["files"], len(report["symbols"])) == (6, 4)
    assert screen(report).startswith(
        "Not looked at, to save time: 2 changed files, the history of 1 file (--all).\n"
    )
    assert reviewed(repo, thorough=True)["left_out"] == {"files": 0, "histories": 0, "callers": 0}


def test_a_number_that_went_back_in_a_broader_commit_is_no_revert(repo):
    repo.commit("Start", {"about.py": 'NUMBER = "0.27.2"\n', "net.py": FIRST})
    repo.commit("Prepare the new interface", {"about.py": 'NUMBER = "0.28.0"\n'})
    repo.commit("Load certificates lazily", {"about.py": 'NUMBER = "0.27.2"\n', "net.py": FIXED})
    assert reviewed(repo, {"about.py": 'NUMBER = "0.28.0"\n'})["reversals"] == []


def test_a_feature_that_closes_an_issue_is_no_fix(repo):
    repo.commit("Add the client", {"net.py": FIRST})
    repo.commit("Add a timeout, fixes #12", {"net.py": FIXED})
    assert reasons(reviewed(repo, {"net.py": REWRITTEN})) == []


def test_a_typo_in_a_large_fix_overwrites_no_reason(repo):
    repo.commit("Add the client", {"net.py": FIRST})
    steps = "".join(f"    check_{number}(url, limit_{number})\n" for number in range(20))
    fixed = FIRST.replace("    raise", f"{steps}    log('an sync call')\n    raise")
    fix = repo.commit(FIX, {"net.py": fixed})
    assert reasons(reviewed(repo, {"net.py": fixed.replace("an sync", "a sync")})) == []
    assert reasons(reviewed(repo, {"net.py": fixed.replace("(url, limit", "(host, size")})) == [fix]


def test_the_steps_of_a_squashed_branch_are_not_quoted(repo):
    repo.commit("Add the client", {"net.py": FIRST})
    steps = "* chore(net): format the mirrors' cookies test\n\n* test: tidy"
    repo.commit(f"fix(net): send mirrors no cookies (#7)\n\n{steps}", {"net.py": FIXED})
    shown = screen(reviewed(repo, {"net.py": REWRITTEN}))
    assert "send mirrors no cookies" in shown and "chore" not in shown


def test_code_that_is_simply_dropped_shows_what_it_was_for(repo):
    settings = "".join(f"LIMIT_{number} = {number}\n" for number in range(20))
    repo.commit("Add the client", {"net.py": settings + FIRST})
    varying = FIRST.replace(
        "    for", "    if session.is_used:\n        vary_on('Cookie')\n    for"
    )
    added = repo.commit(
        "Add a Vary header when the session is used", {"net.py": settings + varying}
    )
    (undone,) = reviewed(repo, {"net.py": settings + FIRST})["reversals"]
    assert undone["change"]["commit"] == added
    other_work = "HOSTS = list_of(MIRRORS, PROXIES)\n"
    assert reasons(reviewed(repo, {"net.py": other_work + settings + FIRST})) == [added]


def test_a_fix_that_only_moved_a_line_is_told_when_that_line_goes(repo):
    lock = "    lock.acquire(url)\n"
    repo.commit("Add the client", {"net.py": FIRST.replace("    raise", f"{lock}    raise")})
    moved = FIRST.replace("    for", f"{lock}    for")
    fix = repo.commit("Fix a race between two fetches", {"net.py": moved})
    report = reviewed(repo, {"net.py": FIRST})
    assert fix in [each["change"]["commit"] for each in report["overwritten"] + report["reversals"]]


def test_a_release_overwrites_no_reason(repo):
    def release(number):
        return {"about.py": f'__version__ = "{number}"\n', "app.toml": f'version = "{number}"\n'}

    repo.commit("Start", release("1.0.0"))
    repo.commit("Handle empty replies", release("1.0.1"))
    assert screen(reviewed(repo, release("1.1.0"))) == ""


def test_a_fix_that_moves_to_another_file_is_not_undone(repo):
    repo.commit("Add the client", {"net.py": FIXED})
    repo.commit("Fix slow mirrors\n\nThey throttle repeated requests.", {"net.py": CACHING})
    assert [each["kind"] for each in reviewed(repo, {"net.py": FIXED})["reversals"]] == ["undoes"]
    assert reviewed(repo, {"cached.py": CACHING.replace("fetch", "cached")})["reversals"] == []


def test_a_function_that_moves_under_a_new_name_overwrites_nothing(repo):
    repo.commit("Start", {"net.py": "A = 1\n", "web.py": "B = 2\n"})
    repo.commit("Fetch pages, since the crawler needs them (#4)", {"net.py": f"A = 1\n{FIXED}"})
    moved = FIXED.replace("def fetch", "def _fetch")
    assert reasons(reviewed(repo, {"net.py": "A = 1\n", "web.py": f"B = 2\n{moved}"})) == []


def test_only_dropping_a_whole_test_loses_its_reason(repo):
    test = "def test_mirror():\n    reply = fetch(MIRROR)\n    assert not reply.cookies\n"
    repo.commit("Start", {"test_net.py": "MIRROR = 1\n"})
    fix = repo.commit(FIX, {"test_net.py": f"MIRROR = 1\n{test}    reply.close(force=True)\n"})
    assert reasons(reviewed(repo, {"test_net.py": f"MIRROR = 1\n{test}"})) == []
    report = reviewed(repo, {"test_net.py": "MIRROR = 1\n"})
    assert [each["change"]["commit"] for each in report["overwritten"] + report["reversals"]] == [
        fix
    ]


def test_a_files_past_goes_on_across_its_deletion(repo):
    fix = with_a_fix(repo)
    deletion = repo.commit("Drop the client", {"net.py": None, "other.py": "x = 1\n"})
    back = repo.commit("Bring the client back", {"net.py": FIXED})
    with Workspace(Repository(str(repo.path))) as workspace:
        steps = FilePast(workspace, back, "net.py").steps
    commits = [step.commit for step in steps]
    assert commits[:3] == [back, deletion, fix]
    assert commits == repo.git("rev-list", "HEAD", "--", "net.py").split()
