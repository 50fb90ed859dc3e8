"""The files of a commit, and of the work tree as it stands."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from callgraph.notebook import escaped_spellings, has_notebook_name
from callgraph.text import source_text, split_lines, to_utf8
from gitmem.git import work_tree
from gitmem.git.commits import FileChange
from gitmem.git.grep import FileHits, Lines, search, search_text
from gitmem.git.holding import blob_id
from gitmem.git.objects import size_limit
from gitmem.git.process import GitFailed, literal
from gitmem.git.repository import Repository
from gitmem.git.stamps import Stamp, is_racy, stamp_of
from gitmem.recent import Recent

# Memories are no part of a snapshot: they have their own records, and there can be very many.
MEMORY_FOLDERS = (".gitmem/notes/", ".gitmem/qa/")
# Nor is their README, which says nothing of the project.
MEMORY_PATHS = (*MEMORY_FOLDERS, ".gitmem/README.md")
_NOT_MEMORIES = [f":(top,exclude){path.rstrip('/')}" for path in MEMORY_PATHS]
_MAX_PATHSPECS = 200
_MAX_ARGUMENT_CHARACTERS = 20_000  # Windows allows a command 32,767
_IRREGULAR_MODES = {"120000": "symlink", "160000": "submodule"}


class Entry(NamedTuple):
    """One file of a snapshot."""

    blob: str
    # Why there is no content to read, if there is none.
    unreadable: str = ""


# A server is asked about one commit again and again, and a large tree is slow to list.
_last_tree: dict[tuple[str, str, str], dict[str, Entry]] = {}
# One question after another is about the same name, and few files change in between.
_searched: Recent[tuple[str, Stamp, frozenset[str], bool], FileHits] = Recent()
# What a hit takes in memory, besides its text.
_HIT_BYTES = 150


def _fit_in_command(paths: Collection[str]) -> bool:
    return len(paths) <= _MAX_PATHSPECS and sum(map(len, paths)) <= _MAX_ARGUMENT_CHARACTERS


def _parse_tree(rows: Iterable[str]) -> dict[str, Entry]:
    """Read the rows of `git ls-tree`, without folders and memories."""
    make = tuple.__new__  # quicker than calling the class, for every file of the tree
    files = {}
    for row in rows:
        description, _, path = row.partition("\t")
        mode, kind, blob = description.split()
        if kind != "tree" and not path.startswith(MEMORY_PATHS):
            files[path] = make(Entry, (blob, _IRREGULAR_MODES.get(mode, "")))
    return files


def _readable_blob(entry: Entry | None) -> str:
    if entry is None or entry.unreadable:
        return ""
    return entry.blob


class AsCommitted(Repository):
    """A repository whose present is the commit that HEAD names now, whatever is edited later.

    Of the uncommitted edits, only those to the `kept` paths count.
    """

    def __init__(self, repository: Repository, kept: Collection[str]) -> None:
        vars(self).update(vars(repository))
        live = Snapshot(repository, repository.head(), live=True)
        self._commit = live.commit
        self.kept_edits = {path: live.edits[path] for path in kept if path in live.edits}

    def find_commit(self, revision: str) -> str | None:
        if revision == "HEAD":
            return self._commit
        return super().find_commit(revision)


class Snapshot:
    """A commit's path-to-blob map, with uncommitted edits and new files on top if `live`.

    What an editor has not saved yet is one more edit.
    """

    def __init__(self, repository: Repository, commit: str, *, live: bool = False) -> None:
        self.repository = repository
        self.commit = commit
        self.live = live and repository.has_worktree
        if live and isinstance(repository, AsCommitted):
            self.live = False
            self.edits = repository.kept_edits
        # The branch has no commit yet, and `commit` is the empty tree.
        self.is_unborn = False
        # When it was made, by the monotonic clock.
        self.taken = time.monotonic()
        self._sizes: dict[str, int] = {}
        self._stamps: dict[str, Stamp] = {}
        # Tells which files may hold some words, or None if any may.
        self.may_hold: Callable[[Collection[str]], Collection[str] | None] = lambda _: None
        self._status = work_tree.Status(repository, _NOT_MEMORIES)

    @classmethod
    def of_work_tree(cls, repository: Repository, *, start_looking: bool = False) -> "Snapshot":
        """Take HEAD with the uncommitted edits on top. Before the first commit, all are edits."""
        snapshot = cls(repository, "", live=True)
        if start_looking:
            snapshot.start_looking()
        head = repository.find_commit("HEAD")
        snapshot.commit = head or repository.empty_tree()
        snapshot.is_unborn = head is None
        return snapshot

    @cached_property
    def committed(self) -> dict[str, Entry]:
        """The commit's files, by path. Other snapshots may share it, so it is never changed."""
        repository = self.repository
        key = repository.common_dir, self.commit, repository.replacements().fingerprint
        files = _last_tree.get(key)
        if files is None:
            files = _parse_tree(self._list_tree("-r", paths=self._paths_beside_memories()))
            _last_tree.clear()
            _last_tree[key] = files
        return files

    @cached_property
    def edits(self) -> dict[str, Entry | None]:
        """The paths that differ from the commit. None marks a deleted one."""
        edits = dict(self._saved_edits)
        for path, data in self.unsaved.items():
            if len(data) > size_limit(path):
                edits[path] = Entry("", "oversized")
            else:
                edits[path] = Entry(self.blob_id(data))
        return edits

    @cached_property
    def unsaved(self) -> dict[str, bytes]:
        """The editor's buffers that differ from their files. An ignored file has none."""
        if not self.live:
            return {}
        unsaved = {}
        for path, data in self.repository.buffers.items():
            entry = self._saved_edits.get(path) or self.committed.get(path)
            if _readable_blob(entry) and self._differs_from_disk(path, data):
                unsaved[path] = data
        return unsaved

    def _differs_from_disk(self, path: str, buffer: bytes) -> bool:
        """Compare lines, since an editor has decoded the file and may have changed their ends."""
        saved = self._read_edited(path)
        if saved is None:
            return True
        text = to_utf8(saved)
        if text is None or len(saved) == size_limit(path):  # it is binary, or too large to read
            return False
        return split_lines(text.decode()) != split_lines((to_utf8(buffer) or b"").decode())

    @cached_property
    def _saved_edits(self) -> dict[str, Entry | None]:
        if not self.live:
            return {}
        edits: dict[str, Entry | None] = {}
        for path, is_on_disk in self._status.edited_paths().items():
            edits[path.rstrip("/")] = self._examine(path) if is_on_disk else None
        return edits

    @cached_property
    def files(self) -> dict[str, Entry]:
        """The commit's files with the edits applied."""
        files = self.committed.copy()
        for path, entry in self.edits.items():
            if entry is None:
                files.pop(path, None)
            else:
                files[path] = entry
        return files

    @cached_property
    def incoming(self) -> str | None:
        """The commit that a stopped merge, rebase or cherry-pick is bringing in."""
        if not self.edits:
            return None
        return self.repository.incoming()

    def start_looking(self) -> None:
        """Let git look for `edits` while the caller does something else."""
        if self.live and "edits" not in vars(self):
            self._status.start()

    def _list_tree(self, *options: str, paths: Iterable[str]) -> list[str]:
        arguments = ["ls-tree", "-z", "--full-tree", *options, self.commit, "--"]
        return self.repository.git.fields(*arguments, *map(literal, paths))

    def _paths_beside_memories(self) -> list[str]:
        """Name all else, to spare git listing the memories: `ls-tree` can exclude nothing."""
        if not any(
            os.path.isdir(work_tree.on_disk(self.repository, folder)) for folder in MEMORY_FOLDERS
        ):
            return []
        names = self._list_tree("--name-only", paths=[".", ".gitmem/"])
        others = [name for name in names if f"{name}/" not in MEMORY_FOLDERS]
        if len(others) > _MAX_PATHSPECS:
            return []
        return others

    def among(self, paths: Collection[str]) -> "Snapshot":
        """Return this snapshot, or one that lacks other files, to spare listing them all."""
        if not _fit_in_command(paths) or "committed" in vars(self):
            return self
        part = Snapshot(self.repository, self.commit, live=self.live)
        part.edits = self.edits
        part.unsaved = self.unsaved
        part.committed = {}
        if paths:
            part.committed = _parse_tree(self._list_tree(paths=paths))
        return part

    def changed_since(self, commit: str) -> set[str] | None:
        """Return the paths that differ from another commit's, or None if git cannot tell."""
        changed = set(self.edits)
        if commit == self.commit:
            return changed
        options = ["-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"]
        try:
            paths = self.repository.git.fields("diff-tree", *options, commit, self.commit, "--")
        except GitFailed:
            return None
        changed.update(path for path in paths if not path.startswith(MEMORY_PATHS))
        return changed

    def uncommitted_changes(self) -> list[FileChange]:
        """Describe the edits as a commit of them would. An unreadable file counts as absent."""
        changes = []
        for path, entry in self.edits.items():
            old_blob = _readable_blob(self.committed.get(path))
            new_blob = _readable_blob(entry)
            if old_blob == new_blob:
                continue
            if not old_blob:
                status = "A"
            elif not new_blob:
                status = "D"
            else:
                status = "M"
            changes.append(FileChange(status, path, path, old_blob, new_blob))
        return changes

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is irregular, oversized or not in the clone."""
        entry = self.files.get(path)
        if entry is None or entry.unreadable:
            return None
        if path in self.unsaved:
            return self.unsaved[path]
        if path in self.edits:
            return self._read_edited(path)
        if self.live:
            # The disk is far quicker than git. It may hold other bytes, as under a filter.
            data = self._read_edited(path)
            if data is not None and self.blob_id(data) == entry.blob:
                return data
        return self._read_blob(path)

    def _read_blob(self, path: str) -> bytes | None:
        if self.size(path) > size_limit(path):
            return None
        blob = self.repository.objects.read(self.files[path].blob)
        return blob.data if blob else None

    def text(self, path: str) -> str:
        """Return a file's text, or an empty string if it has none to read."""
        data = self.read(path) or b""
        return (source_text(data) or b"").decode()

    def skim(self, path: str) -> bytes:
        """Return a file's text for a search. It comes from disk if it can, which is far quicker."""
        is_as_on_disk = self.live and path not in self.edits
        if is_as_on_disk and (text := source_text(self._read_edited(path) or b"")):
            return text
        return source_text(self.read(path) or b"") or b""

    def size(self, path: str) -> int:
        """Return a committed file's size, or 0 if the clone lacks it."""
        oid = self.files[path].blob
        if oid in self._sizes:
            return self._sizes[oid]
        blob = self.repository.objects.describe(oid)
        return blob.size if blob else 0

    def measure(self, paths: Iterable[str]) -> None:
        """Ask for these files' sizes at once, which halves the round trips of reading them."""
        blobs = (self.files[path].blob for path in paths if path not in self.edits)
        self._sizes |= self.repository.objects.sizes(blobs)

    def blob_id(self, data: bytes) -> str:
        return blob_id(self.repository, data)

    def marked_generated(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that .gitattributes marks `linguist-generated`."""
        values = self.repository.attribute("linguist-generated", paths)
        return {path for path, value in values.items() if value in ("set", "true")}

    def grep(
        self,
        words: Collection[str],
        paths: Iterable[str] = (),
        *,
        require_all: bool = False,
        every_file: bool = False,
        among: Collection[str] | None = None,
    ) -> Lines:
        """Find the numbered lines that hold any of these whole words, by path.

        `paths`, which are pathspecs, and `among`, which are files, only save work: other files
        may be searched too. `every_file` adds the text that an attribute marks as binary, which
        may take a second search.
        """
        holders = self.may_hold(words)
        if holders is None:
            return self._git_grep(words, paths, require_all, every_file)
        if among is not None:
            holders = set(holders).intersection(among)
        by_path = {}
        oversized = []
        for path in sorted(self.files.keys() & holders):
            lines = self.grep_file(path, words, require_all=require_all)
            if lines is None:
                oversized.append(path)
            elif lines:
                by_path[path] = lines
        if oversized:
            by_path |= self._git_grep(words, oversized, require_all, every_file)
        return dict(sorted(by_path.items()))

    def grep_file(
        self, path: str, words: Collection[str], *, require_all: bool = False
    ) -> FileHits | None:
        """Search one file, as `grep` does. Returns None if it is too large to read."""
        # The stamp covers what the blob does not: a file that is written after git has looked.
        stamp = self._stamp(path)
        key = self.files[path].blob, stamp, frozenset(words), require_all
        lines = _searched.get(key)
        if lines is None:
            text = self.skim(path)
            if len(text) >= size_limit(path) or (not text and self._is_oversized(path)):
                return None
            lines = search_text(text.decode(errors="replace"), words, require_all)
            if text and not is_racy(stamp):  # with no text, it may only be unreadable for now
                _searched.put(key, lines, size=sum(len(line) + _HIT_BYTES for _, line in lines))
        return list(lines)

    def _stamp(self, path: str) -> Stamp:
        if self.live and path not in self._stamps:
            with contextlib.suppress(OSError):  # git has the file all the same
                self._stamps[path] = stamp_of(work_tree.on_disk(self.repository, path))
        return self._stamps.get(path)

    def _git_grep(
        self, words: Collection[str], paths: Iterable[str], require_all: bool, every_file: bool
    ) -> Lines:
        pathspecs = [path if path.startswith(":(") else literal(path) for path in paths]
        hits = search(
            self.repository,
            self.commit,
            words,
            pathspecs + _NOT_MEMORIES,
            live=self.live,
            require_all=require_all,
            every_file=every_file,
        )
        by_path = hits.lines
        for path in sorted({*self.edits, *hits.undecoded, *self._notebooks_escaping(words)}):
            if path in by_path and self._is_oversized(path):
                continue  # git's lines are all that is to be had
            by_path.pop(path, None)
            if lines := search_text(self.text(path), words, require_all):
                by_path[path] = lines
        return by_path

    @cached_property
    def _has_notebooks(self) -> bool:
        return any(map(has_notebook_name, self.files))

    def _notebooks_escaping(self, words: Collection[str]) -> set[str]:
        """Find the notebooks in which an escape may hide one of the words from git."""
        if not self._has_notebooks:
            return set()
        spellings = sorted({form for word in words for form in escaped_spellings(word)})
        notebooks = [":(top,icase)*.ipynb"]
        hits = search(
            self.repository, self.commit, spellings, notebooks, live=self.live, require_all=False
        )
        return hits.undecoded

    def _is_oversized(self, path: str) -> bool:
        if path in self.edits:
            entry = self.edits[path]
            return entry is not None and entry.unreadable == "oversized"
        return path in self.files and self.size(path) > size_limit(path)

    def _examine(self, path: str) -> Entry | None:
        """Look at an edited path on disk. Returns None if no file is there."""
        cause = work_tree.why_unreadable(self.repository, path)
        if cause is None:
            return None
        if cause:
            return Entry("", cause)
        data = self._read_edited(path)
        if data is None:
            return Entry("", "unreadable")
        return Entry(self.blob_id(data))

    def _read_edited(self, path: str) -> bytes | None:
        return work_tree.read_file(self.repository, path)
