"""Pair a symbol with its earlier self: by name, then by likeness among those that vanished."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from callgraph.document import Document, Version
from callgraph.symbols import CALLABLE_KINDS, VALUE_KINDS, Symbol

# Bodies this short resemble each other by accident, so more must agree.
_SHORT_BODY = 20
_TRIVIAL_BODY = 6
_WORD_SLACK = 0.15
_MAX_COMPARED = 25
_TWIN = 0.8
_MIN_EXTRACTED_WORDS = 6
_EXTRACTED_SHARE = 0.6
_PART_SHARE = 0.25
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Match(NamedTuple):
    score: float
    version: Version


def family(symbol: Symbol) -> str:
    """Kinds between which a symbol may change and stay itself."""
    if symbol.kind in CALLABLE_KINDS:
        return "callable"
    if symbol.kind in VALUE_KINDS:
        return "value"
    return "type" if symbol.kind in ("class", "module") else symbol.kind


def namesake(new: Version, old_document: Document) -> Version | None:
    """The symbol that had this one's qualified name, telling overloads apart."""
    olds, news = _named_like(new.symbol, old_document), _named_like(new.symbol, new.document)
    if len(olds) == 1 and len(news) == 1:
        return olds[0]
    if not olds and len(news) == 1:  # a constant became a function, or a function a class
        others = [
            i for i, s in enumerate(old_document.symbols) if s.qualified == new.symbol.qualified
        ]
        survivors = [s for s in new.document.symbols if s.qualified == new.symbol.qualified]
        return old_document.version(others[0]) if len(others) == len(survivors) == 1 else None
    return _pair_overloads(news, olds).get(new.index)


def _named_like(symbol: Symbol, document: Document) -> list[Version]:
    return [
        document.version(index)
        for index, other in enumerate(document.symbols)
        if other.qualified == symbol.qualified and family(other) == family(symbol)
    ]


def _pair_overloads(news: list[Version], olds: list[Version]) -> dict[int, Version]:
    pairs: dict[int, Version] = {}
    olds = list(olds)
    for new in news:
        if same := next((old for old in olds if old.text == new.text), None):
            pairs[new.index] = same
            olds.remove(same)
    ranked = sorted(
        (
            (new.symbol.overload == old.symbol.overload, _overload_likeness(new, old), new, old)
            for new in news
            if new.index not in pairs
            for old in olds
        ),
        key=lambda row: row[:2],
        reverse=True,
    )
    for _, _, new, old in ranked:
        if new.index not in pairs and old in olds:
            pairs[new.index] = old
            olds.remove(old)
    return pairs


def _overload_likeness(new: Version, old: Version) -> float:
    return likeness(new.body_tokens, old.body_tokens) + likeness(
        new.header_tokens, old.header_tokens
    )


def vanished(old_document: Document, new_document: Document | None) -> list[Version]:
    """The symbols of a file that have no namesake in its next version."""
    if new_document is None:
        return old_document.versions()
    groups: dict[tuple[str, str], tuple[list[Version], list[Version]]] = {}
    for side, document in enumerate((old_document, new_document)):
        for version in document.versions():
            key = version.symbol.qualified, family(version.symbol)
            groups.setdefault(key, ([], []))[side].append(version)
    gone: list[Version] = []
    for olds, news in groups.values():
        if len(olds) > len(news):
            kept = _pair_overloads(news, olds).values()
            gone += [old for old in olds if old not in kept]
    return gone


def likeness(first: Sequence[str], second: Sequence[str]) -> float:
    if first == second:
        return 1.0
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(first, second)


def closest(new: Version, candidates: Iterable[Version], *, same_file: bool) -> Match | None:
    """The candidate that most likely became `new`, if any is like enough."""
    kin = [old for old in candidates if family(old.symbol) == family(new.symbol)]
    matches = (Match(_score(new, old, same_file), old) for old in _plausible(new, kin))
    return max((match for match in matches if match.score), key=lambda m: m.score, default=None)


def _plausible(new: Version, candidates: list[Version]) -> list[Version]:
    """The few that share most words, before the dearer work of comparing syntax."""
    wanted = words(new.text)

    def overlap(old: Version) -> float:
        found = words(old.text)
        shared = len(wanted & found)
        if old.symbol.name == new.symbol.name:
            return 1 + shared / (len(wanted | found) or 1)
        return shared / len(wanted | found) if shared > 0.3 * min(len(wanted), len(found)) else 0.0

    scored = sorted(((overlap(old), old) for old in candidates), key=lambda pair: -pair[0])
    return [old for score, old in scored[:_MAX_COMPARED] if score or not wanted]


def words(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\w{3,}", text))


def _score(new: Version, old: Version, same_file: bool) -> float:
    """Zero when the two are not alike enough for how much else differs."""
    body = likeness(new.body_tokens, old.body_tokens)
    header = likeness(new.header_tokens, old.header_tokens)
    name = likeness(_name_words(new.symbol.name), _name_words(old.symbol.name))
    size = min(len(new.body_tokens), len(old.body_tokens))
    same_scope = new.symbol.scope == old.symbol.scope
    if name == 1:
        needed = 0.5 if size >= _SHORT_BODY else 0.6
        if (same_file and _scope_was_renamed(new, old)) or (
            same_scope and (same_file or (header > 0.8 and new.symbol.scope))
        ):
            needed = 0.35
        elif header > 0.8 and same_scope and len(_name_words(new.symbol.name)) > 2:
            needed = 0.25  # so long a name and the same signature do not recur by chance
    elif name >= 0.75 and family(new.symbol) == "value":
        needed = 0.7
    elif size < _TRIVIAL_BODY:
        needed = 1.0 if same_file and header > 0.8 and (name >= 0.5 or _in_place(new, old)) else 2.0
    elif size < _SHORT_BODY:
        needed = 0.9 - 0.2 * name if same_file else 1.0 if name >= 0.5 else 2.0
    else:
        needed = (0.65 if same_file else 0.75) - 0.15 * name
    if same_file and same_scope and size >= _TRIVIAL_BODY and _in_place(new, old):
        needed -= 0.1
    if body < needed or _word_likeness(new, old) < needed - _WORD_SLACK:
        return 0.0
    return body + 0.3 * name + 0.2 * header + 0.1 * same_scope


def _word_likeness(new: Version, old: Version) -> float:
    """Punctuation alone makes any two bodies a third alike."""
    first, second = (
        [t for t in each.body_tokens if len(t) > 2 or t.isalnum()] for each in (new, old)
    )
    return likeness(first, second)


def _scope_was_renamed(new: Version, old: Version) -> bool:
    """Whether each stands in a class that the other's file does not have."""
    return not any(
        symbol.qualified == one.symbol.scope
        for one, other in ((new, old), (old, new))
        for symbol in other.document.symbols
    )


def _name_words(name: str) -> list[str]:
    return [word.lower() for word in _NAME_WORDS.findall(name)] or [name]


def _in_place(new: Version, old: Version) -> bool:
    """Whether both stand between the same neighbours."""
    return _neighbours(new) == _neighbours(old)


def _neighbours(version: Version) -> list[str]:
    siblings = version.document.members[version.symbol.parent]
    position = siblings.index(version.index)
    return [
        version.document.symbols[siblings[near]].name if 0 <= near < len(siblings) else ""
        for near in (position - 1, position + 1)
    ]


def earlier_self(new: Version, old_document: Document) -> Version | None:
    """What this symbol was in an earlier version of its file, perhaps under another name."""
    if old := namesake(new, old_document):
        return old
    match = closest(new, vanished(old_document, new.document), same_file=True)
    if match is None:
        return None
    # Another newcomer may be the true heir, and this one only its look-alike.
    heir = closest(match.version, vanished(new.document, old_document), same_file=True)
    if heir and heir.version.index != new.index and heir.score > match.score:
        return None
    return match.version


def extracted_from(new: Version, before: Document, after: Document | None) -> Version | None:
    """The function in `before` that lost most of the code that `new` is made of."""
    code = {word for token in new.body_tokens for word in words(token.encode())}
    ours = [word for word in re.findall(rb"\w{3,}", b"\n".join(_code_lines(new))) if word in code]
    if len(ours) < _MIN_EXTRACTED_WORDS or family(new.symbol) != "callable":
        return None
    from rapidfuzz.distance import LCSseq

    best, most = None, 0
    for old in before.versions():
        if family(old.symbol) != "callable" or (after and old.text in after.source):
            continue
        survivor = namesake(old, after) if after else None
        kept = Counter(_code_lines(survivor) if survivor else ())
        if survivor and new.text in survivor.text:  # it was split off into an inner function
            kept -= Counter(_code_lines(new))
        lost = []
        for line in _code_lines(old):
            kept[line] -= 1
            lost += re.findall(rb"\w{3,}", line) if kept[line] < 0 else []
        shared = LCSseq.similarity(ours, lost)
        # It may also have been put together from several, each of which gave nearly all it had.
        is_a_part = shared >= max(len(lost) * _TWIN, len(ours) * _PART_SHARE, _MIN_EXTRACTED_WORDS)
        if shared > most and (is_a_part or shared > len(ours) * _EXTRACTED_SHARE):
            best, most = old, shared
    return best


def is_twin(new: Version, old: Version) -> bool:
    """Whether two namesakes are the same code, and do not merely share a name."""
    return likeness(new.body_tokens, old.body_tokens) >= _TWIN


def _code_lines(version: Version) -> list[bytes]:
    """Its lines, less the doc comment and the first line of the definition."""
    symbol = version.symbol
    lines = version.text.split(b"\n")[symbol.start_line - symbol.first_line + 1 :]
    docs = set(map(bytes.strip, symbol.doc.encode().split(b"\n")))
    return [line for line in map(bytes.strip, lines) if line not in docs]
