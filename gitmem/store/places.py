"""Where the things live that are not a cache: settings and memories."""

import contextlib
import os
import re
from weakref import WeakKeyDictionary

from gitmem.errors import GitmemError
from gitmem.git.process import Git
from gitmem.git.repository import Repository

# In the work tree, to be committed.
SHARED_FOLDER = ".gitmem"
SETTINGS_FILE = "config.toml"
# What git has said of each open repository, since asking takes a process.
_ANSWERS: WeakKeyDictionary[Git, dict[str, bool]] = WeakKeyDictionary()


def clone_folder(repository: Repository) -> str:
    """Shared by a clone's worktrees, and out of reach of `git add` and `git clean`.

    Where several users share the clone, each after the first has a folder of their own.
    """
    usual = os.path.join(repository.common_dir, "gitmem")
    folder = usual
    if os.name != "nt":
        own = f"{usual}-{os.geteuid()}"
        if os.path.isdir(own) or (_is_anothers(usual) and _is_shared(repository)):
            folder = own
    # Git tracks nothing under `.git`, but a bare repository can be committed like any folder.
    if ".git" not in re.split(r"[/\\]", folder) and _is_tracked(repository, folder):
        raise GitmemError(
            f"{folder} came with another repository, so it is not trusted; work in a clone"
        )
    return folder


def _is_tracked(repository: Repository, folder: str) -> bool:
    top = repository.common_dir if os.path.lexists(folder) else ""
    while top and not os.path.lexists(os.path.join(top := os.path.dirname(top), ".git")):
        top = "" if top == os.path.dirname(top) else top
    if not top:
        return False
    if folder not in (known := _known(repository)):
        path = ":(icase,literal)" + os.path.relpath(folder, top).replace(os.sep, "/")
        known[folder] = bool(Git(top, {}).run("ls-files", "--", path, accept=(0, 128)))
    return known[folder]


def _is_anothers(folder: str) -> bool:
    for path in (os.path.join(folder, "private"), folder):
        with contextlib.suppress(OSError):
            return os.stat(path).st_uid != os.geteuid()
    return False


def _is_shared(repository: Repository) -> bool:
    if "shared" not in (known := _known(repository)):
        arguments = ["config", "--default=umask", "core.sharedRepository"]
        mode = repository.git.run(*arguments).decode(errors="replace").strip().lower()
        known["shared"] = mode not in ("umask", "false", "no", "off", "0")
    return known["shared"]


def _known(repository: Repository) -> dict[str, bool]:
    return _ANSWERS.setdefault(repository.git, {})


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
