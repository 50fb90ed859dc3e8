"""Judge whether a memory's code is as it was, which commit changed it, and which it produced."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.commits import list_commits
from gitmem.git.process import GitFailed
from gitmem.git.snapshot import Snapshot
from gitmem.history import symbol_story
from gitmem.history.changes import UNCOMMITTED, Change
from gitmem.history.file_lineage import trace_file
from gitmem.history.finder import Finder
from gitmem.history.lineage import Tracer, ignored_commits
from gitmem.history.renames import committed_path
from gitmem.history.target import Place, Question
from gitmem.memory.anchors.anchoring import meant_by
from gitmem.memory.anchors.code import Code, name_of
from gitmem.memory.anchors.fingerprints import (
    BLOB,
    CODE_SCHEMES,
    TEXT,
    TYPED_CODE,
    UNKNOWN,
    Prints,
    holds_newer_symbols,
    join_prints,
    of_scheme,
)
from gitmem.memory.anchors.lines import Lines
from gitmem.memory.anchors.narrowing import is_large, lines_of
from gitmem.memory.anchors.tracking import Follower
from gitmem.memory.files.provenance import origin_hashes
from gitmem.memory.model import (
    CHANGED,
    CURRENT,
    GONE,
    IMPORT,
    SHARED,
    Anchor,
    CodeState,
    Memory,
    StoredMemory,
)
from gitmem.progress import Progress
from gitmem.store.folders import SHARED_FOLDER

# How far back to look for the anchored version, when its commit is gone.
_MAX_VERSIONS = 60
_KNOWN_SCHEMES = (TEXT, *CODE_SCHEMES, BLOB)


class Verdict(NamedTuple):
    """How one anchor's code stands today."""

    anchor: Anchor
    state: CodeState
    # Where the code is today. None if it is gone, and for a folder.
    place: Place | None = None
    # The commit that changed or removed it, UNCOMMITTED, or None where that is not known.
    commit: str | None = None
    # Where a folder is today.
    folder: str | None = None
    # The numbers of the anchor's lines, of those that are still there.
    lines: tuple[int, ...] = ()


def deciding_verdicts(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Pick the verdicts that decide a memory's state.

    Those are on what it is about, or else on the symbols that it names, or else on the files. A
    file that is named in passing changes too often to say anything.
    """
    if about := [verdict for verdict in verdicts if not verdict.anchor.mentioned]:
        return about
    if symbols := [verdict for verdict in verdicts if verdict.anchor.symbol]:
        return symbols
    return list(verdicts)


def overall_state(
    verdicts: Sequence[Verdict], also: Sequence[Verdict]
) -> tuple[CodeState, list[Verdict]]:
    """Return a memory's state, and the verdicts to blame. The symbols in `also` count too."""
    counted = deciding_verdicts(verdicts)
    counted += [verdict for verdict in also if verdict.anchor.symbol]
    stale = [verdict for verdict in counted if verdict.state != CURRENT]
    if not stale:
        return CURRENT, []
    if all(verdict.state == GONE for verdict in counted):
        return GONE, stale
    return CHANGED, stale


class Judge:
    """Compares anchors with the code of one snapshot."""

    def __init__(self, code: Code, progress: Progress) -> None:
        self.code = code
        self.follower = Follower(code)
        self._progress = progress
        self._verdicts: dict[Anchor, Verdict] = {}
        self._lineages: dict[tuple[str, int | None], list[Change]] = {}

    def verdicts(self, stored: StoredMemory, *, blame: bool = False) -> list[Verdict]:
        """Judge each anchor of a memory. `blame` also looks up the commit that changed each."""
        verdicts: dict[tuple[str, str, str, str], Verdict] = {}
        for written in stored.memory.anchors:
            anchor = self._complete(written, stored)
            if anchor is None:
                continue
            verdict = self._verdict_on(anchor)
            if verdict.state == CHANGED and self._holds_anyway(verdict, stored.memory):
                verdict = verdict._replace(state=CURRENT)
            if verdict.state == GONE and anchor.mentioned and not anchor.hash:
                continue  # a word that was guessed to be a name, and never was one
            if blame and verdict.state == CHANGED and anchor.hash != UNKNOWN:
                verdict = verdict._replace(commit=self._blame(verdict, stored))
            verdicts.setdefault((anchor.path, anchor.symbol, anchor.hash, anchor.lines), verdict)
        return list(verdicts.values())

    def _verdict_on(self, anchor: Anchor) -> Verdict:
        if anchor not in self._verdicts:
            self._verdicts[anchor] = self._judge(anchor)
        return self._verdicts[anchor]

    def _holds_anyway(self, verdict: Verdict, memory: Memory) -> bool:
        """Tell whether a memory is a rule, or was confirmed for the code as it now stands.

        After a merge, that need not be its last confirmation.
        """
        if memory.is_rule:
            return True
        rivals = (self._verdict_on(anchor) for anchor in memory.rival_anchors if anchor.hash)
        return any(other.state == CURRENT and other.place == verdict.place for other in rivals)

    def _complete(self, anchor: Anchor, stored: StoredMemory) -> Anchor | None:
        """Fill in an anchor that a person wrote, from the code as it was when they wrote it.

        Returns None for a mention that names nothing.
        """
        if of_scheme(anchor.hash.split(), _KNOWN_SCHEMES) or anchor.path.endswith("/"):
            return anchor
        code = self.code
        since = code.known_commit(anchor.commit) or self._written_at(stored)
        if not anchor.path or not code.places(anchor.path, anchor.symbol):
            anchor = self._resolve(anchor, "") or self._resolve(anchor, since) or anchor
        if anchor.mentioned and not anchor.path:
            return None
        prints: Prints = frozenset()
        if anchor.path:
            prints = prints.union(*code.prints_at(since, anchor.path, anchor.symbol))
        # An imported note that is older than the code which it names cannot vouch for it.
        if not prints and _has_origin(stored) and code.places(anchor.path, anchor.symbol):
            prints = frozenset({UNKNOWN})
        return anchor._replace(hash=join_prints(prints), commit=since, edited=False)

    def _resolve(self, anchor: Anchor, commit: str) -> Anchor | None:
        """Give an anchor its full path and name, as of a commit or else today."""
        code = self.code
        if not anchor.symbol:
            if code.has_folder(anchor.path):
                return anchor._replace(path=f"{anchor.path}/")
            return None
        finder = code.finder
        if commit:
            snapshot = Snapshot(code.repository, commit)
            finder = Finder(snapshot, code.workspace.facts, code.workspace.parsers)
        try:
            place = finder.find(Question(anchor.path or None, anchor.symbol))
        except GitFailed as error:
            code.note_failure(f"looking for {anchor.symbol}", error)
            return None
        except GitmemError:  # the name is ambiguous, or its file is not read
            return None
        if place is None or (anchor.mentioned and not meant_by(anchor.symbol, [place])):
            return None
        return anchor._replace(path=place.file.path, symbol=name_of(place))

    def _written_at(self, stored: StoredMemory) -> str:
        """Find the commit that last changed a shared memory, or else HEAD at the memory's date."""
        if stored.scope != SHARED or _has_origin(stored):
            return self._head_at(stored.memory.created)
        commits = self.code.changes_to(f"{SHARED_FOLDER}/{stored.name}", "-1")
        return commits[0] if commits else ""

    def _head_at(self, date: str) -> str:
        if not date:
            return ""
        options = ["-1", "--first-parent", f"--before={date}", self.code.snapshot.commit]
        commits = list_commits(self.code.repository, *options)
        return commits[0] if commits else ""

    def _judge(self, anchor: Anchor) -> Verdict:
        if not anchor.path:
            return Verdict(anchor, GONE)
        if anchor.path.endswith("/"):
            if folder := self.follower.locate_folder(anchor.path):
                return Verdict(anchor, CURRENT, folder=folder)
            return Verdict(anchor, GONE)
        file = self.code.file(anchor.path)
        if file and file.skipped and (anchor.symbol or not file.blob):
            return Verdict(anchor, CURRENT, Place(file))  # it may not be read, so who can say
        place, removed_by = self.follower.locate(anchor)
        if place is None:
            return Verdict(anchor, GONE, commit=removed_by)
        verdict = Verdict(anchor, CURRENT, place)
        if anchor.lines:
            lines = lines_of(place)
            verdict = verdict._replace(lines=tuple(lines.find(anchor.lines)))
            if is_large(place) and lines.holds(anchor.lines):
                return verdict
        if self._is_unchanged(anchor, place):
            return verdict
        return verdict._replace(state=CHANGED)

    def _is_unchanged(self, anchor: Anchor, place: Place) -> bool:
        wanted = frozenset(anchor.hash.split())
        if not wanted or self.code.matches(place, wanted, anchor.symbol):
            return True
        return self.code.matches(place, self._refresh_prints(anchor, place), anchor.symbol)

    def _refresh_prints(self, anchor: Anchor, place: Place) -> Prints:
        """Add today's parser's fingerprints to an anchor's, if the clone still has its code."""
        wanted = frozenset(anchor.hash.split())
        for prints in self._earlier_prints(anchor, place):
            if prints & wanted:
                return wanted | prints
        return wanted

    def _earlier_prints(self, anchor: Anchor, place: Place) -> Iterator[Prints]:
        """Yield the fingerprints of each version that may be the anchored one."""
        code = self.code
        yield from code.prints_at(code.known_commit(anchor.commit), anchor.path, anchor.symbol)
        current_schemes: tuple[str, ...] = CODE_SCHEMES
        if of_scheme(code.prints(place), TYPED_CODE):
            current_schemes = (TYPED_CODE,)
        is_of_older_scheme = not of_scheme(anchor.hash.split(), current_schemes)
        if is_of_older_scheme or holds_newer_symbols(place.file.facts.symbols, place.number):
            for change in self._lineage(place)[:_MAX_VERSIONS]:
                yield from self._prints_after(change, place)

    def _prints_after(self, change: Change, place: Place, former: str = "") -> list[Prints]:
        """Compute the fingerprints of a file or a symbol as a change in its lineage left it."""
        name = "" if place.number is None else change.name
        return self.code.prints_at(change.commit, change.path, name, former)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self.code.workspace, ignored_commits(self.code.snapshot), self._progress)

    def _lineage(self, place: Place) -> list[Change]:
        """List the changes to a file or a symbol, newest first."""
        key = place.file.path, place.number
        if key not in self._lineages:
            self._lineages[key] = [change for change in self._trace(place) if not change.inherited]
        return self._lineages[key]

    def _trace(self, place: Place) -> Sequence[Change]:
        code = self.code
        if place.number is not None:
            with contextlib.closing(self._tracer) as tracer:
                story = symbol_story.story_without_trails(code.snapshot, code.reader, tracer, place)
            return story.lineage.changes
        if path := committed_path(code.snapshot, place.file.path, place.file.source):
            return trace_file(code.repository, code.snapshot.commit, path, ()).changes
        return []

    def _left_as_anchored(self, change: Change, place: Place, wanted: Prints, former: str) -> bool:
        """Return whether a change left the code with one of the wanted fingerprints."""
        return any(prints & wanted for prints in self._prints_after(change, place, former))

    def _blame(self, verdict: Verdict, stored: StoredMemory) -> str | None:
        """Find the first commit that altered the code after the anchored version."""
        place = verdict.place
        assert place is not None
        for change in reversed(self._changes_since(verdict.anchor, place, stored)):
            if _alters_code(change) and not self._spares_lines(change, verdict.anchor, place):
                return change.commit
        if place.file.path in self.code.snapshot.edits:
            return UNCOMMITTED
        return None

    def _spares_lines(self, change: Change, anchor: Anchor, place: Place) -> bool:
        """Tell whether a change to large code left the lines that an anchor is about alone."""
        if not anchor.lines or not is_large(place):
            return False
        name = "" if place.number is None else change.name
        texts = self.code.texts_at(change.commit, change.path, name)
        return any(Lines(text).holds(anchor.lines) for text in texts)

    def _changes_since(self, anchor: Anchor, place: Place, stored: StoredMemory) -> list[Change]:
        """List the changes after the anchored version, newest first."""
        later = self.code.commits_since(anchor.commit)
        if later is not None and not self._may_have_changed_in(later, anchor, place):
            return []
        wanted = self._refresh_prints(anchor, place)
        lineage = self._lineage(place)
        if later is None:
            lineage = lineage[:_MAX_VERSIONS]
        changes: list[Change] = []
        for change in lineage:
            if self._left_as_anchored(change, place, wanted, anchor.symbol):
                return changes
            if later is not None and change.commit not in later:
                return changes
            changes.append(change)
        if later is None:  # no commit here ever held that version
            later = self._commits_from_arrival(stored)
        return [change for change in changes if change.commit in later]

    def _may_have_changed_in(self, commits: frozenset[str], anchor: Anchor, place: Place) -> bool:
        """Rule out some commits without tracing the code, as when only an edit has changed it."""
        if not commits:
            return False
        if place.file.path != anchor.path or self.code.snapshot.incoming:
            return True
        newest = self.code.changes_to(anchor.path, "-1")
        return not newest or newest[0] in commits

    def _arrival(self, stored: StoredMemory) -> str:
        """Find the commit that added a shared memory's file. Returns "" if that is unknown."""
        if stored.scope != SHARED:
            return ""
        commits = self.code.changes_to(f"{SHARED_FOLDER}/{stored.name}")
        if not commits or commits[-1] in self._shallow:
            return ""
        return commits[-1]

    @cached_property
    def _shallow(self) -> frozenset[str]:
        return self.code.repository.shallow_commits()

    def _commits_from_arrival(self, stored: StoredMemory) -> frozenset[str]:
        """Return the commits from the one that added a memory on, or else from its date on."""
        if arrival := self._arrival(stored):
            return (self.code.commits_since(arrival) or frozenset()) | {arrival}
        return self.code.commits_since(self._head_at(stored.memory.created)) or frozenset()

    def produced(self, verdict: Verdict, stored: StoredMemory) -> str | None:
        """Find the commit that first held the code that was being written with this memory."""
        anchor = verdict.anchor
        place = verdict.place
        if place is None or not anchor.edited:
            return None
        changes = self._lineage(place)
        later = self.code.commits_since(anchor.commit)
        if later is not None:
            changes = [change for change in changes if change.commit in later]
        changes = changes[:_MAX_VERSIONS]
        if first := self._first_to_hold(anchor, place, changes):
            return first.commit
        # A squash keeps only the last version, but brings the earlier ones' memories with it.
        arrival = self._arrival(stored)
        if any(change.commit == arrival and _alters_code(change) for change in changes):
            return arrival
        return None

    def _first_to_hold(self, anchor: Anchor, place: Place, changes: list[Change]) -> Change | None:
        """Find the oldest of the last run of changes that left the code as it is anchored."""
        wanted = self._refresh_prints(anchor, place)
        run: list[Change] = []
        for change in changes:
            if self._left_as_anchored(change, place, wanted, anchor.symbol):
                run.append(change)
            elif run:
                break
        verbatim = wanted - of_scheme(wanted, CODE_SCHEMES)
        for change in reversed(run):
            if self._left_as_anchored(change, place, verbatim, anchor.symbol):
                return change
        # A formatter may have come between the conversation and the commit.
        for change in reversed(run):
            if _alters_code(change):
                return change
        return None


def _has_origin(stored: StoredMemory) -> bool:
    """Return whether a memory was written elsewhere, and so perhaps long before its file."""
    return stored.memory.source == IMPORT and bool(origin_hashes(stored.memory).place)


def _alters_code(change: Change) -> bool:
    if change.detail == "ignored":
        return True
    return not {"introduced", "body", "signature"}.isdisjoint(change.changes)
