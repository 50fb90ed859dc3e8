"""Find where the code that an anchor names stands today, after renames and moves."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from callgraph.document import Version
from callgraph.languages import language_of
from callgraph.parser import ParseCrash
from callgraph.symbols import Symbol
from gitmem.git.commits import FileChange, changed_files
from gitmem.history import file_story
from gitmem.history.changes import LINEAGE_VERSION, UNCOMMITTED
from gitmem.history.deleted import successor
from gitmem.history.renames import last_moves_from
from gitmem.history.target import Place, body_size, name_parts
from gitmem.memory.anchors import fingerprints
from gitmem.memory.anchors.code import Code, name_of
from gitmem.memory.anchors.fingerprints import Prints
from gitmem.memory.model import Anchor
from gitmem.store.digest import digest
from gitmem.store.memo import Memo

_MAX_HOPS = 20
_MAX_LIKELY_PATHS = 20
_MAX_VERSIONS = 300


class Whereabouts(NamedTuple):
    """Where anchored code is today."""

    place: Place | None
    # If it is gone: the commit that removed it, UNCOMMITTED, or None where that is not known.
    removed_by: str | None = None


class _Name(NamedTuple):
    """What a file or a symbol is called at some point in history."""

    path: str = ""
    # Empty for a file.
    symbol: str = ""
    # A fingerprint that tells it from its namesakes, where that is needed.
    overload: str = ""

    def fits(self, symbol: Symbol, source: bytes) -> bool:
        """Return whether a symbol of this name is the overload that is meant."""
        return not self.overload or self.overload in fingerprints.overload_prints(symbol, source)


class _Removal(NamedTuple):
    """The commit in which a name ceased to exist."""

    commit: str
    # What took its place. It has no path if nothing did.
    successor_name: _Name = _Name()


def _removals_from_json(rows: list[Any]) -> list[_Removal]:
    return [_Removal(commit, _Name(*name)) for commit, name in rows]


# The removal, or an empty list if the search found none.
_REMOVAL = Memo("removal", _removals_from_json, version=2)
# The path and the number of each symbol that has an anchor's text.
_SAME_TEXT = Memo[list[tuple[str, int]]]("same text")


class Follower:
    """Follows anchors from name to name through history."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._removals: dict[tuple[_Name, str], _Removal | None] = {}

    def locate(self, anchor: Anchor) -> Whereabouts:
        """Find an anchor's code. Where history is missing or silent, look for the same code."""
        wanted = frozenset(anchor.hash.split())
        name = _Name(anchor.path, anchor.symbol)
        if anchor.symbol:
            overloads = fingerprints.of_scheme(wanted, fingerprints.OVERLOAD)
            name = name._replace(overload=min(overloads, default=""))
        removal = None
        for _ in range(_MAX_HOPS):
            namesakes = self._code.places(name.path, name.symbol)
            places = namesakes
            if name.overload:
                places = [
                    place for place in namesakes if name.fits(place.symbol, place.file.source)
                ]
            if places:
                return Whereabouts(self._pick_overload(places, wanted, anchor))
            removal = self._removal(name, anchor.commit)
            if removal is None or not removal.successor_name.path:
                break
            name = removal.successor_name
        if name.symbol:
            place = self._same_symbol(
                name.path, name.symbol, wanted, has_history=removal is not None
            )
        else:
            place = self._same_file(name.path, wanted)
        if place is not None:
            return Whereabouts(place)
        if removal is not None:
            return Whereabouts(None, removal.commit)
        if namesakes:  # its parameters have changed
            return Whereabouts(self._pick_overload(namesakes, wanted, anchor))
        return Whereabouts(None)

    def locate_folder(self, folder: str) -> str | None:
        """Find a folder. It has moved if most of its files went to one other, by the same names."""
        code = self._code
        for _ in range(_MAX_HOPS):
            if code.has_folder(folder):
                return folder
            moves = last_moves_from(code.snapshot, folder, self._last_change)
            destinations: Counter[str] = Counter()
            for old, new in moves.items():
                inside = old.removeprefix(folder)
                if new.endswith(f"/{inside}"):
                    destinations[new.removesuffix(inside)] += 1
            if not destinations:
                break
            ((folder, count),) = destinations.most_common(1)
            if 2 * count <= len(moves):
                break
        return None

    def _last_change(self, folder: str) -> str:
        return "".join(self._code.changes_to(folder, "-1"))

    def _pick_overload(self, places: list[Place], wanted: Prints, anchor: Anchor) -> Place:
        """Pick the overload that matches, or else one that is new since the anchor."""
        if len(places) == 1:
            return places[0]
        code = self._code
        for place in places:
            if code.matches(place, wanted, anchor.symbol):
                return place
        before = frozenset().union(*code.prints_at(anchor.commit, anchor.path, anchor.symbol))
        new = [place for place in places if not code.matches(place, before)]
        if not new:
            return places[-1]
        # Overload stubs that were added since are new too, but they have next to no body.
        return max(new, key=lambda place: body_size(place.symbol))

    def _removal(self, name: _Name, since: str) -> _Removal | None:
        """Find what removed a name: an uncommitted edit, or a commit after `since`."""
        key = name, self._code.known_commit(since)
        if key not in self._removals:
            self._removals[key] = self._uncommitted_removal(name) or self._past_removal(*key)
        return self._removals[key]

    def _uncommitted_removal(self, name: _Name) -> _Removal | None:
        snapshot = self._code.snapshot
        if name.path not in snapshot.edits or name.path not in snapshot.committed:
            return None
        if not name.symbol:
            return self._file_removal(name.path)
        return self._removal_by(UNCOMMITTED, snapshot.uncommitted_changes(), name)

    def _past_removal(self, name: _Name, since: str) -> _Removal | None:
        code = self._code
        shallow = sorted(code.repository.shallow_commits())
        key = LINEAGE_VERSION, code.snapshot.commit, shallow, name, since
        cached = _REMOVAL.get(code.workspace.facts, *key)
        if cached is not None:
            return cached[0] if cached else None
        if name.symbol:
            removal = self._search_history(name, since)
        else:
            removal = self._file_removal(name.path)
        if not code.has_failed:
            _REMOVAL.put(code.workspace.facts, *key, value=[removal] if removal else [])
        return removal

    def _file_removal(self, path: str) -> _Removal | None:
        story = file_story.story_of_deleted_file(self._code.snapshot, path, ())
        if story is None or story.deletion is None:
            return None
        return _Removal(story.deletion.commit, _Name(story.successor or ""))

    def _search_history(self, name: _Name, since: str) -> _Removal | None:
        """Find the newest commit that lacks a symbol, though each of its parents had it."""
        code = self._code
        options = [f"-{_MAX_VERSIONS}"]
        if since:
            options.append(f"^{since}")
        for commit in code.changes_to(name.path, *options):
            parents = code.repository.objects.commit(commit).parents
            blobs = (code.blob_at(parent, name.path) for parent in parents)
            if parents and all(self._versions(blob, name) for blob in blobs):
                changes = changed_files(code.repository, parents[0], commit) or []
                if removal := self._removal_by(commit, changes, name):
                    return removal
        return None

    def _versions(self, blob: str, name: _Name) -> list[Version]:
        versions = self._code.versions(blob, name.path, name.symbol)
        return [
            version for version in versions if name.fits(version.symbol, version.document.source)
        ]

    def _removal_by(self, commit: str, changes: list[FileChange], name: _Name) -> _Removal | None:
        """Describe how a commit removed a symbol. Returns None if it did not."""
        own = {change.path: change for change in changes}.get(name.path)
        if own is None:
            return None
        before = self._versions(own.old_blob, name)
        if not before or self._versions(own.new_blob, name):
            return None
        try:
            replacement = successor(before[-1], name.path, changes, self._code.read_blob)
        except ParseCrash as error:
            self._code.note_failure(f"following {name.symbol}", error)
            return None
        if replacement is None:
            return _Removal(commit)
        symbol = replacement.version.symbol
        overload = ""
        if name.overload:
            document = replacement.version.document
            overload = fingerprints.overload_print(symbol, document.symbols, document.source)
        return _Removal(commit, _Name(replacement.path, symbol.qualified, overload))

    def _same_symbol(
        self, path: str, name: str, wanted: Prints, *, has_history: bool
    ) -> Place | None:
        """Look for a symbol by its code. If history saw it go, only its own name is tried."""
        code = self._code
        last_part = name_parts(name)[-1]
        namesakes = code.finder.namesakes([last_part])[last_part]
        # Code is often copied in one commit and deleted in the next.
        same_name = [place for place in namesakes if name_of(place) == name]
        if has_history:
            return _if_single([place for place in same_name if code.matches(place, wanted)])
        neighbours = []
        for file in filter(None, map(code.file, self._likely_paths(path))):
            neighbours += [Place(file, number) for number in range(len(file.facts.symbols))]
        for candidates in (same_name, namesakes, neighbours):
            matches = [place for place in candidates if code.matches(place, wanted, name)]
            if len(matches) == 1:
                return matches[0]
        # A newer parser may know one more symbol around it, which lengthens its name.
        nested = [place for place in namesakes if place.file.path == path]
        if place := _if_single([place for place in nested if _adds_a_scope(name_of(place), name)]):
            return place
        if not code.repository.shallow_commits():
            return None
        # It was moved, and edited or renamed too, in the history that this clone lacks.
        return _if_single(same_name) or self._same_text(path, last_part, wanted)

    def _same_text(self, path: str, name: str, wanted: Prints) -> Place | None:
        """Find the one symbol, anywhere, that has the anchored text but for its name."""
        code = self._code
        snapshot = code.snapshot
        key = digest(snapshot.commit, snapshot.edits, path, name, sorted(wanted))
        matches = _SAME_TEXT.get(code.workspace.facts, key)
        if matches is None:
            matches = []
            for outline in code.finder.outlines(_in_language_of(path, snapshot.files)):
                for number, symbol in enumerate(outline.facts.symbols):
                    if fingerprints.text_print_as(name, symbol, outline.source) in wanted:
                        matches.append((outline.path, number))
            _SAME_TEXT.put(code.workspace.facts, key, value=matches)
        places = []
        for match_path, number in matches:
            if file := code.file(match_path):
                places.append(Place(file, number))
        return _if_single(places)

    def _likely_paths(self, path: str) -> list[str]:
        """List the files that may now hold a symbol that was in `path`.

        First comes that file or, if it is gone, those of the same name. Then come the edited files
        in its language.
        """
        snapshot = self._code.snapshot
        paths = [path]
        if path not in snapshot.files:
            paths = self._same_base_name(path)
        paths += _in_language_of(path, snapshot.edits)
        return list(dict.fromkeys(paths))[:_MAX_LIKELY_PATHS]

    def _same_base_name(self, path: str) -> list[str]:
        ending = f"/{posixpath.basename(path)}"
        return [other for other in self._code.snapshot.files if f"/{other}".endswith(ending)]

    def _same_file(self, path: str, wanted: Prints) -> Place | None:
        """Look for a file by its blob, or else by its code among the files of the same name."""
        code = self._code
        files = code.snapshot.files.items()
        same_blob = [
            other for other, entry in files if fingerprints.blob_print(entry.blob) in wanted
        ]
        places = []
        for candidate in same_blob or self._same_base_name(path):
            places += code.places(candidate, "")
        return _if_single([place for place in places if code.matches(place, wanted)])


def _in_language_of(path: str, paths: Iterable[str]) -> list[str]:
    language = language_of(path)
    return [other for other in paths if language_of(other) == language]


def _adds_a_scope(longer: str, name: str) -> bool:
    """Tell whether a qualified name is another with one more scope, as `a.b.c` is to `a.c`."""
    parts = longer.split(".")
    return any(".".join(parts[:at] + parts[at + 1 :]) == name for at in range(len(parts) - 1))


def _if_single(places: list[Place]) -> Place | None:
    return places[0] if len(places) == 1 else None
