"""Find the notes that are about the lines of an edit, and the turns that wrote or settled them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callgraph.document import Version
from callgraph.symbols import CALLABLE_KINDS, VALUE_KINDS
from gitmem.git.repository import Repository
from gitmem.memory.anchors.fingerprints import text_print, text_print_as
from gitmem.memory.anchors.lines import MAX_SMALL
from gitmem.memory.model import QA, SAVED_SOURCES, Anchor, StoredMemory
from gitmem.memory.query import Query
from gitmem.memory.sequels import Select
from gitmem.review.warnings.edits import FileEdit
from gitmem.review.warnings.model import ABOUT, MemoryWarning, Tie, runs_of
from gitmem.review.warnings.syntax import Syntax
from gitmem.review.warnings.turns import TurnEdits, reason_of_turn, speaks_of
from gitmem.text import clip

_MAX_CANDIDATES = 200
_MAX_TURNS_READ = 50
_MAX_RUNS = 30
_MAX_NAMES = 12
_QUOTE_LENGTH = 450
# These tell where things stand or are going, and lay nothing down.
_SILENT_KINDS = ("goal", "summary")
_ABOUT_WORDING = r"(?i)\b(?:message|wording|text|string)s?\b"
_ABOUT_EDITING = r"(?i)\b(?:edit|modif|touch|chang|generat|by hand|in sync|mirror|frozen|vendor)"


class _Match(NamedTuple):
    stored: StoredMemory
    anchor: Anchor
    tie: Tie
    lines: list[int]


def candidates_for(select: Select, edit: FileEdit) -> list[StoredMemory]:
    """List the memories on a file or a folder above it, and on namesakes of its edited code."""
    path = edit.old_path or edit.path
    folders = [path[: slash.end()] for slash in re.finditer("/", path)]
    places = [Query(anchor_paths=[path, *folders])]
    if names := _names_around(edit):
        places.append(Query(anchor_symbol_endings=names))
    wanted = Query(
        any_of=places, none_of=[Query(kinds=_SILENT_KINDS), Query(sources=SAVED_SOURCES)]
    )
    # However many turns there are, they crowd out no note.
    notes = select(Query(all_of=[wanted], none_of=[Query(kinds=[QA])]), limit=_MAX_CANDIDATES)
    return notes + select(wanted._replace(kinds=[QA]), limit=_MAX_CANDIDATES)


def _names_around(edit: FileEdit) -> list[str]:
    """Guess the names of the definitions that are edited, from the lines that enclose the edit."""
    names: dict[str, None] = {}
    for number in sorted({*edit.changed, *edit.inserted})[:_MAX_NAMES]:
        depth = None
        for line in reversed(edit.old_lines[:number]):
            indent = len(line) - len(line.lstrip())
            if re.search(r"\w", line) and (depth is None or indent < depth):
                depth = indent
                header = re.sub(r"^\s*func \(.*?\)", "", line[:200])  # a Go method's receiver
                if name := re.search(r"([A-Za-z_$][\w$]{2,})\s*(?:[(=:{<]|$)", header):
                    names[name[1]] = None
            if depth == 0:
                break
    return list(names)[: 2 * _MAX_NAMES]


class MemoryFinder:
    """Matches memories with one edit."""

    def __init__(
        self, repository: Repository, base: str, select: Select, edit: FileEdit, syntax: Syntax
    ) -> None:
        self._repository = repository
        self._base = base
        self._select = select
        self._edit = edit
        self._syntax = syntax
        self._turn_edits = TurnEdits(repository, base, edit)
        changed = [number for number, change in edit.changed.items() if not change.is_reworded]
        self._changed = set(changed)
        self._touched = sorted({*changed, *edit.inserted})

    def find(self, candidates: list[StoredMemory]) -> Iterator[MemoryWarning]:
        turns: list[_Match] = []
        for stored in candidates:
            if stored.memory.kind == QA:
                matches = (self._match_turn(stored, anchor) for anchor in stored.memory.anchors)
                turns += filter(None, matches)
            elif warning := self._warn_of_note(stored):
                yield warning
        # Reading a turn for its reason is slow, and many may have named the same function.
        turns.sort(key=lambda match: match.tie == ABOUT)
        for stored, anchor, tie, lines in turns[:_MAX_TURNS_READ]:
            if reason := reason_of_turn(self._select, stored, self._edit, tie, lines, anchor):
                yield MemoryWarning(stored, tie, self._edit, lines, *reason)

    def _warn_of_note(self, stored: StoredMemory) -> MemoryWarning | None:
        memory = stored.memory
        # What a note only names counts if it is about nothing else, or is a value that it settles.
        has_subject = any(not anchor.mentioned for anchor in memory.anchors)
        for anchor in memory.anchors:
            if anchor.mentioned and has_subject and not self._is_one_line(anchor):
                continue
            if lines := self._lines_about(anchor, memory.text):
                decision = memory.decision
                quote = memory.text
                if len(quote) > _QUOTE_LENGTH and decision:
                    quote = decision.text
                quote = clip(quote, _QUOTE_LENGTH)
                return MemoryWarning(stored, ABOUT, self._edit, lines, quote, stored)
        return None

    def _match_turn(self, stored: StoredMemory, anchor: Anchor) -> _Match | None:
        if not anchor.hash or not self._is_here(anchor):
            return None
        if anchor.edited and anchor.lines:
            return self._match_written(stored, anchor)
        # A file that a turn read or changed says nothing of any line in it.
        if anchor.symbol and (lines := self._lines_about(anchor, "")):
            return _Match(stored, anchor, ABOUT, lines)
        return None

    def _match_written(self, stored: StoredMemory, anchor: Anchor) -> _Match | None:
        symbols = self._symbols_of(anchor) if anchor.symbol else []
        spans = [_span(version) for version in symbols]
        # Without its symbol, as after a rename, the lines must speak for themselves.
        near = [n for n in self._touched if not spans or any(n in span for span in spans)]
        written = self._turn_edits.overwritten(anchor, near) if near else None
        if written and (lines := self._syntax.without_cosmetic(written.lines)):
            return _Match(stored, anchor, written.tie, lines)
        return None

    def _is_here(self, anchor: Anchor) -> bool:
        """Tell whether an anchor leads to this file. Its symbol may have moved here since."""
        path = self._edit.old_path or self._edit.path
        if anchor.path in (path, ""):
            return True
        if not anchor.symbol:
            return anchor.path.endswith("/") and path.startswith(anchor.path)
        name = anchor.symbol.rpartition(".")[2]
        if name not in self._edit.old_text or not self._symbols_of(anchor):
            return False
        former = self._repository.objects.text(f"{self._base}:{anchor.path}") or b""
        return not re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", former.decode())

    def _is_one_line(self, anchor: Anchor) -> bool:
        if not (anchor.symbol and self._is_here(anchor)):
            return False
        return any(len(_span(version)) == 1 for version in self._symbols_of(anchor))

    def _lines_about(self, anchor: Anchor, text: str) -> list[int]:
        """List the edited lines that an anchor covers. In large code, `text` must speak of them."""
        edit = self._edit
        if not self._is_here(anchor):
            return []
        if anchor.path.endswith("/"):
            return [] if anchor.mentioned else self._touched
        if not anchor.symbol:
            is_whole = len(edit.old_lines) <= MAX_SMALL or re.search(_ABOUT_EDITING, text)
            if is_whole and not (anchor.mentioned or anchor.lines):
                return self._touched
            return self._lines_meant(anchor, text, self._touched)
        for version in self._symbols_of(anchor):
            lines = self._touched_in(version)
            if version.symbol.kind in VALUE_KINDS or re.search(_ABOUT_WORDING, text):
                lines = sorted({*lines, *edit.changed.keys() & _span(version)})
            is_large = len(_span(version)) > MAX_SMALL
            if anchor.lines or (is_large and version.symbol.kind not in CALLABLE_KINDS):
                lines = self._lines_meant(anchor, text, lines)
            if lines and not self._is_of_new_side(anchor, version):
                return self._syntax.without_cosmetic(lines)
        return []

    def _lines_meant(self, anchor: Anchor, text: str, touched: list[int]) -> list[int]:
        """Of some edited lines, keep those that an anchor names, or else that a text speaks of."""
        if not touched:
            return []
        named = set(self._edit.old_code.find(anchor.lines, near=touched))
        lines = [number for number in touched if number in named]
        if text and not lines:
            runs = [range(first, last + 1) for first, last in runs_of(touched)[:_MAX_RUNS]]
            lines = [n for run in runs if speaks_of(text, self._edit.text_near(run)) for n in run]
        return self._syntax.without_cosmetic(lines)

    def _touched_in(self, version: Version) -> list[int]:
        """List the edited lines of a symbol. What is added after its last line may belong to it."""
        span = _span(version)
        lines = [n for n in self._touched if n in span and (n in self._changed or n + 1 in span)]
        for border in (span.start - 1, span.stop - 1):
            if border in self._edit.inserted and self._syntax.successor(version):
                new = self._syntax.successor(version)
                added = {word.line for word in self._edit.inserted[border]}
                if new and not added.isdisjoint(_span(new)):
                    lines.append(max(border, span.start))
        return sorted(set(lines))

    def _symbols_of(self, anchor: Anchor) -> list[Version]:
        """Find an anchor's symbol in the old text: by its name, or after a rename by its code."""
        document = self._syntax.old
        if document is None:
            return []
        ending = f".{anchor.symbol}"
        versions = document.versions()
        named = [each for each in versions if each.symbol.qualified == anchor.symbol]
        if not anchor.hash:  # a person wrote it, perhaps without its scope
            named = named or [each for each in versions if each.symbol.qualified.endswith(ending)]
        if named or anchor.path != self._edit.old_path:
            return named
        name = anchor.symbol.rpartition(".")[2]
        edited = [each for each in versions if any(n in _span(each) for n in self._touched)]
        prints = anchor.hash.split()
        return [e for e in edited if text_print_as(name, e.symbol, document.source) in prints]

    def _is_of_new_side(self, anchor: Anchor, old: Version) -> bool:
        """Tell whether a memory was written about the code as this very edit leaves it."""
        prints = anchor.hash.split()
        if not prints or text_print(old.text) in prints:
            return False
        new = self._syntax.successor(old)
        return new is not None and text_print(new.text) in prints


def _span(version: Version) -> range:
    return range(version.symbol.start_line, version.symbol.end_line + 1)
