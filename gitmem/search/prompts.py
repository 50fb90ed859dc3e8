"""Read a prompt as a query. People talk to an agent, so most of its words are about nothing."""

import re
from collections.abc import Iterator

from gitmem.memory.text.words import CONTRACTIONS, REQUEST_PHRASING, STOP_WORDS, WORKFLOW
from gitmem.search.corpus import Corpus
from gitmem.search.query import Query, Term, analyse
from gitmem.store.terms import stems, words

_MAX_PROMPT = 2000
_FILLER_WEIGHT = 0.25
_FILLER_STEMS = frozenset(stems(" ".join(REQUEST_PHRASING | WORKFLOW)))
_CONTRACTED_STEMS = frozenset(stems(" ".join(CONTRACTIONS)))
_SMALL_WORDS = STOP_WORDS | CONTRACTIONS
_MIN_MISTYPED = 5
# A vowel put into a shorter word too often makes another real one.
_MIN_WITHOUT_VOWEL = 7
_VOWELS = "aeiou"
_MAX_RESPELLED = 20


def shorten(prompt: str) -> str:
    """Keep both ends of a long prompt: around a paste, the request stands first or last."""
    if "[" in prompt:
        prompt = re.sub(r"\[(?:redacted|cut):[^\]]*\]", " ", prompt)
    if len(prompt) <= _MAX_PROMPT:
        return prompt
    return f"{prompt[: _MAX_PROMPT // 2]}\n{prompt[-_MAX_PROMPT // 2 :]}"


def read_prompt(prompt: str, corpus: Corpus) -> Query:
    """Work out what a prompt is about. It has no terms if it is about nothing."""
    prompt = _respell(prompt, corpus)
    query = analyse(prompt)
    telling = telling_stems(prompt)
    # A prompt's first line is no title, so no word counts for more than once.
    terms = [
        Term(stem, min(weight, 1.0) * (_FILLER_WEIGHT if is_filler(stem) else 1.0))
        for stem, weight in query.terms
        if stem in telling
    ]
    # "doesn" and "t" are no compound.
    compounds = [term for term in query.compounds if term.stem not in _CONTRACTED_STEMS]
    concepts = [concept for concept in query.concepts if concept.stem in telling]
    return query._replace(terms=terms, compounds=compounds, concepts=concepts, period=None)


def telling_stems(text: str) -> set[str]:
    """Return the stems of a text, without those of small words."""
    return set(stems(" ".join(word for word in words(text) if word.lower() not in _SMALL_WORDS)))


def is_filler(stem: str) -> bool:
    """Tell whether a stem could stand in a request on any subject. A number such as 503 cannot."""
    return stem in _FILLER_STEMS or (stem.isdigit() and len(stem) <= 2)


def _respell(prompt: str, corpus: Corpus) -> str:
    """Mend each word that no record has, if a slip of the fingers makes it of a memory's word."""
    typed = dict.fromkeys(words(prompt))
    if len(typed) > _MAX_RESPELLED:  # it has words to spare
        return prompt
    for word in typed:
        is_plain = len(word) >= _MIN_MISTYPED and word.isascii() and word.isalpha()
        if not is_plain or word.lower() in _SMALL_WORDS or corpus.frequency(stems(word)[0]):
            continue
        for meant in _slips(word.lower()):
            if corpus.memories_hold(stems(meant)[0]):
                prompt = re.sub(rf"\b{word}\b", meant, prompt)
                break
    return prompt


def _slips(word: str) -> Iterator[str]:
    """Yield the word with two neighbours swapped, a letter doubled or not, or a vowel put in."""
    for at in range(1, len(word) - 1):
        before, first, second, after = word[:at], word[at], word[at + 1], word[at + 2 :]
        if first == second:
            yield before + first + after
        else:
            yield before + second + first + after
            yield before + first + first + second + after
        if len(word) >= _MIN_WITHOUT_VOWEL and not {first, second} & set(_VOWELS):
            yield from (before + first + vowel + second + after for vowel in _VOWELS)
