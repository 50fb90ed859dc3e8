"""The story of a symbol, whether it is committed, edited since, or in the middle of a merge."""

from callgraph.document import Document, Reader, Version
from callgraph.text import split_lines
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import Subject
from gitmem.history.changes import Lineage
from gitmem.history.line_credit import code_at_or_above, with_trails
from gitmem.history.lineage import Tracer, join_sides
from gitmem.history.moves import MoveSearch
from gitmem.history.steps import Occurrence, find_occurrence
from gitmem.history.story import Story
from gitmem.history.target import Place
from gitmem.history.uncommitted import blob_reader, trails_today
from gitmem.index.outlines import Outlined

_LONG_SYMBOL = 40
_MARGIN = 8


def story_of_symbol(
    snapshot: Snapshot, reader: Reader, tracer: Tracer, place: Place, *, every_line: bool = True
) -> Story:
    """Trace the symbol at a place, and its lines.

    Without `every_line`, a long symbol's lines are followed only around those that were asked for.
    """
    story = story_without_trails(snapshot, reader, tracer, place)
    numbers = story.numbers
    if place.lines and not every_line and len(numbers) > _LONG_SYMBOL:
        first = max(place.lines.first - _MARGIN, numbers.start)
        first = code_at_or_above(story.lines, first, story.first_line)
        numbers = range(first, min(place.lines.last + _MARGIN + 1, numbers.stop))
        story = story._replace(is_partly_followed=True)
    trails = trails_today(snapshot, tracer, place.file.path, place.file.source, numbers)
    return with_trails(snapshot.repository, story, trails)


def story_without_trails(snapshot: Snapshot, reader: Reader, tracer: Tracer, place: Place) -> Story:
    """Trace a symbol from its committed version or, during a merge, from both."""
    assert place.number is not None
    path = place.file.path
    version = document_of(reader, place.file).version(place.number)
    ours = _find_committed(snapshot, version, path)
    theirs = None
    if snapshot.incoming and path in snapshot.edits:
        source = snapshot.repository.objects.text(f"{snapshot.incoming}:{path}")
        theirs = find_occurrence(source, path, version)

    # Each side may have added a symbol of its own, which only looks like this one.
    if ours and theirs and ours.version.symbol.name != theirs.version.symbol.name:
        if _lines(ours.version) == _lines(version):
            theirs = None
        elif _lines(theirs.version) == _lines(version):
            ours = None

    lineages = []
    for tip, committed in ((snapshot.commit, ours), (snapshot.incoming, theirs)):
        if tip and committed:
            lineages.append(tracer.trace(tip, committed.path, committed.version))

    story = story_of_version(path, version, join_sides(lineages))
    is_edited = ours is None or ours.path != path or _lines(ours.version) != _lines(version)
    return story._replace(asked=place.lines, uncommitted=is_edited, see_also=place.see_also)


def story_of_version(path: str, version: Version, lineage: Lineage) -> Story:
    symbol = version.symbol
    subject = Subject(
        name=symbol.qualified,
        path=path,
        start_line=symbol.start_line,
        end_line=symbol.end_line,
        kind=symbol.kind,
        signature=symbol.signature,
        doc=symbol.doc,
    )
    # Whole lines, as trails have them, though a symbol may start or end within one.
    lines = split_lines(version.document.source.decode())[symbol.first_line - 1 : symbol.end_line]
    return Story(subject, lines, symbol.first_line, lineage, symbol=symbol, docs=version.docs)


def document_of(reader: Reader, file: Outlined) -> Document:
    return Document(
        reader, file.language, file.source, file.facts.symbols, has_errors=file.facts.has_errors
    )


def _lines(version: Version) -> list[str]:
    """Return a symbol's lines without their endings, which a checkout may have converted."""
    return split_lines(version.text.decode())


def _find_committed(snapshot: Snapshot, version: Version, path: str) -> Occurrence | None:
    """Find the symbol at the snapshot's commit. Uncommitted edits may have renamed or moved it."""
    if path not in snapshot.edits:
        return Occurrence.of(path, version)
    read = blob_reader(snapshot)
    if path in snapshot.committed:
        source = read(snapshot.committed[path].blob)
        if in_same_file := find_occurrence(source, path, version):
            return in_same_file
    return MoveSearch(version, path, snapshot.uncommitted_changes(), read).predecessor()
