"""Read a query. Any text is one: but for quotes around a phrase, nothing in it is an operator."""

import math
import re
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Final, Literal, NamedTuple

from gitmem.search.pasted import Place, places_in, without_noise
from gitmem.search.periods import Period, period_in
from gitmem.search.phrases import Phrase, phrases_in
from gitmem.store.terms import is_cjk, stems, whole, words

# What a query looks like. A report is a long paste, such as an issue or a traceback.
Form = Literal["prose", "name", "path", "error", "report"]
PROSE: Final = "prose"
NAME: Final = "name"
PATH: Final = "path"
ERROR: Final = "error"
REPORT: Final = "report"
# What prose asks about: why or how a thing was built, what was said before, or neither.
Intent = Literal["history", "recall", ""]
HISTORY: Final = "history"
RECALL: Final = "recall"

_MAX_TERMS = 400
MAX_QUERY = 20_000
_MAX_GIST = 600
_REPORT_WORDS = 40
_REPORT_LINES = 4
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
_PASTED_ERROR = (
    r"\w(?:Error|Exception|Warning): \S|(?i:^(?:error|fatal|panic|warning)(?:\[\w+\])?: )"
)
_ERROR = _PASTED_ERROR + r"|^\".+ .+\"$|^'.+ .+'$"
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


class Concept(NamedTuple):
    """One word that was typed: its stem, and those of its parts if it is an identifier."""

    stem: str
    parts: list[str]


class Query(NamedTuple):
    """A query as it was understood."""

    form: Form
    terms: list[Term]
    # Neighbouring words written as one, as "time out" and "json object" may be in code.
    compounds: list[Term]
    concepts: list[Concept]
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
    # What a result must hold. The quotes in a pasted error or report are not the user's own.
    phrases: Sequence[Phrase] = ()

    @property
    def intent(self) -> Intent:
        return _intent_of(self.form, self.gist)

    @property
    def is_literal(self) -> bool:
        """Whether only its spelling counts: it is a path, or a name that is no plain word."""
        is_word = self.gist.isalpha() and self.gist.islower()
        return self.form == PATH or (self.form == NAME and not is_word)


def analyse(text: str) -> Query:
    """Work out what a query asks for."""
    pasted = _clean(text)
    form = _form_of(pasted)
    text = pasted
    title = pasted
    if form == REPORT:
        text = without_noise(pasted).strip() or pasted
        title = text.partition("\n")[0]
    period = period_in(text, time.time()) if form == PROSE else None
    typed = words(_without_period(text, period))
    # A title stands out only if something follows it.
    title_words = words(title) if title != text else []
    weights = _word_weights(form, typed, title_words, has_period=period is not None)

    compound_words = []
    if form == PROSE:
        compound_words = _join_neighbours(typed)
    elif form == REPORT:
        compound_words = _join_neighbours(words(title))
    names = dict.fromkeys(compound_words, _COMPOUND_WEIGHT)
    names.update(_symbol_names(form, text, title_words, typed))

    places = places_in(pasted)
    if not places and form in (NAME, PATH):
        places = [Place(pasted, None, 1.0)]
    concepts = [concept for word in weights for concept in _concepts_of(word)]
    phrases = [] if form == REPORT else phrases_in(text)
    if phrases and (re.search(_PASTED_ERROR, text) or 'File "' in text):
        phrases = []
    return Query(
        form=form,
        terms=_terms(weights),
        compounds=_compound_terms(compound_words),
        concepts=concepts[:_MAX_TERMS],
        pairs=frozenset(pairwise(stem_sequence(text))),
        names=names,
        places=places,
        period=period,
        is_personal=form == PROSE and not _PERSONAL.isdisjoint(words(text.lower())),
        gist=_gist_of(form, text),
        phrases=phrases,
    )


def stem_sequence(text: str) -> list[str]:
    """Return the stems in the order written, with each identifier as its parts."""
    return list(chain.from_iterable(map(_part_stems, words(text))))


@lru_cache(maxsize=1 << 14)
def _part_stems(word: str) -> list[str]:
    if word.lower() in STOP_WORDS:
        return []
    word_stems = stems(word)
    if len(word_stems) > 1:
        return word_stems[1:]  # the first is of the whole word
    return word_stems


def _clean(text: str) -> str:
    text = text[:MAX_QUERY].encode(errors="replace").decode().strip()
    if len(text) > 300:
        # The patterns here would take too long over an endless word.
        text = re.sub(r"[!-~]{300}(?=[!-~])", r"\g<0> ", text)
    return text


def _form_of(text: str) -> Form:
    word_count = len(text.split())
    line_count = text.count("\n") + 1
    if word_count > _REPORT_WORDS or line_count >= _REPORT_LINES:
        return REPORT
    if word_count == 1 and len(text) < _MAX_GIST:
        if not text.isidentifier() and re.fullmatch(_PATH, text):
            return PATH
        if re.fullmatch(_NAME, text) and not is_cjk(text):
            return NAME
    if any(mark in text for mark in ":\"'") and re.search(_ERROR, text):
        return ERROR
    return PROSE


@lru_cache(maxsize=8)
def _intent_of(form: Form, text: str) -> Intent:
    if form != PROSE:
        return ""
    if re.search(_ABOUT_MEMORY, text):
        return RECALL
    if re.search(_ABOUT_HISTORY, text):
        return HISTORY
    return ""


def _without_period(text: str, period: Period | None) -> str:
    """Return the subject of "what did we decide about X last week". It may be nothing."""
    if period is None:
        return text
    text = re.sub(re.escape(period.phrase), " ", text, flags=re.IGNORECASE)
    text = re.sub(_ABOUT_MEMORY, " ", text)
    return re.sub(r"(?i)\b(?:what (?:changed|happened)|about)\b", " ", text)


def _word_weights(
    form: Form, typed: list[str], title_words: list[str], *, has_period: bool
) -> dict[str, float]:
    """Weigh the words to search for. Stop words stay only where nothing else is left."""
    meaningful = [word for word in typed if word.lower() not in STOP_WORDS]
    if form == NAME or not (meaningful or has_period):
        meaningful = typed
    weights = dict.fromkeys(meaningful, 1.0)
    if form == REPORT:
        for word, count in Counter(meaningful).items():
            weights[word] += math.log(count)
    for word in weights.keys() & title_words:
        weights[word] *= _TITLE_WEIGHT
    return weights


def _join_neighbours(typed: list[str]) -> list[str]:
    """Write each two neighbouring words as one, as "time out" and "log in" may be in code."""
    lowered = [word.lower() for word in typed[:_REPORT_WORDS]]
    joined = []
    for first, second in pairwise(lowered):
        if first in STOP_WORDS or (second in STOP_WORDS and second not in ("in", "on")):
            continue
        compound = first + second
        if compound.isalpha() and compound.isascii():
            joined.append(compound)
    return joined


def _compound_terms(compound_words: list[str]) -> list[Term]:
    terms = []
    for word in compound_words:
        if word_stems := stems(word):
            terms.append(Term(word_stems[0], _COMPOUND_WEIGHT))
    return terms


def _concepts_of(word: str) -> list[Concept]:
    word_stems = stems(word)
    if is_cjk(word):  # it has no spaces, so each pair of characters stands for a word
        length = min(len(word), 2)
        return [Concept(stem, []) for stem in word_stems if len(stem) == length]
    if not word_stems:
        return []
    return [Concept(word_stems[0], word_stems[1:])]


def _terms(word_weights: dict[str, float]) -> list[Term]:
    """Turn words into stems to search for, the heaviest first."""
    weights: dict[str, float] = {}
    for word, weight in word_weights.items():
        for concept in _concepts_of(word):
            weights[concept.stem] = max(weights.get(concept.stem, 0.0), weight)
            for part in concept.parts:
                weights[part] = max(weights.get(part, 0.0), weight * _PART_WEIGHT)
    terms = [Term(stem, weight) for stem, weight in weights.items()]
    terms.sort(key=lambda term: -term.weight)
    return terms[:_MAX_TERMS]


def _symbol_names(
    form: Form, text: str, title_words: list[str], typed: list[str]
) -> dict[str, float]:
    """Return the names of symbols that the query may ask for, with how likely each is."""
    if form == NAME and typed and whole(typed[-1]):
        return {typed[-1]: 1.0}
    if form in (NAME, PATH):
        return {}
    # A capital in mid-sentence may be a class.
    names = dict.fromkeys(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", text), 0.5)
    for word in typed:
        if re.search(_LOOKS_LIKE_CODE, word):
            names[word] = 1.0
    for groups in re.findall(_USED_AS_CODE, text):
        names["".join(groups)] = 1.0
    if 1 < len(typed) <= 4:  # "root path" for root_path
        names["".join(typed)] = 1.0
    for word in title_words:
        if word.lower() not in STOP_WORDS:
            names[word] = 2 * names.get(word, 0.25)
    likeliest = sorted(filter(whole, names), key=lambda name: -names[name])
    return {name: names[name] for name in likeliest[:_MAX_TERMS]}


def _gist_of(form: Form, text: str) -> str:
    """Return the text for a model. A small one reads a report's prose better than its logs."""
    if form != REPORT:
        return text
    prose = re.sub(r"(?s:```.*?```)|(?m:^(?:>>>|    |\t).*$)", " ", text).strip()
    return " ".join((prose or text).split())[:_MAX_GIST]
