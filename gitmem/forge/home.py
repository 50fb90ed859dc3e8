"""A project's home on a forge, and the links into it."""

import re
from typing import NamedTuple
from urllib.parse import quote

from gitmem.forge.kinds import GITHUB, KINDS, Kind
from gitmem.git.remotes import RemoteAddress, parse_remote, without_service_prefix

# Nothing in these can end a link in markdown, in HTML or on a terminal.
_HOST = r"[a-z0-9][a-z0-9._-]*"
_PATH = r"[\w.~%+/-]+"
# github.com commits a squash or a merge under this address, and a company's under its own domain.
GITHUB_COMMITTER = "noreply@github.com"


class Forge(NamedTuple):
    """Where a project lives. `Forge()` stands for none, and makes no links."""

    # A name in `KINDS`.
    kind: str = ""
    # As in "https://git.example.com:8443". It has a path if the forge is served under one.
    site: str = ""
    # As in "owner/name".
    project: str = ""

    @property
    def shapes(self) -> Kind:
        """Its row of the table. With no forge, messages are read as GitHub writes them."""
        return KINDS.get(self.kind, GITHUB)

    @property
    def url(self) -> str:
        if not self.site:
            return ""
        return f"{self.site}/{self.project}"

    @property
    def host(self) -> str:
        """The host's name, without a port."""
        return _without_scheme_and_port(self.site).partition("/")[0]

    def link(self, label: str, *, is_pull: bool = False) -> str | None:
        """Return the address of a label such as "#12" or "!3". A tracker's key has none."""
        sign, number = label[0], label[1:]
        if sign not in "#!":
            return None
        if is_pull or sign == "!":
            return self._fill(self.shapes.pull, number=number)
        return self._fill(self.shapes.issue, number=number)

    def commit_link(self, commit: str) -> str | None:
        return self._fill(self.shapes.commit, commit=commit)

    def file_link(self, path: str) -> str | None:
        """Return the address of a file on the default branch. The caller escapes it."""
        return self._fill(self.shapes.file, path=path)

    def _fill(self, template: str, **parts: str) -> str | None:
        if not (self.site and template):
            return None
        return template.format(site=self.site, home=self.url, **parts)

    def has_pull_at(self, url: str) -> bool:
        """Tell whether a pull request's address is in this project's series of numbers."""
        scope = self.url if "{home}" in self.shapes.pull else self.site
        start = f"{_without_scheme_and_port(scope)}/"
        return bool(scope) and _without_scheme_and_port(url).startswith(start)

    def neighbour(self, project: str) -> "Forge":
        """Return another project of this forge, named as a merge's message names it."""
        _, path = _rewrite(self.shapes, f"{self.host}/{project}") or ("", project)
        return self._replace(project=path)

    def commits_as(self, address: str) -> bool:
        """Tell whether a committer is the forge itself. Only GitHub has such an address."""
        user, _, domain = address.lower().partition("@")
        is_own_domain = self.kind == GITHUB.name and f".{self.host}".endswith(f".{domain}")
        return address == GITHUB_COMMITTER or (user == "noreply" and is_own_domain)


def _without_scheme_and_port(url: str) -> str:
    return re.sub(r"^\w+://([^/:]*)(?::\d+)?", r"\1", url).lower()


def forge_at(url: str) -> Forge:
    """Return the project at a URL, if it is on a host that a forge's makers run."""
    remote = parse_remote(url)
    return (remote and public_forge(remote)) or Forge()


def public_forge(remote: RemoteAddress) -> Forge | None:
    """Return the project of a remote on a host that a forge's makers run."""
    host = without_service_prefix(remote.host)
    if remote.scheme == "ssh":
        # An alias for a second account is often written so: `github.com-work`.
        host = re.sub(r"(\.com|\.org)[-_][^.]*$", r"\1", host)
    for kind in KINDS.values():
        if kind.public_hosts and re.fullmatch(kind.public_hosts, host):
            return forge_of_kind(kind, RemoteAddress("https", host, "", remote.path))
    return None


def forge_of_kind(kind: Kind, remote: RemoteAddress, site: str = "") -> Forge | None:
    """Work out a remote's web address. `site` replaces the part that comes before the project."""
    path = quote(remote.path.encode(errors="replace"), safe="/%+")
    if not (re.fullmatch(_HOST, remote.host) and re.fullmatch(_PATH, path)):
        return None
    if ".." in path.split("/"):
        return None

    scheme, host = "https", remote.host
    if remote.scheme in ("http", "https"):
        scheme = remote.scheme
        if remote.port:
            host += f":{remote.port}"
    else:  # the port of SSH says nothing of the web's
        host = without_service_prefix(host)
    rewritten = _rewrite(kind, f"{host}/{path}")
    if rewritten is None:
        return None
    own_site, project = rewritten
    if not site:
        return Forge(kind.name, f"{scheme}://{own_site}", project)

    # Over HTTPS, the path that the forge is served under is part of the remote's.
    served_under = site.partition("://")[2].partition("/")[2]
    if served_under:
        project = project.removeprefix(f"{served_under}/")
    own_path = own_site.partition("/")[2]
    if own_path and not served_under:
        site = f"{site}/{own_path}"
    return Forge(kind.name, site, project)


def _rewrite(kind: Kind, location: str) -> tuple[str, str] | None:
    """Split a remote's `host/path` into the site, without its scheme, and the project."""
    for pattern, template in kind.homes:
        if match := re.fullmatch(pattern, location):
            site, _, project = match.expand(template).partition(" ")
            return site, project
    return None
