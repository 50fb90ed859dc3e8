"""Choose the sentences of a message or a changelog entry that are about one piece of code.

Each sentence is scored against the code's `Topic`. The score that it needs depends on how much
else its message has to cover: the opening of a focused commit needs none, and one step of a
sweeping squash must all but name the code. The best are kept, with the neighbours that carry
their thought on.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.history.messages import (
    classify,
    explains,
    mentions_fix,
    repeats,
    says_something,
    topic_words,
)
from gitmem.history.passages import Passage, passages_of
from gitmem.history.topic import NAME_WORTH, Breadth, Topic, terms_of
from gitmem.text import clip

MAX_QUOTE = 380
CUT = "…"

# The score that a sentence needs in a paragraph, and in one of several list items or steps.
_PROSE_NEEDS = {Breadth.FOCUSED: 0.0, Breadth.BROAD: 1.5, Breadth.SWEEPING: NAME_WORTH}
_PART_NEEDS = {Breadth.FOCUSED: 1.5, Breadth.BROAD: 2.0, Breadth.SWEEPING: NAME_WORTH}
# Beside the sentence that fits best, one that scores under this share of it is about other code.
SHARE_OF_BEST = 0.6
# Past this, more shared words do not make it surer that a sentence is about the code.
_SURE_SCORE = 6.0
# Of a long message, a sentence worth under this share of the best one would only fill space.
_SHARE_OF_WORTH = 0.45
_CAUSE_BONUS = 2.0
_FAULT_BONUS = 1.0
_OPENING_BONUS = 1.0
_SUBJECT_WORD_WORTH = 0.7
# A sentence with more than this share of its terms in another adds nothing to it.
_PARAPHRASE = 0.75

# It turns to something else that the commit did.
_ASIDE = re.compile(
    r"(?i)(?:(?:this|the) (?:\w+ )?|it |I(?:'ve| have)? |we )?also\b|additionally|in addition"
    r"|while (?:at it|here|there|we(?:'re| are)|I)|in passing|as a (?:bonus|drive)|drive-by"
    r"|unrelated|incidentally|by the way|btw\b"
)
# It tells of the work around the change.
_HOUSEKEEPING = re.compile(
    r"(?i)(?:\S+ ){0,4}?(?:add|updat|includ|adjust|adapt|cover|extend|fix|wr[io]te)\w* "
    r"(?:\S+ ){0,4}?(?:tests?|test ?cases?|specs|docs|documentation|changelog|changeset"
    r"|release notes?)\b"
    r"|(?:I |we )?(?:thanks?|kudos|tested|verified|test plan|reported by|patch by)\b"
    r"|(?:\S+ ){0,2}(?:tests?|docs|documentation) (?:is|are|was|were|ha\w+ been) (?:add|updat)"
    r"|(?:please,? )?see\b"
)
_CLAUSE = r"\b(?:because|since|otherwise|when|if)\b"
_PURPOSE = re.compile(
    r", (?:so|as) |\b(?:due to|leads? to|results? in|to (?:make|keep|allow|ensure)|the reason"
    r"|(?:protect|guard)s? against)\b"
)
# It cannot be understood without the sentence before it.
CARRIES_ON = re.compile(
    r"(?i)(?:this(?! (?:commit|patch|change|pr|pull)\b)|that|these|those|it|they|so|thus|hence"
    r"|therefore|otherwise|however|but|instead|as a result|because of|the (?:old|previous))\b"
)


class _Sentence(NamedTuple):
    text: str
    # The index of its passage.
    passage: int
    # The terms that it shares with the code, each with its worth.
    shared: dict[str, float]
    needs: float
    is_opening: bool
    # It has news, and nothing in its wording says that it is about something else.
    may_follow: bool

    @property
    def score(self) -> float:
        return sum(self.shared.values())


def reason_in(
    body: str, subject: str, topic: Topic | None = None, breadth: Breadth = Breadth.FOCUSED
) -> str:
    """Quote what a message's body says about `topic`, or with none, about the whole change."""
    return quote(passages_of(body, subject), topic or Topic(), breadth, subject)


def quote(
    passages: Sequence[Passage],
    topic: Topic,
    breadth: Breadth,
    subject: str = "",
    *,
    barred: Container[str] = (),
    least: float = 0.0,
    is_cause: Callable[[str], bool] | None = None,
) -> str:
    """Join the sentences about `topic`, in at most about `MAX_QUOTE` characters.

    None of `barred` is quoted. A sentence that scores under `least` can only accompany another.
    `is_cause` takes the place of `gives_reason`.
    """
    if not topic.is_known:
        breadth = Breadth.FOCUSED
    sentences = []
    for sentence in _score_sentences(passages, topic, breadth, subject):
        if sentence.text in barred:
            sentence = sentence._replace(needs=math.inf, may_follow=False)
        sentences.append(sentence._replace(needs=max(sentence.needs, least)))
    is_cause = is_cause or gives_reason
    return _join(sentences, _choose(sentences, _worths(sentences, subject, is_cause), is_cause))


def _score_sentences(
    passages: Sequence[Passage], topic: Topic, breadth: Breadth, subject: str
) -> Iterator[_Sentence]:
    """Yield each sentence once, but none that only repeats the subject."""
    own_steps = _own_steps(passages, topic, breadth, subject)
    is_list = sum(passage.is_item and not passage.is_step_title for passage in passages) > 1
    seen: set[str] = set()
    for index, passage in enumerate(passages):
        is_listed = is_list and passage.is_item and not passage.is_step_title
        is_part = passage.step not in own_steps or (is_listed and topic.is_known)
        is_opening = not (seen or is_part)
        is_aside = False
        for text in passage.sentences:
            if text in seen or repeats(text, subject) or not says_something(text):
                continue
            seen.add(text)
            shared = topic.shared_terms(text)
            if is_part:
                shared = topic.shared_terms(text, beyond=subject)
            is_aside = is_aside or (topic.is_known and _ASIDE.match(text) is not None)
            if _is_no_reason(text, passage, subject):
                needs = math.inf
            elif is_part or is_aside or text.endswith((":", f": {CUT}")):
                needs = _PART_NEEDS[breadth]
            elif is_opening and breadth == Breadth.FOCUSED:
                needs = 0
            elif topic.is_known and topic.names_only_other_code(text):
                needs = _PART_NEEDS[breadth]
            elif is_opening and breadth == Breadth.BROAD:
                needs = 0
            else:
                needs = _PROSE_NEEDS[breadth]
            may_follow = needs < math.inf and not is_aside
            yield _Sentence(text, index, shared, needs, is_opening, may_follow)


def _is_no_reason(text: str, passage: Passage, subject: str) -> bool:
    """Tell whether a sentence is about the making of the change, whatever code it names."""
    if re.fullmatch(r"[\w.`]+", text, re.ASCII):
        return True  # a lone name, such as a squash's step may be
    if _HOUSEKEEPING.match(text) and not re.search(_CLAUSE, text):
        return True
    if not passage.is_step_title or explains(text):
        return False
    # A step that renames or tidies does so to a draft, which the squash left no trace of.
    kind = classify(text)
    return kind.is_chore or kind.is_routine or kind.is_revert or is_named_after(subject, text)


def is_named_after(subject: str, title: str) -> bool:
    named = topic_words(subject)
    words = topic_words(title)
    return 2 * len(words & named) > max(len(words), len(named))


def _own_steps(
    passages: Sequence[Passage], topic: Topic, breadth: Breadth, subject: str
) -> set[str]:
    """Return the steps of a squash that read like a commit to this code alone.

    Those are the step that the whole is named after, and the one that fits the code best.
    """
    titles = list(dict.fromkeys(passage.step for passage in passages if passage.step))
    own = {"", *(title for title in titles if is_named_after(subject, title))}
    if titles:
        scores = {title: topic.score(title, beyond=subject) for title in titles}
        best = max(titles, key=scores.__getitem__)
        is_whole_change = len(titles) == 1 and passages[0].step == best
        if is_whole_change or scores[best] >= _PART_NEEDS[breadth]:
            own.add(best)
    return own


def gives_reason(text: str) -> bool:
    """Tell whether a text has a word for a cause or a purpose."""
    return explains(text) or _PURPOSE.search(text) is not None


def _worths(
    sentences: Sequence[_Sentence], subject: str, is_cause: Callable[[str], bool]
) -> list[float]:
    """Rate each sentence as a quote: is it the one about this code, and does it say why?"""
    subject_terms = dict.fromkeys(terms_of(subject), _SUBJECT_WORD_WORTH)
    matches = []
    for sentence in sentences:
        in_subject = terms_of(sentence.text).intersection(subject_terms)
        matches.append({term: subject_terms[term] for term in in_subject} | sentence.shared)
    # A word that runs through the whole message does not single a sentence out.
    uses = Counter(term for match in matches for term in match)
    worths = []
    for sentence, match in zip(sentences, matches, strict=True):
        worth = sum(value / uses[term] for term, value in match.items())
        if is_cause(sentence.text):
            worth += _CAUSE_BONUS
        if mentions_fix(sentence.text):
            worth += _FAULT_BONUS
        if sentence.is_opening:
            worth += _OPENING_BONUS
        worths.append(worth)
    return worths


def _choose(
    sentences: Sequence[_Sentence], worths: Sequence[float], is_cause: Callable[[str], bool]
) -> list[int]:
    """Return the indexes of the sentences to quote."""
    fitting = [at for at, sentence in enumerate(sentences) if sentence.score >= sentence.needs]
    if not fitting:
        return []
    best_score = min(max(sentences[at].score for at in fitting), _SURE_SCORE)
    fitting.sort(key=lambda at: -worths[at])
    # A message that can be quoted whole need not give way to its best sentence.
    least_worth = 0.0
    if _length(sentences, fitting) > MAX_QUOTE:
        least_worth = _SHARE_OF_WORTH * worths[fitting[0]]

    chosen: list[int] = []
    for at in fitting:
        sentence = sentences[at]
        if sentence.needs and sentence.score < SHARE_OF_BEST * best_score:
            continue
        if at in chosen or any(is_paraphrase(sentence.text, sentences[n].text) for n in chosen):
            continue
        extended = sorted({*chosen, *_lead_in(sentences, at), at})
        fits = _length(sentences, extended) <= MAX_QUOTE
        if fits and (worths[at] >= least_worth or sentence.is_opening):
            chosen = extended
        elif not chosen:
            chosen = [at]
        else:
            continue
        chosen = _with_sequels(sentences, chosen, at, CARRIES_ON.match)
    # With the room that is left, let each go on to its reason.
    for at in list(chosen):
        chosen = _with_sequels(sentences, chosen, at, is_cause)
    return chosen


def _length(sentences: Sequence[_Sentence], indexes: Iterable[int]) -> int:
    return sum(len(sentences[at].text) + 1 for at in indexes)


def is_paraphrase(text: str, other: str) -> bool:
    """Tell whether a text adds next to nothing to another."""
    terms = terms_of(text)
    return len(terms & terms_of(other)) > _PARAPHRASE * len(terms)


def _lead_in(sentences: Sequence[_Sentence], at: int) -> list[int]:
    """Return the index of the sentence before this one, if it is needed to understand this one."""
    if at == 0 or not sentences[at - 1].may_follow:
        return []
    passage = sentences[at].passage
    # The first sentence of a paragraph or a list item says what the second is about.
    is_second = sentences[at - 1].passage == passage and (
        at == 1 or sentences[at - 2].passage != passage
    )
    if is_second or CARRIES_ON.match(sentences[at].text):
        return [at - 1]
    return []


def _with_sequels(
    sentences: Sequence[_Sentence], chosen: list[int], at: int, is_sequel: Callable[[str], object]
) -> list[int]:
    """Add the sentences that follow one in its passage, while they are sequels and they fit."""
    for after in range(at + 1, len(sentences)):
        sentence = sentences[after]
        is_near = sentence.passage == sentences[at].passage and sentence.may_follow
        extended = sorted({*chosen, after})
        if not (is_near and is_sequel(sentence.text)) or _length(sentences, extended) > MAX_QUOTE:
            break
        chosen = extended
    return chosen


def _join(sentences: Sequence[_Sentence], chosen: Sequence[int]) -> str:
    """Put the chosen sentences on one line, and mark each place where others are left out."""
    pieces: list[str] = []
    previous = -1
    for at in chosen:
        if at > previous + 1:
            pieces.append(CUT)
        elif pieces and pieces[-1][-1].isalnum():
            pieces[-1] += ";"  # the end of a list item or a step
        pieces.append(clip(sentences[at].text, MAX_QUOTE))
        previous = at
    if chosen and previous + 1 < len(sentences):
        pieces.append(CUT)
    return re.sub(f"{CUT} {CUT}", CUT, " ".join(pieces))
