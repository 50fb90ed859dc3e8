"""Read a query. Any text is one: nothing in it is an operator."""

import re
from typing import NamedTuple

from gitmem.store.terms import is_cjk, stems, whole, words

_MAX_TERMS = 150
_MAX_CHARACTERS = 20_000
_STOP_WORDS = frozenset(
    """a an and are as at be been but by can code could did do does for from had has have how i if
    in into is it its me my of on or our should so that the their then there these this to us was
    we were what when where which who why will with would you""".split()  # noqa: SIM905
)
_ABOUT_HISTORY = re.compile(
    r"\b(?:why|when (?:was|were|did)|who|commits?|revert\w*|history|introduced|regression)\b"
    r"|#\d+|\b[0-9a-f]{7,64}\b",
    re.IGNORECASE,
)
_LOOKS_LIKE_CODE = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_")
_PART_WEIGHT = 0.6


class Term(NamedTuple):
    stem: str
    weight: float


class Query(NamedTuple):
    terms: list[Term]
    # For each word that was typed: the stem of the whole, then those of its parts.
    concepts: list[list[str]]
    # The names of symbols that it may be asking for.
    names: list[str]
    # It is nothing but a name, such as `Client.send`.
    is_name: bool
    about_history: bool


def analyse(text: str) -> Query:
    text = text[:_MAX_CHARACTERS].encode(errors="replace").decode().strip()
    typed = list(dict.fromkeys(words(text)))
    meaningful = [word for word in typed if word.lower() not in _STOP_WORDS] or typed
    is_name = re.fullmatch(r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*(?:\(\))?", text) is not None
    weights: dict[str, float] = {}
    concepts = []
    for word in typed if is_name else meaningful:
        found = stems(word)
        if is_cjk(word):
            found = [stem for stem in found if len(stem) == min(len(word), 2)]
        concepts += [[stem] for stem in found] if is_cjk(word) else [found] * bool(found)
        for position, stem in enumerate(found):
            weight = 1.0 if position == 0 or is_cjk(word) else _PART_WEIGHT
            weights[stem] = max(weights.get(stem, 0.0), weight)
    names = typed[-1:] if is_name else [word for word in typed if _LOOKS_LIKE_CODE.search(word)]
    if not is_name and 1 < len(typed) <= 4:  # "root path" for root_path
        names.append("".join(typed))
    return Query(
        terms=[Term(*pair) for pair in weights.items()][:_MAX_TERMS],
        concepts=concepts[:_MAX_TERMS],
        names=[name for name in names if whole(name)][:_MAX_TERMS],
        is_name=is_name,
        about_history=_ABOUT_HISTORY.search(text) is not None,
    )
