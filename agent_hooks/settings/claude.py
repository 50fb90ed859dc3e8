"""Where Claude Code keeps its settings, and what in them could stop gitmem."""

from collections.abc import Iterator
from pathlib import Path

from agent_hooks.settings.entries import Hooks, Server, why_unreadable
from agent_hooks.settings.json_text import peek
from agent_hooks.settings.model import USER, Files, Host, Scope, folder_from
from agent_hooks.settings.program import NAME

_TITLE = "Claude Code"
_VARIABLE = "CLAUDE_CONFIG_DIR"


def has_plugin(scope: Scope) -> bool:
    enabled: dict[str, object] = {}
    for path in settings_files(scope):
        if isinstance(plugins := peek(path, "enabledPlugins"), dict):
            enabled |= plugins
    return any(name.startswith(f"{NAME}@") and is_on for name, is_on in enabled.items())


def _files(scope: Scope) -> Files:
    if not (scope.root and scope.main):
        home = folder_from(_VARIABLE, Path.home() / ".claude")
        state = folder_from(_VARIABLE, Path.home()) / ".claude.json"
        return Files(home / "settings.json", state, home / "skills", home / "CLAUDE.md")
    # A new CLAUDE.md would hide an AGENTS.md that Claude Code reads for want of one.
    notes = [scope.root / name for name in ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")]
    existing = [path for path in notes if path.exists()] or notes
    return Files(
        # Unlike settings.json, this one counts in every subfolder and every linked worktree.
        hooks=scope.main / ".claude/settings.local.json",
        server=scope.root / ".mcp.json",
        skills=scope.root / ".claude/skills",
        instructions=existing[0],
        hooks_are_personal=True,
    )


def settings_files(scope: Scope) -> list[Path]:
    """List the settings files in force, from the weakest to the strongest."""
    paths = [_files(USER).hooks]
    if scope.root:
        paths += [scope.root / ".claude/settings.json", _files(scope).hooks]
    return paths


def _next_step(scope: Scope) -> str:
    loading = ""
    if scope.root:
        loading = " whether to load the server in .mcp.json, and"
    return (
        f"{_TITLE} asks{loading} before it first uses a tool. "
        f"For `claude -p`, pass `--allowedTools mcp__{NAME}`."
    )


def _obstacles(scope: Scope) -> Iterator[str]:
    paths = settings_files(scope)
    user_file, *project_files = paths
    for path in project_files or [user_file]:
        yield from why_unreadable(path, _TITLE, takes_bom=True)
    for path in reversed(paths):
        is_off = peek(path, "disableAllHooks")
        if is_off:
            yield f"`disableAllHooks` in {path} turns every hook off; remove it"
        if is_off is not None:  # the strongest file that sets it decides
            break
    if not scope.root:
        return
    for path in paths:
        refused = peek(path, "disabledMcpjsonServers")
        if isinstance(refused, list) and NAME in refused:
            yield f"`disabledMcpjsonServers` in {path} turns the server off; remove {NAME} from it"


# Without `alwaysLoad`, the model sees a tool's description only after it searches for the tool.
HOST = Host(
    _TITLE, _files, Hooks("claude"), Server(type="stdio", alwaysLoad=True), _next_step, _obstacles
)
