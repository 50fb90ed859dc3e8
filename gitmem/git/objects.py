"""Read objects through long-lived `git cat-file` processes."""

import contextlib
import re
import subprocess
from collections.abc import Iterable
from functools import cached_property
from typing import IO, NamedTuple, cast

from callgraph.notebook import has_notebook_name, is_notebook
from callgraph.pipes import widen
from callgraph.text import source_text
from gitmem.git.process import Git, as_input, encode, stop
from gitmem.git.replacements import NO_REPLACEMENTS, Replacements
from gitmem.git.watchdog import reply_deadline

# Git may die of each object that a partial clone lacks. After this many, ask what HEAD lacks.
_MAX_DEATHS = 3
# Parsing takes over a hundred times a text's size in memory.
MAX_TEXT_BYTES = 2_000_000
# A larger file is not indexed.
MAX_FILE_BYTES = 1_000_000
# With its outputs. The limits above hold for its cells.
MAX_NOTEBOOK_BYTES = 200_000_000


def size_limit(path: str) -> int:
    """Return the size of the largest file that is read at a path."""
    return MAX_NOTEBOOK_BYTES if has_notebook_name(path) else MAX_FILE_BYTES


def text_size(text: bytes) -> int:
    """Measure a text without its line breaks, which is all that a notebook's outputs leave."""
    return len(text) - text.count(b"\n")


class GitObject(NamedTuple):
    oid: str
    kind: str
    size: int
    data: bytes


class RawCommit(NamedTuple):
    # As grafts and replace refs make them, and even where a shallow clone lacks them.
    parents: list[str]
    message: str


class Objects:
    """Reads objects by id or as `commit:path`. What is absent, or missing from the clone, is None.

    Commits and trees are replaced as in the user's git. A blob never is: the work tree, packs and
    the facts that are kept by its id all go by its real content.
    """

    def __init__(self, git: Git, replacements: Replacements = NO_REPLACEMENTS) -> None:
        self._git = git
        self._replacements = replacements
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._lacking: dict[str, frozenset[str]] = {}
        self._deaths = 0

    @cached_property
    def _real(self) -> "Objects":
        """The same objects, with nothing replaced."""
        return Objects(self._git.with_replace_refs(False))

    def read(self, name: str) -> GitObject | None:
        reply = self._ask("--batch", name)
        if reply and self.is_replaced_blob(reply):
            return self._real.read(reply.oid) or reply
        return reply

    def describe(self, name: str) -> GitObject | None:
        """Return the object without its data."""
        reply = self._ask("--batch-check", name)
        if reply and self.is_replaced_blob(reply):
            return self._real.describe(reply.oid) or reply
        return reply

    def is_replaced_blob(self, git_object: GitObject) -> bool:
        return git_object.kind == "blob" and git_object.oid in self._replacements.replaced

    def sizes(self, oids: Iterable[str]) -> dict[str, int]:
        """Ask for sizes in one round trip. It may stop at an object that a partial clone lacks."""
        request = as_input(oid for oid in oids if oid)
        options = ["--buffer", "--batch-check=%(objectname) %(objectsize)"]
        git = self._git.with_replace_refs(False)
        output = git.run("cat-file", *options, stdin=request, accept=(0, 128))
        sizes = {}
        for line in output.decode().split("\n")[:-1]:
            oid, _, size = line.partition(" ")
            if size.isdecimal():
                sizes[oid] = int(size)
        return sizes

    def text(self, name: str) -> bytes | None:
        """Return a blob as UTF-8. It is None also for a binary or an oversized one."""
        if not name:
            return None
        blob = self.read(name)
        if blob is None or blob.kind != "blob":
            return None
        if blob.size <= MAX_TEXT_BYTES:
            return source_text(blob.data)
        if blob.size > MAX_NOTEBOOK_BYTES or not is_notebook(blob.data):
            return None
        cells = source_text(blob.data)
        return cells if cells and text_size(cells) <= MAX_TEXT_BYTES else None

    def commit(self, oid: str) -> RawCommit:
        """Return a commit's parents and message. One that the clone lacks has neither."""
        commit = self.read(oid)
        if commit is None:
            return RawCommit([], "")
        headers, _, message = commit.data.decode(errors="replace").partition("\n\n")
        if commit.oid in self._replacements.grafted:
            parents = self._git.run("rev-parse", f"{commit.oid}^@").decode().split()
        else:
            parents = re.findall(r"^parent (\w+)", headers, re.MULTILINE)
        return RawCommit(parents, message)

    def addresses(self, oid: str) -> tuple[str, str]:
        """Return the email addresses of a commit's author and committer."""
        commit = self.read(oid)
        match = commit and re.search(rb"\nauthor .*<(.*)>.*\ncommitter .*<(.*)>", commit.data)
        if not match:
            return "", ""
        return match[1].decode(errors="replace"), match[2].decode(errors="replace")

    def hidden_parents(self, oid: str) -> list[str]:
        """Return the commit's real parents that a graft or a replace ref has taken from it."""
        if oid not in self._replacements.grafted and oid not in self._replacements.replaced:
            return []
        shown = self.commit(oid).parents
        return [parent for parent in self._real.commit(oid).parents if parent not in shown]

    def lacking(self, commit: str) -> frozenset[str]:
        """Return the ids of the commit's files that the clone lacks."""
        if commit not in self._lacking:
            options = ["--objects", "--no-walk", "--missing=print", "--quiet"]
            output = self._git.run("rev-list", *options, commit, "--", accept=(0, 128))
            self._lacking[commit] = frozenset(output.decode().replace("?", "").split())
        return self._lacking[commit]

    def close(self) -> None:
        while self._processes:
            _, process = self._processes.popitem()
            stop(process)
        if "_real" in vars(self):  # only if it was ever made
            self._real.close()

    def _ask(self, mode: str, name: str) -> GitObject | None:
        """Ask the `cat-file` of this mode, which is `--batch` or `--batch-check`."""
        if self._deaths >= _MAX_DEATHS and name in self.lacking("HEAD"):
            return None
        if "\n" in name or name.endswith("\r"):  # the protocol is line by line
            oid = self._git.run("rev-parse", "-q", "--verify", name, accept=(0, 1))
            name = oid.decode().strip()
        if mode not in self._processes:
            self._processes[mode] = self._git.start("cat-file", mode, stdin=subprocess.PIPE)
            widen(self._processes[mode].stdout)
        try:
            return _exchange(self._processes[mode], name, with_data=mode == "--batch")
        except EOFError:
            # Git dies on a corrupt object, and on one that it would have had to fetch.
            stop(self._processes.pop(mode))
            self._deaths += 1
            return None


def _exchange(process: subprocess.Popen[bytes], name: str, *, with_data: bool) -> GitObject | None:
    """Send one request and read its reply. Raises `EOFError` if git has died."""
    requests = cast(IO[bytes], process.stdin)
    replies = cast(IO[bytes], process.stdout)
    # If git has died, the read below tells. On Windows a broken pipe is EINVAL.
    with contextlib.suppress(OSError):
        requests.write(encode(name) + b"\n")
        requests.flush()
    with reply_deadline(process, "cat-file"):
        header = replies.readline().split()
        if not header:
            raise EOFError
        if not header[-1].isdigit():  # as in "NAME missing"
            return None
        oid, kind, size = header
        data = b""
        if with_data:
            data = replies.read(int(size))
            if not replies.read(1):  # the line end that follows the data
                raise EOFError
    return GitObject(oid.decode(), kind.decode(), int(size), data)
