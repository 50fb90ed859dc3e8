"""Read a file's earlier versions, as far as gitmem may show them."""

from collections.abc import Collection

from gitmem.git.objects import size_limit
from gitmem.git.process import encode
from gitmem.git.snapshot import MEMORY_PATHS, Snapshot
from gitmem.index.skips import NOT_IN_CLONE, Skipped, indexable_text, skipped_by_path


def withheld_paths(snapshot: Snapshot, paths: Collection[str]) -> dict[str, str]:
    """For each of these paths of which no version may be shown, past or present, say why."""
    ignored = []
    # What was committed by mistake and then ignored is no safer for being history.
    if gone := sorted(path for path in paths if path not in snapshot.files):
        listing = b"".join(b"./" + encode(path) + b"\0" for path in gone)
        ignored = snapshot.repository.git.fields(
            "check-ignore", "--no-index", "-z", "--stdin", stdin=listing, accept=(0, 1, 128)
        )
    return (
        {path.removeprefix("./"): "ignored by git" for path in ignored}
        | skipped_by_path(snapshot, paths)
        | {path: "a memory" for path in paths if path.startswith(MEMORY_PATHS)}
    )


def read_version(snapshot: Snapshot, name: str, path: str) -> bytes:
    """Read a blob that stood at `path`, not yet redacted. Raises `Skipped`."""
    objects = snapshot.repository.objects
    header = objects.describe(name)
    if header and header.size > size_limit(path):
        raise Skipped("oversized")
    blob = objects.read(name)
    if blob is None or blob.kind != "blob":
        raise Skipped(NOT_IN_CLONE)
    return indexable_text(snapshot, path, blob.data, lenient=False)
