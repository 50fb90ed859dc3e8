"""Find a repository, and resolve names in it."""

import contextlib
import copy
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gitmem.errors import GitmemError, NotARepository
from gitmem.git.objects import Objects
from gitmem.git.process import Git, GitFailed, as_input, decode, encode
from gitmem.git.replacements import Replacements, read_replacements
from gitmem.git.spelling import respell_path, spellings
from gitmem.git.tree_diffs import TreeDiffs

NO_COMMITS = "this branch has no commits yet; make the first commit and try again"
FETCH_HISTORY = "run `git fetch --unshallow`, or in CI check out with a fetch depth of 0"

# Where Entire keeps checkpoints: on a ref each, or before its version 0.10, all on one branch.
ENTIRE_REFS = "refs/entire/checkpoints"
ENTIRE_BRANCHES = tuple(
    f"refs/{place}/entire/checkpoints/v1"
    for place in ("heads", "remotes/origin", "remotes/upstream")
)
_TAGS = "refs/tags/"


class Tag(NamedTuple):
    name: str
    commit: str
    # When that commit was made: tags are sometimes added years later.
    time: int


class _Layout(NamedTuple):
    git_dir: str
    common_dir: str
    object_format: str
    # None for a bare repository.
    root: str | None
    # The folder that git was started in, from the root.
    prefix: str


class Repository:
    """One worktree of a repository, or a bare one."""

    def __init__(self, directory: str | None = None) -> None:
        try:
            start = os.path.abspath(directory or ".")
        except FileNotFoundError:
            raise GitmemError("the current folder no longer exists") from None
        if not os.path.isdir(start):
            raise GitmemError(f"cannot change to {directory}: no such folder")
        # `git --git-dir=x mem` names its repository this way; a folder given to us overrides it.
        inherited = {}
        if not directory:
            inherited = _location_from_environment()
        layout = _discover(Git(start, inherited), start)
        self.git_dir = layout.git_dir
        self.common_dir = layout.common_dir
        self.object_format = layout.object_format
        self.has_worktree = layout.root is not None
        self.root = layout.root or layout.git_dir
        # Where the user stands, for the paths that they type.
        self.prefix = layout.prefix
        # Every commit that a revision has led to. The cache notes them, in case git drops one.
        self.commits_found: set[str] = set()
        # The variables that lead git, or another gitmem, to this very worktree.
        self.location = {"GIT_DIR": self.git_dir}
        if self.has_worktree:
            self.location["GIT_WORK_TREE"] = self.root
        # The texts that an editor has open, by path. In a live snapshot they hide their files.
        self.buffers: Mapping[str, bytes] = {}
        # See `as_published`.
        self.is_published = False
        # The outputs that are remembered. Only a reopened repository has them.
        self._listings: dict[tuple[str, ...], str] | None = None
        self.use_git(Git(self.root, self.location))

    def use_git(self, git: Git) -> None:
        """Ask this git from now on, and have it follow the replacements that hold at present."""
        self._replacements = read_replacements(self.git_dir, self.common_dir)
        self.git = git.with_replace_refs(bool(self._replacements.replaced))
        self.objects = Objects(self.git, self._replacements)
        self.tree_diffs = TreeDiffs(self.git)

    def reopened(self) -> "Repository":
        """Return a copy for one request, with pipes of its own, so that several can run at once."""
        reopened = copy.copy(self)
        reopened.use_git(self.git)  # it looks at the settings afresh
        reopened._listings = {}
        reopened.commits_found = set()
        return reopened

    def as_published(self) -> "Repository":
        """Return a copy whose requests read no memory that other clones lack, and no discussion."""
        published = copy.copy(self)
        published.is_published = True
        return published

    def close(self) -> None:
        self.objects.close()
        self.tree_diffs.close()

    def from_root(self, typed: str) -> str:
        """Turn a path that the user typed, absolute or from their folder, into git's form."""
        path = self._relative_to_root(typed)
        if len(spellings(path)) == 1:
            return path
        if self.has_worktree:
            listing = self._listing("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        else:
            listing = self._listing("ls-tree", "-z", "-r", "--name-only", "HEAD", accept=(0, 128))
        return respell_path(path, listing.split("\0"))

    def _relative_to_root(self, typed: str) -> str:
        if not os.path.isabs(typed):
            return posixpath.normpath(self.prefix + typed.replace(os.sep, "/"))
        # The last part may be a tracked link; the root itself may lie behind one.
        if os.path.isdir(typed):
            folder, name = typed, ""
        else:
            folder, name = os.path.split(typed)
        whole = respell_path(os.path.join(os.path.realpath(folder), name), [self.root])
        try:
            return os.path.relpath(whole, self.root).replace(os.sep, "/")
        except ValueError:  # it is on another drive
            return f"../{whole.replace(os.sep, '/')}"

    def head(self) -> str:
        if commit := self.find_commit("HEAD"):
            return commit
        raise GitmemError(NO_COMMITS)

    def commit(self, revision: str) -> str:
        if commit := self.find_commit(revision):
            return commit
        if self.shallow_commits():
            raise too_shallow(f"the revision {revision!r}")
        raise GitmemError(f"unknown revision {revision!r}; name a commit, branch or tag")

    def find_commit(self, revision: str) -> str | None:
        if "\0" in revision or revision.startswith(("^", "-")):
            return None
        name = revision
        if not revision.startswith(":/"):  # there a suffix would become part of the text
            name += "^{commit}"
        output = self.git.run("rev-parse", "--verify", "--quiet", name, accept=(0, 1, 128))
        commit = output.decode().strip()
        if not commit:
            return None
        self.commits_found.add(self._replacements.replaced.get(commit, commit))
        return commit

    def empty_tree(self) -> str:
        """Return the id of the empty tree, which stands in for the commit before the first."""
        return self.git.run("hash-object", "-t", "tree", "--stdin").decode().strip()

    def attribute(self, name: str, paths: Iterable[str]) -> dict[str, str]:
        """Return an attribute's value for each path, as `git check-attr` words it."""
        listing = b"".join(encode(path) + b"\0" for path in paths)
        fields = self.git.fields("check-attr", "-z", "--stdin", name, stdin=listing)
        return dict(zip(fields[::3], fields[2::3], strict=True))

    def has_marker(self, name: str) -> bool:
        """Tell whether git has left this file, or a ref such as CHERRY_PICK_HEAD, in its folder."""
        if os.path.exists(os.path.join(self.git_dir, name)):
            return True
        may_be_ref = name.endswith("_HEAD") and name != "MERGE_HEAD"
        return may_be_ref and self.has_marker("reftable") and bool(self.find_commit(name))

    def incoming(self) -> str | None:
        """Return the commit that a stopped merge, rebase or cherry-pick is bringing in."""
        names = ["MERGE_HEAD", "CHERRY_PICK_HEAD"]
        # REBASE_HEAD can outlive its rebase.
        if self.has_marker("rebase-merge") or self.has_marker("rebase-apply"):
            names.append("REBASE_HEAD")
        for name in names:
            if self.has_marker(name):
                return self.find_commit(name)
        return None

    @property
    def is_sparse(self) -> bool:
        return os.path.exists(os.path.join(self.git_dir, "info", "sparse-checkout"))

    def partial_packs(self) -> list[str]:
        """Describe the objects of a partial clone, in a way that each fetch changes.

        It is empty for any other clone.
        """
        objects = os.path.join(self.common_dir, "objects")
        try:
            names = os.listdir(os.path.join(objects, "pack"))
        except FileNotFoundError:
            return []
        if not any(name.endswith(".promisor") for name in names):
            return []
        # A small fetch without a filter leaves loose objects, and no pack.
        for folder in os.scandir(objects):
            if len(folder.name) == 2:
                with contextlib.suppress(FileNotFoundError):  # `git gc` removes them
                    names.append(f"{folder.name} {folder.stat().st_mtime_ns}")
        return sorted(names)

    def shallow_commits(self) -> frozenset[str]:
        """Return the commits whose parents a shallow clone lacks."""
        try:
            with open(os.path.join(self.common_dir, "shallow"), encoding="ascii") as file:
                return frozenset(file.read().split())
        except FileNotFoundError:
            return frozenset()

    def replacements(self) -> Replacements:
        """Return the grafts and replace refs. A reopened repository keeps its first look."""
        if self._listings is None:
            return read_replacements(self.git_dir, self.common_dir)
        return self._replacements

    def is_boundary(self, commit: str) -> bool:
        """Tell whether git shows this commit with no parents, though it has some."""
        if commit in self.shallow_commits():
            return True
        is_grafted = bool(self.objects.hidden_parents(commit))
        return is_grafted and not self.objects.commit(commit).parents

    def is_history_replaced(self) -> bool:
        """Tell whether `git log` may differ from what the commits record.

        git-filter-repo leaves a replace ref for each commit that it deleted. Those change nothing.
        """
        replacements = self.replacements()
        if replacements.grafted:
            return True
        if not replacements.replaced:
            return False
        listing = as_input(replacements.replaced)
        arguments = ["cat-file", "--buffer", "--batch-check=%(objecttype)"]
        try:
            kinds = self.git.with_replace_refs(False).run(*arguments, stdin=listing).split()
        except GitFailed:  # it stopped at an object that a partial clone lacks
            return True
        return b"commit" in kinds or b"tree" in kinds

    def _listing(self, *arguments: str, accept: tuple[int, ...] = (0,)) -> str:
        """Run a command. A reopened repository serves one request, so it need ask only once."""
        if self._listings is None:
            return decode(self.git.run(*arguments, accept=accept))
        if arguments not in self._listings:
            self._listings[arguments] = decode(self.git.run(*arguments, accept=accept))
        return self._listings[arguments]

    def remote_urls(self) -> dict[str, str]:
        """Map each remote's name to its URL."""
        return dict(self._url_settings("remote", "url"))

    def url_rewrites(self) -> dict[str, str]:
        """Map each start of a URL that `url.*.insteadOf` replaces to its replacement."""
        return {start: base for base, start in self._url_settings("url", "insteadof")}

    def rewritten_url(self, url: str) -> str:
        """Return the URL that git would fetch from. The longest start that matches is replaced."""
        rewrites = self.url_rewrites()
        start = max(filter(url.startswith, rewrites), key=len, default=None)
        if start is None:
            return url
        return rewrites[start] + url.removeprefix(start)

    def _url_settings(self, section: str, variable: str) -> list[tuple[str, str]]:
        """List the NAME and value of each `section.NAME.variable`. One run of git serves both."""
        pattern = r"^(remote\..*\.url|url\..*\.insteadof)$"
        entries = self._listing("config", "-z", "--get-regexp", pattern, accept=(0, 1))
        settings = []
        for entry in entries.split("\0")[:-1]:
            key, _, value = entry.partition("\n")
            if key.startswith(f"{section}."):
                name = key.removeprefix(f"{section}.").removesuffix(f".{variable}")
                settings.append((name, value))
        return settings

    def tags(self) -> list[Tag]:
        """List the tags that name a commit."""
        return [
            Tag(ref.removeprefix(_TAGS), commit, time)
            for ref, commit, time in self._tags_and_notes()
            if ref.startswith(_TAGS)
        ]

    def note_refs(self) -> dict[str, str]:
        """Map the refs that hold notes on commits, git's or Entire's, to their tips.

        What is published has none, since they may never have left this clone.
        """
        if self.is_published:
            return {}
        listed = self._tags_and_notes()
        return {ref: commit for ref, commit, _ in listed if not ref.startswith(_TAGS)}

    def _tags_and_notes(self) -> Iterator[tuple[str, str, int]]:
        """Yield each such ref that names a commit, with its time. One run of git serves both."""
        # Of each pair, an annotated tag has only the starred one, a plain tag only the other.
        columns = "%(refname) %(objectname) %(*objectname) "
        columns += "%(committerdate:unix)%(*committerdate:unix)"
        refs = [_TAGS, "refs/notes", ENTIRE_REFS, *ENTIRE_BRANCHES]
        for line in self._listing("for-each-ref", f"--format={columns}", *refs).split("\n")[:-1]:
            ref, oid, peeled_oid, time = line.split(" ")
            if time:
                yield ref, peeled_oid or oid, int(time)


def too_shallow(what: str) -> GitmemError:
    return GitmemError(f"this clone is shallow and lacks {what}; {FETCH_HISTORY}")


def _location_from_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if name in os.environ}


def _discover(git: Git, start: str) -> _Layout:
    """Ask git, which runs in the folder `start`, where its repository is."""
    options = ["--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format"]
    try:
        # A bare repository fails at the last two, after it has answered the others.
        output = git.run("rev-parse", *options, "--show-toplevel", "--show-prefix")
    except GitFailed as error:
        if error.reason.startswith("not a git repository"):
            raise NotARepository(
                f"not a git repository: {start}; run gitmem inside one, or pass -C DIR"
            ) from None
        if "must be run in a work tree" not in error.reason:
            raise GitmemError(f"git cannot open {start}: {error.reason}") from None
        output = error.stdout
    if output.startswith(b"--"):  # it echoed an option that it does not know
        raise GitmemError("this git is too old; install git 2.31 or later")

    git_dir, common_dir, object_format, *worktree = os.fsdecode(output).split("\n")[:-1]
    # Git for Windows writes forward slashes.
    git_dir = os.path.normpath(git_dir)
    common_dir = os.path.normpath(common_dir)
    if worktree:
        root, prefix, *_ = worktree
        prefix = decode(os.fsencode(prefix))
        return _Layout(git_dir, common_dir, object_format, os.path.normpath(root), prefix)
    if os.path.basename(git_dir) == ".git" and start.startswith(git_dir):
        # Asked from inside .git: answer for the work tree that it belongs to.
        parent = os.path.dirname(git_dir)
        return _discover(Git(parent, {}), parent)
    return _Layout(git_dir, common_dir, object_format, None, "")
