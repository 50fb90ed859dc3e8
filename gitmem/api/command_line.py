"""What the command line needs besides `Gitmem`'s methods. It is no part of the public API."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from gitmem.api import Gitmem
from gitmem.errors import GitmemError
from gitmem.memory.model import FAILURES as FAILURES
from gitmem.memory.model import NOTE_KINDS as NOTE_KINDS
from gitmem.memory.model import SCOPES as SCOPES
from gitmem.memory.model import STATES as STATES
from gitmem.setup import AGENTS as AGENTS
from gitmem.store import repositories

if TYPE_CHECKING:
    from gitmem.graph.report import GraphReport as GraphReport
    from gitmem.memory.reports import ImportReport
    from gitmem.memory.writing import Details as Details
    from gitmem.setup.git_hooks import SetupReport as SetupReport


class Place(NamedTuple):
    # From the repository's root, which is itself "".
    path: str
    # A symbol's name or a range of lines. Empty for the whole file or folder.
    part: str = ""


def init_for_user(agents: Sequence[str], *, note: bool, share: bool, dry_run: bool) -> SetupReport:
    """Connect agents for all of the user's repositories. It needs no repository."""
    from gitmem.setup.init import Choices, set_up

    return set_up(None, Choices(list(agents), note, dry_run), share=share)


def uninstall_for_user(agents: Sequence[str], *, note: bool, dry_run: bool) -> SetupReport:
    """Undo `init_for_user`."""
    from gitmem.setup.init import Choices, take_down

    return take_down(None, Choices(list(agents), note, dry_run))


def list_repositories() -> repositories.Known:
    """Return the repositories in which the user has used gitmem."""
    return repositories.known_repositories()


def forget_repositories(paths: Sequence[str]) -> list[str]:
    """Take these missing repositories off the user's list, or all. Returns their roots."""
    return repositories.forget_missing(list(paths))


def any_known_repository() -> str | None:
    """Return the root of a repository on the user's list, if there is one."""
    roots = repositories.known_roots()
    if not roots:
        return None
    return roots[0]


def symbol_names(gitmem: Gitmem, prefix: str) -> list[str]:
    """Return the indexed names that start with `prefix`, for completion."""
    from gitmem.search.names import names_starting_with

    return gitmem._run(lambda workspace: names_starting_with(workspace, prefix))


def remote_to_offer(gitmem: Gitmem) -> str | None:
    """Return the remote whose pack would spare work to a clone that has no index yet."""
    from gitmem.packs.remote import remote_with_pack
    from gitmem.store.cache import Cache

    repository = gitmem._repository
    if os.path.exists(os.path.join(Cache(repository).keywords, "meta.json")):
        return None
    return remote_with_pack(repository)


def sync_after_git_event(gitmem: Gitmem) -> None:
    """Ask for a background sync, and carry it out unless another process is at it."""
    from gitmem.clone_log import log_to
    from gitmem.index.background import request_and_serve

    log_to(gitmem._repository)
    request_and_serve(gitmem._repository, _sync)


def _sync(root: str) -> None:
    from gitmem.memory.lifecycle.unshared import leave_reminders

    gitmem = Gitmem(root)
    try:
        gitmem._runner.run(leave_reminders)  # first, since indexing may take minutes
    finally:
        gitmem.index()


def take_reminder(gitmem: Gitmem) -> str:
    """Return, only once, that a commit's reason is still private. Otherwise returns ""."""
    from gitmem.store.cache import Cache

    repository = gitmem._repository
    cache = Cache(repository)
    if not os.access(cache.reminders, os.W_OK):
        return ""
    from gitmem.memory import reminders
    from gitmem.memory.files.cleaning import Cleaning
    from gitmem.memory.reader import MemoryReader
    from gitmem.settings import load_settings

    cleaning = Cleaning(repository.root, load_settings(repository).redact_patterns)
    with contextlib.closing(MemoryReader(repository, cleaning)) as memories:
        return reminders.take(cache, memories)


def agents_to_offer(gitmem: Gitmem) -> dict[str, str]:
    """Map the name of each agent that plain `init` should offer to connect to its title."""
    from agent_hooks.settings import HOSTS
    from gitmem.setup.offers import is_passed_over, unconnected_agents
    from gitmem.setup.site import Site

    if not gitmem._repository.has_worktree:
        return {}
    hosts = unconnected_agents(Site(gitmem._repository))
    return {host: HOSTS[host].title for host in hosts if not is_passed_over(host)}


def locate_target(gitmem: Gitmem, target: str) -> Place | None:
    """Return the place that a target names, or None if it names no path that exists.

    The target's path is typed from where the user stands.
    """
    from gitmem.git.snapshot import Snapshot
    from gitmem.history.target import parse_target

    repository = gitmem._repository
    snapshot = Snapshot(repository, repository.head(), live=True)
    folder = repository.from_root(target)
    if folder == ".":
        return Place("")
    if any(path.startswith(f"{folder}/") for path in snapshot.files):
        return Place(folder)
    try:
        question = parse_target(snapshot, target)
    except GitmemError:  # asking `why` about it says what is wrong
        return None
    if not question.path:
        return None
    return Place(question.path, question.name or str(question.lines or ""))


def read_input_text(stream: BinaryIO) -> str:
    """Decode standard input, reading no further than a memory could need."""
    from callgraph.text import to_utf8
    from gitmem.memory.files.cleaning import MAX_INPUT_BYTES, UNREAD_MARK

    data = stream.read(MAX_INPUT_BYTES + 1)
    ending = ""
    if len(data) > MAX_INPUT_BYTES:
        ending = UNREAD_MARK
        # Half a character at the end would make it all pass for another encoding than UTF-8.
        data = data[:-4] + re.sub(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z", b"", data[-4:])
    converted = to_utf8(data)
    if converted is None:
        raise GitmemError("standard input is not text")
    return converted.decode() + ending


def import_any(
    gitmem: Gitmem,
    source: str | None,
    *,
    directory: str | None,
    agents: Sequence[str],
    projects: Sequence[str],
    since: str | None,
    private: bool,
    share: bool,
    dry_run: bool,
) -> ImportReport:
    """Work out what kind of thing `source` is, refuse options that don't fit it, and import it.

    It is a path from `directory`, "-" for standard input, or None for the agents' transcripts.
    """
    from gitmem.views.importers.detect import is_foreign

    path = None
    if source is not None and source != "-":
        path = os.path.join(directory or "", source)

    if path and is_foreign(path):
        if agents:
            raise GitmemError(f"--agent is for transcripts, and {source} is none")
        scope = "shared" if share else None
        return gitmem.memory.import_(
            path, scope=scope, projects=projects, since=since, dry_run=dry_run
        )
    if share or projects:
        if path and not os.path.exists(path):
            raise GitmemError(f"cannot read {path}: there is no such file or folder")
        raise GitmemError("--share and --project are for notes and other tools' memories only")
    if source is None or (path and _is_transcript(path)):
        return gitmem.memory.import_conversations(path, agents=agents, since=since, dry_run=dry_run)
    if agents or since:
        raise GitmemError(f"--agent and --since are for transcripts, and {source} is none")

    from gitmem.memory.lifecycle.transfer import MAX_IMPORT_BYTES

    export = path or sys.stdin.buffer.read(MAX_IMPORT_BYTES + 1)
    scope = "private" if private else None
    return gitmem.memory.import_(export, scope=scope, dry_run=dry_run)


def _is_transcript(path: str) -> bool:
    from agent_hooks.transcripts import host_of

    return os.access(path, os.R_OK) and bool(host_of(path))
