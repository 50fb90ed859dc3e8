"""Read a link to a file, commit, pull request or issue on GitHub, GitLab, Bitbucket or Gitea.

Only the shape of the address counts, so a forge on any host will do. Nothing is fetched.
"""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from gitmem.errors import GitmemError
from gitmem.git.repository import Repository, too_shallow
from gitmem.history.line_ranges import LineRange, parse_lines

_PAGES = (
    "blob|blame|tree|raw|edit|src|annotate|browse|commits?"
    "|pulls?|pull-requests|merge_requests|issues|work_items"
)
# A project's path has at least two parts. GitLab's, which may have many, ends at "/-/".
_ADDRESSES = (
    rf"/(?P<project>.+?)/-/(?P<page>{_PAGES})/(?P<rest>.+)",
    rf"(?:/[^/]+)?/(?:projects|users)/(?P<project>[^/]+/repos/[^/]+)/(?P<page>{_PAGES})/(?P<rest>.+)",
    rf"/(?P<project>[^/]+/.+?)/(?P<page>{_PAGES})/(?P<rest>.+)",
)
_NUMBERED_PAGES = ("pull", "pulls", "pull-requests", "merge_requests", "issues", "work_items")
_HASH = r"[0-9a-f]{7,64}"


class FileLink(NamedTuple):
    commit: str
    path: str
    lines: LineRange | None


class CommitLink(NamedTuple):
    commit: str


class NumberLink(NamedTuple):
    # As in "#12" or "!3".
    label: str


def read_link(repository: Repository, url: str) -> FileLink | CommitLink | NumberLink | None:
    """Tell what a link leads to. Returns None if it is no page of a forge."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    address = unquote(parts.path).rstrip("/")
    if parts.hostname == "raw.githubusercontent.com":
        address = re.sub(r"^/[^/]+/[^/]+", r"\g<0>/raw", address)
    match = next(filter(None, (re.fullmatch(form, address) for form in _ADDRESSES)), None)
    if match is None:
        return None
    project, page, rest = match.group("project", "page", "rest")
    parameters = parse_qs(parts.query)

    if page in _NUMBERED_PAGES:
        if one_commit := re.fullmatch(rf"\d+/(?:commits|files|changes)/({_HASH})", rest):
            return CommitLink(_find_commit(repository, project, one_commit[1]))
        number = re.match(r"\d{1,7}\b", rest)
        if number is None:
            return None
        _refuse_other_project(repository, project)
        sign = "!" if page == "merge_requests" else "#"
        return NumberLink(sign + number[0])
    if page in ("commit", "commits") and "/" not in rest:
        revision = re.sub(r"\.(?:patch|diff)$", "", rest)
        return CommitLink(_find_commit(repository, project, revision))

    if page == "browse":  # Bitbucket Data Center
        (revision, *_) = parameters.get("at") or parameters.get("until") or ["HEAD"]
        commit, path = _find_commit(repository, project, revision), rest
    else:
        commit, path = _split_revision(repository, project, rest)
    return FileLink(commit, path, _lines_in(unquote(parts.fragment)))


def _lines_in(fragment: str) -> LineRange | None:
    """Read `L10-L20`, `L10C5-L20C8`, `L10-20`, `10-20` or Bitbucket's `lines-10:20`."""
    if bitbucket := re.fullmatch(r"(?:lines|.+\.\w+)-(\d+(?::\d+)?)(?:,[\d:,]+)?", fragment):
        return parse_lines(bitbucket[1].replace(":", "-"))
    if re.fullmatch(r"[LC\d-]+", fragment):
        return parse_lines(fragment)
    return None  # a heading


def _split_revision(repository: Repository, project: str, rest: str) -> tuple[str, str]:
    """Split `release/1.x/src/app.py`. A branch may hold slashes, so the refs that exist decide."""
    refs = _refs_by_name(repository)
    # Gitea says which kind of revision follows.
    for candidate in (rest, re.sub(r"^(?:commit|branch|tag)/", "", rest)):
        candidate = re.sub(r"^refs/(?:heads|tags)/", "", candidate)
        for slash in reversed(list(re.finditer("/", candidate))):
            name = candidate[: slash.start()]
            if name in refs:
                return _find_commit(repository, project, name), candidate[slash.end() :]
    revision, _, path = candidate.partition("/")
    return _find_commit(repository, project, revision), path


def _refs_by_name(repository: Repository) -> dict[str, str]:
    """Map the names that a forge shows to refs. Its branch is the remote's, not the local one."""
    refs = repository.git.run("for-each-ref", "--format=%(refname)").decode(errors="replace")
    prefixes = [f"refs/remotes/{remote}/" for remote in repository.remote_urls()]
    by_name: dict[str, str] = {}
    for prefix in ("refs/tags/", "refs/remotes/origin/", *prefixes, "refs/heads/"):
        for ref in refs.split():
            if ref.startswith(prefix):
                by_name.setdefault(ref.removeprefix(prefix), ref)
    return by_name


def _find_commit(repository: Repository, project: str, revision: str) -> str:
    is_hash = re.fullmatch(_HASH, revision) is not None
    if is_hash and (commit := repository.find_commit(revision)):
        return commit  # that proves it to be this project, under whatever name
    _refuse_other_project(repository, project)
    name = re.sub(r"^refs/(?:heads|tags)/", "", revision)
    if commit := repository.find_commit(_refs_by_name(repository).get(name, name)):
        return commit
    what = f"the commit {revision[:12]}" if is_hash else f"the branch or tag {revision}"
    if repository.shallow_commits():
        raise too_shallow(f"{what} of that link")
    remedy = f"git fetch origin {revision}" if is_hash else "git fetch --tags"
    raise GitmemError(f"this clone lacks {what} of that link; run `{remedy}`")


def _refuse_other_project(repository: Repository, project: str) -> None:
    """Compare the link's project with the remotes. A fork has another owner, and the same name."""
    hosted = [
        url for url in repository.remote_urls().values() if re.match(r"(?!file:)[^/]{2,}:", url)
    ]
    names = {repository_name(url) for url in hosted}
    if names and repository_name(project) not in names:
        raise GitmemError(
            f"that link is to {project}, which is no remote of this clone; ask in a clone of it"
        )


def repository_name(location: str) -> str:
    """Return the last part of a remote's URL, a project or a folder."""
    return re.split(r"[/\\:]", location.rstrip("/"))[-1].removesuffix(".git").lower()
