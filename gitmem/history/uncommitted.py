"""Follow today's lines through the edits that are not committed yet, as through one more commit."""

from collections.abc import Callable, Iterable

from callgraph.text import source_text, split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import has_tokens
from gitmem.history.changes import UNCOMMITTED
from gitmem.history.lineage import Tracer
from gitmem.history.lines.touches import Comparison, Earlier, FileVersion
from gitmem.history.lines.trail import Touch, Trail
from gitmem.history.lines.walk import earlier_place


def trails_today(
    snapshot: Snapshot,
    tracer: Tracer,
    path: str,
    source: bytes,
    numbers: Iterable[int],
) -> dict[int, Trail]:
    """Return the trails of some lines of a file as it stands. Those without words have none."""
    lines = split_lines(source.decode())
    wanted = [number for number in numbers if has_tokens(lines[number - 1])]
    if path not in snapshot.edits:
        return tracer.trails(snapshot.commit, path, wanted)

    version = FileVersion(UNCOMMITTED, path, source)
    parents = {snapshot.commit: snapshot.uncommitted_changes()}
    if snapshot.incoming:
        parents[snapshot.incoming] = []
    comparisons = [
        Comparison(tracer.history, version, parent, changes, blob_reader(snapshot), parent)
        for parent, changes in parents.items()
    ]
    trails = {}
    by_file: dict[tuple[str, str], dict[int, Earlier]] = {}
    for number in wanted:
        if earlier := earlier_place(comparisons, number - 1, is_ignored=False):
            by_file.setdefault((earlier.place.commit, earlier.place.path), {})[number] = earlier
        else:
            trails[number] = Trail([Touch(UNCOMMITTED, "created", path, number)])

    for (commit, old_path), found in by_file.items():
        old_numbers = {place.line + 1 for place, _ in found.values()}
        committed = tracer.trails(commit, old_path, old_numbers)
        for number, (place, touch) in found.items():
            touches, gap = committed[place.line + 1]
            trails[number] = Trail([touch, *touches] if touch else touches, gap)
    return trails


def blob_reader(snapshot: Snapshot) -> Callable[[str], bytes | None]:
    """Return a function that reads a blob's text by its id, even if it is only on disk."""
    on_disk = {entry.blob: path for path, entry in snapshot.edits.items() if entry and entry.blob}

    def read(blob: str) -> bytes | None:
        if blob in on_disk:
            return source_text(snapshot.read(on_disk[blob]) or b"")
        return snapshot.repository.objects.text(blob)

    return read
