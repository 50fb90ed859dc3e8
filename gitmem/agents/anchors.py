"""Tie a captured turn to the code that it changed, read and named. What is not found is skipped."""

import re
from collections.abc import Iterator, Sequence

from agent_hooks.events import CHANGE
from callgraph.symbols import enclosing
from gitmem.agents.outline import REMOVAL, hunk_spans, is_within, line_digest, lines_of
from gitmem.errors import GitmemError
from gitmem.git.process import literal
from gitmem.history.target import Place
from gitmem.log import log_failure
from gitmem.memory.anchors.anchoring import anchor_at, anchors_in
from gitmem.memory.anchors.code import Code, name_of
from gitmem.memory.anchors.fingerprints import CODE_SCHEMES, of_scheme
from gitmem.memory.anchors.narrowing import narrowed
from gitmem.memory.capture import Work, paths_of
from gitmem.memory.files.fields import MAX_ANCHORS
from gitmem.memory.model import Anchor, Memory

# A change to more symbols than this is a change to the file.
_MAX_SYMBOLS = 8
_MAX_HUNK_LINES = 2000


def anchors_of(code: Code, memory: Memory, work: Sequence[Work], began: float) -> list[Anchor]:
    """Anchor a turn. Only what it changed is marked `edited`, so no other commit counts as its."""
    changed, read = paths_of(work)
    anchors: list[Anchor] = []
    if changed:
        base = _head_at(code, began)
        for path in changed:
            anchors += _anchors_of_change(code, path, work, base)
    # An earlier answer in the same turn has its anchors already.
    targets = {anchor.target for anchor in anchors}
    anchors += [anchor for anchor in memory.anchors if anchor.hash and anchor.target not in targets]
    read_files = []
    for path in read:
        if place := _whole_file(code, path):
            read_files.append(anchor_at(code, place))
    try:
        anchors += anchors_in(code, memory.prose, anchors + read_files, at_work=False)
    except GitmemError as error:  # failing would also cost the anchors of what it changed
        log_failure(f"memory {memory.id} has no anchors for the code that it names", error)
    anchored_paths = {anchor.path for anchor in anchors}
    for anchor in read_files:
        if anchor.path not in anchored_paths:
            anchors.append(anchor._replace(mentioned=True))
    return anchors[:MAX_ANCHORS]


def _anchors_of_change(code: Code, path: str, work: Sequence[Work], base: str) -> Iterator[Anchor]:
    steps = [step for step in work if step.subject == path and step.action == CHANGE]
    names = [step.name for step in steps]
    lines = _own_lines(code, path, base, steps)
    for place in _changed_places(code, path, names, lines):
        anchor = anchor_at(code, place)
        if _has_changed(code, place, base):
            anchor = narrowed(anchor, place, set(lines))._replace(edited=True, commit=base)
        yield anchor


def _own_lines(code: Code, path: str, base: str, steps: Sequence[Work]) -> list[int]:
    """List the lines that differ from `base`, less those that were edited before the turn."""
    changed = list(_changed_lines(code, path, base))
    file = code.file(path)
    if not (file and all(step.lines for step in steps)):
        return changed
    written = {digest for step in steps for digest in step.lines.split()}
    lines = lines_of(file.source)
    # A deletion is marked by the line above it, which is as it was.
    as_before = set()
    if REMOVAL in written:
        as_before = set(lines_of(code.repository.objects.text(f"{base}:{path}")))
    own = []
    for number in changed:
        line = "".join(lines[number - 1 : number])
        if line_digest(line) in written or line in as_before:
            own.append(number)
    return own or changed


def _head_at(code: Code, moment: float) -> str:
    """Find the commit that HEAD was at. The turn may have made commits of its own since."""
    arguments = ["log", "-g", "-200", "--date=unix", "--format=%H %gd", "HEAD", "--"]
    reflog = code.repository.git.run(*arguments, accept=(0, 128)).decode(errors="replace")
    for oid, seconds in re.findall(r"(\w+) \S*@\{(\d+)\}", reflog):
        if int(seconds) <= moment:
            return str(oid)
    return code.snapshot.commit


def _whole_file(code: Code, path: str) -> Place | None:
    """Return a file as a place, or None if it is ignored, gone, or may hold credentials."""
    file = code.file(path)
    if file and file.blob:
        return Place(file)
    return None


def _changed_places(code: Code, path: str, names: list[str], lines: list[int]) -> list[Place]:
    """List the symbols that the turn changed, or else the file. `names` are what its edits hit."""
    whole = _whole_file(code, path)
    if not whole:
        return []
    symbols = whole.file.facts.symbols
    numbers = dict.fromkeys(enclosing(symbols, line) for line in lines)
    places = [Place(whole.file, number) for number in numbers if number is not None]
    if all(names):  # the other changes in the file are someone else's, or an earlier turn's
        places = [place for place in places if _overlaps_any(name_of(place), names)] or places
    # A class is changed by any change inside it, which would make the turn stale too soon.
    innermost = [place for place in places if not _encloses_any(place, places)]
    if 0 < len(innermost) <= _MAX_SYMBOLS:
        return innermost
    return [whole]


def _overlaps_any(symbol: str, names: list[str]) -> bool:
    return any(is_within(name, symbol) or is_within(symbol, name) for name in names)


def _encloses_any(place: Place, others: list[Place]) -> bool:
    prefix = f"{name_of(place)}."
    return any(name_of(other).startswith(prefix) for other in others)


def _changed_lines(code: Code, path: str, base: str) -> Iterator[int]:
    options = ["-p", "-U0", "--no-ext-diff", "--no-textconv", base, "--", literal(path)]
    patch = code.repository.git.run("diff-index", *options, accept=(0, 128))
    is_new = not code.blob_at(base, path)
    if is_new and (file := code.file(path)):
        yield from range(1, min(file.source.count(b"\n") + 1, _MAX_HUNK_LINES) + 1)
    for first, last in hunk_spans(patch.decode(errors="replace")):
        yield from range(first, min(last + 1, first + _MAX_HUNK_LINES))


def _has_changed(code: Code, place: Place, base: str) -> bool:
    """Return whether a place's text differs from what it was in the commit `base`."""
    prints = code.prints(place)
    verbatim = prints - of_scheme(prints, CODE_SCHEMES)
    old_prints = code.prints_at(base, place.file.path, name_of(place))
    return not any(old & verbatim for old in old_prints)
