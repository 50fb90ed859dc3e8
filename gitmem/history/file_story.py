"""The story of a whole file, or of lines that no one symbol holds."""

import contextlib
from collections.abc import Collection
from typing import NamedTuple

from callgraph.text import split_lines
from gitmem.git.log import FileLog
from gitmem.git.snapshot import Snapshot
from gitmem.history.alignment import has_tokens
from gitmem.history.answer import Subject
from gitmem.history.changes import UNCOMMITTED, Change, Lineage
from gitmem.history.file_lineage import trace_file
from gitmem.history.line_credit import code_at_or_above, with_trails
from gitmem.history.line_ranges import LineRange
from gitmem.history.lineage import Tracer, join_sides
from gitmem.history.renames import committed_path, renames_between, uncommitted_path
from gitmem.history.story import Story
from gitmem.history.target import Place
from gitmem.history.uncommitted import trails_today
from gitmem.index.sections import is_doc

_PARAGRAPH_REACH = 10


def story_of_file(snapshot: Snapshot, tracer: Tracer, place: Place) -> Story:
    """Trace a file, or only `place.lines` of it."""
    path = place.file.path
    lines = split_lines(place.file.source.decode())
    if place.lines:
        region = _widen_to_paragraph(path, lines, place.lines)
        if not any(has_tokens(lines[number - 1]) for number in place.lines.numbers()):
            region = region._replace(first=code_at_or_above(lines, region.first))
        subject = Subject(f"{path}:{region}", path, region.first, region.last, "lines")
        # The trails of the lines are all the history that they have.
        story = Story(subject, lines[region.first - 1 : region.last], region.first, Lineage([], []))
    else:
        sides = [
            trace_file(snapshot.repository, tip, old_path, tracer.ignored)
            for tip, old_path in _committed_versions(snapshot, place)
        ]
        story = Story(Subject.of_file(path, len(lines)), lines, 1, join_sides(sides))
    story = story._replace(asked=place.lines, uncommitted=path in snapshot.edits)
    trails = trails_today(snapshot, tracer, path, place.file.source, story.numbers)
    return with_trails(snapshot.repository, story, trails)


def story_of_deleted_file(snapshot: Snapshot, path: str, ignored: Collection[str]) -> Story | None:
    """Trace a file up to its deletion. Returns None if no commit ever had it."""
    repository = snapshot.repository
    if path in snapshot.committed:
        removal = _Removal(UNCOMMITTED, snapshot.commit, uncommitted_path(snapshot, path))
    elif committed := _find_removal(snapshot, path):
        removal = committed
    else:
        return None
    last_text = repository.objects.text(f"{removal.parent}:{path}") or b""
    return Story(
        subject=Subject.of_file(path, len(split_lines(last_text.decode()))),
        lines=[],
        first_line=1,
        lineage=trace_file(repository, removal.parent, path, ignored),
        uncommitted=removal.commit == UNCOMMITTED,
        deletion=Change(removal.commit, path, path, ["body"], detail="deleted"),
        successor=removal.new_path,
    )


class _Removal(NamedTuple):
    commit: str
    # The parent that still had the file.
    parent: str
    # Where the file went, if it was renamed.
    new_path: str | None


def _find_removal(snapshot: Snapshot, path: str) -> _Removal | None:
    if path.startswith("../"):
        return None
    repository = snapshot.repository
    with contextlib.closing(FileLog(repository, snapshot.commit, path)) as log:
        commit = log.newest()
    if not commit:
        return None
    for parent in repository.objects.commit(commit).parents:
        entry = repository.objects.describe(f"{parent}:{path}")
        if entry and entry.kind == "blob":
            renames = renames_between(repository, parent, commit)
            new_paths = {rename.old_path: rename.path for rename in renames}
            return _Removal(commit, parent, new_paths.get(path))
    return None


def _widen_to_paragraph(path: str, lines: list[str], asked: LineRange) -> LineRange:
    """Widen one line of prose to its paragraph. In code each import or setting stands alone."""
    if asked.first < asked.last or not is_doc(path):
        return asked
    first = last = asked.first
    while first > 1 and lines[first - 2].strip() and asked.first - first < _PARAGRAPH_REACH:
        first -= 1
    while last < len(lines) and lines[last].strip() and last - asked.first < _PARAGRAPH_REACH:
        last += 1
    return LineRange(first, last)


def _committed_versions(snapshot: Snapshot, place: Place) -> list[tuple[str, str]]:
    """Return the commits that today's file comes from, each with its path there. Ours is first."""
    path = place.file.path
    versions = []
    if old_path := committed_path(snapshot, path, place.file.source):
        versions.append((snapshot.commit, old_path))
    if path in snapshot.edits and snapshot.incoming:
        incoming = snapshot.repository.objects.describe(f"{snapshot.incoming}:{path}")
        if incoming:
            versions.append((snapshot.incoming, path))
    return versions
