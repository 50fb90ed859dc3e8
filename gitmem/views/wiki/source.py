"""The repository as every clone has it: the last commit, without the wiki's own pages."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from gitmem.forge.home import forge_at
from gitmem.git.repository import Repository
from gitmem.git.scratch_repo import is_partial
from gitmem.git.snapshot import Snapshot
from gitmem.index.roles import WIKI_MARK
from gitmem.views.wiki.marker import tag
from gitmem.workspace import Workspace

_HOME = re.compile(
    r"(?<![\w.-])(?P<host>[\w.-]+)[/:](?=(?P<project>(?!sponsors/|orgs/)[\w-]+/[\w.-]*\w))"
)
# The tables of a manifest, and the keys in them, that may give the project's address.
_HOME_TABLES = ("", "project.urls", "tool.poetry", "package", "workspace.package", "support")
_HOME_KEYS = ("repository", "source", "source code", "sourcecode", "code", "github", "homepage")


class _PublishedRepository(Repository):
    """A repository whose only remote is the one the project declares, as clones' remotes differ."""

    def __init__(self, repository: Repository, home: str) -> None:
        vars(self).update(vars(repository))
        self._home = home

    def remote_urls(self) -> dict[str, str]:
        return {"origin": self._home} if self._home else {}


class Source:
    """The snapshot that the pages describe, and the forge that they link to."""

    def __init__(self, workspace: Workspace) -> None:
        repository = workspace.repository
        head = Snapshot(repository, repository.head())
        markers = _marker_lines(head)
        # Copies that people made of pages are not pages, though they are no evidence either.
        self.wiki_pages = []
        for path, line in sorted(markers.items()):
            if f"page={tag(posixpath.basename(path))}" in line:
                self.wiki_pages.append(path)

        url = _project_url(head)
        if workspace.redacted(url) != url:
            url = ""
        self.forge = forge_at(url)
        # Empty if no manifest gives it. A clone's folder may have any name.
        self.project_name = url.rpartition("/")[2]
        self.snapshot = Snapshot(_PublishedRepository(repository, url), head.commit)
        self.snapshot.committed = {
            path: entry for path, entry in head.committed.items() if path not in markers
        }
        self.lacks_history = is_partial(repository) or bool(repository.shallow_commits())


def _marker_lines(snapshot: Snapshot) -> dict[str, str]:
    """Return the last wiki marker of each markdown file that has one."""
    keyword = WIKI_MARK.split()[1]
    markers = {}
    for path, lines in snapshot.grep([keyword], [":(glob)**/*.md"]).items():
        for _, line in lines:
            if line.startswith(WIKI_MARK):
                markers[path] = line
    return markers


def _project_url(snapshot: Snapshot) -> str:
    """Return the first address on a public forge that a manifest gives, or an empty string."""
    for declared in _declared_homes(snapshot):
        for home in _HOME.finditer(declared):
            url = f"https://{home['host']}/{home['project']}"
            forge = forge_at(url)
            if forge.site and forge.shapes.file:
                return forge.url
    return ""


def _declared_homes(snapshot: Snapshot) -> Iterator[str]:
    """Yield each text in which the project's manifests say where it lives."""
    yield from re.findall(r"(?m)^module\s+(\S+)", snapshot.text("go.mod"))
    yield from re.findall(r"(?s)<scm\b(?:(?!<scm\b).)*?</scm>", snapshot.text("pom.xml"))
    crates = sorted(path for path in snapshot.files if re.fullmatch(r"[^/]+/Cargo\.toml", path))
    for path in ("pyproject.toml", "package.json", "composer.json", "Cargo.toml", *crates):
        parse = json.loads if path.endswith(".json") else tomllib.loads
        try:
            manifest = parse(snapshot.text(path))
        except (ValueError, RecursionError):
            continue
        for table_name in _HOME_TABLES:
            table = _table(manifest, table_name)
            for key in _HOME_KEYS:
                if key in table:
                    yield str(table[key])


def _table(manifest: Any, dotted_name: str) -> dict[str, Any]:
    """Return a nested table with its keys in lower case. It is empty if there is none."""
    table = manifest
    for key in filter(None, dotted_name.split(".")):
        if not isinstance(table, dict):
            return {}
        table = table.get(key)
    if not isinstance(table, dict):
        return {}
    return {key.lower(): value for key, value in table.items()}
