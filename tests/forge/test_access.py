"""Which address is asked, and with which token. These tests make no request."""

import os

import pytest

from gitmem.errors import GitmemError
from gitmem.forge.access import find_access
from gitmem.forge.home import Forge

pytestmark = pytest.mark.usefixtures("token_programs")
GITHUB = Forge("github", "https://github.com", "acme/shop")
TENANT = Forge("github", "https://acme.ghe.com", "acme/shop")
SERVER = Forge("github", "https://git.example.com:8443", "acme/shop")
GITLAB = Forge("gitlab", "https://gitlab.com", "acme/tools/shop")
OWN_GITLAB = Forge("gitlab", "https://example.com/gitlab", "acme/shop")
TOKENS = {"GH_TOKEN": "cloud", "GH_ENTERPRISE_TOKEN": "server", "GITLAB_TOKEN": "lab"}
API = "GITMEM_FORGE_API"


@pytest.mark.parametrize(
    ("forge", "address"),
    [
        (GITHUB, "https://api.github.com/repos/acme/shop"),
        (TENANT, "https://api.acme.ghe.com/repos/acme/shop"),
        (SERVER, "https://git.example.com:8443/api/v3/repos/acme/shop"),
        (GITLAB, "https://gitlab.com/api/v4/projects/acme%2Ftools%2Fshop"),
        (OWN_GITLAB, "https://example.com/gitlab/api/v4/projects/acme%2Fshop"),
    ],
)
def test_each_host_has_its_api(forge, address):
    assert find_access(forge).project_api == address


@pytest.mark.parametrize(
    ("forge", "variables", "token"),
    [
        (GITHUB, {}, "cloud"),
        (GITHUB, {"GH_TOKEN": "", "GITHUB_TOKEN": "second"}, "second"),
        (GITHUB, {"GH_HOST": "git.example.com:8443"}, "cloud"),
        (GITHUB, {"GH_HOST": "acme.ghe.com"}, ""),
        (GITHUB, {"GITHUB_SERVER_URL": "https://git.example.com:8443"}, ""),
        (GITHUB, {API: "https://api.github.com"}, "cloud"),
        (GITHUB, {API: "http://127.0.0.1:1"}, "cloud"),
        (GITHUB, {API: "https://mirror.example.com", "GH_ENTERPRISE_TOKEN": ""}, ""),
        (GITHUB, {API: "https://mirror.example.com", "GH_HOST": "git.example.com"}, ""),
        (TENANT, {}, ""),
        (TENANT, {"GH_HOST": "acme.ghe.com"}, "cloud"),
        (SERVER, {}, ""),
        (SERVER, {"GH_HOST": "other.example.com"}, ""),
        (SERVER, {"GH_HOST": "git.example.com:8443"}, "server"),
        (SERVER, {API: "https://git.example.com:8443/api/v3"}, "server"),
        (SERVER, {"GITHUB_SERVER_URL": "https://git.example.com:8443"}, "cloud"),
        (GITLAB, {}, "lab"),
        (GITLAB, {"GITLAB_HOST": "example.com"}, ""),
        (GITLAB, {API: "https://mirror.example.com"}, ""),
        (OWN_GITLAB, {}, ""),
        (OWN_GITLAB, {"GITLAB_HOST": "https://example.com/gitlab"}, "lab"),
        (OWN_GITLAB, {"CI_SERVER_URL": "https://example.com"}, "lab"),
        (OWN_GITLAB, {API: "https://example.com/gitlab/api/v4"}, "lab"),
    ],
)
def test_a_variables_token_goes_only_to_its_own_host(monkeypatch, forge, variables, token):
    for name, value in (TOKENS | variables).items():
        monkeypatch.setenv(name, value)
    assert find_access(forge).token == token


@pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")
def test_the_programs_give_only_what_they_have_stored_for_that_host(token_programs, monkeypatch):
    """Like the real ones, these prefer a variable, and glab falls back on a token for no host."""
    (token_programs / "gh").write_text(
        '#!/bin/sh\n[ -n "$GH_ENTERPRISE_TOKEN" ] && echo "$GH_ENTERPRISE_TOKEN" && exit\n'
        '[ "$*" = "auth token --hostname=github.com" ] && echo stored\n'
    )
    (token_programs / "glab").write_text('#!/bin/sh\necho "${GITLAB_TOKEN:-anyones}"\n')
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "server")
    assert (find_access(GITHUB).token, find_access(GITHUB).token_source) == ("stored", "gh")
    assert find_access(SERVER).token == ""
    assert find_access(GITLAB).token_header == {"PRIVATE-TOKEN": "anyones"}
    monkeypatch.setenv("GITLAB_TOKEN", "lab")
    assert find_access(OWN_GITLAB).token == ""


def test_gitlabs_oauth_token_is_sent_as_a_bearer(monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "a1" * 32)
    assert find_access(GITLAB).token_header == {"Authorization": f"Bearer {'a1' * 32}"}


@pytest.mark.parametrize(
    "address",
    [
        "http://example.com",
        "http://127.0.0.1.example.com",
        "https://bob:pw@example.com",
        "example.com",
        "https://x?y",
    ],
)
def test_an_unsafe_address_is_refused_and_not_repeated(monkeypatch, address):
    monkeypatch.setenv(API, address)
    with pytest.raises(GitmemError, match="must be an HTTPS address") as failure:
        find_access(GITHUB)
    assert "pw" not in str(failure.value)


def test_a_forge_on_plain_http_is_not_asked():
    with pytest.raises(GitmemError, match="plain HTTP"):
        find_access(SERVER._replace(site="http://git.example.com"))


def test_a_token_that_no_header_can_hold_is_refused_and_not_repeated(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "first\nsecond")
    with pytest.raises(GitmemError, match=r"^what GH_TOKEN gives is not a token; correct it$"):
        find_access(GITHUB)
