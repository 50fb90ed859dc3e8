"""Tie a new memory to the code as it stands: what it is about, and what its text names."""

import re
import time
from collections.abc import Collection, Iterator, Sequence

from callgraph.languages import LANGUAGES
from callgraph.symbols import NO_PARENT, VALUE_KINDS
from gitmem.errors import GitmemError, TargetError
from gitmem.history.definitions import Definitions
from gitmem.history.keys import find_key
from gitmem.history.target import (
    Place,
    is_named,
    leading_places,
    name_parts,
    parse_target,
    symbols_at,
)
from gitmem.index.roles import is_secondary
from gitmem.memory.anchors.code import Code, name_of
from gitmem.memory.anchors.fingerprints import (
    CODE_SCHEMES,
    Prints,
    join_prints,
    of_scheme,
    overload_print,
)
from gitmem.memory.anchors.narrowing import lines_followed, lines_meant, narrowed
from gitmem.memory.model import Anchor
from gitmem.memory.text.mentions import is_ordinary_word, mentions, words_in_capitals

MAX_MENTIONED = 8
# A turn that ends by committing is saved just after its commit.
_JUST_COMMITTED_SECONDS = 15 * 60
_MARKUP_KINDS = ("rule", "element")


def anchors_about(code: Code, targets: Sequence[str], text: str, *, at_work: bool) -> list[Anchor]:
    """Anchor a text to targets that a user named. Raises TargetError for one that is not there.

    `at_work` allows that the memory comes from making the change that the code is under.
    """
    anchors = [
        anchor for target in targets for anchor in _anchors_for_target(code, target, text, at_work)
    ]
    return list(dict.fromkeys(anchors))


def renewed(code: Code, old: Anchor, place: Place, text: str, *, at_work: bool) -> Anchor:
    """Anchor anew to the place that an old anchor was followed to, and to the same lines of it."""
    anchor = anchor_at(code, place, at_work=at_work)._replace(mentioned=old.mentioned)
    followed = lines_followed(code, old, place) if old.lines else set()
    return narrowed(anchor, place, followed or lines_meant(place, text))


def _lines_named(place: Place) -> Collection[int]:
    """Return the lines of a target. The line that opens a symbol stands for all of it."""
    if place.lines is None:
        return ()
    if place.number is not None:
        symbol = place.symbol
        is_whole = place.lines.first <= symbol.start_line and place.lines.last >= symbol.end_line
        if is_whole or place.lines.last <= symbol.start_line:
            return ()
    return place.lines.numbers()


def _anchors_for_target(code: Code, target: str, text: str, at_work: bool) -> list[Anchor]:
    question = parse_target(code.snapshot, target)
    if found := code.finder.locate(question) or find_key(code.snapshot, code.finder, question):
        anchors = []
        for place in symbols_at(found):
            numbers = _lines_named(place) or lines_meant(place, text)
            anchors.append(narrowed(anchor_at(code, place, at_work=at_work), place, numbers))
        return anchors
    folder = code.repository.from_root(target.strip())
    if code.has_folder(folder):
        return [Anchor(f"{folder}/")]
    suggestions = code.finder.suggestions(question)
    if question.name and (question.path is None or question.path in code.snapshot.files):
        raise Definitions(code.snapshot, code.finder, question).not_found_error(suggestions)
    message = f"no file {question.path}"
    if suggestions:
        message += "; did you mean one of these?"
    raise TargetError(message, suggestions)


def anchor_at(code: Code, place: Place, *, at_work: bool = False) -> Anchor:
    """Anchor to a file or a symbol as it stands. `at_work` is as in `anchors_about`."""
    file = place.file
    name = name_of(place)
    prints = code.prints(place)
    anchor = Anchor(file.path, name, join_prints(prints), code.snapshot.commit)
    if not prints:
        return anchor
    if name and (LANGUAGES[file.language].overloads or len(code.places(file.path, name)) > 1):
        which = overload_print(place.symbol, file.facts.symbols, file.source)
        anchor = anchor._replace(hash=f"{anchor.hash} {which}")
    if at_work:
        return _mark_if_edited(code, anchor, file.blob, prints)
    return anchor


def _mark_if_edited(code: Code, anchor: Anchor, blob: str, prints: Prints) -> Anchor:
    """Mark an anchor whose code has uncommitted changes, or has just been committed."""
    verbatim = prints - of_scheme(prints, CODE_SCHEMES)

    def differs_from(commit: str) -> bool:
        earlier = code.prints_at(commit, anchor.path, anchor.symbol)
        return not any(old & verbatim for old in earlier)

    if anchor.path in code.snapshot.edits and differs_from(anchor.commit):
        return anchor._replace(edited=True)
    parent = _parent_if_just_committed(code)
    if parent and code.blob_at(parent, anchor.path) != blob and differs_from(parent):
        return anchor._replace(edited=True, commit=parent)
    return anchor


def _parent_if_just_committed(code: Code) -> str:
    """Return HEAD's parent if HEAD was just made here, and not by a merge, a pull or a checkout."""
    arguments = ["log", "-g", "-1", "--format=%ct %P %gs", "HEAD", "--"]
    entry = code.repository.git.run(*arguments, accept=(0, 128))
    match = re.match(rb"(?P<time>\d+) (?P<parent>\w+) commit(?: \(amend\))?:", entry)
    if match and 0 <= time.time() - int(match["time"]) < _JUST_COMMITTED_SECONDS:
        return match["parent"].decode()
    return ""


def anchors_in(code: Code, text: str, known: Sequence[Anchor], *, at_work: bool) -> list[Anchor]:
    """Anchor to the symbols and paths that a text names without doubt, beyond those `known`."""
    places = {}
    for place in _mentioned_places(code, text, known):
        places[place.file.path, name_of(place)] = place
    for anchor in known:
        places.pop((anchor.path, anchor.symbol), None)
    # "f in a.py" is about f, and not about the file.
    files_of_symbols = {path for path, name in places if name}
    files_of_symbols.update(anchor.path for anchor in known if anchor.symbol)
    kept = [place for (path, name), place in places.items() if name or path not in files_of_symbols]
    anchors = []
    for place in kept[:MAX_MENTIONED]:
        anchor = anchor_at(code, place, at_work=at_work)._replace(mentioned=True)
        anchors.append(narrowed(anchor, place, lines_meant(place, text)))
    return anchors


def _mentioned_places(code: Code, text: str, known: Sequence[Anchor]) -> Iterator[Place]:
    """Yield what the text's paths point at, and then what its bare names do."""
    names = []
    near = {anchor.path for anchor in known}
    for word in mentions(text):
        place = None
        try:
            question = parse_target(code.snapshot, word)
            if question.path in code.snapshot.files:
                place = code.finder.locate(question)
        except GitmemError:  # the word is no target
            continue
        if place and place.file.blob:
            near.add(place.file.path)
            yield from symbols_at(place)
        elif question.path is None:
            names.append(word)
    capitals = words_in_capitals(text)
    namesakes = code.finder.namesakes([*map(_last_part, names), *capitals])
    for name in names:
        candidates = meant_by(name, namesakes[_last_part(name)])
        if place := only_one(candidates, near):
            yield place
    for word in capitals:
        values = [place for place in namesakes[word] if place.symbol.kind in VALUE_KINDS]
        if place := only_one(meant_by(word, values), near):
            yield place


def only_one(places: list[Place], near: set[str]) -> Place | None:
    """Pick the one namesake in the `near` files, or else the one outside tests and examples."""
    nearby = [place for place in places if place.file.path in near]
    for candidates in (nearby, leading_places(places)):
        if len(candidates) == 1:
            return candidates[0]
    return None


def _last_part(name: str) -> str:
    return name_parts(name)[-1]


def meant_by(word: str, places: list[Place]) -> list[Place]:
    """Of the symbols that have a word's last part as their name, keep those that it can mean."""
    *scopes, last = name_parts(word)

    def fits(place: Place) -> bool:
        symbol, path = place.symbol, place.file.path
        if symbol.kind in _MARKUP_KINDS:
            return False
        if scopes:  # `client.send` is how `Client.send` is called
            scope = symbol.scope.lower() or _go_package(place)
            return is_named(symbol, path, word) or scope == ".".join(scopes).lower()
        # `timeout` is likelier a parameter than some class's property, or a test's fixture.
        is_prominent = symbol.parent == NO_PARENT or word.endswith("()")
        if LANGUAGES[place.file.language].is_auxiliary:  # `test` is seldom the Makefile's
            is_prominent = False
        return not is_ordinary_word(last) or (is_prominent and not is_secondary(path))

    return list(filter(fits, places))


def _go_package(place: Place) -> str:
    """Return the name that qualifies a Go symbol elsewhere. It need not be that of its folder."""
    clause = place.file.language == "go" and re.search(rb"(?m)^package (\w+)", place.file.source)
    return clause[1].decode() if clause else ""
