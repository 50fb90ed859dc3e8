"""Put gitmem's git hooks in place, and take everything out again."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import githooks
from gitmem.errors import GitmemError
from gitmem.index.report import IndexReport
from gitmem.workspace import Workspace

_EVENTS = ("post-commit", "post-checkout", "post-merge", "post-rewrite", "post-applypatch")


class FileStep(TypedDict):
    action: str
    path: str
    detail: str


class SetupReport(TypedDict):
    dry_run: bool
    steps: list[FileStep]
    notes: list[str]
    index: IndexReport | None


class HookReport(TypedDict):
    event: str
    state: str
    detail: str


def install(workspace: Workspace, *, dry_run: bool) -> SetupReport:
    return _change(githooks.install, workspace, dry_run)


def uninstall(workspace: Workspace, *, dry_run: bool) -> SetupReport:
    report, cache = _change(githooks.uninstall, workspace, dry_run), workspace.cache
    if os.path.lexists(cache.root):
        report["steps"].append(FileStep(action="remove", path=cache.root, detail="the cache"))
    if not dry_run:
        cache.remove()
    return report


def inspect_hooks(workspace: Workspace) -> list[HookReport]:
    try:
        found = githooks.inspect(*_arguments(workspace))
    except githooks.HookError as error:
        raise GitmemError(str(error)) from error
    return [HookReport(event=each.event, state=each.state, detail=each.detail) for each in found]


def _change(
    change: Callable[..., githooks.Outcome], workspace: Workspace, dry_run: bool
) -> SetupReport:
    try:
        outcome = change(*_arguments(workspace), dry_run=dry_run)
    except githooks.HookError as error:
        raise GitmemError(str(error)) from error
    steps = [FileStep(action=s.action, path=str(s.path), detail=s.detail) for s in outcome.steps]
    return SetupReport(dry_run=dry_run, steps=steps, notes=outcome.notes, index=None)


def _arguments(workspace: Workspace) -> tuple[Path, githooks.Tool, Path]:
    tool = githooks.Tool("gitmem", sys.executable, ("hook", "git"), _EVENTS)
    return Path(workspace.repository.root), tool, Path(workspace.cache.home, "hooks")
