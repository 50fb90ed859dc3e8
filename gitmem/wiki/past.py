"""Each commit's effect on each module, through the renames of its files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitmem.git.commits import BATCH, Commit, FileChange, list_commits, read_commits
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.wiki.layout import Module
from gitmem.workspace import Workspace

_BYTES_A_LINE = 36


class Touch(NamedTuple):
    commit: Commit
    # The module's files that it changed, and those of them that it added, by their present paths.
    files: list[str]
    added: list[str]
    # Roughly how many lines they gained and lost, each file on balance. A reformat is near zero.
    gained: float
    lost: float
    # Their blobs on each side.
    before: str
    after: str
    # How many files of the product it changed in all.
    breadth: int


def touches(
    workspace: Workspace, snapshot: Snapshot, module_of: Mapping[str, Module]
) -> dict[str, list[Touch]]:
    """By module key, newest first."""
    repository = snapshot.repository
    relevant = list(_followed(workspace, snapshot, module_of))
    oids = [commit.oid for commit, _ in relevant]
    with_blobs = {c.oid: c.files for c in read_commits(repository, oids, renames=False)}
    wanted = {
        blob
        for commit, own in relevant
        for paths in [{path for _, change in own for path in (change.path, change.old_path)}]
        for change in with_blobs.get(commit.oid, ())
        if change.path in paths
        for blob in (change.old_blob, change.new_blob)
    }
    lines = _lengths(repository, wanted)
    found: dict[str, list[Touch]] = defaultdict(list)
    for commit, own in relevant:
        old = {change.path: change.old_blob for change in with_blobs.get(commit.oid, ())}
        new = {change.path: change.new_blob for change in with_blobs.get(commit.oid, ())}
        by_module: dict[str, list[tuple[str, FileChange]]] = defaultdict(list)
        for today, change in own:
            by_module[module_of[today].key].append((today, change))
        for key, changes in by_module.items():
            sides = [(old.get(c.old_path, ""), new.get(c.path, "")) for _, c in changes]
            known = [(a, b) for a, b in sides if a in lines and b in lines]
            growth = [lines[b] - lines[a] for a, b in known]
            found[key].append(
                Touch(
                    commit,
                    files=[today for today, _ in changes],
                    added=[today for today, change in changes if change.status == "A"],
                    gained=sum(each for each in growth if each > 0),
                    lost=-sum(each for each in growth if each < 0),
                    before=" ".join(a for a, _ in sides),
                    after=" ".join(b for _, b in sides),
                    breadth=len(own),
                )
            )
    return found


def _followed(
    workspace: Workspace, snapshot: Snapshot, module_of: Mapping[str, Module]
) -> Iterator[tuple[Commit, list[tuple[str, FileChange]]]]:
    """The commits that changed today's files, each change with its file's present path."""
    today = {path: path for path in module_of}
    for commit in _commits(workspace, snapshot):
        own = [(today[change.path], change) for change in commit.files if change.path in today]
        for path, change in own:
            if change.status == "R":
                today[change.old_path] = path
        if own:
            yield commit, own


def _commits(workspace: Workspace, snapshot: Snapshot) -> Iterator[Commit]:
    repository = snapshot.repository
    oids = list_commits(repository, "--date-order", "--no-merges", snapshot.commit)
    shallow = repository.shallow_commits()
    for start in range(0, len(oids), BATCH):
        batch = [oid for oid in oids[start : start + BATCH] if oid not in shallow]
        known = workspace.facts.commits(batch)
        unknown = [oid for oid in batch if oid not in known]
        known.update((c.oid, c) for c in read_commits(repository, unknown, blobs=False))
        yield from (known[oid] for oid in batch if oid in known)


def _lengths(repository: Repository, blobs: set[str]) -> dict[str, float]:
    """In lines, as far as a blob's size tells: to compare their texts would take far longer."""
    request = "".join(f"{blob}\n" for blob in blobs if blob).encode()
    options = ["--buffer", "--batch-check=%(objectname) %(objectsize)"]
    output = repository.git.run("cat-file", *options, stdin=request, accept=(0, 128))
    rows = (line.partition(" ") for line in output.decode().splitlines())
    return {"": 0.0} | {oid: int(size) / _BYTES_A_LINE for oid, _, size in rows if size.isdigit()}
