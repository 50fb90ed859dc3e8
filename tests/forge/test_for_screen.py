"""The setting that lets `why` fetch the few items on its screen."""

import threading

import pytest

from fixtures.forges.server import Reply
from gitmem.api import Gitmem
from gitmem.git.repository import Repository
from gitmem.history.fetching.for_screen import fetch_for_screen
from gitmem.workspace import Workspace
from tests.forge.support import Notices, add_many, get, set_own_settings, squashed_fix, texts

ALLOWED = "[forge]\nfetch_for_why = true\nfetch_seconds = 60\n"


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture
def fetch(repo, notices):
    def run(*cited):
        with Workspace(Repository(str(repo.path))) as workspace:
            return fetch_for_screen(workspace, cited, notices)

    return run


def test_only_the_users_own_settings_allow_it(repo, github, fetch):
    squashed_fix(repo, github)
    assert not fetch("#2")
    repo.commit("Ask for it", {".gitmem/config.toml": ALLOWED})
    assert not fetch("#2")
    assert github.requests == []


def test_it_fetches_a_commits_pull_request_and_its_issue_once(repo, github, fetch):
    set_own_settings(ALLOWED)
    commit = squashed_fix(repo, github)
    assert fetch(commit, "#2", "#99", "e" * 40)
    assert (len(texts(repo, "#2")), texts(repo, "#1")) == (3, ["The bank drops calls."])
    github.requests.clear()
    assert not fetch(commit, "#2", "#99", "e" * 40)
    assert github.requests == []


def test_why_fetches_what_its_screen_leads_to(repo, github):
    set_own_settings(ALLOWED)
    squashed_fix(repo, github)
    reason = "TRIES is 3 because the bank blocks a fourth call."
    github.change(2, body=reason)
    add_many(github, 3)
    assert reason in str(Gitmem(repo.path).why("pay.py:1"))
    assert get(repo, "#3") is None


def test_it_fetches_only_a_few(repo, github, fetch):
    set_own_settings(ALLOWED)
    fetch(*(f"#{number}" for number in add_many(github, 6)))
    assert (texts(repo, "#4"), get(repo, "#5")) == (["Said on 4."], None)


def test_it_keeps_what_came_in_time(repo, github, fetch, notices):
    set_own_settings(ALLOWED.replace("60", "3"))
    add_many(github, 1)
    release = threading.Event()

    def stall(request):
        if request.path.endswith("/comments"):
            release.wait()

    github.intercept = stall
    try:
        assert fetch("#1")
    finally:
        release.set()
    assert (get(repo, "#1").title, texts(repo, "#1")) == ("Issue 0", [])
    assert "not every discussion came in 3 s" in notices.said


@pytest.mark.parametrize("reply", [Reply(502), Reply(429, {}, (("retry-after", 100),))])
def test_a_failure_is_told_once_and_not_waited_for(repo, github, fetch, notices, waits, reply):
    set_own_settings(ALLOWED)
    github.intercept = lambda request: reply
    assert not fetch("#1")
    assert not fetch("#2")
    assert (len(github.requests), waits) == (1, [])
    assert notices.said.count("discussions were not fetched") == 1
