"""Notice that files have changed, without starting git."""

import contextlib
import os
import time

# It changes whenever its file does. None stands for no file.
Stamp = tuple[int, int, int] | None

_COARSEST_TICK_NS = 2 * 10**9  # that of FAT
_OF_WORKTREE = ("HEAD", "index", "MERGE_HEAD", "CHERRY_PICK_HEAD", "reftable/tables.list")
# Git replaces a ref by a rename, which changes the stamp of its folder.
_OF_CLONE = (
    "packed-refs",
    "reftable/tables.list",
    "refs/tags",
    "refs/notes",
    "refs/replace",
    "refs/notes",
    "refs/entire/checkpoints",
    "refs/heads/entire/checkpoints",
    "refs/remotes/origin/entire/checkpoints",
    "info/grafts",
    "shallow",
    "config",
)


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def is_racy(stamp: Stamp) -> bool:
    """Tell whether a file is so new that it could be written again and keep its stamp."""
    if stamp is None:
        return False
    _inode, modified_ns, _size = stamp
    return time.time_ns() - modified_ns < _COARSEST_TICK_NS


def history_stamps(git_dir: str, common_dir: str) -> list[Stamp]:
    """Stamp the files that a commit, a checkout, a reset, a tag, a fetch or a push changes."""
    paths = [os.path.join(git_dir, name) for name in _OF_WORKTREE]
    paths += [os.path.join(common_dir, name) for name in _OF_CLONE]
    with contextlib.suppress(FileNotFoundError), open(os.path.join(git_dir, "HEAD"), "rb") as head:
        branch = os.fsdecode(head.read().removeprefix(b"ref:").strip())
        paths.append(os.path.join(common_dir, branch))
    remotes = os.path.join(common_dir, "refs", "remotes")
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        paths += [os.path.join(remotes, name) for name in sorted(os.listdir(remotes))]
    return [stamp_of(path) for path in paths]
