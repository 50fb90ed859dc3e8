"""Take a remote's URL apart, in either of the forms that git allows."""

import re
from typing import NamedTuple

_URL = (
    r"(?!file:)(?P<scheme>[\w+]+)://(?:[^/]*@)?"
    r"(?P<host>[^/:]+)(?::(?P<port>\d*))?/(?P<path>.+)"
)
# One letter before the colon is a drive.
_SCP_ADDRESS = r"(?:[^/@]*@)?(?P<host>[^/:]{2,}):(?!//)(?P<path>.+)"
_MAX_URL = 1000


class RemoteAddress(NamedTuple):
    """Where a remote is. It never holds a password, nor the token that a user name may be."""

    # Such as "https". Every way of writing SSH is "ssh".
    scheme: str
    # In lower case.
    host: str
    # Empty unless the URL gives one.
    port: str
    # Without ".git", and without a slash at either end.
    path: str


def parse_remote(url: str) -> RemoteAddress | None:
    """Return None for a remote that is a folder."""
    if len(url) > _MAX_URL:
        return None
    match = re.fullmatch(_URL, url) or re.fullmatch(_SCP_ADDRESS, url)
    if match is None:
        return None
    parts = match.groupdict(default="")
    scheme = parts.get("scheme", "ssh").lower()
    if "ssh" in scheme:
        scheme = "ssh"
    path = parts["path"].strip("/").removesuffix(".git")
    return RemoteAddress(scheme, parts["host"].lower(), parts.get("port", ""), path)


def without_service_prefix(host: str) -> str:
    """Return the name that a host has over both SSH and HTTPS."""
    return re.sub(r"^(?:www|ssh|altssh)\.", "", host)


def repository_name(location: str) -> str:
    """Return the last part of a remote's URL, a project or a folder."""
    return re.split(r"[/\\:]", location.rstrip("/"))[-1].removesuffix(".git").lower()


def in_order_of_authority(remotes: dict[str, str]) -> list[str]:
    """List remotes' URLs with `upstream` first: a fork's numbers are those of what it follows."""
    names = sorted(remotes, key=lambda name: (name != "upstream", name != "origin"))
    return [remotes[name] for name in names]
