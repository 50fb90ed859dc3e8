"""Work out which lines of a class or a file a memory is about."""

import re
from collections import Counter
from collections.abc import Collection

from callgraph.symbols import CALLABLE_KINDS, descendants
from gitmem.history.alignment import Alignment
from gitmem.history.target import Place, name_parts
from gitmem.memory.anchors.code import Code
from gitmem.memory.anchors.lines import MAX_RUNS, MAX_SMALL, Lines
from gitmem.memory.model import Anchor
from gitmem.memory.text.mentions import mentions
from gitmem.memory.text.words import NOTE_PHRASING, REQUEST_PHRASING, STOP_WORDS
from gitmem.store.terms import stems

_PHRASING = STOP_WORDS | NOTE_PHRASING | REQUEST_PHRASING
# One plain word in common with a line is chance.
_MIN_SHARED_WORDS = 2


def text_of(place: Place) -> bytes:
    if place.number is None:
        return place.file.source
    return place.file.source[place.symbol.start : place.symbol.end]


def lines_of(place: Place) -> Lines:
    """Read a symbol or a file as lines, with the numbers that they have in the file."""
    return Lines(text_of(place), _first_line(place))


def is_large(place: Place) -> bool:
    return text_of(place).count(b"\n") >= MAX_SMALL


def narrowed(anchor: Anchor, place: Place, numbers: Collection[int]) -> Anchor:
    """Give an anchor the fingerprints of these lines of its place."""
    return anchor._replace(lines=lines_of(place).fingerprint(numbers))


def lines_meant(place: Place, text: str) -> set[int]:
    """Find the lines of a large class or source file that a text speaks of. It may find none."""
    is_function = place.number is not None and place.symbol.kind in CALLABLE_KINDS
    if is_function or not place.file.language or not is_large(place):
        return set()
    own_name = "" if place.number is None else place.symbol.qualified
    names = {name_parts(word)[-1] for word in mentions(text)} - {*name_parts(own_name)}
    tokens = lines_of(place).tokens
    numbers = _lines_of_members(place, names)
    if not numbers:
        numbers = {number for number, own in tokens.items() if names.intersection(own)}
    if not numbers:
        words = [word for word in re.findall(r"\w+", text) if word.lower() not in _PHRASING]
        numbers = _lines_sharing(tokens, set(stems(" ".join(words))) - set(stems(own_name)))
    return numbers


def lines_followed(code: Code, old: Anchor, place: Place) -> set[int]:
    """Find an anchor's lines in today's code, and for those that were edited, what they became."""
    numbers = set(lines_of(place).find(old.lines))
    for old_text in code.texts_at(code.known_commit(old.commit), old.path, old.symbol):
        before = set(Lines(old_text, 0).find(old.lines))
        text = text_of(place)
        alignment = Alignment(text, old_text)
        for line in range(text.count(b"\n") + 1):
            if any(source in before for source, _ in alignment.sources(line)):
                numbers.add(_first_line(place) + line)
    return numbers


def _first_line(place: Place) -> int:
    if place.number is None:
        return 1
    return place.symbol.first_line


def _lines_of_members(place: Place, names: set[str]) -> set[int]:
    symbols = place.file.facts.symbols
    inside = symbols
    if place.number is not None:
        inside = [symbols[number] for number in descendants(symbols, place.number)]
    numbers: set[int] = set()
    for symbol in inside:
        if symbol.name in names:
            numbers.update(range(symbol.first_line, symbol.end_line + 1))
    return numbers


def _lines_sharing(tokens: dict[int, list[str]], wanted: set[str]) -> set[int]:
    """Find the few lines that have most of these stems."""
    shared = Counter(
        {number: len(wanted.intersection(stems(" ".join(own)))) for number, own in tokens.items()}
    )
    most = max(shared.values(), default=0)
    best = {number for number, count in shared.items() if count == most}
    if most < _MIN_SHARED_WORDS or len(best) > MAX_RUNS:
        return set()
    return best
