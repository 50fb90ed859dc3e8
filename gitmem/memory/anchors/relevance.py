"""Find the anchors that lead to the target of a `why`, whatever it was once called."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from callgraph.languages import LANGUAGES
from gitmem.git.snapshot import Snapshot
from gitmem.history.answer import TracedTarget
from gitmem.history.target import Place, name_parts
from gitmem.memory.anchors.code import Code, name_of
from gitmem.memory.anchors.fingerprints import CODE_SCHEMES, OVERLOAD, of_scheme
from gitmem.memory.anchors.states import deciding_verdicts
from gitmem.memory.catalog import AnchorUse
from gitmem.memory.describing import Describer
from gitmem.memory.model import (
    LIVE,
    Anchor,
    Memory,
    StoredMemory,
)
from gitmem.memory.query import Order, Query
from gitmem.memory.reports import RelevantMemory
from gitmem.memory.store import MemoryStore

_MAX_LISTED = 50
_EXCERPT_LENGTH = 600


class _Match(NamedTuple):
    """A memory on the target."""

    report: RelevantMemory
    # The commits from which the target was being edited when it was written.
    edited_from: set[str]
    # It is about other code, and only mentions the target.
    is_in_passing: bool


def relevant_memories(
    store: MemoryStore, snapshot: Snapshot, target: TracedTarget, *, everything: bool
) -> tuple[list[RelevantMemory], int]:
    """Report the memories on a target, the most useful first, and count those left out."""
    with Describer(store, snapshot) as describer:
        subject = _Subject(target, describer.judge.code)
        live = Query(status=LIVE, numbers=_candidate_files(store, describer, subject))
        entries = store.entries(live, Order.MOST_USEFUL_FIRST)
        matches: list[_Match] = []
        left_out = 0
        for position, entry in enumerate(entries):
            if len(matches) == _MAX_LISTED and not everything:
                left_out = len(entries) - position
                break
            for stored in store.select(Query(numbers=[entry.number])):
                if match := _match(describer, subject, stored):
                    matches.append(match)
    _share_produced_commits(matches)
    matches.sort(key=lambda match: match.is_in_passing)
    return [match.report for match in matches], left_out


def _candidate_files(store: MemoryStore, describer: Describer, subject: "_Subject") -> set[int]:
    """Find the numbers of the files that have an anchor which may lead to the target."""
    numbers = set()
    for anchor, files in subject.nearby_anchors(store):
        if not subject.may_be(anchor):
            continue
        # One that a person wrote has no hash, and can be followed only with its memory's date.
        if not anchor.hash or subject.holds(anchor, describer.judge.follower.locate(anchor).place):
            numbers.update(files)
    return numbers


def _match(describer: Describer, subject: "_Subject", stored: StoredMemory) -> _Match | None:
    verdicts = describer.verdicts(stored, blame=True)
    on_target = [verdict for verdict in verdicts if subject.holds(verdict.anchor, verdict.place)]
    if not on_target:
        return None
    produced = None
    for verdict in on_target:
        if produced := describer.judge.produced(verdict, stored):
            break
    report = RelevantMemory(
        **describer.report(stored, verdicts, also=on_target),
        excerpt=excerpt_of(stored.memory),
        produced=produced,
    )
    return _Match(
        report,
        edited_from={verdict.anchor.commit for verdict in on_target if verdict.anchor.edited},
        is_in_passing=not any(verdict in on_target for verdict in deciding_verdicts(verdicts)),
    )


def excerpt_of(memory: Memory) -> str:
    """Return the start of what a memory says beyond its title, on one line."""
    text = memory.text
    if exchange := memory.exchange:
        text = exchange.answer
    if memory.title != memory.topic and (decision := memory.decision):
        text = decision.text.replace(decision.statement, "", 1) or f"Asked: {memory.topic}"
    line = " ".join(text[: 2 * _EXCERPT_LENGTH].split())
    # A note's title is its own opening.
    return line.lstrip("# ").removeprefix(memory.title).strip()[:_EXCERPT_LENGTH]


def _share_produced_commits(matches: list[_Match]) -> None:
    """Credit a commit to its conversation's earlier turns too, whose drafts no commit holds."""
    commits: dict[tuple[str | None, str], str | None] = {}
    for report, edited_from, _ in matches:
        if report["conversation"] and report["produced"]:
            for base in edited_from:
                commits[report["conversation"], base] = report["produced"]
    for report, edited_from, _ in matches:
        for base in edited_from:
            if not report["produced"]:
                report["produced"] = commits.get((report["conversation"], base))


class _Subject:
    """The target of a `why`, with every path and name that it has had."""

    def __init__(self, target: TracedTarget, code: Code) -> None:
        subject = target.subject
        self._code = code
        self._kind = subject.kind
        self._path = subject.path
        self._line = subject.start_line
        self._end_line = subject.end_line
        self._is_symbol = subject.is_symbol
        self._name = subject.name if subject.is_symbol else ""
        self._is_deleted = target.is_deleted
        self._has_gaps = target.has_gaps
        self._identities = target.identities

    @cached_property
    def _places(self) -> list[Place]:
        """The target itself, and then the symbols inside it."""
        if self._is_deleted:
            return []
        file = self._code.file(self._path)
        if file is None:
            return []
        symbols = [Place(file, number) for number in range(len(file.facts.symbols))]
        if not self._is_symbol:
            return [Place(file), *filter(self._overlaps, symbols)]
        itself = self._code.places(self._path, self._name)
        if LANGUAGES[file.language].overloads:  # elsewhere namesakes are parts of one thing
            itself = [place for place in itself if place.symbol.start_line == self._line]
        return itself + [place for place in symbols if name_of(place).startswith(f"{self._name}.")]

    def _overlaps(self, place: Place) -> bool:
        return place.symbol.first_line <= self._end_line and place.symbol.end_line >= self._line

    @cached_property
    def _names(self) -> set[str]:
        """The names of the symbols in it, and those that it has had."""
        names = set(map(name_of, self._places))
        names.update(name for _, name in self._identities)
        return names - {""}

    def nearby_anchors(self, store: MemoryStore) -> Iterator[AnchorUse]:
        """Yield the anchors that share a path or a name with it. A file may have been anywhere."""
        paths = {path for path, _ in self._identities} | {""}
        for path in paths:
            yield from store.catalog.anchors_with_path(path)
        for name in self._names:
            yield from store.catalog.anchors_with_symbol(name)
        if not self._is_symbol:
            yield from store.catalog.anchors_with_symbol("")
        elif self._has_gaps and self._places:
            # Where history is missing, only its code tells that it was both moved and renamed.
            for fingerprint in of_scheme(self._code.prints(self._places[0]), CODE_SCHEMES):
                yield from store.catalog.anchors_with_fingerprint(fingerprint)

    def _names_it_in_history(self, anchor: Anchor) -> bool:
        """Return whether an anchor names the target, or something in it, by a name it has had."""
        for path, name in self._identities:
            if anchor.path != path:
                continue
            if (
                self._kind == "file"
                or anchor.symbol == name
                or anchor.symbol.startswith(f"{name}.")
            ):
                return True
            if self._kind == "lines" and anchor.symbol in self._names:
                return True
        return False

    def may_be(self, anchor: Anchor) -> bool:
        """Return whether an anchor is worth following. It is cheaper than `holds`."""
        if self._names_it_in_history(anchor):
            return True
        if not anchor.hash:
            last_names = {name_parts(name)[-1] for name in self._names}
            return bool(anchor.symbol) and name_parts(anchor.symbol)[-1] in last_names
        if anchor.symbol in self._names:
            return OVERLOAD in anchor.hash or not self._code.places(anchor.path, anchor.symbol)
        # It may have been renamed where history cannot show it.
        wanted = frozenset(anchor.hash.split())
        return bool(self._places) and self._code.matches(self._places[0], wanted, anchor.symbol)

    def holds(self, anchor: Anchor, place: Place | None) -> bool:
        """Return whether an anchor, which was followed to `place`, is on the target."""
        if place is None or self._is_deleted:
            return self._names_it_in_history(anchor)
        if place.file.path != self._path:
            return False
        return any(own.number == place.number for own in self._places)
