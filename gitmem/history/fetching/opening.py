"""Open the two ends of a fetch: the forge that the remote names, and the clone's store."""

from collections.abc import Sequence
from functools import partial

from callgraph.text import split_lines
from gitmem.errors import GitmemError
from gitmem.forge.access import has_api
from gitmem.forge.client import Client
from gitmem.forge.finding import find_forge
from gitmem.forge.github import GitHub
from gitmem.forge.gitlab import GitLab
from gitmem.forge.home import Forge
from gitmem.forge.model import Comment
from gitmem.forge.source import Source
from gitmem.forge.writing import DiscussionWriter
from gitmem.git.snapshot import Snapshot
from gitmem.index.past_files import read_version, withheld_paths
from gitmem.index.skips import Skipped
from gitmem.workspace import Workspace


def forge_to_ask(workspace: Workspace) -> Forge:
    """Return the forge that the remotes name, if gitmem can fetch from it."""
    forge = find_forge(workspace.repository)
    if not forge.url:
        raise GitmemError(
            "no remote is on a forge that gitmem knows; for a company's own host, "
            "give its kind in the setting forge.hosts"
        )
    if not has_api(forge):
        raise GitmemError(
            f"{forge.host} is a {forge.kind} host, and only GitHub and GitLab can be asked; "
            "if that is wrong, give its kind in the setting forge.hosts"
        )
    return forge


def open_source(client: Client) -> Source:
    if client.access.is_gitlab:
        return GitLab(client)
    return GitHub(client)


def open_writer(workspace: Workspace, project: str) -> DiscussionWriter:
    settings = workspace.settings
    if settings.lost_patterns_in:
        raise GitmemError(
            f"{settings.lost_patterns_in} may hold redaction patterns that cannot be read, "
            "so no discussion is stored; mend it"
        )
    prepare = partial(_with_allowed_hunks, workspace)
    return DiscussionWriter(workspace.facts, project, settings.redact_patterns, prepare)


def _with_allowed_hunks(workspace: Workspace, comments: Sequence[Comment]) -> list[Comment]:
    """Drop the code of files that gitmem never shows, and add it where the forge sent none."""
    paths = {comment.path for comment in comments if comment.path}
    if not paths:
        return list(comments)
    snapshot = workspace.last_seen()
    # One path that git refuses would leave all the others unchecked.
    usable = {path for path in paths if _is_plain_path(path)}
    shown = usable - set(withheld_paths(snapshot, usable))
    prepared = []
    for comment in comments:
        hunk = ""
        if comment.path in shown:
            hunk = comment.hunk or _hunk_from_clone(snapshot, comment)
        prepared.append(comment._replace(hunk=hunk))
    return prepared


def _is_plain_path(path: str) -> bool:
    return path.isprintable() and not {"", ".", ".."} & set(path.split("/"))


def _hunk_from_clone(snapshot: Snapshot, comment: Comment) -> str:
    """Return the reviewed file up to the line commented on, if the clone has that version."""
    if not (comment.commit and comment.line):
        return ""
    try:
        text = read_version(snapshot, f"{comment.commit}:{comment.path}", comment.path)
    except Skipped:
        return ""
    lines = split_lines(text.decode(errors="replace"))
    if comment.line > len(lines):
        return ""
    return "\n".join(f" {line}" for line in lines[: comment.line])
