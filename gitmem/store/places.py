"""Where the things live that are not a cache: settings and memories."""

import contextlib
import os

from gitmem.git.repository import Repository

# In the work tree, to be committed.
SHARED_FOLDER = ".gitmem"
SETTINGS_FILE = "config.toml"
# By common dir, since asking git takes a process.
_SHARED: dict[str, bool] = {}


def clone_folder(repository: Repository) -> str:
    """Shared by a clone's worktrees, and out of reach of `git add` and `git clean`.

    Where several users share the clone, each after the first has a folder of their own.
    """
    usual = os.path.join(repository.common_dir, "gitmem")
    if os.name == "nt":
        return usual
    own = f"{usual}-{os.geteuid()}"
    is_own_needed = os.path.isdir(own) or (_is_anothers(usual) and _is_shared(repository))
    return own if is_own_needed else usual


def _is_anothers(folder: str) -> bool:
    for path in (os.path.join(folder, "private"), folder):
        with contextlib.suppress(OSError):
            return os.stat(path).st_uid != os.geteuid()
    return False


def _is_shared(repository: Repository) -> bool:
    if (known := _SHARED.get(repository.common_dir)) is None:
        arguments = ["config", "--default=umask", "core.sharedRepository"]
        mode = repository.git.run(*arguments).decode(errors="replace").strip().lower()
        known = _SHARED[repository.common_dir] = mode not in ("umask", "false", "no", "off", "0")
    return known


def for_owner(path: str, flags: int) -> int:
    """An opener for `open`: a file that it makes is for its owner alone, whatever the umask."""
    return os.open(path, flags, 0o600)


def user_config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", "APPDATA", ".config")


def user_data_folder() -> str:
    return _user_folder("XDG_DATA_HOME", "LOCALAPPDATA", os.path.join(".local", "share"))


def _user_folder(variable: str, on_windows: str, in_home: str) -> str:
    """As git does it, on macOS too. Importing platformdirs would slow every cached answer."""
    for name in [variable, on_windows] if os.name == "nt" else [variable]:
        if os.path.isabs(chosen := os.environ.get(name, "")):
            return os.path.join(chosen, "gitmem")
    return os.path.join(os.path.expanduser("~"), in_home, "gitmem")
