"""Carry pieces of a file to and from one ref of a remote. The only code that reaches a remote.

Objects are written to a folder that is deleted afterwards, and no local ref is made, so the clone
stays as it was. Each piece is a parentless commit, and the ref's commit merges them all. That
gives two versions common ancestors, which git does not send, but no history to pile up.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.process import Git, GitFailed, as_input, decode, encode
from gitmem.git.repository import Repository
from gitmem.progress import Progress

REMOTE_ALIAS = "gitmem-transfer"
# The rest could map our ref to a local one, filter its blobs out, or push other refs.
_CARRIED_KEYS = ("url", "pushurl", "proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs")
_SETTINGS = (
    ("core.alternateRefsCommand", "true"),
    ("fetch.writeCommitGraph", "false"),
    ("fetch.bundleURI", ""),
    ("push.negotiate", "false"),
    ("push.pushOption", ""),
    # The pieces are compressed already.
    ("core.compression", "0"),
    ("pack.compression", "0"),
    ("pack.window", "0"),
    ("pack.useBitmaps", "false"),
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_AUTHOR = b"gitmem <gitmem@invalid> 1000000000 +0000"
LOOK_SECONDS = 60
TRANSFER_SECONDS = 1800
_TRIES = 4
_REFS_AT_ONCE = 100
_POLL_SECONDS = 0.1
_MAX_ERROR_BYTES = 1_000_000
# How a line of git's progress report starts. Ours is drawn instead.
_PROGRESS = re.compile(
    r"^(?:remote: )?(?:[A-Z]\w+ing (?:objects|deltas):|Total \d|Delta comp)", re.M
)
# Fetch objects alone, and change nothing else in the clone.
_FETCH = (
    "fetch",
    "--quiet",
    "--progress",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-recurse-submodules",
    "--refmap=",
)
# Told of the filter beforehand, git writes nothing to the clone's settings.
_COMMITS_ONLY = (
    (f"remote.{REMOTE_ALIAS}.promisor", "true"),
    (f"remote.{REMOTE_ALIAS}.partialclonefilter", "tree:0"),
)


class Piece(NamedTuple):
    blob: str
    size: int


class Remote:
    """One remote of a clone. `may_prompt` lets git ask for credentials on the terminal."""

    def __init__(
        self, clone: Repository, name: str, progress: Progress, *, may_prompt: bool, pushes: bool
    ) -> None:
        self.name = name
        self._clone = clone
        self._progress = progress
        self._may_prompt = may_prompt
        known = clone.remote_urls()
        if name not in known:
            advice = "`git remote add` makes one"
            if known:
                advice = f"name one of: {', '.join(known)}"
            raise GitmemError(f"this repository has no remote {name!r}; {advice}")
        git = clone.git.with_replace_refs(False).reaching_remotes()
        self._git = git.with_settings([*_SETTINGS, *self._alias_settings(pushes)])
        if not may_prompt:
            self._git = self._git.with_variables(_NO_PROMPTS)

    def _alias_settings(self, pushes: bool) -> list[tuple[str, str]]:
        """Define a remote of our own, with only those settings of the user's that reach it."""
        carried: dict[str, str] = {}
        for entry in self._clone.git.fields("config", "-z", "--get-regexp", r"^remote\."):
            key, _, value = entry.partition("\n")
            name, _, setting = key.removeprefix("remote.").rpartition(".")
            if name == self.name and setting in _CARRIED_KEYS:
                carried.setdefault(setting, value)
        if pushes:  # look where the push will go
            carried["url"] = carried.get("pushurl", carried["url"])
        return [(f"remote.{REMOTE_ALIAS}.{setting}", value) for setting, value in carried.items()]

    def tip(self, ref: str, seconds: float = LOOK_SECONDS) -> str | None:
        """Return what a ref of the remote points to, or None if it has no such ref."""
        output = self._reach(seconds, "ls-remote", REMOTE_ALIAS, ref)
        for row in output.decode(errors="replace").split("\n"):
            oid, _, name = row.partition("\t")
            if name == ref:
                return oid
        return None

    def has_commit(self, commit: str) -> bool:
        """Tell whether a branch or tag of the remote reaches a commit.

        The remote itself is asked. Remote-tracking branches would not do: a CI checkout may have
        none, and they outlast a forced push, a deleted branch and a change of the remote's URL.
        """
        git_before = self._git
        try:
            with self.scratch_objects():
                self._git = self._git.with_settings(_COMMITS_ONLY)
                return self._fetch_until_reached(commit)
        finally:
            self._git = git_before

    def _fetch_until_reached(self, commit: str) -> bool:
        tips = self._all_tips()
        if self._is_reached(commit, tips.values()):
            return True
        # A branch may have moved on since this checkout. The default one is the likeliest.
        for prefixes in (("HEAD",), ("refs/heads/", "refs/tags/")):
            fetched = self._commits_among(tips.values())
            refs = [ref for ref in tips if ref.startswith(prefixes) and tips[ref] not in fetched]
            for start in range(0, len(refs), _REFS_AT_ONCE):
                batch = refs[start : start + _REFS_AT_ONCE]
                self._reach(TRANSFER_SECONDS, *_FETCH, "--filter=tree:0", REMOTE_ALIAS, *batch)
                if self._is_reached(commit, tips.values()):
                    return True
        return False

    def _all_tips(self) -> dict[str, str]:
        """Return what each ref of the remote points to, with tags peeled."""
        tips = {}
        for row in decode(self._reach(LOOK_SECONDS, "ls-remote", REMOTE_ALIAS)).split("\n")[:-1]:
            oid, ref = row.split("\t")
            tips[ref.removesuffix("^{}")] = oid
        return tips

    def _commits_among(self, oids: Iterable[str]) -> set[str]:
        """Return those of the ids that name a commit which is at hand."""
        listing = as_input(set(oids))
        output = self._local.run("cat-file", "--batch-check", "--buffer", stdin=listing)
        rows = map(str.split, output.decode().splitlines())
        return {oid for oid, kind, *_ in rows if kind == "commit"}

    def _is_reached(self, commit: str, tips: Collection[str]) -> bool:
        if commit in tips:
            return True
        if not self._commits_among([commit]):
            return False
        excluded = [f"^{tip}" for tip in self._commits_among(tips)]
        return not self._git.run("rev-list", "-1", "--stdin", stdin=as_input([commit, *excluded]))

    @contextlib.contextmanager
    def scratch_objects(self) -> Iterator[None]:
        """Write objects to a temporary folder. The methods that store or fetch need this."""
        with tempfile.TemporaryDirectory(prefix="gitmem-", ignore_cleanup_errors=True) as folder:
            objects = os.path.join(folder, "objects")
            for name in ("info", "pack"):
                os.makedirs(os.path.join(objects, name))
            with open(os.path.join(objects, "info", "alternates"), "wb") as file:
                file.write(encode(os.path.join(self._clone.common_dir, "objects")) + b"\n")
            self._git = self._git.with_variables({"GIT_OBJECT_DIRECTORY": objects})
            # Here no ref of the clone can be touched, and nothing is fetched unasked.
            location = {"GIT_DIR": os.path.join(folder, "local"), "GIT_OBJECT_DIRECTORY": objects}
            self._local = Git(folder, location).with_settings(_SETTINGS)
            format_ = f"--object-format={self._clone.object_format}"
            self._local.run("init", "--quiet", "--bare", "--template=", format_)
            yield

    def store(self, pieces: Sequence[memoryview]) -> str:
        """Write the commit that holds these pieces. The same pieces always give the same one."""
        stream: list[bytes | memoryview] = []
        parents = []
        files = []
        # Marks number the blobs first, then their commits, and last the commit that merges those.
        for blob_mark, piece in enumerate(pieces, 1):
            commit_mark = len(pieces) + blob_mark
            stream += [b"blob\nmark :%d\ndata %d\n" % (blob_mark, len(piece)), piece, b"\n"]
            stream += _commit_command(commit_mark, [b"M 100644 :%d piece\n" % blob_mark])
            parents.append(b"merge :%d\n" % commit_mark)
            files.append(b"M 100644 :%d %06d\n" % (blob_mark, blob_mark))
        merge_mark = 2 * len(pieces) + 1
        stream += _commit_command(merge_mark, parents + files)
        stream.append(b"get-mark :%d\n" % merge_mark)
        options = ["--quiet", "--force", "--depth=0"]
        return self._local.run("fast-import", *options, stdin=b"".join(stream)).decode().strip()

    def fetch(self, ref: str, tip: str, known: Sequence[str]) -> str | None:
        """Fetch what the ref holds, which was `tip` a moment ago. `known` commits are stored.

        Returns the commit that was fetched, or None if the ref has since been deleted.
        """
        options = [f"--negotiation-tip={commit}" for commit in known or [self.store([])]]
        for _ in range(_TRIES):
            if not self._has(tip):
                self._reach(TRANSFER_SECONDS, *_FETCH, *options, REMOTE_ALIAS, ref)
            if self._has(tip):
                return tip
            new_tip = self.tip(ref)
            if new_tip is None:
                return None
            tip = new_tip
        raise GitmemError(f"{ref} on {self.name} keeps changing; try again later")

    def _has(self, commit: str) -> bool:
        output = self._local.run("cat-file", "--batch-check", stdin=as_input([commit]))
        return b"missing" not in output

    def listing(self, commit: str) -> list[Piece]:
        """List a commit's pieces in order. What is no commit or tree has none."""
        try:
            rows = self._local.fields("ls-tree", "-z", "-l", commit)
        except GitFailed:
            return []
        pieces = []
        for row in rows:
            _mode, _kind, blob, size, *_ = row.split()
            if size.isdecimal():
                pieces.append(Piece(blob, int(size)))
        return pieces

    def read(self, listing: Sequence[Piece]) -> bytes:
        """Return the pieces' bytes, joined."""
        request = as_input(piece.blob for piece in listing)
        output = memoryview(self._local.run("cat-file", "--batch=", stdin=request))
        parts = []
        position = 0
        for piece in listing:
            # Each stands between two line ends.
            start = position + 1
            parts.append(output[start : start + piece.size])
            position = start + piece.size + 1
        return b"".join(parts)

    def replace(self, ref: str, expected: str | None, commit: str) -> bool:
        """Push a commit to the ref. Returns False if it was no longer what was `expected`."""
        options = ["--quiet", "--progress", "--no-verify", "--no-follow-tags", "--no-signed"]
        options += ["--no-thin", "--recurse-submodules=no"]
        options += [f"--force-with-lease={ref}:{expected or ''}"]
        try:
            self._reach(TRANSFER_SECONDS, "push", *options, REMOTE_ALIAS, f"{commit}:{ref}")
        except GitmemError:
            if self.tip(ref) == expected:
                raise
            return False
        return True

    def _reach(self, seconds: float, *arguments: str) -> bytes:
        """Run a command that talks to the remote, for at most so long."""
        deadline = time.monotonic() + seconds
        # Files, not pipes: an ssh that lingers would hold a pipe open.
        with (
            tempfile.TemporaryDirectory(prefix="gitmem-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as out,
            open(Path(folder, "errors"), "wb") as errors,
        ):
            process = self._git.start(
                *arguments,
                stdout=out.fileno(),
                stderr=errors.fileno(),
                detached=not self._may_prompt,
            )
            try:
                with self._progress.paused():  # or the status line would erase git's prompt
                    _wait_for_transfer(process, Path(errors.name), deadline)
                if process.wait(max(deadline - time.monotonic(), 0)):
                    cause = _read_cause(Path(errors.name))
                    raise GitmemError(self._describe_failure(arguments[0], cause))
            except subprocess.TimeoutExpired:
                cause = f"no end after {seconds:.0f} seconds"
                raise GitmemError(self._describe_failure(arguments[0], cause)) from None
            finally:
                self._end(process)
            out.seek(0)
            return out.read()

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is not None:
            return
        if os.name != "nt" and not self._may_prompt:
            # It was detached, so its ssh or other transport is in its process group.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()

    def _describe_failure(self, command: str, cause: str) -> str:
        if command == "push":
            verb = "push to"
            check = ["git", "push"]
        else:
            verb = "read"
            check = ["git", "fetch"]
        if self.name.startswith("-"):
            check.append("--")
        check.append(self.name)
        cause = cause.replace(REMOTE_ALIAS, self.name)
        return f"cannot {verb} {self.name}: {cause}; check that `{shlex.join(check)}` works"


def _commit_command(mark: int, lines: list[bytes]) -> list[bytes]:
    """Write a commit for `git fast-import`. It has no parents but those in `lines`."""
    start = b"reset refs/x\ncommit refs/x\nmark :%d\ncommitter %b\n" % (mark, _AUTHOR)
    return [start, b"data 12\ngitmem pack\n", *lines, b"\n"]


def _wait_for_transfer(process: subprocess.Popen[bytes], errors: Path, deadline: float) -> None:
    """Wait until git has ended or reports progress, after which it asks for no password."""
    while time.monotonic() < deadline and not _PROGRESS.search(_read_errors(errors)):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
            return


def _read_errors(errors: Path) -> str:
    with errors.open("rb") as file:
        return file.read(_MAX_ERROR_BYTES).decode(errors="replace")


def _read_cause(errors: Path) -> str:
    """Return the line of git's error output that tells most, without any password in a URL."""
    lines = re.split(r"[\r\n]", _read_errors(errors))
    line = _most_specific([" ".join(line.split()) for line in lines if not _PROGRESS.match(line)])
    line = line.removeprefix("fatal: ").removeprefix("error: ").removeprefix("! ").rstrip(".")
    return re.sub(r"://[^/@\s]*@", "://", line)[:300] or "git gave no cause"


def _most_specific(lines: list[str]) -> str:
    for start in ("remote: ", "! ", "ssh: ", "fatal: ", "error: "):
        for line in lines:
            if line.startswith(start):
                return line
    return next(filter(None, lines), "")
