"""Put gitmem's git hooks in place, and take everything out again."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import githooks
from githooks.model import Action, State
from gitmem.errors import CacheDamaged, GitmemError
from gitmem.forge.report import stored_discussions
from gitmem.index.report import IndexReport
from gitmem.memory.files import readme
from gitmem.memory.files.scopes import scope_folders
from gitmem.settings import init_settings_file
from gitmem.store.files import write_durably
from gitmem.store.repositories import delist
from gitmem.workspace import Workspace

_EVENTS = ("post-commit", "post-checkout", "post-merge", "post-rewrite", "post-applypatch")
_SHARE_SETTING = (
    b"# From `gitmem init --share`. Delete this file to undo it.\nmemory.share = true\n"
)


class FileStep(TypedDict):
    action: Action
    path: str
    detail: str


class SetupReport(TypedDict):
    dry_run: bool
    steps: list[FileStep]
    notes: list[str]
    # Files that could not be changed, each with its cause.
    problems: list[str]
    index: IndexReport | None


class HookReport(TypedDict):
    event: str
    state: State
    detail: str


def empty_report(dry_run: bool) -> SetupReport:
    return SetupReport(dry_run=dry_run, steps=[], notes=[], problems=[], index=None)


def install(workspace: Workspace, *, share: bool, dry_run: bool) -> SetupReport:
    """Install the git hooks. With `share`, also write the setting that shares captured turns."""
    report = _change_hooks(githooks.install, workspace, dry_run)
    settings_file = init_settings_file(workspace.repository)
    if share and not os.path.exists(settings_file):
        detail = "captured turns go straight to .gitmem/qa/"
        report["steps"].append(FileStep(action="create", path=settings_file, detail=detail))
        if not dry_run:
            write_durably(settings_file, _SHARE_SETTING, private=True)
    return report


def uninstall(workspace: Workspace, *, dry_run: bool) -> SetupReport:
    """Restore the git hooks, and delete the cache and what `init` chose. Memories stay."""
    report = _change_hooks(githooks.uninstall, workspace, dry_run)
    cache = workspace.cache
    settings_file = init_settings_file(workspace.repository)
    private = scope_folders(workspace.repository)["private"].folder
    if os.path.lexists(cache.root):
        detail = "the cache"
        with contextlib.suppress(CacheDamaged, OSError):  # it goes all the same
            if stored_discussions(workspace)["project"]:
                detail = "the cache, with the fetched discussions"
        workspace.close_facts()
        report["steps"].append(FileStep(action="remove", path=cache.root, detail=detail))
    if os.path.lexists(settings_file):
        report["steps"].append(
            FileStep(action="remove", path=settings_file, detail="what init chose")
        )
    _remove_readme(workspace, report)
    if os.path.isdir(private):
        report["notes"].append(f"Your private memories stay in {private}.")
    if not dry_run:
        from gitmem.vectors.filler_control import stop_filler

        stop_filler(cache)
        cache.discard(settings_file)
        delist(workspace.repository)
        cache.remove()
    return report


def _remove_readme(workspace: Workspace, report: SetupReport) -> None:
    shared = scope_folders(workspace.repository)["shared"]
    if readme.is_ours(workspace.repository, shared):
        path = shared.path(readme.NAME)
        report["steps"].append(FileStep(action="remove", path=path, detail="written by gitmem"))
        if not report["dry_run"]:
            readme.remove(shared)


def inspect_hooks(workspace: Workspace) -> list[HookReport]:
    root = Path(workspace.repository.root)
    try:
        hooks = githooks.inspect(root, _tool(), _state_folder(workspace))
    except githooks.HookError as error:
        raise GitmemError(str(error)) from error
    return [HookReport(event=hook.event, state=hook.state, detail=hook.detail) for hook in hooks]


def _change_hooks(
    change: Callable[..., githooks.Outcome], workspace: Workspace, dry_run: bool
) -> SetupReport:
    root = Path(workspace.repository.root)
    try:
        outcome = change(root, _tool(), _state_folder(workspace), dry_run=dry_run)
    except githooks.HookError as error:
        raise GitmemError(str(error)) from error
    report = empty_report(dry_run)
    report["notes"] = outcome.notes
    for step in outcome.steps:
        report["steps"].append(
            FileStep(action=step.action, path=str(step.path), detail=step.detail)
        )
    return report


def _tool() -> githooks.Tool:
    return githooks.Tool("gitmem", sys.executable, ("hook", "git"), _EVENTS)


def _state_folder(workspace: Workspace) -> Path:
    return Path(workspace.cache.home, "hooks")
