"""Find the forge of a clone from its remotes, with no network.

A public host is known by its name, which costs nothing. The kind of a company's host comes from
the user's own settings, or else from the remote's shape, or else from what the forge has written
into the latest commits. No tracked file has a say.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from gitmem.forge.home import GITHUB_COMMITTER, Forge, forge_of_kind, public_forge
from gitmem.forge.kinds import GITHUB, KINDS
from gitmem.forge.marks import marks_in, pull_of
from gitmem.forge.ssh_aliases import real_host
from gitmem.git.commits import Message, list_commits, read_messages
from gitmem.git.remotes import RemoteAddress, in_order_of_authority, parse_remote
from gitmem.git.repository import Repository
from gitmem.settings import ForgeHost, load_settings

# So many commits of the main line are read for signs of a forge.
_LATEST_COMMITS = 200


def find_forge(repository: Repository) -> Forge:
    """Return the project's home, or `Forge()` if no remote is on a forge that can be told."""
    for url in in_order_of_authority(repository.remote_urls()):
        remote = parse_remote(url)
        if remote and (forge := public_forge(remote) or _company_forge(repository, url)):
            return forge
    return Forge()


# Each request has a `Repository` of its own, so this spares it a second look and never goes stale.
@lru_cache(maxsize=8)
def _company_forge(repository: Repository, url: str) -> Forge | None:
    hosts = load_settings(repository).forge_hosts
    remotes = []
    for remote in _meanings(repository, url):
        if forge := public_forge(remote) or _from_settings(remote, hosts):
            return forge
        remotes.append(remote)

    remotes = list(filter(_may_be_web_host, remotes))
    if not remotes:
        return None
    # Within one domain, the name that was written is likelier than ssh's to be that of the web.
    remote = next(each for each in remotes if _domain(each) == _domain(remotes[-1]))
    return _from_shape(remote) or _from_history(repository, remote)


def _may_be_web_host(remote: RemoteAddress) -> bool:
    """Rule out an alias such as `work` or `git.acme.com-work`, and the address behind a name."""
    return remote.scheme != "ssh" or re.search(r"\.[a-z]+$", remote.host) is not None


def _domain(remote: RemoteAddress) -> list[str]:
    return remote.host.split(".")[-2:]


def _meanings(repository: Repository, url: str) -> Iterator[RemoteAddress]:
    """Yield a remote as it is written, then as `url.*.insteadOf` has it, then as ssh has it."""
    remote = None
    for spelling in dict.fromkeys([url, repository.rewritten_url(url)]):
        if remote := parse_remote(spelling):
            yield remote
    if remote and remote.scheme == "ssh":
        yield remote._replace(host=real_host(remote.host))


def _from_settings(remote: RemoteAddress, hosts: tuple[ForgeHost, ...]) -> Forge | None:
    for entry in reversed(hosts):
        if entry.host == remote.host:
            return forge_of_kind(KINDS[entry.kind], remote, entry.url)
    return None


def _from_shape(remote: RemoteAddress) -> Forge | None:
    for kind in KINDS.values():
        location = f"{remote.host}:{remote.port}/{remote.path}"
        if kind.remote_sign and re.match(kind.remote_sign, location):
            return forge_of_kind(kind, remote)
    return None


def _from_history(repository: Repository, remote: RemoteAddress) -> Forge | None:
    """Find the newest commit that shows a forge at this very remote.

    That a message has a forge's form is not enough, since a mirror's messages have it too.
    """
    if repository.find_commit("HEAD") is None:
        return None
    latest = list_commits(repository, "--first-parent", f"-{_LATEST_COMMITS}", "HEAD")
    for message in read_messages(repository, latest):
        if forge := _shown_by(message, remote):
            return forge
    return None


def _shown_by(message: Message, remote: RemoteAddress) -> Forge | None:
    github = forge_of_kind(GITHUB, remote)
    if github and message.committer != GITHUB_COMMITTER and github.commits_as(message.committer):
        return github
    for mark in marks_in(message.text):
        forge = forge_of_kind(mark.kind, remote)
        # A script's `Merge owner/name#12` reads the same on any mirror of that project.
        if forge is None or (mark.kind is GITHUB and not mark.url):
            continue
        pull = pull_of(mark, forge)
        if not (pull.is_ours and pull.url):
            continue
        if remote.scheme == "ssh" and mark.url:  # only the message has the web's scheme and port
            return forge_of_kind(mark.kind, remote, "/".join(mark.url.split("/")[:3]))
        return forge
    return None
