"""Answer `why`. Start reading here: each step of `why` below has its own modules.

1. Find the target: `target` reads what was typed, and `finder`, `fields` or `keys` looks it up.
2. Trace it to a `Story`, which holds its changes and the trail of each line.
   - A symbol: `symbol_story`. `lineage` caches the result of a `walk` back through its file's
     commits; `steps` compares two versions, and `moves` finds where the symbol came from.
   - A file, or lines that no one symbol holds: `file_story` and `file_lineage`.
   - Something that is gone, or is no symbol of an indexed file: `missing_target`.
   - The lines of each: `lines/` follows them, and `line_credit` and `contributions` read
     the result.
3. Gather the `Evidence` on each change: `reasons`, which reads `messages`, `pull_requests`,
   `releases` (from a `survey`), `shipping`, `citations`, `added_tests` and `reverts`.
   `ranking` scores it.
4. Write the JSON: `reporting`, and `line_reporting` for the lines that were asked for.

`answer_cache` stands in front of all this, and `Gitmem.why` adds callers and memories.
"""

import contextlib
import re
from collections.abc import Sequence

from callgraph.document import Reader
from callgraph.text import split_lines
from gitmem.forge.store import readable_discussions
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import Answer
from gitmem.history.fields import locate_or_field
from gitmem.history.file_story import story_of_file
from gitmem.history.finder import Finder
from gitmem.history.keys import find_key
from gitmem.history.line_credit import asked_lines
from gitmem.history.line_reporting import line_report
from gitmem.history.lineage import Tracer, ignored_commits
from gitmem.history.missing_target import find_missing_target
from gitmem.history.reasons import FEATURED, Reasons
from gitmem.history.releases import Releases
from gitmem.history.reporting import history_report
from gitmem.history.story import Story
from gitmem.history.symbol_story import story_of_symbol
from gitmem.history.target import Place, Question, parse_target
from gitmem.privacy.redact import redact
from gitmem.privacy.source import redact_source, redact_symbols
from gitmem.progress import Progress
from gitmem.workspace import Workspace

_CONFLICT_MARKER = re.compile(r"^(?:<{7,}|>{7,}) ", re.MULTILINE)


def why(
    workspace: Workspace,
    snapshot: Snapshot,
    releases: Releases,
    target: str,
    progress: Progress,
    everything: bool,
) -> Answer:
    """Explain a target from history. Raises `TargetError` if it names nothing, or several things.

    With `everything`, the dearer look-ups are made for all changes, not only the leading ones.
    """
    question = parse_target(snapshot, target)
    tracer = Tracer(workspace, ignored_commits(snapshot), progress)
    reader = Reader(workspace.parsers)
    finder = Finder(snapshot, workspace.facts, workspace.parsers)
    place = locate_or_field(snapshot, finder, question) or find_key(snapshot, finder, question)
    if place is None and (in_conflict := _find_in_conflict(workspace, snapshot, question)):
        snapshot, place = in_conflict

    patterns = workspace.settings.redact_patterns
    with contextlib.closing(tracer):
        found = place or find_missing_target(snapshot, finder, reader, tracer, target, question)
        if isinstance(found, Place):
            story = _trace(snapshot, reader, tracer, found, everything)
            source = found.file.source
        else:
            story = found
            source = b""
    story = _redact_story(story, source, patterns)

    reasons = Reasons(snapshot, story, releases, patterns, readable_discussions(workspace))
    lines = asked_lines(story)
    line_commits = reasons.commits_behind(lines)
    pinned = line_commits[:FEATURED]
    if story.deletion:
        pinned.append(story.deletion.commit)
    reasons.rank(everything=everything, pinned=pinned)

    times = {oid: commit.time for oid, commit in reasons.commits.items()}
    line = line_report(snapshot, story, source, line_commits, times, patterns)
    report = history_report(snapshot, story, reasons, line, lines_asked=question.lines is not None)
    return workspace.redacted(Answer(story.traced_target(), report))


def _find_in_conflict(
    workspace: Workspace, snapshot: Snapshot, question: Question
) -> tuple[Snapshot, Place] | None:
    """Find a symbol that conflict markers hide from the parser, on the side that it came from."""
    if not (question.name and snapshot.incoming):
        return None
    paths = Finder(snapshot, workspace.facts, workspace.parsers).paths_defining(question)
    conflicted = {path for path in paths if _CONFLICT_MARKER.search(snapshot.text(path))}
    if not conflicted:
        return None
    for commit in (snapshot.commit, snapshot.incoming):
        side = Snapshot(snapshot.repository, commit)
        place = Finder(side, workspace.facts, workspace.parsers).find(question)
        if place and place.file.path in conflicted:
            return side, place
    return None


def _trace(
    snapshot: Snapshot, reader: Reader, tracer: Tracer, place: Place, everything: bool
) -> Story:
    if place.number is not None:
        return story_of_symbol(snapshot, reader, tracer, place, every_line=everything)
    return story_of_file(snapshot, tracer, place)


def _redact_story(story: Story, source: bytes, patterns: Sequence[str]) -> Story:
    """Redact the text before it is cut into quotes: half a secret no longer looks like one.

    `source` is the whole file, or empty if the subject is gone.
    """
    if not story.lines:
        return story
    lines = redact("\n".join(story.lines), patterns).split("\n")
    subject = story.subject
    if source and story.symbol is None:
        # The line asked for may lie inside a key, which only the whole file shows.
        start = story.first_line - 1
        lines = split_lines(redact_source(source, patterns))[start : start + len(lines)]
    elif source and story.symbol and lines != story.lines:
        (symbol,) = redact_symbols([story.symbol], source, patterns)
        subject = subject._replace(signature=symbol.signature, doc=symbol.doc)
    return story._replace(subject=subject, lines=lines)
