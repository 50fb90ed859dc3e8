"""Of the entries that are tied to a change, choose those about one piece of its code."""

import re
from collections.abc import Iterable, Sequence

from gitmem.history.citations import SHORT_ID, Citation
from gitmem.history.evidence import Evidence
from gitmem.history.messages import classify, says_something, topic_words
from gitmem.history.passages import Passage, split_sentences
from gitmem.history.pull_requests import SMALL_PULL
from gitmem.history.quotes import MAX_QUOTE, SHARE_OF_BEST, is_paraphrase, quote
from gitmem.history.topic import NAME_WORTH, Breadth, Topic, terms_of
from gitmem.text import clip

_MAX_ENTRIES = 5
# A change with more entries than this did several things.
_FEW_ENTRIES = 2
# An entry may cite so many issues that the commit does not.
_FEW_NUMBERS = 2
# What one of several entries must score.
_NEEDS = {Breadth.FOCUSED: 2.0, Breadth.BROAD: 2.5, Breadth.SWEEPING: NAME_WORTH}
# A doc may give a number as an example, or in a list.
_DOC_NEEDS = NAME_WORTH + 1
# What changesets puts before each entry, as in "#12 `1a2b3c4` Thanks @someone! - ".
_CHANGESET_CREDITS = re.compile(r"^(?:#\d+ )?`?[0-9a-f]{7,40}(?:`|:) (?:Thanks [^!]*! )?(?:- )?")


def choose_entries(
    citations: Sequence[Citation], evidence: Evidence, pull_size: int
) -> list[Citation]:
    """Keep the entries that are about the code that a change is shown for, the best first.

    `pull_size` counts the commits that were merged with it, to which the same entries are tied.
    """
    citations = [citation for citation in citations if not _is_of_another(citation, evidence)]
    if by_id := [entry for entry in citations if evidence.commit.oid[:SHORT_ID] in entry.via]:
        # It has entries of its own, so those that only share a number are other commits'.
        citations = by_id + [entry for entry in citations if entry.kind == "decision"]
        pull_size = 1
    in_large_pull = pull_size > SMALL_PULL
    breadth = Breadth.of(evidence.commit.files)
    count = _count_entries(citations)
    is_one_thing = count <= _FEW_ENTRIES and not in_large_pull
    if in_large_pull and classify(evidence.subject).is_chore:
        return []
    if not evidence.topic.is_known:
        return citations[:_MAX_ENTRIES] if is_one_thing else []

    scores = {citation: _score(citation, evidence, breadth) for citation in citations}
    best = max((scores[citation] for citation in citations if citation.kind != "doc"), default=0)
    needs = max(_NEEDS[breadth], SHARE_OF_BEST * min(best, 2 * NAME_WORTH))
    if in_large_pull:
        needs = max(needs, NAME_WORTH)
    # The only entry of a small change is about it, in whatever words.
    is_implied = is_one_thing and breadth != Breadth.SWEEPING and best < _NEEDS[breadth]

    chosen = []
    for citation in citations:
        if citation.kind == "doc":
            is_about_code = scores[citation] >= _DOC_NEEDS
        elif is_implied and not _may_be_of_another(citation, evidence):
            is_alone = breadth == Breadth.FOCUSED and pull_size <= 1 and count <= 1
            is_about_code = is_alone or _is_on_subject(citation, evidence)
        elif count > _FEW_ENTRIES and evidence.topic.names_only_other_code(citation.text):
            is_about_code = scores[citation] >= max(needs, NAME_WORTH)
        else:
            is_about_code = scores[citation] >= needs
        if is_about_code:
            chosen.append(citation)

    def order(citation: Citation) -> tuple[bool, bool, float, int]:
        is_by_issue = evidence.pull_label not in citation.via
        nearness = citation.nearness_to(evidence.change.path)
        return citation.kind == "doc", is_by_issue, -scores[citation], -nearness

    return without_copies(sorted(chosen, key=order))[:_MAX_ENTRIES]


def without_copies(citations: Iterable[Citation], of: Iterable[Citation] = ()) -> list[Citation]:
    """Keep the first of each text: a release's notes often repeat the changelog."""
    seen = {citation.text for citation in of}
    distinct = []
    for citation in citations:
        if citation.text not in seen:
            seen.add(citation.text)
            distinct.append(citation)
    return distinct


def _count_entries(citations: Iterable[Citation]) -> int:
    """Count a change's changelog entries. One that several changelogs repeat counts once."""
    distinct: list[str] = []
    for citation in citations:
        if citation.kind != "changelog" or len(distinct) > _FEW_ENTRIES:
            continue
        text = citation.text
        if not any(is_paraphrase(text, other) or is_paraphrase(other, text) for other in distinct):
            distinct.append(text)
    return len(distinct)


def _is_on_subject(citation: Citation, evidence: Evidence) -> bool:
    """Tell whether an entry has anything to do with the code, or with what its commit says."""
    if not says_something(evidence.subject) or evidence.topic.score(citation.text) >= 1:
        return True
    subject = terms_of(evidence.subject)
    shared = len(subject & terms_of(citation.text))
    return shared >= 2 or 3 * shared >= len(subject)


def _is_of_another(citation: Citation, evidence: Evidence) -> bool:
    """Tell whether an entry is that of another change, which shares an issue or mends this one."""
    if citation.text.startswith("Updated dependencies"):
        return True  # changesets repeats the id in each package that depends on the changed one
    labels = citation.numbers & _own_numbers(evidence)
    if labels and labels != citation.numbers:
        mentions = [rf"(?i)\b(?:in|by|since|from|of|after) (?:PR )?{label}\b" for label in labels]
        if all(re.search(mention, citation.text) for mention in mentions):
            return True
    if not citation.commits or evidence.pull_label in citation.via:
        return False
    own = [evidence.commit.oid, evidence.merge_commit or ""]
    return citation.commits.isdisjoint(oid[:SHORT_ID] for oid in own)


def _may_be_of_another(citation: Citation, evidence: Evidence) -> bool:
    """Tell whether an entry sums up many changes, or may cite another fix of the same issue."""
    others = citation.numbers - _own_numbers(evidence)
    own_ties = {evidence.pull_label, evidence.commit.oid[:SHORT_ID], "commit"}
    if not evidence.pull_label or own_ties.intersection(citation.via):
        return len(others) > _FEW_NUMBERS
    return bool(others)


def _own_numbers(evidence: Evidence) -> set[str]:
    return {evidence.pull_label or "", *(reference.label for reference in evidence.references)}


def _score(citation: Citation, evidence: Evidence, breadth: Breadth) -> float:
    score = evidence.topic.score(citation.text)
    if citation.names_symbol:
        score = max(score, _DOC_NEEDS)
    # The subject of a focused commit says what this code does, in a changelog's kind of words.
    if breadth == Breadth.FOCUSED and citation.kind != "doc":
        score += len(topic_words(evidence.subject) & topic_words(citation.text)) / 2
    return score


def shortened(citation: Citation, topic: Topic, breadth: Breadth = Breadth.FOCUSED) -> Citation:
    """Cut a long entry to its sentences about the code."""
    first, *others = citation.paragraphs
    citation = citation._replace(paragraphs=(_CHANGESET_CREDITS.sub("", first), *others))
    if len(citation.text) <= MAX_QUOTE:
        return citation
    passages = [Passage(split_sentences(paragraph)) for paragraph in citation.paragraphs]
    text = quote(passages, topic, breadth) or clip(citation.text, MAX_QUOTE)
    return citation._replace(paragraphs=(text,))
