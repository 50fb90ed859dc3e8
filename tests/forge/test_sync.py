"""`forge sync` against GitHub: what it stores, in which order, and how it goes on."""

import os

import pytest

from fixtures.forges.server import Reply
from gitmem.api import Gitmem, GitmemError
from gitmem.cli import main
from tests.forge import schema
from tests.forge.support import (
    add_many,
    comments,
    get,
    is_on_disk,
    labels_of,
    set_own_settings,
    squashed_fix,
    sync,
    texts,
)


def test_the_schema_tells_a_wrong_request_and_a_wrong_reply(github):
    if not schema.FILE.exists() and not os.environ.get("REQUIRE_GITHUB_SCHEMA"):
        pytest.skip("GitHub's schema is not installed")
    issue = github.issues[github.add_issue("Title")]
    assert schema.mismatches("/issues", {"state": "all"}, Reply(200, [issue])) == []
    assert schema.mismatches("/pulls", {"since": "2020-01-01T00:00:00Z"}, Reply(200, []))
    assert schema.mismatches("/issues", {"sort": "newest"}, Reply(200, []))
    assert schema.mismatches("/issues/1", {}, Reply(200, issue | {"title": None}))


def test_it_stores_a_pull_request_its_issue_and_all_that_was_said(repo, github, capsys):
    commit = squashed_fix(repo, github)
    assert main(["-C", str(repo.path), "forge", "sync"]) == 0
    assert (
        "1 pull request, 1 issue and 4 comments of https://github.com/acme/shop"
        in capsys.readouterr().out
    )

    pull, issue = get(repo, "#2"), get(repo, "#1")
    assert (pull.kind, pull.state, pull.role, pull.closes) == ("pull", "merged", "member", ("#1",))
    assert (pull.merge_commits, pull.url) == ((commit,), "https://github.com/acme/shop/pull/2")
    assert (issue.kind, issue.author, issue.role, issue.body) == (
        "issue",
        "carl",
        "outsider",
        "One in ten fails.",
    )
    thanks, review, line = comments(repo, "#2")
    assert (thanks.role, review.kind, review.body) == (
        "bot",
        "review",
        "Three is what the bank advises.",
    )
    assert (line.path, line.hunk, line.line) == ("pay.py", "-TRIES = 1\n+TRIES = 3", 2)
    assert line.thread == line.id
    assert not any("authorization" in request.headers for request in github.requests)


@pytest.mark.parametrize(
    ("body", "closed"),
    [
        ("fixes #7, Closes: #8 and resolved GH-9", ("#7", "#8", "#9")),
        ("Fixes https://github.com/Acme/shop/issues/7. Fixes acme/shop#8", ("#7", "#8")),
        ("Fixes other/shop#7, fixes https://github.com/other/shop/issues/8", ()),
        ("<!-- Write: Fixes #123 -->\n`fixes #5`\n```\ncloses #6\n```\nprefixes #7, see #8", ()),
        (None, ()),
    ],
)
def test_a_pull_request_closes_the_issues_of_its_own_project(repo, github, body, closed):
    github.add_pull("Title", body)
    sync(repo)
    assert get(repo, "#1").closes == closed


@pytest.mark.parametrize("count", [0, 3, 230])
def test_a_second_sync_takes_three_requests_and_changes_nothing(repo, github, count):
    squashed_fix(repo, github)
    add_many(github, count)
    assert sync(repo)["comments"] == 4 + count
    allowance = github.allowance
    report = sync(repo)
    assert (report["requests"], report["changed"], report["complete"]) == (3, 0, True)
    if count < 100:  # the ETags held
        assert github.allowance == allowance


def test_a_later_sync_fetches_only_what_changed(repo, github):
    numbers = add_many(github, 230)
    sync(repo)
    github.edit_comment(github.comments[5][0], body="Corrected.")
    github.change(numbers[0], title="Renamed")
    pull = github.add_pull("New", merge=repo.commit("New (#231)", {"a.py": "a\n"}))
    github.add_review(pull, "Good.")
    report = sync(repo)
    assert (texts(repo, "#5"), get(repo, "#1").title) == (["Corrected."], "Renamed")
    assert (labels_of(repo, repo.head()), texts(repo, "#231")) == (["#231"], ["Good."])
    assert report["changed"] == 3
    assert report["requests"] < 10


def test_a_pull_request_that_is_merged_later_gets_its_commit_and_its_reviews(repo, github):
    repo.commit("Start")
    pull = github.add_pull("Retry")
    github.add_review(pull, "Good.")
    sync(repo)
    assert get(repo, "#1").merge_commits == ()
    github.merge(pull, repo.commit("Retry (#1)"))
    sync(repo)
    assert (labels_of(repo, repo.head()), texts(repo, "#1")) == (["#1"], ["Good."])


def test_lists_are_read_past_the_cap_on_pages(repo, github):
    github.max_pages = 1
    add_many(github, 320)
    report = sync(repo)
    assert (report["issues"], report["comments"]) == (320, 320)


def test_over_a_page_of_items_may_change_in_one_second(repo, github):
    github.seconds_a_change = 0
    add_many(github, 230)
    report = sync(repo)
    assert (report["issues"], report["comments"]) == (230, 230)
    github.add_comment(1, "In that second too.")
    assert sync(repo)["comments"] == 231


def test_no_item_is_skipped_when_others_change_during_the_run(repo, github):
    numbers = iter(add_many(github, 320))
    github.intercept = lambda request: github.change(next(numbers))
    assert sync(repo)["issues"] == 320


def test_what_the_code_cites_comes_first(repo, github):
    add_many(github, 250)
    cited = github.add_issue("Odd clocks")
    github.add_comment(cited, "Some run backwards.")
    pull = github.add_pull("Retry", "Fixes #200")
    github.add_line_comment(pull, "Why?", "a.py", "+retry()")
    repo.commit("Replaced since (#3)", {"a.py": "old\n"})
    github.merge(pull, repo.commit("No number here", {"a.py": f"retry()\n# See #{cited}.\n"}))
    add_many(github, 150)
    github.allowance = 8
    report = sync(repo)
    assert (report["complete"], report["pulls"], report["issues"]) == (False, 1, 2)
    assert labels_of(repo, repo.head()) == [f"#{pull}"]
    assert texts(repo, f"#{pull}") == ["Why?"]
    assert texts(repo, "#200") == ["Said on 200."]
    assert texts(repo, f"#{cited}") == ["Some run backwards."]


def test_runs_that_the_limit_stops_add_up_to_a_whole_one(repo, github):
    squashed_fix(repo, github)
    add_many(github, 230)
    for number in range(110):
        github.change(github.add_pull(f"Given up {number}"), state="closed")
    for _ in range(6):
        github.allowance = 7
        report = sync(repo)
        if report["complete"]:
            break
        assert report["limited_until"]
    assert (report["complete"], report["pulls"], report["comments"]) == (True, 111, 234)


def test_pull_requests_beyond_the_cap_are_fetched_one_by_one(repo, github):
    github.max_pages = 1
    for number in range(103):
        github.change(github.add_pull(f"Given up {number}"), state="closed")
    assert sync(repo)["complete"]
    assert get(repo, "#1").head


def test_a_stop_says_when_to_go_on_and_how_to_get_more(repo, github, capsys):
    github.allowance = 0
    assert main(["-C", str(repo.path), "forge", "sync"]) == 0
    printed = capsys.readouterr().out
    assert "The rate limit stopped it" in printed
    assert "gh auth login --hostname github.com" in printed
    assert len(github.requests) == 1


def test_secrets_and_the_code_of_withheld_files_are_never_stored(repo, github):
    set_own_settings("[privacy]\nredact_patterns = ['ACME-[0-9]+', '[0-9a-f]{40}']\n")
    commit = repo.commit("Start (#1)", {".gitmemignore": "private/\n"})
    pull = github.add_pull("Log in", "Use postgres://bob:hunter2hunter2@db", merge=commit)
    github.add_comment(pull, "Mine is ACME-4711.")
    key = "\n".join(["+-----BEGIN RSA PRIVATE KEY-----", *["+" + "QUJD1234" * 8] * 30])
    github.add_line_comment(pull, "Oops.", "test.py", key)
    for path in (".env", "private/plan.py", "../outside.py"):
        github.add_line_comment(pull, "Hm.", path, "+the plan is blue")
    assert sync(repo)["comments"] == 5
    assert is_on_disk(repo, "Mine is")
    for secret in ("hunter2", "ACME-4711", "QUJD1234", "the plan is blue"):
        assert not is_on_disk(repo, secret), secret
    assert labels_of(repo, commit) == ["#1"]


def test_nothing_is_fetched_while_the_patterns_cannot_be_read(repo, github):
    set_own_settings("[privacy]\nredact_patterns = ['(']\n")
    with pytest.raises(GitmemError, match="no discussion is stored"):
        sync(repo)
    assert github.requests == []


def test_no_other_command_asks_the_forge(repo, github):
    squashed_fix(repo, github)
    gitmem = Gitmem(repo.path)
    gitmem.index()
    gitmem.why("pay.py:1")
    gitmem.doctor()
    assert gitmem.status()["discussions"]["project"] is None
    assert github.requests == []


@pytest.mark.parametrize(
    ("remote", "message"),
    [
        ("/srv/shop.git", "no remote is on a forge"),
        ("git@bitbucket.org:acme/shop.git", "only GitHub and GitLab"),
        ("https://github.com/acme/%2e%2e", "not a project's address"),
    ],
)
def test_a_remote_that_cannot_be_asked_is_named(repo, github, remote, message):
    repo.git("remote", "set-url", "origin", remote)
    with pytest.raises(GitmemError, match=message):
        sync(repo)
    assert github.requests == []
