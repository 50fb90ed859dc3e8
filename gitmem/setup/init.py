"""Carry out `init` and `uninstall`, with the agents that they name."""

import contextlib
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_hooks.settings import HOSTS
from agent_hooks.settings.gemini_server import names_allowed_by_init
from agent_hooks.settings.model import SettingsError, describe, read_text
from agent_hooks.settings.program import NAME, PORTABLE, Program
from gitmem.errors import GitmemError
from gitmem.setup import AGENTS
from gitmem.setup.changes import Changes, group_by_file, missing_folders
from gitmem.setup.checks import describe_repeated_hooks
from gitmem.setup.git_hooks import SetupReport, empty_report, install, uninstall
from gitmem.setup.notice import recording_notes
from gitmem.setup.offers import offer_notes
from gitmem.setup.site import Part, Site
from gitmem.setup.texts import SKILLS
from gitmem.workspace import Workspace


class Choices(NamedTuple):
    agents: Sequence[str]
    note: bool
    dry_run: bool


def set_up(workspace: Workspace | None, choices: Choices, *, share: bool) -> SetupReport:
    """Install a repository's git hooks and connect agents to it.

    Without a workspace, only connect the agents, for all of the user's repositories.
    """
    site = _site(workspace, choices)
    if choices.note and not choices.agents:
        raise GitmemError("--note needs an agent; add --agent NAME")
    if not workspace and not choices.agents:
        raise GitmemError("--user needs an agent; add --agent NAME")
    if not workspace:
        if share:
            raise GitmemError("--share is a choice for one repository; run it without --user")
        report = empty_report(choices.dry_run)
    elif not workspace.repository.has_worktree and HOSTS.keys() & choices.agents:
        raise GitmemError("a bare repository has no place for an agent's settings; add --user")
    else:
        report = install(workspace, share=share, dry_run=choices.dry_run)
    if choices.agents:
        report["notes"] += recording_notes(site, choices.agents, share=share)
        _connect(site, choices, report)
    elif workspace and workspace.repository.has_worktree:
        report["notes"] += offer_notes(site)
    return report


def take_down(workspace: Workspace | None, choices: Choices) -> SetupReport:
    """Undo `set_up`: all of it, or only these agents, or only their note."""
    report = empty_report(choices.dry_run)
    _disconnect(_site(workspace, choices), choices, report)
    if workspace and not (choices.agents or choices.note):
        rest = uninstall(workspace, dry_run=choices.dry_run)
        report["steps"] += rest["steps"]
        report["notes"] += rest["notes"]
        if Site(None).record_folder.exists():
            report["notes"].append("Your own setup stays; `gitmem uninstall --user` removes it.")
    return report


def _site(workspace: Workspace | None, choices: Choices) -> Site:
    for name in choices.agents:
        if name not in AGENTS:
            raise GitmemError(f"unknown agent {name!r}; choose from {', '.join(AGENTS)}")
    if workspace:
        return Site(workspace.repository)
    return Site(None)


def _connect(site: Site, choices: Choices, report: SetupReport) -> None:
    hosts = [name for name in HOSTS if name in choices.agents]
    parts = [part for host in hosts for part in site.parts(host) if _is_wanted(site, part, choices)]
    with _changing(site, report) as changes:
        for file_parts in group_by_file(parts):
            changes.add(file_parts)
    problems = "\n".join(report["problems"])
    report["notes"] += [note for note in _advice(site, hosts, parts) if note not in problems]
    if choices.note and not any(part.kind == "note" for part in parts):
        report["notes"].append("No note was added: there is no instruction file to put it in.")
    if set(choices.agents) - HOSTS.keys():
        entry = {"mcpServers": {NAME: Program(sys.executable).server}}
        report["notes"].append(
            "Add this stdio server to your host's MCP settings. If the host does not start it in "
            f'the repository, end `args` with "-C" and its path.\n{json.dumps(entry, indent=2)}'
        )


def _disconnect(site: Site, choices: Choices, report: SetupReport) -> None:
    hosts = [name for name in HOSTS if name in choices.agents or not choices.agents]
    parts = [part for host in hosts for part in site.parts(host)]
    parts += [part for part in site.recorded_parts() if part.host in hosts]
    if choices.note:
        parts = [part for part in parts if part.kind == "note"]
    recorded = set(site.record.files)
    is_named = bool(choices.agents or choices.note)

    with _changing(site, report) as changes:
        for file_parts in group_by_file(parts):
            first = file_parts[0]
            if first.real_path in recorded:
                changes.remove(file_parts)
                continue
            if not any(_is_present(part) for part in file_parts):
                continue
            # It came with the repository, or by hand, or the record is lost.
            if is_named or not (recorded or site.is_tracked(first.real_path)):
                changes.remove(file_parts)
            elif first.kind not in SKILLS:
                report["notes"].append(
                    f"gitmem stays in {first.path}, where your `init` did not put it; "
                    f"`gitmem uninstall --agent {first.host}{site.flag}` takes it out."
                )


@contextlib.contextmanager
def _changing(site: Site, report: SetupReport) -> Iterator[Changes]:
    """Yield the site's editor, and afterwards delete the backups and folders that are spent."""
    site.record.created_folders.update(missing_folders(site.record.folder))
    yield Changes(site, report)
    try:
        if not report["dry_run"]:
            site.record.tidy()
    except OSError as error:
        report["problems"].append(describe(site.record.folder, error))


def _is_wanted(site: Site, part: Part, choices: Choices) -> bool:
    if part.kind == "exclusion":
        hooks = site.hooks_part(part.host).path
        return not (site.is_ignored(hooks) or site.is_tracked(hooks))
    return choices.note or part.kind != "note"


def _is_present(part: Part) -> bool:
    try:
        text = read_text(part.path)
        return part.editor.remove(text) != text
    except (OSError, SettingsError):
        return False


def _advice(site: Site, hosts: list[str], parts: list[Part]) -> Iterator[str]:
    """Yield what the user should know or do, now that these parts are in place."""
    for part in parts:
        if None in part.programs():
            yield f"Your own entry for gitmem in {part.path} stays as you wrote it."
    for name in hosts:
        yield from HOSTS[name].obstacles(site.scope)
        if warning := describe_repeated_hooks(site, name):
            yield warning
        yield HOSTS[name].next_step(site.scope)
    for part in parts:
        if part.kind == "server" and part.host == "gemini":
            yield from _allowed_in_gemini(part)
    yield from _advice_on_shared_files(site, parts)


def _advice_on_shared_files(site: Site, parts: list[Part]) -> Iterator[str]:
    shared = [part for part in parts if part.launcher and site.program_for(part) == PORTABLE]
    if not shared:
        return
    yield (
        "The files that `git status` shows name no path of this machine. "
        "Commit them for your team and your other worktrees."
    )
    if site.settings.capture and any(part.kind == "hooks" for part in shared):
        yield "Teammates who have gitmem are then recorded too, each in their own clone."
    if not shutil.which(NAME):
        yield (
            "These files start `gitmem` from PATH, and it is not there. Install it with pipx "
            "or `uv tool`, or use --user, which names this Python."
        )


def _allowed_in_gemini(part: Part) -> Iterator[str]:
    if names := names_allowed_by_init(part.path):
        yield (
            f"{part.path} lets Gemini CLI pass {', '.join(names)} to its MCP servers, "
            "gitmem's and any other. Only the names are written."
        )
