"""Tell which page of a forge a link leads to. Only its shape counts, so any host will do."""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from gitmem.forge.kinds import KINDS, OWNER_AND_NAME, Kind

HASH = r"[0-9a-f]{7,64}"
_MAX_URL = 2000


class CommitPage(NamedTuple):
    project: str
    revision: str


class NumberPage(NamedTuple):
    # Empty for a work item of Azure DevOps, which belongs to no repository.
    project: str
    # As in "#12" or "!3".
    label: str


class FilePage(NamedTuple):
    project: str
    # Empty if it is the start of `path`. A branch may hold slashes, so only a clone can tell.
    revision: str
    path: str
    # As in "10-20" or "L10C5-L20C8", or empty.
    lines: str


def read_page(url: str) -> CommitPage | NumberPage | FilePage | None:
    """Returns None if the link is to no such page of a forge."""
    try:
        parts = urlsplit(url[:_MAX_URL])
    except ValueError:
        return None
    address = unquote(parts.path).rstrip("/")
    if parts.hostname == "raw.githubusercontent.com":
        address = re.sub(r"^/[^/]+/[^/]+", r"\g<0>/raw", address)
    found = _best_match(address)
    if found is None:
        return None
    kind, match = found
    page = {name: text for name, text in match.groupdict().items() if text is not None}
    project = page["project"]

    if "pull" in page:
        return _numbered_page(project, kind.sign, page["pull"])
    if "issue" in page:
        return _numbered_page(project, "#", page["issue"])
    if "commit" in page:
        return CommitPage(project, re.sub(r"\.(?:patch|diff)$", "", page["commit"]))
    lines = _lines_in_fragment(unquote(parts.fragment))
    if "file" in page:
        return FilePage(project, "", page["file"], lines)

    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    # Azure DevOps puts GB before a branch, GT before a tag and GC before a commit.
    revision = query.get("at") or query.get("until") or query.get("version", "")[2:] or "HEAD"
    path = page["path"] or query.get("path", "").lstrip("/")
    return FilePage(project, revision, path, lines or _lines_in_query(query))


def _best_match(address: str) -> tuple[Kind, re.Match[str]] | None:
    """Prefer a shape that marks where the project ends, and then the earliest end."""
    matches = [
        (kind, match)
        for kind in KINDS.values()
        for pattern in kind.pages
        if (match := re.fullmatch(pattern, address))
    ]

    def doubt(found: tuple[Kind, re.Match[str]]) -> int:
        _, match = found
        return match.end("project") if match.re.pattern.startswith(OWNER_AND_NAME) else 0

    return min(matches, key=doubt, default=None)


def _numbered_page(project: str, sign: str, rest: str) -> CommitPage | NumberPage | None:
    if one_commit := re.fullmatch(rf"\d+/(?:commits|files|changes)/({HASH})", rest):
        return CommitPage(project, one_commit[1])
    if number := re.match(r"\d{1,9}\b", rest):
        return NumberPage(project, sign + number[0])
    return None


def _lines_in_fragment(fragment: str) -> str:
    """Read `L10-L20`, `L10C5-L20C8`, `L10-20`, `10-20` or Bitbucket's `lines-10:20`."""
    if bitbucket := re.fullmatch(r"(?:lines|.+\.\w+)-(\d+(?::\d+)?)(?:,[\d:,]+)?", fragment):
        return bitbucket[1].replace(":", "-")
    if re.fullmatch(r"[LC\d-]+", fragment):
        return fragment
    return ""  # a heading


def _lines_in_query(query: dict[str, str]) -> str:
    """Read Azure DevOps's `line=10&lineEnd=11&lineEndColumn=1`, which is line 10 alone."""
    start = query.get("line", "")
    end = query.get("lineEnd", start)
    if not re.fullmatch(r"\d{1,9}-\d{1,9}", f"{start}-{end}"):
        return ""
    if query.get("lineEndColumn") == "1" and int(end) > int(start):
        end = str(int(end) - 1)
    return start if end == start else f"{start}-{end}"
