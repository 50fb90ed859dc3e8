"""Rate limits, failures, redirects, and where the token goes."""

import logging

import pytest

from fixtures.forges.server import ForgeServer, Reply
from gitmem.api import Gitmem, GitmemError
from gitmem.cli import main
from tests.forge.support import Notices, add_many, get, is_on_disk, squashed_fix, sync

TOKEN = "not-like-any-real-token"


def redirect(location):
    return Reply(301, {}, (("Location", location),))


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([Reply(403, {}, (("retry-after", 7), ("x-ratelimit-remaining", 0)))], [7]),
        ([Reply(429, {}, (("retry-after", 0),))], [0]),
        ([Reply(403, {"message": "You have exceeded a secondary rate limit"})] * 2, [60, 120]),
        ([Reply(403, {}, (("x-ratelimit-remaining", 0), ("x-ratelimit-reset", 5)))], [1]),
        ([Reply(502), Reply(503), Reply(500)], [1, 2, 4]),
    ],
)
def test_a_short_limit_or_a_passing_failure_is_waited_out(repo, github, waits, replies, expected):
    github.script += replies
    assert sync(repo)["complete"]
    assert waits == expected


def test_a_long_limit_is_waited_out_only_when_asked(repo, github, waits):
    limit = Reply(429, {}, (("retry-after", 3000),))
    github.script.append(limit)
    assert (sync(repo)["complete"], waits) == (False, [])
    github.script.append(limit)
    notices = Notices()
    assert Gitmem(repo.path, progress=notices).forge.sync(wait=True)["complete"]
    assert (waits, notices.said) == ([3000], "github.com limits the rate; waiting 3,000 s\n")


def test_a_limit_that_never_lifts_ends_the_run(repo, github):
    github.intercept = lambda request: Reply(429, {}, (("retry-after", 1),))
    assert sync(repo, wait=True)["limited_until"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(500), "answered 500"),
        (Reply(401, {"message": "Bad credentials"}), r"401.*\(Bad credentials\); give a token"),
        (Reply(403, {"message": "SAML"}), r"403.*\(SAML\)"),
        (Reply(200, b"<html>Log in</html>"), "did not answer as its API should"),
        (Reply(200, {"message": "no list"}), "a list of objects was expected"),
        (Reply(200, b"null"), "the reply is empty"),
        (Reply(200, b"[" * 100_000), "did not answer as its API should"),
        (Reply(200, [{"number": "one"}]), "number is not a number"),
        (Reply(200, [{"number": 1, "updated_at": "soon"}]), "did not answer as its API should"),
        (Reply(304), "answered 304"),
        (redirect("/again"), "redirects in a circle"),
        (redirect("file:///etc/passwd"), "not HTTPS"),
    ],
)
def test_a_bad_reply_is_an_error_and_not_an_empty_project(repo, github, reply, message):
    github.add_issue("Real")
    github.intercept = lambda request: reply
    with pytest.raises(GitmemError, match=message):
        sync(repo)
    assert not Gitmem(repo.path).status()["discussions"]["complete"]
    github.intercept = lambda request: None
    assert sync(repo)["issues"] == 1


def test_a_server_that_is_down_is_named(repo, github, monkeypatch):
    with ForgeServer() as closed:
        monkeypatch.setenv("GITMEM_FORGE_API", closed.url)
    with pytest.raises(GitmemError, match=r"cannot reach 127\.0\.0\.1"):
        sync(repo)


def test_pages_that_go_round_end_the_run(repo, github):
    issue = github.issues[github.add_issue("Again")]
    link = (("Link", f'<{github.url}/next>; rel="next"'),)
    github.intercept = lambda request: Reply(200, [issue], link)
    with pytest.raises(GitmemError, match="never end"):
        sync(repo)


def test_odd_text_and_links_are_made_harmless(repo, github):
    number = github.add_issue("Half \ud83d a pair", "word " * 20_000)
    github.change(number, html_url="javascript:alert(1)", user=None)
    sync(repo)
    issue = get(repo, "#1")
    assert (issue.title, issue.url, issue.author) == ("Half ? a pair", "", "ghost")
    assert 65_000 < len(issue.body) <= 65_536


def test_a_renamed_project_costs_one_redirect_and_keeps_its_token(repo, github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    github.token = TOKEN
    github.old_names.add("acme/old")
    repo.git("remote", "set-url", "origin", "https://github.com/acme/old")
    squashed_fix(repo, github)
    assert sync(repo)["comments"] == 4
    assert sync(repo)["requests"] == 4


@pytest.mark.parametrize("by", ["a redirect", "a Link"])
def test_the_token_goes_to_no_other_host(repo, github, monkeypatch, by):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    github.seconds_a_change = 0
    add_many(github, 1)
    with ForgeServer() as other:
        other.intercept = lambda request: Reply(200, [])
        cookie = ("Set-Cookie", "session=secret")
        reply = Reply(301, {}, (("Location", f"{other.url}/moved"), cookie))
        if by == "a Link":
            reply = Reply(
                200, github.comments[1], (("Link", f'<{other.url}/2>; rel="next"'), cookie)
            )
        github.intercept = _only_for("/issues/comments", reply)
        sync(repo)
    assert other.requests
    assert not any(
        {"authorization", "cookie"} & request.headers.keys() for request in other.requests
    )
    assert {request.headers["authorization"] for request in github.requests} == {f"Bearer {TOKEN}"}


def _only_for(ending, reply):
    return lambda request: reply if request.path.endswith(ending) else None


def test_another_host_cannot_say_that_a_discussion_is_gone(repo, github):
    add_many(github, 1)
    sync(repo)
    github.change(1)
    with ForgeServer() as other:
        github.intercept = _only_for("/1/comments", redirect(other.url))
        with pytest.raises(GitmemError, match="if the project has moved there"):
            sync(repo)
    assert get(repo, "#1")


def test_a_proxy_gets_no_plain_request(repo, github, monkeypatch):
    with ForgeServer() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert sync(repo)["complete"]
    assert proxy.requests == []


def test_the_token_is_never_stored_logged_or_shown(repo, github, monkeypatch, capsys, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GITMEM_DEBUG", "1")
    github.add_issue("Somebody pasted it", f"Here: {TOKEN}")
    command = ["-C", str(repo.path), "forge", "sync"]
    assert main(command) == 0
    github.script.append(Reply(401, {"message": f"{TOKEN} is bad"}))
    assert main(command) == 1
    printed = "".join(capsys.readouterr())
    assert "the token from GITHUB_TOKEN" in printed
    assert TOKEN not in printed + caplog.text
    assert is_on_disk(repo, "GET 127.0.0.1")
    assert not is_on_disk(repo, TOKEN)
