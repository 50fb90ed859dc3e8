"""Find what a link to a forge's page stands for in this clone. Nothing is fetched."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from gitmem.errors import GitmemError
from gitmem.forge.pages import HASH, CommitPage, FilePage, NumberPage, read_page
from gitmem.git.remotes import parse_remote, repository_name
from gitmem.git.repository import Repository, too_shallow
from gitmem.history.line_ranges import LineRange, parse_lines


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
    match read_page(url):
        case NumberPage(project, label):
            _refuse_other_project(repository, project)
            return NumberLink(label)
        case CommitPage(project, revision):
            return CommitLink(_find_commit(repository, project, revision))
        case FilePage(project, revision, path, lines):
            if revision:
                commit = _find_commit(repository, project, revision)
            else:
                commit, path = _split_revision(repository, project, path)
            return FileLink(commit, path, parse_lines(lines) if lines else None)
    return None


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
    is_hash = re.fullmatch(HASH, revision) is not None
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
    remotes = filter(None, map(parse_remote, repository.remote_urls().values()))
    names = {repository_name(unquote(remote.path)) for remote in remotes}
    if project and names and repository_name(project) not in names:
        raise GitmemError(
            f"that link is to {project}, which is no remote of this clone; ask in a clone of it"
        )
