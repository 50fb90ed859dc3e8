import socket

import pytest

from fixtures.forges.gitlab import MadeUpGitLab
from gitmem.forge import client
from tests.forge import schema


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Fail a test that would look up or reach any other host."""
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a request was about to go to {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def waits(monkeypatch):
    """List the client's pauses, in seconds, instead of making them."""
    seconds = []
    monkeypatch.setattr(client, "sleep", seconds.append)
    return seconds


@pytest.fixture
def github(github, repo, waits):
    """Make the server the repository's forge, and hold all that passes to GitHub's schema."""
    repo.git("remote", "add", "origin", f"git@github.com:{github.project}.git")
    found = []
    if schema.FILE.exists():
        github.check = lambda *exchange: found.extend(schema.mismatches(*exchange))
    yield github
    assert found == []


@pytest.fixture
def gitlab(repo, token_programs, waits, monkeypatch):
    with MadeUpGitLab("acme/tools/shop") as server:
        repo.git("remote", "add", "origin", f"https://gitlab.com/{server.project}.git")
        monkeypatch.setenv("GITMEM_FORGE_API", server.url)
        monkeypatch.setenv("GITLAB_TOKEN", server.token)
        yield server
