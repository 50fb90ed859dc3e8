"""lefthook rewrites the hooks it manages, so those events go into its personal settings file."""

import os
import re
from pathlib import Path

from githooks import blocks, files, shim

_PREFIXES = ("", ".", ".config/")
_EXTENSIONS = ("yml", "yaml", "json", "jsonc", "toml")
_PREAMBLE = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*---[ \t]*\r?\n")
_TOP_LEVEL_KEY = re.compile(r"[\w-]+:(?:\s|$)")


def wrote(hook_text: str) -> bool:
    return "call_lefthook" in hook_text


def team_settings(worktree: Path) -> list[Path]:
    return _existing(worktree, "lefthook")


def local_settings(worktree: Path) -> Path:
    """lefthook reads only one personal file, so ours must never shadow the user's."""
    return next(iter(_existing(worktree, "lefthook-local")), worktree / "lefthook-local.yml")


def declares(text: str, event: str) -> bool:
    return bool(re.search(rf"^[\"']?{re.escape(event)}[\"']?\s*:", text, re.MULTILINE))


def obstacle(path: Path, name: str, event: str) -> str:
    """Why adding a top-level key might corrupt the file. Without a parser, doubt means no."""
    text = blocks.without(name, files.read(path))
    if declares(text, event):
        return f"{path} has its own {event} section"
    lines = text[insertion_point(text) :].splitlines()
    first = next((line for line in lines if line.strip() and line.strip()[0] != "#"), None)
    is_block_mapping = first is None or _TOP_LEVEL_KEY.match(first)
    if path.suffix not in (".yml", ".yaml") or not is_block_mapping:
        return f"{path} is not plain block-style YAML"
    return ""


def insertion_point(text: str) -> int:
    preamble = _PREAMBLE.match(text)
    return preamble.end() if preamble else 0


def entry(name: str, launcher_path: str, event: str) -> str:
    """One line, so that nothing the user indents below it can come to depend on it."""
    return f"{event}: {{commands: {{{name}: {{run: '{command(launcher_path, event)}'}}}}}}\n"


def command(launcher_path: str, event: str) -> str:
    # lefthook passes git's arguments by template, and only post-rewrite's matters.
    return shim.portable_line(launcher_path, event, "{1}" if event == "post-rewrite" else "")


def _existing(worktree: Path, stem: str) -> list[Path]:
    names = (f"{prefix}{stem}.{extension}" for extension in _EXTENSIONS for prefix in _PREFIXES)
    return [worktree / name for name in names if os.path.lexists(worktree / name)]
