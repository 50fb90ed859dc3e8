"""Find a project's API, and the token that is meant for it.

A remote's URL may come from somebody else, as a submodule's does. So a host gets a variable's
token only if the environment names that host too, or if it is the variable's usual one.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from gitmem.errors import GitmemError
from gitmem.forge.home import Forge
from gitmem.forge.kinds import GITHUB, GITLAB
from gitmem.log import tolerate

API_VARIABLE = "GITMEM_FORGE_API"
_GITHUB_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_GITLAB_VARIABLES = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN")
# glab also reads OAUTH_TOKEN, a name that any service may use.
_TOKEN_VARIABLES = (*_GITHUB_VARIABLES, *_ENTERPRISE_VARIABLES, *_GITLAB_VARIABLES, "OAUTH_TOKEN")
# A later version drops `merge_commit_sha`.
_GITHUB_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_LOOPBACK = re.compile(r"localhost|127\.\d+\.\d+\.\d+|::1")
_PROGRAM_SECONDS = 10
# A shorter one is no real token, and may be any word.
_MIN_TOKEN = 8


@dataclass(frozen=True)
class Access:
    """How to ask about one project."""

    # The forge's name, for messages.
    host: str
    project: str
    project_api: str
    is_gitlab: bool
    token: str = field(default="", repr=False)
    # The variable or the program that gave the token.
    token_source: str = ""
    # How the user can give one for this host.
    token_ways: str = ""

    @property
    def headers(self) -> dict[str, str]:
        if self.is_gitlab:
            return {"Accept": "application/json"}
        return _GITHUB_HEADERS

    @property
    def token_header(self) -> dict[str, str]:
        if not self.token:
            return {}
        is_oauth = re.fullmatch(r"[0-9a-f]{64}", self.token)  # from `glab auth login` in a browser
        if self.is_gitlab and not is_oauth:
            return {"PRIVATE-TOKEN": self.token}
        return {"Authorization": f"Bearer {self.token}"}

    @property
    def token_advice(self) -> str:
        if self.token:
            return f"check that the token from {self.token_source} is valid and may read this"
        return f"give a token: {self.token_ways}"

    def without_token(self, text: str) -> str:
        if len(self.token) < _MIN_TOKEN:
            return text
        return text.replace(self.token, "[token]")


def has_api(forge: Forge) -> bool:
    """Tell whether gitmem can fetch discussions from this kind of forge."""
    return forge.kind in (GITHUB.name, GITLAB.name)


def find_access(forge: Forge) -> Access:
    """Work out the API's address and look for a token. It makes no request."""
    is_gitlab = forge.kind == GITLAB.name
    host, project = _web_host(forge.site), unquote(forge.project)
    if {"", ".", ".."} & set(project.split("/")):
        raise GitmemError(f"{forge.url} is not a project's address; check the remote's URL")
    api = _chosen_api()
    # A server on the user's own machine stands in for the forge. Any other is a host of its own.
    token_host = host
    if api and not _is_loopback(api):
        token_host = _web_host(api)
    is_named = bool(api) and token_host == host
    api = api or _usual_api(forge)

    if is_gitlab:
        project_api = f"{api}/projects/{quote(project, safe='')}"
        source, token = _gitlab_token(token_host, is_named)
    else:
        project_api = f"{api}/repos/{quote(project)}"
        source, token = _github_token(token_host, is_named)
    if not re.fullmatch(r"[!-~]*", token):
        raise GitmemError(f"what {source} gives is not a token; correct it")
    ways = _ways_to_give_token(token_host, is_gitlab=is_gitlab)
    return Access(host, project, project_api, is_gitlab, token, source, ways)


def _chosen_api() -> str:
    """Return the address that the user put in place of the usual one, or ""."""
    api = os.environ.get(API_VARIABLE, "").strip().rstrip("/")
    if not api:
        return ""
    is_plain = re.fullmatch(r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?:/[\w./~-]*)?", api)
    if not is_plain or not _is_safe(api):
        raise GitmemError(
            f"{API_VARIABLE} must be an HTTPS address with no password or query, such as "
            "https://git.example.com/api/v3; plain HTTP is for this machine only"
        )
    return api


def _is_safe(url: str) -> bool:
    return url.startswith("https:") or _is_loopback(url)


def _is_loopback(url: str) -> bool:
    return bool(_LOOPBACK.fullmatch(urlsplit(url).hostname or ""))


def _usual_api(forge: Forge) -> str:
    if not _is_safe(forge.site):
        raise GitmemError(
            f"{forge.site} is plain HTTP, where anyone could read a token; "
            f"set {API_VARIABLE} to the HTTPS address of its API"
        )
    if forge.kind == GITLAB.name:
        return f"{forge.site}/api/v4"
    if _is_github_cloud(forge.host):
        return f"https://api.{forge.host}"
    return f"{forge.site}/api/v3"


def _is_github_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def _web_host(address: str) -> str:
    """Return the forge that a host's name, a web address or an API's address belongs to."""
    host = re.sub(r"^\w+://", "", address.strip().lower()).partition("/")[0].removesuffix(":443")
    if _is_github_cloud(host.removeprefix("api.")):
        return host.removeprefix("api.")
    return host


def _host_named_by(*variables: str) -> str:
    """Return the host in the first of these variables that is set, or ""."""
    return _web_host(_first_set(variables)[1])


def _first_set(variables: tuple[str, ...]) -> tuple[str, str]:
    """Return the name and the value of the first of these variables that is set."""
    for name in variables:
        if value := os.environ.get(name, "").strip():
            return name, value
    return "", ""


def _github_token(host: str, is_named: bool) -> tuple[str, str]:
    """Return a token's source and the token. If `is_named`, the user gave this host's API."""
    named_host = _host_named_by("GH_HOST")
    # In a workflow, the usual variables hold the token of the server that runs it.
    usual_host = _host_named_by("GITHUB_SERVER_URL") or "github.com"
    if named_host.endswith(".ghe.com"):
        usual_host = named_host
    variables: tuple[str, ...] = ()
    is_its_own = host == named_host or (is_named and not named_host)
    if is_its_own and not _is_github_cloud(host):
        variables += _ENTERPRISE_VARIABLES
    if host == usual_host:
        variables += _GITHUB_VARIABLES
    source, token = _first_set(variables)
    if token:
        return source, token
    return "gh", _ask_program("gh", "auth", "token", f"--hostname={host}")


def _gitlab_token(host: str, is_named: bool) -> tuple[str, str]:
    """Return a token's source and the token. If `is_named`, the user gave this host's API."""
    usual_host = _host_named_by("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL")
    is_usual = host == (usual_host or "gitlab.com") or (is_named and not usual_host)
    source, token = _first_set(_GITLAB_VARIABLES)
    if is_usual and token:
        return source, token
    token = _ask_program("glab", "config", "get", "token", "--host", host)
    # For a host that it does not know, glab gives the token that was set for no host.
    if token and not is_usual and token == _ask_program("glab", "config", "get", "token"):
        token = ""
    return "glab", token


def _ask_program(name: str, *arguments: str) -> str:
    """Return the token that a forge's own program has stored, or ""."""
    program = shutil.which(name)
    # A relative entry in PATH could lead into the repository.
    if not program or not os.path.isabs(program):
        return ""
    # It would give these out for any host, or ask the network whether it is up to date.
    variables = {key: value for key, value in os.environ.items() if key not in _TOKEN_VARIABLES}
    variables.update(GH_NO_UPDATE_NOTIFIER="1", GLAB_CHECK_UPDATE="false")
    with tolerate(f"asking {name} for a token", OSError, subprocess.TimeoutExpired):
        result = subprocess.run(
            [program, *arguments],
            cwd=os.path.abspath(os.sep),  # so that it reads no repository's settings
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROGRAM_SECONDS,
            check=False,
        )
        if result.returncode == 0:
            return result.stdout.decode(errors="replace").strip()
    return ""


def _ways_to_give_token(host: str, *, is_gitlab: bool) -> str:
    if is_gitlab:
        variables = "GITLAB_TOKEN"
        if host != "gitlab.com":
            variables += f" and GITLAB_HOST={host}"
        return f"run `glab auth login --hostname {host}`, or set {variables}"
    variables = "GH_TOKEN"
    if not _is_github_cloud(host):
        variables = "GH_ENTERPRISE_TOKEN"
    if host != "github.com":
        variables += f" and GH_HOST={host}"
    return f"run `gh auth login --hostname {host}`, or set {variables}"
