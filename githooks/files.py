"""Byte-exact reading and atomic writing."""

import glob
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from githooks.model import HookError


def decode(content: bytes) -> str:
    """Text that encodes back to the same bytes, whatever their real encoding."""
    return content.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read(path: Path) -> str:
    """The file's text, or nothing if no file is there."""
    return decode(path.read_bytes()) if os.path.isfile(path) else ""


def is_plain(path: Path) -> bool:
    """Only plain files are edited: a link's target belongs to someone else."""
    return os.path.isfile(path) and not path.is_symlink()


def is_executable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def children(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def remove_drafts(path: Path) -> None:
    """What a killed `write` of this file left beside it."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.tmp"):
        draft.unlink(missing_ok=True)


def write(path: Path, text: str, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(encode(text))
            stream.flush()
            os.fsync(stream.fileno())
        draft.chmod(mode)
        # Windows refuses for as long as git, or a virus scanner, has the old file open.
        patience = time.monotonic() + 2 * (os.name == "nt")
        while time.monotonic() < patience:
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(0.02)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def move_before_overwriting(source: Path, target: Path) -> None:
    """Prefer a second link to a rename, so that git never finds the hook missing."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        source.replace(target)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def failures_as_hook_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        subject = error.filename2 or error.filename or "the hook files"
        raise HookError(
            f"cannot use {subject}: {error.strerror or error}; fix that and run the command again"
        ) from error
