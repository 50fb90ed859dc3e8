"""`forge sync` against GitLab."""

import pytest

from fixtures.forges.server import Reply
from gitmem.api import GitmemError
from tests.forge.support import comments, get, is_on_disk, labels_of, sync, texts


def test_it_stores_merge_requests_issues_and_threads(repo, gitlab):
    commit = repo.commit("Retry", {"pay.py": "import bank\nTRIES = 3\nrest = 0\n"})
    issue = gitlab.add("#", "Payments fail")
    gitlab.add_note(issue, "The bank drops calls.", author="guest")
    merged = gitlab.add_merged("Retry", "Because.", sha="d" * 40, squash_commit_sha=commit)
    elsewhere = {"iid": 9, "project_id": 7}
    gitlab.closes[merged] = [gitlab.items[issue], elsewhere, {"id": "JIRA-1"}]
    gitlab.add_note(merged, "added 1 commit", system=True)
    position = {"new_path": "pay.py", "new_line": 2, "head_sha": commit}
    thread = gitlab.add_note(merged, "Why three?", author="project_42_bot_1", position=position)
    gitlab.add_note(merged, "The bank advises it.", thread=thread, position=position)

    report = sync(repo)
    assert (report["pulls"], report["issues"], report["comments"]) == (1, 1, 3)
    assert (labels_of(repo, commit), get(repo, "!1").closes) == (["!1"], ("#1",))
    question, answer = comments(repo, "!1")
    assert (question.role, answer.role, comments(repo, "#1")[0].role) == (
        "bot",
        "member",
        "outsider",
    )
    assert (answer.kind, answer.thread) == ("line", question.id)
    assert answer.hunk == " import bank\n TRIES = 3"
    assert answer.url == f"https://gitlab.com/acme/tools/shop/-/merge_requests/1#note_{answer.id}"
    again = sync(repo)
    assert (again["requests"], again["changed"]) == (2, 0)


def test_a_fast_forward_ties_all_its_commits(repo, gitlab):
    start, *own = [repo.commit(subject) for subject in ("Start", "Prepare", "Retry")]
    label = gitlab.add_merged("Retry", sha=own[-1], merge_commit_sha=None)
    for commit in own:
        date, message = repo.git("log", "-1", "--format=%aI %B", commit).split(" ", 1)
        gitlab.commits[label].append({"id": commit, "authored_date": date, "message": message})
    sync(repo)
    assert [labels_of(repo, commit) for commit in (start, *own)] == [[], ["!1"], ["!1"]]


def test_long_lists_are_paged_and_deletions_found(repo, gitlab):
    labels = [gitlab.add("#", f"Issue {number}") for number in range(105)]
    for number in range(105):
        gitlab.add_note(labels[-1], f"Note {number}.")
    assert sync(repo)["comments"] == 105
    del gitlab.items["#1"], gitlab.threads[labels[-1]][0]
    gitlab.change(labels[-1])
    report = sync(repo)
    assert (report["issues"], report["comments"], get(repo, "#1")) == (104, 104, None)
    assert not is_on_disk(repo, "Note 0.")
    assert sync(repo)["requests"] <= 5


def test_with_no_token_it_gets_the_descriptions_and_says_what_is_missing(repo, gitlab, monkeypatch):
    commit = repo.commit("Retry", {"a.py": "a\n"})
    gitlab.add_note(gitlab.add_merged("Retry", "Because.", merge_commit_sha=commit), "Good.")
    monkeypatch.delenv("GITLAB_TOKEN")
    report = sync(repo)
    assert (report["complete"], get(repo, "!1").body, texts(repo, "!1")) == (False, "Because.", [])
    assert "glab auth login --hostname gitlab.com" in report["withheld"]["comments"]
    monkeypatch.setenv("GITLAB_TOKEN", gitlab.token)
    assert (sync(repo)["complete"], texts(repo, "!1")) == (True, ["Good."])


def test_a_wrong_token_is_an_error(repo, gitlab, monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "glpat-expired-long-ago")
    with pytest.raises(GitmemError, match=r"401.*the token from GITLAB_TOKEN"):
        sync(repo)


def test_a_project_without_issues_is_complete(repo, gitlab):
    gitlab.settings["issues_access_level"] = "disabled"
    gitlab.add_note(gitlab.add_merged("Retry"), "Good.")
    report = sync(repo)
    assert (report["comments"], report["complete"], list(report["withheld"])) == (
        1,
        True,
        ["issues"],
    )


def test_its_rate_limit_is_obeyed(repo, gitlab, waits):
    gitlab.script.append(Reply(429, b"Retry later", (("Retry-After", 30),)))
    assert (sync(repo)["complete"], waits) == (True, [30])
    gitlab.allowance = 0
    assert sync(repo)["limited_until"]


def test_an_issue_that_becomes_confidential_goes_for_those_who_lose_it(repo, gitlab, monkeypatch):
    monkeypatch.delenv("GITLAB_TOKEN")
    label = gitlab.add("#", "A hole", "Here is the exploit.")
    sync(repo)
    gitlab.change(label, confidential=True)
    sync(repo)
    assert not is_on_disk(repo, "exploit")
