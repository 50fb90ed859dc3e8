"""Write files that must survive a crash: whole or not at all, and on the disk before we return."""

import contextlib
import errno
import os
import time

DRAFT_PREFIX = ".gitmem-draft-"
_ABANDONED_SECONDS = 60


def write_durably(
    path: str, data: bytes, *, private: bool, drafts: str | None = None, mode: int | None = None
) -> None:
    """`drafts` is a folder where a half-written file is out of reach of `git add`."""
    folder = os.path.dirname(path) or "."
    make_folders(folder, private=private)
    if drafts and os.access(drafts, os.W_OK):
        try:
            _write_through(drafts, path, data, private, mode)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:  # a worktree on another file system
                raise
    if drafts:
        remove_drafts(folder, older_than=_ABANDONED_SECONDS)
    _write_through(folder, path, data, private, mode)


def _write_through(drafts: str, path: str, data: bytes, private: bool, mode: int | None) -> None:
    draft = os.path.join(drafts, DRAFT_PREFIX + os.urandom(6).hex())

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600 if private else 0o666)

    try:
        with open(draft, "xb", opener=opener) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            os.chmod(draft, mode)
        _replace(draft, path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, path) from error
        raise
    _flush_folder(os.path.dirname(path) or ".")


def _replace(draft: str, path: str) -> None:
    """Windows refuses for as long as anyone has the old file open."""
    for _ in range(100 if os.name == "nt" else 0):
        with contextlib.suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(0.02)
    return os.replace(draft, path)


def make_folders(folder: str, *, private: bool) -> None:
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder) or "."
        make_folders(parent, private=private)
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700 if private else 0o777)
        _flush_folder(parent)


def _flush_folder(folder: str) -> None:
    # Windows cannot open a folder, and some file systems cannot flush one.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_with_empty_folders(path: str, top: str) -> None:
    """Also remove the folders that this leaves empty, below `top`."""
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
    with contextlib.suppress(OSError):
        while len(path := os.path.dirname(path)) > len(top):
            os.rmdir(path)


def remove_drafts(folder: str, older_than: float = 0) -> None:
    """What a killed writer left. Hold the writers' lock, or spare the last few seconds' drafts."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(DRAFT_PREFIX):
                draft = os.path.join(folder, name)
                if not older_than or os.path.getmtime(draft) < time.time() - older_than:
                    os.remove(draft)
