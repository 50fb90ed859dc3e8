"""Read commits, with the files that each changed."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from callgraph.text import decode_leniently
from gitmem.git.process import Git, GitFailed, as_input, decode, literal
from gitmem.git.repository import Repository

BATCH = 2000
_FORMAT = "%x00".join(["%H", "%P", "%an", "%ae", "%aI", "%ct", "%B"])
_FIELD_COUNT = 7
# A change starts with its modes or with its status; a commit, with its id in lower case.
_CHANGE_STARTS = frozenset(start.encode() for start in ":ACDMRTUX")
_DIFF = ("diff-tree", "-r", "-z", "--root", "--no-abbrev")
# Each way of finding renames needs fewer objects than the one before: blobs, trees, neither.
_SIMILAR_RENAMES = ("-M", "-l1000")
_EXACT_RENAMES = ("-M100%",)
_NO_RENAMES = ("--no-renames",)
# No editor wraps a line that is shorter than this.
_MIN_WRAPPED_SUBJECT = 40
_MAX_WRAPPED_SUBJECT = 300
_UNFINISHED = r"(?:,|\b(?:an?|the|to|of|in|on|for|with|from|by|and|or|that|when|if|is|as))$"
# A blank line, a list item, a trailer, or a line such as "fixes #12".
_OPENS_BODY = r"[ \t]*+(?:\r?\n|[-*+] |[\w-]+: |\w+:? #\d|https?://)"


class FileChange(NamedTuple):
    """What a commit did to one file. `old_path` is the same as `path` unless it was renamed."""

    status: str  # A, M, D, R or T, as git prints it
    path: str
    old_path: str
    # Empty where the file is absent, or is not a regular file.
    old_blob: str
    new_blob: str


class Commit(NamedTuple):
    oid: str
    parents: list[str]
    author: str
    email: str
    date: str  # when it was written, as ISO 8601
    time: int  # when it was committed, in seconds
    message: str
    # Empty for a merge, and where the clone lacks what it takes to tell.
    files: list[FileChange]
    # The name of a tree whose absence left `files` empty.
    lacks: str = ""

    @property
    def subject(self) -> str:
        return split_message(self.message)[0]

    @property
    def body(self) -> str:
        return split_message(self.message)[1]


def split_message(message: str) -> tuple[str, str]:
    """Return a message's subject and body. A first sentence that was wrapped is all subject."""
    subject, _, body = message.strip().partition("\n")
    subject = subject.strip()
    while len(subject) < _MAX_WRAPPED_SUBJECT and _is_wrapped(subject, body):
        line, _, body = body.partition("\n")
        end_of_sentence, stop, rest = line.strip().partition(". ")
        subject += f" {end_of_sentence}{stop}".rstrip()
        if rest:
            body = f"{rest}\n{body}"
    return subject, body.strip()


def _is_wrapped(subject: str, body: str) -> bool:
    if not body or body[0] in "\r\n" or len(subject) < _MIN_WRAPPED_SUBJECT:
        return False
    if re.search(r"(?:[.!?]|#\d+\))$", subject) or re.match(_OPENS_BODY, body):
        return False
    if body.lstrip(" (`'\"")[:1].islower() or re.search(_UNFINISHED, subject):
        return True
    # One word with a full stop is the end of a sentence, and not the whole of one.
    return re.match(r"\S+\.(?:\s|$)", body) is not None


class Message(NamedTuple):
    """A commit's message, with the addresses of those who wrote and committed it."""

    oid: str
    time: int
    author: str
    committer: str
    text: str


class RawChange(NamedTuple):
    """One row of a raw diff. An absent side's mode and id are zeros."""

    path: str
    status: str
    old_blob: str
    new_blob: str
    new_mode: str

    @property
    def is_regular_file(self) -> bool:
        return self.new_mode.startswith("100")


def list_commits(repository: Repository, *arguments: str, paths: Sequence[str] = ()) -> list[str]:
    """Run `git rev-list`, and return the words of its output."""
    output = repository.git.run("rev-list", *arguments, "--", *map(literal, paths))
    return output.decode().split()


def newest_first(repository: Repository, oids: Iterable[str]) -> list[str]:
    """Sort commits by date. Those of the same second keep their order."""
    output = repository.git.run("rev-list", "--no-walk", "--stdin", stdin=as_input(oids))
    return output.decode().split()


def read_messages(repository: Repository, oids: Collection[str]) -> list[Message]:
    """Read only the messages of commits, which costs far less than their files."""
    if not oids:
        return []
    options = ["--no-walk=unsorted", "--stdin", "-z", "--encoding=UTF-8", "--no-show-signature"]
    layout = "--format=%H%n%ct%n%ae%n%ce%n%B"
    output = repository.git.run("log", *options, layout, stdin=as_input(oids))
    messages = []
    for record in output.split(b"\0")[:-1]:
        oid, time, author, committer, text = decode_leniently(record).split("\n", 4)
        messages.append(Message(oid, int(time or 0), author, committer, text))
    return messages


def read_commits(
    repository: Repository,
    oids: Sequence[str],
    *,
    renames: bool = True,
    mailmap: bool = False,
    blobs: bool = True,
) -> Iterator[Commit]:
    """Read commits in the order given, each as fully as the clone's objects allow.

    Without `blobs` the changes name none, and cost far less to read and to hold.
    """
    layout = _FORMAT
    if mailmap:
        layout = _FORMAT.replace("%an", "%aN")
    ways = _ways_to_diff(renames)
    if not blobs:
        ways = [(*way, "--name-status") for way in ways]
    done = 0
    while done < len(oids):
        batch = _read_batch(repository, oids[done : done + BATCH], layout, ways)
        done += max(len(batch), 1)
        for commit in batch:
            # Where history is cut short, git shows its oldest commit as adding every file.
            if not commit.parents and repository.is_boundary(commit.oid):
                yield commit._replace(files=[])
            else:
                yield commit


def _ways_to_diff(renames: bool) -> list[tuple[str, ...]]:
    if renames:
        return [_SIMILAR_RENAMES, _EXACT_RENAMES, _NO_RENAMES]
    return [_NO_RENAMES]


def _read_batch(
    repository: Repository, oids: Sequence[str], layout: str, ways: list[tuple[str, ...]]
) -> list[Commit]:
    """Read up to the first commit that needs a missing object. If that is the first, ask less."""
    best_way, *cheaper_ways = ways
    if commits := _read(repository, oids, layout, best_way):
        return commits
    for way in cheaper_ways:
        if commits := _read(repository, oids[:1], layout, way):
            return commits
    return _read_without_files(repository, oids[0], layout)


def read_whole_commits(repository: Repository, oids: Sequence[str]) -> Iterator[Commit]:
    """Yield only the commits that read as in a clone that lacks nothing. They name no blobs."""
    shallow = repository.shallow_commits()
    oids = [oid for oid in oids if oid not in shallow]
    done = 0
    batch_size = BATCH
    while done < len(oids):
        asked = oids[done : done + batch_size]
        batch = _read(repository, asked, _FORMAT, (*_SIMILAR_RENAMES, "--name-status"))
        done += min(len(batch) + 1, len(asked))  # past the one that git stopped at
        batch_size = min(BATCH, 2 * len(batch) + 50)
        yield from batch


def _read(
    repository: Repository, oids: Sequence[str], layout: str, options: Sequence[str]
) -> list[Commit]:
    """Read commits until git stops at a missing object."""
    arguments = [*_DIFF, *options, "--stdin", "--always", "--encoding=UTF-8", f"--format={layout}"]
    try:
        output = repository.git.run(*arguments, stdin=as_input(oids))
    except GitFailed as error:
        output = error.stdout
    return list(_parse_commits(output))


def _read_without_files(repository: Repository, oid: str, layout: str) -> list[Commit]:
    """Read a commit whose trees are missing. The list is empty if the commit is, too."""
    arguments = ["log", "-1", "-z", "--encoding=UTF-8", f"--format={layout}", oid, "--"]
    commits = _parse_commits(repository.git.run(*arguments, accept=(0, 128)))
    return [commit._replace(lacks=_missing_tree(repository, commit)) for commit in commits]


def _missing_tree(repository: Repository, commit: Commit) -> str:
    for oid in (commit.oid, *commit.parents):
        tree = f"{oid}^{{tree}}"
        if not repository.objects.describe(tree):
            return tree
    return ""


def _parse_commits(output: bytes) -> Iterator[Commit]:
    fields = output.split(b"\0")
    parser = _ChangeParser()
    position = 0
    while position + _FIELD_COUNT < len(fields):
        header = decode_leniently(b"\0".join(fields[position : position + _FIELD_COUNT]))
        oid, parents, author, email, date, time, message = header.split("\0")
        files, position = parser.parse(fields, position + _FIELD_COUNT)
        yield Commit(
            oid.strip(), parents.split(), author, email, date, int(time or 0), message, files
        )


class _ChangeParser(dict[tuple[bytes, ...], FileChange]):
    """Parses a diff's rows. Most without blobs recur, as `M` and a path, and are made only once."""

    def parse(self, fields: list[bytes], position: int) -> tuple[list[FileChange], int]:
        """Return the changes that start at a position, and the position after them."""
        changes = []
        while (head := fields[position].lstrip(b"\n"))[:1] in _CHANGE_STARTS:
            position += 1
            old_path = fields[position]
            if head[-1:].isdigit():  # only a rename or a copy ends in a score, and has two paths
                position += 1
            changes.append(self[head, fields[position], old_path])
            position += 1
        return changes, position

    def __missing__(self, key: tuple[bytes, ...]) -> FileChange:
        head, path, old_path = map(decode, key)
        *modes_and_ids, status = head.removeprefix(":").split()
        old_blob = new_blob = ""
        if modes_and_ids:
            old_mode, new_mode, old_id, new_id = modes_and_ids
            if old_mode.startswith("100"):
                old_blob = old_id
            if new_mode.startswith("100"):
                new_blob = new_id
        change = self[key] = FileChange(status[0], path, old_path, old_blob, new_blob)
        return change


def changed_files(
    repository: Repository, old: str, new: str, *, paths: Sequence[str] = (), renames: bool = False
) -> list[FileChange] | None:
    """List what differs between two commits. Returns None where the clone lacks their trees."""
    for options in _ways_to_diff(renames):
        try:
            output = repository.git.run(*_DIFF, *options, old, new, "--", *map(literal, paths))
        except GitFailed:
            continue
        changes, _ = _ChangeParser().parse(output.split(b"\0"), 0)
        return changes
    return None


def changed_by(repository: Repository, commit: str, parent: str) -> list[FileChange] | None:
    """Answer as `changed_files` does for a commit's id and its parent's, without starting git."""
    output = repository.tree_diffs.between(parent, commit)
    if output is None:
        return None
    changes, _ = _ChangeParser().parse(output.split(b"\0"), 0)
    return changes


def raw_diff(git: Git, command: str, *arguments: str) -> Iterator[RawChange]:
    """Run `diff-index` or `diff-tree` without rename detection, and yield its rows."""
    fields = git.fields(command, "-z", "--no-renames", "--no-abbrev", *arguments)
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        _, new_mode, old_blob, new_blob, status = description.split()
        yield RawChange(path, status, old_blob, new_blob, new_mode)


def reachable_objects(repository: Repository) -> set[str]:
    """Return every commit that a ref or worktree leads to, and the files at their tips."""
    commits = list_commits(repository, "--all")
    options = ["--objects", "--no-object-names", "--no-walk", "--missing=allow-any"]
    at_tips = list_commits(repository, "--all", *options)
    return {*commits, *at_tips}
