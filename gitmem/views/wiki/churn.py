"""Each commit's effect on each module, through the renames of its files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gitmem.git.commits import BATCH, Commit, FileChange, list_commits, read_commits
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.history.overlap import Effect
from gitmem.history.renames import through_renames
from gitmem.views.wiki.layout import Module
from gitmem.workspace import Workspace

_BYTES_PER_LINE = 36
_MOST = 0.7

# Changes to files, each after the path that its file has now.
_Changes = list[tuple[str, FileChange]]


class BlobPair(NamedTuple):
    """A file before and after a commit. A side on which it did not exist is an empty string."""

    old: str
    new: str


class Touch(NamedTuple):
    """What one commit did to one module."""

    commit: Commit
    # The module's files that it changed, and those of them that it added, by their present paths.
    files: list[str]
    added: list[str]
    # The one that changed most.
    main_file: str
    # Roughly how many lines they gained and lost, each file on balance. A reformat is near zero.
    gained: float
    lost: float
    blobs: list[BlobPair]
    # How many files of the product it changed in all.
    breadth: int

    @property
    def lines(self) -> float:
        return self.gained + self.lost


def touches(
    workspace: Workspace, snapshot: Snapshot, module_of: Mapping[str, Module]
) -> dict[str, list[Touch]]:
    """Return the touches of each module by its key, newest first."""
    repository = snapshot.repository
    history = list(through_renames(_all_commits(workspace, snapshot), module_of))
    blobs = _read_blob_ids(repository, history)
    lengths = _estimate_lengths(repository, blobs.values())

    by_module: dict[str, list[Touch]] = defaultdict(list)
    for commit, changes in history:
        breadth = len({change for _, change in changes})
        changes_by_module: dict[str, _Changes] = defaultdict(list)
        for path, change in changes:
            changes_by_module[module_of[path].key].append((path, change))
        for key, module_changes in changes_by_module.items():
            by_module[key].append(_make_touch(commit, module_changes, breadth, blobs, lengths))
    return by_module


def _make_touch(
    commit: Commit,
    changes: _Changes,
    breadth: int,
    blobs: Mapping[tuple[str, FileChange], BlobPair],
    lengths: Mapping[str, float],
) -> Touch:
    # A file that was split later has several present paths. It counts once, under the first.
    present_path = {change: path for path, change in reversed(changes)}
    pairs = {path: blobs[commit.oid, change] for change, path in present_path.items()}
    growth = dict.fromkeys(pairs, 0.0)
    for path, (old, new) in pairs.items():
        if old in lengths and new in lengths:
            growth[path] = lengths[new] - lengths[old]
    return Touch(
        commit,
        files=[path for path, _ in changes],
        added=[path for path, change in changes if change.status == "A"],
        main_file=max(growth, key=lambda path: abs(growth[path])),
        gained=sum(lines for lines in growth.values() if lines > 0),
        lost=-sum(lines for lines in growth.values() if lines < 0),
        blobs=list(pairs.values()),
        breadth=breadth,
    )


def count_real_lines(repository: Repository, touch: Touch) -> Touch:
    """Count the lines that really differ, since a rewrite may leave a file as long as it was."""
    gained = 0
    lost = 0
    for pair in touch.blobs:
        old = _read_lines(repository, pair.old)
        new = _read_lines(repository, pair.new)
        if old is None or new is None:
            return touch
        gained += len(new - old)
        lost += len(old - new)
    return touch._replace(gained=max(gained, touch.gained), lost=max(lost, touch.lost))


def still_stands(snapshot: Snapshot, revert: Touch) -> bool:
    """Tell whether a revert changed code, and what it took out has not mostly come back since."""

    def text(blobs: Iterable[str]) -> str:
        objects = snapshot.repository.objects
        return "\n".join((objects.text(blob) or b"").decode() for blob in blobs if blob)

    after = text(pair.new for pair in revert.blobs)
    effect = Effect.of(text(pair.old for pair in revert.blobs), after, is_code=True)
    today = text(snapshot.files[path].blob for path in dict.fromkeys(revert.files))
    come_back = effect.lost & Effect.of(after, today, is_code=True).gained
    return effect.size > 0 and len(come_back) <= _MOST * len(effect.lost)


def _read_lines(repository: Repository, blob: str) -> set[bytes] | None:
    text = repository.objects.text(blob) if blob else b""
    if text is None:
        return None
    return {line.strip() for line in text.split(b"\n")}


def _all_commits(workspace: Workspace, snapshot: Snapshot) -> Iterator[Commit]:
    """Yield all but merges and a shallow clone's cut, newest first, from the index if it can."""
    repository = snapshot.repository
    oids = list_commits(repository, "--date-order", "--no-merges", snapshot.commit)
    shallow = repository.shallow_commits()
    for start in range(0, len(oids), BATCH):
        batch = [oid for oid in oids[start : start + BATCH] if oid not in shallow]
        commits = workspace.facts.commits(batch)
        unindexed = [oid for oid in batch if oid not in commits]
        for commit in read_commits(repository, unindexed, blobs=False):
            commits[commit.oid] = commit
        yield from (commits[oid] for oid in batch if oid in commits)


def _read_blob_ids(
    repository: Repository, history: list[tuple[Commit, _Changes]]
) -> dict[tuple[str, FileChange], BlobPair]:
    """Ask git for the blobs of each change, by commit id and change. The index keeps none."""
    oids = [commit.oid for commit, _ in history]
    files = {commit.oid: commit.files for commit in read_commits(repository, oids, renames=False)}
    blobs = {}
    for commit, changes in history:
        old = {file.path: file.old_blob for file in files.get(commit.oid, ())}
        new = {file.path: file.new_blob for file in files.get(commit.oid, ())}
        for _, change in changes:
            pair = BlobPair(old.get(change.old_path, ""), new.get(change.path, ""))
            blobs[commit.oid, change] = pair
    return blobs


def _estimate_lengths(repository: Repository, pairs: Iterable[BlobPair]) -> dict[str, float]:
    """Guess each blob's lines from its size, since to read them all would take far longer."""
    lengths = {"": 0.0}
    for oid, size in repository.objects.sizes({oid for pair in pairs for oid in pair}).items():
        lengths[oid] = size / _BYTES_PER_LINE
    return lengths
