"""Pair a symbol with its earlier version: by name, then by likeness among those that vanished."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from callgraph.document import Document, Version
from callgraph.symbols import CALLABLE_KINDS, VALUE_KINDS, Symbol

# Bodies with fewer tokens than these resemble each other by accident, so more must agree.
_SHORT_BODY = 20
_TRIVIAL_BODY = 6
# Likeness runs from 0 to 1.
_UNREACHABLE = 2.0
_SAME_CODE = 0.8
_SAME_HEADER = 0.8
# How much less alike two bodies may be once their punctuation is left out.
_WORD_SLACK = 0.15
_MIN_SHARED_WORDS = 0.3
_MAX_COMPARED = 25

_MIN_EXTRACTED_WORDS = 6
# The share of a new function's words that must come from one old function: from its only
# source, or from one of several.
_EXTRACTED_SHARE = 0.6
_PART_SHARE = 0.25

_WORD = re.compile(rb"\w{3,}")
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Match(NamedTuple):
    score: float
    version: Version


def family(symbol: Symbol) -> str:
    """Name the group of kinds between which a symbol may change and stay itself."""
    if symbol.kind in CALLABLE_KINDS:
        return "callable"
    if symbol.kind in VALUE_KINDS:
        return "value"
    if symbol.kind in ("class", "module"):
        return "type"
    return symbol.kind


def likeness(first: Sequence[str], second: Sequence[str]) -> float:
    """Measure how alike two lists of tokens are, from 0 to 1."""
    if first == second:
        return 1.0
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(first, second)


def words(text: bytes) -> set[bytes]:
    return set(_WORD.findall(text))


def earlier_self(new: Version, old_document: Document) -> Version | None:
    """Find what this symbol was in an earlier version of its file, perhaps under another name."""
    if old := namesake(new, old_document):
        return old
    match = closest(new, vanished(old_document, new.document), same_file=True)
    if match is None:
        return None
    # Another new symbol may be the true successor, and this one only its look-alike.
    added = vanished(new.document, old_document)
    successor = closest(match.version, added, same_file=True)
    if successor and successor.version.index != new.index and successor.score > match.score:
        return None
    return match.version


def is_twin(new: Version, old: Version) -> bool:
    """Tell whether two symbols of one name are the same code, and do not merely share the name."""
    return likeness(new.body_tokens, old.body_tokens) >= _SAME_CODE


# By name


def namesake(new: Version, old_document: Document) -> Version | None:
    """Find the symbol that had this one's qualified name, telling overloads apart."""
    old_named = _versions_named(new.symbol.qualified, old_document)
    new_named = _versions_named(new.symbol.qualified, new.document)
    olds = _of_same_family(new, old_named)
    news = _of_same_family(new, new_named)
    if len(olds) == 1 and len(news) == 1:
        return olds[0]
    if not olds and len(old_named) == 1 and len(new_named) == 1:
        return old_named[0]  # a constant became a function, or a function a class
    return _pair_overloads(news, olds).get(new.index)


def vanished(old_document: Document, new_document: Document | None) -> list[Version]:
    """List the symbols of a file that have no namesake in its next version."""
    if new_document is None:
        return old_document.versions()
    new_groups = _group_by_name(new_document)
    gone: list[Version] = []
    for key, olds in _group_by_name(old_document).items():
        news = new_groups[key]
        if len(olds) > len(news):
            kept = _pair_overloads(news, olds).values()
            gone += [old for old in olds if old not in kept]
    return gone


def _versions_named(qualified: str, document: Document) -> list[Version]:
    return [
        document.version(index)
        for index, symbol in enumerate(document.symbols)
        if symbol.qualified == qualified
    ]


def _of_same_family(version: Version, others: Iterable[Version]) -> list[Version]:
    wanted = family(version.symbol)
    return [other for other in others if family(other.symbol) == wanted]


def _group_by_name(document: Document) -> defaultdict[tuple[str, str], list[Version]]:
    groups = defaultdict(list)
    for version in document.versions():
        groups[version.symbol.qualified, family(version.symbol)].append(version)
    return groups


def _pair_overloads(news: list[Version], olds: list[Version]) -> dict[int, Version]:
    """Pair symbols of one name: by their text, then their parameters, then their likeness.

    Returns the old version for the index of each new one that has one.
    """
    pairs: dict[int, Version] = {}
    unpaired = list(olds)
    for new in news:
        for old in unpaired:
            if old.text == new.text:
                pairs[new.index] = old
                unpaired.remove(old)
                break
    candidates = []
    for new in news:
        if new.index not in pairs:
            candidates += [(new, old) for old in unpaired]
    candidates.sort(key=lambda pair: _rank_overloads(*pair), reverse=True)
    for new, old in candidates:
        if new.index not in pairs and old in unpaired:
            pairs[new.index] = old
            unpaired.remove(old)
    return pairs


def _rank_overloads(new: Version, old: Version) -> tuple[bool, float]:
    has_same_parameters = new.symbol.overload == old.symbol.overload
    body = likeness(new.body_tokens, old.body_tokens)
    header = likeness(new.header_tokens, old.header_tokens)
    return has_same_parameters, body + header


# By likeness


def closest(new: Version, candidates: Iterable[Version], *, same_file: bool) -> Match | None:
    """Find the candidate that most likely became `new`, if any is like enough."""
    best = None
    for old in _shortlist(new, _of_same_family(new, candidates)):
        score = _score(new, old, same_file)
        if score and (best is None or score > best.score):
            best = Match(score, old)
    return best


def _shortlist(new: Version, candidates: list[Version]) -> list[Version]:
    """Pick the few that share most words, before the dearer work of comparing syntax."""
    new_words = words(new.text)

    def overlap(old: Version) -> float:
        old_words = words(old.text)
        shared = len(new_words & old_words)
        if old.symbol.name == new.symbol.name:
            return 1 + shared / max(len(new_words | old_words), 1)
        if shared > _MIN_SHARED_WORDS * min(len(new_words), len(old_words)):
            return shared / len(new_words | old_words)
        return 0.0

    matches = [Match(overlap(old), old) for old in candidates]
    matches.sort(key=lambda match: -match.score)
    return [match.version for match in matches[:_MAX_COMPARED] if match.score or not new_words]


def _score(new: Version, old: Version, same_file: bool) -> float:
    """Score a pair. Returns 0 if their bodies are not alike enough for how much else differs."""
    body = likeness(new.body_tokens, old.body_tokens)
    header = likeness(new.header_tokens, old.header_tokens)
    name = likeness(_name_words(new.symbol.name), _name_words(old.symbol.name))
    size = min(len(new.body_tokens), len(old.body_tokens))
    same_scope = new.symbol.scope == old.symbol.scope
    same_header = header > _SAME_HEADER

    if name == 1:
        needed = _needed_if_name_kept(new, old, size, same_file, same_header)
    else:
        needed = _needed_if_renamed(new, old, size, name, same_file, same_header)
    if same_file and same_scope and size >= _TRIVIAL_BODY and _have_same_neighbours(new, old):
        needed -= 0.1
    if body < needed:
        return 0.0
    # Punctuation alone makes any two bodies a third alike.
    if likeness(_body_words(new), _body_words(old)) < needed - _WORD_SLACK:
        return 0.0

    score = body + 0.3 * name + 0.2 * header
    if same_scope:
        score += 0.1
    return score


def _needed_if_name_kept(
    new: Version, old: Version, size: int, same_file: bool, same_header: bool
) -> float:
    """Decide how alike two bodies of `size` tokens must be, when the names agree."""
    same_scope = new.symbol.scope == old.symbol.scope
    if same_file and (same_scope or _scope_was_renamed(new, old)):
        return 0.35
    if same_scope and same_header and new.symbol.scope:
        return 0.35
    is_free = same_scope and not new.symbol.scope
    if (is_free or same_header) and len(_name_words(new.symbol.name)) > 2:
        return 0.25  # so long a name does not leave one file and enter another by chance
    if size >= _SHORT_BODY:
        return 0.5
    return 0.6


def _needed_if_renamed(
    new: Version, old: Version, size: int, name_likeness: float, same_file: bool, same_header: bool
) -> float:
    """Decide how alike two bodies of `size` tokens must be, when the names differ."""
    if name_likeness >= 0.75 and family(new.symbol) == "value":
        return 0.7
    has_similar_name = name_likeness >= 0.5
    if size < _TRIVIAL_BODY:
        if same_file and same_header and (has_similar_name or _have_same_neighbours(new, old)):
            return 1.0
        return _UNREACHABLE
    if size < _SHORT_BODY:
        if same_file:
            return 0.9 - 0.2 * name_likeness
        if has_similar_name:
            return 1.0
        return _UNREACHABLE
    if same_file:
        return 0.65 - 0.15 * name_likeness
    return 0.75 - 0.15 * name_likeness


def _body_words(version: Version) -> list[str]:
    return [token for token in version.body_tokens if len(token) > 2 or token.isalnum()]


def _name_words(name: str) -> list[str]:
    return [word.lower() for word in _NAME_WORDS.findall(name)] or [name]


def _scope_was_renamed(new: Version, old: Version) -> bool:
    """Tell whether each stands in a class that the other's file does not have."""
    if _defines(old.document, new.symbol.scope):
        return False
    return not _defines(new.document, old.symbol.scope)


def _defines(document: Document, qualified: str) -> bool:
    return any(symbol.qualified == qualified for symbol in document.symbols)


def _have_same_neighbours(new: Version, old: Version) -> bool:
    return _neighbour_names(new) == _neighbour_names(old)


def _neighbour_names(version: Version) -> tuple[str, str]:
    """Name the siblings before and after a symbol. At either end the name is empty."""
    symbols = version.document.symbols
    siblings = version.document.members[version.symbol.parent]
    position = siblings.index(version.index)
    before = ""
    after = ""
    if position > 0:
        before = symbols[siblings[position - 1]].name
    if position + 1 < len(siblings):
        after = symbols[siblings[position + 1]].name
    return before, after


# Extracted functions


def extracted_from(new: Version, before: Document, after: Document | None) -> Version | None:
    """Find the function in `before` that lost most of the code that `new` is made of."""
    new_words = _code_words(new)
    if len(new_words) < _MIN_EXTRACTED_WORDS or family(new.symbol) != "callable":
        return None
    from rapidfuzz.distance import LCSseq

    best = None
    most_shared = 0
    for old in before.versions():
        if family(old.symbol) != "callable":
            continue
        if after and old.text in after.source:
            continue
        lost = _lost_words(old, new, after)
        shared = LCSseq.similarity(new_words, lost)
        is_main_source = shared > len(new_words) * _EXTRACTED_SHARE
        # It may also have been put together from several, each of which gave nearly all it had.
        is_one_source = (
            shared >= len(lost) * _SAME_CODE
            and shared >= len(new_words) * _PART_SHARE
            and shared >= _MIN_EXTRACTED_WORDS
        )
        if shared > most_shared and (is_main_source or is_one_source):
            best = old
            most_shared = shared
    return best


def _code_words(version: Version) -> list[bytes]:
    """List the words of a symbol's body in order, less those that stand only in comments."""
    in_code: set[bytes] = set()
    for token in version.body_tokens:
        in_code |= words(token.encode())
    text = b"\n".join(_code_lines(version))
    return [word for word in _WORD.findall(text) if word in in_code]


def _lost_words(old: Version, new: Version, after: Document | None) -> list[bytes]:
    """List the words on the lines of `old` that its namesake in `after` no longer has."""
    kept: Counter[bytes] = Counter()
    if after and (survivor := namesake(old, after)):
        kept = Counter(_code_lines(survivor))
        if new.text in survivor.text:  # it was split off into an inner function
            kept -= Counter(_code_lines(new))
    lost = []
    for line in _code_lines(old):
        if kept[line] > 0:
            kept[line] -= 1
        else:
            lost += _WORD.findall(line)
    return lost


def _code_lines(version: Version) -> list[bytes]:
    """List a symbol's lines, less the doc comment and the first line of the definition."""
    symbol = version.symbol
    head_lines = symbol.start_line - symbol.first_line + 1
    lines = [line.strip() for line in version.text.split(b"\n")[head_lines:]]
    doc_lines = {line.strip() for line in symbol.doc.encode().split(b"\n")}
    return [line for line in lines if line not in doc_lines]
