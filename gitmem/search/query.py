"""Read a query. Any text is one: nothing in it is an operator."""

import math
import re
import time
from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from gitmem.search.pasted import Place, places_in, without_noise
from gitmem.search.periods import Period, period_in
from gitmem.store.terms import is_cjk, stems, whole, words

PROSE, NAME, PATH, ERROR, REPORT = FORMS = ("prose", "name", "path", "error", "report")
HISTORY, RECALL = "history", "recall"

_MAX_TERMS = 400
MAX_QUERY = 20_000
_MAX_GIST = 600
_REPORT_WORDS, _REPORT_LINES = 40, 4
_TITLE_WEIGHT = 3.0
_PART_WEIGHT = 0.6
_COMPOUND_WEIGHT = 0.5
STOP_WORDS = frozenset(
    """a an and are as at be been but by can code could did do does for from had has have how i if
    in into is it its me my of on or our should so that the their then there these this to us was
    we were what when where which who why will with would you""".split()  # noqa: SIM905
)
_NAME = r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*(?:\(\))?"
_PATH = (
    r"(?:\S*[/\\]\S*\w/?|[\w.@-]+\.(?:py|pyi|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|[ch]|cc|"
    r"[ch]pp|sh|sql|md|rst|toml|ya?ml|ini|cfg))(?::\d+)*"
)
_ERROR = (
    r"\w(?:Error|Exception|Warning): \S|(?i:^(?:error|fatal|panic|warning)(?:\[\w+\])?: )"
    r"|^\".+ .+\"$|^'.+ .+'$"
)
_ABOUT_HISTORY = (
    r"(?i)\b(?:why|when (?:was|were|did)|who|commits?|revert\w*|history|introduced|regression"
    r"|how (?:was|were|did)|what changed|used to)\b|#\d+|\b[0-9a-f]{7,64}\b"
)
_ABOUT_MEMORY = (
    r"(?i)\b(?:(?:we|i|you)(?:'ve| have| had)? (?:say|said|decided?|discuss(?:ed)?|agreed?|"
    r"talk(?:ed)?|concluded?|learn(?:ed|t)?|ask(?:ed)?|tell|told|plan(?:ned)?)|last time|"
    r"(?:earlier|previous|last|past) (?:conversation|session|discussion|answer)s?|remind me)\b"
)
_PERSONAL = frozenset({"we", "our", "us", "ours"})
_LOOKS_LIKE_CODE = r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_"
_USED_AS_CODE = r"`(?:[\w.]*\.)?(\w++)(?:\(\))?`|\b([A-Za-z]\w+)\(|\w\.([A-Za-z]\w+)|, in (\w+)"


class Term(NamedTuple):
    stem: str
    weight: float


class Query(NamedTuple):
    form: str
    # HISTORY for why or how a thing was built, RECALL for what was said before, or nothing.
    intent: str
    terms: list[Term]
    # Neighbouring words written as one, as "time out" and "json object" may be in code.
    compounds: list[Term]
    # For each word that was typed: the stem of the whole, then those of its parts.
    concepts: list[list[str]]
    # The stems that were typed side by side.
    pairs: frozenset[tuple[str, str]]
    # The names of symbols that it may be asking for, each with how likely that is.
    names: dict[str, float]
    places: list[Place]
    period: Period | None
    # It speaks of "we": it asks about the team's own choices.
    is_personal: bool
    # What a model is given to read.
    gist: str

    @property
    def is_literal(self) -> bool:
        """A path, or a name that is no plain word: its spelling is all that it means."""
        is_word = self.gist.isalpha() and self.gist.islower()
        return self.form == PATH or (self.form == NAME and not is_word)


def analyse(text: str) -> Query:
    pasted = text[:MAX_QUERY].encode(errors="replace").decode().strip()
    # The patterns that follow would take too long over an endless word.
    pasted = re.sub(r"[!-~]{300}(?=[!-~])", r"\g<0> ", pasted) if len(pasted) > 300 else pasted
    form = _form_of(pasted)
    text = without_noise(pasted).strip() or pasted if form == REPORT else pasted
    title = text.partition("\n")[0] if form == REPORT else text
    period = period_in(text, time.time()) if form == PROSE else None
    typed = words(_subject(text, period) if period else text)
    meaningful = [word for word in typed if word.lower() not in STOP_WORDS]
    meaningful = meaningful if (meaningful or period) and form != NAME else typed
    weights = {word: 1 + math.log(n) * (form == REPORT) for word, n in Counter(meaningful).items()}
    for word in set(words(title)).intersection(weights) if title != text else ():
        weights[word] *= _TITLE_WEIGHT
    joined = _joined(words(title) if form == REPORT else typed) if form in (PROSE, REPORT) else []
    return Query(
        form=form,
        intent=_intent_of(text) if form == PROSE else "",
        terms=_terms(weights),
        compounds=[Term(stem, _COMPOUND_WEIGHT) for word in joined for stem in stems(word)[:1]],
        concepts=[c for word in weights for c in _concepts(word)][:_MAX_TERMS],
        pairs=frozenset(pairwise(sequence_of(text))),
        names={**dict.fromkeys(joined, _COMPOUND_WEIGHT), **_names(form, text, title, typed)},
        places=places_in(pasted) or [Place(pasted, None, 1.0)] * (form in (NAME, PATH)),
        period=period,
        is_personal=form == PROSE and not _PERSONAL.isdisjoint(words(text.lower())),
        gist=_gist(text) if form == REPORT else text,
    )


def sequence_of(text: str) -> list[str]:
    """The stems in the order written, with each identifier as its parts."""
    return list(chain.from_iterable(map(_parts_of, words(text))))


@lru_cache(maxsize=1 << 14)
def _parts_of(word: str) -> list[str]:
    found = [] if word.lower() in STOP_WORDS else stems(word)
    return found[len(found) > 1 :]


def _subject(text: str, period: Period) -> str:
    """What is left of "what did we decide about X last week". It may be nothing."""
    rest = re.sub(re.escape(period.phrase), " ", text, flags=re.IGNORECASE)
    return re.sub(
        r"(?i)\b(?:what (?:changed|happened)|about)\b", " ", re.sub(_ABOUT_MEMORY, " ", rest)
    )


def _joined(typed: list[str]) -> list[str]:
    said = [word.lower() for word in typed[:_REPORT_WORDS]]
    plain = [(a, b) for a, b in pairwise(said) if (a + b).isalpha() and (a + b).isascii()]
    return [a + b for a, b in plain if a not in STOP_WORDS and b not in STOP_WORDS - {"in", "on"}]


def _form_of(text: str) -> str:
    if len(text.split()) > _REPORT_WORDS or text.count("\n") >= _REPORT_LINES - 1:
        return REPORT
    if len(text.split()) == 1 and len(text) < _MAX_GIST:
        if not text.isidentifier() and re.fullmatch(_PATH, text):
            return PATH
        if re.fullmatch(_NAME, text) and not is_cjk(text):
            return NAME
    return ERROR if any(mark in text for mark in ":\"'") and re.search(_ERROR, text) else PROSE


def _intent_of(text: str) -> str:
    if re.search(_ABOUT_MEMORY, text):
        return RECALL
    return HISTORY if re.search(_ABOUT_HISTORY, text) else ""


def _concepts(word: str) -> list[list[str]]:
    found = stems(word)
    if is_cjk(word):
        return [[stem] for stem in found if len(stem) == min(len(word), 2)]
    return [found] if found else []


def _terms(weights: dict[str, float]) -> list[Term]:
    found: dict[str, float] = {}
    for word, weight in weights.items():
        for concept in _concepts(word):
            for position, stem in enumerate(concept):
                share = _PART_WEIGHT if position else 1.0
                found[stem] = max(found.get(stem, 0.0), weight * share)
    return [Term(*pair) for pair in sorted(found.items(), key=lambda it: -it[1])[:_MAX_TERMS]]


def _names(form: str, text: str, title: str, typed: list[str]) -> dict[str, float]:
    if form in (NAME, PATH):
        return {name: 1.0 for name in typed[-1:] if whole(name) and form == NAME}
    # A capital in mid-sentence may be a class.
    names = dict.fromkeys(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", text), 0.5)
    names.update((word, 1.0) for word in typed if re.search(_LOOKS_LIKE_CODE, word))
    names.update(("".join(groups), 1.0) for groups in re.findall(_USED_AS_CODE, text))
    if 1 < len(typed) <= 4:  # "root path" for root_path
        names["".join(typed)] = 1.0
    for word in words(title) if title != text else ():
        if word.lower() not in STOP_WORDS:
            names[word] = 2 * names.get(word, 0.25)
    best = sorted((it for it in names.items() if whole(it[0])), key=lambda it: -it[1])
    return dict(best[:_MAX_TERMS])


def _gist(report: str) -> str:
    """A small model reads a report's title and prose better than its code and logs."""
    prose = re.sub(r"(?s:```.*?```)|(?m:^(?:>>>|    |\t).*$)", " ", report)
    return " ".join((prose.strip() or report).split())[:_MAX_GIST]
