"""The user's repositories, one small file each, so that no two writers ever meet.

A listed clone keeps a random id in its gitmem folder, by which it is known again after a move.
"""

import contextlib
import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.process import decode, encode
from gitmem.git.remotes import parse_remote, without_service_prefix
from gitmem.git.repository import Repository
from gitmem.log import tolerate
from gitmem.store.digest import digest
from gitmem.store.files import remove_with_empty_folders, write_durably
from gitmem.store.folders import clone_folder, user_data_folder
from gitmem.store.users.leftovers import list_folder

_ID_FILE = "id"
_MAX_NAMED = 5


class _Entry(NamedTuple):
    """One listed clone. Version 0.1.0 wrote only the root, as plain text."""

    root: str
    # The clone's gitmem folder.
    folder: str = ""
    id: str = ""
    # Of the git folder. A rename keeps it, and a copy has another.
    inode: int = 0


class Known(NamedTuple):
    """The roots of the listed repositories."""

    present: list[str]
    # They stay listed until the user drops them: their disk may come back.
    missing: list[str]


def enlist(repository: Repository) -> None:
    """List the clone where it is now, and no longer where it was."""
    folder = clone_folder(repository)
    clone_id = _read_id(folder)
    if clone_id and os.path.exists(_entry_path(repository.common_dir, clone_id)):
        return
    parent, name = os.path.split(repository.common_dir)
    root = repository.root
    if name == ".git":
        root = parent  # linked worktrees come and go
    # In a sandbox the list may be read-only. A command that runs outside it will catch up.
    if _is_writable(_folder()):
        with tolerate("listing this repository", OSError, GitmemError):
            _enlist(_Entry(root, folder, clone_id, _inode(folder)))


def _enlist(entry: _Entry) -> None:
    """Write an entry, and remove those that it replaces. A copy of a clone gets its own id."""
    entries = _read_entries()
    same_id = [other for other in entries.values() if entry.id and other.id == entry.id]
    is_copy = any(_is_present(other) and other.inode != entry.inode for other in same_id)
    if is_copy or not entry.id:
        entry = entry._replace(id=_make_id(entry.folder))
    own = _write_entry(entry)
    for path, other in entries.items():
        has_moved = other in same_id and not is_copy and not _is_present(other)
        is_outdated = other.folder == entry.folder and other.inode == entry.inode
        is_plain_text = other == _Entry(entry.root)
        if path != own and (has_moved or is_outdated or is_plain_text):
            _remove(path)


def follow_move(repository: Repository) -> None:
    """Bring the clone's entry up to date, if it has been listed anywhere."""
    if _read_id(clone_folder(repository)) or os.path.exists(_entry_path(repository.common_dir, "")):
        enlist(repository)


def delist(repository: Repository) -> None:
    """Take the clone off the list."""
    folder = clone_folder(repository)
    for clone_id in {"", _read_id(folder)}:
        with tolerate("taking this repository off the list", OSError):
            _remove(_entry_path(repository.common_dir, clone_id))
    with contextlib.suppress(FileNotFoundError):
        os.remove(os.path.join(folder, _ID_FILE))


def known_repositories() -> Known:
    """Read the list. A repository whose folder was renamed is found, and listed anew."""
    present = set()
    missing = set()
    for path, entry in _read_entries().items():
        if _is_present(entry):
            if os.path.isdir(entry.root):
                present.add(entry.root)
            else:  # the worktree by which a bare repository was listed has been removed
                present.add(os.path.dirname(entry.folder))
        elif renamed := _find_renamed(entry):
            present.add(renamed.root)
            with tolerate("listing a renamed repository", OSError):
                _write_entry(renamed)
                _remove(path)
        else:
            missing.add(entry.root)
    return Known(sorted(present), sorted(missing))


def known_roots() -> list[str]:
    return known_repositories().present


def describe_missing(roots: Sequence[str]) -> str:
    """Word the notice of repositories that are left out because they cannot be found."""
    named = ", ".join(roots[:_MAX_NAMED])
    if len(roots) > _MAX_NAMED:
        named += f" and {len(roots) - _MAX_NAMED:,} more"
    return (
        f"moved or deleted, and so left out: {named}; run `gitmem index` in one that has moved, "
        "or end this notice with `gitmem repos forget`"
    )


def forget_missing(roots: Sequence[str]) -> list[str]:
    """Take these missing repositories off the list, or with none named, all. Returns the roots."""
    known = known_repositories()
    chosen = {os.path.realpath(root) for root in roots}
    for root in chosen.difference(map(os.path.realpath, known.missing)):
        if root in map(os.path.realpath, known.present):
            raise GitmemError(f"{root} is not missing; `gitmem uninstall` there takes it off")
        raise GitmemError(f"{root} is not listed; `gitmem repos list` shows those that are")
    forgotten = [root for root in known.missing if not roots or os.path.realpath(root) in chosen]
    for path, entry in _read_entries().items():
        if entry.root in forgotten and not _is_present(entry):
            try:
                _remove(path)
            except OSError as error:
                raise _list_error(error) from error
    return forgotten


def _is_present(entry: _Entry) -> bool:
    if not entry.folder:
        return any(os.path.exists(os.path.join(entry.root, name)) for name in (".git", "HEAD"))
    if entry.id and _read_id(entry.folder) == entry.id:
        return True
    return _inode(entry.folder) == entry.inode  # only its gitmem folder was deleted


def _find_renamed(entry: _Entry) -> _Entry | None:
    """Look beside the clone's folder, or beside the topmost folder on its path that is gone."""
    gone = entry.root
    parent = os.path.dirname(gone)
    while not os.path.exists(parent) and parent != gone:
        gone = parent
        parent = os.path.dirname(gone)
    if not (entry.id and entry.folder.startswith(gone + os.sep)):
        return None
    for sibling in list_folder(parent):
        folder = sibling.path + entry.folder.removeprefix(gone)
        is_same = not sibling.is_symlink() and _inode(folder) == entry.inode
        if is_same and _read_id(folder) == entry.id:
            root = sibling.path + entry.root.removeprefix(gone)
            return entry._replace(root=root, folder=folder)
    return None


def _inode(folder: str) -> int:
    """Return the inode of the git folder that holds a gitmem folder."""
    try:
        return os.stat(os.path.dirname(folder)).st_ino
    except OSError:  # no repository that we can see is there
        return -1


def _read_id(folder: str) -> str:
    try:
        with open(os.path.join(folder, _ID_FILE), "rb") as file:
            return file.read(64).decode(errors="replace").strip()
    except OSError:  # likewise, or it was never listed
        return ""


def _make_id(folder: str) -> str:
    """Return the clone's new id. A read-only clone gets none."""
    if not _is_writable(folder):
        return ""
    clone_id = os.urandom(12).hex()
    write_durably(os.path.join(folder, _ID_FILE), f"{clone_id}\n".encode(), private=True)
    return clone_id


def _is_writable(folder: str) -> bool:
    while not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return os.access(folder, os.W_OK)


def _folder() -> str:
    return os.path.join(user_data_folder(), "repositories")


def _entry_path(git_folder: str, clone_id: str) -> str:
    """Name an entry's file. With the id in it, a new clone in a moved one's place hides nothing."""
    place = os.path.realpath(git_folder)
    if clone_id:
        return os.path.join(_folder(), digest(place, clone_id))
    return os.path.join(_folder(), digest(place))


def _write_entry(entry: _Entry) -> str:
    path = _entry_path(os.path.dirname(entry.folder), entry.id)
    if entry.id or not os.path.exists(path):
        write_durably(path, json.dumps(entry._asdict()).encode(), private=True)
    return path


def _remove(path: str) -> None:
    remove_with_empty_folders(path, os.path.dirname(user_data_folder()))


def _read_entries() -> dict[str, _Entry]:
    """Return each entry by its file's path."""
    if not os.path.lexists(_folder()):
        return {}
    entries = {}
    try:
        for name in os.listdir(_folder()):
            path = os.path.join(_folder(), name)
            if not name.startswith("."):  # a draft
                with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
                    entries[path] = _parse(decode(file.read()), path)
    except OSError as error:
        raise _list_error(error) from error
    return entries


def _parse(text: str, path: str) -> _Entry:
    """Read an entry. A damaged one counts as a missing repository, named by its file."""
    if os.path.isabs(text) and "\0" not in text:
        return _Entry(_native(text.strip("\r\n")))
    try:
        fields = json.loads(text)
        root = _native(str(fields["root"]))
        folder = _native(str(fields["folder"]))
        return _Entry(root, folder, fields["id"], fields["inode"])
    except (ValueError, KeyError, TypeError):
        return _Entry(path)


def _native(path: str) -> str:
    """Respell a path that was stored under another locale, so that it names the same bytes."""
    return os.fsdecode(encode(path))


def _list_error(error: OSError) -> GitmemError:
    return GitmemError(
        f"cannot use the list of repositories: {error.filename}: {error.strerror}; "
        "check its permissions"
    )


def project_name(repository: Repository) -> str:
    """Name the project as `host/owner/name`, the same over SSH and HTTPS.

    With no such remote, the name is the clone's folder.
    """
    remotes = repository.remote_urls()
    if not remotes:
        return repository.root
    first, *_ = remotes.values()
    url = remotes.get("origin") or first
    remote = parse_remote(url)
    if remote is None:
        return repository.root
    return f"{without_service_prefix(remote.host)}/{remote.path.lower()}"
