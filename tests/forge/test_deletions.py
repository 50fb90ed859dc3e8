"""Text that was deleted or hidden on the forge goes at the next sync."""

import pytest

from fixtures.forges.server import Reply
from gitmem.api import GitmemError
from tests.forge.support import add_many, get, is_on_disk, squashed_fix, sync, texts

SIZES = pytest.mark.parametrize("others", [0, 230], ids=["one page", "several pages"])


@SIZES
@pytest.mark.parametrize("shows", [True, False], ids=["as a change", "with no sign"])
def test_a_deleted_comment_is_erased(repo, github, others, shows):
    squashed_fix(repo, github)
    for number in add_many(github, others):
        github.add_line_comment(2, f"Line {number}.", "pay.py", "+x")
    sync(repo)
    assert is_on_disk(repo, "drops calls")
    del github.comments[1][0], github.line_comments[2][0]
    if shows:
        github.change(1)
        github.change(2)
    assert sync(repo)["changed"] == 2
    assert not is_on_disk(repo, "drops calls")
    assert not is_on_disk(repo, "Why three?")
    assert sync(repo)["requests"] == 3


def test_a_new_comment_does_not_cover_for_a_deleted_one(repo, github):
    add_many(github, 230)
    sync(repo)
    del github.comments[1][0]
    github.add_comment(2, "New.")
    sync(repo)
    assert (texts(repo, "#1"), texts(repo, "#2")) == ([], ["Said on 2.", "New."])


def test_the_search_for_a_deleted_comment_ends_where_it_is_found(repo, github):
    add_many(github, 450)
    sync(repo)
    del github.comments[440][0]
    assert sync(repo)["requests"] == 6
    assert texts(repo, "#440") == []


def test_the_search_goes_on_after_a_stop(repo, github):
    add_many(github, 450)
    sync(repo)
    del github.comments[1][0]
    for _ in range(3):
        github.allowance = 5
        report = sync(repo)
    assert (report["complete"], texts(repo, "#1")) == (True, [])


def test_a_count_that_is_always_too_high_starts_no_search(repo, github):
    add_many(github, 230)
    page = github.page
    github.page = lambda request, items, **options: page(
        request, items + items[-1:] * (request.query["per_page"] == "1"), **options
    )
    sync(repo)
    assert sync(repo)["requests"] == 3


@SIZES
@pytest.mark.parametrize("sign", ["on the comment", "on the issue"])
def test_a_hidden_comment_is_erased(repo, github, others, sign):
    squashed_fix(repo, github)
    add_many(github, others)
    sync(repo)
    github.comments[1][0]["minimized"] = {"reason": "spam"}
    if sign == "on the comment":
        github.edit_comment(github.comments[1][0])
    else:
        github.change(1)
    sync(repo)
    assert not is_on_disk(repo, "drops calls")
    assert sync(repo)["requests"] == 3


def test_hiding_that_leaves_no_sign_shows_on_the_newest_page_or_to_a_full_sync(repo, github):
    squashed_fix(repo, github)
    sync(repo)
    github.comments[2][0]["minimized"] = {"reason": "spam"}
    sync(repo)
    assert "Thanks." not in texts(repo, "#2")

    add_many(github, 230)
    sync(repo)
    github.comments[1][0]["minimized"] = {"reason": "spam"}
    github.reviews[2][0]["body"] = ""
    sync(repo, full=True)
    assert (texts(repo, "#1"), texts(repo, "#2")) == ([], ["Why three?"])
    assert sync(repo)["requests"] == 3


@pytest.mark.parametrize(
    ("number", "has_comments", "is_counted", "full"),
    [
        (230, False, False, False),
        (1, True, False, False),
        (1, False, True, False),
        (1, False, False, True),
    ],
    ids=["recent", "by its comments", "by the count", "by a full sync"],
)
def test_a_deleted_issue_is_erased(repo, github, number, has_comments, is_counted, full):
    github.counts_issues = is_counted
    add_many(github, 230)
    if not has_comments:
        github.comments[number].clear()
    sync(repo)
    github.delete_issue(number)
    report = sync(repo, full=full)
    assert (get(repo, f"#{number}"), report["issues"], report["comments"]) == (None, 229, 229)


def test_an_issue_that_moved_to_another_project_is_erased(repo, github):
    add_many(github, 2)
    sync(repo)
    moved = github.issues[1] | {"number": 77}
    github.delete_issue(1)
    replies = {
        "/repos/acme/shop/issues/1": Reply(301, {}, (("Location", "/repos/acme/new/issues/77"),)),
        "/repos/acme/new/issues/77": Reply(200, moved),
    }
    github.intercept = lambda request: replies.get(request.path)
    assert sync(repo)["issues"] == 1
    assert (get(repo, "#1"), get(repo, "#77")) == (None, None)


def test_losing_access_erases_nothing(repo, github):
    squashed_fix(repo, github)
    sync(repo)
    github.token = "now it is private"
    with pytest.raises(GitmemError, match=r"404.*give a token"):
        sync(repo)
    assert texts(repo, "#1") == ["The bank drops calls."]


def test_a_part_that_is_not_found_does_not_erase_its_discussion(repo, github):
    squashed_fix(repo, github)
    github.intercept = lambda request: Reply(404) if request.path.endswith("/reviews") else None
    sync(repo)
    assert texts(repo, "#2") == ["Thanks.", "Why three?"]
    github.intercept = lambda request: None
    assert sync(repo)["comments"] == 4


def test_a_failure_to_read_a_discussion_again_erases_nothing(repo, github):
    squashed_fix(repo, github)
    sync(repo)
    github.change(1)
    github.intercept = lambda request: Reply(502) if request.path.endswith("/1/comments") else None
    with pytest.raises(GitmemError, match="502"):
        sync(repo)
    assert texts(repo, "#1") == ["The bank drops calls."]
